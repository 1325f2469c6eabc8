// Decodes the file format of the lzop command and LzopCodec: a header followed by independent blocks.
import { t } from '@vscode/l10n';
import { createCorruptFileError, EOFException, InputError } from '../../common/errors';
import { computeCrc32 } from '../io/checksums';
import { type FSDataInputStream, readRange } from '../io/fs-data-input-stream';
import { ChunkedStream, type StreamMark } from '../io/input-stream';
import { MAX_BUFFER_BYTES } from '../validation/limits';
import { decodeLzo } from './block-stream';
import type { CodecContext } from './codec';

const CODEC_NAME = 'lzop';
const MAGIC = Buffer.from('\x89LZO\0\r\n\x1a\n', 'latin1');
/** The first lzop version whose header contains all fields. */
const FULL_HEADER_VERSION = 0x0940;
/** The ids of the three compression methods that produce LZO1X. */
const SUPPORTED_METHODS = [1, 2, 3];
/** The header flags for an extra field, a multipart file and a filter. */
const UNSUPPORTED_FLAGS = 0x40 | 0x400 | 0x800;
const HEADER_HAS_CRC = 0x1000;
/** The maximum number of decoded bytes per byte of LZO1X. */
const MAX_COMPRESSION_RATIO = 255;

const ADLER_MODULUS = 65521;
/** The number of bytes that can be summed before the Adler-32 sums overflow 31 bits. */
const ADLER_BATCH_BYTES = 3800;

function computeAdler32(bytes: Uint8Array): number {
  let low = 1;
  let high = 0;
  for (let offset = 0; offset < bytes.length;) {
    for (const end = Math.min(bytes.length, offset + ADLER_BATCH_BYTES); offset < end; offset++) {
      low = (low + bytes[offset]) | 0;
      high = (high + low) | 0;
    }
    low %= ADLER_MODULUS;
    high %= ADLER_MODULUS;
  }
  return (high << 16) | low;
}

/**
 * The checksum types in the order in which a block stores them, with the header flags that enable each for
 * decoded and for stored data.
 */
const CHECKSUM_TYPES = [
  { compute: computeAdler32, decoded: 0x1, stored: 0x2 },
  { compute: (bytes: Uint8Array): number => computeCrc32(bytes) | 0, decoded: 0x100, stored: 0x200 },
];

function createCorruptionError(cause: string, offset: number): InputError {
  return createCorruptFileError(t('The {0} data is corrupt: {1}.', CODEC_NAME, cause), { offset });
}

/** Reads and validates the lzop header, and returns its flags. */
function readHeader(file: FSDataInputStream): number {
  if (!file.readView(MAGIC.length).equals(MAGIC)) {
    throw new InputError(t('The data does not begin with an lzop header.'), {
      offset: 0,
      remedy: t('Use the .lzo suffix only for lzop files. Write SequenceFiles with LzoCodec.'),
    });
  }
  const hasFullHeader = file.readUnsignedShort() >= FULL_HEADER_VERSION;
  // Skip the library version and the minimum lzop version needed to extract the file.
  file.readView(hasFullHeader ? 4 : 2);
  const method = file.readUnsignedByte();
  // Skip the compression level.
  if (hasFullHeader) file.readByte();
  const flags = file.readInt();
  if (!SUPPORTED_METHODS.includes(method) || flags & UNSUPPORTED_FLAGS) {
    throw new InputError(
      t(
        "This lzop file uses a method or flag that Hadoop's LZO codecs do not support (method {0}, flags 0x{1}).",
        method,
        (flags >>> 0).toString(16),
      ),
      {
        offset: 0,
        remedy: t('Recompress the file with lzop, without a filter.'),
      },
    );
  }
  // Skip the original file's mode, modification time and name.
  file.readView(hasFullHeader ? 12 : 8);
  file.readView(file.readUnsignedByte());
  const fields = readRange(file.source, MAGIC.length, file.getPos() - MAGIC.length);
  const checksum = CHECKSUM_TYPES[flags & HEADER_HAS_CRC ? 1 : 0].compute(fields);
  if (file.readInt() !== checksum) throw createCorruptionError(t('checksum mismatch'), 0);
  return flags;
}

export class LzopStream extends ChunkedStream {
  private flags?: number;
  private blockStart = 0;
  private hasEnded = false;

  constructor(
    private readonly file: FSDataInputStream,
    private readonly context: CodecContext,
  ) {
    super();
  }

  protected readNextChunk(): Uint8Array | undefined {
    if (this.hasEnded) return undefined;
    let offset = 0;
    try {
      this.flags ??= readHeader(this.file);
      offset = this.file.getPos();
      return this.readBlock(this.flags);
    } catch (error) {
      if (!(error instanceof EOFException)) throw error;
      throw createCorruptFileError(t('The {0} data is truncated.', CODEC_NAME), { offset });
    }
  }

  private readBlock(flags: number): Uint8Array | undefined {
    const { file } = this;
    const start = file.getPos();
    const length = file.readInt();
    if (length === 0) {
      this.hasEnded = true;
      // The lzop command would continue with a concatenated file, but this stream drops the remaining bytes.
      if (file.available() > 0) this.context.onDataDropped(start, 'empty-block');
      return undefined;
    }
    this.blockStart = start;
    const storedLength = file.readInt();
    if (
      storedLength <= 0 ||
      storedLength > length ||
      length > Math.min(MAX_BUFFER_BYTES, MAX_COMPRESSION_RATIO * storedLength)
    )
      throw createCorruptionError(t('invalid block length'), start);
    // An incompressible block is stored uncompressed, with only the checksums of the decoded data.
    const isCompressed = storedLength < length;
    const verifyDecodedBytes = this.readChecksums(flags, 'decoded');
    const verifyStoredBytes = this.readChecksums(isCompressed ? flags : 0, 'stored');
    const bytes = file.readView(storedLength);
    verifyStoredBytes(bytes);
    const block = isCompressed ? decodeLzo(bytes, length) : Buffer.from(bytes);
    if (block?.length !== length) throw createCorruptionError(t('a block cannot be decoded'), start);
    verifyDecodedBytes(block);
    return block;
  }

  /** Reads the block's checksums for `stage`, and returns a function that verifies bytes against them. */
  private readChecksums(flags: number, stage: 'decoded' | 'stored'): (bytes: Uint8Array) => void {
    const checksumTypes = CHECKSUM_TYPES.filter((checksumType) => flags & checksumType[stage]);
    const checksums = checksumTypes.map(() => this.file.readInt());
    return (bytes) => {
      if (checksumTypes.some((checksumType, index) => checksumType.compute(bytes) !== checksums[index]))
        throw createCorruptionError(t('checksum mismatch'), this.blockStart);
    };
  }

  mark(unreadBytes: number): StreamMark {
    return [this.blockStart, this.flags ?? 0, this.offset - unreadBytes];
  }

  reset([position, flags, offset]: StreamMark): void {
    this.file.seek(position);
    this.flags = position > 0 ? flags : undefined;
    this.hasEnded = false;
    this.chunk = this.readNextChunk() ?? new Uint8Array();
    this.offset = Math.min(offset, this.chunk.length);
  }

  close(): void {
    this.file.close();
  }
}
