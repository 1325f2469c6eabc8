// Order-independent summaries of a job's records, which the audit compares.
import type { Failure } from '../failure';
import type { ReaderDiagnostic } from './findings';
import type { Conf } from './job';
import type { RecordAddress } from './records';
import type { SplitPart } from './splits';

/** The records to digest: all records of the job under `conf`, or only the records of the selected splits. */
export interface DigestSelection {
  conf?: Conf;
  /** Path patterns that replace the job's input paths. */
  paths?: string[];
  /** Each part becomes one split, of the same class as the job's splits. */
  parts?: SplitPart[];
  /**
   * Selects `count` of the plan's splits, starting at index `first`. Their parts are returned in
   * `RecordDigest.splitParts`.
   */
  range?: [first: number, count: number];
  /** Computes only the split count and signature, without reading records. */
  planOnly?: boolean;
  /** Also returns counts for each file, in `RecordDigest.files`. */
  includeFileCounts?: boolean;
  /**
   * The maximum number of bytes that one file read returns, so that buffering cannot hide the reader's
   * position.
   */
  maxReadBytes?: number;
}

export interface DigestRequest {
  selections: DigestSelection[];
  /** Ends the reply after the first selection whose reader fails. */
  stopAtFailure?: boolean;
  /** Ends the reply after the selection in which the total number of bytes read reaches this limit. */
  stopAtBytes?: number;
  /**
   * Also sums the hashes in `count` buckets, and returns up to `maxRecordCount` records from the buckets in
   * `selectedIndexes`.
   */
  buckets?: {
    hashSource: 'pair' | 'value';
    count: number;
    selectedIndexes: number[];
    maxRecordCount: number;
  };
}

/** A record from one of the selected hash buckets. */
export interface BucketRecord extends RecordAddress {
  hash: string;
  /** The record's index among all records of the selection. */
  globalIndex: number;
  /** The first `MAX_BUCKET_RECORD_BYTES` bytes of the key and of the value, as byte strings. */
  key: string;
  value: string;
}
export const MAX_BUCKET_RECORD_BYTES = 160;

/**
 * Statistics of the differences between consecutive keys. Available if all keys are integers that increase
 * within each part of a split.
 */
export interface KeyDeltaStats {
  /**
   * The largest difference. For both `max` and `sum`, the first key of a part counts as a difference from 0.
   */
  max: number;
  sum: number;
  /** Whether any key equals the previous key plus 1. */
  hasConsecutiveKeys: boolean;
}

export interface DigestFileCounts {
  /** The number of split parts in the file. */
  partCount: number;
  /** `recordCount` and `bytesRead` include only splits that have a single part. */
  recordCount: number;
  bytesRead: number;
}

/**
 * An order-independent summary of records. Hashes are summed, because duplicates would cancel under XOR. A
 * hash covers a record's entire content, including data that its text omits.
 */
export interface RecordDigest {
  count: number;
  /** Two 32-bit sums each for keys, values and pairs. */
  sums: number[];
  keyDeltas?: KeyDeltaStats;
  /** True if the content of some key or value is inaccessible, so that all such values have the same hash. */
  hasOpaqueValues?: boolean;
  splitCount: number;
  /** A hash of the list of splits. */
  signature: number;
  /** The number of bytes read through Hadoop's file systems. */
  bytesRead: number;
  failure?: Failure;
  /** A truncated list of the reader's diagnostics. */
  diagnostics?: ReaderDiagnostic[];
  buckets?: number[];
  bucketRecords?: BucketRecord[];
  /** The parts of each split in the selection's `range`. */
  splitParts?: SplitPart[][];
  files?: Record<string, DigestFileCounts>;
}
