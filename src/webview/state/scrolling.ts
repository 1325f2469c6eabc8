// Scroll calculations, independent of DOM elements and signals.
import type { PreviewCounts, PreviewPage } from '../../common/data/preview';

/** The number of rows that are fetched on each side of the viewport. */
export const MARGIN_ROWS = 100;
/** More rows are fetched when fewer than this number remain beyond the viewport. */
const LOW_WATER_ROWS = 30;
/** The number of rows that are shown above the target of a seek. */
const CONTEXT_ROWS = 3;
/** The minimum size of the scrollbar's thumb, as a fraction of the track. */
const MIN_THUMB_SIZE = 0.06;

const clamp = (value: number, min: number, max: number): number => Math.max(min, Math.min(value, max));

/** The viewport's position and size, both as fractions from 0 to 1. */
export interface ScrollPosition {
  position: number;
  extent: number;
}

// ---- The record table

/** The fetched rows, and the viewport's position among them. */
export interface TableWindow {
  page: PreviewPage;
  /** The index in `page` of the first visible row. */
  top: number;
  visibleRows: number;
}

/** Clamps `requestedTop` to the window. At the end of the input, the viewport stays filled with rows. */
export function clampTopRow(
  { page: { rows, isLastPage }, visibleRows }: TableWindow,
  requestedTop: number,
): number {
  return clamp(requestedTop, 0, rows.length - (isLastPage ? visibleRows : 1));
}

/**
 * Returns the top row after scrolling by `rowCount` rows, and the number of those rows that lie beyond the
 * window and must be fetched first.
 */
export function applyScroll(window: TableWindow, rowCount: number): { top: number; pendingRows: number } {
  const requestedTop = window.top + rowCount;
  const top = clampTopRow(window, requestedTop);
  const isAtInputLimit =
    rowCount < 0
      ? window.page.isFirstPage || window.page.precedingRowsDownload !== undefined
      : window.page.isLastPage;
  return { top, pendingRows: isAtInputLimit ? 0 : requestedTop - top };
}

export interface RowFetchOptions {
  /** Fetch even if at least `LOW_WATER_ROWS` rows remain on both sides of the viewport. */
  force?: boolean;
  upwards?: boolean;
}

/** Returns the number of rows to fetch before and after the top row, or undefined if no fetch is needed. */
export function getRowsToFetch(
  { page: { rows, isFirstPage, isLastPage }, top, visibleRows }: TableWindow,
  { force, upwards }: RowFetchOptions,
): { before: number; after: number } | undefined {
  const isNearEnd = !isLastPage && rows.length - top < visibleRows + LOW_WATER_ROWS;
  const isViewportUnderfilled = isLastPage && rows.length < visibleRows;
  // The rows before a split's first record may require counting the previous split, so they are fetched only
  // when needed.
  const isNearStart = !isFirstPage && (upwards || isViewportUnderfilled) && top < LOW_WATER_ROWS;
  if (!force && !isNearEnd && !isNearStart) return undefined;
  return { before: isNearStart ? MARGIN_ROWS : Math.min(MARGIN_ROWS, top), after: MARGIN_ROWS + visibleRows };
}

/**
 * Returns the top row that shows row `target`. If `precedingRowCount` is positive and `target` is already
 * visible, the top row does not change. `oldTop` is -1 if the previous top row is not in the page.
 */
export function getTopRowAfterSeek(
  target: number,
  oldTop: number,
  visibleRows: number,
  precedingRowCount: number,
): number {
  const isVisible = precedingRowCount > 0 && oldTop >= 0 && target >= oldTop && target < oldTop + visibleRows;
  return isVisible ? oldTop : target - Math.min(precedingRowCount, CONTEXT_ROWS);
}

/**
 * Returns the viewport's position in the input: by record number once all splits are counted, and by split
 * until then.
 */
export function getTablePosition(
  { page: { rows, isFirstPage, isLastPage }, top, visibleRows }: TableWindow,
  splitCount: number,
  counts: PreviewCounts | undefined,
): ScrollPosition {
  const row = rows.at(top);
  if (!row || (isFirstPage && isLastPage))
    return {
      position: top / Math.max(1, rows.length - visibleRows),
      extent: visibleRows / Math.max(1, rows.length),
    };
  if (counts?.countedSplitCount === splitCount && row.globalIndex !== undefined)
    return {
      position: Math.min(1, row.globalIndex / Math.max(1, counts.recordCount - visibleRows)),
      extent: Math.min(0.9, visibleRows / counts.recordCount),
    };
  const recordsPerSplit = (counts?.recordCount ?? 0) / Math.max(1, counts?.countedSplitCount ?? 0);
  const splitFraction = recordsPerSplit > 0 ? Math.min(1, row.ordinal / recordsPerSplit) : 0;
  return { position: (row.split + splitFraction) / splitCount, extent: 0 };
}

// ---- Lists

/** Returns the top row after the smallest scroll that makes row `index` visible. */
export function getTopRowToReveal(index: number, top: number, visibleRows: number): number {
  return Math.min(index, Math.max(top, index - visibleRows + 1));
}

/** Returns `index` plus `delta`, clamped to a list of `length` rows. */
export function moveIndex(index: number, delta: number, length: number): number {
  return clamp(index + delta, 0, length - 1);
}

/**
 * Returns the viewport's position in a list of `length` rows. `lastTop` is the top row when the last row is
 * visible.
 */
export function getListPosition(
  length: number,
  requestedTop: number,
  visibleRows: number,
): ScrollPosition & { top: number; lastTop: number } {
  const lastTop = Math.max(0, length - visibleRows);
  const top = clamp(requestedTop, 0, lastTop);
  return { top, lastTop, position: top / (lastTop || 1), extent: visibleRows / (length || 1) };
}

// ---- The scrollbar, whose track runs from 0 to 1

export function getThumbBounds({ position, extent }: ScrollPosition): { start: number; size: number } {
  const size = Math.max(MIN_THUMB_SIZE, extent);
  return { start: position * (1 - size), size };
}

/** Returns the scroll position at which a thumb of `size` starts at `start`. */
export function getScrollPositionForThumb(start: number, size: number): number {
  return clamp(start / (1 - size), 0, 1);
}
