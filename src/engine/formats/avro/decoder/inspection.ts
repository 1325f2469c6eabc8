import { t } from '@vscode/l10n';
import type { NameValuePair } from '../../../../common/data/records';
import type { RowGroup } from '../../../../common/data/table';
import { formatHexBytes } from '../../../../common/formatting/escapes';
import { truncateMetadata, type FileInspector, ignoreCorruption } from '../../../rows/inspection';
import { runRangeReadsAsync } from '../../../rows/ranges';
import { readAvroHeader, SYNC_BYTES } from './header';
import { getColumns } from './schema';

/** The number of bytes before and after a byte range to search for the sync markers of the range's blocks. */
const SYNC_SEARCH_BYTES = 256 * 1024;

export const inspectAvro: FileInspector = ({ path }, readBytes) =>
  ignoreCorruption(async () => {
    const { metadata, type, codec, sync } = await runRangeReadsAsync(readAvroHeader(), path, readBytes);
    const listSyncOffsets = async (start: number, length: number): Promise<number[]> => {
      const bytes = await readBytes(path, start, length + SYNC_BYTES - 1);
      const offsets: number[] = [];
      for (let index = bytes.indexOf(sync); index >= 0; index = bytes.indexOf(sync, index + 1))
        offsets.push(start + index);
      return offsets;
    };
    const getRowGroups = async (start: number, length: number): Promise<RowGroup[]> => {
      const from = Math.max(0, start - SYNC_SEARCH_BYTES);
      const offsets = await listSyncOffsets(from, start - from + length + SYNC_SEARCH_BYTES);
      return offsets
        .slice(1)
        .map((end, index) => ({
          start: offsets[index],
          length: end - offsets[index],
          ownershipOffset: offsets[index],
        }))
        .filter((block) => block.start < start + length && block.start + block.length > start);
    };
    return {
      attributes: [
        [t('Codec'), codec],
        [t('Sync marker'), formatHexBytes(sync)],
      ],
      metadata: Array.from(metadata, ([name, value]): NameValuePair => [
        name,
        truncateMetadata(value.toString()),
      ]),
      syncPoints: { label: t('Sync markers'), listOffsets: listSyncOffsets, getRowGroups },
      table: { columns: getColumns(type) },
    };
  });
