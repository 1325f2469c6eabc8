// Shared parts of the inspection of Avro, Parquet and ORC files.
import { t } from '@vscode/l10n';
import type { FileInspection, SyncPoints, FileRangeReader } from '../../common/data/inspection';
import type { NameValuePair } from '../../common/data/records';
import type { InputFile } from '../../common/data/splits';
import { type SchemaColumn, type ColumnStatistics, sumRowCounts } from '../../common/data/table';
import { formatCount } from '../../common/formatting/sizes';
import type { ColumnarRowGroup } from './columnar-record-reader';
import { isInputDataError } from './errors/corruption';

/** The maximum displayed length of a metadata value, which can be a schema of several megabytes. */
const MAX_METADATA_CHARACTERS = 4096;

export type FileInspector = (
  file: InputFile,
  readBytes: FileRangeReader,
) => Promise<FileInspection | undefined>;

export const truncateMetadata = (text: string): string =>
  text.length > MAX_METADATA_CHARACTERS ? `${text.slice(0, MAX_METADATA_CHARACTERS)}…` : text;

/**
 * Runs `action`, and returns undefined if the file is corrupt. The RecordReader reports corruption, and
 * invalid statistics do not prevent a job from reading the file.
 */
export async function ignoreCorruption<T>(action: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await action();
  } catch (error) {
    if (isInputDataError(error)) return undefined;
    throw error;
  }
}

function createRowGroupSyncPoints(label: string, groups: ColumnarRowGroup[]): SyncPoints {
  const getOverlappingGroups = (start: number, length: number): ColumnarRowGroup[] =>
    groups.filter((group) => group.start < start + length && group.start + group.length > start);
  return {
    label,
    listOffsets: (start, length) =>
      Promise.resolve(
        getOverlappingGroups(start, length).flatMap((group) => (group.start < start ? [] : group.start)),
      ),
    getRowGroups: (start, length) => Promise.resolve(getOverlappingGroups(start, length)),
  };
}

export async function createColumnarInspection(
  summary: {
    label: string;
    groups: ColumnarRowGroup[];
    columns: SchemaColumn[];
    facts: NameValuePair[];
    metadata: NameValuePair[];
    isCalendarAmbiguous: boolean;
  },
  readStatistics: () => ColumnStatistics[],
): Promise<FileInspection> {
  const { label, columns, facts, metadata, isCalendarAmbiguous } = summary;
  const groups = summary.groups.map(({ start, length, ownershipOffset, rowCount }) => ({
    start,
    length,
    ownershipOffset,
    rowCount,
  }));
  const statistics = await ignoreCorruption(readStatistics);
  return {
    attributes: [
      [t('Rows'), formatCount(sumRowCounts(groups))],
      [label, formatCount(groups.length)],
      ...facts,
    ],
    metadata: metadata.map(([name, value]) => [name, truncateMetadata(value)]),
    syncPoints: createRowGroupSyncPoints(label, groups),
    table: {
      columns: columns.map((column, index) => ({ ...column, ...statistics?.[index] })),
      rowGroups: groups,
      isCalendarAmbiguous,
    },
  };
}
