// The request protocols of RecordReader cursors and Mapper cursors.
import type { ReaderBatch, RecordReadRequest } from '../../common/data/batch';
import type { RecordRun } from '../../common/data/records';
import type { SplitPart } from '../../common/data/splits';
import type { Failure } from '../../common/failure';
import type { MapperCallOutput, MapBatch, MapTaskOptions, MapRequest } from '../../common/mapreduce/map-task';
import { type JobRequest, unpackBatch } from './frames';
import type { JobHandle, ReaderProcess } from './reader-process';
import type { CursorProtocol } from './restartable-cursor';

export interface CursorContext {
  process: ReaderProcess;
  handle: JobHandle;
  /** The cursor's id in the process. */
  cursorId: number;
  splitIndex: number;
  /** Throws if a file of the split has changed since planning. */
  verifyInput: () => void;
  /** Returns `failure` with a more specific cause, if one can be diagnosed from the input or the store. */
  diagnoseFailure: (failure: Failure) => Promise<Failure>;
}

/** `parts`, if set, replaces the split's parts. `getParts` returns the parts that are actually read. */
export function createReaderProtocol(
  { process, handle, cursorId, splitIndex, verifyInput, diagnoseFailure }: CursorContext,
  parts: SplitPart[] | undefined,
  getParts: () => Promise<SplitPart[]>,
): CursorProtocol<RecordReadRequest, ReaderBatch> {
  // Every batch after a failure repeats that failure, so the diagnosis is cached.
  let explainedFailure: Promise<Failure> | undefined;
  const diagnoseFailureOnce = (failure: Failure): Promise<Failure> => {
    explainedFailure ??= diagnoseFailure(failure);
    return explainedFailure;
  };
  const requestBatch = async (request: JobRequest): Promise<ReaderBatch> => {
    const { header, payload } = await process.sendRequest<ReaderBatch>(handle, request);
    if (request.op !== 'close') verifyInput();
    const views = header.views?.map((view) => process.redactOutput(view));
    const failure = header.failure && (await diagnoseFailureOnce(process.translateFailure(header.failure)));
    return unpackBatch({ ...process.redactOutput(header), ...(views && { views }), failure }, payload);
  };
  return {
    open: () => requestBatch({ op: 'open', cursorId, splitIndex, parts }),
    read: (request) => requestBatch({ op: 'read', cursorId, ...request }),
    close: () => requestBatch({ op: 'close', cursorId }),
    createFinalBatch: (previous, failure) => ({
      count: 0,
      done: true,
      diagnostics: previous?.diagnostics ?? [],
      failure,
    }),
    async locateFailure(failure, recordIndex) {
      const part = (await getParts()).at(0);
      return diagnoseFailureOnce({
        path: part?.path,
        offset: part?.start,
        ...failure,
        split: splitIndex,
        record: recordIndex,
      });
    },
    canRetryAfterCrash: true,
  };
}

type MapResponse = MapBatch & { packed?: { count: number; runs: RecordRun[] } };

/**
 * The payload has three sections: each pair's record index as a float64, each pair's two end offsets as
 * int32, and the text of all pairs.
 */
function unpackMapBatch({ packed, ...batch }: MapResponse, payload: Buffer): MapBatch {
  if (!packed) return batch;
  const { count } = packed;
  const { buffer } = new Uint8Array(payload.subarray(0, 16 * count));
  const recordIndexes = new Float64Array(buffer, 0, count);
  const records = new Array<number>(count);
  for (let pairIndex = 0; pairIndex < count; pairIndex++) records[pairIndex] = recordIndexes[pairIndex];
  const ends = new Int32Array(buffer, 8 * count, 2 * count);
  return {
    ...batch,
    recordIndexes: records,
    pairs: { ...packed, fieldEnds: ends, bytes: payload.subarray(16 * count) },
  };
}

function translateMapBatchFailures(batch: MapBatch, process: ReaderProcess): MapBatch {
  const translateResultFailure = <Result extends MapperCallOutput | MapBatch>(result: Result): Result =>
    process.redactOutput(
      result.failure ? { ...result, failure: process.translateFailure(result.failure) } : result,
    );
  const { setup, cleanup, views, failures } = batch;
  return {
    ...translateResultFailure(batch),
    ...(setup && { setup: translateResultFailure(setup) }),
    ...(cleanup && { cleanup: translateResultFailure(cleanup) }),
    ...(views && { views: views.map(translateResultFailure) }),
    ...(failures && { failures: failures.map((failure) => process.translateFailure(failure)) }),
  };
}

export function createMapperProtocol(
  { process, handle, cursorId, splitIndex, verifyInput, diagnoseFailure }: CursorContext,
  options: MapTaskOptions,
): CursorProtocol<MapRequest, MapBatch> {
  return {
    async open() {
      await process.sendRequest(handle, { op: 'openMapper', cursorId, splitIndex, ...options });
      return { count: 0, done: false, counters: [] };
    },
    async read(request) {
      const { header, payload } = await process.sendRequest<MapResponse>(handle, {
        op: 'map',
        cursorId,
        ...request,
      });
      verifyInput();
      const batch = translateMapBatchFailures(unpackMapBatch(header, payload), process);
      const { failure } = batch;
      return failure && !failure.inMapper ? { ...batch, failure: await diagnoseFailure(failure) } : batch;
    },
    async close() {
      await process.sendRequest(handle, { op: 'closeMapper', cursorId });
      return { count: 0, done: true, counters: [] };
    },
    createFinalBatch: (previous, failure) => ({
      count: 0,
      done: true,
      counters: previous?.counters ?? [],
      failure,
    }),
    locateFailure: (failure) =>
      failure.inMapper
        ? { ...failure, split: splitIndex }
        : diagnoseFailure({ ...failure, split: splitIndex }),
    // Running a Mapper again would repeat its side effects.
    canRetryAfterCrash: false,
  };
}
