// Defects that occur only at a large offset from the start of a split.
import assert from 'node:assert/strict';
import { SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { runCli } from '../../support/jobs';
import { describeForEachLanguage } from '../../support/languages';
import { Random } from '../../support/random';
import { createTempDirectory } from '../../support/tools';
import { createAuditFixture } from './fixture';

/**
 * Returns records of 500 to 1,500 bytes, so that a buffer refill rarely occurs within a delimiter by chance.
 */
function createRecords(totalBytes: number, delimiter: string): string {
  const random = new Random(7);
  let text = '';
  while (text.length < totalBytes)
    text += `${text.length},${'x'.repeat(random.nextIntInRange(500, 1500))}${delimiter}`;
  return text;
}

describeForEachLanguage('auditJob with a defect at a large offset in a split', (language) => {
  const { createJob, runAudit, readWithHadoop } = createAuditFixture(language, [
    'CorrectRefill',
    'ResetOnRefill',
    'ResetOnRefillAfterResync',
    'DoubleProgress',
    'FloatProgress',
    'RoundedProgress',
  ]);

  /** The last LF of the middle section is 65,536 bytes after the start of that section. */
  const delimiterPairInput = [
    createRecords(90_000, '\r\n'),
    `${createRecords(63_500, '\r\n').padEnd(65_535, 'y')}\r\n`,
    createRecords(5000, '\r\n'),
  ].join('');
  for (const [readerName, bufferBytes, input] of [
    ['ResetOnRefill', 65_536, createRecords(150_000, '\r\n')],
    ['ResetOnRefill', 2 ** 18, createRecords(560_000, '\r\n')],
    ['ResetOnRefillAfterResync', 65_536, delimiterPairInput],
  ] as const) {
    it(`finds the delimiter that ${readerName} loses with a buffer of ${bufferBytes} bytes`, async () => {
      const job = createJob(readerName, input, { 'buffer.bytes': bufferBytes });
      const { verdict, counterexample } = await runAudit(job);
      assert.equal(verdict, 'inconsistent');
      const unsplitCount = (await readWithHadoop(job)).length;
      assert.equal((await readWithHadoop(job, counterexample!.conf)).length, unsplitCount - 1);
    });
  }

  for (const [readerName, inputBytes, minSplitSize] of [
    ['FloatProgress', 19_000_000, 2 ** 24],
    ['RoundedProgress', 37_500_000, 2 ** 25],
  ] as const) {
    it(`finds the record that ${readerName} loses in a split above ${minSplitSize} bytes`, async () => {
      const input = createRecords(inputBytes, '\n');
      const job = createJob(readerName, input);
      const { verdict, counterexample } = await runAudit(job);
      assert.equal(verdict, 'inconsistent');
      assert.ok(Number(counterexample!.conf[SPLIT_MAXSIZE]) > minSplitSize);
      const lineCount = input.split('\n').length - 1;
      assert.equal((await readWithHadoop(job, counterexample!.conf)).length, lineCount - 1);
    });
  }

  it('reports the correct versions of those readers as consistent', async () => {
    const refillReport = await runAudit(createJob('CorrectRefill', createRecords(20_000, '\r\n')));
    const progressReport = await runAudit(createJob('DoubleProgress', createRecords(19_000_000, '\n')));
    assert.deepEqual([refillReport.verdict, progressReport.verdict], ['consistent', 'consistent']);
  });
});

describe('The verdict line of an audit report', () => {
  it('includes "sampled" unless every split boundary was tested', () => {
    const cwd = createTempDirectory({ small: 'a\nb\n', large: createRecords(20_000, '\n') });
    assert.match(runCli(['audit', 'small'], { cwd }).stdout, /^Consistent: /);
    assert.match(runCli(['audit', 'large'], { cwd }).stdout, /^Consistent \(sampled\): /);
  });
});
