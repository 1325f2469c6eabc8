// Requests to a RecordReader, and their results.
import type { Failure, UnsetKeys } from '../failure';
import type { ReaderDiagnostic } from './findings';
import type { RecordRun, RecordView, FieldStructures } from './records';
import type { SearchLiteral } from './search';

/** The `limit` that reads all remaining records. */
export const ALL_RECORDS = Number.MAX_SAFE_INTEGER;

/**
 * A read on a RecordReader's cursor. The modes `text` and `serialized` pack the records into
 * `ReaderBatch.bytes`.
 */
export type RecordReadRequest = { mode: 'skip'; limit: number } | PackRequest | RecordViewRequest;

/**
 * Requests records for display. Each cell contains up to `maxCellBytes` bytes of its text, starting at
 * `textOffset`.
 */
export interface RecordViewRequest {
  mode: 'view';
  limit: number;
  textOffset: number;
  maxCellBytes: number;
  /** Requests `RecordView.mapper`, which may require reading the split again. */
  includeMapperView?: boolean;
}

export interface PackRequest {
  mode: 'text' | 'serialized';
  limit: number;
  /**
   * The key and value classes for serialization. A plain integer becomes a LongWritable, unless the class for
   * its field is DoubleWritable.
   */
  widened?: string[];
  /** The indexes of the required records. Other records may be packed as empty. */
  selectedIndexes?: number[];
  /** Records that do not contain this literal may be omitted. */
  requiredLiteral?: SearchLiteral;
  /**
   * With `requiredLiteral`, ends the batch after this many candidate records, since finding the next
   * candidate may take a long scan.
   */
  maxCandidateCount?: number;
  /** Requests `ReaderBatch.structures` in addition to the text. */
  includeStructures?: boolean;
}

/** The range of a file that a reader covers. The reader of the next sub-split must start at `nextStart`. */
export interface SubSplitBounds {
  start: number;
  /**
   * The position at which the reader stopped because its split ended. Unset if a reader of the entire file
   * would also have stopped there.
   */
  nextStart?: number;
  /** The maximum sub-split size in bytes, set if the output can be much larger than the input. */
  maxSubSplitBytes?: number;
}

/**
 * The result of one call on a cursor. A read may return fewer than `limit` records, so only `done` marks the
 * end of the split.
 */
export interface CursorBatch {
  /** The number of input records that the call consumed. */
  count: number;
  done: boolean;
  /** The failure that ended the split, after the `count` records. */
  failure?: Failure;
}

/** The result of a call on a RecordReader. */
export interface ReaderBatch extends CursorBatch {
  /** All diagnostics of this reader so far. */
  diagnostics: ReaderDiagnostic[];
  /** Console output that is not associated with any record. */
  output?: string;
  /** All unset configuration keys that the format has requested so far in this job. */
  unsetKeys?: UnsetKeys;
  views?: RecordView[];
  /** Key, TAB, value, LF for each record. Valid until the runtime's next read. */
  bytes?: Buffer;
  /** For each record, the offsets in `bytes` of its TAB and its LF. */
  fieldEnds?: Int32Array;
  /** Set if records were omitted: the index, among the `count` records, of each packed record. */
  indexes?: number[];
  /** The number of bytes read since the previous batch. */
  bytesRead?: number;
  /** Set in the first and last batch of a split that can be divided into sub-splits. */
  subSplitBounds?: SubSplitBounds;
  /** The paths and field kinds of the records, in `text` mode. */
  runs?: RecordRun[];
  /** See `PackedRecords.mapKeyOffsets`. */
  mapKeyOffsets?: number[];
  /** Set if the request has `includeStructures` and at least one packed field has a structure. */
  structures?: FieldStructures;
  /** The Java classes of serialized keys and values. */
  classes?: [string, string];
}

/** The read position of a RecordReader (the default) or of a Mapper within one split. */
export interface Cursor<Request = RecordReadRequest, Result extends CursorBatch = ReaderBatch> {
  /** The result of opening the cursor. After a failure, every read repeats that failure. */
  readonly openResult: Result;
  read(request: Request): Promise<Result>;
  close(): Promise<Result>;
}
