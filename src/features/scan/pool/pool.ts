// Dispatches work units to workers, and returns their results in order.
import { getCodec } from '../../../engine/codecs/registry';
import type { WorkUnitResult } from './unit-runner';
import { getSplitLength, type PackedWorkUnit, WORK_UNIT_BYTES, type WorkUnit } from './work-units';
import { SLOT_BYTES, type PoolWorkerData, type PoolWorkerMessage } from './worker';
import type { WorkerHandle, WorkerLauncher } from './worker-launchers';

/**
 * The maximum size of the output that all workers together can buffer while earlier work units are consumed.
 */
const MAX_BUFFERED_BYTES = 64 * 2 ** 20;
/** The maximum number of running or unconsumed work units per worker. */
const MAX_PENDING_UNITS_PER_WORKER = 6;
const TICK_INTERVAL_MS = 200;

interface PoolWorkerState {
  handle: WorkerHandle;
  memory: SharedArrayBuffer;
  /** The worker's unfinished work units. */
  activeUnits: PendingUnit[];
  /**
   * The maximum length of `activeUnits`. A worker thread needs its next unit queued in advance, because the
   * dispatching thread may be busy.
   */
  queueDepth: number;
  isReady: boolean;
  error?: Error;
}

interface PendingUnit {
  unit: WorkUnit;
  worker: PoolWorkerState;
  messages: PoolWorkerMessage[];
  /** The latest progress result that has not been yielded. */
  progress?: WorkUnitResult;
}

/**
 * Returns whether another work unit can be queued behind this unit. A unit is not queued behind a large unit,
 * because a different worker would become idle sooner.
 */
const isSmallUnit = ({ splits, subSplit }: WorkUnit): boolean =>
  subSplit !== undefined ||
  splits.length > 1 ||
  (getSplitLength(splits[0]) <= WORK_UNIT_BYTES && !getCodec(splits[0].parts[0]?.path ?? ''));

export class WorkerPool {
  private readonly workers: PoolWorkerState[] = [];
  private readonly pendingUnits: PendingUnit[] = [];
  private notifyWaiter?: () => void;
  private isDispatching = false;
  private isExhausted = false;
  private error?: Error;
  private isClosed = false;
  private readonly tickTimer = setInterval(() => this.notifyWaiter?.(), TICK_INTERVAL_MS).unref();

  constructor(
    private readonly units: AsyncIterator<WorkUnit, void>,
    private readonly packWorkUnit: (unit: WorkUnit) => PackedWorkUnit,
    private readonly workerData: Omit<PoolWorkerData, 'memory'>,
    private readonly workerCount: number,
  ) {}

  /** Whether work units remain that have not been dispatched. */
  get hasUndispatchedUnits(): boolean {
    return !this.isExhausted && !this.isClosed;
  }

  addWorker(launchWorker: WorkerLauncher, queueDepth: number): void {
    const memory = new SharedArrayBuffer(
      SLOT_BYTES * Math.floor(MAX_BUFFERED_BYTES / SLOT_BYTES / this.workerCount),
    );
    const onStateChange = (): void => {
      void this.dispatchUnits();
      this.notifyWaiter?.();
    };
    const handle = launchWorker(
      { ...this.workerData, memory },
      {
        onReady: () => {
          worker.isReady = true;
          onStateChange();
        },
        onMessage: (message) => {
          if (message.result.type === 'progress') worker.activeUnits[0].progress = message.result;
          else worker.activeUnits[0].messages.push(message);
          if (message.result.type === 'summary') worker.activeUnits.shift();
          onStateChange();
        },
        onError: (error) => {
          worker.isReady = false;
          worker.error ??= error as Error;
          onStateChange();
        },
      },
    );
    const worker: PoolWorkerState = { handle, memory, activeUnits: [], queueDepth, isReady: false };
    this.workers.push(worker);
  }

  private findLeastLoadedWorker(): PoolWorkerState | undefined {
    if (
      !this.hasUndispatchedUnits ||
      this.pendingUnits.length >= MAX_PENDING_UNITS_PER_WORKER * this.workerCount
    )
      return undefined;
    const availableWorkers = this.workers.filter(
      ({ isReady, activeUnits, queueDepth }) =>
        isReady && activeUnits.length < (activeUnits.every(({ unit }) => isSmallUnit(unit)) ? queueDepth : 1),
    );
    return availableWorkers.sort((a, b) => a.activeUnits.length - b.activeUnits.length).at(0);
  }

  private async dispatchUnits(): Promise<void> {
    if (this.isDispatching) return;
    this.isDispatching = true;
    try {
      for (let worker = this.findLeastLoadedWorker(); worker; worker = this.findLeastLoadedWorker()) {
        const { done, value: unit } = await this.units.next();
        this.isExhausted = done === true;
        if (!unit || this.isClosed) break;
        const pendingUnit: PendingUnit = { unit, worker, messages: [] };
        this.pendingUnits.push(pendingUnit);
        worker.activeUnits.push(pendingUnit);
        worker.handle.add(this.packWorkUnit(unit));
      }
    } catch (error) {
      this.isExhausted = true;
      this.error = error as Error;
    }
    this.isDispatching = false;
    this.notifyWaiter?.();
  }

  private waitForChange(): Promise<void> {
    return new Promise((resolve) => {
      this.notifyWaiter = resolve;
    });
  }

  private async *readResults(pendingUnit: PendingUnit): AsyncGenerator<WorkUnitResult> {
    const { worker, messages } = pendingUnit;
    for (;;) {
      const message = messages.shift();
      if (!message) {
        if (worker.error) throw worker.error;
        const { progress } = pendingUnit;
        pendingUnit.progress = undefined;
        yield progress ?? { type: 'pause' };
        if (messages.length === 0 && !worker.error) await this.waitForChange();
        continue;
      }
      const { slot, result } = message;
      yield result.type === 'output'
        ? { type: 'output', chunk: new Uint8Array(worker.memory, slot * SLOT_BYTES, result.length) }
        : result;
      worker.handle.releaseSlot(slot);
      if (result.type === 'summary') return;
    }
  }

  /**
   * Yields each work unit with its results, in order. The caller must consume all results of a unit before
   * requesting the next unit.
   */
  async *readUnitsInOrder(): AsyncGenerator<[WorkUnit, AsyncGenerator<WorkUnitResult>]> {
    for (;;) {
      const pendingUnit = this.pendingUnits.at(0);
      if (pendingUnit) {
        yield [pendingUnit.unit, this.readResults(pendingUnit)];
        this.pendingUnits.shift();
        void this.dispatchUnits();
      } else if (this.error) {
        throw this.error;
      } else if (this.isExhausted) {
        return;
      } else {
        await this.waitForChange();
      }
    }
  }

  close(): void {
    this.isClosed = true;
    clearInterval(this.tickTimer);
    for (const { handle } of this.workers) handle.close();
  }
}
