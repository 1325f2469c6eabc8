import type { Cursor, CursorBatch } from '../../common/data/batch';
import { toFailure } from '../../common/errors';
import type { Failure } from '../../common/failure';
import { type ProcessChannel, ProcessEndedError } from './channel';
import type { JobHandle } from './reader-process';

/** The requests that implement one kind of cursor. */
export interface CursorProtocol<Request, Result extends CursorBatch> {
  open(): Promise<Result>;
  read(request: Request | SkipRequest): Promise<Result>;
  close(): Promise<Result>;
  /** Returns a final batch with no records, which keeps the totals of `previous`. */
  createFinalBatch(previous: Result | undefined, failure: Failure | undefined): Result;
  /** Adds the location to a process failure that occurred after `recordIndex` records. */
  locateFailure(failure: Failure, recordIndex: number): Failure | Promise<Failure>;
  /** Whether the records of a batch that was lost in a crash may be read again. */
  canRetryAfterCrash: boolean;
}

interface SkipRequest {
  mode: 'skip';
  limit: number;
}

/**
 * A cursor in another process. If that process has ended, because of this cursor or another cursor, the split
 * is reopened in a new process, and the first `recordIndex` records are skipped.
 */
export class RestartableCursor<
  Request extends { limit: number },
  Result extends CursorBatch,
> implements Cursor<Request, Result> {
  openResult!: Result;
  private channel?: ProcessChannel;
  private lastBatch!: Result;
  private recordIndex = 0;
  private hasBeenRead = false;
  /**
   * Set after a crash has lost a batch. Records are then read one at a time, so that the records before the
   * crash are delivered.
   */
  private isSingleRecordMode = false;

  constructor(
    private readonly handle: JobHandle,
    private readonly protocol: CursorProtocol<Request, Result>,
  ) {}

  private async receiveBatch(response: Promise<Result>): Promise<Result> {
    this.lastBatch = await response;
    this.channel = this.handle.channel;
    return this.lastBatch;
  }

  private async finishWithError(error: unknown): Promise<Result> {
    this.handle.throwIfDisposed();
    const failure = await this.protocol.locateFailure(toFailure(error), this.recordIndex);
    this.lastBatch = this.protocol.createFinalBatch(this.lastBatch, failure);
    return this.lastBatch;
  }

  private repeatFinalBatch(): Result {
    return this.protocol.createFinalBatch(this.lastBatch, this.lastBatch.failure);
  }

  async open(): Promise<this> {
    this.openResult = await this.receiveBatch(this.protocol.open()).catch((error: unknown) =>
      this.finishWithError(error),
    );
    return this;
  }

  private async restorePosition(): Promise<void> {
    await this.receiveBatch(this.protocol.open());
    // A skip of 0 records is still sent, since it runs a Mapper's `setup`.
    for (let remainingCount = this.recordIndex; this.hasBeenRead && !this.lastBatch.done;) {
      remainingCount -= (await this.receiveBatch(this.protocol.read({ mode: 'skip', limit: remainingCount })))
        .count;
      if (remainingCount <= 0) break;
    }
  }

  async read(request: Request): Promise<Result> {
    this.handle.throwIfDisposed();
    try {
      if (!this.lastBatch.done && !this.channel?.isAlive) await this.restorePosition();
      if (this.lastBatch.done) return this.repeatFinalBatch();
      const batch = await this.receiveBatch(
        this.protocol.read(this.isSingleRecordMode ? { ...request, limit: 1 } : request),
      );
      this.recordIndex += batch.count;
      this.hasBeenRead = true;
      return batch;
    } catch (error) {
      const canRetry = this.protocol.canRetryAfterCrash && !this.isSingleRecordMode && request.limit !== 1;
      if (!canRetry || !(error instanceof ProcessEndedError)) return this.finishWithError(error);
      this.isSingleRecordMode = true;
      return this.read(request);
    }
  }

  async close(): Promise<Result> {
    if (this.handle.isDisposed || !this.channel?.isAlive) {
      this.lastBatch = this.repeatFinalBatch();
      return this.lastBatch;
    }
    return this.receiveBatch(this.protocol.close()).catch((error: unknown) =>
      this.handle.isDisposed ? this.repeatFinalBatch() : this.finishWithError(error),
    );
  }
}
