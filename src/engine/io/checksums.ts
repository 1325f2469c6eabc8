// Verifies the `.NAME.crc` file that Hadoop writes next to a local file. The checksum file contains `crc\0`,
// the chunk size, and the CRC-32 of each chunk.
import type * as Zlib from 'node:zlib';
import { MAX_BUFFER_BYTES } from '../validation/limits';
import { type ByteSource, readRange } from './fs-data-input-stream';

export const CHECKSUM_HEADER_BYTES = 8;
const CHECKSUM_BYTES = 4;

export function computeCrc32(bytes: Uint8Array, value?: number): number {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded lazily to reduce startup time
  return (require('node:zlib') as typeof Zlib).crc32(bytes, value);
}

export function getChecksumPath(path: string): string {
  const nameStart = path.lastIndexOf('/') + 1;
  return `${path.slice(0, nameStart)}.${path.slice(nameStart)}.crc`;
}

/**
 * Returns the chunk size in `header`, or undefined if Hadoop would ignore a checksum file with this header.
 */
export function parseChunkSize(header: Buffer): number | undefined {
  const size =
    header.length >= CHECKSUM_HEADER_BYTES && header.toString('latin1', 0, 4) === 'crc\0'
      ? header.readInt32BE(4)
      : 0;
  return size > 0 && size <= MAX_BUFFER_BYTES ? size : undefined;
}

/**
 * Returns the offset in the checksum file of the entry for the first chunk that starts at or after `offset`.
 */
export function getChecksumOffset(offset: number, chunkSize: number): number {
  return CHECKSUM_HEADER_BYTES + CHECKSUM_BYTES * Math.ceil(offset / chunkSize);
}

/**
 * The maximum chunk size for which stored checksums are combined and compared with a single CRC over many
 * chunks. This avoids one `crc32()` call per chunk.
 */
const MAX_COMBINED_CHUNK_BYTES = 4096;
let shiftTableCache: { chunkSize: number; table: Int32Array } | undefined;

/**
 * Returns a table of each CRC byte's contribution after a chunk of `chunkSize` bytes is appended. CRCs are
 * linear, so the four contributions are XORed with the chunk's own CRC.
 */
function getShiftTable(chunkSize: number): Int32Array {
  if (shiftTableCache?.chunkSize === chunkSize) return shiftTableCache.table;
  const zeros = new Uint8Array(chunkSize);
  const zerosCrc = computeCrc32(zeros);
  const table = Int32Array.from(
    { length: 1024 },
    (_, index) => computeCrc32(zeros, ((index & 255) << (8 * (index >> 8))) >>> 0) ^ zerosCrc,
  );
  shiftTableCache = { chunkSize, table };
  return table;
}

function combineChecksums(checksums: Buffer, chunkCount: number, chunkSize: number): number {
  const table = getShiftTable(chunkSize);
  let crc = 0;
  for (let offset = 0; offset < CHECKSUM_BYTES * chunkCount; offset += CHECKSUM_BYTES) {
    crc =
      table[crc & 255] ^
      table[256 + ((crc >> 8) & 255)] ^
      table[512 + ((crc >> 16) & 255)] ^
      table[768 + (crc >>> 24)];
    crc ^= checksums.readInt32BE(offset);
  }
  return crc >>> 0;
}

/**
 * Returns the offset in `chunks` of the first chunk whose checksum is wrong or missing. Only the file's last
 * chunk may be shorter than `chunkSize`.
 */
export function findFirstChecksumMismatch(
  chunks: Uint8Array,
  checksums: Buffer,
  chunkSize: number,
): number | undefined {
  const fullChunkCount = Math.min(
    Math.floor(chunks.length / chunkSize),
    Math.floor(checksums.length / CHECKSUM_BYTES),
  );
  const canCombine = chunkSize <= MAX_COMBINED_CHUNK_BYTES && fullChunkCount > 256;
  const verifiedChunkCount =
    canCombine &&
    computeCrc32(chunks.subarray(0, fullChunkCount * chunkSize)) ===
      combineChecksums(checksums, fullChunkCount, chunkSize)
      ? fullChunkCount
      : 0;
  for (let index = verifiedChunkCount; index * chunkSize < chunks.length; index++) {
    const chunk = chunks.subarray(index * chunkSize, (index + 1) * chunkSize);
    if (
      CHECKSUM_BYTES * (index + 1) > checksums.length ||
      computeCrc32(chunk) !== checksums.readUInt32BE(CHECKSUM_BYTES * index)
    )
      return index * chunkSize;
  }
  return undefined;
}

/**
 * Wraps `data` so that each chunk that is read is verified against `checksums`. Calls `onStale` with the
 * offset of the first mismatch, and continues reading.
 */
export function withChecksumVerification(
  data: ByteSource,
  checksums: ByteSource,
  chunkSize: number,
  onStale: (offset: number) => void,
): ByteSource {
  let isStale = false;
  /** The start offset of the last partially read chunk that was verified. */
  let lastPartialChunkStart = -1;

  const verifyChunks = (start: number, chunks: Uint8Array): void => {
    if (isStale) return;
    const checksumOffset = getChecksumOffset(start, chunkSize);
    const staleOffset = findFirstChecksumMismatch(
      chunks,
      readRange(
        checksums,
        checksumOffset,
        getChecksumOffset(start + chunks.length, chunkSize) - checksumOffset,
      ),
      chunkSize,
    );
    isStale = staleOffset !== undefined;
    if (staleOffset !== undefined) onStale(start + staleOffset);
  };
  const verifyPartialChunk = (offset: number): void => {
    const start = offset - (offset % chunkSize);
    if (isStale || start === offset || start === lastPartialChunkStart) return;
    lastPartialChunkStart = start;
    verifyChunks(start, readRange(data, start, chunkSize));
  };

  return {
    length: data.length,
    read(position, buffer, offset, length): number {
      const count = data.read(position, buffer, offset, length);
      if (count === 0) return 0;
      const end = position + count;
      const [from, to] = [chunkSize * Math.ceil(position / chunkSize), end - (end % chunkSize)];
      verifyPartialChunk(position);
      if (from < to) verifyChunks(from, buffer.subarray(offset + from - position, offset + to - position));
      verifyPartialChunk(end);
      return count;
    },
    close(): void {
      data.close();
      checksums.close();
    },
  };
}
