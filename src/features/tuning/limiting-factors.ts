// Explains why the best configuration found does not produce the requested number of evenly sized tasks.
import { t } from '@vscode/l10n';
import type { Job } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import { findLargestFile, type InputFile, type SplitPart, sumFileLengths } from '../../common/data/splits';
import { InputError } from '../../common/errors';
import { formatByteCount } from '../../common/formatting/counts';
import { getDisplayName } from '../../common/formatting/paths';
import { formatCount, formatSize } from '../../common/formatting/sizes';
import { getCodec, isSplittableName } from '../../engine/codecs/registry';
import { createDetachedConfiguration } from '../../engine/conf/configuration';
import { LINES_PER_MAP } from '../../engine/conf/keys';
import { summarizePlan } from '../../engine/planners/planner';
import { findBuiltinFormat } from '../../engine/registry/formats';
import { getPlanner } from '../../engine/registry/planners';
import type { PlannedJob } from '../../runtimes/contract/runtime';
import { isLargeDownload } from '../preview/downloads/consent';
import { iterateSplitParts, sampleSplitParts } from './distribution';
import { planJobWithConf } from './plan-with-conf';
import type { SplitLoadEstimator } from './split-load-estimator';

/**
 * Tasks are uneven if any task's load is above `MAX_LOAD_RATIO` or below `MIN_LOAD_RATIO` times the mean
 * load.
 */
const [MAX_LOAD_RATIO, MIN_LOAD_RATIO] = [1.25, 0.5];
/** Splits are opened to check for records only if the plan has at most this many splits. */
const MAX_OPENED_SPLITS = 256;

interface TuningContext {
  plannedJob: PlannedJob;
  job: Job;

  plan: SplitPlan;
  loadEstimator: SplitLoadEstimator;
  targetSplitCount: number;
  unsplitFile?: InputFile;
}

interface TaskLoad {
  parts: SplitPart[];
  load: number;
}

/**
 * Returns the largest file that exceeds the target bytes per task and that stays unsplit even with a small
 * split size.
 */
export async function findUnsplitFile(
  plannedJob: PlannedJob,
  targetSplitCount: number,
): Promise<InputFile | undefined> {
  const { job, plan } = plannedJob;
  const planner = getPlanner(plan);
  const bytesPerTask = sumFileLengths(plan.files) / targetSplitCount;
  const largeFiles = plan.files.filter(({ length }) => length > Math.max(2, bytesPerTask));
  if (largeFiles.length === 0 || !planner.getTargetSize) return undefined;
  const conf = planner.getResizedConf(
    summarizePlan(plan),
    job.conf,
    Math.max(1, Math.floor(bytesPerTask / 2)),
  );
  const unsplitFiles = new Map(largeFiles.map((file) => [file.path, file]));
  try {
    using smallSplitJob = await planJobWithConf(plannedJob, conf);
    for await (const splits of iterateSplitParts(smallSplitJob)) {
      for (const { path, start } of splits.flat()) if (start > 0) unsplitFiles.delete(path);
      if (unsplitFiles.size === 0) break;
    }
  } catch (error) {
    if (error instanceof InputError && error.details.key) return undefined;
    throw error;
  }
  return findLargestFile([...unsplitFiles.values()]);
}

function explainMinSplitSize(plan: SplitPlan, { path, length }: InputFile): string {
  return t(
    'The size of {0} is {1}, and the minimum split size of this format is {2}.',
    getDisplayName(plan, path),
    formatByteCount(length),
    formatByteCount(plan.formatMinSize),
  );
}

function explainUnsplitFile({ job, plan }: TuningContext, file: InputFile): string {
  const [name, size] = [getDisplayName(plan, file.path), formatSize(file.length)];
  const content = findBuiltinFormat(job.format)?.registration.fileFormat;
  if (!(content ? content.isSplittable(file.path) : isSplittableName(file.path)))
    return t(
      '{0} ({1}) is not splittable, because it is compressed with {2}.',
      name,
      size,
      getCodec(file.path)!.name,
    );
  if (file.length <= 1.1 * plan.formatMinSize) return explainMinSplitSize(plan, file);
  return t('With the current options, the format does not split {0} ({1}).', name, size);
}

function explainSplitCount({ job, plan, targetSplitCount, unsplitFile }: TuningContext): string | undefined {
  const { files, splitCount, formatMinSize } = plan;
  const planner = getPlanner(plan);
  const largestFile = findLargestFile(files);
  if (splitCount === targetSplitCount) return undefined;
  if (planner.runsUserCode)
    return t(
      'The custom getSplits() determines the splits, and no standard split size property produced {0} splits.',
      formatCount(targetSplitCount),
    );
  if (!largestFile || sumFileLengths(files) === 0) return t('The input is empty, so it cannot be split.');
  if (splitCount > targetSplitCount && !planner.packsFiles && splitCount <= files.length)
    return t(
      'There are {0} files, and this format never combines files into one split. Use a Combine format or a DataFrame to combine them.',
      formatCount(splitCount),
    );
  if (splitCount < targetSplitCount && unsplitFile) return undefined;
  if (
    splitCount < targetSplitCount &&
    formatMinSize > 1 &&
    sumFileLengths(files) / targetSplitCount < formatMinSize
  )
    return explainMinSplitSize(plan, largestFile);
  if (
    splitCount < targetSplitCount &&
    createDetachedConfiguration(job.conf).getInt(LINES_PER_MAP, 1) === 1 &&
    !planner.getTargetSize
  )
    return t(
      '{0} has too few lines for the target split count: each line is already a separate split.',
      getDisplayName(plan, largestFile.path) + (files.length > 1 ? ', …' : ''),
    );
  if (sumFileLengths(files) < targetSplitCount && planner.getTargetSize)
    return t('The total input size is only {0}.', formatByteCount(sumFileLengths(files)));
  return t(
    'No value of the split parameter produces exactly {0} splits: the split count skips this target between two consecutive values.',
    formatCount(targetSplitCount),
  );
}

/**
 * Explains how the row groups of the file `path` limit splitting, if its footer lists them. `bytesPerTask` is
 * the mean task load.
 */
async function explainRowGroups(
  context: TuningContext,
  path: string,
  bytesPerTask: number,
): Promise<string | undefined> {
  const { plannedJob, plan, loadEstimator } = context;
  const groups = loadEstimator.rowGroupsByPath.get(path);
  const file = plan.files.find((candidate) => candidate.path === path);
  if (!groups || !file) return undefined;
  const largestGroupBytes = groups.reduce((maxLength, { length }) => Math.max(maxLength, length), 0);
  if (groups.length === 0) return t('{0} has no rows.', getDisplayName(plan, path));
  if (largestGroupBytes < bytesPerTask / 2) return undefined;
  return t(
    '{0} in {1}: {2}; the largest is {3}. A row group, stripe or block is not splittable, so rewrite the file with a smaller row group, stripe or block size.',
    (await plannedJob.inputFiles.inspectFile(file)).syncPoints!.label,
    getDisplayName(plan, path),
    formatCount(groups.length),
    formatSize(largestGroupBytes),
  );
}

async function isEmptySplit(plannedJob: PlannedJob, split: number): Promise<boolean> {
  const cursor = await plannedJob.openReader(split);
  try {
    for (;;) {
      const { count, done, failure } = await cursor.read({ mode: 'skip', limit: 1 });
      if (count > 0 || failure) return false;
      if (done) return true;
    }
  } finally {
    await cursor.close();
  }
}

async function findEmptyTasks(
  { plannedJob, job, plan, loadEstimator }: TuningContext,
  tasks: TaskLoad[],
): Promise<TaskLoad[]> {
  // A custom reader is run only to display its records, so its splits are not opened here.
  const canOpenSplits =
    findBuiltinFormat(job.format) && plan.splitCount <= MAX_OPENED_SPLITS && !isLargeDownload(plan.files);
  const emptyTasks: TaskLoad[] = [];
  for (const [split, task] of tasks.entries()) {
    if (task.parts.length === 0) continue;
    const shouldOpen =
      canOpenSplits &&
      tasks.length === plan.splitCount &&
      !loadEstimator.rowGroupsByPath.has(task.parts[0].path);
    if (shouldOpen ? await isEmptySplit(plannedJob, split) : task.load === 0) emptyTasks.push(task);
  }
  return emptyTasks;
}

async function explainEmptySplit(context: TuningContext, { path }: SplitPart): Promise<string> {
  const { plannedJob, plan, job } = context;
  const [name, file] = [getDisplayName(plan, path), plan.files.find((candidate) => candidate.path === path)];
  if (!file?.length) return t('{0} is empty.', name);
  const rowGroupExplanation = await explainRowGroups(context, path, 0);
  if (rowGroupExplanation) return rowGroupExplanation;
  const { syncPoints } = await plannedJob.inputFiles.inspectFile(file);
  if (syncPoints)
    return t(
      '{0} in {1} are too sparse for every split to contain a sync point, and a task can start reading only at a sync point.',
      syncPoints.label,
      name,
    );
  return findBuiltinFormat(job.format)?.registration.fileFormat.isText
    ? t('{0} has too few lines, or its lines are too long, for a line to start in every split.', name)
    : t('{0} has too few records for a record to start in every split.', name);
}

async function explainTaskSkew(
  context: TuningContext,
  tasks: TaskLoad[],
  hasKnownCause: boolean,
): Promise<string[]> {
  const { plan } = context;
  if (tasks.length === 0) return [];
  const meanLoad = tasks.reduce((sum, { load }) => sum + load, 0) / tasks.length;
  const largestTask = tasks.reduce((a, b) => (b.load > a.load ? b : a));
  const smallestTask = tasks.reduce((a, b) => (b.load < a.load ? b : a));
  const hasOversizedTask = largestTask.load > MAX_LOAD_RATIO * meanLoad;
  if (!hasOversizedTask && smallestTask.load >= MIN_LOAD_RATIO * meanLoad) return [];
  const rangeMessage = t(
    'The task input sizes are uneven, ranging from {0} to {1}.',
    formatSize(smallestTask.load),
    formatSize(largestTask.load),
  );
  if (hasKnownCause || smallestTask.parts.length === 0) return [rangeMessage];
  const rowGroupExplanation = await explainRowGroups(context, largestTask.parts[0].path, meanLoad);
  if (rowGroupExplanation) return [rangeMessage, rowGroupExplanation];
  const name = getDisplayName(plan, smallestTask.parts[0].path);
  const planner = getPlanner(plan);
  if (planner.runsUserCode) return [rangeMessage];
  if (planner.packsFiles)
    return [
      rangeMessage,
      t(
        'File parts are packed into splits sequentially, without rebalancing. The smallest split starts with {0}.',
        name,
      ),
    ];
  if (!planner.getTargetSize)
    return [
      rangeMessage,
      t(
        'Splits are sized by line count, not by bytes, and never span files. The smallest split is in {0}.',
        name,
      ),
    ];
  return [
    rangeMessage,
    t('Each file is split separately, with the same split size. The smallest split is in {0}.', name),
  ];
}

export async function findLimitingFactors(context: TuningContext): Promise<string[]> {
  const { plannedJob, plan, loadEstimator, targetSplitCount, unsplitFile } = context;
  const tasks = (await sampleSplitParts(plannedJob)).map((parts) => ({
    parts,
    load: loadEstimator.estimateLoad(parts),
  }));
  const countExplanation = explainSplitCount(context);
  const emptyTasks = await findEmptyTasks(context, tasks);
  const emptyCountText = (tasks.length < plan.splitCount ? '≥ ' : '') + formatCount(emptyTasks.length);
  const loadExplanations =
    emptyTasks.length > 0
      ? [
          t('Splits with no records: {0}.', emptyCountText),
          await explainEmptySplit(context, emptyTasks[0].parts[0]),
        ]
      : await explainTaskSkew(context, tasks, unsplitFile !== undefined);
  const missesTarget = plan.splitCount < targetSplitCount || loadExplanations.length > 0;
  return [
    countExplanation ?? [],
    loadExplanations,
    unsplitFile && missesTarget ? explainUnsplitFile(context, unsplitFile) : [],
  ].flat();
}
