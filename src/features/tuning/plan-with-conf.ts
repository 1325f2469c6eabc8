import type { Conf } from '../../common/data/job';
import type { PlannedJob } from '../../runtimes/contract/runtime';

/** Plans the same job with another configuration, on the same listing and without reloading its code. */
export function planJobWithConf({ runtime, job, options }: PlannedJob, conf: Conf): Promise<PlannedJob> {
  return runtime.planJob({ ...job, conf }, { ...options, reload: false });
}
