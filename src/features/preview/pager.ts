import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { RequiredDownload } from '../../common/consent';
import type { PreviewPage, PreviewRow } from '../../common/data/preview';
import {
  type RecordAddress,
  getRowCell,
  isRecordTruncated,
  type RecordView,
} from '../../common/data/records';
import { CancelledError } from '../../common/errors';
import type { Failure } from '../../common/failure';
import type { JobReader } from '../../runtimes/contract/runtime';
import { createUnreachedOpener, flattenFailures, listUnreachedParts } from '../scan/continue-on-error';
import {
  type BatchListener,
  type ReaderOpener,
  type SplitCount,
  SplitReader,
  withReader,
} from '../scan/split-reader';
import { type DownloadConsent, createConsentError } from './downloads/consent';
import type { SplitCounts } from './split-counts';

export const RECORDS_PER_BLOCK = 64;
/** The maximum number of bytes of a key or value that a table cell receives. */
export const MAX_TABLE_CELL_BYTES = 512;
/**
 * The number of bytes of a key or value that the detail pane receives per request. The value is a multiple of
 * 48, so that each chunk of a hex value starts at a byte and at a row of the hex dump.
 */
const DETAIL_CHUNK_BYTES = 15 * 1024;
/** The timeout for rereading an untruncated cached record only to get its `RecordView.mapper`. */
const DETAIL_TIMEOUT_MS = 1500;
const MAX_RETAINED_OUTPUT_LENGTH = 4096;
const MAX_CACHED_BLOCKS = 256;
const COLUMNS_PER_WEIGHT = 32;
const MAX_IDLE_READERS = 3;

export interface RecordBlock {
  views: RecordView[];
  /** The split's record count and failure. Set only in the last block of a split. */
  end?: SplitCount;
}

/**
 * A record's index among the records that its task reads or, if `precedingFailure` is set, among the
 * unreached records.
 */
interface RecordPosition {
  index: number;
  /** The failure that ends the task before this record. */
  precedingFailure?: Failure;
}

function toRecordPosition(recordIndex: number, end: SplitCount | undefined): RecordPosition {
  return end?.failure && recordIndex > end.recordCount
    ? { index: recordIndex - end.recordCount - 1, precedingFailure: end.failure }
    : { index: recordIndex };
}

const getBlockId = (split: number, blockIndex: number, precedingFailure?: Failure): string =>
  `${split} ${blockIndex}${precedingFailure ? ' unreached' : ''}`;

/** Returns the cache weight of a block. A block of rows with many columns counts as several blocks. */
function getBlockWeight({ views }: RecordBlock): number {
  const structure = views[0] && getRowCell(views[0])?.structure;
  return structure?.type === 'struct' ? 1 + Math.floor(structure.fields.length / COLUMNS_PER_WEIGHT) : 1;
}

export function truncateOutput(output: string | undefined): string | undefined {
  return output && output.length > MAX_RETAINED_OUTPUT_LENGTH
    ? `${output.slice(0, MAX_RETAINED_OUTPUT_LENGTH)}…`
    : output;
}

/**
 * Reads rows by address, in cached blocks. Idle readers stay open at their position, so that reading the next
 * block does not skip from the start of the split.
 */
export class RecordPager {
  private readonly blocks = new LRUCache<string, RecordBlock>({
    maxSize: MAX_CACHED_BLOCKS,
    sizeCalculation: getBlockWeight,
  });
  /** The number of records that have been read or skipped in each split. */
  private readonly readCountsBySplit = new LRUCache<number, number>({ max: MAX_CACHED_BLOCKS });
  private readController = new AbortController();
  private idleReaders: SplitReader[] = [];
  private readonly runExclusively = pLimit(1);

  constructor(
    private readonly plannedJob: JobReader,
    private readonly counts: SplitCounts,
    private readonly listener: BatchListener,
    private readonly yieldControl: (skippedRecordCount?: number) => Promise<void>,
    private readonly downloads: DownloadConsent,
  ) {}

  /** Rejects all running and queued reads with `CancelledError`. */
  cancel(): void {
    this.readController.abort(new CancelledError());
    this.readController = new AbortController();
  }

  /** Returns the number of records between the furthest position read in a split and the specified record. */
  getUnreadDistance({ split, ordinal }: RecordAddress): number {
    return ordinal - (this.readCountsBySplit.get(split) ?? 0);
  }

  /**
   * Returns block `index` of `split`. If `precedingFailure`, the split's failure, is set, `index` refers to
   * the unreached records.
   */
  getBlock(split: number, index: number, precedingFailure?: Failure): Promise<RecordBlock> {
    const id = getBlockId(split, index, precedingFailure);
    const { signal } = this.readController;
    return this.runExclusively(async () => {
      signal.throwIfAborted();
      const block =
        this.blocks.get(id) ??
        (await this.readBlock(split, index * RECORDS_PER_BLOCK, signal, precedingFailure));
      const failures = block.end?.failure ? flattenFailures(block.end.failure) : [];
      if (!failures.some(({ kind }) => kind === 'transient')) this.blocks.set(id, block);
      return block;
    });
  }

  private getReaderOpener(precedingFailure: Failure | undefined): ReaderOpener {
    return precedingFailure ? createUnreachedOpener(this.plannedJob, precedingFailure) : this.plannedJob;
  }

  private async readBlock(
    split: number,
    firstIndex: number,
    signal: AbortSignal,
    precedingFailure?: Failure,
  ): Promise<RecordBlock> {
    const cachedCount = precedingFailure ? undefined : this.counts.peekCachedCount(split);
    if (cachedCount && cachedCount.recordCount <= firstIndex) return { views: [], end: cachedCount };
    // Reuse an idle reader only if it is shortly before `firstIndex`. A built-in reader makes a long skip
    // faster from a checkpoint, which only a new reader can use.
    const isNearby = (reader: SplitReader): boolean =>
      reader.split === split &&
      reader.fileFailures.length > 0 === (precedingFailure !== undefined) &&
      reader.recordIndex <= firstIndex &&
      reader.recordIndex >= firstIndex - Math.max(4096, firstIndex / 64);
    const reader =
      this.idleReaders.findLast(isNearby) ??
      (await SplitReader.open(this.getReaderOpener(precedingFailure), split, this.listener));
    this.idleReaders = this.idleReaders.filter((other) => other !== reader);
    await reader.skipToRecord(firstIndex, async () => {
      await this.yieldControl(reader.recordIndex);
      if (signal.aborted) await reader.close();
      signal.throwIfAborted();
    });
    const views = (
      await reader.readViews(
        Math.min(
          RECORDS_PER_BLOCK,
          cachedCount?.failure?.kind === 'stopped' ? cachedCount.recordCount - firstIndex : Infinity,
        ),
        MAX_TABLE_CELL_BYTES,
      )
    ).map((view) => ({ ...view, output: truncateOutput(view.output) }));
    const baseRecordIndex = precedingFailure ? (this.counts.peekCachedCount(split)?.recordCount ?? 0) + 1 : 0;
    this.readCountsBySplit.set(
      split,
      Math.max(baseRecordIndex + reader.recordIndex, this.readCountsBySplit.get(split) ?? 0),
    );
    if (!reader.isDone && views.length === RECORDS_PER_BLOCK) {
      if (this.idleReaders.push(reader) > MAX_IDLE_READERS) await this.idleReaders.shift()!.close();
      return { views };
    }
    await reader.close();
    const count = { recordCount: reader.recordIndex, failure: reader.failure ?? cachedCount?.failure };
    if (!precedingFailure) this.counts.registerCount(split, count);
    return { views, end: count };
  }

  /** A split's rows are its records, then its failure, then its unreached records. */
  private async countRows(split: number): Promise<number> {
    const { recordCount, failure } = await this.counts.get(split);
    return failure
      ? recordCount + 1 + (await this.counts.countUnreachedRecords(split, failure))
      : recordCount;
  }

  private async isRowCountKnown(split: number): Promise<boolean> {
    const cachedCount = this.counts.peekCachedCount(split);
    return (
      cachedCount !== undefined &&
      !(cachedCount.failure && (await this.counts.hasUncountedParts(split, cachedCount.failure)))
    );
  }

  /**
   * Returns the download for a split's unreached files if it needs consent. Each of those files can also
   * fail, at the cost of one request, so a split with many remote files needs consent.
   */
  private async getUnreachedDownload(split: number, failure: Failure): Promise<RequiredDownload | undefined> {
    const download = await this.downloads.estimateSplitDownload(split);
    const isNeeded =
      download?.fileCount !== undefined && (await this.counts.hasUncountedParts(split, failure));
    return isNeeded ? download : undefined;
  }

  /**
   * Returns the rows of `split` that follow a failed file, starting at `ordinal`. Returns all such rows, or
   * at least `count` + 1.
   */
  private async readUnreachedRows(
    { split, ordinal }: RecordAddress,
    end: SplitCount,
    count: number,
  ): Promise<PreviewRow[]> {
    const { index: firstIndex, precedingFailure } = toRecordPosition(ordinal, end);
    const rows: PreviewRow[] = [];
    if (
      !precedingFailure ||
      (await listUnreachedParts(this.plannedJob, split, precedingFailure)).length === 0
    )
      return rows;
    if (await this.getUnreachedDownload(split, precedingFailure)) return rows;
    while (rows.length <= count) {
      const index = firstIndex + rows.length;
      const block = await this.getBlock(split, Math.floor(index / RECORDS_PER_BLOCK), precedingFailure);
      for (const record of block.views.slice(index % RECORDS_PER_BLOCK))
        rows.push({ split, ordinal: ordinal + rows.length, record, isUnreached: true });
      if (block.end) break;
    }
    return rows;
  }

  /** Returns `address` if the split has a row there, otherwise the address of the split's end. */
  private async clampAddress(address: RecordAddress): Promise<RecordAddress> {
    const { split, ordinal } = address;
    const { views, end } = await this.getBlock(split, Math.floor(ordinal / RECORDS_PER_BLOCK));
    if (!end || ordinal % RECORDS_PER_BLOCK < views.length) return address;
    const { precedingFailure } = toRecordPosition(ordinal, end);
    const download = precedingFailure && (await this.getUnreachedDownload(split, precedingFailure));
    if (download) throw createConsentError(download);
    const isUnreached = (await this.readUnreachedRows(address, end, 0)).length > 0;
    return isUnreached ? address : { split, ordinal: end.recordCount };
  }

  /**
   * Moves back from `from` by up to `rowCount` rows, and returns the new address and the number of rows
   * moved. Stops before a split whose download needs consent, and returns that download.
   */
  async moveBackByRows(
    from: RecordAddress,
    rowCount: number,
  ): Promise<{ address: RecordAddress; movedRowCount: number; pendingDownload?: RequiredDownload }> {
    let { split, ordinal } = from;
    let remainingRowCount = rowCount;
    let pendingDownload: RequiredDownload | undefined;
    const checkEmptySplit = this.downloads.createEmptySplitGuard();
    while (remainingRowCount > ordinal && split > 0 && !pendingDownload) {
      // Finding the last records of a split requires reading the entire split.
      pendingDownload = (await this.isRowCountKnown(split - 1))
        ? undefined
        : await this.downloads.estimateSplitDownload(split - 1);
      if (pendingDownload) break;
      remainingRowCount -= ordinal;
      ordinal = await this.countRows(--split);
      if (ordinal === 0) pendingDownload = await checkEmptySplit(split);
      await this.yieldControl();
    }
    const step = Math.min(remainingRowCount, ordinal);
    return {
      address: { split, ordinal: ordinal - step },
      movedRowCount: rowCount - remainingRowCount + step,
      pendingDownload,
    };
  }

  /**
   * Reads up to `count` rows starting at `from`. Returns early at a `stopped` or `transient` failure once it
   * has `minimumCount` rows.
   */
  async readRows(
    from: RecordAddress,
    count: number,
    minimumCount = 0,
  ): Promise<{ rows: PreviewRow[]; reachesEnd: boolean }> {
    const rows: PreviewRow[] = [];
    let { split, ordinal } = from;
    let precedingRecordCount = await this.counts.countRecordsBefore(split);
    const checkEmptySplit = this.downloads.createEmptySplitGuard();
    while (split < this.counts.splitCount && rows.length < count) {
      const index = Math.floor(ordinal / RECORDS_PER_BLOCK);
      const { views, end } = await this.getBlock(split, index);
      for (const record of views.slice(ordinal % RECORDS_PER_BLOCK)) {
        rows.push({
          split,
          ordinal,
          globalIndex: precedingRecordCount === undefined ? undefined : precedingRecordCount + ordinal,
          record,
        });
        ordinal++;
      }
      if (!end) continue;
      const { recordCount } = end;
      if (end.failure && ordinal <= recordCount)
        rows.push({ split, ordinal: recordCount, failure: end.failure });
      // End the page here, because the readers of later splits are likely to fail in the same way. The user
      // can still navigate to those splits.
      if (
        (end.failure?.kind === 'stopped' || end.failure?.kind === 'transient') &&
        rows.length >= minimumCount
      )
        return { rows, reachesEnd: true };
      if (end.failure) {
        const firstUnreached = { split, ordinal: Math.max(ordinal, recordCount + 1) };
        rows.push(...(await this.readUnreachedRows(firstUnreached, end, count - rows.length)));
        if (rows.length > count) break;
      }
      const download = recordCount === 0 && !end.failure ? await checkEmptySplit(split) : undefined;
      if (download) throw createConsentError(download);
      precedingRecordCount =
        precedingRecordCount === undefined ? undefined : precedingRecordCount + recordCount;
      [split, ordinal] = [split + 1, 0];
      await this.yieldControl();
    }
    return {
      rows: rows.slice(0, count),
      reachesEnd: split >= this.counts.splitCount && rows.length <= count,
    };
  }

  async readPage(address: RecordAddress, rowsBefore: number, rowsAfter: number): Promise<PreviewPage> {
    if (this.counts.splitCount === 0)
      return { rows: [], targetIndex: 0, isFirstPage: true, isLastPage: true };
    const target = await this.clampAddress(address);
    const { address: start, movedRowCount, pendingDownload } = await this.moveBackByRows(target, rowsBefore);
    const { rows, reachesEnd } = await this.readRows(start, movedRowCount + rowsAfter, movedRowCount + 1);
    const startsAtFirstRow = start.ordinal === 0 && (start.split === 0 || rows[0]?.globalIndex === 0);
    // If the address is past the last record, show the last record.
    if (rows.length === 0 && !startsAtFirstRow && rowsBefore === 0)
      return this.readPage(target, 1, rowsAfter);
    return {
      rows,
      targetIndex: Math.max(0, Math.min(movedRowCount, rows.length - 1)),
      isFirstPage: startsAtFirstRow,
      isLastPage: reachesEnd,
      precedingRowsDownload: pendingDownload,
    };
  }

  /**
   * Returns a record with up to `DETAIL_CHUNK_BYTES` of its text, starting at byte `from`. If `from` is 0,
   * the result also has the Mapper's view of the record.
   */
  readDetail({ split, ordinal }: RecordAddress, from: number): Promise<RecordView | undefined> {
    const { index, precedingFailure } = toRecordPosition(ordinal, this.counts.peekCachedCount(split));
    const block = this.blocks.peek(
      getBlockId(split, Math.floor(index / RECORDS_PER_BLOCK), precedingFailure),
    );
    const cachedView = block?.views.at(index % RECORDS_PER_BLOCK);
    const deadline = cachedView && !isRecordTruncated(cachedView) ? Date.now() + DETAIL_TIMEOUT_MS : Infinity;
    return withReader(this.getReaderOpener(precedingFailure), split, this.listener, async (reader) => {
      while (!reader.isDone && reader.recordIndex < index) {
        if (Date.now() > deadline) return cachedView;
        await reader.read({ mode: 'skip', limit: index - reader.recordIndex });
        await this.yieldControl();
      }
      const request = {
        mode: 'view',
        limit: 1,
        textOffset: from,
        maxCellBytes: DETAIL_CHUNK_BYTES,
        includeMapperView: from === 0,
      } as const;
      let view: RecordView | undefined;
      // Repeat the read, because the batch that opens an unreached file is empty.
      while (!view && !reader.isDone) view = (await reader.read(request)).views?.at(0);
      return view && { ...view, output: truncateOutput(view.output) };
    });
  }
}
