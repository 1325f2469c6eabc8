import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { requireHadoop } from '../../support/hadoop';
import { runCli } from '../../support/jobs';
import { createTempDirectory, ROOT } from '../../support/tools';
import { captureTree } from '../../support/tree-snapshot';

const DELETING_FORMAT = path.join(ROOT, 'test/jvm/sandbox/DeletingFormat.java');
const MAX_SPLIT_SIZE_KEY = 'mapreduce.input.fileinputformat.split.maxsize';

function runAndAssertUnchanged(directory: string, args: string[]) {
  const treeBefore = captureTree(directory);
  const result = runCli(args, { cwd: directory });
  assert.deepEqual(captureTree(directory), treeBefore);
  return result;
}

describe('A Java reader or Mapper in the write sandbox', function () {
  this.timeout(300_000);
  before(async function () {
    await requireHadoop(this);
  });

  for (const command of ['count', 'records', 'audit']) {
    it(`leaves the input unchanged in the ${command} command, although each task deletes the input`, () => {
      const directory = createTempDirectory({ input: 'a\nb\nc\n' });
      const { status, stderr } = runAndAssertUnchanged(directory, [
        command,
        'input',
        '--format',
        DELETING_FORMAT,
        '-D',
        `${MAX_SPLIT_SIZE_KEY}=2`,
      ]);
      assert.deepEqual([status, stderr], [0, 'redirected: delete input\n']);
    });
  }

  it('runs an audit of a reader whose static initializers write files, and lists its temporary files once', () => {
    const directory = createTempDirectory({
      input: 'a line\n'.repeat(12),
      'Logs.java': `import java.io.*;
        import org.apache.hadoop.mapreduce.*;
        public class Logs extends org.apache.hadoop.mapreduce.lib.input.TextInputFormat {
          static { try { new java.util.logging.FileHandler("reader.log"); } catch (IOException error) { throw new Error(error); } }
          static class Table {
            static final String NAME = "table.txt";
            static { try { new File(NAME).createNewFile(); } catch (IOException error) { throw new Error(error); } }
            static void open() throws IOException { new FileInputStream(NAME).close(); }
          }
          public RecordReader createRecordReader(InputSplit split, TaskAttemptContext context) {
            try {
              if (context.getConfiguration().getBoolean("usesTable", false)) Table.open();
              File.createTempFile("spill", ".tmp", new File(".")).delete();
            } catch (IOException error) { throw new Error(error); }
            return super.createRecordReader(split, context);
          }
        }`,
    });
    const auditResult = runAndAssertUnchanged(directory, ['audit', 'input', '--format', 'Logs.java']);
    assert.equal(auditResult.status, 0, auditResult.stdout + auditResult.stderr);
    assert.deepEqual(auditResult.stderr.match(/^redirected: create spill\D.*/gm), [
      'redirected: create spill*.tmp',
    ]);
    const propertyFlags = ['-D', 'usesTable=true', '-D', `${MAX_SPLIT_SIZE_KEY}=20`];
    const countResult = runAndAssertUnchanged(directory, [
      'count',
      'input',
      '--format',
      'Logs.java',
      ...propertyFlags,
    ]);
    assert.equal(countResult.status, 0, countResult.stderr);
  });

  it('lists the first 100 operations, or all of them with --verbose', () => {
    const directory = createTempDirectory({
      input: 'x\n'.repeat(150),
      'Touches.java': `import org.apache.hadoop.io.*;
        public class Touches extends org.apache.hadoop.mapreduce.Mapper<LongWritable, Text, Text, Text> {
          public void map(LongWritable key, Text value, Context context) throws java.io.IOException {
            new java.io.File("file" + key).createNewFile();
            if (key.get() == 298) new java.io.File("input").delete();
          }
        }`,
    });
    const args = ['map', 'input', '--mapper', 'Touches.java'];
    const [defaultStderr, verboseStderr] = [args, [...args, '--verbose']].map(
      (cliArgs) => runAndAssertUnchanged(directory, cliArgs).stderr,
    );
    assert.deepEqual(
      [defaultStderr, verboseStderr].map((text) => text.match(/^redirected: create file\d+$/gm)?.length),
      [100, 150],
    );
    assert.match(defaultStderr, /Only the first 100 "redirected create" operations are listed/);
    assert.match(defaultStderr, /^redirected: delete input$/m);
  });
});

describe('A TypeScript reader in the write sandbox', () => {
  const createReaderProject = (topLevelCode: string, readerFactoryCode = '') =>
    createTempDirectory({
      input: 'a\n',
      'directory/file': '',
      'Format.mts': `import fs, { unlinkSync } from 'node:fs';
        import childProcess from 'node:child_process';
        import { once } from 'node:events';
        import { Worker } from 'node:worker_threads';
        import { TextInputFormat } from 'inputformat-preview';
        ${topLevelCode}
        export default class Format extends TextInputFormat {
          createRecordReader(split, context) {
            ${readerFactoryCode}
            return super.createRecordReader(split, context);
          }
        }`,
    });
  const args = ['records', 'input', '--format', 'Format.mts'];

  /** Pairs of a JavaScript expression and the denied operation that is reported for it. */
  const DENIED_CALLS = [
    ["fs.writeFileSync('new', '')", 'write new'],
    ["fs.promises.appendFile(new URL('./input', import.meta.url), 'x')", 'append input'],
    ["new Promise((resolve, reject) => fs.rm('directory', { recursive: true }, reject))", 'delete directory'],
    ["once(fs.createWriteStream('streamed'), 'open')", 'write streamed'],
    ["fs.openSync('input', 'r+')", 'write input'],
    ["fs.renameSync('input', 'moved')", 'rename input → moved'],
    ["fs.cpSync('input', 'copy')", 'copy input → copy'],
    ["fs.mkdirSync('a/b', { recursive: true })", 'mkdir a/b'],
    [
      "fs.promises.open('input').then((handle) => handle.chmod(0o600).finally(() => handle.close()))",
      'setPermission input',
    ],
    ["fs.futimesSync(fs.openSync('input'), 1, 1)", 'setTimes input'],
    ["childProcess.execSync('rm input')", 'exec rm input'],
    ["childProcess.spawn('rm', ['-f', 'input'])", 'exec rm -f input'],
    [`once(new Worker("require('fs').truncateSync('input')", { eval: true }), 'exit')`, 'truncate input'],
  ];

  it('is denied every type of write and child process, with each denial reported even if the error is caught', () => {
    const attempts = DENIED_CALLS.map(
      ([call]) =>
        `try { await ${call}; console.log('allowed'); } catch (error) { if (error.code !== 'EACCES') throw error; }`,
    );
    const directory = createReaderProject(
      `fs.mkdirSync('directory', { recursive: true }); fs.rmSync('absent', { force: true }); ${attempts.join('\n')}`,
    );
    const { status, stdout, stderr } = runAndAssertUnchanged(directory, args);
    assert.deepEqual([status, stdout], [0, '0\ta\n'], stderr);
    assert.deepEqual(
      stderr.trimEnd().split('\n'),
      DENIED_CALLS.map(([, operation]) => `denied: ${operation}`),
    );
  });

  it('fails with the path, the source line and the remedy if the denial is not caught', () => {
    const { status, stderr } = runAndAssertUnchanged(createReaderProject('', "unlinkSync('input');"), args);
    assert.equal(status, 2);
    assert.match(
      stderr,
      /^denied: delete input\nerror: The write sandbox denied[^]*Format\.mts:9[^]*--allow-writes/,
    );
  });

  it('writes real files under --allow-writes', () => {
    const directory = createReaderProject('', "fs.writeFileSync('new', 'text');");
    const { status, stderr } = runCli([...args, '--allow-writes'], { cwd: directory });
    assert.deepEqual([status, stderr, fs.readFileSync(path.join(directory, 'new'), 'utf8')], [0, '', 'text']);
  });
});
