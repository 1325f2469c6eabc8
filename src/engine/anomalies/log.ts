import { isUtf8 } from 'node:buffer';
import {
  type AnomalyDiagnostic,
  MAX_LOCATIONS,
  type ReaderDiagnostic,
  type RecordAnomaly,
} from '../../common/data/findings';
import { getFieldBytes, type PackedRecords } from '../../common/data/records';
import { Text } from '../writables/text';

const MAX_EXAMPLE_BYTES = 256;
// eslint-disable-next-line no-control-regex -- matches the kernel's control bytes and NUL
export const BINARY_BYTE_PATTERN = /[\0\x05-\x08\x0e-\x1a]/g;

/** The location of a record. `position` is only used to order the records of one split. */
export interface RecordLocation {
  position: number;
  recordIndex: number;
  /** The byte offset in the file. Undefined for compressed files and container formats. */
  offset?: number;
}

/** Returns the offset of the first byte that is not valid UTF-8. */
export function findFirstMalformedByte(bytes: Buffer): number {
  const reencodedBytes = Buffer.from(bytes.toString());
  let offset = 0;
  while (offset < bytes.length && bytes[offset] === reencodedBytes[offset]) offset++;
  // The encoding of U+FFFD shares a prefix with some malformed sequences, so move back to the start of the
  // character.
  while (offset > 0 && (reencodedBytes[offset] & 0xc0) === 0x80) offset--;
  return offset;
}

/**
 * Collects the record anomalies that one task's readers detect, and appends them to the task's
 * `diagnostics`.
 */
export class AnomalyLog {
  /** The number of records in the split that have been checked. */
  recordCount = 0;
  /**
   * Checks the records that have been returned but not yet checked. Set by readers that defer their checks.
   */
  flushPendingChecks?: () => void;
  private path = '';
  private diagnosticsByAnomaly?: Map<RecordAnomaly, AnomalyDiagnostic>;

  constructor(readonly diagnostics: ReaderDiagnostic[]) {}

  /** Starts a new range in the file at `path`. Later anomalies are recorded in new diagnostics. */
  beginRange(path: string): void {
    this.path = path;
    this.diagnosticsByAnomaly = undefined;
  }

  hasAnomaly(anomaly: RecordAnomaly): boolean {
    return this.diagnosticsByAnomaly?.has(anomaly) === true;
  }

  /**
   * Counts an occurrence of `anomaly` without its location if `MAX_LOCATIONS` locations are already stored.
   * Returns whether the occurrence was counted.
   */
  tryCountWithoutLocation(anomaly: RecordAnomaly, position: number): boolean {
    const diagnostic = this.diagnosticsByAnomaly?.get(anomaly);
    if (!diagnostic || diagnostic.count < MAX_LOCATIONS) return false;
    diagnostic.count++;
    diagnostic.lastOffset = position;
    return true;
  }

  /**
   * Records one occurrence of `anomaly`. `example` starts at the anomalous bytes, and is stored only for the
   * first occurrence.
   */
  recordAnomaly(
    anomaly: RecordAnomaly,
    { position, recordIndex, offset }: RecordLocation,
    example?: Buffer,
  ): void {
    if (this.tryCountWithoutLocation(anomaly, position)) return;
    this.diagnosticsByAnomaly ??= new Map();
    let diagnostic = this.diagnosticsByAnomaly.get(anomaly);
    if (!diagnostic) {
      const { path } = this;
      diagnostic = {
        kind: 'anomaly',
        anomaly,
        path,
        offset: position,
        lastOffset: 0,
        count: 0,
        recordIndexes: [],
        offsets: [],
      };
      diagnostic.example = example?.toString('latin1', 0, MAX_EXAMPLE_BYTES);
      this.diagnosticsByAnomaly.set(anomaly, diagnostic);
      this.diagnostics.push(diagnostic);
    }
    diagnostic.lastOffset = position;
    diagnostic.count++;
    diagnostic.recordIndexes.push(recordIndex);
    if (offset !== undefined) diagnostic.offsets.push(offset);
  }

  /** Checks a record from a format that is not line-based. Only Text keys and values must be valid UTF-8. */
  checkRecord(key: unknown, value: unknown, position: number): void {
    const malformedBytes = getMalformedText(key) ?? getMalformedText(value);
    if (malformedBytes) this.recordMalformedText(malformedBytes, position, this.recordCount);
    this.recordCount++;
  }

  /**
   * Like `checkRecord()`, for packed records. Every field is checked, because classes other than Text are
   * formatted as ASCII.
   */
  checkPackedRecords(packed: PackedRecords, position: number): void {
    for (let index = isUtf8(packed.bytes) ? packed.count : 0; index < packed.count; index++) {
      const malformedBytes = [0, 1]
        .map((fieldIndex) => getFieldBytes(packed, 2 * index + fieldIndex))
        .find((field) => !isUtf8(field));
      if (malformedBytes) this.recordMalformedText(malformedBytes, position, this.recordCount + index);
    }
    this.recordCount += packed.count;
  }

  private recordMalformedText(bytes: Buffer, position: number, recordIndex: number): void {
    const controlByteOffset = bytes.toString('latin1', 0, 16 * MAX_EXAMPLE_BYTES).search(BINARY_BYTE_PATTERN);
    const anomaly = controlByteOffset < 0 ? 'not-utf8' : 'binary';
    const example = this.hasAnomaly(anomaly)
      ? undefined
      : bytes.subarray(controlByteOffset < 0 ? findFirstMalformedByte(bytes) : controlByteOffset);
    this.recordAnomaly(anomaly, { position, recordIndex }, example);
  }
}

/** Up to this length, scanning the bytes in JavaScript is faster than calling Node's `isUtf8()`. */
const MAX_INLINE_SCAN_BYTES = 64;

function getMalformedText(value: unknown): Buffer | undefined {
  if (!(value instanceof Text)) return undefined;
  const { viewBuffer: buffer, viewStart: start, viewLength: length } = value;
  let combinedBits = length > MAX_INLINE_SCAN_BYTES ? 0x80 : 0;
  if (combinedBits === 0)
    for (let offset = start; offset < start + length; offset++) combinedBits |= buffer[offset];
  const bytes = combinedBits < 0x80 ? undefined : buffer.subarray(start, start + length);
  return bytes && !isUtf8(bytes) ? bytes : undefined;
}
