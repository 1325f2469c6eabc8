import type { SubSplitBounds } from '../../../../common/data/batch';
import type { DataDropCause } from '../../../../common/data/findings';
import type { SchemaColumn } from '../../../../common/data/table';
import type { ChunkDecoder } from '../../../codecs/block-stream';
import { BLOCK_DECODERS } from '../../../codecs/block-decoders';
import { computeCrc32 } from '../../../io/checksums';
import { FSDataInputStream, readRange } from '../../../io/fs-data-input-stream';
import type { StreamMark } from '../../../io/input-stream';
import type { FileSplit } from '../../../mapreduce/split';
import { createCorruptionError, createUnsupportedError } from '../../../rows/errors/corruption';
import { checkLimit } from '../../../rows/errors/limit-error';
import type { RowSource } from '../../../rows/json/row-source';
import { runRangeReadsSync } from '../../../rows/ranges';
import { RowRecordReader, type RowRun } from '../../../rows/row-record-reader';
import { INT_MAX, MAX_RECORD_BYTES } from '../../../validation/limits';
import { type AvroHeader, readAvroHeader, SYNC_BYTES } from './header';
import { AvroInput } from './input';
import type { DatumReader } from './primitives';
import { compileConfiguredDatumReader } from './reader-schema';

/** The maximum size of a block header, which is two longs: the record count and the data length. */
const MAX_BLOCK_HEADER_BYTES = 20;
const SYNC_SEARCH_BYTES = 64 * 1024;

const CODECS = new Map<string, ChunkDecoder>([
  ['null', BLOCK_DECODERS.none],
  ['deflate', BLOCK_DECODERS.deflate],
  ['bzip2', BLOCK_DECODERS.bzip2],
  ['xz', BLOCK_DECODERS.xz],
  ['zstandard', BLOCK_DECODERS.zstd],
  [
    'snappy',
    (block, maxBytes): Uint8Array | undefined => {
      const data = block.length > 4 ? BLOCK_DECODERS.snappy(block.subarray(0, -4), maxBytes) : undefined;
      return data && computeCrc32(data) === block.readUInt32BE(block.length - 4) ? data : undefined;
    },
  ],
]);

interface AvroBlock {
  rowCount: number;
  data: Uint8Array;
  /**
   * `start` is the offset after the preceding sync marker, and `end` is the offset after the block's trailing
   * sync marker.
   */
  start: number;
  end: number;
}

/** Reads each Avro block whose preceding sync marker starts in the split. */
export class AvroRecordReader extends RowRecordReader {
  private header!: AvroHeader;
  private stream!: FSDataInputStream;
  private readonly input = new AvroInput();
  private datumReader!: DatumReader;
  private decodeBlock!: ChunkDecoder;
  private splitEnd = 0;
  /** The start offsets of the split's first block and of the next block to read. */
  private firstBlockStart = 0;
  private nextBlockStart = 0;
  private resumeRowIndex = 0;

  /** `schemaKey` is the configuration key of the job's reader schema. */
  constructor(
    private readonly schemaKey: string,
    private readonly framework: 'hadoop' | 'spark' = 'hadoop',
  ) {
    super(framework === 'hadoop' ? 'key' : 'value');
  }

  protected openSplit(split: FileSplit): SchemaColumn[] {
    const conf = this.context.getConfiguration();
    this.header = this.cache.getOrCompute(
      'header',
      () => runRangeReadsSync(readAvroHeader(), this.file),
      ({ end }) => 30 * end,
    );
    const { type, codec } = this.header;
    if (!CODECS.has(codec)) throw createUnsupportedError(`avro.codec=${codec}`);
    this.decodeBlock = CODECS.get(codec)!;
    const { datumReader, columns } = compileConfiguredDatumReader(type, this.input, conf, this.schemaKey);
    this.datumReader = datumReader;
    this.stream = new FSDataInputStream(this.file);
    this.splitEnd = split.getStart() + split.getLength();
    this.firstBlockStart =
      split.getStart() === 0 ? this.header.end : this.findPositionAfterSync(split.getStart());
    this.nextBlockStart = this.firstBlockStart;
    return columns;
  }

  private findPositionAfterSync(from: number): number {
    for (let start = from; start < this.file.length; start += SYNC_SEARCH_BYTES) {
      const syncIndex = readRange(this.file, start, SYNC_SEARCH_BYTES + SYNC_BYTES).indexOf(this.header.sync);
      if (syncIndex >= 0) return start + syncIndex + SYNC_BYTES;
    }
    return this.file.length;
  }

  /**
   * Records a `data-dropped` diagnostic for a block that Java treats as the end of the file, without an
   * error.
   */
  private reportDroppedData(cause: DataDropCause): undefined {
    const { path, offset } = this;
    if (this.ownsNextBlock) this.context.diagnostics.push({ kind: 'data-dropped', path, offset, cause });
    return undefined;
  }

  private readBlock(start: number): AvroBlock | undefined {
    const { stream, input } = this;
    if (start >= this.file.length) return undefined;
    this.offset = start;
    stream.seek(start);
    input.wrap(stream.readView(Math.min(MAX_BLOCK_HEADER_BYTES, stream.available())));
    const rowCount = input.readCount();
    const hasRows = rowCount !== 0 && input.position <= input.bytes.length;
    const length = input.readCount();
    if (input.position > input.bytes.length) {
      // Java has already read the record count, so Java tries to read the missing records and throws.
      if (hasRows && this.ownsNextBlock) throw createCorruptionError('an Avro block header is truncated');
      return this.reportDroppedData('truncated-block');
    }
    if (length < 0 || length > INT_MAX || rowCount < 0)
      throw createCorruptionError(
        `an Avro block has an invalid record count (${rowCount}) or length (${length} bytes)`,
      );
    stream.seek(start + input.position);
    if (length + SYNC_BYTES > stream.available()) return this.reportDroppedData('truncated-block');
    checkLimit('blockBytes', length + SYNC_BYTES);
    const block = stream.readView(length + SYNC_BYTES);
    if (!block.subarray(length).equals(this.header.sync))
      throw createCorruptionError('an Avro block is not followed by the sync marker from the file header');
    const data = this.decodeBlock(block.subarray(0, length), MAX_RECORD_BYTES);
    if (!data)
      throw createCorruptionError(
        `a block cannot be decompressed with ${this.header.codec}, or exceeds the block limit of ${MAX_RECORD_BYTES} bytes`,
      );
    return { rowCount, data, start, end: stream.getPos() };
  }

  private get ownsNextBlock(): boolean {
    return this.nextBlockStart - SYNC_BYTES < this.splitEnd;
  }

  /**
   * Java decodes a block before it checks which split owns the block, so a corrupt first block of the next
   * split can fail this split.
   */
  protected openNextRun(): RowRun | undefined {
    const { input } = this;
    if (this.run && input.position < input.bytes.length)
      throw createCorruptionError(
        `an Avro block has ${input.bytes.length - input.position} extra bytes after its last record`,
      );
    let block = this.readBlock(this.nextBlockStart);
    // Spark skips one empty block and reads the following block in the split that owns the empty block, even
    // if another split also reads the following block.
    if (block?.rowCount === 0 && this.framework === 'spark') block = this.readBlock(block.end);
    if (!block || !this.ownsNextBlock) return undefined;
    const { rowCount, data, start, end } = block;
    if (rowCount === 0) return end < this.file.length ? this.reportDroppedData('empty-block') : undefined;
    this.nextBlockStart = end;

    const openAtRow = (rowIndex: number): RowSource => {
      input.wrap(data).addValuesAndCheckLimits(rowCount);
      this.source.skip(rowIndex);
      return this.source;
    };
    const rowIndex = this.resumeRowIndex;
    this.resumeRowIndex = 0;
    const range = {
      path: this.path,
      start: start - SYNC_BYTES,
      end: this.nextBlockStart - SYNC_BYTES,
      kind: 'block' as const,
    };
    return { source: openAtRow(rowIndex), rowIndex, endRowIndex: rowCount, range, openAtRow };
  }

  private readonly source: RowSource = {
    write: (out) => {
      this.datumReader.write(out);
      this.input.checkPositionInBounds();
    },
    skip: (count) => {
      for (let remainingRows = count; remainingRows > 0; remainingRows--) {
        this.datumReader.skip();
        this.input.checkPositionInBounds();
      }
    },
  };

  getProgress(): number {
    const { run, firstBlockStart, splitEnd } = this;
    const position =
      run && run.rowIndex < run.endRowIndex ? run.range.start + SYNC_BYTES : this.nextBlockStart;
    return splitEnd === firstBlockStart
      ? 0
      : Math.min(1, Math.fround((position - firstBlockStart) / (splitEnd - firstBlockStart)));
  }

  override getSubSplitBounds(): SubSplitBounds {
    const hasEndedEarly = this.ownsNextBlock && this.hasEnded;
    return {
      start: this.firstBlockStart - SYNC_BYTES,
      nextStart: hasEndedEarly ? undefined : this.nextBlockStart - SYNC_BYTES,
    };
  }

  override mark(): StreamMark | undefined {
    return this.run && [this.run.range.start + SYNC_BYTES, this.run.rowIndex];
  }

  override reset([start, rowIndex]: StreamMark): void {
    this.nextBlockStart = start;
    this.resumeRowIndex = rowIndex;
  }
}
