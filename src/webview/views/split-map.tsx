import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { SplitMapSegment, PreviewSummary } from '../../common/data/preview';
import { sumFileLengths } from '../../common/data/splits';
import { formatRecordCount } from '../../common/formatting/counts';
import { formatCount, formatSize } from '../../common/formatting/sizes';
import { postToHost } from '../state/host';
import { navigateToSplit } from '../state/records';
import { counts, selectedSplit, tab, taskParts, toDisplayPath } from '../state/state';
import { useQuery } from '../state/use-query';
import { getSplitColorClass } from '../widgets/common';

const ZOOM_STEP = 8;
const MAX_LABELLED_SEGMENTS = 40;
/** A pointer that moves fewer pixels than this is a click, not a drag. */
const DRAG_THRESHOLD_PIXELS = 3;

interface BoundaryDrag {
  /**
   * The boundary's offset in its file. `splitsBefore` is the number of that file's splits before the
   * boundary.
   */
  offset: number;
  splitsBefore: number;
  split: number;
  x: number;
  bytesPerPixel: number;
  hasMoved: boolean;
}

const getSegmentWeight = ({ length, splitCount }: SplitMapSegment): number => length * splitCount;

function describeSegment({ firstSplit, splitCount, parts, length, maxRecordCount }: SplitMapSegment): string {
  const name =
    splitCount > 1
      ? t('Splits {0} to {1}', formatCount(firstSplit), formatCount(firstSplit + splitCount - 1))
      : t('Split {0}', formatCount(firstSplit));
  return [
    name,
    parts.length > 0 &&
      parts
        .slice(0, 3)
        .map(({ path }) => toDisplayPath(path))
        .join(', ') + (parts.length > 3 ? ', …' : ''),
    // For a group of splits, `length` and `maxRecordCount` describe only one split, so both are omitted.
    splitCount === 1 && formatSize(length),
    splitCount === 1 && maxRecordCount !== undefined && formatRecordCount(maxRecordCount),
  ]
    .filter(Boolean)
    .join(' · ');
}

/** The parts of a combined split, side by side. */
function SegmentParts({ segment: { parts, length } }: { segment: SplitMapSegment }): ComponentChildren {
  return (
    <div class="parts">
      {parts.map((part) => (
        <i
          style={{ width: `${(100 * part.length) / Math.max(1, length)}%` }}
          title={`${toDisplayPath(part.path)} · ${formatCount(part.start)} + ${formatCount(part.length)}`}
        />
      ))}
    </div>
  );
}

/** Draws row groups, stripes or blocks, each in the colour of the split that reads it. */
function SegmentRowGroups({
  segment: { rowGroups, length },
}: {
  segment: SplitMapSegment;
}): ComponentChildren {
  return rowGroups.map(({ from, to, ownerSplit, rowCount }) => (
    <i
      class={`group ${getSplitColorClass(ownerSplit)}`}
      style={{ left: `${(100 * from) / length}%`, width: `${(100 * (to - from)) / length}%` }}
      title={[
        t('Read by split {0}', formatCount(ownerSplit)),
        rowCount !== undefined && formatRecordCount(rowCount),
      ]
        .filter(Boolean)
        .join(' · ')}
    />
  ));
}

export function SplitMap({ summary }: { summary: PreviewSummary }): ComponentChildren {
  const [zoom, setZoom] = useState<{ first: number; count: number }>();
  const drag = useRef<BoundaryDrag | undefined>(undefined);
  const count = Math.min(zoom?.count ?? Infinity, summary.splitCount);
  const first = Math.max(0, Math.min(zoom?.first ?? 0, summary.splitCount - count));
  const segments = useQuery('map', [first, count], counts.value?.countedSplitCount).response ?? [];
  const total = segments.reduce((sum, segment) => sum + getSegmentWeight(segment), 0);
  const maxRecordCount = Math.max(1, ...segments.map(({ maxRecordCount }) => maxRecordCount ?? 0));

  const setZoomSize = (size: number): void =>
    setZoom(
      size >= summary.splitCount
        ? undefined
        : { first: selectedSplit.value - Math.floor(size / 2), count: size },
    );
  const selectSegment = (segment: SplitMapSegment): void => {
    if (segment.splitCount > 1) setZoom({ first: segment.firstSplit, count: segment.splitCount });
    navigateToSplit(segment.firstSplit);
  };
  const startDrag = (
    event: PointerEvent,
    { firstSplit: split, length, parts: [part] }: SplitMapSegment,
  ): void => {
    const map = (event.currentTarget as HTMLElement).closest('.map')!;
    map.setPointerCapture(event.pointerId);
    const size = summary.splitSize ?? Math.max(1, summary.packsFiles ? length : part.length);
    const splitsBefore = 1 + (summary.packsFiles ? split : Math.round(part.start / size));
    // A combined split ends past the configured size, so the drag starts from that size and not from the
    // actual boundary.
    const offset = summary.packsFiles ? splitsBefore * size : part.start + part.length;
    drag.current = {
      offset,
      splitsBefore,
      split,
      x: event.clientX,
      bytesPerPixel: total / map.clientWidth,
      hasMoved: false,
    };
  };
  const updateDrag = ({ clientX }: PointerEvent): void => {
    const activeDrag = drag.current;
    if (!activeDrag) return;
    activeDrag.hasMoved ||= Math.abs(clientX - activeDrag.x) >= DRAG_THRESHOLD_PIXELS;
    if (!activeDrag.hasMoved) return;
    postToHost({
      type: 'resize',
      to: {
        size: Math.max(
          1,
          Math.round(
            (activeDrag.offset + (clientX - activeDrag.x) * activeDrag.bytesPerPixel) /
              activeDrag.splitsBefore,
          ),
        ),
      },
    });
  };
  const endDrag = (): void => {
    if (!drag.current) return;
    selectedSplit.value = Math.min(summary.splitCount - 1, drag.current.split + 1);
    tab.value = 'boundary';
    drag.current = undefined;
  };

  const renderTicks = (offsets: number[], length: number, kind: string): ComponentChildren =>
    offsets.map((offset) => <i class={kind} style={{ left: `${(100 * offset) / length}%` }} />);
  return (
    <section class="map-row" aria-label={t('Split map')}>
      <div
        class="map"
        role="img"
        aria-label={t('Splits {0} to {1}', formatCount(first), formatCount(first + count - 1))}
        onPointerMove={updateDrag}
        onLostPointerCapture={endDrag}
      >
        {segments.map((segment, index) => (
          <div
            key={segment.firstSplit}
            class={`segment ${getSplitColorClass(segment.splitCount > 1 ? 0 : segment.firstSplit)} ${selectedSplit.value >= segment.firstSplit && selectedSplit.value < segment.firstSplit + segment.splitCount ? 'selected' : ''} ${index > 0 && segment.splitCount === 1 && segment.parts[0]?.start === 0 ? 'new-file' : ''}`}
            style={{ flexGrow: total > 0 ? (1000 * getSegmentWeight(segment)) / total : 1 }}
            title={describeSegment(segment)}
            onClick={() => selectSegment(segment)}
          >
            <i
              class="load"
              style={{ height: `${(100 * (segment.maxRecordCount ?? 0)) / maxRecordCount}%` }}
            />
            {segment.parts.length > 1 && sumFileLengths(segment.parts) === segment.length && (
              <SegmentParts segment={segment} />
            )}
            <SegmentRowGroups segment={segment} />
            {renderTicks(segment.blockBoundaries, segment.length, 'block-edge')}
            {renderTicks(segment.syncOffsets, segment.length, 'mark')}
            {segments.length <= MAX_LABELLED_SEGMENTS && <span>{formatCount(segment.firstSplit)}</span>}
            {segment.splitCount === 1 && segment.parts.length > 0 && !taskParts.value && (
              <b
                class="edge"
                title={t('Drag to change the split size')}
                onPointerDown={(event) => startDrag(event, segment)}
              />
            )}
          </div>
        ))}
      </div>
      {summary.splitCount > ZOOM_STEP && (
        <div class="actions">
          <button
            aria-label={t('Zoom in')}
            title={t('Zoom in')}
            disabled={count <= 1}
            onClick={() => setZoomSize(Math.ceil(count / ZOOM_STEP))}
          >
            +
          </button>
          <button
            aria-label={t('Zoom out')}
            title={t('Zoom out')}
            disabled={count === summary.splitCount}
            onClick={() => setZoomSize(count * ZOOM_STEP)}
          >
            −
          </button>
        </div>
      )}
    </section>
  );
}
