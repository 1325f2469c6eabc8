import { toError } from '../common/errors';
import type { Failure } from '../common/failure';
import { formatFileCount, formatSplitCount } from '../common/formatting/counts';
import { flattenFailures, isFatalFailure } from '../features/scan/continue-on-error';
import type { CliStreams } from './streams';
import { printFailure, printNotice } from './terminal';

/** Collects the non-fatal failures after which a command continues reading. */
export class FailureCollector {
  private readonly failures = new Map<string, Failure>();
  private readonly paths = new Set<string | undefined>();
  private lastSplitIndex?: number;
  private failedSplitCount = 0;
  private hasFatalFailure = false;

  get hasFailures(): boolean {
    return this.failedSplitCount > 0;
  }

  /** Records `failure`, or throws it if it is fatal. Failures must be added in split order. */
  readonly addFailure = (failure: Failure): void => {
    this.hasFatalFailure = isFatalFailure(failure);
    if (this.hasFatalFailure) throw toError(failure);
    for (const fileFailure of flattenFailures(failure)) this.addFileFailure(fileFailure);
  };

  private addFileFailure(failure: Failure): void {
    const { path, message, key, split } = failure;
    if (split !== this.lastSplitIndex) this.failedSplitCount++;
    this.lastSplitIndex = split;
    this.paths.add(path);
    // Deduplicate: a corrupt header fails every split of its file, and an invalid property fails every file.
    const id = JSON.stringify(key === undefined ? [path, message] : [message]);
    if (!this.failures.has(id)) this.failures.set(id, failure);
  }

  printFailures(streams: CliStreams, verbose?: boolean): void {
    for (const failure of this.failures.values()) printFailure(streams, failure, verbose);
    if (this.hasFatalFailure && this.hasFailures)
      printNotice(streams, 'error: Reading stopped at the next failure, so more files may be unreadable.');
    else if (this.failedSplitCount > 1 || this.paths.size > 1)
      printNotice(
        streams,
        `error: The job fails in ${formatSplitCount(this.failedSplitCount)}, on ${formatFileCount(this.paths.size)}.`,
      );
  }
}
