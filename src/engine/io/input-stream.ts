import { copyBytes, EMPTY_BUFFER } from './byte-buffer';

/** A saved stream position. A new stream over the same bytes can resume from it with `reset()`. */
export type StreamMark = readonly number[];

export interface InputStream {
  /** Reads up to `length` bytes. Returns the number of bytes read, or -1 at the end of the stream. */
  read(buffer: Uint8Array, offset: number, length: number): number;
  close(): void;
  /** @internal Returns the position `unreadBytes` before the end of the last read. */
  mark?(unreadBytes: number): StreamMark;
  /** @internal */
  reset?(mark: StreamMark): void;
}

/** A stream that decodes a chunk at a time. No read spans two chunks, as in Hadoop. */
export abstract class ChunkedStream implements InputStream {
  protected chunk: Uint8Array = EMPTY_BUFFER;
  protected offset = 0;

  protected abstract readNextChunk(): Uint8Array | undefined;
  abstract close(): void;

  protected ensureChunk(): boolean {
    while (this.offset === this.chunk.length) {
      const next = this.readNextChunk();
      if (!next) return false;
      this.chunk = next;
      this.offset = 0;
    }
    return true;
  }

  read(buffer: Uint8Array, offset: number, length: number): number {
    if (!this.ensureChunk()) return -1;
    const count = Math.min(length, this.chunk.length - this.offset);
    copyBytes(this.chunk, this.offset, count, buffer, offset);
    this.offset += count;
    return count;
  }
}
