// Users' scripts depend on these names. After adding a public name, add it to fixtures/public-surface.json.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as library from '../../src/library';
import expected from '../fixtures/public-surface.json';
import { runCli } from '../support/jobs';
import { listFields } from '../support/json-fields';
import { createTempDirectory, EXAMPLES, ROOT } from '../support/tools';

describe('The public surface', () => {
  const cwd = createTempDirectory({
    'lines.txt': 'a\n\n\nb\n\n\n\nc\n',
    'latin1.txt': Buffer.from('caf\xe9\n', 'latin1'),
    'damaged.gz': 'not gzip',
    'sales.parquet': fs.readFileSync(path.join(EXAMPLES, 'data/sales.parquet')),
    'Throwing.ts': `import { LineRecordReader, TextInputFormat } from 'inputformat-preview';
      class Reader extends LineRecordReader {
        initialize(split, context) {
          if (split.getStart() > 0) throw new Error('planted');
          super.initialize(split, context);
        }
      }
      export default class extends TextInputFormat { createRecordReader() { return new Reader(); } }`,
  });
  const invocations = {
    splits: [['lines.txt']],
    count: [['lines.txt,damaged.gz']],
    records: [['latin1.txt'], ['sales.parquet', '--limit', '1']],
    audit: [
      ['lines.txt', '--variants'],
      ['lines.txt', '-D', 'textinputformat.record.delimiter=\n\n', '--shrink'],
      ['lines.txt', '--format', 'Throwing.ts'],
    ],
  };
  for (const [command, argumentLists] of Object.entries(invocations)) {
    it(`has the recorded fields in the output of ${command} --json`, () => {
      const lines = argumentLists.flatMap((args) =>
        runCli([command, ...args, '--json'], { cwd }).parseJsonLines(),
      );
      const fields = new Set(lines.flatMap((line) => listFields(line)));
      assert.deepEqual([...fields].sort(), expected.jsonFields[command]);
    });
  }

  it("has the library's recorded exports", () => {
    assert.deepEqual(Object.keys(library).sort(), expected.libraryExports);
  });

  // docs.test.ts compares these headings with the ids in the source.
  it('has the recorded finding ids', () => {
    const page = fs.readFileSync(path.join(ROOT, 'docs/reference/findings.md'), 'utf8');
    assert.deepEqual(page.match(/(?<=^### ).*/gm)!.sort(), expected.findingIds);
  });
});
