import assert from 'node:assert/strict';
import { isUtf8 } from 'node:buffer';
import * as fc from 'fast-check';
import { createEncoder } from '../../../../src/features/export/encoders/create-encoder';
import { Text } from '../../../../src/library';
import { RecordPacker } from '../../../../src/runtimes/builtin/records/record-packer';

function encodeRecord(form: 'csv' | 'jsonl', key: Text, value: Text) {
  const packer = new RecordPacker();
  packer.addTextRecord(key, value);
  const chunks = createEncoder(form).encode({
    split: 3,
    firstRecordIndex: 0,
    count: 1,
    bytes: packer.getBytes(),
    fieldEnds: packer.fieldEndOffsets.subarray(0, 2),
  });
  return Buffer.concat(Array.from(chunks, (chunk) => Buffer.from(chunk))).toString();
}

const getExpectedBase64Field = (fieldName: string, text: Text) =>
  isUtf8(text.getBytes()) ? {} : { [`${fieldName}Base64`]: Buffer.from(text.getBytes()).toString('base64') };

describe('Export encoders for Text records', () => {
  const textArbitrary = fc
    .oneof(fc.uint8Array(), fc.string({ unit: fc.constantFrom(...'a"\\,\n\t\x7f\x85©😀=- ') }))
    .map((content) => new Text(content));

  it('writes JSON Lines whose fields equal toString(), with every control character escaped', async () => {
    const examples: [Text, Text][] = [[new Text(), new Text(`x${'\x85'.repeat(100_000)}`)]];
    const property = fc.property(textArbitrary, textArbitrary, (key, value) => {
      const line = encodeRecord('jsonl', key, value);
      assert.deepEqual(JSON.parse(line), {
        split: 3,
        key: key.toString(),
        value: value.toString(),
        ...getExpectedBase64Field('key', key),
        ...getExpectedBase64Field('value', value),
      });
      assert.doesNotMatch(line.slice(0, -1), /\p{Cc}/u);
    });
    await fc.assert(property, { seed: 6, numRuns: 500, examples });
  });

  it('writes CSV cells that parse to the original text and never start a formula', async () => {
    const property = fc.property(textArbitrary, (value) => {
      const [, quotedCell, unquotedCell] = /^3,k,(?:"((?:[^"]|"")*)"|([^",\r\n]*))\r\n$/.exec(
        encodeRecord('csv', new Text('k'), value),
      )!;
      const cell = unquotedCell ?? quotedCell.replaceAll('""', '"');
      assert.ok([value.toString(), `'${value}`].includes(cell));
      assert.ok(!/^\s*[=+\-@]/.test(cell) || Number.isFinite(Number(cell)), cell);
    });
    await fc.assert(property, { seed: 7, numRuns: 500 });
  });
});
