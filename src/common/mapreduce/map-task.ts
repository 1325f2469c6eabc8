// The requests and results of a cursor that runs a Mapper on one split.
import type { Cursor, CursorBatch } from '../data/batch';
import type { RecordCell, PackedRecords } from '../data/records';
import type { Failure } from '../failure';

export interface HadoopCounter {
  group: string;
  name: string;
  /** The value in decimal digits, since a 64-bit integer does not fit in a number. */
  value: string;
}

/** The output of one Mapper call: `setup`, `map` for one record, or `cleanup`. */
export interface MapperCallOutput {
  /** The first emitted pairs, as they were when the Mapper wrote them. `pairCount` is their total number. */
  pairs: { key: RecordCell; value: RecordCell }[];
  pairCount: number;
  /** The console output during the call. */
  output?: string;
  /** The exception that the Mapper threw after it emitted `pairs`. */
  failure?: Failure;
}

/**
 * A read on a Mapper's cursor. `limit` counts input records, and the Mapper processes each record in every
 * `mode`.
 */
export type MapRequest =
  | { mode: 'skip' | 'text'; limit: number }
  | { mode: 'view'; limit: number; maxCellBytes: number; maxPairs: number };

/** The values in `MapBatch.recordIndexes` for a pair that `setup` or `cleanup` emitted. */
export const SETUP_RECORD_INDEX = -1;
export const CLEANUP_RECORD_INDEX = -2;

/**
 * The result of a call on a Mapper's cursor. `count` includes a record on which the Mapper threw. If the
 * Mapper failed, `failure.inMapper` is set.
 */
export interface MapBatch extends CursorBatch {
  /**
   * With `continuesOnError`, the exceptions that the Mapper threw during this read, each with its record
   * index.
   */
  failures?: Failure[];
  /** The task's counters so far. */
  counters: HadoopCounter[];
  /** The console output that is not included in `views`. */
  output?: string;
  bytesRead?: number;
  /**
   * The output of `setup` and of `cleanup`, in the batch in which that call ends. In `text` mode, `pairs`
   * also includes the pairs of both calls.
   */
  setup?: MapperCallOutput;
  cleanup?: MapperCallOutput;
  /** In `view` mode, the output for each of the `count` records. */
  views?: MapperCallOutput[];
  /**
   * In `text` mode, the emitted pairs. `recordIndexes` has the index within the split of each pair's input
   * record.
   */
  pairs?: PackedRecords;
  recordIndexes?: number[];
}

/**
 * One map task: a new Mapper instance that starts at the first record of its split. A read of 0 records runs
 * only `setup`. Closing the cursor before the end of the split skips `cleanup`.
 */
export type MapCursor = Cursor<MapRequest, MapBatch>;

export interface MapTaskOptions {
  /** Continues after a record on which the Mapper throws, although a real job would fail. */
  continuesOnError?: boolean;
}
