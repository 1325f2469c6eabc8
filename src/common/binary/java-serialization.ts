// Extracts class names and strings from ObjectOutputStream data, without instantiating any object. A class
// can write its fields in a custom format, so the stream is scanned, not parsed.
import { extractPickleTokens, isPickle } from './pickle';
import { readUnsigned, toBytes, type BinaryToken } from './strings';

const MAGIC = [0xac, 0xed, 0, 5];
const [TC_REFERENCE, TC_CLASSDESC, TC_STRING, TC_LONGSTRING] = [0x71, 0x72, 0x74, 0x7c];
/** The byte size of a class descriptor's serialVersionUID and flags. */
const CLASS_METADATA_BYTES = 9;
const CLASS_NAME = /^\[*[A-Za-z_$\xc3-\xef][\w$.;\x80-\xef]*$/;
/** Matches bytes that rule out a string: modified UTF-8 has no NUL, and other control bytes are rare. */
// eslint-disable-next-line no-control-regex -- control bytes distinguish numeric data from a string
const NON_STRING_BYTE = /[\0\x04-\x08\x0e-\x1a\xf0-\xff]/g;
const PRIMITIVE_TYPE_NAMES = new Map(
  Object.entries({
    B: 'byte',
    C: 'char',
    D: 'double',
    F: 'float',
    I: 'int',
    J: 'long',
    S: 'short',
    Z: 'boolean',
  }),
);

/** The tokens at an offset and the offset at which scanning continues, or undefined if there is no match. */
type JavaTokenMatch = [tokens: BinaryToken[], nextOffset: number] | undefined;

export const isJavaStream = (bytes: Uint8Array): boolean =>
  MAGIC.every((byte, index) => bytes[index] === byte);

/** Decodes Java's modified UTF-8, in which each UTF-16 code unit is encoded separately. */
const decodeModifiedUtf8 = (bytes: string): string =>
  bytes.replace(/[\xc0-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\x80-\xff]/g, (sequence) => {
    if (sequence.length === 1) return '\ufffd';
    const [leadByte, ...continuationBytes] = toBytes(sequence);
    return String.fromCharCode(
      continuationBytes.reduce((code, byte) => (code << 6) | (byte & 0x3f), leadByte & 0x1f),
    );
  });

/** Converts a JVM class name to source syntax: `[Ljava.lang.String;` becomes `java.lang.String[]`. */
function toSourceName(name: string): string {
  const element = name.replace(/^\[+/, '');
  if (element === name) return name;
  return (
    (PRIMITIVE_TYPE_NAMES.get(element) ?? element.slice(1, -1)) + '[]'.repeat(name.length - element.length)
  );
}

/**
 * Returns the offset after the field list that begins at `start`. The list is skipped so that field type
 * names are not mistaken for string values.
 */
function skipFieldDescriptors(bytes: string, start: number): number {
  let offset = start + 2;
  for (
    let remainingFieldCount = readUnsigned(bytes, start, 2);
    remainingFieldCount > 0 && offset < bytes.length;
    remainingFieldCount--
  ) {
    const isObject = !PRIMITIVE_TYPE_NAMES.has(bytes[offset]);
    offset += 3 + readUnsigned(bytes, offset + 1, 2);
    if (isObject)
      offset += bytes.charCodeAt(offset) === TC_REFERENCE ? 5 : 3 + readUnsigned(bytes, offset + 1, 2);
  }
  return offset;
}

function parseClassDescriptor(bytes: string, offset: number): JavaTokenMatch {
  const end = offset + 3 + readUnsigned(bytes, offset + 1, 2);
  // Reject a name of about 1024 bytes or more as a false match: testing such names would be slow.
  if (!(end - offset < 1024)) return undefined;
  const name = bytes.slice(offset + 3, end);
  if (!CLASS_NAME.test(name)) return undefined;
  return [
    [{ name: toSourceName(decodeModifiedUtf8(name)) }],
    skipFieldDescriptors(bytes, end + CLASS_METADATA_BYTES),
  ];
}

/**
 * Parses a `byte[]` that contains a pickle, as PySpark writes. The array's length is in the 4 bytes before
 * `offset`.
 */
function parsePickle(bytes: string, offset: number): JavaTokenMatch {
  const end = offset + readUnsigned(bytes, offset - 4, 4);
  const isTruncated = end > bytes.length;
  if (!isTruncated && bytes[end - 1] !== '.') return undefined;
  const tokens = extractPickleTokens(bytes.slice(offset, end), isTruncated);
  return tokens && [[{ name: 'pickle' }, ...tokens], end];
}

/** Returns the class names and strings in `bytes`, a byte string that may be truncated. */
export function extractJavaTokens(bytes: string): BinaryToken[] {
  // The offset of the next non-string byte, cached so that no range is searched repeatedly.
  let nonStringOffset = -1;
  let searchStart = 0;
  const parseString = (offset: number, lengthPrefixSize: number): JavaTokenMatch => {
    const start = offset + 1 + lengthPrefixSize;
    const end = Math.min(bytes.length, start + readUnsigned(bytes, offset + 1, lengthPrefixSize));
    if (nonStringOffset < start || start < searchStart) {
      searchStart = start;
      NON_STRING_BYTE.lastIndex = start;
      nonStringOffset = NON_STRING_BYTE.exec(bytes)?.index ?? bytes.length;
    }
    return end > start && nonStringOffset >= end
      ? [[{ string: decodeModifiedUtf8(bytes.slice(start, end)) }], end]
      : undefined;
  };
  // Each attempt may scan many bytes, so limit the attempts on data that only resembles a pickle.
  let remainingPickleAttempts = 8;
  const tokenGroups: BinaryToken[][] = [];
  for (let offset = MAGIC.length; offset < bytes.length;) {
    const typeCode = bytes.charCodeAt(offset);
    let match: JavaTokenMatch;
    if (typeCode === TC_CLASSDESC) match = parseClassDescriptor(bytes, offset);
    else if (typeCode === TC_STRING) match = parseString(offset, 2);
    else if (typeCode === TC_LONGSTRING && readUnsigned(bytes, offset + 1, 4) === 0)
      match = parseString(offset, 8);
    else if (remainingPickleAttempts > 0 && isPickle([typeCode, bytes.charCodeAt(offset + 1)])) {
      match = parsePickle(bytes, offset);
      if (!match) remainingPickleAttempts--;
    }
    if (match) tokenGroups.push(match[0]);
    offset = match?.[1] ?? offset + 1;
  }
  return tokenGroups.flat();
}
