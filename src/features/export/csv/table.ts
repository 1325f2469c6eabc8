// Writes each field of a record to its CSV column.
import { type CsvColumn, getFieldStart, type KeyOrValueIndex } from '../../../common/data/records';
import { MAX_CSV_COLUMNS } from '../../../engine/validation/limits';
import { getFieldKind, getRowSide, isRowPlaceholder } from '../../scan/fields';
import type { ScannedRecordBatch } from '../../scan/read-records';
import { ColumnSet } from './columns';
import { CsvLineWriter } from './lines';
import type { FormulaGuard } from './syntax';

const [QUOTE, BACKSLASH, OPEN_OBJECT] = [0x22, 0x5c, 0x7b];
const CHUNK_BYTES = 256 * 1024;
/** Each cell can add 4 bytes: a comma, two quotes and an apostrophe. */
const MAX_CELL_OVERHEAD = 4 * MAX_CSV_COLUMNS;

/** A cached JSON field. Most records have the same field order, so `next` predicts the following field. */
interface CachedJsonField {
  column: number;
  /** The field name as JSON bytes, including the colon. */
  label: Buffer;
  next?: CachedJsonField;
}

function matchesLabel(label: Buffer, bytes: Buffer, offset: number): boolean {
  for (let index = 0; index < label.length; index++) if (bytes[offset + index] !== label[index]) return false;
  return true;
}

/**
 * Encodes records as CSV lines. Each new field adds a column, so the caller must check `columns` before using
 * a chunk.
 */
export class CsvTable {
  private readonly columnSet = new ColumnSet();
  private readonly lines: CsvLineWriter;
  private readonly fieldsByColumn: CachedJsonField[] = [];
  /** The list heads for the key and the value: `next` is the predicted first field. */
  private readonly fieldListHeads: Pick<CachedJsonField, 'next'>[] = [{}, {}];
  private readonly unstructuredColumns: (number | undefined)[] = [];
  /** For each column, the number of the last line that has a cell in that column. */
  private readonly lastLineByColumn = new Float64Array(MAX_CSV_COLUMNS);
  private lineNumber = 0;

  constructor(columns: CsvColumn[], guard: FormulaGuard) {
    this.lines = new CsvLineWriter(guard);
    for (const column of columns) this.columnSet.getOrAddIndex(column);
  }

  get columns(): CsvColumn[] {
    return this.columnSet.columns;
  }

  /** Yields the CSV lines of `records` in chunks. The text of each structured field must already be JSON. */
  *write(records: ScannedRecordBatch): Generator<Buffer> {
    const recordCount = records.selected?.length ?? records.count;
    for (let position = 0; position < recordCount;) {
      position = this.writeChunk(records, position, recordCount);
      yield this.lines.takeLines();
    }
  }

  private writeChunk(records: ScannedRecordBatch, first: number, end: number): number {
    const { lines } = this;
    const { bytes, fieldEnds, selected } = records;
    const splitCell = Buffer.from(String(records.split));
    const rowSide = getRowSide(records);
    let position = first;
    for (; position < end && lines.length < CHUNK_BYTES; position++) {
      const keyField = 2 * (selected === undefined ? position : selected[position]);
      this.lineNumber++;
      lines.beginLine(
        splitCell,
        2 * (fieldEnds[keyField + 1] - getFieldStart(fieldEnds, keyField)) + MAX_CELL_OVERHEAD,
      );
      if (rowSide === undefined) {
        this.writeKeyOrValue(records, keyField, 0);
        this.writeKeyOrValue(records, keyField + 1, 1);
      } else {
        this.writeRow(
          bytes,
          getFieldStart(fieldEnds, keyField + rowSide),
          fieldEnds[keyField + rowSide],
          rowSide,
        );
      }
      lines.endLine(this.columns.length);
    }
    return position;
  }

  private writeKeyOrValue(records: ScannedRecordBatch, field: number, side: KeyOrValueIndex): void {
    const { bytes, fieldEnds, structures } = records;
    const [from, to] = [getFieldStart(fieldEnds, field), fieldEnds[field]];
    if (structures?.[field]?.type === 'struct' || getFieldKind(records, field) === 'row') {
      this.writeRow(bytes, from, to, side);
    } else if (!isRowPlaceholder(records, field)) {
      this.moveToUnstructuredColumn(side);
      this.lines.writeText(bytes, from, to);
    }
  }

  private moveToUnstructuredColumn(side: KeyOrValueIndex): void {
    this.unstructuredColumns[side] ??= this.columnSet.getOrAddIndex({ side });
    this.lines.moveToColumn(this.unstructuredColumns[side]);
  }

  private writeRow(bytes: Buffer, from: number, to: number, side: KeyOrValueIndex): void {
    const { lines, lastLineByColumn, lineNumber } = this;
    if (bytes[from] !== OPEN_OBJECT) {
      this.moveToUnstructuredColumn(side);
      lines.writeJson(bytes, from, to);
      return;
    }
    let previousField = this.fieldListHeads[side];
    for (let offset = from + 1; offset < to && bytes[offset] === QUOTE;) {
      let jsonField = previousField.next;
      if (
        jsonField === undefined ||
        lastLineByColumn[jsonField.column] === lineNumber ||
        !matchesLabel(jsonField.label, bytes, offset)
      ) {
        jsonField = this.resolveJsonField(bytes, offset, to, side);
        // Do not cache a duplicate name as the prediction: its `repeat` index depends only on the current
        // record.
        if (!this.columns[jsonField.column].repeat) previousField.next = jsonField;
      }
      lastLineByColumn[jsonField.column] = lineNumber;
      lines.moveToColumn(jsonField.column);
      offset = lines.writeJson(bytes, offset + jsonField.label.length, to) + 1;
      previousField = jsonField;
    }
  }

  private resolveJsonField(bytes: Buffer, from: number, to: number, side: KeyOrValueIndex): CachedJsonField {
    let end = from + 1;
    while (end < to && bytes[end] !== QUOTE) end += bytes[end] === BACKSLASH ? 2 : 1;
    const name = JSON.parse(bytes.toString('utf8', from, end + 1)) as string;
    let column = this.columnSet.getOrAddIndex({ side, name });
    // A subclass field can shadow a superclass field of the same name.
    for (let repeat = 1; this.lastLineByColumn[column] === this.lineNumber; repeat++)
      column = this.columnSet.getOrAddIndex({ side, name, repeat });
    const cachedField = this.fieldsByColumn.at(column);
    if (cachedField && matchesLabel(cachedField.label, bytes, from)) return cachedField;
    this.fieldsByColumn[column] = {
      column,
      label: Buffer.from(bytes.subarray(from, end + 2)),
      next: undefined,
    };
    return this.fieldsByColumn[column];
  }
}
