// Experiments for defects that make a reader start or end a record at the wrong offset.
import { MAX_BUCKET_RECORD_BYTES } from '../../../common/data/digest';
import { createRange } from '../probes';
import { findLowestOffset } from '../record-boundaries';
import { type BoundaryWindow, getLeadingText, isNumeric, type WindowRecord } from './boundary-window';

const MIN_BUFFER_BYTES = 64;
/**
 * The tolerance in bytes for a delimiter's length, and for a reader that seeks back from its split's start.
 */
const OFFSET_TOLERANCE = 4;
const MIN_TRUNCATED_RECORD_BYTES = 3;

type SplitReadFunction = (offset: number) => Promise<WindowRecord[] | undefined>;

/** Returns whether a split boundary at a record boundary leaves the adjacent record intact. */
async function isAdjacentRecordPreserved(
  window: BoundaryWindow,
  readAdjacentRecords: SplitReadFunction,
): Promise<boolean> {
  if (window.records.length < 2) return false;
  const recordBoundary = await window.findRecordBoundary(1);
  for (const offset of createRange(recordBoundary - 2, recordBoundary + 1).filter((candidate) =>
    window.containsOffset(candidate),
  )) {
    const [record] = (await readAdjacentRecords(offset)) ?? [];
    if (record && window.isExpectedRecord(record)) return true;
  }
  return false;
}

/**
 * Returns whether the record next to the split boundary is unexpected, and changes whenever the boundary
 * moves by one byte. `readAdjacentRecords` returns a split's records, nearest to the boundary first.
 */
async function isFragmentAtSplitBoundary(
  window: BoundaryWindow,
  readAdjacentRecords: SplitReadFunction,
): Promise<boolean> {
  const { splitBoundary } = window;
  if (await window.isSafeBoundary(splitBoundary)) return false;
  let fragmentIds: string[] = [];
  for (const offset of createRange(splitBoundary - 4, splitBoundary + 5).filter((candidate) =>
    window.containsOffset(candidate),
  )) {
    const [record] = (await readAdjacentRecords(offset)) ?? [];
    fragmentIds = record && !window.isExpectedRecord(record) ? [...fragmentIds, record.id] : [];
    // Require three distinct fragments: a false marker next to the split boundary produces at most two.
    if (new Set(fragmentIds.slice(-3)).size === 3)
      return isAdjacentRecordPreserved(window, readAdjacentRecords);
  }
  return false;
}

/**
 * Returns whether the reader throws for start offsets throughout the record at the split boundary, but not
 * for a start at a record boundary.
 */
async function throwsWithinRecord(window: BoundaryWindow): Promise<boolean> {
  const { splitBoundary, records } = window;
  const readFrom: SplitReadFunction = (start) => window.readSplit(start, window.end);
  const leftCount = (await window.readSplit(window.start, splitBoundary))?.length;
  if (!leftCount || records.length < 2 || (await readFrom(splitBoundary))) return false;
  const recordStart = await window.findRecordBoundary(leftCount - 1);
  const recordEnd = leftCount < records.length ? await window.findRecordBoundary(leftCount) : window.end;
  for (const start of [recordStart + 1, recordEnd - 3]) if (await readFrom(Math.max(1, start))) return false;
  return isAdjacentRecordPreserved(window, readFrom);
}

/**
 * Returns true if a split that starts within a record returns a fragment or throws, while a split that starts
 * at a record boundary does not.
 */
export async function detectMissingResync(window: BoundaryWindow): Promise<boolean> {
  return (
    (await isFragmentAtSplitBoundary(window, (offset) => window.readSplit(offset, window.end))) ||
    throwsWithinRecord(window)
  );
}

/**
 * Returns whether the split that ends at the boundary returns the expected records, except that its last
 * value is shorter. This detects a multi-line record that is truncated at a line end, which does not change
 * when the boundary moves by one byte.
 */
async function isLastValueTruncated(window: BoundaryWindow): Promise<boolean> {
  const records = (await window.readSplit(window.start, window.splitBoundary)) ?? [];
  const [actual, expected] = [records.at(-1), window.records.at(records.length - 1)];
  if (!actual || !expected || window.isExpectedRecord(actual)) return false;
  return (
    (isNumeric(actual.key) || actual.key === expected.key) &&
    actual.value.length < expected.value.length &&
    records.slice(0, -1).every(({ id }, index) => id === window.records[index].id)
  );
}

/**
 * Returns true if the record that spans the split boundary is truncated, or is lost until the split includes
 * all of its bytes.
 */
export async function detectUnfinishedRecord(window: BoundaryWindow): Promise<boolean> {
  const readBackwards: SplitReadFunction = async (offset) =>
    (await window.readSplit(window.start, offset))?.toReversed();
  if (await isFragmentAtSplitBoundary(window, readBackwards)) return true;
  if (await isLastValueTruncated(window)) return true;

  const result = await window.compareAtBoundary(window.splitBoundary);
  if (result?.lost !== 1 || result.duplicated + result.unexpected > 0) return false;
  const index = result.left.length;
  const offset = window.locateRecords()?.[index];
  if (offset === undefined || offset >= window.splitBoundary) return false;
  const { length } = getLeadingText(window.records[index]);
  return length >= MIN_TRUNCATED_RECORD_BYTES && (await window.findRecordBoundary(index)) >= offset + length;
}

/**
 * Returns true if splits with adjacent start offsets return the same unexpected record, that record begins
 * inside an expected record at the marker byte that all records share, and a split that starts after the
 * marker byte does not return that record.
 */
export async function detectFalseMarker(window: BoundaryWindow): Promise<boolean> {
  const { splitBoundary, records } = window;
  const [record] = (await window.readSplit(splitBoundary, window.end)) ?? [];
  const offsets = window.locateRecords();
  if (!record || window.isExpectedRecord(record) || !offsets) return false;
  const markerOffset = window.findText(getLeadingText(record), splitBoundary);
  if (markerOffset === undefined || offsets.includes(markerOffset)) return false;
  const index = offsets.findLastIndex((offset) => offset < markerOffset);
  if (index < 0) return false;
  const { key, value } = records[index];
  if (value.length < MAX_BUCKET_RECORD_BYTES && markerOffset > offsets[index] + key.length + value.length)
    return false;
  const isSharedByte = (shift: number): boolean => {
    const getByte = (offset: number): string => window.getText(offset + shift, offset + shift + 1);
    // The first record of the window may be partial, or have no byte before it.
    const recordOffsets = offsets.length > 1 ? offsets.slice(1) : offsets;
    return recordOffsets.every((offset) => getByte(offset) === getByte(markerOffset));
  };
  const isFirstRecordFrom = async (start: number): Promise<boolean> =>
    window.containsOffset(start) && (await window.readSplit(start, window.end))?.at(0)?.id === record.id;
  return (
    (isSharedByte(0) || isSharedByte(-1)) &&
    ((await isFirstRecordFrom(splitBoundary - 1)) || (await isFirstRecordFrom(splitBoundary + 1))) &&
    !(await isFirstRecordFrom(markerOffset + OFFSET_TOLERANCE))
  );
}

/** Returns the byte range of two or more overlapping occurrences of `delimiter` at the split boundary. */
function findOverlapAtBoundary(
  window: BoundaryWindow,
  delimiter: string,
): { start: number; end: number } | undefined {
  let overlap = { start: -1, end: -1 };
  let offset = window.findText(delimiter, window.start);
  for (; offset !== undefined; offset = window.findText(delimiter, offset + 1)) {
    overlap = { start: offset < overlap.end ? overlap.start : offset, end: offset + delimiter.length };
    const includesBoundary =
      overlap.start < window.splitBoundary && window.splitBoundary <= overlap.end + delimiter.length;
    if (includesBoundary && overlap.start < offset) return overlap;
  }
  return undefined;
}

/**
 * Returns true if the split boundary lies within overlapping delimiters and alters a record, while a boundary
 * before those delimiters is safe. Without a `configuredDelimiter`, the candidates are a blank line and a
 * doubled punctuation byte, if they separate the records.
 */
export async function detectDelimiterOverlap(
  window: BoundaryWindow,
  configuredDelimiter: string | undefined,
): Promise<boolean> {
  const { splitBoundary, records } = window;
  const isRecordSeparator = (delimiter: string): boolean =>
    window.getText(window.start).split(delimiter).length >= records.length &&
    !records.some(({ value }) => value.includes(delimiter));
  const doubledBytes = (window.getText(splitBoundary - 1, splitBoundary + 1).match(/[^\w ]/g) ?? []).map(
    (byte) => byte + byte,
  );
  const delimiters = configuredDelimiter
    ? [configuredDelimiter]
    : ['\r\n\r\n', ...doubledBytes].filter(isRecordSeparator);
  for (const delimiter of delimiters) {
    const overlap = findOverlapAtBoundary(window, delimiter);
    if (!overlap || !(await window.compareAtBoundary(splitBoundary))?.unexpected) continue;
    if (await window.isSafeBoundary(Math.max(window.start + 1, overlap.start - 1))) return true;
  }
  return false;
}

/**
 * Returns true if split boundaries in a long line fail exactly when the rest of the line is at least as long
 * as a typical buffer size.
 */
export async function detectBufferLimit(window: BoundaryWindow): Promise<boolean> {
  const { splitBoundary } = window;
  const lineEnd = window.findText('\n', splitBoundary) ?? window.end;
  const isSafeBoundary = (offset: number): Promise<boolean> => window.isSafeBoundary(offset);
  const nearLineEnd = lineEnd - 2 * OFFSET_TOLERANCE;
  if (lineEnd - splitBoundary < MIN_BUFFER_BYTES - OFFSET_TOLERANCE) return false;
  if ((await isSafeBoundary(splitBoundary)) || !(await isSafeBoundary(nearLineEnd))) return false;
  const firstSafeBoundary = await findLowestOffset(splitBoundary, nearLineEnd, isSafeBoundary);
  const remainingBytes = lineEnd - firstSafeBoundary;
  const isBufferSize = (size: number): boolean =>
    size >= MIN_BUFFER_BYTES && (Number.isInteger(Math.log2(size)) || size % 1000 === 0);
  if (
    !createRange(remainingBytes - OFFSET_TOLERANCE, remainingBytes + OFFSET_TOLERANCE + 1).some(isBufferSize)
  )
    return false;
  // Rules out a delimiter that is lost at a buffer refill, which makes only one split boundary fail.
  return !(await isSafeBoundary(firstSafeBoundary - 2 * OFFSET_TOLERANCE));
}
