import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { PATHFILTER_CLASS, SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { getSplits } from '../../../src/library/testing';
import { type HadoopResult, HadoopOracle, requireHadoop } from '../../support/hadoop';
import { runCli } from '../../support/jobs';
import { ROW_FIXTURES } from '../../support/rows';
import { requireSpark, SparkOracle } from '../../support/spark';
import { createTempDirectory, EXAMPLES, INPUTS, itOnUnix } from '../../support/tools';
import { runCommand, startMockWebHdfs, stopServers } from '../../support/webhdfs';

const createLines = (prefix: string, lineCount: number) =>
  Array.from({ length: lineCount }, (_, index) => `${prefix}\t${String(index).padStart(7, '0')}\n`).join('');
const readValues = (args: string[], cwd?: string) => {
  const { status, stderr, parseJsonLines } = runCli(['records', '--json', ...args], { cwd });
  assert.equal(status, 0, stderr);
  return parseJsonLines().map(({ value }) => value);
};
const getSplitParts = (args: string[], cwd?: string) =>
  runCli(['splits', '--json', ...args], { cwd })
    .parseJsonLines()
    .map(({ parts }) => parts.map(({ path: file, start, length }) => `${file}:${start}+${length}`).join());

describe('--task', () => {
  const cwd = createTempDirectory({
    'logs/a.txt': createLines('a', 100),
    'logs/b.txt': createLines('b', 30),
    'copy, [1].txt': createLines('a', 100),
    'table/day=1/part-0': createLines('x', 5),
    'table/day=2/part-0': createLines('y', 5),
  });
  const runFailingCommand = (...args: string[]) => {
    const { status, stdout, stderr } = runCli(['records', ...args], { cwd });
    assert.deepEqual([status, stdout], [2, '']);
    return stderr;
  };

  describe('compared with Hadoop', () => {
    let oracle: HadoopOracle;
    let classpath: string;
    before(async function () {
      const hadoop = await requireHadoop(this);
      oracle = new HadoopOracle(hadoop);
      classpath = hadoop.jars.join(path.delimiter);
    });
    after(() => oracle?.close());

    const logsDirectory = path.join(cwd, 'logs');
    const MAPRED_PACKAGE = 'org.apache.hadoop.mapred.';
    const cases: [format: string, input: string, conf: object, logPrefix: string, flags?: string[]][] = [
      ['TextInputFormat', logsDirectory, { [SPLIT_MAXSIZE]: '333' }, 'Processing split: ', []],
      [
        `${MAPRED_PACKAGE}TextInputFormat`,
        logsDirectory,
        { 'mapreduce.job.maps': '7' },
        'HadoopRDD: Input split: ',
        [],
      ],
      ['NLineInputFormat', logsDirectory, { 'mapreduce.input.lineinputformat.linespermap': '7' }, ''],
      ['CombineTextInputFormat', logsDirectory, { [SPLIT_MAXSIZE]: '777' }, 'Processing split: Paths:', []],
      [
        `${MAPRED_PACKAGE}lib.CombineTextInputFormat`,
        logsDirectory,
        { [SPLIT_MAXSIZE]: '777' },
        'Input split: Paths:',
      ],
      ['SequenceFileInputFormat', path.join(INPUTS, 'many-syncs.seq'), { [SPLIT_MAXSIZE]: '2500' }, '', []],
    ];
    for (const [format, input, conf, logPrefix, flags = ['--format', format]] of cases) {
      it(`returns the records of a logged ${format} split, regardless of the configured split size`, async function () {
        this.timeout(120_000);
        const { splits } = (await oracle.runJob({
          paths: [input],
          format,
          conf: { ...conf },
          text: true,
        })) as unknown as HadoopResult<string>;
        const { parts, records } = splits.find((split) => split.parts.length > 1) ?? splits[1];
        assert.ok(records.length > 0 && parts.some(([, start]) => start > 0));
        const line = logPrefix + parts.map(([file, start, length]) => `${file}:${start}+${length}`).join();
        const jvmFlagSets = format.includes('Text') ? [['--jvm', '--classpath', classpath]] : [];
        for (const runtimeFlags of [[], ...jvmFlagSets]) {
          const args = ['--task', line, '-D', `${SPLIT_MAXSIZE}=1`, ...flags, ...runtimeFlags];
          const { stdout, stderr } = runCli(['records', ...args]);
          assert.equal(stdout, records.join(''), stderr);
          if (runtimeFlags.length === 0)
            assert.deepEqual(
              runCli(['count', '--json', ...args])
                .parseJsonLines()
                .map((split) => split.records),
              [records.length],
            );
        }
      });
    }

    it('returns the records of a logged split for a Java format that overrides getSplits', function () {
      this.timeout(120_000);
      const sourceDirectory = createTempDirectory({
        'OverridesSplits.java': `import java.util.*;
          import org.apache.hadoop.mapreduce.*;
          public class OverridesSplits extends org.apache.hadoop.mapreduce.lib.input.TextInputFormat {
            public List<InputSplit> getSplits(JobContext job) throws java.io.IOException { return super.getSplits(job); }
          }`,
      });
      const formatFlags = [
        '--format',
        path.join(sourceDirectory, 'OverridesSplits.java'),
        '--classpath',
        classpath,
      ];
      assert.deepEqual(readValues(['--task', 'logs/a.txt:15+10,logs/b.txt:0+1', ...formatFlags], cwd), [
        'a\t0000002',
        'b\t0000000',
      ]);
    });
  });

  it('returns the same rows as Spark for a partitioned file, including its partition columns', async function () {
    const sparkOracle = new SparkOracle(await requireSpark(this));
    try {
      const directory = createTempDirectory({
        't/day=7/a b.parquet': fs.readFileSync(path.join(INPUTS, 'sales.parquet')),
        'a b.txt': createLines('a', 100),
      });
      const conf = { 'spark.sql.files.maxPartitionBytes': '333', 'spark.sql.files.openCostInBytes': '333' };
      for (const [source, input] of [
        ['text', 'a b.txt'],
        ['parquet', 't'],
      ]) {
        const { partitions, rows } = await sparkOracle.send('read', {
          source,
          paths: [path.join(directory, input)],
          conf,
        });
        const lastStart = rows.reduce((maxStart, row) => Math.max(maxStart, row[1]), 0);
        const [file, start, length] = partitions
          .flat()
          .find((partitionedFile) => partitionedFile[1] === lastStart);
        const expected = rows.filter((row) => row[1] === start);
        const line = `Reading File path: file://${encodeURI(file)}, range: ${start}-${start + length}, partition values: [${source === 'text' ? 'empty row' : 7}]`;
        const { parseJsonLines, stderr } = runCli(['records', '--json', '--task', line]);
        assert.match(stderr, new RegExp(`--format spark.read.${source}`));
        if (source === 'text')
          assert.deepEqual(
            parseJsonLines().map(({ value }) => value),
            expected.map((row) => Buffer.from(row[3], 'hex').toString()),
          );
        else
          assert.deepEqual(
            parseJsonLines().map(({ row }) => [row.id, row.day]),
            expected.map((row) => JSON.parse(row[3])).map(({ id, day }) => [id, day]),
          );
      }
    } finally {
      await sparkOracle.close();
    }
  });

  it('returns the same row count for a split as the Java readers', () => {
    for (const name of ['pages-v1.parquet', 'zlib.orc', 'plain.avro']) {
      const file = path.join(ROW_FIXTURES, name);
      const { splits } = JSON.parse(fs.readFileSync(`${file}.json`, 'utf8'));
      const { start, length, count } = splits.findLast((split) => split.count > 0);
      const { parseJsonLines } = runCli([
        'count',
        file,
        '--json',
        '--task',
        `hdfs://nn/${name}:${start}+${length}`,
      ]);
      assert.deepEqual(
        parseJsonLines().map(({ records }) => records),
        [count],
        name,
      );
    }
  });

  it('runs a TypeScript reader, and passes it an instance of its custom split class', () => {
    const logPath = path.join(EXAMPLES, 'data/server.log');
    const formatFlags = ['--format', path.join(EXAMPLES, 'typescript/LogInputFormat.ts')];
    const plannedSplitValues = readValues([
      logPath,
      ...formatFlags,
      '-D',
      `${SPLIT_MAXSIZE}=200`,
      '--split',
      '1',
    ]);
    assert.ok(plannedSplitValues.length > 0);
    assert.deepEqual(readValues(['--task', `${logPath}:200+200`, ...formatFlags]), plannedSplitValues);

    const customFormatDirectory = createTempDirectory({
      'Custom.ts': `import { FileInputFormat, FileSplit, LineRecordReader } from 'inputformat-preview';
        class Marked extends FileSplit { mark = 'custom'; }
        export default class extends FileInputFormat {
          getSplits(job) { return super.getSplits(job).map((s) => new Marked(s.getPath(), s.getStart(), s.getLength())); }
          createRecordReader(split) { console.log(split.mark); return new LineRecordReader(); }
        }`,
    });
    const args = ['--task', 'logs/a.txt:100+100', '--format', path.join(customFormatDirectory, 'Custom.ts')];
    assert.match(runFailingCommand(...args), /uses a custom InputSplit class/);
    const { stdout, stderr } = runCli(['count', '--json', ...args, '-D', `${SPLIT_MAXSIZE}=100`], { cwd });
    assert.match(stdout, /^\{"split":0,.*"start":100,.*"records":10\}\n$/);
    assert.match(stderr, /^custom$/m);
  });

  it('returns the same records for a large split on one core and on several cores', () => {
    const file = path.join(createTempDirectory({ big: createLines('a', 2_000_000) }), 'big');
    const [singleCoreOutput, multiCoreOutput] = ['1', '3'].map(
      (cores) =>
        runCli(['records', '--task', `${file}:1000005+17000000`], { env: { INPUTFORMAT_CORES: cores } })
          .stdout,
    );
    assert.ok(
      singleCoreOutput === multiCoreOutput &&
        singleCoreOutput.startsWith('1000010\t') &&
        singleCoreOutput.endsWith('\n18000000\ta\t1800000\n'),
    );
  });

  it('substitutes a file, a directory or an ordered file list for the logged paths', () => {
    assert.deepEqual(getSplitParts(['copy, [1].txt', '--task', 's3a://lake/a.txt:15+10'], cwd), [
      'copy, [1].txt:15+10',
    ]);
    assert.deepEqual(
      getSplitParts(['.', '--task', 'Paths:/w/day=2/part-0:0+9,/in/b.txt:3+4,/w/day=1/part-0:1+2'], cwd),
      ['table/day=2/part-0:0+9,logs/b.txt:3+4,table/day=1/part-0:1+2'],
    );
    const args = ['logs/b.txt', 'logs/a.txt', '--task', 'Paths:/x:0+1,/y:2+3,/x:4+5'];
    assert.deepEqual(
      getSplitParts([...args, '--format', 'KeyValueTextInputFormat', '-D', `${PATHFILTER_CLASS}=a.B`], cwd),
      ['logs/b.txt:0+1', 'logs/a.txt:2+3', 'logs/b.txt:4+5'],
    );
  });

  itOnUnix('treats a logged path as a literal name, not as a glob', () => {
    const name = 'a, b:c {1}*.txt';
    const directory = createTempDirectory({ [name]: 'one\ntwo\n', 'a, b:c 1.txt': 'other\n' });
    assert.deepEqual(readValues(['--task', `Processing split: file:${directory}/${name}:1+7`]), ['two']);
  });

  it('rejects input that cannot match the logged split', () => {
    assert.match(runFailingCommand('table', '--task', '/w/part-0:0+1'), /both .*day=1.* and .*day=2/);
    assert.match(
      runFailingCommand('table', '--task', '/w/day=3/part-0:0+1'),
      /No input file matches the logged path.*\n.*day=3/,
    );
    assert.match(
      runFailingCommand('logs/a.txt', '--task', 'Paths:/a.txt:0+1,/b.txt:0+1'),
      /No input file matches the logged path.*\n.*b\.txt/,
    );
    assert.match(runFailingCommand('logs/a.txt', '--task', '/a.txt.gz:0+10'), /different codecs/);
    assert.match(
      runFailingCommand('logs/b.txt', '--task', '/b.txt:300+10'),
      /is only 300 bytes.* 300 to 310/,
    );
    assert.match(
      runFailingCommand('--task', 'Input split: file:/no/such/a.txt:0+1'),
      /cannot be read from this machine[^]*local copy of the file as PATH/,
    );
    assert.match(runFailingCommand('--task', 'Task failed'), /contains no file split/);
    assert.match(
      runFailingCommand('--task', 'logs/a.txt:0+1', '--tasks', '2'),
      /--tasks cannot be used with --task/,
    );
  });

  it('reports a local copy that ends inside the logged range, and a log with several splits', () => {
    const log = 'Input split: /b.txt:0+10\r\nInput split: /b.txt:285+100\r\n';
    const { status, stdout, stderr } = runCli(['records', 'logs', '--task', log], { cwd });
    assert.deepEqual([status, stdout], [0, '290\tb\t0000029\n']);
    assert.match(stderr, /note\[several-tasks\].*\n.*warning\[task-file-short\]/);
  });

  describe('with a remote path', () => {
    afterEach(stopServers);

    it('reads the logged path, or suggests a local copy if the path does not exist', async () => {
      const { root } = await startMockWebHdfs();
      const { lines: outputLines } = await runCommand([
        'records',
        '--task',
        `Processing split: ${root}/big:640000001+100`,
      ]);
      assert.deepEqual(
        outputLines.map((line) => line.replace(/\t\.+/, ' ')),
        ['640000064 10000001'],
      );
      const { status, stderr } = await runCommand(['count', '--task', `${root}/missing:0+1`]);
      assert.equal(status, 2);
      assert.match(stderr, /local copy of the file as PATH/);
    });

    it('sends no request to the server if a local copy is provided', async () => {
      const { root, requests } = await startMockWebHdfs();
      const { lines: outputLines } = await runCommand([
        'records',
        path.join(cwd, 'logs'),
        '--task',
        `${root}/a.txt:0+1`,
      ]);
      assert.deepEqual([outputLines, requests], [['0\ta\t0000000'], []]);
    });
  });
});

describe('getSplits with a DataFrame source', () => {
  it('treats a path that contains commas as a single path', () => {
    const file = path.join(createTempDirectory({ 'a,b.txt': 'x\n' }), 'a,b.txt');
    assert.equal(getSplits('spark.read.text', { paths: [file] })[0].parts[0].length, 2);
  });
});
