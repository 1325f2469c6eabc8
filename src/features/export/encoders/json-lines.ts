// The JSON Lines encoder. All control characters are escaped, so each line is safe to print in a terminal.
import { isUtf8 } from 'node:buffer';
import { getFieldBytes, type KeyOrValueIndex, RECORD_FIELD_NAMES } from '../../../common/data/records';
import { toRelativePath } from '../../../common/formatting/paths';
import { decodeText } from '../../../engine/writables/text';
import { decodeBinaryField, hasBinaryFields } from '../../scan/binary-fields';
import { type FieldDecoder, decodeField, getFieldKind, getRowSide, hasRows } from '../../scan/fields';
import type { ScannedRecordBatch } from '../../scan/read-records';
import { convertToUtf8 } from './conversions';
import type { RecordEncoder } from './encoder';
import { type LineSyntax, TextWriter } from './text-writer';
import { formatValueAsJson } from './value-json';

/** The maximum number of bytes of a binary key or value that are decoded to readable text. */
const MAX_READABLE_BYTES = 2 ** 20;

/**
 * Escapes DEL and the C1 control characters, which `JSON.stringify()` leaves unescaped and a terminal would
 * interpret.
 */
const escapeControlCharacters = (json: string): string =>
  json.replace(/[\x7f-\x9f]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);

/** Serializes `value` as JSON that is safe to print in a terminal. */
export const toJson = (value: unknown): string => escapeControlCharacters(JSON.stringify(value));

function escapeJsonByte(char: string): string | undefined {
  if (char === '\xc2') return '\\u00';
  return char < '\x80' && toJson(char).length > 3 ? toJson(char).slice(1, -1) : undefined;
}

export class JsonLinesEncoder implements RecordEncoder {
  readonly mode = 'structured';
  /**
   * The writers, keyed by whether the key or the value contains the row. The undefined entry is for all other
   * records.
   */
  private readonly writers = new Map<KeyOrValueIndex | undefined, TextWriter>();

  constructor(
    private readonly decode: FieldDecoder,
    private readonly baseDirectory: string | undefined,
  ) {}

  encode(records: ScannedRecordBatch): Iterable<Buffer | string> {
    const side = getRowSide(records);
    const writer = this.writers.get(side) ?? new TextWriter(this.getSyntax(side));
    this.writers.set(side, writer);
    const decodedRecords = convertToUtf8(records, this.decode);
    const isLossless = decodedRecords === records || (this.decode !== decodeText && !hasRows(records));
    const needsRow = side === undefined && (records.structures !== undefined || hasRows(records));
    const needsText = hasBinaryFields(records);
    if (isLossless && !needsRow && !needsText) return writer.write(decodedRecords);
    return writer.write(decodedRecords, (index) => {
      const members =
        (needsRow ? this.formatRowMember(records, index) : '') +
        (needsText ? this.formatReadableMembers(records, index) : '') +
        (isLossless ? '' : this.formatBase64Members(records, index));
      return members === '' ? undefined : `${side === undefined ? '"' : ''}${members}}\n`;
    });
  }

  private formatLinePrefix(split: number, path: string | undefined): string {
    return `{"split":${split},${path === undefined ? '' : `"path":${toJson(toRelativePath(path, this.baseDirectory))},`}`;
  }

  private getSyntax(rowSide: KeyOrValueIndex | undefined): LineSyntax {
    const opening = rowSide === 1 ? '"key":null,"value":"' : '"key":"';
    const formatLineStart: LineSyntax['formatLineStart'] = (split, path) =>
      this.formatLinePrefix(split, path) + opening;
    if (rowSide === undefined)
      return { escapeChar: escapeJsonByte, formatLineStart, separator: '","value":"', terminator: '"}\n' };
    const separator = rowSide === 0 ? '","value":null,"row":' : '","row":';
    return { escapeChar: escapeJsonByte, formatLineStart, separator, terminator: '}\n', rowSide };
  }

  /**
   * Returns the `keyBase64` and `valueBase64` members of a record. A JSON string cannot contain invalid
   * UTF-8, so such a field is also written in base64, unless it was decoded with a charset.
   */
  private formatBase64Members(records: ScannedRecordBatch, index: number): string {
    const members = RECORD_FIELD_NAMES.map((name, side) => {
      const field = 2 * index + side;
      if (this.decode !== decodeText && getFieldKind(records, field) !== 'row') return '';
      const bytes = getFieldBytes(records, field);
      return isUtf8(bytes) ? '' : `,"${name}Base64":"${bytes.toString('base64')}"`;
    });
    return members.join('');
  }

  /**
   * Returns the `keyText` and `valueText` members of a record, with `keyHolds` and `valueHolds`, which name
   * the content type.
   */
  private formatReadableMembers(records: ScannedRecordBatch, index: number): string {
    const members = RECORD_FIELD_NAMES.map((name, side) => {
      const view = decodeBinaryField(records, 2 * index + side, this.decode, MAX_READABLE_BYTES);
      if (!view?.readable) return '';
      const { contentType, text } = view.readable;
      const clippedMember = view.bytes.length < view.length ? `,"${name}TextClipped":true` : '';
      return `,"${name}Text":${toJson(text)},"${name}Holds":"${contentType}"${clippedMember}`;
    });
    return members.join('');
  }

  private formatRowMember(records: ScannedRecordBatch, index: number): string {
    const [key, value] = [2 * index, 2 * index + 1].map((field) => {
      const structure = records.structures?.[field];
      if (structure) return formatValueAsJson(structure, this.decode);
      return getFieldKind(records, field) === 'row' ? decodeField(records, field, decodeText) : undefined;
    });
    const row = key && value ? `{"key":${key},"value":${value}}` : (key ?? value);
    return row === undefined ? '' : `,"row":${escapeControlCharacters(row)}`;
  }
}
