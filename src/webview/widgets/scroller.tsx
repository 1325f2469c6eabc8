// Virtual scrolling by rows. A browser cannot make an element 100 million rows tall, so the position is kept
// as state and the scrollbar is a custom element.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import {
  getThumbBounds,
  getScrollPositionForThumb,
  getTopRowToReveal,
  getListPosition,
  moveIndex,
  type ScrollPosition,
} from '../state/scrolling';

/** The row height in pixels, which must match panel.css. */
const ROW_HEIGHT = 22;

export interface ScrollerProps extends ScrollPosition {
  label: string;
  class: string;
  /** Undefined while the records are being counted. */
  rowCount: number | undefined;
  columns?: string;
  header?: ComponentChildren;
  activeId?: string;
  onResize(rows: number): void;
  onScroll(rows: number): void;
  /** Receives the horizontal scroll position as a fraction of the content's width. */
  onHorizontalScroll?(fraction: number): void;
  onDrag(position: number): void;
  /** Moves the selection by `rows`. An infinite value means the first or last row. */
  onMove(rows: number): void;
  onEnter?(): void;
  children: ComponentChildren;
}

function Scrollbar({
  position,
  extent,
  onDrag,
}: Pick<ScrollerProps, 'position' | 'extent' | 'onDrag'>): ComponentChildren {
  const [dragState, setDragState] = useState<{ grabOffset: number; position: number }>();
  const { start, size } = getThumbBounds({ position: dragState?.position ?? position, extent });
  const getTrackFraction = (event: PointerEvent): number => {
    const { top, height } = (event.currentTarget as HTMLElement).getBoundingClientRect();
    return (event.clientY - top) / height;
  };
  const updateDrag = (event: PointerEvent, grabOffset: number): void => {
    const next = getScrollPositionForThumb(getTrackFraction(event) - grabOffset, size);
    setDragState({ grabOffset, position: next });
    onDrag(next);
  };
  const startDrag = (event: PointerEvent): void => {
    (event.currentTarget as HTMLElement).setPointerCapture(event.pointerId);
    const grabOffset = getTrackFraction(event) - start;
    if (grabOffset >= 0 && grabOffset <= size) setDragState({ grabOffset, position });
    else updateDrag(event, size / 2);
  };
  if (extent >= 1) return undefined;
  return (
    <div
      class="scrollbar"
      aria-hidden="true"
      onPointerDown={startDrag}
      onPointerMove={(event) => dragState && updateDrag(event, dragState.grabOffset)}
      onLostPointerCapture={() => setDragState(undefined)}
    >
      <div class="thumb" style={{ top: `${100 * start}%`, height: `${100 * size}%` }} />
    </div>
  );
}

export function Scroller(props: ScrollerProps): ComponentChildren {
  const body = useRef<HTMLDivElement>(null);
  const unscrolledFraction = useRef(0);
  const countVisibleRows = (): number => Math.max(1, Math.floor(body.current!.clientHeight / ROW_HEIGHT));
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => body.current && props.onResize(countVisibleRows()));
    observer.observe(body.current!);
    return (): void => observer.disconnect();
  }, []);

  const onWheel = (event: WheelEvent): void => {
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY) || props.extent >= 1) return;
    event.preventDefault();
    unscrolledFraction.current +=
      event.deltaY / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? ROW_HEIGHT : 1);
    const rows = Math.trunc(unscrolledFraction.current);
    unscrolledFraction.current -= rows;
    if (rows !== 0) props.onScroll(rows);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const rows = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: countVisibleRows(),
      PageUp: -countVisibleRows(),
      End: Infinity,
      Home: -Infinity,
    }[event.key];
    if (rows === undefined && event.key !== 'Enter') return;
    event.preventDefault();
    if (rows === undefined) props.onEnter?.();
    else props.onMove(rows);
  };

  return (
    <div class={`scroller ${props.class}`} onWheel={onWheel}>
      <div
        class="grid"
        role="grid"
        tabIndex={0}
        aria-label={props.label}
        aria-rowcount={
          props.rowCount === undefined ? -1 : props.rowCount + Number(props.header !== undefined)
        }
        aria-activedescendant={props.activeId}
        style={{ '--columns': props.columns }}
        onKeyDown={onKeyDown}
        onScroll={({ currentTarget: grid }) => props.onHorizontalScroll?.(grid.scrollLeft / grid.scrollWidth)}
      >
        {props.header && (
          <div class="row heading" role="row" aria-rowindex={1}>
            {props.header}
          </div>
        )}
        <div class="rows" role="rowgroup" ref={body}>
          {props.children}
        </div>
      </div>
      <Scrollbar {...props} />
    </div>
  );
}

/** Returns the `Scroller` props for a list of known length, and keeps the selected row visible. */
export function useVirtualList(
  length: number,
  selected: number,
  onSelect: (index: number) => void,
): { first: number; rows: number; scrolling: Omit<ScrollerProps, 'label' | 'class' | 'children'> } {
  const [rows, setRows] = useState(8);
  const [requestedFirst, setFirst] = useState(0);
  const { top: first, lastTop, position, extent } = getListPosition(length, requestedFirst, rows);
  useLayoutEffect(() => setFirst(getTopRowToReveal(selected, first, rows)), [selected]);
  return {
    first,
    rows,
    scrolling: {
      rowCount: length,
      position,
      extent,
      onResize: setRows,
      onScroll: (delta) => setFirst(first + delta),
      onDrag: (fraction) => setFirst(Math.round(fraction * lastTop)),
      onMove: (delta) => length > 0 && onSelect(moveIndex(selected, delta, length)),
    },
  };
}
