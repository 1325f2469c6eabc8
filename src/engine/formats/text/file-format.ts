// Descriptors for files without a container format, which may be compressed as a single stream.
import { t } from '@vscode/l10n';
import type { FileInspection, SyncPoints, FileRangeReader } from '../../../common/data/inspection';
import { formatByteCount } from '../../../common/formatting/counts';
import { MAX_MARKER_BYTES, Bzip2MarkerFinder } from '../../codecs/bzip2-markers';
import { BZIP2, getCodec, isSplittableName } from '../../codecs/registry';
import { createMemorySource } from '../../io/fs-data-input-stream';
import type { FileFormatDescriptor } from '../file-format';

export const LINE_FILE_FORMAT: FileFormatDescriptor = {
  isText: true,
  isContainer: false,
  combineFormatName: 'CombineTextInputFormat',
  isSplittable: isSplittableName,

  explainBoundary({ splitIndex, boundaryOffset, ownerSplitIndex, range }) {
    if (range.kind === 'block') {
      return t(
        'Each bzip2 block is assigned to the split that contains its start offset. Split {0} reads {1} past this split boundary to finish its last block and line.',
        ownerSplitIndex,
        formatByteCount(range.end - boundaryOffset),
      );
    }
    if (range.start !== boundaryOffset) return undefined;
    return t(
      'A record starts exactly at the split boundary. Split {0} always skips its first line, so split {1} reads that entire record.',
      splitIndex,
      ownerSplitIndex,
    );
  },
};

export const BINARY_FILE_FORMAT: FileFormatDescriptor = {
  isText: false,
  isContainer: false,
  combineFormatName: LINE_FILE_FORMAT.combineFormatName,
  isSplittable: (path) => getCodec(path) === undefined,
};

function createBzip2SyncPoints(path: string, readBytes: FileRangeReader): SyncPoints {
  return {
    label: t('bzip2 blocks'),
    async listOffsets(start, length) {
      const finder = new Bzip2MarkerFinder(
        createMemorySource(await readBytes(path, start, length + MAX_MARKER_BYTES)),
      );
      return [...finder.iterateMarkers(0, length)]
        .filter(({ isBlockStart }) => isBlockStart)
        .map(({ bitOffset }) => start + Math.floor(bitOffset / 8));
    },
  };
}

export function inspectByFileName(path: string, readBytes: FileRangeReader): FileInspection {
  const codec = getCodec(path);
  return {
    attributes: codec ? [[t('Codec'), codec.name]] : [],
    metadata: [],
    syncPoints: codec === BZIP2 ? createBzip2SyncPoints(path, readBytes) : undefined,
  };
}
