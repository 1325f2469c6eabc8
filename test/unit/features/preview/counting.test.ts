// Tests the counts that the panel's summary line displays.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import type { Worker } from 'node:worker_threads';
import { gzipSync } from 'node:zlib';
import type { Job } from '../../../../src/common/data/job';
import { GenerationSequence } from '../../../../src/common/generation';
import type { WorkerEvent } from '../../../../src/common/protocol/messages';
import { SPLIT_MAXSIZE } from '../../../../src/engine/conf/keys';
import { BuiltinRuntime } from '../../../../src/runtimes/builtin/builtin-runtime';
import { PreviewSession } from '../../../../src/worker/session';
import { WorkerSupervisor } from '../../../../src/worker/supervisor';
import { createJobForContent, createJobForPaths, RUNTIME_OPTIONS } from '../../../support/jobs';
import { getRowValue, getTargetRow, openPreview } from '../../../support/previews';
import { Random } from '../../../support/random';
import { createTempDirectory, waitUntil } from '../../../support/tools';
import {
  isReadRequest,
  LINE_BYTES,
  sendRemoteException,
  startMockWebHdfs,
  stopServers,
} from '../../../support/webhdfs';

const createLines = (count: number) =>
  Array.from({ length: count }, (_, index) => `line ${index}\n`).join('');

describe('Preview record counts', () => {
  async function waitForFinalCounts(job: Job) {
    const events: WorkerEvent[] = [];
    const session = new PreviewSession({}, (event) => events.push(event));
    await session.open({ job, runtimeOptions: RUNTIME_OPTIONS, generation: 1, reload: false });
    const { counts } = await waitUntil('the count to finish', () =>
      events.filter((event) => event.type === 'counts').find((event) => event.counts.isFinished),
    );
    session.close();
    return counts;
  }

  it('reports the first failed split and the number of failed splits', async () => {
    const gzipBytes = gzipSync(createLines(2000));
    const fileEntries = Array.from({ length: 9 }, (_, index) => [
      `${index}.gz`,
      index % 4 === 3 ? gzipBytes.subarray(0, 2000) : gzipBytes,
    ]);
    const { failure, failedSplitCount } = await waitForFinalCounts(
      createJobForPaths(createTempDirectory(Object.fromEntries(fileEntries)), ['.']),
    );
    assert.deepEqual([failedSplitCount, failure.split, failure.path.slice(-4)], [2, 3, '3.gz']);
  });

  it('reports a failure at a partial last record', async () => {
    const { failure } = await waitForFinalCounts(
      createJobForContent('x'.repeat(4002), 'FixedLengthInputFormat', {
        'fixedlengthinputformat.record.length': 4,
      }),
    );
    assert.equal(failure.record, 1000);
  });
});

describe('Preview worker process', () => {
  let worker: WorkerSupervisor;
  let events: WorkerEvent[];
  const getLatestCounts = () => events.findLast((event) => event.type === 'counts')?.counts;
  const runQuery = (name: string, ...args: unknown[]) => worker.call('query', 1, { name, args });
  const openJob = (path: string, conf = {}, generation = 1, reload = false) =>
    worker.call('open', {
      job: { paths: [path], format: 'TextInputFormat', conf },
      runtimeOptions: RUNTIME_OPTIONS,
      generation,
      reload,
    });
  const sumDownloadedBytes = (requests: URL[]) =>
    requests.filter(isReadRequest).reduce((sum, url) => sum + Number(url.searchParams.get('length')), 0);

  beforeEach(() => {
    events = [];
    worker = new WorkerSupervisor((event) => events.push(event));
  });
  afterEach(() => {
    worker.dispose();
    stopServers();
  });

  it('resumes counting after a transient server failure', async () => {
    let isServerDown = true;
    const { root } = await startMockWebHdfs(
      (url, response) =>
        isServerDown &&
        isReadRequest(url) &&
        Number(url.searchParams.get('offset')) > 500_000 &&
        sendRemoteException(response, 503, 'IOException'),
    );
    await openJob(`${root}/small`, { [SPLIT_MAXSIZE]: '300000' });
    await waitUntil('the count to be interrupted', () => getLatestCounts()?.interruption);
    assert.deepEqual([getLatestCounts()!.isFinished, getLatestCounts()!.failure], [false, undefined]);
    isServerDown = false;
    await runQuery('download', {});
    await waitUntil('the count to finish', () => getLatestCounts()?.isFinished);
    assert.deepEqual(
      [getLatestCounts()!.recordCount, getLatestCounts()!.failedSplitCount],
      [2 ** 20 / LINE_BYTES, 0],
    );
  });

  it('requests consent before a large download, and cancels a download on request', async () => {
    const { root, requests } = await startMockWebHdfs();
    await openJob(`${root}/big`);
    const { consent } = await runQuery('page', { byte: 2 ** 28 + 2 ** 27 }, 0, 1);
    assert.deepEqual(consent.download, { split: 1, bytes: 2 ** 28 });
    const { precedingRowsDownload, rows } = await runQuery('page', { split: 1, ordinal: 0 }, 50, 1);
    assert.deepEqual([precedingRowsDownload, rows.length], [{ split: 0, bytes: 2 ** 28 }, 1]);
    assert.ok(sumDownloadedBytes(requests) < 2 ** 24);

    await runQuery('download', { split: 1 });
    const pagePromise = runQuery('page', { byte: 2 ** 28 + 2 ** 27 }, 0, 1);
    await waitUntil('a progress event', () => events.some(({ type }) => type === 'seekProgress'));
    await runQuery('cancel');
    assert.equal(await pagePromise, undefined);
    assert.ok(sumDownloadedBytes(requests) < 2 ** 27);
  });

  it('reuses cached remote pages when an option changes, but not on a reload', async () => {
    const FileStatus = { type: 'FILE', pathSuffix: '', length: 64, blockSize: 512, modificationTime: 1 };
    const { root, requests } = await startMockWebHdfs(
      (url, response) =>
        url.searchParams.get('op') === 'GETFILESTATUS' && response.end(JSON.stringify({ FileStatus })),
    );
    const downloadFlags = [];
    for (const [generation, reload] of [false, false, true].entries()) {
      requests.length = 0;
      await openJob(`${root}/dir/b`, { custom: `${generation}` }, generation + 1, reload);
      downloadFlags.push(sumDownloadedBytes(requests) > 0);
    }
    assert.deepEqual(downloadFlags, [true, false, true]);
  });

  it('lists only the first 5,000 entries of a remote directory', async () => {
    const FileStatus = Array.from({ length: 5001 }, (_, index) => ({
      type: 'FILE',
      pathSuffix: `${index}`,
      length: 1,
      blockSize: 512,
    }));
    const DirectoryListing = { partialListing: { FileStatuses: { FileStatus } }, remainingEntries: 0 };
    const { root } = await startMockWebHdfs(
      (url, response) =>
        url.searchParams.get('op') === 'LISTSTATUS_BATCH' &&
        response.end(JSON.stringify({ DirectoryListing })),
    );
    const { entries, hasMore } = await worker.call('inspectRemotePath', `${root}/dir`, {}, {});
    assert.deepEqual([entries.length, hasMore], [5000, true]);
  });

  it('reports a failure when the process is killed', async () => {
    await openJob(createJobForContent('a\n').paths[0]);
    worker.workerProcess.child.kill('SIGKILL');
    const { failure } = await waitUntil('the worker exit event', () =>
      events.find((event) => event.type === 'ended'),
    );
    assert.match(failure.message, /exited unexpectedly/);
  });
});

describe('Preview record counts on the worker pool', () => {
  const LINE_COUNT = 100_000;
  // Each compressed file is large enough for the pool to start its threads immediately.
  const random = new Random(1);
  const lines = Array.from(
    { length: LINE_COUNT },
    () => `${Array.from({ length: 6 }, () => random.nextIntInRange(1e8, 1e9))}\n`,
  );
  const gzipBytes = gzipSync(lines.join(''), { level: 1 });
  const files = {
    '0.gz': gzipBytes,
    '1.gz': gzipBytes.subarray(0, 100_000),
    '2.gz': gzipBytes,
    '3.gz': gzipBytes,
  };

  async function openOnTwoCores() {
    const threads: Worker[] = [];
    process.env.INPUTFORMAT_CORES = '2';
    process.on('worker', (thread) => threads.push(thread));
    const generations = new GenerationSequence();
    const preview = await openPreview(
      new BuiltinRuntime(),
      createJobForPaths(createTempDirectory(files), ['.']),
      generations.begin(),
    );
    return { preview, threads, generations };
  }
  afterEach(() => {
    delete process.env.INPUTFORMAT_CORES;
    process.removeAllListeners('worker');
  });

  it('uses a worker thread, and assigns the same record numbers as a sequential read', async () => {
    const { preview, threads } = await openOnTwoCores();
    const events: WorkerEvent[] = [];
    await preview.countRecordsAndReportFindings((event) => events.push(event));
    const { recordCount, failedSplitCount, failure } = events.findLast(
      (event) => event.type === 'counts',
    )!.counts;
    assert.deepEqual([threads.length, failedSplitCount, failure.split], [1, 1, 1]);
    assert.equal(recordCount, 3 * LINE_COUNT + failure.record);
    const lastRow = getTargetRow((await preview.queries.page({ record: recordCount - 1 }, 0, 1))!);
    assert.deepEqual(
      [lastRow.split, lastRow.ordinal, `${getRowValue(lastRow)}\n`],
      [3, LINE_COUNT - 1, lines.at(-1)],
    );
  });

  it('terminates the worker threads when the generation ends', async () => {
    const { preview, threads, generations } = await openOnTwoCores();
    // This query counts only the first split, and leaves the pool suspended.
    await preview.queries.page({ record: LINE_COUNT - 1 }, 0, 1);
    const exitPromise = once(await waitUntil('a worker thread to start', () => threads[0]), 'exit');
    generations.end();
    await exitPromise;
    await assert.rejects(preview.queries.splits(0, 1), { name: 'AbortError' });
  });
});
