// Runs a format in the caller's own process, for users' unit tests.
import type { AuditReport } from '../common/data/audit';
import type { Conf, Job } from '../common/data/job';
import type { SplitInfo } from '../common/data/splits';
import { InputError } from '../common/errors';
import type { FailureDetails } from '../common/failure';
import { withCurrentKeys } from '../engine/conf/keys';
import { JobContext, TaskAttemptContext } from '../engine/mapreduce/context';
import type { InputFormat } from '../engine/mapreduce/input-format';
import { MapperLoop } from '../engine/mapreduce/mapper-loop';
import { isSourceFile } from '../engine/registry/configured-format';
import { findBuiltinFormat } from '../engine/registry/formats';
import { requireSynchronous } from '../engine/validation/synchronous';
import { formatWritable } from '../engine/writables/values';
import { auditJob } from '../features/audit';
import { createSampleWriter, withSampleWriter } from '../features/audit/sample-writer';
import { createTemporaryDirectory } from '../platform/cleanup';
import { resolveInputPatterns, toLiteralPattern } from '../platform/paths';
import { BuiltinRuntime } from '../runtimes/builtin/builtin-runtime';
import { JobEnvironment } from '../runtimes/builtin/files/environment';
import { type LoadedFormat, NO_SANDBOX } from '../runtimes/builtin/loaded-format';
import { describeSplit, getSplitParts } from '../runtimes/builtin/split-info';
import type { Runtime } from '../runtimes/contract/runtime';
import { createRuntime, DEFAULT_TIMEOUT_SECONDS, resolveFormat } from '../runtimes/create-runtime';
import { Redactor } from '../storage/redaction';

/** An InputFormat instance, an InputFormat class, or the name of a built-in format. */
export type FormatUnderTest<K = unknown, V = unknown> =
  InputFormat<K, V> | (new () => InputFormat<K, V>) | string;

export interface TestJob {
  /** Files, directories and globs, as on the command line. */
  paths?: string[];
  /** Temporary input files, as content by file name. The files are deleted when the call ends. */
  files?: Record<string, string | Uint8Array>;
  conf?: Record<string, string | number | boolean>;
  layouts?: Record<string, string>;
}

export interface TextRecord {
  split: number;
  key: string;
  value: string;
}

function createFormat<K, V>(format: FormatUnderTest<K, V>): InputFormat<K, V> {
  if (typeof format !== 'string') return typeof format === 'function' ? new format() : format;
  const builtinFormat = findBuiltinFormat(format);
  if (!builtinFormat) throw new InputError(`There is no built-in format named ${format}.`);
  return builtinFormat.registration.createFormat(builtinFormat.api) as InputFormat<K, V>;
}

function prepareTestJob(
  format: FormatUnderTest,
  { paths = [], files = {}, conf = {}, layouts }: TestJob,
): { job: Job; cleanUp: () => void } {
  const entries = Object.entries(files);
  const temporaryDirectory = entries.length > 0 ? createTemporaryDirectory() : undefined;
  const stagedPatterns = entries.map(([name, content]) =>
    toLiteralPattern(createSampleWriter(temporaryDirectory!.path)(name, Buffer.from(content))),
  );
  const jobConf: Conf = withCurrentKeys(Object.entries(conf).map(([key, value]) => [key, String(value)]));
  const jobOptions = { format: typeof format === 'string' ? format : '', conf: jobConf };
  return {
    job: { ...jobOptions, paths: [...resolveInputPatterns(paths, jobOptions), ...stagedPatterns], layouts },
    cleanUp: () => temporaryDirectory?.remove(),
  };
}

function withJobContext<T>(format: FormatUnderTest, testJob: TestJob, action: (context: JobContext) => T): T {
  const { job, cleanUp } = prepareTestJob(format, testJob);
  try {
    return action(new JobContext(new JobEnvironment(job, {}).createConfiguration()));
  } catch (error) {
    throw new Redactor(job.conf).redactError(error);
  } finally {
    cleanUp();
  }
}

export function getSplits(format: FormatUnderTest, job: TestJob): SplitInfo[] {
  return withJobContext(format, job, (context) =>
    requireSynchronous('getSplits', createFormat(format).getSplits(context)).map(describeSplit),
  );
}

/**
 * Calls `map` for every record of every split, like a Mapper's loop. The reader may reuse the key and value
 * objects, so `map` must be synchronous and must copy any data that it retains.
 */
export function forEachRecord<K, V>(
  format: FormatUnderTest<K, V>,
  job: TestJob,
  map: (key: K, value: V, split: number) => void,
): void {
  withJobContext(format, job, (jobContext) => {
    for (const [index, split] of requireSynchronous(
      'getSplits',
      createFormat(format).getSplits(jobContext),
    ).entries()) {
      const context = new TaskAttemptContext(jobContext.getConfiguration().copy());
      const loop = new MapperLoop<K, V>(split, context);
      try {
        loop.open(createFormat(format));
        while (loop.next()) requireSynchronous('map', map(loop.key, loop.value, index));
      } catch (error) {
        throw error instanceof InputError
          ? error.addDetails({ path: getSplitParts(split).at(0)?.path, split: index })
          : error;
      } finally {
        loop.close();
      }
    }
  });
}

/** Returns every record, with its key and value as text. */
export function readRecords(format: FormatUnderTest, job: TestJob): TextRecord[] {
  const records: TextRecord[] = [];
  forEachRecord(format, job, (key, value, split) =>
    records.push({ split, key: formatWritable(key), value: formatWritable(value) }),
  );
  return records;
}

function createTestRuntime(
  format: FormatUnderTest,
  job: Job,
  allowWrites?: boolean,
): Runtime | Promise<Runtime> {
  if (typeof format === 'string') {
    job.format = resolveFormat(format, process.cwd());
    if (isSourceFile(format) || findBuiltinFormat(format))
      return createRuntime(job, { allowCode: true, allowWrites, timeoutSeconds: DEFAULT_TIMEOUT_SECONDS });
  }
  const loadFormat = (): Promise<LoadedFormat> =>
    Promise.resolve({ instantiate: () => ({ format: createFormat(format) }) });
  return new BuiltinRuntime(
    undefined,
    {},
    { sandbox: NO_SANDBOX, load: loadFormat, getSourcePaths: () => [] },
  );
}

/** Sets `stopped: true` on `details` if the reader was terminated, as in the output of `audit --json`. */
function addStoppedFlag(details: FailureDetails | undefined): void {
  if (details?.kind === 'stopped') Object.assign(details, { stopped: true });
}

/**
 * Checks that different split boundaries produce the same records. If `format` is the path of a source file,
 * each split gets fresh module variables, as a task does; a class or an instance shares its module variables
 * between splits. A source file runs in the write sandbox, unless `allowWrites` is set.
 */
export async function audit(
  format: FormatUnderTest,
  testJob: TestJob,
  options: { variants?: boolean; allowWrites?: boolean } = {},
): Promise<AuditReport & { counterexample?: { failure?: { stopped?: boolean } } }> {
  const { job, cleanUp } = prepareTestJob(format, testJob);
  const redactor = new Redactor(job.conf);

  try {
    using runtime = await createTestRuntime(format, job, options.allowWrites);
    const plannedJob = await runtime.planJob(job);
    const report = await (options.variants
      ? withSampleWriter((stage) => auditJob(plannedJob, { writeSample: stage }))
      : auditJob(plannedJob));
    addStoppedFlag(report.counterexample?.failure);
    return redactor.redactData(report);
  } catch (error) {
    if (error instanceof InputError) addStoppedFlag(error.details);
    throw redactor.redactError(error);
  } finally {
    cleanUp();
  }
}
