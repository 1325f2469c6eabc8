import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { SPLIT_MAXSIZE } from '../../../../src/engine/conf/keys';
import * as library from '../../../../src/library';
import { createJobForContent, getValues, runJob } from '../../../support/jobs';
import { createTempDirectory, ROOT } from '../../../support/tools';

// In Java, a subclass may declare a field with any of these names without affecting its base class.
const FIELD_NAMES = (
  'pos start end key value path context source lines file stream header started more inner api ' +
  'separator delimiter window position limit buffer length conf count passed closed next'
).split(' ');

function addFields<T extends object>(instance: T): T {
  return Object.assign(instance, Object.fromEntries(FIELD_NAMES.map((name) => [name, 0])));
}

describe('A subclass of an exported class', () => {
  const lines = Array.from({ length: 1000 }, (_, index) => `${String(index).padStart(4, '0')}\tvalue`);
  const text = `${lines.join('\n')}\n`;

  it('returns every record when a reader in a separate process declares a field named pos', async () => {
    const source = `import { FileInputFormat, LineRecordReader } from 'inputformat-preview';
      class CountingReader extends LineRecordReader {
        private pos = 0;
        private end = 'none';
        override nextKeyValue(): boolean { this.pos++; return super.nextKeyValue(); }
      }
      export default class extends FileInputFormat { createRecordReader() { return new CountingReader(); } }`;
    const format = path.join(createTempDirectory({ 'Counting.ts': source }), 'Counting.ts');
    assert.deepEqual(
      getValues(await runJob(createJobForContent(text, format, { [SPLIT_MAXSIZE]: 3000 }))),
      lines,
    );
  });

  const sequenceFile = fs.readFileSync(path.join(ROOT, 'examples/data/phone-sales.seq'));
  const formats = {
    TextInputFormat: text,
    KeyValueTextInputFormat: text,
    NLineInputFormat: text,
    FixedLengthInputFormat: text,
    SequenceFileInputFormat: sequenceFile,
  };
  for (const [name, content] of Object.entries(formats)) {
    it(`does not affect ${name} or its reader by declaring fields`, () => {
      const BuiltinFormatClass = library[name as 'TextInputFormat'];
      class FormatWithFields extends BuiltinFormatClass {
        override createRecordReader(split: library.InputSplit, context: library.TaskAttemptContext) {
          return addFields(super.createRecordReader(split, context));
        }
      }
      const job = {
        files: { input: content },
        conf: { [SPLIT_MAXSIZE]: '3000', 'fixedlengthinputformat.record.length': '11' },
      };
      const expected = library.readRecords(BuiltinFormatClass, job).map(({ key, value }) => [key, value]);
      assert.ok(expected.length > 1);
      assert.deepEqual(
        library.readRecords(addFields(new FormatWithFields()), job).map(({ key, value }) => [key, value]),
        expected,
      );
    });
  }

  it('does not affect Text, Path or FileSplit by declaring fields', () => {
    assert.equal(addFields(new library.Text('abc')).toString(), 'abc');
    const split = addFields(new library.FileSplit(addFields(new library.Path('/a')), 5, 7));
    assert.deepEqual([split.getPath().toString(), split.getStart(), split.getLength()], ['/a', 5, 7]);
  });
});

describe('library.d.ts', () => {
  it('declares no TypeScript-private member and no type of the preview or the engine internals', () => {
    const declarations = fs.readFileSync(path.join(ROOT, 'dist/library.d.ts'), 'utf8');
    assert.match(declarations, /class LineRecordReader/);
    assert.doesNotMatch(declarations, /^\s*private /m);
    assert.doesNotMatch(
      declarations,
      /(?:interface|type|class) (?:SplitPlan|Planner|PreviewSummary|PackedRecords|SubSplitBounds|StreamMark|RecordCell|ReaderDiagnostic|AnomalyLog|EngineEnvironment|ByteSource|RequiredDownload|StructuredValue)\b/,
    );
  });
});
