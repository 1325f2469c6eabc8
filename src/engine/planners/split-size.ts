import type { HadoopApi } from '../../common/data/job';
import type { Configuration } from '../conf/configuration';
import { DEFAULT_NUM_MAPS, NUM_MAPS, SPLIT_MAXSIZE, SPLIT_MINSIZE } from '../conf/keys';
import { LONG_MAX } from '../validation/limits';

/** The last split of a file can be up to this factor times the split size. */
const SPLIT_SLOP = 1.1;

/**
 * Returns the terms of `max(minSize, min(limit, blockSize))`. In the old API (mapred), `limit` is the goal
 * size and the maximum split size is ignored.
 */
export function getSplitSizing(
  conf: Configuration,
  api: HadoopApi,
  formatMinSize: number,
  totalBytes: number,
): SplitSizing {
  const minSize = Math.max(formatMinSize, conf.getLong(SPLIT_MINSIZE, 1));
  if (api === 'mapreduce') return { minSize, formatMinSize, limit: conf.getLong(SPLIT_MAXSIZE, LONG_MAX) };
  const numSplits = conf.getInt(NUM_MAPS, DEFAULT_NUM_MAPS);
  return { minSize, formatMinSize, limit: Math.trunc(totalBytes / (numSplits || 1)), numSplits };
}

export function computeSplitSize({ minSize, limit }: SplitSizing, blockSize: number): number {
  return Math.max(minSize, Math.min(limit, blockSize));
}

export function countSplits(length: number, size: number): number {
  let fullSplitCount = Math.max(0, Math.floor(length / size) - 2);
  while ((length - fullSplitCount * size) / size > SPLIT_SLOP) fullSplitCount++;
  return fullSplitCount + 1;
}

export interface SplitSizing {
  minSize: number;
  formatMinSize: number;
  /** The maximum split size, or the goal size in the old API (mapred). */
  limit: number;
  numSplits?: number;
}
