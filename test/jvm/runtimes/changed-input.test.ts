import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import type { RuntimeOptions } from '../../../src/common/data/job';
import { SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { countSplit } from '../../../src/features/scan/split-reader';
import { createJobForPaths, withRuntime } from '../../support/jobs';
import { describeForEachLanguage } from '../../support/languages';
import { CLI, createTempDirectory } from '../../support/tools';

const LINE_COUNT = 50_000;
const OLD_CONTENT = 'old\n'.repeat(LINE_COUNT);
const FILE_CHANGED_PATTERN = /has changed since the job was planned/;

function replaceFile(file: string, content: string) {
  fs.writeFileSync(`${file}.new`, content);
  fs.renameSync(`${file}.new`, file);
}

const CHANGES: Record<string, [changeFile: (file: string) => void, expectedError?: RegExp]> = {
  'replaced by a file of equal length': [
    (file) => replaceFile(file, 'new\n'.repeat(LINE_COUNT)),
    FILE_CHANGED_PATTERN,
  ],
  'replaced by a longer file': [
    (file) => replaceFile(file, 'newer\n'.repeat(LINE_COUNT)),
    FILE_CHANGED_PATTERN,
  ],
  'rewritten at equal length': [
    (file) => fs.writeFileSync(file, 'new\n'.repeat(LINE_COUNT)),
    FILE_CHANGED_PATTERN,
  ],
  'rewritten at a greater length': [
    (file) => fs.writeFileSync(file, 'newer\n'.repeat(LINE_COUNT)),
    FILE_CHANGED_PATTERN,
  ],
  'overwritten in the middle': [
    (file) => {
      const descriptor = fs.openSync(file, 'r+');
      fs.writeSync(descriptor, 'new', 120_000);
      fs.closeSync(descriptor);
    },
    FILE_CHANGED_PATTERN,
  ],
  'overwritten in the middle and appended to': [
    (file) =>
      fs.writeFileSync(
        file,
        `${'old\n'.repeat(2000)}${'new\n'.repeat(LINE_COUNT - 4000)}${'old\n'.repeat(2001)}`,
      ),
    FILE_CHANGED_PATTERN,
  ],
  truncated: [(file) => fs.truncateSync(file, 120_000), /was truncated after/],
  'appended to': [(file) => fs.appendFileSync(file, 'new\n')],
  'changed in its permissions': [(file) => fs.chmodSync(file, 0o600)],
};

function defineChangeTests(format: string, runtimeOptions: Partial<RuntimeOptions>) {
  it('causes an error in the next split, unless the planned bytes are unchanged', async function () {
    this.timeout(120_000);
    const createJob = () => {
      const directory = createTempDirectory({ a: OLD_CONTENT, b: 'other\n' });
      fs.utimesSync(path.join(directory, 'a'), 1, 1);
      return createJobForPaths(directory, ['a', 'b'], format, { [SPLIT_MAXSIZE]: 80_000 });
    };
    await withRuntime(
      createJob(),
      async (runtime) => {
        for (const [name, [changeFile, expectedError]] of Object.entries(CHANGES)) {
          const job = createJob();
          const plannedJob = await runtime.planJob(job);
          assert.equal((await countSplit(plannedJob, 0)).recordCount, 20_001);
          changeFile(job.paths[0]);
          const { recordCount, failure } = await countSplit(plannedJob, 1);
          if (expectedError) {
            assert.match(failure?.message ?? name, expectedError);
            assert.deepEqual([recordCount, failure!.path, failure!.split], [0, job.paths[0], 1], name);
          } else assert.deepEqual([recordCount, failure], [20_000, undefined], name);
          assert.equal((await countSplit(plannedJob, 3)).recordCount, 1, name);
        }
      },
      runtimeOptions,
    );
  });
}

describe('A local file that changes between two splits, in the built-in runtime', () =>
  defineChangeTests('TextInputFormat', {}));

describe('A file that grows before it is read, among 300 files', () => {
  it('causes an error if rewritten, and is read if it was recently modified and is appended to', async () => {
    const names = Array.from({ length: 300 }, (_, index) => `in/${100 + index}`);
    const directory = createTempDirectory(Object.fromEntries(names.map((name) => [name, 'old\n'])));
    const files = names.map((name) => path.join(directory, name));
    for (const file of files.slice(0, -1)) fs.utimesSync(file, 1, 1);
    const job = createJobForPaths(directory, ['in']);
    await withRuntime(job, async (runtime) => {
      const plannedJob = await runtime.planJob(job);
      await countSplit(plannedJob, 0);
      fs.writeFileSync(files[298], 'a longer line\n');
      fs.appendFileSync(files[299], 'new\n');
      assert.match((await countSplit(plannedJob, 298)).failure!.message, FILE_CHANGED_PATTERN);
      const { recordCount, failure } = await countSplit(plannedJob, 299);
      assert.deepEqual([recordCount, failure], [1, undefined]);
    });
  });
});

describeForEachLanguage('A local file that changes between two splits', ({ getReaderPath, runtimeOptions }) =>
  defineChangeTests(getReaderPath('FaultInjectingInputFormat'), runtimeOptions),
);

describe('A local file that changes during `records` on two threads', () => {
  const lineCount = 20_000_000;

  async function printRecords(changeFile: (file: string) => void) {
    const cwd = createTempDirectory({ input: 'old\n'.repeat(lineCount) });
    const command = spawn(process.execPath, [CLI, 'records', 'input', '-D', `${SPLIT_MAXSIZE}=1000000`], {
      cwd,
      env: { ...process.env, INPUTFORMAT_CORES: '2' },
    });
    const [stderr, closePromise] = [text(command.stderr), once(command, 'close')];
    let [chunkCount, hasNewLines] = [0, false];
    for await (const chunk of command.stdout) {
      if (chunkCount++ === 0) changeFile(path.join(cwd, 'input'));
      hasNewLines ||= chunk.includes('new');
    }
    return { status: (await closePromise)[0], stderr: await stderr, hasNewLines };
  }

  for (const [name, writeFile] of Object.entries({ replaced: replaceFile, rewritten: fs.writeFileSync })) {
    it(`fails without printing the new content if the file is ${name}`, async () => {
      const { status, stderr, hasNewLines } = await printRecords((file) =>
        writeFile(file, 'new\n'.repeat(lineCount + 1)),
      );
      assert.deepEqual([status, hasNewLines], [2, false]);
      assert.match(stderr, /has changed since the job was planned|was truncated after/);
    });
  }

  it('succeeds if the file is appended to', async () => {
    const { status, hasNewLines } = await printRecords((file) => fs.appendFileSync(file, 'new\n'));
    assert.deepEqual([status, hasNewLines], [0, false]);
  });
});
