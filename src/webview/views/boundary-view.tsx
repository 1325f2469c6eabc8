import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { SplitBoundaryDetails, PreviewRow, PreviewSummary } from '../../common/data/preview';
import { getRowCell } from '../../common/data/records';
import { getMismatchLabel } from '../../common/formatting/audit';
import { formatCount } from '../../common/formatting/sizes';
import { postToHost } from '../state/host';
import { isSameAddress, navigateToRecord, page, toAddress } from '../state/records';
import { counts, auditReport, selectedRecord, selectedSplit, selectSplit, settings } from '../state/state';
import { useQuery } from '../state/use-query';
import { DecodedBytes, findCharacterStart, PairText } from '../widgets/bytes';
import { BoundaryMarker, RecordText, SplitChip, getSplitColorClass } from '../widgets/common';

const ROWS_PER_SIDE = 2;
const MAX_BYTES_BEFORE_BOUNDARY = 160;
const CONTEXT_BYTES = 30;

/** Returns the part of a record's byte range that lies within the boundary's byte window. */
function getVisibleRange(
  { record }: PreviewRow,
  { window, path }: SplitBoundaryDetails,
): { start: number; end: number } | undefined {
  const range = record?.range;
  if (!window || range?.path !== path || range.kind !== 'exact') return undefined;
  const [start, end] = [
    Math.max(range.start, window.start),
    Math.min(range.end, window.start + window.bytes.length),
  ];
  return start < end ? { start, end } : undefined;
}

/** Shows a record as the file's raw bytes if they are available, with a marker at the split boundary. */
function BoundaryRecord({
  row,
  boundary,
}: {
  row: PreviewRow;
  boundary: SplitBoundaryDetails;
}): ComponentChildren {
  const { record, failure, split } = row;
  const { window, offset } = boundary;
  const recordRange = getVisibleRange(row, boundary);
  const text = recordRange
    ? window!.bytes.slice(recordRange.start - window!.start, recordRange.end - window!.start)
    : '';
  /**
   * Moves a file offset back to the start of the character that contains it, so that no character is drawn in
   * two parts.
   */
  const alignToCharacter = (fileOffset: number): number =>
    recordRange!.start + findCharacterStart(text, fileOffset - recordRange!.start);
  const clipOffset = recordRange && Math.min(offset, recordRange.end) - MAX_BYTES_BEFORE_BOUNDARY;
  const drawnRange = recordRange && {
    ...recordRange,
    start: clipOffset! > recordRange.start ? alignToCharacter(clipOffset!) : recordRange.start,
  };
  const renderBytes = (from: number, to: number): ComponentChildren => (
    <DecodedBytes
      bytes={text.slice(from - recordRange!.start, to - recordRange!.start)}
      isTruncated={to < record!.range!.end && to === recordRange!.end}
    />
  );
  const containsBoundary = drawnRange && drawnRange.start <= offset && offset < drawnRange.end;
  const markerOffset = containsBoundary ? alignToCharacter(offset) : offset;
  return (
    <li
      class={`${getSplitColorClass(split)} ${isSameAddress(row, selectedRecord.value) ? 'selected' : ''}`}
      onClick={() => void navigateToRecord(toAddress(row))}
    >
      <SplitChip split={split} />
      <span class="faint number">
        {row.globalIndex === undefined ? '' : `#${formatCount(row.globalIndex)}`}
      </span>
      <span class={`data ${record && getRowCell(record) ? 'one-line' : ''}`}>
        {failure && <span class="error">{failure.message}</span>}
        {record && !drawnRange && <PairText record={record} />}
        {drawnRange && drawnRange.start > record!.range!.start && '…'}
        {drawnRange && (
          <span class="owned">
            {renderBytes(drawnRange.start, containsBoundary ? markerOffset : drawnRange.end)}
          </span>
        )}
        {containsBoundary && (
          <>
            <BoundaryMarker />
            <span class={`owned ${split < boundary.split ? 'overrun' : ''}`}>
              {renderBytes(markerOffset, drawnRange.end)}
            </span>
          </>
        )}
        {drawnRange && drawnRange.end < record!.range!.end && '…'}
        {markerOffset < offset && (
          <span class="faint"> {t('(the boundary is inside the character after the marker)')}</span>
        )}
      </span>
    </li>
  );
}

/** Shows the file's raw bytes around a split boundary that lies in none of the displayed records. */
function BoundaryBytes({
  boundary: { window, offset },
}: {
  boundary: SplitBoundaryDetails;
}): ComponentChildren {
  if (!window) return <BoundaryMarker />;
  const { bytes, start } = window;
  const [from, markerIndex] = [Math.max(0, offset - start - CONTEXT_BYTES), offset - start].map((index) =>
    findCharacterStart(bytes, index),
  );
  return (
    <>
      <DecodedBytes bytes={bytes.slice(from, markerIndex)} />
      <BoundaryMarker />
      <DecodedBytes bytes={bytes.slice(markerIndex, markerIndex + CONTEXT_BYTES)} isTruncated />
    </>
  );
}

/** Shows the audit's mismatched record while the counterexample's configuration is applied. */
function AuditMismatch(): ComponentChildren {
  const { conf, guilty, variant } = auditReport.value?.counterexample ?? {};
  if (!guilty || variant || Object.entries(conf!).some(([key, value]) => settings.value.conf[key] !== value))
    return undefined;
  return (
    <p class="guilty">
      <strong class="error">{getMismatchLabel(guilty.kind)}</strong> <RecordText record={guilty} />
    </p>
  );
}

/** Shows the records around a split boundary, and explains which split each record belongs to. */
function BoundaryRecords({ boundary }: { boundary: SplitBoundaryDetails }): ComponentChildren {
  const [before, after] = [
    boundary.rowsBefore.slice(-ROWS_PER_SIDE),
    boundary.rowsAfter.slice(0, ROWS_PER_SIDE),
  ];
  const isBoundaryInRecord = [...before, ...after]
    .map((row) => getVisibleRange(row, boundary))
    .some((range) => range && range.start <= boundary.offset && boundary.offset < range.end);
  return (
    <>
      <p class="explanation" role="status">
        {boundary.explanation.join(' ')}
      </p>
      <ol>
        {before.map((row) => (
          <BoundaryRecord row={row} boundary={boundary} />
        ))}
        {!isBoundaryInRecord && (
          <li class="between">
            <span class="data faint">
              <BoundaryBytes boundary={boundary} />
            </span>
          </li>
        )}
        {after.map((row) => (
          <BoundaryRecord row={row} boundary={boundary} />
        ))}
      </ol>
    </>
  );
}

function LoggedTaskBoundary({
  split,
  part,
  formatHeading,
}: {
  split: number;
  part: number;
  formatHeading: (byte: string) => string;
}): ComponentChildren {
  const { response: boundary, pending } = useQuery('boundary', [split, part]);
  if (!boundary)
    return (
      <p class="faint">
        {pending ? t('Reading…') : t('The records at this split boundary could not be read.')}
      </p>
    );
  return (
    <div class={`boundary ${pending ? 'seeking' : ''}`}>
      <h2>{formatHeading(formatCount(boundary.offset))}</h2>
      <BoundaryRecords boundary={boundary} />
    </div>
  );
}

/**
 * Shows where a logged task's split starts and ends. Finding the last record requires reading the entire
 * split, so the end is shown only after the split's records have been counted.
 */
export function LoggedTaskBoundaries(): ComponentChildren {
  const split = selectedSplit.value;
  return (
    <div class="task-edges">
      <LoggedTaskBoundary
        split={split}
        part={0}
        formatHeading={(byte) => t('The split starts at byte {0}', byte)}
      />
      {split < (counts.value?.countedSplitCount ?? 0) && (
        <LoggedTaskBoundary
          split={split}
          part={1}
          formatHeading={(byte) => t('The split ends at byte {0}', byte)}
        />
      )}
    </div>
  );
}

export function BoundaryView({ summary }: { summary: PreviewSummary }): ComponentChildren {
  const split = Math.max(1, selectedSplit.value);
  const [attempt, setAttempt] = useState(0);
  const { response: boundary, pending } = useQuery(
    'boundary',
    summary.splitCount > 1 ? [split, 0] : undefined,
    attempt,
  );
  // Retry when new rows arrive, which indicates that the input is readable again.
  useEffect(() => {
    if (!boundary && !pending) setAttempt(attempt + 1);
  }, [page.value]);
  if (summary.splitCount <= 1 && !summary.isSplittable)
    return (
      <p class="empty">{t('This input is not splittable at any split size, so it has no split boundary.')}</p>
    );
  if (summary.splitCount <= 1) {
    return (
      <div class="empty">
        <p>
          {t(
            'A single split has no boundary. A large input is split about every 128 MB; split this input to inspect the records at a split boundary.',
          )}
        </p>
        <button onClick={() => postToHost({ type: 'resize', to: { count: 4 } })}>{t('Split into 4')}</button>
      </div>
    );
  }
  if (!boundary) {
    if (pending) return <p class="faint">{t('Reading…')}</p>;
    if (summary.fileCount === 0)
      return <p class="faint">{t("This format's splits are not byte ranges of a file.")}</p>;
    return (
      <p class="line faint">
        {t('The records at this split boundary could not be read.')}
        <button onClick={() => setAttempt(attempt + 1)}>{t('Try again')}</button>
      </p>
    );
  }
  const { offset } = boundary;
  return (
    <div class={`boundary ${pending ? 'seeking' : ''}`}>
      <div class="line">
        <button
          aria-label={t('Previous boundary')}
          disabled={split <= 1}
          onClick={() => selectSplit(split - 1)}
        >
          ‹
        </button>
        <button
          aria-label={t('Next boundary')}
          disabled={split >= summary.splitCount - 1}
          onClick={() => selectSplit(split + 1)}
        >
          ›
        </button>
        <h2>
          {offset === 0
            ? t(
                'Boundary between splits {0} and {1}, at the start of a file',
                formatCount(boundary.split - 1),
                formatCount(boundary.split),
              )
            : t(
                'Boundary between splits {0} and {1}, at byte {2}',
                formatCount(boundary.split - 1),
                formatCount(boundary.split),
                formatCount(offset),
              )}
        </h2>
      </div>
      <AuditMismatch />
      <BoundaryRecords boundary={boundary} />
    </div>
  );
}
