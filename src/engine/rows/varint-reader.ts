import { EMPTY_BUFFER } from '../io/byte-buffer';
import { createCorruptionError } from './errors/corruption';
import { toDataView } from './json/output';

/**
 * Reads the base-128 varints that Avro, Parquet and ORC use. Bytes past the end are read as zeros, so the
 * caller must call `checkPositionInBounds` before using a value.
 */
export class VarintReader {
  bytes: Uint8Array = EMPTY_BUFFER;
  view: DataView = toDataView(EMPTY_BUFFER);
  position = 0;
  /** The high and low 32-bit words of the most recently read value. */
  high = 0;
  low = 0;

  wrap(bytes: Uint8Array): this {
    this.bytes = bytes;
    this.view = toDataView(bytes);
    this.position = 0;
    return this;
  }

  checkPositionInBounds(): void {
    if (this.position > this.bytes.length)
      throw new RangeError(
        `Position ${this.position} exceeds the buffer length of ${this.bytes.length} bytes`,
      );
  }

  /** Advances the position by `length` bytes, and returns the previous position. */
  consume(length: number): number {
    if (length < 0) throw createCorruptionError(`a value has the negative length ${length}`);
    this.position += length;
    this.checkPositionInBounds();
    return this.position - length;
  }

  readUnsignedVarint(): void {
    const { bytes } = this;
    let offset = this.position;
    let high = 0;
    let low = 0;
    for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      if (shift > 63) throw createCorruptionError('a varint is longer than 10 bytes');
      byte = bytes[offset++];
      if (shift < 32) low |= (byte & 0x7f) << shift;
      if (shift === 28) high = (byte & 0x7f) >> 4;
      else if (shift > 28) high |= (byte & 0x7f) << (shift - 32);
    }
    this.position = offset;
    this.high = high;
    this.low = low;
  }

  /** Reads a zigzag-encoded varint into `high` and `low`. */
  readSignedVarint(): void {
    this.readUnsignedVarint();
    const { high, low } = this;
    this.low = ((low >>> 1) | (high << 31)) ^ -(low & 1);
    this.high = (high >>> 1) ^ -(low & 1);
  }
}
