import { spawnSync } from 'node:child_process';
import type { Finding } from '../../src/common/data/findings';
import type { Job, RuntimeOptions } from '../../src/common/data/job';
import { getFieldStart } from '../../src/common/data/records';
import type { SplitInfo } from '../../src/common/data/splits';
import { toFailure } from '../../src/common/errors';
import type { Failure } from '../../src/common/failure';
import { decodeText } from '../../src/engine/writables/text';
import { applyJavaStringDecoding } from '../../src/features/export/encoders/conversions';
import type { RecordEncoder } from '../../src/features/export/encoders/encoder';
import { scanJob } from '../../src/features/scan/scan-job';
import { resolveInputPatterns } from '../../src/platform/paths';
import { BuiltinRuntime } from '../../src/runtimes/builtin/builtin-runtime';
import type { PlannedJob, Runtime } from '../../src/runtimes/contract/runtime';
import { createRuntime } from '../../src/runtimes/create-runtime';
import { CLI, createTempDirectory } from './tools';

export const RUNTIME_OPTIONS: RuntimeOptions = { allowCode: true, timeoutSeconds: 10 };

export function createJobForPaths(
  baseDirectory: string,
  paths: string[],
  format = 'TextInputFormat',
  conf: Record<string, string | number> = {},
): Job {
  return {
    paths: resolveInputPatterns(paths, {}, baseDirectory),
    format,
    conf: Object.fromEntries(Object.entries(conf).map(([key, value]) => [key, String(value)])),
  };
}

/** Writes `content` to a temporary file, and returns a job that reads that file. */
export function createJobForContent(
  content: string | Uint8Array,
  format?: string,
  conf?: Record<string, string | number>,
  name = 'input',
) {
  return createJobForPaths(createTempDirectory({ [name]: content }), [name], format, conf);
}

export async function withRuntime<T>(
  job: Job,
  callback: (runtime: Runtime) => Promise<T>,
  runtimeOptions: Partial<RuntimeOptions> = {},
) {
  using runtime = await createRuntime(job, { ...RUNTIME_OPTIONS, ...runtimeOptions });
  return await callback(runtime);
}

export function withPlannedJob<T>(
  job: Job,
  callback: (plannedJob: PlannedJob) => Promise<T>,
  runtimeOptions?: Partial<RuntimeOptions>,
) {
  return withRuntime(job, async (runtime) => callback(await runtime.planJob(job)), runtimeOptions);
}

export const planBuiltinJob = (job: Job) => new BuiltinRuntime().planJob(job);

export interface JobRunResult {
  splits: SplitInfo[];
  records: { split: number; key: string; value: string; line: Buffer }[];
  failure?: Failure;
  findings: Finding[];
  /** Undefined if planning failed. */
  plannedJob?: PlannedJob;
}

/** Reads a planned job up to its first failure. */
async function readPlannedJob(plannedJob: PlannedJob, { findings = true } = {}) {
  const splits = await plannedJob.getSplits(0, plannedJob.plan.splitCount);
  const result: JobRunResult = { splits, records: [], findings: [] };
  const encoder: RecordEncoder = {
    mode: 'text',
    encode(records) {
      const { split, count, bytes, fieldEnds } = applyJavaStringDecoding(records);
      for (let index = 0; index < count; index++) {
        const [start, tab, end] = [
          getFieldStart(fieldEnds, 2 * index),
          fieldEnds[2 * index],
          fieldEnds[2 * index + 1],
        ];
        result.records.push({
          split,
          key: decodeText(bytes, start, tab),
          value: decodeText(bytes, tab + 1, end),
          line: Buffer.from(bytes.subarray(start, end + 1)),
        });
      }
      return [];
    },
  };
  const scan = scanJob(plannedJob);
  for await (const event of scan.read({ scope: {} }, { encoder }))
    if (event.type === 'splits' && event.isAborted) result.failure = event.failures.at(-1);
  if (findings && result.failure?.kind !== 'stopped')
    result.findings = await scan.collectFindings(
      result.failure
        ? { isFullyRead: false }
        : { isFullyRead: true, totalRecordCount: result.records.length },
    );
  return result;
}

/** Plans and reads `job`. A planning failure is also returned as `failure`. */
export async function readAllRecords(
  runtime: Runtime,
  job: Job,
  options?: { findings?: boolean },
): Promise<JobRunResult> {
  let plannedJob: PlannedJob;
  try {
    plannedJob = await runtime.planJob(job);
  } catch (error) {
    return { splits: [], records: [], findings: [], failure: toFailure(error) };
  }
  // `plannedJob` is not enumerable, so that results can be compared with `deepEqual`.
  return Object.defineProperty(await readPlannedJob(plannedJob, options), 'plannedJob', {
    value: plannedJob,
  });
}

export function runJob(job: Job, runtimeOptions?: Partial<RuntimeOptions>) {
  return withRuntime(job, (runtime) => readAllRecords(runtime, job), runtimeOptions);
}

export const getValues = ({ records }: JobRunResult) => records.map(({ value }) => value);
export const getFindingIds = ({ findings }: JobRunResult) => findings.map(({ id }) => id);

export function runCli(args: string[], options: { cwd?: string; env?: NodeJS.ProcessEnv } = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], {
    ...options,
    env: { ...process.env, ...options.env },
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  return {
    status,
    stdout,
    stderr,
    parseJsonLines: () =>
      stdout
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
  };
}
