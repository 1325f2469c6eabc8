// The schema and row group metadata of an Avro, Parquet or ORC file.

/** The maximum number of columns that are sent to the panel. */
export const MAX_DISPLAYED_COLUMNS = 1000;

export interface SchemaColumn {
  name: string;
  /** The column type, in a notation that all formats share, such as `array<struct<city:string>>`. */
  type: string;
}

/** A column's statistics, as stored by the writer. `min` and `max` are JSON text. */
export interface ColumnStatistics {
  min?: string;
  max?: string;
  nullCount?: number;
  /** The column's size in the file, in bytes. */
  bytes?: number;
}

/** A Parquet row group, an ORC stripe or an Avro block. One split reads all of its rows. */
export interface RowGroup {
  start: number;
  length: number;
  /** The split that contains this byte offset reads the group. */
  ownershipOffset: number;
  /** The row count that is stored in the file. */
  rowCount?: number;
}

export interface TableMetadata {
  /** Empty if the file's records are not structs. */
  columns: (SchemaColumn & ColumnStatistics)[];
  /** True if the file's writer and Java's reader may use different calendars for dates before 1582. */
  isCalendarAmbiguous?: boolean;
  /** All row groups in file order, if the footer lists them. */
  rowGroups?: Required<RowGroup>[];
}

export function selectOwnedGroups<Group extends RowGroup>(
  groups: Group[],
  start: number,
  length: number,
): Group[] {
  return groups.filter(({ ownershipOffset }) => ownershipOffset >= start && ownershipOffset < start + length);
}

export function sumRowCounts(groups: Required<RowGroup>[]): number {
  return groups.reduce((sum, { rowCount }) => sum + rowCount, 0);
}
