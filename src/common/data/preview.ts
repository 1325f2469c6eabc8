// The queries that a preview supports, and their result types.
import type { InferOutput } from 'valibot';
import type { RequiredDownload } from '../consent';
import type { Failure, FailedFileSummary, UnsetKeys } from '../failure';
import type { MapperQueryResult } from '../mapreduce/map-results';
import type { MapperCallOutput } from '../mapreduce/map-task';
import type { querySchema } from '../protocol/schemas';
import type { HadoopApi, FormatOption, PlannerName } from './job';
import type { RecordAddress, NameValuePair, RecordView } from './records';
import type { InputFile, SkippedFile, SplitInfo, SplitPart } from './splits';
import type { SchemaColumn, TableMetadata } from './table';
import type { AlternativePlanSummary, SplitTuningResult, FilePacking, SplitDistribution } from './tuning';

export interface PreviewRow extends RecordAddress {
  /** The record's index in the entire input. Set once all preceding splits have been counted. */
  globalIndex?: number;
  record?: RecordView;
  /** The failure that ends the split at this row. Set instead of `record`. */
  failure?: Failure;
  /**
   * True if the record follows a failed file in its split. The task never reads such a record, so
   * `globalIndex` is unset.
   */
  isUnreached?: boolean;
  change?: RecordChange;
}

/** The difference in a record since the reader's source was last saved. */
export interface RecordChange {
  kind?: 'added' | 'changed';
  previousRecord?: RecordView;
  /** The removed records that previously came directly before this record. */
  removedRecords?: RecordView[];
}

export interface PreviewPage {
  rows: PreviewRow[];
  /** The index in `rows` of the requested record, or of the nearest record. */
  targetIndex: number;
  isFirstPage: boolean;
  isLastPage: boolean;
  /** The download that is needed to find the preceding rows. If set, those rows are omitted. */
  precedingRowsDownload?: RequiredDownload;
  /** A message that explains why the row at `targetIndex` is not exactly the requested record. */
  note?: string;
  /** For row formats, the columns of all opened files, including columns that are not selected. */
  columns?: SchemaColumn[];
}

export interface SplitRow extends SplitInfo {
  index: number;
  recordCount?: number;
  /** The split's row count according to the file footer. Set until the split has been read. */
  footerRowCount?: number;
  hasFailed?: boolean;
}

/** A segment of the split map: one split, or several consecutive splits that are drawn as one. */
export interface SplitMapSegment {
  firstSplit: number;
  splitCount: number;
  /** The first parts of the first split. */
  parts: SplitPart[];
  length: number;
  /** The largest record count among the segment's counted splits. */
  maxRecordCount?: number;
  /** The offsets of block boundaries and of sync points, relative to the start of the split. */
  blockBoundaries: number[];
  syncOffsets: number[];
  /**
   * The ranges of the segment that row groups cover, each with the index of the split that reads the group.
   */
  rowGroups: { from: number; to: number; ownerSplit: number; rowCount?: number }[];
}

export interface SplitBoundaryDetails {
  /** The index of the split that starts at this boundary. */
  split: number;
  path: string;
  offset: number;
  /** The file's bytes around the boundary. Unset for a compressed file. */
  window?: { start: number; bytes: string };
  rowsBefore: PreviewRow[];
  rowsAfter: PreviewRow[];
  explanation: string[];
}

export interface FileDetails {
  path: string;
  attributes: NameValuePair[];
  metadata: NameValuePair[];
  /** The first columns of the file. `columnCount` is the total number of columns. */
  columns?: TableMetadata['columns'];
  columnCount?: number;
  /** The first sync markers, bzip2 blocks, row groups or stripes. */
  syncPoints?: { label: string; offsets: number[]; isComplete: boolean };
}

export interface MapperLoopStep {
  call: 'initialize' | 'setup' | 'nextKeyValue' | 'map' | 'cleanup' | 'close';
  record?: RecordView;
  /** The pairs that the Mapper emitted in this call. */
  emitted?: MapperCallOutput;
  output?: string;
  failure?: Failure;
}

export interface PreviewSummary {
  /** The id of the generation that this summary describes. */
  generation: number;
  splitCount: number;
  fileCount: number;
  totalBytes: number;
  /** Set if reading the entire input needs a download that requires consent. */
  download?: RequiredDownload;
  /** The directory that displayed paths are relative to, with a trailing slash. */
  root: string;
  /** The first skipped files. `skippedCount` is their total number. */
  skippedFiles: SkippedFile[];
  skippedCount: number;
  largestFile: InputFile | undefined;
  planner: PlannerName;
  /** Set if the configuration was tuned for a target split count. */
  tuning?: SplitTuningResult;
  /** An upper bound, in bytes, on the start offset and the length of every split. */
  extent: number;
  /** Whether a file may be divided between several splits. */
  dividesFiles: boolean;
  /** False if the input is one file that is compressed with a non-splittable codec. */
  isSplittable: boolean;
  /** Whether a split may contain several files. */
  packsFiles: boolean;
  api: HadoopApi;
  mapperClass?: string;
  splitSize?: number;
  formula: string;
  /** A message that explains the keys, if they resemble file offsets but are not. */
  keyNote?: string;
  options: FormatOption[];
  unknownClasses: string[];
  unsetKeys?: UnsetKeys;
  changes?: {
    addedCount: number;
    removedCount: number;
    changedCount: number;
    comparedCount: number;
    removedAtEnd: RecordView[];
  };
  page: PreviewPage;
}

export interface PreviewCounts {
  countedSplitCount: number;
  recordCount: number;
  /**
   * The number of readable records that follow a failed file in their split. They are not included in
   * `recordCount`.
   */
  unreachedRecordCount?: number;
  /** The total row count according to the file footers, available before the rows are read. */
  footerRowCount?: number;
  /**
   * Whether counting has ended. Splits remain uncounted after a fatal failure, such as a terminated reader.
   */
  isFinished: boolean;
  /** True while counting waits for the user's consent to download a large remote input. */
  isPaused?: boolean;
  /** The number of splits that are known to fail. `failure` belongs to the first failed split. */
  failedSplitCount: number;
  failure?: Failure;
  failedFiles?: FailedFileSummary;
  /** The transient failure after which counting is waiting to retry. */
  interruption?: Failure;
  /**
   * The distributions of the splits' byte lengths, and of the record counts of the completely read splits.
   */
  skew?: { bytes?: SplitDistribution; records?: SplitDistribution };
  /** True during a download that the user requested, and can therefore cancel. */
  isDownloading?: boolean;
}

/** The traffic to remote stores: the bytes of response bodies, and the number of requests. */
export interface FetchTotals {
  bytes: number;
  requestCount: number;
  /** True if Hadoop's own client has also fetched data, which these totals do not include. */
  isPartial?: boolean;
}

/** A query from the panel about the current preview. */
export type PanelQuery = InferOutput<typeof querySchema>;

interface PanelQueryResults {
  /** A page of rows, or undefined if the query was cancelled. */
  page: PreviewPage | undefined;
  splits: SplitRow[];
  map: SplitMapSegment[];
  packing: FilePacking;
  alternatives: AlternativePlanSummary[];
  /** The boundary at which one part of a split starts. */
  boundary: SplitBoundaryDetails | undefined;
  /** One record, with a longer excerpt of its text. */
  record: RecordView | undefined;
  file: FileDetails | undefined;
  /**
   * Grants consent to download one split or the entire input. Consent for the entire input also resumes a
   * paused count.
   */
  download: void;
  /** Cancels the pending page queries, and revokes all download consent. */
  cancel: void;
  /** The next calls of the mapper's loop over a split. */
  step: MapperLoopStep[];
  /**
   * The Mapper's output for a range of records (`mapped`), for one record in full (`mappedRecord`), and for
   * an entire split (`mapTask`).
   */
  mapped: MapperQueryResult;
  mappedRecord: MapperQueryResult;
  mapTask: MapperQueryResult;
}

/** Maps each query name to a function from the query's arguments to its result. */
export type PanelQueries = {
  [Variant in PanelQuery as Variant['name']]: (
    ...args: Variant['args']
  ) => PanelQueryResults[Variant['name']];
};

/**
 * A position in a text file: a zero-based line index, and the bytes of that line before the position, as a
 * byte string.
 */
export interface TextPosition {
  line: number;
  prefix: string;
}

/** The queries with which the extension host links a text editor to the preview. */
export interface EditorQueries {
  getTextPositions(path: string, offsets: number[]): TextPosition[];
  /**
   * Returns the byte offset of line `lineIndex` and its content as a byte string, or undefined past the last
   * line.
   */
  readLine(path: string, lineIndex: number): { start: number; bytes: string } | undefined;
  findSplitsInLineRange(
    path: string,
    firstLine: number,
    lastLine: number,
  ): { split: number; start: TextPosition; end: TextPosition }[];
}

export type PreviewQueries = PanelQueries & EditorQueries;
export type PreviewQueryRequest = {
  [Name in keyof PreviewQueries]: { name: Name; args: Parameters<PreviewQueries[Name]> };
}[keyof PreviewQueries];
