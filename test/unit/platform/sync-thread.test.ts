// Each case runs in a separate process, because a blocking wait that never ends cannot be interrupted in the
// test process.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { createTempDirectory, ROOT } from '../../support/tools';

const SYNC_THREAD_SPECIFIER = JSON.stringify(path.join(ROOT, 'src/platform/sync-thread'));
const ERRORS_SPECIFIER = JSON.stringify(path.join(ROOT, 'src/common/errors'));

const SERVER_SOURCE = `import { serveThread } from ${SYNC_THREAD_SPECIFIER};
import { EOFException } from ${ERRORS_SPECIFIER};
const never = new Promise(() => {});
const actions = {
  echo: () => 'response',
  slow: () => (Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2500), 'response'),
  fail: () => { throw new EOFException({ offset: 7 }); },
  exit: () => process.exit(1),
  late: () => (setTimeout(() => process.exit(1), 2000), never),
  uncaught: () => (setTimeout(() => { throw new Error('uncaught'); }), never),
  memory: () => { for (const arrays = []; ; ) arrays.push(new Array(10000).fill(arrays.length)); },
};
serveThread((action) => actions[action](), () => []);`;

const CLIENT_SOURCE = `import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread, Worker } from 'node:worker_threads';
import { SyncThread } from ${SYNC_THREAD_SPECIFIER};
const [callerThread, script, ...actions] = process.argv.slice(2);
async function main() {
  const thread = new SyncThread(script);
  for (const action of actions) {
    const id = thread.postRequest(action.replace('idle-', ''));
    if (action.startsWith('idle-')) await sleep(500);
    try {
      fs.writeSync(1, thread.waitForResult(id) + '\\n');
    } catch (error) {
      fs.writeSync(1, error.message + (error.details?.offset ?? '') + '\\n');
    }
  }
}
if (callerThread === 'worker' && isMainThread) new Worker(__filename, { argv: process.argv.slice(2) });
else main();`;

describe('SyncThread', () => {
  let outputDirectory: string;
  before(() => {
    const directory = createTempDirectory({ 'server.js': SERVER_SOURCE, 'client.js': CLIENT_SOURCE });
    outputDirectory = path.join(directory, 'dist');
    buildSync({
      entryPoints: ['server.js', 'client.js'],
      absWorkingDir: directory,
      outdir: outputDirectory,
      bundle: true,
      platform: 'node',
    });
  });

  function runClient(...args: string[]) {
    const { status, stdout } = spawnSync(
      process.execPath,
      ['--max-old-space-size=64', path.join(outputDirectory, 'client.js'), ...args],
      {
        encoding: 'utf8',
        timeout: 20_000,
        killSignal: 'SIGKILL',
      },
    );
    return [status, ...stdout.trim().split('\n')];
  }
  const THREAD_EXIT_MESSAGE = 'The thread server.js exited unexpectedly.';

  const exitCases = {
    exit: 'exits',
    late: 'exits two seconds into a wait',
    uncaught: 'throws outside a request',
    'idle-uncaught': 'throws while no caller is waiting',
    memory: 'runs out of memory',
  };
  for (const [action, description] of Object.entries(exitCases)) {
    it(`reports a thread that ${description}, and starts a new thread`, () => {
      assert.deepEqual(runClient('main', 'server.js', 'echo', action, 'echo'), [
        0,
        'response',
        THREAD_EXIT_MESSAGE,
        'response',
      ]);
    });
  }

  it("keeps a failure's details", () => {
    assert.deepEqual(runClient('main', 'server.js', 'fail'), [0, 'Unexpected end of data inside a record.7']);
  });

  it('reports a thread that cannot be loaded', () => {
    assert.deepEqual(runClient('main', 'absent.js', 'echo'), [
      0,
      'The thread absent.js exited unexpectedly.',
    ]);
  });

  it('distinguishes a busy thread from a terminated thread when called from a worker thread', () => {
    assert.deepEqual(runClient('worker', 'server.js', 'slow', 'exit', 'echo'), [
      0,
      'response',
      THREAD_EXIT_MESSAGE,
      'response',
    ]);
  });
});
