// Restricts a job to the single task that a log line describes.
import { t } from '@vscode/l10n';
import type { Finding } from '../../common/data/findings';
import type { Conf, Job, RuntimeOptions } from '../../common/data/job';
import type { InputFile, SplitPart } from '../../common/data/splits';
import { InputError } from '../../common/errors';
import { formatByteCount } from '../../common/formatting/counts';
import { getBaseName } from '../../common/formatting/paths';
import { formatCount } from '../../common/formatting/sizes';
import { getTaskFiles } from '../../common/parsing/task-log-line';
import type { LoggedTask } from '../../common/protocol/messages';
import { INPUT_DIR_RECURSIVE, PATHFILTER_CLASS } from '../../engine/conf/keys';
import { OPTION_PREFIX } from '../../engine/conf/spark-keys';
import { toExactPattern } from '../../engine/fs/input-paths';
import { getFormatFamily } from '../../engine/registry/formats';
import { withoutSplitSizes } from '../../engine/registry/planners';
import type { RuntimeHooks } from '../../runtimes/contract/hooks';
import { createRuntime, getRuntimeKind } from '../../runtimes/create-runtime';
import { DEFAULT_FORMAT, detectFileKind, DETECTION_SAMPLE_BYTES } from '../detection/detect-format';
import { chooseTaskFormat } from './format';
import { matchLoggedFiles } from './local-copies';

const BASE_PATH = `${OPTION_PREFIX}basePath`;

export interface LoggedTaskRequest {
  /** The job, whose paths are the logged files or their copies. */
  job: Job;
  runtimeOptions: RuntimeOptions;
  loggedTask: LoggedTask;
  /** Whether `job.format` is provisional, so that the log line and the file contents can override it. */
  detect?: boolean;
}

export interface ResolvedTask {
  job: Job;
  findings: Finding[];
}

/**
 * Returns the input file for each logged path and, if `detect` is set, the format detected from the first
 * non-empty file.
 */
async function findTaskInputFiles(
  { job, runtimeOptions, loggedTask, detect }: LoggedTaskRequest,
  hooks: RuntimeHooks,
): Promise<{ files: Map<string, InputFile>; sniffedFormat?: string }> {
  const textJob: Job = { paths: job.paths, format: DEFAULT_FORMAT, conf: withoutSplitSizes(job.conf) };
  using runtime = await createRuntime(textJob, runtimeOptions, hooks);
  using inputFiles = runtime.openInputFiles(textJob);
  const { files: listedFiles } = await inputFiles.listFiles({ conf: { [INPUT_DIR_RECURSIVE]: 'true' } });
  const patterns = new Set(job.paths);
  const areListedExplicitly = listedFiles.every(({ path }) => patterns.has(toExactPattern(path)));
  const loggedPaths = getTaskFiles(loggedTask);
  const files = matchLoggedFiles(loggedPaths, listedFiles, areListedExplicitly);
  const firstFile = detect && files.find(({ length }) => length > 0);
  return {
    files: new Map(loggedPaths.map((loggedPath, index) => [loggedPath, files[index]])),
    sniffedFormat: firstFile
      ? detectFileKind(await inputFiles.readBytes(firstFile.path, 0, DETECTION_SAMPLE_BYTES))?.format
      : undefined,
  };
}

/**
 * Clamps a logged range to the length of `file`. A task's range never exceeds its file, so a longer range
 * means that `file` is not the original. In that case, adds to `findings`, or throws if `start` is at or past
 * the end of the file.
 */
function clampPartToFile({ start, length }: SplitPart, file: InputFile, findings: Finding[]): SplitPart {
  const { path } = file;
  if (start + length <= file.length) return { path, start, length };
  const message = t(
    'The size of {0} is only {1}, but the task read bytes {2} to {3}.',
    getBaseName(path),
    formatByteCount(file.length),
    formatCount(start),
    formatCount(start + length),
  );
  const remedy = t(
    'The file is truncated or is a different file. Specify a complete copy of the file that the task read.',
  );
  if (start >= file.length) throw new InputError(message, { path, offset: start, remedy });
  findings.push({ id: 'task-file-short', severity: 'warning', message: `${message} ${remedy}`, path });
  return { path, start, length: file.length - start };
}

/**
 * Returns the `basePath` option for the partition directories of `path`. The task's rows had a column for
 * each such directory, and Spark discovers them only below the base path.
 */
function getBasePathConf({ partitionColumns = 0 }: LoggedTask, path: string): Conf {
  const directories = path.split('/').slice(0, -1);
  const partitionDirectoryCount =
    directories.length - 1 - directories.findLastIndex((name) => !name.includes('='));
  const depth = Math.min(partitionColumns, partitionDirectoryCount);
  return depth > 0 ? { [BASE_PATH]: directories.slice(0, -depth).join('/') || '/' } : {};
}

export async function resolveTask(
  request: LoggedTaskRequest,
  hooks: RuntimeHooks = {},
): Promise<ResolvedTask> {
  const { loggedTask, detect } = request;
  // Drop the job's PathFilter, because the task's files have already been selected.
  const { [PATHFILTER_CLASS]: _filter, ...conf } = request.job.conf;
  const unfilteredJob = { ...request.job, conf };
  const { files, sniffedFormat } = await findTaskInputFiles({ ...request, job: unfilteredJob }, hooks);
  const findings: Finding[] = [];
  const task = loggedTask.parts.map((part) => clampPartToFile(part, files.get(part.path)!, findings));
  const job = { ...unfilteredJob, task, paths: [...files.values()].map(({ path }) => toExactPattern(path)) };
  const allowsDataFrame = getRuntimeKind({ ...job, format: DEFAULT_FORMAT }) === 'engine';
  if (detect) job.format = chooseTaskFormat(loggedTask, job.format, sniffedFormat, allowsDataFrame);
  if (getFormatFamily(job.format).discoversPartitions)
    job.conf = { ...getBasePathConf(loggedTask, task[0].path), ...conf };
  return { job, findings: findings.slice(0, 1) };
}
