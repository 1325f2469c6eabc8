// Scans the scalar values in the JSON of packed rows for a search: values are unescaped, and field names are
// skipped.
import { getFieldStart, type PackedRecords } from '../../../common/data/records';
import { decodeText } from '../../../engine/writables/text';

const [QUOTE, COMMA, COLON, BACKSLASH] = [0x22, 0x2c, 0x3a, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
/** A lookup table with 1 for the bytes that end the unescaped ASCII prefix of a JSON string. */
const ENDS_ASCII_RUN = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(byte === QUOTE || byte === BACKSLASH || byte >= 0x80),
);

const isTerminator = (byte: number): boolean =>
  byte === COMMA || byte === CLOSE_OBJECT || byte === CLOSE_LIST;

/** Decodes the JSON string from `start` to `end`. The range includes the quotes. */
function decodeString(bytes: Buffer, start: number, end: number): string {
  const quoted = decodeText(bytes, start, end);
  return quoted.includes('\\') ? (JSON.parse(quoted) as string) : quoted.slice(1, -1);
}

/**
 * Scans the rows of one batch, whose JSON has no whitespace between tokens. Fields must be visited in
 * ascending order.
 */
export class RowValueScanner {
  /**
   * The batch decoded as Latin-1, with one character per byte, so that an ASCII value is a slice of this
   * string.
   */
  readonly json: string;
  /** The index in `records.mapKeyOffsets` of the next map key. */
  private mapKeyIndex = 0;

  constructor(private readonly records: PackedRecords) {
    this.json = records.bytes.toString('latin1');
  }

  /**
   * Returns whether `predicate` is true for any scalar value or map key of the row in `field`. Stops at the
   * first match.
   */
  hasValue(field: number, predicate: (value: string) => boolean): boolean {
    const { json } = this;
    const { bytes, fieldEnds } = this.records;
    const rowEnd = fieldEnds[field];
    for (let offset = getFieldStart(fieldEnds, field); offset < rowEnd;) {
      const [start, byte] = [offset, bytes[offset]];
      if (byte === QUOTE) {
        offset++;
        while (ENDS_ASCII_RUN[bytes[offset]] === 0) offset++;
        const isAscii = bytes[offset] === QUOTE;
        while (offset < rowEnd && bytes[offset] !== QUOTE) offset += bytes[offset] === BACKSLASH ? 2 : 1;
        if (bytes[++offset] === COLON && !this.isMapKey(start)) continue;
        if (predicate(isAscii ? json.slice(start + 1, offset - 1) : decodeString(bytes, start, offset)))
          return true;
      } else if (byte === COLON || byte === OPEN_OBJECT || byte === OPEN_LIST || isTerminator(byte)) {
        offset++;
      } else {
        while (offset < rowEnd && !isTerminator(bytes[offset])) offset++;
        if (predicate(json.slice(start, offset))) return true;
      }
    }
    return false;
  }

  listValues(field: number): string[] {
    const values: string[] = [];
    this.hasValue(field, (value) => {
      values.push(value);
      return false;
    });
    return values;
  }

  private isMapKey(offset: number): boolean {
    const { mapKeyOffsets } = this.records;
    if (mapKeyOffsets === undefined) return false;
    while (this.mapKeyIndex < mapKeyOffsets.length && mapKeyOffsets[this.mapKeyIndex] < offset)
      this.mapKeyIndex++;
    return mapKeyOffsets.at(this.mapKeyIndex) === offset;
  }
}
