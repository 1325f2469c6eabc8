import type { CompressedBzip2Block } from '../io/compressed-block';
import { compileCodec } from './binaries';
import { END_MARKER, MARKER_BITS, readBits } from './bzip2-markers';

interface Libbz2 {
  HEAPU8: Uint8Array;
  _malloc(size: number): number;
  decompress(
    out: number,
    outSize: number,
    input: number,
    inputSize: number,
    small: number,
  ): { code: number; buffer?: Uint8Array };
}

/** The maximum size of a compressed block: 900,000 symbols of up to 20 bits each, plus the Huffman tables. */
export const MAX_COMPRESSED_BLOCK_BYTES = 2_400_000;
/**
 * The maximum size of a decoded block: every 5 bytes of a 900 kB block can expand to 259. Memory pages that
 * are never written are not committed.
 */
const MAX_DECODED_BLOCK_BYTES = 47_000_000;
const STREAM_HEADER = Buffer.from('BZh9');
const CRC_BITS = 32;
const TRAILER_BYTES = 11;

let libraryState: { lib: Libbz2; input: number; output: number } | undefined;

function loadLibrary(): NonNullable<typeof libraryState> {
  // Emscripten populates this object, and does so synchronously if the instance is created synchronously.
  const lib = {
    instantiateWasm(
      imports: WebAssembly.Imports,
      onInstance: (instance: WebAssembly.Instance) => void,
    ): void {
      onInstance(new WebAssembly.Instance(compileCodec('bzip2'), imports));
    },
  } as unknown as Libbz2;
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded only for bzip2 input
  (require('@foxglove/wasm-bz2/wasm/module.js') as (module: Libbz2) => unknown)(lib);
  return {
    lib,
    input: lib._malloc(MAX_COMPRESSED_BLOCK_BYTES + 64),
    output: lib._malloc(MAX_DECODED_BLOCK_BYTES),
  };
}

/**
 * Writes the block to `stream` as a single-block bzip2 stream, because libbz2 decodes only complete streams.
 * Returns the stream's length in bytes.
 */
function wrapBlock({ bytes, shift, bitLength }: CompressedBzip2Block, stream: Uint8Array): number {
  stream.set(STREAM_HEADER);
  const fullByteCount = Math.floor(bitLength / 8);
  for (let i = 0; i < fullByteCount; i++)
    stream[STREAM_HEADER.length + i] = (bytes[i] << shift) | (bytes[i + 1] >> (8 - shift));
  const remainingBits = bitLength % 8;
  const crc = readBits(bytes, shift + MARKER_BITS, CRC_BITS);
  const trailer =
    (((readBits(bytes, shift + 8 * fullByteCount, remainingBits) << BigInt(MARKER_BITS)) | END_MARKER) <<
      BigInt(CRC_BITS)) |
    crc;
  stream.set(
    Buffer.from((trailer << BigInt(8 - remainingBits)).toString(16).padStart(2 * TRAILER_BYTES, '0'), 'hex'),
    STREAM_HEADER.length + fullByteCount,
  );
  return STREAM_HEADER.length + fullByteCount + TRAILER_BYTES;
}

/**
 * Decodes one block. Returns undefined if the block is corrupt or its compressed length in bits is not
 * `block.bitLength`.
 */
export function decodeBlock(block: CompressedBzip2Block): Uint8Array<ArrayBuffer> | undefined {
  libraryState ??= loadLibrary();
  const { lib, input, output } = libraryState;
  const length = wrapBlock(block, lib.HEAPU8.subarray(input));
  const { code, buffer } = lib.decompress(output, MAX_DECODED_BLOCK_BYTES, input, length, 0);
  return code === 0 && buffer ? new Uint8Array(buffer) : undefined;
}

const MAX_CACHED_BLOCKS = 3;
const MAX_CACHED_BYTES = 2 * 2 ** 20;
let blockCache: { block: CompressedBzip2Block; decodedBytes: Uint8Array }[] = [];

/**
 * Decodes a stream's first block and caches the result, because the reads for findings, record counts and
 * record pages all start at the same blocks.
 */
export function decodeFirstBlock(block: CompressedBzip2Block): Uint8Array | undefined {
  const isSameBlock = ({ bytes, shift, bitLength }: CompressedBzip2Block): boolean =>
    shift === block.shift && bitLength === block.bitLength && Buffer.compare(bytes, block.bytes) === 0;
  const cacheEntry = blockCache.find((entry) => isSameBlock(entry.block));
  const decodedBytes = cacheEntry?.decodedBytes ?? decodeBlock(block);
  if (!cacheEntry && decodedBytes && decodedBytes.length <= MAX_CACHED_BYTES)
    blockCache = [{ block, decodedBytes }, ...blockCache].slice(0, MAX_CACHED_BLOCKS);
  return decodedBytes;
}
