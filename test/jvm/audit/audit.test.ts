import assert from 'node:assert/strict';
import path from 'node:path';
import zlib from 'node:zlib';
import type { Job } from '../../../src/common/data/job';
import * as keys from '../../../src/engine/conf/keys';
import { auditJob } from '../../../src/features/audit';
import { shrinkCounterexample } from '../../../src/features/audit/shrinking/shrink';
import { withSampleWriter } from '../../../src/features/audit/sample-writer';
import type { Runtime } from '../../../src/runtimes/contract/runtime';
import { createRuntime } from '../../../src/runtimes/create-runtime';
import { compileJava, HadoopOracle, requireHadoop } from '../../support/hadoop';
import {
  createJobForContent,
  createJobForPaths,
  runCli,
  RUNTIME_OPTIONS,
  withRuntime,
} from '../../support/jobs';
import { describeForEachLanguage } from '../../support/languages';
import { createTempDirectory, EXAMPLES, INPUTS, ROOT } from '../../support/tools';

const INPUTS_BY_DEFECT: Record<string, string | Buffer> = {
  overlap: 'a\n\n\nb\n\nc',
  characters: '{"a":"é"}{"a":2}',
  marker: '{"a":"{"}{"a":2}',
  next: 'E1\n x\nE2\n',
  header: 'h\n1\n2\n3\n4\n',
  filter: 'one\n#rejected\ntwo\n',
  compressed: zlib.gzipSync('a\nb\n'),
};

async function runAudit(runtime: Runtime, job: Job, includeVariants = false) {
  const plannedJob = await runtime.planJob(job);
  return withSampleWriter((sampleWriter) =>
    auditJob(plannedJob, { writeSample: includeVariants ? sampleWriter : undefined }),
  );
}

const auditInNewRuntime = (job: Job, includeVariants?: boolean) =>
  withRuntime(job, (runtime) => runAudit(runtime, job, includeVariants));

describeForEachLanguage('auditJob with an injected defect', ({ getReaderPath, runtimeOptions }) => {
  const createDefectJob = (defect: string, input: string | Buffer = 'a\nb\nc\n') =>
    createJobForContent(
      input,
      getReaderPath('DefectiveInputFormat'),
      { defect },
      defect === 'compressed' ? 'input.gz' : 'input',
    );
  let runtime: Runtime;
  let oracle: HadoopOracle;
  before(async function () {
    const hadoop = await requireHadoop(this);
    oracle = new HadoopOracle(
      hadoop,
      compileJava(hadoop, [path.join(ROOT, 'test/support/readers/DefectiveInputFormat.java')]),
    );
    runtime = await createRuntime(createDefectJob('none'), {
      ...RUNTIME_OPTIONS,
      ...runtimeOptions,
      timeoutSeconds: 5,
    });
  });
  after(() => {
    oracle?.close();
    runtime?.dispose();
  });

  for (const [defect, input] of Object.entries(INPUTS_BY_DEFECT)) {
    it(`reports a counterexample that Hadoop reproduces for the "${defect}" defect`, async () => {
      const job = createDefectJob(defect, input);
      const { verdict, counterexample } = await runAudit(runtime, job);
      assert.equal(verdict, 'inconsistent');
      assert.equal(counterexample!.flaw, defect);
      const { conf, lost, duplicated, unexpected, guilty } = counterexample!;
      const readValues = async (confOverrides: object) =>
        (
          await oracle.readLines({
            ...job,
            format: 'DefectiveInputFormat',
            conf: { ...job.conf, ...confOverrides },
          })
        ).lines.map((line) => line.replace(/^\d+\t/, ''));
      const [unsplitValues, splitValues] = [await readValues({}), await readValues(conf)];
      const countMismatchedValues = (lines: string[]) =>
        lines.filter((line) => line === `${guilty!.value}\n`).length;
      assert.equal(splitValues.length - unsplitValues.length, duplicated + unexpected - lost);
      assert.equal(
        Math.sign(countMismatchedValues(splitValues) - countMismatchedValues(unsplitValues)),
        guilty!.kind === 'lost' ? -1 : 1,
      );
    });
  }

  it('marks unsafe split boundaries, and marks none for a defect that requires three splits', async () => {
    const getUnsafeRanges = async (defect: string) =>
      (await runAudit(runtime, createDefectJob(defect, INPUTS_BY_DEFECT[defect])))
        .strip!.runs.filter(({ safe }) => !safe)
        .map(({ start, end }) => [start, end]);
    assert.deepEqual([await getUnsafeRanges('overlap'), await getUnsafeRanges('next')], [[[2, 3]], []]);
  });

  it('reports a reader whose keys are a counter as consistent, with a warning', async () => {
    const { verdict, findings } = await runAudit(runtime, createDefectJob('none'));
    assert.deepEqual(
      [verdict, findings.map(({ id, severity }) => `${severity} ${id}`)],
      ['consistent', ['warning keys-depend-on-split']],
    );
  });

  for (const [defect, expectedMessage] of Object.entries({
    throws: /not at the start/,
    hangs: /without progress/,
  })) {
    it(`reports the failure and the plan for a reader that ${defect} under one plan`, async () => {
      const { counterexample } = await runAudit(runtime, createDefectJob(defect));
      assert.match(counterexample!.failure!.message, expectedMessage);
      assert.deepEqual(
        [counterexample!.conf, counterexample!.failure!.split],
        [{ [keys.SPLIT_MAXSIZE]: '5' }, 1],
      );
    });
  }

  it('returns an inconclusive verdict if the unsplit read is nondeterministic', async () => {
    assert.equal((await runAudit(runtime, createDefectJob('random'))).verdict, 'inconclusive');
  });

  it('uses the non-ASCII variant to find a defect that an ASCII input does not trigger', async () => {
    const job = createDefectJob('characters', '{"a":"x"}{"a":2}');
    assert.equal((await runAudit(runtime, job)).verdict, 'consistent');
    assert.equal((await runAudit(runtime, job, true)).counterexample?.variant?.name, 'non-ascii');
  });

  it('shrinks a large counterexample to a few bytes that contain no word of the input', async () => {
    const job = createDefectJob('header', `name\tcity\n${'Secret Person\tSecretville 90210\n'.repeat(2000)}`);
    const { counterexample } = await runAudit(runtime, job);
    const { input } = await withSampleWriter(async (sampleWriter) =>
      shrinkCounterexample(await runtime.planJob(job), counterexample!, sampleWriter),
    );
    assert.ok(input.length < 20 && !/secret|90210/i.test(input.toString()), JSON.stringify(input.toString()));
  });
});

describe('auditJob', () => {
  const consistentCases: [string, string, object?][] = [
    ['mixed.txt', 'TextInputFormat'],
    ['bom.txt', 'org.apache.hadoop.mapred.KeyValueTextInputFormat'],
    ['crlf.txt', 'NLineInputFormat'],
    ['medium.txt', 'NLineInputFormat'],
    ['job', 'CombineTextInputFormat'],
    ['medium.txt.gz', 'TextInputFormat'],
    ['edges.bz2', 'TextInputFormat'],
    ['lf.bz2', 'TextInputFormat'],
    ['many-syncs.seq', 'SequenceFileInputFormat'],
    ['long-lines.txt', 'TextInputFormat'],
    ['fixed.dat', 'FixedLengthInputFormat', { [keys.FIXED_RECORD_LENGTH]: 24 }],
  ];
  for (const [input, format, conf] of consistentCases) {
    it(`reports no false positive for ${input} as ${format}`, async () => {
      const { verdict, findings, coverage } = await auditInNewRuntime(
        createJobForPaths(INPUTS, [input], format, { ...conf }),
      );
      assert.deepEqual([verdict, findings.filter(({ severity }) => severity !== 'note')], ['consistent', []]);
      assert.equal(coverage.plans === 0, input.endsWith('.gz'));
    });
  }

  for (const [input, readerName] of Object.entries({
    'phones-messy.tsv': 'BuyPhone',
    'catalog.xml': 'Xml',
    'server.log': 'Log',
    'job-output': 'WholeFile',
  })) {
    it(`reports the ${readerName} example as consistent, including its variants`, async () => {
      const { verdict, coverage } = await auditInNewRuntime(
        createJobForPaths(
          EXAMPLES,
          [`data/${input}`],
          path.join(EXAMPLES, `typescript/${readerName}InputFormat.ts`),
        ),
        true,
      );
      assert.deepEqual(
        [verdict, coverage.exhaustive, coverage.variants.includes('non-ascii')],
        ['consistent', true, true],
      );
    });
  }

  it('finds a rare delimiter overlap in a large file with targeted probes', async () => {
    const createParagraph = (index: number) =>
      `${index} ${'text '.repeat(150)}${index % 40 === 0 ? '\n\n\n' : '\n\n'}`;
    const { counterexample, coverage } = await auditInNewRuntime(
      createJobForContent(
        Array.from({ length: 20_000 }, (_, index) => createParagraph(index)).join(''),
        'TextInputFormat',
        {
          [keys.RECORD_DELIMITER]: '\n\n',
        },
      ),
    );
    assert.equal(coverage.exhaustive, false);
    assert.ok(counterexample!.unexpected > 0);
  });

  it('detects that delimiter matching depends on the buffer size', async () => {
    const report = await auditInNewRuntime(
      createJobForContent(
        `${'x'.repeat(30)}aaaby`,
        'TextInputFormat',
        { [keys.RECORD_DELIMITER]: 'aab' },
        'input',
      ),
      true,
    );
    assert.equal(report.verdict, 'inconsistent');
  });
});

describe('The audit command', () => {
  const cwd = createTempDirectory({
    ...Object.fromEntries(
      [1, 2, 3].map((fileNumber) => [
        `three/${fileNumber}`,
        `${fileNumber}`
          .repeat(60)
          .concat('\n')
          .repeat(120 + fileNumber),
      ]),
    ),
    'DropsRecord.ts': `import { LineRecordReader, TextInputFormat } from 'inputformat-preview';
      class Reader extends LineRecordReader {
        initialize(split, context) { super.initialize(split, context); if (split.getStart() === 1234) super.nextKeyValue(); }
      }
      export default class extends TextInputFormat { createRecordReader() { return new Reader(); } }`,
    'text.gz': zlib.gzipSync('a\nb\n'),
  });

  it('reports an inconsistency in the unmodified sample from which the variants are derived', () => {
    assert.equal(runCli(['audit', 'three', '--format', 'DropsRecord.ts', '--variants'], { cwd }).status, 1);
  });

  it('reports that no variant was tested for a gzip file', () => {
    assert.match(runCli(['audit', 'text.gz', '--variants'], { cwd }).stdout, /No variant was tested/);
  });

  it('exits with the status of the verdict if the regression test cannot be written', () => {
    const { status, stderr } = runCli(
      ['audit', 'three/1', '--format', 'DropsRecord.ts', '--save-test', 'text.gz/x'],
      {
        cwd,
      },
    );
    assert.deepEqual([status, /cannot be written/.test(stderr)], [1, true], stderr);
  });
});
