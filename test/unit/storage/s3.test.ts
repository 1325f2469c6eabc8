import assert from 'node:assert/strict';
import {
  toConfFlags,
  formatListing,
  type MockS3Request,
  sendError,
  startMockS3,
  stopS3Mocks,
} from '../../support/mock-s3';
import { findFreePort, TEST_CREDENTIALS } from '../../support/s3';

const SINGLE_OBJECT = { 'logs/a.txt': 'one\n' };
const READ_ARGS = ['records', 's3://lake/logs/a.txt'];
const RECURSIVE_FLAGS = toConfFlags({ 'mapreduce.input.fileinputformat.input.dir.recursive': 'true' });
const isReadRequest = ({ method, key }: MockS3Request) => method === 'GET' && key !== '';

describe('S3', () => {
  afterEach(stopS3Mocks);

  describe('listing', () => {
    const names = ['a b', 'a%20b', 'a+b', "a'(!*)", 'a#?=;', 'b\u0001', '资料', '😀'];
    const objects = Object.fromEntries(names.map((name, index) => [`logs/${name}`, `${index}\n`]));
    for (const version of ['1', '2']) {
      it(`paginates, and preserves special characters in keys, with list version ${version}`, async () => {
        const { runCli, requests } = await startMockS3({ 'logs/': '', ...objects }, undefined, {
          pageSize: 3,
        });
        const { values } = await runCli([
          'records',
          's3a://lake/logs',
          '-D',
          `fs.s3a.list.version=${version}`,
        ]);
        assert.deepEqual(values.toSorted(), Object.keys(names));
        assert.equal(
          requests.some(({ url }) => url.searchParams.has('list-type')),
          version === '2',
        );
      });
    }

    it('does not decode keys from a server that does not URL-encode them', async () => {
      const entry = '<Contents><Key>logs/a+%20</Key><Size>2</Size></Contents>';
      const { runCli } = await startMockS3(
        { 'logs/a+%20': 'x\n' },
        ({ key }, response) => key === '' && response.end(formatListing(entry)),
      );
      assert.deepEqual((await runCli(['records', 's3://lake/logs'])).values, ['x']);
    });

    it('continues after an empty truncated page, as deleted versions can cause', async () => {
      const emptyPage = formatListing(
        '<IsTruncated>true</IsTruncated><NextContinuationToken>!</NextContinuationToken>',
      );
      const { runCli } = await startMockS3(
        SINGLE_OBJECT,
        ({ key, url }, response) =>
          key === '' && !url.searchParams.has('continuation-token') && response.end(emptyPage),
      );
      for (const flags of [[], RECURSIVE_FLAGS])
        assert.deepEqual((await runCli(['records', 's3://lake/logs', ...flags])).values, ['one']);
    });

    it("reports a subdirectory with the exception that S3A's map task throws", async () => {
      const { runCli } = await startMockS3({ 'logs/day=1/a.txt': 'one\n' });
      const { status, stderr } = await runCli(['records', 's3a://lake/logs']);
      assert.equal(status, 2);
      assert.match(stderr, /contains a subdirectory[^]*day=1[^]*throws FileNotFoundException/);
    });

    it('fails if pagination does not advance', async () => {
      const { runCli } = await startMockS3(
        SINGLE_OBJECT,
        ({ key }, response) => key === '' && response.end(formatListing('<IsTruncated>true</IsTruncated>')),
      );
      assert.match((await runCli(['records', 's3://lake/logs'])).stderr, /did not advance/);
    });

    it('warns about a colon in a name only where Hadoop would fail on it', async () => {
      const { runCli } = await startMockS3({ 'logs/10:30': 'one\n' });
      const hasColonWarning = async (path: string) =>
        (await runCli(['count', path])).stderr.includes('colon-in-name');
      const inputs = ['s3://lake/logs', 's3://lake/*', 's3://lake/logs/*', 's3://lake/logs/10:30'];
      assert.deepEqual(await Promise.all(inputs.map(hasColonWarning)), [false, false, true, true]);
    });

    it('warns about objects that are unreachable by any path', async () => {
      const { runCli } = await startMockS3({
        'd/a': 'a\n',
        'd//b': 'b\n',
        'd/s//c': 'c\n',
        e: '',
        'e/x': 'x\n',
      });
      for (const flags of [RECURSIVE_FLAGS, ['--format', 'spark.read.text']]) {
        const doubleSlashResult = await runCli(['count', 's3://lake/d', ...flags]);
        assert.match(
          doubleSlashResult.stderr,
          /s3:\/\/lake\/d\/\/ are never read[^]*Affected directories: 2/,
        );
        assert.match((await runCli(['count', 's3://lake/e/', ...flags])).stderr, /lake\/e\/ are never read/);
      }
      assert.doesNotMatch((await runCli(['count', 's3://lake/e*'])).stderr, /out-of-reach/);
    });

    it("lists a directory with credentials that are restricted to the directory's prefix", async () => {
      const { runCli } = await startMockS3(
        SINGLE_OBJECT,
        ({ key }, response) => key === 'logs' && sendError(response, 403, 'AccessDenied'),
      );
      assert.deepEqual((await runCli(['records', 's3://lake/logs'])).values, ['one']);
    });
  });

  describe('region discovery', () => {
    const errorCases = {
      'a redirect': [301, 'PermanentRedirect', '', { 'x-amz-bucket-region': 'eu-west-2' }],
      'a rejected signature': [400, 'AuthorizationHeaderMalformed', '<Region>eu-west-2</Region>', {}],
    } as const;
    for (const [description, [status, code, extraXml, headers]] of Object.entries(errorCases)) {
      it(`reads the region from ${description}`, async () => {
        const { runCli, requests } = await startMockS3(
          SINGLE_OBJECT,
          ({ region }, response) =>
            region !== 'eu-west-2' && sendError(response, status, code, extraXml, headers),
        );
        assert.deepEqual((await runCli(READ_ARGS)).values, ['one']);
        assert.ok(requests.filter(({ region }) => region !== 'eu-west-2').length <= 2);
      });
    }

    it("never sends a signed request to a redirect's location", async () => {
      const redirectTarget = await startMockS3(SINGLE_OBJECT);
      const { runCli } = await startMockS3(SINGLE_OBJECT, ({ url }, response) =>
        sendError(response, 307, 'TemporaryRedirect', '', {
          location: redirectTarget.endpoint + url.pathname,
        }),
      );
      assert.match((await runCli(READ_ARGS)).stderr, /HTTP 307[^]*fs\.s3a\.endpoint\.region/);
      assert.deepEqual(redirectTarget.requests, []);
    });
  });

  it('increases the retry delay after each SlowDown response', async () => {
    const requestTimesMs: number[] = [];
    const { runCli } = await startMockS3(
      SINGLE_OBJECT,
      (request, response) =>
        isReadRequest(request) &&
        requestTimesMs.push(performance.now()) <= 6 &&
        sendError(response, 503, 'SlowDown'),
    );
    assert.deepEqual((await runCli(READ_ARGS)).values, ['one']);
    assert.ok(requestTimesMs[6] - requestTimesMs[5] >= 750);
  });

  it('sends only one read request if the first page satisfies the record limit', async () => {
    const { runCli, requests } = await startMockS3({ big: `needle\n${'straw\n'.repeat(3_000_000)}` });
    const { values } = await runCli(['records', 's3://lake/big', '--grep', 'needle', '--limit', '1']);
    assert.deepEqual([values, requests.filter(isReadRequest).length], [['needle'], 1]);
  });

  it('aborts a count when the credentials expire', async () => {
    const objects = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`d/${index}`, 'x\n']));
    let readCount = 0;
    const { runCli } = await startMockS3(
      objects,
      (request, response) =>
        isReadRequest(request) && ++readCount > 10 && sendError(response, 400, 'ExpiredToken'),
    );
    const { status, stderr } = await runCli(['count', 's3://lake/d']);
    assert.deepEqual([status, stderr.match(/have expired/g)?.length], [2, 1]);
  });

  it("signs with the server's time if the local clock is skewed", async () => {
    const date = new Date('2031-05-06T07:08:09Z').toUTCString();
    const { runCli } = await startMockS3(
      SINGLE_OBJECT,
      ({ headers }, response) =>
        !String(headers['x-amz-date']).startsWith('20310506T07') &&
        sendError(response, 403, 'RequestTimeTooSkewed', '', { date }),
    );
    assert.deepEqual((await runCli(READ_ARGS)).values, ['one']);
  });

  for (const supportsIfMatch of [true, false]) {
    it(`never mixes two versions of an object, if If-Match is ${supportsIfMatch ? 'supported' : 'ignored'}`, async () => {
      const objects = { big: 'old\n'.repeat(1_000_000) };
      let readCount = 0;
      const replaceObject = (request: MockS3Request) => {
        if (isReadRequest(request) && ++readCount === 2) objects.big = 'new\n'.repeat(1_000_000);
      };
      const { runCli } = await startMockS3(objects, replaceObject, { supportsIfMatch });
      const { status, values, stderr } = await runCli(['records', 's3://lake/big']);
      assert.deepEqual([status, values.includes('new')], [2, false]);
      assert.match(stderr, /has changed since the job was planned[^]*s3:\/\/lake\/big/);
    });
  }

  it('rejects a response whose Content-Range differs from the requested range', async () => {
    const { runCli } = await startMockS3(
      SINGLE_OBJECT,
      (request, response) =>
        isReadRequest(request) && response.writeHead(206, { 'content-range': 'bytes 4-7/8' }).end('two\n'),
    );
    const { status, values } = await runCli(READ_ARGS);
    assert.deepEqual([status, values], [2, []]);
  });

  it('sends the SSE-C key only with object requests, and the requester-pays header with every request', async () => {
    const { runCli, requests } = await startMockS3(SINGLE_OBJECT);
    const key = Buffer.alloc(32, 7).toString('base64');
    const conf = {
      'fs.s3a.encryption.algorithm': 'SSE-C',
      'fs.s3a.encryption.key': key,
      'fs.s3a.requester.pays.enabled': 'true',
    };
    assert.deepEqual((await runCli(['records', 's3://lake/logs', ...toConfFlags(conf)])).values, ['one']);
    for (const { headers, key: objectKey } of requests) {
      assert.equal(headers['x-amz-server-side-encryption-customer-key'], objectKey ? key : undefined);
      assert.equal(headers['x-amz-request-payer'], 'requester');
    }
  });

  describe('reports a specific error message for', () => {
    const messageWithSecrets = `<Message>Not for ${TEST_CREDENTIALS.accessKeyId} with ${TEST_CREDENTIALS.secretAccessKey}</Message>`;
    const errorCases = [
      ['denied access', 403, 'AccessDenied', /Access is denied: Not for … with …/],
      ['expired credentials', 400, 'ExpiredToken', /credentials have expired[^]*aws sso login/],
      ['a disabled KMS key', 400, 'KMS.DisabledException', /cannot be decrypted[^]*kms:Decrypt/],
      ['an unknown access key', 403, 'InvalidAccessKeyId', /does not recognize the access key/],
      ['an incorrect secret key', 403, 'SignatureDoesNotMatch', /secret key does not match/],
    ] as const;
    for (const [description, status, code, message] of errorCases) {
      it(description, async () => {
        const { runCli } = await startMockS3(SINGLE_OBJECT, (_, response) =>
          sendError(response, status, code, messageWithSecrets),
        );
        const { status: exitCode, stderr } = await runCli([...READ_ARGS, '--verbose']);
        assert.equal(exitCode, 2);
        assert.match(stderr, message);
        assert.doesNotMatch(stderr, /WEBHDFS|MADEUP|no-account/);
      });
    }

    it('a missing bucket, and a missing key', async () => {
      const { runCli } = await startMockS3(SINGLE_OBJECT);
      assert.match((await runCli(['count', 's3://pond/logs'])).stderr, /bucket "pond" does not exist/);
      assert.match((await runCli(['count', 's3://lake/log'])).stderr, /input path does not exist/);
    });

    it('an archived object, and continues the count', async () => {
      const { runCli } = await startMockS3(
        { ...SINGLE_OBJECT, 'logs/b.txt': 'two\n' },
        (request, response) =>
          isReadRequest(request) &&
          request.key === 'logs/a.txt' &&
          sendError(response, 403, 'InvalidObjectState'),
      );
      const { status, stdout, stderr } = await runCli(['count', 's3://lake/logs', '--json']);
      assert.equal(status, 2);
      assert.match(stderr, /archived[^]*restore-object/);
      assert.match(stdout, /"split":1,.*"records":1/);
    });

    it('a refused connection, a timeout, and an endpoint that is not S3', async () => {
      const { runCli } = await startMockS3(
        SINGLE_OBJECT,
        ({ key }, response) => key === 'silent' || response.end('<html><p>Console</html>'),
      );
      const refusedResult = await runCli(READ_ARGS, {
        AWS_ENDPOINT_URL: `http://127.0.0.1:${await findFreePort()}`,
      });
      assert.match(refusedResult.stderr, /failed: the connection was refused/);
      const timeoutResult = await runCli([
        'count',
        's3://lake/silent',
        '-D',
        'fs.s3a.connection.timeout=200ms',
      ]);
      assert.match(timeoutResult.stderr, /failed: timed out/);
      assert.match((await runCli(READ_ARGS)).stderr, /not a valid S3 response/);
    });

    it("features that require Hadoop's S3 client", async () => {
      const { runCli, requests } = await startMockS3(SINGLE_OBJECT);
      assert.match(
        (await runCli([...READ_ARGS, '-D', 'fs.s3a.encryption.algorithm=CSE-KMS'])).stderr,
        /requires Hadoop's S3A client/,
      );
      assert.match((await runCli(['count', 's3://a--use1-az4--x-s3/b'])).stderr, /directory bucket/);
      assert.match((await runCli(['count', 's3n://lake/a'])).stderr, /Try s3a:\/\/lake\/a/);
      assert.deepEqual(requests, []);
    });
  });
});
