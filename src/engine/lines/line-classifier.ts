import type { RecordAnomaly } from '../../common/data/findings';
import { MultiLineRowDetector } from '../anomalies/multi-line-rows';
import {
  type AnomalyLog,
  findFirstMalformedByte,
  BINARY_BYTE_PATTERN,
  type RecordLocation,
} from '../anomalies/log';
import type { TextProfile } from '../anomalies/profile';
import * as lineFlag from '../kernel/line-flags';
import { DelimiterChecker } from './delimiter-checks';

export const BOM = Buffer.from('\ufeff');
const ANOMALIES_BY_FLAG = new Map<number, RecordAnomaly>([
  [lineFlag.MALFORMED, 'not-utf8'],
  [lineFlag.BOM, 'stray-bom'],
  [lineFlag.LONE_CR, 'lone-cr'],
  [lineFlag.NO_SEPARATOR, 'no-separator'],
  [lineFlag.FEW_FIELDS, 'few-fields'],
]);
const ANOMALY_FLAGS = [...ANOMALIES_BY_FLAG.keys()].reduce((mask, bit) => mask | bit);

/** The options for checking the lines of one file. */
export interface LineCheckOptions {
  log: AnomalyLog;
  path: string;
  /** The reader's position at the first line to check. */
  position: number;
  /** Whether positions are offsets in the file. */
  isUncompressed: boolean;
  delimiter?: Uint8Array;
  /** The byte that separates key and value, or -1 if there is none. */
  separator: number;
  /** The file's profile. If undefined, the profile is computed from the first buffer. */
  profile?: TextProfile;
}

/** A line in the scanner's window, excluding its terminator. */
export interface ScannedLine {
  start: number;
  contentEnd: number;
  flags: number;
  position: number;
  recordIndex: number;
  /** The anomaly to record if the line shows that the configured delimiter does not match the file. */
  mismatch?: RecordAnomaly;
  /** For a line that is too long for the carry buffer, a part that contains the flagged bytes. */
  excerpt?: Buffer;
}

/** Returns the offset in `line` of the first byte that shows `anomaly`. */
function findAnomalyOffset(line: Buffer, anomaly: RecordAnomaly): number {
  if (anomaly === 'not-utf8') return findFirstMalformedByte(line);
  if (anomaly === 'stray-bom') return line.indexOf(BOM);
  if (anomaly === 'binary') return line.toString('latin1').search(BINARY_BYTE_PATTERN);
  return anomaly === 'lone-cr' ? line.length : 0;
}

/** Converts the flags of single lines into anomalies, and records their locations. */
export class LineClassifier {
  readonly multiLineRows: MultiLineRowDetector;
  readonly delimiterChecker?: DelimiterChecker;
  /** Undefined until the start of the file has been read. */
  profile?: TextProfile;

  constructor(
    private readonly window: Buffer,
    private readonly options: LineCheckOptions,
  ) {
    this.multiLineRows = new MultiLineRowDetector(
      options.log,
      options.path,
      () => this.profile?.maxTabCount ?? 0,
    );
    this.delimiterChecker = options.delimiter && new DelimiterChecker(options.delimiter);
  }

  /** Records the anomalies of `line`. In a binary file, only the `binary` anomaly is recorded. */
  classifyLine(line: ScannedLine): void {
    const { multiLineRows, window } = this;
    const { start, contentEnd, flags, position, mismatch } = line;
    const isInBinaryFile = this.profile?.isBinary === true;
    if (flags & lineFlag.BINARY || (flags & lineFlag.MALFORMED && isInBinaryFile))
      return this.recordAnomaly('binary', line);
    if (isInBinaryFile) return;
    for (
      let remainingFlags = flags & ANOMALY_FLAGS;
      remainingFlags !== 0;
      remainingFlags &= remainingFlags - 1
    )
      this.recordAnomaly(ANOMALIES_BY_FLAG.get(remainingFlags & -remainingFlags)!, line);
    if (mismatch) this.recordAnomaly(mismatch, line);
    else if (this.delimiterChecker?.containsMergedRows(window, start, contentEnd))
      this.recordAnomaly('no-delimiter', line);
    if (this.delimiterChecker?.hasOverlap(window, start, contentEnd, position === 0))
      this.recordAnomaly('overlap', line);
    const closesQuote =
      multiLineRows.hasOpenRow &&
      multiLineRows.resolveOpenRow(window.subarray(start, contentEnd), flags, position);
    if (!closesQuote && flags & (lineFlag.OPENS_QUOTE | lineFlag.OPENS_JSON))
      multiLineRows.openRow(
        window.subarray(start, contentEnd),
        flags,
        this.getLocation(line, contentEnd - start),
      );
  }

  /**
   * Records the first occurrence of `anomaly` at its exact byte, and later occurrences at the start of their
   * lines.
   */
  private recordAnomaly(anomaly: RecordAnomaly, line: ScannedLine): void {
    const { log } = this.options;
    if (log.tryCountWithoutLocation(anomaly, line.position)) return;
    if (log.hasAnomaly(anomaly)) return log.recordAnomaly(anomaly, this.getLocation(line, 0));
    const bytes = line.excerpt ?? this.window.subarray(line.start, line.contentEnd);
    const offsetInLine = Math.max(0, findAnomalyOffset(bytes, anomaly));
    log.recordAnomaly(
      anomaly,
      this.getLocation(line, line.excerpt ? 0 : offsetInLine),
      bytes.subarray(offsetInLine),
    );
  }

  private getLocation({ position, recordIndex }: ScannedLine, offsetInLine: number): RecordLocation {
    return {
      position,
      recordIndex,
      offset: this.options.isUncompressed ? position + offsetInLine : undefined,
    };
  }
}
