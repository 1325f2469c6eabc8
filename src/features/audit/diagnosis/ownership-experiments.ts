// Experiments for defects that assign an intact record to no split, or to two splits.
import type { FailingBoundary, ReaderDefectName } from '../../../common/data/audit';
import { createRange } from '../probes';
import { type BoundaryWindow, isNumeric, type WindowRecord } from './boundary-window';

/** The maximum shift of a record boundary between two record ownership rules: the two bytes of CRLF. */
const MAX_OWNERSHIP_SHIFT_BYTES = 2;
const MIN_FAILING_HEADER_BOUNDARIES = 3;
/** Control measurements use at most this many records at the window's start. */
const MAX_CONTROL_RECORDS = 6;

const countExtraUtf16Bytes = (text: string): number =>
  text.length - Buffer.from(text, 'latin1').toString().length;
const countContinuationBytes = (text: string): number => text.match(/[\x80-\xbf]/g)?.length ?? 0;
const countCarriageReturns = (text: string): number => text.match(/\r(?=\n|$)/g)?.length ?? 0;

/**
 * Pairs each counting defect with a function that returns how many bytes of `text` the reader's position
 * would omit.
 */
const DRIFT_MODELS: [ReaderDefectName, (text: string) => number][] = [
  ['characters', countExtraUtf16Bytes],
  ['characters', countContinuationBytes],
  ['line-ends', countCarriageReturns],
  ['characters', (text) => countExtraUtf16Bytes(text) + countCarriageReturns(text)],
];

/**
 * Returns the number of bytes by which the reader's position at `record` lags in a split from `start`,
 * relative to a split that starts at `record`.
 */
async function measureDrift(
  window: BoundaryWindow,
  record: WindowRecord,
  start: number,
): Promise<{ textBefore: string; endDrift: number; keyDrift: number }> {
  const owningStart = await window.findOwningStart(record);
  // A split must end after its start, so a split from `owningStart` would measure an ownership disagreement
  // as drift.
  const canStartEarlier = !/[\r\x80-\xff]/.test(
    window.getText(owningStart - 2 * MAX_OWNERSHIP_SHIFT_BYTES, owningStart),
  );
  const nearStart = Math.max(start, canStartEarlier ? owningStart - MAX_OWNERSHIP_SHIFT_BYTES : owningStart);
  const getKey = async (splitStart: number): Promise<number> => {
    const { key = '' } = (await window.findRecordInSplit(record, splitStart, window.end)) ?? {};
    return isNumeric(key) ? Number(key) : NaN;
  };
  return {
    textBefore: window.getText(start, nearStart),
    endDrift: (await window.findOwningEnd(record, nearStart)) - (await window.findOwningEnd(record, start)),
    keyDrift: (await getKey(nearStart)) - (await getKey(start)),
  };
}

/**
 * Returns the defect of the model in `DRIFT_MODELS` that exactly predicts the position lag at every measured
 * record, if any.
 */
export async function findDriftDefect(window: BoundaryWindow): Promise<ReaderDefectName | undefined> {
  const { records } = window;
  if (!/[\x80-\xff]|\r\n/.test(window.getText(window.start))) return undefined;
  const leftCount = (await window.readSplit(window.start, window.splitBoundary))?.length ?? 0;
  const indexes = createRange(0, records.length);
  // A split that starts exactly at a record skips no partial record, which a reader may count differently.
  const firstIndex = indexes.find((index) => index > 0 && window.isUniqueRecord(records[index]));
  const origins: [start: number, index: number][] = window.start === 0 ? [[0, 0]] : [];
  if (firstIndex !== undefined) origins.push([await window.findOwningStart(records[firstIndex]), firstIndex]);
  for (const [start, originIndex] of origins) {
    const measurements: Awaited<ReturnType<typeof measureDrift>>[] = [];
    for (const index of new Set([originIndex + 1, originIndex + 2, leftCount - 1, leftCount]))
      if (index > originIndex && index < records.length && window.isUniqueRecord(records[index]))
        measurements.push(await measureDrift(window, records[index], start));
    for (const [defect, predictDrift] of DRIFT_MODELS) {
      const predictedDrifts = measurements.map(({ textBefore }) => predictDrift(textBefore));
      const matchesPrediction = (field: 'endDrift' | 'keyDrift'): boolean =>
        measurements.every((measurement, index) => measurement[field] === predictedDrifts[index]);
      if (
        predictedDrifts.some((drift) => drift > 0) &&
        (matchesPrediction('endDrift') || matchesPrediction('keyDrift'))
      )
        return defect;
    }
  }
  return undefined;
}

/**
 * Returns true if the first line is not returned as a record, and every split boundary, even at a record
 * boundary, loses one record.
 */
export async function detectHeaderSkip(window: BoundaryWindow): Promise<boolean> {
  if ((await window.readSplit(0, 1))?.length !== 0) return false;
  const recordBoundary = await window.findRecordBoundary(0);
  let failingBoundaryCount = 0;
  for (const offset of new Set([
    window.splitBoundary,
    ...createRange(recordBoundary - 1, recordBoundary + 3),
  ])) {
    if (!window.containsOffset(offset)) continue;
    const result = await window.compareAtBoundary(offset);
    if (!result) return false;
    const hasRecordAfterBoundary = result.left.length < window.records.length;
    if (!hasRecordAfterBoundary) continue;
    if (result.left.length + result.right.length !== window.records.length - 1) return false;
    failingBoundaryCount++;
  }
  return failingBoundaryCount >= MIN_FAILING_HEADER_BOUNDARIES;
}

/**
 * Returns the record count errors of the unsafe split boundaries near `recordBoundary`, joined by commas.
 * Returns undefined if there are none, or if they do not fit an ownership disagreement.
 */
async function measureBoundaryErrors(
  window: BoundaryWindow,
  recordBoundary: number,
): Promise<string | undefined> {
  const errors: number[] = [];
  for (const step of [-1, 1]) {
    for (
      let offset = step < 0 ? recordBoundary - 1 : recordBoundary;
      window.containsOffset(offset);
      offset += step
    ) {
      const result = await window.compareAtBoundary(offset);
      if (!result || result.unexpected > 0 || result.lost + result.duplicated > 1) return undefined;
      if (result.lost + result.duplicated === 0) break;
      if (errors.push(result.duplicated - result.lost) > MAX_OWNERSHIP_SHIFT_BYTES) return undefined;
    }
  }
  return errors.length > 0 ? errors.join() : undefined;
}

/**
 * Returns true if only the split boundaries at one record boundary fail, and the split boundaries at another
 * record boundary produce the same errors.
 */
export async function detectOwnershipDisagreement(window: BoundaryWindow): Promise<boolean> {
  const result = await window.compareAtBoundary(window.splitBoundary);
  if (!result || result.lost + result.duplicated !== 1) return false;
  const index = result.left.length - result.duplicated;
  const recordBoundary = await window.findRecordBoundary(index);
  if (Math.abs(recordBoundary - window.splitBoundary) > MAX_OWNERSHIP_SHIFT_BYTES) return false;
  const errors = await measureBoundaryErrors(window, recordBoundary);
  if (errors === undefined) return false;
  const controlIndexes = createRange(1, Math.min(window.records.length, MAX_CONTROL_RECORDS)).filter(
    (otherIndex) => otherIndex !== index,
  );
  for (const controlIndex of controlIndexes)
    if ((await measureBoundaryErrors(window, await window.findRecordBoundary(controlIndex))) === errors)
      return true;
  return controlIndexes.length === 0;
}

/**
 * Returns true if adjacent one-byte splits return a record that a long split with the same end offset does
 * not return.
 */
export async function detectEmptySplitOverrun(
  window: BoundaryWindow,
  { sides }: FailingBoundary,
): Promise<boolean> {
  for (const { start, length } of sides) {
    if (!window.containsOffset(start) || !window.containsOffset(start + length)) continue;
    const [record, ...otherRecords] = (await window.readSplit(start, start + length)) ?? [];
    if (!record || otherRecords.length > 0 || !window.isExpectedRecord(record)) continue;
    if (await window.findRecordInSplit(record, window.start, start + length)) continue;
    const isRecordReturnedAtOffset = async (offset: number): Promise<boolean> =>
      (await window.findRecordInSplit(record, offset, offset + 1)) !== undefined;
    if (
      (await isRecordReturnedAtOffset(start)) &&
      ((await isRecordReturnedAtOffset(start - 1)) || (await isRecordReturnedAtOffset(start + 1)))
    )
      return true;
  }
  return false;
}

/**
 * Returns true if a record is duplicated by exactly those split boundaries that lie in the filtered-out lines
 * before it.
 */
export async function detectFilterOverrun(window: BoundaryWindow): Promise<boolean> {
  const result = await window.compareAtBoundary(window.splitBoundary);
  if (result?.duplicated !== 1 || result.lost + result.unexpected > 0) return false;
  const record = result.left.at(-1);
  if (!record || !window.isUniqueRecord(record)) return false;
  const findLineStart = (offsets: number[]): number | undefined =>
    offsets.find((offset) => offset === 0 || window.getText(offset - 1, offset) === '\n');
  const [owningEnd, owningStart] = [
    await window.findOwningEnd(record, window.start),
    await window.findOwningStart(record),
  ];
  const [gapStart, gapEnd] = [
    findLineStart([owningEnd - 1, owningEnd]),
    findLineStart([owningStart + 1, owningStart]),
  ];
  if (gapStart === undefined || gapEnd === undefined) return false;
  const firstRejectedLine = window.getText(gapStart, gapEnd).trim().split(/\r?\n/)[0];
  if (
    firstRejectedLine === '' ||
    window.records.some(({ key, value }) => `${key} ${value}`.includes(firstRejectedLine))
  )
    return false;
  // If the records cannot be located, a safe split boundary elsewhere shows that the filtered-out lines are
  // not part of every record.
  if (window.locateRecords()) return true;
  for (const index of createRange(1, Math.min(window.records.length, MAX_CONTROL_RECORDS)))
    if (await window.isSafeBoundary(await window.findRecordBoundary(index))) return true;
  return false;
}
