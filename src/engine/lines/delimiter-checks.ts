// Detects anomalies caused by a custom record delimiter.
import { canRestartInPartialMatch, isSelfOverlapping, withCrlf } from './delimiter';

/**
 * The number of LFs at which a CRLF-delimited record counts as merged rows. A single value rarely contains
 * this many line breaks.
 */
const MIN_MERGED_LINE_BREAKS = 100;

export class DelimiterChecker {
  /** The delimiter with each LF replaced by CRLF. Undefined if the delimiter has no bare LF. */
  private readonly crlfDelimiter?: Buffer;
  /** The offsets within the delimiter at which another match can start. */
  private readonly restartOffsets: number[] = [];
  private readonly hasSelfOverlap: boolean;
  private readonly isCrlf: boolean;

  constructor(private readonly delimiter: Uint8Array) {
    const crlfDelimiter = Buffer.from(withCrlf(Buffer.from(delimiter).toString('latin1')), 'latin1');
    if (crlfDelimiter.length > delimiter.length) this.crlfDelimiter = crlfDelimiter;
    this.isCrlf = Buffer.from('\r\n').equals(delimiter);
    this.hasSelfOverlap = isSelfOverlapping(delimiter);
    if (!this.hasSelfOverlap && !canRestartInPartialMatch(delimiter)) return;
    for (let offset = 1; offset < delimiter.length; offset++)
      if (delimiter[offset] === delimiter[0]) this.restartOffsets.push(offset);
  }

  get needsPerLineCheck(): boolean {
    return this.isCrlf || this.restartOffsets.length > 0;
  }

  /**
   * Returns whether the record `bytes[start, contentEnd)` consists of many LF-terminated rows although the
   * delimiter is CRLF.
   */
  containsMergedRows(bytes: Buffer, start: number, contentEnd: number): boolean {
    if (!this.isCrlf || contentEnd - start < 2 * MIN_MERGED_LINE_BREAKS) return false;
    let lineBreakCount = 0;
    for (
      let offset = bytes.indexOf(10, start);
      offset >= 0 && offset < contentEnd && lineBreakCount < MIN_MERGED_LINE_BREAKS;
      offset = bytes.indexOf(10, offset + 1)
    )
      lineBreakCount++;
    return lineBreakCount === MIN_MERGED_LINE_BREAKS;
  }

  private matchesAtOffset(bytes: Buffer, offset: number, delimiterOffset: number, length: number): boolean {
    let matchLength = 0;
    while (
      matchLength < length &&
      bytes[offset + matchLength] === this.delimiter[delimiterOffset + matchLength]
    )
      matchLength++;
    return matchLength === length;
  }

  /**
   * Returns whether a complete delimiter match starts inside the delimiter before this record, or inside the
   * record's last bytes.
   */
  hasOverlap(bytes: Buffer, start: number, contentEnd: number, isFirst: boolean): boolean {
    const { length } = this.delimiter;
    const canOverlapPrevious = this.hasSelfOverlap && !isFirst;
    if (start === contentEnd) return canOverlapPrevious;
    for (const restartOffset of this.restartOffsets) {
      if (restartOffset > contentEnd - start) break;
      if (this.matchesAtOffset(bytes, contentEnd - restartOffset, 0, restartOffset)) return true;
      if (canOverlapPrevious && this.matchesAtOffset(bytes, start, length - restartOffset, restartOffset))
        return true;
    }
    return false;
  }

  /**
   * Returns whether `bytes[start, end)`, which includes the record terminators, contains the CRLF form of the
   * delimiter.
   */
  hasCrlfDelimiter(bytes: Buffer, start: number, end: number): boolean {
    return this.crlfDelimiter !== undefined && bytes.subarray(start, end).includes(this.crlfDelimiter);
  }
}
