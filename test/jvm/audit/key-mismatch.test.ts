// A key mismatch must not mask a value mismatch.
import assert from 'node:assert/strict';
import { shrinkCounterexample } from '../../../src/features/audit/shrinking/shrink';
import { withSampleWriter } from '../../../src/features/audit/sample-writer';
import { describeForEachLanguage } from '../../support/languages';
import { createAuditFixture } from './fixture';
import { LINES } from './readers';

const READER_NAME = 'RelativeOffsetsAndDropsHashLine';
const createLines = (count: number, label: string) =>
  Array.from({ length: count }, (_, index) => `${label} ${index}\n`).join('');
const getValues = (lines: string[]) => lines.map((line) => line.replace(/^\d+\t|\n$/g, ''));

describeForEachLanguage('auditJob with a reader that returns incorrect keys', (language) => {
  const { createJob, runAudit, readWithHadoop, getRuntime } = createAuditFixture(language, [READER_NAME]);

  for (const [description, input] of Object.entries({
    'an exhaustive audit': `${LINES}odd #\n${createLines(8, 'after')}`,
    'a sampled audit': `${createLines(9000, 'before')}odd #\n${createLines(9000, 'after')}`,
  })) {
    it(`reports the lost value and the key mismatch in ${description}`, async () => {
      const job = createJob(READER_NAME, input);
      const { conf, lost, unexpected, guilty, keyMismatch } = (await runAudit(job)).counterexample!;
      assert.deepEqual([lost, unexpected, guilty!.value], [1, 0, 'odd #']);
      const unsplitLines = await readWithHadoop(job);
      assert.deepEqual(
        getValues(await readWithHadoop(job, conf)),
        getValues(unsplitLines).filter((value) => value !== 'odd #'),
      );
      const keyMismatchLines = await readWithHadoop(job, keyMismatch!.conf);
      assert.deepEqual(getValues(keyMismatchLines), getValues(unsplitLines));
      assert.notDeepEqual(keyMismatchLines, unsplitLines);
    });
  }

  it('reports the lost value if the first failing plan also has a key mismatch', async () => {
    const job = createJob(READER_NAME, `${'x'.repeat(400)}\nodd #\na\nb\n`);
    const { lost, unexpected, guilty } = (await runAudit(job)).counterexample!;
    assert.deepEqual([lost, unexpected, guilty!.value], [1, 0, 'odd #']);
  });

  it('shrinks the input to a counterexample that still loses a value', async () => {
    const job = createJob(READER_NAME, `${LINES}odd #\n${createLines(8, 'after')}`);
    const { counterexample } = await runAudit(job);
    const { input } = await withSampleWriter(async (sampleWriter) =>
      shrinkCounterexample(await getRuntime().planJob(job), counterexample!, sampleWriter),
    );
    assert.match(input.toString(), /^[^#]{1,8}#\n$/);
  });
});
