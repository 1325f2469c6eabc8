// The panel's Mapper queries, run on a real JVM.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import path from 'node:path';
import { GenerationSequence } from '../../../src/common/generation';
import {
  type MapperQueryResult,
  MAX_DETAIL_PAIRS,
  MAX_TABLE_PAIRS,
} from '../../../src/common/mapreduce/map-results';
import type { HadoopCounter, MapperCallOutput } from '../../../src/common/mapreduce/map-task';
import { SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { MappedRecords } from '../../../src/features/mapreduce/mapped-records';
import { MAX_FAILURES_PER_CAUSE, runMapper } from '../../../src/features/mapreduce/run-mapper';
import { DownloadConsent } from '../../../src/features/preview/downloads/consent';
import type { Runtime } from '../../../src/runtimes/contract/runtime';
import { createRuntime } from '../../../src/runtimes/create-runtime';
import { BackgroundJobs } from '../../../src/worker/background-jobs';
import { type HadoopToolchain, requireHadoop } from '../../support/hadoop';
import { createJobForContent, RUNTIME_OPTIONS } from '../../support/jobs';
import { findLineNumber, FAILING_MAPPER_SOURCE } from '../../support/failing-mapper';
import { openPreview } from '../../support/previews';
import { createTempDirectory } from '../../support/tools';

const formatPairs = (output?: MapperCallOutput) =>
  output!.pairs.map(({ key, value }) => `${key.bytes}=${value.bytes}`).join(' ');
const getWordCount = ({ counters }: { counters: HadoopCounter[] }) =>
  counters.find(({ name }) => name === 'words')?.value;
const createNumberedLines = (lineCount: number) =>
  Array.from({ length: lineCount }, (_, index) => `w${index}\n`).join('');

async function pollUntilComplete(sendQuery: () => Promise<MapperQueryResult>) {
  for (;;) {
    const response = await sendQuery();
    if (response.processedRecordCount === undefined) return response;
  }
}

describe('A Mapper in a preview', () => {
  const generations = new GenerationSequence();
  let mapper: string;
  let runtime: Runtime;
  let openMapperCallCount = 0;
  let hadoop: HadoopToolchain;

  before(async function () {
    hadoop = await requireHadoop(this);
    mapper = path.join(
      createTempDirectory({ 'FailingMapper.java': FAILING_MAPPER_SOURCE }),
      'FailingMapper.java',
    );
    runtime = await createRuntime(
      { ...createJobForContent(''), mapper },
      { ...RUNTIME_OPTIONS, classpath: hadoop.jars },
    );
    await openMapperPreview('a\n');
  });
  after(() => runtime?.dispose());

  async function openMapperPreview(text: string, conf = {}) {
    const job = { ...createJobForContent(text, undefined, conf), mapper };
    const preview = await openPreview(runtime, job, generations.begin());
    const { plannedJob } = preview;
    const openMapper = plannedJob.openMapper.bind(plannedJob);
    plannedJob.openMapper = (...args) => {
      openMapperCallCount++;
      return openMapper(...args);
    };
    openMapperCallCount = 0;
    const getMappedRows = (split: number, recordIndex: number, count = 64) =>
      pollUntilComplete(() => preview.queries.mapped({ split, ordinal: recordIndex }, count));
    return { preview, queries: preview.queries, getMappedRows };
  }

  it('does not run when only records are previewed, and starts with new state in each split', async () => {
    const { preview, getMappedRows } = await openMapperPreview('a b\n\ncccc\nd\n', { [SPLIT_MAXSIZE]: 6 });
    assert.deepEqual(
      [(await preview.createSummary()).mapperClass, openMapperCallCount],
      ['FailingMapper', 0],
    );
    const { emitted, task } = await getMappedRows(0, 0);
    assert.deepEqual(emitted.map(formatPairs), ['a=1 b=1', '', 'cccc=3']);
    assert.equal(emitted[1].output?.trim(), 'blank');
    assert.deepEqual(
      [formatPairs(task.setup), formatPairs(task.cleanup), getWordCount(task)],
      ['begin=0', 'end=3', '3'],
    );
    assert.deepEqual((await getMappedRows(1, 0)).emitted.map(formatPairs), ['d=1']);
  });

  it('runs from the start of the split to a distant record, and reuses that run when scrolling', async () => {
    const { queries, getMappedRows } = await openMapperPreview(createNumberedLines(20_000));
    const distantRows = await getMappedRows(0, 10_000);
    assert.deepEqual([formatPairs(distantRows.emitted[0]), distantRows.task.done], ['w10000=10001', false]);
    assert.equal(formatPairs((await getMappedRows(0, 9900)).emitted[0]), 'w9900=9901');
    assert.equal(openMapperCallCount, 1);
    assert.equal(getWordCount((await pollUntilComplete(() => queries.mapTask(0))).task), '20000');
    assert.equal(formatPairs((await getMappedRows(0, 10_064)).emitted[63]), 'w10127=10128');
    assert.equal(openMapperCallCount, 2);
  });

  it('limits the pairs in the table, and returns more pairs for a single record', async () => {
    const { queries, getMappedRows } = await openMapperPreview(`a\n${'b '.repeat(1500)}\n`);
    const [tableOutput] = (await getMappedRows(0, 1)).emitted;
    const [recordOutput] = (await pollUntilComplete(() => queries.mappedRecord({ split: 0, ordinal: 1 })))
      .emitted;
    assert.deepEqual(
      [tableOutput.pairs.length, recordOutput.pairs.length, recordOutput.pairCount],
      [MAX_TABLE_PAIRS, MAX_DETAIL_PAIRS, 1500],
    );
  });

  it('returns more cleanup pairs in a task query than in a table query', async () => {
    const { queries, getMappedRows } = await openMapperPreview('a\n', { 'mapper.cleanup.pairs': 300 });
    assert.equal((await getMappedRows(0, 0)).task.cleanup!.pairs.length, MAX_TABLE_PAIRS);
    assert.equal((await pollUntilComplete(() => queries.mapTask(0))).task.cleanup!.pairs.length, 300);
  });

  it('reports the record and source line of an exception, and processes no later record', async () => {
    const { getMappedRows } = await openMapperPreview('a\n#x\nb\n');
    const { emitted, task } = await getMappedRows(0, 0);
    const { record, offset, inMapper, frames } = emitted[1].failure!;
    assert.deepEqual([record, offset, inMapper, frames![0].line], [1, 2, 'map', findLineNumber('parseInt')]);
    assert.deepEqual([emitted.length, task.recordCount, task.done], [2, 2, true]);
    assert.deepEqual([(await getMappedRows(0, 2)).emitted, openMapperCallCount], [[], 1]);
  });

  it('is aborted when a new generation begins', async () => {
    const { getMappedRows } = await openMapperPreview('a\n');
    generations.begin();
    await assert.rejects(getMappedRows(0, 0), { name: 'AbortError' });
  });

  it('requires consent before it reads far into a large remote split', async () => {
    const { plannedJob } = (await openMapperPreview(createNumberedLines(7000))).preview;
    // Only the download consent check uses these parts. The Mapper reads the local file.
    const parts = [{ path: 'webhdfs://127.0.0.1/large', start: 0, length: 2 ** 30 }];
    const downloads = new DownloadConsent({ getSplits: async () => [{ parts }] } as never, parts);
    const mappedRecords = new MappedRecords({ plannedJob, downloads, counts: undefined as never });
    const getRowAt = (recordIndex: number) =>
      pollUntilComplete(() => mappedRecords.getMappedRows({ split: 0, ordinal: recordIndex }, 1));
    assert.equal((await getRowAt(0)).emitted.length, 1);
    const download = { split: 0, bytes: 2 ** 30 };
    assert.deepEqual(
      [(await getRowAt(6000)).download, (await mappedRecords.completeTask(0)).download],
      [download, download],
    );
    downloads.grantConsent(0);
    assert.equal(formatPairs((await getRowAt(6000)).emitted[0]), 'w6000=6001');
  });

  it('groups the failures of the entire input by cause, and lists the first failures of each cause', async () => {
    const text = Array.from({ length: 150 }, (_, index) => `ok\n#x${index}\n`).join('');
    const { preview } = await openMapperPreview(`${text}!one\n!two\n`, { [SPLIT_MAXSIZE]: 500 });
    const mapperResult = await runMapper(preview.plannedJob, () => undefined);
    assert.deepEqual(
      mapperResult.failureGroups.map(({ count, firstFailures }) => [
        count,
        firstFailures.length,
        firstFailures[0].frames![0].line,
      ]),
      [
        [150, MAX_FAILURES_PER_CAUSE, findLineNumber('parseInt')],
        [2, 2, findLineNumber('IllegalState')],
      ],
    );
    assert.deepEqual(
      [
        mapperResult.recordCount,
        mapperResult.failedRecordCount,
        mapperResult.completedSplitCount,
        getWordCount(mapperResult),
      ],
      [302, 152, 3, '150'],
    );
    const { split, record } = mapperResult.failureGroups[1].firstFailures[1];
    const page = await preview.queries.page({ split: split!, ordinal: record! }, 0, 1);
    assert.equal(page!.rows[0].record!.value.bytes, '!two');
  });

  it('does not count a split as completed if setup fails', async () => {
    const { preview, queries } = await openMapperPreview('a\n', { 'mapper.setup.throws': 'yes' });
    const mapperResult = await runMapper(preview.plannedJob, () => undefined);
    assert.deepEqual(
      [mapperResult.completedSplitCount, mapperResult.failureCount, mapperResult.failedRecordCount],
      [0, 1, 0],
    );
    assert.deepEqual(
      (await queries.step(0, 100, true)).map(({ call, failure }) => `${call}${failure ? '!' : ''}`),
      ['initialize', 'setup!', 'close'],
    );
  });

  it('stops at a breakpoint in map under a debugger', async () => {
    let debuggerOutput = '';
    const onDebuggable = ({ port }) => {
      const connector = `com.sun.jdi.SocketAttach:hostname=127.0.0.1,port=${port}`;
      const jdb = spawn(path.join(path.dirname(hadoop.java), 'jdb'), ['-connect', connector]);
      const debuggerSteps = [
        [/VM Started[^]*main\[1\]/, `stop at FailingMapper:${findLineNumber('recordCount++')}\ncont`],
        [/Breakpoint hit[^]*\[1\]/, 'print line'],
        [/line = /, 'cont'],
      ] as [RegExp, string][];
      jdb.stdout.on('data', (text) => {
        debuggerOutput += text;
        if (debuggerSteps[0]?.[0].test(debuggerOutput)) jdb.stdin.write(`${debuggerSteps.shift()![1]}\n`);
      });
    };
    const runnableJob = {
      job: { ...createJobForContent('a b\n'), mapper },
      runtimeOptions: { ...RUNTIME_OPTIONS, classpath: hadoop.jars },
    };
    assert.equal(await new BackgroundJobs({ onDebuggable }, () => undefined).debugSplit(runnableJob, 0), 1);
    assert.match(debuggerOutput, /FailingMapper\.map\(\)[^]*line = "a b"/);
  }).timeout(60_000);

  for (const [text, expectedCalls] of [
    ['a\n', 'setup(begin=0) nextKeyValue map(a=1) nextKeyValue cleanup(end=1)'],
    ['!\na\n', 'setup(begin=0) nextKeyValue map()!'],
  ])
    it(`interleaves its calls with the reader's calls when stepping through ${JSON.stringify(text)}`, async () => {
      const { queries } = await openMapperPreview(text);
      await queries.step(0, 3, true);
      const actualCalls = (await queries.step(0, 100, true)).map(
        ({ call, emitted, failure }) =>
          `${call}${emitted ? `(${formatPairs(emitted)})` : ''}${failure ? '!' : ''}`,
      );
      assert.equal(actualCalls.join(' '), `initialize ${expectedCalls} close`);
    });
});
