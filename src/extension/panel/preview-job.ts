import type * as vscode from 'vscode';
import { isConsentResult } from '../../common/consent';
import type { Finding } from '../../common/data/findings';
import type { Conf } from '../../common/data/job';
import type { PreviewQueries, PreviewQueryRequest } from '../../common/data/preview';
import { CancelledError, toFailure } from '../../common/errors';
import { GenerationSequence } from '../../common/generation';
import type { PanelSettings, WorkerEvent } from '../../common/protocol/messages';
import { getRuntimeKind } from '../../runtimes/create-runtime';
import { loadStoredTokens } from '../../storage/providers/webhdfs/stored-tokens';
import { hasClusterScheme } from '../../storage/registry';
import type { RunnableJob } from '../../worker/background-jobs';
import type { WorkerSupervisor, WorkerProcessOptions } from '../../worker/supervisor';
import { createRuntimeOptions, getExtensionSettings } from '../configuration';
import { type ExtensionServices, startWorker } from '../services';
import {
  type DisplayedPreview,
  type PreviewLoadResult,
  type LoadOptions,
  MAX_PLANNING_MS,
} from './controller/host';
import type { PanelInputs } from './panel-inputs';
import type { PanelSandbox } from './panel-sandbox';

/**
 * Runs a query on the displayed preview. Returns undefined if there is no preview, or the query fails or
 * requires consent.
 */
export type PreviewQuery = <Name extends keyof PreviewQueries>(
  name: Name,
  ...args: Parameters<PreviewQueries[Name]>
) => Promise<ReturnType<PreviewQueries[Name]> | undefined>;

/** One panel's job, and the worker process that runs the job. */
export class PreviewJob implements vscode.Disposable {
  displayedPreview?: DisplayedPreview;
  private readonly generations = new GenerationSequence();
  private worker: WorkerSupervisor;
  private planningStartMs?: number;
  private needsReload = false;
  /** Incremented whenever the input must be listed again. */
  private listingVersion = 0;

  constructor(
    private readonly services: ExtensionServices,
    private readonly inputs: PanelInputs,
    private readonly sandbox: PanelSandbox,
    private readonly onEvent: (event: WorkerEvent) => void,
    private readonly onFetched?: WorkerProcessOptions['onFetched'],
  ) {
    this.worker = this.startWorker();
  }

  /** The current generation's signal, which the next load aborts. */
  get signal(): AbortSignal {
    return this.generations.current.signal;
  }

  private startWorker(): WorkerSupervisor {
    return startWorker((event) => {
      const { displayedPreview } = this;
      if ('generation' in event && event.generation !== displayedPreview?.generation.id) return;
      if (displayedPreview && event.type === 'counts') displayedPreview.counts = event.counts;
      if (event.type !== 'findings') return this.onEvent(event);
      this.onEvent({
        ...event,
        findings: event.findings.map((finding) => this.withSecretPlaceholders(finding)),
      });
    }, this.onFetched);
  }

  /**
   * Replaces secrets in the finding's fix with placeholders, because a fix may move a secret to another key.
   */
  private withSecretPlaceholders(finding: Finding): Finding {
    const { fix } = finding;
    if (!fix?.conf) return finding;
    const conf = Object.entries(fix.conf).map(
      ([key, value]) => [key, value && this.services.secrets.getPlaceholder(value)] as const,
    );
    return { ...finding, fix: { ...fix, conf: Object.fromEntries(conf) } };
  }

  private restartUnresponsiveWorker(): void {
    const planningDurationMs = Date.now() - (this.planningStartMs ?? Infinity);
    if (!this.worker.isAlive || planningDurationMs > MAX_PLANNING_MS) this.restartWorker();
  }

  restartWorker(): void {
    this.worker.dispose();
    this.worker = this.startWorker();
    this.planningStartMs = undefined;
  }

  private async createRunnableJob(settings: PanelSettings): Promise<RunnableJob> {
    const { format, conf: confWithPlaceholders, layouts, jvm, mapper, project } = settings;
    const conf = await this.services.secrets.revealSecrets(confWithPlaceholders);
    const { scope, uris } = this.inputs;
    const { paths, snapshots } = await this.inputs.prepareInputs();
    const runtimeOptions = createRuntimeOptions(scope);
    // Use the input URIs, because MultipleInputs has addresses that are not among the job's `paths`.
    const tokens = await loadStoredTokens(this.services.context.secrets, uris.filter(hasClusterScheme));
    const webhdfs = { ...runtimeOptions.webhdfs, tokens };
    const allLayouts = {
      ...getExtensionSettings(scope).get<Record<string, string>>('writables'),
      ...layouts,
    };
    return {
      job: { paths, format, conf, layouts: allLayouts, jvm, mapper, project },
      runtimeOptions: { ...runtimeOptions, ...this.sandbox.runtimeOptions, snapshots, webhdfs },
    };
  }

  /**
   * Loads the job in a new generation. Returns undefined if a later generation has superseded the load and
   * there is no result to display.
   */
  async load(settings: PanelSettings, options: LoadOptions): Promise<PreviewLoadResult | undefined> {
    const { reload, fetchHadoop, detect, onlySplits, targetSplitCount, loggedTask } = options;
    if (!onlySplits) this.listingVersion++;
    const listingId = String(this.listingVersion);
    const generation = this.generations.begin();
    const { signal } = generation;
    this.needsReload ||= reload === true;
    try {
      const runnableJob = await this.createRunnableJob(settings);
      signal.throwIfAborted();
      this.restartUnresponsiveWorker();
      if (getRuntimeKind(runnableJob.job) === 'engine') this.planningStartMs ??= Date.now();
      const openResult = await this.worker.call('open', {
        ...runnableJob,
        generation: generation.id,
        reload: this.needsReload,
        fetchHadoop,
        detect,
        listingId,
        targetSplitCount,
        loggedTask,
        hasDownloadConsent: options.hasDownloadConsent,
      });
      this.planningStartMs = undefined;
      if ('superseded' in openResult) return undefined;
      if ('detected' in openResult) return signal.aborted ? undefined : openResult;
      if (!signal.aborted) this.needsReload = false;
      if ('consent' in openResult) {
        // The input may change before the user consents, so the next load lists the input again.
        if (!signal.aborted) this.listingVersion++;
        return signal.aborted ? undefined : openResult;
      }
      if ('failure' in openResult) {
        signal.throwIfAborted();
        const { failure, previousPreview } = openResult;
        if (!previousPreview) {
          // A stale listing may have caused the failure.
          this.listingVersion++;
          return { failure };
        }
        this.displayedPreview = {
          javaClass: this.displayedPreview?.javaClass,
          generation,
          runnableJob: { ...runnableJob, job: previousPreview.job },
          summary: previousPreview.summary,
        };
        return { failure, lastValidPreview: this.displayedPreview };
      }
      // Display the summary even if its generation is superseded: otherwise a drag would display nothing, and
      // `openResult` contains the worker's last valid summary.
      const { summary, job, javaClass, sources, output } = openResult;
      this.displayedPreview = { generation, runnableJob: { ...runnableJob, job }, summary, javaClass };
      return { preview: this.displayedPreview, sources, output };
    } catch (error) {
      if (signal.aborted || error instanceof CancelledError) return undefined;
      return { failure: toFailure(error) };
    }
  }

  /** Returns undefined if `generation` has been superseded. */
  async sendWorkerQuery(
    generation: number,
    query: PreviewQueryRequest,
    confByFormat?: Record<string, Conf>,
  ): Promise<unknown> {
    try {
      return await this.worker.call('query', generation, query, confByFormat);
    } catch (error) {
      if (error instanceof CancelledError) return undefined;
      throw error;
    }
  }

  readonly queryPreview: PreviewQuery = async (name, ...args) => {
    if (!this.displayedPreview) return undefined;
    const result = await this.sendWorkerQuery(this.displayedPreview.generation.id, {
      name,
      args,
    } as PreviewQueryRequest).catch(() => undefined);
    return (isConsentResult(result) ? undefined : result) as never;
  };

  dispose(): void {
    this.generations.end();
    this.worker.dispose();
  }
}
