// Merges the results of work units, in order, into the results that one sequential reader per split would
// produce.
import type { ReaderBatch } from '../../../common/data/batch';
import type { ReaderDiagnostic } from '../../../common/data/findings';
import type { SplitInfo, SplitPart } from '../../../common/data/splits';
import type { Failure } from '../../../common/failure';
import type { BatchListener } from '../split-reader';
import type { WorkUnitResult, WorkUnitSummary } from './unit-runner';
import type { WorkUnit } from './work-units';

const EMPTY_ARRAY: never[] = [];

/**
 * Reports consecutive completed splits, starting at `firstSplit`. `splitInfos` is set if the splits were
 * already fetched for the work unit.
 */
export interface SplitsCompletedEvent {
  type: 'splits';
  firstSplit: number;
  splitInfos?: SplitInfo[];
  /** The number of records in scope in each split. */
  selectedCounts: number[];
  failures: Failure[];
  /** See `WorkUnitSummary.isAborted`. */
  isAborted?: boolean;
}

export type ScanEvent =
  | Extract<
      WorkUnitResult,
      { type: 'output' | 'classes' | 'hits' | 'columns' | 'prefixedCells' | 'progress' | 'pause' }
    >
  | SplitsCompletedEvent;

/** The accumulated state of the sub-splits of the current split. */
interface SubSplitMergeState {
  readCount: number;
  selectedCount: number;
  /** The byte offset at which the next sub-split must start. */
  nextOffset?: number;
  isFinished: boolean;
  hasFailed?: boolean;
}

interface ResultMergerOptions {
  listener?: BatchListener;
  onResult: () => void;
  /** Rereads a range of `split`, to replace a sub-split that did not start at the expected offset. */
  rereadRange(split: number, part: SplitPart): AsyncGenerator<WorkUnitResult>;
  isLimited: boolean;
}

/**
 * Adds `baseIndex` to the record indexes in `diagnostics`, which are relative to the start of a sub-split.
 */
function shiftRecordIndexes(baseIndex: number, diagnostics: ReaderDiagnostic[]): ReaderDiagnostic[] {
  return diagnostics.map((diagnostic) =>
    diagnostic.kind === 'anomaly' && baseIndex > 0
      ? {
          ...diagnostic,
          recordIndexes: diagnostic.recordIndexes.map((recordIndex) => baseIndex + recordIndex),
        }
      : diagnostic,
  );
}

export class ResultMerger {
  private mergeState: SubSplitMergeState = { readCount: 0, selectedCount: 0, isFinished: false };

  constructor(private readonly options: ResultMergerOptions) {}

  /**
   * Merges the `results` of a sub-split only if the sub-split starts at `mergeState.nextOffset`. The records
   * therefore match those of a single reader, even if corrupt data makes that reader skip a sync marker or
   * end early.
   */
  async *mergeSubSplit(
    unit: WorkUnit,
    results: AsyncGenerator<WorkUnitResult>,
  ): AsyncGenerator<ScanEvent, void> {
    const { isFirst, isLast, parentSplit } = unit.subSplit!;
    if (isFirst) this.mergeState = { readCount: 0, selectedCount: 0, isFinished: false };
    const { nextOffset, isFinished } = this.mergeState;
    let firstResult = (await results.next()).value as WorkUnitResult;
    while (firstResult.type === 'pause' || firstResult.type === 'progress')
      firstResult = (await results.next()).value as WorkUnitResult;
    if (isFirst || (!isFinished && firstResult.type === 'opened' && firstResult.start === nextOffset)) {
      yield* this.mergeResults(unit, prependResult(firstResult, results));
    } else {
      while (!(await results.next()).done);
      const [{ start, length, ...part }] = unit.splits[0].parts;
      if (!isFinished && nextOffset! < start + length)
        yield* this.mergeResults(
          unit,
          this.options.rereadRange(unit.firstSplit, {
            ...part,
            start: nextOffset!,
            length: start + length - nextOffset!,
          }),
        );
    }
    if (!isLast && !this.mergeState.hasFailed)
      yield { type: 'progress', split: unit.firstSplit, recordCount: this.mergeState.readCount };
    if (isLast && !this.mergeState.hasFailed)
      yield this.finishSplits(unit.firstSplit, [parentSplit], {
        readCounts: [this.mergeState.readCount],
        selectedCounts: [this.mergeState.selectedCount],
        failures: [],
      });
  }

  async *mergeResults(
    unit: Pick<WorkUnit, 'firstSplit'> & Partial<WorkUnit>,
    results: AsyncIterable<WorkUnitResult>,
  ): AsyncGenerator<ScanEvent, void> {
    const { listener, onResult } = this.options;
    const baseIndex = unit.subSplit ? this.mergeState.readCount : 0;
    const notifyListener = (split: number, batch: Pick<ReaderBatch, 'diagnostics'>): void =>
      listener?.(split, {
        ...batch,
        diagnostics: shiftRecordIndexes(baseIndex, batch.diagnostics),
        count: 0,
        done: false,
      });
    for await (const result of results) {
      onResult();
      for (const [split, diagnostics] of (result.type === 'summary' && result.diagnosticsBySplit) ||
        EMPTY_ARRAY)
        notifyListener(split, { diagnostics });
      if (result.type === 'diagnostics') notifyListener(result.split, result.batch);
      else if (result.type === 'hits')
        yield { ...result, hits: result.hits.map((hit) => ({ ...hit, ordinal: baseIndex + hit.ordinal })) };
      else if (result.type === 'progress') yield { ...result, recordCount: baseIndex + result.recordCount };
      else if (result.type === 'summary')
        yield* unit.subSplit
          ? this.addSubSplitSummary(unit as WorkUnit, result)
          : [this.finishSplits(unit.firstSplit, unit.splits, result)];
      else if (result.type !== 'opened') yield result;
    }
  }

  /**
   * Adds a sub-split's summary to the merge state. Returns the split's completion event if the sub-split
   * failed.
   */
  private addSubSplitSummary(
    { firstSplit, subSplit }: WorkUnit,
    {
      readCounts: [readCount = 0],
      selectedCounts: [selectedCount = 0],
      failures,
      isAborted,
      nextOffset,
    }: WorkUnitSummary,
  ): SplitsCompletedEvent[] {
    const previousState = this.mergeState;
    const hasFailed = failures.length > 0;
    this.mergeState = {
      readCount: previousState.readCount + readCount,
      selectedCount: previousState.selectedCount + selectedCount,
      nextOffset,
      hasFailed,
      isFinished: hasFailed || nextOffset === undefined,
    };
    if (!hasFailed) return [];
    const rebasedFailures = failures.map((failure) => ({
      ...failure,
      record: previousState.readCount + (failure.record ?? readCount),
    }));
    return [
      this.finishSplits(firstSplit, [subSplit!.parentSplit], {
        readCounts: [this.mergeState.readCount],
        selectedCounts: [this.mergeState.selectedCount],
        failures: rebasedFailures,
        isAborted,
      }),
    ];
  }

  private finishSplits(
    firstSplit: number,
    splitInfos: SplitInfo[] | undefined,
    { readCounts, selectedCounts, failures, isAborted }: Omit<WorkUnitSummary, 'type'>,
  ): SplitsCompletedEvent {
    const { listener, isLimited } = this.options;
    // With a record limit, the last split may not have been read to its end.
    const completedSplitCount = readCounts.length - Number(isLimited);
    const failuresBySplit = new Map(failures.map((failure) => [failure.split, failure]));
    for (const [index, count] of listener ? readCounts.entries() : []) {
      const failure = failuresBySplit.get(firstSplit + index);
      listener!(firstSplit + index, {
        count,
        done: index < completedSplitCount,
        failure,
        diagnostics: EMPTY_ARRAY,
      });
    }
    return { type: 'splits', firstSplit, splitInfos, selectedCounts, failures, isAborted };
  }
}

async function* prependResult(
  first: WorkUnitResult,
  rest: AsyncIterable<WorkUnitResult>,
): AsyncGenerator<WorkUnitResult> {
  yield first;
  yield* rest;
}
