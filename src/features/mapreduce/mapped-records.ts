import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { ALL_RECORDS } from '../../common/data/batch';
import type { RecordAddress } from '../../common/data/records';
import {
  type MapperQueryResult,
  type MapTaskStatus,
  MAX_DETAIL_PAIRS,
  MAX_TABLE_PAIRS,
} from '../../common/mapreduce/map-results';
import type { MapperCallOutput, MapRequest } from '../../common/mapreduce/map-task';
import { MAX_SKIPPED_RECORDS_WITHOUT_CONSENT, type PagingContext } from '../preview/locate';
import { MAX_TABLE_CELL_BYTES } from '../preview/pager';
import { MapTaskExecution, truncateMapOutput } from './map-task-execution';

/**
 * A query returns partial progress after this time, so that the Mapper stops soon after the webview stops
 * polling.
 */
const TIME_SLICE_MS = 200;
/**
 * The number of records before the requested range whose output is also cached, because the user may scroll
 * up and a Mapper cannot seek backward.
 */
const PRECEDING_RECORD_COUNT = 512;
const MAX_DETAIL_CELL_BYTES = 2048;
const MAX_CACHED_PAIRS = 50_000;
const MAX_CACHED_TASKS = 256;
const MAX_IDLE_EXECUTIONS = 4;

/**
 * Each purpose has a separate `MapTaskExecution`, so that an `end` query (for the counters) or a `record`
 * query does not advance the execution that `table` queries use.
 */
type MapperQueryPurpose = 'table' | 'record' | 'end';

interface MapperQuery {
  purpose: MapperQueryPurpose;
  split: number;
  /**
   * Returns the index of the first requested record whose output is not available yet, or undefined if all
   * requested output is available.
   */
  findFirstMissingIndex(): number | undefined;
  /** Returns the next request for an execution that has processed `processedCount` records. */
  createRequest(processedCount: number, missingIndex: number): MapRequest;
  storeOutput?(recordIndex: number, emitted: MapperCallOutput): void;
}

const createDetailRequest = (limit: number): MapRequest => ({
  mode: 'view',
  limit,
  maxCellBytes: MAX_DETAIL_CELL_BYTES,
  maxPairs: MAX_DETAIL_PAIRS,
});

const OUTPUT_CACHE_OPTIONS = {
  maxSize: MAX_CACHED_PAIRS,
  sizeCalculation: ({ pairs }: MapperCallOutput): number => 1 + pairs.length,
};

/**
 * Computes and caches the Mapper's output by record address. Unfinished executions stay open at their
 * position, for reuse.
 */
export class MappedRecords {
  private readonly tableOutputCache = new LRUCache<string, MapperCallOutput>(OUTPUT_CACHE_OPTIONS);
  private readonly tasks = new LRUCache<number, MapTaskStatus>({ max: MAX_CACHED_TASKS });
  private idleRuns: { purpose: MapperQueryPurpose; run: MapTaskExecution }[] = [];
  private readonly runExclusively = pLimit(1);
  /** The finished tasks whose `cleanup` output has been read with the limits of a detail request. */
  private readonly tasksWithCleanupDetails = new WeakSet<MapTaskStatus>();

  constructor(private readonly paging: Pick<PagingContext, 'plannedJob' | 'downloads' | 'counts'>) {}

  /** Returns the first output pairs of each of `count` records, starting at `split` and `ordinal`. */
  async getMappedRows(
    { split, ordinal: firstIndex }: RecordAddress,
    count: number,
  ): Promise<MapperQueryResult> {
    const getCachedOutputs = (): MapperCallOutput[] => {
      const outputs: MapperCallOutput[] = [];
      while (outputs.length < count && this.tableOutputCache.has(`${split} ${firstIndex + outputs.length}`))
        outputs.push(this.tableOutputCache.get(`${split} ${firstIndex + outputs.length}`)!);
      return outputs;
    };
    const progress = await this.runQuery({
      purpose: 'table',
      split,
      findFirstMissingIndex: () =>
        getCachedOutputs().length < count ? firstIndex + getCachedOutputs().length : undefined,
      createRequest: (processedCount, missingIndex) =>
        processedCount < missingIndex - PRECEDING_RECORD_COUNT
          ? { mode: 'skip', limit: missingIndex - PRECEDING_RECORD_COUNT - processedCount }
          : {
              mode: 'view',
              limit: firstIndex + count - processedCount,
              maxCellBytes: MAX_TABLE_CELL_BYTES,
              maxPairs: MAX_TABLE_PAIRS,
            },
      storeOutput: (recordIndex, emitted) => this.tableOutputCache.set(`${split} ${recordIndex}`, emitted),
    });
    return { ...progress, emitted: getCachedOutputs() };
  }

  /**
   * Returns the output of one record, with higher limits on the pair count and text length than the table
   * uses.
   */
  async getRecordOutput({ split, ordinal: recordIndex }: RecordAddress): Promise<MapperQueryResult> {
    const emitted: MapperCallOutput[] = [];
    const progress = await this.runQuery({
      purpose: 'record',
      split,
      findFirstMissingIndex: () => (emitted.length === 0 ? recordIndex : undefined),
      createRequest: (processedCount) =>
        processedCount < recordIndex
          ? { mode: 'skip', limit: recordIndex - processedCount }
          : createDetailRequest(1),
      storeOutput: (_, output) => emitted.push(output),
    });
    return { ...progress, emitted };
  }

  /** Runs the map task of `split` to completion, to get its counters and `cleanup` output. */
  async completeTask(split: number): Promise<MapperQueryResult> {
    const progress = await this.runQuery({
      purpose: 'end',
      split,
      findFirstMissingIndex: () => {
        const task = this.tasks.get(split);
        const isCleanupTruncated = task?.cleanup && task.cleanup.pairs.length < task.cleanup.pairCount;
        return task?.done &&
          (!isCleanupTruncated || task.failure?.kind === 'stopped' || this.tasksWithCleanupDetails.has(task))
          ? undefined
          : ALL_RECORDS;
      },
      createRequest: (processedCount) => {
        const task = this.tasks.get(split);
        const recordCount =
          (task?.done ? task : this.paging.counts.peekCachedCount(split))?.recordCount ?? ALL_RECORDS;
        // A Mapper that overrides `run` can go directly from its last record to `cleanup`, so the last record
        // is not skipped.
        return processedCount < recordCount - 1
          ? { mode: 'skip', limit: recordCount - 1 - processedCount }
          : createDetailRequest(1);
      },
    });
    return { ...progress, emitted: [] };
  }

  private runQuery(query: MapperQuery): Promise<Omit<MapperQueryResult, 'emitted'>> {
    const { split, purpose } = query;
    const getTask = (): MapTaskStatus =>
      this.tasks.get(split) ?? { recordCount: 0, done: false, counters: [] };
    return this.runExclusively(async () => {
      const deadline = Date.now() + TIME_SLICE_MS;
      for (;;) {
        const missingIndex = query.findFirstMissingIndex();
        if (missingIndex === undefined) return { task: getTask() };
        if (purpose !== 'end' && getTask().done && missingIndex >= getTask().recordCount)
          return { task: getTask() };
        const idleRun = this.findNearestExecution(query, missingIndex);
        const processedCount = idleRun?.task.recordCount ?? 0;
        if (idleRun && Date.now() > deadline)
          return { task: getTask(), processedRecordCount: processedCount };
        const download =
          missingIndex - processedCount > MAX_SKIPPED_RECORDS_WITHOUT_CONSENT
            ? await this.paging.downloads.estimateSplitDownload(split)
            : undefined;
        if (download) return { task: getTask(), download };
        const run = idleRun ?? (await MapTaskExecution.open(this.paging.plannedJob, split));
        this.idleRuns = this.idleRuns.filter((other) => other.run !== run);
        // A new execution first runs only `setup`, because only a `view` request returns the text that
        // `setup` prints.
        const request = idleRun ? query.createRequest(processedCount, missingIndex) : createDetailRequest(0);
        const { views = [] } = await run.read(request);
        if (purpose === 'end' && request.mode === 'view') this.tasksWithCleanupDetails.add(run.task);
        for (const [index, view] of views.entries())
          query.storeOutput?.(processedCount + index, truncateMapOutput(view));
        await this.retainIdleExecution(purpose, run);
      }
    });
  }

  private findNearestExecution(
    { purpose, split }: MapperQuery,
    recordIndex: number,
  ): MapTaskExecution | undefined {
    return this.idleRuns
      .flatMap((entry) => (entry.purpose === purpose && entry.run.split === split ? entry.run : []))
      .filter(({ task }) => task.recordCount <= recordIndex)
      .sort((a, b) => b.task.recordCount - a.task.recordCount)
      .at(0);
  }

  private async retainIdleExecution(purpose: MapperQueryPurpose, run: MapTaskExecution): Promise<void> {
    const { split, task } = run;
    const cachedTask = this.tasks.get(split);
    const isRepeat =
      cachedTask?.done &&
      cachedTask.recordCount === task.recordCount &&
      this.tasksWithCleanupDetails.has(cachedTask);
    // The most recently finished execution takes precedence, because a nondeterministic Mapper may never
    // reach `cachedTask.recordCount` again.
    if (
      (task.done && !isRepeat) ||
      !cachedTask ||
      (!cachedTask.done && task.recordCount >= cachedTask.recordCount)
    )
      this.tasks.set(split, task);
    if (task.done) await run.close();
    else if (this.idleRuns.push({ purpose, run }) > MAX_IDLE_EXECUTIONS)
      await this.idleRuns.shift()!.run.close();
  }
}
