import { MAX_RECORD_BYTES } from '../../validation/limits';
import { LimitError } from '../errors/limit-error';

/**
 * The extra capacity that is always available after `reserve`: enough for any number or date, and for the
 * overrun of a copy in 32-bit words.
 */
const PADDING_BYTES = 64;
/** The capacity for one record of the maximum size after a batch of other records. */
const MAX_OUTPUT_BYTES = MAX_RECORD_BYTES + 2 ** 20;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const BASE64_ALPHABET = Buffer.from('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/');
const DIGIT_PAIRS = Uint16Array.from(
  { length: 100 },
  (_, pair) => 0x3030 + Math.floor(pair / 10) + ((pair % 10) << 8),
);

/**
 * For each value from 0 to 999: three ASCII digits in the low bytes, and the digit count without trailing
 * zeros in the high byte.
 */
const DIGIT_TRIPLES = Int32Array.from({ length: 1000 }, (_, value) => {
  const digitCount = 3 - Number(value % 10 === 0) - Number(value % 100 === 0);
  return 0x30 + Math.floor(value / 100) + (DIGIT_PAIRS[value % 100] << 8) + (digitCount << 24);
});

export const toDataView = (bytes: Uint8Array): DataView =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

export const sliceBytes = (view: DataView, from: number, to: number): Buffer =>
  Buffer.from(view.buffer, view.byteOffset + from, to - from);

/** Pre-encoded text that is written often, such as a field name. */
export class JsonToken {
  readonly words: Int32Array;
  readonly length: number;

  constructor(text: string) {
    this.length = Buffer.byteLength(text);
    const bytes = Buffer.alloc(4 * Math.ceil(this.length / 4));
    bytes.write(text);
    this.words = Int32Array.from({ length: bytes.length / 4 }, (_, wordIndex) =>
      bytes.readInt32LE(4 * wordIndex),
    );
  }
}

export const NULL_TOKEN = new JsonToken('null');

function countDigits(value: number): number {
  if (value < 1e4) {
    if (value < 100) return value < 10 ? 1 : 2;
    return value < 1000 ? 3 : 4;
  }
  if (value < 1e6) return value < 1e5 ? 5 : 6;
  if (value < 1e8) return value < 1e7 ? 7 : 8;
  return 9;
}

/**
 * A growable buffer of UTF-8 JSON. It is written four bytes at a time, without creating intermediate strings.
 */
export class JsonOutputBuffer {
  bytes: Buffer = Buffer.allocUnsafeSlow(1024);
  view: DataView = toDataView(this.bytes);
  length = 0;
  /** The ascending offsets in `bytes` of the JSON names that are map keys rather than field names. */
  mapKeyOffsets: number[] = [];
  private capacity = this.bytes.length - PADDING_BYTES;

  clear(): void {
    this.length = 0;
    if (this.mapKeyOffsets.length > 0) this.mapKeyOffsets = [];
  }

  reserve(extraBytes: number): void {
    if (this.length + extraBytes > this.capacity) this.grow(this.length + extraBytes);
  }

  private grow(requiredBytes: number): void {
    if (requiredBytes > MAX_OUTPUT_BYTES) throw new LimitError('rowBytes', requiredBytes);
    const newBytes = Buffer.allocUnsafeSlow(Math.min(MAX_OUTPUT_BYTES, 2 * requiredBytes) + PADDING_BYTES);
    this.bytes.copy(newBytes, 0, 0, this.length);
    this.bytes = newBytes;
    this.view = toDataView(newBytes);
    this.capacity = newBytes.length - PADDING_BYTES;
  }

  writeByte(byte: number): void {
    this.reserve(1);
    this.bytes[this.length++] = byte;
  }

  writeToken({ words, length }: JsonToken): void {
    this.reserve(length);
    const { view } = this;
    for (let wordIndex = 0, offset = this.length; wordIndex < words.length; wordIndex++, offset += 4)
      view.setInt32(offset, words[wordIndex], true);
    this.length += length;
  }

  writeAscii(text: string): void {
    this.reserve(text.length);
    const { bytes, length } = this;
    for (let i = 0; i < text.length; i++) bytes[length + i] = text.charCodeAt(i);
    this.length += text.length;
  }

  /** Appends the bytes from offset `from` to offset `to` of another JsonOutputBuffer. */
  copyRange({ view: source }: JsonOutputBuffer, from: number, to: number): void {
    this.reserve(to - from);
    const { view } = this;
    for (let offset = from, writeOffset = this.length; offset < to; offset += 4, writeOffset += 4)
      view.setInt32(writeOffset, source.getInt32(offset, true), true);
    this.length += to - from;
  }

  /** Writes `value`, which must be less than 10^9, as exactly `digitCount` digits. */
  writeDigits(value: number, digitCount: number): void {
    this.reserve(digitCount);
    const { view, length } = this;
    let remainder = value | 0;
    let offset = length + digitCount;
    for (; offset - length >= 2; offset -= 2) {
      const quotient = (remainder / 100) | 0;
      view.setUint16(offset - 2, DIGIT_PAIRS[remainder - 100 * quotient], true);
      remainder = quotient;
    }
    if (offset > length) view.setUint8(length, 0x30 + remainder);
    this.length += digitCount;
  }

  /** Writes an integer that is exactly representable as a double. */
  writeInteger(value: number): void {
    if (value >= 0 && value < 1e9) this.writeDigits(value | 0, countDigits(value | 0));
    else this.writeIntegerSlow(value);
  }

  private writeIntegerSlow(value: number): void {
    if (value < 0) this.writeByte(0x2d);
    const magnitude = Math.abs(value);
    if (magnitude < 1e9) return this.writeDigits(magnitude, countDigits(magnitude));
    const billions = Math.floor(magnitude / 1e9);
    this.writeDigits(billions, countDigits(billions));
    this.writeDigits(magnitude - 1e9 * billions, 9);
  }

  /** Writes `byte`, followed by `value` as two digits. */
  writeByteAndTwoDigits(byte: number, value: number): void {
    this.reserve(3);
    this.view.setInt32(this.length, byte | (DIGIT_PAIRS[value] << 8), true);
    this.length += 3;
  }

  /**
   * Writes a decimal point and the fraction `billionths` / 10^9, without trailing zeros. `billionths` must be
   * positive.
   */
  writeFraction(billionths: number): void {
    this.reserve(10);
    const { view } = this;
    let offset = this.length;
    view.setUint8(offset++, 0x2e);
    for (let remainder = billionths | 0; remainder !== 0;) {
      const quotient = (remainder / 1e6) | 0;
      remainder = Math.imul(remainder - Math.imul(quotient, 1e6), 1000);
      view.setInt32(offset, DIGIT_TRIPLES[quotient], true);
      offset += remainder === 0 ? DIGIT_TRIPLES[quotient] >>> 24 : 3;
    }
    this.length = offset;
  }

  /** Writes the bytes as a quoted JSON string. Bytes that are not valid UTF-8 are copied unchanged. */
  writeString(source: DataView, from: number, to: number): void {
    this.reserve(to - from + 2);
    const { view } = this;
    let writeOffset = this.length;
    view.setUint8(writeOffset++, QUOTE);
    let offset = from;
    for (; offset + 4 <= to; offset += 4, writeOffset += 4) {
      const word = source.getInt32(offset, true);
      // The high bit of a byte is set if the byte is a control character, a quote or a backslash.
      const borrows =
        (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
      if ((borrows & ~word & 0x80808080) !== 0) break;
      view.setInt32(writeOffset, word, true);
    }
    for (; offset < to; offset++) {
      const byte = source.getUint8(offset);
      if (byte < 0x20 || byte === QUOTE || byte === BACKSLASH) break;
      view.setUint8(writeOffset++, byte);
    }
    this.length = writeOffset;
    if (offset < to) this.writeEscapedBytes(source, offset, to);
    this.bytes[this.length++] = QUOTE;
  }

  private writeEscapedBytes(source: DataView, from: number, to: number): void {
    for (let offset = from; offset < to; offset++) {
      const byte = source.getUint8(offset);
      if (byte === QUOTE || byte === BACKSLASH) this.writeByte(BACKSLASH);
      if (byte >= 0x20) this.writeByte(byte);
      else this.writeAscii(JSON.stringify(String.fromCharCode(byte)).slice(1, -1));
    }
  }

  writeBase64(source: DataView, from: number, to: number): void {
    this.reserve(4 * Math.ceil((to - from) / 3) + 2);
    const { bytes } = this;
    let writeOffset = this.length;
    bytes[writeOffset++] = QUOTE;
    // Node's base64 encoder would allocate a Buffer and a string for each value, and most values are short.
    for (let offset = from; offset < to; offset += 3) {
      const remainingBytes = to - offset;
      const secondByte = remainingBytes > 1 ? source.getUint8(offset + 1) : 0;
      const bits =
        (source.getUint8(offset) << 16) |
        (secondByte << 8) |
        (remainingBytes > 2 ? source.getUint8(offset + 2) : 0);
      bytes[writeOffset++] = BASE64_ALPHABET[bits >> 18];
      bytes[writeOffset++] = BASE64_ALPHABET[(bits >> 12) & 63];
      bytes[writeOffset++] = remainingBytes > 1 ? BASE64_ALPHABET[(bits >> 6) & 63] : 0x3d;
      bytes[writeOffset++] = remainingBytes > 2 ? BASE64_ALPHABET[bits & 63] : 0x3d;
    }
    bytes[writeOffset++] = QUOTE;
    this.length = writeOffset;
  }

  toString(): string {
    return this.bytes.toString('utf8', 0, this.length);
  }
}
