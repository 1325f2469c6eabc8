import os from 'node:os';
import { t } from '@vscode/l10n';
import pLimit from 'p-limit';
import * as vscode from 'vscode';
import type { AuditReport } from '../../../common/data/audit';
import type { FileOperation } from '../../../common/data/file-operations';
import type { RuntimeOptions } from '../../../common/data/job';
import type { SearchResults, SearchCriteria } from '../../../common/data/search';
import { CancelledError, toFailure } from '../../../common/errors';
import { getBaseName } from '../../../common/formatting/paths';
import { formatCount } from '../../../common/formatting/sizes';
import type { MapperRun } from '../../../common/mapreduce/map-results';
import type { BackgroundJobName, MessageToWebview } from '../../../common/protocol/messages';
import { isSourceFile } from '../../../engine/registry/configured-format';
import { createTargetIsInputError } from '../../../features/export/target';
import type { ExportSummary, RunnableJob } from '../../../worker/background-jobs';
import type { WorkerSupervisor, WorkerProcessOptions } from '../../../worker/supervisor';
import { notifyFailure, escapeLinks } from '../../notify';
import type { ExtensionServices } from '../../services';
import type { PanelInputs } from '../panel-inputs';
import { ReaderDebugSession, type DebugRunner } from './reader-debug-session';
import type { DownloadingOperation } from './download-prompt';
import { promptForExport, type ExportPromptResult, type ExportSelection } from './export-choice';
import { exportToUri } from './export-to-uri';
import { describeExport } from './export-message';
import { BackgroundJobRunner } from './background-job-runner';

function notifyExportResult(target: vscode.Uri, summary: ExportSummary): void {
  const { failedFiles, partialPath } = summary;
  const message = escapeLinks(describeExport(getBaseName(target.path), summary));
  const createOpenHandler =
    (file: vscode.Uri) =>
    (selectedButton: string | undefined): unknown =>
      selectedButton && vscode.commands.executeCommand('vscode.open', file);
  if (!failedFiles) {
    void vscode.window.showInformationMessage(message, t('Open')).then(createOpenHandler(target));
  } else if (partialPath === undefined) {
    void vscode.window.showWarningMessage(message);
  } else {
    const partialUri =
      target.scheme === 'file' ? vscode.Uri.file(partialPath) : target.with({ path: partialPath });
    void vscode.window.showWarningMessage(message, t('Open')).then(createOpenHandler(partialUri));
  }
}

/** The background jobs of one panel, and their results. */
export class PanelBackgroundJobs implements vscode.Disposable {
  /** The last audit report, and the job that was audited. */
  lastAudit?: { report: AuditReport; runnableJob: RunnableJob };
  matches?: SearchResults;
  /** The last Mapper run over the entire input, which may be incomplete. */
  private mapperRunState?: { run?: MapperRun };
  private readonly processes: BackgroundJobRunner;
  private readonly pendingExports = new Set<ExportPromptResult>();
  private readonly exportQueue = pLimit(1);
  private isDisposed = false;

  constructor(
    private readonly services: ExtensionServices,
    private readonly post: (message: MessageToWebview) => void,
    /** Prompts for confirmation before a large download, and returns whether to proceed. */
    private readonly confirmDownload: (operation: DownloadingOperation, split?: number) => Promise<boolean>,
    onFileOperations: (operations: FileOperation[]) => void,
    onFetched?: WorkerProcessOptions['onFetched'],
  ) {
    this.processes = new BackgroundJobRunner(post, onFileOperations, onFetched);
  }

  get isBusy(): boolean {
    return this.processes.isBusy || this.pendingExports.size > 0;
  }

  cancel(name: BackgroundJobName): void {
    this.processes.cancel(name);
  }

  cancelAllJobs(): void {
    this.processes.cancelAllJobs();
  }

  /**
   * Discards the results for the preview that is being replaced. If only the splits change, an audit verdict
   * that covers every split size remains valid.
   */
  discardStaleResults(onlySplits: boolean): void {
    this.cancel('search');
    this.cancel('audit');
    this.cancel('mapper');
    if (this.mapperRunState) this.post({ type: 'mapperRun', run: undefined });
    this.mapperRunState = undefined;
    this.showMatches(undefined);
    const report = this.lastAudit?.report;
    if (onlySplits && (report?.verdict === 'inconsistent' || report?.coverage.exhaustive)) return;
    this.showAudit(undefined);
  }

  private showMatches(matches: SearchResults | undefined): void {
    this.matches = matches;
    this.post({ type: 'matches', searchResults: matches });
  }

  private showAudit(lastAudit: PanelBackgroundJobs['lastAudit']): void {
    this.lastAudit = lastAudit;
    this.post({ type: 'audited', report: lastAudit?.report });
  }

  /** An empty `search.text` cancels the previous search. */
  async runRecordSearch(
    runnableJob: RunnableJob,
    search: SearchCriteria,
    shouldResume = false,
  ): Promise<void> {
    if (search.text === '') {
      this.cancel('search');
      return this.showMatches(undefined);
    }
    // The webview already displays the new search, so post the previous matches again.
    if (!(await this.confirmDownload('search'))) return this.showMatches(this.matches);
    const hits = shouldResume ? (this.matches?.hits ?? []) : [];
    const unreadFiles = shouldResume ? this.matches?.failedFiles : undefined;
    const matches: SearchResults = { search, hits, state: 'running', failedFiles: unreadFiles };
    this.showMatches(matches);
    const resumeState =
      hits.length > 0
        ? { hitCount: hits.length, lastHit: hits.at(-1)!, failures: unreadFiles?.firstFailures }
        : undefined;
    const jobResult = await this.processes.run(
      'search',
      (worker) => worker.call('search', runnableJob, search, resumeState),
      {
        quiet: true,
        onEvent: (event) => {
          if (event.type !== 'hits' || this.matches !== matches) return;
          hits.push(...event.hits);
          matches.failedFiles = event.failedFiles;
          this.post(event);
        },
      },
    );
    if (!jobResult || this.matches !== matches) return;
    if ('result' in jobResult) this.showMatches({ ...matches, state: jobResult.result ? 'capped' : 'done' });
    else
      this.showMatches(
        'failure' in jobResult
          ? { ...matches, state: 'failed', ...jobResult }
          : { ...matches, state: 'cancelled' },
      );
  }

  async runAudit(runnableJob: RunnableJob, includeVariants: boolean): Promise<void> {
    if (!(await this.confirmDownload('audit'))) return this.showAudit(this.lastAudit);
    this.showAudit(undefined);
    await this.processes.run('audit', async (worker) =>
      this.showAudit({ report: await worker.call('audit', runnableJob, includeVariants), runnableJob }),
    );
  }

  /** Returns the Mapper run's result, or undefined if the preview has been replaced. */
  async runMapper(runnableJob: RunnableJob): Promise<MapperRun | undefined> {
    if (!(await this.confirmDownload('mapper'))) return undefined;
    const runState: PanelBackgroundJobs['mapperRunState'] = {};
    this.mapperRunState = runState;
    const postRun = (run: MapperRun | undefined): void => {
      runState.run = run;
      if (this.mapperRunState === runState) this.post({ type: 'mapperRun', run });
    };
    postRun(undefined);
    await this.processes.run(
      'mapper',
      async (worker) => postRun(await worker.call('runMapper', runnableJob)),
      {
        onEvent: (event) => event.type === 'mapperRun' && postRun(event.run),
      },
    );
    if (runState.run?.state === 'running') postRun({ ...runState.run, state: 'cancelled' });
    return this.mapperRunState === runState ? runState.run : undefined;
  }

  async debugSplit(runnableJob: RunnableJob, split: number): Promise<void> {
    if (!(await this.confirmDownload('debug', split))) return;
    const { log } = this.services;
    const readSplit = async (worker: WorkerSupervisor): Promise<void> =>
      log.appendLine(
        t('Records in split {0}: {1}', split, formatCount(await worker.call('debug', runnableJob, split))),
      );
    const runReader: DebugRunner = (onWaiting) =>
      this.processes.run('debug', readSplit, {
        onEvent: (event) => {
          if (event.type === 'output') log.append(event.text);
          if (event.type === 'debuggable') onWaiting(event.kind, event.port);
        },
      });
    const { format, mapper, project } = runnableJob.job;
    const source = [format, mapper, project].find((name) => name && isSourceFile(name));
    new ReaderDebugSession(log, source ?? format, runReader, () => this.cancel('debug')).start();
  }

  /** `runtimeOptions` must be the current options, because the audit's snapshots may have been removed. */
  async saveTest(runtimeOptions: RuntimeOptions): Promise<void> {
    const counterexample = this.lastAudit?.report.counterexample;
    if (!counterexample) return;
    const runnableJob = { job: this.lastAudit!.runnableJob.job, runtimeOptions };
    if (!(await this.confirmDownload('shrink'))) return;
    await this.processes.run('shrink', async (worker) => {
      const { path, advice } = await worker.call(
        'shrink',
        runnableJob,
        counterexample,
        runnableJob.runtimeOptions.projectDir ?? os.homedir(),
      );
      await vscode.window.showTextDocument(vscode.Uri.file(path), { viewColumn: vscode.ViewColumn.One });
      this.post({
        type: 'testSaved',
        advice: [t('Saved as {0}.', vscode.workspace.asRelativePath(path)), ...advice],
      });
    });
  }

  /** Exports are queued, so that a new export does not cancel a running export. */
  async exportRecords(
    runnableJob: RunnableJob,
    inputs: PanelInputs,
    selection: ExportSelection,
  ): Promise<void> {
    const choice = await promptForExport(inputs.title, runnableJob.runtimeOptions.projectDir, selection);
    if (!choice || !(await this.confirmDownload('export', choice.scope.split)) || this.isDisposed) return;
    const name = getBaseName(choice.target.path);
    if (this.pendingExports.size > 0)
      void vscode.window.showInformationMessage(
        escapeLinks(t('{0} will be written after the current export completes.', name)),
      );
    this.pendingExports.add(choice);
    const startExport = async (): Promise<void> => {
      if (!this.isDisposed)
        await this.processes.run('export', (worker) => this.writeExport(worker, runnableJob, inputs, choice));
    };
    await this.exportQueue(startExport).finally(() => this.pendingExports.delete(choice));
  }

  /** The result is also reported in a notification, because the panel may be hidden when the export ends. */
  private async writeExport(
    worker: WorkerSupervisor,
    runnableJob: RunnableJob,
    inputs: PanelInputs,
    { scope, target, ...options }: ExportPromptResult,
  ): Promise<void> {
    const writeFile = (file: string): Promise<ExportSummary> =>
      worker.call('export', runnableJob, scope, file, options);
    try {
      if (target.scheme !== 'file' && inputs.includesUri(target)) throw createTargetIsInputError(target.path);
      const summary = await (target.scheme === 'file'
        ? writeFile(target.fsPath)
        : exportToUri(target, writeFile));
      notifyExportResult(target, summary);
    } catch (error) {
      if (!(error instanceof CancelledError))
        notifyFailure(toFailure(error), t('{0} was not written.', getBaseName(target.path)));
      throw error;
    }
  }

  dispose(): void {
    this.isDisposed = true;
    for (const { target } of this.pendingExports)
      void vscode.window.showWarningMessage(
        escapeLinks(t('{0} was not written because its preview was closed.', getBaseName(target.path))),
      );
    this.pendingExports.clear();
    this.processes.dispose();
  }
}
