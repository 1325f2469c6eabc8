// Tests commands that are terminated by a signal or cannot write their output.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { CancelledError } from '../../../src/common/errors';
import { WorkerSupervisor } from '../../../src/worker/supervisor';
import { createJobForPaths, RUNTIME_OPTIONS } from '../../support/jobs';
import { findDescendants, listProcesses } from '../../support/processes';
import { CLI, createTempDirectory, EXAMPLES, INPUTS, waitUntil } from '../../support/tools';

/**
 * This regex backtracks exponentially on a line of `a` characters, so a command that uses it runs until it is
 * terminated.
 */
const BACKTRACKING_GREP_ARGS = ['--grep', '(a+)+b', '--regex'];
const READER_PATH = path.join(EXAMPLES, 'typescript/WholeFileInputFormat.ts');

function createWorkingDirectory() {
  const cwd = createTempDirectory({ in: `${'a'.repeat(80)}\n`, 'out.tsv': 'previous', huge: 'line\n' });
  const hasTempFile = () => fs.readdirSync(cwd).some((name) => name.endsWith('.tmp'));
  const assertDirectoryUnchanged = () =>
    assert.deepEqual(
      [fs.readdirSync(cwd).sort(), fs.readFileSync(path.join(cwd, 'out.tsv'), 'utf8')],
      [['huge', 'in', 'out.tsv'], 'previous'],
    );
  return { cwd, hasTempFile, assertDirectoryUnchanged };
}

describe('CLI signal handling', function () {
  this.timeout(20_000);

  async function runAndSendSignal(
    signal: NodeJS.Signals,
    args: string[],
    cwd: string,
    hasStarted: (pid: number) => unknown,
  ) {
    const child = spawn(process.execPath, [CLI, ...args], {
      cwd,
      stdio: 'ignore',
      env: { ...process.env, INPUTFORMAT_SCRATCH: cwd },
    });
    const exitPromise = once(child, 'exit');
    try {
      await waitUntil('the command to start', () => hasStarted(child.pid!));
      const descendantPids = findDescendants(child.pid!).map(({ pid }) => pid);
      child.kill(signal);
      await waitUntil('the command to exit', () => child.signalCode ?? child.exitCode !== null, 10_000);
      assert.deepEqual(await exitPromise, [null, signal]);
      await waitUntil(
        'the descendant processes to exit',
        () => !listProcesses().some(({ pid }) => descendantPids.includes(pid)),
        5000,
      );
    } finally {
      child.kill('SIGKILL');
    }
  }

  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    it(`terminates a CPU-bound export on ${signal}, and preserves the existing output file`, async () => {
      const { cwd, hasTempFile, assertDirectoryUnchanged } = createWorkingDirectory();
      await runAndSendSignal(
        signal,
        ['records', 'in', ...BACKTRACKING_GREP_ARGS, '--output', 'out.tsv'],
        cwd,
        hasTempFile,
      );
      assertDirectoryUnchanged();
    });
  }

  it('terminates an audit, and removes its temporary files', async () => {
    const { cwd, assertDirectoryUnchanged } = createWorkingDirectory();
    fs.truncateSync(path.join(cwd, 'huge'), 2 ** 40);
    const args = [
      'audit',
      'huge',
      '--format',
      'FixedLengthInputFormat',
      '-D',
      'fixedlengthinputformat.record.length=64',
    ];
    await runAndSendSignal('SIGTERM', args, cwd, () => fs.readdirSync(cwd).length > 3);
    assertDirectoryUnchanged();
  });

  it('terminates the child process of a custom reader', async () => {
    const { cwd, hasTempFile, assertDirectoryUnchanged } = createWorkingDirectory();
    await runAndSendSignal(
      'SIGINT',
      ['records', 'in', '--format', READER_PATH, ...BACKTRACKING_GREP_ARGS, '--output', 'out.tsv'],
      cwd,
      hasTempFile,
    );
    assertDirectoryUnchanged();
  });
});

describe('Background export cancellation', () => {
  it('removes the temporary file even if the worker process is CPU-bound', async () => {
    const { cwd, hasTempFile, assertDirectoryUnchanged } = createWorkingDirectory();
    const worker = new WorkerSupervisor(() => undefined);
    const scope = { search: { text: BACKTRACKING_GREP_ARGS[1], regex: true } };
    const exportPromise = worker.call(
      'export',
      { job: createJobForPaths(cwd, ['in']), runtimeOptions: RUNTIME_OPTIONS },
      scope,
      path.join(cwd, 'out.tsv'),
      { form: 'tsv' },
    );
    await waitUntil('the export to start', hasTempFile);
    worker.dispose();
    await assert.rejects(exportPromise, CancelledError);
    await waitUntil('the temporary file to be removed', () => !hasTempFile(), 5000);
    assertDirectoryUnchanged();
  });
});

describe('CLI output write failures', () => {
  const runShellScript = (script: string, cwd: string) =>
    spawnSync(
      'bash',
      ['-c', `set -o pipefail; inputformat() { "${process.execPath}" "${CLI}" "$@"; }; ${script}`],
      {
        cwd,
        encoding: 'utf8',
      },
    );
  /**
   * Runs `command` with its output redirected to a pipe whose read end is already closed, and returns the
   * exit status.
   */
  const runIntoClosedPipe = (command: string, cwd: string) =>
    runShellScript(`exec 3> >(true); wait $!; inputformat ${command} >&3 2>&3`, cwd).status;

  it('exits with status 2 when the output is only partially written', () => {
    const cwd = createTempDirectory({ in: 'line\n'.repeat(5000) });
    for (const [command, expectedMessage] of [
      ['records in > out', /output cannot be written: EFBIG/],
      ['records in --output out.tsv', /Cannot write the export file: EFBIG/],
    ] as const) {
      const { status, stderr } = runShellScript(`ulimit -f 8; inputformat ${command}`, cwd);
      assert.equal(status, 2, command);
      assert.match(stderr, expectedMessage);
    }
    assert.deepEqual(fs.readdirSync(cwd).sort(), ['in', 'out']);
  });

  it('preserves the exit status of an audit verdict or a read failure when the pipe is closed', () => {
    assert.equal(
      runIntoClosedPipe('audit findings/pipes.txt -D "textinputformat.record.delimiter=||"', INPUTS),
      1,
    );
    assert.equal(runIntoClosedPipe('audit lf.txt', INPUTS), 0);
    assert.equal(runIntoClosedPipe('count truncated.gz', INPUTS), 2);
  });

  it('exits with status 141 when a closed pipe interrupts a count', () => {
    assert.equal(
      runIntoClosedPipe(
        'count in --format NLineInputFormat',
        createTempDirectory({ in: 'line\n'.repeat(50_000) }),
      ),
      141,
    );
  });
});
