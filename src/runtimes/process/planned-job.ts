import type { Cursor } from '../../common/data/batch';
import type { RecordDigest, DigestRequest } from '../../common/data/digest';
import type { Job, RuntimeOptions } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import type { SplitInfo, SplitPart } from '../../common/data/splits';
import { toFailure } from '../../common/errors';
import type { Failure } from '../../common/failure';
import type { MapCursor, MapTaskOptions } from '../../common/mapreduce/map-task';
import { createNoMapperError } from '../contract/errors';
import { createInputFiles } from '../contract/file-inspection';
import type {
  FileListing,
  InputFiles,
  JobReader,
  PlannedJob,
  PlanOptions,
  Runtime,
  TestSources,
} from '../contract/runtime';
import { createMapperProtocol, createReaderProtocol, type CursorContext } from './cursor-protocols';
import { InputGuard } from './input-guard';
import { type JobHandle, PLAN_TIMEOUT_FACTOR, type ReaderProcess } from './reader-process';
import { RestartableCursor } from './restartable-cursor';

export function createProcessInputFiles(process: ReaderProcess, handle: JobHandle): InputFiles {
  return createInputFiles(handle.request.job, {
    listFiles: async (request) =>
      (
        await process.sendRequest<FileListing>(
          handle,
          { op: 'list', ...request },
          PLAN_TIMEOUT_FACTOR * process.timeoutMs,
        )
      ).header,
    readBytes: async (path, start, length) =>
      (await process.sendRequest(handle, { op: 'bytes', path, start, length })).payload,
  });
}

/** Returns a read failure of `plannedJob` with its cause, if one can be found. */
export type FailureDiagnoser = (failure: Failure, plannedJob: JobReader) => Promise<Failure>;

let nextCursorId = 0;

/** A job that is planned in another process. */
export class ProcessPlannedJob implements PlannedJob {
  readonly job: Job;
  readonly inputFiles: InputFiles;
  readonly runtimeOptions: RuntimeOptions;
  private readonly inputGuard: InputGuard;

  constructor(
    readonly runtime: Runtime,
    readonly options: PlanOptions,
    readonly plan: SplitPlan,
    private readonly process: ReaderProcess,
    private readonly handle: JobHandle,
    private readonly diagnoseFailure: FailureDiagnoser,
  ) {
    this.job = handle.request.job;
    this.runtimeOptions = { ...runtime.options, snapshots: handle.request.snapshots };
    this.inputFiles = createProcessInputFiles(process, handle);
    this.inputGuard = new InputGuard(plan.files, handle.request.snapshots);
  }

  async getSplits(firstIndex: number, count: number): Promise<SplitInfo[]> {
    return (await this.process.sendRequest<SplitInfo[]>(this.handle, { op: 'splits', firstIndex, count }))
      .header;
  }

  /** Returns an empty array if the split cannot be described. Opening the split then reports the error. */
  private async getParts(splitIndex: number): Promise<SplitPart[]> {
    return (await this.getSplits(splitIndex, 1).catch(() => [])).at(0)?.parts ?? [];
  }

  private async createCursorContext(
    splitIndex: number,
    getParts: () => Promise<SplitPart[]>,
  ): Promise<CursorContext> {
    return {
      process: this.process,
      handle: this.handle,
      cursorId: nextCursorId++,
      splitIndex,
      verifyInput: await this.inputGuard.createVerifier(getParts),
      diagnoseFailure: (failure) => this.diagnoseFailure(failure, this),
    };
  }

  async openReader(splitIndex: number, parts?: SplitPart[]): Promise<Cursor> {
    const getParts = async (): Promise<SplitPart[]> => parts ?? this.getParts(splitIndex);
    const context = await this.createCursorContext(splitIndex, getParts);
    return new RestartableCursor(this.handle, createReaderProtocol(context, parts, getParts)).open();
  }

  async openMapper(splitIndex: number, options: MapTaskOptions = {}): Promise<MapCursor> {
    if (this.plan.mapperClass === undefined) throw createNoMapperError();
    const context = await this.createCursorContext(splitIndex, () => this.getParts(splitIndex));
    return new RestartableCursor(this.handle, createMapperProtocol(context, options)).open();
  }

  async computeDigests(request: DigestRequest): Promise<RecordDigest[]> {
    const { process, handle } = this;
    const verifyInput = await this.inputGuard.createVerifier();
    try {
      const { header } = await process.sendRequest<RecordDigest[]>(handle, { op: 'digest', ...request });
      verifyInput();
      return header.map((digest) => ({
        ...digest,
        failure: digest.failure && process.translateFailure(digest.failure),
      }));
    } catch (error) {
      const failure = toFailure(error);
      if (failure.kind !== 'stopped') throw error;
      if (request.selections.length === 1)
        return [{ count: 0, sums: [], splitCount: 0, signature: 0, bytesRead: 0, failure }];
      // The results were lost with the process, so each selection is retried separately to find the selection
      // that fails.
      const digests: RecordDigest[] = [];
      for (const selection of request.selections) {
        digests.push(...(await this.computeDigests({ ...request, selections: [selection] })));
        if (digests.at(-1)!.failure) break;
      }
      return digests;
    }
  }

  async runTest(test: TestSources): Promise<Failure | undefined> {
    const { process, handle } = this;
    try {
      const timeoutMs = PLAN_TIMEOUT_FACTOR * process.timeoutMs;
      const { header } = await process.sendRequest<{ failure?: Failure }>(
        handle,
        { op: 'test', ...test },
        timeoutMs,
      );
      return header.failure && process.translateFailure(header.failure);
    } catch (error) {
      if (toFailure(error).kind === 'stopped') return toFailure(error);
      throw error;
    }
  }

  dispose(): void {
    this.handle.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
