// Read-ahead for remote files. The window grows with the number of bytes read, so a short read fetches little
// and a full scan keeps many requests in flight.
import { canPrefetch } from './download-budget';
import { type RemoteFilePage, PAGE_BYTES, type RemoteFile } from './page-cache';

const MAX_WINDOW_BYTES = 64 * 2 ** 20;
export const MAX_REQUEST_BYTES = 4 * 2 ** 20;
export const MIN_REQUEST_BYTES = 64 * 1024;
/** Extra bytes that are requested after a column's page, to include the next page's header. */
const PADDING_BYTES = 4096;
const MAX_GROUPS_AHEAD = 256;
/**
 * The window is reset after this idle time, because the reader is waiting for the user, who may request no
 * more records.
 */
const IDLE_RESET_MS = 1000;
/**
 * Only this many of the most recently read queues retain their pages, regardless of the number of open
 * readers.
 */
const MAX_ACTIVE_QUEUES = 4;

const activeQueues = new Set<ReadAheadQueue>();

/** The read-ahead limit that the queues of one scan share. */
export class ReadAheadWindow {
  pinnedBytes = 0;
  private consumedBytes = 0;
  private lastReadTimeMs = 0;

  constructor(readonly maxConcurrentReads: number) {}

  get windowBytes(): number {
    return Math.min(2 * this.consumedBytes, MAX_WINDOW_BYTES);
  }

  grow(bytes: number): void {
    this.consumedBytes += bytes;
  }

  reset(): void {
    this.consumedBytes = 0;
  }

  beginRead(): void {
    if (performance.now() - this.lastReadTimeMs > IDLE_RESET_MS) this.reset();
  }

  endRead(): void {
    this.lastReadTimeMs = performance.now();
  }
}

export interface RemoteFilePart {
  file: RemoteFile;
  start: number;
  end: number;
}

/**
 * The access pattern of a prefetch range.
 * - `stream`: sequential, possibly extending slightly beyond either end.
 * - `column`: sequential, interleaved with the other ranges of the same group.
 * - `columns`: several short columns, read in any order.
 * - `speculative`: random access, possibly partial. The reader declares the exact ranges in a separate queue.
 */
export type PrefetchKind = 'stream' | 'column' | 'columns' | 'speculative';

/**
 * The bytes that the first rows may require, which do not indicate a sequential scan. For a column, the value
 * covers a dictionary and one page.
 */
const INITIAL_READ_BYTES = {
  stream: 2 * PAGE_BYTES,
  column: 10 * PAGE_BYTES,
  columns: Infinity,
  speculative: Infinity,
};

export class PrefetchRange {
  /** The offset up to which all bytes have been requested or skipped. */
  requestedEnd: number;
  /** The end offset of the last read. */
  lastReadEnd: number;
  bytesRead = 0;
  pages: RemoteFilePage[] = [];

  constructor(
    readonly part: RemoteFilePart,
    readonly kind: PrefetchKind,
  ) {
    this.requestedEnd = part.start;
    this.lastReadEnd = part.start;
  }

  get isSequential(): boolean {
    return this.kind === 'stream' || this.kind === 'column';
  }

  get requestedFraction(): number {
    return (this.requestedEnd - this.part.start) / (this.part.end - this.part.start);
  }

  containsPosition({ key }: RemoteFile, position: number): boolean {
    const { file, start, end } = this.part;
    // A read more than `MAX_REQUEST_BYTES` before `lastReadEnd`, such as a header read, is unrelated and must
    // not cause this range to be fetched again.
    const minPosition =
      this.kind === 'stream' ? Math.max(start, this.lastReadEnd - MAX_REQUEST_BYTES) : start;
    return minPosition <= position && position < end && file.key === key;
  }
}

/** A small page counts as `PAGE_BYTES`, because it still requires a round trip. */
const getPageCost = ({ start, end }: RemoteFilePage): number => Math.max(end - start, PAGE_BYTES);

/** The expected reads, as a sequence of groups. The ranges of one group are read in an interleaved order. */
export class ReadAheadQueue {
  /** The current group, followed by the groups already taken from `upcomingGroups`. */
  private readonly groups: PrefetchRange[][] = [];
  private pinnedPageCount = 0;
  private hasGroupStarted = false;

  constructor(
    private readonly upcomingGroups: Iterator<PrefetchRange[], void>,
    readonly window: ReadAheadWindow,
  ) {}

  /**
   * Returns the range that contains `position`, if any. A read in a later group finishes all earlier groups.
   */
  seekRange(file: RemoteFile, position: number): PrefetchRange | undefined {
    // A reader may skip a group, for example a file that it cannot read.
    for (let index = 0; index < Math.max(3, this.groups.length); index++) {
      const range = this.getRangeGroup(index)?.find((candidate) =>
        candidate.containsPosition(file, position),
      );
      if (!range) continue;
      for (const group of this.groups.splice(0, index)) this.finishRangeGroup(group);
      if (range.isSequential) {
        this.releasePages(range, position);
        range.requestedEnd = Math.max(range.requestedEnd, position);
      }
      this.markMostRecentlyUsed();
      if (!this.hasGroupStarted) this.beginRangeGroup();
      return range;
    }
    return undefined;
  }

  /** Requests the page for a blocking read, covering `requestedBytes` from `position` if possible. */
  requestPage(range: PrefetchRange, position: number, requestedBytes: number): RemoteFilePage {
    const { file, start, end } = range.part;
    const size = Math.min(
      MAX_REQUEST_BYTES,
      Math.max(requestedBytes + PADDING_BYTES, this.getRequestSize(range)),
    );
    const [from, to] =
      range.kind === 'column' || range.kind === 'columns'
        ? [position, Math.min(end, position + size)]
        : // Readers seek backward slightly, and from the end of a file to its footer.
          [
            Math.min(position - (position % PADDING_BYTES), file.length - MIN_REQUEST_BYTES),
            Math.max(Math.min(end, position + size), position + PAGE_BYTES),
          ];
    const page = this.retainPage(range, file.requestPage(position, from, to));
    // The reader may have moved backward, or an expected page may have been evicted from the cache.
    range.requestedEnd = range.isSequential ? page.end : start;
    return page;
  }

  /** Records a read of `byteCount` bytes that ended at offset `end`. */
  recordRead(range: PrefetchRange, end: number, byteCount: number): void {
    range.lastReadEnd = end;
    range.bytesRead += byteCount;
    if (range.bytesRead > INITIAL_READ_BYTES[range.kind]) this.window.grow(byteCount);
  }

  /** Requests pages until the read-ahead window is full. */
  fillWindow(): void {
    const { window } = this;
    for (let index = 0; index < MAX_GROUPS_AHEAD;) {
      if (
        window.pinnedBytes >= window.windowBytes ||
        this.pinnedPageCount >= window.maxConcurrentReads + this.groups[0].length - 1
      )
        return;
      const group = this.getRangeGroup(index);
      if (!group) return;
      const range = group.reduce((minRange, candidate) =>
        candidate.requestedFraction < minRange.requestedFraction ? candidate : minRange,
      );
      // Reserve half of the window for reads that are certain and occur sooner.
      if (range.kind === 'speculative' && 2 * window.pinnedBytes >= window.windowBytes) return;
      if (!canPrefetch(Math.min(this.getRequestSize(range), range.part.end - range.requestedEnd))) return;
      if (range.requestedEnd < range.part.end) this.prefetchNextPage(range, this.getRequestSize(range));
      else index++;
    }
  }

  /** Releases all pages. The queue remains usable for further reads. */
  release(): void {
    activeQueues.delete(this);
    for (const range of this.groups.flat()) {
      this.releasePages(range, Infinity);
      range.requestedEnd = range.isSequential ? range.lastReadEnd : range.part.start;
    }
  }

  private markMostRecentlyUsed(): void {
    activeQueues.delete(this);
    activeQueues.add(this);
    if (activeQueues.size > MAX_ACTIVE_QUEUES) activeQueues.values().next().value!.release();
  }

  private getRangeGroup(index: number): PrefetchRange[] | undefined {
    while (this.groups.length <= index) {
      const { done, value: group } = this.upcomingGroups.next();
      if (done) return undefined;
      if (group.length > 0) this.groups.push(group);
    }
    return this.groups[index];
  }

  /** Requests the start of every column concurrently, because the first row requires all of them. */
  private beginRangeGroup(): void {
    this.hasGroupStarted = true;
    for (const range of this.groups[0]) {
      if (range.requestedEnd > range.part.start) continue;
      if (range.kind === 'column' || range.kind === 'columns')
        this.prefetchNextPage(range, this.getRequestSize(range));
    }
  }

  private finishRangeGroup(group: PrefetchRange[]): void {
    this.hasGroupStarted = false;
    for (const range of group) this.releasePages(range, Infinity);
    // A reader that leaves more than `PAGE_BYTES` of one file unread is likely to stop early in the next file
    // too, so reset the window.
    if (group.some(({ kind, lastReadEnd, part }) => kind === 'stream' && part.end - lastReadEnd > PAGE_BYTES))
      return this.window.reset();
    this.window.grow(
      group.reduce(
        (sum, range) => sum + Math.min(range.bytesRead, INITIAL_READ_BYTES[range.kind]),
        PAGE_BYTES,
      ),
    );
  }

  private getRequestSize({ kind }: PrefetchRange): number {
    if (kind === 'columns') return MAX_REQUEST_BYTES;
    const windowShareBytes = Math.floor(this.window.windowBytes / Math.max(8, 3 * this.groups[0].length));
    return Math.min(
      MAX_REQUEST_BYTES,
      Math.max(windowShareBytes, kind === 'column' ? MIN_REQUEST_BYTES : PAGE_BYTES),
    );
  }

  private prefetchNextPage(range: PrefetchRange, byteCount: number): void {
    const { requestedEnd, part } = range;
    const page =
      part.file.findPage(requestedEnd) ??
      this.retainPage(
        range,
        part.file.requestPage(requestedEnd, requestedEnd, Math.min(part.end, requestedEnd + byteCount)),
      );
    range.requestedEnd = page.end;
  }

  private retainPage(range: PrefetchRange, page: RemoteFilePage): RemoteFilePage {
    range.pages.push(page);
    this.pinnedPageCount++;
    this.window.pinnedBytes += getPageCost(page);
    return page;
  }

  private releasePages(range: PrefetchRange, endOffset: number): void {
    const consumedPages = range.pages.filter(({ end }) => end <= endOffset);
    if (consumedPages.length > 0) range.pages = range.pages.filter(({ end }) => end > endOffset);
    for (const page of consumedPages) {
      page.release();
      this.pinnedPageCount--;
      this.window.pinnedBytes -= getPageCost(page);
    }
  }
}

/** Releases the pages of every active queue, including pending requests. */
export function releaseReadAheadQueues(): void {
  for (const queue of activeQueues) queue.release();
}
