// Each reader has one injected defect. The audit must identify that defect, or report no diagnosis if the
// defect is not one of the known kinds.
import assert from 'node:assert/strict';
import path from 'node:path';
import type { ReaderDefectName } from '../../../../src/common/data/audit';
import { auditJob } from '../../../../src/features/audit';
import type { Runtime } from '../../../../src/runtimes/contract/runtime';
import { createRuntime } from '../../../../src/runtimes/create-runtime';
import { createJobForContent, RUNTIME_OPTIONS } from '../../../support/jobs';
import { createTempDirectory } from '../../../support/tools';

/**
 * Returns the source of an InputFormat. `body` is the body of a generator of key-value pairs, in which `text`
 * has one character for each byte of the file.
 */
const createReaderSource = (body: string) => `import { FileInputFormat } from 'inputformat-preview';
const decode = (text) => Buffer.from(text, 'latin1').toString();
function* read(text, start, end) {
  const findLineEnd = (offset) => (text + '\\n').indexOf('\\n', offset);
  const findLineStart = (offset) => (offset === 0 ? 0 : findLineEnd(offset - 1) + 1);
  function* readLines(first, limit) {
    for (let offset = first; offset < Math.min(limit, text.length); offset = findLineEnd(offset) + 1)
      yield [offset, decode(text.slice(offset, findLineEnd(offset)))];
  }
  ${body}
}
export default class extends FileInputFormat { createRecordReader() { return {
  initialize(split, context) {
    const stream = split.getPath().getFileSystem(context.getConfiguration()).open(split.getPath());
    const bytes = Buffer.alloc(stream.available()); stream.readFully(bytes); stream.close();
    this.records = read(bytes.toString('latin1'), split.getStart(), split.getStart() + split.getLength());
  },
  nextKeyValue() { this.record = this.records.next().value; return this.record !== undefined; },
  getCurrentKey() { return this.record[0]; }, getCurrentValue() { return this.record[1]; },
  getProgress: () => 0, close() {} }; } }`;

const OBJECT_READER_BODY = `for (const { 0: value, index } of decode(text.slice(start)).matchAll(/\\{[^}]*\\}/g))
  if (start + index < end) yield [start + index, value];`;
const DECODED_LINE_READER_BODY = `let offset = findLineStart(start);
  for (const line of decode(text.slice(offset)).split(/\\r?\\n/).slice(0, -1)) {
    if (offset < end) yield [offset, line];
    offset += line.length + 1; }`;

const createLines = (count: number, createLine = (index: number) => `row ${index} of the input\n`) =>
  Array.from({ length: count }, (_, index) => createLine(index)).join('');
const LINES = createLines(6);

const CASES: [description: string, defect: ReaderDefectName | undefined, body: string, input: string][] = [
  ['objects at character offsets', 'characters', OBJECT_READER_BODY, '{"a":"é"}{"a":2}'],
  [
    'lines at character offsets',
    'characters',
    DECODED_LINE_READER_BODY,
    createLines(6, (row) => `${row} 中文\n`),
  ],
  [
    'lines at character offsets in a large file',
    'characters',
    DECODED_LINE_READER_BODY,
    createLines(900, (row) => `row ${row} ${row === 20 ? '中文中文中文中文' : 'plain text'}\n`),
  ],
  [
    'keys at character offsets',
    'characters',
    `const first = findLineStart(start);
     for (const [offset, line] of readLines(first, end)) yield [first + decode(text.slice(first, offset)).length, line];`,
    createLines(6, (row) => `${row} é\n`),
  ],
  ['CRLF as one byte', 'line-ends', DECODED_LINE_READER_BODY, LINES.replaceAll('\n', '\r\n')],
  [
    'an inclusive end, with non-ASCII text',
    'edge',
    'yield* readLines(findLineStart(start), end + 1);',
    `é\n${LINES}`,
  ],
  [
    'a start that is one byte early, with non-ASCII text',
    'edge',
    'yield* readLines(findLineStart(Math.max(0, start - 1)), end);',
    `é\n${LINES}`,
  ],
  ['an exclusive start', 'edge', 'yield* readLines(start && findLineStart(start + 1), end);', LINES],
  ['no resynchronization', 'no-resync', 'yield* readLines(start, end);', LINES],
  [
    'no resynchronization before JSON.parse',
    'no-resync',
    'for (const [offset, line] of readLines(start, end)) yield [offset, JSON.parse(line).name];',
    createLines(6, (row) => `{"name":"row ${row}"}\n`),
  ],
  [
    'a record truncated at the end',
    'unfinished',
    'for (const [offset, line] of readLines(findLineStart(start), end)) yield [offset, line.slice(0, end - offset)];',
    LINES,
  ],
  [
    'a multi-line record truncated at a line end',
    'unfinished',
    `let record;
     for (const [offset, line] of readLines(findLineStart(start), end)) {
       if (!line.startsWith('@')) { if (record) record[1] += ';' + line; continue; }
       if (record) yield record;
       record = [offset, line];
     }
     if (record) yield record;`,
    createLines(4, (row) => `@order ${row}\nitem=product ${row}\nquantity=${row}\n`),
  ],
  [
    "a truncated multi-line record whose key is its last line's offset",
    'unfinished',
    `let record;
     for (const [offset, line] of readLines(findLineStart(start), end)) {
       if (!line.startsWith('@')) { if (record) record = [offset, record[1] + ';' + line]; continue; }
       if (record) yield record;
       record = [offset, line];
     }
     if (record) yield record;`,
    createLines(4, (row) => `@order ${row}\nitem=product ${row}\nquantity=${row}\n`),
  ],
  [
    'a record dropped at the end',
    'unfinished',
    'for (const [offset, line] of readLines(findLineStart(start), end)) if (offset + line.length <= end) yield [offset, line];',
    LINES,
  ],
  [
    'a line break within quotes',
    'marker',
    `const first = findLineStart(start);
     for (const { 0: value, index } of text.slice(first).matchAll(/(?:"[^"]*"|[^\\n])+/g)) if (first + index < end) yield [first + index, value];`,
    'a,one\nb,"two lines\nof text"\nc,three\nd,four\n',
  ],
  [
    'a resynchronization limit of 256 bytes',
    'buffer',
    'yield* readLines(Math.min(findLineStart(start), start + 256), end);',
    `${LINES}${createLines(150, (word) => `${word} `)}\n${LINES}`,
  ],
  ['an ignored split', 'whole-file', 'yield [0, text];', LINES],
  ['an ignored split end', undefined, 'yield* readLines(findLineStart(start), Infinity);', LINES],
  [
    'an ignored split end, with CRLF',
    undefined,
    'yield* readLines(findLineStart(start), Infinity);',
    LINES.replaceAll('\n', '\r\n'),
  ],
  ['an ignored split start', undefined, 'yield* readLines(0, end);', LINES],
  ['the length as the end', undefined, 'yield* readLines(findLineStart(start), end - start);', LINES],
  [
    'a second skipped line',
    undefined,
    'yield* readLines(start && findLineEnd(findLineStart(start)) + 1, end);',
    LINES,
  ],
];

describe('Audit defect diagnosis', () => {
  const directory = createTempDirectory(
    Object.fromEntries(CASES.map(([, , body], index) => [`Format${index}.ts`, createReaderSource(body)])),
  );
  const createJob = (index: number) =>
    createJobForContent(CASES[index][3], path.join(directory, `Format${index}.ts`));
  let runtime: Runtime;
  before(async () => {
    runtime = await createRuntime(createJob(0), RUNTIME_OPTIONS);
  });
  after(() => runtime?.dispose());

  for (const [index, [description, expectedDefect]] of CASES.entries()) {
    it(`diagnoses ${expectedDefect ?? 'no defect'} for ${description}`, async () => {
      const job = createJob(index);
      const { verdict, counterexample } = await auditJob(await runtime.planJob(job));
      assert.deepEqual([verdict, counterexample?.flaw], ['inconsistent', expectedDefect]);
    });
  }

  it('reports the boundary that loses a record if only empty splits follow it', async () => {
    const index = CASES.findIndex(([description]) => description === 'an exclusive start');
    const job = createJobForContent('a\nBEGIN\n', path.join(directory, `Format${index}.ts`));
    const { counterexample } = await auditJob(await runtime.planJob(job));
    assert.deepEqual([counterexample?.guilty?.value, counterexample?.cut?.offset], ['BEGIN', 2]);
  });
});
