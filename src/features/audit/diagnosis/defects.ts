// Identifies the defect that causes a counterexample, but only if an experiment with synthetic splits
// confirms it.
import type { Counterexample, FailingBoundary, ReaderDefectName } from '../../../common/data/audit';
import type { Job } from '../../../common/data/job';
import type { InputFile } from '../../../common/data/splits';
import { isSplittableName } from '../../../engine/codecs/registry';
import { createDetachedConfiguration } from '../../../engine/conf/configuration';
import { RECORD_DELIMITER } from '../../../engine/conf/keys';
import type { PlannedJob } from '../../../runtimes/contract/runtime';
import { hasSameValues } from '../compare';
import { computeDigest } from '../unsplit';
import { BoundaryWindow, ExperimentAbortedError, type WindowRecord } from './boundary-window';
import {
  detectBufferLimit,
  detectDelimiterOverlap,
  detectFalseMarker,
  detectMissingResync,
  detectUnfinishedRecord,
} from './framing-experiments';
import {
  detectOwnershipDisagreement,
  detectEmptySplitOverrun,
  detectFilterOverrun,
  detectHeaderSkip,
  findDriftDefect,
} from './ownership-experiments';

const NON_ASCII_SEARCH_BYTES = 2 ** 20;
/** Below this record count, a later split may be empty because it correctly skips every record. */
const MIN_RECORDS_FOR_EMPTY_SPLITS = 3;

export interface DiagnosedFile {
  file: InputFile;
  /** The mean record length in bytes. */
  recordBytes: number;
}

/** Returns true if the one-byte splits at both ends of the file each return the values of the entire file. */
async function detectSplitIgnored(plannedJob: PlannedJob, { path, length }: InputFile): Promise<boolean> {
  const lastByteDigest = await computeDigest(plannedJob, { parts: [{ path, start: length - 1, length: 1 }] });
  if (lastByteDigest.failure || lastByteDigest.count === 0) return false;
  for (const splitLength of [1, length]) {
    const digest = await computeDigest(plannedJob, { parts: [{ path, start: 0, length: splitLength }] });
    if (!hasSameValues(digest, lastByteDigest)) return false;
  }
  return true;
}

/**
 * Returns true if no split that omits the file's first byte returns an expected record, even from a record
 * boundary, and all such splits end with the same record. `window` must start at offset 0.
 */
async function detectStateDependency(window: BoundaryWindow): Promise<boolean> {
  if (window.records.length < 2) return false;
  const recordBoundary = await window.findRecordBoundary(1);
  const lastIds = new Set<string>();
  for (const start of new Set(
    [1, recordBoundary - 1, recordBoundary].filter((offset) => window.containsOffset(offset)),
  )) {
    const records = (await window.readSplit(start, window.end)) ?? [];
    if (records.some((record) => window.isExpectedRecord(record))) return false;
    if (records.length > 0) lastIds.add(records.at(-1)!.id);
  }
  return lastIds.size === 1 || (lastIds.size === 0 && window.records.length >= MIN_RECORDS_FOR_EMPTY_SPLITS);
}

/**
 * Returns true if the number in the key of the window's last record changes with the split's start offset.
 */
async function detectSplitRelativeKeys(window: BoundaryWindow): Promise<boolean> {
  const expected = window.records.at(-1);
  const stripNumbers = ({ key }: WindowRecord): string => key.replace(/-?\d+/g, '');
  for (const start of [window.splitBoundary, Math.ceil((window.start + window.splitBoundary) / 2)]) {
    const actual = (await window.readSplit(start, window.end))?.at(-1);
    if (!expected || actual?.valueHash !== expected.valueHash) return false;
    if (actual.key === expected.key || stripNumbers(actual) !== stripNumbers(expected)) return false;
  }
  return true;
}

/**
 * Returns the offset after the last non-ASCII byte of the split that ends at the boundary. Searches only the
 * last `NON_ASCII_SEARCH_BYTES` of that split.
 */
async function findLastNonAscii(
  plannedJob: PlannedJob,
  { path, offset, sides }: FailingBoundary,
): Promise<number | undefined> {
  const start = Math.max(sides[0].start, offset - NON_ASCII_SEARCH_BYTES);
  if (start >= offset) return undefined;
  const index = (await plannedJob.inputFiles.readBytes(path, start, offset - start)).findLastIndex(
    (byte) => byte >= 0x80,
  );
  return index < 0 ? undefined : start + index + 1;
}

async function runExperiments(
  plannedJob: PlannedJob,
  job: Job,
  { duplicated, onlyKeys }: Counterexample,
  splitBoundary: FailingBoundary,
  { file, recordBytes }: DiagnosedFile,
): Promise<ReaderDefectName | undefined> {
  const openWindow = (offset: number): Promise<BoundaryWindow> =>
    BoundaryWindow.open(plannedJob, file, offset, recordBytes);
  if (duplicated > 0 && (await detectSplitIgnored(plannedJob, file))) return 'whole-file';
  const window = await openWindow(splitBoundary.offset);
  if (onlyKeys && (await detectSplitRelativeKeys(window))) return (await findDriftDefect(window)) ?? 'keys';
  if (await detectStateDependency(window.start === 0 ? window : await openWindow(0))) return 'state';
  if (window.records.length === 0) return undefined;

  // The last multi-byte character that makes the reader's position drift may be before the start of `window`.
  const nonAsciiEnd = await findLastNonAscii(plannedJob, splitBoundary);
  const isOutsideWindow =
    nonAsciiEnd !== undefined && nonAsciiEnd < (window.start + splitBoundary.offset) / 2 && window.start > 0;
  const driftDefect =
    (await findDriftDefect(window)) ??
    (isOutsideWindow ? await findDriftDefect(await openWindow(nonAsciiEnd)) : undefined);
  if (driftDefect || !window.containsOffset(splitBoundary.offset)) return driftDefect;

  const delimiter = createDetachedConfiguration(job.conf).get(RECORD_DELIMITER);
  const experiments: [ReaderDefectName, () => Promise<boolean>][] = [
    ['overlap', () => detectDelimiterOverlap(window, delimiter && Buffer.from(delimiter).toString('latin1'))],
    ['header', () => detectHeaderSkip(window)],
    ['next', () => detectEmptySplitOverrun(window, splitBoundary)],
    ['edge', () => detectOwnershipDisagreement(window)],
    ['filter', () => detectFilterOverrun(window)],
    ['marker', () => detectFalseMarker(window)],
    ['buffer', () => detectBufferLimit(window)],
    ['no-resync', () => detectMissingResync(window)],
    ['unfinished', () => detectUnfinishedRecord(window)],
  ];
  for (const [defect, detectDefect] of experiments) if (await detectDefect()) return defect;
  return undefined;
}

/**
 * Returns the defect that an experiment confirms, if any. `diagnosedFile` is the file that contains the
 * counterexample's split boundary.
 */
export async function findConfirmedDefect(
  plannedJob: PlannedJob,
  job: Job,
  counterexample: Counterexample,
  diagnosedFile: DiagnosedFile | undefined,
): Promise<ReaderDefectName | undefined> {
  const { cut, failure } = counterexample;
  // The counterexample alone confirms these two defects, so they need no experiment.
  if (failure?.kind === 'stopped') return 'endless';
  if (cut && cut.offset > 0 && !isSplittableName(cut.path)) return 'compressed';
  if (!cut?.bytes || !diagnosedFile || !isSplittableName(cut.path)) return undefined;
  try {
    return await runExperiments(plannedJob, job, counterexample, cut, diagnosedFile);
  } catch (error) {
    if (error instanceof ExperimentAbortedError) return undefined;
    throw error;
  }
}
