import { isUtf8 } from 'node:buffer';
import type { RecordAnomaly } from '../../common/data/findings';
import type { AnomalyLog } from '../anomalies/log';
import { createTextProfile, PROFILE_BYTES } from '../anomalies/profile';
import { KERNEL_PADDING_BYTES } from '../kernel/kernel';
import * as lineFlag from '../kernel/line-flags';
import { BOM, type LineCheckOptions, LineClassifier } from './line-classifier';
import { CARRY_BYTES, LF, type LineScanner } from './scanner';

const BOM_LITERAL = [...BOM].flatMap((byte) => [byte, 0]);
const BYTE_FLAGS = lineFlag.MALFORMED | lineFlag.BINARY | lineFlag.BOM;

/**
 * Checks the lines that a LineReader has read for anomalies. Lines within one buffer are passed in a batch,
 * and one scan of their bytes selects the checks to run. A line that spans buffers is reassembled in the
 * carry buffer.
 */
export class LineChecker {
  private readonly log: AnomalyLog;
  private readonly classifier: LineClassifier;
  private position: number;
  /** The flags of the row checks that apply to this file. Byte checks always apply. */
  private enabledChecks = 0;
  /**
   * The state of the line that is being reassembled: the number of bytes in the carry buffer, and the flags
   * of the parts that were evicted.
   */
  private carryLength = 0;
  private evictedParts?: { flags: number; example?: Buffer; hasMergedRows?: boolean };

  constructor(
    private readonly scanner: LineScanner,
    private readonly options: LineCheckOptions,
  ) {
    ({ log: this.log, position: this.position } = options);
    this.log.beginRange(options.path);
    this.classifier = new LineClassifier(scanner.window, options);
  }

  /**
   * Selects the checks from the file's profile. Called with each new buffer, but only the first non-empty
   * buffer has an effect.
   */
  initializeProfile(from: number, to: number): void {
    if (this.classifier.profile || from === to) return;
    const { path, separator, profile: suppliedProfile } = this.options;
    const profile =
      suppliedProfile ??
      createTextProfile(this.scanner.window.subarray(from, Math.min(to, from + PROFILE_BYTES)));
    this.classifier.profile = profile;
    if (profile.hasUnexpectedBytes) this.log.diagnostics.push({ kind: 'non-text-start', path, offset: 0 });
    if (profile.isBinary || this.options.delimiter) return;
    this.enabledChecks =
      profile.separatorCount > 0 ? lineFlag.FEW_FIELDS : lineFlag.ODD_QUOTES | lineFlag.OPENS_JSON;
    if (separator >= 0) this.enabledChecks |= lineFlag.NO_SEPARATOR;
    if (!profile.usesCrTerminators) this.enabledChecks |= lineFlag.LONE_CR;
  }

  /** Returns the checks for bytes that are not UTF-8 text, or 0 if `window[from, to)` has no such bytes. */
  private getByteChecks(from: number, to: number, byteFlags: number): number {
    const { scanner } = this;
    if (byteFlags & lineFlag.HAS_NUL && this.options.separator !== 0)
      return lineFlag.MALFORMED | lineFlag.BINARY;
    if (!(byteFlags & lineFlag.HAS_NON_ASCII)) return 0;
    const hasBom = byteFlags & lineFlag.MAY_HAVE_BOM && scanner.findLiteral(from, to, BOM_LITERAL) < to;
    if (!hasBom && isUtf8(scanner.window.subarray(from, to))) return 0;
    const mayBeBinary = !(byteFlags & lineFlag.HAS_NUL) && scanner.kernel.hasControlBytes(from, to);
    return lineFlag.MALFORMED | (mayBeBinary ? lineFlag.BINARY : 0);
  }

  /** Returns the row checks that a line in `window[from, to)` may fail. */
  private getRowChecks(from: number, to: number, byteFlags: number): number {
    const { kernel, window } = this.scanner;
    // A line that ends in `{` or `[` can open a JSON value whose quotes are all in later lines.
    const endsWithOpenBracket = (window[this.scanner.findContentEnd(from, to) - 1] | 0x20) === 0x7b;
    const isSuspect =
      byteFlags & lineFlag.HAS_QUOTE ||
      endsWithOpenBracket ||
      (byteFlags & lineFlag.HAS_CR && kernel.hasLoneCr(from, to));
    const candidateChecks = isSuspect && !this.options.delimiter ? kernel.findCandidateFlags(from, to) : 0;
    const mayMissSeparator =
      this.enabledChecks & lineFlag.NO_SEPARATOR &&
      (candidateChecks & lineFlag.LONE_CR || kernel.hasLineWithoutByte(from, to, this.options.separator));
    return (
      this.enabledChecks &
      (candidateChecks | lineFlag.FEW_FIELDS | (mayMissSeparator ? lineFlag.NO_SEPARATOR : 0))
    );
  }

  /** Checks the `count` complete lines in `window[from, to)`, including their terminators. */
  addLines(from: number, to: number, count: number): void {
    const { scanner, log } = this;
    const { multiLineRows, delimiterChecker } = this.classifier;
    const byteFlags = scanner.kernel.scanByteFlags(from, to);
    const checks = this.getByteChecks(from, to, byteFlags) | this.getRowChecks(from, to, byteFlags);
    const mayMismatch =
      (byteFlags & lineFlag.HAS_CR) !== 0 && delimiterChecker?.hasCrlfDelimiter(scanner.window, from, to);
    const checksEachLine = mayMismatch || delimiterChecker?.needsPerLineCheck === true;
    const needsUnflaggedLines = checksEachLine || multiLineRows.needsNextLine;
    if (checks !== 0 || needsUnflaggedLines) {
      const combinedFlags = scanner.checkLines(
        from,
        to,
        count,
        checks,
        this.options.separator,
        this.separatorCount,
      );
      const { checkedLineEnds: ends, lineFlags, window } = scanner;
      for (
        let lineIndex = combinedFlags !== 0 || needsUnflaggedLines ? 0 : count;
        lineIndex < count;
        lineIndex++
      ) {
        if (lineFlags[lineIndex] === 0 && !checksEachLine && !multiLineRows.needsNextLine) continue;
        const start = lineIndex === 0 ? from : ends[lineIndex - 1];
        const position = this.position + start - from;
        const mismatch =
          mayMismatch && delimiterChecker!.hasCrlfDelimiter(window, start, ends[lineIndex])
            ? 'crlf'
            : undefined;
        const contentEnd = scanner.findContentEnd(start, ends[lineIndex]);
        this.classifier.classifyLine({
          start,
          contentEnd,
          flags: lineFlags[lineIndex],
          position,
          recordIndex: log.recordCount + lineIndex,
          mismatch,
        });
      }
    }
    this.position += to - from;
    log.recordCount += count;
  }

  private get separatorCount(): number {
    return this.classifier.profile?.separatorCount ?? 0;
  }

  /** Appends `bytes[from, to)` to the line that spans buffers. */
  append(bytes: Uint8Array, from: number, to: number): void {
    const { window, carryOffset } = this.scanner;
    for (let offset = from; offset < to;) {
      if (this.carryLength === CARRY_BYTES) this.evictCarriedBytes();
      const length = Math.min(to - offset, CARRY_BYTES - this.carryLength);
      if (bytes === window) window.copyWithin(carryOffset + this.carryLength, offset, offset + length);
      else window.set(bytes.subarray(offset, offset + length), carryOffset + this.carryLength);
      this.carryLength += length;
      offset += length;
    }
  }

  /**
   * The offset of the line's content in the carry buffer. A BOM at the start of the file is skipped, as in
   * Hadoop.
   */
  private get carryStart(): number {
    const { window, carryOffset } = this.scanner;
    const isFirst = this.position === 0 && !this.evictedParts && this.carryLength >= BOM.length;
    return isFirst && window.readUIntBE(carryOffset, BOM.length) === 0xefbbbf
      ? carryOffset + BOM.length
      : carryOffset;
  }

  private getLineFlags(from: number, to: number): number {
    const { kernel } = this.scanner;
    const checks = this.enabledChecks | this.getByteChecks(from, to, kernel.scanByteFlags(from, to));
    return kernel.checkLine(from, to, checks, this.options.separator, this.separatorCount);
  }

  /**
   * Merges the flags of `window[from, to)` with those of the line's evicted parts. Only the byte flags and
   * `NO_SEPARATOR` can be determined from parts.
   */
  private mergePartFlags(from: number, to: number): NonNullable<LineChecker['evictedParts']> {
    const { flags: previousFlags = lineFlag.NO_SEPARATOR, example, hasMergedRows } = this.evictedParts ?? {};
    const partFlags = this.getLineFlags(from, to);
    const noSeparatorFlag = from === to ? lineFlag.NO_SEPARATOR : partFlags & lineFlag.NO_SEPARATOR;
    const hasNewFlags = (partFlags & BYTE_FLAGS & ~previousFlags) !== 0;
    return {
      flags: ((previousFlags | partFlags) & BYTE_FLAGS) | (previousFlags & noSeparatorFlag),
      example: hasNewFlags ? Buffer.from(this.scanner.window.subarray(from, to)) : example,
      hasMergedRows:
        hasMergedRows || this.classifier.delimiterChecker?.containsMergedRows(this.scanner.window, from, to),
    };
  }

  private evictCarriedBytes(): void {
    const { window, carryOffset } = this.scanner;
    const end = carryOffset + this.carryLength;
    // Retain the last character, which may be incomplete.
    let evictionEnd = end - 1;
    while (evictionEnd > end - 4 && (window[evictionEnd] & 0xc0) === 0x80) evictionEnd--;
    this.evictedParts = this.mergePartFlags(this.carryStart, evictionEnd);
    window.copyWithin(carryOffset, evictionEnd, end);
    this.carryLength = end - evictionEnd;
  }

  /** Checks the reassembled line, which occupied `consumedBytes` including `terminator`. */
  endLine(terminator: string, consumedBytes: number): void {
    if (consumedBytes === 0) return;
    const { carryOffset } = this.scanner;
    const [start, contentEnd] = [this.carryStart, carryOffset + this.carryLength];
    this.evictedParts &&= this.mergePartFlags(start, contentEnd);
    const loneCrFlag = terminator === '\r' ? this.enabledChecks & lineFlag.LONE_CR : 0;
    const flags = (this.evictedParts?.flags ?? this.getLineFlags(start, contentEnd)) | loneCrFlag;
    const mismatch = this.findDelimiterMismatch(start, contentEnd, terminator);
    const position = this.position + start - carryOffset;
    this.classifier.classifyLine({
      start,
      contentEnd,
      flags,
      position,
      recordIndex: this.log.recordCount,
      mismatch,
      excerpt: this.evictedParts?.example,
    });
    this.position += consumedBytes;
    this.log.recordCount++;
    this.carryLength = 0;
    this.evictedParts = undefined;
  }

  private findDelimiterMismatch(
    start: number,
    contentEnd: number,
    terminator: string,
  ): RecordAnomaly | undefined {
    const { delimiterChecker } = this.classifier;
    if (!delimiterChecker) return undefined;
    const { window } = this.scanner;
    const end = contentEnd + window.write(terminator, contentEnd, KERNEL_PADDING_BYTES, 'latin1');
    if (delimiterChecker.hasCrlfDelimiter(window, start, end)) return 'crlf';
    if (this.evictedParts?.hasMergedRows) return 'no-delimiter';
    const isEntireFile = this.position === 0 && terminator === '';
    return isEntireFile && (this.evictedParts || window.subarray(start, contentEnd - 1).includes(LF))
      ? 'no-delimiter'
      : undefined;
  }

  /**
   * Resolves any open multi-line row after the reader's last line. `readFollowingBytes` returns the bytes
   * after that line.
   */
  finish(readFollowingBytes: () => Buffer): void {
    const { scanner } = this;
    const { multiLineRows } = this.classifier;
    if (!multiLineRows.hasOpenRow) return;
    const { window, carryOffset } = scanner;
    const text = readFollowingBytes().toString('latin1', 0, CARRY_BYTES);
    for (const line of text.split(/\r\n?|\n/)) {
      const contentEnd = carryOffset + window.write(line, carryOffset, 'latin1');
      const flags = scanner.kernel.checkLine(carryOffset, contentEnd, lineFlag.ODD_QUOTES, -1, 0);
      multiLineRows.resolveOpenRow(window.subarray(carryOffset, contentEnd), flags, this.position);
      if (!multiLineRows.hasOpenRow) return;
    }
  }
}
