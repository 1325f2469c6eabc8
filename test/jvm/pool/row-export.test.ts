import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { COLUMNS_KEY } from '../../../src/common/formatting/columns';
import { WORK_UNIT_BYTES } from '../../../src/features/scan/pool/work-units';
import { parseCsv } from '../../support/csv';
import { runCli } from '../../support/jobs';
import { CLI, createTempDirectory, findProgram, skipUnlessAvailable } from '../../support/tools';

/** Returns an uncompressed Avro file whose fields are all strings, with 100 rows per block. */
function createAvroFile(fieldNames: string[], rows: string[][]) {
  const encodeVarint = (value: number): number[] =>
    value < 128 ? [value] : [(value & 127) | 128, ...encodeVarint(value >> 7)];
  const encodeLong = (value: number) => Buffer.from(encodeVarint(2 * value));
  const encodeBytes = (bytes: Buffer) => Buffer.concat([encodeLong(bytes.length), bytes]);
  const encodeString = (text: string) => encodeBytes(Buffer.from(text));
  const schema = { type: 'record', name: 'R', fields: fieldNames.map((name) => ({ name, type: 'string' })) };
  const syncMarker = Buffer.from('0123456789ABCDEF');
  const chunks = [
    Buffer.from('Obj\x01'),
    encodeLong(1),
    encodeString('avro.schema'),
    encodeString(JSON.stringify(schema)),
    encodeLong(0),
    syncMarker,
  ];
  for (let blockStart = 0; blockStart < rows.length; blockStart += 100) {
    const block = rows.slice(blockStart, blockStart + 100);
    chunks.push(
      encodeLong(block.length),
      encodeBytes(Buffer.concat(block.flat().map(encodeString))),
      syncMarker,
    );
  }
  return Buffer.concat(chunks);
}

describe('Row export', () => {
  const largeFileRows = Array.from({ length: WORK_UNIT_BYTES / 100 }, (_, id) => [
    `${id}`,
    `a "${id}", `.repeat(20),
  ]);
  const cwd = createTempDirectory({
    'in/1.avro': createAvroFile(['id', 'note'], largeFileRows),
    'in/2.avro': createAvroFile(['split', 'id'], [['s', 'last']]),
    'empty.avro': createAvroFile(['split', 'id', 'note'], []),
  });
  const FORMAT_FLAGS = ['--format', 'AvroKeyInputFormat'];
  function exportRows(outputName: string, args: string[], coreCount = 1) {
    const env = { INPUTFORMAT_CORES: String(coreCount) };
    assert.equal(
      runCli(['records', ...args, ...FORMAT_FLAGS, '--output', outputName], { cwd, env }).status,
      0,
    );
    return fs.readFileSync(path.join(cwd, outputName), 'utf8');
  }

  it('includes every column of files with different schemas, on one core or several', () => {
    const singleCoreCsv = exportRows('out.csv', ['in']);
    assert.deepEqual(parseCsv(singleCoreCsv), [
      ['split', 'id', 'note', 'key.split'],
      ...largeFileRows.map((row) => ['0', ...row, null]),
      ['1', 'last', null, 's'],
    ]);
    assert.ok(exportRows('out.csv', ['in'], 3) === singleCoreCsv);
  });

  it('writes the same TSV and JSON Lines on one core and on several cores', () => {
    const rows = largeFileRows.map(([id, note]) => JSON.stringify({ id, note }));
    const lines = rows.map(
      (row) => `{"split":0,"path":"in/1.avro","key":${JSON.stringify(row)},"value":null,"row":${row}}`,
    );
    for (const coreCount of [1, 3]) {
      assert.ok(exportRows('out.tsv', ['in/1.avro'], coreCount) === `${rows.join('\n')}\n`);
      assert.ok(exportRows('out.jsonl', ['in/1.avro'], coreCount) === `${lines.join('\n')}\n`);
    }
  });

  it('writes Text keys and NullWritable values to a SequenceFile', () => {
    assert.match(exportRows('out.seq', ['in/2.avro']), /\.Text.*\.NullWritable/s);
    const { stdout } = runCli(['records', 'out.seq', '--format', 'SequenceFileInputFormat'], { cwd });
    assert.equal(stdout, '{"split":"s","id":"last"}\n');
  });

  it('writes the CSV header if there are no rows', () => {
    assert.equal(exportRows('out.csv', ['empty.avro']), 'split,key.split,id,note\r\n');
    assert.equal(exportRows('out.csv', ['empty.avro', '-D', `${COLUMNS_KEY}=note`]), 'split,note\r\n');
  });

  it('prints each row as a single column in a terminal', function () {
    skipUnlessAvailable(this, process.platform === 'linux' && findProgram('script'), "util-linux's script");
    const command = `'${process.execPath}' '${CLI}' records in/2.avro ${FORMAT_FLAGS.join(' ')}`;
    const terminalOutput = execFileSync('script', ['-qec', command, '/dev/null'], { cwd, encoding: 'utf8' });
    assert.match(terminalOutput, /split {2}row\r\n {4}0 {2}\{"split":"s","id":"last"}\r\n/);
  });
});
