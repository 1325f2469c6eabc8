import type { SplitMapSegment } from '../../common/data/preview';
import type { SplitPart } from '../../common/data/splits';
import { selectOwnedGroups } from '../../common/data/table';
import { type PagingContext, findSplitAtOffset } from './locate';

const MAX_SEGMENTS = 120;
/**
 * Sync points are found by scanning the file, so they are drawn only if the visible splits total at most this
 * many bytes.
 */
const MAX_SEARCHED_BYTES = 4 * 2 ** 20;
const MAX_OFFSETS_PER_PART = 200;
const MAX_PARTS = 600;

function getBlockBoundaries({ start, length }: SplitPart, blockSize: number): number[] {
  const boundaries: number[] = [];
  if (blockSize <= 0 || length / blockSize > MAX_OFFSETS_PER_PART) return boundaries;
  const firstBoundary = Math.max(1, Math.ceil(start / blockSize)) * blockSize;
  for (let boundary = firstBoundary; boundary < start + length; boundary += blockSize)
    boundaries.push(boundary);
  return boundaries;
}

/**
 * Returns the row groups that overlap `part`, clipped to its range. Adding `shift` converts a file offset to
 * an offset in the split.
 */
async function getSegmentRowGroups(
  paging: PagingContext,
  part: SplitPart,
  shift: number,
): Promise<SplitMapSegment['rowGroups']> {
  const overlappingGroups = await paging.inspections.getRowGroups(part);
  // A logged task has no neighboring splits that could own the other row groups, so omit the groups that
  // `part` does not own.
  const groups = paging.plan.task
    ? selectOwnedGroups(overlappingGroups, part.start, part.length)
    : overlappingGroups;
  const groupRanges: SplitMapSegment['rowGroups'] = [];
  for (const { start, length, ownershipOffset, rowCount } of groups.length <= MAX_OFFSETS_PER_PART
    ? groups
    : []) {
    const [from, to] = [Math.max(part.start, start), Math.min(part.start + part.length, start + length)];
    groupRanges.push({
      from: from + shift,
      to: to + shift,
      rowCount,
      ownerSplit: await findSplitAtOffset(paging, part.path, ownershipOffset),
    });
  }
  return groupRanges;
}

/**
 * Returns the split map's segments for the splits in [`first`, `first` + `count`). Above `MAX_SEGMENTS`
 * splits, each segment covers several splits.
 */
export async function buildSplitMap(
  paging: PagingContext,
  first: number,
  count: number,
): Promise<SplitMapSegment[]> {
  const { plannedJob, plan, counts, inspections } = paging;
  const end = Math.min(plan.splitCount, first + count);
  const stride = Math.ceil((end - first) / MAX_SEGMENTS);
  const segments: SplitMapSegment[] = [];
  for (let index = first; index < end; index += stride) {
    const [{ parts }] = await plannedJob.getSplits(index, 1, true);
    const segmentSplitCount = Math.min(stride, end - index);
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    segments.push({
      firstSplit: index,
      splitCount: segmentSplitCount,
      parts: parts.slice(0, stride > 1 ? 1 : Math.ceil(MAX_PARTS / (end - first))),
      length,
      maxRecordCount: counts.getMaxCount(index, segmentSplitCount),
      blockBoundaries: [],
      syncOffsets: [],
      rowGroups: [],
    });
  }
  if (stride > 1) return segments;

  const blockSizes = new Map(plan.files.map(({ path, blockSize }) => [path, blockSize]));
  const canScanForMarks = segments.reduce((sum, { length }) => sum + length, 0) <= MAX_SEARCHED_BYTES;
  // Row groups come from the footers, which are not fetched while `needsConsentForFooters` is true.
  const canReadFooters = inspections.hasRows && !paging.downloads.needsConsentForFooters;
  const inspectsAllParts = segments.reduce((sum, { parts }) => sum + parts.length, 0) <= MAX_SEGMENTS;
  for (const segment of segments) {
    let offsetInSplit = 0;
    for (const part of inspectsAllParts || segment.parts.length === 1 ? segment.parts : []) {
      const { path, start, length } = part;
      const shift = offsetInSplit - start;
      offsetInSplit += length;
      segment.blockBoundaries.push(
        ...getBlockBoundaries(part, blockSizes.get(path) ?? 0).map((boundary) => boundary + shift),
      );
      const inspection = canScanForMarks || canReadFooters ? await inspections.get(path) : undefined;
      if (!canScanForMarks && !inspection?.table?.rowGroups) continue;
      segment.rowGroups.push(...(await getSegmentRowGroups(paging, part, shift)));
      const marks =
        (!inspections.hasRows && (await inspection?.syncPoints?.listOffsets(start, length))) || [];
      if (marks.length <= MAX_OFFSETS_PER_PART)
        segment.syncOffsets.push(...marks.map((offset) => offset + shift));
    }
  }
  return segments;
}
