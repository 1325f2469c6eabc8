import { MAX_RECORD_BYTES } from '../validation/limits';
import { copyBytes, createRecordSizeLimitError } from './byte-buffer';
import { DataInput } from './data-input';
import type { InputStream } from './input-stream';

/** Random access to a file's bytes. The engine reads files only through this interface. */
export interface ByteSource {
  readonly length: number;
  /** The maximum number of bytes that a stream should read ahead. */
  readonly maxReadBytes?: number;
  /**
   * Reads `length` bytes at `position` into `buffer`, or fewer at the end of the file. Returns the number of
   * bytes read.
   */
  read(position: number, buffer: Uint8Array, offset: number, length: number): number;
  /**
   * Prefetches the upcoming reads of a remote file. `groups` are read in order, and the ranges of one group
   * concurrently. If `kind` is `speculative`, `groups` lists only the ranges that are safe to fetch early,
   * and applies until the next `speculative` call.
   */
  prefetchRanges?(groups: Iterable<ByteExtent[]>, kind: 'exact' | 'speculative'): void;
  close(): void;
}

export type ByteExtent = [start: number, end: number];

/**
 * Returns the maximum number of bytes to fetch in full before the column offsets are known, which saves a
 * round trip.
 */
export const getEagerFetchLimit = (readsAllColumns: boolean): number => (readsAllColumns ? 2 ** 24 : 2 ** 19);

export function createMemorySource(bytes: Uint8Array): ByteSource {
  return {
    length: bytes.length,
    read(position, buffer, offset, length): number {
      const count = Math.max(0, Math.min(length, bytes.length - position));
      copyBytes(bytes, position, count, buffer, offset);
      return count;
    },
    close(): void {},
  };
}

export function readRange(source: ByteSource, start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafeSlow(Math.max(0, Math.min(length, source.length - start)));
  return bytes.subarray(0, source.read(start, bytes, 0, bytes.length));
}

/**
 * The size of a stream's first read. Read-ahead starts small and doubles, so that short splits and long seeks
 * read few extra bytes.
 */
const INITIAL_READ_BYTES = 2048;
const MAX_READ_AHEAD_BYTES = 256 * 1024;
const MIN_DIRECT_READ_BYTES = 32 * 1024;
const MAX_UNBUFFERED_READS = 4;

/** A seekable, buffered stream over a file. */
export class FSDataInputStream extends DataInput implements InputStream {
  /** @internal */
  override readonly hasStableBuffer = false;
  /** The file offset of `buffer[0]`. */
  #bufferFileOffset = 0;
  #readAheadBytes = INITIAL_READ_BYTES;
  #unbufferedReadCount = 0;
  #isClosed = false;

  /** @internal */
  constructor(
    /** @internal */
    readonly source: ByteSource,
  ) {
    super();
  }

  getPos(): number {
    return this.#bufferFileOffset + this.position;
  }

  available(): number {
    return Math.max(0, this.source.length - this.getPos());
  }

  seek(target: number): void {
    if (target < 0) throw new RangeError(`Cannot seek to ${target}`);
    if (target >= this.#bufferFileOffset && target <= this.#bufferFileOffset + this.limit) {
      this.position = target - this.#bufferFileOffset;
      return;
    }
    this.#bufferFileOffset = target;
    this.position = 0;
    this.limit = 0;
    this.#readAheadBytes = INITIAL_READ_BYTES;
  }

  /** @internal */
  protected override refill(count: number): boolean {
    // Check `available()` first, so that a corrupt length does not cause an allocation.
    if (count > this.available()) return false;
    if (count > MAX_RECORD_BYTES) throw createRecordSizeLimitError();
    const bufferedBytes = this.limit - this.position;
    const size = Math.min(
      Math.max(count, this.source.maxReadBytes ?? this.#readAheadBytes),
      this.available(),
    );
    const buffer = size > this.buffer.length ? Buffer.allocUnsafe(size) : this.buffer;
    this.buffer.copy(buffer, 0, this.position, this.limit);
    this.#bufferFileOffset += this.position;
    this.buffer = buffer;
    this.position = 0;
    this.limit =
      bufferedBytes +
      this.source.read(this.#bufferFileOffset + bufferedBytes, buffer, bufferedBytes, size - bufferedBytes);
    this.#readAheadBytes = Math.min(2 * this.#readAheadBytes, MAX_READ_AHEAD_BYTES);
    return this.limit >= count;
  }

  /** Returns the next byte, or -1 at the end of the file. */
  read(): number;
  /** Reads up to `length` bytes. Returns the number of bytes read, or -1 at the end of the file. */
  read(buffer: Uint8Array, offset?: number, length?: number): number;
  read(buffer?: Uint8Array, offset = 0, length?: number): number {
    if (!buffer) return this.position < this.limit || this.refill(1) ? this.buffer[this.position++] : -1;
    if (this.available() === 0) return -1;
    const count = Math.min(
      length ?? buffer.length - offset,
      this.available(),
      this.source.maxReadBytes ?? Infinity,
    );
    // Use the buffer only for repeated small reads.
    if (
      count < MIN_DIRECT_READ_BYTES &&
      (this.limit > 0 || ++this.#unbufferedReadCount > MAX_UNBUFFERED_READS)
    ) {
      this.readFully(buffer, offset, count);
      return count;
    }
    const bytesRead = this.source.read(this.getPos(), buffer, offset, count);
    this.seek(this.getPos() + bytesRead);
    return bytesRead;
  }

  close(): void {
    if (!this.#isClosed) this.source.close();
    this.#isClosed = true;
  }
}
