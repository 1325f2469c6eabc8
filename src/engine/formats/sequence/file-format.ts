import { t } from '@vscode/l10n';
import type { SyncPoints, FileRangeReader } from '../../../common/data/inspection';
import type { NameValuePair } from '../../../common/data/records';
import { InputError } from '../../../common/errors';
import { formatByteCount } from '../../../common/formatting/counts';
import { formatHexBytes } from '../../../common/formatting/escapes';
import { createMemorySource, FSDataInputStream } from '../../io/fs-data-input-stream';
import { findSignature, RCFILE } from '../../io/signatures';
import type { FileFormatDescriptor } from '../file-format';
import { findSyncEntry, type SequenceFileHeader, readHeader } from './header';
import { SEQUENCE_FILE_MAGIC, SYNC_ENTRY_BYTES, SYNC_ESCAPE, SEQUENCE_FILE_VERSION } from './layout';

const MAX_HEADER_BYTES = 256 * 1024;

function parseHeader(bytes: Buffer): SequenceFileHeader | undefined {
  try {
    return readHeader(new FSDataInputStream(createMemorySource(bytes)));
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function createSyncMarkerPoints(path: string, readBytes: FileRangeReader, sync: Buffer): SyncPoints {
  return {
    label: t('Sync markers'),
    async listOffsets(start, length) {
      const bytes = await readBytes(path, start, length + SYNC_ENTRY_BYTES);
      const source = createMemorySource(bytes);
      const offsets: number[] = [];
      for (
        let syncOffset = findSyncEntry(source, sync, 0, length);
        syncOffset !== undefined;
        syncOffset = findSyncEntry(source, sync, syncOffset + 1, length)
      ) {
        // The header ends with the same 16 sync bytes, but without the preceding sync escape.
        if (bytes.readInt32BE(syncOffset) === SYNC_ESCAPE) offsets.push(start + syncOffset);
      }
      return offsets;
    },
  };
}

export const SEQUENCE_FILE_FORMAT: FileFormatDescriptor = {
  isText: false,
  isContainer: true,
  combineFormatName: 'CombineSequenceFileInputFormat',
  isSplittable: () => true,

  detectFormat(head) {
    const version = head[SEQUENCE_FILE_MAGIC.length];
    const hasValidHeader =
      head.subarray(0, SEQUENCE_FILE_MAGIC.length).equals(SEQUENCE_FILE_MAGIC) &&
      version >= 1 &&
      version <= SEQUENCE_FILE_VERSION;
    return hasValidHeader && findSignature(head) !== RCFILE
      ? { name: 'SequenceFile', format: 'SequenceFileInputFormat' }
      : undefined;
  },

  async inspectFile({ path }, readBytes) {
    const header = parseHeader(await readBytes(path, 0, MAX_HEADER_BYTES));
    if (!header) return undefined;
    const { version, keyClass, valueClass, compression, codecClass, sync, metadata } = header;
    const facts: NameValuePair[] = [
      [t('Version'), String(version)],
      [t('Key class'), keyClass],
      [t('Value class'), valueClass],
      [t('Compression'), compression],
    ];
    if (codecClass) facts.push([t('Codec'), codecClass]);
    if (sync) facts.push([t('Sync marker'), formatHexBytes(sync)]);
    return {
      attributes: facts,
      metadata,
      classes: [keyClass, valueClass],
      syncPoints: sync && createSyncMarkerPoints(path, readBytes, sync),
    };
  },

  explainBoundary: ({ splitIndex, boundaryOffset, ownerSplitIndex, range }) =>
    t(
      'Split {0} reads up to the next sync marker, {1} past this split boundary. Split {2} can start only at a sync marker.',
      ownerSplitIndex,
      formatByteCount(range.end - boundaryOffset),
      splitIndex,
    ),
};
