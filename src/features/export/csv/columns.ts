// The columns and the header line of a CSV file.
import { t } from '@vscode/l10n';
import { type CsvColumn, RECORD_FIELD_NAMES } from '../../../common/data/records';
import { InputError } from '../../../common/errors';
import { MAX_CSV_COLUMNS } from '../../../engine/validation/limits';
import { CSV_SYNTAX, formatCsvCell, type FormulaGuard } from './syntax';

export const KEY_VALUE_COLUMNS: CsvColumn[] = [{ side: 0 }, { side: 1 }];

/** A set of CSV columns in insertion order. */
export class ColumnSet {
  readonly columns: CsvColumn[] = [];
  private readonly indexes = new Map<string, number>();

  /** Returns the index of `column`, and adds the column first if it is new. */
  getOrAddIndex(column: CsvColumn): number {
    const { side, name, repeat = 0 } = column;
    const id = name === undefined ? `${side}` : `${side} ${repeat} ${name}`;
    const existingIndex = this.indexes.get(id);
    if (existingIndex !== undefined) return existingIndex;
    if (1 + this.columns.length === MAX_CSV_COLUMNS)
      throw new InputError(t('The column count exceeds the CSV export limit of {0}.', MAX_CSV_COLUMNS), {
        remedy: t('Choose another export format.'),
      });
    this.indexes.set(id, this.columns.length);
    return this.columns.push(column) - 1;
  }
}

/** Sorts the key's columns before the value's columns. */
export const sortColumns = (columns: CsvColumn[]): CsvColumn[] => columns.toSorted((a, b) => a.side - b.side);

/**
 * Returns the header names. A field name that several columns use gets the prefix `key.` or `value.`, and a
 * numeric suffix if the prefixed name is not unique.
 */
function getColumnNames(columns: CsvColumn[]): string[] {
  const unqualifiedNames = ['split', ...columns.map(({ side, name }) => name ?? RECORD_FIELD_NAMES[side])];
  const nameCounts = new Map<string, number>();
  for (const name of unqualifiedNames) nameCounts.set(name, (nameCounts.get(name) ?? 0) + 1);
  const usedNames = new Set(unqualifiedNames);
  const names = columns.map(({ side, name, repeat = 0 }) => {
    if (name === undefined || nameCounts.get(name) === 1) return name ?? RECORD_FIELD_NAMES[side];
    const formatQualifiedName = (occurrence: number): string =>
      `${RECORD_FIELD_NAMES[side]}.${name}${occurrence > 1 ? `.${occurrence}` : ''}`;
    let occurrence = repeat + 1;
    while (usedNames.has(formatQualifiedName(occurrence))) occurrence++;
    usedNames.add(formatQualifiedName(occurrence));
    return formatQualifiedName(occurrence);
  });
  return ['split', ...names];
}

export function formatCsvHeader(columns: CsvColumn[], guard: FormulaGuard): string {
  return (
    getColumnNames(sortColumns(columns))
      .map((name) => formatCsvCell(name, guard))
      .join(CSV_SYNTAX.separator) + CSV_SYNTAX.terminator
  );
}
