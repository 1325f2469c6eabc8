// A task ends at its first unreadable file. This module continues with the files that follow it in the same
// split.
import type { ReaderBatch, Cursor } from '../../common/data/batch';
import { type ReaderDiagnostic, NO_RECORD_INDEX } from '../../common/data/findings';
import type { SplitPart } from '../../common/data/splits';
import type { Failure } from '../../common/failure';
import type { JobReader } from '../../runtimes/contract/runtime';
import type { ContinueOnErrorBatch, ReaderOpener } from './split-reader';

export type PartOpener = Pick<JobReader, 'openReader' | 'getSplits'>;

/**
 * Returns whether reading further splits would repeat the failure and its timeout. A terminated reader with a
 * known cause (`finding`) affects only one file, and is not fatal.
 */
export const isFatalFailure = ({ kind, finding, split }: Failure): boolean =>
  (kind === 'stopped' && finding === undefined) || kind === 'transient' || split === undefined;

const withoutRecordNumbers = (diagnostic: ReaderDiagnostic): ReaderDiagnostic =>
  diagnostic.kind === 'anomaly'
    ? { ...diagnostic, recordIndexes: diagnostic.recordIndexes.map(() => NO_RECORD_INDEX) }
    : diagnostic;

/**
 * Returns the parts of `split` that its task never opens because of `failure`, excluding other parts of the
 * failed file.
 */
export async function listUnreachedParts(
  opener: PartOpener,
  split: number,
  failure: Failure,
): Promise<SplitPart[]> {
  if (isFatalFailure(failure)) return [];
  const [{ parts }] = await opener.getSplits(split, 1, true);
  const failedIndex = parts.findIndex(({ path }) => path === failure.path);
  return parts.slice(Math.max(0, failedIndex) + 1).filter(({ path }) => path !== failure.path);
}

/**
 * A cursor that continues after a failure, one part at a time. Its last batch carries the first failure,
 * whose `laterFailures` lists the subsequent failures.
 */
class ContinueOnErrorCursor implements Cursor {
  openResult!: ReaderBatch;
  private failure?: Failure;
  private remainingParts: SplitPart[] = [];
  /** The diagnostics of the readers that have been closed. */
  private previousDiagnostics: ReaderDiagnostic[] = [];
  /**
   * Whether the current reader has ended while parts remain. `isReadingUnreachedPart` is true once the
   * current reader is for one of the remaining parts.
   */
  private needsNextReader = false;
  private isReadingUnreachedPart = false;

  constructor(
    private readonly opener: PartOpener,
    private readonly split: number,
    private cursor: Cursor,
  ) {}

  async read(request: Parameters<Cursor['read']>[0]): Promise<ReaderBatch> {
    if (!this.needsNextReader) return this.trackBatch(await this.cursor.read(request));
    this.previousDiagnostics = this.mergePreviousDiagnostics(await this.cursor.close()).diagnostics;
    this.cursor = await this.opener.openReader(this.split, [this.remainingParts.shift()!]);
    this.isReadingUnreachedPart = true;
    return this.trackBatch(this.cursor.openResult);
  }

  async close(): Promise<ReaderBatch> {
    const batch = await this.cursor.close();
    return this.failure ? { ...this.mergePreviousDiagnostics(batch), failure: this.failure } : batch;
  }

  private mergePreviousDiagnostics(batch: ReaderBatch): ReaderBatch {
    if (!this.isReadingUnreachedPart) return batch;
    return {
      ...batch,
      diagnostics: [...this.previousDiagnostics, ...batch.diagnostics.map(withoutRecordNumbers)],
    };
  }

  async trackBatch(batch: ReaderBatch): Promise<ContinueOnErrorBatch> {
    const { failure } = batch;
    if (failure && this.failure) this.failure.laterFailures!.push({ ...failure, record: undefined });
    else if (failure) {
      this.remainingParts = await listUnreachedParts(this.opener, this.split, failure);
      if (this.remainingParts.length > 0) this.failure = { ...failure, laterFailures: [] };
    }
    if (!this.failure) return batch;
    if (failure)
      this.remainingParts = isFatalFailure(failure)
        ? []
        : this.remainingParts.filter(({ path }) => path !== failure.path);
    this.needsNextReader = batch.done && this.remainingParts.length > 0;
    const done = batch.done && !this.needsNextReader;
    return {
      ...this.mergePreviousDiagnostics(batch),
      done,
      subSplitBounds: undefined,
      failure: done ? this.failure : undefined,
      fileFailure: failure,
    };
  }
}

export function withContinueOnError(opener: PartOpener): ReaderOpener {
  return {
    async openReader(split): Promise<Cursor> {
      const innerCursor = await opener.openReader(split);
      const cursor = new ContinueOnErrorCursor(opener, split, innerCursor);
      cursor.openResult = await cursor.trackBatch(innerCursor.openResult);
      return cursor;
    },
  };
}

/** Returns an opener that reads only the unreached parts of a split that is known to end with `failure`. */
export function createUnreachedOpener(opener: PartOpener, failure: Failure): ReaderOpener {
  const opened: ReaderBatch = { count: 0, done: true, failure, diagnostics: [] };
  const getBatch = (): Promise<ReaderBatch> => Promise.resolve(opened);
  const failedCursor: Cursor = { openResult: opened, read: getBatch, close: getBatch };
  return withContinueOnError({
    openReader: (split, parts) => (parts ? opener.openReader(split, parts) : Promise.resolve(failedCursor)),
    getSplits: (...args) => opener.getSplits(...args),
  });
}

export const flattenFailures = ({ laterFailures = [], ...first }: Failure): Failure[] => [
  first,
  ...laterFailures,
];
