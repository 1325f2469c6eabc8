// A pool worker runs work units sequentially, and sends their results through a bounded number of slots.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Job } from '../../../common/data/job';
import { CancelledError } from '../../../common/errors';
import type { FileAccessOptions } from '../../../runtimes/builtin/files/environment';
import { PartReader } from '../../../runtimes/builtin/part-reader';
import type { PartOpener } from '../continue-on-error';
import { type WorkUnitResult, WorkUnitRunner, type ScanWorkSpec } from './unit-runner';
import { type PackedWorkUnit, unpackWorkUnit } from './work-units';

export const SLOT_BYTES = 512 * 1024;
/** The interval at which the worker yields to the event loop, to receive work units and released slots. */
const YIELD_INTERVAL_MS = 2;

/** The serializable data that a worker needs to read a built-in format. */
export interface PoolWorkerData {
  job: Job;
  fileAccess: FileAccessOptions;
  packsFiles: boolean;
  work: ScanWorkSpec;
  /** The shared memory for the worker's slots. Pages that are never written use no physical memory. */
  memory: SharedArrayBuffer;
  /** A shared counter of the bytes that all workers have read. */
  progress: BigInt64Array;
}

/**
 * The `slot` of a `progress` result. The pool keeps only the latest progress result, so progress results need
 * no backpressure.
 */
const NO_SLOT = -1;

/**
 * Each message occupies a slot until the pool releases it, which bounds the backlog. Only `output` results
 * store data in their slot.
 */
export interface PoolWorkerMessage {
  slot: number;
  result: Exclude<WorkUnitResult, { type: 'output' | 'pause' }> | { type: 'output'; length: number };
}

/** Returns the opener for the splits of a work unit. */
export type PartOpenerFactory = (unit: PackedWorkUnit) => PartOpener;

export function createBuiltinPartOpenerFactory({
  job,
  fileAccess,
  packsFiles,
}: PoolWorkerData): PartOpenerFactory {
  const partReader = new PartReader(job, fileAccess, packsFiles);
  return (unit) => {
    const splits = unpackWorkUnit(unit);
    partReader.setExpectedFiles(unit.files);
    return {
      openReader: (split, parts = splits[split - unit.firstSplit]) => partReader.openReader(split, parts),
      getSplits: (split) => Promise.resolve([{ parts: splits[split - unit.firstSplit], hosts: [] }]),
    };
  };
}

export class PoolWorker {
  private readonly runner: WorkUnitRunner;
  private readonly slotBuffer: Buffer;
  /** A stack of free slots. Reusing the most recently released slot minimizes the memory that is touched. */
  private readonly freeSlots: number[];
  private onSlotReleased?: () => void;
  private currentSlot?: { slot: number; length: number };
  private queueTail = Promise.resolve();
  private isClosed = false;

  constructor(
    private readonly data: PoolWorkerData,
    private readonly createOpener: PartOpenerFactory,
    private readonly sendMessage: (message: PoolWorkerMessage) => void,
  ) {
    this.runner = new WorkUnitRunner(data.work);
    this.slotBuffer = Buffer.from(data.memory);
    this.freeSlots = Array.from({ length: this.slotBuffer.length / SLOT_BYTES }, (_, slot) => slot).reverse();
  }

  /**
   * Queues `unit`. Read failures are reported as results, so the promise rejects only on an internal error or
   * after `close()`.
   */
  add(unit: PackedWorkUnit): Promise<void> {
    this.queueTail = this.queueTail.then(() => this.runUnit(unit));
    return this.queueTail;
  }

  releaseSlot(slot: number): void {
    this.freeSlots.push(slot);
    this.onSlotReleased?.();
  }

  close(): void {
    this.isClosed = true;
    this.onSlotReleased?.();
  }

  private async acquireSlot(): Promise<number> {
    while (this.freeSlots.length === 0 && !this.isClosed) {
      await new Promise<void>((resolve) => {
        this.onSlotReleased = resolve;
      });
    }
    if (this.isClosed) throw new CancelledError();
    return this.freeSlots.pop()!;
  }

  private flushSlot(): void {
    if (this.currentSlot)
      this.sendMessage({
        slot: this.currentSlot.slot,
        result: { type: 'output', length: this.currentSlot.length },
      });
    this.currentSlot = undefined;
  }

  private async writeOutput(chunk: Uint8Array): Promise<void> {
    for (let writtenBytes = 0; writtenBytes < chunk.length;) {
      this.currentSlot ??= { slot: await this.acquireSlot(), length: 0 };
      const part = chunk.subarray(writtenBytes, writtenBytes + SLOT_BYTES - this.currentSlot.length);
      const bufferOffset = this.currentSlot.slot * SLOT_BYTES + this.currentSlot.length;
      // `fill()` is faster than `set()`, which copies into shared memory byte by byte.
      this.slotBuffer.fill(part, bufferOffset, bufferOffset + part.length);
      this.currentSlot.length += part.length;
      writtenBytes += part.length;
      if (this.currentSlot.length === SLOT_BYTES) this.flushSlot();
      // Yield to receive released slots. Otherwise a large record would fill every slot before any is reused.
      if (writtenBytes > SLOT_BYTES) await nextTurn();
    }
  }

  private async runUnit(unit: PackedWorkUnit): Promise<void> {
    let [bytesRead, reportedBytes] = [0, 0];
    const unitBytes = unit.parts.reduce((sum, value, index) => sum + (index % 4 === 3 ? value : 0), 0);
    // Cap the progress at the work unit's size, because read-ahead can be many times the size of a small
    // split.
    const onRead = (bytes: number): void => {
      bytesRead = Math.min(unitBytes, bytesRead + bytes);
    };
    let lastYieldTime = -Infinity;
    for await (const result of this.runner.run({ ...unit, opener: this.createOpener(unit), onRead })) {
      if (result.type === 'output') {
        await this.writeOutput(typeof result.chunk === 'string' ? Buffer.from(result.chunk) : result.chunk);
      } else if (result.type === 'progress') {
        this.sendMessage({ slot: NO_SLOT, result });
      } else if (result.type !== 'pause') {
        this.flushSlot();
        this.sendMessage({ slot: await this.acquireSlot(), result });
      }
      if (result.type !== 'summary' && performance.now() - lastYieldTime < YIELD_INTERVAL_MS) continue;
      Atomics.add(this.data.progress, 0, BigInt(bytesRead - reportedBytes));
      reportedBytes = bytesRead;
      await nextTurn();
      lastYieldTime = performance.now();
      if (this.isClosed) throw new CancelledError();
    }
  }
}
