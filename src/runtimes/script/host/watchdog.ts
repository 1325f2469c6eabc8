import { Worker } from 'node:worker_threads';

const POLL_INTERVAL_MS = 100;
const STALL_HANDLER_KEY = 'inputformat.onStall';

// Indexes into the Int32Array that the main thread and the watchdog thread share.
const PROGRESS_FLAG_INDEX = 0;
const TIMEOUT_MS_INDEX = 1;
const HEARTBEAT_DUE_INDEX = 2;

/**
 * The watchdog thread's source. The thread uses the inspector, which is the only way to run code in a thread
 * that is stuck in a loop. The loop's frames are then on the stack.
 */
const WATCHDOG_THREAD_SOURCE = `
const cells = require('node:worker_threads').workerData;
let idleMs = 0;
setInterval(() => {
  const limit = Atomics.load(cells, ${TIMEOUT_MS_INDEX});
  idleMs = Atomics.exchange(cells, ${PROGRESS_FLAG_INDEX}, 0) || limit === 0 ? 0 : idleMs + ${POLL_INTERVAL_MS};
  Atomics.store(cells, ${HEARTBEAT_DUE_INDEX}, 1);
  if (limit === 0 || idleMs < limit) return;
  Atomics.store(cells, ${TIMEOUT_MS_INDEX}, 0);
  const session = new (require('node:inspector').Session)();
  session.connectToMainThread();
  session.post('Runtime.evaluate', { expression: 'globalThis[Symbol.for("${STALL_HANDLER_KEY}")]()' }, () => session.disconnect());
}, ${POLL_INTERVAL_MS});`;

/** Distinguishes a stalled main thread from a slow main thread, as Watchdog.java does. */
export class Watchdog {
  private readonly sharedState = new Int32Array(new SharedArrayBuffer(3 * Int32Array.BYTES_PER_ELEMENT));

  /**
   * `reportHeartbeat` calls `onHeartbeat` at most once per poll interval. `onStall` interrupts the code that
   * is running.
   */
  constructor(
    private readonly onHeartbeat: () => void,
    onStall: () => void,
  ) {
    Object.defineProperty(globalThis, Symbol.for(STALL_HANDLER_KEY), { value: onStall });
    // If the watchdog thread fails, the parent process still kills this process when it stops responding.
    new Worker(WATCHDOG_THREAD_SOURCE, { eval: true, workerData: this.sharedState, execArgv: [] })
      .on('error', () => undefined)
      .unref();
  }

  reportHeartbeat(): void {
    const { sharedState } = this;
    sharedState[PROGRESS_FLAG_INDEX] = 1;
    if (sharedState[HEARTBEAT_DUE_INDEX] === 0) return;
    sharedState[HEARTBEAT_DUE_INDEX] = 0;
    this.onHeartbeat();
  }

  /** Sets the time for which the main thread may make no progress; 0 disables the timeout. */
  setStallTimeout(timeoutMs: number): void {
    this.sharedState[PROGRESS_FLAG_INDEX] = 1;
    Atomics.store(this.sharedState, TIMEOUT_MS_INDEX, Math.min(2 ** 31 - 1, timeoutMs));
  }
}
