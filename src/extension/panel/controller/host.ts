// The interfaces that a `PreviewController` depends on.
import type { ConsentResult } from '../../../common/consent';
import type { Conf } from '../../../common/data/job';
import type { PreviewCounts, PreviewSummary } from '../../../common/data/preview';
import type { Failure } from '../../../common/failure';
import type { Generation } from '../../../common/generation';
import type {
  LoggedTask,
  PanelSettings,
  StoredDriver,
  LoggedTaskFormat,
  MessageToWebview,
} from '../../../common/protocol/messages';
import type { DetectedFormat } from '../../../features/detection/detect-format';
import type { RunnableJob } from '../../../worker/background-jobs';
import type { InitialPanelSettings } from '../../services';
import type { SavedOptions } from '../saved-options';

/**
 * The engine plans synchronously, so a worker that has been planning for longer than this is restarted
 * instead of awaited.
 */
export const MAX_PLANNING_MS = 1500;

export interface LoadOptions {
  reload?: boolean;
  fetchHadoop?: boolean;
  detect?: boolean;
  /** Whether only the splits change, so that the input and its records are still valid. */
  onlySplits?: boolean;
  /** Requests the configuration that produces this number of evenly sized splits. */
  targetSplitCount?: number;
  loggedTask?: LoggedTask;
  /** Whether the user has consented to the downloads that this load requires. */
  hasDownloadConsent?: boolean;
}

/** The extension host's state for the preview that is displayed. */
export interface DisplayedPreview {
  generation: Generation;
  runnableJob: RunnableJob;
  summary: PreviewSummary;
  javaClass?: string;
  counts?: PreviewCounts;
}

export type PreviewLoadResult =
  | { preview: DisplayedPreview; sources: string[]; output?: string }
  | { detected: DetectedFormat }
  | ConsentResult
  /** `lastValidPreview` is the preview for the last valid settings. */
  | { failure: Failure; lastValidPreview?: DisplayedPreview };

/** The input of a panel. */
export interface PreviewInput {
  /** Empty in a driver's panel. */
  uris: string[];
  /** Set while only this task's split is shown. */
  task?: LoggedTask;
  /** The format that the task's log line selected, and the format that was selected before. */
  taskFormat?: LoggedTaskFormat;
  /** Set if the paths and the settings come from a driver's job. */
  driver?: StoredDriver;
}

/** The driver that supplies a panel's job. */
export interface DriverHandle {
  readonly hasJob: boolean;
  readonly submittedSettings?: PanelSettings;
  readonly failure?: Failure;
  readonly storedState: StoredDriver;
  /** Returns a string that changes whenever the submitted job, its paths or its sandbox change. */
  getJobFingerprint(): string;
  /** Runs the driver. Returns false if a later run has superseded this run. */
  run(fetchHadoop?: boolean): Promise<boolean>;
  stop(): void;
  clearCompileErrors(): void;
}

/** The controller's interface to VS Code and to the worker process. */
export interface PreviewHost {
  readonly driver?: DriverHandle;
  readonly savedOptions: SavedOptions;
  /** Returns the current input addresses. In a driver's panel, these are the inputs of the submitted job. */
  getInputUris(): string[];
  getDisplayedPreview(): DisplayedPreview | undefined;
  /** Returns the properties that the VS Code store settings add to `conf`. */
  getStoreDefaults(conf: Conf): Conf;
  /** Replaces each secret with a reference to the secret storage. */
  hideSecrets<Settings extends { conf: Conf }>(settings: Settings): Settings;
  /** Loads the job in a new generation. Returns undefined if a later generation has superseded the load. */
  loadJob(settings: PanelSettings, options: LoadOptions): Promise<PreviewLoadResult | undefined>;
  postMessage(message: MessageToWebview): void;
  /** Prompts for consent to the downloads that tuning the split count requires. */
  confirmTuningDownload(): Promise<boolean>;
  /** Opens `files` in a new panel, and closes this panel. */
  replaceWithPanel(files: string[], initialSettings: InitialPanelSettings): Promise<void>;
  /** Called when the format or the Mapper has changed. */
  onCodeChanged(): void;
  /**
   * Called when the previous load's results become obsolete. If `onlySplits` is true, its records remain
   * valid.
   */
  onInvalidated(onlySplits: boolean): void;
  onLoadStarting(settings: PanelSettings): void;
  /** Called when a driver run has ended. `hasNewJob` is true if the submitted job is about to be loaded. */
  onDriverEnded(hasNewJob: boolean): void;
  /**
   * `mapperFailure` is the reason that the Mapper was skipped. `loadDetails` is undefined for a preview of
   * earlier settings.
   */
  showPreview(
    preview: DisplayedPreview,
    mapperFailure: Failure | undefined,
    loadDetails?: { sources: string[]; output?: string },
  ): void;
  /** `isPreviewRetained` means that the preview for the last valid settings is still displayed. */
  showFailure(failure: Failure, isPreviewRetained: boolean): void;
  /** No preview is displayed until the user consents to the download. */
  showConsentPrompt(result: ConsentResult): void;
  auditAfterSave(preview: DisplayedPreview): void;
}
