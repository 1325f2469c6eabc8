import assert from 'node:assert/strict';
import type { Job } from '../../../../src/common/data/job';
import * as keys from '../../../../src/engine/conf/keys';
import * as spark from '../../../../src/engine/conf/spark-keys';
import { createJobForContent, runJob } from '../../../support/jobs';

const [MAPREDUCE_FORMAT, MAPRED_FORMAT, DATAFRAME_FORMAT] = [
  'TextInputFormat',
  'org.apache.hadoop.mapred.TextInputFormat',
  'spark.read.text',
];
const LINES = 'a|b\n'.repeat(50);

const getIgnoredKeyFindings = async (job: Job) =>
  (await runJob(job)).findings.filter(({ id }) => id === 'setting-ignored');

describe('setting-ignored finding for well-known keys', () => {
  const fixableCases: [format: string, key: string, value: string][] = [
    [MAPREDUCE_FORMAT, spark.MAX_PARTITION_BYTES, '20b'],
    [MAPREDUCE_FORMAT, 'spark.read.header', 'true'],
    [MAPREDUCE_FORMAT, 'file.blocksize', '20'],
    [MAPREDUCE_FORMAT, 'fs.local.blocksize', '20'],
    [MAPREDUCE_FORMAT, 'spark.mapred.max.split.size', '20'],
    [MAPRED_FORMAT, spark.DEFAULT_PARALLELISM, '5'],
    [MAPRED_FORMAT, 'spark.hadoop.mapreduce.job.maps', '5'],
    [DATAFRAME_FORMAT, `spark.hadoop.${keys.SPLIT_MAXSIZE}`, '20'],
    [DATAFRAME_FORMAT, 'spark.files.maxPartitionBytes', '20'],
    [DATAFRAME_FORMAT, 'spark.sql.files.maxPartitionSize', '20'],
    [DATAFRAME_FORMAT, 'spark.sql.maxPartitionBytes', '20'],
    [DATAFRAME_FORMAT, `spark.hadoop.${spark.MAX_PARTITION_BYTES}`, '20'],
    [DATAFRAME_FORMAT, keys.RECORD_DELIMITER, '|'],
  ];
  for (const [format, key, value] of fixableCases) {
    it(`provides a fix that applies ${key} to ${format}`, async () => {
      const job = createJobForContent(LINES, format, { [key]: value });
      job.conf = keys.withCurrentKeys(Object.entries(job.conf));
      const [{ severity, fix }, ...otherFindings] = await getIgnoredKeyFindings(job);
      assert.deepEqual([severity, otherFindings], ['warning', []]);
      const entries = Object.entries({ ...job.conf, ...fix!.conf });
      const conf = Object.fromEntries(
        entries.filter((entry): entry is [string, string] => entry[1] !== null),
      );
      const fixedJob = { ...job, conf, format: fix!.format ?? format };
      assert.deepEqual(await getIgnoredKeyFindings(fixedJob), []);
      const countSplitsAndRecords = async (candidateJob: Job) => {
        const { splits, records } = await runJob(candidateJob);
        return [splits.length, records.length];
      };
      assert.notDeepEqual(
        await countSplitsAndRecords(fixedJob),
        await countSplitsAndRecords({ ...fixedJob, conf: {} }),
      );
    });
  }

  it('explains an ignored key that is the only configured property, even at its default value', async () => {
    for (const [key, value, expectedMessage] of [
      ['spark.sql.shuffle.partitions', '200', /after a shuffle/],
      ['spark.sql.files.ignoreCorruptFiles', 'true', /reports every unreadable file/],
      ['hive.input.format', 'org.apache.hadoop.hive.ql.io.CombineHiveInputFormat', /CombineTextInputFormat/],
      ['hive.merge.mapfiles', 'true', /a job's output files/],
      ['tez.grouping.max-size', '100', /Tez groups/],
      ['skip.header.line.count', '1', /Hive table/],
      ['stream.recordreader.begin', '<a>', /StreamInputFormat/],
      ['stream.map.input.field.separator', ',', /standard input/],
      ['map.output.key.field.separator', ',', /for the map output or later stages/],
    ] as const)
      for (const format of [MAPRED_FORMAT, DATAFRAME_FORMAT])
        assert.match(
          (await getIgnoredKeyFindings(createJobForContent(LINES, format, { [key]: value })))[0].message,
          expectedMessage,
        );
  });

  it('suggests the core count in spark.master as spark.default.parallelism, unless that key is set', async () => {
    const masterConf = { 'spark.master': 'local[8]' };
    const [{ fix }] = await getIgnoredKeyFindings(createJobForContent(LINES, DATAFRAME_FORMAT, masterConf));
    assert.deepEqual(fix?.conf, { [spark.DEFAULT_PARALLELISM]: '8' });
    assert.deepEqual(
      await getIgnoredKeyFindings(
        createJobForContent(LINES, DATAFRAME_FORMAT, { ...masterConf, [spark.DEFAULT_PARALLELISM]: 8 }),
      ),
      [],
    );
  });

  it('reports a key in a large site configuration only if it has a non-default value and concerns the input', async () => {
    const siteConf = {
      'spark.eventLog.enabled': 'true',
      'spark.sql.shuffle.partitions': 800,
      'spark.sql.adaptive.enabled': 'true',
      [spark.MAX_PARTITION_BYTES]: '128MB',
      'spark.hive.merge.mapfiles': 'true',
      'hive.exec.orc.split.strategy': 'HYBRID',
      'file.blocksize': 67108864,
      'fs.s3a.block.size': '32M',
      [keys.BLOCK_SIZE]: '128m',
    };
    for (const format of [MAPREDUCE_FORMAT, DATAFRAME_FORMAT]) {
      assert.deepEqual(await getIgnoredKeyFindings(createJobForContent(LINES, format, siteConf)), []);
      const findings = await getIgnoredKeyFindings(
        createJobForContent(LINES, format, {
          ...siteConf,
          'tez.grouping.min-size': 1,
          'tez.grouping.max-size': 9,
        }),
      );
      assert.deepEqual(
        findings.map(({ severity }) => severity),
        ['note'],
      );
    }
  });
});
