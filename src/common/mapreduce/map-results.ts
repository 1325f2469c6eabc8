// The Mapper results that are sent to the panel.
import type { RequiredDownload } from '../consent';
import type { Failure } from '../failure';
import type { HadoopCounter, MapperCallOutput } from './map-task';

/**
 * The maximum number of pairs that are retained per record for the table. `MAX_DETAIL_PAIRS` is the limit for
 * one call in the detail view.
 */
export const MAX_TABLE_PAIRS = 20;
export const MAX_DETAIL_PAIRS = 1000;

/** The progress and results so far of one split's map task. */
export interface MapTaskStatus {
  /** The number of records that the Mapper has processed, including a record on which it threw. */
  recordCount: number;
  done: boolean;
  counters: HadoopCounter[];
  setup?: MapperCallOutput;
  cleanup?: MapperCallOutput;
  /** The failure that ended the task. */
  failure?: Failure;
}

/**
 * The result of a Mapper query. The query returns after `TIME_SLICE_MS`, even if the Mapper has not reached
 * the requested records; repeating the query resumes the task.
 */
export interface MapperQueryResult {
  task: MapTaskStatus;
  /** The output for each requested record that has been processed so far, in record order. */
  emitted: MapperCallOutput[];
  /** The number of records processed so far. Set while the Mapper has not reached the requested records. */
  processedRecordCount?: number;
  /** The download that needs the user's consent before the Mapper can continue. */
  download?: RequiredDownload;
}

/** A group of failures of the same kind at the same source line. */
export interface MapperFailureGroup {
  count: number;
  /** The first failures of the group. Only the first element has a stack trace. */
  firstFailures: Failure[];
}

/**
 * The status of a Mapper run over the entire input, which continues after a record on which the Mapper
 * throws.
 */
export interface MapperRun {
  state: 'running' | 'ended' | 'cancelled';
  splitCount: number;
  /** The number of splits whose records have all been passed to the Mapper. */
  completedSplitCount: number;
  recordCount: number;
  counters: HadoopCounter[];
  /** The total number of failures. `failedRecordCount` counts only the exceptions from `map`. */
  failureCount: number;
  failedRecordCount: number;
  /** The first failure groups, in order of first occurrence. */
  failureGroups: MapperFailureGroup[];
}
