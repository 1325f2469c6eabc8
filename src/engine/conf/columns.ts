import type { SchemaColumn } from '../../common/data/table';
import { COLUMNS_KEY, parseColumns } from '../../common/formatting/columns';
import type { Configuration } from './configuration';

/** The key under which a DataFrame plan stores its partition columns, as JSON. */
export const PARTITION_COLUMNS_KEY = 'inputformat.spark.partitionColumns';

export const parseColumnList = (json = '[]'): SchemaColumn[] => JSON.parse(json) as SchemaColumn[];

/** Returns a predicate for the columns to display, or undefined if there is no column selection. */
export function getDisplayColumnFilter(conf: Configuration): ((name: string) => boolean) | undefined {
  const selectedColumns = new Set(parseColumns(conf.getRaw(COLUMNS_KEY) ?? ''));
  return selectedColumns.size > 0 ? (name): boolean => selectedColumns.has(name) : undefined;
}

/**
 * Returns a predicate for the top-level file columns to read, or undefined to read all of them. A partition
 * column overrides a file column of the same name.
 */
export function getReadColumnFilter(conf: Configuration): ((name: string) => boolean) | undefined {
  const isSelected = getDisplayColumnFilter(conf);
  const partitionColumnNames = parseColumnList(conf.getRaw(PARTITION_COLUMNS_KEY)).map(({ name }) =>
    name.toLowerCase(),
  );
  if (partitionColumnNames.length === 0) return isSelected;
  return (name) => !partitionColumnNames.includes(name.toLowerCase()) && (isSelected?.(name) ?? true);
}
