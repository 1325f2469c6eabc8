import { t } from '@vscode/l10n';
import type { Conf } from '../../common/data/job';
import { sumFileLengths } from '../../common/data/splits';
import { InputError } from '../../common/errors';
import { formatExactSize } from '../../common/formatting/sizes';
import { type Configuration, createDetachedConfiguration } from '../conf/configuration';
import { SPLIT_MAXSIZE, SPLIT_MINSIZE_PERNODE, SPLIT_MINSIZE_PERRACK } from '../conf/keys';
import type { BlockLocation } from '../fs/file-system';
import { checkSplitCount } from '../mapreduce/split';
import { MAX_LISTED_SPLITS } from '../validation/limits';
import { type CombineChunk, combineChunks, type CombineSizes, splitBlock } from './combine-splits';
import {
  clearConflictingMinimums,
  createExplanation,
  createMaxSizeOption,
  createRecursiveOption,
  createSizeParameter,
  getSizeRanges,
  listFiles,
} from './common';
import type { Planner } from './planner';

const EMPTY_BLOCK: BlockLocation = { offset: 0, length: 0, hosts: [], cachedHosts: [], racks: [] };

function getCombineSizes(conf: Configuration): CombineSizes {
  const getSize = (key: string): number => conf.getLong(key, 0);
  const orderedKeyPairs = [
    [SPLIT_MINSIZE_PERNODE, SPLIT_MAXSIZE],
    [SPLIT_MINSIZE_PERRACK, SPLIT_MAXSIZE],
    [SPLIT_MINSIZE_PERNODE, SPLIT_MINSIZE_PERRACK],
  ];
  for (const [lowerKey, upperKey] of orderedKeyPairs) {
    if (getSize(lowerKey) !== 0 && getSize(upperKey) !== 0 && getSize(lowerKey) > getSize(upperKey)) {
      throw new InputError(
        t('{0} ({1}) is larger than {2} ({3}).', lowerKey, getSize(lowerKey), upperKey, getSize(upperKey)),
        {
          key: lowerKey,
          remedy: t('Increase {0}.', upperKey),
          hadoop: 'IOException',
        },
      );
    }
  }
  // With a negative maximum, Hadoop creates chunks until it runs out of memory.
  if (getSize(SPLIT_MAXSIZE) < 0) {
    throw new InputError(t('{0} is {1}, which is out of range.', SPLIT_MAXSIZE, getSize(SPLIT_MAXSIZE)), {
      key: SPLIT_MAXSIZE,
      remedy: t('Increase {0}.', SPLIT_MAXSIZE),
    });
  }
  return {
    maxSize: getSize(SPLIT_MAXSIZE),
    minSizeNode: getSize(SPLIT_MINSIZE_PERNODE),
    minSizeRack: getSize(SPLIT_MINSIZE_PERRACK),
  };
}

const getMaxSplitSize = (conf: Conf): number => createDetachedConfiguration(conf).getLong(SPLIT_MAXSIZE, 0);

function getConfForSplitSize(conf: Conf, size: number): Conf {
  return {
    [SPLIT_MAXSIZE]: String(size),
    ...clearConflictingMinimums(conf, size, SPLIT_MINSIZE_PERNODE, SPLIT_MINSIZE_PERRACK),
  };
}

/** The planner of CombineFileInputFormat: the blocks of many files are packed into few splits. */
export const combinePlanner: Planner = {
  name: 'combine',
  isInFileOrder: false,
  packsFiles: true,
  runsUserCode: false,

  getOptions: () => [
    createMaxSizeOption(),
    { key: SPLIT_MINSIZE_PERNODE, label: t('Min size per node'), type: 'size' },
    { key: SPLIT_MINSIZE_PERRACK, label: t('Min size per rack'), type: 'size' },
    createRecursiveOption(),
  ],

  planSplits(format, job) {
    const conf = job.getConfiguration();
    const sizes = getCombineSizes(conf);
    const chunks: CombineChunk[] = [];
    for (const file of listFiles(format, job)) {
      const path = file.getPath();
      const blocks =
        file.getLen() === 0 ? [EMPTY_BLOCK] : path.getFileSystem(conf).getFileBlockLocations(file);
      const isSplittable = format.isSplitable(job, path);
      for (const block of isSplittable ? blocks : [{ ...blocks[0], length: file.getLen() }]) {
        const maxSize = isSplittable ? sizes.maxSize : 0;
        checkSplitCount(
          chunks.length + block.length / (maxSize || Infinity),
          MAX_LISTED_SPLITS,
          SPLIT_MAXSIZE,
        );
        for (const chunk of splitBlock(path, block, maxSize)) chunks.push(chunk);
      }
    }
    return combineChunks(chunks, sizes);
  },

  explainPlan(plan, conf) {
    const maxSize = getMaxSplitSize(conf);
    return createExplanation(plan, {
      formula:
        maxSize === 0
          ? t('Combined with no maximum size')
          : t('Combined until a split reaches {0}', formatExactSize(maxSize)),
      splitSize: maxSize || undefined,
      extent: sumFileLengths(plan.files),
      dividesFiles: plan.splitCount > 1,
    });
  },

  getResizedConf: (_planSummary, conf, size) => ({ ...conf, ...getConfForSplitSize(conf, size) }),

  getTuningParameters: (plan, conf, targetSplitCount) => [
    createSizeParameter(plan, targetSplitCount, (size) => ({ ...conf, ...getConfForSplitSize(conf, size) })),
  ],

  getUnsplitConf: () => ({
    [SPLIT_MAXSIZE]: '0',
    [SPLIT_MINSIZE_PERNODE]: '0',
    [SPLIT_MINSIZE_PERRACK]: '0',
  }),

  getParameterRanges: (plan, conf) => getSizeRanges(plan, (size) => getConfForSplitSize(conf, size)),

  getTargetSize(_plan, conf) {
    const size = getMaxSplitSize(conf) || Infinity;
    return () => size;
  },
};
