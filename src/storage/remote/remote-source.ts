// Reads remote files, prefetching the ranges that the job and its readers have declared.
import { InputError } from '../../common/errors';
import type { ContentPrefetchHint } from '../../engine/fs/file-system';
import { type ByteSource, type ByteExtent, getEagerFetchLimit } from '../../engine/io/fs-data-input-stream';
import { type RemoteFilePage, PAGE_BYTES, type RemoteFile } from './page-cache';
import {
  type RemoteFilePart,
  MAX_REQUEST_BYTES,
  MIN_REQUEST_BYTES,
  PrefetchRange,
  ReadAheadWindow,
  releaseReadAheadQueues,
  ReadAheadQueue,
} from './read-ahead';

/** Extra bytes to prefetch, because the last record of a split extends past the split's end. */
const OVERRUN_BYTES = MIN_REQUEST_BYTES;
/** Columns separated by at most this many bytes are fetched in one request. */
const MAX_GAP_BYTES = 4096;

/** Merges consecutive parts that are contiguous in the same file. */
function* mergeAdjacentParts(parts: Iterable<RemoteFilePart>): Generator<RemoteFilePart, void> {
  let pendingPart: RemoteFilePart | undefined;
  for (const part of parts) {
    if (pendingPart?.file.key === part.file.key && pendingPart.end === part.start) {
      pendingPart.end = part.end;
      continue;
    }
    if (pendingPart) yield pendingPart;
    pendingPart = part;
  }
  if (pendingPart) yield pendingPart;
}

function* planJobPrefetch(
  parts: Iterable<RemoteFilePart>,
  columns: ContentPrefetchHint['columns'],
): Generator<PrefetchRange[], void> {
  let previousFileKey: string | undefined;
  for (const { file, start, end } of mergeAdjacentParts(parts)) {
    const { length, key } = file;
    if (!columns) {
      if (start < length)
        yield [new PrefetchRange({ file, start, end: Math.min(length, end + OVERRUN_BYTES) }, 'stream')];
    } else if (key !== previousFileKey && length > 0) {
      const shouldFetchEntireFile = end - start >= length && length <= getEagerFetchLimit(columns === 'all');
      const from = shouldFetchEntireFile ? 0 : Math.max(0, length - MIN_REQUEST_BYTES);
      yield [new PrefetchRange({ file, start: from, end: length }, 'speculative')];
    }
    previousFileKey = key;
  }
}

function createColumnRanges(file: RemoteFile, extents: ByteExtent[]): PrefetchRange[] {
  const ranges: PrefetchRange[] = [];
  for (const [start, end] of extents.sort(([a], [b]) => a - b)) {
    const lastRange = ranges.at(-1);
    const isShort = end - start <= PAGE_BYTES;
    const canMerge =
      lastRange?.kind === 'columns' &&
      start - lastRange.part.end <= MAX_GAP_BYTES &&
      end - lastRange.part.start <= MAX_REQUEST_BYTES;
    if (isShort && canMerge) lastRange.part.end = Math.max(lastRange.part.end, end);
    else ranges.push(new PrefetchRange({ file, start, end }, isShort ? 'columns' : 'column'));
  }
  return ranges;
}

function* planReaderPrefetch(
  file: RemoteFile,
  groups: Iterable<ByteExtent[]>,
  isExact: boolean,
): Generator<PrefetchRange[], void> {
  for (const group of groups) {
    // The extents come from the file, which may be corrupt.
    const extents = group.filter(([start, end]) => start >= 0 && start < end && end <= file.length);
    yield isExact
      ? createColumnRanges(file, extents)
      : extents.map(([start, end]) => new PrefetchRange({ file, start, end }, 'speculative'));
  }
}

/** The read-ahead state for one server's files, for one plan. */
export class RemoteReader {
  window: ReadAheadWindow;
  jobQueue?: ReadAheadQueue;
  /**
   * The first bytes of the last file that was read at offset 0. Every split of a SequenceFile reads the
   * header.
   */
  cachedHeader?: { key: string; bytes: Uint8Array };

  constructor(readonly maxConcurrentReads: number) {
    this.window = new ReadAheadWindow(maxConcurrentReads);
    // A new plan must not wait for the pending requests of an earlier plan.
    releaseReadAheadQueues();
  }

  scheduleParts(
    parts: Iterable<RemoteFilePart>,
    isSequential: boolean,
    columns: ContentPrefetchHint['columns'],
  ): void {
    this.jobQueue?.release();
    if (!isSequential) this.window = new ReadAheadWindow(this.maxConcurrentReads);
    this.jobQueue = new ReadAheadQueue(planJobPrefetch(parts, columns), this.window);
  }

  open(file: RemoteFile): ByteSource {
    return new RemoteSource(file, this);
  }
}

class RemoteSource implements ByteSource {
  readonly length: number;
  private readonly declaredQueues: { exact?: ReadAheadQueue; speculative?: ReadAheadQueue } = {};
  /** The queue for undeclared reads, which are assumed to continue to the end of the file. */
  private inferredPrefetch?: { queue: ReadAheadQueue; range: PrefetchRange };

  constructor(
    private readonly file: RemoteFile,
    private readonly reader: RemoteReader,
  ) {
    this.length = file.length;
  }

  prefetchRanges(groups: Iterable<ByteExtent[]>, kind: 'exact' | 'speculative'): void {
    this.declaredQueues[kind]?.release();
    this.declaredQueues[kind] = new ReadAheadQueue(
      planReaderPrefetch(this.file, groups, kind === 'exact'),
      this.reader.window,
    );
  }

  read(position: number, buffer: Uint8Array, offset: number, requestedBytes: number): number {
    const end = Math.min(this.length, position + requestedBytes);
    for (let currentPosition = position; currentPosition < end;) {
      const pageBytes = this.readPageBytes(currentPosition, end);
      buffer.set(pageBytes, offset + currentPosition - position);
      currentPosition += pageBytes.length;
    }
    return Math.max(0, end - position);
  }

  close(): void {
    for (const queue of [
      this.declaredQueues.exact,
      this.declaredQueues.speculative,
      this.inferredPrefetch?.queue,
    ])
      queue?.release();
  }

  /** Returns the bytes from `position` to `end`, or to the end of their page if that comes first. */
  private readPageBytes(position: number, end: number): Uint8Array {
    const { file, reader } = this;
    const matches = [this.declaredQueues.exact, this.declaredQueues.speculative, reader.jobQueue].flatMap(
      (queue) => {
        const range = queue?.seekRange(file, position);
        return queue && range ? [{ queue, range }] : [];
      },
    );
    if (matches.length === 0) {
      const { cachedHeader } = reader;
      if (cachedHeader?.key === file.key && position < cachedHeader.bytes.length)
        return cachedHeader.bytes.subarray(position, end);
      matches.push(this.inferPrefetchRange(position));
    }
    const [{ queue, range }] = matches;
    queue.window.beginRead();
    const page = file.findPage(position) ?? queue.requestPage(range, position, end - position);
    const readEnd = Math.min(end, page.end);
    queue.recordRead(range, readEnd, readEnd - position);
    for (const match of matches) match.queue.fillWindow();
    const bytes = this.waitForPage(page);
    queue.window.endRead();
    if (position === 0 && page.end <= 2 * PAGE_BYTES) reader.cachedHeader = { key: file.key, bytes };
    return bytes.subarray(position - page.start, readEnd - page.start);
  }

  private inferPrefetchRange(position: number): { queue: ReadAheadQueue; range: PrefetchRange } {
    const { file, inferredPrefetch } = this;
    if (
      inferredPrefetch &&
      Math.abs(position - inferredPrefetch.range.lastReadEnd) <= PAGE_BYTES &&
      inferredPrefetch.queue.seekRange(file, position)
    )
      return inferredPrefetch;
    inferredPrefetch?.queue.release();
    const range = new PrefetchRange(
      { file, start: Math.max(0, position - PAGE_BYTES), end: file.length },
      'stream',
    );
    this.inferredPrefetch = {
      queue: new ReadAheadQueue([[range]].values(), new ReadAheadWindow(this.reader.maxConcurrentReads)),
      range,
    };
    this.inferredPrefetch.queue.seekRange(file, position);
    return this.inferredPrefetch;
  }

  private waitForPage(page: RemoteFilePage): Uint8Array {
    try {
      return page.read();
    } catch (error) {
      // A transient failure usually affects every pending request, so discard those requests before a retry.
      if (error instanceof InputError && error.details.kind === 'transient') releaseReadAheadQueues();
      throw error;
    }
  }
}
