import assert from 'node:assert/strict';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Job } from '../../../../src/common/data/job';
import { sumFileLengths } from '../../../../src/common/data/splits';
import * as keys from '../../../../src/engine/conf/keys';
import * as spark from '../../../../src/engine/conf/spark-keys';
import { tuneSplitCount } from '../../../../src/features/tuning/tune-split-count';
import { createJobForContent, createJobForPaths, runCli, withRuntime } from '../../../support/jobs';
import { createTempDirectory, EXAMPLES } from '../../../support/tools';

const createLines = (count: number) => '123456789\n'.repeat(count);
const MAPRED_FORMAT = 'org.apache.hadoop.mapred.TextInputFormat';
const FORMATS = [
  'TextInputFormat',
  MAPRED_FORMAT,
  'NLineInputFormat',
  'CombineTextInputFormat',
  'spark.read.text',
];
const createInputDirectory = (lineCounts: number[]) =>
  createTempDirectory(
    Object.fromEntries(lineCounts.map((count, index) => [`f${index}`, createLines(count)])),
  );

const tuneJob = (job: Job, targetSplitCount: number) =>
  withRuntime(job, async (runtime) => {
    const { plannedJob, tuningResult } = await tuneSplitCount(await runtime.planJob(job), targetSplitCount);
    const lengths = (await plannedJob.getSplits(0, plannedJob.plan.splitCount)).map(({ parts }) =>
      sumFileLengths(parts),
    );
    return {
      lengths,
      conf: plannedJob.job.conf,
      changedProperties: tuningResult.changedProperties,
      explanation: tuningResult.limitingFactors.join(' '),
    };
  });

describe('tuneSplitCount', () => {
  for (const format of FORMATS) {
    it(`produces the requested number of equal ${format} splits, regardless of the initial configuration`, async () => {
      const initialConf = {
        [keys.SPLIT_MINSIZE]: 1000,
        [keys.SPLIT_MAXSIZE]: 1100,
        [keys.SPLIT_MINSIZE_PERNODE]: 900,
        [keys.LINES_PER_MAP]: 50,
        [keys.BLOCK_SIZE]: 500,
        [spark.MAX_PARTITION_NUM]: 3,
        other: 'kept',
      };
      for (const targetSplitCount of [1, 2, 6, 24]) {
        const { conf, lengths, explanation } = await tuneJob(
          createJobForContent(createLines(120), format, initialConf),
          targetSplitCount,
        );
        assert.deepEqual([lengths.length, conf.other, explanation], [targetSplitCount, 'kept', '']);
        assert.ok(Math.max(...lengths) - Math.min(...lengths) <= 1, String(lengths));
      }
    });

    it(`counts the splits of all input files for ${format}`, async () => {
      const { lengths } = await tuneJob(
        createJobForPaths(createInputDirectory([120, 60, 180]), ['.'], format),
        6,
      );
      assert.deepEqual(
        lengths.map((length) => Math.round(length / 10)),
        Array(6).fill(60),
      );
    });
  }

  for (const [format, key, maxValue] of [
    ['TextInputFormat', keys.SPLIT_MAXSIZE, 640],
    ['CombineTextInputFormat', keys.SPLIT_MAXSIZE, 640],
    ['NLineInputFormat', keys.LINES_PER_MAP, 64],
  ] as const) {
    it(`matches an exhaustive search in split count, and within 2% in evenness, for ${format}`, async () => {
      const job = createJobForPaths(createInputDirectory([31, 7, 17, 9]), ['.'], format);
      const allPlans = await withRuntime(job, async (runtime) => {
        const plans: number[][] = [];
        for (let value = 1; value <= maxValue; value++) {
          const plannedJob = await runtime.planJob({ ...job, conf: { [key]: String(value) } });
          const { splitCount } = plannedJob.plan;
          plans.push((await plannedJob.getSplits(0, splitCount)).map(({ parts }) => sumFileLengths(parts)));
        }
        return plans;
      });
      const sumSquares = (lengths: number[]) => lengths.reduce((sum, length) => sum + length ** 2, 0);
      for (let targetSplitCount = 1; targetSplitCount <= 20; targetSplitCount++) {
        const { lengths } = await tuneJob(job, targetSplitCount);
        const getSplitCountError = ({ length }: number[]) => Math.abs(length - targetSplitCount);
        assert.equal(
          getSplitCountError(lengths),
          Math.min(...allPlans.map(getSplitCountError)),
          `${targetSplitCount}`,
        );
        const sameCountPlans = allPlans.filter(({ length }) => length === lengths.length);
        assert.ok(
          sumSquares(lengths) <= 1.02 * Math.min(...sameCountPlans.map(sumSquares)),
          `${targetSplitCount}: ${lengths}`,
        );
      }
    });
  }

  it('combines many small files, or explains that the format cannot combine files', async () => {
    const directory = createInputDirectory(Array(200).fill(3));
    for (const format of ['CombineTextInputFormat', 'spark.read.text']) {
      const { lengths, explanation } = await tuneJob(createJobForPaths(directory, ['.'], format), 8);
      assert.deepEqual([lengths, explanation], [Array(8).fill(750), '']);
    }
    const { lengths, explanation, changedProperties } = await tuneJob(createJobForPaths(directory, ['.']), 8);
    assert.deepEqual([lengths.length, changedProperties], [200, {}]);
    assert.match(explanation, /^There are 200 files, and this format never combines files into one split/);
  });

  it('sets mapreduce.job.maps for the old API (mapred) when that property is sufficient', async () => {
    assert.deepEqual(
      (await tuneJob(createJobForContent(createLines(120), MAPRED_FORMAT), 4)).changedProperties,
      {
        [keys.NUM_MAPS]: '4',
      },
    );
  });

  it('names an unsplittable file as the limiting factor', async () => {
    const gzipBytes = gzipSync(createLines(500), { level: 0 });
    for (const format of FORMATS.filter((name) => name !== 'NLineInputFormat')) {
      const singleFileResult = await tuneJob(createJobForContent(gzipBytes, format, {}, 'big.gz'), 4);
      assert.deepEqual([singleFileResult.lengths.length, singleFileResult.changedProperties], [1, {}]);
      assert.match(
        singleFileResult.explanation,
        /^big\.gz \(4\.9 KB\) is not splittable, because it is compressed with gzip/,
      );
      const mixedFilesResult = await tuneJob(
        createJobForPaths(
          createTempDirectory({ 'big.gz': gzipBytes, small: createLines(60) }),
          ['.'],
          format,
        ),
        4,
      );
      assert.match(mixedFilesResult.explanation, /uneven.* big\.gz .* is not splittable/, format);
    }
    const gzipDirectory = createTempDirectory(
      Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`${index}.gz`, gzipBytes])),
    );
    assert.match(
      (await tuneJob(createJobForPaths(gzipDirectory, ['.']), 11)).explanation,
      /^0\.gz .* is not splittable/,
    );
    const wholetextJob = createJobForContent(createLines(99), 'spark.read.text', {
      'spark.read.wholetext': 'true',
    });
    assert.match(
      (await tuneJob(wholetextJob, 3)).explanation,
      /^With the current options, the format does not split input/,
    );
  });

  it('reports the cause of too few splits or of empty splits', async () => {
    const createExampleJob = (name: string, format: string) =>
      createJobForPaths(EXAMPLES, [`data/${name}`], format);
    for (const [job, targetSplitCount, expectedMessage] of [
      [
        createJobForContent(createLines(3), 'NLineInputFormat'),
        5,
        /^input has too few lines for the target split count: each line is already a separate split/,
      ],
      [createJobForContent(createLines(3)), 6, /^Splits with no records: 3\. input has too few lines/],
      [
        createJobForPaths(createTempDirectory({ a: createLines(9), b: '' }), ['.']),
        3,
        /no records: 1\. b is empty/,
      ],
      [
        createExampleJob('phone-sales.seq', 'SequenceFileInputFormat'),
        500,
        /phone-sales\.seq .* minimum split size of this format/,
      ],
      [
        createExampleJob('sales.parquet', 'ParquetInputFormat'),
        30,
        /no records: \d+\. Row groups in sales\.parquet/,
      ],
      [
        createExampleJob('sales.parquet', 'spark.read.parquet'),
        30,
        /no records: \d+\. Row groups in sales\.parquet/,
      ],
    ] as const)
      assert.match((await tuneJob(job, targetSplitCount)).explanation, expectedMessage);
  });

  it('tries the standard split properties on a format that overrides getSplits', async () => {
    const writeCustomFormat = (body: string) =>
      path.join(
        createTempDirectory({
          'CustomFormat.ts': `import { TextInputFormat } from 'inputformat-preview';
            export default class CustomFormat extends TextInputFormat { getSplits(job) { return ${body}; } }`,
        }),
        'CustomFormat.ts',
      );
    const tunableResult = await tuneJob(
      createJobForContent(createLines(120), writeCustomFormat('super.getSplits(job).reverse()')),
      4,
    );
    assert.deepEqual(tunableResult.lengths, [300, 300, 300, 300]);
    const untunableResult = await tuneJob(
      createJobForContent(createLines(120), writeCustomFormat('super.getSplits(job).slice(0, 1)')),
      4,
    );
    assert.match(untunableResult.explanation, /custom getSplits\(\) determines the splits/);
  });

  it('applies --tasks on the command line, and prints the chosen property to standard error', () => {
    const cwd = createTempDirectory({ input: createLines(120) });
    const { parseJsonLines, stderr } = runCli(['count', 'input', '--tasks', '4', '--json'], { cwd });
    assert.equal(parseJsonLines().length, 4);
    assert.equal(stderr, `--tasks 4: 4 splits with -D ${keys.SPLIT_MAXSIZE}=300\n`);
    assert.equal(runCli(['splits', 'input', '--tasks', '0'], { cwd }).status, 2);
  });
});
