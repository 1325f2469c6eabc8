import { setTimeout as sleep } from 'node:timers/promises';
import { ConsentRequiredError } from '../../common/consent';
import type { PreviewCounts } from '../../common/data/preview';
import type { PagingContext } from './locate';

/** The delays before the automatic retries of a count after a server failure. */
const RETRY_DELAYS_MS = [1000, 4000, 11_000];

/**
 * Counts the records of a preview's splits in the background. Pauses for download consent and after server
 * failures.
 */
export class BackgroundRecordCounter {
  /** Ends the current wait early. Set by `waitForResume()`. */
  private interruptWait?: () => void;

  constructor(private readonly paging: PagingContext) {}

  get progress(): PreviewCounts {
    const { counts, downloads } = this.paging;
    return {
      ...counts.progress,
      isPaused: !counts.isFinished && downloads.pendingInputDownload !== undefined,
      isDownloading: downloads.isFullDownloadActive,
    };
  }

  resume(): void {
    this.interruptWait?.();
  }

  /**
   * Resolves when the count finishes, and rejects when `signal` is aborted. `onChange` is called before and
   * after each wait.
   */
  async run(signal: AbortSignal, onChange: () => void): Promise<void> {
    const { counts, downloads } = this.paging;
    for (
      let failureCount = 0;
      !counts.isFinished;
      failureCount = counts.interruption ? failureCount + 1 : 0
    ) {
      while (downloads.pendingInputDownload) await this.waitForResume(undefined, signal, onChange);
      if (failureCount > 0) await this.waitForResume(RETRY_DELAYS_MS[failureCount - 1], signal, onChange);
      await counts.advanceCount().catch((error: unknown) => {
        if (!(error instanceof ConsentRequiredError)) throw error;
      });
    }
  }

  private async waitForResume(
    timeoutMs: number | undefined,
    signal: AbortSignal,
    onChange: () => void,
  ): Promise<void> {
    const resumeController = new AbortController();
    this.interruptWait = (): void => resumeController.abort();
    onChange();
    await sleep(timeoutMs ?? 2 ** 31 - 1, undefined, {
      signal: AbortSignal.any([signal, resumeController.signal]),
      ref: false,
    }).catch(() => undefined);
    signal.throwIfAborted();
    onChange();
  }
}
