import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { formatProgress } from '../../../src/cli/progress';
import type { Job } from '../../../src/common/data/job';
import { MAX_LINE_LENGTH, RECORD_DELIMITER, SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { WorkerPool } from '../../../src/features/scan/pool/pool';
import type { ScanWorkSpec } from '../../../src/features/scan/pool/unit-runner';
import { createWorkUnits, packWorkUnit, WORK_UNIT_BYTES } from '../../../src/features/scan/pool/work-units';
import { startThreadWorker } from '../../../src/features/scan/pool/worker-launchers';
import { PartReader } from '../../../src/runtimes/builtin/part-reader';
import { HadoopOracle, requireHadoop } from '../../support/hadoop';
import { createJobForPaths, runCli, withRuntime } from '../../support/jobs';
import { readOnCores } from '../../support/pool';
import { Random } from '../../support/random';
import { CLI, createTempDirectory, findProgram, skipUnlessAvailable } from '../../support/tools';

const SEQUENCE_FILE_FORMAT = 'SequenceFileInputFormat';
const SCAN_OPERATIONS: Record<string, ScanWorkSpec> = {
  count: { scope: {} },
  'JSON Lines': { scope: {}, encoding: { form: 'jsonl' } },
  search: {
    scope: { search: { text: 'AB1', ignoreCase: true } },
    collectsHits: true,
    continuesOnError: true,
  },
};

describe('The worker pool', () => {
  const random = new Random(9);
  // The input has lines that are longer than a sub-split, and line terminators on sub-split boundaries.
  const generateLine = (index: number) =>
    index % 60_000 === 59_999
      ? 'long'.repeat(WORK_UNIT_BYTES / 2)
      : random.generateArray(12, () => random.nextInt(2 ** 30).toString(36)).join('|');
  const text = Buffer.from(
    `\ufeff${random.generateArray(130_000, (index) => generateLine(index) + random.pick(['\n', '\r\n', '\r'])).join('')}`,
  );
  text.write('\r\n', WORK_UNIT_BYTES - 1);
  text.write('\rx', 4 * WORK_UNIT_BYTES - 1);
  const directory = createTempDirectory({
    text,
    ...Object.fromEntries(
      random.generateArray(1500, (index) => [
        `tiny/${index}`,
        index % 7 === 0 ? '' : `${generateLine(index)}\n`,
      ]),
    ),
    'tiny/77.gz': 'no gzip',
  });
  const resolvePath = (name: string) => path.join(directory, name);

  before(async function () {
    const oracle = new HadoopOracle(await requireHadoop(this));
    for (const compression of ['NONE', 'RECORD'])
      await oracle.writeFile(resolvePath(compression), { from: resolvePath('text'), compression });
    oracle.close();
    const corruptBytes = fs.readFileSync(resolvePath('NONE'));
    corruptBytes[corruptBytes.indexOf(Buffer.from('ffffffff', 'hex'), 3.5 * WORK_UNIT_BYTES) + 9] ^= 1;
    fs.writeFileSync(resolvePath('corrupt'), corruptBytes);
  });

  const JOBS: Record<string, Job> = {
    lines: createJobForPaths(directory, ['text']),
    'key-value lines in the old API': createJobForPaths(
      directory,
      ['text'],
      'org.apache.hadoop.mapred.KeyValueTextInputFormat',
    ),
    'a custom delimiter': createJobForPaths(directory, ['text'], undefined, {
      [RECORD_DELIMITER]: 'aa',
      [SPLIT_MAXSIZE]: 9e6,
    }),
    'a line length limit': createJobForPaths(directory, ['text'], undefined, {
      [MAX_LINE_LENGTH]: 80,
      [SPLIT_MAXSIZE]: 9e6,
    }),
    'a SequenceFile': createJobForPaths(directory, ['NONE'], SEQUENCE_FILE_FORMAT),
    'a record-compressed SequenceFile': createJobForPaths(directory, ['RECORD'], SEQUENCE_FILE_FORMAT),
    'a corrupt SequenceFile': createJobForPaths(directory, ['corrupt'], SEQUENCE_FILE_FORMAT),
    'small files, one of which is corrupt': createJobForPaths(directory, ['tiny']),
    'combined files': createJobForPaths(directory, ['text', 'tiny/1*'], 'CombineTextInputFormat', {
      [SPLIT_MAXSIZE]: 5e6,
    }),
  };
  for (const [name, job] of Object.entries(JOBS)) {
    it(`returns the same result as a single core: ${name}`, async () => {
      for (const operation of Object.values(SCAN_OPERATIONS)) {
        const singleCoreResult = await readOnCores(job, operation, 1);
        assert.deepEqual(await readOnCores(job, operation, 3), singleCoreResult);
        assert.deepEqual(
          [singleCoreResult.recordCounts.some(Boolean), singleCoreResult.failures.length > 0],
          [true, /corrupt/.test(name)],
        );
      }
    });
  }

  it('exports the same layout fields as a single core', async () => {
    const job = { ...JOBS['a SequenceFile'], layouts: { LongWritable: 'high:int,low:int' } };
    const columns = [{ side: 0, name: 'high' }, { side: 0, name: 'low' }, { side: 1 }] as const;
    const operations: ScanWorkSpec[] = [
      SCAN_OPERATIONS['JSON Lines'],
      { scope: {}, collectsColumns: true },
      { scope: {}, encoding: { form: 'csv', columns: [...columns] } },
    ];
    for (const operation of operations) {
      const singleCoreResult = await readOnCores(job, operation, 1);
      assert.deepEqual(await readOnCores(job, operation, 3), singleCoreResult);
      assert.deepEqual(
        [singleCoreResult.failures, singleCoreResult.columns],
        [[], operation.collectsColumns ? columns : []],
      );
    }
  });

  it('returns one split with no records for an empty file', async () => {
    assert.deepEqual(
      (await readOnCores(createJobForPaths(directory, ['tiny/0']), SCAN_OPERATIONS.count, 2)).recordCounts,
      [0],
    );
  });

  it('reads a split from a single file version if the file is replaced during the read', async () => {
    const cwd = createTempDirectory({
      in: 'old\n'.repeat(5 * WORK_UNIT_BYTES),
      other: 'new\n'.repeat(5 * WORK_UNIT_BYTES),
    });
    const command = spawn(process.execPath, [CLI, 'records', 'in'], {
      cwd,
      env: { ...process.env, INPUTFORMAT_CORES: '2' },
    });
    let [chunkCount, hasNewLines] = [0, false];
    for await (const chunk of command.stdout) {
      if (chunkCount++ === 0) fs.renameSync(path.join(cwd, 'other'), path.join(cwd, 'in'));
      hasNewLines ||= chunk.includes('new');
    }
    assert.deepEqual([hasNewLines, command.exitCode ?? (await once(command, 'exit'))[0]], [false, 0]);
  });

  it('does not rescan a long line for each sub-split within the line', async () => {
    const job = createJobForPaths(createTempDirectory({ in: `${'x'.repeat(10 * WORK_UNIT_BYTES)}\nlast` }), [
      'in',
    ]);
    const { openResult } = await new PartReader(job, {}, false).openReader(0, [
      { path: job.paths[0], start: WORK_UNIT_BYTES, length: WORK_UNIT_BYTES },
    ]);
    assert.ok(openResult.bytesRead! < 1.1 * WORK_UNIT_BYTES);
    assert.deepEqual((await readOnCores(job, SCAN_OPERATIONS.count, 2)).recordCounts, [2]);
  });

  it('divides a large split into sub-splits, and reads them in a worker thread', async () => {
    const job = JOBS.lines;
    await withRuntime(job, async (runtime) => {
      const plannedJob = await runtime.planJob(job);

      const workerData = {
        job,
        fileAccess: {},
        packsFiles: false,
        work: SCAN_OPERATIONS.count,
        progress: new BigInt64Array(new SharedArrayBuffer(8)),
      };
      const pool = new WorkerPool(
        createWorkUnits(plannedJob, [0, 1], { allowsSubSplits: true, hasOutput: true, hasRows: false }),
        (unit) => packWorkUnit(unit, ({ path }) => plannedJob.getFileVersion!(path, true), false),
        workerData,
        1,
      );
      pool.addWorker(startThreadWorker, 3);
      const counts: number[] = [];
      for await (const [, results] of pool.readUnitsInOrder())
        for await (const result of results) if (result.type === 'summary') counts.push(...result.readCounts);
      pool.close();
      assert.deepEqual(
        [counts.length, counts.reduce((sum, count) => sum + count)],
        [Math.ceil(text.length / WORK_UNIT_BYTES), text.toString('latin1').split(/\r\n|\r|\n/).length - 1],
      );
    });
  });

  it('exports a SequenceFile that Hadoop reads back correctly in several splits', async function () {
    for (const format of ['TextInputFormat', 'KeyValueTextInputFormat']) {
      const flags = [
        '--format',
        format,
        '-D',
        'mapreduce.input.keyvaluelinerecordreader.key.value.separator=|',
      ];
      runCli(['records', resolvePath('text'), ...flags, '--output', resolvePath('out.seq')], {
        env: { INPUTFORMAT_CORES: '3' },
      });
      const oracle = new HadoopOracle(await requireHadoop(this));
      const exportedResult = await oracle.runJob({
        paths: [resolvePath('out.seq')],
        format: SEQUENCE_FILE_FORMAT,
        conf: { [SPLIT_MAXSIZE]: '500000' },
      });
      const conf = { 'mapreduce.input.keyvaluelinerecordreader.key.value.separator': '|' };
      const originalResult = await oracle
        .runJob({ paths: [resolvePath('text')], format, conf })
        .finally(() => oracle.close());
      const [actual, expected] = [exportedResult, originalResult].map(({ splits }) =>
        splits.flatMap(({ records }) => records).join(),
      );
      assert.deepEqual(
        [exportedResult.error, actual === expected, expected.length > 1e6],
        [undefined, true, true],
      );
    }
  });

  it('runs a custom reader in additional processes, and preserves the order of its records and console output', () => {
    const cwd = createTempDirectory({
      in: random.generateArray(24, (index) => `${index}`.padEnd(2 ** 18 - 1, ' ').concat('\n')).join(''),
      'Slow.ts': `import { LineRecordReader, TextInputFormat } from 'inputformat-preview';
        class Reader extends LineRecordReader {
          getCurrentValue() {
            Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
            const number = super.getCurrentValue().toString().trim();
            if (number === '22') throw new Error('late');
            console.log(number);
            return number + ' ' + process.pid;
          }
        }
        export default class extends TextInputFormat { createRecordReader() { return new Reader(); } }`,
    });
    const { status, stdout, stderr } = runCli(
      ['records', 'in', '--format', 'Slow.ts', '-D', `${SPLIT_MAXSIZE}=${2 ** 18}`],
      { cwd, env: { INPUTFORMAT_CORES: '2' } },
    );
    const records = stdout
      .trim()
      .split('\n')
      .map((record) => record.split(/\s/));
    const numbers = random.generateArray(22, String);
    assert.deepEqual(
      [status, records.map(([, number]) => number), stderr.match(/^\d+$/gm)!.slice(0, 22)],
      [2, numbers, numbers],
    );
    assert.equal(new Set(records.map(([, , pid]) => pid)).size, 2);
    assert.match(stderr, /late\n {2}where: in, split 21, record 0/);
  });

  it('prints the byte count, throughput and remaining time to a terminal, and then erases that line', function () {
    assert.equal(
      formatProgress({ bytesRead: 2 ** 30, totalBytes: 2 ** 32 }, 4),
      '1 GB of 4 GB, 256 MB/s, 12 s left',
    );
    skipUnlessAvailable(this, process.platform === 'linux' && findProgram('script'), "util-linux's script");
    const cwd = createTempDirectory({
      in: 'a\n'.repeat(40),
      'Slow.ts': `import { LineRecordReader, TextInputFormat } from 'inputformat-preview';
        class Reader extends LineRecordReader { getCurrentValue() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50); } }
        export default class extends TextInputFormat { createRecordReader() { return new Reader(); } }`,
    });
    const terminalOutput = execFileSync(
      'script',
      ['-qec', `'${process.execPath}' '${CLI}' count in --format Slow.ts`, '/dev/null'],
      { cwd, encoding: 'utf8' },
    );
    assert.match(
      terminalOutput.replaceAll('\r\x1b[K', '<erase>'),
      /^<erase>80 B of 80 B, \d+ B\/s.*<erase>split/,
    );
  });
});
