import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import type { ExportFormat } from '../../../../src/common/protocol/messages';
import { EmptyRowField, JsonRow } from '../../../../src/engine/rows/json-row';
import { ColumnCollector } from '../../../../src/features/export/csv/encoder';
import {
  createEncoder,
  encodeHeader,
  type EncoderOptions,
} from '../../../../src/features/export/encoders/create-encoder';
import type { ScannedRecordBatch } from '../../../../src/features/scan/read-records';
import { createExcerptExtractor } from '../../../../src/features/scan/search/matcher';
import { RecordPacker } from '../../../../src/runtimes/builtin/records/record-packer';
import { parseCsv } from '../../../support/csv';

function packRecords(pairs: unknown[][]): ScannedRecordBatch {
  const packer = new RecordPacker();
  for (const [key, value] of pairs) packer.addStructuredRecord(key, value, 'f');
  const { recordCount, runs, structures } = packer;
  const ends = packer.fieldEndOffsets.subarray(0, 2 * recordCount);
  return {
    split: 3,
    firstRecordIndex: 0,
    count: recordCount,
    bytes: packer.getBytes(),
    fieldEnds: ends,
    runs,
    structures,
  };
}

const packRowsAsKeys = (...rows: (string | Buffer)[]) =>
  packRecords(rows.map((row) => [new JsonRow(row), new EmptyRowField()]));
const packRowsAsValues = (...rows: (string | Buffer)[]) =>
  packRecords(rows.map((row) => [new EmptyRowField(), new JsonRow(row)]));

function encodeRecords(form: ExportFormat, records: ScannedRecordBatch, options?: EncoderOptions) {
  return Buffer.concat(
    Array.from(createEncoder(form, options).encode(records), (chunk) => Buffer.from(chunk)),
  );
}

function encodeCsvWithHeader(records: ScannedRecordBatch, charset?: string) {
  const columns = new ColumnCollector().add(records);
  return `${encodeHeader({ form: 'csv', columns }, [])}${encodeRecords('csv', records, { columns, charset })}`;
}

const textArbitrary = fc.string({ unit: fc.constantFrom(...'an"\\,:;{}[]\n\t\x01\x7f\x85©😀u0') });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    textArbitrary,
    fc.constantFrom(null, true, false, -12, 1.5e300),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(textArbitrary, tie('value'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));
const fieldNameArbitrary = fc.constantFrom('a', 'ab', 'b', 'c"', 'd,\\', 'é\n', '');
const rowsArbitrary = fc.array(fc.dictionary(fieldNameArbitrary, value, { noNullPrototype: true }), {
  minLength: 1,
});
/** An example whose second row is too long for the kernel to encode in one call. */
const LONG_ROW_EXAMPLE = [[{ a: 1 }, { a: `x${'\x85"'.repeat(200_000)}` }, { b: 2 }]] as never;

describe('Export encoders for rows', () => {
  it('writes only the row JSON in TSV, and both the JSON string and the row object in JSON Lines', async () => {
    const property = fc.property(rowsArbitrary, (rows) => {
      const jsonTexts = rows.map((row) => JSON.stringify(row));
      for (const [fieldName, records] of [
        ['key', packRowsAsKeys(...jsonTexts)],
        ['value', packRowsAsValues(...jsonTexts)],
      ] as const) {
        assert.equal(encodeRecords('tsv', records).toString(), `${jsonTexts.join('\n')}\n`);
        const lines = encodeRecords('jsonl', records).toString().split('\n').slice(0, -1);
        assert.deepEqual(
          lines.map((line) => JSON.parse(line)),
          rows.map((row, index) => ({
            split: 3,
            path: 'f',
            key: null,
            value: null,
            [fieldName]: jsonTexts[index],
            row,
          })),
        );
        assert.doesNotMatch(lines.join(''), /\p{Cc}/u);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 60, examples: [LONG_ROW_EXAMPLE] });
  });

  it('writes each field of a row or object to its CSV column, regardless of missing fields and field order', async () => {
    const getExpectedCell = (fieldValue: unknown) => {
      if (typeof fieldValue === 'string') return /^[\t\n]/.test(fieldValue) ? `'${fieldValue}` : fieldValue;
      return fieldValue === null || fieldValue === undefined ? null : JSON.stringify(fieldValue);
    };
    const property = fc.property(rowsArbitrary, (rows) => {
      const names = [...new Set(rows.flatMap(Object.keys))];
      const cells = rows.map((row) => names.map((field) => getExpectedCell(row[field])));
      assert.deepEqual(
        parseCsv(encodeCsvWithHeader(packRowsAsValues(...rows.map((row) => JSON.stringify(row))))),
        [['split', ...names], ...cells.map((line) => ['3', ...line])],
      );
      assert.deepEqual(parseCsv(encodeCsvWithHeader(packRecords(rows.map((row) => ['k', row])))), [
        ['split', 'key', ...names],
        ...cells.map((line) => ['3', 'k', ...line]),
      ]);
    });
    await fc.assert(property, { seed: 2, numRuns: 200, examples: [LONG_ROW_EXAMPLE] });
  });

  it('writes UTF-8 for any charset, replaces invalid bytes, and preserves the original bytes in base64', () => {
    const invalidUtf8 = Buffer.from('{"a":"\xff"}', 'latin1');
    const records = packRowsAsKeys('{"a":"é"}', invalidUtf8, '{}');
    for (const charset of [undefined, 'latin1']) {
      assert.deepEqual(
        encodeRecords('tsv', records, { charset }),
        Buffer.from('{"a":"é"}\n{"a":"\ufffd"}\n{}\n'),
      );
      assert.equal(encodeCsvWithHeader(records, charset), 'split,a\r\n3,é\r\n3,\ufffd\r\n3,\r\n');
      assert.deepEqual(
        `${encodeRecords('jsonl', records, { charset })}`
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line))
          .map(({ row, keyBase64 }) => [row.a, keyBase64]),
        [
          ['é', undefined],
          ['\ufffd', invalidUtf8.toString('base64')],
          [undefined, undefined],
        ],
      );
    }
  });

  it('writes only the selected rows, and creates search excerpts without a tab separator', () => {
    const records = { ...packRowsAsValues('{"a":1}', '{"b":2}', '{"c":3}'), selected: [1] };
    assert.deepEqual(
      [
        `${encodeRecords('tsv', records)}`,
        encodeCsvWithHeader(records),
        createExcerptExtractor({ text: '2' })(records, 1),
      ],
      ['{"b":2}\n', 'split,b\r\n3,2\r\n', '2'],
    );
  });

  it('writes a row that is not an object to a single key or value column', () => {
    const records = packRowsAsKeys('"a\\nb"', 'null', '[1]', '7');
    assert.equal(encodeCsvWithHeader(records), 'split,key\r\n3,"a\nb"\r\n3,\r\n3,"[1]"\r\n3,7\r\n');
    assert.throws(() => encodeRecords('csv', records), {
      details: {
        kind: 'header-mismatch',
        path: 'f',
        split: 3,
        remedy: 'Export to a regular file, or as JSON Lines.',
        columns: [{ side: 0 }],
      },
    });
  });

  it('escapes formulas in cells and in the header', () => {
    assert.equal(
      encodeCsvWithHeader(packRowsAsValues('{"=a":"=1","@b,":"\\u002b1,","c":-1}')),
      `split,'=a,"'@b,",c\r\n3,'=1,"'+1,",-1\r\n`,
    );
  });

  it('generates unique column names when field names collide', () => {
    assert.equal(
      encodeCsvWithHeader(packRowsAsValues('{"split":1,"key":2,"a":3,"a":4,"value.a":5}', '{"a":6}')),
      'split,value.split,key,value.a.2,value.a.3,value.a\r\n3,1,2,3,4,5\r\n3,,,6,,\r\n',
    );
    assert.equal(
      encodeCsvWithHeader(packRecords([[{ id: 1, a: 2 }, { id: 3 }]])),
      'split,key.id,a,value.id\r\n3,1,2,3\r\n',
    );
    assert.equal(
      encodeCsvWithHeader(packRecords([['k', { key: 1, value: 2 }]])),
      'split,key,value.key,value\r\n3,k,1,2\r\n',
    );
  });

  it('rejects more than 16,384 columns, the spreadsheet limit', () => {
    const createWideRow = (fieldCount: number) =>
      packRowsAsValues(`{${Array.from({ length: fieldCount }, (_, index) => `"${index}":0`)}}`);
    assert.equal(parseCsv(encodeCsvWithHeader(createWideRow(16_383)))[1].length, 16_384);
    assert.throws(() => encodeCsvWithHeader(createWideRow(16_384)), /CSV export limit of 16384/);
  });

  it('includes both the key and the value in the row object when both are structured', () => {
    assert.deepEqual(JSON.parse(`${encodeRecords('jsonl', packRecords([[[1], { a: 2 }]]))}`).row, {
      key: [1],
      value: { a: 2 },
    });
  });
});
