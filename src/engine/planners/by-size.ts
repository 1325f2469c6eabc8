import { t } from '@vscode/l10n';
import type { Conf } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import { findLargestFile, sumFileLengths } from '../../common/data/splits';
import { formatExactSize } from '../../common/formatting/sizes';
import { isSplittableName } from '../codecs/registry';
import { createDetachedConfiguration } from '../conf/configuration';
import * as keys from '../conf/keys';
import type { FileStatus } from '../fs/file-system';
import { getScheme } from '../fs/path';
import { checkSplitCount, ConcatenatedSplitList } from '../mapreduce/split';
import { INT_MAX, LONG_MAX, MAX_SPLITS } from '../validation/limits';
import { requireSynchronous } from '../validation/synchronous';
import {
  clearConflictingMinimums,
  createCountParameter,
  createExplanation,
  createMaxSizeOption,
  createNotAFileError,
  createRecursiveOption,
  createSizeParameter,
  getSizeRanges,
  getUnsplitSize,
  listFiles,
} from './common';
import { FileSplitList } from './file-splits';
import { type PlanSummary, type Planner, summarizePlan } from './planner';
import { computeSplitSize, countSplits, getSplitSizing, type SplitSizing } from './split-size';

type InputSizeSummary = Pick<PlanSummary, 'api' | 'totalBytes' | 'largestFile'>;

/** Returns the minimal properties to add to `conf` so that splits are `size` bytes long. */
function getConfForSplitSize(input: InputSizeSummary, conf: Conf, size: number): Conf {
  // The old API (mapred) has no maximum split size, so set the minimum to `size`, and set enough maps that
  // the goal size is at most `size`.
  if (input.api === 'mapred') {
    const mapCount = Math.min(INT_MAX, Math.ceil(input.totalBytes / size));
    return { [keys.SPLIT_MINSIZE]: String(size), [keys.NUM_MAPS]: String(mapCount) };
  }
  const exceedsBlockSize = size > (input.largestFile?.blockSize ?? keys.DEFAULT_BLOCK_SIZE);
  return {
    [keys.SPLIT_MAXSIZE]: String(size),
    ...(exceedsBlockSize
      ? { [keys.SPLIT_MINSIZE]: String(size) }
      : clearConflictingMinimums(conf, size, keys.SPLIT_MINSIZE)),
  };
}

function describeLimitingTerm(
  { minSize, formatMinSize, limit, numSplits }: SplitSizing,
  blockSize: number,
): string {
  if (minSize > Math.min(limit, blockSize))
    return minSize === formatMinSize ? t("the format's minimum") : 'split.minsize';
  if (limit >= blockSize) return t('the block size');
  return numSplits === undefined ? 'split.maxsize' : t('the goal size');
}

function describeFormula(plan: SplitPlan, conf: Conf): { formula: string; splitSize?: number } {
  const file = findLargestFile(plan.files);
  if (!file) return { formula: t('No file to split') };
  const isAllCompressed = plan.files.every(({ path }) => !isSplittableName(path));
  if (isAllCompressed && plan.splitCount === plan.files.length && plan.formatMinSize === 1)
    return { formula: t('The files are compressed, so each file is one split regardless of the split size') };

  const totalBytes = sumFileLengths(plan.files);
  const sizing = getSplitSizing(createDetachedConfiguration(conf), plan.api, plan.formatMinSize, totalBytes);
  const { minSize, limit, numSplits } = sizing;
  const splitSize = computeSplitSize(sizing, file.blockSize);
  if (
    plan.splitCount === plan.files.length &&
    isSplittableName(file.path) &&
    countSplits(file.length, splitSize) > 1
  )
    return {
      formula: t('The format is not splittable, so each file is one split regardless of the split size'),
    };
  const formatSizeTerm = (size: number): string => (size >= LONG_MAX ? '∞' : formatExactSize(size));
  const goalText =
    numSplits === undefined
      ? ''
      : `${t('goal = {0} ÷ {1} partitions = {2}', formatSizeTerm(totalBytes), numSplits, formatSizeTerm(limit))}; `;
  const rule = `max(${minSize === 1 ? 1 : formatSizeTerm(minSize)}, min(${formatSizeTerm(limit)}, ${formatSizeTerm(file.blockSize)})) = ${formatSizeTerm(splitSize)}`;
  const hasSlop = file.length > splitSize && plan.splitCount < Math.ceil(file.length / splitSize);
  const slopText = hasSlop ? `; ${t('the last split may be 10% larger')}` : '';
  return {
    formula: goalText + t('{0}, set by {1}', rule, describeLimitingTerm(sizing, file.blockSize)) + slopText,
    splitSize,
  };
}

/**
 * Returns the exception that the new API (mapreduce) throws for a subdirectory. A local directory has a
 * length but no block locations, which fails in `getSplits`. A remote directory has length 0, so it becomes
 * an empty split, whose task cannot open it.
 */
const getSubdirectoryException = (directory: FileStatus): string =>
  getScheme(directory.getPath().toString()) ? 'FileNotFoundException' : 'NullPointerException';

/** The planner of FileInputFormat: each file is divided into splits of one size. */
export const sizePlanner: Planner = {
  name: 'size',
  isInFileOrder: true,
  packsFiles: false,
  runsUserCode: false,

  getOptions: (api) => [
    api === 'mapreduce'
      ? createMaxSizeOption()
      : { key: keys.NUM_MAPS, label: t('Partitions'), type: 'count', default: String(keys.DEFAULT_NUM_MAPS) },
    { key: keys.SPLIT_MINSIZE, label: t('Min split size'), type: 'size' },
    {
      key: keys.BLOCK_SIZE,
      label: t('Block size'),
      type: 'size',
      default: String(keys.DEFAULT_BLOCK_SIZE),
      isBlockSize: true,
    },
    createRecursiveOption(),
    { key: keys.IGNORE_SUBDIRS, label: t('Ignore subdirectories'), type: 'boolean', isForDirectories: true },
  ],

  planSplits(format, job) {
    const api = format.hadoopApi;
    const conf = job.getConfiguration();
    const ignoresSubdirectories =
      conf.getBoolean(keys.IGNORE_SUBDIRS, false) && !conf.getBoolean(keys.INPUT_DIR_RECURSIVE, false);
    const files = listFiles(format, job, (directory) => {
      if (!ignoresSubdirectories)
        throw createNotAFileError(
          directory,
          api === 'mapreduce' ? getSubdirectoryException(directory) : undefined,
        );
    });
    const totalBytes = files.reduce((sum, file) => sum + file.getLen(), 0);
    const sizing = getSplitSizing(
      conf,
      api,
      requireSynchronous('getFormatMinSplitSize', format.getFormatMinSplitSize()),
      totalBytes,
    );
    const splits = new ConcatenatedSplitList();
    for (const file of files) {
      const isSplittable = requireSynchronous('isSplitable', format.isSplitable(job, file.getPath()));
      const size = isSplittable ? computeSplitSize(sizing, file.getBlockSize()) : file.getLen();
      splits.add(new FileSplitList(file, size, conf, api));
      checkSplitCount(
        splits.length,
        MAX_SPLITS,
        api === 'mapreduce' ? keys.SPLIT_MAXSIZE : keys.SPLIT_MINSIZE,
      );
    }
    return splits;
  },

  explainPlan: (plan, conf) => createExplanation(plan, describeFormula(plan, conf)),

  getResizedConf: (planSummary, conf, size) => ({ ...conf, ...getConfForSplitSize(planSummary, conf, size) }),

  getTuningParameters(plan, conf, targetSplitCount) {
    const input = summarizePlan(plan);
    const sizeParameter = createSizeParameter(plan, targetSplitCount, (size) => ({
      ...conf,
      ...getConfForSplitSize(input, conf, size),
    }));
    if (plan.api === 'mapreduce') return [sizeParameter];
    const { [keys.SPLIT_MINSIZE]: _minimum, ...remainingConf } = conf;
    return [
      createCountParameter(plan, {
        ...remainingConf,
        [keys.NUM_MAPS]: String(Math.min(INT_MAX, targetSplitCount)),
      }),
      sizeParameter,
    ];
  },

  getUnsplitConf: (plan) => ({ [keys.SPLIT_MINSIZE]: getUnsplitSize(plan) }),

  getParameterRanges(plan, conf) {
    const input = summarizePlan(plan);
    return getSizeRanges(plan, (size) => getConfForSplitSize(input, conf, size));
  },

  getTargetSize({ api, files }, conf) {
    const configuration = createDetachedConfiguration(conf);
    const sizing = getSplitSizing(configuration, api, 1, sumFileLengths(files));
    // The old API (mapred) requests two splits by default. Ignore that goal size unless the job sets the
    // number of maps.
    if (api === 'mapred' && configuration.get(keys.NUM_MAPS) === undefined) sizing.limit = Infinity;
    return (blockSize) => computeSplitSize(sizing, blockSize);
  },
};
