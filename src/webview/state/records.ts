// The record table's window on the input. The window contains a few hundred rows around one address, so the
// table needs neither the total record count nor an element as tall as the input.
import { batch, signal } from '@preact/signals';
import type { RequiredDownload } from '../../common/consent';
import type { PreviewPage, PreviewRow } from '../../common/data/preview';
import type { RecordAddress, RecordLocator } from '../../common/data/records';
import { GenerationSequence } from '../../common/generation';
import { postToHost } from './host';
import {
  applyScroll,
  clampTopRow,
  getRowsToFetch,
  getTopRowAfterSeek,
  getTopRowToReveal,
  MARGIN_ROWS,
  moveIndex,
  type RowFetchOptions,
  type TableWindow,
} from './scrolling';
import {
  pendingConsent,
  queryPreview,
  requestFailure,
  selectedRecord,
  selectedSplit,
  setRequestNotice,
  summary,
  tab,
} from './state';

export const page = signal<PreviewPage>({ rows: [], targetIndex: 0, isFirstPage: true, isLastPage: true });
/** The index in `page` of the first visible row. */
export const topRowIndex = signal(0);
export const visibleRowCount = signal(20);
export const isSeeking = signal(false);
/**
 * The number of records that the current seek has skipped. Undefined until the first `seekProgress` message.
 */
export const seekSkippedCount = signal<number | undefined>(undefined);
/** Explains why the table's position differs from the requested position. */
export const seekNote = signal<string | undefined>(undefined);
/** The download that is required to show the rows before the window. */
export const precedingDownload = signal<RequiredDownload | undefined>(undefined);

/** Each seek begins a generation, which aborts the previous seek and any refill. */
const seekGenerations = new GenerationSequence();
let isRefilling = false;
/** Repeats the last seek, after the user has consented to its download. */
let repeatSeek: (() => unknown) | undefined;
/** A position at which this preview has no record. The seek is retried in the next preview. */
let unresolvedLocator: RecordLocator | undefined;
/**
 * The number of rows scrolled beyond the window. This scroll distance is applied once more rows have been
 * fetched.
 */
let pendingRowCount = 0;

export const toAddress = ({ split, ordinal }: RecordAddress): RecordAddress => ({ split, ordinal });
export const isSameAddress = (a: RecordAddress | undefined, b: RecordAddress | undefined): boolean =>
  a !== undefined && a.split === b?.split && a.ordinal === b.ordinal;
const findRowIndex = (address: RecordAddress | undefined): number =>
  page.peek().rows.findIndex((row) => isSameAddress(row, address));

const getCurrentWindow = (): TableWindow => ({
  page: page.peek(),
  top: topRowIndex.peek(),
  visibleRows: visibleRowCount.peek(),
});

/** Returns the index in `rows` of the current top row, or -1. */
function findTopRowIndex({ rows }: PreviewPage): number {
  const topRow = page.peek().rows[topRowIndex.peek()];
  return rows.findIndex((row) => isSameAddress(row, topRow));
}

function setTopRow(index: number): void {
  topRowIndex.value = clampTopRow(getCurrentWindow(), index);
}

export function showPage(nextPage: PreviewPage, topIndex: number): void {
  batch(() => {
    page.value = nextPage;
    setTopRow(topIndex);
  });
}

/**
 * Fetches the rows around the viewport again, after scrolling near an end of the window or when the record
 * numbers become known.
 */
export async function refillWindow(options: RowFetchOptions = {}): Promise<void> {
  const anchor = page.peek().rows.at(topRowIndex.peek());
  const rowCounts = getRowsToFetch(getCurrentWindow(), options);
  if (isRefilling || isSeeking.peek() || !anchor || !rowCounts) return;
  isRefilling = true;
  const { signal } = seekGenerations.current;
  const nextPage = await queryPreview('page', toAddress(anchor), rowCounts.before, rowCounts.after);
  isRefilling = false;
  if (!nextPage || signal.aborted) return;
  const index = findTopRowIndex(nextPage);
  showPage(nextPage, index < 0 ? nextPage.targetIndex : index);
  if (options.upwards) precedingDownload.value = nextPage.precedingRowsDownload;
  if (pendingRowCount !== 0) scrollBy(0);
}

export function scrollBy(rowCount: number): void {
  const totalRowCount = rowCount + pendingRowCount;
  const next = applyScroll(getCurrentWindow(), totalRowCount);
  topRowIndex.value = next.top;
  pendingRowCount = next.pendingRows;
  void refillWindow({ upwards: totalRowCount < 0 });
}

/** Scrolls to the record at `locator`, fetching `precedingRowCount` rows before it, and returns its row. */
export async function seekToLocator(
  locator: RecordLocator,
  precedingRowCount = 0,
): Promise<PreviewRow | undefined> {
  const { signal } = seekGenerations.begin();
  unresolvedLocator = undefined;
  pendingRowCount = 0;
  isSeeking.value = true;
  seekSkippedCount.value = undefined;
  seekNote.value = undefined;
  precedingDownload.value = undefined;
  pendingConsent.value = undefined;
  repeatSeek = (): unknown => navigateToRecord(locator);
  const nextPage = await queryPreview('page', locator, precedingRowCount, MARGIN_ROWS);
  if (signal.aborted) return undefined;
  isSeeking.value = false;
  if (!nextPage) return undefined;
  if (requestFailure.peek()?.kind === 'transient') requestFailure.value = undefined;
  seekNote.value = nextPage.note;
  showPage(
    nextPage,
    getTopRowAfterSeek(
      nextPage.targetIndex,
      findTopRowIndex(nextPage),
      visibleRowCount.peek(),
      precedingRowCount,
    ),
  );
  await refillWindow();
  return nextPage.rows.at(nextPage.targetIndex);
}

export function discardPendingSeek(): void {
  seekGenerations.begin();
  pendingRowCount = 0;
  isSeeking.value = false;
  seekNote.value = undefined;
  precedingDownload.value = undefined;
}

export function cancelSeek(): void {
  discardPendingSeek();
  void queryPreview('cancel');
}

export async function downloadAndSeek({ split }: RequiredDownload): Promise<void> {
  await queryPreview('download', { split });
  repeatSeek?.();
}

export async function downloadPrecedingRows({ split }: RequiredDownload): Promise<void> {
  await queryPreview('download', { split });
  await seekToLocator(toAddress(page.peek().rows[0]), visibleRowCount.peek());
}

export function selectRow(row: PreviewRow, reveal: boolean): void {
  batch(() => {
    selectedRecord.value = toAddress(row);
    selectedSplit.value = row.split;
  });
  if (reveal) revealRecordInEditor(row, false);
}

export function revealRecordInEditor({ record }: Pick<PreviewRow, 'record'>, open: boolean): void {
  const range = record?.range;
  if (range && range.kind !== 'block')
    postToHost({ type: 'reveal', path: range.path, start: range.start, end: range.end, open });
}

export async function navigateToRecord(
  locator: RecordLocator,
  reveal = true,
): Promise<PreviewRow | undefined> {
  const row = await seekToLocator(locator, visibleRowCount.peek());
  if (row) selectRow(row, reveal);
  return row;
}

export function navigateToSplit(split: number, note?: string): void {
  batch(() => {
    selectedSplit.value = split;
    selectedRecord.value = undefined;
    if (tab.peek() === 'record') tab.value = 'boundary';
  });
  void seekToLocator({ split, ordinal: 0 }).then((row) => {
    if (row) seekNote.value = note;
  });
}

export function moveSelection(rowCount: number): void {
  const selectedIndex = findRowIndex(selectedRecord.peek());
  const index =
    selectedIndex < 0 ? topRowIndex.peek() : moveIndex(selectedIndex, rowCount, page.peek().rows.length);
  const row = page.peek().rows.at(index);
  if (!row) return;
  selectRow(row, true);
  setTopRow(getTopRowToReveal(index, topRowIndex.peek(), visibleRowCount.peek()));
  void refillWindow({ upwards: rowCount < 0 });
}

/** Returns the table's position in a form that stays valid when the splits change. */
export function getCurrentLocator(): RecordLocator | undefined {
  const { rows } = page.peek();
  const row = rows.at(topRowIndex.peek());
  if (!row || row.globalIndex === 0 || !rows.some(({ record }) => record)) return unresolvedLocator;
  const range = row.record?.range;
  if (range && range.kind !== 'block') return { path: range.path, byte: range.start };
  return row.globalIndex === undefined ? toAddress(row) : { record: row.globalIndex };
}

/**
 * Restores the table's position from the previous preview. The user did not request this seek, so no note or
 * error is shown.
 */
export async function restorePosition(savedLocator: RecordLocator, firstPage: PreviewPage): Promise<void> {
  /** Returns undefined if another seek or preview has superseded this seek. */
  const seekUnlessSuperseded = async (locator: RecordLocator): Promise<{ row?: PreviewRow } | undefined> => {
    const pendingRow = seekToLocator(locator);
    unresolvedLocator = savedLocator;
    const { signal } = seekGenerations.current;
    const row = await pendingRow;
    return signal.aborted ? undefined : { row };
  };
  const previousPage = page.peek();
  let seekResult = await seekUnlessSuperseded(savedLocator);
  const split = pendingConsent.peek()?.download.split;
  if (seekResult && !seekResult.row && split !== undefined)
    seekResult = await seekUnlessSuperseded({ split, ordinal: 0 });
  const wasCancelled =
    !isSeeking.peek() && page.peek() === previousPage && summary.peek()?.page === firstPage;
  if (!seekResult) return wasCancelled ? showPage(firstPage, 0) : undefined;
  if (seekResult.row?.record) unresolvedLocator = undefined;
  seekNote.value = undefined;
  if (seekResult.row) return;
  // Replace the rows of the previous preview.
  setRequestNotice();
  showPage(firstPage, 0);
}

/** Selects a record, and opens the Boundary tab on the nearest split boundary. */
export async function showNearestBoundary(locator: RecordLocator, splitCount: number): Promise<void> {
  const row = await navigateToRecord(locator);
  if (!row) return;
  const followingRowCount = page
    .peek()
    .rows.filter(({ split, ordinal }) => split === row.split && ordinal > row.ordinal).length;
  selectedSplit.value = Math.min(
    splitCount - 1,
    row.ordinal <= followingRowCount && row.split > 0 ? row.split : row.split + 1,
  );
  tab.value = 'boundary';
}
