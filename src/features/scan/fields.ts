// Accessors for the keys and values of packed records, as bytes and as text.
import { isUtf8 } from 'node:buffer';
import { t } from '@vscode/l10n';
import {
  type FieldKind,
  getFieldBytes,
  getFieldStart,
  type PackedRecords,
  type RecordRun,
  type KeyOrValueIndex,
} from '../../common/data/records';
import { InputError } from '../../common/errors';
import { findLastAtOrBefore } from '../../engine/mapreduce/split';
import { decodeText } from '../../engine/writables/text';

export type FieldDecoder = (bytes: Buffer, from: number, to: number) => string;

export function findRecordRun({ runs = [] }: PackedRecords, recordIndex: number): RecordRun | undefined {
  return runs.at(findLastAtOrBefore(runs.length, (index) => runs[index].startIndex, recordIndex));
}

export function getFieldKind(records: PackedRecords, field: number): FieldKind {
  return findRecordRun(records, field >> 1)?.[field % 2 === 0 ? 'key' : 'value'] ?? 'text';
}

/**
 * Returns whether `field` is the empty null key or value that is paired with a row. Every other null field
 * has non-empty text.
 */
export function isRowPlaceholder(records: PackedRecords, field: number): boolean {
  return (
    records.fieldEnds[field] === getFieldStart(records.fieldEnds, field) &&
    getFieldKind(records, field) === 'null'
  );
}

/** Returns whether the records have no keys, as in a Spark DataFrame. */
export function hasNoKeys(records: PackedRecords): boolean {
  const { runs = [] } = records;
  return (
    runs.length > 0 &&
    runs.every(({ startIndex, value }) => value === 'text' && isRowPlaceholder(records, 2 * startIndex))
  );
}

export const hasRows = ({ runs = [] }: PackedRecords): boolean =>
  runs.some(({ key, value }) => key === 'row' || value === 'row');

/**
 * Returns 0 (key) or 1 (value) if that field contains a row in every record and the other field is empty,
 * otherwise undefined.
 */
export function getRowSide(records: PackedRecords): KeyOrValueIndex | undefined {
  const { runs = [] } = records;
  if (runs.length === 0) return undefined;
  const side = runs[0].key === 'row' ? 0 : 1;
  const containsOnlyRow = ({ startIndex }: RecordRun): boolean =>
    getFieldKind(records, 2 * startIndex + side) === 'row' &&
    isRowPlaceholder(records, 2 * startIndex + 1 - side);
  return runs.every(containsOnlyRow) ? side : undefined;
}

function needsCharsetDecoding(records: PackedRecords, field: number): boolean {
  const kind = getFieldKind(records, field);
  return kind === 'text' || (kind !== 'row' && !isUtf8(getFieldBytes(records, field)));
}

/**
 * Returns the text of the first `maxBytes` bytes of a field. `decode`, the user's charset, applies only to a
 * Text or to another value that is not valid UTF-8. A row is always decoded as UTF-8.
 */
export function decodeField(
  records: PackedRecords,
  field: number,
  decode: FieldDecoder,
  maxBytes = Infinity,
): string {
  const { bytes, fieldEnds } = records;
  const start = getFieldStart(fieldEnds, field);
  const usesCharset = decode !== decodeText && needsCharsetDecoding(records, field);
  return (usesCharset ? decode : decodeText)(bytes, start, Math.min(fieldEnds[field], start + maxBytes));
}

export function createDecoder(charset: string | undefined): FieldDecoder {
  if (charset === undefined) return decodeText;
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded only if a charset is specified
  const encodings: unknown = require('../../common/formatting/encodings');
  const { TextDecoder } = encodings as typeof import('../../common/formatting/encodings');
  try {
    const decoder = new TextDecoder(charset, { ignoreBOM: true });
    return decoder.encoding === 'utf-8'
      ? decodeText
      : (bytes, from, to): string => decoder.decode(bytes.subarray(from, to));
  } catch {
    throw new InputError(t('{0} is not a known charset.', charset), {
      remedy: t('Try {0}.', 'gbk, big5, shift_jis, euc-kr, latin1'),
    });
  }
}
