// Enforces the panel's limit on downloads without consent. `DownloadConsent` requests consent in advance if a
// split's size predicts the cost; this limiter also covers prefetching, samples, long records and the sum of
// several small reads.
import { t } from '@vscode/l10n';
import { ConsentRequiredError } from '../../../common/consent';
import type { Cursor } from '../../../common/data/batch';
import type { PreviewQueryRequest } from '../../../common/data/preview';
import { sumFileLengths } from '../../../common/data/splits';
import { formatCount, formatSize } from '../../../common/formatting/sizes';
import type { InputFiles, JobReader } from '../../../runtimes/contract/runtime';
import { DownloadBudget } from '../../../storage/remote/download-budget';
import { PAGE_BYTES } from '../../../storage/remote/page-cache';
import { wrapSyncPoints } from '../files/tolerant-inspection';
import { type DownloadConsent, MAX_BYTES_WITHOUT_CONSENT, createConsentError } from './consent';

/** The first argument of each query that the webview sends on opening, without a user action. */
const INITIAL_POSITIONS = { page: { split: 0, ordinal: 0 }, boundary: 1, map: 0, splits: 0 };

/**
 * Tracks one download budget from the opening of a preview, and resets the budget each time the user
 * navigates or consents.
 */
export class DownloadLimiter {
  /** While false, no read is limited. */
  isEnabled = true;
  // Format detection downloads one page before the preview exists.
  private readonly budget = new DownloadBudget(MAX_BYTES_WITHOUT_CONSENT - PAGE_BYTES);
  private readonly positions = new Map(
    Object.entries(INITIAL_POSITIONS).map(([name, position]) => [name, JSON.stringify(position)]),
  );

  constructor(private readonly getDownloads: () => DownloadConsent) {}

  /** Resets the budget unless `query` repeats the position of the previous query with the same `name`. */
  recordQuery({ name, args }: PreviewQueryRequest): void {
    const position = JSON.stringify(args.at(0) ?? null);
    if (this.positions.get(name) !== position || name === 'step') this.budget.spentBytes = 0;
    this.positions.set(name, position);
  }

  /** Returns `inputFiles` with every read of file content charged to the budget. */
  limitInputFiles(inputFiles: InputFiles): InputFiles {
    const limitFileAccess = <Result>(action: () => Promise<Result>): Promise<Result> =>
      this.isLimited()
        ? this.budget.runAction(action, () => createConsentError(this.getDownloads().fullDownload!))
        : action();
    return {
      ...inputFiles,
      readBytes: (...args) => limitFileAccess(() => inputFiles.readBytes(...args)),
      inspectFile: async (file) => {
        const { syncPoints, ...inspection } = await limitFileAccess(() => inputFiles.inspectFile(file));
        return { ...inspection, syncPoints: syncPoints && wrapSyncPoints(syncPoints, limitFileAccess) };
      },
      sampleFile: (file) => limitFileAccess(() => inputFiles.sampleFile(file)),
    };
  }

  private isLimited(split?: number): boolean {
    return this.isEnabled && this.getDownloads().needsConsent(split);
  }

  /**
   * A read that exceeds the budget rejects and closes the cursor, so the error is never cached as a split's
   * failure.
   */
  async openReader(plannedJob: JobReader, ...args: Parameters<JobReader['openReader']>): Promise<Cursor> {
    if (!this.getDownloads().fullDownload) return plannedJob.openReader(...args);
    const [split] = args;
    const bytes = sumFileLengths((await plannedJob.getSplits(split, 1, true)).at(0)?.parts ?? []);
    const createError = (): ConsentRequiredError =>
      new ConsentRequiredError(
        t(
          'Reading split {0} ({1}) would increase the total download size to more than {2}.',
          formatCount(split),
          formatSize(bytes),
          formatSize(MAX_BYTES_WITHOUT_CONSENT),
        ),
        { split, bytes },
      );
    let cursor: Cursor | undefined;
    let failure: { error: unknown } | undefined;
    const limitRead = async <Result>(action: () => Promise<Result>): Promise<Result> => {
      // Rethrow the earlier error, because the closed cursor would report the end of the split.
      if (failure) throw failure.error;
      if (!this.isLimited(split)) return action();
      return this.budget.runAction(action, createError).catch(async (error: unknown) => {
        failure = { error };
        await cursor?.close();
        throw error;
      });
    };
    const openedCursor = await limitRead(async () => {
      cursor = await plannedJob.openReader(...args);
      return cursor;
    });
    return {
      openResult: openedCursor.openResult,
      read: (request) => limitRead(() => openedCursor.read(request)),
      close: () => openedCursor.close(),
    };
  }
}
