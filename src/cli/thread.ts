// Node handles signals only on the main thread, and only between event loop callbacks. A command that needs
// cleanup therefore reads in a worker thread.
import { once } from 'node:events';
import {
  MessageChannel,
  type MessagePort,
  receiveMessageOnPort,
  Worker,
  workerData,
} from 'node:worker_threads';
import { toError, toFailure } from '../common/errors';
import type { Failure } from '../common/failure';
import { getBundledPath } from '../platform/bundle';
import {
  cleanUpOnSignals,
  ChildResourceTracker,
  setResourceListener,
  type ResourceReport,
} from '../platform/cleanup';
import type { CliCommand } from './options';
import type { CliStreams } from './streams';

interface CommandThreadData extends Pick<
  CliStreams,
  'isOutputTerminal' | 'isErrorTerminal' | 'isOutputPiped'
> {
  command: CliCommand;
  port: MessagePort;
}

type CommandThreadMessage =
  ResourceReport | { out: Uint8Array | string } | { error: string } | { status: number };

/** The main thread's reply to an `out` message. Both fields are unset if the write succeeded. */
interface OutputWriteResult {
  code?: string;
  failure?: Failure;
}

/**
 * Runs `command` in a worker thread, and writes the thread's output to `streams`. Returns the exit status.
 */
export function runInThread(command: CliCommand, streams: CliStreams): Promise<number> {
  const { port1: port, port2 } = new MessageChannel();
  const threadResources = new ChildResourceTracker();
  const writeOutput = async (chunk: Uint8Array | string): Promise<OutputWriteResult> => {
    try {
      await streams.writeOutput(chunk);
      return {};
    } catch (error) {
      return { code: (error as NodeJS.ErrnoException).code, failure: toFailure(error) };
    }
  };
  return new Promise((resolve, reject) => {
    const handleMessage = (message: CommandThreadMessage): void => {
      if ('resourceId' in message) threadResources.applyReport(message);
      else if ('out' in message)
        void writeOutput(message.out).then((writeResult) => port.postMessage(writeResult));
      else if ('error' in message) streams.writeError(message.error);
      else resolve(message.status);
    };
    const drainMessages = (): void => {
      for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port))
        handleMessage(next.message as CommandThreadMessage);
    };
    cleanUpOnSignals(drainMessages);
    port.on('message', handleMessage);
    const threadData: CommandThreadData = {
      command,
      port: port2,
      isOutputTerminal: streams.isOutputTerminal,
      isOutputPiped: streams.isOutputPiped,
      isErrorTerminal: streams.isErrorTerminal,
    };
    new Worker(getBundledPath('cli.js'), { workerData: threadData, transferList: [port2], execArgv: [] })
      .on('error', reject)
      .on('exit', () => {
        drainMessages();
        reject(new Error('The command thread exited without returning an exit status.'));
      });
  });
}

/**
 * The worker thread's entry point: runs the command in `workerData`, and forwards its output and exit status
 * to the main thread.
 */
export async function serveCommand(
  runCommand: (command: CliCommand, streams: CliStreams) => Promise<number>,
): Promise<void> {
  const { command, port, ...terminalFlags } = workerData as CommandThreadData;
  const postMessage = (message: CommandThreadMessage, ...transfer: ArrayBuffer[]): void =>
    port.postMessage(message, transfer);
  setResourceListener(postMessage);
  const writeOutput = async (chunk: Uint8Array | string): Promise<void> => {
    // Copy the bytes, because posting a view would clone its entire underlying buffer.
    const copy = typeof chunk === 'string' ? new TextEncoder().encode(chunk) : new Uint8Array(chunk);
    postMessage({ out: copy }, copy.buffer);
    const [{ code, failure }] = (await once(port, 'message')) as [OutputWriteResult];
    if (failure) throw Object.assign(toError(failure), { code });
  };
  postMessage({
    status: await runCommand(command, {
      ...terminalFlags,
      writeOutput,
      writeError: (error) => postMessage({ error }),
    }),
  });
}
