// ORC compresses each stream in chunks, each of which starts with a three-byte header.
import { BLOCK_DECODERS } from '../../../codecs/block-decoders';
import { ByteBuffer } from '../../../io/byte-buffer';
import { createCorruptionError, createDecompressionError } from '../../../rows/errors/corruption';
import { checkLimit } from '../../../rows/errors/limit-error';
import { MAX_FOOTER_BYTES } from '../../../validation/limits';

export const CHUNK_HEADER_BYTES = 3;

/** The codec names and decoders, indexed by ORC's CompressionKind value. */
export const CODECS = [
  ['NONE', BLOCK_DECODERS.none],
  ['ZLIB', BLOCK_DECODERS.deflate],
  ['SNAPPY', BLOCK_DECODERS.snappy],
  ['LZO', BLOCK_DECODERS.lzo],
  ['LZ4', BLOCK_DECODERS.lz4],
  ['ZSTD', BLOCK_DECODERS.zstd],
  ['BROTLI', BLOCK_DECODERS.brotli],
] as const;

export interface OrcCompression {
  codec: (typeof CODECS)[number];
  /** The maximum decompressed size of a chunk, in bytes. */
  blockSize: number;
}

export const isCompressed = ({ codec }: OrcCompression): boolean => codec !== CODECS[0];

/**
 * Returns the length of a chunk including its header. Throws if the length exceeds the stream's
 * `remainingBytes`.
 */
export function parseChunkLength(header: Buffer, remainingBytes: number): number {
  const length = CHUNK_HEADER_BYTES + (header.readUIntLE(0, CHUNK_HEADER_BYTES) >> 1);
  if (length > remainingBytes)
    throw createCorruptionError(
      `a compression chunk of ${length} bytes exceeds the ${remainingBytes} bytes that remain in its stream`,
    );
  return length;
}

export function decodeChunk(
  chunk: Buffer,
  { codec: [codecName, decodeBlock], blockSize }: OrcCompression,
): Uint8Array {
  const body = chunk.subarray(CHUNK_HEADER_BYTES);
  const bytes = chunk[0] & 1 ? body : decodeBlock(body, blockSize);
  if (!bytes) throw createDecompressionError(codecName);
  return bytes;
}

/** Decompresses and concatenates all chunks in `bytes`, which contains a footer or a row index. */
export function decodeAllChunks(bytes: Buffer, compression: OrcCompression): Buffer {
  if (!isCompressed(compression)) return bytes;
  const out = new ByteBuffer(MAX_FOOTER_BYTES);
  for (let remainingChunks = bytes; remainingChunks.length > 0;) {
    const length = parseChunkLength(remainingChunks, remainingChunks.length);
    const chunk = decodeChunk(remainingChunks.subarray(0, length), compression);
    checkLimit('footerBytes', out.length + chunk.length);
    out.append(chunk);
    remainingChunks = remainingChunks.subarray(length);
  }
  return out.view();
}
