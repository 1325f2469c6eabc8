import { t } from '@vscode/l10n';
import { createCorruptFileError, EOFException, InputError } from '../../common/errors';
import { MAX_ELEMENTS, MAX_NESTING_DEPTH } from '../validation/limits';
import { copyBytes, EMPTY_BUFFER } from './byte-buffer';

/** A 64-bit integer: a number if it is a safe integer, otherwise a bigint. */
export type Long = number | bigint;

export function toLong(value: bigint): Long {
  return value >= -Number.MAX_SAFE_INTEGER && value <= Number.MAX_SAFE_INTEGER ? Number(value) : value;
}

export function createTooManyElementsError(): InputError {
  return new InputError(
    t('A value exceeds the limit of {0} nesting levels or {1} elements.', MAX_NESTING_DEPTH, MAX_ELEMENTS),
    {
      remedy: t('Check that the Writable class or its layout matches the data.'),
    },
  );
}

/** Decodes Java's modified UTF-8, including the four-byte sequences that Hadoop's UTF8 class accepts. */
function decodeModifiedUtf8(bytes: Buffer, from: number, to: number): string {
  let text = '';
  for (let offset = from; offset < to;) {
    const leadByte = bytes[offset++];
    const continuationCount = leadByte < 0x80 ? 0 : Math.clz32(~leadByte << 24) - 1;
    let codePoint = continuationCount > 0 ? leadByte & (0x3f >> continuationCount) : leadByte;
    let isValid =
      leadByte < 0x80 ||
      (continuationCount >= 1 && continuationCount <= 3 && offset + continuationCount <= to);
    for (let i = 0; isValid && i < continuationCount; i++) {
      isValid = (bytes[offset] & 0xc0) === 0x80;
      codePoint = (codePoint << 6) | (bytes[offset++] & 0x3f);
    }
    if (!isValid || codePoint > 0x10ffff)
      throw createCorruptFileError(t('A string is not valid modified UTF-8.'), {
        hadoop: 'UTFDataFormatException',
      });
    text += String.fromCodePoint(codePoint);
  }
  return text;
}

/** Java's DataInput, over `buffer[position, limit)`. */
export class DataInput {
  buffer: Buffer = EMPTY_BUFFER;
  position = 0;
  limit = 0;
  /** @internal Whether bytes that have been read remain valid in `buffer` after later reads. */
  readonly hasStableBuffer: boolean = true;
  #depth = 0;
  #elementCount = 0;

  wrap(buffer: Buffer, from = 0, to: number = buffer.length): this {
    this.buffer = buffer;
    this.position = from;
    this.limit = to;
    this.#depth = 0;
    this.#elementCount = 0;
    return this;
  }

  /** @internal Buffers `_count` bytes after `position`. Returns false if fewer bytes remain. */
  protected refill(_count: number): boolean {
    return false;
  }

  /**
   * Consumes `count` bytes and returns their start offset in `buffer`. Read `buffer` after the call, because
   * a refill may replace the buffer.
   * @internal
   */
  consume(count: number): number {
    if (count < 0)
      throw createCorruptFileError(t('A serialized length or element count is negative: {0}.', count));
    if (this.limit - this.position < count && !this.refill(count)) throw new EOFException();
    const start = this.position;
    this.position = start + count;
    return start;
  }

  /** Returns a view of the next `count` bytes, which is valid until the next read. */
  readView(count: number): Buffer {
    const start = this.consume(count);
    return this.buffer.subarray(start, start + count);
  }

  readFully(target: Uint8Array, offset = 0, length: number = target.length - offset): void {
    const start = this.consume(length);
    copyBytes(this.buffer, start, length, target, offset);
  }

  readUnsignedByte(): number {
    const offset = this.consume(1);
    return this.buffer[offset];
  }

  readByte(): number {
    return (this.readUnsignedByte() << 24) >> 24;
  }

  readBoolean(): boolean {
    return this.readUnsignedByte() !== 0;
  }

  readUnsignedShort(): number {
    return (this.readUnsignedByte() << 8) | this.readUnsignedByte();
  }

  readShort(): number {
    return (this.readUnsignedShort() << 16) >> 16;
  }

  readChar(): string {
    return String.fromCharCode(this.readUnsignedShort());
  }

  readInt(): number {
    const offset = this.consume(4);
    const bytes = this.buffer;
    return (bytes[offset] << 24) | (bytes[offset + 1] << 16) | (bytes[offset + 2] << 8) | bytes[offset + 3];
  }

  readLong(): Long {
    const high = this.readInt();
    const low = this.readInt() >>> 0;
    return Math.abs(high) < 2 ** 21 ? high * 2 ** 32 + low : toLong((BigInt(high) << 32n) + BigInt(low));
  }

  readFloat(): number {
    return this.readView(4).readFloatBE();
  }

  readDouble(): number {
    return this.readView(8).readDoubleBE();
  }

  readUTF(): string {
    const length = this.readUnsignedShort();
    const start = this.consume(length);
    return decodeModifiedUtf8(this.buffer, start, start + length);
  }

  readVLong(): Long {
    const firstByte = this.readByte();
    if (firstByte >= -112) return firstByte;
    const isNegative = firstByte < -120;
    const count = (isNegative ? -120 : -112) - firstByte;
    if (count > 6) {
      const magnitude = BigInt(`0x${this.readView(count).toString('hex')}`);
      return toLong(BigInt.asIntN(64, isNegative ? ~magnitude : magnitude));
    }
    let magnitude = 0;
    for (let i = 0; i < count; i++) magnitude = magnitude * 256 + this.readUnsignedByte();
    return isNegative ? -magnitude - 1 : magnitude;
  }

  readVInt(): number {
    const value = this.readVLong();
    if (typeof value === 'number' && (value | 0) === value) return value;
    throw createCorruptFileError(t('The VInt value {0} does not fit in 32 bits.', String(value)), {
      hadoop: 'IOException: value too long to fit in integer',
    });
  }

  /**
   * Reads the `count` elements of a container. Limits the total element count and the nesting depth, so that
   * corrupt input cannot exhaust memory.
   * @internal
   */
  readElements<T>(count: number, readElement: () => T): T[] {
    if (count < 0)
      throw createCorruptFileError(t('A serialized length or element count is negative: {0}.', count));
    this.#elementCount += count;
    if (++this.#depth > MAX_NESTING_DEPTH || this.#elementCount > MAX_ELEMENTS)
      throw createTooManyElementsError();
    const elements: T[] = [];
    while (elements.length < count) elements.push(readElement());
    this.#depth--;
    return elements;
  }
}
