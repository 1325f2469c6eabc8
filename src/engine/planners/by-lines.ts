import { t } from '@vscode/l10n';
import type { Conf } from '../../common/data/job';
import { sumFileLengths } from '../../common/data/splits';
import { formatCount } from '../../common/formatting/sizes';
import { createDetachedConfiguration } from '../conf/configuration';
import { LINES_PER_MAP } from '../conf/keys';
import { ConcatenatedSplitList } from '../mapreduce/split';
import { INT_MAX } from '../validation/limits';
import { createExplanation, createNotAFileError, createRecursiveOption, listFiles } from './common';
import { LineSplitList } from './line-splits';
import type { Planner } from './planner';

const createLinesPerMapConf = (lineCount: number): Conf => ({ [LINES_PER_MAP]: String(lineCount) });

/**
 * The number of bytes whose read time approximately equals the time to list one file. Converts the input size
 * to a tuning `cost`, because each plan reads the entire input.
 */
const BYTES_PER_FILE_LISTED = 2000;

const estimateLineCount = ({ splitCount }: { splitCount: number }, conf: Conf): number =>
  splitCount * Math.max(1, createDetachedConfiguration(conf).getInt(LINES_PER_MAP, 1));

/** The planner of NLineInputFormat: each split has a fixed number of lines. */
export const linesPlanner: Planner = {
  name: 'lines',
  isInFileOrder: true,
  packsFiles: false,
  runsUserCode: false,
  readsInput: true,

  getOptions: () => [
    { key: LINES_PER_MAP, label: t('Lines per map'), type: 'count', default: '1' },
    createRecursiveOption(),
  ],

  planSplits(format, job) {
    const conf = job.getConfiguration();
    const linesPerMap = conf.getInt(LINES_PER_MAP, 1);
    const files = listFiles(format, job, (directory) => {
      throw createNotAFileError(directory);
    });
    const splits = new ConcatenatedSplitList();
    // Hadoop's line counter never equals a limit below 1, so each file then becomes one split.
    const linesPerGroup = linesPerMap > 0 ? linesPerMap : Number.MAX_SAFE_INTEGER;
    for (const file of files) splits.add(new LineSplitList(file, linesPerGroup, conf, splits.length));
    return splits;
  },

  explainPlan(plan, conf) {
    const lineCount = formatCount(createDetachedConfiguration(conf).getInt(LINES_PER_MAP, 1));
    return createExplanation(plan, {
      formula: t('Lines per split: {0}; the split size properties do not apply', lineCount),
    });
  },

  getResizedConf(planSummary, conf, size, recordCount = estimateLineCount(planSummary, conf)) {
    const lineCount = (recordCount * size) / Math.max(1, planSummary.totalBytes);
    return { ...conf, ...createLinesPerMapConf(Math.max(1, Math.ceil(lineCount))) };
  },

  getTuningParameters(plan, conf, targetSplitCount) {
    const totalBytes = sumFileLengths(plan.files);
    return [
      {
        min: 1,
        max: Math.max(1, Math.min(INT_MAX, totalBytes)),
        initialValues: [Math.ceil(estimateLineCount(plan, conf) / targetSplitCount)],
        cost: plan.files.length + totalBytes / BYTES_PER_FILE_LISTED,
        getConf: (lineCount) => ({ ...conf, ...createLinesPerMapConf(lineCount) }),
      },
    ];
  },

  getUnsplitConf: () => createLinesPerMapConf(INT_MAX),

  getParameterRanges: ({ files }, _conf, recordCount) =>
    files.length > 0
      ? [
          {
            min: 1,
            max: Math.max(1, recordCount),
            extent: recordCount,
            unit: 'lines',
            getConf: createLinesPerMapConf,
          },
        ]
      : [],
};
