import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { requireHadoop } from '../../support/hadoop';
import { runCli } from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';

const FORMAT_SOURCE = `import org.apache.hadoop.mapreduce.*;
public class Numbers extends org.apache.hadoop.mapreduce.lib.input.FileInputFormat<Object, Object> {
  public RecordReader<Object, Object> createRecordReader(InputSplit split, TaskAttemptContext context) {
    Object[][] pairs = { { (short) 1, 10 }, { (byte) 2, 9.5 }, { 3L, 8L } };
    return new RecordReader<Object, Object>() {
      int index = -1;
      public void initialize(InputSplit split, TaskAttemptContext context) {}
      public boolean nextKeyValue() { return ++index < pairs.length; }
      public Object getCurrentKey() { return pairs[index][0]; }
      public Object getCurrentValue() { return pairs[index][1]; }
      public float getProgress() { return 0; }
      public void close() {}
    };
  }
}`;

describe("A Java reader's boxed numbers", () => {
  it('are exported to a SequenceFile as longs, or as doubles if any has a fraction', async function () {
    await requireHadoop(this);
    const cwd = createTempDirectory({ 'Numbers.java': FORMAT_SOURCE, input: 'x' });
    const { status, stderr } = runCli(
      ['records', 'input', '--format', 'Numbers.java', '--output', 'out.seq'],
      {
        cwd,
      },
    );
    assert.equal(status, 0, stderr);
    assert.match(fs.readFileSync(path.join(cwd, 'out.seq'), 'latin1'), /LongWritable.*DoubleWritable/s);
    assert.equal(runCli(['records', 'out.seq'], { cwd }).stdout, '1\t10.0\n2\t9.5\n3\t8.0\n');
  });
});
