import { t } from '@vscode/l10n';
import type { ByteRange } from '../../common/data/records';
import { createCorruptFileError } from '../../common/errors';
import type { PendingThreadResult } from '../conf/configuration';
import type { CompressedBzip2Block } from '../io/compressed-block';
import { type FSDataInputStream, readRange } from '../io/fs-data-input-stream';
import { ChunkedStream, type StreamMark } from '../io/input-stream';
import { decodeBlock, decodeFirstBlock, MAX_COMPRESSED_BLOCK_BYTES } from './bzip2-block';
import { BLOCK_MARKER, END_MARKER, MARKER_BITS, Bzip2MarkerFinder, readBits } from './bzip2-markers';
import type { CodecContext } from './codec';

/** A block that starts before this byte offset always belongs to the first split. */
const MIN_LATER_SPLIT_OFFSET = 5;
/**
 * The maximum number of markers to try as a block's end. A marker's bit pattern can occur by chance inside a
 * block, so the nearest marker may not be the block's end.
 */
const MAX_END_CANDIDATES = 3;
const MIN_PARALLEL_DECODE_BITS = 8 * 16_384;

export interface Bzip2Split {
  start: number;
  end: number;
  readSize: number;
  usesExactReads: boolean;
}

/**
 * Decodes the bzip2 blocks that start in `split`, followed by the later blocks. Without `split`, decodes all
 * blocks in the file.
 */
export class Bzip2Stream extends ChunkedStream {
  readonly isCompressed = true;
  readonly readSize: number;
  readonly mark?: (unreadBytes: number) => StreamMark;
  isPastEnd = false;
  private readonly finder: Bzip2MarkerFinder;
  private readonly pendingDecodes = new Map<number, PendingThreadResult<Uint8Array | undefined>>();
  private nextBlockBit?: number;
  private blockStartBit = -1;
  private blockEndBit = 0;
  private readonly firstBlockBit?: number;

  constructor(
    private readonly file: FSDataInputStream,
    private readonly context: CodecContext,
    private readonly split?: Bzip2Split,
  ) {
    super();
    this.readSize = split?.readSize ?? 0;
    this.finder = new Bzip2MarkerFinder(file.source);
    const start = split?.start ?? 0;
    this.firstBlockBit =
      start === 0
        ? this.finder.findNextBlock(0)
        : this.finder.findNextBlock(8 * Math.max(start, MIN_LATER_SPLIT_OFFSET), split?.end);
    this.nextBlockBit = this.firstBlockBit;
    if (!split?.usesExactReads)
      this.mark = (unreadBytes): StreamMark => [this.blockStartBit, this.offset - unreadBytes];
  }

  override read(buffer: Uint8Array, offset: number, length: number): number {
    if (!this.ensureChunk()) {
      this.isPastEnd = true;
      return -1;
    }
    // Hadoop signals the start of each new block with a one-byte read.
    const isNewBlock = this.offset === 0 && !this.isInFirstBlock();
    if (isNewBlock && this.split && this.blockStartBit >= 8 * this.split.end) this.isPastEnd = true;
    return super.read(buffer, offset, isNewBlock ? 1 : length);
  }

  /**
   * Returns the position that Hadoop reports, capped at the split's end until the stream has read past that
   * end.
   */
  getFilePosition(): number {
    const end = this.split?.end ?? Infinity;
    if (this.isPastEnd) return end + 1;
    return this.isInFirstBlock() ? 0 : Math.min(end, Math.floor(this.blockStartBit / 8) + 1);
  }

  getBlockRange(): ByteRange | undefined {
    return {
      path: this.context.path ?? '',
      start: Math.floor(this.blockStartBit / 8),
      end: Math.ceil(this.blockEndBit / 8),
      kind: 'block',
    };
  }

  reset([blockStartBit, offset]: StreamMark): void {
    if (blockStartBit < 0) return;
    this.nextBlockBit = blockStartBit;
    this.chunk = this.readNextChunk()!;
    this.offset = offset;
  }

  close(): void {
    for (const pendingDecode of this.pendingDecodes.values()) pendingDecode.discard();
    this.file.close();
  }

  private isInFirstBlock(): boolean {
    return (this.split?.start ?? 0) === 0 && this.blockStartBit <= (this.firstBlockBit ?? 0);
  }

  protected readNextChunk(): Uint8Array | undefined {
    const startBit = this.nextBlockBit;
    if (startBit === undefined) return undefined;
    for (const endBit of this.iterateEndCandidates(startBit)) {
      const decodedBytes = this.decodeRange(startBit, endBit);
      if (!decodedBytes) continue;
      [this.blockStartBit, this.blockEndBit] = [startBit, endBit];
      this.nextBlockBit = this.finder.findNextBlock(endBit);
      return decodedBytes;
    }
    throw createCorruptFileError(t('A bzip2 block is corrupt or truncated.'), {
      offset: Math.floor(startBit / 8),
      hadoop: 'IOException',
    });
  }

  private decodeRange(startBit: number, endBit: number): Uint8Array | undefined {
    const pendingDecode = this.pendingDecodes.get(startBit);
    this.pendingDecodes.delete(startBit);
    if (pendingDecode) return pendingDecode.wait();
    // Do not decode ahead at the first block, because the caller may read no further.
    if (this.blockStartBit < 0) return decodeFirstBlock(this.readCompressedBlock(startBit, endBit));
    if (endBit - startBit > MIN_PARALLEL_DECODE_BITS) this.decodeAhead(endBit);
    return decodeBlock(this.readCompressedBlock(startBit, endBit));
  }

  /**
   * Submits the first and third blocks after `fromBit` to another thread, so that the two threads decode
   * alternate blocks.
   */
  private decodeAhead(fromBit: number): void {
    const { decodeAhead } = this.context.conf.environment;
    for (let blockIndex = 0, from = fromBit; decodeAhead && blockIndex < 3; blockIndex++) {
      const startBit = this.finder.findNextBlock(
        from,
        Math.min(this.split?.end ?? Infinity, from / 8 + MAX_COMPRESSED_BLOCK_BYTES),
      );
      const [endBit] = startBit === undefined ? [] : this.iterateEndCandidates(startBit);
      if (startBit === undefined || endBit === undefined) return;
      if (blockIndex !== 1 && !this.pendingDecodes.has(startBit))
        this.pendingDecodes.set(startBit, decodeAhead(this.readCompressedBlock(startBit, endBit)));
      from = endBit;
    }
  }

  private readCompressedBlock(startBit: number, endBit: number): CompressedBzip2Block {
    const start = Math.floor(startBit / 8);
    return {
      bytes: readRange(this.file.source, start, Math.ceil(endBit / 8) - start),
      shift: startBit % 8,
      bitLength: endBit - startBit,
    };
  }

  /**
   * Yields the bit offsets at which the block may end: the following markers, then any partial marker at the
   * end of a truncated file.
   */
  private *iterateEndCandidates(startBit: number): Generator<number> {
    const { source } = this.file;
    const limit = Math.floor(startBit / 8) + MAX_COMPRESSED_BLOCK_BYTES;
    let candidateCount = 0;
    for (const marker of this.finder.iterateMarkers(startBit + MARKER_BITS, limit)) {
      yield marker.bitOffset;
      if (++candidateCount === MAX_END_CANDIDATES) return;
    }
    if (source.length > limit) return;
    const tail = readRange(source, source.length - 6, 6);
    for (
      let remainingBits = MARKER_BITS - 1;
      remainingBits >= 0 && 8 * source.length - remainingBits > startBit;
      remainingBits--
    ) {
      const partialMarker = readBits(tail, MARKER_BITS - remainingBits, remainingBits);
      if (
        [END_MARKER, BLOCK_MARKER].some(
          (marker) => marker >> BigInt(MARKER_BITS - remainingBits) === partialMarker,
        )
      )
        yield 8 * source.length - remainingBits;
    }
  }
}
