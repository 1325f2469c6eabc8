import assert from 'node:assert/strict';
import { runCli } from '../../support/jobs';
import { ROW_FIXTURES } from '../../support/rows';

describe('Audit of built-in row formats', function () {
  this.timeout(180_000);

  for (const name of ['snappy.avro', 'snappy.parquet', 'zlib.orc']) {
    it(`finds no mismatch in ${name}`, () => {
      assert.equal(
        runCli(['audit', name, '--json'], { cwd: ROW_FIXTURES }).parseJsonLines()[0].verdict,
        'consistent',
      );
    });
  }
});
