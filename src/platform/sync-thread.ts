// Lets the synchronous engine delegate work to a thread, to wait for a server or to use a second core.
import {
  MessageChannel,
  type MessagePort,
  receiveMessageOnPort,
  Worker,
  workerData,
} from 'node:worker_threads';
import { t } from '@vscode/l10n';
import { InputError, toError, toFailure } from '../common/errors';
import type { Failure } from '../common/failure';
import { getBundledPath } from './bundle';
import { getTranslationFile, loadTranslationFile } from './language';
import { runWriteExempt } from './write-exemption';

interface SyncThreadData {
  port: MessagePort;
  /**
   * Carries no messages. The port closes when the thread exits for any reason, which the watcher thread
   * detects.
   */
  livenessPort: MessagePort;
  state: Int32Array;
  /** The translation file of the parent thread. */
  translationFile?: string;
}

interface ThreadResponse<Reply> {
  id: number;
  reply?: Reply;
  /** An `InputError`, converted because structured cloning would lose its class and details. */
  failure?: Failure;
  /** Any other error, as text. */
  error?: string;
}

// Indexes into the shared `state` array. The first element counts all events, so that one `Atomics.wait()`
// call wakes on any event.
const EVENT_COUNT_INDEX = 0;
const STARTED_INDEX = 1;
const WATCHED_INDEX = 2;
const ENDED_INDEX = 3;
const STATE_LENGTH = 4;

const WAIT_INTERVAL_MS = 100;
/**
 * The wait time after which a watcher thread is started. Most waits end before this delay, so usually no
 * watcher starts.
 */
const WATCHER_DELAY_MS = 1000;
/** The time after which a thread that has not started is treated as ended. */
const START_TIMEOUT_MS = 30_000;

/**
 * The source of the watcher thread. A blocked parent receives no `exit` event, and a thread that runs out of
 * memory cannot report its exit, so a third thread watches `livenessPort`.
 */
const WATCHER_SOURCE = `
const { livenessPort, state } = require('node:worker_threads').workerData;
livenessPort.on('message', () => {}).on('close', () => {
  Atomics.store(state, ${ENDED_INDEX}, 1);
  Atomics.add(state, ${EVENT_COUNT_INDEX}, 1);
  Atomics.notify(state, ${EVENT_COUNT_INDEX});
});
Atomics.store(state, ${WATCHED_INDEX}, 1);`;

let onWaiting: (() => void) | undefined;

/** Registers `listener`, which is called every `WAIT_INTERVAL_MS` during a long wait. */
export function setWaitListener(listener: () => void): void {
  onWaiting = listener;
}

/** One worker thread, from its start to its exit. */
class SyncThreadInstance {
  readonly port: MessagePort;
  private readonly state = new Int32Array(new SharedArrayBuffer(STATE_LENGTH * Int32Array.BYTES_PER_ELEMENT));
  /** The parent's end of the liveness channel, until it is transferred to the watcher thread. */
  private livenessPort?: MessagePort;

  constructor(script: string) {
    const [requestChannel, livenessChannel] = [new MessageChannel(), new MessageChannel()];
    this.port = requestChannel.port1;
    this.livenessPort = livenessChannel.port1;
    const threadData: SyncThreadData = {
      port: requestChannel.port2,
      livenessPort: livenessChannel.port2,
      state: this.state,
      translationFile: getTranslationFile(),
    };
    const worker = runWriteExempt(
      () =>
        new Worker(getBundledPath(script), {
          workerData: threadData,
          transferList: [threadData.port, threadData.livenessPort],
          execArgv: [],
        }),
    );
    // Without an `error` listener, an error in the worker would be thrown in this thread.
    worker.on('error', () => this.markEnded()).on('exit', () => this.markEnded());
    worker.unref();
  }

  get hasEnded(): boolean {
    return this.isFlagSet(ENDED_INDEX);
  }

  /** Blocks until `isDone` returns true or the thread has ended. */
  waitUntil(isDone: () => boolean): void {
    let waitedMs = 0;
    for (
      let eventCount = Atomics.load(this.state, EVENT_COUNT_INDEX);
      !isDone() && !this.hasEnded;
      eventCount = Atomics.load(this.state, EVENT_COUNT_INDEX)
    ) {
      if (Atomics.wait(this.state, EVENT_COUNT_INDEX, eventCount, WAIT_INTERVAL_MS) !== 'timed-out') continue;
      waitedMs += WAIT_INTERVAL_MS;
      onWaiting?.();
      if (waitedMs >= WATCHER_DELAY_MS) this.startWatcher();
      if (waitedMs > START_TIMEOUT_MS && !(this.isFlagSet(STARTED_INDEX) && this.isFlagSet(WATCHED_INDEX)))
        this.markEnded();
    }
  }

  private isFlagSet(stateIndex: number): boolean {
    return Atomics.load(this.state, stateIndex) !== 0;
  }

  private markEnded(): void {
    Atomics.store(this.state, ENDED_INDEX, 1);
  }

  private startWatcher(): void {
    const { livenessPort, state } = this;
    if (!livenessPort) return;
    this.livenessPort = undefined;
    try {
      const watcher = new Worker(WATCHER_SOURCE, {
        eval: true,
        workerData: { livenessPort, state },
        transferList: [livenessPort],
        execArgv: [],
      });
      watcher.on('error', () => this.markEnded()).unref();
    } catch {
      // A port that is already closed cannot be transferred, which means that the thread has ended.
      this.markEnded();
    }
  }
}

/**
 * Sends requests to a worker thread, and waits for the replies synchronously. Every wait ends in a reply or
 * an error. A thread that has ended is replaced at the next request.
 */
export class SyncThread<Request, Reply> {
  private thread: SyncThreadInstance;
  private readonly pendingRequests = new Map<
    number,
    { thread: SyncThreadInstance; response?: ThreadResponse<Reply> }
  >();
  private nextId = 0;

  /** `script` is a file in `dist` that calls `serveThread`. */
  constructor(private readonly script: string) {
    this.thread = new SyncThreadInstance(script);
  }

  /** Sends `request` and returns its id, which must be passed to `waitForResult()` or `discardResult()`. */
  postRequest(request: Request, transfer: ArrayBuffer[] = []): number {
    if (this.thread.hasEnded) this.thread = new SyncThreadInstance(this.script);
    this.thread.port.postMessage({ id: this.nextId, request }, transfer);
    this.pendingRequests.set(this.nextId, { thread: this.thread });
    return this.nextId++;
  }

  /** Returns whether the response to request `id` has arrived. */
  isReady(id: number): boolean {
    const { port } = this.pendingRequests.get(id)?.thread ?? this.thread;
    for (let portEntry = receiveMessageOnPort(port); portEntry; portEntry = receiveMessageOnPort(port)) {
      const response = portEntry.message as ThreadResponse<Reply>;
      const pendingRequest = this.pendingRequests.get(response.id);
      if (pendingRequest) pendingRequest.response = response;
    }
    return this.pendingRequests.get(id)?.response !== undefined;
  }

  waitForResult(id: number): Reply {
    const pendingRequest = this.pendingRequests.get(id);
    if (!pendingRequest)
      throw new Error(`Request ${id} to ${this.script} is unknown or was already discarded`);
    pendingRequest.thread.waitUntil(() => this.isReady(id));
    // The thread may have responded just before it ended.
    const response = this.isReady(id) ? pendingRequest.response : undefined;
    this.discardResult(id);
    if (!response) {
      throw new InputError(t('The thread {0} exited unexpectedly.', this.script), {
        remedy: t(
          'Try again. If the error recurs, check the available memory and reinstall InputFormat Preview.',
        ),
      });
    }
    if (response.failure) throw toError(response.failure);
    if (response.error !== undefined) throw new Error(response.error);
    return response.reply!;
  }

  discardResult(id: number): void {
    this.pendingRequests.delete(id);
  }
}

/**
 * The worker thread's entry point: serves requests with `handleRequest`. `getTransferList` returns the
 * buffers of a reply that can be transferred without a copy.
 */
export function serveThread<Request, Reply>(
  handleRequest: (request: Request) => Reply | Promise<Reply>,
  getTransferList: (reply: Reply) => ArrayBuffer[],
): void {
  const { port, state, translationFile } = workerData as SyncThreadData;
  loadTranslationFile(translationFile);
  const serveRequest = async (id: number, request: Request): Promise<void> => {
    try {
      const reply = await handleRequest(request);
      port.postMessage({ id, reply }, getTransferList(reply));
    } catch (error) {
      port.postMessage(
        error instanceof InputError ? { id, failure: toFailure(error) } : { id, error: String(error) },
      );
    }
    Atomics.add(state, EVENT_COUNT_INDEX, 1);
    Atomics.notify(state, EVENT_COUNT_INDEX);
  };
  port.on('message', ({ id, request }: { id: number; request: Request }) => void serveRequest(id, request));
  Atomics.store(state, STARTED_INDEX, 1);
}
