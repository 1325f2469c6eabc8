import { t } from '@vscode/l10n';
import type { SplitTuningResult, SplitDistribution } from '../data/tuning';
import { formatSplitCount } from './counts';
import { formatCount, formatSize } from './sizes';

function formatDistribution(
  { min, median, max, isRounded }: SplitDistribution,
  formatNumber: (value: number) => string,
): string {
  return t(
    'min {0}, median {1}, max {2}',
    formatNumber(min),
    (isRounded ? '≈' : '') + formatNumber(median),
    formatNumber(max),
  );
}

export function formatSizeDistribution(byteDistribution: SplitDistribution, splitCount: number): string {
  const distributionText = formatDistribution(byteDistribution, formatSize);
  return byteDistribution.splitCount < splitCount
    ? t(
        'Bytes per split, in a sample of {0}: {1}',
        formatSplitCount(byteDistribution.splitCount),
        distributionText,
      )
    : t('Bytes per split: {0}', distributionText);
}

/**
 * Returns lines that describe the skew between splits. If a distribution covers fewer than `splitCount`
 * splits, its line states the number of splits covered.
 */
export function describeSkew(
  splitCount: number,
  byteDistribution?: SplitDistribution,
  recordDistribution?: SplitDistribution,
): string[] {
  const lines = byteDistribution ? [formatSizeDistribution(byteDistribution, splitCount)] : [];
  if (recordDistribution) {
    const distributionText = formatDistribution(recordDistribution, formatCount);
    lines.push(
      recordDistribution.splitCount < splitCount
        ? t(
            'Records per split, in the {0} counted: {1}',
            formatSplitCount(recordDistribution.splitCount),
            distributionText,
          )
        : t('Records per split: {0}', distributionText),
    );
  }
  // A split with a non-zero length may still have no records.
  const emptySplitCount = Math.max(recordDistribution?.zeroCount ?? 0, byteDistribution?.zeroCount ?? 0);
  if (recordDistribution?.splitCount === splitCount)
    lines.push(t('Empty splits: {0}', formatCount(recordDistribution.zeroCount)));
  else if (emptySplitCount > 0) lines.push(t('Empty splits: at least {0}', formatCount(emptySplitCount)));
  return lines;
}

/**
 * Explains why tuning did not reach the target. Returns an empty string if there are `targetSplitCount`
 * evenly sized splits.
 */
export function describeLimitingFactors(
  { targetSplitCount, limitingFactors }: SplitTuningResult,
  splitCount: number,
): string {
  const nearestCountText = t(
    'The target is {0}, but the nearest achievable split count is {1}.',
    formatSplitCount(targetSplitCount),
    formatCount(splitCount),
  );
  return [...(splitCount === targetSplitCount ? [] : [nearestCountText]), ...limitingFactors].join(' ');
}
