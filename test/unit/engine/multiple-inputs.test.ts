import assert from 'node:assert/strict';
import { runCli } from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';

describe('Format selection from a MultipleInputs configuration', () => {
  const cwd = createTempDirectory({ input: 'a\tb\n', configured: 'other\n' });
  const INPUT_PACKAGE = 'org.apache.hadoop.mapreduce.lib.input';
  const runRecords = (...formats: string[]) => {
    const pathFormatMappings = formats.map((format) => `${cwd}/configured;${INPUT_PACKAGE}.${format}`).join();
    const properties = [
      `mapreduce.job.inputformat.class=${INPUT_PACKAGE}.DelegatingInputFormat`,
      `mapreduce.input.multipleinputs.dir.formats=${pathFormatMappings}`,
    ];
    return runCli(['records', 'input', ...properties.flatMap((property) => ['-D', property])], { cwd });
  };

  it('uses the format that all configured paths share', () => {
    const { stdout, stderr } = runRecords('KeyValueTextInputFormat', 'KeyValueTextInputFormat');
    assert.deepEqual([stdout, stderr], ['a\tb\n', '']);
  });

  it('uses TextInputFormat, with a warning, if the configured formats differ', () => {
    const { stdout, stderr } = runRecords('KeyValueTextInputFormat', 'SequenceFileInputFormat');
    assert.equal(stdout, '0\ta\tb\n');
    assert.match(stderr, /warning\[setting-ignored].*DelegatingInputFormat/);
  });
});
