import { setImmediate as nextTurn } from 'node:timers/promises';
import { ConsentRequiredError, type ConsentResult } from '../common/consent';
import type { Finding } from '../common/data/findings';
import type { Conf, Job, RuntimeOptions } from '../common/data/job';
import type { PreviewQueryRequest, PreviewSummary } from '../common/data/preview';
import type { AlternativePlanSummary } from '../common/data/tuning';
import { toError, toFailure } from '../common/errors';
import type { Failure } from '../common/failure';
import { type Generation, GenerationSequence } from '../common/generation';
import type { LoggedTask, WorkerEvent } from '../common/protocol/messages';
import { isSourceFile } from '../engine/registry/configured-format';
import { findBuiltinFormat } from '../engine/registry/formats';
import { type DetectedFormat, planJobOrDetectFormat } from '../features/detection/detect-format';
import { MAX_COMPARED_RECORDS, compareRecords, type RecordSample } from '../features/preview/changes';
import { DownloadLimiter } from '../features/preview/downloads/limiter';
import { requirePlanningConsent } from '../features/preview/downloads/planning';
import { Preview } from '../features/preview/preview';
import { resolveTask } from '../features/task-log/resolve-task';
import { planAlternatives } from '../features/tuning/alternatives';
import { tuneSplitCount } from '../features/tuning/tune-split-count';
import type { RuntimeHooks } from '../runtimes/contract/hooks';
import type { PlannedJob, Runtime } from '../runtimes/contract/runtime';
import { checkRuntimeSupport, createRuntime, getRuntimeKind } from '../runtimes/create-runtime';
import { getStoreProviders } from '../storage/registry';

export interface OpenPreviewRequest {
  job: Job;
  runtimeOptions: RuntimeOptions;
  /** The id of the generation that this request begins. */
  generation: number;
  /** Reloads the reader, because its source files may have changed. */
  reload: boolean;
  fetchHadoop?: boolean;
  /** Detects the format from the input files, because `job.format` is provisional. */
  detect?: boolean;
  /** The cached listing of the input is reused while this id is unchanged. */
  listingId?: string;
  /** If set, the configuration is first tuned to produce this many evenly sized splits. */
  targetSplitCount?: number;
  /** If set, only this task's split is read, from the job's files that match the logged paths. */
  loggedTask?: LoggedTask;
  /** True if the user has consented to the downloads that the plan and the first records need. */
  hasDownloadConsent?: boolean;
}

export type OpenPreviewResult =
  | { summary: PreviewSummary; job: Job; sources: string[]; javaClass?: string; output?: string }
  | { failure: Failure; previousPreview?: { summary: PreviewSummary; job: Job } }
  /** No preview was opened: the caller must repeat the request with the detected format. */
  | { detected: DetectedFormat }
  | ConsentResult
  | { superseded: true };

/**
 * The state of one panel in the worker process. A new job supersedes the previous job, and reuses the process
 * that runs the user's code.
 */
export class PreviewSession {
  private readonly generations = new GenerationSequence();
  /** The current runtime. `id` encodes every option whose change requires a new runtime. */
  private currentRuntime?: { id: string; options: RuntimeOptions; runtime: Promise<Runtime> };
  private preview?: Preview;
  /** The download limiter of `preview`. */
  private limiter?: DownloadLimiter;

  private lastValidJob?: Job;
  /** The first records from the last successfully loaded reader, to compare with the records after a save. */
  private baseline?: { job: string; sample: RecordSample };

  constructor(
    private readonly hooks: RuntimeHooks,
    private readonly emitEvent: (event: WorkerEvent) => void,
  ) {}

  private getRuntime({ job, runtimeOptions, fetchHadoop }: OpenPreviewRequest): Promise<Runtime> {
    const kind = getRuntimeKind(job);
    const id = JSON.stringify([
      kind,
      kind === 'jvm' && !findBuiltinFormat(job.format) && job.format,
      // The class path depends on the project of the Mapper or the driver.
      kind === 'jvm' && [job.mapper, job.project],
      kind === 'jvm' &&
        getStoreProviders(job.paths)
          .filter(({ needsExtraJars }) => needsExtraJars)
          .map(({ schemes }) => schemes),
      {
        ...runtimeOptions,
        snapshots: undefined,
        driverLayer: runtimeOptions.driverLayer?.isInputChanged === true,
      },
    ]);
    if (this.currentRuntime?.id === id) {
      this.currentRuntime.options.snapshots = runtimeOptions.snapshots;
      this.currentRuntime.options.driverLayer = runtimeOptions.driverLayer;
      return this.currentRuntime.runtime;
    }
    this.disposeRuntime();
    const runtime = createRuntime(job, runtimeOptions, { ...this.hooks, fetchHadoop });
    this.currentRuntime = { id, options: runtimeOptions, runtime };
    runtime.catch(() => {
      if (this.currentRuntime?.runtime === runtime) this.currentRuntime = undefined;
    });
    return runtime;
  }

  /**
   * Plans the requested job, or detects that it needs another format. The plan is valid until the next
   * generation begins.
   */
  private async planRequestOrDetectFormat(
    request: OpenPreviewRequest,
    { signal }: Generation,
  ): ReturnType<typeof planJobOrDetectFormat> {
    const { job, reload, listingId } = request;
    const runtime = await this.getRuntime(request);
    signal.throwIfAborted();
    const options = { signal, reload, listingId };
    if (!request.hasDownloadConsent) await requirePlanningConsent(runtime, job, options);
    return request.detect
      ? planJobOrDetectFormat(runtime, job, options)
      : { plannedJob: await runtime.planJob(job, options) };
  }

  private async createPreview(
    initialPlannedJob: PlannedJob,
    generation: Generation,
    targetSplitCount?: number,
  ): Promise<Preview> {
    const { plannedJob, tuningResult } =
      targetSplitCount === undefined
        ? { plannedJob: initialPlannedJob, tuningResult: undefined }
        : await tuneSplitCount(initialPlannedJob, targetSplitCount);
    generation.signal.throwIfAborted();
    const limiter = new DownloadLimiter(() => preview.downloads);
    const preview: Preview = new Preview(plannedJob, generation, limiter);
    preview.tuningResult = tuningResult;
    this.preview = preview;
    this.limiter = limiter;
    return preview;
  }

  /** Reads the first page without the download limit, and extends the consent to the splits of its rows. */
  private async createSummaryWithConsent(preview: Preview): Promise<PreviewSummary> {
    preview.generation.signal.throwIfAborted();
    const limiter = this.limiter!;
    limiter.isEnabled = false;
    try {
      const summary = await preview.createSummary().catch(async (error: unknown) => {
        if (!(error instanceof ConsentRequiredError)) throw error;
        await preview.queries.download({});
        return preview.createSummary();
      });
      for (const { split } of summary.page.rows) preview.downloads.grantConsent(split);
      return summary;
    } finally {
      limiter.isEnabled = true;
    }
  }

  /**
   * Starts counting after the reply to `open` has been sent. Errors are ignored here, because they recur when
   * the affected records are requested.
   */
  private scheduleRecordCount(preview: Preview): void {
    setImmediate(() => void preview.countRecordsAndReportFindings(this.emitEvent).catch(() => undefined));
  }

  private async markChanges(preview: Preview, reload: boolean): Promise<void> {
    if (preview.plan.sources.length === 0 && !isSourceFile(preview.job.format)) return;
    const [job, sample] = [JSON.stringify(preview.job), await preview.sampleRecords(MAX_COMPARED_RECORDS)];
    if (reload && this.baseline?.job === job) preview.changes = compareRecords(this.baseline.sample, sample);
    this.baseline = { job, sample };
  }

  async open(request: OpenPreviewRequest): Promise<OpenPreviewResult> {
    const generation = this.generations.begin(request.generation);
    const { loggedTask, fetchHadoop } = request;
    if (!loggedTask) return this.openJob(request, generation);
    try {
      const { job, findings } = await resolveTask({ ...request, loggedTask }, { ...this.hooks, fetchHadoop });
      generation.signal.throwIfAborted();
      if (job.format !== request.job.format) return { detected: { format: job.format } };
      return await this.openJob({ ...request, job, detect: false }, generation, findings);
    } catch (error) {
      return generation.signal.aborted ? { superseded: true } : { failure: toFailure(error) };
    }
  }

  private async openJob(
    request: OpenPreviewRequest,
    generation: Generation,
    findings: Finding[] = [],
  ): Promise<OpenPreviewResult> {
    try {
      const planResult = await this.planRequestOrDetectFormat(request, generation);
      if ('detected' in planResult) return planResult;
      const preview = await this.createPreview(planResult.plannedJob, generation, request.targetSplitCount);
      preview.extraFindings = findings;
      await this.markChanges(preview, request.reload);
      const summary = await (request.hasDownloadConsent
        ? this.createSummaryWithConsent(preview)
        : preview.createSummary());
      // If the first row's `failure` has `key` set, report an invalid option rather than corrupt data.
      const failure = summary.page.rows.at(0)?.failure;
      if (failure?.key) throw toError(failure);
      this.lastValidJob = preview.job;
      this.scheduleRecordCount(preview);
      const { sources, buildFiles = [], javaClass, output } = preview.plan;
      return { summary, job: preview.job, sources: [...sources, ...buildFiles], javaClass, output };
    } catch (error) {
      if (generation.signal.aborted) return { superseded: true };
      if (error instanceof ConsentRequiredError) return error.toResult();
      const failure = toFailure(error);
      const previousPreview =
        failure.key === undefined ? undefined : await this.openLastValidJob(request, generation);
      return generation.signal.aborted ? { superseded: true } : { failure, previousPreview };
    }
  }

  /**
   * Opens the input of `failedRequest` with `lastValidJob`. Returns undefined if that job has another format
   * or Mapper, or fails to open.
   */
  private async openLastValidJob(
    failedRequest: OpenPreviewRequest,
    generation: Generation,
  ): Promise<{ summary: PreviewSummary; job: Job } | undefined> {
    // Records from a different format or Mapper would be mistaken for those of the requested job.
    if (
      this.lastValidJob?.format !== failedRequest.job.format ||
      this.lastValidJob.mapper !== failedRequest.job.mapper
    )
      return undefined;
    const job = { ...this.lastValidJob, paths: failedRequest.job.paths, task: failedRequest.job.task };
    try {
      this.preview?.plannedJob.dispose();
      const planResult = await this.planRequestOrDetectFormat(
        { ...failedRequest, job, reload: false, detect: false },
        generation,
      );
      if ('detected' in planResult) return undefined;
      const preview = await this.createPreview(planResult.plannedJob, generation);
      const summary = await preview.createSummary();
      this.scheduleRecordCount(preview);
      return { summary, job };
    } catch {
      return undefined;
    }
  }

  /**
   * Plans the alternatives with the preview's cached listing, but on separate runtimes, because the preview's
   * JVM may be busy.
   */
  private async planAlternatives(
    { job, runtimeOptions, options }: PlannedJob,
    confByFormat?: Record<string, Conf>,
  ): Promise<AlternativePlanSummary[]> {
    const planOptions = { ...options, reload: false };
    const runtimes = new Map<string, Runtime>();
    const planJob = async (alternative: Job): Promise<PlannedJob> => {
      await nextTurn(undefined, { signal: options.signal });
      checkRuntimeSupport(alternative, runtimeOptions);
      const kind = getRuntimeKind(alternative);
      const runtime =
        runtimes.get(kind) ??
        (await createRuntime(alternative, runtimeOptions, { onFileOperations: this.hooks.onFileOperations }));
      runtimes.set(kind, runtime);
      await requirePlanningConsent(runtime, alternative, planOptions);
      return runtime.planJob(alternative, planOptions);
    };
    try {
      const alternatives = await planAlternatives(
        { ...job, task: undefined, mapper: undefined },
        planJob,
        confByFormat,
      );
      options.signal?.throwIfAborted();
      return alternatives;
    } finally {
      for (const runtime of runtimes.values()) runtime.dispose();
    }
  }

  /**
   * Runs `query` on the preview. Returns undefined if `generation` has been superseded, and a `ConsentResult`
   * if the query needs a download. `confByFormat` has the formats and configurations that an `alternatives`
   * query compares.
   */
  async runQuery(
    generation: number,
    query: PreviewQueryRequest,
    confByFormat?: Record<string, Conf>,
  ): Promise<unknown> {
    const { preview } = this;
    const { name, args } = query;
    if (preview?.generation.id !== generation) return undefined;
    this.limiter?.recordQuery(query);
    try {
      if (name === 'alternatives') return await this.planAlternatives(preview.plannedJob, confByFormat);
      return await (preview.queries[name] as (...queryArgs: unknown[]) => Promise<unknown>)(...args);
    } catch (error) {
      if (preview.generation.signal.aborted) return undefined;
      if (error instanceof ConsentRequiredError) return error.toResult();
      throw error;
    }
  }

  private disposeRuntime(): void {
    this.currentRuntime?.runtime.then(
      (runtime) => runtime.dispose(),
      () => undefined,
    );
    this.currentRuntime = undefined;
  }

  close(): void {
    this.generations.end();
    this.disposeRuntime();
  }
}
