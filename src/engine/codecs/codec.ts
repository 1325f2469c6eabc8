import type { DataDropCause } from '../../common/data/findings';
import type { Conf } from '../../common/data/job';
import { InputError } from '../../common/errors';
import { type Configuration, createDetachedConfiguration } from '../conf/configuration';
import type { ByteBuffer } from '../io/byte-buffer';
import { createMemorySource, FSDataInputStream } from '../io/fs-data-input-stream';
import type { InputStream } from '../io/input-stream';

export interface CodecContext {
  conf: Configuration;
  /** The file's path, used as the key of checkpoints that later readers of the same file reuse. */
  path?: string;
  /**
   * The number of compressed bytes per read, to match Hadoop's reads. Undefined if the read boundaries do not
   * affect the records.
   */
  exactReadSize?: number;
  /**
   * Called when the stream ends at `offset`, before the end of the file, without an error, as Hadoop's stream
   * does.
   */
  onDataDropped(offset: number, cause: DataDropCause): void;
}

export interface CompressionCodec {
  name: string;
  suffix: string;
  /** The codec's Java class names. The first is written to SequenceFile headers. */
  classNames: string[];
  /** @internal */
  createInputStream(file: FSDataInputStream, context: CodecContext): InputStream;
  /**
   * A fast path for small SequenceFile values. If this method returns false, the caller falls back to
   * `createInputStream()`, which reports any error.
   * @internal
   */
  tryDecompress?(input: Buffer, from: number, to: number, out: ByteBuffer): boolean;
}

const READ_BYTES = 64 * 1024;

/** Replaces the content of `out` with the decoded `input[from, to)`. */
export function decompress(
  codec: CompressionCodec,
  input: Buffer,
  from: number,
  to: number,
  out: ByteBuffer,
  context: CodecContext,
): void {
  out.length = 0;
  if (codec.tryDecompress?.(input, from, to, out)) return;
  out.length = 0;
  readToEnd(
    codec.createInputStream(new FSDataInputStream(createMemorySource(input.subarray(from, to))), context),
    out,
  );
}

/**
 * Decodes up to `maxBytes` from `head`, the first bytes of a file. Returns the content and whether the stream
 * has ended.
 */
export function decodeHead(
  codec: CompressionCodec,
  head: Buffer,
  maxBytes: number,
  conf: Conf = {},
): { content: Buffer; hasEnded: boolean } {
  const content = Buffer.alloc(maxBytes);
  const context = { conf: createDetachedConfiguration(conf), onDataDropped: (): void => undefined };
  let stream: InputStream | undefined;
  let length = 0;
  let hasEnded = false;
  try {
    stream = codec.createInputStream(new FSDataInputStream(createMemorySource(head)), context);
    while (length < maxBytes && !hasEnded) {
      const count = stream.read(content, length, maxBytes - length);
      hasEnded = count <= 0;
      length += Math.max(0, count);
    }
  } catch (error) {
    // `head` may end in mid-stream. The record reader reports real corruption.
    if (!(error instanceof InputError)) throw error;
  } finally {
    stream?.close();
  }
  return { content: content.subarray(0, length), hasEnded };
}

/** Appends the rest of `stream` to `out`, and closes `stream`. */
export function readToEnd(stream: InputStream, out: ByteBuffer): void {
  try {
    for (let count = 0; count >= 0; count = stream.read(out.bytes, out.length, READ_BYTES)) {
      out.length += count;
      out.reserve(READ_BYTES);
    }
  } finally {
    stream.close();
  }
}
