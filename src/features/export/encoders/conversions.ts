// Rewrites the fields of packed records as an export format requires.
import { isUtf8 } from 'node:buffer';
import { type FieldKind, getFieldBytes, getFieldStart } from '../../../common/data/records';
import { decodeText } from '../../../engine/writables/text';
import { type FieldDecoder, decodeField, getFieldKind, getRowSide } from '../../scan/fields';
import type { ScannedRecordBatch } from '../../scan/read-records';

const [TAB, LF] = [9, 10];

export function replaceFields(
  records: ScannedRecordBatch,
  getNewBytes: (field: number) => Buffer,
): ScannedRecordBatch {
  const fields = Array.from(records.fieldEnds, (_, field) => getNewBytes(field));
  const bytes = Buffer.allocUnsafe(fields.reduce((sum, { length }) => sum + length + 1, 0));
  const ends = new Int32Array(fields.length);
  for (const [field, fieldBytes] of fields.entries()) {
    const start = getFieldStart(ends, field);
    bytes.set(fieldBytes, start);
    ends[field] = start + fieldBytes.length;
    bytes[ends[field]] = field % 2 ? LF : TAB;
  }
  return { ...records, bytes, fieldEnds: ends };
}

/** Returns `records` with each Text decoded by `decode`, so that all fields are valid UTF-8. */
export function convertToUtf8(records: ScannedRecordBatch, decode: FieldDecoder): ScannedRecordBatch {
  if ((decode === decodeText || getRowSide(records) !== undefined) && isUtf8(records.bytes)) return records;
  return replaceFields(records, (field) => Buffer.from(decodeField(records, field, decode)));
}

function decodeFields(
  records: ScannedRecordBatch,
  shouldDecode: (kind: FieldKind) => boolean,
): ScannedRecordBatch {
  const { runs = [] } = records;
  if (!runs.some(({ key, value }) => shouldDecode(key) || shouldDecode(value)) || isUtf8(records.bytes))
    return records;
  return replaceFields(records, (field) => {
    const fieldBytes = getFieldBytes(records, field);
    return shouldDecode(getFieldKind(records, field)) ? Buffer.from(decodeText(fieldBytes)) : fieldBytes;
  });
}

/** Returns `records` with each row converted to valid UTF-8, as JSON requires. */
export const convertRowsToUtf8 = (records: ScannedRecordBatch): ScannedRecordBatch =>
  decodeFields(records, (kind) => kind === 'row');

/**
 * Returns `records` as Java's `toString()` would output them: invalid UTF-8 is replaced in a Text that is
 * nested in another value or a row, but not in a top-level Text.
 */
export const applyJavaStringDecoding = (records: ScannedRecordBatch): ScannedRecordBatch =>
  decodeFields(records, (kind) => kind === 'other' || kind === 'row');
