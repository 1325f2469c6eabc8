// Extracts readable text from a value that Hadoop prints as hex. The text is for display only.
import { t } from '@vscode/l10n';
import type { BinaryKind } from '../data/records';
import { extractJavaTokens, isJavaStream } from './java-serialization';
import { extractPickleTokens, isPickle } from './pickle';
import { type BytesDecoder, decodeUtf8, formatTokens, toByteString } from './strings';
import { findTextRuns } from './text-runs';

/** The minimum byte count and ratio of text in a value. Less text occurs by chance in any binary data. */
const MIN_TEXT_BYTES = 6;
const MIN_TEXT_RATIO = 1 / 4;
/**
 * A value is classified as text only if it has more than this many characters per unexpected control
 * character.
 */
const CHARACTERS_PER_CONTROL = 50;
/* eslint-disable no-control-regex -- control characters distinguish text from binary data */
const UNEXPECTED_CONTROL = /[\0\x04-\x08\x0b\x0e-\x1a\x7f-\x9f]/g;
/**
 * A value is classified as text only if it has more than this many characters per malformed sequence. Latin-1
 * text that is decoded as UTF-8 has few such sequences; random data has about one per two bytes.
 */
const CHARACTERS_PER_MALFORMED = 5;
/** Matches Hive's delimiters (0x01 to 0x03), ESC and the ASCII separators (0x1C to 0x1F). */
const SEPARATOR = /[\x01-\x03\x1b-\x1f]/g;
/* eslint-enable no-control-regex */

export interface BinaryTextView {
  contentType: 'text' | 'strings' | 'java-serialization' | 'pickle';
  /** For `text`, the decoded text. Otherwise the names and quoted strings, in stored order. */
  text: string;
}

/** All or part of the bytes of a binary value. */
export interface BinarySlice {
  kind: BinaryKind;
  bytes: Uint8Array;
  /** The byte offset of `bytes` in the value. `length` is the byte length of the entire value. */
  offset: number;
  length: number;
  /** The value's class name, if the preview has no implementation of that class. */
  className?: string;
}

const parseHexDigit = (code: number): number => (code & 15) + 9 * (code >> 6);

/**
 * Returns the number of characters per byte in `hex[from, to)`: 2 for TypedBytes, which prints no spaces, and
 * otherwise 3.
 */
export const getHexWidth = (hex: Uint8Array, from: number, to: number): number =>
  to - from > 2 && hex[from + 2] !== 32 ? 2 : 3;

/** Decodes the hex digits in `hex[from, to)` into `output`, and returns the number of bytes written. */
export function decodeHex(hex: Uint8Array, from: number, to: number, output: Uint8Array): number {
  const width = getHexWidth(hex, from, to);
  let byteCount = 0;
  for (let position = from; position + 1 < to; position += width)
    output[byteCount++] = (parseHexDigit(hex[position]) << 4) | parseHexDigit(hex[position + 1]);
  return byteCount;
}

/**
 * Decodes `hex`, the part of a value's hex text that starts at `textOffset`. The full text has `textLength`
 * characters.
 */
export function parseBinary(
  kind: BinaryKind,
  hex: Uint8Array,
  textOffset: number,
  textLength: number,
): BinarySlice {
  const width = getHexWidth(hex, 0, hex.length);
  const bytes = new Uint8Array(Math.ceil(hex.length / width));
  return {
    kind,
    bytes: bytes.subarray(0, decodeHex(hex, 0, hex.length, bytes)),
    offset: Math.floor(textOffset / width),
    length: Math.ceil(textLength / width),
  };
}

/**
 * Returns the byte size of the leading int or VInt in `bytes` if that integer equals `length` minus its own
 * size. Otherwise returns 0.
 */
export function getLengthPrefixSize(bytes: Uint8Array, length: number): number {
  const readBigEndian = (from: number, to: number): number =>
    bytes.subarray(from, to).reduce((sum, byte) => 256 * sum + byte, 0);
  if (length >= 4 && readBigEndian(0, 4) === length - 4) return 4;
  if (bytes[0] < 0x80) return Number(bytes[0] === length - 1);
  const size = 0x91 - bytes[0];
  return size >= 2 && size <= 5 && readBigEndian(1, size) === length - size ? size : 0;
}

function isText(text: string, isTruncated: boolean): boolean {
  let end = text.length;
  // Ignore trailing NULs: fixed-length records are padded, as are values written from `getBytes()` without
  // `getLength()`.
  while (end > 0 && text[end - 1] === '\0') end--;
  if (end < (end < text.length ? 4 : 1)) return false;
  // Truncation may divide a multi-byte character at either end.
  const sample = isTruncated ? text.slice(0, end).replace(/^\ufffd{1,3}|\ufffd$/g, '') : text.slice(0, end);
  const countMatches = (pattern: RegExp): number => sample.length - sample.replace(pattern, '').length;
  const penalty =
    countMatches(UNEXPECTED_CONTROL) * CHARACTERS_PER_CONTROL +
    countMatches(/\ufffd/g) * CHARACTERS_PER_MALFORMED;
  return penalty < sample.length && 2 * countMatches(SEPARATOR) < sample.length;
}

/**
 * Returns a readable view of `binary`, or undefined if it has too little text and should be shown as hex.
 * `decode` is the decoder of the user's charset, and is undefined for UTF-8.
 */
export function createTextView(binary: BinarySlice, decode?: BytesDecoder): BinaryTextView | undefined {
  const { kind, offset, length, className } = binary;
  const prefixSize = kind === 'serialized' && offset === 0 ? getLengthPrefixSize(binary.bytes, length) : 0;
  const bytes = binary.bytes.subarray(prefixSize);
  const isTruncated = binary.bytes.length < length;
  if (offset === 0 && isJavaStream(bytes))
    return { contentType: 'java-serialization', text: formatTokens(extractJavaTokens(toByteString(bytes))) };
  const pickleTokens =
    offset === 0 && isPickle(bytes) ? extractPickleTokens(toByteString(bytes), isTruncated) : undefined;
  if (pickleTokens) return { contentType: 'pickle', text: formatTokens(pickleTokens) };

  const text = (decode ?? decodeUtf8)(bytes);
  // A serialized value without a length prefix has several fields, so it is not displayed as a single string.
  if ((kind === 'bytes' || prefixSize > 0 || offset > 0) && isText(text, isTruncated))
    return { contentType: 'text', text };
  const runs = findTextRuns(toByteString(binary.bytes), decode);
  const weight = runs.reduce((sum, run) => sum + run.weight, 0);
  const minWeight = className ? 0 : Math.max(MIN_TEXT_BYTES, MIN_TEXT_RATIO * bytes.length);
  return runs.length > 0 && weight >= minWeight
    ? { contentType: 'strings', text: formatTokens(runs) }
    : undefined;
}

/**
 * Returns the label that marks `textView` as decoded from binary. If `textView` is undefined, returns the
 * simple name of the unknown class `className`.
 */
export function getViewLabel(
  textView: BinaryTextView | undefined,
  className: string | undefined,
): string | undefined {
  const name = className?.replace(/.*\./, '');
  if (!textView) return name;
  const label = {
    text: t('as text'),
    strings: t('strings'),
    'java-serialization': t('Java serialization'),
    pickle: t('Python pickle'),
  }[textView.contentType];
  return name ? `${name}: ${label}` : label;
}
