import { type SplitPart, sumFileLengths } from '../../common/data/splits';
import type { SplitDistribution } from '../../common/data/tuning';
import { getScheme } from '../../engine/fs/path';
import { getPlanner } from '../../engine/registry/planners';
import type { JobReader } from '../../runtimes/contract/runtime';

const MAX_DISTINCT_VALUES = 16_384;
const SPLITS_PER_REQUEST = 4096;
const MAX_MEASURED_SPLITS = 200_000;
const SAMPLED_SPLIT_COUNT = 2000;
/**
 * Getting a split of a remote file costs a request for the file's block locations, so at most this many
 * splits are sampled.
 */
const MAX_REMOTE_FILES = 64;

/**
 * Summarizes any number of values in bounded memory. All statistics are exact, except that the median is
 * rounded if there are more than `MAX_DISTINCT_VALUES` distinct values.
 */
export class DistributionAccumulator {
  private histogram = new Map<number, number>();
  private readonly totals: Omit<SplitDistribution, 'median'> = {
    splitCount: 0,
    min: Infinity,
    max: 0,
    zeroCount: 0,
    isRounded: false,
  };

  add(value: number): void {
    const { totals } = this;
    totals.splitCount++;
    totals.min = Math.min(totals.min, value);
    totals.max = Math.max(totals.max, value);
    if (value === 0) totals.zeroCount++;
    this.addToHistogram(value, 1);
    if (this.histogram.size <= MAX_DISTINCT_VALUES || totals.isRounded) return;
    const exactHistogram = this.histogram;
    this.histogram = new Map();
    totals.isRounded = true;
    for (const [exactValue, frequency] of exactHistogram) this.addToHistogram(exactValue, frequency);
  }

  private addToHistogram(value: number, frequency: number): void {
    const bucket = this.totals.isRounded ? Number(value.toPrecision(3)) : value;
    this.histogram.set(bucket, (this.histogram.get(bucket) ?? 0) + frequency);
  }

  get statistics(): SplitDistribution | undefined {
    const { splitCount, min, max } = this.totals;
    let cumulativeCount = 0;
    for (const value of Float64Array.from(this.histogram.keys()).sort()) {
      cumulativeCount += this.histogram.get(value)!;
      if (2 * cumulativeCount >= splitCount)
        return { ...this.totals, median: Math.min(max, Math.max(min, value)) };
    }
    return undefined;
  }
}

/** Returns up to `count` evenly spaced indexes below `end`, including the first and the last index. */
export function sampleIndexes(end: number, count: number): number[] {
  const step = end <= count ? 1 : (end - 1) / (count - 1);
  return Array.from({ length: Math.min(end, count) }, (_, index) => Math.round(index * step));
}

/** Yields the parts of every split in order, in batches of `SPLITS_PER_REQUEST` splits. */
export async function* iterateSplitParts(plannedJob: JobReader): AsyncGenerator<SplitPart[][]> {
  for (let first = 0; first < plannedJob.plan.splitCount; first += SPLITS_PER_REQUEST)
    yield (await plannedJob.getSplits(first, SPLITS_PER_REQUEST, true)).map(({ parts }) => parts);
}

/**
 * Returns the parts of each split in order. Returns a sample of the splits if there are more than
 * `maxSplits`, or if they would need requests for many remote files.
 */
export async function sampleSplitParts(
  plannedJob: JobReader,
  maxSplits = MAX_MEASURED_SPLITS,
  yieldControl?: () => Promise<void>,
): Promise<SplitPart[][]> {
  const { plan } = plannedJob;
  const { files, splitCount } = plan;
  const planner = getPlanner(plan);
  if (planner.isInFileOrder && planner.getTargetSize && splitCount === files.length)
    return files.map(({ path, length }) => [{ path, start: 0, length }]);
  const needsManyRequests =
    !planner.packsFiles && files.length > MAX_REMOTE_FILES && getScheme(files[0].path);
  const splitParts: SplitPart[][] = [];
  if (splitCount <= maxSplits && !needsManyRequests) {
    for await (const batch of iterateSplitParts(plannedJob)) {
      splitParts.push(...batch);
      await yieldControl?.();
    }
    return splitParts;
  }
  for (const index of sampleIndexes(splitCount, needsManyRequests ? MAX_REMOTE_FILES : SAMPLED_SPLIT_COUNT)) {
    splitParts.push((await plannedJob.getSplits(index, 1, true))[0].parts);
    await yieldControl?.();
  }
  return splitParts;
}

/** Returns the statistics of the split sizes in bytes, or undefined if no split has file parts. */
export function getSizeDistribution(splits: SplitPart[][]): SplitDistribution | undefined {
  const distribution = new DistributionAccumulator();
  for (const parts of splits) if (parts.length > 0) distribution.add(sumFileLengths(parts));
  return distribution.statistics;
}
