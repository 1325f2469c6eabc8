import pLimit from 'p-limit';
import { type FileOperation, mapTargets } from '../../common/data/file-operations';
import type { Job, RuntimeOptions } from '../../common/data/job';
import { CancelledError, InputError, toFailure } from '../../common/errors';
import type { Failure } from '../../common/failure';
import { Redactor } from '../../storage/redaction';
import type { RuntimeHooks } from '../contract/hooks';
import { AbortableResource } from '../contract/abortable-resource';
import type { PlanOptions } from '../contract/runtime';
import { ProcessChannel, ProcessEndedError } from './channel';
import type { ProtocolFrame, JobRequest, LoadJobRequest, ProcessRequest } from './frames';
import type { ProcessLauncher } from './launcher';
import { getDefaultReaderHint } from './reader-errors';

/**
 * Loading may compile, and planning may read whole files, so both use this multiple of the reader timeout.
 */
export const PLAN_TIMEOUT_FACTOR = 6;
/** The maximum time for which a disposed job's request may delay a new plan before the process is killed. */
const STALE_JOB_TIMEOUT_MS = 500;

/**
 * A job that is loaded in the reader's process under an id. The job is loaded again if the process is
 * restarted.
 */
export class JobHandle extends AbortableResource {
  /** The channel of the process that has loaded this job. */
  channel?: ProcessChannel;

  constructor(
    private readonly process: ReaderProcess,
    readonly request: LoadJobRequest,
    signal?: AbortSignal,
  ) {
    super(signal);
  }

  protected releaseResources(): void {
    this.process.unloadJob(this);
  }
}

/**
 * The separate process that runs a user's format, which isolates infinite loops and crashes. The process
 * serves one request at a time.
 */
export class ReaderProcess {
  readonly timeoutMs: number;
  private channel?: ProcessChannel;
  private nextJobId = 0;
  private isClosed = false;
  /** The job whose request is in progress. Unset during a load request. */
  private activeJob?: JobHandle;
  private readonly enqueueRequest = pLimit(1);
  private readonly redactor = new Redactor();

  constructor(
    private readonly launcher: ProcessLauncher,
    private readonly options: RuntimeOptions,
    private readonly hooks: RuntimeHooks,
  ) {
    this.timeoutMs = options.debug ? 0 : Math.ceil(1000 * options.timeoutSeconds);
  }

  translateFailure(failure: Failure): Failure {
    // End the process, which a stopped reader may have left in an inconsistent state.
    if (failure.kind === 'stopped' && !failure.endless) this.channel?.end();
    const { trace, ...explainedFailure } = this.launcher.translateFailure?.(failure) ?? failure;
    return this.redactor.redactData({
      ...explainedFailure,
      remedy: explainedFailure.remedy ?? getDefaultReaderHint(explainedFailure),
      ...(this.options.verbose && trace && { trace }),
    });
  }

  /** Redacts `response.output`, since Hadoop's client can log its requests, including tokens. */
  redactOutput<Response extends { output?: string }>(response: Response): Response {
    return response.output ? { ...response, output: this.redactor.redactText(response.output) } : response;
  }

  /**
   * Creates a handle for `job`. Nothing is sent to the process until `loadJob` or `sendRequest` is called.
   */
  createHandle(op: LoadJobRequest['op'], job: Job, { signal, listingId }: PlanOptions): JobHandle {
    const { snapshots = {}, driverLayer } = this.options;
    const { timeoutMs } = this;
    const jobId = this.nextJobId++;
    return new JobHandle(
      this,
      {
        op,
        jobId,
        job,
        reload: false,
        listingId,
        timeoutMs,
        snapshots,
        driverLayerDirectory: driverLayer?.directory,
      },
      signal,
    );
  }

  private async sendChannelRequest<Result>(
    request: ProcessRequest,
    timeoutMs: number,
  ): Promise<ProtocolFrame<Result>> {
    try {
      return await this.channel!.sendRequest<Result>(request, timeoutMs);
    } catch (error) {
      const { message, ...details } = this.translateFailure(toFailure(error));
      throw new (error instanceof ProcessEndedError ? ProcessEndedError : InputError)(message, details);
    }
  }

  private reportFileOperations(operations: FileOperation[]): void {
    this.hooks.onFileOperations?.(
      mapTargets(operations, (target) =>
        this.redactor.redactText(this.launcher.formatPath?.(target) ?? target),
      ),
    );
  }

  private async startProcessAndLoadJob<Result>(handle: JobHandle, reload: boolean): Promise<Result> {
    const { launcher } = this;
    const { request } = handle;
    this.redactor.addJobSecrets(request.job.conf, this.options);
    if ((reload && launcher.isStale?.()) || launcher.isIncompatibleWith?.(request.job)) this.channel?.end();
    if (!this.channel?.isAlive && !this.isClosed)
      this.channel = new ProcessChannel(
        await launcher.launch(request.job),
        this.reportFileOperations.bind(this),
      );
    if (this.isClosed) {
      this.channel?.end();
      throw new CancelledError();
    }
    const job = launcher.translateJob?.(request.job) ?? request.job;
    const runtimeFields = await launcher.getRuntimeSpecificFields(job);
    this.redactor.addJobSecrets(runtimeFields.credentials?.s3a ?? {});
    const { header } = await this.sendChannelRequest<Result>(
      { ...request, job, reload, ...runtimeFields },
      PLAN_TIMEOUT_FACTOR * this.timeoutMs,
    );
    handle.channel = this.channel;
    return header;
  }

  loadJob<Result>(handle: JobHandle, reload: boolean): Promise<Result> {
    // A reader that hangs in a disposed job must not block the new job, whose code may contain the fix.
    const timer = setInterval(() => this.activeJob?.isDisposed && this.channel?.end(), STALE_JOB_TIMEOUT_MS);
    return this.enqueueRequest(() => {
      clearInterval(timer);
      // A reload must happen even for a disposed job, since the next job may rely on the reloaded code.
      if (!reload) handle.throwIfDisposed();
      return this.startProcessAndLoadJob<Result>(handle, reload);
    });
  }

  /** Sends `request`, after loading the job if the running process has not loaded it. */
  sendRequest<Result>(
    handle: JobHandle,
    request: JobRequest,
    timeoutMs = this.timeoutMs,
  ): Promise<ProtocolFrame<Result>> {
    return this.enqueueRequest(async () => {
      handle.throwIfDisposed();
      if (!handle.channel?.isAlive) await this.startProcessAndLoadJob(handle, false);
      return this.sendJobRequest<Result>(handle, request, timeoutMs);
    });
  }

  private async sendJobRequest<Result>(
    handle: JobHandle,
    request: JobRequest,
    timeoutMs: number,
  ): Promise<ProtocolFrame<Result>> {
    this.activeJob = handle;
    try {
      return await this.sendChannelRequest<Result>({ ...request, jobId: handle.request.jobId }, timeoutMs);
    } finally {
      this.activeJob = undefined;
    }
  }

  unloadJob(handle: JobHandle): void {
    // An error is ignored: if the process has ended, the job is already unloaded.
    this.enqueueRequest(async () => {
      if (handle.channel?.isAlive) await this.sendJobRequest(handle, { op: 'dispose' }, this.timeoutMs);
    }).catch(() => undefined);
  }

  close(): void {
    this.isClosed = true;
    this.channel?.end();
  }
}
