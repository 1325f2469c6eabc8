import { ALL_RECORDS } from '../../common/data/batch';
import type { HadoopCounter, MapBatch, MapTaskOptions } from '../../common/mapreduce/map-task';
import type { JobReader } from '../../runtimes/contract/runtime';
import { addCounters } from './counters';

export interface MapProgress {
  split: number;
  batch: MapBatch;
  /** The counter totals of all tasks so far, including this batch. */
  counters: HadoopCounter[];
  bytesRead: number;
}

/**
 * Runs the map tasks of the splits from `first` (inclusive) to `end` (exclusive) sequentially. The JVM
 * computes the next batch while the caller processes the current batch.
 */
export async function* runMapTasks(
  plannedJob: JobReader,
  [first, end]: [first: number, end: number],
  mode: 'skip' | 'text',
  options?: MapTaskOptions,
): AsyncGenerator<MapProgress, void> {
  const request = { mode, limit: ALL_RECORDS };
  let counters: HadoopCounter[] = [];
  let bytesRead = 0;
  for (let split = first; split < end; split++) {
    const earlierCounters = counters;
    const cursor = await plannedJob.openMapper(split, options);
    try {
      for (let nextBatch: Promise<MapBatch> | undefined = cursor.read(request); nextBatch;) {
        const batch: MapBatch = await nextBatch;
        nextBatch = batch.done ? undefined : cursor.read(request);
        // Prevent an unhandled rejection: the caller may stop and dispose the job before `nextBatch` is
        // awaited.
        nextBatch?.catch(() => undefined);
        counters = addCounters(earlierCounters, batch.counters);
        bytesRead += batch.bytesRead ?? 0;
        yield { split, batch, counters, bytesRead };
      }
    } finally {
      await cursor.close();
    }
  }
}
