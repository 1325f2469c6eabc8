import { t } from '@vscode/l10n';
import type { SplitPlan } from '../../common/data/plan';
import type { SplitBoundaryDetails, PreviewRow } from '../../common/data/preview';
import type { RecordAddress, ByteRange } from '../../common/data/records';
import type { SplitPart } from '../../common/data/splits';
import { formatByteCount } from '../../common/formatting/counts';
import { getDisplayName } from '../../common/formatting/paths';
import { getCodec } from '../../engine/codecs/registry';
import type { FileFormatDescriptor, BoundaryOverrun } from '../../engine/formats/file-format';
import type { JobReader } from '../../runtimes/contract/runtime';
import { ignoreInputError } from '../detection/detect-format';
import { explainTaskEnd, explainTaskStart } from '../task-log/boundaries';
import { resolveLocator, type PagingContext, findSplitAtOffset } from './locate';

const CONTEXT_BYTES = 160;
const MAX_LOOKBEHIND_BYTES = 16_384;
const CONTEXT_ROW_COUNT = 3;

function explainOverrun(overrun: BoundaryOverrun, content: FileFormatDescriptor | undefined): string {
  const { splitIndex, boundaryOffset, ownerSplitIndex, range } = overrun;
  return (
    content?.explainBoundary?.(overrun) ??
    t(
      'Split {0} reads {1} past this boundary to finish its last record; split {2} skips those bytes.',
      ownerSplitIndex,
      formatByteCount(range.end - boundaryOffset),
      splitIndex,
    )
  );
}

/**
 * Explains a boundary from inferred record ranges. A reader can read ahead, so the bytes that it consumed for
 * a record may belong to other records.
 */
function explainInferredRanges(
  boundaryOffset: number,
  lastRow: PreviewRow | undefined,
  range: ByteRange | undefined,
): string[] {
  const overrunBytes = (range?.end ?? 0) - boundaryOffset;
  return [
    ...(overrunBytes > 0
      ? [t('Split {0} reads {1} past this boundary.', lastRow!.split, formatByteCount(overrunBytes))]
      : []),
    t(
      'This reader does not report record offsets, so only the records on each side of the boundary are shown.',
    ),
  ];
}

function explainBoundary(
  plan: SplitPlan,
  { split, path, offset, rowsBefore, rowsAfter }: Omit<SplitBoundaryDetails, 'explanation'>,
  content: FileFormatDescriptor | undefined,
  groupExplanation: string | undefined,
): string[] {
  const lastRow = rowsBefore.findLast(({ record }) => record);
  const nextRow = rowsAfter.find(({ record }) => record);
  const [lastRange, nextRange] = [lastRow, nextRow].map((row) =>
    row?.record?.range?.path === path ? row.record.range : undefined,
  );
  const sentences: string[] = [];
  if (offset === 0)
    sentences.push(
      t(
        'Split {0} starts at the beginning of {1}, so it shares no record with the previous split.',
        split,
        getDisplayName(plan, path),
      ),
    );
  else if (groupExplanation) sentences.push(groupExplanation);
  else if ((lastRange ?? nextRange)?.kind === 'read')
    sentences.push(...explainInferredRanges(offset, lastRow, lastRange));
  else if (lastRange && lastRange.end > offset)
    sentences.push(
      explainOverrun(
        { splitIndex: split, boundaryOffset: offset, ownerSplitIndex: lastRow!.split, range: lastRange },
        content,
      ),
    );
  else if (lastRange?.end === offset) sentences.push(t('The split boundary is between two records.'));
  else if (!lastRow && nextRange && nextRow!.split === split)
    sentences.push(
      t('Split {0} skips {1} to reach its first record.', split, formatByteCount(nextRange.start - offset)),
    );
  else if (lastRow && !lastRow.record!.range)
    sentences.push(
      t(
        'This reader does not report record offsets, so only the records on each side of the boundary are shown.',
      ),
    );

  if (nextRow?.split !== split && !rowsAfter[0]?.failure)
    sentences.push(t('No record starts in split {0}, so its task reads no records.', split));
  if (lastRange?.kind === 'exact' && nextRange?.kind === 'exact' && !content?.isContainer) {
    if (nextRange.start < lastRange.end)
      sentences.push(
        t(
          'Bytes {0} to {1} are read twice, by splits {2} and {3}.',
          nextRange.start,
          Math.min(lastRange.end, nextRange.end),
          lastRow!.split,
          nextRow!.split,
        ),
      );
    if (nextRange.start > lastRange.end)
      sentences.push(t('Bytes {0} to {1} are not part of any record.', lastRange.end, nextRange.start));
  }
  return sentences;
}

/** Explains which split reads the row group that contains `boundaryOffset`. */
async function explainRowGroupOwnership(
  paging: PagingContext,
  path: string,
  boundaryOffset: number,
  content: FileFormatDescriptor | undefined,
  lastRow: PreviewRow | undefined,
): Promise<string | undefined> {
  if (!content?.explainRowGroup || boundaryOffset === 0) return undefined;
  // An Avro block can be too long to locate by scanning from the boundary, so fall back to the byte range of
  // the last record.
  const range = lastRow?.record?.range;
  const overlappingBlock =
    range?.path === path && range.end > boundaryOffset
      ? { start: range.start, length: range.end - range.start, ownershipOffset: range.start }
      : undefined;
  const group =
    (await paging.inspections.getRowGroups({ path, start: boundaryOffset, length: 1 })).at(0) ??
    overlappingBlock;
  if (group)
    return content.explainRowGroup(group, await findSplitAtOffset(paging, path, group.ownershipOffset));
  const footerGroups = (await paging.inspections.get(path))?.table?.rowGroups;
  return (
    footerGroups && t("The split boundary is in the file's header, indexes or footer, which contain no rows.")
  );
}

/**
 * Returns the address of the first row of the part at `index` in `split`. If `index` is above 0, the reader
 * must report each record's byte range.
 */
async function findFirstRowOfPart(
  paging: PagingContext,
  split: number,
  index: number,
  { path, start }: SplitPart,
): Promise<RecordAddress> {
  if (index === 0) return { split, ordinal: 0 };
  const { address } = await resolveLocator(paging, { path, byte: start });
  if (address.split !== split) return { split, ordinal: 0 };
  const range = (await paging.pager.readRows(address, 1)).rows[0]?.record?.range;
  return range && range.start < start ? { split, ordinal: address.ordinal + 1 } : address;
}

async function readBoundaryWindow(
  plannedJob: JobReader,
  path: string,
  offset: number,
  before: PreviewRow[],
  content: FileFormatDescriptor | undefined,
): Promise<SplitBoundaryDetails['window']> {
  if (content?.isContainer || getCodec(path)) return undefined;
  // Many charsets can be decoded only from a record's start.
  const recordStarts = before.flatMap(({ record }) =>
    record?.range?.path === path ? record.range.start : [],
  );
  const start = Math.min(
    Math.max(0, offset - CONTEXT_BYTES),
    ...recordStarts.filter((recordStart) => recordStart >= offset - MAX_LOOKBEHIND_BYTES),
  );
  // Ignore a read error, because the rows next to the boundary already report that error.
  const bytes = await plannedJob.inputFiles
    .readBytes(path, start, offset - start + CONTEXT_BYTES)
    .catch(ignoreInputError);
  return bytes && { start, bytes: bytes.toString('latin1') };
}

/** Describes the start or end boundary of a logged task's split, using only that split's records. */
async function describeTaskBoundary(
  { plannedJob, pager, counts }: PagingContext,
  split: number,
  isEnd: boolean,
  content: FileFormatDescriptor | undefined,
): Promise<SplitBoundaryDetails | undefined> {
  const part = (await plannedJob.getSplits(split, 1, true)).at(0)?.parts.at(isEnd ? -1 : 0);
  if (!part) return undefined;
  const { path, start, length } = part;
  const offset = isEnd ? start + length : start;
  const recordIndex = isEnd ? Math.max(0, (await counts.get(split)).recordCount - CONTEXT_ROW_COUNT) : 0;
  const rows = (await pager.readRows({ split, ordinal: recordIndex }, CONTEXT_ROW_COUNT + 1)).rows.filter(
    (row) => row.split === split,
  );
  const [before, after] = isEnd ? [rows, []] : [[], rows];
  const boundary = {
    split,
    path,
    offset,
    rowsBefore: before,
    rowsAfter: after,
    window: await readBoundaryWindow(plannedJob, path, offset, before, content),
  };
  return { ...boundary, explanation: [(isEnd ? explainTaskEnd : explainTaskStart)(boundary)] };
}

/**
 * Describes the boundary at the start of part `partIndex` of `split`, and explains which split reads each
 * adjacent record.
 */
export async function getSplitBoundaryDetails(
  paging: PagingContext,
  split: number,
  partIndex: number,
  content: FileFormatDescriptor | undefined,
): Promise<SplitBoundaryDetails | undefined> {
  if (paging.plan.task) return describeTaskBoundary(paging, split, partIndex > 0, content);
  const { plannedJob, pager } = paging;
  const part = (await plannedJob.getSplits(split, 1)).at(0)?.parts.at(partIndex);
  if (!part || split + partIndex === 0) return undefined;
  const { path, start: offset } = part;
  const firstAddress = await findFirstRowOfPart(paging, split, partIndex, part);
  const { address, movedRowCount } = await pager.moveBackByRows(firstAddress, CONTEXT_ROW_COUNT);
  const before = (await pager.readRows(address, movedRowCount)).rows;
  const after = (await pager.readRows(firstAddress, CONTEXT_ROW_COUNT)).rows;
  const window = await readBoundaryWindow(plannedJob, path, offset, before, content);
  const boundary = { split, path, offset, window, rowsBefore: before, rowsAfter: after };
  return {
    ...boundary,
    explanation: explainBoundary(
      paging.plan,
      boundary,
      content,
      await explainRowGroupOwnership(paging, path, offset, content, before.at(-1)),
    ),
  };
}
