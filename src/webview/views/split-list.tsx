import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { SplitRow, PreviewSummary } from '../../common/data/preview';
import { formatCount } from '../../common/formatting/sizes';
import { navigateToSplit } from '../state/records';
import { counts, selectedSplit } from '../state/state';
import { useQuery } from '../state/use-query';
import { PathText, SplitChip, truncatePath, MAX_PATH_WIDTH } from '../widgets/common';
import { Scroller, useVirtualList } from '../widgets/scroller';

/** The number of rows per fetched block, so that scrolling within a block needs no query. */
const BLOCK_ROWS = 64;

export function formatHosts({ hosts, inMemoryHosts }: SplitRow): string {
  return hosts.map((host) => (inMemoryHosts?.includes(host) ? t('{0} (in memory)', host) : host)).join(', ');
}

function FooterRowCount({ rows }: { rows: number | undefined }): ComponentChildren {
  if (rows === undefined) return '…';
  return (
    <span class="null" title={t("Row count from the file's footer. The rows have not been read yet.")}>
      {formatCount(rows)}
    </span>
  );
}

export function SplitList({ summary }: { summary: PreviewSummary }): ComponentChildren {
  const { first, rows, scrolling } = useVirtualList(summary.splitCount, selectedSplit.value, (split) =>
    navigateToSplit(split),
  );
  const start = first - (first % BLOCK_ROWS);
  const fetchedRows =
    useQuery('splits', [start, BLOCK_ROWS + rows + 1], counts.value?.countedSplitCount).response ?? [];
  const visibleSplits = fetchedRows.filter(
    ({ index }) => index >= first && index <= first + rows && index < summary.splitCount,
  );
  const hasFileColumn = summary.fileCount > 1;
  const hasHostsColumn = fetchedRows.some(({ hosts }) => hosts.some((host) => host !== 'localhost'));
  const getWidth = (maxValue: number, minWidth: number): string =>
    `${Math.max(minWidth, formatCount(maxValue).length + 2)}ch`;
  const offsetWidth = getWidth(summary.extent, 9);
  const columns = [
    `calc(${getWidth(summary.splitCount, 5)} + 12px)`,
    hasFileColumn &&
      `minmax(10ch, ${Math.min(MAX_PATH_WIDTH, Math.max(10, ...fetchedRows.map(({ parts }) => truncatePath(parts[0]?.path ?? '').length + (parts.length > 1 ? 7 : 3))))}ch)`,
    offsetWidth,
    offsetWidth,
    getWidth(
      Math.max(
        0,
        ...fetchedRows.map(({ recordCount, footerRowCount }) => recordCount ?? footerRowCount ?? 0),
      ),
      10,
    ),
    hasHostsColumn && 'minmax(12ch, 1fr)',
  ];
  const header = (
    <>
      <span role="columnheader">{t('Split')}</span>
      {hasFileColumn && <span role="columnheader">{t('File')}</span>}
      {[t('Start'), t('Length'), t('Records')].map((name) => (
        <span role="columnheader" class="number">
          {name}
        </span>
      ))}
      {hasHostsColumn && <span role="columnheader">{t('Hosts')}</span>}
    </>
  );
  const isSelectionVisible = visibleSplits.some(({ index }) => index === selectedSplit.value);
  return (
    <section class="splits" aria-label={t('Splits')} style={{ '--rows': Math.min(4, summary.splitCount) }}>
      <Scroller
        {...scrolling}
        class="split-list"
        label={t('Splits')}
        columns={columns.filter(Boolean).join(' ')}
        header={header}
        activeId={isSelectionVisible ? `split-${selectedSplit.value}` : undefined}
      >
        {visibleSplits.map((row) => (
          <div
            key={row.index}
            id={`split-${row.index}`}
            class="row"
            role="row"
            aria-rowindex={row.index + 2}
            aria-selected={row.index === selectedSplit.value}
            title={formatHosts(row)}
            onClick={() => navigateToSplit(row.index)}
          >
            <span role="gridcell">
              <SplitChip split={row.index} />
            </span>
            {hasFileColumn && (
              <span role="gridcell">
                {row.parts[0] && (
                  <PathText
                    path={row.parts[0].path}
                    suffix={row.parts.length > 1 ? ` +${row.parts.length - 1}` : ''}
                  />
                )}
              </span>
            )}
            <span role="gridcell" class="number">
              {row.parts[0] && formatCount(row.parts[0].start)}
            </span>
            <span role="gridcell" class="number">
              {formatCount(row.parts.reduce((sum, { length }) => sum + length, 0))}
            </span>
            <span role="gridcell" class="number">
              {row.hasFailed && (
                <span class="error" role="img" aria-label={t('Error')}>
                  ✕{' '}
                </span>
              )}
              {row.recordCount === undefined ? (
                <FooterRowCount rows={row.footerRowCount} />
              ) : (
                formatCount(row.recordCount)
              )}
            </span>
            {hasHostsColumn && <span role="gridcell">{formatHosts(row)}</span>}
          </div>
        ))}
      </Scroller>
    </section>
  );
}
