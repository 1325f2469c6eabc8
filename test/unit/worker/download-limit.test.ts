// Tests the limit on the bytes that the panel's worker downloads from S3 without the user's consent.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { toFailure } from '../../../src/common/errors';
import type { WorkerEvent } from '../../../src/common/protocol/messages';
import { WorkerSupervisor } from '../../../src/worker/supervisor';
import { encodeAvroFile } from '../../support/avro';
import { RUNTIME_OPTIONS } from '../../support/jobs';
import { startMockS3, stopS3Mocks } from '../../support/mock-s3';
import { getCredentialsEnvironment } from '../../support/s3';
import { waitUntil } from '../../support/tools';

const LIMIT_BYTES = 4 * 2 ** 20;
const FIRST_RECORD = { split: 0, ordinal: 0 };

/** Returns 64-byte lines of hex digits, which gzip compresses to about half their size. */
const createText = (byteCount: number) =>
  createHash('shake256', { outputLength: byteCount / 2 })
    .digest('hex')
    .replace(/(.{63})./g, '$1\n');
const createS3Objects = (count: number, content: string | Buffer, suffix = '') =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`data/${100 + index}${suffix}`, content]));

/** Returns an Avro file with one block of `rowCount` rows, each of 100 bytes. */
function createAvroFile(rowCount: number) {
  const schema = { type: 'record' as const, name: 'Row', fields: [{ name: 'text', type: 'string' }] };
  return encodeAvroFile(schema, Array(rowCount).fill({ text: 'x'.repeat(98) }));
}

describe('The download limit of a preview on S3', () => {
  let worker: WorkerSupervisor;

  async function startWorker(objects, format = 'TextInputFormat') {
    const { endpoint, requests } = await startMockS3(objects);
    const events: WorkerEvent[] = [];
    worker = new WorkerSupervisor((event) => events.push(event), getCredentialsEnvironment(endpoint));
    const job = { paths: ['s3://lake/data'], format, conf: {} };
    let generation = 0;
    return {
      openJob: (options = {}) =>
        worker.call('open', {
          job,
          runtimeOptions: RUNTIME_OPTIONS,
          generation: ++generation,
          reload: false,
          ...options,
        }),
      sendQuery: (name: string, ...args: unknown[]) =>
        worker.call('query', generation, { name, args }).catch(toFailure),
      getCounts: () => events.findLast((event) => event.type === 'counts')?.counts,
      getRequestedBytes: () =>
        requests
          .flatMap(({ headers }) => headers.range ?? [])
          .map((range) => range.match(/\d+/g)!.map(Number))
          .reduce((sum, [first, last]) => sum + last - first + 1, 0),
    };
  }

  afterEach(() => {
    worker.dispose();
    stopS3Mocks();
  });

  const cases: [string, () => object, string?][] = [
    ['three objects of 2.5 MB', () => createS3Objects(3, createText(2_500_032))],
    ['three objects of 3.9 MB', () => createS3Objects(3, createText(4_096_000))],
    ['objects that a DataFrame packs', () => createS3Objects(30, createText(256_000)), 'spark.read.text'],
    ['gzip objects', () => createS3Objects(8, gzipSync(createText(5_120_000)), '.gz')],
    ['objects with long records', () => createS3Objects(30, 'x'.repeat(250_000))],
  ];
  for (const [name, createInput, format] of cases)
    it(`is not exceeded while opening ${name}`, async () => {
      const { openJob, sendQuery, getCounts, getRequestedBytes } = await startWorker(createInput(), format);
      const { summary, failure, consent } = await openJob({ detect: true });
      if (summary) {
        await waitUntil('the paused count', () => getCounts()?.isPaused);
        // The webview sends these queries when it first shows a summary.
        await sendQuery('map', 0, summary.splitCount);
        await sendQuery('splits', 0, 60);
        await sendQuery('boundary', 1, 0);
        await sendQuery('page', FIRST_RECORD, 0, 100);
      } else assert.ok(consent, failure?.message);
      assert.ok(getRequestedBytes() <= LIMIT_BYTES, `${getRequestedBytes()} bytes were requested`);
    });

  it('requires consent for a first page that exceeds it, and then downloads only that page', async () => {
    const { openJob, getCounts } = await startWorker(createS3Objects(90, 'x'.repeat(100_000)));
    assert.ok((await openJob()).consent.download);
    assert.equal((await openJob({ hasDownloadConsent: true })).summary.page.rows.length, 64);
    assert.equal((await waitUntil('the counts', getCounts)).isPaused, true);
  });

  it('requires consent for a large Avro block, and then shows its rows and columns', async () => {
    const { openJob, getRequestedBytes } = await startWorker(
      { 'data/a': createAvroFile(60_000) },
      'AvroKeyInputFormat',
    );
    assert.equal((await openJob({ listingId: '1' })).consent.download.split, 0);
    assert.ok(getRequestedBytes() <= LIMIT_BYTES, `${getRequestedBytes()} bytes were requested`);
    const { rows, columns } = (await openJob({ listingId: '1', hasDownloadConsent: true })).summary.page;
    assert.deepEqual([rows.length, columns], [64, [{ name: 'text', type: 'string' }]]);
  });

  it('requires consent for the split that exceeds it, and then reads that split', async () => {
    const { openJob, sendQuery, getCounts } = await startWorker(createS3Objects(3, createText(4_096_000)));
    await openJob();
    await waitUntil('the paused count', () => getCounts()?.isPaused);
    const { download } = (await sendQuery('boundary', 1, 0)).consent;
    assert.deepEqual(download, { split: 0, bytes: 4_096_000 });
    await sendQuery('download', { split: 0 });
    assert.equal((await sendQuery('boundary', 1, 0)).rowsBefore.at(-1).ordinal, 63_999);
    await sendQuery('download', {});
    await waitUntil('the count', () => getCounts()?.isFinished);
    assert.deepEqual([getCounts()!.recordCount, getCounts()!.failedSplitCount], [192_000, 0]);
  });

  it('applies to each scroll step separately', async () => {
    const { openJob, sendQuery } = await startWorker(createS3Objects(1, createText(6_400_000)));
    await openJob();
    for (let recordIndex = 4000; recordIndex < 100_000; recordIndex += 4000)
      assert.equal(
        (await sendQuery('page', { split: 0, ordinal: recordIndex }, 0, 1)).rows?.[0].ordinal,
        recordIndex,
      );
  });
});
