import { t } from '@vscode/l10n';
import type { SplitPlan } from '../../common/data/plan';
import type { RecordAddress, RecordLocator, RecordView } from '../../common/data/records';
import type { InputFile, SplitPart } from '../../common/data/splits';
import { selectOwnedGroups } from '../../common/data/table';
import { formatByteCount, formatRecordCount } from '../../common/formatting/counts';
import { getBaseName } from '../../common/formatting/paths';
import { formatCount } from '../../common/formatting/sizes';
import { isSplittableName } from '../../engine/codecs/registry';
import { getPlanner } from '../../engine/registry/planners';
import type { JobReader } from '../../runtimes/contract/runtime';
import type { JobScan } from '../scan/scan-job';
import { DownloadConsent } from './downloads/consent';
import { FileInspectionCache } from './files/file-inspection-cache';
import { RECORDS_PER_BLOCK, RecordPager } from './pager';
import { FilePartIndex } from './part-index';
import { SplitCounts } from './split-counts';

/** Skipping up to this many records does not need download consent. */
export const MAX_SKIPPED_RECORDS_WITHOUT_CONSENT = 5000;

export interface PagingContext {
  plannedJob: JobReader;
  plan: SplitPlan;
  counts: SplitCounts;
  pager: RecordPager;
  downloads: DownloadConsent;
  inspections: FileInspectionCache;
  filePartIndex: FilePartIndex;
}

interface PagingOptions {
  /** The reader for pages and files. Defaults to `scan.plannedJob`. */
  reader?: JobReader;
  /** Awaited between batches. The callback can throw to cancel the read. */
  yieldControl?: (skippedRecordCount?: number) => Promise<void>;
  /** Whether a large download needs the user's consent. */
  needsConsent?: boolean;
  /** Whether the row counts in the files' footers are used. */
  usesFooters?: boolean;
}

export function createPagingContext(scan: JobScan, options: PagingOptions = {}): PagingContext {
  const {
    reader = scan.plannedJob,
    yieldControl = (): Promise<void> => Promise.resolve(),
    needsConsent,
    usesFooters = false,
  } = options;
  const { plan } = reader;
  const downloads = new DownloadConsent(
    reader,
    needsConsent && plan.files.length > 0 ? (plan.task ?? plan.files) : [],
  );
  const counts = new SplitCounts(scan, reader, yieldControl, downloads);
  return {
    plannedJob: reader,
    plan,
    counts,
    pager: new RecordPager(reader, counts, scan.listener, yieldControl, downloads),
    downloads,
    inspections: new FileInspectionCache(reader, plan.files, usesFooters, plan.task),
    filePartIndex: new FilePartIndex(reader, plan),
  };
}

/**
 * The address that a locator resolves to. If `address` differs from the requested position, `note` explains
 * why.
 */
export interface ResolvedLocation {
  address: RecordAddress;
  note?: string;
}

/**
 * Returns the last index below `end` for which `isMatch` is true. `isMatch` must be true for 0, and false
 * from some index on.
 */
async function findLastMatchingIndex(
  end: number,
  isMatch: (index: number) => Promise<boolean>,
): Promise<number> {
  let low = 0;
  let high = 1;
  // Search exponentially first, so that a low index is found quickly and `end` can be infinite.
  while (high < end && (await isMatch(high))) [low, high] = [high, 4 * high];
  for (high = Math.min(high, end); high - low > 1;) {
    const middle = Math.floor((low + high) / 2);
    if (await isMatch(middle)) low = middle;
    else high = middle;
  }
  return low;
}

export async function findSplitAtOffset(
  { plannedJob, plan, filePartIndex }: PagingContext,
  path: string,
  offset: number,
): Promise<number> {
  const fileIndexes =
    getPlanner(plan).isInFileOrder && new Map(plan.files.map((file, index) => [file.path, index]));
  if (fileIndexes && fileIndexes.size === plan.files.length) {
    return findLastMatchingIndex(plan.splitCount, async (index) => {
      const [part] = (await plannedJob.getSplits(index, 1))[0].parts;
      return (fileIndexes.get(part.path)! - fileIndexes.get(path)! || part.start - offset) <= 0;
    });
  }
  const fileParts = await filePartIndex.getFileParts(path);
  const nearestPart = fileParts.findLast(({ start }) => start <= offset);
  // If the input lists a file twice, return the first split that reads the offset.
  return fileParts.find(({ start }) => start === nearestPart?.start)?.split ?? 0;
}

/**
 * Returns the index of the part of `path` that starts nearest at or before `offset`, otherwise of the file's
 * first part, or -1 if no part has that path.
 */
function findPartIndex(parts: SplitPart[], path: string, offset: number): number {
  let bestIndex = -1;
  for (const [index, part] of parts.entries()) {
    if (part.path !== path) continue;
    const { start = Infinity } = bestIndex < 0 ? {} : parts[bestIndex];
    if (start > offset ? part.start < start : part.start > start && part.start <= offset) bestIndex = index;
  }
  return bestIndex;
}

/**
 * Returns the last record of `split` for which `isMatch` is true. All matching records must precede the other
 * records.
 */
async function findLastRecord(
  { pager }: PagingContext,
  split: number,
  isMatch: (view: RecordView) => boolean,
): Promise<(RecordView & RecordAddress) | undefined> {
  const blockIndex = await findLastMatchingIndex(Infinity, async (block) =>
    (await pager.getBlock(split, block)).views.slice(0, 1).some(isMatch),
  );
  const { views } = await pager.getBlock(split, blockIndex);
  const indexInBlock = views.findLastIndex(isMatch);
  return indexInBlock < 0
    ? undefined
    : { ...views[indexInBlock], split, ordinal: blockIndex * RECORDS_PER_BLOCK + indexInBlock };
}

/**
 * Returns the start offset of a record. In a file with a non-splittable codec, only a LongWritable key
 * provides the offset.
 */
function getRecordStart({ range, key, path = '' }: RecordView): number | undefined {
  return (
    range?.start ?? (key.type === 'LongWritable' && !isSplittableName(path) ? Number(key.bytes) : undefined)
  );
}

/**
 * Returns the address of the first row of the row group that contains `offset`, if the footer lists that
 * group.
 */
async function findRowGroupStart(
  paging: PagingContext,
  path: string,
  offset: number,
): Promise<RecordAddress | undefined> {
  const group = (await paging.inspections.getRowGroups({ path, start: offset, length: 1 })).at(0);
  if (group?.rowCount === undefined) return undefined;
  const split = await findSplitAtOffset(paging, path, group.ownershipOffset);
  const [{ parts }] = await paging.plannedJob.getSplits(split, 1, true);
  const partIndex = findPartIndex(parts, path, group.ownershipOffset);
  if (
    partIndex < 0 ||
    selectOwnedGroups([group], parts[partIndex].start, parts[partIndex].length).length === 0
  )
    return undefined;
  const precedingParts = [
    ...parts.slice(0, partIndex),
    { ...parts[partIndex], length: group.ownershipOffset - parts[partIndex].start },
  ];
  const recordIndex = await paging.inspections.sumStoredRows(precedingParts);
  return recordIndex === undefined ? undefined : { split, ordinal: recordIndex };
}

/** Returns the last record of `split` that starts at or before `offset` in the file `path`. */
async function findLastRecordBefore(
  paging: PagingContext,
  split: number,
  path: string,
  offset: number,
): Promise<(RecordView & RecordAddress) | undefined> {
  const [{ parts }] = await paging.plannedJob.getSplits(split, 1, true);
  // A line that starts exactly at the boundary between two parts belongs to the earlier part.
  const partIndex = findPartIndex(parts, path, offset - 1);
  return findLastRecord(paging, split, (view) => {
    const start = getRecordStart(view) ?? Infinity;
    return (
      (Math.max(0, findPartIndex(parts, view.path ?? path, start - 1)) - Math.max(0, partIndex) ||
        start - offset) <= 0
    );
  });
}

/**
 * Finds the record that starts in an earlier part of the file and extends into the specified part. If the
 * planner packs files, the earlier parts can be in any split.
 */
async function findRecordInEarlierParts(
  paging: PagingContext,
  { path, start }: SplitPart,
  offset: number,
): Promise<(RecordView & RecordAddress) | undefined> {
  for (const part of (await paging.filePartIndex.getFileParts(path))
    .filter((candidate) => candidate.start < start)
    .reverse()) {
    await paging.downloads.requireConsent(part.split);
    const lastRecord = await findLastRecordBefore(
      paging,
      part.split,
      path,
      Math.min(offset, part.start + part.length),
    );
    if (lastRecord?.path === path && (part.start === 0 || (getRecordStart(lastRecord) ?? 0) > part.start))
      return lastRecord;
  }
  return undefined;
}

/**
 * Locates the record that contains `offset`. If several records share a compressed block, returns the block's
 * first record.
 */
async function locateRecordAtOffset(
  paging: PagingContext,
  { path, length }: InputFile,
  offset: number,
): Promise<ResolvedLocation> {
  const { pager, plannedJob, downloads } = paging;
  const rowGroupAddress = await findRowGroupStart(paging, path, offset);
  if (rowGroupAddress) return { address: rowGroupAddress };
  const split = await findSplitAtOffset(paging, path, offset);
  const [{ parts }] = await plannedJob.getSplits(split, 1, true);
  const containingPart = parts[findPartIndex(parts, path, offset)] as SplitPart | undefined;
  await downloads.requireConsent(split, parts.length > 1 ? Infinity : offset - (containingPart?.start ?? 0));

  let matchingRecord = await findLastRecordBefore(paging, split, path, offset);
  if (
    containingPart?.start &&
    getPlanner(paging.plan).packsFiles &&
    (matchingRecord?.path !== path || (getRecordStart(matchingRecord) ?? Infinity) <= containingPart.start)
  )
    matchingRecord = (await findRecordInEarlierParts(paging, containingPart, offset)) ?? matchingRecord;
  if (matchingRecord?.path !== path) {
    const firstAddress = { split, ordinal: matchingRecord ? matchingRecord.ordinal + 1 : 0 };
    // The first bytes of a split usually belong to the last record of the previous split.
    const { address } = await pager.moveBackByRows(firstAddress, containingPart?.start ? 1 : 0);
    const record = (await pager.readRows(address, 1)).rows.at(0)?.record;
    if (record && getRecordStart(record) === undefined && record.path === path)
      return {
        address: firstAddress,
        note: t(
          'The reader does not report record offsets, so this is the first record of the split that contains the offset.',
        ),
      };
    if (!record || record.path !== path)
      return {
        address: firstAddress,
        note: t('{0} has no record at byte offset {1}.', getBaseName(path), formatCount(offset)),
      };
    if (record.range && record.range.end <= offset && offset < length) return { address: firstAddress };
    matchingRecord = { ...record, ...address };
  }
  const { range } = matchingRecord;
  const recordBeforeBlock =
    range?.kind === 'block' &&
    (await findLastRecordBefore(paging, matchingRecord.split, path, range.start - 1));
  const recordIndex =
    recordBeforeBlock === false ? matchingRecord.ordinal : (recordBeforeBlock?.ordinal ?? -1) + 1;
  const address = { split: matchingRecord.split, ordinal: recordIndex };
  if (!range) return { address, note: t('The byte offset refers to the decompressed data.') };
  if (offset >= length)
    return { address, note: t('The size of {0} is only {1}.', getBaseName(path), formatByteCount(length)) };
  const nextRow = range.end <= offset ? (await pager.readRows(address, 2)).rows.at(1) : undefined;
  if (nextRow?.failure) return { address: { split: nextRow.split, ordinal: nextRow.ordinal } };
  return {
    address,
    note:
      range.kind === 'read'
        ? t(
            'The reader returned this record after reading the requested byte. If the reader reads ahead, the byte belongs to a later record.',
          )
        : undefined,
  };
}

/**
 * Locates the record at `offset` in a logged task. An offset outside the task's split resolves to the nearest
 * record of the split.
 */
async function locateTaskRecordAtOffset(
  paging: PagingContext,
  taskParts: SplitPart[],
  file: InputFile,
  offset: number,
): Promise<ResolvedLocation> {
  const part = taskParts[findPartIndex(taskParts, file.path, offset)];
  const end = part.start + part.length;
  // With a non-splittable codec, `offset` refers to the decompressed data, so it is not compared with the
  // split's range.
  if (!isSplittableName(file.path) || (offset >= part.start && offset <= end))
    return locateRecordAtOffset(paging, file, offset);
  const { address } = await locateRecordAtOffset(paging, file, offset < part.start ? part.start : end);
  return { address, note: t("The byte offset is outside the task's split, so the nearest record is shown.") };
}

async function locateFraction(
  { counts, downloads }: PagingContext,
  fraction: number,
): Promise<RecordAddress> {
  if (counts.isComplete)
    return counts.locateRecord(Math.floor(fraction * Math.max(0, counts.progress.recordCount - 1)));
  const split = Math.min(counts.splitCount - 1, Math.floor(fraction * counts.splitCount));
  const fractionInSplit = fraction * counts.splitCount - split;
  if (fraction < 1 && !counts.peekCachedCount(split) && (await downloads.estimateSplitDownload(split)))
    return { split, ordinal: 0 };
  // Use a partial count if one is available, except for the end of the input (`fraction` of 1), which needs
  // the exact count.
  const recordCount =
    (fraction < 1 && counts.getPartialCount(split)) || (await counts.get(split)).recordCount;
  return { split, ordinal: Math.floor(fractionInSplit * Math.max(0, recordCount - 1)) };
}

async function locateRecordNumber(
  { counts, pager, downloads }: PagingContext,
  recordNumber: number,
): Promise<ResolvedLocation> {
  // Counting would download an entire split, while reading the first records needs only a few pages.
  const firstPage =
    downloads.pendingInputDownload && recordNumber < MAX_SKIPPED_RECORDS_WITHOUT_CONSENT
      ? await pager.readRows({ split: 0, ordinal: 0 }, recordNumber + 1)
      : undefined;
  const row = firstPage?.rows.find(({ globalIndex }) => globalIndex === recordNumber);
  if (row) return { address: { split: row.split, ordinal: row.ordinal } };
  const address = await counts.locateRecord(recordNumber);
  const { recordCount, unreachedRecordCount, failure } = counts.progress;
  if (!counts.isFinished || recordNumber < recordCount) return { address };
  if (unreachedRecordCount)
    return { address, note: t('Records that follow a failed file in the same split have no record number.') };
  return {
    address,
    note: failure
      ? t('Readable records: {0}.', formatCount(recordCount))
      : t('The input has only {0}. Record numbers start at 0.', formatRecordCount(recordCount)),
  };
}

export async function resolveLocator(
  paging: PagingContext,
  locator: RecordLocator,
): Promise<ResolvedLocation> {
  const { plan } = paging;
  const startLocation = { address: { split: 0, ordinal: 0 } };
  if (plan.splitCount === 0) return startLocation;
  if ('split' in locator) {
    const address = { split: Math.min(locator.split, plan.splitCount - 1), ordinal: locator.ordinal };
    // A search hit, or a position restored after a reload, can be far from the start of its split.
    if (paging.pager.getUnreadDistance(address) > MAX_SKIPPED_RECORDS_WITHOUT_CONSENT)
      await paging.downloads.requireConsent(address.split);
    return { address };
  }
  if ('record' in locator) return locateRecordNumber(paging, locator.record);
  if ('fraction' in locator) return { address: await locateFraction(paging, locator.fraction) };
  const file = plan.files.find(({ path }) => path === locator.path) ?? plan.files.at(0);
  if (!file) return startLocation;
  return plan.task
    ? locateTaskRecordAtOffset(paging, plan.task, file, locator.byte)
    : locateRecordAtOffset(paging, file, locator.byte);
}
