// Jobs whose map task fails in Hadoop's output collector. The messages are those of Hadoop 3.5.0.
import assert from 'node:assert/strict';
import { requireHadoop } from '../../support/hadoop';
import { runCli } from '../../support/jobs';
import { generateJavaSource, generateMainClass, createProject, generateSubmissionCode } from './support';

function runMap(jobSetupCode: string, members: string) {
  const source = generateMainClass(
    generateSubmissionCode().replace('job.wait', `${jobSetupCode} job.wait`),
    'mapreduce',
    members,
  );
  return runCli(['map', '--driver', 'src/demo/Main.java'], { cwd: createProject(source) });
}

describe('The map command', function () {
  this.timeout(300_000);
  before(async function () {
    await requireHadoop(this);
  });

  it('fails on an illegal partition, but calls no Partitioner for a single reducer', () => {
    const partitioner = `public static class Negative extends Partitioner<LongWritable, Text> {
      public int getPartition(LongWritable key, Text value, int count) { return key.get() == 0 ? 1 : -2; }
    }`;
    const runWithReducers = (count: number) =>
      runMap(`job.setPartitionerClass(Negative.class); job.setNumReduceTasks(${count});`, partitioner);
    const { status, stdout, stderr } = runWithReducers(3);
    assert.deepEqual([status, stdout], [2, '0\ta,1\n']);
    assert.match(stderr, /Illegal partition for 4 \(-2\)[^]*Make the Partitioner return/);
    assert.equal(runWithReducers(1).status, 0);
  });

  it('fails on a key class with no default constructor', () => {
    const { status, stderr } = runMap(
      'job.setMapOutputKeyClass(Key.class);',
      `public static class Key implements WritableComparable<Key> {
        public Key(int unused) {}
        public void write(DataOutput output) {}
        public void readFields(DataInput input) {}
        public int compareTo(Key other) { return 0; }
      }`,
    );
    assert.equal(status, 2);
    assert.match(stderr, /NoSuchMethodException: demo\.Main\$Key\.<init>\(\)[^]*no-argument constructor/);
  });

  it('fails if the sort comparator throws, and succeeds with a valid comparator', () => {
    const runWithComparator = (createsInstances: boolean) =>
      runMap(
        'job.setSortComparatorClass(Order.class);',
        `public static class Order extends WritableComparator {
          public Order() { super(LongWritable.class, ${createsInstances}); }
        }`,
      );
    const { status, stderr } = runWithComparator(false);
    assert.deepEqual([status, /sorts its output: .*NullPointerException/.test(stderr)], [2, true], stderr);
    assert.equal(runWithComparator(true).status, 0);
  });

  for (const properties of [
    ['mapreduce.task.io.sort.mb=4096'],
    ['mapreduce.map.sort.spill.percent=80.0'],
    ['mapreduce.map.output.compress.codec=a.Missing', 'mapreduce.map.output.compress=true'],
  ]) {
    it(`fails on ${properties[0]}`, () => {
      const flags = properties.flatMap((property) => ['-D', property]);
      const { status, stderr } = runCli(['map', 'in', '--mapper', 'InverseMapper', ...flags], {
        cwd: createProject(''),
      });
      assert.deepEqual([status, stderr.includes(properties[0])], [2, true], stderr);
    });
  }

  it('fails on a control character other than tab in a property value, as parsing job.xml does', () => {
    const runWithSeparator = (escape: string) =>
      runMap(`job.getConfiguration().set("app.separator", "${escape}");`, '');
    const { status, stdout, stderr } = runWithSeparator('\\001');
    assert.deepEqual([status, stdout], [2, '']);
    assert.match(stderr, /the property app\.separator contains the character U\+0001/);
    assert.equal(runWithSeparator('\\t').status, 0);
  });

  it('stops --failures at the first split whose Mapper hangs', () => {
    const source = generateJavaSource(`public class Main extends Mapper<LongWritable, Text, Text, Text> {
      protected void map(LongWritable key, Text value, Context context) { while (true); }
    }`);
    const cwd = createProject(source, { 'in/b.txt': 'c\n', 'in/c.txt': 'd\n' });
    const args = ['map', 'in', '--mapper', 'src/demo/Main.java', '--failures', '--timeout', '4'];
    const { status, stderr } = runCli(args, { cwd });
    assert.equal(status, 2);
    assert.match(stderr, /Failures: 1, and not every record was processed/);
  });
});
