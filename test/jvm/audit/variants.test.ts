// Variants for which a reader returns fewer records.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { formatCoverage, formatVerdict } from '../../../src/common/formatting/audit';
import { RECORD_DELIMITER } from '../../../src/engine/conf/keys';
import { saveRegressionTest } from '../../../src/features/audit/regression/save';
import { shrinkCounterexample } from '../../../src/features/audit/shrinking/shrink';
import { withSampleWriter } from '../../../src/features/audit/sample-writer';
import * as library from '../../../src/library';
import { describeForEachLanguage } from '../../support/languages';
import { createTempDirectory } from '../../support/tools';
import { createAuditFixture } from './fixture';
import { LINES } from './readers';

const decodeBase64 = (text: string) => Buffer.from(text, 'base64').toString();

describeForEachLanguage('auditJob with variants', (language) => {
  const { createJob, runAudit, readWithHadoop, getRuntime } = createAuditFixture(language, [
    'DropsUnterminatedLine',
    'DropsUnterminatedParagraph',
    'DropsCrlfLines',
    'DropsNonAsciiLines',
    'LfParagraphs',
    'FixedWidth',
    'LevelFilter',
  ]);

  for (const [readerName, input, variantName, lostValue] of [
    ['DropsUnterminatedLine', 'one\ntwo\nsix\n', 'no-final-newline', 'six\n'],
    ['DropsUnterminatedLine', 'one\ntwo\nsix', 'no-final-newline', 'six\n'],
    ['DropsUnterminatedLine', 'one\ntwo\n\n', 'no-final-newline', 'two\n'],
    ['DropsUnterminatedParagraph', 'one\ntwo\n\nsix\n\n', 'no-final-newline', 'six\n\n'],
    ['DropsCrlfLines', 'one\ntwo\nsix\n', 'crlf', 'one'],
    ['DropsNonAsciiLines', 'one\ntwo\nsix\n', 'non-ascii', 'oneé中'],
  ]) {
    it(`reports the record that ${readerName} loses in a variant of ${JSON.stringify(input)}`, async () => {
      const report = await runAudit(createJob(readerName, input), true);
      assert.equal(report.verdict, 'inconsistent');
      assert.match(formatVerdict(report), /^Inconsistent: even in an unsplit read/);
      const { variant, guilty, lost } = report.counterexample!;
      assert.deepEqual([variant!.name, guilty!.value], [variantName, lostValue]);
      const countRecords = async (base64: string) =>
        (await readWithHadoop(createJob(readerName, decodeBase64(base64)))).length;
      assert.equal(lost, (await countRecords(variant!.baseline!)) - (await countRecords(variant!.input)));
    });
  }

  for (const [readerName, input, expectedText] of [
    ['LfParagraphs', 'one\ntwo\n\nsix\n\nten\n', /Skipped the variant with CRLF.* 1 record instead of 3/],
    ['FixedWidth', LINES, /Skipped the variant with no final newline.* 7 records instead of 8/],
    ['LevelFilter', 'WARN 1\nINFO 2\n3\n', /Skipped the variant with non-ASCII.* 1 record instead of 2/],
  ] as const) {
    it(`reports ${readerName} as consistent, and lists the skipped variant`, async () => {
      const report = await runAudit(createJob(readerName, input), true);
      assert.equal(report.verdict, 'consistent');
      assert.match(formatCoverage(report), expectedText);
    });
  }

  it('saves a failing regression test for a record that is lost in a variant', async () => {
    const [runtime, job] = [getRuntime(), createJob('DropsUnterminatedLine', 'one\ntwo\nsix\n')];
    const { counterexample } = await runAudit(job, true);
    const minimalCounterexample = await withSampleWriter(async (sampleWriter) =>
      shrinkCounterexample(await runtime.planJob(job), counterexample!, sampleWriter),
    );
    assert.equal(minimalCounterexample.input.toString(), 'a');
    const directory = createTempDirectory();
    const plannedJob = await runtime.planJob(job);
    const { path, advice } = await saveRegressionTest(
      minimalCounterexample,
      plannedJob,
      directory,
      directory,
    );
    assert.equal(advice[0], 'The test was run and reproduces the failure.');
    assert.ok(fs.readFileSync(path, 'utf8').includes('"a\\n"'));
  });
});

describe('audit of a built-in format with variants', () => {
  it('adds non-ASCII text to words with digits, and lists that variant as skipped if there is no word', async () => {
    const getCoverage = async (input: string) =>
      (await library.audit('TextInputFormat', { files: { input } }, { variants: true })).coverage;
    assert.ok((await getCoverage('1,user1\n2,user2\n')).variants.includes('non-ascii'));
    assert.deepEqual((await getCoverage('1,2\n3,4\n')).skippedVariants, [
      { name: 'non-ascii', reason: 'no-words' },
    ]);
  });

  for (const [format, input, conf] of [
    ['TextInputFormat', 'one\ntwo\n\n\n', {}],
    ['TextInputFormat', 'one;two;', { [RECORD_DELIMITER]: ';' }],
    ['TextInputFormat', 'one;\ntwo;\nsix;\n', { [RECORD_DELIMITER]: ';\n' }],
    ['TextInputFormat', 'one\ntwo\nsix\n', { 'mapreduce.input.linerecordreader.line.maxlength': 6 }],
    ['KeyValueTextInputFormat', 'one\t1\ntwo\nsix', {}],
    ['NLineInputFormat', 'one\ntwo\n\n', {}],
    ['FixedLengthInputFormat', 'one\ntwo\n', { 'fixedlengthinputformat.record.length': 4 }],
  ] as const) {
    it(`reports ${format} on ${JSON.stringify(input)} as consistent`, async () => {
      const report = await library.audit(format, { files: { input }, conf }, { variants: true });
      assert.equal(report.verdict, 'consistent', formatVerdict(report));
    });
  }
});
