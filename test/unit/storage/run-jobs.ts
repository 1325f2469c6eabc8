// A child process that runs each job that it receives. A job blocks its thread, so it cannot run on the same
// thread as the mock server that it reads from.
import type { WebHdfsCredentials, Job } from '../../../src/common/data/job';
import { loadTranslationsFromEnvironment } from '../../../src/platform/language';
import { getValues, runJob } from '../../support/jobs';

loadTranslationsFromEnvironment();
process.on('message', async ({ job, webhdfs }: { job: Job; webhdfs?: WebHdfsCredentials }) => {
  const result = await runJob(job, { webhdfs });
  process.send!({ values: getValues(result), failure: result.failure });
});
process.on('disconnect', () => process.exit());
