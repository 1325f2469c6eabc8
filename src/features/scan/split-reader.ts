import { ALL_RECORDS, type ReaderBatch, type Cursor } from '../../common/data/batch';
import type { RecordView } from '../../common/data/records';
import type { Failure } from '../../common/failure';
import type { JobReader } from '../../runtimes/contract/runtime';

/** Called for every batch, so that all diagnostics and printed output of a reader are received. */
export type BatchListener = (split: number, batch: ReaderBatch) => void;

export type ReaderOpener = Pick<JobReader, 'openReader'>;

export interface SplitCount {
  recordCount: number;
  failure?: Failure;
}

/** A batch of a cursor that continues with the next file of its split after a failure. */
export interface ContinueOnErrorBatch extends ReaderBatch {
  /** The failure that ended the current file, after the `count` records. */
  fileFailure?: Failure;
}

/** Wraps a cursor, tracks its record index and failures, and reads as many batches as a request needs. */
export class SplitReader {
  recordIndex = 0;
  isDone: boolean;
  failure?: Failure;
  /** The `fileFailure` of each batch so far. A task never reads the records after the first failure. */
  readonly fileFailures: Failure[] = [];

  private constructor(
    readonly split: number,
    private readonly cursor: Cursor,
    private readonly listener?: BatchListener,
  ) {
    this.isDone = cursor.openResult.done;
    this.failure = cursor.openResult.failure;
    this.collectFileFailure(cursor.openResult);
    listener?.(split, cursor.openResult);
  }

  private collectFileFailure({ fileFailure }: ContinueOnErrorBatch): void {
    if (fileFailure) this.fileFailures.push(fileFailure);
  }

  static async open(opener: ReaderOpener, split: number, listener?: BatchListener): Promise<SplitReader> {
    return new SplitReader(split, await opener.openReader(split), listener);
  }

  async read(request: Parameters<Cursor['read']>[0]): Promise<ReaderBatch> {
    const batch = await this.cursor.read(request);
    this.recordIndex += batch.count;
    this.isDone = batch.done;
    this.failure ??= batch.failure;
    this.collectFileFailure(batch);
    this.listener?.(this.split, batch);
    return batch;
  }

  /**
   * Skips to the record at `targetIndex`. `yieldControl` is awaited between batches, and can throw to cancel.
   */
  async skipToRecord(targetIndex: number, yieldControl?: () => Promise<void>): Promise<void> {
    while (!this.isDone && this.recordIndex < targetIndex) {
      await this.read({
        mode: 'skip',
        limit: targetIndex === ALL_RECORDS ? ALL_RECORDS : targetIndex - this.recordIndex,
      });
      if (yieldControl && !this.isDone) await yieldControl();
    }
  }

  async readViews(count: number, maxCellBytes: number, from = 0): Promise<RecordView[]> {
    const views: RecordView[] = [];
    while (!this.isDone && views.length < count)
      views.push(
        ...((await this.read({ mode: 'view', limit: count - views.length, textOffset: from, maxCellBytes }))
          .views ?? []),
      );
    return views;
  }

  async close(): Promise<void> {
    const batch = await this.cursor.close();
    if (this.isDone) this.failure ??= batch.failure;
    // Report `done` only if the reader reached the end of the split before it was closed.
    this.listener?.(this.split, { ...batch, done: this.isDone });
  }
}

export async function withReader<T>(
  opener: ReaderOpener,
  split: number,
  listener: BatchListener | undefined,
  useReader: (reader: SplitReader) => Promise<T>,
): Promise<T> {
  const reader = await SplitReader.open(opener, split, listener);
  try {
    return await useReader(reader);
  } finally {
    await reader.close();
  }
}

export async function countSplit(
  opener: ReaderOpener,
  split: number,
  listener?: BatchListener,
  yieldControl?: (recordCount: number) => Promise<void>,
): Promise<SplitCount> {
  const reader = await SplitReader.open(opener, split, listener);
  try {
    await reader.skipToRecord(
      ALL_RECORDS,
      yieldControl && ((): Promise<void> => yieldControl(reader.recordIndex)),
    );
  } finally {
    await reader.close();
  }
  return { recordCount: reader.recordIndex, failure: reader.failure };
}
