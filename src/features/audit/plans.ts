// Chooses the split parameter values under which the audit reads full plans.
import type { RecordDigest } from '../../common/data/digest';
import type { InputFile } from '../../common/data/splits';
import { getCodec } from '../../engine/codecs/registry';
import type { AuditState } from './audit-state';
import type { InputProfile } from './input-profile';
import type { SplitParameter } from './input-subsets';

const MAX_PLANS_PER_BATCH = 256;
const MAX_SPLITS_IN_PLAN = 2000;
// Cost is measured in bytes read, not in time, so that an audit tests the same plans under any system load.
const COST_PER_SPLIT = 16_384;
const COST_PER_RECORD = 32;
const COST_PER_COMPRESSED_BYTE = 32;

export const estimateCostPerByte = (files: InputFile[]): number =>
  files.some(({ path }) => getCodec(path)) ? COST_PER_COMPRESSED_BYTE : 1;

export function estimateCost({ bytesRead, splitCount, count }: RecordDigest, files: InputFile[]): number {
  return bytesRead * estimateCostPerByte(files) + COST_PER_SPLIT * splitCount + COST_PER_RECORD * count;
}

/**
 * Tests every value of `parameter` in descending order, so that the first counterexample has the fewest
 * splits.
 */
export async function testAllValues(
  state: AuditState,
  parameter: SplitParameter,
  onProgress: (fraction: number) => void,
): Promise<void> {
  const { min, step = 1 } = parameter;
  const maxValue = parameter.max - (parameter.max % step);
  // Start with a small batch: a defect that affects every split boundary fails immediately, and the rest of a
  // large batch would be wasted.
  for (
    let firstValue = maxValue, batchSize = 8;
    firstValue >= min && !state.hasVerdict;
    batchSize = Math.min(2 * batchSize, MAX_PLANS_PER_BATCH)
  ) {
    const values = Array.from(
      { length: Math.min(batchSize, (firstValue - min) / step + 1) },
      (_, index) => firstValue - index * step,
    );
    await state.testPlans(
      parameter.subset,
      values.map((value) => parameter.getConf(value)),
    );
    firstValue -= values.length * step;
    onProgress((maxValue - firstValue) / (maxValue - min + step));
  }
  if (!state.hasVerdict) for (const { path } of parameter.splittableFiles) state.splitFilePaths.add(path);
}

/**
 * Returns the largest split size that puts a split boundary at `boundaryOffset` in a file of `fileLength`
 * bytes. Hadoop's SPLIT_SLOP prevents a boundary that leaves a last split of at most 10% of the split size.
 */
export function findSplitSizeForBoundary(
  boundaryOffset: number,
  fileLength: number,
  minSplitSize: number,
  maxSplits: number,
): number | undefined {
  for (
    let splitCount = 1;
    splitCount <= maxSplits && boundaryOffset / splitCount >= minSplitSize;
    splitCount++
  ) {
    if (
      boundaryOffset % splitCount === 0 &&
      fileLength - boundaryOffset > 0.1 * (boundaryOffset / splitCount)
    )
      return boundaryOffset / splitCount;
  }
  return undefined;
}

/**
 * Returns logarithmically spaced parameter values, ordered so that any prefix of the list covers the range
 * evenly.
 */
function getLogSpacedValues({ min, max, extent }: SplitParameter): number[] {
  const high = Math.max(min, max / 2);
  const low = Math.min(high, Math.max(min, extent / MAX_SPLITS_IN_PLAN));
  const goldenRatio = (Math.sqrt(5) - 1) / 2;
  // With an odd split size, split boundaries do not stay aligned with records of an even length.
  const roundUpToOdd = (value: number): number => Math.min(max, 2 * Math.floor(Math.ceil(value) / 2) + 1);
  return Array.from({ length: 200 }, (_, index) =>
    roundUpToOdd(high * (low / high) ** ((index * goldenRatio) % 1)),
  );
}

/** Returns parameter values that put a split boundary at the offsets in `candidates`. */
function getTargetedValues(
  { unit, min, splittableFiles }: SplitParameter,
  { candidates }: InputProfile,
): number[] {
  const lengths = new Map(splittableFiles.map(({ path, length }) => [path, length]));
  return candidates.flatMap(({ path, offset, lineIndex }) => {
    if (!lengths.has(path)) return [];
    if (unit === 'lines') return [lineIndex, lineIndex + 1].filter((value) => value >= min);
    return findSplitSizeForBoundary(offset, lengths.get(path)!, min, MAX_SPLITS_IN_PLAN) ?? [];
  });
}

export interface PlanSamplingOptions {
  budget: number;
  /** The minimum number of plans to test, even if they exceed `budget`. */
  minPlanCount: number;
  /**
   * Set if single split boundaries cannot be probed, so that full plans must target `InputProfile.candidates`
   * instead.
   */
  isTargeted: boolean;
}

export async function testSampledValues(
  state: AuditState,
  parameter: SplitParameter,
  profile: InputProfile,
  options: PlanSamplingOptions,
): Promise<void> {
  const { subset, extent } = parameter;
  const baseline = (await subset.getReferenceRead()).digest;
  const readCost = estimateCost(baseline, subset.files);
  const [logSpacedValues, targetedValues] = [
    getLogSpacedValues(parameter),
    options.isTargeted ? getTargetedValues(parameter, profile) : [],
  ];
  const values = new Set(
    logSpacedValues.flatMap((value, index) => [value, ...targetedValues.slice(3 * index, 3 * index + 3)]),
  );
  // Each split that starts within a long line reads to the end of that line.
  const longLineCost = profile.maxLineLength ** 2 / 2 / Math.max(1, baseline.bytesRead);
  let [remainingBudget, testedPlanCount, costPerSplit] = [options.budget, 0, COST_PER_SPLIT + longLineCost];
  for (const value of values) {
    const extraCost = (extent / value) * costPerSplit;
    const isWithinBudget =
      readCost + extraCost <= remainingBudget ||
      (testedPlanCount < options.minPlanCount && extraCost <= 2 * readCost);
    if (!isWithinBudget) continue;
    const [digest] = await state.testPlans(subset, [parameter.getConf(value)], true);
    if (state.hasVerdict) return;
    const cost = estimateCost(digest, subset.files);
    costPerSplit = Math.max(costPerSplit, (cost - readCost) / digest.splitCount);
    remainingBudget -= cost;
    testedPlanCount++;
  }
}
