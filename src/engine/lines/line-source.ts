import { t } from '@vscode/l10n';
import type { ByteRange } from '../../common/data/records';
import { InputError } from '../../common/errors';
import { Bzip2Stream } from '../codecs/bzip2-stream';
import type { CompressionCodec } from '../codecs/codec';
import { BZIP2, createCodecContext } from '../codecs/registry';
import { getBufferSize } from '../conf/configuration';
import { type FSDataInputStream, readRange } from '../io/fs-data-input-stream';
import type { InputStream, StreamMark } from '../io/input-stream';
import type { TaskAttemptContext } from '../mapreduce/context';
import type { FileSplit } from '../mapreduce/split';
import { WINDOW_BYTES } from './scanner';
import type { SplitStream } from './split-line-reader';

/**
 * The bytes of a split, as input for the line reader. Only this interface's implementations distinguish
 * uncompressed, compressed and bzip2 files.
 */
export interface LineSource extends SplitStream {
  readonly isCompressed: boolean;
  /** The maximum number of bytes per read. */
  readonly readSize: number;
  /** Returns the position that Hadoop compares with the split's end, given the reader's position `pos`. */
  getFilePosition(pos: number): number;
  /** Reads bytes of an uncompressed file without changing the reader's position. */
  peek?(start: number, length: number): Buffer;
  readonly fileLength?: number;
  getBlockRange?(): ByteRange | undefined;
  /** Returns whether data remains that no other split can read. Called after the last record. */
  hasUnreadData?(unreadBytes: number): boolean;
}

class UncompressedLineSource implements LineSource {
  readonly isCompressed = false;
  isPastEnd = false;

  constructor(
    private readonly file: FSDataInputStream,
    private readonly start: number,
    private readonly end: number,
    readonly readSize: number,
    private readonly bufferSize: number,
  ) {
    file.seek(start);
  }

  read(buffer: Uint8Array, offset: number): number {
    const position = this.file.getPos();
    const isInsideSplit = position < this.end;
    const length = isInsideSplit
      ? Math.min(this.readSize - ((position - this.start) % this.readSize), this.end - position)
      : this.bufferSize;
    const count = this.file.read(buffer, offset, length);
    if (!isInsideSplit && count > 0) this.isPastEnd = true;
    return count;
  }

  getFilePosition(pos: number): number {
    return pos;
  }

  get fileLength(): number {
    return this.file.source.length;
  }

  peek(start: number, length: number): Buffer {
    try {
      return readRange(this.file.source, start, length);
    } catch (error) {
      // The job does not read these bytes, so a read error must not fail the split.
      if (error instanceof InputError) return Buffer.alloc(0);
      throw error;
    }
  }

  mark(unreadBytes: number): StreamMark {
    return [this.file.getPos() - unreadBytes];
  }

  reset([position]: StreamMark): void {
    this.file.seek(position);
  }

  close(): void {
    this.file.close();
  }
}

class UnsplittableLineSource implements LineSource {
  readonly isCompressed = true;
  readonly isPastEnd = false;
  readonly mark: InputStream['mark'];
  readonly reset: InputStream['reset'];

  constructor(
    private readonly file: FSDataInputStream,
    private readonly stream: InputStream,
    readonly readSize: number,
    usesExactReads: boolean,
  ) {
    // A resumed stream has different buffer boundaries, so exact reads cannot use marks.
    this.mark = usesExactReads ? undefined : stream.mark?.bind(stream);
    this.reset = stream.reset?.bind(stream);
  }

  read(buffer: Uint8Array, offset: number, length: number): number {
    return this.stream.read(buffer, offset, length);
  }

  getFilePosition(): number {
    return this.file.getPos();
  }

  hasUnreadData(unreadBytes: number): boolean {
    if (unreadBytes > 0) return true;
    try {
      return this.stream.read(new Uint8Array(1), 0, 1) > 0;
    } catch (error) {
      // Hadoop never reads the bytes after the last record, so the corruption does not fail the job.
      if (error instanceof InputError) return true;
      throw error;
    }
  }

  close(): void {
    this.stream.close();
  }
}

function createUnseekableError(codec: CompressionCodec): InputError {
  return new InputError(
    t('This split starts inside a {0} file, which can only be read from its beginning.', codec.name),
    {
      remedy: t('Use an input format that does not split compressed files, or decompress the file.'),
      hadoop: 'IOException: Cannot seek in compressed stream',
    },
  );
}

/**
 * Opens `split` for line reading. If `requiresExactReads` is true, reads end at the same offsets as Hadoop's.
 * Otherwise the reads are larger, which is faster and produces the same lines.
 */
export function openLineSource(
  split: FileSplit,
  context: TaskAttemptContext,
  requiresExactReads: boolean,
  codec: CompressionCodec | undefined,
): LineSource {
  const conf = context.getConfiguration();
  const path = split.getPath();
  const start = split.getStart();
  const end = start + split.getLength();
  const bufferSize = getBufferSize(conf);
  const readSize = requiresExactReads ? bufferSize : Math.max(bufferSize, WINDOW_BYTES);
  if (codec && codec !== BZIP2 && start !== 0) throw createUnseekableError(codec);

  const file = path.getFileSystem(conf).open(path);
  if (!codec) return new UncompressedLineSource(file, start, end, readSize, bufferSize);
  if (codec === BZIP2)
    return new Bzip2Stream(file, createCodecContext(context, path), {
      start,
      end,
      readSize,
      usesExactReads: requiresExactReads,
    });
  // If the split ends before the end of the file, the codec's read-ahead determines the last record.
  const usesExactReads = requiresExactReads || end < file.source.length;
  const stream = codec.createInputStream(
    file,
    createCodecContext(context, path, usesExactReads ? bufferSize : undefined),
  );
  return new UnsplittableLineSource(file, stream, usesExactReads ? bufferSize : readSize, usesExactReads);
}
