import type { Conf, RuntimeOptions } from '../common/data/job';
import type { DriverProgram, JobSubmission } from '../common/mapreduce/driver';
import type { RuntimeHooks } from '../runtimes/contract/hooks';

export interface RunDriverRequest {
  driver: DriverProgram;
  conf: Conf;
  runtimeOptions: RuntimeOptions;
  sandboxDirectory: string;
  fetchHadoop?: boolean;
}

export async function executeDriver(request: RunDriverRequest, hooks: RuntimeHooks): Promise<JobSubmission> {
  const { driver, conf, runtimeOptions, sandboxDirectory, fetchHadoop } = request;
  const { runDriver } = await import('../runtimes/jvm/driver');
  return runDriver(driver, conf, runtimeOptions, { ...hooks, fetchHadoop }, sandboxDirectory);
}
