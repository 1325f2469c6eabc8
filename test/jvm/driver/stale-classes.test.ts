import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { requireHadoop } from '../../support/hadoop';
import { runCli } from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';
import { generateJavaSource } from './support';

const HELPER_PATH = 'src/main/java/demo/Label.java';
const MAPPER_PATH = 'src/main/java/demo/Main.java';

describe("A class in a build's output directory", function () {
  this.timeout(300_000);
  let classpath: string;
  before(async function () {
    ({ classpath } = await requireHadoop(this));
  });

  /** Compiles the helper into target/classes, moves its source to `destination`, and runs the Mapper. */
  function mapWithMovedHelper(expression: string, destination: string) {
    const cwd = createTempDirectory({
      [HELPER_PATH]: 'package demo; public class Label { public String toString() { return "old"; } }',
      [MAPPER_PATH]: generateJavaSource(`public class Main extends Mapper<LongWritable, Text, Text, Text> {
        protected void map(LongWritable key, Text value, Context context) throws IOException {
          try { context.write(new Text("" + ${expression}), value); }
          catch (Exception failure) { throw new IOException(failure); }
        }
      }`),
      input: 'a\n',
    });
    execFileSync('javac', ['-d', 'target/classes', HELPER_PATH], { cwd });
    fs.mkdirSync(path.join(cwd, path.dirname(destination)), { recursive: true });
    fs.renameSync(path.join(cwd, HELPER_PATH), path.join(cwd, destination));
    const classpathWithBuildOutput = ['target/classes', classpath].join(path.delimiter);
    return runCli(['map', 'input', '--mapper', MAPPER_PATH, '--classpath', classpathWithBuildOutput], {
      cwd,
    });
  }

  it('is excluded from compilation after its source is deleted', () => {
    const { status, stderr } = mapWithMovedHelper('new Label()', 'Label.deleted');
    assert.deepEqual([status, /cannot find symbol.*Label/.test(stderr)], [2, true], stderr);
  });

  it('cannot be loaded by name after its source is deleted', () => {
    const { status, stderr } = mapWithMovedHelper('Class.forName("demo.Label")', 'Label.deleted');
    assert.deepEqual([status, stderr.includes('ClassNotFoundException: demo.Label')], [2, true], stderr);
  });

  it('is used if its source is generated', () => {
    const { stdout, stderr } = mapWithMovedHelper(
      'new Label()',
      'target/generated-sources/x/demo/Label.java',
    );
    assert.equal(stdout, 'old\ta\n', stderr);
  });
});
