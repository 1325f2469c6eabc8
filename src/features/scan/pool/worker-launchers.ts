// Starts pool workers: in the current thread, in worker threads, or in additional processes for a custom
// reader.
import os from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import { Worker } from 'node:worker_threads';
import { getPlanner } from '../../../engine/registry/planners';
import { getBundledPath } from '../../../platform/bundle';
import { getTranslationFile } from '../../../platform/language';
import type { PlannedJob } from '../../../runtimes/contract/runtime';
import { createRuntime } from '../../../runtimes/create-runtime';
import type { PackedWorkUnit } from './work-units';
import {
  createBuiltinPartOpenerFactory,
  type PartOpenerFactory,
  PoolWorker,
  type PoolWorkerData,
  type PoolWorkerMessage,
} from './worker';

/** With more workers, the `inputformat` command would use over 300 MB of memory. */
const MAX_WORKERS = 4;
/**
 * Each worker of a row-based format holds one page per column. With more workers, the `inputformat` command
 * would use over 400 MB of memory.
 */
const MAX_ROW_WORKERS = 3;
/**
 * The maximum number of splits from a custom `getSplits()` that are compared with another process's splits.
 */
const MAX_COMPARED_SPLITS = 100_000;

export const getWorkerCount = (hasRows: boolean): number =>
  Math.min(
    hasRows ? MAX_ROW_WORKERS : MAX_WORKERS,
    Number(process.env.INPUTFORMAT_CORES) || os.availableParallelism(),
  );

/** The pool's interface to a worker, whether it runs inline, in a thread or in a process. */
export interface WorkerHandle {
  add(unit: PackedWorkUnit): void;
  releaseSlot(slot: number): void;
  close(): void;
}

export interface WorkerEvents {
  onReady(): void;
  onMessage(message: PoolWorkerMessage): void;
  /** Called when the worker fails. A failed worker processes no more work units. */
  onError(error: unknown): void;
}

export type WorkerLauncher = (data: PoolWorkerData, events: WorkerEvents) => WorkerHandle;

function startInlineWorker(
  data: PoolWorkerData,
  events: WorkerEvents,
  createOpener: PartOpenerFactory,
): WorkerHandle {
  const worker = new PoolWorker(data, createOpener, (message) => events.onMessage(message));
  return {
    add: (unit) => void worker.add(unit).catch((error: unknown) => events.onError(error)),
    releaseSlot: (slot) => worker.releaseSlot(slot),
    close: () => worker.close(),
  };
}

/**
 * Returns a launcher for a worker in the current thread. If `plannedJob` is undefined, the worker opens
 * built-in readers directly.
 */
export const createInlineLauncher =
  (plannedJob?: PlannedJob): WorkerLauncher =>
  (data, events) => {
    queueMicrotask(() => events.onReady());
    return startInlineWorker(
      data,
      events,
      plannedJob ? (): PlannedJob => plannedJob : createBuiltinPartOpenerFactory(data),
    );
  };

export const startThreadWorker: WorkerLauncher = (data, events) => {
  const thread = new Worker(getBundledPath('pool-thread.js'), {
    workerData: { data, language: getTranslationFile() },
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: 24 },
  });
  thread.on('message', (message: PoolWorkerMessage | 'ready') =>
    message === 'ready' ? events.onReady() : events.onMessage(message),
  );
  thread
    .on('error', (error) => events.onError(error))
    .on('exit', (code) => events.onError(new Error(`A reader thread exited with code ${code}`)));
  const postMessage = (message: unknown): void => thread.postMessage(message);
  return { add: postMessage, releaseSlot: postMessage, close: () => void thread.terminate() };
};

/**
 * Returns a launcher for a worker in a new process. The worker becomes ready only if it plans exactly the
 * same splits as `originalJob`.
 */
export const createProcessLauncher =
  (originalJob: PlannedJob): WorkerLauncher =>
  (data, events) => {
    const { job, plan, runtimeOptions } = originalJob;
    const runtimePromise = createRuntime(job, runtimeOptions, {
      onFileOperations: originalJob.runtime.hooks.onFileOperations,
    });
    let worker: WorkerHandle | undefined;
    const startWorker = async (): Promise<void> => {
      const plannedJob = await (await runtimePromise).planJob(job);
      const { splitCount, files } = plannedJob.plan;
      if (splitCount !== plan.splitCount || !isDeepStrictEqual(files, plan.files)) return;
      if (getPlanner(plan).runsUserCode) {
        if (splitCount > MAX_COMPARED_SPLITS) return;
        const [workerSplits, originalSplits] = [
          await plannedJob.getSplits(0, splitCount),
          await originalJob.getSplits(0, splitCount),
        ];
        if (
          !isDeepStrictEqual(workerSplits, originalSplits) ||
          workerSplits.some(({ parts }) => parts.length === 0)
        )
          return;
      }
      worker = startInlineWorker(data, events, () => plannedJob);
      events.onReady();
    };
    startWorker().catch((error: unknown) => events.onError(error));
    return {
      add: (unit) => worker?.add(unit),
      releaseSlot: (slot) => worker?.releaseSlot(slot),
      close(): void {
        worker?.close();
        runtimePromise.then(
          (runtime) => runtime.dispose(),
          () => undefined,
        );
      },
    };
  };
