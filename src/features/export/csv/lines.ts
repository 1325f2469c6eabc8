// Writes CSV lines from raw text and from JSON bytes, without allocating an object or string per cell.
import { CSV_SYNTAX, type FormulaGuard } from './syntax';

const [LF, CR, QUOTE, COMMA, BACKSLASH] = [0x0a, 0x0d, 0x22, 0x2c, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
const [LETTER_N, LETTER_U] = [0x6e, 0x75];

const createLookupTable = (getEntry: (char: string) => boolean | number): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, byte) => Number(getEntry(String.fromCharCode(byte))));

const NEEDS_QUOTES = createLookupTable(CSV_SYNTAX.needsQuotes);
const NEEDS_FORMULA_CHECK = createLookupTable(CSV_SYNTAX.needsFallback);
const NEEDS_SPECIAL_HANDLING = createLookupTable((char) => CSV_SYNTAX.needsQuotes(char) || char === '\\');
/** Maps the character after a backslash in a JSON string to the unescaped byte. */
const UNESCAPED_BYTES = createLookupTable((char) =>
  ('\b\f\n\r\t'['bfnrt'.indexOf(char)] ?? char).charCodeAt(0),
);
const HEX_DIGITS = createLookupTable((char) => parseInt(char, 16) || 0);

export class CsvLineWriter {
  private out = Buffer.allocUnsafe(0);
  length = 0;
  /** The offset in `out` of the current line's first comma. */
  private cellsStart = 0;
  /** The index of the first column whose comma has not been written in the current line. */
  private nextColumn = 0;
  private isInOrder = true;
  /**
   * Three numbers per cell of the current line: the column index, the offset of the cell's leading commas,
   * and the offset of its content.
   */
  private readonly cellLayout: number[] = [];
  private cellLayoutLength = 0;

  constructor(private readonly guard: FormulaGuard) {}

  /**
   * Returns the buffered lines and resets the buffer. The result is valid until the next `beginLine()` call.
   */
  takeLines(): Buffer {
    const lines = this.out.subarray(0, this.length);
    this.length = 0;
    return lines;
  }

  /** Starts a line with `firstCell`, and reserves `maxBytes` bytes after that cell. */
  beginLine(firstCell: Buffer, maxBytes: number): void {
    const requiredBytes = this.length + firstCell.length + maxBytes;
    if (requiredBytes > this.out.length) {
      const largerBuffer = Buffer.allocUnsafe(requiredBytes + Math.min(requiredBytes, 2 ** 20));
      this.out.copy(largerBuffer, 0, 0, this.length);
      this.out = largerBuffer;
    }
    for (let offset = 0; offset < firstCell.length; offset++) this.out[this.length++] = firstCell[offset];
    this.cellsStart = this.length;
    this.nextColumn = 0;
    this.isInOrder = true;
    this.cellLayoutLength = 0;
  }

  /** Positions the writer so that the next cell is written to `column`. */
  moveToColumn(column: number): void {
    const { out, cellLayout } = this;
    cellLayout[this.cellLayoutLength++] = column;
    cellLayout[this.cellLayoutLength++] = this.length;
    if (column < this.nextColumn) this.isInOrder = false;
    for (; this.nextColumn <= column; this.nextColumn++) out[this.length++] = COMMA;
    cellLayout[this.cellLayoutLength++] = this.length;
  }

  endLine(columnCount: number): void {
    if (!this.isInOrder) this.sortCells();
    for (; this.nextColumn < columnCount; this.nextColumn++) this.out[this.length++] = COMMA;
    this.out[this.length++] = CR;
    this.out[this.length++] = LF;
  }

  /** Sorts the cells of the current line by column, for a record whose fields are in a different order. */
  private sortCells(): void {
    const { out, cellLayout, cellsStart } = this;
    const cells = Buffer.from(out.subarray(cellsStart, this.length));
    const layoutIndexes = new Int32Array(this.nextColumn).fill(-1);
    for (let layoutIndex = 0; layoutIndex < this.cellLayoutLength; layoutIndex += 3)
      layoutIndexes[cellLayout[layoutIndex]] = layoutIndex;
    let writeOffset = cellsStart;
    for (const layoutIndex of layoutIndexes) {
      out[writeOffset++] = COMMA;
      if (layoutIndex < 0) continue;
      const end = layoutIndex + 3 < this.cellLayoutLength ? cellLayout[layoutIndex + 4] : this.length;
      for (let offset = cellLayout[layoutIndex + 2]; offset < end; offset++)
        out[writeOffset++] = cells[offset - cellsStart];
    }
  }

  /**
   * Adds the enclosing quotes and the formula prefix, where needed, to the text cell from `start` to `end`,
   * whose inner quotes are already doubled.
   */
  private finishTextCell(start: number, end: number, needsQuotes: boolean): void {
    const { out } = this;
    const prefix =
      end > start && NEEDS_FORMULA_CHECK[out[start]]
        ? this.guard.selectEscapePrefix(out.subarray(start, end))
        : '';
    this.length = end;
    if (!needsQuotes && prefix === '') return;
    const quoteLength = Number(needsQuotes);
    out.copyWithin(start + quoteLength + prefix.length, start, end);
    this.length += 2 * quoteLength + prefix.length;
    if (prefix !== '') out.write(prefix, start + quoteLength);
    if (!needsQuotes) return;
    out[start] = QUOTE;
    out[this.length - 1] = QUOTE;
  }

  writeText(bytes: Buffer, from: number, to: number): void {
    const { out } = this;
    let writeOffset = this.length;
    let needsQuotes = 0;
    for (let offset = from; offset < to; offset++) {
      const byte = bytes[offset];
      needsQuotes |= NEEDS_QUOTES[byte];
      out[writeOffset++] = byte;
      if (byte === QUOTE) out[writeOffset++] = QUOTE;
    }
    this.finishTextCell(this.length, writeOffset, needsQuotes !== 0);
  }

  /**
   * Writes the JSON value that starts at offset `from`, and returns its end offset. The JSON must be
   * formatted as the row decoders format it.
   */
  writeJson(bytes: Buffer, from: number, to: number): number {
    const firstByte = bytes[from];
    if (firstByte === QUOTE) return this.writeString(bytes, from, to);
    if (firstByte === OPEN_OBJECT || firstByte === OPEN_LIST) return this.writeNestedJson(bytes, from, to);
    if (firstByte === LETTER_N) return from + 'null'.length;
    const { out } = this;
    let writeOffset = this.length;
    let offset = from;
    for (let byte = firstByte; offset < to && byte !== COMMA && byte !== CLOSE_OBJECT; byte = bytes[++offset])
      out[writeOffset++] = byte;
    this.length = writeOffset;
    return offset;
  }

  private writeString(bytes: Buffer, from: number, to: number): number {
    const { out } = this;
    let writeOffset = this.length;
    // An empty string is quoted to distinguish it from null.
    let needsQuotes = Number(bytes[from + 1] === QUOTE);
    let offset = from + 1;
    for (; offset < to; offset++) {
      let byte = bytes[offset];
      if (NEEDS_SPECIAL_HANDLING[byte] !== 0) {
        if (byte === QUOTE) break;
        if (byte === BACKSLASH && bytes[++offset] === LETTER_U) {
          byte = 16 * HEX_DIGITS[bytes[offset + 3]] + HEX_DIGITS[bytes[offset + 4]];
          offset += 4;
        } else if (byte === BACKSLASH) {
          byte = UNESCAPED_BYTES[bytes[offset]];
        }
        needsQuotes |= NEEDS_QUOTES[byte];
        if (byte === QUOTE) out[writeOffset++] = QUOTE;
      }
      out[writeOffset++] = byte;
    }
    this.finishTextCell(this.length, writeOffset, needsQuotes !== 0);
    return offset + 1;
  }

  private writeNestedJson(bytes: Buffer, from: number, to: number): number {
    const { out } = this;
    let writeOffset = this.length;
    let offset = from;
    let depth = 0;
    out[writeOffset++] = QUOTE;
    do {
      let byte = bytes[offset++];
      out[writeOffset++] = byte;
      if (byte === OPEN_OBJECT || byte === OPEN_LIST) depth++;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) depth--;
      if (byte !== QUOTE) continue;
      out[writeOffset++] = QUOTE;
      do {
        byte = bytes[offset++];
        out[writeOffset++] = byte;
        if (byte === BACKSLASH) out[writeOffset++] = bytes[offset++];
        if (out[writeOffset - 1] === QUOTE) out[writeOffset++] = QUOTE;
      } while (byte !== QUOTE && offset < to);
    } while (depth > 0 && offset < to);
    out[writeOffset++] = QUOTE;
    this.length = writeOffset;
    return offset;
  }
}
