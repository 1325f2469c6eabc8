import { type ByteSource, readRange } from '../io/fs-data-input-stream';

export const MARKER_BITS = 48;
export const BLOCK_MARKER = 0x314159265359n;
export const END_MARKER = 0x177245385090n;

export interface Bzip2Marker {
  /** The marker's offset in bits, since blocks are not byte-aligned. */
  bitOffset: number;
  /** True for a block-start marker, false for an end-of-stream marker. */
  isBlockStart: boolean;
}

const SCAN_BYTES = 128 * 1024;
const MAX_CACHED_RANGES = 32;
/** The maximum number of bytes that one marker spans. */
export const MAX_MARKER_BYTES = 7;

/**
 * The search pattern for each marker at each bit shift. A shifted marker always covers five complete bytes,
 * which `Buffer.indexOf()` can find.
 */
const MARKER_PATTERNS = [BLOCK_MARKER, END_MARKER].flatMap((marker) =>
  Array.from({ length: 8 }, (_, shift) => {
    const shiftedMarker = Buffer.from(
      (marker << BigInt(8 - shift)).toString(16).padStart(2 * MAX_MARKER_BYTES, '0'),
      'hex',
    );
    return { marker, shift, middleBytes: shiftedMarker.subarray(1, 6) };
  }),
);

/** Reads `count` bits from `bytes`, starting at `bitOffset`. Bytes past the end are read as zero. */
export function readBits(bytes: Uint8Array, bitOffset: number, count: number): bigint {
  const start = Math.floor(bitOffset / 8);
  const end = Math.ceil((bitOffset + count) / 8);
  let bits = 0n;
  for (let offset = start; offset < end; offset++) bits = (bits << 8n) | BigInt(bytes[offset] ?? 0);
  return BigInt.asUintN(count, bits >> BigInt(8 * end - bitOffset - count));
}

function findMarkers(bytes: Buffer): Bzip2Marker[] {
  const markers: Bzip2Marker[] = [];
  for (const { marker, shift, middleBytes } of MARKER_PATTERNS) {
    for (
      let offset = bytes.indexOf(middleBytes, 1);
      offset >= 0;
      offset = bytes.indexOf(middleBytes, offset + 1)
    ) {
      const bitOffset = 8 * (offset - 1) + shift;
      if (bitOffset + MARKER_BITS <= 8 * bytes.length && readBits(bytes, bitOffset, MARKER_BITS) === marker)
        markers.push({ bitOffset, isBlockStart: marker === BLOCK_MARKER });
    }
  }
  return markers.sort((a, b) => a.bitOffset - b.bitOffset);
}

/** Finds bzip2 markers, and caches the results for the most recently scanned ranges. */
export class Bzip2MarkerFinder {
  private readonly markersByRangeStart = new Map<number, Bzip2Marker[]>();

  constructor(private readonly source: ByteSource) {}

  private scanRange(start: number): Bzip2Marker[] {
    const markers =
      this.markersByRangeStart.get(start) ??
      findMarkers(readRange(this.source, start, SCAN_BYTES + MAX_MARKER_BYTES))
        .filter(({ bitOffset }) => bitOffset < 8 * SCAN_BYTES)
        .map(({ bitOffset, isBlockStart }) => ({ bitOffset: 8 * start + bitOffset, isBlockStart }));
    this.markersByRangeStart.set(start, markers);
    if (this.markersByRangeStart.size > MAX_CACHED_RANGES)
      this.markersByRangeStart.delete(this.markersByRangeStart.keys().next().value!);
    return markers;
  }

  /** Yields the markers that start at or after the bit offset `fromBit` and before the byte offset `end`. */
  *iterateMarkers(fromBit: number, end: number = this.source.length): Generator<Bzip2Marker> {
    for (
      let start = SCAN_BYTES * Math.floor(fromBit / 8 / SCAN_BYTES);
      start < Math.min(end, this.source.length);
      start += SCAN_BYTES
    ) {
      yield* this.scanRange(start).filter(({ bitOffset }) => bitOffset >= fromBit && bitOffset < 8 * end);
    }
  }

  findNextBlock(fromBit: number, end?: number): number | undefined {
    for (const { bitOffset, isBlockStart } of this.iterateMarkers(fromBit, end))
      if (isBlockStart) return bitOffset;
    return undefined;
  }
}
