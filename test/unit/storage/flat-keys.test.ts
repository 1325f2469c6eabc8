import assert from 'node:assert/strict';
import { KeyIndex } from '../../../src/storage/remote/key-index';
import { toConfFlags, sendError, startMockS3, stopS3Mocks } from '../../support/mock-s3';
import { Random } from '../../support/random';

const RECURSIVE_FLAGS = toConfFlags({ 'mapreduce.input.fileinputformat.input.dir.recursive': 'true' });
const NAMES = ['a', 'a-b', 'a0', 'b', '_x', '.y', 'é', '\uff5e', '😀', 'a b', 'b_$folder$', ''];

const createNumberedObjects = (count: number, getKey: (index: number) => string) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [getKey(index), `${index}\n`]));

describe('An object store with flat keys', () => {
  afterEach(stopS3Mocks);

  for (const seed of [1, 2, 3]) {
    it(`lists the same files in the same order by prefix as directory by directory (seed ${seed})`, async () => {
      const random = new Random(seed);
      const pickName = () => NAMES[random.nextInt(NAMES.length)];
      const objects = createNumberedObjects(
        150,
        () => `t/${random.generateArray(random.nextIntInRange(1, 4), pickName).join('/')}`,
      );
      const options = { pageSize: 3 + 2 * seed };
      const prefixServer = await startMockS3(objects, undefined, options);
      // Simulates a bucket policy that allows only listings with a delimiter.
      const delimiterOnlyServer = await startMockS3(
        objects,
        ({ key, url }, response) =>
          key === '' && !url.searchParams.has('delimiter') && sendError(response, 403, 'AccessDenied'),
        options,
      );
      const inputs = [
        ['s3://lake/t', ...RECURSIVE_FLAGS],
        ['s3://lake/t', '--format', 'spark.read.text', '--option', 'recursiveFileLookup=true'],
        ['s3://lake/t/*/a*', ...RECURSIVE_FLAGS],
        ['s3://lake/t/*/b', ...RECURSIVE_FLAGS],
      ];
      for (const input of inputs) {
        const [actual, expected] = [
          await prefixServer.runCli(['splits', ...input]),
          await delimiterOnlyServer.runCli(['splits', ...input]),
        ];
        assert.equal(actual.status, 0, actual.stderr);
        assert.deepEqual(actual, expected);
      }
      assert.ok(prefixServer.requests.length < delimiterOnlyServer.requests.length);
    }).timeout(60_000);
  }

  const countListings = ({ requests }: Awaited<ReturnType<typeof startMockS3>>) =>
    requests.filter(({ key }) => key === '').length;

  it('skips a hidden directory, and subdirectories that the pattern cannot match', async () => {
    const objects = {
      ...createNumberedObjects(500, (index) => `t/_temporary/${index}`),
      ...createNumberedObjects(500, (index) => `u/${index % 5}/deep/${index}`),
      ...createNumberedObjects(5, (index) => `u/${index}/part`),
      't/part': 'a\n',
    };
    for (const input of [['s3://lake/t', ...RECURSIVE_FLAGS], ['s3://lake/u/*/p*']]) {
      const server = await startMockS3(objects, undefined, { pageSize: 10 });
      assert.equal((await server.runCli(['splits', ...input])).status, 0);
      assert.ok(countListings(server) <= 10, `${countListings(server)} listings`);
    }
  });

  it('reports the file count before each page, so that a limit can abort the listing', () => {
    let pageCount = 0;
    const createEntry = (index: number) => ({
      name: `t/${1e6 + index}`,
      isDirectory: false,
      length: 1,
      blockSize: 1,
    });
    const listNextPage = () => ({
      entries: [createEntry(2 * pageCount), createEntry(2 * pageCount++ + 1)],
      hasMore: true,
    });
    const scanOptions = {
      isHidden: () => false,
      onFiles: (count: number) => assert.ok(count <= 9, 'too many'),
    };
    assert.throws(
      () => new KeyIndex(listNextPage, 1000).indexDescendantKeys(['t/'], scanOptions),
      /too many/,
    );
    assert.equal(pageCount, 5);
  });

  it('requests many small objects concurrently', async () => {
    let [activeCount, maxActiveCount] = [0, 0];
    const objects = createNumberedObjects(300, (index) => `t/${1000 + index}`);
    const { runCli } = await startMockS3(objects, ({ key, headers }, response) => {
      if (!headers.range) return false;
      maxActiveCount = Math.max(maxActiveCount, ++activeCount);
      return setTimeout(() => {
        activeCount--;
        response.end(objects[key]);
      }, 50);
    });
    const { values } = await runCli(['records', 's3://lake/t']);
    assert.deepEqual(
      values,
      Object.keys(objects).map((_, index) => String(index)),
    );
    assert.ok(maxActiveCount >= 8 && maxActiveCount <= 64, `${maxActiveCount} concurrent requests`);
  });

  it("reports a prefetched object's failure only when the read reaches that object", async () => {
    const { runCli } = await startMockS3(
      createNumberedObjects(100, (index) => `t/${1000 + index}`),
      ({ key }, response) => key === 't/1090' && sendError(response, 403, 'InvalidObjectState'),
    );
    const { values, stderr, status } = await runCli(['records', 's3://lake/t']);
    assert.deepEqual([status, values[89], values.includes('90')], [2, '89', false]);
    assert.match(stderr, /t\/1090/);
  });
});
