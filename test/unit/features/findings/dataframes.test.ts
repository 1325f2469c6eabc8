// Tests the findings and explanations for DataFrame sources. The differential test compares their partitions
// and records with Spark's.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Conf } from '../../../../src/common/data/job';
import {
  createJobForContent,
  createJobForPaths,
  getFindingIds,
  getValues,
  runJob,
  runCli,
} from '../../../support/jobs';
import { readOnCores } from '../../../support/pool';
import { createPreview } from '../../../support/previews';
import { createTempDirectory, EXAMPLES } from '../../../support/tools';

const SALES_PARQUET = fs.readFileSync(path.join(EXAMPLES, 'data/sales.parquet'));

describe('DataFrame sources', () => {
  it('plans 7 partitions for 200 small files, explains the partition size, and reports no findings', async () => {
    const directory = createTempDirectory(
      Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`in/${index}`, 'a\n'])),
    );
    const job = createJobForPaths(directory, ['in'], 'spark.read.text');
    const { splitCount, formula } = await (await createPreview(job)).createSummary();
    assert.equal(splitCount, 7);
    assert.match(formula, /200 files × 4 MB.*÷ 2.* = 128 MB, set by maxPartitionBytes/);
    assert.deepEqual(getFindingIds(await runJob(job)), []);
  });

  it('resolves a relative basePath against the working directory', () => {
    const cwd = createTempDirectory({ 'sales/day=1/a.parquet': SALES_PARQUET, 'other/empty': '' });
    const readFirstRow = (basePath: string) =>
      runCli(
        [
          'records',
          'sales/day=1',
          '--format',
          'spark.read.parquet',
          '--option',
          `basePath=${basePath}`,
          '--columns',
          'id,day',
          '--limit',
          '1',
        ],
        { cwd },
      );
    for (const basePath of [
      'sales',
      './sales/',
      'other/../sales',
      pathToFileURL(path.join(cwd, 'sales')).href,
    ])
      assert.match(readFirstRow(basePath).stdout, /\{"id":1,"day":1\}/, basePath);
    const { status, stderr } = readFirstRow('other');
    assert.deepEqual([status, /resolves to .*\/other\./.test(stderr)], [2, true], stderr);
  });

  it('reports the reason for each skipped file', async () => {
    const names = ['day=1/a.txt', 'day=1/b.log', 'day=1/c.txt._COPYING_', 'day=1/_SUCCESS', 'top.txt'];
    const directory = createTempDirectory({
      ...Object.fromEntries(names.map((name) => [`in/${name}`, 'a\n'])),
      'in/day=2/d.txt': '',
    });
    const job = createJobForPaths(directory, ['in'], 'spark.read.text', {
      'spark.read.pathGlobFilter': '*.txt',
    });
    const { skippedFiles } = await (await createPreview(job)).createSummary();
    assert.deepEqual(
      Object.fromEntries(skippedFiles.map((file) => [path.basename(file.path), file.reason])),
      {
        'b.log': 'glob',
        'c.txt._COPYING_': 'copying',
        _SUCCESS: 'hidden',
        'top.txt': 'unpartitioned',
        'd.txt': 'empty',
      },
    );
    const { fix } = (await runJob(job)).findings.find(({ id }) => id === 'input-left-out')!;
    assert.equal((await runJob({ ...job, conf: { ...job.conf, ...(fix!.conf as Conf) } })).records.length, 2);
  });

  it('adds partition columns to rows, overriding file columns of the same name, on 1 and 2 cores', async () => {
    const directory = createTempDirectory({
      'in/id=07/at=a%2Fb/1': SALES_PARQUET,
      'in/id=8/at=__HIVE_DEFAULT_PARTITION__/1': SALES_PARQUET,
    });
    const conf = { 'inputformat.columns': 'price,id,at' };
    const result = await runJob(createJobForPaths(directory, ['in'], 'spark.read.parquet', conf));
    assert.deepEqual(
      [getValues(result)[0], getValues(result)[600], getFindingIds(result)],
      ['{"price":523.84,"id":7,"at":"a/b"}', '{"price":523.84,"id":8,"at":null}', []],
    );
    const csvDirectory = createTempDirectory({
      'in/n=1/a': 'some line\n'.repeat(1_000_000),
      'in/n=2.5/a': 'h\n\nb\n'.repeat(200_000),
    });
    const job = createJobForPaths(csvDirectory, ['in'], 'spark.read.csv', {
      'spark.read.header': 'true',
      'spark.sql.files.maxPartitionBytes': '9m',
      'spark.default.parallelism': 1,
    });
    const scanOptions = { scope: {}, encoding: { form: 'tsv' as const } };
    const singleCoreResult = await readOnCores(job, scanOptions, 1);
    assert.equal(
      singleCoreResult.recordCounts.reduce((sum, count) => sum + count),
      1_399_998,
    );
    assert.deepEqual(await readOnCores(job, scanOptions, 2), singleCoreResult);
    assert.deepEqual((await readOnCores(job, { scope: {} }, 2)).recordCounts, singleCoreResult.recordCounts);
  });

  it('reports unparsed fields and unmodelled options, and suggests multiLine', async () => {
    const readCsv = (options: Conf) => runJob(createJobForContent('a,"b\nc",d\n', 'spark.read.csv', options));
    const { findings } = await readCsv({ 'spark.read.SEP': ',', 'spark.read.modifiedAfter': '2020' });
    assert.deepEqual(
      findings.map(({ id, severity }) => `${severity} ${id}`),
      [
        'warning multiline-record',
        'warning option-not-modelled',
        'note option-not-modelled',
        'note fields-not-parsed',
      ],
    );
    const multiLineResult = await readCsv(findings[0].fix!.conf as Conf);
    assert.deepEqual(
      [getValues(multiLineResult), getFindingIds(multiLineResult)],
      [['a,"b\nc",d\n'], ['fields-not-parsed']],
    );
  });

  it('encodes lineSep with the configured encoding', async () => {
    const conf = { 'spark.read.lineSep': '§', 'spark.read.encoding': 'windows-1252' };
    const result = await runJob(createJobForContent(Buffer.from('a§b', 'latin1'), 'spark.read.text', conf));
    assert.deepEqual(getValues(result), ['a', 'b']);
  });

  it('reads no records and reports input-left-out for a negative maxPartitionBytes', async () => {
    const result = await runJob(
      createJobForContent('a\n', 'spark.read.text', { 'spark.sql.files.maxPartitionBytes': -1 }),
    );
    assert.deepEqual(getValues(result), []);
    assert.ok(getFindingIds(result).includes('input-left-out'));
  });

  it('fails on ORC input whose partition column contains only nulls', () => {
    const orcBytes = fs.readFileSync(path.join(EXAMPLES, '../test/fixtures/rows/rle-v1.orc'));
    const cwd = createTempDirectory({ 'in/day=__HIVE_DEFAULT_PARTITION__/a.orc': orcBytes });
    const { status, stderr } = runCli(['count', 'in', '--format', 'spark.read.orc'], { cwd });
    assert.equal(status, 2);
    assert.match(stderr, /day contains only nulls/);
  });

  it("reads only the files listed in a streaming sink's metadata log", async () => {
    const directory = createTempDirectory({
      'in/a b': 'a\n',
      'in/b': 'b\n',
      'in/c': 'c\n',
      'in/_spark_metadata/8': 'old',
    });
    const writeSinkLog = (batch: string, name: string) =>
      fs.writeFileSync(
        path.join(directory, 'in/_spark_metadata', batch),
        `v1\n${JSON.stringify({ path: pathToFileURL(path.join(directory, 'in', name)).href })}`,
      );
    writeSinkLog('9.compact', 'a b');
    writeSinkLog('10', 'b');
    const readInput = (input: string, conf = {}) =>
      runJob(createJobForPaths(directory, [input], 'spark.read.text', conf));
    const result = await readInput('in');
    assert.deepEqual([getValues(result), getFindingIds(result)], [['a', 'b'], ['input-left-out']]);
    assert.deepEqual(getValues(await readInput('in', result.findings[0].fix!.conf)), ['a', 'b', 'c']);
    writeSinkLog('11', 'deleted');
    assert.match(
      runCli(['count', 'in', '--format', 'spark.read.text'], { cwd: directory }).stderr,
      /lists a file that does not exist/,
    );
  });

  it('treats a comma as part of the path, and rejects a PathFilter class', () => {
    const cwd = createTempDirectory({ 'city=a,b/1': 'x\n' });
    const args = ['records', 'city=a,b', '--format', 'spark.read.text'];
    assert.equal(String(runCli(args, { cwd }).stdout), 'x\n');
    const pathFilterResult = runCli([...args, '-D', 'spark.hadoop.mapreduce.input.pathFilter.class=a.B'], {
      cwd,
    });
    assert.deepEqual([pathFilterResult.status, /pathGlobFilter/.test(pathFilterResult.stderr)], [2, true]);
  });

  it("rejects non-default values of unmodelled properties that change Spark's file listing", async () => {
    const valuesByKey = {
      'spark.sql.files.ignoredPathSegmentRegex': ['^[._]', '^tmp'],
      'spark.sql.files.archive.reader.enabled': ['false', 'true'],
    };
    for (const [key, [defaultValue, customValue]] of Object.entries(valuesByKey)) {
      assert.deepEqual(
        getFindingIds(await runJob(createJobForContent('x\n', 'spark.read.text', { [key]: defaultValue }))),
        [],
      );
      const { status, stderr } = runCli([
        'count',
        __filename,
        '--format',
        'spark.read.text',
        '-D',
        `${key}=${customValue}`,
      ]);
      assert.deepEqual([status, stderr.includes(`does not model ${key}`)], [2, true]);
    }
  });

  it('computes --tasks properties that produce the same partition count at a higher default parallelism', () => {
    const cwd = createTempDirectory(
      Object.fromEntries(Array.from({ length: 64 }, (_, index) => [`in/${index}`, 'a\n'])),
    );
    const args = ['splits', 'in', '--format', 'spark.read.text', '--json'];
    const flags = runCli([...args, '--tasks', '2'], { cwd }).stderr.match(/-D \S+/g)!;
    const highParallelismResult = runCli(
      [...args, ...flags.join(' ').split(' '), '-D', 'spark.default.parallelism=16'],
      {
        cwd,
      },
    );
    assert.equal(new Set(highParallelismResult.parseJsonLines().map(({ split }) => split)).size, 2);
  });

  it('rejects a size string that Spark rejects, and suggests the value in bytes', () => {
    const args = [
      'splits',
      'phones.tsv',
      '--format',
      'spark.read.text',
      '-D',
      'spark.sql.files.maxPartitionBytes=1.5 MB',
    ];
    const { status, stderr } = runCli(args, { cwd: path.join(EXAMPLES, 'data') });
    assert.equal(status, 2);
    assert.match(stderr, /Spark rejects[^]*1572864/);
  });
});
