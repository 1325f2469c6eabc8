import type { Job } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import type { Failure } from '../../common/failure';
import type { LaunchedProcess } from './channel';
import type { RuntimeSpecificFields } from './frames';

/** Starts the process that runs a format, and supplies the runtime-specific behavior. */
export interface ProcessLauncher {
  /** Starts the process for `job`, which defaults to the job that the launcher was created for. */
  launch(job?: Job): Promise<LaunchedProcess>;
  getRuntimeSpecificFields(job: Job): RuntimeSpecificFields | Promise<RuntimeSpecificFields>;
  /** Returns `plan` with the data that only the launcher has, such as class path findings. */
  completePlan?(plan: SplitPlan): SplitPlan;
  /** Whether the running process must be replaced before the code is reloaded. */
  isStale?(): boolean;
  /** Whether the running process cannot serve this job. */
  isIncompatibleWith?(job: Job): boolean;
  /** Returns the job in the form that is sent to the process. */
  translateJob?(job: Job): Job;
  /** Converts a failure that the process reports to a message for the user. */
  translateFailure?(failure: Failure): Failure;
  /** Returns the display form of a path that the process has reported. */
  formatPath?(path: string): string;
  /** Queries the remote store for the cause of `failure`. Returns undefined if the store is not the cause. */
  diagnoseStoreFailure?(failure: Failure): Promise<Failure | undefined>;
}
