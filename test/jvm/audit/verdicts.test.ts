// Cases that risk a false negative or a false positive. Each expected verdict is the result of a brute-force
// comparison in which every task starts with new state.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import zlib from 'node:zlib';
import type { Job } from '../../../src/common/data/job';
import { formatCoverage } from '../../../src/common/formatting/audit';
import type { WorkerEvent } from '../../../src/common/protocol/messages';
import { RECORD_DELIMITER, SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { auditJob } from '../../../src/features/audit';
import { detectSyntax } from '../../../src/features/audit/shrinking/syntax-validators';
import { shrinkCounterexample } from '../../../src/features/audit/shrinking/shrink';
import { withSampleWriter } from '../../../src/features/audit/sample-writer';
import * as library from '../../../src/library';
import type { Runtime } from '../../../src/runtimes/contract/runtime';
import { createRuntime } from '../../../src/runtimes/create-runtime';
import { PreviewSession } from '../../../src/worker/session';
import { compileJava, requireHadoop } from '../../support/hadoop';
import {
  createJobForContent,
  createJobForPaths,
  getFindingIds,
  readAllRecords,
  runJob,
  runCli,
  RUNTIME_OPTIONS,
  withRuntime,
} from '../../support/jobs';
import { describeForEachLanguage } from '../../support/languages';
import { createTempDirectory, EXAMPLES, waitUntil, ROOT } from '../../support/tools';
import { JAVA_SOURCES, LINES, SCRIPT_SOURCES } from './readers';

const createNumberedLines = (lineCount: number, formatLine = (index: number) => `row ${index},plain text`) =>
  Array.from({ length: lineCount }, (_, index) => `${formatLine(index)}\n`).join('');
const MULTI_LINE_LOG =
  '2026-01-01 a first line that is long\r\n2026-01-02 short\r\n\tat one\r\n\r\n\tat two\r\n2026-01-03 end\r\n';
const runAudit = async (runtime: Runtime, job: Job) => auditJob(await runtime.planJob(job));
const auditInNewRuntime = (job: Job) => withRuntime(job, (runtime) => runAudit(runtime, job));

describeForEachLanguage(
  'Auditing and reading with an edge-case reader',
  ({ name: language, runtimeOptions }) => {
    const [sources, suffix] = language === 'Java' ? [JAVA_SOURCES, 'java'] : [SCRIPT_SOURCES, 'ts'];
    const directory = createTempDirectory(
      Object.fromEntries(Object.entries(sources).map(([name, source]) => [`${name}.${suffix}`, source])),
    );
    const getFormatPath = (name: string) => path.join(directory, `${name}.${suffix}`);
    const createJob = (name: string, files: string | Record<string, string | Buffer> = LINES, conf = {}) =>
      createJobForPaths(
        createTempDirectory(typeof files === 'string' ? { input: files } : files),
        ['.'],
        getFormatPath(name),
        conf,
      );
    const getFormatFlags = (name: string) => [
      '--format',
      getFormatPath(name),
      ...(runtimeOptions.classpath ? ['--classpath', runtimeOptions.classpath.join(path.delimiter)] : []),
    ];
    let runtime: Runtime;
    before(async () => {
      runtime = await createRuntime(createJob('Pages'), { ...RUNTIME_OPTIONS, ...runtimeOptions });
    });
    after(() => runtime?.dispose());

    const DEFECTS_BY_READER = {
      SkipHeader: 'header',
      CustomSplits: 'header',
      SplitGaps: undefined,
      StaticHeader: 'state',
      HeaderInConf: 'state',
      LossyToString: 'state',
      RelativeOffsets: 'keys',
      Endless: 'endless',
    };
    for (const [name, expectedDefect] of Object.entries(DEFECTS_BY_READER)) {
      it(`reports ${name} as inconsistent`, async () => {
        const { verdict, counterexample } = await runAudit(runtime, createJob(name));
        assert.deepEqual([verdict, expectedDefect && counterexample!.flaw], ['inconsistent', expectedDefect]);
      });
    }

    for (const name of ['CorrectCustomSplits', 'Pages', 'StaticCounter']) {
      it(`reports ${name} as consistent`, async () =>
        assert.equal((await runAudit(runtime, createJob(name, LINES.slice(0, 80)))).verdict, 'consistent'));
    }

    it('resets a static counter for each split on every read', async () => {
      const job = createJob('StaticCounter', LINES, { [SPLIT_MAXSIZE]: 25 });
      for (let round = 0; round < 2; round++) {
        const { records } = await readAllRecords(runtime, job, { findings: false });
        assert.equal(records.map(({ key }) => key).join(''), '12312121');
      }
    });

    it('audits a small file alongside a larger file, whether or not the larger file is splittable', async () => {
      const gzipReport = await runAudit(
        runtime,
        createJob('SkipHeader', { a: LINES, 'b.gz': zlib.gzipSync(createNumberedLines(20_000)) }),
      );
      const hashLineReport = await runAudit(
        runtime,
        createJob('DropsHashLine', { a: `${LINES}x#\n${LINES}`, b: createNumberedLines(20_000) }),
      );
      assert.deepEqual(
        [gzipReport, hashLineReport].map(({ counterexample }) => path.basename(counterexample!.cut!.path)),
        ['a', 'a'],
      );
    });

    it('detects a defect that one line in 10 MB triggers, with a deterministic report', async () => {
      const job = createJob(
        'DropsHashLine',
        createNumberedLines(450_000, (index) => `row ${index},plain${index === 301_234 ? '#' : ' '}text`),
      );
      const report = await runAudit(runtime, job);
      assert.equal(report.counterexample!.guilty!.value, 'row 301234,plain#text');
      assert.deepEqual(await runAudit(runtime, job), report);
    });

    it('detects defects that only one duplicate line or a block size triggers', async () => {
      const duplicateLineReport = await runAudit(
        runtime,
        createJob(
          'DropsDuplicates',
          createNumberedLines(50_000, (index) => `row ${index - Number(index === 31_234)}`),
        ),
      );
      const blockSizeReport = await runAudit(runtime, createJob('BlockSizeSplits', createNumberedLines(40)));
      assert.deepEqual(
        [duplicateLineReport.counterexample!.guilty!.value, blockSizeReport.counterexample!.conf],
        ['row 31233', { 'dfs.blocksize': '512' }],
      );
    });

    it('returns an inconclusive verdict and the actual coverage if a reader stops early or returns no records', async () => {
      const earlyStopReport = await runAudit(
        runtime,
        createJob('StopsEarly', { 'a.gz': zlib.gzipSync(createNumberedLines(20_000)) }),
      );
      const noRecordsReport = await runAudit(runtime, createJob('Filter', createNumberedLines(2000)));
      assert.deepEqual([earlyStopReport.verdict, noRecordsReport.verdict], ['inconclusive', 'inconclusive']);
      assert.match(earlyStopReport.reason!, /stops after \d+% of a\.gz/);
      assert.match(
        formatCoverage(noRecordsReport),
        /^Compared 1 plan with an unsplit read of 0 records in 38 KB\.$/,
      );
    });

    it('stops a reader that returns records without advancing, and reports its split', async () => {
      const { stdout, stderr } = runCli([
        'count',
        path.join(createTempDirectory({ input: LINES }), 'input'),
        ...getFormatFlags('Endless'),
        '-D',
        `${SPLIT_MAXSIZE}=4`,
      ]);
      assert.match(stderr, /consecutive records without advancing[^]*split 1,/, stdout);
    });

    it('does not time out a reader that consumes input without returning a record', async () => {
      const job = createJob('Filter', `${createNumberedLines(3000, () => `slow${'.'.repeat(5000)}`)}FATAL\n`);
      const { records, failure } = await runJob(job, { ...runtimeOptions, timeoutSeconds: 2 });
      assert.deepEqual([records.length, failure], [1, undefined]);
    });

    it('reports a finding if a format returns no splits, and in every command if a file yields no records', async () => {
      const input = createTempDirectory({ a: 'FATAL\n', b: LINES });
      for (const command of ['splits', 'count', 'records', 'audit'])
        assert.match(
          runCli([command, input, ...getFormatFlags('Filter')]).stderr,
          /silent-file\]: b contains 88 B/,
          command,
        );
      assert.deepEqual(getFindingIds(await readAllRecords(runtime, createJob('NoSplits'))), ['no-splits']);
    });

    it('prints the split boundary, the surrounding bytes and the records of each adjacent split', () => {
      const { stdout } = runCli([
        'audit',
        path.join(createTempDirectory({ input: LINES }), 'input'),
        ...getFormatFlags('CustomSplits'),
      ]);
      assert.match(stdout, /is at byte 40 of input\.\n.*line no┃ 13␊/);
      assert.match(
        stdout,
        /Split 0 \(bytes 0 to 40\) ends with[^]*bytes 33 to 44: 33→line no 13\n.*Split 1 \(bytes 40 to 80\) begins with\n.*line no 15/,
      );
      assert.match(
        stdout,
        /Likely defect: A header is skipped in every split\.\n +Fix: Skip the header only if the split starts at offset 0/,
      );
    });
  },
);

describe('A Java reader', () => {
  it('starts each split with new static state when loaded from a jar', async function () {
    const hadoop = await requireHadoop(this);
    const source = path.join(
      createTempDirectory({ 'StaticHeader.java': `package com.acme;\n${JAVA_SOURCES.StaticHeader}` }),
      'StaticHeader.java',
    );
    const jar = path.join(createTempDirectory(), 'reader.jar');
    execFileSync(hadoop.javac.replace(/javac(?=(?:\.exe)?$)/, 'jar'), [
      'cf',
      jar,
      '-C',
      compileJava(hadoop, [source]),
      '.',
    ]);
    const job = createJobForContent(LINES, 'com.acme.StaticHeader');
    const { verdict } = await withRuntime(job, (runtime) => runAudit(runtime, job), {
      classpath: [jar, ...hadoop.jars],
    });
    assert.equal(verdict, 'inconsistent');
  });

  it('is audited against an unsplit read of each file if its CombineFileInputFormat hard-codes the max split size', async function () {
    const source = `import java.io.*; import org.apache.hadoop.io.*; import org.apache.hadoop.mapreduce.*; import org.apache.hadoop.mapreduce.lib.input.*;
      public class FixedSizeCombineFormat extends CombineFileInputFormat<LongWritable, Text> {
        public FixedSizeCombineFormat() { setMaxSplitSize(50); }
        public RecordReader<LongWritable, Text> createRecordReader(InputSplit split, TaskAttemptContext task) throws IOException {
          return new CombineFileRecordReader<>((CombineFileSplit) split, task, Part.class); }
        public static class Part extends LineRecordReader { FileSplit part;
          public Part(CombineFileSplit split, TaskAttemptContext task, Integer i) { part = new FileSplit(split.getPath(i), OFFSET, split.getLength(i), null); }
          public void initialize(InputSplit split, TaskAttemptContext task) throws IOException { super.initialize(part, task); } } }`;
    const runtimeOptions = { classpath: (await requireHadoop(this)).jars };
    for (const [offset, verdict] of [
      ['0', 'inconsistent'],
      ['split.getOffset(i)', 'consistent'],
    ]) {
      const job = createJobForContent(
        LINES,
        path.join(
          createTempDirectory({ 'FixedSizeCombineFormat.java': source.replace('OFFSET', offset) }),
          'FixedSizeCombineFormat.java',
        ),
      );
      assert.equal(
        (await withRuntime(job, (runtime) => runAudit(runtime, job), runtimeOptions)).verdict,
        verdict,
      );
    }
  });

  it('receives only the serialized fields of its custom split', async function () {
    const source = JAVA_SOURCES.CorrectCustomSplits.replace('new FileSplit(', 'new Tagged(')
      .replace(
        'LineRecordReader() {',
        '$& public Text getCurrentValue() { return new Text("" + ((Tagged) unused).tag); }',
      )
      .replace(
        /\}$/,
        `public static class Tagged extends FileSplit { String tag; public Tagged() {}
        Tagged(Path path, long start, long length, String[] hosts) { super(path, start, length, hosts); tag = "set"; } } }`,
      );
    const format = path.join(
      createTempDirectory({ 'CorrectCustomSplits.java': source }),
      'CorrectCustomSplits.java',
    );
    const { records } = await runJob(createJobForContent('a\n', format), {
      classpath: (await requireHadoop(this)).jars,
    });
    assert.deepEqual(
      records.map(({ value }) => value),
      ['null'],
    );
  });
});

describe('auditJob', () => {
  it('finds a single delimiter overlap in the middle of a large file, including in combined splits', async () => {
    const paddingRecords = createNumberedLines(12_000).replaceAll('\n', '||');
    for (const format of ['TextInputFormat', 'CombineTextInputFormat']) {
      const { counterexample } = await auditInNewRuntime(
        createJobForContent(`${paddingRecords}a|||b||${paddingRecords}${paddingRecords}`, format, {
          [RECORD_DELIMITER]: '||',
        }),
      );
      assert.deepEqual([counterexample!.unexpected, counterexample!.flaw], [1, 'overlap']);
    }
  });

  it('tests every distinct plan that a max split size produces for combined files', async () => {
    const directory = createTempDirectory({ a: 'a\nb\n', b: 'c\n', c: 'dd\ne\n', d: 'f\n', e: 'gg\n' });
    const serializePlan = (maxSplitSize: number) =>
      JSON.stringify(
        library
          .getSplits('CombineTextInputFormat', {
            paths: [directory],
            conf: { [SPLIT_MAXSIZE]: maxSplitSize },
          })
          .map(({ parts }) => parts),
      );
    const plans = new Set(Array.from({ length: 40 }, (_, index) => serializePlan(index + 1)));
    assert.equal(
      (await auditInNewRuntime(createJobForPaths(directory, ['.'], 'CombineTextInputFormat'))).coverage.plans,
      plans.size - 1,
    );
  });

  it('preserves in its variants the keys and tags that the reader matches', async () => {
    const source = SCRIPT_SOURCES.SkipHeader.replace(
      /initialize.*super\.nextKeyValue\(\); \}/,
      `initialize(split, context) { super.initialize(split, context); this.isLaterSplit = split.getStart() > 0; }
      nextKeyValue() { while (super.nextKeyValue()) if (!this.isLaterSplit || /"(?:id|rare)":/.test(String(this.getCurrentValue()))) return true; return false; }`,
    );
    const report = await library.audit(
      path.join(createTempDirectory({ 'Format.ts': source }), 'Format.ts'),
      { files: { a: '{"id":"ann"}\n{"rare":"bob"}\n' } },
      { variants: true },
    );
    assert.deepEqual([report.verdict, report.coverage.variants[0]], ['consistent', 'non-ascii']);
  });

  const getVerdict = async (source: string) =>
    (
      await library.audit(path.join(createTempDirectory({ 'Format.ts': source }), 'Format.ts'), {
        files: { a: LINES },
      })
    ).verdict;

  it('compares private fields through their getters, and is inconclusive for values with no visible state', async () => {
    const createSourceWithRowMembers = (members: string) =>
      SCRIPT_SOURCES.LossyToString.replace(
        /class Row .*/,
        `class Row { #first; constructor(line, first) { this.#first = first; } ${members} }`,
      );
    const rowMembers = ['get first() { return this.#first; }', 'toJSON() { return [this.#first]; }', ''];
    assert.deepEqual(await Promise.all(rowMembers.map(createSourceWithRowMembers).map(getVerdict)), [
      'inconsistent',
      'inconsistent',
      'inconclusive',
    ]);
  });

  it("reports no false positive for a reader that concatenates each split's lines", async () => {
    const source = `import { LineRecordReader, NLineInputFormat } from 'inputformat-preview';
      export default class extends NLineInputFormat { createRecordReader() { return new (class extends LineRecordReader {
        nextKeyValue() { for (this.text = ''; super.nextKeyValue(); ) this.text += super.getCurrentValue(); return this.text !== ''; }
        getCurrentValue() { return this.text; } })(); } }`;
    assert.equal(await getVerdict(source), 'inconclusive');
  });

  it('exits with the status of the verdict if the input cannot be shrunk', () => {
    const format = path.join(
      createTempDirectory({
        'Format.ts': SCRIPT_SOURCES.SkipHeader.replace(
          '/* skips */',
          "if (split.getStart() > 0 && split.getPath().toString().includes('original'))",
        ),
      }),
      'Format.ts',
    );
    const { status, stderr } = runCli([
      'audit',
      createTempDirectory({ 'original/a': LINES }) + '/original',
      '--format',
      format,
      '--shrink',
    ]);
    assert.deepEqual([status, /cannot be shrunk: no excerpt/.test(stderr)], [1, true]);
  });

  it('rejects shrunk XML with an unbound prefix, and shrunk JSON with a duplicate key', () => {
    assert.deepEqual(
      [
        detectSyntax('<x:a xmlns:x="u"/>')('<a:a a:a="a"/>'),
        detectSyntax('{"x":1,"y":2}')('{"a":1,"a":1}'),
        detectSyntax('{"x":"y:"}')('{"a":"a"}'),
      ],
      [false, false, true],
    );
  });

  it('returns an inconclusive verdict for a format class that shares closure state between splits', async () => {
    let hasHeader = false;
    class Format extends library.TextInputFormat {
      createRecordReader() {
        return new (class extends library.LineRecordReader {
          nextKeyValue() {
            const hasRecord = super.nextKeyValue();
            hasHeader ||= hasRecord && this.getCurrentKey().get() === 0;
            return hasRecord && hasHeader;
          }
        })();
      }
    }
    assert.equal((await library.audit(Format, { files: { a: LINES } })).verdict, 'inconclusive');
  });

  const createRecord = (index: number) => ({
    name: `person ${index}`,
    tags: ['a', true, null],
    note: index === 700 ? 'a { brace' : 'none',
  });
  const records = Array.from({ length: 1500 }, (_, index) => createRecord(index));
  const DOCUMENTS = {
    'JSON Lines': [
      records.map((jsonRecord) => `${JSON.stringify(jsonRecord)}\n`).join(''),
      (text) =>
        text
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line)),
    ],
    'an array on one line': [JSON.stringify(records), JSON.parse],
    'an indented array': [JSON.stringify(records, undefined, 2), JSON.parse],
  } as const;
  for (const [description, [text, parseJson]] of Object.entries(DOCUMENTS)) {
    it(`shrinks ${description} to a small, valid JSON input`, async () => {
      const source = `import { FileInputFormat } from 'inputformat-preview';
        export default class extends FileInputFormat { createRecordReader() { return {
          initialize(split, context) {
            const file = split.getPath().getFileSystem(context.getConfiguration()).open(split.getPath());
            file.seek(split.getStart());
            const bytes = Buffer.alloc(Math.min(file.available(), split.getLength() + 200));
            file.readFully(bytes);
            file.close();
            this.matches = [...bytes.toString().matchAll(/\\{[^}]*\\}/g)].filter(({ index }) => index < split.getLength());
          },
          nextKeyValue() { this.value = this.matches.shift()?.[0]; return this.value !== undefined; },
          getCurrentKey: () => null, getCurrentValue() { return this.value; }, getProgress: () => 0, close() {} }; } }`;
      const job = createJobForContent(
        text,
        path.join(createTempDirectory({ 'Format.ts': source }), 'Format.ts'),
      );
      const { input } = await withRuntime(job, async (runtime) => {
        const { counterexample } = await runAudit(runtime, job);
        assert.equal(counterexample!.flaw, 'marker');
        return withSampleWriter(async (sampleWriter) =>
          shrinkCounterexample(await runtime.planJob(job), counterexample!, sampleWriter),
        );
      });
      assert.ok(parseJson(input.toString()).length <= 3 && input.length < 200, input.toString());
    });
  }
});

describe('The preview session with a correct reader', () => {
  const inputsByFormat = {
    'media/templates/MyInputFormat.ts': 'phones.tsv',
    'media/templates/MyInputFormat.java': 'phones.tsv',
    'examples/typescript/LogInputFormat.ts': 'server.log',
    'examples/typescript/XmlInputFormat.ts': 'catalog.xml',
  };
  for (const [format, input] of Object.entries(inputsByFormat)) {
    it(`reports no findings for ${format}`, async function () {
      const runtimeOptions = {
        ...RUNTIME_OPTIONS,
        classpath: format.endsWith('.java') ? (await requireHadoop(this)).jars : undefined,
      };
      const events: WorkerEvent[] = [];
      const session = new PreviewSession({}, (event) => events.push(event));
      const inputs = [
        path.join(EXAMPLES, 'data', input),
        ...(input.endsWith('.log') ? [path.join(createTempDirectory({ log: MULTI_LINE_LOG }), 'log')] : []),
      ];
      try {
        for (const [generation, [file, maxSplitSize]] of inputs
          .flatMap((inputPath) => [100, 300, 10 ** 6].map((bytes) => [inputPath, bytes] as const))
          .entries()) {
          await session.open({
            job: createJobForPaths('/', [file], path.join(ROOT, format), { [SPLIT_MAXSIZE]: maxSplitSize }),
            runtimeOptions,
            generation,
            reload: false,
          });
          const { findings } = await waitUntil('findings', () =>
            events
              .filter((event) => event.type === 'findings')
              .find((event) => event.generation === generation),
          );
          assert.deepEqual(findings, []);
        }
      } finally {
        session.close();
      }
    });
  }
});
