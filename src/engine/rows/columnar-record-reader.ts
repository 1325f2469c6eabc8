import type { SubSplitBounds } from '../../common/data/batch';
import type { JavaIncompatibility } from '../../common/data/findings';
import { type SchemaColumn, type RowGroup, selectOwnedGroups, sumRowCounts } from '../../common/data/table';
import type { Configuration } from '../conf/configuration';
import type { ByteSource } from '../io/fs-data-input-stream';
import type { StreamMark } from '../io/input-stream';
import { FileSubSplit, type FileSplit } from '../mapreduce/split';
import { isInputDataError } from './errors/corruption';
import type { FileCache } from './file-cache';
import type { RowSource } from './json/row-source';
import { captureJson } from './json/scalars';
import { RowRecordReader, type RowRun } from './row-record-reader';

const INDEX_CHECK_ROW_COUNT = 64;
/**
 * The number of values per sub-split, chosen so that their JSON fits in the pool's window of pending results.
 */
const VALUES_PER_SUB_SPLIT = 600_000;

export type ColumnarRowGroup = Required<RowGroup>;

/** A Parquet or ORC file, opened with a job's configuration. */
export interface ColumnarFile<Own extends ColumnarRowGroup = ColumnarRowGroup> {
  columns: SchemaColumn[];
  groups: Own[];
  /**
   * Returns the number of rows between the positions in `group` at which a sub-split may start efficiently.
   */
  getSeekStride(group: Own): number;
  /** Whether seeking uses a row index, which a Hadoop job would not read. */
  hasRowIndex: boolean;
  /** Notifies a remote file that `groups` will be read, so that their bytes can be prefetched. */
  prefetchGroups(groups: Own[]): void;
  /** Opens `group` at `rowIndex`. If `canUseIndex` is false, the preceding rows are decoded and discarded. */
  openGroup(group: Own, rowIndex: number, canUseIndex: boolean): RowSource;
  /** Returns the progress, from 0 to 1, of a reader that has returned `rowsRead` of `totalRows` rows. */
  computeProgress(rowsRead: number, totalRows: number): number;
}

export type ColumnarFileOpener = (
  file: ByteSource,
  conf: Configuration,
  cache: FileCache,
  reportIncompatibility: (incompatibility: JavaIncompatibility) => void,
  reportChecksumMismatch: (column: string, offset: number) => void,
) => ColumnarFile;

/**
 * Reads the row groups that a split owns. A sub-split reads the same fraction of those rows as its fraction
 * of the split's bytes, so that several cores can read one large row group.
 */
export class ColumnarRecordReader extends RowRecordReader {
  private columnarFile!: ColumnarFile;
  private groups: ColumnarRowGroup[] = [];
  /** The index of the next row group to open, and the number of the split's rows before that row group. */
  private nextGroupIndex = 0;
  private rowsBeforeNextGroup = 0;
  /** The range of rows to read, as indexes within the split, and the split's total row count. */
  private startRow = 0;
  private endRow = 0;
  private totalRows = 0;
  private span!: SubSplitBounds;

  constructor(private readonly openFile: ColumnarFileOpener) {
    super('value');
  }

  protected openSplit(split: FileSplit): SchemaColumn[] {
    const parentSplit = split instanceof FileSubSplit ? split.parentSplit : split;
    const [start, length] = [parentSplit.getStart(), parentSplit.getLength()];
    this.columnarFile = this.openFile(
      this.file,
      this.context.getConfiguration(),
      this.cache,
      this.reportIncompatibility,
      this.reportChecksumMismatch,
    );
    this.groups = selectOwnedGroups(this.columnarFile.groups, start, length).filter(
      ({ rowCount }) => rowCount > 0,
    );
    this.totalRows = sumRowCounts(this.groups);
    const subSplitBytes = Math.ceil(
      (length * VALUES_PER_SUB_SPLIT) / (1 + this.totalRows * this.columnarFile.columns.length),
    );
    this.span = {
      start: split.getStart(),
      nextStart: split.getStart() + split.getLength(),
      maxSubSplitBytes: subSplitBytes,
    };
    this.startRow = this.getRowAtFraction((this.span.start - start) / (length || 1));
    this.endRow = this.getRowAtFraction((this.span.nextStart! - start) / (length || 1));
    return this.columnarFile.columns;
  }

  private readonly reportIncompatibility = (incompatibility: JavaIncompatibility): void => {
    const { diagnostics } = this.context;
    const { path, offset } = this;
    if (
      !diagnostics.some(
        (diagnostic) => diagnostic.kind === 'java-incompatibility' && diagnostic.path === path,
      )
    )
      diagnostics.push({ kind: 'java-incompatibility', path, offset, incompatibility });
  };

  private readonly reportChecksumMismatch = (column: string, offset: number): void => {
    const { diagnostics } = this.context;
    const { path } = this;
    if (!diagnostics.some((diagnostic) => diagnostic.kind === 'page-checksum' && diagnostic.path === path))
      diagnostics.push({ kind: 'page-checksum', path, offset, column });
  };

  private getRowAtFraction(fraction: number): number {
    const rowIndex = Math.floor(fraction * this.totalRows);
    let rowsBeforeGroup = 0;
    for (const group of this.groups) {
      if (rowIndex === rowsBeforeGroup) return rowIndex;
      if (rowIndex < rowsBeforeGroup + group.rowCount)
        return rowIndex - ((rowIndex - rowsBeforeGroup) % this.columnarFile.getSeekStride(group));
      rowsBeforeGroup += group.rowCount;
    }
    return this.totalRows;
  }

  protected openNextRun(): RowRun | undefined {
    if (this.run && this.endRow < this.rowsBeforeNextGroup) return this.extendRunIfIndexInvalid(this.run);
    if (!this.run && this.file.prefetchRanges)
      this.columnarFile.prefetchGroups(this.getRemainingRowGroups(this.startRow));
    while (
      this.nextGroupIndex < this.groups.length &&
      this.rowsBeforeNextGroup < this.endRow &&
      this.startRow < this.endRow
    ) {
      const group = this.groups[this.nextGroupIndex++];
      const [rowIndex, endRow] = [
        this.startRow - this.rowsBeforeNextGroup,
        this.endRow - this.rowsBeforeNextGroup,
      ];
      this.rowsBeforeNextGroup += group.rowCount;
      if (rowIndex < group.rowCount)
        return this.createRun(group, Math.max(0, rowIndex), Math.min(group.rowCount, endRow), true);
    }
    return undefined;
  }

  private getRemainingRowGroups(rowIndex: number): ColumnarRowGroup[] {
    let endRow = 0;
    return this.groups.filter(({ rowCount }) => {
      endRow += rowCount;
      return endRow > rowIndex;
    });
  }

  private createRun(group: ColumnarRowGroup, rowIndex: number, endRow: number, canUseIndex: boolean): RowRun {
    this.offset = group.start;
    const source = this.columnarFile.openGroup(group, rowIndex, canUseIndex);
    const openAtRow = (targetRow: number): RowSource => {
      const reopenedSource = this.columnarFile.openGroup(group, rowIndex, canUseIndex);
      reopenedSource.skip(targetRow - rowIndex);
      return reopenedSource;
    };
    const range = {
      path: this.path,
      start: group.start,
      end: group.start + group.length,
      kind: 'block' as const,
    };
    return { source, rowIndex, endRowIndex: endRow, openAtRow, range };
  }

  /**
   * Checks the row index entry from which the next sub-split will start. If seeking with that entry yields
   * different rows than sequential decoding, this sub-split reads all remaining rows itself.
   */
  private extendRunIfIndexInvalid({ source, rowIndex }: RowRun): RowRun | undefined {
    if (!this.columnarFile.hasRowIndex) return undefined;
    const group = this.groups[this.nextGroupIndex - 1];
    const sampleRowsAsJson = (openSource: () => RowSource): string | undefined => {
      try {
        const rowSource = openSource();
        return captureJson((out) => {
          for (
            let remainingRows = Math.min(INDEX_CHECK_ROW_COUNT, group.rowCount - rowIndex);
            remainingRows > 0;
            remainingRows--
          )
            rowSource.write(out);
        });
      } catch (error) {
        if (isInputDataError(error)) return undefined;
        throw error;
      }
    };
    const expected = sampleRowsAsJson(() => source);
    if (
      expected !== undefined &&
      expected === sampleRowsAsJson(() => this.columnarFile.openGroup(group, rowIndex, true))
    )
      return undefined;
    this.endRow = this.totalRows;
    this.span.nextStart = undefined;
    return this.createRun(group, rowIndex, group.rowCount, false);
  }

  private get currentRow(): number {
    return this.run
      ? this.rowsBeforeNextGroup - this.groups[this.nextGroupIndex - 1].rowCount + this.run.rowIndex
      : 0;
  }

  getProgress(): number {
    return Math.fround(this.columnarFile.computeProgress(this.currentRow, this.totalRows));
  }

  override getSubSplitBounds(): SubSplitBounds {
    return { ...this.span };
  }

  override mark(): StreamMark {
    return [this.currentRow];
  }

  override reset([rowIndex]: StreamMark): void {
    this.startRow = rowIndex;
  }
}
