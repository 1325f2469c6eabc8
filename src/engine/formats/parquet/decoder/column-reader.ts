import type { ColumnChunk } from 'hyparquet';
import type { ByteSource } from '../../../io/fs-data-input-stream';
import { findLastAtOrBefore } from '../../../mapreduce/split';
import { createCorruptionError, isInputDataError, addErrorOffset } from '../../../rows/errors/corruption';
import type { FileCache } from '../../../rows/file-cache';
import { type JsonOutputBuffer, NULL_TOKEN } from '../../../rows/json/output';
import { ColumnDictionary, type ColumnValues } from '../../../rows/column-values';
import { getChunkStart } from './footer';
import { readDictionaryIndexes, readPlainValues, readValues } from './page-values';
import { type ChecksumMismatchListener, type ParquetPage, ParquetPageReader } from './page-reader';
import type { ParquetLeaf } from './schema';

/**
 * A boundary between two pages. `levelCount` and `rowCount` count the levels and rows that start before
 * `offset`.
 */
interface ParquetPageBoundary {
  offset: number;
  levelCount: number;
  rowCount: number;
}

function countLevels(levels: Uint8Array, level: number, from = 0, to = levels.length): number {
  let count = 0;
  for (let index = from; index < to; index++) if (levels[index] === level) count++;
  return count;
}

/**
 * Returns the level count of the first data page of `chunk`. Returns 0 if the page is unreadable;
 * `ParquetColumnReader` reports that error later.
 */
export function countFirstPageLevels(file: ByteSource, chunk: ColumnChunk, leaf: ParquetLeaf): number {
  try {
    const pageReader = new ParquetPageReader(file, chunk, leaf);
    const firstPage = pageReader.readPage(getChunkStart(chunk));
    return (firstPage.isDataPage ? firstPage : pageReader.readPage(firstPage.end)).valueCount;
  } catch (error) {
    if (isInputDataError(error)) return 0;
    throw error;
  }
}

/** Reads the levels and values of one leaf column in one row group, one page at a time. */
export class ParquetColumnReader {
  private readonly pageReader: ParquetPageReader;
  private readonly chunkStart: number;
  private readonly maxDefinitionLevel: number;
  private readonly isRepeated: boolean;
  private nextOffset: number;
  private remainingLevels: number;
  private dictionary?: ColumnDictionary;
  private repetitionLevels: Uint8Array = new Uint8Array();
  private definitionLevels: Uint8Array = new Uint8Array();
  private values?: ColumnValues;
  private dictionaryIndexes?: Int32Array;
  private pageLevelCount = 0;
  private levelIndex = 0;
  private valueIndex = 0;

  constructor(
    file: ByteSource,
    chunk: ColumnChunk,
    private readonly leaf: ParquetLeaf,
    private readonly cache: FileCache,
    onChecksumMismatch: ChecksumMismatchListener,
  ) {
    this.pageReader = new ParquetPageReader(file, chunk, leaf, onChecksumMismatch);
    this.chunkStart = getChunkStart(chunk);
    if (!(this.chunkStart >= 0 && this.chunkStart < file.length))
      throw createCorruptionError(
        `a column chunk starts at offset ${this.chunkStart}, outside the file of ${file.length} bytes`,
      );
    this.nextOffset = this.chunkStart;
    this.remainingLevels = this.pageReader.levelCount;
    this.maxDefinitionLevel = leaf.definitionLevel;
    this.isRepeated = leaf.repetitionLevel > 0;
  }

  /** Seeks to `rowIndex` without decoding the values of earlier pages. */
  seekToRow(rowIndex: number): void {
    const firstBoundary = { offset: this.chunkStart, levelCount: 0, rowCount: 0 };
    const boundaries = this.cache.getOrCompute<ParquetPageBoundary[]>(
      `pages ${this.chunkStart}`,
      () => [firstBoundary],
      () => 4096,
    );
    for (
      let lastBoundary = boundaries.at(-1)!;
      lastBoundary.rowCount <= rowIndex && lastBoundary.levelCount < this.pageReader.levelCount;
      lastBoundary = boundaries.at(-1)!
    ) {
      const page = this.pageReader.readPage(lastBoundary.offset);
      const levelCount = page.isDataPage ? page.valueCount : 0;
      const rowCount =
        this.isRepeated && page.isDataPage
          ? countLevels(this.pageReader.decodePage(page).repetitionLevels, 0)
          : levelCount;
      boundaries.push({
        offset: page.end,
        levelCount: lastBoundary.levelCount + levelCount,
        rowCount: lastBoundary.rowCount + rowCount,
      });
    }
    const boundary =
      boundaries[findLastAtOrBefore(boundaries.length, (index) => boundaries[index].rowCount, rowIndex)];
    this.nextOffset = boundary.offset;
    this.remainingLevels = this.pageReader.levelCount - boundary.levelCount;
    // A page may begin in the middle of a row.
    while (boundary.levelCount > 0 && this.peekRepetitionLevel() > 0) this.skipLevels(1);
    this.skipRows(rowIndex - boundary.rowCount);
  }

  private readDictionary(): ColumnDictionary {
    const page = this.pageReader.readPage(this.chunkStart);
    if (page.header.type !== 'DICTIONARY_PAGE')
      throw createCorruptionError(
        `column ${this.leaf.path.join('.')} has a dictionary-encoded page but no dictionary page`,
      );
    return new ColumnDictionary(
      readPlainValues(this.pageReader.decompressPage(page), page.valueCount, this.leaf),
      this.leaf.scalar,
    );
  }

  private loadPage(page: ParquetPage): void {
    const { repetitionLevels, definitionLevels, encoding, values } = this.pageReader.decodePage(page);
    const nonNullCount =
      this.maxDefinitionLevel === 0
        ? page.valueCount
        : countLevels(definitionLevels, this.maxDefinitionLevel);
    this.dictionaryIndexes = undefined;
    if (encoding === 'PLAIN_DICTIONARY' || encoding === 'RLE_DICTIONARY') {
      this.dictionary ??= this.cache.getOrCompute(
        `dictionary ${this.chunkStart}`,
        () => this.readDictionary(),
        ({ estimatedBytes }) => estimatedBytes,
      );
      this.dictionaryIndexes = readDictionaryIndexes(values, nonNullCount, this.dictionary.values.count);
    } else {
      this.values = readValues(values, nonNullCount, encoding, this.leaf);
    }
    [this.repetitionLevels, this.definitionLevels] = [repetitionLevels, definitionLevels];
    [this.pageLevelCount, this.levelIndex, this.valueIndex] = [page.valueCount, 0, 0];
    this.remainingLevels -= page.valueCount;
  }

  private ensurePageLoaded(): void {
    while (this.levelIndex === this.pageLevelCount) {
      const offset = this.nextOffset;
      try {
        if (!(this.remainingLevels > 0))
          throw createCorruptionError(
            `column ${this.leaf.path.join('.')} has too few values for the row count of its row group`,
          );
        const page = this.pageReader.readPage(offset);
        this.nextOffset = page.end;
        if (page.isDataPage) this.loadPage(page);
      } catch (error) {
        throw addErrorOffset(error, offset);
      }
    }
  }

  /** Returns the definition level of the next value without consuming it. */
  peekDefinitionLevel(): number {
    if (this.levelIndex === this.pageLevelCount) this.ensurePageLoaded();
    return this.maxDefinitionLevel === 0 ? 0 : this.definitionLevels[this.levelIndex];
  }

  /**
   * Returns the repetition level of the next value without consuming it, or 0 at the end of the column chunk.
   */
  peekRepetitionLevel(): number {
    if (!this.isRepeated || (this.levelIndex === this.pageLevelCount && !(this.remainingLevels > 0)))
      return 0;
    if (this.levelIndex === this.pageLevelCount) this.ensurePageLoaded();
    return this.repetitionLevels[this.levelIndex];
  }

  write(out: JsonOutputBuffer): void {
    const isNull = this.peekDefinitionLevel() !== this.maxDefinitionLevel;
    this.levelIndex++;
    if (isNull) out.writeToken(NULL_TOKEN);
    else if (this.dictionaryIndexes) this.dictionary!.write(out, this.dictionaryIndexes[this.valueIndex++]);
    else this.values!.write(out, this.leaf.scalar, this.valueIndex++);
  }

  /** Skips `levelCount` level entries and their values. */
  skipLevels(levelCount: number): void {
    for (let remainingLevels = levelCount; remainingLevels > 0;) {
      this.ensurePageLoaded();
      const step = Math.min(remainingLevels, this.pageLevelCount - this.levelIndex);
      this.valueIndex +=
        this.maxDefinitionLevel === 0
          ? step
          : countLevels(
              this.definitionLevels,
              this.maxDefinitionLevel,
              this.levelIndex,
              this.levelIndex + step,
            );
      this.levelIndex += step;
      remainingLevels -= step;
    }
  }

  skipRows(rowCount: number): void {
    if (!this.isRepeated) return this.skipLevels(rowCount);
    for (
      let remainingRows = rowCount;
      remainingRows > 0 || (rowCount > 0 && this.peekRepetitionLevel() > 0);
    ) {
      this.ensurePageLoaded();
      let end = this.levelIndex;
      for (; end < this.pageLevelCount && (remainingRows > 0 || this.repetitionLevels[end] > 0); end++)
        if (this.repetitionLevels[end] === 0) remainingRows--;
      this.skipLevels(end - this.levelIndex);
    }
  }
}
