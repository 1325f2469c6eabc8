import stringWidth from 'string-width';
import { replaceInvisibleCharacters } from '../common/formatting/escapes';

/**
 * The maximum column width, in terminal cells. A wider value shifts the rest of its own row, and does not
 * widen the column further.
 */
const MAX_COLUMN_WIDTH = 40;

/** Formats rows incrementally in aligned columns. A column widens when a later row needs more space. */
export class TerminalTable {
  private readonly widths: number[];
  private hasWrittenHeader = false;

  constructor(
    private readonly columnNames: string[],
    private readonly numericColumnNames: string[],
  ) {
    this.widths = columnNames.map(() => 0);
  }

  formatRows(rows: (string | number)[][]): string {
    const cells = [...(this.hasWrittenHeader ? [] : [this.columnNames]), ...rows].map((row) =>
      row.map((cell) => replaceInvisibleCharacters(String(cell))),
    );
    this.hasWrittenHeader = true;
    const lastColumn = this.columnNames.length - 1;
    const isPadded = (column: number): boolean =>
      column < lastColumn || this.numericColumnNames.includes(this.columnNames[column]);
    const cellWidths = cells.map((row) =>
      row.map((cell, column) => (isPadded(column) ? stringWidth(cell) : 0)),
    );
    for (const row of cellWidths)
      for (const [column, width] of row.entries())
        this.widths[column] = Math.max(this.widths[column], Math.min(width, MAX_COLUMN_WIDTH));
    const alignCell = (cell: string, column: number, width: number): string => {
      // A cell after the last column is an annotation of its row, and is not padded.
      if (column > lastColumn) return cell;
      const padding = ' '.repeat(Math.max(0, this.widths[column] - width));
      return this.numericColumnNames.includes(this.columnNames[column]) ? padding + cell : cell + padding;
    };
    return cells
      .map(
        (row, index) =>
          `${row.map((cell, column) => alignCell(cell, column, cellWidths[index][column])).join('  ')}\n`,
      )
      .join('');
  }
}
