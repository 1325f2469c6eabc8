import path from 'node:path';
import { t } from '@vscode/l10n';
import type { FetchTotals } from '../common/data/preview';
import { CancelledError, InputError, toFailure } from '../common/errors';
import type { WorkerEvent } from '../common/protocol/messages';
import { createRpc } from '../common/protocol/rpc';
import { createTemporaryDirectory, ChildResourceTracker } from '../platform/cleanup';
import { type OwnedProcess, startNode } from '../platform/process';
import { FetchMeter, METER_VARIABLE } from '../storage/remote/meter';
import type { WorkerMessage, WorkerMethods } from './main';

/** A small young generation reduces the worker's memory use, with no loss of speed. */
const NODE_FLAGS = ['--max-semi-space-size=4'];

export interface WorkerProcessOptions {
  /**
   * Called with the data that the worker and its readers have fetched since the previous call, even after the
   * worker has been killed.
   */
  onFetched?: (delta: FetchTotals) => void;
  /**
   * Runs the worker in an empty directory, so that a relative path in an environment variable or a profile
   * cannot resolve into a workspace.
   */
  isolateWorkingDirectory?: boolean;
}

/**
 * Starts a worker process and makes RPC calls to it. Every call ends in a result, an error or a
 * `CancelledError`.
 */
export class WorkerSupervisor {
  isAlive = true;
  private readonly workerProcess: OwnedProcess;
  private readonly rpc = createRpc<WorkerMethods>({}, (message) => this.workerProcess.child.send(message));

  constructor(
    onEvent: (event: WorkerEvent) => void,
    env: NodeJS.ProcessEnv = {},
    { onFetched, isolateWorkingDirectory }: WorkerProcessOptions = {},
  ) {
    // This process owns the worker's temporary directory, so that the directory is removed even if the worker
    // crashes.
    const temporaryDirectory = createTemporaryDirectory();
    const meter =
      onFetched && new FetchMeter(path.join(temporaryDirectory.path, 'downloadTotals'), onFetched);
    this.workerProcess = startNode('worker.js', NODE_FLAGS, {
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      cwd: isolateWorkingDirectory ? temporaryDirectory.path : undefined,
      env: { ...env, INPUTFORMAT_SCRATCH: temporaryDirectory.path, [METER_VARIABLE]: meter?.directory },
    });
    const { child } = this.workerProcess;
    const workerResources = new ChildResourceTracker();
    child.on('message', (message: WorkerMessage) => {
      if ('resourceId' in message) return workerResources.applyReport(message);
      // Handle each message in its own event loop iteration, so that its promise callbacks run before the
      // next message.
      setImmediate(() => {
        if (!this.isAlive) return;
        if ('event' in message) onEvent(message.event);
        else this.rpc.receive(message.rpc);
      });
    });
    const handleExit = (cause: unknown): void => {
      workerResources.removeAllResources();
      meter?.close();
      temporaryDirectory.remove();
      const error = new InputError(t('The worker process exited unexpectedly: {0}.', String(cause)), {
        remedy: t('Refresh the preview.'),
      });
      // Defer, so that the replies that have already arrived are handled first.
      setImmediate(() => {
        if (this.isAlive) onEvent({ type: 'ended', failure: toFailure(error) });
        this.close(error);
      });
    };
    // Use `close`, not `exit`: only `close` is emitted after the worker's last resource reports have arrived.
    child.once('close', (code, signal) => handleExit(signal ?? code)).on('error', handleExit);
  }

  call<Name extends keyof WorkerMethods>(
    method: Name,
    ...args: Parameters<WorkerMethods[Name]>
  ): Promise<Awaited<ReturnType<WorkerMethods[Name]>>> {
    if (!this.isAlive) return Promise.reject(new CancelledError());
    return this.rpc.call(method, ...(args as never));
  }

  private close(reason: Error): void {
    this.isAlive = false;
    this.rpc.close(reason);
  }

  dispose(): void {
    this.close(new CancelledError());
    this.workerProcess.kill();
  }
}
