import type { Failure, FailedFileSummary } from '../../common/failure';
import { flattenFailures } from './continue-on-error';

const MAX_LISTED_FAILURES = 1000;

/** Tracks the files that failed to read, with the failure from the earliest split of each file. */
export class FailedFiles {
  private readonly paths = new Set<string | undefined>();
  private readonly failuresByPath = new Map<string | undefined, Failure>();

  add(failure: Failure): void {
    for (const fileFailure of flattenFailures(failure)) this.addFileFailure(fileFailure);
  }

  private addFileFailure(failure: Failure): void {
    const { path, split = 0 } = failure;
    this.paths.add(path);
    const existingFailure = this.failuresByPath.get(path);
    if (
      existingFailure ? split < (existingFailure.split ?? 0) : this.failuresByPath.size < MAX_LISTED_FAILURES
    )
      this.failuresByPath.set(path, { ...failure, trace: undefined });
  }

  get summary(): FailedFileSummary | undefined {
    if (this.paths.size === 0) return undefined;
    return {
      count: this.paths.size,
      firstFailures: [...this.failuresByPath.values()].sort((a, b) => (a.split ?? 0) - (b.split ?? 0)),
    };
  }
}
