import { LRUCache } from 'lru-cache';
import { ConsentRequiredError } from '../../../common/consent';
import type { FileInspection } from '../../../common/data/inspection';
import type { InputFile, SplitPart } from '../../../common/data/splits';
import { type RowGroup, selectOwnedGroups, sumRowCounts } from '../../../common/data/table';
import type { JobReader } from '../../../runtimes/contract/runtime';
import { wrapSyncPoints } from './tolerant-inspection';

const MAX_CACHED_INSPECTIONS = 64;
/**
 * The maximum number of footers whose row counts are summed. Reading more footers would delay the preview too
 * long.
 */
const MAX_SUMMED_FOOTERS = 2000;

/**
 * Returns undefined for a `ConsentRequiredError`, so that optional footers and sync points are omitted if
 * they exceed the download limit.
 */
function ignoreDownloadLimit(error: unknown): undefined {
  if (error instanceof ConsentRequiredError) return undefined;
  throw error;
}

/** Caches the metadata (headers, footers and sync points) of the files in one plan. */
export class FileInspectionCache {
  private readonly inspectionsByPath = new LRUCache<string, FileInspection>({ max: MAX_CACHED_INSPECTIONS });
  private readonly rowCountsBySplit = new LRUCache<number, number>({ max: MAX_SUMMED_FOOTERS });
  private filesByPath?: Map<string, InputFile>;

  /**
   * `hasRows` is true if the job reads the files with a row-based format, so that their stored row counts
   * apply to the job.
   */
  constructor(
    private readonly plannedJob: JobReader,
    private readonly files: InputFile[],
    readonly hasRows: boolean,
    /** The file ranges that the job reads, if it does not read its files in full. */
    private readonly parts?: SplitPart[],
  ) {}

  async get(path: string): Promise<FileInspection | undefined> {
    this.filesByPath ??= new Map(this.files.map((file) => [file.path, file]));
    const file = this.filesByPath.get(path);
    const inspection =
      file &&
      (this.inspectionsByPath.get(path) ??
        (await this.plannedJob.inputFiles.inspectFile(file).catch(ignoreDownloadLimit)));
    this.inspectionsByPath.set(path, inspection);
    if (!inspection?.syncPoints) return inspection;
    const marks = wrapSyncPoints(
      inspection.syncPoints,
      async (read) => (await read().catch(ignoreDownloadLimit)) ?? [],
    );
    return { ...inspection, syncPoints: marks };
  }

  /** Returns the row groups that overlap the specified byte range. */
  async getRowGroups({ path, start, length }: SplitPart): Promise<RowGroup[]> {
    return (this.hasRows && (await (await this.get(path))?.syncPoints?.getRowGroups?.(start, length))) || [];
  }

  /** Returns the row count of a split's part according to the file's footer. */
  async getStoredRowCount({ path, start, length }: SplitPart): Promise<number | undefined> {
    const groups = this.hasRows ? (await this.get(path))?.table?.rowGroups : undefined;
    return groups && sumRowCounts(selectOwnedGroups(groups, start, length));
  }

  /** Returns the total row count of `parts`, or undefined unless the footer of every part has a row count. */
  async sumStoredRows(parts: SplitPart[], yieldControl?: () => Promise<void>): Promise<number | undefined> {
    if (!this.hasRows || parts.length > MAX_SUMMED_FOOTERS) return undefined;
    let sum = 0;
    for (const part of parts) {
      const rowCount = await this.getStoredRowCount(part);
      if (rowCount === undefined) return undefined;
      sum += rowCount;
      await yieldControl?.();
    }
    return sum;
  }

  /**
   * Returns the cached footer row count of `split` for the split list. Skips a multi-part split if the input
   * has more than `MAX_SUMMED_FOOTERS` files, because reading the footers would delay the list.
   */
  async getStoredSplitRowCount(split: number, parts: SplitPart[]): Promise<number | undefined> {
    if (parts.length === 0 || (parts.length > 1 && this.files.length > MAX_SUMMED_FOOTERS)) return undefined;
    const rowCount = this.rowCountsBySplit.get(split) ?? (await this.sumStoredRows(parts));
    this.rowCountsBySplit.set(split, rowCount);
    return rowCount;
  }

  async getStoredTotalRowCount(yieldControl: () => Promise<void>): Promise<number | undefined> {
    if (this.files.length > MAX_SUMMED_FOOTERS) return undefined;
    return this.sumStoredRows(
      this.parts ?? this.files.map(({ path, length }) => ({ path, start: 0, length })),
      yieldControl,
    );
  }
}
