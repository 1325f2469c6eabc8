import assert from 'node:assert/strict';
import path from 'node:path';
import expected from '../../fixtures/public-surface.json';
import { requireHadoop } from '../../support/hadoop';
import { runCli } from '../../support/jobs';
import { listFields } from '../../support/json-fields';
import { FAILING_MAPPER_SOURCE } from '../../support/failing-mapper';
import { createTempDirectory } from '../../support/tools';

describe('The public API', () => {
  it('matches the recorded field list in the output of map --json', async function () {
    const { jars } = await requireHadoop(this);
    const cwd = createTempDirectory({
      'FailingMapper.java': FAILING_MAPPER_SOURCE,
      'valid.txt': 'a b\n',
      'invalid.txt': 'a\n!b\n',
    });
    const flags = ['--mapper', 'FailingMapper.java', '--classpath', jars.join(path.delimiter), '--json'];
    const lines = [['valid.txt'], ['invalid.txt', '--failures']].flatMap((args) =>
      runCli(['map', ...args, ...flags], { cwd }).parseJsonLines(),
    );
    assert.deepEqual([...new Set(lines.flatMap((line) => listFields(line)))].sort(), expected.jsonFields.map);
  });
});

describe('map --failures', () => {
  it('prints the stack trace of each failure only with --verbose', async function () {
    const { jars } = await requireHadoop(this);
    const cwd = createTempDirectory({ 'FailingMapper.java': FAILING_MAPPER_SOURCE, input: '!a\nb\n!c\n' });
    const args = ['map', 'input', '--failures', '--mapper', 'FailingMapper.java'];
    const countTraces = (...flags: string[]) =>
      runCli([...args, '--classpath', jars.join(path.delimiter), ...flags], { cwd }).stdout.match(
        /at FailingMapper\.map\(FailingMapper\.java:\d{2}\)/g,
      )?.length;
    assert.deepEqual([countTraces(), countTraces('--verbose')], [undefined, 2]);
  });
});
