import type { Job, RuntimeOptions } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import { InputError, toError, toFailure } from '../../common/errors';
import type { Failure } from '../../common/failure';
import { withoutUnusedClusterKeys } from '../../engine/conf/cluster';
import { getScheme } from '../../engine/fs/path';
import { findBuiltinFormat, getJavaConf } from '../../engine/registry/formats';
import { JobEnvironment } from '../builtin/files/environment';
import { canBeCausedByInput, diagnoseFailureFromSample } from '../builtin/format-mismatch';
import { diagnosePlanFailure, getPathFindings } from '../builtin/input-failures';
import type { RuntimeHooks } from '../contract/hooks';
import type { JobReader, PlannedJob, PlanOptions } from '../contract/runtime';
import type { ProcessLauncher } from '../process/launcher';
import { ProcessRuntime } from '../process/process-runtime';
import { createOutOfMemoryError } from '../process/reader-errors';
import { checkMapper } from './mapper-checks';

/**
 * Sets `failure.hadoop` to the Java exception, taken from the first line of `message`, so that the exception
 * is retained when a diagnosis replaces the message.
 */
function withJavaException(failure: Failure): Failure {
  const isOutOfMemory = failure.message === createOutOfMemoryError().message;
  return { hadoop: isOutOfMemory ? 'OutOfMemoryError' : failure.message.split('\n')[0], ...failure };
}

function translateJob(launcher: ProcessLauncher, job: Job): Job {
  const javaJob = { ...job, conf: getJavaConf({ ...job, conf: withoutUnusedClusterKeys(job) }) };
  return launcher.translateJob?.(javaJob) ?? javaJob;
}

/** The runtime that runs Hadoop on a JVM. Failures are diagnosed in the same way as the built-in engine. */
export class JvmRuntime extends ProcessRuntime {
  constructor(launcher: ProcessLauncher, options: RuntimeOptions, hooks: RuntimeHooks) {
    super({ ...launcher, translateJob: (job) => translateJob(launcher, job) }, options, hooks);
  }

  /**
   * Returns undefined if the engine may be unable to read the input: the engine may lack credentials for a
   * remote path, and cannot access a driver's sandbox.
   */
  private createEngineEnvironment(job: Job): JobEnvironment | undefined {
    const isHiddenFromEngine = job.paths.some(getScheme) || this.options.driverLayer?.isInputChanged;
    return isHiddenFromEngine ? undefined : new JobEnvironment(job, this.options);
  }

  override async planJob(job: Job, options?: PlanOptions): Promise<PlannedJob> {
    checkMapper(job);
    return super.planJob(job, options);
  }

  protected override async diagnoseListingErrors<Result>(
    job: Job,
    request: Promise<Result>,
  ): Promise<Result> {
    try {
      return await request;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const storeFailure = await this.launcher.diagnoseStoreFailure?.(toFailure(error));
      if (storeFailure) throw toError(storeFailure);
      const environment = this.createEngineEnvironment(job);
      const failure = withJavaException(toFailure(error));
      const explainedFailure = environment ? diagnosePlanFailure(failure, environment) : failure;
      throw explainedFailure === failure ? error : toError(explainedFailure);
    }
  }

  protected override completePlan(job: Job, basePlan: SplitPlan): SplitPlan {
    const plan = super.completePlan(job, basePlan);
    const environment = this.createEngineEnvironment(job);
    const findings = environment ? getPathFindings(environment) : [];
    return findings.length > 0 ? { ...plan, findings: [...(plan.findings ?? []), ...findings] } : plan;
  }

  protected override async diagnoseFailure(
    failure: Failure,
    { job, plan, inputFiles }: JobReader,
  ): Promise<Failure> {
    const storeFailure = await this.launcher.diagnoseStoreFailure?.(failure);
    if (storeFailure) return storeFailure;
    // Only a built-in format is checked for a format mismatch, since a user's format may read any kind of
    // file.
    const file = findBuiltinFormat(job.format) && plan.files.find(({ path }) => path === failure.path);
    const wasInterrupted = failure.kind === 'stopped' && failure.message !== createOutOfMemoryError().message;
    if (!file || wasInterrupted || !canBeCausedByInput(failure)) return failure;
    // If the file cannot be read again, the failure is returned unchanged.
    const sample = await inputFiles.sampleFile(file).catch(() => undefined);
    return (sample && diagnoseFailureFromSample(withJavaException(failure), sample)) ?? failure;
  }
}
