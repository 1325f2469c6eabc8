import { t } from '@vscode/l10n';
import type { FileDetails } from '../../../common/data/preview';
import type { InputFile } from '../../../common/data/splits';
import { MAX_DISPLAYED_COLUMNS } from '../../../common/data/table';
import { formatCount, formatExactSize } from '../../../common/formatting/sizes';
import { getScheme } from '../../../engine/fs/path';
import type { JobReader } from '../../../runtimes/contract/runtime';

const MAX_SCANNED_BYTES = 4 * 2 ** 20;
/** A scan of this length, including prefetching, stays below `MAX_BYTES_WITHOUT_CONSENT`. */
const MAX_SCANNED_REMOTE_BYTES = 2 ** 20;
const MAX_LISTED_SYNC_POINTS = 200;

export async function describeFile(plannedJob: JobReader, file: InputFile): Promise<FileDetails> {
  const { path, length, blockSize } = file;
  const { attributes, metadata, syncPoints, table } = await plannedJob.inputFiles.inspectFile(file);
  // Sync points that no footer lists are found by scanning the file, so limit the scan to `scannedBytes`.
  const scannedBytes = getScheme(path) ? MAX_SCANNED_REMOTE_BYTES : MAX_SCANNED_BYTES;
  const listedBytes = table?.rowGroups ? length : scannedBytes;
  const offsets = (await syncPoints?.listOffsets(0, listedBytes)) ?? [];
  return {
    path,
    attributes: [
      [t('Bytes'), formatCount(length)],
      [t('Block size'), formatExactSize(blockSize)],
      ...attributes,
    ],
    metadata,
    columns: table?.columns.slice(0, MAX_DISPLAYED_COLUMNS),
    columnCount: table?.columns.length,
    syncPoints: syncPoints && {
      label: syncPoints.label,
      offsets: offsets.slice(0, MAX_LISTED_SYNC_POINTS),
      isComplete: length <= listedBytes && offsets.length <= MAX_LISTED_SYNC_POINTS,
    },
  };
}
