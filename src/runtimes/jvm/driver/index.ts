// Runs a job's driver in a single-use JVM, and intercepts its job submission.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { type DriverLayer, type FileOperation, mapTargets } from '../../../common/data/file-operations';
import type { Conf, Job, RuntimeOptions } from '../../../common/data/job';
import { toError, toFailure } from '../../../common/errors';
import type { Failure } from '../../../common/failure';
import type { DriverProgram, JobSubmission } from '../../../common/mapreduce/driver';
import { findEmbeddedSecrets } from '../../../common/secrets';
import { getScheme } from '../../../engine/fs/path';
import { Redactor } from '../../../storage/redaction';
import type { RuntimeHooks } from '../../contract/hooks';
import { requireTrust } from '../../create-runtime';
import { ProcessChannel } from '../../process/channel';
import type { ProcessLauncher } from '../../process/launcher';
import { createJvmLauncher } from '../launch';
import { translateDriverFailure, truncateOutput } from './failures';
import { getSubmissionFindings } from './findings';
import { createSubmittedJob, type SubmittedJob } from './submitted-job';

/**
 * Multiplies the reader timeout, as for planning, since a driver is compiled and may read entire files.
 * Bridge.java uses a factor of 5, so it times out first.
 */
const TIMEOUT_FACTOR = 6;
/** The file that SandboxLayer.java saves. */
const SAVED_TREE_NAME = 'layer.ser';

/**
 * The response from DriverRunner.java. If it has neither `submittedJob` nor `failure`, the driver returned
 * without submitting a job.
 */
interface DriverRunResult {
  javaClass: string;
  source?: string;
  sources: string[];
  output?: string;
  /** Every property that the driver has set, in any Configuration. */
  observedConf: Conf;
  submittedJob?: SubmittedJob;
  failure?: Failure;
}

/**
 * Returns the remote URIs in the driver's arguments and in `fs.defaultFS`, which determine the driver's
 * credentials and jars.
 */
export function findRemotePaths({ args }: DriverProgram, conf: Conf): string[] {
  const tokens = [...args.flatMap((token) => token.split(/[,=]/)), conf['fs.defaultFS'] ?? ''];
  return tokens.filter((token) => token.includes('://') && getScheme(token) !== undefined);
}

async function requestDriverRun(
  { program, args, overrides = {} }: DriverProgram,
  launcher: ProcessLauncher,
  job: Job,
  runtimeOptions: RuntimeOptions,
  redactor: Redactor,
  operations: FileOperation[],
): Promise<DriverRunResult> {
  const runtimeFields = await launcher.getRuntimeSpecificFields(job);
  redactor.addJobSecrets(runtimeFields.credentials?.s3a ?? {});
  const timeoutMs = runtimeOptions.debug ? 0 : Math.ceil(1000 * runtimeOptions.timeoutSeconds);
  const channel = new ProcessChannel(await launcher.launch(job), (reportedOperations) =>
    reportedOperations.forEach((operation) => operations.push(operation)),
  );
  try {
    const request = {
      op: 'driver',
      program,
      args,
      conf: job.conf,
      overrides,
      timeoutMs,
      ...runtimeFields,
    } as const;
    return (await channel.sendRequest<DriverRunResult>(request, TIMEOUT_FACTOR * timeoutMs)).header;
  } catch (error) {
    const failure = { ...toFailure(error), code: 'process-crashed' };
    return { javaClass: program, sources: [], observedConf: {}, failure };
  } finally {
    channel.end();
  }
}

/** Returns the driver's sandbox layer, or undefined if none was saved because the driver changed no file. */
function findDriverLayer(directory: string, { isInputChanged }: SubmittedJob): DriverLayer | undefined {
  const treeFile = path.join(directory, SAVED_TREE_NAME);
  if (!fs.existsSync(treeFile)) return undefined;
  // The tree names each new file by its path in `directory`, so runs that wrote content never compare equal.
  const fingerprint = createHash('sha256').update(fs.readFileSync(treeFile)).digest('hex');
  return { directory, fingerprint, isInputChanged };
}

/**
 * Runs a driver up to its first submission. `conf` contains the properties that the site XML files would
 * supply. The driver's writes go to `sandboxDirectory`, which the caller must retain for as long as it reads
 * the job.
 */
export async function runDriver(
  driver: DriverProgram,
  conf: Conf,
  runtimeOptions: RuntimeOptions,
  hooks: RuntimeHooks,
  sandboxDirectory: string,
): Promise<JobSubmission> {
  requireTrust(runtimeOptions);
  const siteConf = { ...conf, ...driver.overrides };
  const redactor = new Redactor(siteConf, runtimeOptions);
  redactor.addSecrets(driver.args.flatMap((argument) => findEmbeddedSecrets(argument)));
  try {
    // The launcher locates the project from the job's `format` file, so pass the driver as `format`.
    const driverJob: Job = {
      format: driver.program,
      paths: findRemotePaths(driver, siteConf),
      conf: siteConf,
    };
    const launcher = await createJvmLauncher(
      driverJob,
      { ...runtimeOptions, sparkMaster: undefined },
      hooks,
      {
        sandboxDirectory,
      },
    );
    const operations: FileOperation[] = [];
    const result = await requestDriverRun(driver, launcher, driverJob, runtimeOptions, redactor, operations);
    const { javaClass, source, sources, submittedJob } = result;
    redactor.addJobSecrets(result.observedConf);
    redactor.addJobSecrets(submittedJob?.conf ?? {});
    hooks.onFileOperations?.(mapTargets(operations, (target) => redactor.redactText(target)));
    // Redact before truncating, because a truncated secret would no longer be recognized.
    const output = result.output && truncateOutput(redactor.redactText(result.output));
    if (!submittedJob) {
      const { trace, ...failure } = translateDriverFailure(result.failure, output, launcher, runtimeOptions);
      throw toError({ ...failure, ...(runtimeOptions.verbose && trace && { trace }) });
    }
    const job = createSubmittedJob(submittedJob, source, driver.overrides);
    const layer = findDriverLayer(sandboxDirectory, submittedJob);
    const findings = redactor.redactData(getSubmissionFindings(submittedJob));
    return { job, javaClass, jobName: submittedJob.jobName, layer, sources, output, findings };
  } catch (error) {
    throw redactor.redactError(error);
  }
}
