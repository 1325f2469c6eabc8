import { t } from '@vscode/l10n';
import type { Conf } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import { sumFileLengths } from '../../common/data/splits';
import { formatCount, formatExactSize, formatSize } from '../../common/formatting/sizes';
import { type Configuration, createDetachedConfiguration } from '../conf/configuration';
import * as keys from '../conf/spark-keys';
import type { FileStatus } from '../fs/file-system';
import type { Path } from '../fs/path';
import { checkSplitCount, CombineFileSplit, FileSplit } from '../mapreduce/split';
import {
  createCountParameter,
  createExplanation,
  createSizeParameter,
  getSizeRanges,
  getUnsplitSize,
  listStatus,
} from '../planners/common';
import { type PlanSummary, type Planner, summarizePlan, type TuningParameter } from '../planners/planner';
import { INT_MAX, MAX_LISTED_SPLITS } from '../validation/limits';
import {
  ASSUMED_PARALLELISM,
  checkPartitionedFileSize,
  DEFAULT_MAX_PARTITION_BYTES,
  DEFAULT_OPEN_COST,
  getPartitionSizing,
  packPartitions,
  type PartitionSizing,
} from './packing';

/** The keys under which planning stores its results for `explainPlan()`. */
const PARTITIONED_FILE_COUNT_KEY = 'inputformat.spark.pieces';
const REPACKED_SIZE_KEY = 'inputformat.spark.repackedTo';
const MAX_PREFERRED_HOSTS = 3;

const getPlanSizing = ({ files }: Pick<SplitPlan, 'files'>, conf: Conf): PartitionSizing =>
  getPartitionSizing(createDetachedConfiguration(conf), files.length, sumFileLengths(files));

/**
 * Returns properties that produce partitioned files of `size` bytes. An open cost of `size` prevents the
 * bytes per task from lowering the split size, and puts each partitioned file in its own partition.
 */
const getConfForPartitionedFileSize = (size: number | string): Conf => ({
  [keys.MAX_PARTITION_BYTES]: String(size),
  [keys.OPEN_COST]: String(size),
});

/**
 * Returns `conf` changed to produce partitions of `size` bytes. maxPartitionBytes applies only if it is below
 * the bytes per task, so minPartitionNum is set to 1 if necessary.
 */
function getConfForPartitionSize(
  { fileCount, totalBytes: bytes }: PlanSummary,
  conf: Conf,
  size: number,
): Conf {
  const { [keys.MAX_PARTITION_NUM]: _maxPartitions, ...remainingConf } = conf;
  const sizedConf = { ...remainingConf, [keys.MAX_PARTITION_BYTES]: String(size) };
  const isSizeEffective =
    getPartitionSizing(createDetachedConfiguration(sizedConf), fileCount, bytes).size === size;
  return isSizeEffective ? sizedConf : { ...sizedConf, [keys.MIN_PARTITION_NUM]: '1' };
}

function createPartitionSizeParameter(
  plan: SplitPlan,
  conf: Conf,
  targetSplitCount: number,
): TuningParameter {
  const planSummary = summarizePlan(plan);
  // Without minPartitionNum = 1, a cluster with more than `ASSUMED_PARALLELISM` cores would create smaller
  // partitions.
  const coreIndependentConf = { ...conf, [keys.MIN_PARTITION_NUM]: '1' };
  const parameter = createSizeParameter(plan, targetSplitCount, (size) =>
    getConfForPartitionSize(planSummary, coreIndependentConf, size),
  );
  const maxSize = parameter.max + planSummary.fileCount * Math.max(0, getPlanSizing(plan, conf).openCost);
  // If files share a partition, each file also adds its open cost to the partition's size.
  return {
    ...parameter,
    max: maxSize,
    initialValues:
      planSummary.fileCount > targetSplitCount
        ? [Math.ceil(maxSize / targetSplitCount)]
        : parameter.initialValues,
  };
}

/**
 * A Spark partition. Its locations are the hosts that store most of its bytes, and are looked up on demand.
 */
class FilePartition extends CombineFileSplit {
  constructor(
    parts: FileSplit[],
    private readonly findHosts: (partitionedFile: FileSplit) => string[],
  ) {
    super(parts);
  }

  override getLocations(): string[] {
    const bytesByHost = new Map<string, number>();
    for (const part of this.parts)
      for (const host of this.findHosts(part))
        if (host !== 'localhost') bytesByHost.set(host, (bytesByHost.get(host) ?? 0) + part.getLength());
    return [...bytesByHost]
      .sort((a, b) => b[1] - a[1])
      .slice(0, MAX_PREFERRED_HOSTS)
      .map(([host]) => host);
  }
}

/**
 * Creates a function that returns the hosts of the block with the largest overlap with a partitioned file.
 */
function createHostFinder(
  files: FileStatus[],
  conf: Configuration,
): (partitionedFile: FileSplit) => string[] {
  let filesByPath: Map<Path, FileStatus> | undefined;
  return (partitionedFile) => {
    filesByPath ??= new Map(files.map((file) => [file.getPath(), file]));
    const [path, start, end] = [
      partitionedFile.getPath(),
      partitionedFile.getStart(),
      partitionedFile.getStart() + partitionedFile.getLength(),
    ];
    const blocks = path.getFileSystem(conf).getFileBlockLocations(filesByPath.get(path)!);
    const overlapLengths = blocks.map(
      ({ offset, length }) => Math.min(end, offset + length) - Math.max(start, offset),
    );
    return blocks[overlapLengths.indexOf(overlapLengths.reduce((a, b) => Math.max(a, b), 0))]?.hosts ?? [];
  };
}

function describeFormula(plan: SplitPlan, sizing: PartitionSizing): string {
  const { files, addedConf = {} } = plan;
  const { maxBytes, openCost, taskCount, taskCountKey, bytesPerTask, size } = sizing;
  const formatShortKey = (key: string): string => key.replace(/^spark\.(?:sql\.(?:files\.)?)?/, '');
  const parallelismSource = taskCountKey ? formatShortKey(taskCountKey) : t('the assumed parallelism');
  const [totalSizeText, openCostText] = [formatSize(sumFileLengths(files)), formatExactSize(openCost)];
  const perTaskFormula = t(
    '({0} + {1} × {2} open cost) ÷ {3} from {4} = {5}',
    totalSizeText,
    files.length === 1 ? t('1 file') : t('{0} files', formatCount(files.length)),
    openCostText,
    formatCount(taskCount),
    parallelismSource,
    formatSize(bytesPerTask),
  );
  let decidingTerm = t('the bytes per task');
  if (size !== bytesPerTask)
    decidingTerm = formatShortKey(size === maxBytes ? keys.MAX_PARTITION_BYTES : keys.OPEN_COST);
  const rule = `min(${formatExactSize(maxBytes)}, max(${openCostText}, ${formatSize(bytesPerTask)})) = ${(size === bytesPerTask ? formatSize : formatExactSize)(size)}`;
  const packingText = addedConf[REPACKED_SIZE_KEY]
    ? t(
        'partitioned files: {0}, repacked to {1} for maxPartitionNum',
        formatCount(Number(addedConf[PARTITIONED_FILE_COUNT_KEY])),
        formatSize(Number(addedConf[REPACKED_SIZE_KEY])),
      )
    : t(
        'partitioned files: {0}, packed in descending order of length',
        formatCount(Number(addedConf[PARTITIONED_FILE_COUNT_KEY])),
      );
  return [perTaskFormula, t('{0}, set by {1}', rule, decidingTerm), packingText].join('; ');
}

/**
 * Spark's planner for DataFrames: files are split to one size, and the partitioned files are packed into
 * partitions of that size.
 */
export const dataFramePlanner: Planner = {
  name: 'dataframe',
  isInFileOrder: false,
  packsFiles: true,
  runsUserCode: false,

  getOptions: () => [
    {
      key: keys.MAX_PARTITION_BYTES,
      label: t('Max partition size'),
      type: 'size',
      default: String(DEFAULT_MAX_PARTITION_BYTES),
    },
    { key: keys.OPEN_COST, label: t('Open cost'), type: 'size', default: String(DEFAULT_OPEN_COST) },
    {
      key: keys.DEFAULT_PARALLELISM,
      label: t('Parallelism'),
      type: 'count',
      default: String(ASSUMED_PARALLELISM),
    },
    { key: keys.MIN_PARTITION_NUM, label: t('Min partitions'), type: 'count', isAdvanced: true },
    { key: keys.MAX_PARTITION_NUM, label: t('Max partitions'), type: 'count', isAdvanced: true },
    {
      key: `${keys.OPTION_PREFIX}recursiveFileLookup`,
      label: t('Recursive listing'),
      type: 'boolean',
      isForDirectories: true,
    },
    {
      key: `${keys.OPTION_PREFIX}pathGlobFilter`,
      label: t('Path glob filter'),
      type: 'text',
      isForDirectories: true,
    },
    { key: `${keys.OPTION_PREFIX}basePath`, label: t('Base path'), type: 'text', isAdvanced: true },
  ],

  planSplits(format, job) {
    const conf = job.getConfiguration();
    const files = listStatus(format, job);
    job.files = files;
    const sizing = getPartitionSizing(
      conf,
      files.length,
      files.reduce((sum, file) => sum + file.getLen(), 0),
    );
    const partitionedFiles: FileSplit[] = [];
    for (const file of files) {
      const [path, length] = [file.getPath(), file.getLen()];
      const isSplittable = format.isSplitable(job, path);
      if (isSplittable) checkPartitionedFileSize(conf, sizing);
      const size = isSplittable ? sizing.size : length;
      // With a negative size, Spark's offset range is empty, so the file has no partitioned files.
      if (size < 0) continue;
      checkSplitCount(partitionedFiles.length + length / size, MAX_LISTED_SPLITS, keys.MAX_PARTITION_BYTES);
      for (let start = 0; start < length; start += size)
        partitionedFiles.push(new FileSplit(path, start, Math.min(size, length - start)));
    }
    const { partitions, repackedSize } = packPartitions(partitionedFiles, sizing);
    job.setSharedProperty(PARTITIONED_FILE_COUNT_KEY, String(partitionedFiles.length));
    if (repackedSize) job.setSharedProperty(REPACKED_SIZE_KEY, String(repackedSize));
    const findHosts = createHostFinder(files, conf);
    return partitions.map((parts) => new FilePartition(parts, findHosts));
  },

  explainPlan(plan, conf) {
    if (plan.files.length === 0) return createExplanation(plan, { formula: t('No file to split') });
    const sizing = getPlanSizing(plan, conf);
    return createExplanation(plan, {
      formula: describeFormula(plan, sizing),
      splitSize: sizing.size,
      extent: sumFileLengths(plan.files),
      dividesFiles: Number(plan.addedConf?.[PARTITIONED_FILE_COUNT_KEY]) > plan.files.length,
    });
  },

  getResizedConf: getConfForPartitionSize,

  getTuningParameters(plan, conf, targetSplitCount) {
    const { [keys.MAX_PARTITION_NUM]: _maxPartitions, ...remainingConf } = conf;
    const countParameter = createCountParameter(plan, {
      ...remainingConf,
      [keys.MIN_PARTITION_NUM]: String(Math.min(INT_MAX, targetSplitCount)),
    });
    const zeroOpenCostParameter = {
      ...createPartitionSizeParameter(plan, { ...conf, [keys.OPEN_COST]: '0' }, targetSplitCount),
      isLastResort: true,
    };
    const { size, bytesPerTask, openCost } = getPlanSizing(plan, countParameter.getConf(1));
    return [
      ...(size === bytesPerTask || plan.files.length <= targetSplitCount ? [countParameter] : []),
      createPartitionSizeParameter(plan, conf, targetSplitCount),
      ...(openCost > 0 ? [zeroOpenCostParameter] : []),
    ];
  },

  getUnsplitConf: (plan) => getConfForPartitionedFileSize(getUnsplitSize(plan)),

  getParameterRanges: (plan) => getSizeRanges(plan, getConfForPartitionedFileSize),

  getTargetSize(plan, conf) {
    // Spark requests two partitions by default. Ignore the resulting size unless the job configures the
    // parallelism.
    const { size, taskCountKey, maxBytes } = getPlanSizing(plan, conf);
    return () => (taskCountKey ? size : maxBytes);
  },
};
