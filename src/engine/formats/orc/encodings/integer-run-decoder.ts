// Decodes versions 1 and 2 of ORC's integer run-length encoding. Each value is stored as two 32-bit words,
// because bigint is slow.
import { createCorruptionError } from '../../../rows/errors/corruption';
import type { OrcStream, RowIndexPositions } from './stream';

const MAX_RUN_LENGTH = 512;
/** An upper bound on the encoded size of a run, including its header and patch list. */
const MAX_RUN_BYTES = 8 * (MAX_RUN_LENGTH + 40);
const [SHORT_REPEAT, DIRECT, PATCHED_BASE] = [0, 1, 2];
/** The bit widths, indexed by their 5-bit width code. */
const BIT_WIDTHS = [...Array.from({ length: 24 }, (_, code) => code + 1), 26, 28, 30, 32, 40, 48, 56, 64];

/**
 * Unpacks `count` big-endian integers of `bitWidth` bits into `out`, from value index `firstIndex`. Each
 * integer becomes two words, low word first.
 */
function unpackIntegers(
  stream: OrcStream,
  bitWidth: number,
  out: Int32Array,
  firstIndex: number,
  count: number,
): void {
  const start = stream.consume(Math.ceil((count * bitWidth) / 8));
  const { view } = stream;
  // Of the valid bit widths up to 32, only 30 can extend past the 32-bit word that starts at the value's
  // first byte.
  for (
    let index = 2 * firstIndex, bitOffset = 0;
    index < 2 * (firstIndex + count);
    index += 2, bitOffset += bitWidth
  ) {
    const byteOffset = start + (bitOffset >> 3);
    const word = view.getInt32(byteOffset);
    if (bitWidth > 32) {
      out[index] = view.getInt32(byteOffset + (bitWidth >> 3) - 4);
      out[index + 1] = word >>> (64 - bitWidth);
    } else {
      const shift = bitOffset & 7;
      const alignedWord =
        bitWidth < 30 ? word << shift : (word << shift) | (view.getUint8(byteOffset + 4) >> (8 - shift));
      out[index] = alignedWord >>> (32 - bitWidth);
      out[index + 1] = 0;
    }
  }
}

const readBigint = (words: Int32Array, index: number): bigint =>
  (BigInt(words[2 * index + 1] >>> 0) << 32n) | BigInt(words[2 * index] >>> 0);

export class IntegerRunDecoder {
  private readonly words = new Int32Array(2 * MAX_RUN_LENGTH);
  /** The values of the current run, as little-endian longs. */
  readonly view = new DataView(this.words.buffer);
  private runLength = 0;
  private indexInRun = 0;

  constructor(
    private readonly stream: OrcStream,
    positions: RowIndexPositions,
    private readonly version: 1 | 2,
    private readonly isSigned: boolean,
  ) {
    this.skip(positions.readPosition());
  }

  /** Consumes the next value, and returns its byte offset in `view`. */
  consumeValue(): number {
    if (this.indexInRun === this.runLength) this.readRun();
    return 8 * this.indexInRun++;
  }

  /** Returns the next value, rounded if its magnitude exceeds 2^53. */
  readNumber(): number {
    const index = this.consumeValue() >> 2;
    const [low, high] = [this.words[index], this.words[index + 1]];
    return high === low >> 31 ? low : high * 2 ** 32 + (low >>> 0);
  }

  /**
   * Returns the next length or dictionary index. Throws unless the value is non-negative and less than
   * `limit`.
   */
  readBoundedValue(limit: number): number {
    const index = this.consumeValue() >> 2;
    const low = this.words[index];
    if (this.words[index + 1] !== 0 || low < 0 || low >= limit)
      throw createCorruptionError(
        `a length or dictionary index is negative or not less than the limit of ${limit}`,
      );
    return low;
  }

  skip(count: number): void {
    for (let remainingCount = count; remainingCount > 0;) {
      if (this.indexInRun === this.runLength) this.readRun();
      const step = Math.min(remainingCount, this.runLength - this.indexInRun);
      this.indexInRun += step;
      remainingCount -= step;
    }
  }

  /** Consumes `count` values, each of which must be less than `limit`, and returns their sum. */
  sumBoundedValues(limit: number, count: number): number {
    let sum = 0;
    for (let remainingCount = count; remainingCount > 0; remainingCount--)
      sum += this.readBoundedValue(limit);
    return sum;
  }

  private readRun(): void {
    const { stream } = this;
    stream.fillWindow(MAX_RUN_BYTES);
    const header = this.readByte();
    const count = this.version === 1 ? this.readRunV1(header) : this.readRunV2(header);
    stream.checkPositionInBounds();
    this.runLength = count;
    this.indexInRun = 0;
  }

  private readByte(): number {
    return this.stream.bytes[this.stream.consume(1)];
  }

  private readVarint(index: number): void {
    const { stream, words } = this;
    if (this.isSigned) stream.readSignedVarint();
    else stream.readUnsignedVarint();
    words[2 * index] = stream.low;
    words[2 * index + 1] = stream.high;
  }

  /**
   * Sets the value at `targetIndex` to the value at `sourceIndex` plus the long whose words are `high` and
   * `low`.
   */
  private addLong(targetIndex: number, sourceIndex: number, high: number, low: number): void {
    const { words } = this;
    const sum = (words[2 * sourceIndex] + low) | 0;
    words[2 * targetIndex + 1] = words[2 * sourceIndex + 1] + high + (sum >>> 0 < low >>> 0 ? 1 : 0);
    words[2 * targetIndex] = sum;
  }

  private fillWithFixedDelta(count: number, high: number, low: number): number {
    for (let index = 1; index < count; index++) this.addLong(index, index - 1, high, low);
    return count;
  }

  private readRunV1(header: number): number {
    if (header >= 128) {
      for (let index = 0; index < 256 - header; index++) this.readVarint(index);
      return 256 - header;
    }
    const delta = (this.readByte() << 24) >> 24;
    this.readVarint(0);
    return this.fillWithFixedDelta(header + 3, delta >> 31, delta);
  }

  private readRunV2(header: number): number {
    if (header >> 6 === SHORT_REPEAT) {
      this.readBitPackedValues(8 * (((header >> 3) & 7) + 1), 1);
      return this.fillWithFixedDelta((header & 7) + 3, 0, 0);
    }
    const widthCode = (header >> 1) & 31;
    const count = (((header & 1) << 8) | this.readByte()) + 1;
    if (header >> 6 === DIRECT) this.readBitPackedValues(BIT_WIDTHS[widthCode], count);
    else if (header >> 6 === PATCHED_BASE) this.readPatchedBaseRun(BIT_WIDTHS[widthCode], count);
    else this.readDeltaRun(widthCode === 0 ? 0 : BIT_WIDTHS[widthCode], count);
    return count;
  }

  private readBitPackedValues(bitWidth: number, count: number): void {
    const { words } = this;
    unpackIntegers(this.stream, bitWidth, words, 0, count);
    if (!this.isSigned) return;
    for (let index = 0; index < 2 * count; index += 2) {
      const low = words[index];
      const high = words[index + 1];
      words[index] = ((low >>> 1) | (high << 31)) ^ -(low & 1);
      words[index + 1] = (high >>> 1) ^ -(low & 1);
    }
  }

  /** Reads a PATCHED_BASE run: offsets from a base value, with the high bits of outliers in a patch list. */
  private readPatchedBaseRun(bitWidth: number, count: number): void {
    const { stream, words } = this;
    const [thirdHeaderByte, fourthHeaderByte] = [this.readByte(), this.readByte()];
    const [baseBits, patchBits, gapBits] = [
      8 * ((thirdHeaderByte >> 5) + 1),
      BIT_WIDTHS[thirdHeaderByte & 31],
      (fourthHeaderByte >> 5) + 1,
    ];
    const entryBits = BIT_WIDTHS.find((bits) => bits >= patchBits + gapBits);
    if (!entryBits)
      throw createCorruptionError(
        `a patch list entry has ${patchBits + gapBits} bits, which exceeds the limit of 64`,
      );
    unpackIntegers(stream, baseBits, words, 0, 1);
    const magnitude = BigInt.asUintN(baseBits - 1, readBigint(words, 0));
    const base = magnitude === readBigint(words, 0) ? magnitude : -magnitude;
    unpackIntegers(stream, bitWidth, words, 0, count);
    const patches = new Int32Array(2 * (fourthHeaderByte & 31));
    unpackIntegers(stream, entryBits, patches, 0, patches.length / 2);
    for (let patchIndex = 0, index = 0; patchIndex < patches.length / 2; patchIndex++) {
      const entry = readBigint(patches, patchIndex);
      index += Number(entry >> BigInt(patchBits));
      if (index >= count) break;
      const patchedValue = readBigint(words, index) | (BigInt.asUintN(patchBits, entry) << BigInt(bitWidth));
      this.view.setBigUint64(8 * index, patchedValue, true);
    }
    const [high, low] = [Number(BigInt.asIntN(32, base >> 32n)), Number(BigInt.asIntN(32, base))];
    for (let index = 0; index < count; index++) this.addLong(index, index, high, low);
  }

  /**
   * Reads a DELTA run. The first delta determines the sign of all deltas. If `bitWidth` is 0, every delta
   * equals the first.
   */
  private readDeltaRun(bitWidth: number, count: number): void {
    const { stream, words } = this;
    this.readVarint(0);
    stream.readSignedVarint();
    const isDecreasing = stream.high < 0;
    this.fillWithFixedDelta(bitWidth === 0 ? count : 2, stream.high, stream.low);
    if (bitWidth === 0) return;
    unpackIntegers(stream, bitWidth, words, 2, Math.max(0, count - 2));
    for (let index = 2; index < count; index++) {
      const low = words[2 * index];
      const high = words[2 * index + 1];
      if (isDecreasing) this.addLong(index, index - 1, low === 0 ? -high : ~high, -low | 0);
      else this.addLong(index, index - 1, high, low);
    }
  }
}
