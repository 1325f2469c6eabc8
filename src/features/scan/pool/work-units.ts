// Partitions a job's splits into work units: runs of small splits, and sub-splits of large splits.
import {
  type FileVersion,
  type LocalFileReference,
  type SplitInfo,
  type SplitPart,
  sumFileLengths,
} from '../../../common/data/splits';
import type { PlannedJob } from '../../../runtimes/contract/runtime';

/**
 * The target byte size of a work unit, which is small enough to buffer a unit's output and to balance the
 * load across cores.
 */
export const WORK_UNIT_BYTES = 4 * 2 ** 20;
/** Work without output needs no buffering, so it uses larger sub-splits, which have less overhead. */
const MAX_SUB_SPLIT_BYTES = 8 * WORK_UNIT_BYTES;
const MIN_SUB_SPLIT_BYTES = WORK_UNIT_BYTES / 64;
const MAX_SPLITS_PER_UNIT = 256;

export interface WorkUnit {
  firstSplit: number;
  splits: SplitInfo[];
  /** Set if `splits` contains a single sub-split of `parentSplit`. */
  subSplit?: { parentSplit: SplitInfo; isFirst: boolean; isLast: boolean };
}

/**
 * A compact form of a work unit for sending to a thread. Cloning one object per split would cost more than
 * reading a small split.
 */
export interface PackedWorkUnit {
  firstSplit: number;
  splitCount: number;
  isResumed: boolean;
  files: LocalFileReference[];
  /**
   * Four numbers per part: the split index within the work unit, the index in `files`, the start offset and
   * the length.
   */
  parts: Float64Array;
  /** The byte range of the parent split, if the work unit is a sub-split. */
  parentRange?: SplitPart['of'];
}

export const getSplitLength = ({ parts }: SplitInfo): number =>
  parts.reduce((sum, { length }) => sum + length, 0);

export function packWorkUnit(
  { firstSplit, splits }: WorkUnit,
  getVersion: (part: SplitPart) => FileVersion | undefined,
  isResumed: boolean,
  descriptor?: number,
): PackedWorkUnit {
  const files: PackedWorkUnit['files'] = [];
  const partFields: number[] = [];
  for (const [index, { parts }] of splits.entries()) {
    for (const part of parts) {
      const { path, start, length } = part;
      if (files.at(-1)?.path !== path) files.push({ path, version: getVersion(part), descriptor });
      partFields.push(index, files.length - 1, start, length);
    }
  }
  return {
    firstSplit,
    splitCount: splits.length,
    isResumed,
    files,
    parts: Float64Array.from(partFields),
    parentRange: splits[0].parts.at(0)?.of,
  };
}

/** Returns the parts of each split in a packed work unit. */
export function unpackWorkUnit({ files, parts, parentRange }: PackedWorkUnit): SplitPart[][] {
  const splits: SplitPart[][] = [];
  for (let index = 0; index < parts.length; index += 4) {
    splits[parts[index]] ??= [];
    splits[parts[index]].push({
      path: files[parts[index + 1]].path,
      start: parts[index + 2],
      length: parts[index + 3],
      of: parentRange,
    });
  }
  return splits;
}

/**
 * Returns the sub-split size for `split` in bytes, or `Infinity` if its reader does not support sub-splits.
 */
async function chooseSubSplitSize(
  plannedJob: PlannedJob,
  split: number,
  defaultBytes: number,
  hasOutput: boolean,
): Promise<number> {
  const cursor = await plannedJob.openReader(split);
  await cursor.close();
  const { subSplitBounds } = cursor.openResult;
  if (!subSplitBounds) return Infinity;
  return Math.min(
    defaultBytes,
    Math.max(MIN_SUB_SPLIT_BYTES, (subSplitBounds.maxSubSplitBytes ?? defaultBytes) * (hasOutput ? 1 : 4)),
  );
}

function* createSubSplits(
  splitIndex: number,
  parentSplit: SplitInfo,
  subSplitBytes: number,
): Generator<WorkUnit> {
  const [{ path, start, length }] = parentSplit.parts;
  for (let offset = 0; offset < length; offset += subSplitBytes) {
    const part = {
      path,
      start: start + offset,
      length: Math.min(subSplitBytes, length - offset),
      of: { start, length },
    };
    yield {
      firstSplit: splitIndex,
      splits: [{ ...parentSplit, parts: [part] }],
      subSplit: { parentSplit, isFirst: offset === 0, isLast: offset + subSplitBytes >= length },
    };
  }
}

/**
 * Yields the work units for the splits from `first` (inclusive) to `end` (exclusive). A split is subdivided
 * only if `allowsSubSplits` is true and its built-in reader supports sub-splits.
 */
export async function* createWorkUnits(
  plannedJob: PlannedJob,
  [first, end]: [number, number],
  {
    allowsSubSplits,
    hasOutput,
    hasRows,
    needsHosts,
  }: { allowsSubSplits: boolean; hasOutput: boolean; hasRows: boolean; needsHosts?: boolean },
): AsyncGenerator<WorkUnit> {
  const { plan } = plannedJob;
  // Compressed input is slower to read than plain text, so even a small input is divided into several work
  // units.
  const maxUnitBytes = Math.min(
    WORK_UNIT_BYTES,
    Math.max(WORK_UNIT_BYTES / 16, sumFileLengths(plan.files) / 16),
  );
  const defaultSubSplitBytes = hasOutput
    ? WORK_UNIT_BYTES
    : Math.min(
        MAX_SUB_SPLIT_BYTES,
        WORK_UNIT_BYTES * (1 + Math.floor(sumFileLengths(plan.files) / 32 / WORK_UNIT_BYTES)),
      );
  let unit: WorkUnit = { firstSplit: first, splits: [] };
  let unitBytes = 0;
  for (let from = first; from < end; from += MAX_SPLITS_PER_UNIT) {
    for (const split of await plannedJob.getSplits(
      from,
      Math.min(MAX_SPLITS_PER_UNIT, end - from),
      !needsHosts,
    )) {
      const index = unit.firstSplit + unit.splits.length;
      // A split without file parts has an unknown cost, so it counts as a full work unit.
      const length = split.parts.length > 0 ? getSplitLength(split) : maxUnitBytes;
      if (
        unit.splits.length === MAX_SPLITS_PER_UNIT ||
        (unit.splits.length > 0 && unitBytes + length > maxUnitBytes)
      ) {
        yield unit;
        [unit, unitBytes] = [{ firstSplit: index, splits: [] }, 0];
      }
      const canSubdivide =
        allowsSubSplits &&
        split.parts.length === 1 &&
        length >= 2 * (hasRows ? 8 * MIN_SUB_SPLIT_BYTES : defaultSubSplitBytes);
      const subSplitBytes = canSubdivide
        ? await chooseSubSplitSize(plannedJob, index, defaultSubSplitBytes, hasOutput)
        : Infinity;
      if (length >= 2 * subSplitBytes) {
        if (unit.splits.length > 0) yield unit;
        yield* createSubSplits(index, split, subSplitBytes);
        unitBytes = 0;
        unit = { firstSplit: index + 1, splits: [] };
      } else {
        unit.splits.push(split);
        unitBytes += length;
      }
    }
  }
  if (unit.splits.length > 0) yield unit;
}
