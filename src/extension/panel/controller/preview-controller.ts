import { setTimeout as sleep } from 'node:timers/promises';
import type { Conf } from '../../../common/data/job';
import { applyOverrides } from '../../../common/mapreduce/overrides';
import type { LoggedTask, PanelSettings } from '../../../common/protocol/messages';
import { toHadoopKey } from '../../../engine/conf/keys';
import { findBuiltinFormat, getFormatFamily } from '../../../engine/registry/formats';
import { getPlanner, isSplitOnlyChange } from '../../../engine/registry/planners';
import { MAX_EXHAUSTIVE_BYTES } from '../../../features/audit/auditor';
import { DEFAULT_FORMAT, type DetectedFormat } from '../../../features/detection/detect-format';
import { getStoreProviders } from '../../../storage/registry';
import type { MapperChoice } from '../../commands/workspace-mappers';
import type { InitialPanelSettings, RequestedFormat } from '../../services';
import {
  getCredentialsChoice,
  type S3CredentialsConf,
  withCredentialsChoice,
} from '../settings/credential-keys';
import { MapperFallback } from '../settings/mapper-fallback';
import { canHaveMapper, withMapper } from '../with-mapper';
import type { DisplayedPreview, PreviewLoadResult, LoadOptions, PreviewHost, PreviewInput } from './host';
import { ResizeQueue, type ResizeTarget } from './resize-queue';

/** The minimum interval between reloads of a file that changes continuously. */
const INPUT_CHANGE_DELAY_MS = 200;
/**
 * The maximum time that the driver's new JVM is delayed after a save, while the running JVM reloads the
 * preview.
 */
const MAX_DRIVER_DELAY_MS = 1200;
/**
 * Delays a new JVM after a load, because the JVM's startup would slow the reply to the webview's request for
 * the Mapper's output.
 */
export const MAPPER_REPLY_DELAY_MS = 400;

const waitForDelay = (delayMs: number): Promise<void> => sleep(delayMs, undefined, { ref: false });

interface ControllerLoadOptions extends LoadOptions {
  /** Whether saving one of the reader's source files triggered this load. */
  isSourceSaved?: boolean;
}

/** The state machine of one preview: its settings, format detection, logged task, driver and loads. */
export class PreviewController {
  settings: PanelSettings;
  private readonly mapperFallback = new MapperFallback();
  private readonly resizeQueue = new ResizeQueue(
    (target) => this.applyResize(target),
    () => this.host.confirmTuningDownload(),
  );
  /** Set until the input has been read, or the user has chosen a format. */
  private pendingDetection?: RequestedFormat;
  /** The format that detection last confirmed for the input. */
  private detectedFormat?: string;
  /** Set until a load has found the configuration that produces `splitCount` splits, starting from `conf`. */
  private tuningTarget?: { splitCount: number; conf: Conf };
  /**
   * Set when a source file is saved. If another load supersedes the save's load, that later load is audited.
   */
  private isAuditPending = false;
  private inputChangeTimer?: NodeJS.Timeout;
  private lastLoad?: Promise<void>;
  private saveCount = 0;
  isDisposed = false;

  constructor(
    private readonly host: PreviewHost,
    public input: PreviewInput,
    initialSettings: InitialPanelSettings,
  ) {
    const { detect, ...requestedSettings } = initialSettings;
    this.settings =
      'conf' in requestedSettings
        ? host.hideSecrets(requestedSettings)
        : this.loadSavedSettings(requestedSettings.format, requestedSettings.credentialsChoice);
    if (!('conf' in initialSettings) && initialSettings.mapperChoice)
      this.settings = this.applyMapperChoice(initialSettings.mapperChoice);
    if (detect && this.isBuiltinFormat)
      this.pendingDetection = 'conf' in initialSettings ? {} : initialSettings;
    const isUserSelected =
      'conf' in initialSettings
        ? !detect
        : (initialSettings.credentialsChoice ?? initialSettings.mapperChoice) !== undefined;
    // A format that a logged task selected is not saved as the input's last format.
    if (input.taskFormat?.adopted !== this.settings.format)
      host.savedOptions.recordLastUsedFormat(this.settings, isUserSelected);
  }

  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.inputChangeTimer);
    this.resizeQueue.clear();
    this.host.driver?.stop();
  }

  /**
   * Only built-in formats are subject to detection, because a custom reader may be intended for a
   * self-describing file.
   */
  private get isBuiltinFormat(): boolean {
    return findBuiltinFormat(this.settings.format) !== undefined;
  }

  get isWaitingForDriver(): boolean {
    return this.host.driver?.hasJob === false;
  }

  /** The S3 credentials are associated with the input, so they persist across format changes. */
  private get credentialsChoice(): S3CredentialsConf | undefined {
    const hasProfiles = getStoreProviders(this.host.getInputUris()).some((provider) => provider.hasProfiles);
    return hasProfiles ? getCredentialsChoice(this.settings.conf) : undefined;
  }

  postState(): void {
    const { uris, task, taskFormat } = this.input;
    const { settings, host } = this;
    const isDetecting = this.pendingDetection && true;
    host.postMessage({
      type: 'state',
      state: { version: 1, uris, settings, task, taskFormat, isDetecting, driver: host.driver?.storedState },
    });
  }

  private loadSavedSettings(
    format: string | undefined,
    credentialsChoice: S3CredentialsConf | undefined,
  ): PanelSettings {
    const settings = this.host.savedOptions.load(format);
    return { ...settings, conf: withCredentialsChoice(settings.conf, credentialsChoice) };
  }

  /** Returns the settings that a switch to `format` would apply. */
  getSettingsForFormat(format: string): PanelSettings {
    const switchedSettings = this.host.savedOptions.switchFormat(this.settings.format, {
      ...this.settings,
      format,
    });
    const settings = {
      ...switchedSettings,
      conf: withCredentialsChoice(switchedSettings.conf, this.credentialsChoice),
    };
    return getFormatFamily(format).hasInputFormat
      ? settings
      : { ...settings, jvm: undefined, mapper: undefined };
  }

  /** Removes from a job's `conf` the properties that the VS Code store settings added. */
  removeStoreDefaults(conf: Conf): Conf {
    const defaults = this.host.getStoreDefaults(this.settings.conf);
    return Object.fromEntries(Object.entries(conf).filter(([key]) => !Object.hasOwn(defaults, key)));
  }

  /**
   * Applies `credentialsChoice` and reloads. Pending format detection continues, because the format of an
   * unreadable input has not been detected yet.
   */
  setCredentials(credentialsChoice: S3CredentialsConf): Promise<void> {
    const settings = { ...this.settings, conf: withCredentialsChoice(this.settings.conf, credentialsChoice) };
    this.host.savedOptions.save(settings);
    return this.applySettings(settings, { detect: this.pendingDetection !== undefined, onlySplits: false });
  }

  setFormat(format: string): void {
    if (format !== this.settings.format)
      void this.changeSettings(this.loadSavedSettings(format, this.credentialsChoice));
    else if (this.pendingDetection) void this.applySettings(this.settings);
  }

  private applyMapperChoice(choice: MapperChoice): PanelSettings {
    this.mapperFallback.requiredMapper = choice.mapper;
    this.mapperFallback.clearFailure();
    const isCompatible = !choice.mapper || canHaveMapper(this.settings.format);
    // Without a Mapper project, the driver's project is still required to resolve the driver's format.
    const project = choice.project ?? this.host.driver?.submittedSettings?.project;
    return withMapper(isCompatible ? this.settings : this.getSettingsForFormat(DEFAULT_FORMAT), {
      ...choice,
      project,
    });
  }

  setMapper(choice: MapperChoice): Promise<void> {
    return this.changeSettings(this.applyMapperChoice(choice));
  }

  detectFormat(): void {
    if (!this.isBuiltinFormat || this.detectedFormat === this.settings.format) return;
    this.pendingDetection ??= {};
    void this.load();
  }

  private endDetection(format: string, wasIdentified: boolean): void {
    if (!wasIdentified) this.pendingDetection?.onUndetected?.();
    this.pendingDetection = undefined;
    this.detectedFormat = format;
  }

  /** Shows only the split of `task`, or the entire input if `task` is undefined. */
  showTask(task: LoggedTask | undefined): Promise<void> {
    const { adopted, before } = this.input.taskFormat ?? {};
    const restoresFormat = adopted === this.settings.format;
    this.input = { ...this.input, task, taskFormat: undefined };
    this.resizeQueue.clear();
    return this.applySettings(restoresFormat ? this.getSettingsForFormat(before!) : this.settings, {
      detect: restoresFormat || (task !== undefined && this.isBuiltinFormat),
      onlySplits: false,
    });
  }

  private async applyDetectedFormat({ format, sourceFile, conf, files }: DetectedFormat): Promise<void> {
    if (this.input.task) {
      this.input = { ...this.input, taskFormat: { adopted: format, before: this.settings.format } };
      return this.applySettings(this.getSettingsForFormat(format));
    }
    const { credentialsChoice } = this;
    const mapperChoice = this.pendingDetection?.mapperChoice;
    // If `files` is set, detection selected a different input, which opens in a new panel.
    if (files) return this.host.replaceWithPanel(files, { detect: true, credentialsChoice, mapperChoice });
    const savedSettings =
      format === this.settings.format ? this.settings : this.loadSavedSettings(format, credentialsChoice);
    const detectedSettings = { ...savedSettings, conf: { ...savedSettings.conf, ...conf } };
    const settings = mapperChoice ? withMapper(detectedSettings, mapperChoice) : detectedSettings;
    this.endDetection(format, sourceFile !== undefined);
    this.host.savedOptions.recordLastUsedFormat(
      settings,
      Object.keys({ ...conf, ...credentialsChoice, ...mapperChoice }).length > 0,
    );
    await this.applySettings(settings);
  }

  /** Applies and saves settings that the user has chosen. */
  changeSettings(settings: PanelSettings): Promise<void> {
    // A newly added key is last in `conf`, so it overrides any alias of that key.
    const entries = Object.entries(settings.conf).map(([key, value]) => [toHadoopKey(key), value] as const);
    const normalizedSettings = this.host.hideSecrets({ ...settings, conf: Object.fromEntries(entries) });
    if (!getFormatFamily(normalizedSettings.format).hasInputFormat) delete normalizedSettings.jvm;
    if (!canHaveMapper(normalizedSettings.format)) delete normalizedSettings.mapper;
    this.host.savedOptions.save(normalizedSettings);
    return this.applySettings(normalizedSettings);
  }

  /**
   * Like `changeSettings()`, but a format change also restores the options that were saved for the new
   * format.
   */
  applyEdit(editedSettings: PanelSettings): Promise<void> {
    this.resizeQueue.clear();
    const settings = this.host.savedOptions.applyEdit(this.settings, editedSettings);
    const credentialsChoice = settings.format === this.settings.format ? undefined : this.credentialsChoice;
    return this.changeSettings({
      ...settings,
      conf: withCredentialsChoice(settings.conf, credentialsChoice),
    });
  }

  async resetToDriver(): Promise<void> {
    const submittedSettings = this.host.driver?.submittedSettings;
    if (!submittedSettings) return;
    this.host.savedOptions.clearConfs();
    await this.changeSettings(applyOverrides(this.settings, undefined, submittedSettings));
  }

  private async applySettings(
    settings: PanelSettings,
    options: Pick<LoadOptions, 'detect' | 'onlySplits' | 'reload'> = {},
  ): Promise<void> {
    const previousSettings = this.settings;
    this.settings = settings;
    this.pendingDetection = options.detect ? {} : undefined;
    this.tuningTarget = undefined;
    const hasCodeChanged =
      settings.format !== previousSettings.format || settings.mapper !== previousSettings.mapper;
    const getReaderKey = ({ format, layouts, jvm, mapper, project }: PanelSettings): string =>
      JSON.stringify([format, layouts ?? {}, !jvm, mapper, project]);
    const onlySplits =
      getReaderKey(previousSettings) === getReaderKey(settings) &&
      isSplitOnlyChange(previousSettings.conf, settings.conf);
    if (hasCodeChanged) this.host.onCodeChanged();
    this.postState();
    await this.load({
      reload: hasCodeChanged || options.reload,
      onlySplits: options.onlySplits ?? onlySplits,
    });
  }

  refreshPreview(options: LoadOptions = {}): Promise<void> {
    this.mapperFallback.clearFailure();
    return this.host.driver ? this.runDriver(options) : this.load(options);
  }

  onInputChanged(): void {
    this.inputChangeTimer ??= setTimeout(() => void this.load(), INPUT_CHANGE_DELAY_MS);
  }

  onConfigurationChanged(): Promise<void> {
    this.mapperFallback.clearFailure();
    return this.host.driver?.failure ? this.runDriver() : this.load();
  }

  /**
   * A Mapper may be nested in its driver, so the last job is reloaded with the new code before the driver
   * runs again.
   */
  async onSourceSaved(): Promise<void> {
    const { driver } = this.host;
    driver?.stop();
    driver?.clearCompileErrors();
    const pendingLoad = this.load({ reload: true, isSourceSaved: true });
    if (!driver) return pendingLoad;
    const saveIndex = ++this.saveCount;
    if (driver.hasJob)
      await Promise.race([
        pendingLoad.then(() => waitForDelay(MAPPER_REPLY_DELAY_MS)),
        waitForDelay(MAX_DRIVER_DELAY_MS),
      ]);
    if (saveIndex === this.saveCount && !this.isDisposed) await this.runDriver();
  }

  /** Runs the driver. The input is planned again only if the submitted job has changed or `reload` is set. */
  async runDriver({ reload, fetchHadoop }: LoadOptions = {}): Promise<void> {
    const driver = this.host.driver!;
    const { hasJob: hadJob, submittedSettings: previousJob } = driver;
    const previousFingerprint = driver.getJobFingerprint();
    if (!hadJob) this.host.postMessage({ type: 'loading' });
    if (!(await driver.run(fetchHadoop)) || this.isDisposed) return;
    const { failure } = driver;
    const hasNewJob =
      !failure && (!hadJob || reload === true || driver.getJobFingerprint() !== previousFingerprint);
    this.host.onDriverEnded(hasNewJob);
    if (failure) return this.host.showFailure(failure, false);
    if (!hasNewJob) return;
    const settings = applyOverrides(this.settings, previousJob, driver.submittedSettings!);
    await this.applySettings(settings, { onlySplits: false, reload: reload ?? !hadJob });
  }

  load(options: ControllerLoadOptions = {}): Promise<void> {
    this.lastLoad = this.loadAndShowPreview(options);
    return this.lastLoad;
  }

  /** Resolves once no load is in progress. */
  async waitForLoad(): Promise<void> {
    const { lastLoad } = this;
    await lastLoad;
    if (lastLoad !== this.lastLoad) await this.waitForLoad();
  }

  private async loadAndShowPreview({ isSourceSaved, ...options }: ControllerLoadOptions): Promise<void> {
    const { host, tuningTarget } = this;
    const onlySplits = options.onlySplits === true && !this.inputChangeTimer;
    host.onInvalidated(onlySplits);
    clearTimeout(this.inputChangeTimer);
    this.inputChangeTimer = undefined;
    // With a built-in format, the saved source is a Mapper or a driver.
    this.isAuditPending ||= isSourceSaved === true && !this.isBuiltinFormat;
    if (this.isWaitingForDriver) return;
    host.onLoadStarting(this.settings);
    const conf = tuningTarget?.conf ?? this.settings.conf;
    const settings = { ...this.settings, conf: { ...conf, ...host.getStoreDefaults(conf) } };
    const loadJob = (attemptSettings: PanelSettings): Promise<PreviewLoadResult | undefined> =>
      host.loadJob(attemptSettings, {
        ...options,
        onlySplits,
        targetSplitCount: tuningTarget?.splitCount,
        detect: this.pendingDetection !== undefined,
        loggedTask: this.input.task,
      });
    if (options.reload) this.mapperFallback.clearFailure();
    // A driver's Mapper is part of its job.
    const loadResult = await (host.driver
      ? loadJob(settings)
      : this.mapperFallback.loadSettings(settings, loadJob));
    if (!loadResult || this.isDisposed || this.isWaitingForDriver) return;
    if (tuningTarget && tuningTarget === this.tuningTarget) this.endTuning(loadResult);
    if ('detected' in loadResult) return this.applyDetectedFormat(loadResult.detected);
    if ('consent' in loadResult) return host.showConsentPrompt(loadResult);
    if ('failure' in loadResult) {
      if (loadResult.lastValidPreview) this.showPreview(loadResult.lastValidPreview);
      return host.showFailure(loadResult.failure, loadResult.lastValidPreview !== undefined);
    }
    if (this.pendingDetection && !loadResult.preview.generation.signal.aborted) {
      this.endDetection(this.settings.format, false);
      this.postState();
    }
    this.showPreview(loadResult.preview, loadResult);
  }

  private showPreview(preview: DisplayedPreview, loadDetails?: { sources: string[]; output?: string }): void {
    this.host.showPreview(preview, this.mapperFallback.getFailure(this.settings.mapper), loadDetails);
    if (!this.isAuditPending || preview.generation.signal.aborted) return;
    this.isAuditPending = false;
    const { summary, runnableJob } = preview;
    const isSmallAndValid =
      summary.totalBytes <= MAX_EXHAUSTIVE_BYTES && summary.page.rows.every(({ failure }) => !failure);
    if (isSmallAndValid && !runnableJob.job.task && !summary.download) this.host.auditAfterSave(preview);
  }

  /** Applies the split count from "Split into", or the split size from a dragged split boundary. */
  async resizeSplits(target: ResizeTarget): Promise<void> {
    if (!this.input.task) await this.resizeQueue.add(target);
  }

  private async applyResize(target: ResizeTarget): Promise<void> {
    const preview = this.host.getDisplayedPreview();
    if (!preview) return;
    const { summary, counts, runnableJob } = preview;
    const { settings } = this;
    // The summary describes the displayed preview's configuration, but a drag may already have changed
    // `settings`.
    const displayedConf = this.removeStoreDefaults(this.host.hideSecrets(runnableJob.job).conf);
    const conf = isSplitOnlyChange(displayedConf, settings.conf) ? displayedConf : settings.conf;
    if ('count' in target) {
      this.tuningTarget = { splitCount: Math.max(1, target.count), conf };
      return this.load({ onlySplits: true, hasDownloadConsent: getPlanner(summary).readsInput });
    }
    const recordCount = counts?.countedSplitCount === summary.splitCount ? counts.recordCount : undefined;
    await this.changeSettings({
      ...settings,
      conf: getPlanner(summary).getResizedConf(summary, conf, Math.max(1, target.size), recordCount),
    });
  }

  /** Applies the configuration that tuning found to the panel's settings, and saves it. */
  private endTuning(loadResult: PreviewLoadResult): void {
    if ('detected' in loadResult || ('preview' in loadResult && loadResult.preview.generation.signal.aborted))
      return;
    this.tuningTarget = undefined;
    if (!('preview' in loadResult)) return;
    const conf = this.removeStoreDefaults(loadResult.preview.runnableJob.job.conf);
    this.settings = this.host.hideSecrets({ ...this.settings, conf });
    this.host.savedOptions.save(this.settings);
    this.postState();
  }
}
