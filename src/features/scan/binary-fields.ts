// Decodes the packed fields that Hadoop prints as hex into their bytes and, where possible, readable text.
import {
  getHexWidth,
  getViewLabel,
  parseBinary,
  type BinaryTextView,
  createTextView,
} from '../../common/binary/decode';
import { getFieldBytes, isBinary, type PackedRecords } from '../../common/data/records';
import { decodeText } from '../../engine/writables/text';
import { type FieldDecoder, getFieldKind, findRecordRun } from './fields';

export interface BinaryFieldView {
  readable?: BinaryTextView;
  /** A label that identifies the text as a decoded view, or names the field's class. */
  label?: string;
  /** The decoded prefix of the field. `length` is the field's total size in bytes. */
  bytes: Buffer;
  length: number;
}

export const asBuffer = ({ buffer, byteOffset, length }: Uint8Array): Buffer =>
  Buffer.from(buffer, byteOffset, length);

export const hasBinaryFields = ({ runs }: PackedRecords): boolean =>
  runs !== undefined && runs.some(({ key, value }) => isBinary(key) || isBinary(value));

/** Decodes the first `maxBytes` bytes of a binary field. Returns undefined if the field is not binary. */
export function decodeBinaryField(
  records: PackedRecords,
  field: number,
  decode: FieldDecoder,
  maxBytes: number,
): BinaryFieldView | undefined {
  const kind = getFieldKind(records, field);
  if (!isBinary(kind)) return undefined;
  const hex = getFieldBytes(records, field);
  const binary = parseBinary(
    kind,
    hex.subarray(0, maxBytes * getHexWidth(hex, 0, hex.length)),
    0,
    hex.length,
  );
  binary.className = findRecordRun(records, field >> 1)![field % 2 === 0 ? 'keyClass' : 'valueClass'];
  const decodeWithCharset = (bytes: Uint8Array): string => decode(asBuffer(bytes), 0, bytes.length);
  const readable = createTextView(binary, decode === decodeText ? undefined : decodeWithCharset);
  const label = getViewLabel(readable, binary.className);
  return { readable, label, bytes: asBuffer(binary.bytes), length: binary.length };
}

/**
 * Prefixes `text` with the label of its view, for plain-text output that cannot show the label separately.
 */
export const prependLabel = (label: string | undefined, text: string): string =>
  label === undefined ? text : `‹${label}› ${text}`;
