// Tests the S3 traffic of the panel's processes, and the downloads that require consent.
import assert from 'node:assert/strict';
import path from 'node:path';
import type { FetchTotals } from '../../../../src/common/data/preview';
import type { WorkerEvent } from '../../../../src/common/protocol/messages';
import { WorkerSupervisor } from '../../../../src/worker/supervisor';
import { RUNTIME_OPTIONS } from '../../../support/jobs';
import { sendError, startMockS3, stopS3Mocks } from '../../../support/mock-s3';
import { getCredentialsEnvironment } from '../../../support/s3';
import { createTempDirectory, waitUntil } from '../../../support/tools';

const LINE = `${'x'.repeat(63)}\n`;
const LARGE_OBJECTS = { large: Buffer.from(LINE.repeat(6 * 2 ** 14)) };
const createObjects = (count: number, content: string) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`many/${1000 + index}`, content]));

describe('Preview worker process on S3', () => {
  let worker: WorkerSupervisor;
  let events: WorkerEvent[];
  let generation = 0;

  async function startServerAndWorker(
    objects,
    { handler = undefined, pageSize = 1000, env = {}, isolateWorkingDirectory = false } = {},
  ) {
    const [serverTotals, workerTotals] = [0, 0].map(() => ({ bytes: 0, requests: 0 }));
    const { endpoint, requests } = await startMockS3(
      objects,
      (request, response) => {
        serverTotals.requests++;
        const endResponse = response.end.bind(response);
        response.end = (body) => {
          if (request.method !== 'HEAD') serverTotals.bytes += Buffer.byteLength(body ?? '');
          return endResponse(body);
        };
        return handler?.(request, response);
      },
      { pageSize },
    );
    events = [];
    const onFetched = ({ bytes, requestCount }: FetchTotals) => {
      workerTotals.bytes += bytes;
      workerTotals.requests += requestCount;
    };
    const workerEnv = { ...getCredentialsEnvironment(endpoint), ...env };
    worker = new WorkerSupervisor((event) => events.push(event), workerEnv, {
      onFetched,
      isolateWorkingDirectory,
    });
    const getReadRequests = () => requests.filter(({ method, key }) => method === 'GET' && key !== '');
    return { serverTotals, workerTotals, requests, getReadRequests };
  }
  const createRunnableJob = (key: string, format = 'TextInputFormat', conf = {}) => ({
    job: { paths: [`s3://lake/${key}`], format, conf },
    runtimeOptions: RUNTIME_OPTIONS,
  });
  const openJob = (runnableJob, requestOverrides = {}) =>
    worker.call('open', {
      ...runnableJob,
      generation: ++generation,
      reload: false,
      listingId: '1',
      ...requestOverrides,
    });
  const runQuery = (name: string, ...args: unknown[]) => worker.call('query', generation, { name, args });
  const getLatestCounts = () => events.findLast((event) => event.type === 'counts')?.counts;

  afterEach(() => {
    worker.dispose();
    stopS3Mocks();
  });

  it('reports all bytes and requests, including listings and retries, even if the worker is disposed immediately', async () => {
    let remainingErrorCount = 2;
    const { serverTotals, workerTotals } = await startServerAndWorker(createObjects(5, LINE), {
      handler: ({ key, method }, response) =>
        key && method === 'GET' && remainingErrorCount-- > 0 && sendError(response, 503, 'SlowDown'),
    });
    await worker.call('search', createRunnableJob('many'), { text: 'y' });
    worker.dispose();
    await waitUntil(
      'the fetched byte count to reach the server total',
      () => workerTotals.bytes >= serverTotals.bytes,
    );
    assert.deepEqual(workerTotals, serverTotals);
    assert.ok(remainingErrorCount < 0 && serverTotals.requests >= 8);
  });

  it("reports the bytes that a TypeScript reader's process fetches", async () => {
    const { serverTotals, workerTotals } = await startServerAndWorker({ a: LINE.repeat(100) });
    const readerSource =
      "import { TextInputFormat } from 'inputformat-preview';\nexport default class extends TextInputFormat {}";
    const format = path.join(createTempDirectory({ 'reader.ts': readerSource }), 'reader.ts');
    await worker.call('search', createRunnableJob('a', format), { text: 'y' });
    await waitUntil(
      'the fetched byte count to reach the server total',
      () => workerTotals.bytes >= serverTotals.bytes,
    );
    assert.deepEqual(workerTotals, serverTotals);
    assert.ok(serverTotals.bytes >= 6400);
  });

  it('requests consent before counting the records of many small objects', async () => {
    const { getReadRequests } = await startServerAndWorker(createObjects(300, LINE.repeat(100)));
    const { summary } = await openJob(createRunnableJob('many'));
    assert.deepEqual(summary.download, { bytes: 300 * 6400, fileCount: 300 });
    await waitUntil('the count to pause', () => getLatestCounts()?.isPaused);
    await runQuery('splits', 0, 300);
    assert.ok(getReadRequests().length < 40, `${getReadRequests().length} reads`);
    await runQuery('download', {});
    await waitUntil('the count to finish', () => getLatestCounts()?.isFinished);
    assert.equal(getLatestCounts()!.recordCount, 30_000);
  });

  it('requests consent before scanning many objects for the first record', async () => {
    const { getReadRequests } = await startServerAndWorker({
      ...createObjects(300, '\n'),
      'many/last': '{"a":1}\n',
    });
    const runnableJob = createRunnableJob('many', 'TextInputFormat', {
      'mapreduce.input.linerecordreader.line.maxlength': '1',
    });
    assert.equal((await openJob(runnableJob)).consent.download.fileCount, 301);
    assert.ok(getReadRequests().length < 200, `${getReadRequests().length} reads`);
    assert.equal((await openJob(runnableJob, { hasDownloadConsent: true })).summary.splitCount, 301);
  });

  it('requests consent before a plan that reads the entire input, and does not repeat that plan in the planner comparison', async () => {
    const { getReadRequests } = await startServerAndWorker(LARGE_OBJECTS);
    const runnableJob = createRunnableJob('large', 'NLineInputFormat', {
      'mapreduce.input.lineinputformat.linespermap': '16384',
    });
    for (const detect of [false, true])
      assert.deepEqual((await openJob(runnableJob, { detect })).consent.download, { bytes: 6 * 2 ** 20 });
    assert.equal(getReadRequests().length, 0);
    assert.equal((await openJob(runnableJob, { hasDownloadConsent: true })).summary.splitCount, 6);
    const [currentPlan, ...otherPlans] = await runQuery('alternatives');
    assert.deepEqual(
      [currentPlan.failure.message, otherPlans.filter(({ failure }) => failure)],
      ['This InputFormat must download the entire input to compute its splits: 6 MB.', []],
    );
  });

  it('requests consent before navigating to a record far from the start of a split', async () => {
    await startServerAndWorker(LARGE_OBJECTS);
    await openJob(createRunnableJob('large'));
    const { consent } = await runQuery('page', { split: 0, ordinal: 90_000 }, 0, 1);
    assert.deepEqual(consent.download, { split: 0, bytes: 6 * 2 ** 20 });
    // Scrolling advances in small increments, which need no consent.
    for (const recordIndex of [4000, 8000, 12_000])
      assert.equal(
        (await runQuery('page', { split: 0, ordinal: recordIndex }, 0, 1)).rows[0].ordinal,
        recordIndex,
      );
  });

  it('lists only the first pages of a prefix for browsing', async () => {
    const { requests } = await startServerAndWorker(createObjects(500, ''), { pageSize: 10 });
    const { entries, hasMore } = await worker.call('inspectRemotePath', 's3://lake/many', {}, {});
    assert.deepEqual([entries.length, entries[0].path, hasMore], [100, 's3://lake/many/1000', true]);
    assert.ok(requests.length <= 12);
  });

  it('lists the profiles in both the AWS config file and the credentials file', async () => {
    const awsDirectory = createTempDirectory({
      config:
        '[default]\nregion=a\n[profile b]\nregion=a\n[sso-session s]\nsso_region=a\n[services t]\na=b\n',
      credentials: '[a]\nx=y\n[b]\nx=y\n',
    });
    const env = {
      AWS_CONFIG_FILE: `${awsDirectory}/config`,
      AWS_SHARED_CREDENTIALS_FILE: `${awsDirectory}/credentials`,
    };
    await startServerAndWorker({}, { env });
    assert.deepEqual(await worker.call('listAwsProfiles'), ['a', 'b', 'default']);
  });

  it("does not resolve a relative AWS_CONFIG_FILE in the editor's working directory when the worker is isolated", async () => {
    const originalCwd = process.cwd();
    process.chdir(createTempDirectory({ config: '[profile workspace]\nregion=a\n' }));
    const profileLists = [];
    try {
      for (const isolateWorkingDirectory of [false, true]) {
        await startServerAndWorker({}, { env: { AWS_CONFIG_FILE: 'config' }, isolateWorkingDirectory });
        profileLists.push(await worker.call('listAwsProfiles'));
        worker.dispose();
      }
    } finally {
      process.chdir(originalCwd);
    }
    assert.deepEqual(profileLists, [['workspace'], []]);
  });
});
