import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import type { Job } from '../../../../src/common/data/job';
import type { SearchCriteria } from '../../../../src/common/data/search';
import { EmptyRowField, JsonRow } from '../../../../src/engine/rows/json-row';
import { createMatcher } from '../../../../src/features/scan/search/matcher';
import { RecordPacker } from '../../../../src/runtimes/builtin/records/record-packer';
import { encodeAvroFile } from '../../../support/avro';
import { createJobForPaths, runCli } from '../../../support/jobs';
import { readOnCores } from '../../../support/pool';
import { type RowFileKind, ROW_FIXTURES, ROW_FORMATS } from '../../../support/rows';
import { createTempDirectory } from '../../../support/tools';

const escapeRegExp = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

async function findHits(job: Job, search: SearchCriteria) {
  const { hits, failures } = await readOnCores(
    job,
    { scope: { search }, collectsHits: true, continuesOnError: true },
    1,
  );
  assert.deepEqual(failures, []);
  return hits;
}

const findRecordIndexes = async (job: Job, search: SearchCriteria) =>
  (await findHits(job, search)).map(({ ordinal }) => ordinal);

describe('Row search', () => {
  const schema = {
    type: 'record',
    name: 'Event',
    fields: [
      { name: 'id', type: 'int' },
      { name: 'location', type: 'string' },
      {
        name: 'owner',
        type: { type: 'record', name: 'Owner', fields: [{ name: 'nickname', type: ['null', 'string'] }] },
      },
      { name: 'tags', type: { type: 'array', items: 'string' } },
      { name: 'labels', type: { type: 'map', values: 'string' } },
    ],
  };
  const rows = [
    { id: 100, location: 'C:\\temp', owner: { nickname: 'say "hi"' }, tags: ['red', 'green'], labels: {} },
    { id: 101, location: 'C:\temp', owner: { nickname: 'Müller 中文' }, tags: [], labels: { gift: 'wrap' } },
    { id: 102, location: 'one\ntwo', owner: { nickname: null }, tags: ['', 'location'], labels: {} },
  ];
  const cwd = createTempDirectory({ 'events.avro': encodeAvroFile(schema, rows) });
  const job = createJobForPaths(cwd, ['events.avro'], 'AvroKeyInputFormat');

  const CASES: [description: string, search: SearchCriteria, expected: number[]][] = [
    ['a backslash', { text: 'C:\\temp' }, [0]],
    ['a backslash with ignoreCase', { text: 'c:\\TEMP', ignoreCase: true }, [0]],
    ['a tab', { text: ':\te' }, [1]],
    ['a quote in a nested struct', { text: '"hi"' }, [0]],
    ['a line feed', { text: 'e\nt' }, [2]],
    ['a field name only where it is a value', { text: 'location' }, [2]],
    ['no nested field name', { text: 'nickname' }, []],
    ['no JSON punctuation', { text: '[{}[\\],]', regex: true }, []],
    ['no JSON escape', { text: '\\n' }, []],
    ['an entire value with anchors', { text: '^green$', regex: true }, [0]],
    ['an entire number with anchors', { text: '^\\d+1$', regex: true }, [1]],
    ['an empty string, but not an empty list', { text: '^$', regex: true }, [2]],
    ['an entire map key with anchors', { text: '^gift$', regex: true }, [1]],
    ['a null with anchors', { text: '^null$', regex: true }, [2]],
    ['no text that spans two values', { text: 'red[^]*green', regex: true }, []],
    [
      'non-ASCII text under any charset',
      { text: '^MÜ.*中文$', regex: true, ignoreCase: true, charset: 'gbk' },
      [1],
    ],
  ];
  for (const [description, search, expected] of CASES)
    it(`matches ${description}`, async () =>
      assert.deepEqual(await findRecordIndexes(job, search), expected));

  it('matches a long string that contains a quote followed by a colon, at several lengths', async () => {
    const locations = Array.from({ length: 8 }, (_, index) => `${'x'.repeat(60 + index)}":y`);
    const longRows = locations.map((location) => ({ ...rows[0], location }));
    const longJob = createJobForPaths(
      createTempDirectory({ long: encodeAvroFile(schema, longRows) }),
      ['long'],
      job.format,
    );
    for (const [index, location] of locations.entries())
      assert.deepEqual(await findRecordIndexes(longJob, { text: `^${location}`, regex: true }), [index]);
  });

  it('creates the excerpt from the unescaped values', async () => {
    const [{ excerpt }] = await findHits(job, { text: 'C:\\temp' });
    assert.equal(excerpt, '100\tC:\\temp\tsay "hi"\tred\tgreen');
  });

  it('starts the excerpt of a long row near an anchored match', async () => {
    const longRow = { ...rows[0], location: 'green '.repeat(100) };
    const directory = createTempDirectory({ long: encodeAvroFile(schema, [longRow]) });
    const [{ excerpt }] = await findHits(createJobForPaths(directory, ['long'], 'AvroKeyInputFormat'), {
      text: '^green$',
      regex: true,
    });
    assert.match(excerpt, /^….{30}green$/);
  });

  it("matches the keys of a map that is a reader schema's default", async () => {
    const addedField = { name: 'added', type: { type: 'map', values: 'int' }, default: { fallback: 1 } };
    const readerSchema = JSON.stringify({ ...schema, fields: [...schema.fields, addedField] });
    const evolvedJob = { ...job, conf: { 'avro.schema.input.key': readerSchema } };
    assert.deepEqual(await findRecordIndexes(evolvedJob, { text: '^fallback$', regex: true }), [0, 1, 2]);
    assert.deepEqual(await findRecordIndexes(evolvedJob, { text: 'added' }), []);
  });

  it('selects the same rows for records, count and an export', () => {
    const grepArgs = ['events.avro', '--grep', 'C:\\temp'];
    assert.deepEqual(runCli(['records', ...grepArgs], { cwd }).parseJsonLines(), [rows[0]]);
    assert.equal(
      runCli(['count', 'events.avro', '--grep', 'owner', '--json'], { cwd }).parseJsonLines()[0].records,
      0,
    );
    runCli(['records', ...grepArgs, '--output', 'hits.tsv'], { cwd });
    assert.deepEqual(JSON.parse(fs.readFileSync(path.join(cwd, 'hits.tsv'), 'utf8')), rows[0]);
  });

  /** Returns the strings and map keys in a row written by RowJson.java, which wraps each map in `#map`. */
  function listStrings(value: unknown, isMap = false): string[] {
    if (typeof value === 'string') return [value];
    if (value === null || typeof value !== 'object') return [];
    return Object.entries(value).flatMap(([name, member]) => [
      ...(isMap && !Array.isArray(value) ? [name] : []),
      ...listStrings(member, name === '#map'),
    ]);
  }

  for (const name of ['plain.avro', 'pages-v1.parquet', 'rle-v1.orc']) {
    it(`matches the strings and map keys that Java reads from ${name}`, async () => {
      const lines = fs
        .readFileSync(path.join(ROW_FIXTURES, `${name}.jsonl`), 'utf8')
        .trimEnd()
        .split('\n');
      const stringsByRow = lines.map((line) => listStrings(JSON.parse(line)));
      const fixtureJob = createJobForPaths(
        ROW_FIXTURES,
        [name],
        ROW_FORMATS[path.extname(name).slice(1) as RowFileKind][0],
      );
      // Searches only for strings with a character that cannot occur in a number, since other strings could
      // equal the text of a number.
      const searchTerms = new Set(
        stringsByRow.flat().filter((text) => /^[^\ufffd]*[^\w.+\ufffd-][^\ufffd]*$/.test(text)),
      );
      assert.ok(searchTerms.size > 5);
      for (const searchTerm of searchTerms) {
        assert.deepEqual(
          await findRecordIndexes(fixtureJob, { text: `^${escapeRegExp(searchTerm)}$`, regex: true }),
          stringsByRow.flatMap((strings, index) => (strings.includes(searchTerm) ? [index] : [])),
          JSON.stringify(searchTerm),
        );
      }
    });
  }

  it('returns the same rows as matching each parsed value separately, for random rows and patterns', async () => {
    const characters = [...'aAnt1u "\\,:{}[]\n\t\x01éÉ中😀'];
    const textArbitrary = fc.string({ unit: fc.constantFrom(...characters), maxLength: 3 });
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 2 },
        textArbitrary,
        fc.constantFrom(null, true, -1, 1.5),
        fc.array(tie('value'), { maxLength: 3 }),
        fc.dictionary(textArbitrary, tie('value'), { maxKeys: 3 }),
      ),
    }));
    const listValues = (parsedValue: unknown): string[] =>
      parsedValue !== null && typeof parsedValue === 'object'
        ? Object.values(parsedValue).flatMap(listValues)
        : [String(parsedValue)];
    const operators = String.raw`^ $ | . .* \b \B \s \W+ [^a] (?!a) (?<!.) a? \x22 \t`.split(' ');
    const termArbitrary = fc.constantFrom(...characters.map(escapeRegExp), ...operators);
    const patternArbitrary = fc.array(termArbitrary, { maxLength: 3 }).map((terms) => terms.join(''));
    const searchArbitrary = fc.oneof(
      fc.record({ text: textArbitrary, ignoreCase: fc.boolean(), regex: fc.constant(false) }),
      fc.record({ text: patternArbitrary, ignoreCase: fc.boolean(), regex: fc.constant(true) }),
    );
    const packer = new RecordPacker();
    const batchArbitrary = fc.array(value, { minLength: 1, maxLength: 6 });
    const property = fc.property(searchArbitrary, batchArbitrary, fc.boolean(), (search, batch, isKey) => {
      packer.clear();
      for (const rowValue of batch) {
        const row = new JsonRow(JSON.stringify(rowValue));
        if (isKey) packer.addTextRecord(row, new EmptyRowField());
        else packer.addTextRecord(new EmptyRowField(), row);
      }
      const { recordCount, runs, fieldEndOffsets } = packer;
      const records = {
        count: recordCount,
        runs,
        bytes: packer.getBytes(),
        fieldEnds: fieldEndOffsets.subarray(0, 2 * recordCount),
      };
      const pattern = new RegExp(
        search.regex ? search.text : escapeRegExp(search.text),
        search.ignoreCase ? 'i' : '',
      );
      assert.deepEqual(
        createMatcher(search)(records),
        batch.flatMap((rowValue, index) =>
          listValues(rowValue).some((scalarText) => pattern.test(scalarText)) ? [index] : [],
        ),
      );
    });
    await fc.assert(property, { seed: 7, numRuns: 10_000 });
  });
});
