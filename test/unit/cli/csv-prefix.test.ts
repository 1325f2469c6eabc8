// Tests the apostrophe prefix that prevents a spreadsheet from evaluating a CSV cell as a formula.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describeExport } from '../../../src/extension/panel/background-jobs/export-message';
import { BackgroundJobs } from '../../../src/worker/background-jobs';
import { encodeAvroFile } from '../../support/avro';
import { parseCsv } from '../../support/csv';
import { createJobForPaths, runCli, RUNTIME_OPTIONS } from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';

const SCHEMA = {
  type: 'record',
  name: 'Item',
  fields: [
    { name: 'payload', type: 'bytes' },
    { name: 'note', type: 'string' },
  ],
};
const ROWS = [
  { payload: Buffer.from('+abc', 'base64'), note: '=1,2' },
  { payload: Buffer.from('abcd', 'base64'), note: "'@home" },
  { payload: Buffer.from('abcd', 'base64'), note: '-5' },
];

function exportCsv(files: Record<string, string | Buffer>, args: string[] = [], env = {}) {
  const cwd = createTempDirectory(files);
  const { status, stderr } = runCli(['records', 'in', '--output', 'out.csv', ...args], { cwd, env });
  const outputName = status === 0 ? 'out.csv' : 'out.partial.csv';
  const reportedCount = /apostrophe.*them: ([\d,]+)\./.exec(stderr)?.[1];
  return { status, reportedCount, lines: parseCsv(fs.readFileSync(path.join(cwd, outputName), 'utf8')) };
}

describe('CSV formula escaping', () => {
  const rowFiles = { in: encodeAvroFile(SCHEMA, ROWS) };

  it('reports the number of prefixed cells in a row export', () => {
    const { reportedCount, lines } = exportCsv(rowFiles);
    assert.deepEqual(lines.slice(1), [
      ['0', "'+abc", "'=1,2"],
      ['0', 'abcd', "''@home"],
      ['0', 'abcd', '-5'],
    ]);
    assert.equal(reportedCount, '3');
  });

  it('leaves row cells and text cells unprefixed with --exact-csv', () => {
    const rowExport = exportCsv(rowFiles, ['--exact-csv']);
    assert.deepEqual(
      rowExport.lines.slice(1),
      ROWS.map(({ payload, note }) => ['0', payload.toString('base64'), note]),
    );
    const values = ['=1', "'=1", '\t"a",b', `+${'x'.repeat(500_000)}`];
    const textExport = exportCsv({ in: values.join('\n') }, ['--exact-csv']);
    assert.deepEqual(
      textExport.lines.slice(1).map((cells) => cells[2]),
      values,
    );
    assert.deepEqual([rowExport.reportedCount, textExport.reportedCount], [undefined, undefined]);
  });

  it('counts a prefixed header cell, and counts each cell once when a new column restarts the export', () => {
    const encodeColumn = (name: string) =>
      Buffer.from(
        encodeAvroFile({ ...SCHEMA, fields: [{ name: 'XX', type: 'string' }] }, [{ XX: '=1' }])
          .toString('latin1')
          .replace('XX', name),
        'latin1',
      );
    const files = { 'in/a': encodeColumn('aa'), 'in/b': encodeColumn('@b') };
    const [prefixedExport, exactExport] = [exportCsv(files), exportCsv(files, ['--exact-csv'])];
    assert.deepEqual([prefixedExport.lines[0], prefixedExport.reportedCount], [['split', 'aa', "'@b"], '3']);
    assert.deepEqual(exactExport.lines[0], ['split', 'aa', '@b']);
  });

  it('counts the prefixed cells of every sub-split of a large input, on 1 and 4 cores', () => {
    const files = { in: `=1\n${`${'x'.repeat(99)}\n`.repeat(9)}`.repeat(20_000) };
    for (const coreCount of ['1', '4'])
      assert.equal(exportCsv(files, [], { INPUTFORMAT_CORES: coreCount }).reportedCount, '20,000');
  });

  it('counts the prefixed cells of a partial export', () => {
    const files = { 'in/a': '=1\n', 'in/b.gz': 'not gzip data', 'in/c': '=2\n' };
    const [fullExport, hitsExport] = [exportCsv(files), exportCsv(files, ['--grep', '='])];
    assert.deepEqual(
      [fullExport.status, fullExport.reportedCount, hitsExport.status, hitsExport.reportedCount],
      [2, '1', 2, '2'],
    );
  });

  it('rejects --exact-csv unless --output is a .csv file', () => {
    for (const outputArgs of [[], ['--output', 'out.tsv']]) {
      const { status, stderr } = runCli(['records', 'in', '--exact-csv', ...outputArgs], {
        cwd: createTempDirectory(rowFiles),
      });
      assert.equal(status, 2);
      assert.match(stderr, /--exact-csv requires --output with a \.csv file/);
    }
  });

  it('reports prefixedCellCount and honours exactCsv in a background export', async () => {
    const directory = createTempDirectory(rowFiles);
    const runnableJob = {
      job: createJobForPaths(directory, ['in'], 'AvroKeyInputFormat'),
      runtimeOptions: RUNTIME_OPTIONS,
    };
    const outputPath = path.join(directory, 'out.csv');
    for (const [exactCsv, prefixedCellCount, expectedCell] of [
      [false, 3, "'+abc"],
      [true, 0, '+abc'],
    ] as const) {
      const result = await new BackgroundJobs({}, () => undefined).exportRecords(
        runnableJob,
        {},
        outputPath,
        {
          form: 'csv',
          exactCsv,
        },
      );
      assert.deepEqual([result.recordCount, result.prefixedCellCount], [3, prefixedCellCount]);
      const message = describeExport('out.csv', result);
      assert.match(
        message,
        exactCsv ? /^Records written to out\.csv: 3$/ : /apostrophe.*: 3\. Export as Exact CSV/,
      );
      assert.equal(parseCsv(fs.readFileSync(outputPath, 'utf8'))[1][1], expectedCell);
    }
  });
});
