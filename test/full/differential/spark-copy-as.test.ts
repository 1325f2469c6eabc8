// Runs the code from "Copy as" in Spark, and checks that its partitions match the preview's splits.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { Job } from '../../../src/common/data/job';
import type { CopyAsFormat } from '../../../src/common/protocol/messages';
import {
  COLUMNS_KEY,
  MAX_LINE_LENGTH,
  NUM_MAPS,
  RECORD_DELIMITER,
  SPLIT_MAXSIZE,
} from '../../../src/engine/conf/keys';
import * as keys from '../../../src/engine/conf/spark-keys';
import { findBuiltinFormat } from '../../../src/engine/registry/formats';
import { generateCopyText } from '../../../src/features/codegen/copy-as';
import { toLiteralPattern } from '../../../src/platform/paths';
import { createJobForPaths, runJob } from '../../support/jobs';
import { ROW_FILE_KINDS, ROW_FORMATS } from '../../support/rows';
import { requireSpark, type SparkSetup, SPARK_ORACLE_SCRIPT, SparkOracle } from '../../support/spark';
import { createTempDirectory } from '../../support/tools';
import { compareWithSparkResult } from './spark-comparison';

/** Cluster defaults, which the copied code must override. */
const CLUSTER_CONF = {
  [keys.DEFAULT_PARALLELISM]: '7',
  [keys.MAX_PARTITION_BYTES]: '50',
  [keys.OPEN_COST]: '900',
};
const SPECIAL_FILE_NAMES = [
  'a, b.csv',
  'day[1].csv',
  '{x,y}',
  'open{,',
  '${user.name} 100%',
  'back\\slash é😀',
  `"it's"`,
];
const SEPARATOR = ` '"$x\\u000a\`é\t\r\n`;

const createLines = (count: number, terminator = '\n') =>
  Array.from({ length: count }, (_, index) => `${index},${'x'.repeat(index % 9)}${terminator}`).join('');

const inputDirectory = createTempDirectory({
  lines: createLines(60),
  separated: createLines(30, SEPARATOR),
  commented: `# a note\nid,name\n${createLines(40)}`,
  objects: '{"id":1}\n\n'.repeat(30),
  'table/day=1/a': createLines(5),
  'table/day=2/a': createLines(9),
  'table/day=2/b.skip': createLines(3),
  'day1.csv': 'a decoy\n',
  ...Object.fromEntries(SPECIAL_FILE_NAMES.map((name, index) => [name, createLines(index + 2)])),
});

const createDataFrameJob = (source: string, input: string, conf = {}) =>
  createJobForPaths(inputDirectory, [input], `spark.read.${source}`, conf);

const CONF_ONLY_JOB = createDataFrameJob('text', 'lines', { [keys.OPEN_COST]: '10b', [MAX_LINE_LENGTH]: 8 });
const DATA_FRAME_JOBS: Record<string, Job> = {
  'minimum and maximum partition counts': createDataFrameJob('text', 'lines', {
    [keys.OPEN_COST]: 1,
    [keys.MIN_PARTITION_NUM]: 9,
    [keys.MAX_PARTITION_NUM]: 4,
  }),
  'the default configuration, after another snippet in the same session': createDataFrameJob('text', 'table'),
  'a default parallelism, and properties that a running session rejects': createDataFrameJob(
    'json',
    'objects',
    {
      [keys.OPEN_COST]: 0,
      [keys.DEFAULT_PARALLELISM]: 5,
      'spark.executor.memory': '2g',
      'spark.sql.warehouse.dir': '/warehouse',
      'fs.defaultFS': 'unknown:///',
    },
  ),
  'special characters in file names': {
    ...createDataFrameJob('text', 'lines'),
    paths: SPECIAL_FILE_NAMES.map((name) => toLiteralPattern(path.join(inputDirectory, name))),
  },
  'special characters in the line separator': createDataFrameJob('text', 'separated', {
    [keys.OPEN_COST]: 0,
    'spark.read.lineSep': SEPARATOR,
  }),
  'a header and a comment': createDataFrameJob('csv', 'commented', {
    [keys.MAX_PARTITION_BYTES]: 100,
    'spark.read.header': 'true',
    'spark.read.comment': '#',
  }),
  'a glob, pathGlobFilter and basePath': createDataFrameJob('text', 'table/day=*', {
    'spark.read.pathGlobFilter': '?',
    'spark.read.basePath': path.join(inputDirectory, 'table'),
  }),
  'selected columns': createDataFrameJob('parquet', 'dotted', { [COLUMNS_KEY]: 'a.b\\, `c`' }),
  ...Object.fromEntries(
    ROW_FILE_KINDS.map((kind) => [
      kind,
      createDataFrameJob(kind, kind, { [keys.MAX_PARTITION_BYTES]: '1k' }),
    ]),
  ),
  // This job runs last, because its Hadoop property remains set in the session.
  'a Hadoop property': CONF_ONLY_JOB,
};

const RDD_JOB = createJobForPaths(inputDirectory, ['separated'], 'TextInputFormat', {
  [SPLIT_MAXSIZE]: 150,
  [RECORD_DELIMITER]: SEPARATOR,
});
const RDD_JOBS = [
  RDD_JOB,
  { ...DATA_FRAME_JOBS['special characters in file names'], format: 'KeyValueTextInputFormat' },
  createJobForPaths(inputDirectory, ['lines'], 'org.apache.hadoop.mapred.TextInputFormat', { [NUM_MAPS]: 5 }),
  ...ROW_FILE_KINDS.flatMap((kind) =>
    ROW_FORMATS[kind].map((format) =>
      createJobForPaths(inputDirectory, [kind], format, { [SPLIT_MAXSIZE]: 1000, [NUM_MAPS]: 3 }),
    ),
  ),
];

function generateSnippet(copyFormat: CopyAsFormat, job: Job) {
  const { api, className } = findBuiltinFormat(job.format)!;
  return generateCopyText(copyFormat, { job, api, javaClass: className, shell: 'posix' });
}

async function countPreviewRecords(job: Job) {
  const { splits, records, failure } = await runJob(job);
  assert.equal(failure, undefined);
  return splits.map((_, splitIndex) => records.filter(({ split }) => split === splitIndex).length);
}

describe('"Copy as" snippets run in Spark', () => {
  let spark: SparkSetup;
  let oracle: SparkOracle;
  before(async function () {
    spark = await requireSpark(this, CLUSTER_CONF);
    oracle = new SparkOracle(spark);
    const writeTable = async (source: string, name: string, columns?: string[]) =>
      assert.equal(
        await oracle.send('write', { source, directory: path.join(inputDirectory, name), rows: 90, columns }),
        null,
      );
    for (const kind of ROW_FILE_KINDS) await writeTable(kind, kind);
    await writeTable('parquet', 'dotted', ['id', 'a.b, `c`']);
  });
  after(() => oracle?.close());

  for (const [title, job] of Object.entries(DATA_FRAME_JOBS))
    it(`generates PySpark code with the same partitions for ${title}`, async () => {
      const sparkResult = await oracle.send('run', { code: generateSnippet('spark', job) });
      assert.equal(sparkResult.error, undefined);
      assert.equal(await compareWithSparkResult(sparkResult, job), undefined);
    });

  function runSparkSubmit(job: Job, command: string, request: object) {
    const resultFile = path.join(createTempDirectory(), 'result.json');
    const submitArgs = [
      path.join(spark.home, 'bin/spark-submit'),
      SPARK_ORACLE_SCRIPT,
      JSON.stringify([command, request]),
      resultFile,
    ];
    execFileSync('bash', ['-c', `bash "$0" ${generateSnippet('submit', job)} "$@"`, ...submitArgs], {
      ...spark.options,
      stdio: 'pipe',
    });
    return JSON.parse(fs.readFileSync(resultFile, 'utf8'));
  }

  it('generates spark-submit flags with the same partitions for a DataFrame', async () => {
    const sparkResult = runSparkSubmit(CONF_ONLY_JOB, 'read', { source: 'text', paths: CONF_ONLY_JOB.paths });
    assert.equal(await compareWithSparkResult(sparkResult, CONF_ONLY_JOB), undefined);
  }).timeout(600_000);

  it('generates spark-submit flags with the same record counts for a Hadoop InputFormat', async () => {
    const classes = ['mapreduce.lib.input.TextInputFormat', 'io.LongWritable', 'io.Text'].map(
      (name) => `org.apache.hadoop.${name}`,
    );
    const job = { ...RDD_JOB, conf: { ...RDD_JOB.conf, [RECORD_DELIMITER]: SEPARATOR.split('\r')[0] } };
    assert.deepEqual(
      runSparkSubmit(job, 'count_rdd', { path: job.paths[0], classes }),
      await countPreviewRecords(job),
    );
  }).timeout(600_000);

  it('generates Scala code with the same record counts in spark-shell', async () => {
    const dataFrameJobs = Object.values(DATA_FRAME_JOBS);
    const createPrintCountsStatement = (rddExpression: string) =>
      `println(${rddExpression}.mapPartitions(rows => Iterator(rows.size)).collect().mkString("counts [", ",", "]"))`;
    const script = [
      ...dataFrameJobs.flatMap((job) => [
        generateSnippet('scala', job),
        createPrintCountsStatement('df.rdd'),
      ]),
      ...RDD_JOBS.flatMap((job) => [generateSnippet('scala', job), createPrintCountsStatement('rdd')]),
    ];
    const output = execFileSync(
      'bash',
      [path.join(spark.home, 'bin/spark-shell'), `--driver-java-options=-Duser.home=${spark.options.cwd}`],
      {
        ...spark.options,
        input: `${script.join('\n')}\n`,
        encoding: 'utf8',
        stdio: 'pipe',
      },
    );
    const previewCounts = [];
    for (const job of [...dataFrameJobs, ...RDD_JOBS]) previewCounts.push(await countPreviewRecords(job));
    const sparkCounts = Array.from(output.matchAll(/counts (\[[\d,]*\])/g), ([, counts]) =>
      JSON.parse(counts),
    );
    assert.doesNotMatch(output, /error:|Exception/);
    assert.deepEqual(sparkCounts, previewCounts);
  }).timeout(600_000);
});
