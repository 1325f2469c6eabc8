import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { PreviewSummary } from '../../../common/data/preview';
import { sumFileLengths } from '../../../common/data/splits';
import type { AssignedSplitPart, SplitPartGroup } from '../../../common/data/tuning';
import { getBaseName } from '../../../common/formatting/paths';
import { formatCount, formatSize } from '../../../common/formatting/sizes';
import { navigateToSplit } from '../../state/records';
import { selectedSplit, toDisplayPath } from '../../state/state';
import { useQuery } from '../../state/use-query';
import { PathText, SplitChip, getSplitColorClass, truncatePath } from '../../widgets/common';

const SPLITS_PER_PAGE = 12;
/** A part narrower than this fraction of its bar is not drawn separately. */
const MIN_PART_FRACTION = 1 / 60;

const describePart = ({ path, start, length, split }: AssignedSplitPart): string =>
  `${toDisplayPath(path)} · ${formatCount(start)} + ${formatCount(length)} · ${t('Split {0}', formatCount(split))}`;

/**
 * Draws the parts of a file or split side by side, scaled so that `maxLength` fills the row. Trailing parts
 * narrower than `MIN_PART_FRACTION`, and parts that `group.parts` omits, are merged into one segment.
 */
function PartsBar(props: {
  group: SplitPartGroup;
  maxLength: number;
  formatLabel: (part: AssignedSplitPart) => string;
}): ComponentChildren {
  const { length, parts, partCount } = props.group;
  const drawnParts = parts.slice(
    0,
    parts.findLastIndex((part) => part.length >= MIN_PART_FRACTION * length) + 1,
  );
  const remainingCount = partCount - drawnParts.length;
  const firstRemaining = parts.at(drawnParts.length);
  const remainingLabel = firstRemaining
    ? t('File parts: {0}, starting with {1}', formatCount(remainingCount), truncatePath(firstRemaining.path))
    : t('More file parts: {0}', formatCount(remainingCount));
  return (
    <div
      class="pieces"
      role="img"
      aria-label={[...drawnParts.map(describePart), ...(remainingCount > 0 ? [remainingLabel] : [])].join(
        '; ',
      )}
      style={{ width: `${(100 * length) / Math.max(1, props.maxLength)}%` }}
    >
      {drawnParts.map((part) => (
        <span
          class={`${getSplitColorClass(part.split)} ${part.split === selectedSplit.value ? 'selected' : ''}`}
          style={{ flexGrow: part.length || 1 }}
          title={describePart(part)}
          onClick={() => navigateToSplit(part.split)}
        >
          {props.formatLabel(part)}
        </span>
      ))}
      {remainingCount > 0 && (
        <span class="rest" style={{ flexGrow: length - sumFileLengths(drawnParts) }} title={remainingLabel}>
          {remainingLabel}
        </span>
      )}
    </div>
  );
}

const getMaxLength = (rows: SplitPartGroup[]): number => Math.max(...rows.map(({ length }) => length));
const formatPartName = ({ path, start }: AssignedSplitPart): string =>
  getBaseName(truncatePath(path)) + (start > 0 ? ` @${formatSize(start)}` : '');

/**
 * Shows how the files are divided into parts, and the parts of each split. A part has the colour of its split
 * in both lists.
 */
export function PackingView({ summary }: { summary: PreviewSummary }): ComponentChildren {
  const first = selectedSplit.value - (selectedSplit.value % SPLITS_PER_PAGE);
  const packing = useQuery('packing', [first, SPLITS_PER_PAGE]).response;
  if (!packing) return undefined;
  const { files, splits, dividedFileCount } = packing;
  const last = Math.min(first + SPLITS_PER_PAGE, summary.splitCount) - 1;
  const renderPageButton = (label: string, symbol: string, targetSplit: number): ComponentChildren => (
    <button
      aria-label={label}
      title={label}
      onClick={() => navigateToSplit(Math.max(0, Math.min(summary.splitCount - 1, targetSplit)))}
    >
      {symbol}
    </button>
  );
  return (
    <div class="packing">
      <section>
        <h2>
          {t(
            'Files divided between splits: {0} of {1}',
            formatCount(dividedFileCount),
            formatCount(summary.fileCount),
          )}{' '}
          {files.length < summary.fileCount && (
            <span class="faint">{t('Only the {0} largest files are shown.', files.length)}</span>
          )}
        </h2>
        {files.map((file) => (
          <>
            <PathText path={file.path} />
            <PartsBar
              group={file}
              maxLength={getMaxLength(files)}
              formatLabel={({ split }) => formatCount(split)}
            />
            <span class="number">{formatSize(file.length)}</span>
          </>
        ))}
      </section>
      <section>
        <div class="line">
          <h2>{t('Splits {0} to {1}', formatCount(first), formatCount(last))}</h2>
          {summary.splitCount > SPLITS_PER_PAGE && [
            renderPageButton(t('Earlier splits'), '‹', first - SPLITS_PER_PAGE),
            renderPageButton(t('Later splits'), '›', last + 1),
          ]}
        </div>
        {splits.map((row) => (
          <>
            <SplitChip split={row.split} />
            <PartsBar group={row} maxLength={getMaxLength(splits)} formatLabel={formatPartName} />
            <span class="number">{formatSize(row.length)}</span>
          </>
        ))}
      </section>
    </div>
  );
}
