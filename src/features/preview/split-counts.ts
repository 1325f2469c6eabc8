import { LRUCache } from 'lru-cache';
import type { PreviewCounts } from '../../common/data/preview';
import type { RecordAddress } from '../../common/data/records';
import { CancelledError, toError } from '../../common/errors';
import type { Failure } from '../../common/failure';
import { findLastAtOrBefore } from '../../engine/mapreduce/split';
import type { JobReader } from '../../runtimes/contract/runtime';
import { createUnreachedOpener, isFatalFailure, listUnreachedParts } from '../scan/continue-on-error';
import { FailedFiles } from '../scan/failed-files';
import type { ScanEvent, SplitsCompletedEvent } from '../scan/pool/merger';
import type { JobScan } from '../scan/scan-job';
import { countSplit, type SplitCount } from '../scan/split-reader';
import { DistributionAccumulator } from '../tuning/distribution';
import { type DownloadConsent, createConsentError } from './downloads/consent';

/**
 * The maximum number of split groups for which totals are stored. Splits within a group are recounted on
 * demand.
 */
const MAX_GROUPS = 65_536;
const MAX_CACHED_SPLITS = 131_072;
const MAX_FAILED_SPLITS = 100_000;

/**
 * The record counts of a job's splits. Splits are counted in order from the first, and individually on
 * demand.
 */
export class SplitCounts {
  splitsCounted = 0;
  /** The transient failure that interrupted the last counting step, if any. */
  interruption?: Failure;
  private readonly failedSplits = new Set<number>();
  private firstFailure?: Failure;
  private readonly failedFiles = new FailedFiles();
  /**
   * Whether a fatal failure, such as a terminated reader, has ended the count. Continuing would repeat the
   * failure.
   */
  private isHalted = false;
  private totalRecordCount = 0;
  private unreachedTotal = 0;
  /** The number of unreached records in each split that has unreached parts. */
  private readonly unreachedCounts = new Map<number, number>();
  /** The distribution of record counts over the splits that were counted in order without a failure. */
  readonly recordCountDistribution = new DistributionAccumulator();
  private readonly splitsPerGroup: number;
  private readonly recordsBeforeGroup: Float64Array;
  private readonly maxRecordCountByGroup: Float64Array;
  private readonly cachedCounts: LRUCache<number, SplitCount>;
  private readonly activeCounts = new Map<number, { result: Promise<SplitCount>; partialCount: number }>();
  private pendingAdvance?: Promise<void>;

  readonly splitCount: number;
  /** The pool's scan, which counts the splits in order starting at `splitsCounted`. */
  private pooledCount?: AsyncGenerator<ScanEvent, void>;
  /** The pool's partial record count for the next split that it will report. */
  private poolProgress?: { split: number; recordCount: number };

  /** `reader` opens the splits that are counted out of order. */
  constructor(
    private readonly scan: JobScan,
    private readonly reader: JobReader,
    private readonly yieldControl: (skippedRecordCount?: number) => Promise<void>,
    private readonly downloads: DownloadConsent,
  ) {
    const { splitCount } = reader.plan;
    this.splitCount = splitCount;
    scan.plannedJob.options.signal?.addEventListener('abort', () => void this.stopPool(), { once: true });
    this.splitsPerGroup = Math.max(1, Math.ceil(splitCount / MAX_GROUPS));
    this.recordsBeforeGroup = new Float64Array(Math.ceil(splitCount / this.splitsPerGroup) + 1);
    this.maxRecordCountByGroup = new Float64Array(this.recordsBeforeGroup.length);
    this.cachedCounts = new LRUCache({ max: Math.max(1, Math.min(splitCount, MAX_CACHED_SPLITS)) });
  }

  get isComplete(): boolean {
    return this.splitsCounted === this.splitCount;
  }

  get isFinished(): boolean {
    return this.isComplete || this.isHalted;
  }

  get progress(): PreviewCounts {
    return {
      countedSplitCount: this.splitsCounted,
      recordCount: this.totalRecordCount + this.getPartialCount(this.splitsCounted),
      unreachedRecordCount: this.unreachedTotal,
      isFinished: this.isFinished,
      failedSplitCount: this.failedSplits.size,
      failure: this.firstFailure,
      failedFiles: this.failedFiles.summary,
      interruption: this.interruption,
    };
  }

  /** Returns the number of records counted so far in a split whose count is in progress. */
  getPartialCount(split: number): number {
    const poolRecordCount = this.poolProgress?.split === split ? this.poolProgress.recordCount : 0;
    return Math.max(poolRecordCount, this.activeCounts.get(split)?.partialCount ?? 0);
  }

  peekCachedCount(split: number): SplitCount | undefined {
    return this.cachedCounts.peek(split);
  }

  /** Caches the count and failure of a split that has been read to its end, for example by the pager. */
  registerCount(split: number, count: SplitCount): void {
    const { failure, recordCount } = count;
    // A transient server failure is not a property of the split, so it is not cached.
    if (failure?.kind === 'transient') return;
    this.cachedCounts.set(split, count);
    if (failure && this.failedSplits.size < MAX_FAILED_SPLITS) this.failedSplits.add(split);
    if (failure) this.failedFiles.add({ ...failure, split, record: recordCount });
    if (failure && split < (this.firstFailure?.split ?? Infinity))
      this.firstFailure = { ...failure, split, record: recordCount };
    this.isHalted ||= failure !== undefined && isFatalFailure({ ...failure, split }) && this.splitCount > 1;
  }

  async get(split: number): Promise<SplitCount> {
    const existingCount = this.cachedCounts.get(split) ?? this.activeCounts.get(split)?.result;
    if (existingCount) return existingCount;
    const result = this.downloads.requireConsent(split).then(() =>
      countSplit(this.reader, split, this.scan.listener, async (partialCount) => {
        entry.partialCount = partialCount;
        await this.yieldControl(partialCount);
        await this.downloads.requireConsent(split);
      }),
    );
    const entry = { result, partialCount: 0 };
    this.activeCounts.set(split, entry);
    this.registerCount(split, await result.finally(() => this.activeCounts.delete(split)));
    return result;
  }

  /** Counts at least the next split in order, unless a transient failure occurs. */
  advanceCount(): Promise<void> {
    this.pendingAdvance ??= this.countNextSplits().finally(() => {
      this.pendingAdvance = undefined;
    });
    return this.pendingAdvance;
  }

  private async stopPool(): Promise<void> {
    const { pooledCount } = this;
    this.pooledCount = undefined;
    this.poolProgress = undefined;
    await pooledCount?.return();
  }

  /** Returns the next splits that the pool completes. */
  private async readCompletedSplits(): Promise<SplitsCompletedEvent> {
    const work = { scope: {}, continuesOnError: true, readsUnreachedFiles: false, reportsProgress: true };
    this.pooledCount ??= this.scan.read(work, { range: [this.splitsCounted, this.splitCount] });
    for (const events = this.pooledCount; ;) {
      await this.downloads.requireConsent(this.splitsCounted);
      const { value: event } = await events.next();
      if (event?.type === 'splits') return event;
      if (event?.type === 'progress') this.poolProgress = event;
      await this.yieldControl(this.progress.recordCount);
      if (!event) throw new CancelledError();
    }
  }

  private async countSplitsOnPool(): Promise<void> {
    const { firstSplit, selectedCounts, failures, isAborted } = await this.readCompletedSplits();
    const failuresBySplit = new Map(failures.map((failure) => [failure.split, failure]));
    for (const [index, recordCount] of selectedCounts.entries()) {
      const failure = failuresBySplit.get(firstSplit + index);
      // A failure without a split index interrupted the last split, so that split's count is incomplete.
      if (failuresBySplit.has(undefined) && index === selectedCounts.length - 1) break;
      this.registerCount(firstSplit + index, { recordCount, failure });
      await this.addSplit({ recordCount, failure });
    }
    if (failuresBySplit.has(undefined)) throw toError(failuresBySplit.get(undefined)!);
    if (isAborted || this.isFinished) await this.stopPool();
  }

  private async countNextSplits(): Promise<void> {
    const split = this.splitsCounted;
    // The first page may have reached the end of the first splits. Reuse their counts, because rereading a
    // split could repeat a timeout.
    const isCachedOrActive = this.cachedCounts.has(split) || this.activeCounts.has(split);
    try {
      if (isCachedOrActive && !this.pooledCount) await this.addSplit(await this.get(split));
      else await this.countSplitsOnPool();
      await this.yieldControl(this.totalRecordCount);
    } catch (error) {
      await this.stopPool();
      throw error;
    }
  }

  /** Adds the count of the split at `splitsCounted` to the totals, unless its failure is transient. */
  private async addSplit({ recordCount, failure }: SplitCount): Promise<void> {
    this.interruption = failure?.kind === 'transient' ? failure : undefined;
    if (this.interruption) return;
    if (failure) this.unreachedTotal += await this.countUnreachedRecords(this.splitsCounted, failure);
    const group = Math.floor(this.splitsCounted / this.splitsPerGroup);
    this.splitsCounted++;
    this.totalRecordCount += recordCount;
    if (!failure) this.recordCountDistribution.add(recordCount);
    this.recordsBeforeGroup[group + 1] = this.totalRecordCount;
    this.maxRecordCountByGroup[group] = Math.max(this.maxRecordCountByGroup[group], recordCount);
  }

  /** Returns whether `countUnreachedRecords()` would have to read files for `split`. */
  async hasUncountedParts(split: number, failure: Failure): Promise<boolean> {
    if (this.unreachedCounts.has(split)) return false;
    return (await listUnreachedParts(this.reader, split, failure)).length > 0;
  }

  /**
   * Counts the records in the files after `failure` in its split, and collects their findings and failures.
   */
  async countUnreachedRecords(split: number, failure: Failure): Promise<number> {
    if (await this.hasUncountedParts(split, failure)) {
      const opener = createUnreachedOpener(this.reader, failure);
      const unreachedCount = await countSplit(opener, split, this.scan.listener, () => this.yieldControl());
      if (unreachedCount.failure) this.failedFiles.add(unreachedCount.failure);
      this.unreachedCounts.set(split, unreachedCount.recordCount);
    }
    return this.unreachedCounts.get(split) ?? 0;
  }

  /**
   * Returns the largest record count among the counted splits in [`first`, `first` + `count`), or undefined
   * if none has been counted.
   */
  getMaxCount(first: number, count: number): number | undefined {
    if (count === 1) return this.peekCachedCount(first)?.recordCount;
    const end = Math.min(first + count, this.splitsCounted);
    return end > first
      ? this.maxRecordCountByGroup
          .subarray(Math.floor(first / this.splitsPerGroup), Math.ceil(end / this.splitsPerGroup))
          .reduce((a, b) => Math.max(a, b))
      : undefined;
  }

  /** Returns the number of records before `split`, or undefined if the count has not reached that split. */
  async countRecordsBefore(split: number): Promise<number | undefined> {
    if (split > this.splitsCounted) return undefined;
    const group = Math.floor(split / this.splitsPerGroup);
    let recordCount = this.recordsBeforeGroup[group];
    for (let earlierSplit = group * this.splitsPerGroup; earlierSplit < split; earlierSplit++)
      recordCount += (await this.get(earlierSplit)).recordCount;
    return recordCount;
  }

  /**
   * Returns the address of the record with the job-wide index `recordNumber`, counting splits as needed. An
   * index past the last record resolves to the end of the input.
   */
  async locateRecord(recordNumber: number): Promise<RecordAddress> {
    // Stop once a partial count exceeds `recordNumber`, without waiting for the rest of that split.
    while (!this.isFinished && this.progress.recordCount <= recordNumber) {
      if (this.downloads.pendingInputDownload) throw createConsentError(this.downloads.pendingInputDownload);
      this.interruption = undefined;
      await Promise.race([
        this.advanceCount(),
        new Promise((resolve) => this.getPartialCount(this.splitsCounted) > 0 && setTimeout(resolve, 50)),
      ]);
      if (this.interruption) throw toError(this.interruption);
    }
    const lastSplit = Math.min(this.splitsCounted, this.splitCount - 1);
    const group = findLastAtOrBefore(
      Math.floor(lastSplit / this.splitsPerGroup) + 1,
      (index) => this.recordsBeforeGroup[index],
      recordNumber,
    );
    let recordIndex = recordNumber - this.recordsBeforeGroup[group];
    let split = group * this.splitsPerGroup;
    for (; split < lastSplit && recordIndex >= (await this.get(split)).recordCount; split++)
      recordIndex -= (await this.get(split)).recordCount;
    return { split, ordinal: recordIndex };
  }
}
