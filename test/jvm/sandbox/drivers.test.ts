import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { requireHadoop } from '../../support/hadoop';
import { runCli } from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';
import { captureTree } from '../../support/tree-snapshot';
import { generateMainClass, createProject, generateSubmissionCode } from '../driver/support';
import { JAVA_HELPER_METHODS } from './hadoop-writes';

const NIO_PACKAGE = 'java.nio.file';
const createDriverProject = (statements: string, files: Record<string, string> = {}, members = '') =>
  createProject(generateMainClass(statements, 'mapreduce', JAVA_HELPER_METHODS + members), files);

/**
 * Runs `command` with the driver in `directory`, and asserts that the project is unchanged and that no
 * temporary file remains.
 */
function runInSandbox(directory: string, command: string, ...flags: string[]) {
  const [treeBefore, temporaryDirectory] = [captureTree(directory), createTempDirectory()];
  const result = runCli([command, '--driver', 'src/demo/Main.java', ...flags], {
    cwd: directory,
    env: { TMPDIR: temporaryDirectory },
  });
  assert.deepEqual([captureTree(directory), fs.readdirSync(temporaryDirectory)], [treeBefore, []]);
  return result;
}

describe('A driver in the write sandbox', function () {
  this.timeout(300_000);
  before(async function () {
    await requireHadoop(this);
  });

  it('does not delete real files through java.io, java.nio.file or a library', () => {
    const directory = createDriverProject(
      `org.apache.hadoop.shaded.org.apache.commons.io.FileUtils.deleteDirectory(new File("out"));
      check(new File("single").delete());
      ${NIO_PACKAGE}.Files.walk(${NIO_PACKAGE}.Paths.get("walked")).sorted(Comparator.reverseOrder()).forEach(path -> path.toFile().delete());
      org.apache.hadoop.thirdparty.com.google.common.io.MoreFiles.deleteRecursively(${NIO_PACKAGE}.Paths.get("guava"));
      ${generateSubmissionCode()}`,
      { 'out/part-r-00000': 'a', 'out/_SUCCESS': '', single: 'b', 'walked/x/y': 'c', 'guava/z': 'd' },
    );
    const { status, stdout, stderr } = runInSandbox(directory, 'records');
    assert.deepEqual([status, stdout], [0, '0\ta,1\n4\tb,2\n']);
    assert.deepEqual(stderr.trimEnd().split('\n'), [
      'redirected: delete out (descendant entries: 2)',
      'redirected: delete single',
      'redirected: delete walked (descendant entries: 2)',
      'redirected: delete guava (descendant entries: 1)',
    ]);
  });

  it('produces a job that fails as it would in Hadoop if the driver deletes its input', () => {
    const directory = createDriverProject(
      `FileUtil.fullyDelete(new File("in")); ${generateSubmissionCode()}`,
    );
    const { status, stderr } = runInSandbox(directory, 'count');
    assert.equal(status, 2);
    assert.match(
      stderr,
      /^redirected: delete in .*\nerror.*Input path does not exist[^]*remedy: The driver has deleted/,
    );
  });

  it('passes renamed, appended and filtered input files to its job', () => {
    const directory = createDriverProject(
      `FileSystem fs = FileSystem.get(new Configuration());
      check(fs.rename(new Path("in"), new Path("work")));
      write(fs.create(new Path("work/run.lock")), "lock");
      write(new FileOutputStream("work/a.txt", true), "c,3\\n");
      for (FileStatus file : fs.listStatus(new Path("work"), path -> path.getName().endsWith(".txt"))) System.out.println(file.getPath().getName());
      ${generateSubmissionCode(undefined, '"work/*.txt"')}`,
    );
    const { status, stdout, stderr } = runInSandbox(directory, 'records');
    assert.deepEqual([status, stdout], [0, '0\ta,1\n4\tb,2\n8\tc,3\n']);
    assert.equal(
      stderr,
      'redirected: rename in → work\nredirected: create work/run.lock\nredirected: append work/a.txt\na.txt\n',
    );
    assert.match(
      runInSandbox(directory, 'records', '--format', 'spark.read.text').stderr,
      /Only a format that runs on the JVM can read/,
    );
  });

  it('passes the cache file and side files that it wrote to its Mapper', () => {
    const directory = createDriverProject(
      `write(new FileOutputStream("cached.txt"), "cached");
      write(new FileOutputStream("side.txt"), "new side file");
      write(new FileOutputStream("added.txt"), "added");
      ${generateSubmissionCode().replace('job.wait', 'job.addCacheFile(new URI("cached.txt#link")); job.setMapperClass(Reads.class); job.setNumReduceTasks(0); job.wait')}`,
      { 'side.txt': 'stale side file' },
      `public static class Reads extends Mapper<Object, Text, String, String> {
        public void run(Context context) throws IOException, InterruptedException {
          new File("task.log").createNewFile();
          for (String name : new String[] { "link", "side.txt", "added.txt" })
            context.write(name, read(FileSystem.getLocal(context.getConfiguration()), new Path(name)));
        }
      }`,
    );
    const { stdout, stderr } = runInSandbox(directory, 'map');
    assert.equal(stdout, 'link\tcached\nside.txt\tnew side file\nadded.txt\tadded\n', stderr);
    assert.match(stderr, /^redirected: create task\.log$/m);
  });

  it('reads back archives and native libraries that it has written', () => {
    const directory = createDriverProject(
      `try (java.util.zip.ZipOutputStream zip = new java.util.zip.ZipOutputStream(new FileOutputStream("a.zip"))) {
        zip.putNextEntry(new java.util.zip.ZipEntry("entry"));
      }
      check(new java.util.zip.ZipFile("a.zip").size() == 1);
      FileUtil.unTar(new File("a.tgz"), new File("unpacked"));
      check(new File("unpacked/in/a.txt").length() == 8);
      check(org.xerial.snappy.Snappy.uncompressString(org.xerial.snappy.Snappy.compress("x")).equals("x"));
      write(new FileOutputStream("/dev/null"), "discarded");
      ${generateSubmissionCode()}`,
    );
    execFileSync('tar', ['czf', 'a.tgz', 'in'], { cwd: directory });
    const { status, stderr } = runInSandbox(directory, 'count');
    assert.equal(status, 0, stderr);
    assert.doesNotMatch(stderr, /snappy|denied/);
  });

  it('cannot start a child process, directly or through Hadoop', () => {
    const directory = createDriverProject(
      `try { Shell.execCommand("rm", "-r", "in"); } catch (IOException denied) { System.out.println("caught"); }
      Runtime.getRuntime().exec(new String[] { "rm", "-rf", "in" }).waitFor();`,
    );
    const { status, stderr } = runInSandbox(directory, 'count');
    assert.equal(status, 2);
    assert.match(
      stderr,
      /^denied: exec rm -r in\ndenied: exec rm -rf in\n[^]*caught[^]*Main\.java:4[^]*--allow-writes/,
    );
  });

  it('renames, deletes and touches a file that is larger than the size limit, but cannot append to it', () => {
    const directory = createDriverProject(
      `check(new File("big").setLastModified(1000) && new File("big").renameTo(new File("moved")));
      check(new File("moved").length() == 2000000 && new FileInputStream("moved").read() == 'x');
      new FileOutputStream("moved", true).close();`,
      { big: 'x'.repeat(2_000_000) },
    );
    const { status, stderr } = runInSandbox(directory, 'count', '--sandbox-limit', '1MB');
    assert.equal(status, 2);
    assert.match(
      stderr,
      /denied: write moved\n[^]*size limit of 1048576 bytes.*moved.*2000000 bytes[^]*--sandbox-limit/,
    );
  });

  it('is stopped when it writes past the size limit', () => {
    const directory = createDriverProject(
      'for (OutputStream log = new FileOutputStream("endless.log"); ; Thread.sleep(1)) log.write(new byte[1 << 16]);',
    );
    const { status, stderr } = runInSandbox(directory, 'count', '--sandbox-limit', '1MB');
    assert.equal(status, 2);
    assert.match(stderr, /size limit of 1048576 bytes.*endless\.log[^]*--sandbox-limit/);
  });

  it('does not run if the sandbox cannot be installed', () => {
    const directory = createDriverProject(`new File("in/a.txt").delete(); ${generateSubmissionCode()}`);
    const { status, stderr } = runInSandbox(directory, 'count', '--jvm-option=--limit-modules=java.base');
    assert.deepEqual([status, /The JVM failed to start/.test(stderr)], [2, true]);
  });

  it('changes real files and starts processes under --allow-writes', () => {
    const directory = createDriverProject(
      `check(new File("old").delete() && new ProcessBuilder("touch", "new").start().waitFor() == 0); ${generateSubmissionCode()}`,
      { old: '' },
    );
    const { status, stderr } = runCli(['count', '--driver', 'src/demo/Main.java', '--allow-writes'], {
      cwd: directory,
    });
    assert.deepEqual([status, stderr], [0, '']);
    assert.deepEqual(
      ['old', 'new'].map((name) => fs.existsSync(path.join(directory, name))),
      [false, true],
    );
  });
});
