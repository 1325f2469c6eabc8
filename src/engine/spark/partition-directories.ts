// Spark's partition discovery, which derives columns from directory names.
import { t } from '@vscode/l10n';
import type { SchemaColumn } from '../../common/data/table';
import { InputError } from '../../common/errors';
import { Path } from '../fs/path';
import { inferType, splitDirectoryName } from './partition-values';

export interface PartitionDiscoveryOptions {
  /** The directories at which the upward traversal stops. */
  basePaths: Set<string>;
  /** Whether partitions may have different table root directories. */
  allowsSeveralTables: boolean;
  infersTypes: boolean;
}

interface PartitionDirectory {
  directory: string;
  /** The partition values, outermost directory first. */
  values: [column: string, raw: string][];
  /** The directory that contains the outermost partition directory. */
  tableRoot: string;
}

function createConflictError(message: string, path: string): InputError {
  return new InputError(message, {
    path,
    remedy: t(
      'Read one table at a time, set basePath, or set recursiveFileLookup, which disables partition discovery.',
    ),
  });
}

/** Parses the partition values in the path `directory`. Returns undefined for a path under `_temporary`. */
function parseDirectory(directory: string, basePaths: Set<string>): PartitionDirectory | undefined {
  const values: PartitionDirectory['values'] = [];
  let current = new Path(directory);
  for (;;) {
    if (current.getName().toLowerCase() === '_temporary') return undefined;
    if (basePaths.has(current.toString())) break;
    const value = splitDirectoryName(current.getName());
    if (value?.includes(''))
      throw createConflictError(
        t('A partition directory has an empty column name or value.'),
        current.toString(),
      );
    if (value) values.unshift(value);
    const parent = current.getParent();
    if (!parent || (!value && values.length > 0)) break;
    current = parent;
  }
  return { directory, values, tableRoot: values.length > 0 ? current.toString() : directory };
}

/** Returns the partition columns, and the subset of `directories` that are partitions. */
export function discoverPartitions(
  directories: string[],
  { basePaths, allowsSeveralTables, infersTypes }: PartitionDiscoveryOptions,
): { columns: SchemaColumn[]; partitions: Set<string> } {
  const parsedDirectories = directories.flatMap((directory) => parseDirectory(directory, basePaths) ?? []);
  const partitions = parsedDirectories.filter(({ values }) => values.length > 0);
  const [firstPartition] = partitions;
  if (!firstPartition) return { columns: [], partitions: new Set() };
  const conflictingDirectory = parsedDirectories.find(
    ({ tableRoot }) => tableRoot.toLowerCase() !== firstPartition.tableRoot.toLowerCase(),
  );
  if (conflictingDirectory && !allowsSeveralTables)
    throw createConflictError(
      t(
        'Spark fails on conflicting directory structures: this directory is not a partition of {0}.',
        firstPartition.tableRoot,
      ),
      conflictingDirectory.directory,
    );
  const formatColumnNames = ({ values }: PartitionDirectory): string =>
    values.map(([column]) => column).join('/');
  const conflictingPartition = partitions.find(
    (partition) =>
      formatColumnNames(partition).toLowerCase() !== formatColumnNames(firstPartition).toLowerCase(),
  );
  if (conflictingPartition)
    throw createConflictError(
      t(
        'Spark fails on conflicting partition columns: this directory has {0}, but another directory has {1}.',
        formatColumnNames(conflictingPartition),
        formatColumnNames(firstPartition),
      ),
      conflictingPartition.directory,
    );
  const columns = firstPartition.values.map(([name], index) => ({
    name,
    type: infersTypes ? inferType(partitions.map(({ values }) => values[index][1])) : 'string',
  }));
  return { columns, partitions: new Set(partitions.map(({ directory }) => directory)) };
}
