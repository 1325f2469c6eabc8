import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { runCli } from '../../support/jobs';
import { createTempDirectory, EXAMPLES } from '../../support/tools';

const PARQUET_BYTES = fs.readFileSync(path.join(EXAMPLES, 'data/sales.parquet'));
const RECURSIVE_ARGS = ['-D', 'mapreduce.input.fileinputformat.input.dir.recursive=true'];

/** Table detection uses only the names of the metadata files, not their contents. */
const TABLES: [formatName: string, layout: string, files: Record<string, string | Buffer>][] = [
  ['Delta Lake', 'flat', { '_delta_log/00000000000000000000.json': '{}', 'part-0.parquet': PARQUET_BYTES }],
  [
    'Delta Lake',
    'partitioned',
    { '_delta_log/00000000000000000000.json': '{}', 'day=1/part-0.parquet': PARQUET_BYTES },
  ],
  ['Hudi', 'flat', { '.hoodie/hoodie.properties': 'a=b', 'a_0.parquet': PARQUET_BYTES }],
  ['Iceberg', 'flat', { 'metadata/v1.metadata.json': '{}', 'data/0.parquet': PARQUET_BYTES }],
  [
    'Hive ACID',
    'flat',
    { 'delta_0000001_0000001_0000/bucket_00000': PARQUET_BYTES, 'base_0000000/bucket_00000': PARQUET_BYTES },
  ],
  [
    'Hive ACID',
    'partitioned',
    {
      'day=1/delta_0000001_0000001_0000/bucket_00000': PARQUET_BYTES,
      'day=1/delete_delta_0000002_0000002_0000/bucket_00000': PARQUET_BYTES,
    },
  ],
];

describe('Table format detection', () => {
  for (const [formatName, layout, files] of TABLES) {
    it(`rejects a table directory without --format, and warns with --format: ${formatName}, ${layout}`, () => {
      const tableDirectory = createTempDirectory(files);
      for (const flags of [[], RECURSIVE_ARGS]) {
        const { status, stdout, stderr } = runCli(['records', tableDirectory, ...flags]);
        assert.deepEqual([status, stdout], [2, '']);
        assert.match(stderr, new RegExp(`table in ${formatName} format[^]*--format ParquetInputFormat`));
      }
      const { stdout, stderr } = runCli([
        'records',
        tableDirectory,
        '--format',
        'ParquetInputFormat',
        '--limit',
        '1',
        ...RECURSIVE_ARGS,
      ]);
      assert.equal(stdout.split('\n').length, 2);
      assert.match(stderr, new RegExp(`warning\\[table-directory\\]: .*${formatName}`));
    });
  }

  const uuidPrefix = '0a1b2c3d-0000-4000-8000-00000000000';
  const partitions: [formatName: string, directory: string, getName: (index: number) => string][] = [
    ['Delta Lake', 'day=1', (index) => `part-${index}.parquet`],
    ['Delta Lake', 'x7', (index) => `part-${index}.parquet`],
    ['Iceberg', 'data', (index) => `20260101_120000_00001_abcde-${uuidPrefix}${index}.parquet`],
    ['Hudi', '2026/01/01', (index) => `${uuidPrefix}${index}-0_0-1-1_20260101000000000.parquet`],
    ['Iceberg', 'data/day=1', (index) => `00000-0-${uuidPrefix}${index}-0-00001.parquet`],
  ];
  for (const [formatName, directory, getName] of partitions) {
    it(`detects a table from a partition directory or a glob, but not from a single file: ${formatName}, ${directory}`, () => {
      const cwd = createTempDirectory({
        ...TABLES.find(([name]) => name === formatName)![2],
        [`${directory}/${getName(0)}`]: PARQUET_BYTES,
        [`${directory}/${getName(1)}`]: PARQUET_BYTES,
      });
      for (const input of [directory, `${directory}/*.parquet`]) {
        const { status, stderr } = runCli(['count', input], { cwd });
        assert.deepEqual([status, stderr.includes(`table in ${formatName} format`)], [2, true], stderr);
      }
      const { stderr } = runCli(['count', directory, '--format', 'spark.read.parquet'], { cwd });
      assert.match(stderr, /warning\[table-directory\]/);
      assert.equal(runCli(['count', `${directory}/${getName(0)}`], { cwd }).status, 0);
    });
  }

  it('detects a table from a partition directory that contains one file', () => {
    assert.match(
      runCli(['count', 'day=1'], { cwd: createTempDirectory(TABLES[1][2]) }).stderr,
      /table in Delta Lake format/,
    );
  });

  for (const [input, ...names] of [
    ['.', 'base_20260101', 'incr_20260102'],
    ['*', 'base_20260101/a.csv', 'base_20260102/a.csv'],
    ['*', 'delta_20260101_20260102/000000_0', 'delta_20260102_20260103/000000_0'],
    ['metadata', 'metadata/images.metadata.json', 'metadata/labels.metadata.json'],
    ['metadata', 'metadata/v1.metadata.json', 'metadata/v2.metadata.json'],
  ]) {
    it(`does not detect a table in the text files ${names.join(' and ')}`, () => {
      const cwd = createTempDirectory(Object.fromEntries(names.map((name) => [name, 'a\n'])));
      const { stdout, stderr } = runCli(['records', input], { cwd });
      assert.deepEqual([stdout, stderr], ['0\ta\n0\ta\n', '']);
    });
  }

  it('does not detect a table from a subdirectory named metadata alone', () => {
    const directory = createTempDirectory({
      'data/0.parquet': PARQUET_BYTES,
      'metadata/0.parquet': PARQUET_BYTES,
    });
    const { status, stderr } = runCli(['count', directory]);
    assert.deepEqual([status, /table/.test(stderr)], [0, false], stderr);
  });
});
