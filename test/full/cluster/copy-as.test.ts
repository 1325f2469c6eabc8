// Runs the code from "Copy as Spark" in PySpark, and checks that its partitions match the preview's splits.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { Job } from '../../../src/common/data/job';
import * as keys from '../../../src/engine/conf/keys';
import { BUILTIN_FORMATS, findBuiltinFormat } from '../../../src/engine/registry/formats';
import { generateCopyText } from '../../../src/features/codegen/copy-as';
import { toLiteralPattern } from '../../../src/platform/paths';
import { createJobForPaths, runJob } from '../../support/jobs';
import { createSparkSetup } from '../../support/spark';
import { createTempDirectory, INPUTS, skipUnlessAvailable } from '../../support/tools';

const [MAPRED_TEXT_FORMAT, MAPRED_KEY_VALUE_FORMAT] = ['TextInputFormat', 'KeyValueTextInputFormat'].map(
  (name) => `org.apache.hadoop.mapred.${name}`,
);
/** One format for each variant of the generated code. */
const CODE_VARIANT_FORMATS = ['TextInputFormat', MAPRED_TEXT_FORMAT, MAPRED_KEY_VALUE_FORMAT];
const SPECIAL_FILE_NAMES = [
  'a, b.csv',
  'day[1].csv',
  '{x,y}',
  'open{,',
  'close},',
  '${user.name} 100%',
  'back\\slash é',
];

const createLines = (count: number) =>
  Array.from({ length: count }, (_, index) => `${String(index).padStart(4, '0')};row|\n`).join('');

function createJobs() {
  const directory = createTempDirectory({
    lines: createLines(60),
    sequence: fs.readFileSync(path.join(INPUTS, 'many-syncs.seq')),
    // Larger than the block size of Hadoop's local file system, and smaller than the preview's default block
    // size.
    large: `${'x'.repeat(2 ** 20)}\n`.repeat(40),
    'day1.csv': 'a decoy\n',
    ...Object.fromEntries(SPECIAL_FILE_NAMES.map((name, index) => [name, createLines(index + 2)])),
  });
  const createJobForFileNames = (format: string, names: string[]) => ({
    ...createJobForPaths(directory, [], format),
    paths: names.map((name) => toLiteralPattern(path.join(directory, name))),
  });
  const jobsByTitle = new Map<string, Job>();
  for (const { id, registration } of BUILTIN_FORMATS) {
    // Row formats and DataFrame sources are tested in test/full/differential/spark-copy-as.test.ts.
    if (registration.library || registration.family) continue;
    const input = registration.fileFormat.isContainer ? 'sequence' : 'lines';
    const conf = {
      [keys.NUM_MAPS]: 6,
      [keys.SPLIT_MAXSIZE]: Math.ceil(fs.statSync(path.join(directory, input)).size / 4),
      [keys.KEY_VALUE_SEPARATOR]: ';',
      [keys.LINES_PER_MAP]: 25,
      [keys.FIXED_RECORD_LENGTH]: 10,
      [keys.FILTER_FREQUENCY]: 3,
    };
    jobsByTitle.set(id, createJobForPaths(directory, [input], id, conf));
  }
  for (const format of CODE_VARIANT_FORMATS) {
    const addJob = (description: string, job: Job) => jobsByTitle.set(`${format}, ${description}`, job);
    addJob('commas and brackets in names', createJobForFileNames(format, SPECIAL_FILE_NAMES.slice(0, 2)));
    addJob('braces and other special characters in names', createJobForFileNames(format, SPECIAL_FILE_NAMES));
    addJob('a glob', createJobForPaths(directory, ['{lines,day[0-9].csv}'], format));
    addJob(
      'a block size and a delimiter',
      createJobForPaths(directory, ['lines'], format, {
        [keys.BLOCK_SIZE]: 128,
        [keys.RECORD_DELIMITER]: '|',
      }),
    );
    addJob(
      'the default block size',
      createJobForPaths(directory, ['large'], format, { [keys.NUM_MAPS]: 0, [keys.MAX_LINE_LENGTH]: 1 }),
    );
    const clusterConf = {
      'fs.defaultFS': 'hdfs://namenode.invalid',
      [keys.BLOCK_SIZE]: '1k',
      [keys.NUM_MAPS]: '${n}',
      n: '0x5',
    };
    addJob('a cluster configuration', createJobForPaths(directory, ['lines'], format, clusterConf));
  }
  return jobsByTitle;
}

describe('Copy as Spark', () => {
  const jobsByTitle = createJobs();
  let sparkResults: (unknown[][] | string)[];

  before(function () {
    const spark = createSparkSetup()!;
    skipUnlessAvailable(this, spark, 'Python 3, and Spark in SPARK_HOME');
    this.timeout(600_000);
    const snippets = [...jobsByTitle.values()].map((job) => {
      const { api, className } = findBuiltinFormat(job.format)!;
      return generateCopyText('spark', { job, api, javaClass: className, shell: 'posix' });
    });
    execFileSync(spark.python, [path.join(__dirname, 'copy_as.py'), 'results.json'], {
      ...spark.options,
      input: JSON.stringify(snippets),
      stdio: 'pipe',
    });
    sparkResults = JSON.parse(fs.readFileSync(path.join(spark.options.cwd, 'results.json'), 'utf8'));
  });

  for (const [index, [title, job]] of [...jobsByTitle].entries()) {
    it(`matches the partitions of PySpark for ${title}`, async () => {
      const expectedPartitions = sparkResults[index];
      if (typeof expectedPartitions === 'string') assert.fail(expectedPartitions);
      const { splits, records, failure } = await runJob(job);
      assert.equal(failure, undefined);
      const actualPartitions = splits.map((_, splitIndex) =>
        records.filter(({ split }) => split === splitIndex),
      );
      const getPartitionSizes = (partitions: unknown[][]) => partitions.map(({ length }) => length);
      assert.deepEqual(getPartitionSizes(actualPartitions), getPartitionSizes(expectedPartitions));
      if (!findBuiltinFormat(job.format)!.registration.fileFormat.isText) return;
      assert.deepEqual(
        records.map(({ key, value }) => (job.format === MAPRED_TEXT_FORMAT ? value : [key, value])),
        expectedPartitions.flat().map((record) => (Array.isArray(record) ? record.map(String) : record)),
      );
    });
  }
});
