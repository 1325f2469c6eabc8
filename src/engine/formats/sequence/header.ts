import { t } from '@vscode/l10n';
import type { NameValuePair } from '../../../common/data/records';
import { createCorruptFileError, EOFException, InputError } from '../../../common/errors';
import type { CompressionCodec } from '../../codecs/codec';
import { CODECS, DEFLATE } from '../../codecs/registry';
import { type ByteSource, type FSDataInputStream, readRange } from '../../io/fs-data-input-stream';
import { Text } from '../../writables/text';
import { SEQUENCE_FILE_MAGIC, SYNC_HASH_BYTES, SEQUENCE_FILE_VERSION } from './layout';

export interface SequenceFileHeader {
  version: number;
  keyClass: string;
  valueClass: string;
  compression: 'NONE' | 'RECORD' | 'BLOCK';
  codecClass?: string;
  /** Undefined if the file is uncompressed or `codecClass` is not a built-in codec. */
  codec?: CompressionCodec;
  metadata: NameValuePair[];
  sync?: Buffer;
  /** The offset of the first byte after the header. */
  end: number;
}

function readFields(file: FSDataInputStream): SequenceFileHeader {
  const version = file.readByte();
  if (version > SEQUENCE_FILE_VERSION) {
    throw new InputError(
      t('The SequenceFile has version {0}; the latest is {1}.', version, SEQUENCE_FILE_VERSION),
      {
        offset: SEQUENCE_FILE_MAGIC.length,
        remedy: t('Check that the file is a SequenceFile.'),
        hadoop: 'VersionMismatchException',
      },
    );
  }
  const readClassName = (): string => (version < 4 ? file.readUTF() : Text.readString(file));
  const [keyClass, valueClass] = [readClassName(), readClassName()];
  const isCompressed = version >= 3 && file.readBoolean();
  const isBlockCompressed = version >= 4 && file.readBoolean();
  const readCodecClass = (): string => (version >= 5 ? Text.readString(file) : DEFLATE.classNames[0]);
  const codecClass = isCompressed ? readCodecClass() : undefined;
  const compressionType = isBlockCompressed ? 'BLOCK' : 'RECORD';
  const metadata =
    version >= 6
      ? file.readElements(file.readInt(), (): NameValuePair => [Text.readString(file), Text.readString(file)])
      : [];
  const sync = version >= 2 ? Buffer.from(file.readView(SYNC_HASH_BYTES)) : undefined;
  if (isBlockCompressed && !isCompressed)
    throw createCorruptFileError(
      t('The SequenceFile header enables block compression but specifies no codec.'),
      { offset: 0 },
    );
  const codec = CODECS.find(({ classNames }) => classNames.includes(codecClass ?? ''));
  return {
    version,
    keyClass,
    valueClass,
    compression: isCompressed ? compressionType : 'NONE',
    codecClass,
    codec,
    metadata,
    sync,
    end: file.getPos(),
  };
}

export function readHeader(file: FSDataInputStream): SequenceFileHeader {
  if (
    file.available() <= SEQUENCE_FILE_MAGIC.length ||
    !file.readView(SEQUENCE_FILE_MAGIC.length).equals(SEQUENCE_FILE_MAGIC)
  ) {
    throw new InputError(t('This is not a SequenceFile: it does not begin with "SEQ".'), {
      offset: 0,
      remedy: t('Choose another format, such as TextInputFormat.'),
      hadoop: 'IOException: not a SequenceFile',
    });
  }
  try {
    return readFields(file);
  } catch (error) {
    if (error instanceof EOFException)
      throw createCorruptFileError(t('The SequenceFile header is truncated.'), {
        offset: file.getPos(),
        hadoop: 'EOFException',
      });
    throw error;
  }
}

/** Returns the offset of the first sync entry that starts in [`from`, `to`), if any. */
export function findSyncEntry(
  source: ByteSource,
  sync: Buffer,
  from: number,
  to: number,
): number | undefined {
  for (
    let offset = from, readSize = 8192;
    offset < Math.min(to, source.length);
    offset += readSize, readSize = Math.min(2 * readSize, 2 ** 18)
  ) {
    const matchIndex = readRange(
      source,
      offset + 4,
      Math.min(readSize, to - offset) + SYNC_HASH_BYTES - 1,
    ).indexOf(sync);
    if (matchIndex >= 0) return offset + matchIndex;
  }
  return undefined;
}
