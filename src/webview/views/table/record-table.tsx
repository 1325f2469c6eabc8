import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import type { PreviewRow, PreviewSummary } from '../../../common/data/preview';
import { getRowCell, type RecordLocator, type RecordView } from '../../../common/data/records';
import { MAX_DISPLAYED_COLUMNS } from '../../../common/data/table';
import { formatCount } from '../../../common/formatting/sizes';
import { findPendingDownload } from '../../state/mapper-output';
import {
  isSameAddress,
  moveSelection,
  seekToLocator,
  navigateToRecord,
  page,
  revealRecordInEditor,
  scrollBy,
  isSeeking,
  selectRow,
  toAddress,
  topRowIndex,
  visibleRowCount,
} from '../../state/records';
import { getTablePosition } from '../../state/scrolling';
import { counts, selectedRecord, showTab, tab } from '../../state/state';
import { CellText, EscapedText } from '../../widgets/bytes';
import { SplitChip, getSplitColorClass } from '../../widgets/common';
import { Scroller } from '../../widgets/scroller';
import { MapperDownload } from '../mapper/emitted';
import { MapperOutputCell } from '../mapper/mapped-record';
import { RecordSearchBar } from './finder';
import {
  createFileColumn,
  createPairColumns,
  createRowColumns,
  type DisplayedColumn,
  MAX_COLUMN_WIDTH,
} from './record-columns';

/** In a wide table, only the columns within this many characters of the viewport's left edge are rendered. */
const RENDERED_WIDTH = 400;
const SCROLL_STEP = 50;

/** A rendered column, and its CSS grid track. */
type PositionedColumn = [column: DisplayedColumn, track: number];

function computeColumnLayout(columns: DisplayedColumn[], scrollLeft: number | undefined): PositionedColumn[] {
  let end = 0;
  return columns.flatMap((column, index): PositionedColumn[] => {
    end += column.width;
    const isNearViewport =
      scrollLeft === undefined || (end > scrollLeft - 2 * SCROLL_STEP && end < scrollLeft + RENDERED_WIDTH);
    return isNearViewport ? [[column, index + 3]] : [];
  });
}

function RemovedRows({ records }: { records: RecordView[] | undefined }): ComponentChildren {
  return records?.map(({ key, value }) => (
    <div class="row gone" role="row">
      <span role="gridcell" class="spanning">
        <span class="tag">{t('removed')}</span>
        <del>
          <CellText cell={key} /> <CellText cell={value} />
        </del>
      </span>
    </div>
  ));
}

const getRowId = ({ split, ordinal }: PreviewRow): string => `record-${split}-${ordinal}`;

function formatRowNumber({ failure, globalIndex, isUnreached }: PreviewRow): string {
  if (failure) return '✕';
  if (isUnreached) return '–';
  return globalIndex === undefined ? '…' : formatCount(globalIndex);
}

function RecordRow({
  row,
  columns,
  hasOutputColumn,
  mapperTrack,
}: {
  row: PreviewRow;
  columns: PositionedColumn[];
  hasOutputColumn: boolean;
  /** The grid track of the Mapper's output column, if there is one. */
  mapperTrack?: number;
}): ComponentChildren {
  const { record, failure, change, globalIndex, split, ordinal } = row;
  const onClick = (): void => {
    selectRow(row, true);
    if (tab.value !== 'matches' && tab.value !== 'steps') tab.value = 'record';
  };
  return (
    <div
      id={getRowId(row)}
      class={`row record ${getSplitColorClass(split)} ${ordinal === 0 && split > 0 ? 'opens-split' : ''} ${change?.kind ?? ''} ${failure ? 'failed' : ''}`}
      role="row"
      aria-rowindex={globalIndex === undefined ? undefined : globalIndex + 2}
      aria-selected={isSameAddress(row, selectedRecord.value)}
      onClick={onClick}
      onDblClick={() => revealRecordInEditor(row, true)}
    >
      <span
        role="gridcell"
        class="number faint"
        title={row.isUnreached ? t('The task fails before it reaches this record.') : undefined}
      >
        {change?.kind && (
          <span role="img" aria-label={change.kind === 'added' ? t('added') : t('changed')}>
            {change.kind === 'added' ? '+' : '~'}
          </span>
        )}
        {formatRowNumber(row)}
      </span>
      <span role="gridcell">
        <SplitChip split={split} />
      </span>
      {record ? (
        columns.map(([column, track]) => (
          <span role="gridcell" class={column.class} aria-colindex={track} style={{ gridColumn: track }}>
            {column.renderCell(record)}
          </span>
        ))
      ) : (
        <span role="gridcell" class="rest error">
          {failure?.message}
        </span>
      )}
      {record && mapperTrack && <MapperOutputCell address={toAddress(row)} track={mapperTrack} />}
      {record && hasOutputColumn && (
        <span role="gridcell" class="faint">
          <EscapedText text={record.output?.trimEnd() ?? ''} />
        </span>
      )}
    </div>
  );
}

export function RecordTable({ summary }: { summary: PreviewSummary }): ComponentChildren {
  const dragTarget = useRef<RecordLocator | undefined>(undefined);
  const { rows, isLastPage, columns: schema } = page.value;
  const rowsInViewport = rows.slice(topRowIndex.value, topRowIndex.value + visibleRowCount.value + 1);
  const [scrollLeft, setScrollLeft] = useState(0);
  const records = useMemo(() => rows.flatMap(({ record }) => record ?? []), [rows]);
  const hasStructuredRows = schema !== undefined && records.every(getRowCell);
  const columns = useMemo(
    () => [
      ...(summary.fileCount > 1 ? [createFileColumn(records)] : []),
      ...(hasStructuredRows ? createRowColumns(records, schema) : createPairColumns(records)),
    ],
    [records, schema, summary.fileCount],
  );
  const fullWidth = columns.reduce((sum, { width }) => sum + width, 0);
  const positionedColumns = computeColumnLayout(
    columns,
    hasStructuredRows ? Math.min(scrollLeft, fullWidth) : undefined,
  );
  const hasOutputColumn = records.some(({ output }) => output);
  const mapperTrack = summary.mapperClass ? columns.length + 3 : undefined;
  const download = rowsInViewport.map(findPendingDownload).find(Boolean);
  const countDigits = (maxValue: number): number => formatCount(maxValue).length;
  const widths = [
    `${countDigits(rows.at(-1)?.globalIndex ?? 0) + 4}ch`,
    `${Math.max(7, countDigits(summary.splitCount) + 4)}ch`,
    ...columns.map(({ width }, index) => {
      const isLast = index === columns.length - 1 && !mapperTrack;
      if (hasStructuredRows)
        return isLast && !columns[index].class ? `minmax(${width}ch, 1fr)` : `${width}ch`;
      // Beside the Mapper's column, the value column grows only if its text is truncated.
      if (mapperTrack && index === columns.length - 1 && width > MAX_COLUMN_WIDTH) return 'minmax(12ch, 2fr)';
      return isLast ? 'minmax(12ch, 2fr)' : `minmax(4ch, ${width}ch)`;
    }),
    ...(mapperTrack ? ['minmax(24ch, 2fr)'] : []),
    ...(hasOutputColumn ? ['minmax(10ch, 1fr)'] : []),
  ];

  // While a seek is in progress, only the latest drag position is kept.
  const onDrag = async (fraction: number): Promise<void> => {
    const isInProgress = dragTarget.current !== undefined;
    dragTarget.current = { fraction };
    if (isInProgress) return;
    let lastTarget: RecordLocator | undefined;
    while (lastTarget !== dragTarget.current) {
      lastTarget = dragTarget.current;
      await seekToLocator(lastTarget);
    }
    dragTarget.current = undefined;
  };
  const onResize = (rowCount: number): void => {
    visibleRowCount.value = rowCount;
    scrollBy(0);
  };
  const tableWindow = { page: page.value, top: topRowIndex.value, visibleRows: visibleRowCount.value };
  const activeRow = rowsInViewport.find((row) => isSameAddress(row, selectedRecord.value));
  const header = (
    <>
      <span role="columnheader" class="number">
        #
      </span>
      <span role="columnheader">{t('Split')}</span>
      {positionedColumns.map(([{ name, hint, type, class: alignment }, track]) => (
        <span
          role="columnheader"
          title={hint}
          class={alignment}
          aria-colindex={track}
          style={{ gridColumn: track }}
        >
          <EscapedText text={name} />
          {type !== undefined && (
            <small class="faint">
              <EscapedText text={type} />
            </small>
          )}
        </span>
      ))}
      {mapperTrack && (
        <span
          role="columnheader"
          class="emits"
          title={summary.mapperClass}
          aria-colindex={mapperTrack}
          style={{ gridColumn: mapperTrack }}
        >
          {t('Mapper emits')}
        </span>
      )}
      {hasOutputColumn && <span role="columnheader">{t('Console output')}</span>}
    </>
  );
  return (
    <section class={`records ${isSeeking.value ? 'seeking' : ''}`} aria-label={t('Records')}>
      <RecordSearchBar columns={schema} />
      {columns.length >= MAX_DISPLAYED_COLUMNS && (
        <p class="seek-status faint">
          {t(
            'At most {0} columns are shown. Choose columns to see the others.',
            formatCount(MAX_DISPLAYED_COLUMNS),
          )}
        </p>
      )}
      {download && <MapperDownload download={download} />}
      <Scroller
        {...getTablePosition(tableWindow, summary.splitCount, counts.value)}
        class={`record-table ${hasStructuredRows ? 'typed' : ''}`}
        label={t('Records')}
        rowCount={counts.value?.isFinished && !counts.value.failure ? counts.value.recordCount : undefined}
        columns={widths.join(' ')}
        header={header}
        activeId={activeRow && getRowId(activeRow)}
        onResize={onResize}
        onScroll={scrollBy}
        onHorizontalScroll={(fraction) =>
          setScrollLeft(SCROLL_STEP * Math.floor((fraction * fullWidth) / SCROLL_STEP))
        }
        onDrag={(fraction) => void onDrag(fraction)}
        onMove={(delta) =>
          Number.isFinite(delta)
            ? moveSelection(delta)
            : void navigateToRecord(delta > 0 ? { fraction: 1 } : { split: 0, ordinal: 0 })
        }
        onEnter={() => showTab('record')}
      >
        {rowsInViewport.map((row) => (
          <>
            <RemovedRows records={row.change?.removedRecords} />
            <RecordRow
              key={getRowId(row)}
              row={row}
              columns={positionedColumns}
              hasOutputColumn={hasOutputColumn}
              mapperTrack={mapperTrack}
            />
          </>
        ))}
        {isLastPage && rowsInViewport.at(-1) === rows.at(-1) && (
          <RemovedRows records={summary.changes?.removedAtEnd} />
        )}
        {rows.length === 0 && (
          <div class="row" role="row">
            <span role="gridcell" class="spanning faint">
              {summary.fileCount === 0
                ? t('The job has no input files, so it would run no tasks.')
                : !isSeeking.value && t('The job would read no records.')}
            </span>
          </div>
        )}
      </Scroller>
    </section>
  );
}
