import { createCorruptionError } from '../../../rows/errors/corruption';
import { LimitError } from '../../../rows/errors/limit-error';
import { VarintReader } from '../../../rows/varint-reader';
import { MAX_ELEMENTS, MAX_ROW_DEPTH } from '../../../validation/limits';

const MAX_VALUES_PER_BYTE = 64;

/** Decodes Avro's binary encoding. */
export class AvroInput extends VarintReader {
  depth = 0;
  /**
   * The maximum number of values in the input. Some values occupy no bytes, so the input length does not
   * bound their count.
   */
  private valueLimit = 0;
  private valueCount = 0;

  override wrap(bytes: Uint8Array): this {
    this.depth = 0;
    this.valueCount = 0;
    this.valueLimit = MAX_VALUES_PER_BYTE * bytes.length + MAX_ELEMENTS;
    return super.wrap(bytes);
  }

  addValuesAndCheckLimits(valueCount: number): void {
    this.valueCount += valueCount;
    if (this.valueCount > this.valueLimit)
      throw new LimitError('blockValues', this.valueCount, this.valueLimit);
    if (this.depth > MAX_ROW_DEPTH) throw new LimitError('rowDepth', this.depth);
  }

  readInt(): number {
    const { bytes } = this;
    let byte = bytes[this.position++];
    let bits = byte & 0x7f;
    for (let shift = 7; byte >= 0x80; shift += 7) {
      if (shift > 28) throw createCorruptionError('an Avro int is longer than 5 bytes');
      byte = bytes[this.position++];
      bits |= (byte & 0x7f) << shift;
    }
    return (bits >>> 1) ^ -(bits & 1);
  }

  /** Reads a long that is a count or a length. Values beyond 2^53 are rounded. */
  readCount(): number {
    const firstByte = this.bytes[this.position];
    if (firstByte < 0x80) {
      this.position++;
      return (firstByte >>> 1) ^ -(firstByte & 1);
    }
    this.readSignedVarint();
    return this.high === this.low >> 31 ? this.low : this.high * 2 ** 32 + (this.low >>> 0);
  }

  readBytes(): Uint8Array {
    const start = this.consume(this.readCount());
    return this.bytes.subarray(start, this.position);
  }

  /** Returns the item count of the next block of an array or map, or 0 at the end of the array or map. */
  readBlockItemCount(): number {
    const count = this.readCount();
    // A negative count is followed by the block's size in bytes.
    if (count < 0) this.readCount();
    this.checkPositionInBounds();
    this.addValuesAndCheckLimits(Math.abs(count));
    return Math.abs(count);
  }
}
