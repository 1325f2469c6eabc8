import { t } from '@vscode/l10n';
import type { Conf } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import { createDetachedConfiguration } from '../conf/configuration';
import { BLOCK_SIZE, LOCAL_BLOCK_SIZE, NUM_MAPS, SPLIT_MAXSIZE } from '../conf/keys';
import { requireSynchronous } from '../validation/synchronous';
import { linesPlanner } from './by-lines';
import { sizePlanner } from './by-size';
import {
  createCountParameter,
  createExplanation,
  createSizeParameter,
  getSizeRanges,
  getUnsplitSize,
} from './common';
import type { Planner, SplitParameterRange } from './planner';

/** HDFS accepts only block sizes that are multiples of the checksum chunk size. */
const BLOCK_SIZE_MULTIPLE = 512;

const BLOCK_KEYS = [BLOCK_SIZE, LOCAL_BLOCK_SIZE];

const createBlockSizeConf = (size: number, names: string[]): Conf =>
  Object.fromEntries(
    names.map((name) => [name, String(BLOCK_SIZE_MULTIPLE * Math.ceil(size / BLOCK_SIZE_MULTIPLE))]),
  );

/**
 * Returns the block size keys to set. `fs.local.block.size` overrides `dfs.blocksize`, so both keys are
 * returned if the job sets `fs.local.block.size`.
 */
const getBlockSizeKeys = (conf: Conf): string[] =>
  createDetachedConfiguration(conf).getRaw(LOCAL_BLOCK_SIZE) === undefined ? [BLOCK_SIZE] : BLOCK_KEYS;

function getBlockSizeRanges(plan: SplitPlan, conf: Conf): SplitParameterRange[] {
  return getSizeRanges({ ...plan, formatMinSize: BLOCK_SIZE_MULTIPLE }, (size) =>
    createBlockSizeConf(size, getBlockSizeKeys(conf)),
  ).map((range) => ({ ...range, step: BLOCK_SIZE_MULTIPLE }));
}

/**
 * The planner of a format that overrides `getSplits`. The format may read the split size, line count or block
 * size properties, so tuning and audits vary all three.
 */
export const customPlanner: Planner = {
  name: 'custom',
  isInFileOrder: false,
  packsFiles: false,
  runsUserCode: true,

  getOptions: (api) => sizePlanner.getOptions(api),

  planSplits: (format, job) => requireSynchronous('getSplits', format.getSplits(job)),

  explainPlan: (plan) => createExplanation(plan, { formula: t("Planned by the format's custom getSplits") }),

  getResizedConf: (planSummary, conf, size) => sizePlanner.getResizedConf(planSummary, conf, size),

  getTuningParameters: (plan, conf, targetSplitCount) => [
    ...sizePlanner.getTuningParameters(plan, conf, targetSplitCount),
    ...[
      ...linesPlanner.getTuningParameters(plan, conf, targetSplitCount),
      createCountParameter(plan, { ...conf, [NUM_MAPS]: String(targetSplitCount) }),
      createSizeParameter({ ...plan, formatMinSize: BLOCK_SIZE_MULTIPLE }, targetSplitCount, (size) => ({
        ...conf,
        ...createBlockSizeConf(size, getBlockSizeKeys(conf)),
      })),
    ].map((parameter) => ({ ...parameter, isLastResort: true })),
  ],

  getUnsplitConf: (plan) => ({
    ...linesPlanner.getUnsplitConf(plan),
    ...sizePlanner.getUnsplitConf(plan),
    [SPLIT_MAXSIZE]: getUnsplitSize(plan),
    [NUM_MAPS]: '1',
    ...(plan.files.some(({ length, blockSize }) => length > blockSize) &&
      createBlockSizeConf(Number(getUnsplitSize(plan)), BLOCK_KEYS)),
  }),

  getParameterRanges: (plan, conf, recordCount) =>
    [sizePlanner, linesPlanner]
      .flatMap((planner) => planner.getParameterRanges(plan, conf, recordCount))
      .concat(getBlockSizeRanges(plan, conf)),
};
