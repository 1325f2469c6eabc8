import type { Finding } from '../../common/data/findings';
import type { JobReader } from '../../runtimes/contract/runtime';
import type { ReaderDiagnosticCollector } from '../scan/diagnostics';
import { runContextChecks } from '.';
import { ContentChecker } from './content/content-checker';
import type { FindingContext } from './context';
import { findFilesWithoutRecords } from './empty-results';
import { type ScanCoverage, getObservedFindings } from './reader-diagnostics';
import { findObservedEmptySplits } from './row-files';

/** The current findings of one scan of a job. */
export class FindingReport {
  private readonly contextFindings: Finding[];
  private readonly contentChecker: ContentChecker;
  private finalFindings: Finding[] = [];

  constructor(
    private readonly plannedJob: JobReader,
    private readonly context: FindingContext,
    private readonly diagnostics: ReaderDiagnosticCollector,
  ) {
    this.contextFindings = runContextChecks(context);
    this.contentChecker = new ContentChecker(plannedJob, context, diagnostics);
  }

  /** A counter that changes whenever the findings may have changed. */
  get version(): number {
    return this.diagnostics.version + this.contentChecker.version + this.finalFindings.length;
  }

  /**
   * Checks the files that readers have opened or reported since the last call. `yieldControl` is awaited
   * after each file.
   */
  updateFindings(yieldControl?: () => Promise<void>): Promise<void> {
    return this.contentChecker.checkPendingFiles(yieldControl);
  }

  /**
   * Adds the findings that are computed after the scan ends. If `canReadSplits`, may run the reader on splits
   * that have not been read yet.
   */
  async finalizeFindings(canReadSplits: boolean): Promise<void> {
    const { plannedJob, context, diagnostics } = this;
    this.finalFindings = [
      ...(await findFilesWithoutRecords(plannedJob, context, diagnostics, canReadSplits)),
      ...findObservedEmptySplits(context, diagnostics),
    ];
  }

  listFindings(coverage: ScanCoverage): Finding[] {
    const { context, diagnostics, contentChecker } = this;
    const findings = [
      ...contentChecker.getFindings(coverage.isFullyRead),
      ...this.contextFindings,
      ...getObservedFindings(context, diagnostics, coverage, contentChecker.hasFormatMismatch),
      ...this.finalFindings.filter(
        ({ path }) => path === undefined || !contentChecker.hasFormatMismatch(path),
      ),
    ];
    return findings.sort((a, b) => Number(a.severity === 'note') - Number(b.severity === 'note'));
  }
}
