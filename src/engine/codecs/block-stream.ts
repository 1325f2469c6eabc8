import { t } from '@vscode/l10n';
import type { DataDropCause } from '../../common/data/findings';
import { createCorruptFileError, InputError } from '../../common/errors';
import { type FSDataInputStream, readRange } from '../io/fs-data-input-stream';
import { ChunkedStream, type StreamMark } from '../io/input-stream';
import { findSignature, isTextLike, SIGNATURE_SAMPLE_BYTES } from '../io/signatures';
import { createKernel, type Kernel, KERNEL_PADDING_BYTES } from '../kernel/kernel';
import { MAX_BUFFER_BYTES } from '../validation/limits';
import type { CodecContext } from './codec';

const DEFAULT_MAX_CHUNK_BYTES = 256 * 1024;

/**
 * Decodes one raw chunk into at most `limit` bytes. Returns undefined if the chunk is malformed. The caller
 * owns the returned array.
 */
export type ChunkDecoder = (compressed: Buffer, limit: number) => Uint8Array | undefined;

let kernel: Kernel | undefined;

function createKernelDecoder(decoder: 'decodeLz4' | 'decodeLzo' | 'decodeSnappy'): ChunkDecoder {
  return (compressed, limit) => {
    const outputOffset = compressed.length + KERNEL_PADDING_BYTES;
    // Allocate extra memory so that one kernel instance can be reused for chunks of different sizes.
    if (!kernel || kernel.memory.length < outputOffset + limit + KERNEL_PADDING_BYTES)
      kernel = createKernel(outputOffset + limit + Math.min(outputOffset + limit, MAX_BUFFER_BYTES));
    const { memory, exports } = kernel;
    memory.set(compressed);
    const length = exports[decoder](0, compressed.length, outputOffset, outputOffset + limit);
    if (length < 0) return undefined;
    if (length <= MAX_BUFFER_BYTES) return Buffer.from(memory.subarray(outputOffset, outputOffset + length));
    // Transfer the kernel's memory to the caller. This avoids a copy, and the memory is freed with the chunk.
    kernel = undefined;
    return memory.subarray(outputOffset, outputOffset + length);
  };
}

export const decodeLz4 = createKernelDecoder('decodeLz4');
export const decodeLzo = createKernelDecoder('decodeLzo');
const decodeSnappyElements = createKernelDecoder('decodeSnappy');

export const decodeSnappy: ChunkDecoder = (compressed, limit) => {
  let [length, offset] = [0, 0];
  do length += (compressed[offset] & 0x7f) * 2 ** (7 * offset);
  while (compressed[offset++] >= 0x80 && offset < 5);
  const hasValidLength = compressed[offset - 1] < 0x80 && length <= limit;
  const decodedBytes = hasValidLength ? decodeSnappyElements(compressed.subarray(offset), length) : undefined;
  return decodedBytes?.length === length ? decodedBytes : undefined;
};

/**
 * Decodes Hadoop's block framing for Snappy, LZ4 and LZO: each block starts with its uncompressed length,
 * followed by chunks that decode to that length.
 */
export class BlockDecompressorStream extends ChunkedStream {
  private readonly bufferSizeKey: string;
  private readonly maxChunkBytes: number;
  private remainingBlockBytes = 0;
  private chunkStartMark: StreamMark = [0, 0];
  private hasEnded = false;

  constructor(
    private readonly file: FSDataInputStream,
    private readonly codecName: string,
    private readonly decodeChunk: ChunkDecoder,
    private readonly context: CodecContext,
  ) {
    super();
    this.bufferSizeKey = `io.compression.codec.${codecName.toLowerCase()}.buffersize`;
    this.maxChunkBytes = Math.min(
      MAX_BUFFER_BYTES,
      context.conf.getInt(this.bufferSizeKey, DEFAULT_MAX_CHUNK_BYTES),
    );
  }

  protected readNextChunk(): Uint8Array | undefined {
    const { file } = this;
    const start = file.getPos();
    if (this.hasEnded || (this.remainingBlockBytes === 0 && file.available() === 0)) return undefined;
    this.chunkStartMark = [start, this.remainingBlockBytes];
    if (this.remainingBlockBytes === 0) {
      if (file.available() < 4) return this.endStream(start);
      this.remainingBlockBytes = file.readInt();
      if (this.remainingBlockBytes === 0)
        return this.endStream(file.available() > 0 ? start : undefined, 'empty-block');
    } else if (this.remainingBlockBytes < 0) {
      return this.endStream(start, 'empty-block');
    }
    const length = file.available() < 4 ? Infinity : file.readInt();
    if (length > file.available()) return this.endStream(start);
    if (length > this.maxChunkBytes) {
      throw new InputError(
        t(
          'A {0} chunk of {1} bytes exceeds the buffer size of {2} bytes.',
          this.codecName,
          length,
          this.maxChunkBytes,
        ),
        {
          offset: start,
          remedy: t('Increase {0}.', this.bufferSizeKey),
          hadoop: 'InternalError',
        },
      );
    }
    const chunk = length > 0 ? this.decodeChunk(file.readView(length), this.maxChunkBytes) : undefined;
    if (!chunk)
      throw createCorruptFileError(
        t(
          'A {0} chunk is corrupt, or its uncompressed size exceeds {1}.',
          this.codecName,
          this.bufferSizeKey,
        ),
        {
          offset: start,
        },
      );
    this.remainingBlockBytes -= chunk.length;
    return chunk;
  }

  private endStream(dropOffset: number | undefined, cause: DataDropCause = 'truncated-chunk'): undefined {
    this.hasEnded = true;
    // Hadoop detects a truncated chunk by reading to the end of the file, and the line reader depends on the
    // resulting position.
    if (cause === 'truncated-chunk') this.file.seek(this.file.source.length);
    if (dropOffset !== undefined)
      this.context.onDataDropped(dropOffset, dropOffset === 0 && this.isOtherFormat() ? 'not-framed' : cause);
    return undefined;
  }

  /**
   * Returns whether the file is text or has another format's signature, and so is not a truncated file of
   * this codec.
   */
  private isOtherFormat(): boolean {
    const head = readRange(this.file.source, 0, SIGNATURE_SAMPLE_BYTES);
    return findSignature(head) !== undefined || isTextLike(head);
  }

  mark(unreadBytes: number): StreamMark {
    return [...this.chunkStartMark, this.offset - unreadBytes];
  }

  reset([position, remainingBlockBytes, offset]: StreamMark): void {
    this.file.seek(position);
    this.remainingBlockBytes = remainingBlockBytes;
    this.chunk = this.readNextChunk() ?? new Uint8Array();
    this.offset = Math.min(offset, this.chunk.length);
  }

  close(): void {
    this.file.close();
  }
}
