import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import {
  applyScroll,
  getRowsToFetch,
  getTablePosition,
  getThumbBounds,
  getScrollPositionForThumb,
  getTopRowAfterSeek,
  getTopRowToReveal,
  getListPosition,
} from '../../../src/webview/state/scrolling';

const PROPERTY_TEST_OPTIONS = { seed: 1, numRuns: 200 };

/** Returns a window of 300 rows of split 2, starting at record 1,000 of the input, with 20 visible rows. */
function createRowWindow(top: number, { isFirstPage = false, isLastPage = false, hasNumbers = true } = {}) {
  const rows = Array.from({ length: 300 }, (_, ordinal) => ({
    split: 2,
    ordinal,
    globalIndex: hasNumbers ? 1000 + ordinal : undefined,
  }));
  return { page: { rows, targetIndex: 0, isFirstPage, isLastPage }, top, visibleRows: 20 };
}

describe('Scrolling', () => {
  it('defers a scroll beyond the fetched rows, unless the input ends there', () => {
    assert.deepEqual(
      [
        applyScroll(createRowWindow(290), 30),
        applyScroll(createRowWindow(270, { isLastPage: true }), 30),
        applyScroll(createRowWindow(5), -30),
        applyScroll(createRowWindow(5, { isFirstPage: true }), -30),
      ],
      [
        { top: 299, pendingRows: 21 },
        { top: 280, pendingRows: 0 },
        { top: 0, pendingRows: -25 },
        { top: 0, pendingRows: 0 },
      ],
    );
  });

  it('fetches near the end of the fetched rows, and near their start only when scrolling up', () => {
    assert.deepEqual(
      [
        getRowsToFetch(createRowWindow(100), {}),
        getRowsToFetch(createRowWindow(260), {}),
        getRowsToFetch(createRowWindow(260, { isLastPage: true }), {}),
        getRowsToFetch(createRowWindow(5), {}),
        getRowsToFetch(createRowWindow(5), { upwards: true }),
      ],
      [undefined, { before: 100, after: 120 }, undefined, undefined, { before: 100, after: 120 }],
    );
  });

  it('does not scroll when seeking to a visible record', () => {
    assert.deepEqual(
      [
        getTopRowAfterSeek(50, 40, 20, 20),
        getTopRowAfterSeek(70, 40, 20, 20),
        getTopRowAfterSeek(50, 40, 20, 0),
      ],
      [40, 67, 50],
    );
  });

  it('computes the scroll position by record after all splits are counted, and by split before that', () => {
    const counts = { recordCount: 2020, countedSplitCount: 4 };
    assert.equal(getTablePosition(createRowWindow(0), 4, counts).position, 0.5);
    assert.deepEqual(
      getTablePosition(createRowWindow(100, { hasNumbers: false }), 10, {
        recordCount: 200,
        countedSplitCount: 1,
      }),
      {
        position: 0.25,
        extent: 0,
      },
    );
  });

  it('reveals any row with the minimum scroll distance', async () => {
    await fc.assert(
      fc.property(
        fc.nat(1e9),
        fc.nat(1e9),
        fc.integer({ min: 1, max: 99 }),
        (index, top, visibleRowCount) => {
          const nextTop = getTopRowToReveal(index, top, visibleRowCount);
          assert.ok(nextTop <= index && index < nextTop + visibleRowCount);
          assert.ok(nextTop === top || nextTop === index || nextTop + visibleRowCount - 1 === index);
        },
      ),
      PROPERTY_TEST_OPTIONS,
    );
  });

  it('round-trips between a row index and the thumb position in a list of 50 million rows', async () => {
    await fc.assert(
      fc.property(fc.nat(50e6), (rowIndex) => {
        const scrollPosition = getListPosition(50e6, rowIndex, 20);
        const { start, size } = getThumbBounds(scrollPosition);
        assert.equal(
          Math.round(getScrollPositionForThumb(start, size) * scrollPosition.lastTop),
          Math.min(rowIndex, 50e6 - 20),
        );
      }),
      PROPERTY_TEST_OPTIONS,
    );
  });
});
