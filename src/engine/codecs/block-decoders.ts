// Decoders for Avro, Parquet and ORC, which compress each block, page or chunk as a single buffer.
import type * as Zlib from 'node:zlib';
import { createDetachedConfiguration } from '../conf/configuration';
import { ByteBuffer } from '../io/byte-buffer';
import { MAX_RECORD_BYTES } from '../validation/limits';
import { type ChunkDecoder, decodeLz4, decodeLzo, decodeSnappy } from './block-stream';
import { decompress } from './codec';
import { getCodec } from './registry';
import { decodeXz } from './xz';

// eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded lazily to reduce startup time
const loadZlib = (): typeof Zlib => require('node:zlib') as typeof Zlib;

const MAX_PREALLOCATED_BYTES = 4 * 2 ** 20;

function ignoreDecodeError(decode: (input: Buffer, limit: number) => Uint8Array): ChunkDecoder {
  return (input, limit) => {
    try {
      const output = decode(input, limit);
      return output.length <= limit ? output : undefined;
    } catch {
      return undefined;
    }
  };
}

function createZlibDecoder(method: 'inflateRawSync' | 'gunzipSync' | 'brotliDecompressSync'): ChunkDecoder {
  return ignoreDecodeError((input, limit) => {
    // zlib avoids an extra copy if the output fits in one chunk.
    const chunkSize = 64 + (limit <= MAX_PREALLOCATED_BYTES ? limit : 4 * input.length);
    return loadZlib()[method](input, { maxOutputLength: Math.max(1, limit), chunkSize });
  });
}

const scratchBuffer = new ByteBuffer(MAX_RECORD_BYTES + MAX_PREALLOCATED_BYTES);

function createStreamDecoder(suffix: string): ChunkDecoder {
  return ignoreDecodeError((input, limit) => {
    const isLarge = limit > MAX_RECORD_BYTES;
    const context = { conf: createDetachedConfiguration({}), onDataDropped: (): void => undefined };
    // `readToEnd()` reserves capacity for one more read after the last byte.
    const out = isLarge ? new ByteBuffer(limit + MAX_PREALLOCATED_BYTES) : scratchBuffer;
    decompress(getCodec(suffix)!, input, 0, input.length, out, context);
    return isLarge ? out.view() : Buffer.from(out.view());
  });
}

/** Wraps `decode` to read Hadoop's block framing: length-prefixed blocks of length-prefixed chunks. */
export function withHadoopFraming(decode: ChunkDecoder): ChunkDecoder {
  return ignoreDecodeError((input, limit) => {
    const out = new ByteBuffer(limit);
    for (let offset = 0, blockEnd = 0; offset < input.length && out.length < limit;) {
      const length = input.readUInt32BE(offset);
      offset += 4;
      if (out.length >= blockEnd) {
        blockEnd = out.length + length;
        continue;
      }
      const chunk = decode(input.subarray(offset, offset + length), limit - out.length);
      if (!chunk) throw new RangeError(`The chunk at offset ${offset} is corrupt`);
      out.append(chunk);
      offset += length;
    }
    return out.view();
  });
}

export const BLOCK_DECODERS = {
  none: (input: Buffer): Uint8Array => input,
  deflate: createZlibDecoder('inflateRawSync'),
  gzip: createZlibDecoder('gunzipSync'),
  brotli: createZlibDecoder('brotliDecompressSync'),
  snappy: decodeSnappy,
  lz4: decodeLz4,
  lzo: decodeLzo,
  zstd: createStreamDecoder('.zst'),
  bzip2: createStreamDecoder('.bz2'),
  xz: ignoreDecodeError(decodeXz),
} satisfies Record<string, ChunkDecoder>;
