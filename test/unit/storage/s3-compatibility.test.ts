// Tests responses that S3-compatible servers send, but AWS does not.
import assert from 'node:assert/strict';
import { createDetachedConfiguration } from '../../../src/engine/conf/configuration';
import { createS3Endpoint } from '../../../src/storage/providers/s3/endpoint';
import { S3Store } from '../../../src/storage/providers/s3/store';
import { FIRST_PAGE_CURSOR } from '../../../src/storage/remote/store';
import { toConfFlags, sendError, startMockS3, stopS3Mocks } from '../../support/mock-s3';

const LINE_COUNT = 100_000;
const CONTENT = Buffer.from(Array.from({ length: LINE_COUNT }, (_, index) => `line ${index}\n`).join(''));

describe('An S3-compatible server', () => {
  afterEach(stopS3Mocks);

  const serveRangesWithStatus200 = (hasETag: boolean, rangeShift = 0) =>
    startMockS3({}, ({ key, headers }, response) => {
      if (key !== 'a') return false;
      const etag = hasETag ? { etag: '"1"' } : {};
      const [first, last] = headers.range?.match(/\d+/g)?.map(Number) ?? [];
      if (first === undefined)
        return response.writeHead(200, { ...etag, 'content-length': CONTENT.length }).end();
      const range = `bytes ${first + rangeShift}-${last + rangeShift}/${CONTENT.length}`;
      return response
        .writeHead(200, { ...etag, 'content-range': range })
        .end(CONTENT.subarray(first, last + 1));
    });

  it('may respond to a range request with status 200, if its Content-Range matches', async () => {
    const { values, stderr } = await (
      await serveRangesWithStatus200(true)
    ).runCli(['records', 's3://lake/a']);
    assert.deepEqual([values.length, values.at(-1), stderr], [LINE_COUNT, `line ${LINE_COUNT - 1}`, '']);
    const shiftedResult = await (await serveRangesWithStatus200(true, 1)).runCli(['records', 's3://lake/a']);
    assert.deepEqual([shiftedResult.status, shiftedResult.values], [2, []]);
  });

  it('may send no ETag, if change detection is turned off', async () => {
    const { runCli } = await serveRangesWithStatus200(false);
    assert.match(
      (await runCli(['records', 's3://lake/a'])).stderr,
      /returns no ETag[^]*fs\.s3a\.change\.detection\.mode=none/,
    );
    for (const conf of [
      { 'fs.s3a.change.detection.mode': 'none' },
      { 'fs.s3a.change.detection.version.required': 'false' },
    ]) {
      const { values, stderr } = await runCli(['records', 's3://lake/a', ...toConfFlags(conf)]);
      assert.deepEqual([values.length, stderr], [LINE_COUNT, '']);
    }
  });

  it('may reject the max-buckets parameter', async () => {
    const { endpoint } = await startMockS3({}, ({ url }, response) =>
      url.searchParams.has('max-buckets')
        ? sendError(response, 501, 'NotImplemented')
        : response.end(
            '<ListAllMyBucketsResult><Buckets><Bucket><Name>lake</Name></Bucket></Buckets></ListAllMyBucketsResult>',
          ),
    );
    const conf = createDetachedConfiguration({
      'fs.s3a.endpoint': endpoint,
      'inputformat.s3.anonymous': 'true',
    });
    const { entries } = await new S3Store(createS3Endpoint('s3://', conf, undefined)).list(
      's3://',
      FIRST_PAGE_CURSOR,
    );
    assert.deepEqual(
      entries.map(({ name }) => name),
      ['lake'],
    );
  });
});
