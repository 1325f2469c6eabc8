import type { ByteRange, PackedRecords } from '../../common/data/records';
import type { SchemaColumn } from '../../common/data/table';
import { getDisplayColumnFilter } from '../conf/columns';
import type { ByteSource } from '../io/fs-data-input-stream';
import type { TaskAttemptContext } from '../mapreduce/context';
import { BuiltinRecordReader } from '../mapreduce/input-format';
import type { FileSplit } from '../mapreduce/split';
import { isInputDataError, addErrorOffset } from './errors/corruption';
import { FileCache } from './file-cache';
import { CLOSE_OBJECT, COMMA } from './json/containers';
import { JsonOutputBuffer, JsonToken } from './json/output';
import type { RowSource } from './json/row-source';
import { EmptyRowField, JsonRow } from './json-row';

const TAB = 9;
const LF = 10;
const MAX_PACKED_BYTES = 192 * 1024;
const MAX_PACKED_RECORDS = 8192;

export type RowRecordField = 'key' | 'value';

/** Consecutive rows that are read from one block, row group or stripe. */
export interface RowRun {
  source: RowSource;
  /** The index of the next row in the block, row group or stripe, and the index at which to stop. */
  rowIndex: number;
  endRowIndex: number;
  range: ByteRange;
  /** Returns a new source that is positioned at `rowIndex`. */
  openAtRow(rowIndex: number): RowSource;
}

/**
 * The schemas that have been reported for each job, so that each schema is reported once rather than once per
 * split.
 */
const reportedSchemasByJob = new WeakMap<object, Set<string>>();

/** The base class of RecordReaders that return the rows of a split as JSON, one `RowRun` at a time. */
export abstract class RowRecordReader extends BuiltinRecordReader<
  JsonRow | EmptyRowField,
  JsonRow | EmptyRowField
> {
  protected path!: string;
  protected file!: ByteSource;
  protected cache!: FileCache;
  protected context!: TaskAttemptContext;
  protected run?: RowRun;
  /** The file offset that is being read. This offset is added to errors that have no offset. */
  protected offset = 0;
  private readonly row = new JsonRow();
  private readonly emptyField = new EmptyRowField();
  private readonly out = new JsonOutputBuffer();
  private fieldEnds?: Int32Array;
  /** An error that occurred after some records of a batch were packed. The next read throws this error. */
  private deferredError?: unknown;
  protected hasEnded = false;
  private addedColumns: (SchemaColumn & { json: string })[] = [];
  /** The JSON members of `addedColumns`, followed by the row's closing brace. */
  private addedColumnsToken?: JsonToken;

  constructor(private readonly rowField: RowRecordField) {
    super();
  }

  /**
   * Opens `split`, and returns all columns that the job would read, including those that are not selected for
   * display.
   */
  protected abstract openSplit(split: FileSplit): SchemaColumn[];
  /** Opens the run that follows `this.run`. Returns undefined at the end of the split. */
  protected abstract openNextRun(): RowRun | undefined;

  /** Appends `columns` to every row. Must be called before `initialize`. */
  addColumns(columns: typeof this.addedColumns): void {
    this.addedColumns = columns;
  }

  private writeRow({ source }: RowRun): void {
    const { out, addedColumnsToken } = this;
    const start = out.length;
    source.write(out);
    if (!addedColumnsToken || out.bytes[out.length - 1] !== CLOSE_OBJECT) return;
    if (--out.length > start + 1) out.writeByte(COMMA);
    out.writeToken(addedColumnsToken);
  }

  initialize(split: FileSplit, context: TaskAttemptContext): void {
    const fileSystem = split.getPath().getFileSystem(context.getConfiguration());
    this.path = split.getPath().toString();
    this.context = context;
    this.offset = split.getStart();
    context.inputFile = this.path;
    this.file = fileSystem.openSource(split.getPath());
    this.cache = new FileCache(fileSystem, `${this.file.length} ${this.path}`);
    const isColumnSelected = getDisplayColumnFilter(context.getConfiguration());
    const members = this.addedColumns
      .filter(({ name }) => isColumnSelected?.(name) ?? true)
      .map(({ name, json }) => `${JSON.stringify(name)}:${json}`);
    this.addedColumnsToken = members.length > 0 ? new JsonToken(`${members.join(',')}}`) : undefined;
    try {
      // The environment is the key because several plans may share a file system, but each plan has a
      // separate environment.
      this.reportSchema(this.openSplit(split), context.getConfiguration().environment);
    } catch (error) {
      throw this.addLocation(error);
    }
  }

  private reportSchema(columns: SchemaColumn[], jobKey: object): void {
    const reportedSchemas = reportedSchemasByJob.get(jobKey) ?? new Set();
    reportedSchemasByJob.set(jobKey, reportedSchemas);
    const schema = JSON.stringify(columns);
    if (!reportedSchemas.has(schema))
      this.context.diagnostics.push({
        kind: 'schema',
        path: this.path,
        offset: 0,
        columns,
        partitionColumns: this.addedColumns.map(({ name, type }) => ({ name, type })),
      });
    reportedSchemas.add(schema);
  }

  private addLocation(error: unknown): unknown {
    return addErrorOffset(error, this.offset);
  }

  /** Returns the run that contains the next row, or undefined at the end of the split. */
  private getCurrentRun(): RowRun | undefined {
    if (this.deferredError) throw this.addLocation(this.deferredError);
    while (!this.hasEnded && (!this.run || this.run.rowIndex === this.run.endRowIndex)) {
      try {
        const nextRun = this.openNextRun();
        this.hasEnded = !nextRun;
        this.run = nextRun ?? this.run;
      } catch (error) {
        throw this.addLocation(error);
      }
    }
    return this.hasEnded ? undefined : this.run;
  }

  nextKeyValue(): boolean {
    const run = this.getCurrentRun();
    if (!run) return false;
    this.out.clear();
    try {
      this.writeRow(run);
    } catch (error) {
      throw this.addLocation(error);
    }
    run.rowIndex++;
    this.row.view(this.out.bytes, 0, this.out.length);
    this.row.mapKeyOffsets = this.out.mapKeyOffsets;
    return true;
  }

  override skipRecords(maxRecords: number): number {
    this.skippedCount = 0;
    while (this.skippedCount < maxRecords) {
      const run = this.getCurrentRun();
      if (!run) break;
      const count = Math.min(maxRecords - this.skippedCount, run.endRowIndex - run.rowIndex);
      try {
        run.source.skip(count);
        run.rowIndex += count;
        this.skippedCount += count;
      } catch (error) {
        if (!isInputDataError(error)) throw this.addLocation(error);
        this.skipRowsIndividually(run, count);
      }
    }
    return this.skippedCount;
  }

  /**
   * Reopens the run and reads up to `count` rows individually. A bulk skip processes one column at a time, so
   * it cannot identify the first corrupt row.
   */
  private skipRowsIndividually(run: RowRun, count: number): void {
    try {
      run.source = run.openAtRow(run.rowIndex);
    } catch (error) {
      throw this.addLocation(error);
    }
    for (let remainingRows = count; remainingRows > 0 && this.nextKeyValue(); remainingRows--)
      this.skippedCount++;
  }

  override packRecords(maxRecords: number, isSerialized: boolean): PackedRecords | undefined {
    const run = isSerialized ? undefined : this.getCurrentRun();
    if (!run) return undefined;
    this.fieldEnds ??= new Int32Array(2 * MAX_PACKED_RECORDS);
    const { out, fieldEnds } = this;
    const isRowInKey = this.rowField === 'key';
    const recordLimit = Math.min(maxRecords, run.endRowIndex - run.rowIndex, MAX_PACKED_RECORDS);
    let count = 0;
    out.clear();
    try {
      for (; count < recordLimit && out.length < MAX_PACKED_BYTES; count++) {
        if (isRowInKey) this.writeRow(run);
        fieldEnds[2 * count] = out.length;
        out.writeByte(TAB);
        if (!isRowInKey) this.writeRow(run);
        fieldEnds[2 * count + 1] = out.length;
        out.writeByte(LF);
      }
    } catch (error) {
      if (count === 0) throw this.addLocation(error);
      this.deferredError = error;
    }
    run.rowIndex += count;
    return {
      count,
      bytes: out.bytes.subarray(0, fieldEnds[2 * count - 1] + 1),
      fieldEnds: fieldEnds.subarray(0, 2 * count),
      mapKeyOffsets: out.mapKeyOffsets,
    };
  }

  getCurrentKey(): JsonRow | EmptyRowField {
    return this.rowField === 'key' ? this.row : this.emptyField;
  }

  getCurrentValue(): JsonRow | EmptyRowField {
    return this.rowField === 'value' ? this.row : this.emptyField;
  }

  getRange(): ByteRange | undefined {
    return this.run?.range;
  }

  close(): void {
    this.file?.close();
  }
}
