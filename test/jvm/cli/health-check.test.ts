import assert from 'node:assert/strict';
import path from 'node:path';
import zlib from 'node:zlib';
import type { PreviewCounts } from '../../../src/common/data/preview';
import { requireHadoop } from '../../support/hadoop';
import { createJobForPaths, runCli } from '../../support/jobs';
import { createPreview } from '../../support/previews';
import { createTempDirectory } from '../../support/tools';

const CORRUPT_FILE_INDEXES = [1, 4, 5];
const CORRUPT_FILE_PATHS = CORRUPT_FILE_INDEXES.map((index) => `in/part-${index}.gz`);

function createDataSet() {
  const files = Array.from({ length: 7 }, (_, index) => {
    const gzipBytes = zlib.gzipSync(`found ${index}\nother\n`);
    return [
      `in/part-${index}.gz`,
      CORRUPT_FILE_INDEXES.includes(index) ? gzipBytes.subarray(0, 12) : gzipBytes,
    ] as const;
  });
  return createTempDirectory(Object.fromEntries(files));
}

const parseFailedPaths = (stderr: string) =>
  Array.from(stderr.matchAll(/where: (\S+), .*offset \d+/g), ([, file]) => file).sort();
const splitLines = (stdout: string) => stdout.trimEnd().split('\n');

describe('The command line with corrupt input files', () => {
  const cwd = createDataSet();

  it('prints a count line for every split, and reports each corrupt file', () => {
    for (const flags of [[], ['--skip', '0'], ['--grep', 'o']]) {
      const { status, stdout, stderr } = runCli(['count', 'in', '--json', ...flags], { cwd });
      const lines = splitLines(stdout).map((line) => JSON.parse(line));
      assert.deepEqual(
        lines.map(({ split, records, error }) => [split, records, typeof error]),
        [0, 1, 2, 3, 4, 5, 6].map((split) =>
          CORRUPT_FILE_INDEXES.includes(split) ? [split, 0, 'string'] : [split, 2, 'undefined'],
        ),
      );
      assert.deepEqual([status, parseFailedPaths(stderr)], [2, CORRUPT_FILE_PATHS]);
      assert.match(stderr, /fails in 3 splits, on 3 files/);
    }
    assert.match(splitLines(runCli(['count', 'in'], { cwd }).stdout)[1], /\t0\terror: /);
  });

  for (const format of ['CombineTextInputFormat', 'spark.read.text']) {
    it(`reports every corrupt file that ${format} combines into one split`, async () => {
      const { status, stdout, stderr } = runCli(
        ['count', 'in', '--json', '--format', format, '-D', 'spark.sql.files.minPartitionNum=1'],
        { cwd },
      );
      const [line, ...remainingLines] = splitLines(stdout).map((jsonLine) => JSON.parse(jsonLine));
      assert.deepEqual([status, remainingLines, parseFailedPaths(stderr)], [2, [], CORRUPT_FILE_PATHS]);
      assert.deepEqual(line.errors.map(({ path }: { path: string }) => path).sort(), CORRUPT_FILE_PATHS);

      let counts: PreviewCounts | undefined;
      const preview = await createPreview(
        createJobForPaths(cwd, ['in'], format, { 'spark.sql.files.minPartitionNum': 1 }),
      );
      await preview.countRecordsAndReportFindings((event) => {
        if (event.type === 'counts') counts = event.counts;
      });
      assert.deepEqual(
        counts!.failedFiles!.firstFailures.map(({ path }) => path!.slice(-12)).sort(),
        CORRUPT_FILE_PATHS,
      );
    });
  }

  it('continues a search after a corrupt file', () => {
    const { status, stdout, stderr } = runCli(['records', 'in', '--grep', 'found'], { cwd });
    assert.deepEqual(
      splitLines(stdout),
      [0, 2, 3, 6].map((index) => `0\tfound ${index}`),
    );
    assert.deepEqual([status, parseFailedPaths(stderr)], [2, CORRUPT_FILE_PATHS]);
  });

  it('searches and checks the files after a corrupt file in the same split, on the built-in and JVM runtimes', async function () {
    const { jars } = await requireHadoop(this);
    const files = {
      'in/a.gz': '',
      'in/b': Buffer.from('x\nfound caf\xe9\n', 'latin1'),
      'in/c.gz': 'no gzip here',
    };
    const args = ['records', 'in/a.gz,in/b,in/c.gz', '--grep', 'found', '--format', 'CombineTextInputFormat'];
    for (const runtimeFlags of [[], ['--jvm', '--classpath', jars.join(path.delimiter)]]) {
      const { status, stdout, stderr } = runCli([...args, ...runtimeFlags], {
        cwd: createTempDirectory(files),
      });
      assert.deepEqual(
        [status, splitLines(stdout), parseFailedPaths(stderr)],
        [2, ['2\tfound caf\ufffd'], ['in/a.gz', 'in/c.gz']],
      );
      assert.match(stderr, /not-utf8.*\(in\/b\b/);
      assert.match(stderr, /a\.gz is empty/);
    }
  });

  it('stops printing records at the first corrupt file, as a job would', () => {
    const { status, stdout } = runCli(['records', 'in'], { cwd });
    assert.deepEqual([status, splitLines(stdout).length], [2, 2]);
  });
});
