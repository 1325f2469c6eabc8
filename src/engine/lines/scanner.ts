import type { PackedRecords } from '../../common/data/records';
import { type SearchLiteral, MAX_LITERAL_BYTES } from '../../common/data/search';
import { createKernel, type Kernel, KERNEL_PADDING_BYTES } from '../kernel/kernel';
import { MAX_DELIMITER_BYTES } from '../validation/limits';

/**
 * The default buffer size: large enough to amortize a system call, and small enough to fit in the CPU cache.
 */
export const WINDOW_BYTES = 256 * 1024;
/** The maximum number of bytes of a buffer-spanning line that are checked at once. */
export const CARRY_BYTES = 256 * 1024;
export const MAX_PACKED_LINES = 8192;
/** The maximum overhead per packed line: the digits of an offset, a tab and an LF. */
const PACKED_LINE_OVERHEAD_BYTES = 18;
export const LF = 10;
export const CR = 13;
const MAX_IDLE_SCANNERS = 8;
const idleScanners: LineScanner[] = [];

/** A read buffer in WebAssembly memory, with the kernel's searches for line terminators. */
export class LineScanner {
  /** The kernel's memory. Stream data is read directly to offset 0, which avoids a copy. */
  readonly window: Buffer;
  /** The result of the last search: the offset after each terminator. */
  readonly lineEnds: Int32Array;
  /** The result of the last `checkLines()` call: the end offset and the flags of each line. */
  readonly checkedLineEnds: Int32Array;
  readonly lineFlags: Uint16Array;
  /** The offset in `window` at which a line that spans buffers is reassembled. */
  readonly carryOffset: number;
  readonly kernel: Kernel['exports'];
  private readonly delimiterOffset: number;
  private readonly literalOffset: number;
  private readonly lineEndsOffset: number;
  private readonly packedEndsOffset: number;
  private readonly packedBytesOffset: number;
  private delimiterLength = 0;
  private literal?: SearchLiteral;

  private constructor(private readonly capacity: number) {
    this.delimiterOffset = 16 * Math.ceil(capacity / 16) + KERNEL_PADDING_BYTES;
    this.literalOffset = this.delimiterOffset + MAX_DELIMITER_BYTES;
    this.lineEndsOffset = this.literalOffset + 2 * MAX_LITERAL_BYTES;
    this.packedEndsOffset = this.lineEndsOffset + 4 * capacity + KERNEL_PADDING_BYTES;
    this.packedBytesOffset = this.packedEndsOffset + 8 * MAX_PACKED_LINES;
    this.carryOffset =
      16 *
        Math.ceil((this.packedBytesOffset + capacity + MAX_PACKED_LINES * PACKED_LINE_OVERHEAD_BYTES) / 16) +
      KERNEL_PADDING_BYTES;
    const checkedEndsOffset = this.carryOffset + CARRY_BYTES + KERNEL_PADDING_BYTES;
    const lineFlagsOffset = checkedEndsOffset + 4 * capacity + KERNEL_PADDING_BYTES;
    const { exports, memory } = createKernel(lineFlagsOffset + 2 * capacity);
    this.checkedLineEnds = new Int32Array(memory.buffer, checkedEndsOffset, capacity);
    this.lineFlags = new Uint16Array(memory.buffer, lineFlagsOffset, capacity);
    this.kernel = exports;
    this.window = memory;
    this.lineEnds = new Int32Array(memory.buffer, this.lineEndsOffset, capacity);
  }

  static acquire(capacity: number, delimiter: Uint8Array | undefined): LineScanner {
    const scanner =
      capacity > WINDOW_BYTES
        ? new LineScanner(capacity)
        : (idleScanners.pop() ?? new LineScanner(WINDOW_BYTES));
    scanner.delimiterLength = delimiter?.length ?? 0;
    if (delimiter) scanner.window.set(delimiter, scanner.delimiterOffset);
    return scanner;
  }

  release(): void {
    if (this.capacity === WINDOW_BYTES && idleScanners.length < MAX_IDLE_SCANNERS) idleScanners.push(this);
  }

  indexLines(from: number, to: number, outOffset = this.lineEndsOffset): number {
    return this.delimiterLength > 0
      ? this.kernel.indexDelimiters(from, to, outOffset, this.delimiterOffset, this.delimiterLength)
      : this.kernel.indexLines(from, to, outOffset);
  }

  /** Returns the offset of the terminator of the line `window[start, end)`. */
  findContentEnd(start: number, end: number): number {
    if (this.delimiterLength > 0) return end - this.delimiterLength;
    return end - start > 1 && this.window[end - 2] === CR && this.window[end - 1] === LF ? end - 2 : end - 1;
  }

  /** Runs `checks` on the `count` complete lines in `window[from, to)`. Does not modify `lineEnds`. */
  checkLines(
    from: number,
    to: number,
    count: number,
    checks: number,
    separator: number,
    separatorCount: number,
  ): number {
    const { checkedLineEnds: ends, lineFlags, delimiterLength } = this;
    this.indexLines(from, to, ends.byteOffset);
    // `indexLines()` omits a trailing CR, which may be the start of a CRLF.
    ends[count - 1] = to;
    return this.kernel.checkLines(
      from,
      ends.byteOffset,
      count,
      delimiterLength,
      checks,
      separator,
      separatorCount,
      lineFlags.byteOffset,
    );
  }

  /**
   * Packs `count` lines that start at `from` and whose ends start at `lineEnds[firstLineIndex]`. The other
   * arguments are those of the kernel's `packLines`.
   */
  packLines(
    from: number,
    firstLineIndex: number,
    count: number,
    offset: number,
    separator: number,
    isSerialized: boolean,
  ): PackedRecords {
    const length = this.kernel[isSerialized ? 'serializeLines' : 'packLines'](
      from,
      this.lineEndsOffset + 4 * firstLineIndex,
      count,
      this.delimiterLength,
      offset,
      separator,
      this.packedBytesOffset,
      this.packedEndsOffset,
    );
    return {
      count,
      bytes: this.window.subarray(this.packedBytesOffset, this.packedBytesOffset + length),
      fieldEnds: new Int32Array(this.window.buffer, this.packedEndsOffset, 2 * count),
    };
  }

  /** Returns the offset of the first match of `literal` in `window[from, to)`, or `to` if there is none. */
  findLiteral(from: number, to: number, literal: SearchLiteral): number {
    if (literal !== this.literal) this.window.set(literal, this.literalOffset);
    this.literal = literal;
    return this.kernel.findLiteral(from, to, this.literalOffset, literal.length / 2);
  }

  /** Like `indexLines()`, but stores only the last line end, in `lineEnds[0]`. */
  countLines(from: number, to: number): number {
    if (this.delimiterLength === 0) return this.kernel.countLines(from, to, this.lineEndsOffset);
    const lineCount = this.indexLines(from, to);
    this.lineEnds[0] = lineCount > 0 ? this.lineEnds[lineCount - 1] : from;
    return lineCount;
  }
}
