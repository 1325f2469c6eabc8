import type { ColumnChunk } from 'hyparquet';
import { PARQUET_FILTER_KEYS, PARQUET_VERIFY_PAGES } from '../../../conf/keys';
import type { ByteExtent } from '../../../io/fs-data-input-stream';
import type { ColumnarFile, ColumnarFileOpener } from '../../../rows/columnar-record-reader';
import { createCorruptionError, rejectProperties } from '../../../rows/errors/corruption';
import { runRangeReadsSync } from '../../../rows/ranges';
import { createRowAssembler } from './assembly';
import { ParquetColumnReader, countFirstPageLevels } from './column-reader';
import { getChunkStart, type ParquetRowGroup, readParquetFooter } from './footer';
import type { ChecksumMismatchListener } from './page-reader';
import { applyReadSchema, projectSchema } from './projection';
import { collectLeaves, getColumns } from './schema';

/** Java's Parquet writer stores at most 20,000 rows in a page. */
const MIN_SEEK_STRIDE_ROWS = 20_000;
/**
 * Limits repeated decoding: each sub-split that starts in a page decodes the entire page, and non-Java
 * writers produce pages of far more than `MIN_SEEK_STRIDE_ROWS` rows.
 */
const MAX_SUB_SPLITS_PER_PAGE = 3;

/**
 * Returns the byte range of `chunk`, or an empty range if the chunk has no metadata, in which case
 * `ParquetPageReader` throws.
 */
function getChunkExtent(chunk: ColumnChunk | undefined): ByteExtent {
  if (!chunk?.meta_data) return [0, 0];
  const start = getChunkStart(chunk);
  return [start, start + Number(chunk.meta_data.total_compressed_size)];
}

export const openParquetFile: ColumnarFileOpener = (
  file,
  conf,
  cache,
  reportIncompatibility,
  reportChecksumMismatch,
): ColumnarFile<ParquetRowGroup> => {
  rejectProperties(conf, PARQUET_FILTER_KEYS);
  const footer = cache.getOrCompute(
    'footer',
    () => runRangeReadsSync(readParquetFooter(file.length), file),
    ({ bytes }) => 12 * bytes.length,
  );
  const readerSchema = applyReadSchema(footer.root, conf);
  const projectedSchema = projectSchema(readerSchema, conf);
  const names = footer.root.fields.map(([name]) => name);
  if (new Set(names).size < names.length) reportIncompatibility('repeated-name');
  if (footer.groups.at(0)?.chunks.some((chunk) => chunk.meta_data?.codec === 'BROTLI'))
    reportIncompatibility('brotli');
  const failsOnChecksum = conf.getBoolean(PARQUET_VERIFY_PAGES, false);
  const onChecksumMismatch: ChecksumMismatchListener = (column, offset) => {
    if (failsOnChecksum)
      throw createCorruptionError(`a page does not match its checksum in column ${column}`, offset);
    reportChecksumMismatch(column, offset);
  };
  return {
    columns: getColumns(readerSchema.fields),
    groups: footer.groups,
    getSeekStride({ start, chunks }) {
      const countLevelsPerLeaf = (): number[] =>
        collectLeaves(projectedSchema).map((leaf) =>
          countFirstPageLevels(file, chunks[leaf.chunkIndex], leaf),
        );
      const levelCounts = cache.getOrCompute(
        `first pages ${start}`,
        countLevelsPerLeaf,
        ({ length }) => 8 * length,
      );
      return levelCounts.reduce(
        (maxStride, count) => Math.max(maxStride, Math.ceil(count / MAX_SUB_SPLITS_PER_PAGE)),
        MIN_SEEK_STRIDE_ROWS,
      );
    },
    hasRowIndex: false,
    prefetchGroups(groups) {
      const leaves = collectLeaves(projectedSchema);
      const extentsPerGroup = groups
        .values()
        .map(({ chunks }) => leaves.map(({ chunkIndex }) => getChunkExtent(chunks.at(chunkIndex))));
      file.prefetchRanges?.(extentsPerGroup, 'exact');
    },
    openGroup: ({ chunks }, rowIndex) =>
      createRowAssembler(projectedSchema, (leaf) => {
        const reader = new ParquetColumnReader(
          file,
          chunks[leaf.chunkIndex],
          leaf,
          cache,
          onChecksumMismatch,
        );
        if (rowIndex > 0) reader.seekToRow(rowIndex);
        return reader;
      }),
    computeProgress: (rowsRead, totalRows) => rowsRead / totalRows,
  };
};
