import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { ConsentResult, RequiredDownload } from '../../common/consent';
import type { Conf, FormatInfo } from '../../common/data/job';
import type { FetchTotals, PanelQuery } from '../../common/data/preview';
import { type Failure, getCompileErrors } from '../../common/failure';
import { getSimpleName } from '../../common/formatting/paths';
import type { MapperQueryResult } from '../../common/mapreduce/map-results';
import { parseLoggedTasks } from '../../common/parsing/task-log-line';
import type { PanelSettings, MessageToWebview, WorkerEvent } from '../../common/protocol/messages';
import { isSourceFile } from '../../engine/registry/configured-format';
import { getRuntimeKind } from '../../runtimes/create-runtime';
import { getStoreProviders, hasClusterScheme } from '../../storage/registry';
import { pickTask } from '../commands/task';
import { describeUserFormat, findWorkspaceFormats, listBuiltinFormats } from '../commands/workspace-formats';
import { getDefaultSettings, getExtensionSettings, getStoreDefaults } from '../configuration';
import { notifyFailure } from '../notify';
import type { InitialPanelSettings, ExtensionServices } from '../services';
import type {
  DisplayedPreview,
  PreviewLoadResult,
  LoadOptions,
  PreviewHost,
  PreviewInput,
} from './controller/host';
import { MAPPER_REPLY_DELAY_MS, PreviewController } from './controller/preview-controller';
import { DriverController } from './driver/driver-run';
import { EditorSynchronizer } from './editors/editor-link';
import { openFindingDocs, openSource } from './editors/open-editor';
import { PanelDiagnostics } from './editors/panel-diagnostics';
import { SourceWatcher } from './editors/source-watcher';
import { loadPage } from './html';
import { PanelInputs } from './panel-inputs';
import { type PanelActionContext, runAction } from './panel-actions';
import { PanelSandbox } from './panel-sandbox';
import { redirectTask } from './pasted-task';
import { PreviewJob } from './preview-job';
import { createMemoryStorage, SavedOptions } from './saved-options';
import { getPlannerConfs } from './settings/planner-settings';
import { confirmDownload, type DownloadingOperation } from './background-jobs/download-prompt';
import { PanelBackgroundJobs } from './background-jobs/panel-background-jobs';
import { type WebviewRequest, WebviewChannel } from './webview-channel';

/** One preview in VS Code. Connects a controller to the webview, the worker process and the editors. */
export class PreviewPanel implements PreviewHost, PanelActionContext {
  readonly controller: PreviewController;
  readonly inputs: PanelInputs;
  readonly driver?: DriverController;
  readonly savedOptions: SavedOptions;
  readonly job: PreviewJob;
  readonly backgroundJobs: PanelBackgroundJobs;
  readonly sandbox = new PanelSandbox((message) => this.postMessage(message));
  private readonly postEmitter = new vscode.EventEmitter<MessageToWebview>();
  readonly onDidPost = this.postEmitter.event;
  private readonly channel = new WebviewChannel((message) => this.sendToWebview(message), {
    query: (generation, query) => this.runQuery(generation, query),
    handleRequest: (request) => this.handleRequest(request),
    onFailure: notifyFailure,
  });
  private readonly editorLink: EditorSynchronizer;
  private readonly diagnostics: PanelDiagnostics;
  private readonly sourceWatcher = new SourceWatcher(() => void this.controller.onSourceSaved());
  private readonly sessionId = randomUUID();
  private readonly disposables: vscode.Disposable;
  private userFormats: FormatInfo[] = [];
  private fetchTotals: FetchTotals = { bytes: 0, requestCount: 0 };

  constructor(
    readonly view: vscode.WebviewPanel,
    input: PreviewInput,
    initialSettings: InitialPanelSettings,
    readonly services: ExtensionServices,
  ) {
    const { uris, driver } = input;
    const postMessage = (message: MessageToWebview): void => this.postMessage(message);
    this.inputs = new PanelInputs(uris, () => this.controller.onInputChanged(), driver?.program);
    this.driver =
      driver && new DriverController(driver, services, this.inputs.scope, this.sandbox, postMessage);
    const onFetched =
      driver || uris.some(hasClusterScheme)
        ? (increment: FetchTotals): void => this.addFetchTotals(increment)
        : undefined;
    this.job = new PreviewJob(
      services,
      this.inputs,
      this.sandbox,
      (event) => this.onWorkerEvent(event),
      onFetched,
    );
    const storage = driver ? createMemoryStorage() : services.context.workspaceState;
    this.savedOptions = new SavedOptions(storage, uris, () =>
      this.hideSecrets(getDefaultSettings(this.inputs.scope)),
    );
    this.controller = new PreviewController(this, input, initialSettings);
    this.backgroundJobs = new PanelBackgroundJobs(
      services,
      postMessage,
      (operation, split) => this.confirmDownload(operation, split),
      (operations) => this.sandbox.addOperations('job', operations),
      onFetched,
    );
    this.editorLink = new EditorSynchronizer(this.inputs, this.job.queryPreview, (locator) =>
      postMessage({ type: 'select', locator }),
    );
    this.diagnostics = new PanelDiagnostics(this.inputs, this.job.queryPreview);
    this.disposables = vscode.Disposable.from(
      ...[
        this.job,
        this.backgroundJobs,
        this.sandbox,
        this.editorLink,
        this.diagnostics,
        this.sourceWatcher,
        this.inputs,
        this.postEmitter,
      ],
      view.webview.onDidReceiveMessage((message) => this.handleMessage(message)),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.controller.refreshPreview()),
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (event.affectsConfiguration('inputformat')) void this.controller.onConfigurationChanged();
      }),
    );
    view.onDidDispose(() => this.dispose());
    loadPage(view.webview, services.context.extensionUri);
    this.watchDriverSources();
    void this.controller.refreshPreview().then(async () => {
      this.userFormats = await findWorkspaceFormats();
      // Post only the formats: posting the state could overwrite a change that the webview has already sent.
      this.postFormats();
    });
  }

  /** Leaves the view open, since VS Code restores the view after a window reload. */
  dispose(): void {
    if (this.controller.isDisposed) return;
    this.controller.dispose();
    this.disposables.dispose();
  }

  postMessage(message: MessageToWebview): void {
    this.channel.postMessage(message);
  }

  private sendToWebview(message: MessageToWebview): void {
    if (this.controller.isDisposed) return;
    void this.view.webview.postMessage(message);
    this.postEmitter.fire(message);
  }

  handleMessage(rawMessage: unknown): Promise<void> {
    return this.channel.handleMessage(rawMessage);
  }

  getInputUris(): string[] {
    return this.inputs.uris;
  }

  getDisplayedPreview(): DisplayedPreview | undefined {
    return this.job.displayedPreview;
  }

  getStoreDefaults(conf: Conf): Conf {
    return getStoreDefaults(this.inputs.uris, conf);
  }

  hideSecrets<Settings extends { conf: Conf }>(settings: Settings): Settings {
    return this.services.secrets.hideSecrets(settings);
  }

  loadJob(settings: PanelSettings, options: LoadOptions): Promise<PreviewLoadResult | undefined> {
    return this.job.load(settings, options);
  }

  private async confirmDownload(operation: DownloadingOperation, split?: number): Promise<boolean> {
    const { displayedPreview, queryPreview } = this.job;
    return (
      displayedPreview !== undefined &&
      (await confirmDownload(displayedPreview, queryPreview, operation, split)) &&
      !this.controller.isDisposed
    );
  }

  confirmTuningDownload(): Promise<boolean> {
    return this.confirmDownload('fit');
  }

  async replaceWithPanel(files: string[], initialSettings: InitialPanelSettings): Promise<void> {
    await this.services.open(
      files.map((file) => this.inputs.getAddress(file)),
      initialSettings,
    );
    this.view.dispose();
  }

  onCodeChanged(): void {
    this.sourceWatcher.clear();
    this.postFormats();
  }

  onInvalidated(onlySplits: boolean): void {
    this.backgroundJobs.discardStaleResults(onlySplits);
    this.diagnostics.clearMapperFailures();
    this.sandbox.clearOperations('job');
  }

  onLoadStarting(settings: PanelSettings): void {
    const { format, mapper = '', project = '' } = settings;
    this.sourceWatcher.add([format, mapper, project].filter(isSourceFile));
    this.watchDriverSources();
    this.postMessage({ type: 'loading' });
    const paths = this.inputs.uris.filter(hasClusterScheme);
    // Downloads by Hadoop's client are not metered, so the totals are marked as partial.
    if (paths.length > 0 && getRuntimeKind({ ...settings, paths }) === 'jvm')
      this.addFetchTotals({ bytes: 0, requestCount: 0, isPartial: true });
  }

  private watchDriverSources(): void {
    if (this.driver) this.sourceWatcher.add(this.driver.sources.filter(isSourceFile));
  }

  onDriverEnded(hasNewJob: boolean): void {
    const driver = this.driver!;
    // The preview is about to be planned on the new layer, but a background job may still be reading an
    // earlier layer.
    if (!driver.isRunning && !this.backgroundJobs.isBusy) this.sandbox.removeUnusedDirectories();
    this.watchDriverSources();
    if (driver.failure) this.backgroundJobs.discardStaleResults(false);
    if (!hasNewJob) return;
    this.inputs.applySubmittedJob(driver.paths!);
    this.postFormats();
  }

  showPreview(
    { summary, runnableJob, generation }: DisplayedPreview,
    mapperLoadFailure: Failure | undefined,
    loadDetails?: { sources: string[]; output?: string },
  ): void {
    if (loadDetails) this.sourceWatcher.add(loadDetails.sources);
    if (loadDetails?.output) this.services.log.append(loadDetails.output);
    this.postMessage({
      type: 'preview',
      summary,
      unsavedFiles: this.inputs.unsavedNames,
      task: runnableJob.job.task,
      mapperLoadFailure,
    });
    this.trackFailureSources(mapperLoadFailure);
    this.editorLink.showSplits(summary.dividesFiles, generation.signal);
    if (!this.backgroundJobs.isBusy) this.inputs.pruneSnapshots(runnableJob.runtimeOptions.snapshots ?? {});
  }

  showConsentPrompt({ consent: { message, download } }: ConsentResult): void {
    this.showFailure({ message }, false, download);
  }

  showFailure(failure: Failure, isPreviewRetained: boolean, download?: RequiredDownload): void {
    this.postMessage({ type: 'failed', failure, hasPreviousPreview: isPreviewRetained, download });
    this.trackFailureSources(failure);
    if (!isPreviewRetained) this.diagnostics.clearFindings();
    this.editorLink.showSplits(
      isPreviewRetained && this.job.displayedPreview?.summary.dividesFiles === true,
      this.job.signal,
    );
  }

  /** Marks the compile errors of `failure` and watches the source files that it names. */
  private trackFailureSources(failure: Failure | undefined): void {
    const compileErrors = getCompileErrors(failure);
    this.diagnostics.showCompileErrors(compileErrors);
    this.sourceWatcher.add([...(compileErrors ?? []), ...(failure?.frames ?? [])].map(({ path }) => path));
    this.sourceWatcher.setWatchAllSources(compileErrors !== undefined);
  }

  auditAfterSave({ runnableJob, generation }: DisplayedPreview): void {
    if (!getExtensionSettings().get('reader.auditOnSave')) return;
    if (!runnableJob.job.mapper) return void this.backgroundJobs.runAudit(runnableJob, false);
    void sleep(MAPPER_REPLY_DELAY_MS, undefined, { ref: false }).then(() => {
      if (!generation.signal.aborted) void this.backgroundJobs.runAudit(runnableJob, false);
    });
  }

  private getFormats(): FormatInfo[] {
    const formats = [...listBuiltinFormats(), ...this.userFormats];
    const isUnknownFormat = (format: string): boolean => !formats.some(({ id }) => id === format);
    const submittedFormat = this.driver?.submittedSettings?.format;
    if (submittedFormat && isUnknownFormat(submittedFormat))
      formats.push({ ...describeUserFormat(submittedFormat), name: getSimpleName(submittedFormat) });
    const { format } = this.controller.settings;
    return isUnknownFormat(format) ? [...formats, describeUserFormat(format)] : formats;
  }

  private postFormats(): void {
    const { title, uris } = this.inputs;
    const [blockSizeOption] = getStoreProviders(uris).flatMap((provider) => provider.blockSizeOption ?? []);
    this.postMessage({
      type: 'init',
      title,
      formats: this.getFormats(),
      sessionId: this.sessionId,
      blockSizeOption,
    });
  }

  private addFetchTotals(increment: FetchTotals): void {
    const { bytes, requestCount, isPartial } = this.fetchTotals;
    this.fetchTotals = {
      bytes: bytes + increment.bytes,
      requestCount: requestCount + increment.requestCount,
      isPartial: isPartial ?? increment.isPartial,
    };
    this.postMessage({ type: 'downloadTotals', fetchTotals: this.fetchTotals });
  }

  private onWorkerEvent(event: WorkerEvent): void {
    if (event.type === 'debuggable' || event.type === 'output') return;
    if (event.type === 'fileOperations') return this.sandbox.addOperations('job', event.operations);
    if (event.type === 'ended') return this.showFailure(event.failure, false);
    const { displayedPreview } = this.job;
    if (displayedPreview && event.type === 'findings')
      void this.diagnostics.showFindings(event.findings, displayedPreview.generation.signal);
    this.postMessage(event);
  }

  private async runQuery(generation: number, query: PanelQuery): Promise<unknown> {
    const { displayedPreview } = this.job;
    const confByFormat =
      query.name === 'alternatives' && displayedPreview
        ? await getPlannerConfs(displayedPreview.runnableJob.job.format, this.savedOptions, (format) => {
            const { conf } = this.controller.getSettingsForFormat(format);
            return this.services.secrets.revealSecrets({ ...conf, ...this.getStoreDefaults(conf) });
          })
        : undefined;
    const result = await this.job.sendWorkerQuery(generation, query, confByFormat);
    const isMapperQuery = query.name === 'mapped' || query.name === 'mapTask';
    const failure = isMapperQuery
      ? (result as Partial<MapperQueryResult> | undefined)?.task?.failure
      : undefined;
    if (failure && displayedPreview?.generation.id === generation)
      this.showMapperFailures([failure], displayedPreview);
    return result;
  }

  private async runMapper(preview: DisplayedPreview): Promise<void> {
    const mapperRun = await this.backgroundJobs.runMapper(preview.runnableJob);
    this.showMapperFailures(
      mapperRun?.failureGroups.flatMap(({ firstFailures }) => firstFailures) ?? [],
      preview,
    );
  }

  private showMapperFailures(failures: Failure[], { generation }: DisplayedPreview): void {
    void this.diagnostics.addMapperFailures(
      failures.filter(({ inMapper }) => inMapper),
      generation.signal,
    );
  }

  private async pasteTask(line: string): Promise<void> {
    const task = await pickTask(parseLoggedTasks(line));
    if (task && !(await redirectTask(task, this.inputs, this.services))) await this.controller.showTask(task);
  }

  /** The webview may select one of the listed formats, but may not specify other code to run. */
  private async acceptSettings(requestedSettings: PanelSettings): Promise<void> {
    if (!this.getFormats().some(({ id }) => id === requestedSettings.format)) return;
    const { mapper, project } = this.controller.settings;
    await this.controller.applyEdit({ ...requestedSettings, mapper, project });
  }

  private async handleRequest(message: WebviewRequest): Promise<unknown> {
    const { controller, backgroundJobs } = this;
    // An audit covers every way of splitting the entire input, so first leave the logged task's split.
    if (message.type === 'audit' && controller.input.task) await controller.showTask(undefined);
    // Wait for any load in progress, because a background job would otherwise use the preview that is being
    // replaced.
    if (['search', 'audit', 'export', 'debug', 'runMapper'].includes(message.type))
      await controller.waitForLoad();
    const runnableJob = this.job.displayedPreview?.runnableJob;
    switch (message.type) {
      case 'ready':
        this.postFormats();
        controller.postState();
        return this.channel.replayMessages.forEach(
          (replayedMessage) => void this.view.webview.postMessage(replayedMessage),
        );
      case 'settings':
        return this.acceptSettings(message.settings);
      case 'resize':
        return controller.resizeSplits(message.to);
      case 'task':
        return message.line === undefined ? controller.showTask(undefined) : this.pasteTask(message.line);
      case 'reveal':
        return this.editorLink.revealRange(
          message.path,
          message.start,
          message.end,
          message.open,
          this.view.viewColumn,
        );
      case 'openSource':
        return this.sourceWatcher.has(message.path) && openSource(message.path, message.line);
      case 'openDocs':
        return openFindingDocs(this.services.context.extensionUri, message.finding);
      case 'search':
        return runnableJob && backgroundJobs.runRecordSearch(runnableJob, message.search, message.resume);
      case 'export':
        return (
          runnableJob &&
          backgroundJobs.exportRecords(runnableJob, this.inputs, {
            ...message,
            charset: controller.settings.charset,
          })
        );
      case 'audit':
        return runnableJob && backgroundJobs.runAudit(runnableJob, message.variants);
      case 'debug':
        return runnableJob && backgroundJobs.debugSplit(runnableJob, message.split);
      case 'runMapper':
        return this.job.displayedPreview?.summary.mapperClass && this.runMapper(this.job.displayedPreview);
      case 'cancel':
        return backgroundJobs.cancel(message.backgroundJob);
      case 'action':
        return runAction(this, message.action);
    }
  }
}
