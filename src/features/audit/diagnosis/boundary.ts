import type { Counterexample, FailingBoundary, AdjacentSplit } from '../../../common/data/audit';
import { MAX_BUCKET_RECORD_BYTES } from '../../../common/data/digest';
import type { Job } from '../../../common/data/job';
import type { PreviewRow } from '../../../common/data/preview';
import type { SplitPart } from '../../../common/data/splits';
import { InputError } from '../../../common/errors';
import { findBuiltinFormat } from '../../../engine/registry/formats';
import type { Runtime } from '../../../runtimes/contract/runtime';
import { getSplitBoundaryDetails } from '../../preview/boundary';
import { createPagingContext, type PagingContext, findSplitAtOffset } from '../../preview/locate';
import { scanJob } from '../../scan/scan-job';
import { decodeDisplayedRecord } from '../compare';

const CONTEXT_BYTES = 60;
const CONTEXT_RECORD_COUNT = 2;
const MAX_PRECEDING_SPLITS = 1024;

/**
 * A boundary that passed its probe. `probeResults` maps each probed offset of its file to whether it passed.
 */
interface SafeBoundary {
  boundary: FailingBoundary;
  probeResults: ReadonlyMap<number, boolean>;
}

/** Returns the indexes of the splits whose start may have caused the mismatch, most likely first. */
async function findCandidateSplits(
  paging: PagingContext,
  { place, failure }: Counterexample,
): Promise<number[]> {
  if (!place || 'fraction' in place) return [1];
  if ('byte' in place) return [await findSplitAtOffset(paging, place.path!, place.byte)];
  const { split, ordinal } = 'record' in place ? await paging.counts.locateRecord(place.record) : place;
  const isNearStart =
    ordinal === 0 ||
    failure?.kind === 'stopped' ||
    2 * ordinal < (await paging.counts.get(split)).recordCount;
  return isNearStart ? [split, split + 1, split - 1] : [split + 1, split];
}

function getBoundaryRecords(rows: PreviewRow[], splitIndex: number): NonNullable<AdjacentSplit['records']> {
  return rows.flatMap(({ record, ...row }) => {
    if (!record || row.split !== splitIndex) return [];
    const { key, value, range } = record;
    const text = decodeDisplayedRecord({
      key: key.bytes.slice(0, MAX_BUCKET_RECORD_BYTES),
      value: value.bytes.slice(0, MAX_BUCKET_RECORD_BYTES),
    });
    return { ...text, read: range && range.kind !== 'block' ? [range.start, range.end] : undefined };
  });
}

async function readBoundary(
  paging: PagingContext,
  job: Job,
  split: number,
  parts: [SplitPart, SplitPart],
  shouldReadRecords: boolean,
): Promise<FailingBoundary> {
  const { path, start: offset } = parts[1];
  const content = findBuiltinFormat(job.format)?.registration.fileFormat;
  const boundary = shouldReadRecords ? await getSplitBoundaryDetails(paging, split, 0, content) : undefined;
  const records = [
    boundary && getBoundaryRecords(boundary.rowsBefore, split - 1).slice(-CONTEXT_RECORD_COUNT),
    boundary && getBoundaryRecords(boundary.rowsAfter, split).slice(0, CONTEXT_RECORD_COUNT),
  ];
  const createSide = (index: number): AdjacentSplit => ({
    split: split - 1 + index,
    start: parts[index].start,
    length: parts[index].length,
    records: records[index],
  });
  const contextStart = Math.max(0, offset - CONTEXT_BYTES);
  const bytes = (
    await paging.plannedJob.inputFiles.readBytes(path, contextStart, offset - contextStart + CONTEXT_BYTES)
  ).toString('latin1');
  const areBytesDisplayable = !boundary || boundary.window !== undefined;
  return {
    path,
    offset,
    sides: [createSide(0), createSide(1)],
    bytes: areBytesDisplayable
      ? [bytes.slice(0, offset - contextStart), bytes.slice(offset - contextStart)]
      : undefined,
    // The explanation describes a built-in reader's behaviour, which a defective custom reader may not share.
    explanation: content && boundary ? boundary.explanation : [],
  };
}

/** Returns the index of the nearest split before `safeBoundary` whose start offset failed its probe. */
async function findPrecedingUnsafeSplit(
  { plannedJob }: PagingContext,
  { boundary: { path, sides }, probeResults }: SafeBoundary,
): Promise<number[]> {
  const firstIndex = Math.max(0, sides[1].split - MAX_PRECEDING_SPLITS);
  const splits = await plannedJob.getSplits(firstIndex, sides[1].split - firstIndex, true);
  const index = splits.findLastIndex(
    ({ parts }) => parts.at(0)?.path === path && probeResults.get(parts[0].start) === false,
  );
  return index < 0 ? [] : [firstIndex + index];
}

/**
 * Returns the split boundary at which `counterexample` first fails, or undefined if it cannot be located.
 * With `safeBoundary`, searches only the boundaries that precede it.
 */
export async function findFailingBoundary(
  runtime: Runtime,
  job: Job,
  counterexample: Counterexample,
  safeBoundary?: SafeBoundary,
): Promise<FailingBoundary | undefined> {
  try {
    using plannedJob = await runtime.planJob({ ...job, conf: { ...job.conf, ...counterexample.conf } });
    const paging = createPagingContext(scanJob(plannedJob));
    const candidates: [number, [SplitPart, SplitPart]][] = [];
    const splitIndexes = await (safeBoundary
      ? findPrecedingUnsafeSplit(paging, safeBoundary)
      : findCandidateSplits(paging, counterexample));
    for (const split of splitIndexes) {
      const [left, right] = split > 0 ? await plannedJob.getSplits(split - 1, 2) : [];
      if (left?.parts.length && right?.parts.length)
        candidates.push([split, [left.parts.at(-1)!, right.parts[0]]]);
    }
    const candidate = candidates.find(([, [, { start }]]) => start > 0) ?? candidates.at(0);
    return (
      candidate && (await readBoundary(paging, job, ...candidate, counterexample.failure?.kind !== 'stopped'))
    );
  } catch (error) {
    // Planning may throw under `counterexample.conf`. There are then no splits, and no boundary to locate.
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
