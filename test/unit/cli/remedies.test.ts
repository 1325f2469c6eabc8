import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import { runCli } from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';

describe('CLI error remedies', () => {
  it('recommends restoring, not renaming, a gzip file with a corrupt header', () => {
    const cwd = createTempDirectory({ 'a.gz': gzipSync('line\n').fill(0, 0, 2) });
    const { status, stderr } = runCli(['count', 'a.gz'], { cwd });
    assert.equal(status, 2);
    assert.match(stderr, /header is probably corrupt[^]*remedy: Restore the file/);
    assert.doesNotMatch(stderr, /suffix/);
  });

  it('lists the supported Spark sources for an unsupported source', () => {
    const { status, stderr } = runCli([
      'count',
      createTempDirectory({ a: '<a/>' }),
      '--format',
      'spark.read.xml',
    ]);
    assert.equal(status, 2);
    assert.match(stderr, /does not support the Spark source spark\.read\.xml[^]*spark\.read\.csv/);
  });
});
