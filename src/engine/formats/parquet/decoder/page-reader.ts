// Reads and decodes the pages of one column chunk.
import type { ColumnChunk, CompressionCodec, Encoding } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import type { ChunkDecoder } from '../../../codecs/block-stream';
import { BLOCK_DECODERS, withHadoopFraming } from '../../../codecs/block-decoders';
import { computeCrc32 } from '../../../io/checksums';
import { type ByteSource, readRange } from '../../../io/fs-data-input-stream';
import {
  createCorruptionError,
  createDecompressionError,
  createEncryptedFileError,
  createUnsupportedError,
  runParser,
} from '../../../rows/errors/corruption';
import { checkLimit } from '../../../rows/errors/limit-error';
import { toDataView } from '../../../rows/json/output';
import { MAX_FOOTER_BYTES } from '../../../validation/limits';
import { readBitPackedLevels, readRleHybrid } from './integers';
import { sliceView } from './page-values';
import type { ParquetLeaf } from './schema';
import { startsWithCompleteStruct } from './thrift';

const INITIAL_READ_BYTES = 1024;
const CODECS: Record<CompressionCodec, ChunkDecoder> = {
  UNCOMPRESSED: BLOCK_DECODERS.none,
  SNAPPY: BLOCK_DECODERS.snappy,
  GZIP: BLOCK_DECODERS.gzip,
  LZO: withHadoopFraming(BLOCK_DECODERS.lzo),
  BROTLI: BLOCK_DECODERS.brotli,
  LZ4: withHadoopFraming(BLOCK_DECODERS.lz4),
  ZSTD: BLOCK_DECODERS.zstd,
  LZ4_RAW: BLOCK_DECODERS.lz4,
};
const NO_LEVELS = new Uint8Array();

export interface ParquetPage {
  header: ReturnType<typeof parquetHeader>;
  /** The file offsets of the page header, of the page body, and of the end of the page. */
  start: number;
  bodyStart: number;
  end: number;
  /** The number of values in the page: level entries in a data page, or entries in a dictionary page. */
  valueCount: number;
  isDataPage: boolean;
}

export interface ParquetPageData {
  /** A level array is empty if the column's maximum level is 0. */
  repetitionLevels: Uint8Array;
  definitionLevels: Uint8Array;
  encoding: Encoding;
  values: DataView;
}

const getBitWidth = (maxLevel: number): number => 32 - Math.clz32(maxLevel);

/**
 * Receives the dotted path of a column, and the offset of a page whose stored CRC-32 does not match its data.
 */
export type ChecksumMismatchListener = (column: string, offset: number) => void;

export class ParquetPageReader {
  /** The total number of level entries in the column chunk. */
  readonly levelCount: number;
  private readonly codec: CompressionCodec;

  constructor(
    private readonly file: ByteSource,
    chunk: ColumnChunk | undefined,
    private readonly leaf: ParquetLeaf,
    private readonly onChecksumMismatch?: ChecksumMismatchListener,
  ) {
    if (chunk?.crypto_metadata) throw createEncryptedFileError();
    if (chunk?.meta_data?.type !== leaf.physicalType)
      throw createCorruptionError(
        `the chunk of column ${leaf.path.join('.')} is missing or does not have the schema's type ${leaf.physicalType}`,
      );
    if (chunk.file_path)
      throw createUnsupportedError(
        `Parquet column chunks that are stored in another file (column ${leaf.path.join('.')})`,
      );
    this.levelCount = Number(chunk.meta_data.num_values);
    this.codec = chunk.meta_data.codec;
    if (!CODECS[this.codec])
      throw createUnsupportedError(`an unknown Parquet codec in column ${leaf.path.join('.')}`);
  }

  readPage(start: number): ParquetPage {
    let view = toDataView(readRange(this.file, start, INITIAL_READ_BYTES));
    for (
      let requestedBytes = 16 * INITIAL_READ_BYTES;
      !startsWithCompleteStruct(view);
      requestedBytes *= 16
    ) {
      if (start + view.byteLength >= this.file.length || requestedBytes > MAX_FOOTER_BYTES)
        throw createCorruptionError(`a page header does not end within ${view.byteLength} bytes`, start);
      view = toDataView(readRange(this.file, start, requestedBytes));
    }
    const reader = { view, offset: 0 };
    const header = runParser('a page header', start, () => parquetHeader(reader));
    const { type, compressed_page_size: compressedSize, uncompressed_page_size: uncompressedSize } = header;
    const valueCountByType = {
      DATA_PAGE: header.data_page_header?.num_values,
      DATA_PAGE_V2: header.data_page_header_v2?.num_values,
      DICTIONARY_PAGE: header.dictionary_page_header?.num_values,
    };
    const valueCount =
      type in valueCountByType ? valueCountByType[type as keyof typeof valueCountByType]! : 0;
    const [bodyStart, isDataPage] = [start + reader.offset, type === 'DATA_PAGE' || type === 'DATA_PAGE_V2'];
    const areSizesValid = [compressedSize, uncompressedSize, valueCount].every(
      (number) => Number.isInteger(number) && number >= 0,
    );
    if (
      !areSizesValid ||
      bodyStart + compressedSize > this.file.length ||
      (isDataPage && !(valueCount <= this.levelCount))
    )
      throw createCorruptionError(
        `a page header has an invalid compressed size (${compressedSize}), uncompressed size (${uncompressedSize}) or value count (${valueCount})`,
        start,
      );
    checkLimit('pageBytes', Math.max(compressedSize, uncompressedSize));
    checkLimit('valueCount', valueCount);
    return { header, start, bodyStart, end: bodyStart + compressedSize, valueCount, isDataPage };
  }

  /**
   * Returns the decompressed page body, excluding its first `levelBytes` bytes, which are stored
   * uncompressed.
   */
  decompressPage({ header, start, bodyStart, end }: ParquetPage, levelBytes = 0): DataView {
    const pageBytes = readRange(this.file, bodyStart, end - bodyStart);
    if (header.crc !== undefined && (computeCrc32(pageBytes) | 0) !== header.crc)
      this.onChecksumMismatch?.(this.leaf.path.join('.'), start);
    const uncompressedSize = header.uncompressed_page_size - levelBytes;
    const storedBytes = pageBytes.subarray(levelBytes);
    const isUncompressed =
      header.data_page_header_v2?.is_compressed === false || this.codec === 'UNCOMPRESSED';
    if (isUncompressed || uncompressedSize === 0) return toDataView(storedBytes);
    const bytes = CODECS[this.codec](storedBytes, uncompressedSize);
    if (bytes?.length !== uncompressedSize) throw createDecompressionError(this.codec);
    return toDataView(bytes);
  }

  decodePage(page: ParquetPage): ParquetPageData {
    return page.header.type === 'DATA_PAGE' ? this.decodePageV1(page) : this.decodePageV2(page);
  }

  private decodePageV1(page: ParquetPage): ParquetPageData {
    const header = page.header.data_page_header!;
    let remainingBody = this.decompressPage(page);
    const readLevels = (maxLevel: number, encoding: Encoding): Uint8Array => {
      if (maxLevel === 0) return NO_LEVELS;
      const [levels, bitWidth] = [new Uint8Array(page.valueCount), getBitWidth(maxLevel)];
      const isPacked = encoding === 'BIT_PACKED';
      const [from, length] = isPacked
        ? [0, Math.ceil((page.valueCount * bitWidth) / 8)]
        : [4, remainingBody.getInt32(0, true)];
      (isPacked ? readBitPackedLevels : readRleHybrid)(
        sliceView(remainingBody, from, length),
        bitWidth,
        levels,
      );
      remainingBody = sliceView(remainingBody, from + length);
      return levels;
    };
    const repetitionLevels = readLevels(this.leaf.repetitionLevel, header.repetition_level_encoding);
    const definitionLevels = readLevels(this.leaf.definitionLevel, header.definition_level_encoding);
    return { repetitionLevels, definitionLevels, encoding: header.encoding, values: remainingBody };
  }

  private decodePageV2(page: ParquetPage): ParquetPageData {
    const header = page.header.data_page_header_v2!;
    const lengths = [header.repetition_levels_byte_length, header.definition_levels_byte_length];
    const levelBytes = lengths[0] + lengths[1];
    const maxLevelBytes = Math.min(page.end - page.bodyStart, page.header.uncompressed_page_size);
    if (!lengths.every(Number.isInteger) || !(levelBytes >= 0 && levelBytes <= maxLevelBytes))
      throw createCorruptionError(
        `a page header has invalid level lengths (${lengths.join(' and ')} bytes) for a page of ${maxLevelBytes} bytes`,
      );
    const bytes = toDataView(readRange(this.file, page.bodyStart, levelBytes));
    const [repetitionLevels, definitionLevels] = [this.leaf.repetitionLevel, this.leaf.definitionLevel].map(
      (maxLevel, index) => {
        const levels = maxLevel === 0 ? NO_LEVELS : new Uint8Array(page.valueCount);
        readRleHybrid(sliceView(bytes, index * lengths[0], lengths[index]), getBitWidth(maxLevel), levels);
        return levels;
      },
    );
    return {
      repetitionLevels,
      definitionLevels,
      encoding: header.encoding,
      values: this.decompressPage(page, levelBytes),
    };
  }
}
