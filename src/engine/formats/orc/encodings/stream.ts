import type { JavaIncompatibility } from '../../../../common/data/findings';
import { ByteBuffer } from '../../../io/byte-buffer';
import { type ByteSource, readRange } from '../../../io/fs-data-input-stream';
import { createCorruptionError, addErrorOffset } from '../../../rows/errors/corruption';
import { checkLimit } from '../../../rows/errors/limit-error';
import type { FileCache } from '../../../rows/file-cache';
import { toDataView } from '../../../rows/json/output';
import { VarintReader } from '../../../rows/varint-reader';
import { MAX_RECORD_BYTES } from '../../../validation/limits';
import {
  CHUNK_HEADER_BYTES,
  type OrcCompression,
  decodeChunk,
  isCompressed,
  parseChunkLength,
} from './compression';

const UNCOMPRESSED_READ_BYTES = 64 * 1024;
/** Padding after the buffered bytes, because bit-packed values are read in 32-bit words. */
const PADDING_BYTES = 8;

export interface OrcFileContext {
  file: ByteSource;
  cache: FileCache;
  compression: OrcCompression;
  reportIncompatibility: (incompatibility: JavaIncompatibility) => void;
}

interface CachedOrcChunk {
  offset?: number;
  bytes?: Uint8Array;
}

/**
 * The positions in one entry of a column's row index. Each stream, and each decoder of a stream, consumes its
 * positions in order.
 */
export class RowIndexPositions {
  private nextIndex = 0;

  constructor(private readonly positions: number[] | undefined) {}

  /** Returns the next position. Always returns 0 if reading starts at the beginning of the stripe. */
  readPosition(): number {
    const position = this.positions ? this.positions.at(this.nextIndex++) : 0;
    if (position === undefined)
      throw createCorruptionError(`a row index entry has too few positions (${this.positions?.length})`);
    return position;
  }
}

/**
 * One stream of a stripe. `bytes` is a sliding window over the decompressed stream, which `fillWindow`
 * advances.
 */
export class OrcStream extends VarintReader {
  private readonly window = new ByteBuffer(2 * MAX_RECORD_BYTES);
  private nextOffset: number;

  constructor(
    private readonly source: OrcFileContext,
    /** Identifies the column and stream kind. The name is the same in every stripe. */
    private readonly name: string,
    start: number,
    private readonly end: number,
    positions: RowIndexPositions,
  ) {
    super();
    this.nextOffset = start + positions.readPosition();
    if (isCompressed(source.compression)) this.skip(positions.readPosition());
  }

  private readNextChunk(): Uint8Array {
    const { file, cache, compression } = this.source;
    const [offset, remainingBytes] = [this.nextOffset, this.end - this.nextOffset];
    if (!isCompressed(compression)) {
      this.nextOffset += Math.min(remainingBytes, UNCOMPRESSED_READ_BYTES);
      return readRange(file, offset, this.nextOffset - offset);
    }
    try {
      const length = parseChunkLength(readRange(file, offset, CHUNK_HEADER_BYTES), remainingBytes);
      this.nextOffset += length;
      // The last chunk is cached because the next sub-split often starts in the chunk in which this sub-split
      // ends.
      const cachedChunk = cache.getOrCompute<CachedOrcChunk>(
        `stream ${this.name}`,
        () => ({}),
        () => compression.blockSize,
      );
      if (cachedChunk.offset !== offset)
        cachedChunk.bytes = decodeChunk(readRange(file, offset, length), compression);
      cachedChunk.offset = offset;
      return cachedChunk.bytes!;
    } catch (error) {
      throw addErrorOffset(error, offset);
    }
  }

  /** Buffers `byteCount` bytes after `position`, or all remaining bytes if the stream has fewer. */
  fillWindow(byteCount: number): void {
    if (this.bytes.length - this.position < byteCount && this.nextOffset < this.end)
      this.refillWindow(byteCount);
  }

  private refillWindow(byteCount: number): void {
    const { window } = this;
    checkLimit('blockBytes', byteCount);
    window.bytes.copyWithin(0, this.position, window.length);
    window.length -= this.position;
    while (window.length < byteCount && this.nextOffset < this.end) window.append(this.readNextChunk());
    window.reserve(PADDING_BYTES);
    this.wrap(window.view());
    this.view = toDataView(window.bytes);
  }

  /**
   * Consumes `byteCount` bytes, and returns their start offset. The call may replace `view`, so read `view`
   * afterwards.
   */
  fillAndConsume(byteCount: number): number {
    this.fillWindow(byteCount);
    return this.consume(byteCount);
  }

  skip(byteCount: number): void {
    for (let remainingBytes = byteCount; remainingBytes > 0;) {
      this.fillWindow(1);
      const step = Math.max(1, Math.min(remainingBytes, this.bytes.length - this.position));
      this.consume(step);
      remainingBytes -= step;
    }
  }
}
