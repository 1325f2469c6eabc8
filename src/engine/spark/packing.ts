// Spark's algorithm for splitting files into partitioned files and packing the partitioned files into
// partitions.
import { t } from '@vscode/l10n';
import type { Configuration } from '../conf/configuration';
import * as keys from '../conf/spark-keys';
import type { FileSplit } from '../mapreduce/split';
import { createInvalidValueError, getByteSize, getPositiveInt } from './settings';

export const DEFAULT_MAX_PARTITION_BYTES = 128 * 2 ** 20;
export const DEFAULT_OPEN_COST = 4 * 2 ** 20;
/** Spark's minimum default parallelism on a cluster. A real cluster uses its total number of cores. */
export const ASSUMED_PARALLELISM = 2;

/** The terms of `min(maxBytes, max(openCost, bytesPerTask))`. */
export interface PartitionSizing {
  maxBytes: number;
  openCost: number;
  taskCount: number;
  /** The configuration key that supplied `taskCount`, if any. */
  taskCountKey?: string;
  bytesPerTask: number;
  size: number;
  maxPartitions?: number;
}

export function getPartitionSizing(
  conf: Configuration,
  fileCount: number,
  totalBytes: number,
): PartitionSizing {
  const maxBytes = getByteSize(conf, keys.MAX_PARTITION_BYTES, DEFAULT_MAX_PARTITION_BYTES);
  const openCost = getByteSize(conf, keys.OPEN_COST, DEFAULT_OPEN_COST);
  const taskCountKey = [keys.MIN_PARTITION_NUM, keys.LEAF_PARALLELISM, keys.DEFAULT_PARALLELISM]
    .filter((key) => getPositiveInt(conf, key) !== undefined)
    .at(0);
  const taskCount = taskCountKey ? getPositiveInt(conf, taskCountKey)! : ASSUMED_PARALLELISM;
  const bytesPerTask = Math.trunc((totalBytes + fileCount * openCost) / taskCount);
  const size = Math.min(maxBytes, Math.max(openCost, bytesPerTask));
  return {
    maxBytes,
    openCost,
    taskCount,
    taskCountKey,
    bytesPerTask,
    size,
    maxPartitions: getPositiveInt(conf, keys.MAX_PARTITION_NUM),
  };
}

/** Throws if the split size is 0, because Spark cannot create empty partitioned files. */
export function checkPartitionedFileSize(conf: Configuration, { size, maxBytes }: PartitionSizing): void {
  if (size !== 0) return;
  const key = maxBytes > 0 ? keys.OPEN_COST : keys.MAX_PARTITION_BYTES;
  throw createInvalidValueError(key, conf.getRaw(key) ?? '', t('Increase {0}.', key));
}

/**
 * Packs with the next-fit algorithm. Each partitioned file adds its length plus `openCost` to a partition,
 * but only its length must fit in `size`.
 */
function packNextFit(partitionedFiles: FileSplit[], size: number, openCost: number): FileSplit[][] {
  const partitions: FileSplit[][] = [];
  let usedBytes = 0;
  for (const partitionedFile of partitionedFiles) {
    if (partitions.length === 0 || usedBytes + partitionedFile.getLength() > size) {
      partitions.push([]);
      usedBytes = 0;
    }
    partitions.at(-1)!.push(partitionedFile);
    usedBytes += partitionedFile.getLength() + openCost;
  }
  return partitions;
}

/**
 * Packs the files into partitions, longest first. If the partition count exceeds `maxPartitions`, repacks the
 * files and returns the new partition size as `repackedSize`.
 */
export function packPartitions(
  partitionedFiles: FileSplit[],
  { size, openCost, maxPartitions = Infinity }: PartitionSizing,
): { partitions: FileSplit[][]; repackedSize?: number } {
  const sortedFiles = partitionedFiles.toSorted((a, b) => b.getLength() - a.getLength());
  const partitions = packNextFit(sortedFiles, size, openCost);
  if (partitions.length <= maxPartitions) return { partitions };
  const repackedSize = Math.ceil(
    partitionedFiles.reduce((sum, partitionedFile) => sum + partitionedFile.getLength() + openCost, 0) /
      maxPartitions,
  );
  return { partitions: packNextFit(sortedFiles, repackedSize, openCost), repackedSize };
}
