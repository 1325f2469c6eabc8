// Types for findings, and for the reader diagnostics that produce findings. Neither fails the job.
import type { SchemaColumn } from './table';

export type DataDropCause =
  'truncated-chunk' | 'empty-block' | 'truncated-block' | 'negative-length' | 'not-framed' | 'raw-position';

/** A file feature that the preview can read, but on which the format's Java reader fails. */
export type JavaIncompatibility = 'negative-nanos' | 'brotli' | 'repeated-name';

/** An anomaly that can occur in a single record. */
export type RecordAnomaly =
  | 'not-utf8'
  | 'binary'
  | 'stray-bom'
  | 'lone-cr'
  | 'no-separator'
  | 'few-fields'
  | 'quoted-break'
  | 'json-break'
  | 'crlf'
  | 'no-delimiter'
  | 'overlap';

/**
 * The maximum number of locations that are recorded for an anomaly. All affected records are still counted.
 */
export const MAX_LOCATIONS = 1000;

/** The record index of a record that follows a failure in its split, and therefore has no index. */
export const NO_RECORD_INDEX = -1;

/** The records that have one kind of anomaly, within the range that one reader has read. */
export interface AnomalyDiagnostic {
  kind: 'anomaly';
  anomaly: RecordAnomaly;
  path: string;
  /** The reader's positions at the first and the last affected record, used to detect overlapping ranges. */
  offset: number;
  lastOffset: number;
  count: number;
  /**
   * The indexes within the split of the first affected records. For an uncompressed file, `offsets` has the
   * byte offsets of those records.
   */
  recordIndexes: number[];
  offsets: number[];
  /** An excerpt of the first affected record, starting at the anomalous bytes, as a byte string. */
  example?: string;
}

/** A condition that a reader encountered in one split. */
export type ReaderDiagnostic = { path: string; offset: number } & (
  | { kind: 'lines-skipped'; count: number }
  | { kind: 'data-dropped'; cause: DataDropCause }
  | { kind: 'unknown-writable'; className: string }
  /** `partitionColumns` are the columns that come from partition directory names. */
  | { kind: 'schema'; columns: SchemaColumn[]; partitionColumns: SchemaColumn[] }
  | { kind: 'java-incompatibility'; incompatibility: JavaIncompatibility }
  | { kind: 'stale-checksum' }
  /** A Parquet page does not match its stored CRC-32. */
  | { kind: 'page-checksum'; column: string }
  /** The first bytes of the file appear to be binary data. */
  | { kind: 'non-text-start' }
  | AnomalyDiagnostic
  | { kind: 'stream-leaked'; count: number }
);

export interface FileLocation {
  path: string;
  offset?: number;
  split?: number;
  /** The record index within `split`. */
  record?: number;
  /** The number of affected records in the file. Set only on the file's first location. */
  count?: number;
}

export interface Finding {
  id: string;
  severity: 'error' | 'warning' | 'note';
  message: string;
  path?: string;
  offset?: number;
  /** The affected locations, in input order. The list may be truncated. */
  places?: FileLocation[];
  /**
   * The numbers of affected files and records. Unless `complete` is true, the counts cover only the input
   * read so far.
   */
  touched?: { files: number; records?: number; complete: boolean };
  /** A `null` in `conf` unsets the key. */
  fix?: {
    label: string;
    conf?: Record<string, string | null>;
    format?: string;
    charset?: string;
    audit?: boolean;
  };
}
