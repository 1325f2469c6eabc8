import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { requireHadoop } from '../../support/hadoop';
import { CLI, createTempDirectory, findProgram, skipUnlessAvailable } from '../../support/tools';

/** Each record takes longer than the delay before the progress line appears. */
const SLOW_MAPPER_SOURCE = `public class SlowMapper extends org.apache.hadoop.mapreduce.Mapper<Object, Object, Object, Object> {
  @Override protected void map(Object key, Object value, Context context) throws InterruptedException {
    Thread.sleep(1100);
  }
}`;

describe('The progress line of the map command', () => {
  it("shows the length of a logged task's split as the total", async function () {
    skipUnlessAvailable(this, process.platform === 'linux' && findProgram('script'), "util-linux's script");
    const { jars } = await requireHadoop(this);
    const cwd = createTempDirectory({
      input: 'line\n'.repeat(100),
      'SlowMapper.java': SLOW_MAPPER_SOURCE,
    });
    const command = `'${process.execPath}' '${CLI}' map --task ./input:0+7 --mapper SlowMapper.java --classpath '${jars.join(path.delimiter)}'`;
    // `script` runs the command on a pseudo-terminal.
    const { stdout } = spawnSync('script', ['-qec', command, '/dev/null'], { cwd, encoding: 'utf8' });
    assert.match(stdout, / of 7 B, /);
  });
});
