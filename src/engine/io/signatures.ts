// Signatures of the file types that no built-in format reads directly.
import { t } from '@vscode/l10n';

export interface FileKind {
  /** Returns the display name that completes "The file contains …". */
  getDisplayName(): string;
  /** The suffix of the codec that decodes this file type. */
  suffix?: string;
  /** The built-in format that reads this file type. */
  format?: string;
  /** Returns the remedy for a file type that no codec or built-in format can read. */
  remedy?(): string;
}

interface FileSignature extends FileKind {
  /** Tested against the file's first bytes, decoded as Latin-1. */
  magic: { test(headText: string): boolean };
}

export const SIGNATURE_SAMPLE_BYTES = 4096;
const TAR_HEADER_BYTES = 512;
const [TAR_CHECKSUM_START, TAR_CHECKSUM_END] = [148, 156];

/** Detects tar by its header checksum, because the oldest tar format has no magic number. */
function isTarHeader(headText: string): boolean {
  const checksumField = headText.slice(TAR_CHECKSUM_START, TAR_CHECKSUM_END);
  if (
    headText.length < TAR_HEADER_BYTES ||
    !/^ *[0-7]+ ?\0/.test(`${checksumField}\0`) ||
    !headText.includes('\0')
  )
    return false;
  const blankedHeader =
    headText.slice(0, TAR_CHECKSUM_START) +
    ' '.repeat(8) +
    headText.slice(TAR_CHECKSUM_END, TAR_HEADER_BYTES);
  return (
    Buffer.from(blankedHeader, 'latin1').reduce((sum, byte) => sum + byte, 0) === parseInt(checksumField, 8)
  );
}

const createUnpackHint = (tool: string) => (): string =>
  t('No built-in codec or format reads this file type. Extract the file with {0}.', tool);
const getCsvExportHint = (): string => t('No built-in format reads this file type. Export the data as CSV.');
const getCustomReaderHint = (): string =>
  t('No built-in format reads this file type. Use a custom RecordReader.');

export const TAR: FileSignature = {
  magic: { test: isTarHeader },
  getDisplayName: () => t('a tar archive'),
  remedy: createUnpackHint('tar -xf'),
};

/* eslint-disable no-control-regex -- these are the first bytes of binary formats */
export const RCFILE: FileSignature = {
  // The first version of RCFile uses a SequenceFile header.
  magic: /^(?:RCF\x01|SEQ\x06.org\.apache\.hadoop\.hive\.ql\.io\.RCFile\$KeyBuffer)/,
  getDisplayName: () => t('an RCFile'),
  remedy: () =>
    t(
      "Read the file with Hive's {0} on the JVM, with hive-exec on the class path.",
      'org.apache.hadoop.hive.ql.io.RCFileInputFormat',
    ),
};

/** The known signatures, in priority order. The first match is used. */
const SIGNATURES: FileSignature[] = [
  // tar is first because its header starts with a file name, which can match any other magic number.
  TAR,
  RCFILE,
  { magic: /^\x1f\x8b\x08/, getDisplayName: () => 'gzip', suffix: '.gz' },
  { magic: /^BZh[1-9](?:1AY&SY|\x17rE8P)/, getDisplayName: () => 'bzip2', suffix: '.bz2' },
  { magic: /^(?:\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)/, getDisplayName: () => 'zstd', suffix: '.zst' },
  {
    magic: /^\x78(?:[\x01\x9c\xda]|\x5e[^]{0,254}[\0-\x08])/,
    getDisplayName: () => 'zlib',
    suffix: '.deflate',
  },
  { magic: /^\x89LZO\0/, getDisplayName: () => 'lzop', suffix: '.lzo' },
  {
    magic: /^(?:\x04\x22\x4d\x18|\x02\x21\x4c\x18)/,
    getDisplayName: () => t('a standard LZ4 frame'),
    remedy: createUnpackHint('lz4 -d'),
  },
  {
    magic: /^\xff\x06\0\0sNaPpY/,
    getDisplayName: () => t('a standard Snappy frame'),
    remedy: createUnpackHint('python -m snappy -d'),
  },
  {
    magic: /^\x82SNAPPY\0/,
    getDisplayName: () => t('a snappy-java stream'),
    remedy: createUnpackHint('org.xerial.snappy.SnappyInputStream'),
  },
  { magic: /^\xfd7zXZ\0/, getDisplayName: () => 'xz', remedy: createUnpackHint('xz -d') },
  {
    magic: /^\x1f\x9d[\x89-\x90]/,
    getDisplayName: () => 'Unix compress',
    remedy: createUnpackHint('gzip -d'),
  },
  {
    magic: /^7z\xbc\xaf\x27\x1c/,
    getDisplayName: () => t('a {0} archive', '7z'),
    remedy: createUnpackHint('7z x'),
  },
  {
    magic: /^Rar!\x1a\x07/,
    getDisplayName: () => t('a {0} archive', 'RAR'),
    remedy: createUnpackHint('unrar x'),
  },
  {
    magic: /^PK\x03\x04[^]*\0xl\/(?:workbook|worksheets|_rels|theme|styles|sharedStrings|drawings)/,
    getDisplayName: () => t('an Excel workbook, which is a ZIP archive'),
    remedy: getCsvExportHint,
  },
  {
    magic: /^PK(?:\x03\x04|\x05\x06)/,
    getDisplayName: () => t('a {0} archive', 'ZIP'),
    remedy: createUnpackHint('unzip'),
  },
  {
    magic: /^\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1/,
    getDisplayName: () => t('an Office document, such as .xls'),
    remedy: getCsvExportHint,
  },
  { magic: /^SQLite format 3\0/, getDisplayName: () => t('an SQLite database'), remedy: getCsvExportHint },
  { magic: /^ARROW1\0\0/, getDisplayName: () => 'Arrow IPC', remedy: getCustomReaderHint },
  { magic: /^DATABLK[*E]\0/, getDisplayName: () => t('an HBase HFile'), remedy: getCustomReaderHint },
];

const TEXT_PATTERN = /^[^\0-\x08\x0e-\x1a]{4,}$/;
/* eslint-enable no-control-regex */

export function findSignature(head: Buffer): FileKind | undefined {
  const headText = head.toString('latin1', 0, SIGNATURE_SAMPLE_BYTES);
  return SIGNATURES.find(({ magic }) => magic.test(headText));
}

export const isTextLike = (head: Buffer): boolean => TEXT_PATTERN.test(head.toString('latin1', 0, 256));
