import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { createJobForContent, getFindingIds, getValues, runJob, runCli } from '../../support/jobs';
import { createTempDirectory, INPUTS } from '../../support/tools';

const readFixture = (name: string) => fs.readFileSync(path.join(INPUTS, name));
const readContent = (bytes: Uint8Array, name: string, format?: string) =>
  runJob(createJobForContent(bytes, format, {}, name));

describe('Codecs', () => {
  let lines: string[];
  before(async () => {
    lines = getValues(await readContent(readFixture('medium.txt'), 'plain'));
  });

  // Hadoop needs a native library for zstd. This fixture is medium.txt compressed as two frames by the `zstd`
  // command.
  it('reads every frame of a zstd file', async () => {
    assert.deepEqual(getValues(await readContent(readFixture('medium.txt.zst'), 'a.zst')), lines);
  });

  for (const name of [
    'medium.txt.gz',
    'medium.txt.deflate',
    'medium.txt.zst',
    'medium.txt.snappy',
    'medium.txt.lz4',
    'medium.txt.lzo',
    'medium.txt.lzo_deflate',
  ]) {
    it(`reports a failure or a data-dropped finding for a truncated ${path.extname(name)} file`, async () => {
      const bytes = readFixture(name);
      for (const length of [3, 20, bytes.length >> 1, bytes.length - 5, bytes.length - 1]) {
        const result = await readContent(bytes.subarray(0, length), name);
        assert.ok(
          result.failure
            ? result.failure.offset !== undefined && result.failure.remedy
            : getFindingIds(result).includes('data-dropped'),
          `truncated to ${length} bytes`,
        );
        if (result.failure) assert.deepEqual(getValues(result), lines.slice(0, result.records.length));
      }
    });
  }

  it('returns every line before an incorrect gzip checksum or trailing bytes', async () => {
    const text = 'line\n'.repeat(200_000);
    const badChecksumBytes = zlib.gzipSync(text);
    badChecksumBytes[badChecksumBytes.length - 6] ^= 1;
    for (const [bytes, expectedMessage] of [
      [badChecksumBytes, /incorrect data check/],
      [
        Buffer.concat([zlib.gzipSync(text), Buffer.alloc(512)]),
        /trailing non-gzip bytes after the last compressed member/,
      ],
    ] as const) {
      const { records, failure } = await readContent(bytes, 'a.gz');
      assert.equal(records.length, 200_000);
      assert.match(failure!.message, expectedMessage);
    }
  });

  it('reports a truncation near the start of a SequenceFile block, which Hadoop ignores', async () => {
    const bytes = readFixture('block-default.seq');
    const lastSyncOffset = bytes.lastIndexOf(Buffer.from('ffffffff', 'hex'));
    const result = await readContent(
      bytes.subarray(0, lastSyncOffset + 25),
      'a.seq',
      'SequenceFileInputFormat',
    );
    assert.equal(result.failure, undefined);
    assert.equal(result.findings.find(({ id }) => id === 'data-dropped')?.offset, lastSyncOffset);
  });
});

describe('Inflater fallback for a changed private zlib handle in Node', () => {
  const HANDLE_PATCHES = {
    'is missing': 'delete stream._handle;',
    'reverses its write state counters':
      'const { _handle: h, _writeState: s } = stream, write = h.writeSync; h.writeSync = (...args) => (write.apply(h, args), s.reverse());',
    'reports no error':
      "Object.defineProperty(stream._handle, 'onerror', { get: () => () => {}, set() {} });",
  };
  for (const [description, handlePatch] of Object.entries(HANDLE_PATCHES)) {
    it(`reads gzip and deflate data if the handle ${description}`, () => {
      const preloadScript = `const zlib = require('node:zlib');
        for (const name of ['createInflate', 'createGunzip']) {
          const create = zlib[name];
          Object.defineProperty(zlib, name, { value() { const stream = create(); ${handlePatch} return stream; } });
        }`;
      const env = {
        NODE_OPTIONS: `--require ${JSON.stringify(path.join(createTempDirectory({ 'patch.cjs': preloadScript }), 'patch.cjs'))}`,
      };
      for (const args of [['truncated.gz'], ['block-default.seq', '--format', 'SequenceFileInputFormat']]) {
        const [unpatchedResult, patchedResult] = [{}, env].map((childEnv) =>
          runCli(['records', ...args], { cwd: INPUTS, env: childEnv }),
        );
        assert.ok(unpatchedResult.stdout.length > 0);
        assert.deepEqual(
          [patchedResult.status, patchedResult.stdout],
          [unpatchedResult.status, unpatchedResult.stdout],
        );
      }
    });
  }
});
