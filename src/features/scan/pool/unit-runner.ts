// Processes the records of a work unit (counting, searching or encoding) in the same thread as the reader.
import { ALL_RECORDS, type ReaderBatch } from '../../../common/data/batch';
import type { ReaderDiagnostic } from '../../../common/data/findings';
import type { CsvColumn } from '../../../common/data/records';
import type { SearchHit } from '../../../common/data/search';
import { toError, toFailure } from '../../../common/errors';
import type { Failure } from '../../../common/failure';
import { ColumnCollector } from '../../export/csv/encoder';
import { createEncoder, type ExportEncoding } from '../../export/encoders/create-encoder';
import type { RecordEncoder } from '../../export/encoders/encoder';
import { isFatalFailure, type PartOpener, withContinueOnError } from '../continue-on-error';
import { getRecordIndex, iterateIndexes, readSplits, type RecordQuery } from '../read-records';
import { createExcerptExtractor } from '../search/matcher';
import { type BatchListener, type ReaderOpener, SplitReader } from '../split-reader';

/**
 * A serializable description of the work to do on each record. If only `scope` is set, the records are only
 * counted.
 */
export interface ScanWorkSpec {
  scope: Omit<RecordQuery, 'split' | 'onFailure'>;
  encoding?: ExportEncoding;
  /** Whether matching records are reported as search hits, with excerpts. */
  collectsHits?: boolean;
  /** Whether the scan continues after a split fails. */
  continuesOnError?: boolean;
  /**
   * Unless set to false, `continuesOnError` also continues after an unreadable file within a combined split.
   */
  readsUnreachedFiles?: boolean;
  /** Requests `SplitInfo.hosts` in the events, which may cost a request for each remote file. */
  needsHosts?: boolean;
  /** Requests `progress` events from a count without a search, encoding, skip or limit. */
  reportsProgress?: boolean;
  /** Whether to collect the CSV columns that the records need. */
  collectsColumns?: boolean;
}

/** The record counts of each split in a work unit, up to the split at which the unit ended. */
export interface WorkUnitSummary {
  type: 'summary';
  readCounts: number[];
  /** The number of records in scope in each split. */
  selectedCounts: number[];
  failures: Failure[];
  /** Whether the last of `failures` ended the work unit, so that its remaining splits were not read. */
  isAborted?: boolean;
  /** The diagnostics of each split. Splits without diagnostics are omitted. */
  diagnosticsBySplit?: [split: number, diagnostics: ReaderDiagnostic[]][];
  /** The byte offset at which the next sub-split must start, as reported by the last split's reader. */
  nextOffset?: number;
}

/**
 * A work unit yields its results in this order: at most one `opened`, any number of other results, and one
 * `summary`.
 */
export type WorkUnitResult =
  | { type: 'opened'; start: number }
  /** `chunk` is valid until the next result is requested. */
  | { type: 'output'; chunk: Uint8Array | string }
  /** The key and value classes of the serialized records that follow. */
  | { type: 'classes'; classes: string[]; split: number; record: number }
  | { type: 'hits'; hits: SearchHit[] }
  /** The CSV columns that have not been reported before in this work unit. */
  | { type: 'columns'; columns: CsvColumn[] }
  /** The number of CSV cells in this work unit's output that were prefixed with an apostrophe. */
  | { type: 'prefixedCells'; count: number }
  /** The diagnostics and printed output of a reader. */
  | { type: 'diagnostics'; split: number; batch: Pick<ReaderBatch, 'diagnostics' | 'output' | 'unsetKeys'> }
  /** The number of records of `split` that have been counted so far. */
  | { type: 'progress'; split: number; recordCount: number }
  /** An empty result that lets the consumer yield to the event loop. */
  | { type: 'pause' }
  | WorkUnitSummary;

const PAUSE_RESULT: WorkUnitResult = { type: 'pause' };

export interface WorkUnitAssignment {
  opener: PartOpener;
  firstSplit: number;
  splitCount: number;
  /** Whether this work unit's output follows the output of another unit. */
  isResumed: boolean;
  /** Called with the number of bytes that were read for each batch. */
  onRead: (bytes: number) => void;
}

export class WorkUnitRunner {
  private readonly encoder?: RecordEncoder;
  private readonly createExcerpt?: ReturnType<typeof createExcerptExtractor>;

  /** `encoder` overrides the encoder that `work.encoding` specifies. */
  constructor(
    private readonly work: ScanWorkSpec,
    encoder?: RecordEncoder,
  ) {
    const { encoding, collectsHits, scope } = work;
    this.encoder = encoder ?? (encoding && createEncoder(encoding.form, encoding));
    this.createExcerpt = collectsHits && scope.search ? createExcerptExtractor(scope.search) : undefined;
  }

  async *run(assignment: WorkUnitAssignment): AsyncGenerator<WorkUnitResult> {
    const { firstSplit, splitCount, onRead } = assignment;
    const summary: WorkUnitSummary = { type: 'summary', readCounts: [], selectedCounts: [], failures: [] };
    const pendingResults: WorkUnitResult[] = [];
    let reportedCount = 0;
    const onBatch: BatchListener = (split, batch) => {
      const { diagnostics, output, unsetKeys, subSplitBounds } = batch;
      if (split - firstSplit === summary.readCounts.length) {
        summary.readCounts.push(0);
        summary.selectedCounts.push(0);
        if (splitCount === 1 && subSplitBounds)
          pendingResults.push({ type: 'opened', start: subSplitBounds.start });
      }
      summary.readCounts[split - firstSplit] += batch.count;
      if (batch.done && subSplitBounds) summary.nextOffset = subSplitBounds.nextStart;
      if (diagnostics.length > 0) {
        summary.diagnosticsBySplit ??= [];
        const hasEntry = summary.diagnosticsBySplit.at(-1)?.[0] === split;
        summary.diagnosticsBySplit[summary.diagnosticsBySplit.length - Number(hasEntry)] = [
          split,
          diagnostics,
        ];
      }
      // The scan can be cancelled before the summary, so report new diagnostics immediately, unless the
      // split has ended and no output follows.
      const hasUpdate =
        batch.count > 0 && diagnostics.length > reportedCount && (!batch.done || this.encoder !== undefined);
      if (batch.done || hasUpdate) reportedCount = batch.done ? 0 : diagnostics.length;
      if (hasUpdate || output !== undefined || unsetKeys)
        pendingResults.push({
          type: 'diagnostics',
          split,
          batch: { diagnostics: hasUpdate ? diagnostics : [], output, unsetKeys },
        });
      onRead(batch.bytesRead ?? 0);
    };
    const { search, skip, limit } = this.work.scope;
    const needsRecords = this.encoder !== undefined || this.work.collectsColumns;
    const isCountOnly = !needsRecords && !search && skip === undefined && limit === undefined;
    const guard = this.encoder?.formulaGuard;
    if (guard) guard.prefixedCellCount = 0;
    try {
      const results = isCountOnly
        ? this.countRecords(assignment, onBatch, summary, pendingResults)
        : this.scanRecords(assignment, onBatch, summary);
      for await (const result of results) {
        if (pendingResults.length > 0) yield* pendingResults.splice(0);
        yield result ?? PAUSE_RESULT;
      }
    } catch (error) {
      summary.failures.push(toFailure(error));
      summary.isAborted = true;
    }
    yield* pendingResults;
    if (guard?.prefixedCellCount) yield { type: 'prefixedCells', count: guard.prefixedCellCount };
    yield summary;
  }

  private createOpener({ opener }: WorkUnitAssignment): ReaderOpener {
    return this.work.continuesOnError && this.work.readsUnreachedFiles ? withContinueOnError(opener) : opener;
  }

  /** Counts the records of each split. Yields between batches, so that the caller can pause. */
  private async *countRecords(
    assignment: WorkUnitAssignment,
    listener: BatchListener,
    summary: WorkUnitSummary,
    pendingResults: WorkUnitResult[],
  ): AsyncGenerator<WorkUnitResult | undefined> {
    const { firstSplit, splitCount } = assignment;
    const opener = this.createOpener(assignment);
    for (let split = firstSplit; split < firstSplit + splitCount; split++) {
      const reader = await SplitReader.open(opener, split, listener);
      try {
        while (!reader.isDone) {
          await reader.read({ mode: 'skip', limit: ALL_RECORDS });
          if (!reader.isDone && this.work.reportsProgress)
            yield { type: 'progress', split, recordCount: reader.recordIndex };
          else if (!reader.isDone || pendingResults.length > 0) yield undefined;
        }
      } finally {
        await reader.close();
      }
      summary.selectedCounts[split - firstSplit] = reader.recordIndex;
      if (!reader.failure) continue;
      if (!this.work.continuesOnError || isFatalFailure(reader.failure)) throw toError(reader.failure);
      summary.failures.push(reader.failure);
    }
  }

  private async *scanRecords(
    assignment: WorkUnitAssignment,
    listener: BatchListener,
    summary: WorkUnitSummary,
  ): AsyncGenerator<WorkUnitResult | undefined> {
    const { firstSplit, splitCount, isResumed } = assignment;
    const { encoder, createExcerpt } = this;
    const onFailure = this.work.continuesOnError
      ? (failure: Failure): unknown => summary.failures.push(failure)
      : undefined;
    const columnCollector = this.work.collectsColumns ? new ColumnCollector() : undefined;
    if (isResumed) encoder?.resume?.();
    let classes = '';
    for await (const records of readSplits(
      this.createOpener(assignment),
      [firstSplit, firstSplit + splitCount],
      { ...this.work.scope, onFailure },
      columnCollector ? 'structured' : (encoder?.mode ?? 'text'),
      listener,
    )) {
      const { split } = records;
      const selectedCount = records.selected?.length ?? records.count;
      summary.selectedCounts[split - firstSplit] += selectedCount;
      const columns = columnCollector?.add(records);
      if (columns?.length) yield { type: 'columns', columns };
      if (selectedCount === 0 || (!encoder && !createExcerpt)) {
        yield undefined;
        continue;
      }
      if (records.classes && String(records.classes) !== classes)
        yield { type: 'classes', classes: records.classes, split, record: records.firstRecordIndex };
      classes = String(records.classes);
      for (const chunk of encoder?.encode(records) ?? []) yield { type: 'output', chunk };
      if (!createExcerpt) continue;
      const hits = Array.from(iterateIndexes(records), (index) => ({
        split,
        // As in a record address, the failure occupies one index, so unreached records are shifted by 1.
        ordinal: getRecordIndex(records, index) + (records.isUnreached ? 1 : 0),
        excerpt: createExcerpt(records, index),
      }));
      yield { type: 'hits', hits };
    }
  }
}
