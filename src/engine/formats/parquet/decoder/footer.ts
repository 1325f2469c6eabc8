import type { ColumnChunk, FileMetaData, RowGroup } from 'hyparquet';
import { parquetMetadata } from 'hyparquet/src/metadata.js';
import type { ColumnarRowGroup } from '../../../rows/columnar-record-reader';
import {
  createCorruptionError,
  createEncryptedFileError,
  createUnsupportedError,
  createWrongFormatError,
  runParser,
} from '../../../rows/errors/corruption';
import { checkLimit } from '../../../rows/errors/limit-error';
import { toDataView } from '../../../rows/json/output';
import type { RangeReadGenerator } from '../../../rows/ranges';
import { ENCRYPTED_MAGIC, PARQUET_MAGIC } from './magic';
import { parseParquetSchema, type ParquetFieldType } from './schema';
import { startsWithCompleteStruct } from './thrift';

/** The size of the file trailer: the 4-byte footer length and the 4 magic bytes. */
const TRAILER_BYTES = 8;

export interface ParquetRowGroup extends ColumnarRowGroup {
  chunks: ColumnChunk[];
}

export interface ParquetFooter {
  bytes: Buffer;
  metadata: FileMetaData;
  root: ParquetFieldType & { kind: 'struct' };
  groups: ParquetRowGroup[];
}

/**
 * Returns the offset of the first page of a column chunk. Some writers store a dictionary page offset of 0
 * when there is no dictionary.
 */
export function getChunkStart({ meta_data: chunk }: ColumnChunk): number {
  const [dataOffset, dictionaryOffset] = [
    Number(chunk!.data_page_offset),
    Number(chunk!.dictionary_page_offset),
  ];
  return dictionaryOffset > 0 && dictionaryOffset < dataOffset ? dictionaryOffset : dataOffset;
}

function parseRowGroup({
  columns: chunks,
  num_rows,
  total_compressed_size,
  file_offset,
}: RowGroup): ParquetRowGroup {
  if (chunks.length === 0) throw createUnsupportedError('a row group with no columns');
  const firstChunkMetadata = chunks[0].meta_data;
  const sizes = chunks.map(({ meta_data: chunk }) => Number(chunk?.total_compressed_size ?? 0));
  const length = Number(total_compressed_size ?? sizes.reduce((sum, size) => sum + size));
  const start = firstChunkMetadata ? getChunkStart(chunks[0]) : Number(file_offset);
  // Java computes the midpoint from the stored dictionary page offset even if that offset is 0.
  const midpointBase = firstChunkMetadata
    ? Math.min(
        Number(firstChunkMetadata.data_page_offset),
        Number(firstChunkMetadata.dictionary_page_offset ?? Infinity),
      )
    : start;
  const rowCount = Number(num_rows);
  if (![start, length, rowCount].every((number) => Number.isSafeInteger(number) && number >= 0))
    throw createCorruptionError(
      `a row group has an invalid offset (${start}), length (${length}) or row count (${rowCount})`,
    );
  checkLimit('groupRows', rowCount);
  return { start, length, ownershipOffset: midpointBase + Math.floor(length / 2), rowCount, chunks };
}

export function* readParquetFooter(fileLength: number): RangeReadGenerator<ParquetFooter> {
  const trailer = yield [Math.max(0, fileLength - TRAILER_BYTES), TRAILER_BYTES];
  const magic = trailer.toString('latin1', 4);
  if (magic === ENCRYPTED_MAGIC) throw createEncryptedFileError();
  if (magic !== PARQUET_MAGIC || fileLength < TRAILER_BYTES + PARQUET_MAGIC.length)
    throw createWrongFormatError('Parquet', 'RuntimeException: not a Parquet file');
  const length = trailer.readUInt32LE();
  const start = fileLength - TRAILER_BYTES - length;
  if (start < PARQUET_MAGIC.length)
    throw createCorruptionError(
      `the footer length of ${length} bytes is too large for a file of ${fileLength} bytes`,
      fileLength - TRAILER_BYTES,
    );
  checkLimit('footerBytes', length);
  const bytes = yield [start, length + TRAILER_BYTES];
  return runParser('the footer', start, () => {
    if (!startsWithCompleteStruct(toDataView(bytes)))
      throw createCorruptionError('the Thrift struct of the footer is truncated');
    const metadata = parquetMetadata(bytes, { geoparquet: false });
    return {
      bytes,
      metadata,
      root: parseParquetSchema(metadata.schema),
      groups: metadata.row_groups.map(parseRowGroup),
    };
  });
}
