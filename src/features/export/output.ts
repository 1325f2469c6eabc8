import { ByteBuffer } from '../../engine/io/byte-buffer';

const WRITE_BUFFER_BYTES = 64 * 1024;

/** Writes the entire `chunk`, or throws. */
export type ChunkWriter = (chunk: Uint8Array | string) => Promise<void> | void;

/** Buffers small chunks to reduce the number of writes. */
export class BufferedOutput {
  /** Whether the reader has closed the pipe (EPIPE). Later writes are discarded. */
  isClosed = false;
  private readonly pendingBytes = new ByteBuffer();

  constructor(private readonly sendChunk: ChunkWriter) {}

  async write(chunk: Uint8Array | string): Promise<void> {
    if (chunk.length >= WRITE_BUFFER_BYTES) {
      await this.flush();
      return this.writeChunk(chunk);
    }
    if (typeof chunk === 'string') this.pendingBytes.appendString(chunk);
    else this.pendingBytes.append(chunk);
    if (this.pendingBytes.length >= WRITE_BUFFER_BYTES) await this.flush();
  }

  async flush(): Promise<void> {
    const bytes = this.pendingBytes.view();
    this.pendingBytes.length = 0;
    if (bytes.length > 0) await this.writeChunk(bytes);
  }

  private async writeChunk(chunk: Uint8Array | string): Promise<void> {
    try {
      if (!this.isClosed) await this.sendChunk(chunk);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
      this.isClosed = true;
    }
  }
}
