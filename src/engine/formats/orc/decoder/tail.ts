// Parses the tail of an ORC file: the footer, the postscript, and one byte for the postscript's length.
import type { ColumnarRowGroup } from '../../../rows/columnar-record-reader';
import {
  createCorruptionError,
  createEncryptedFileError,
  createUnsupportedError,
  createWrongFormatError,
  runParser,
} from '../../../rows/errors/corruption';
import { checkLimit } from '../../../rows/errors/limit-error';
import type { RangeReadGenerator } from '../../../rows/ranges';
import { CODECS, type OrcCompression, decodeAllChunks } from '../encodings/compression';
import { ORC_MAGIC } from './magic';
import { ProtobufMessage } from './protobuf-message';
import { buildTypeTree, type OrcType } from './types';

const MAX_POSTSCRIPT_BYTES = 255;
const DEFAULT_BLOCK_SIZE = 256 * 1024;
const PROLEPTIC_GREGORIAN = 2;

const POSTSCRIPT_FIELDS = { footerLength: 1, compression: 2, blockSize: 3, version: 4 };
const STRIPE_FIELDS = { offset: 1, indexLength: 2, dataLength: 3, footerLength: 4, rows: 5 };
export const FOOTER_FIELDS = {
  stripes: 3,
  types: 4,
  metadata: 5,
  statistics: 7,
  rowIndexStride: 8,
  writer: 9,
  encryption: 10,
  calendar: 11,
  softwareVersion: 12,
};

export interface OrcStripe extends ColumnarRowGroup {
  /** The length in bytes of the stripe footer, which is at the end of the stripe. */
  footerLength: number;
}

export interface OrcTail {
  footer: ProtobufMessage;
  footerBytes: number;
  version: number[];
  compression: OrcCompression;
  type: OrcType;
  stripes: OrcStripe[];
  /** The number of rows between row index entries, or 0 if the file has no row index. */
  rowIndexStride: number;
  /** Whether dates before 1582-10-15 use the Julian calendar. */
  isHybridCalendar: boolean;
}

function parseStripe(message: ProtobufMessage, fileLength: number): OrcStripe {
  const [start, indexLength, dataLength, footerLength, rowCount] = Object.values(STRIPE_FIELDS).map(
    (fieldNumber) => message.getNumber(fieldNumber) ?? 0,
  );
  const length = indexLength + dataLength + footerLength;
  if (start + length > fileLength)
    throw createCorruptionError(
      `the stripe at offset ${start} with length ${length} extends past the file length of ${fileLength} bytes`,
    );
  checkLimit('groupRows', rowCount);
  checkLimit('footerBytes', footerLength);
  return { start, length, ownershipOffset: start, rowCount, footerLength };
}

function parseCompression(postscript: ProtobufMessage): OrcCompression {
  const codec = CODECS.at(postscript.getNumber(POSTSCRIPT_FIELDS.compression) ?? 0);
  if (!codec)
    throw createUnsupportedError(
      `ORC compression kind ${postscript.getNumber(POSTSCRIPT_FIELDS.compression)}`,
    );
  const blockSize = postscript.getNumber(POSTSCRIPT_FIELDS.blockSize) ?? DEFAULT_BLOCK_SIZE;
  if (codec !== CODECS[0]) checkLimit('chunkBytes', blockSize);
  return { codec, blockSize };
}

export function* readOrcTail(fileLength: number): RangeReadGenerator<OrcTail> {
  const tailBytes = yield [Math.max(0, fileLength - MAX_POSTSCRIPT_BYTES - 1), MAX_POSTSCRIPT_BYTES + 1];
  const postscriptLength = tailBytes.at(-1) ?? 0;
  const createNotOrcError = (): Error =>
    createWrongFormatError('ORC', 'FileFormatException: Malformed ORC file');
  if (postscriptLength <= ORC_MAGIC.length || postscriptLength >= tailBytes.length) throw createNotOrcError();
  // The oldest writers store the magic bytes only at the start of the file.
  const hasMagic =
    tailBytes.toString('latin1', tailBytes.length - 1 - ORC_MAGIC.length, tailBytes.length - 1) === ORC_MAGIC;
  if (!hasMagic && (yield [0, ORC_MAGIC.length]).toString('latin1') !== ORC_MAGIC) throw createNotOrcError();
  const footerEnd = fileLength - 1 - postscriptLength;
  let postscript: ProtobufMessage;
  try {
    postscript = new ProtobufMessage(tailBytes.subarray(-1 - postscriptLength, -1));
  } catch {
    throw createNotOrcError();
  }
  const footerLength = postscript.getNumber(POSTSCRIPT_FIELDS.footerLength);
  if (!footerLength || footerLength > footerEnd) throw createNotOrcError();
  checkLimit('footerBytes', footerLength);
  const version = postscript.getNumbers(POSTSCRIPT_FIELDS.version);
  if (version[0] > 0) throw createUnsupportedError(`ORC file version ${version.join('.')}`);
  const compression = parseCompression(postscript);
  const compressedFooter = yield [footerEnd - footerLength, footerLength];
  return runParser('the footer', footerEnd - footerLength, () => {
    const bytes = decodeAllChunks(compressedFooter, compression);
    const footer = new ProtobufMessage(bytes);
    if (footer.getBytes(FOOTER_FIELDS.encryption)?.length) throw createEncryptedFileError();
    return {
      footer,
      footerBytes: bytes.length,
      version,
      compression,
      type: buildTypeTree(footer.getMessages(FOOTER_FIELDS.types)),
      stripes: footer.getMessages(FOOTER_FIELDS.stripes).map((stripe) => parseStripe(stripe, fileLength)),
      rowIndexStride: footer.getNumber(FOOTER_FIELDS.rowIndexStride) ?? 0,
      isHybridCalendar: footer.getNumber(FOOTER_FIELDS.calendar) !== PROLEPTIC_GREGORIAN,
    };
  });
}
