import assert from 'node:assert/strict';
import path from 'node:path';
import { getCompileErrors } from '../../../../src/common/failure';
import { SPLIT_MAXSIZE } from '../../../../src/engine/conf/keys';
import { createJobForContent, getValues, runJob, runCli } from '../../../support/jobs';
import { createTempDirectory, ROOT } from '../../../support/tools';

const createReaderSource = (imports: string, valueExpression: string) => `${imports}
class Reader extends LineRecordReader { getCurrentValue() { return ${valueExpression}; } }
class Format extends FileInputFormat { createRecordReader() { return new Reader(); } }`;
const LIBRARY_IMPORT = "import { FileInputFormat, LineRecordReader } from 'inputformat-preview';";

describe('A script reader', () => {
  const runScript = (files: Record<string, string>) =>
    runJob(createJobForContent('a b\n', path.join(createTempDirectory(files), Object.keys(files)[0])));

  it('imports relative files, JSON, npm packages and Node modules without the library installed', async () => {
    const imports = `${LIBRARY_IMPORT} import { Mark, type Unused } from './lib/mark.js'; import data from './data.json'; import uppercase from 'uppercase'; import { EOL } from 'node:os';`;
    const result = await runScript({
      'format.ts':
        `\ufeff${createReaderSource(imports, 'uppercase(super.getCurrentValue().toString()) + Mark.Bang + data.n + EOL.slice(-1).length')} export default Format;`.replaceAll(
          '\n',
          '\r\n',
        ),
      'lib/mark.ts': "export enum Mark { Bang = '!' } export type Unused = never;",
      'data.json': '{ "n": 7 }',
      'node_modules/uppercase/index.js': 'module.exports = (text) => text.toUpperCase();',
    });
    assert.deepEqual(getValues(result), ['A B!71']);
  });

  it('supports namespaces, and reports the original source lines in a stack trace', async () => {
    const namespaceSource =
      'interface Unused {\n}\nnamespace Util {\n  export const up = (text) => text.toUpperCase();\n}\n';
    const createFormatSource = (text) =>
      `${createReaderSource(namespaceSource + LIBRARY_IMPORT, `Util.up(${text})`)} export default Format;`;
    assert.deepEqual(
      getValues(await runScript({ 'format.ts': createFormatSource('super.getCurrentValue().toString()') })),
      ['A B'],
    );
    const { failure } = await runScript({ 'format.ts': createFormatSource('null') });
    assert.deepEqual(
      failure!.frames!.map(({ line }) => line),
      [4, 7],
    );
  });

  it('supports standard and experimental decorators, and the path aliases of its tsconfig.json', async () => {
    const createFormatSource = (decorator: string) =>
      `${LIBRARY_IMPORT} import { mark } from '@/mark'; const upperCase = ${decorator};
      class Reader extends LineRecordReader {
        @upperCase getCurrentValue() { return super.getCurrentValue() + mark; }
      }
      export default class extends FileInputFormat { createRecordReader() { return new Reader(); } }`;
    const upperCaseWrapper = 'function () { return method.call(this).toUpperCase(); }';
    const decorators = [
      `(method) => ${upperCaseWrapper}`,
      `(_, __, { value: method }) => ({ value: ${upperCaseWrapper} })`,
    ];
    for (const [index, decorator] of decorators.entries()) {
      const result = await runScript({
        'format.ts': createFormatSource(decorator),
        'lib/mark.ts': "export const mark = '!';",
        'tsconfig.json': `{ /* a comment */ "compilerOptions": { "experimentalDecorators": ${index === 1}, "paths": { "@/*": ["./lib/*"] } } }`,
      });
      assert.deepEqual([result.failure, getValues(result)], [undefined, ['A B!']]);
    }
  });

  it('uses the class field semantics of the target in its tsconfig.json', async () => {
    const source = `${createReaderSource(`${LIBRARY_IMPORT} class Base { name = 'set'; } class Sub extends Base { name!: string; }`, 'String(new Sub().name)')} export default Format;`;
    for (const [target, value] of [
      ['ES2020', 'set'],
      ['ES2022', 'undefined'],
    ])
      assert.deepEqual(
        getValues(
          await runScript({
            'format.ts': source,
            'tsconfig.json': JSON.stringify({ compilerOptions: { target } }),
          }),
        ),
        [value],
      );
  });

  it('supports import.meta, and can declare require and __dirname from it', async () => {
    const imports = `${LIBRARY_IMPORT} import { createRequire } from 'node:module'; import path from 'node:path';
      const require = createRequire(import.meta.url);
      const __dirname = import.meta.dirname;`;
    const value =
      "[require('./n.json'), path.join(__dirname, 'format.mts') === import.meta.filename, 'import.meta.url']";
    const result = await runScript({
      'format.mts': `${createReaderSource(imports, value)} export default Format;`,
      'n.json': '7',
    });
    assert.deepEqual([result.failure, getValues(result)], [undefined, ['[7, true, import.meta.url]']]);
  });

  it('supports top-level await, and starts each split with new state, also in an audit', async () => {
    const directory = createTempDirectory({
      'format.ts': `${createReaderSource(`${LIBRARY_IMPORT} import { next } from './other'; import late from 'late';`, 'next() + late')} export default Format;`,
      'other.ts':
        'let n = await new Promise((resolve) => setImmediate(resolve, 10)); export const next = () => ++n;',
      'node_modules/late/package.json':
        '{ "name": "late", "type": "module", "exports": { "import": "./late.js" } }',
      'node_modules/late/late.js': 'export default await 100;',
    });
    const job = createJobForContent('a\nb\nc\nd\n', path.join(directory, 'format.ts'), {
      [SPLIT_MAXSIZE]: 4,
    });
    const result = await runJob(job);
    assert.deepEqual([result.failure, getValues(result)], [undefined, ['111', '112', '113', '111']]);
    assert.match(runCli(['audit', ...job.paths, '--format', job.format]).stdout, /^Inconsistent/);
    const { failure } = await runScript({ 'format.ts': "\nawait Promise.reject(new Error('no table'));" });
    assert.deepEqual([failure!.message, failure!.frames![0].line], ['Error: no table', 2]);
  });

  it('can extend a class from a package, which gets the same library instance and new state for each split', async () => {
    const files = {
      'format.ts': "import { Format } from 'outer'; export default class extends Format {}",
      'node_modules/outer/package.json': '{ "name": "outer", "dependencies": { "base": "1" } }',
      'node_modules/outer/index.js': "module.exports = require('base');",
      'node_modules/base/package.json':
        '{ "name": "base", "peerDependencies": { "inputformat-preview": "*" } }',
      'node_modules/base/index.js': "module.exports = require('./format');",
      'node_modules/base/format.js': `${createReaderSource("const { FileInputFormat, LineRecordReader } = require('inputformat-preview'); let n = 0;", '++n')} exports.Format = Format;`,
      'node_modules/inputformat-preview/index.js': `module.exports = require(${JSON.stringify(path.join(ROOT, 'dist/library.js'))});`,
    };
    const job = createJobForContent('a\nb\nc\nd\n', path.join(createTempDirectory(files), 'format.ts'), {
      [SPLIT_MAXSIZE]: 4,
    });
    assert.deepEqual(getValues(await runJob(job)), ['1', '2', '3', '1']);
    const duplicateLibrarySource =
      "import { createRequire } from 'node:module'; export default createRequire(import.meta.url)('outer').Format;";
    assert.match(
      (await runScript({ ...files, 'format.ts': duplicateLibrarySource })).failure!.message,
      /duplicate copy of inputformat-preview/,
    );
  });

  const STATEFUL_SOURCES = {
    'a variable': 'let n = 0; const next = () => ++n;',
    'an array': 'const seen = []; const next = () => seen.push(1);',
    'a map within an object':
      'const all = { by: new Map() }; const next = () => all.by.set(all.by.size, 1).size;',
    'a static field': 'class A { static n = 0; } const next = () => ++A.n;',
    'a private static':
      'class A { static #n = 0; static next() { return ++A.#n; } } const next = () => A.next();',
    'a closure': 'const next = (() => { let n = 0; return () => ++n; })();',
    'a property of a function': 'function next() { next.n = (next.n ?? 0) + 1; return next.n; }',
    'a regular expression': "const x = /x/g; const next = () => x.exec('xxxxxxxx').index + 1;",
    'an instance':
      'class A { #n = 0; next() { return ++this.#n; } } const a = new A(); const next = () => a.next();',
    'a global': 'const next = () => (globalThis.n = (globalThis.n ?? 0) + 1);',
    'another module': "import { next } from './other';",
  };
  for (const [stateLocation, code] of Object.entries(STATEFUL_SOURCES)) {
    it(`starts each split without the state that the previous split stored in ${stateLocation}`, async () => {
      const directory = createTempDirectory({
        'format.ts': `${createReaderSource(LIBRARY_IMPORT + code, 'next()')} export default Format;`,
        'other.ts': 'export let n = 0; export function next() { return ++n; }',
      });
      const job = createJobForContent('a\nb\nc\nd\ne\nf\n', path.join(directory, 'format.ts'), {
        [SPLIT_MAXSIZE]: 4,
      });
      assert.deepEqual(getValues(await runJob(job)), ['1', '2', '3', '1', '2', '1']);
    });
  }

  it('passes instanceof for a custom split that another instance of its module created', async () => {
    const source = `import { FileSplit, LineRecordReader, TextInputFormat } from 'inputformat-preview';
      let runs = 0;
      class Tagged extends FileSplit {}
      export default class extends TextInputFormat {
        getSplits(job) { runs++; return super.getSplits(job).map((s) => new Tagged(s.getPath(), 0, s.getLength())); }
        createRecordReader(split) {
          return new (class extends LineRecordReader { getCurrentValue() { return [split instanceof Tagged, runs]; } })();
        }
      }`;
    assert.deepEqual(getValues(await runScript({ 'format.ts': source })), ['[true, 0]']);
  });

  it('can be a CommonJS module', async () => {
    const source = `${createReaderSource("const { FileInputFormat, LineRecordReader } = require('inputformat-preview');", 'new Map([["k", [1, null]]])')} module.exports = Format;`;
    assert.deepEqual(getValues(await runScript({ 'format.cjs': source })), ['{k=[1, null]}']);
  });

  it('reports a missing default export and an unresolved import', async () => {
    assert.match(
      (await runScript({ 'format.ts': 'export const x = 1;' })).failure!.message,
      /default export/,
    );
    assert.deepEqual(
      getCompileErrors((await runScript({ 'format.ts': "\nimport './absent';" })).failure)!.map(
        ({ line, text }) => [line, text],
      ),
      [[2, 'Cannot find the module "./absent".']],
    );
  });

  it('runs from the unmodified template', async () => {
    assert.deepEqual(
      getValues(
        await runJob(createJobForContent('a b\n', path.join(ROOT, 'media/templates/MyInputFormat.ts'))),
      ),
      ['{words=2, line=a b}'],
    );
  });
});
