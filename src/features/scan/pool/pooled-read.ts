// Reads a job on up to `getWorkerCount()` workers, with the same results as a sequential read.
import { type FileVersion, type SplitPart, sumFileLengths } from '../../../common/data/splits';
import { getScheme } from '../../../engine/fs/path';
import { isRowFormat } from '../../../engine/registry/formats';
import { getPlanner } from '../../../engine/registry/planners';
import type { PlannedJob } from '../../../runtimes/contract/runtime';
import { getRuntimeKind } from '../../../runtimes/create-runtime';
import type { RecordEncoder } from '../../export/encoders/encoder';
import type { PartOpener } from '../continue-on-error';
import type { BatchListener } from '../split-reader';
import { ResultMerger, type ScanEvent } from './merger';
import { OpenFileRegistry } from './open-files';
import { WorkerPool } from './pool';
import { scheduleScaleOut } from './scale-out';
import { type WorkUnitResult, WorkUnitRunner, type ScanWorkSpec } from './unit-runner';
import { createWorkUnits, getSplitLength, packWorkUnit, type WorkUnit } from './work-units';
import {
  createInlineLauncher,
  createProcessLauncher,
  getWorkerCount,
  startThreadWorker,
} from './worker-launchers';

/** The number of small work units that can be queued for a worker thread. */
const THREAD_QUEUE_DEPTH = 3;

export interface ScanProgress {
  bytesRead: number;
  totalBytes: number;
}

export interface PoolContext {
  plannedJob: PlannedJob;
  listener?: BatchListener;
  /** Called for each result that the pool produces, so it must be fast. */
  onProgress?: (progress: ScanProgress) => void;
}

class ParallelScanCoordinator {
  private readonly progress = new BigInt64Array(new SharedArrayBuffer(8));
  private readonly isBuiltIn: boolean;
  private readonly runner: WorkUnitRunner;
  private readonly merger: ResultMerger;
  private inlineBytesRead = 0;
  private totalBytes = 0;

  constructor(
    private readonly context: PoolContext,
    private readonly range: [number, number],
    private readonly work: ScanWorkSpec,
    private readonly encoder: RecordEncoder | undefined,
  ) {
    this.isBuiltIn = getRuntimeKind(context.plannedJob.job) === 'engine';
    this.runner = new WorkUnitRunner(work, encoder);
    this.merger = new ResultMerger({
      listener: context.listener,
      onResult: () => context.onProgress?.({ bytesRead: this.bytesRead, totalBytes: this.totalBytes }),
      rereadRange: (split, part) => this.readSplitsInline(split, 1, [part]),
      isLimited: work.scope.limit !== undefined,
    });
  }

  private get encodesAllRecords(): boolean {
    return this.work.encoding !== undefined && !this.work.scope.search;
  }

  private get bytesRead(): number {
    return this.inlineBytesRead + Number(Atomics.load(this.progress, 0));
  }

  async *readEvents(): AsyncGenerator<ScanEvent, void> {
    const { plannedJob } = this.context;
    const { plan, job } = plannedJob;
    const [first, end] = this.range;
    const { skip, limit } = this.work.scope;
    if (end - first === 1) this.totalBytes = getSplitLength((await plannedJob.getSplits(first, 1, true))[0]);
    else
      this.totalBytes =
        (sumFileLengths(plan.task ?? plan.files) * (end - first)) / Math.max(1, plan.splitCount);
    // Read sequentially if `skip` or `limit` makes the scope depend on earlier records, or if the encoder
    // cannot be sent to a worker.
    if (this.encoder || skip !== undefined || limit !== undefined)
      return yield* this.merger.mergeResults(
        { firstSplit: first },
        this.readSplitsInline(first, end - first),
      );
    // Remote input uses one worker, so that the server does not receive requests from several workers at
    // once.
    const isLocal = plan.files.every(({ path }) => !getScheme(path));
    const workerCount = isLocal ? getWorkerCount(isRowFormat(job.format)) : 1;
    const units = createWorkUnits(plannedJob, this.range, {
      needsHosts: this.work.needsHosts,
      allowsSubSplits: this.isBuiltIn && workerCount > 1,
      hasOutput: this.encodesAllRecords,
      hasRows: isRowFormat(job.format),
    });
    const initialUnits = [await units.next(), await units.next()].flatMap(
      ({ value }) => (value as WorkUnit | undefined) ?? [],
    );
    const allUnits = (async function* (): AsyncGenerator<WorkUnit, void> {
      yield* initialUnits;
      yield* units;
    })();
    if (workerCount > 1 && initialUnits.length > 1)
      return yield* this.readUnitsInParallel(allUnits, workerCount);
    for await (const unit of allUnits)
      yield* this.merger.mergeResults(unit, this.readSplitsInline(unit.firstSplit, unit.splits.length));
  }

  private readSplitsInline(
    firstSplit: number,
    splitCount: number,
    parts?: SplitPart[],
  ): AsyncGenerator<WorkUnitResult> {
    const { plannedJob } = this.context;
    const onRead = (bytes: number): void => {
      this.inlineBytesRead += bytes;
    };
    const opener: PartOpener = {
      openReader: (split, requestedParts = parts) => plannedJob.openReader(split, requestedParts),
      getSplits: (...args) => plannedJob.getSplits(...args),
    };
    return this.runner.run({ opener, firstSplit, splitCount, isResumed: parts !== undefined, onRead });
  }

  private async *readUnitsInParallel(
    units: AsyncGenerator<WorkUnit, void>,
    workerCount: number,
  ): AsyncGenerator<ScanEvent, void> {
    const { plannedJob } = this.context;
    const { job, runtimeOptions, plan } = plannedJob;
    const { isBuiltIn, work, progress } = this;
    const fileLengths = new Map(plan.files.map(({ path, length }) => [path, length]));
    const getVersion = ({ path, length }: SplitPart): FileVersion | undefined =>
      plannedJob.getFileVersion?.(path, length < fileLengths.get(path)!);
    const isFirstUnit = ({ firstSplit, subSplit }: WorkUnit): boolean =>
      firstSplit === this.range[0] && subSplit?.isFirst !== false;
    const data = {
      job: { ...job, conf: { ...job.conf, ...plan.addedConf } },
      fileAccess: { snapshots: runtimeOptions.snapshots },
      packsFiles: getPlanner(plan).packsFiles,
      work,
      progress,
    };
    const openFiles = new OpenFileRegistry(runtimeOptions.snapshots);
    const pool = new WorkerPool(
      units,
      (unit) => packWorkUnit(unit, getVersion, !isFirstUnit(unit), openFiles.getDescriptor(unit)),
      data,
      workerCount,
    );
    const addRemainingWorkers = (): void => {
      const maxWorkers = isBuiltIn ? workerCount : Math.min(workerCount, this.range[1] - this.range[0]);
      for (let workerIndex = 1; workerIndex < maxWorkers && pool.hasUndispatchedUnits; workerIndex++) {
        if (isBuiltIn) pool.addWorker(startThreadWorker, THREAD_QUEUE_DEPTH);
        else pool.addWorker(createProcessLauncher(plannedJob), 1);
      }
    };
    const cancelScaleOut = scheduleScaleOut(
      {
        totalBytes: this.totalBytes,
        files: plan.files,
        encodesAllRecords: this.encodesAllRecords,
        hasRows: isRowFormat(job.format),
      },
      isBuiltIn ? 'thread' : 'process',
      () => this.bytesRead,
      addRemainingWorkers,
    );
    try {
      pool.addWorker(createInlineLauncher(isBuiltIn ? undefined : plannedJob), 1);
      for await (const [unit, results] of pool.readUnitsInOrder()) {
        yield* unit.subSplit
          ? this.merger.mergeSubSplit(unit, results)
          : this.merger.mergeResults(unit, results);
        if (unit.subSplit?.isLast) openFiles.release(unit.firstSplit);
      }
    } finally {
      cancelScaleOut();
      pool.close();
      openFiles.release();
    }
  }
}

/**
 * Runs `work` on the splits from `first` (inclusive) to `end` (exclusive). An `encoder` cannot be sent to
 * another thread, so with an `encoder` the work runs in the current thread.
 */
export function readSplitsOnPool(
  context: PoolContext,
  range: [first: number, end: number],
  work: ScanWorkSpec,
  encoder?: RecordEncoder,
): AsyncGenerator<ScanEvent, void> {
  const { packsFiles, runsUserCode } = getPlanner(context.plannedJob.plan);
  const readsUnreachedFiles = work.readsUnreachedFiles !== false && (packsFiles || runsUserCode);
  return new ParallelScanCoordinator(context, range, { ...work, readsUnreachedFiles }, encoder).readEvents();
}
