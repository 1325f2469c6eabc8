import type { Job, RuntimeOptions } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import type { Failure } from '../../common/failure';
import type { RuntimeHooks } from '../contract/hooks';
import { AbortableResource } from '../contract/abortable-resource';
import type { InputFiles, JobReader, PlannedJob, PlanOptions, Runtime } from '../contract/runtime';
import type { ProcessLauncher } from './launcher';
import { createProcessInputFiles, ProcessPlannedJob } from './planned-job';
import { ReaderProcess } from './reader-process';

/** Runs a format in a separate process, which is restarted when needed. */
export class ProcessRuntime extends AbortableResource implements Runtime {
  private readonly process: ReaderProcess;

  constructor(
    protected readonly launcher: ProcessLauncher,
    readonly options: RuntimeOptions,
    readonly hooks: RuntimeHooks,
  ) {
    super();
    this.process = new ReaderProcess(launcher, options, hooks);
  }

  /**
   * Wraps a request that lists the input of `job`. A subclass may replace the request's error with a more
   * specific error.
   */
  protected diagnoseListingErrors<Result>(_job: Job, request: Promise<Result>): Promise<Result> {
    return request;
  }

  protected completePlan(_job: Job, plan: SplitPlan): SplitPlan {
    return this.launcher.completePlan?.(plan) ?? plan;
  }

  protected diagnoseFailure(failure: Failure, _plannedJob: JobReader): Promise<Failure> {
    return Promise.resolve(failure);
  }

  async planJob(job: Job, options: PlanOptions = {}): Promise<PlannedJob> {
    const { process } = this;
    const handle = process.createHandle('plan', job, options);
    try {
      const basePlan = await this.diagnoseListingErrors(
        job,
        process.loadJob<SplitPlan>(handle, options.reload === true),
      );
      handle.throwIfDisposed();
      const plan = this.completePlan(job, process.redactOutput(basePlan));
      return new ProcessPlannedJob(this, options, plan, process, handle, this.diagnoseFailure.bind(this));
    } catch (error) {
      handle.dispose();
      throw error;
    }
  }

  openInputFiles(job: Job, options: PlanOptions = {}): InputFiles & Disposable {
    const handle = this.process.createHandle('openFiles', job, options);
    const inputFiles = createProcessInputFiles(this.process, handle);
    return {
      ...inputFiles,
      listFiles: (request) => this.diagnoseListingErrors(job, inputFiles.listFiles(request)),
      [Symbol.dispose]: () => handle.dispose(),
    };
  }

  protected releaseResources(): void {
    this.process.close();
  }
}
