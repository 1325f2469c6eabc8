// Checks the number of S3 requests and downloaded bytes, as counted by a proxy in front of MinIO.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { GenerationSequence } from '../../../src/common/generation';
import { BuiltinRuntime } from '../../../src/runtimes/builtin/builtin-runtime';
import { QUIET_JVM_FLAGS } from '../../support/hadoop';
import { openPreview } from '../../support/previews';
import { startProxy } from '../../support/proxy';
import { requireRowReaders } from '../../support/rows';
import { getCredentialsEnvironment, MINIO, type S3Server, startS3 } from '../../support/s3';
import { CLI, createTempDirectory, skipUnlessAvailable } from '../../support/tools';

const MB = 1e6;
const RECURSIVE_FLAG = '-D mapreduce.input.fileinputformat.input.dir.recursive=true';

describe('S3 request counts and download sizes', function () {
  this.timeout(300_000);
  let server: S3Server;
  let proxy: Awaited<ReturnType<typeof startProxy>>;
  const { env } = process;
  const originalEnvironment = { ...env };

  before(async function () {
    skipUnlessAvailable(this, MINIO, 'MinIO');
    server = await startS3();
    proxy = await startProxy(server.endpoint);
    for (const [name, value] of Object.entries(getCredentialsEnvironment(proxy.endpoint))) {
      if (value === undefined) delete env[name];
      else env[name] = value;
    }
  });
  after(async () => {
    for (const name of Object.keys(env)) if (!(name in originalEnvironment)) delete env[name];
    Object.assign(env, originalEnvironment);
    await proxy?.stop();
    await server?.stop();
  });

  function measureCommand(commandLine: string) {
    proxy.takeCounts();
    const { stdout, stderr, status } = spawnSync(
      'sh',
      ['-fc', `"$0" "$1" ${commandLine}`, process.execPath, CLI],
      {
        encoding: 'utf8',
        maxBuffer: 2 ** 28,
      },
    );
    assert.equal(status, 0, stderr);
    const lines = stdout.trimEnd().split('\n');
    const recordCount = lines.reduce((sum, line) => sum + (Number(line.split('\t').at(-1)) || 0), 0);
    return { lines, recordCount, ...proxy.takeCounts() };
  }

  function assertAtMost(actual: number, limit: number) {
    assert.ok(actual <= limit, `The value ${actual} exceeds the limit of ${limit}`);
  }

  async function assertFirstRowsDownloadLimit(uri: string, format: string, columns?: string) {
    const command = `records ${uri} ${columns ? `--columns ${columns}` : ''}`;
    for (const limitSuffix of ['--limit 10', '| head -10']) {
      const { lines, bytes } = measureCommand(`${command} ${limitSuffix}`);
      assert.equal(lines.length, 10);
      assertAtMost(bytes, 8 * MB);
    }
    const conf = {
      ...server.conf,
      'fs.s3a.endpoint': proxy.endpoint,
      ...(columns && { 'inputformat.columns': columns }),
    };
    const job = { paths: [uri], format, conf };
    const [runtime, generations] = [new BuiltinRuntime(), new GenerationSequence()];
    const preview = await openPreview(runtime, job, generations.begin());
    // Counting waits for download consent, so the `findings` event marks the end of the initial load.
    await new Promise((resolve, reject) => {
      preview
        .countRecordsAndReportFindings((event) => event.type === 'findings' && resolve(event))
        .catch(reject);
    });
    assert.equal((await preview.sampleRecords(100)).rows.length, 100);
    generations.begin();
    assertAtMost(proxy.takeCounts().bytes, 8 * MB);
  }

  describe('1 GB of text', () => {
    before(() => server.putObjects('cost', { text: Buffer.alloc(1000 * MB, `${'x'.repeat(99)}\n`) }));

    it('downloads at most 8 MB for the first records', () =>
      assertFirstRowsDownloadLimit('s3://cost/text', 'TextInputFormat'));

    for (const options of ['', '--format spark.read.text', '--grep xx']) {
      it(`downloads the file once, in large ranges, for count ${options}`, () => {
        const { recordCount, bytes, requests } = measureCommand(`count s3://cost/text ${options}`);
        assert.equal(recordCount, 10 * MB);
        assertAtMost(bytes, 1005 * MB);
        assertAtMost(requests, 400);
      });
    }

    it('downloads a gzip file once, although the findings sample its start again', async () => {
      const compressedBytes = gzipSync(Buffer.alloc(60 * MB, `${'x'.repeat(99)}\n`), { level: 0 });
      await server.putObjects('cost', { 'text.gz': compressedBytes });
      assertAtMost(measureCommand('count s3://cost/text.gz').bytes, compressedBytes.length + 2 * MB);
    });

    it('downloads at most 2 MB beyond the split when counting one split', () => {
      assertAtMost(measureCommand('count s3://cost/text --split 3').bytes, 2 ** 25 + 2 * MB);
    });
  });

  for (const [fileExtension, format] of [
    ['parquet', 'ParquetInputFormat'],
    ['orc', 'OrcInputFormat'],
  ]) {
    describe(`two million rows of ${fileExtension}, with the writer's default row group size`, () => {
      const uri = `s3://cost/sales.${fileExtension}`;
      let file: string;
      before(async function () {
        const { java, classpath } = await requireRowReaders(this);
        file = path.join(createTempDirectory(), fileExtension);
        execFileSync(java, [
          ...QUIET_JVM_FLAGS,
          '-cp',
          classpath,
          'SalesTableGenerator',
          file,
          fileExtension,
          '2000000',
        ]);
        await server.putObjects('cost', { [`sales.${fileExtension}`]: fs.readFileSync(file) });
      });

      it('downloads at most 8 MB for the first rows of two columns', () =>
        assertFirstRowsDownloadLimit(uri, format, 'time,note'));

      it('downloads each column about once, whether it is read alone or with the other columns', () => {
        const { size } = fs.statSync(file);
        const columnNames = Object.keys(JSON.parse(measureCommand(`records ${file} --limit 1`).lines[0]));
        const allColumnsResult = measureCommand(`count ${uri}`);
        assert.equal(allColumnsResult.recordCount, 2e6);
        assertAtMost(allColumnsResult.bytes, size + 2 * MB);
        const bytesPerColumn = columnNames.map(
          (name) => measureCommand(`count ${uri} --columns ${name}`).bytes,
        );
        assertAtMost(
          bytesPerColumn.reduce((sum, bytes) => sum + bytes),
          size + columnNames.length * MB,
        );
        const readRowRange = (inputPath: string) =>
          measureCommand(`records ${inputPath} --skip 1500000 --limit 20000`).lines;
        assert.deepEqual(readRowRange(uri), readRowRange(file));
      });
    });
  }

  describe('a table of 1,500 objects in 300 partitions', () => {
    const keys = Array.from(
      { length: 1500 },
      (_, index) =>
        `table/dt=${2024 + (index % 3)}-${String(Math.floor(index / 15)).padStart(2, '0')}/part-${index}`,
    );
    before(() => server.putObjects('cost', Object.fromEntries(keys.map((key) => [key, `${key}\n`]))));

    const fileCountsByInput = {
      [`table ${RECURSIVE_FLAG}`]: 1500,
      'table --format spark.read.text': 1500,
      [`table --format CombineTextInputFormat ${RECURSIVE_FLAG}`]: 1500,
      'table/*': 1500,
      'table/dt=2026-*/*': 500,
      'table/dt=*/part-7': 1,
    };
    for (const [input, expectedFileCount] of Object.entries(fileCountsByInput)) {
      it(`plans ${input} in at most 15 requests`, () => {
        const { lines, requests } = measureCommand(`splits s3://cost/${input}`);
        assert.equal(lines.join().match(/part-\d/g)!.length, expectedFileCount);
        assertAtMost(requests, 15);
      });
    }

    it('skips the keys of a hidden directory in a paginated listing', async () => {
      const names = ['Z', 'a/b', ...Array.from({ length: 100 }, (_, index) => `_temporary/${index}`)];
      await server.putObjects('cost', Object.fromEntries(names.map((name) => [`out/${name}`, 'a\n'])));
      const { lines, requests } = measureCommand(
        `splits s3://cost/out ${RECURSIVE_FLAG} -D fs.s3a.paging.maximum=5`,
      );
      assert.equal(lines.length, 2);
      // Two requests each for the directory's status, its listing, and the first bytes of the two files.
      assertAtMost(requests, 6);
    });

    it('sends one request for each object that it reads', () => {
      const { lines, requests } = measureCommand(`records s3://cost/table ${RECURSIVE_FLAG}`);
      assert.deepEqual(
        lines.map((line) => line.split('\t')[1]),
        keys.toSorted(),
      );
      assertAtMost(requests, keys.length + 15);
    });
  });
});
