import { ORC_FILTER_KEYS } from '../../../conf/keys';
import { type ByteExtent, getEagerFetchLimit } from '../../../io/fs-data-input-stream';
import type { ColumnarFile, ColumnarFileOpener } from '../../../rows/columnar-record-reader';
import { rejectProperties } from '../../../rows/errors/corruption';
import { runRangeReadsSync } from '../../../rows/ranges';
import { openColumn } from './columns';
import { applyReaderSchema, projectType } from './projection';
import { OrcColumnStreams, StripeLayout } from './stripe';
import { readOrcTail, type OrcStripe } from './tail';
import { getColumns, type OrcType } from './types';

/** The row count of one batch in Java's ORC reader, which reports progress in complete batches. */
const BATCH_ROWS = 1024;

const collectColumnIds = ({ id, children }: OrcType): number[] =>
  id === undefined ? [] : [id, ...children.flatMap(collectColumnIds)];

export const openOrcFile: ColumnarFileOpener = (
  file,
  conf,
  cache,
  reportIncompatibility,
): ColumnarFile<OrcStripe> => {
  rejectProperties(conf, ORC_FILTER_KEYS);
  const tail = cache.getOrCompute(
    'tail',
    () => runRangeReadsSync(readOrcTail(file.length), file),
    ({ footerBytes }) => 20 * footerBytes,
  );
  const { rowIndexStride, compression } = tail;
  const source = { file, cache, compression, reportIncompatibility };
  const readerType = applyReaderSchema(tail.type, conf);
  const projectedType = projectType(readerType, conf);
  return {
    columns: getColumns(readerType),
    groups: tail.stripes,
    getSeekStride: () => rowIndexStride || Infinity,
    hasRowIndex: true,
    prefetchGroups(stripes) {
      const eagerFetchLimit = getEagerFetchLimit(
        collectColumnIds(projectedType).length === collectColumnIds(tail.type).length,
      );
      // The offsets of a stripe's columns are unknown until the stripe footer has been read.
      const getPrefetchExtents = ({ start, length, footerLength }: OrcStripe): ByteExtent[] => [
        [length <= eagerFetchLimit ? start : start + length - footerLength, start + length],
      ];
      file.prefetchRanges?.(stripes.map(getPrefetchExtents), 'speculative');
    },
    openGroup(stripe, rowIndex, canUseIndex) {
      const layout = cache.getOrCompute(
        `stripe ${stripe.start}`,
        () => new StripeLayout(source, stripe),
        ({ estimatedBytes }) => estimatedBytes,
      );
      file.prefetchRanges?.(
        [collectColumnIds(projectedType).flatMap((columnId) => layout.getValueRanges(columnId))],
        'exact',
      );
      const rowIndexEntry = canUseIndex && rowIndexStride > 0 ? Math.floor(rowIndex / rowIndexStride) : 0;
      const rowSource = openColumn(
        projectedType,
        (columnId) => new OrcColumnStreams(source, layout, columnId, rowIndexEntry),
        tail.isHybridCalendar,
      );
      rowSource.skip(rowIndex - rowIndexEntry * rowIndexStride);
      return rowSource;
    },
    computeProgress: (rowsRead, totalRows) =>
      Math.min(1, (BATCH_ROWS * Math.ceil(rowsRead / BATCH_ROWS)) / totalRows),
  };
};
