// Tests Find, Export and the record table on a directory that contains corrupt files.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Job } from '../../../../src/common/data/job';
import type { SearchHit } from '../../../../src/common/data/search';
import { GenerationSequence } from '../../../../src/common/generation';
import { describeExport } from '../../../../src/extension/panel/background-jobs/export-message';
import { Preview } from '../../../../src/features/preview/preview';
import { BackgroundJobs } from '../../../../src/worker/background-jobs';
import { encodeAvroFile } from '../../../support/avro';
import { parseCsv } from '../../../support/csv';
import { createJobForPaths, planBuiltinJob, runCli, RUNTIME_OPTIONS } from '../../../support/jobs';
import { getRowValue, getTargetRow, createPreviewQueries } from '../../../support/previews';
import { createTempDirectory } from '../../../support/tools';

const SEARCH = { text: 'hit' };
/** Returns `2 * hitCount` lines, of which every second line matches `SEARCH`. */
const createLines = (name: string, hitCount: number) =>
  Array.from({ length: 2 * hitCount }, (_, index) => `${index % 2 ? 'other' : 'hit'}-${name}-${index}`);
const LINES = { a: createLines('a', 100), b: createLines('b', 40), d: createLines('d', 30) };
const ALL_LINES = Object.values(LINES).flat();
const EXPECTED_HITS = ALL_LINES.filter((line) => line.startsWith('hit'));
const extractHits = (text: string) => text.match(/hit-[a-d]-\d+/g) ?? [];

const encodeText = (lines: string[]) => `${lines.join('\n')}\n`;
const SCHEMA = { type: 'record', name: 'Line', fields: [{ name: 'line', type: 'string' }] };
const encodeRows = (lines: string[]) =>
  encodeAvroFile(
    SCHEMA,
    lines.map((line) => ({ line })),
  );

// In both directories, reading file b fails after its last record, and reading file c fails before its first
// record.
const TEXT_FILES = {
  'in/a': encodeText(LINES.a),
  'in/b.gz': Buffer.concat([gzipSync(encodeText(LINES.b)), Buffer.from('\x1f\x8b corrupt member', 'latin1')]),
  'in/c.gz': 'not gzip data',
  'in/d': encodeText(LINES.d),
};
const AVRO_FILES = {
  'in/a.avro': encodeRows(LINES.a),
  'in/b.avro': Buffer.concat([encodeRows(LINES.b), Buffer.from([2, 4, 2, 0x78]), Buffer.alloc(16)]),
  'in/c.avro': 'not Avro data'.repeat(100),
  'in/d.avro': encodeRows(LINES.d),
};
const SINGLE_PARTITION_CONF = { 'spark.sql.files.minPartitionNum': 1 };
const JOBS: [format: string, files: Record<string, string | Buffer>, conf?: Record<string, number>][] = [
  ['TextInputFormat', TEXT_FILES],
  ['CombineTextInputFormat', TEXT_FILES],
  ['AvroKeyInputFormat', AVRO_FILES],
  ['spark.read.avro', AVRO_FILES, SINGLE_PARTITION_CONF],
];

async function findHits(job: Job) {
  const hits: SearchHit[] = [];
  const backgroundJobs = new BackgroundJobs({}, (event) => event.type === 'hits' && hits.push(...event.hits));
  await backgroundJobs.searchRecords({ job, runtimeOptions: RUNTIME_OPTIONS }, SEARCH);
  return hits;
}

const exportHits = (job: Job, outputPath: string, form) =>
  new BackgroundJobs({}, () => undefined).exportRecords(
    { job, runtimeOptions: RUNTIME_OPTIONS },
    { search: SEARCH },
    outputPath,
    { form },
  );

for (const [format, files, conf] of JOBS) {
  describe(`Search and export of a directory with corrupt files, using ${format}`, () => {
    const directory = createTempDirectory(files);
    const job = createJobForPaths(directory, ['in'], format, conf);

    it('exports every hit that Find lists to a partial file, and names the corrupt files', async () => {
      const listedHits = (await findHits(job)).flatMap(({ excerpt }) => extractHits(excerpt));
      assert.deepEqual(listedHits.toSorted(), EXPECTED_HITS.toSorted());
      for (const form of ['tsv', 'csv', 'jsonl', 'seq']) {
        const outputPath = path.join(directory, `hits.${form}`);
        const summary = await exportHits(job, outputPath, form);
        const { recordCount, partialPath, failedFiles } = summary;
        assert.match(
          describeExport(`hits.${form}`, summary),
          /^Unreadable files: 2 \([bc]\.\w+, [bc]\.\w+\)\. Records written to hits\.partial\.\w+: 170$/,
        );
        assert.deepEqual([recordCount, path.basename(partialPath!)], [170, `hits.partial.${form}`]);
        assert.deepEqual([...new Set(extractHits(fs.readFileSync(partialPath!, 'latin1')))], listedHits);
        assert.deepEqual(
          failedFiles!.firstFailures.map((failedFile) => path.parse(failedFile.path!).name).sort(),
          ['b', 'c'],
        );
        assert.equal(fs.existsSync(outputPath), false);
      }
    });

    it('selects the record of each hit', async () => {
      const queries = await createPreviewQueries(job, false);
      for (const { split, ordinal, excerpt } of await findHits(job)) {
        const row = getTargetRow((await queries.page({ split, ordinal }, 20, 100))!);
        const detail = await queries.record({ split, ordinal }, 0);
        assert.deepEqual([row.split, row.ordinal], [split, ordinal]);
        for (const record of [row.record, detail])
          assert.deepEqual(extractHits(`${record?.key.bytes} ${record?.value.bytes}`), extractHits(excerpt));
      }
    });

    it('shows every readable record once, scrolling in either direction', async () => {
      const { rows } = (await (
        await createPreviewQueries(job, false)
      ).page({ split: 0, ordinal: 0 }, 0, 1000))!;
      const lines = rows.flatMap(({ record }) => JSON.stringify(record)?.match(/\w+-[a-d]-\d+/)?.[0] ?? []);
      assert.deepEqual(lines.toSorted(), ALL_LINES.toSorted());
      const { split, ordinal } = rows.at(-1)!;
      const backwardPage = (await (
        await createPreviewQueries(job, false)
      ).page({ split, ordinal }, 1000, 1))!;
      const listAddresses = (pageRows: typeof rows) => pageRows.map((row) => [row.split, row.ordinal]);
      assert.deepEqual(listAddresses(backwardPage.rows), listAddresses(rows));
    });

    it('exports the same hits from the command line, with status 2', () => {
      const flags = Object.entries(conf ?? {}).flatMap(([key, value]) => ['-D', `${key}=${value}`]);
      const args = ['records', 'in', '--format', format, ...flags, '--grep', 'hit', '--output', 'cli.csv'];
      const { status, stderr } = runCli(args, { cwd: directory });
      const lines = parseCsv(fs.readFileSync(path.join(directory, 'cli.partial.csv'), 'utf8')).slice(1);
      assert.deepEqual(lines.map((cells) => cells.at(-1)).sort(), EXPECTED_HITS.toSorted());
      assert.deepEqual([status, fs.existsSync(path.join(directory, 'cli.csv'))], [2, false]);
      for (const expected of [/in\/b\./, /in\/c\./, /cli\.partial\.csv: 170/]) assert.match(stderr, expected);
    });
  });
}

describe('Navigation to a hit after a split whose reader was interrupted', () => {
  for (const details of [{ kind: 'transient' as const }, { kind: 'stopped' as const }]) {
    it(`selects the hit instead of the ${details.kind} failure`, async () => {
      const job = createJobForPaths(createTempDirectory({ 'in/a': 'other\n', 'in/b': 'hit\n' }), ['in']);
      const plannedJob = await planBuiltinJob(job);
      const openOriginalReader = plannedJob.openReader.bind(plannedJob);
      const failure = { message: 'Interrupted.', split: 0, ...details };
      const failedBatch = { count: 0, done: true, diagnostics: [], failure };
      plannedJob.openReader = async (split) =>
        split === 0
          ? { openResult: failedBatch, read: async () => failedBatch, close: async () => failedBatch }
          : openOriginalReader(split);
      const { queries } = new Preview(plannedJob, new GenerationSequence().begin());
      assert.equal(
        getRowValue(getTargetRow((await queries.page({ split: 1, ordinal: 0 }, 20, 100))!)),
        'hit',
      );
    });
  }
});

describe('Export of search hits after a corrupt file', () => {
  it('includes the CSV columns of the files after the corrupt file', async () => {
    const otherSchema = { ...SCHEMA, fields: [{ name: 'extra', type: 'string' }] };
    const directory = createTempDirectory({
      'in/a.avro': encodeRows(['hit 1']),
      'in/b.avro': 'not Avro data',
      'in/c.avro': encodeAvroFile(otherSchema, [{ extra: 'hit 2' }]),
    });
    const job = createJobForPaths(directory, ['in'], 'AvroKeyInputFormat');
    const { partialPath, failedFiles } = await exportHits(job, path.join(directory, 'hits.csv'), 'csv');
    assert.equal(fs.readFileSync(partialPath!, 'utf8'), 'split,line,extra\r\n0,hit 1,\r\n2,,hit 2\r\n');
    assert.equal(failedFiles!.count, 1);
  });

  it('fails on a record with different SequenceFile classes instead of skipping the record as corrupt', async () => {
    const directory = createTempDirectory({ 'a.txt': 'hit\n' });
    const [textKeyFile, longKeyFile] = ['KeyValueTextInputFormat', 'TextInputFormat'].map((format) => {
      runCli(['records', 'a.txt', '--format', format, '--output', `${format}.seq`], { cwd: directory });
      return fs.readFileSync(path.join(directory, `${format}.seq`));
    });
    const inputDirectory = createTempDirectory({
      'in/a': 'not a SequenceFile',
      'in/b': textKeyFile,
      'in/c': longKeyFile,
      'in/d': textKeyFile,
    });
    const job = createJobForPaths(inputDirectory, ['in'], 'CombineSequenceFileInputFormat');
    await assert.rejects(
      exportHits(job, path.join(directory, 'hits.seq'), 'seq'),
      /one key class and one value class/,
    );
  });
});
