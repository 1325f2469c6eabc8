import { LRUCache } from 'lru-cache';
import type { Cursor } from '../../common/data/batch';
import type { RecordDigest, DigestRequest } from '../../common/data/digest';
import type { Job, RuntimeOptions } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import type { FileVersion, SplitInfo, SplitPart } from '../../common/data/splits';
import type { MapCursor } from '../../common/mapreduce/map-task';
import type { FileStatus } from '../../engine/fs/file-system';
import { Checkpoints } from '../../engine/io/checkpoints';
import type { StreamMark } from '../../engine/io/input-stream';
import { CombineFileSplit, type SplitList } from '../../engine/mapreduce/split';
import { createNoMapperError } from '../contract/errors';
import { AbortableResource } from '../contract/abortable-resource';
import type { InputFiles, PlannedJob, PlanOptions, Runtime } from '../contract/runtime';
import { digestSelections } from './digests/compute-digests';
import { createBuiltinInputFiles } from './files/input-files';
import { PrefetchScheduler } from './files/prefetch-scheduler';
import { type ReadContext, runGuarded } from './loaded-format';
import { openCursor } from './open-cursor';
import type { RecordPacker } from './records/record-packer';
import { RECORDS_BETWEEN_CHECKPOINTS } from './records/record-sources';
import { SplitCursor } from './split-cursor';
import { describeSplit, getSplitParts, createSplitFromParts } from './split-info';

const MAX_CHECKPOINTS_PER_SPLIT = 128;
const MAX_SPLITS_WITH_CHECKPOINTS = 256;

interface PlanningResult {
  context: ReadContext;
  plan: SplitPlan;
  splits: SplitList;
  /** The files that the splits were computed from, in order. */
  files: FileStatus[];
  digestPacker: RecordPacker;
  onDispose(): void;
}

export class BuiltinPlannedJob extends AbortableResource implements PlannedJob {
  readonly job: Job;
  readonly plan: SplitPlan;
  readonly inputFiles: InputFiles;
  readonly runtimeOptions: RuntimeOptions;
  private readonly isCombined: boolean;
  private readonly prefetchScheduler: PrefetchScheduler;
  private readonly openCursors = new Set<Cursor>();
  private checkpointsBySplit?: LRUCache<number, Checkpoints<StreamMark>>;

  constructor(
    readonly runtime: Runtime,
    readonly options: PlanOptions,
    private readonly planningResult: PlanningResult,
  ) {
    super(options.signal);
    const { context, plan, splits, files } = planningResult;
    this.job = context.environment.job;
    this.plan = plan;
    this.runtimeOptions = { ...runtime.options };
    this.inputFiles = createBuiltinInputFiles(context.environment, context.sandbox, () =>
      this.throwIfDisposed(),
    );
    this.isCombined = Array.isArray(splits) && splits[0] instanceof CombineFileSplit;
    this.prefetchScheduler = new PrefetchScheduler(context, splits, files);
  }

  private runGuarded<Result>(action: () => Result): Promise<Result> {
    return new Promise((resolve) => {
      this.throwIfDisposed();
      resolve(runGuarded(this.planningResult.context.sandbox, action));
    });
  }

  getSplits(firstIndex: number, count: number, omitHosts = false): Promise<SplitInfo[]> {
    const { splits } = this.planningResult;
    const length = Math.max(0, Math.min(count, splits.length - firstIndex));
    return this.runGuarded(() =>
      Array.from({ length }, (_, offset) => {
        const split = splits.at(firstIndex + offset)!;
        return omitHosts ? { parts: getSplitParts(split), hosts: [] } : describeSplit(split);
      }),
    );
  }

  private getCheckpoints(splitIndex: number): Checkpoints<StreamMark> {
    this.checkpointsBySplit ??= new LRUCache({ max: MAX_SPLITS_WITH_CHECKPOINTS });
    const checkpoints =
      this.checkpointsBySplit.get(splitIndex) ??
      new Checkpoints<StreamMark>(RECORDS_BETWEEN_CHECKPOINTS, MAX_CHECKPOINTS_PER_SPLIT);
    this.checkpointsBySplit.set(splitIndex, checkpoints);
    return checkpoints;
  }

  async openReader(splitIndex: number, parts?: SplitPart[]): Promise<Cursor> {
    const { context, splits } = this.planningResult;
    const split = await this.runGuarded(() =>
      parts ? createSplitFromParts(parts, this.isCombined) : splits.at(splitIndex)!,
    );
    this.throwIfDisposed();
    if (!parts) this.prefetchScheduler.onOpenSplit(splitIndex, split);
    const getCheckpoints = parts ? undefined : (): Checkpoints<StreamMark> => this.getCheckpoints(splitIndex);
    const cursor: Cursor = await openCursor(
      new SplitCursor(context, split, splitIndex, getCheckpoints),
      context,
      {
        assertReadable: () => this.throwIfDisposed(),
        onClose: () => this.openCursors.delete(cursor),
      },
    );
    this.openCursors.add(cursor);
    return cursor;
  }

  openMapper(): Promise<MapCursor> {
    return Promise.reject(createNoMapperError());
  }

  async computeDigests(request: DigestRequest): Promise<RecordDigest[]> {
    this.throwIfDisposed();
    const { context, digestPacker } = this.planningResult;
    return digestSelections({ ...context, packer: digestPacker }, request, this.isCombined);
  }

  getFileVersion(path: string, isShared: boolean): FileVersion | undefined {
    const { environment, conf } = this.planningResult.context;
    return environment.getLocalFileSystem(conf).getVersion(path, isShared);
  }

  protected releaseResources(): void {
    for (const cursor of this.openCursors) void cursor.close();
    this.checkpointsBySplit?.clear();
    this.planningResult.onDispose();
  }
}
