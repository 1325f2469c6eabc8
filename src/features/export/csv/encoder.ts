// The CSV encoder. A structured key or value gets one column per field.
import { t } from '@vscode/l10n';
import { type CsvColumn, getFieldBytes } from '../../../common/data/records';
import { InputError } from '../../../common/errors';
import { type FieldDecoder, hasRows, findRecordRun } from '../../scan/fields';
import type { ScannedRecordBatch } from '../../scan/read-records';
import { convertToUtf8, replaceFields, convertRowsToUtf8 } from '../encoders/conversions';
import type { RecordEncoder } from '../encoders/encoder';
import { TextWriter } from '../encoders/text-writer';
import { encodeValueAsJson, formatValueAsJson } from '../encoders/value-json';
import { KEY_VALUE_COLUMNS, sortColumns } from './columns';
import { createCsvSyntax, FormulaGuard } from './syntax';
import { CsvTable } from './table';

/**
 * Returns `records` with the text of each structured field replaced by its JSON. If `decode` is undefined,
 * each Text keeps its original bytes.
 */
function convertToCells(records: ScannedRecordBatch, decode: FieldDecoder | undefined): ScannedRecordBatch {
  const convertedRecords = decode ? convertToUtf8(records, decode) : convertRowsToUtf8(records);
  const { structures } = records;
  if (!structures) return convertedRecords;
  return replaceFields(convertedRecords, (field) => {
    const structure = structures[field];
    if (!structure) return getFieldBytes(convertedRecords, field);
    return decode ? Buffer.from(formatValueAsJson(structure, decode)) : encodeValueAsJson(structure);
  });
}

const getRecordLocation = (records: ScannedRecordBatch): { path?: string; split: number } => ({
  path: findRecordRun(records, records.selected?.[0] ?? 0)?.path,
  split: records.split,
});

/** Yields the CSV chunks for `cells`, and adds the file and split to any `InputError`. */
function* encodeLines(table: CsvTable, cells: ScannedRecordBatch): Generator<Buffer> {
  try {
    yield* table.write(cells);
  } catch (error) {
    throw error instanceof InputError ? error.addDetails(getRecordLocation(cells)) : error;
  }
}

/** Collects the CSV columns that a sequence of records needs. */
export class ColumnCollector {
  private readonly table = new CsvTable([], new FormulaGuard(true));

  /** Returns the columns of `records` that no earlier record needed. */
  add(records: ScannedRecordBatch): CsvColumn[] {
    const previousColumnCount = this.table.columns.length;
    const lines = encodeLines(this.table, convertToCells(records, undefined));
    while (!lines.next().done);
    return this.table.columns.slice(previousColumnCount);
  }
}

const hasOnlyUnstructuredColumns = (columns: CsvColumn[]): boolean =>
  columns.length === 2 && columns.every(({ name }) => name === undefined);

function createColumnMismatchError(records: ScannedRecordBatch): InputError {
  return new InputError(
    t('A record has a field that is missing from the CSV header, which has already been written.'),
    {
      ...getRecordLocation(records),
      remedy: t('Export to a regular file, or as JSON Lines.'),
      kind: 'header-mismatch',
      columns: new ColumnCollector().add(records),
    },
  );
}

/**
 * Encodes records as CSV. Throws a `header-mismatch` error, with the required `columns`, if records do not
 * match the header.
 */
export class CsvEncoder implements RecordEncoder {
  readonly mode = 'structured';
  private keyValueWriter?: TextWriter;
  private table?: CsvTable;

  /** If `columns` is undefined, the encoder writes one column for the key and one for the value. */
  constructor(
    private readonly columns: CsvColumn[] | undefined,
    private readonly decode: FieldDecoder | undefined,
    readonly formulaGuard: FormulaGuard,
  ) {}

  encode(records: ScannedRecordBatch): Iterable<Buffer | string> {
    const cells = convertToCells(records, this.decode);
    if (this.columns || records.structures || hasRows(records)) return this.encodeColumnCells(cells, records);
    this.keyValueWriter ??= new TextWriter(createCsvSyntax(this.formulaGuard));
    return this.keyValueWriter.write(cells);
  }

  private *encodeColumnCells(cells: ScannedRecordBatch, records: ScannedRecordBatch): Generator<Buffer> {
    // A row that is not a JSON object would match the default columns, but the record's other field, an empty
    // key or value, must not get a column.
    if (!this.columns && !this.table && !hasOnlyUnstructuredColumns(new ColumnCollector().add(records)))
      throw createColumnMismatchError(records);
    const columns = this.columns ?? KEY_VALUE_COLUMNS;
    const table = this.table ?? new CsvTable(sortColumns(columns), this.formulaGuard);
    // A table that gains a column no longer matches the header, so `this.table` is restored only on success.
    this.table = undefined;
    for (const chunk of encodeLines(table, cells)) {
      if (table.columns.length > columns.length) throw createColumnMismatchError(records);
      yield chunk;
    }
    this.table = table;
  }
}
