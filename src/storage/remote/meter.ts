// Counts the bytes and requests that the stores fetch. Each fetch thread writes its totals to a separate
// file, which another process can read while the reader is blocked or after it has been killed.
import fs from 'node:fs';
import path from 'node:path';
import { isMainThread, threadId } from 'node:worker_threads';
import type { FetchTotals } from '../../common/data/preview';

/**
 * The environment variable with the directory of the totals files. Threads and reader processes inherit it.
 */
export const METER_VARIABLE = 'INPUTFORMAT_METER';
const POLL_INTERVAL_MS = 250;

/** The byte count, then the request count. */
const totals = new Float64Array(2);
/** The main thread downloads only jars, which are not counted as store traffic. */
let threadDirectory = isMainThread ? undefined : process.env[METER_VARIABLE];
let descriptor: number | undefined;

export function recordFetchIncrement(bytes: number, requests: number): void {
  if (!threadDirectory) return;
  totals[0] += bytes;
  totals[1] += requests;
  try {
    descriptor ??= fs.openSync(path.join(threadDirectory, `${process.pid}-${threadId}-${Date.now()}`), 'wx');
    fs.writeSync(descriptor, totals, 0, totals.byteLength, 0);
  } catch {
    // The directory is deleted when its meter is disposed, and a failure to write the totals must not fail a
    // read.
    threadDirectory = undefined;
  }
}

/** Polls the fetch totals that processes write to `directory`, and reports each increase. */
export class FetchMeter {
  private reportedTotals: FetchTotals = { bytes: 0, requestCount: 0 };
  private readonly timer = setInterval(() => this.reportIncrement(), POLL_INTERVAL_MS).unref();

  constructor(
    readonly directory: string,
    private readonly onFetched: (increment: FetchTotals) => void,
  ) {
    fs.mkdirSync(directory);
  }

  private readTotals(): FetchTotals {
    const sum = { bytes: 0, requestCount: 0 };
    for (const name of fs.readdirSync(this.directory)) {
      const content = fs.readFileSync(path.join(this.directory, name));
      if (content.length !== totals.byteLength) continue;
      const [bytes, requests] = new Float64Array(new Uint8Array(content).buffer);
      sum.bytes += bytes;
      sum.requestCount += requests;
    }
    return sum;
  }

  private reportIncrement(): void {
    let currentTotals: FetchTotals;
    try {
      currentTotals = this.readTotals();
    } catch {
      // The temporary files were deleted externally.
      return;
    }
    const increment = {
      bytes: currentTotals.bytes - this.reportedTotals.bytes,
      requestCount: currentTotals.requestCount - this.reportedTotals.requestCount,
    };
    this.reportedTotals = currentTotals;
    if (increment.bytes !== 0 || increment.requestCount !== 0) this.onFetched(increment);
  }

  close(): void {
    clearInterval(this.timer);
    this.reportIncrement();
  }
}
