// The charsets that Spark's readers support.
import { t } from '@vscode/l10n';
import type * as Encodings from '../../common/formatting/encodings';
import type { ReaderOptions } from './settings';

export interface SparkCharset {
  name: string;
  encode(text: string): Buffer;
  /** Undefined for UTF-8, which needs no conversion. */
  decode?: (bytes: Buffer) => string;
}

/**
 * Spark 4's CSV and JSON readers accept only these charsets, unless `spark.sql.legacy.javaCharsets` is true.
 */
export const STANDARD_CHARSETS = [
  'UTF-8',
  'US-ASCII',
  'ISO-8859-1',
  'UTF-16',
  'UTF-16BE',
  'UTF-16LE',
  'UTF-32',
];
export const UTF8: SparkCharset = { name: 'UTF-8', encode: (text) => Buffer.from(text) };

const encodeUtf16be = (text: string): Buffer => Buffer.from(text, 'utf16le').swap16();

function createStandardDecoder(label: string): (bytes: Buffer) => string {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded only if a charset is configured
  const { TextDecoder } = require('../../common/formatting/encodings') as typeof Encodings;
  const decoder = new TextDecoder(label, { ignoreBOM: true });
  return (bytes) => decoder.decode(bytes);
}

function createUtf16Charset(name: string): SparkCharset {
  const [decodeBigEndian, decodeLittleEndian] = [
    createStandardDecoder('utf-16be'),
    createStandardDecoder('utf-16le'),
  ];
  if (name === 'UTF-16LE')
    return { name, encode: (text) => Buffer.from(text, 'utf16le'), decode: decodeLittleEndian };
  if (name === 'UTF-16BE') return { name, encode: encodeUtf16be, decode: decodeBigEndian };
  const decode = (bytes: Buffer): string =>
    (bytes[0] === 0xff && bytes[1] === 0xfe ? decodeLittleEndian : decodeBigEndian)(bytes).replace(
      /^\ufeff/,
      '',
    );
  return { name, encode: (text) => encodeUtf16be(`\ufeff${text}`), decode };
}

function createUtf32Charset(name: string): SparkCharset {
  const encode = (text: string): Buffer => {
    const bigEndianBytes = Buffer.concat(
      Array.from(text, (char) => Buffer.from(char.codePointAt(0)!.toString(16).padStart(8, '0'), 'hex')),
    );
    return name.endsWith('LE') ? bigEndianBytes.swap32() : bigEndianBytes;
  };
  const decode = (bytes: Buffer): string => {
    const isLittleEndian =
      name.endsWith('LE') || (name === 'UTF-32' && bytes[0] === 0xff && bytes[1] === 0xfe);
    const characters = Array.from({ length: Math.ceil(bytes.length / 4) }, (_, index) => {
      const codePoint =
        4 * index + 4 <= bytes.length
          ? bytes[isLittleEndian ? 'readUInt32LE' : 'readUInt32BE'](4 * index)
          : Infinity;
      return codePoint <= 0x10ffff ? String.fromCodePoint(codePoint) : '\ufffd';
    });
    return characters.join('').replace(/^\ufeff/, '');
  };
  return { name, encode, decode };
}

/**
 * Encodes `char` by searching for bytes that decode to `char`, because the Encoding Standard provides only
 * decoders. Returns "?" for an unmappable character, as Java does.
 */
function encodeCharacter(char: string, decode: (bytes: Buffer) => string): Buffer {
  for (let code = 0; code <= 0xffff; code++) {
    const bytes = Buffer.from(code > 0xff ? [code >> 8, code & 0xff] : [code]);
    if (decode(bytes) === char) return bytes;
  }
  return Buffer.from('?');
}

/** Returns the charset that the reader option `option` specifies. */
export function getCharset(options: ReaderOptions, option: string): SparkCharset {
  const name = options.get(option)!.toUpperCase();
  const encodeLatin1 = (text: string): Buffer => Buffer.from(text, 'latin1');
  if (/^UTF-?8$/.test(name)) return UTF8;
  if (/^UTF-16(?:BE|LE)?$/.test(name)) return createUtf16Charset(name);
  if (/^UTF-32(?:BE|LE)?$/.test(name)) return createUtf32Charset(name);
  // The Encoding Standard treats ISO-8859-1 and US-ASCII as windows-1252, whereas Java treats all three as
  // distinct charsets.
  if (/^(?:ISO[-_]?8859[-_]1|LATIN1)$/.test(name))
    return { name, encode: encodeLatin1, decode: (bytes) => bytes.toString('latin1') };
  if (/^(?:US-)?ASCII$/.test(name))
    return {
      name,
      encode: encodeLatin1,
      decode: (bytes) => bytes.toString('latin1').replace(/[\x80-\xff]/g, '\ufffd'),
    };
  let decode: (bytes: Buffer) => string;
  try {
    decode = createStandardDecoder(name);
  } catch {
    throw options.createOptionError(option, t('Try {0}.', STANDARD_CHARSETS.join(', ')));
  }
  return {
    name,
    decode,
    encode: (text) => Buffer.concat(Array.from(text, (char) => encodeCharacter(char, decode))),
  };
}
