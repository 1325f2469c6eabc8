import { t } from '@vscode/l10n';
import { createCorruptFileError, InputError } from '../../common/errors';
import type { Configuration } from '../conf/configuration';
import { type ByteBuffer, EMPTY_BUFFER } from '../io/byte-buffer';
import { Checkpoints } from '../io/checkpoints';
import type { FSDataInputStream } from '../io/fs-data-input-stream';
import type { InputStream, StreamMark } from '../io/input-stream';
import type { CodecContext } from './codec';
import { type Inflater, NativeInflater, PortableInflater, type DeflateWrapper } from './inflaters';
import { tryInflateShortZlib } from './short-zlib';

interface InflateCheckpoint {
  filePosition: number;
  inflater: PortableInflater;
}

const DEFAULT_READ_BYTES = 64 * 1024;
/** Each checkpoint uses about 40 KB of memory. */
const MAX_CHECKPOINTS = 256;
const INITIAL_CHECKPOINT_SPACING_BYTES = 2 ** 20;

/**
 * The checkpoints of the file in which each job last seeked. They are retained as long as the job's
 * Configuration.
 */
const checkpointCache = new WeakMap<
  Configuration,
  { path?: string; checkpoints: Checkpoints<InflateCheckpoint> }
>();

/** Decompresses concatenated gzip or zlib members. */
export class InflateStream implements InputStream {
  private inflater: Inflater;
  private input: Buffer = EMPTY_BUFFER;
  private inputOffset = 0;
  private outputPosition = 0;
  private checkpoints?: Checkpoints<InflateCheckpoint>;

  constructor(
    private readonly file: FSDataInputStream,
    private readonly wrapper: DeflateWrapper,
    private readonly context: CodecContext,
  ) {
    // Node's zlib continues into the next member, whereas Hadoop's read ends at the member boundary.
    const nativeInflater = context.exactReadSize ? undefined : NativeInflater.acquire(wrapper);
    this.inflater = nativeInflater ?? new PortableInflater(wrapper);
  }

  read(buffer: Uint8Array, offset: number, length: number): number {
    for (;;) {
      const { inflater } = this;
      if (inflater.error !== undefined) {
        if (inflater instanceof PortableInflater) throw this.createCorruptionError(inflater.error);
        this.reset([this.outputPosition]);
        continue;
      }
      inflater.inflate(this.input, this.inputOffset, this.input.length, buffer, offset, length);
      this.inputOffset += inflater.consumedBytes;
      this.outputPosition += inflater.producedBytes;
      if (inflater.producedBytes > 0) {
        if (
          inflater instanceof PortableInflater &&
          inflater.error === undefined &&
          this.checkpoints?.needsCheckpoint(this.outputPosition)
        ) {
          this.checkpoints.add(this.outputPosition, {
            filePosition: this.getFilePosition(),
            inflater: inflater.clone(),
          });
        }
        return inflater.producedBytes;
      }
      if (inflater.error !== undefined || inflater.consumedBytes > 0) continue;
      if (this.inputOffset < this.input.length) inflater.reset();
      else if (!this.fillInput()) return this.handleEndOfInput();
    }
  }

  mark(unreadBytes: number): StreamMark {
    return [this.outputPosition - unreadBytes];
  }

  /**
   * Decodes from the nearest checkpoint up to the uncompressed position `target`, and adds checkpoints while
   * decoding.
   */
  reset([target]: StreamMark): void {
    const { conf, path } = this.context;
    if (path === undefined || checkpointCache.get(conf)?.path !== path)
      checkpointCache.set(conf, {
        path,
        checkpoints: new Checkpoints(INITIAL_CHECKPOINT_SPACING_BYTES, MAX_CHECKPOINTS),
      });
    this.checkpoints = checkpointCache.get(conf)!.checkpoints;
    const checkpoint = this.checkpoints.findAtOrBefore(target);
    this.releaseInflater();
    this.inflater = checkpoint?.value.inflater.clone() ?? this.inflater;
    this.outputPosition = checkpoint?.position ?? 0;
    this.file.seek(checkpoint?.value.filePosition ?? 0);
    this.input = EMPTY_BUFFER;
    this.inputOffset = 0;
    const discardBuffer = Buffer.allocUnsafe(DEFAULT_READ_BYTES);
    while (
      this.outputPosition < target &&
      this.read(discardBuffer, 0, Math.min(DEFAULT_READ_BYTES, target - this.outputPosition)) > 0
    );
  }

  close(): void {
    this.releaseInflater();
    this.file.close();
  }

  private releaseInflater(): void {
    if (this.inflater instanceof NativeInflater) this.inflater.release();
    this.inflater = new PortableInflater(this.wrapper);
  }

  private getFilePosition(): number {
    return this.file.getPos() - (this.input.length - this.inputOffset);
  }

  private fillInput(): boolean {
    const readSize = this.context.exactReadSize ?? this.file.source.maxReadBytes ?? DEFAULT_READ_BYTES;
    this.input = this.file.readView(Math.min(readSize, this.file.available()));
    this.inputOffset = 0;
    return this.input.length > 0;
  }

  private handleEndOfInput(): number {
    if (this.inflater.isAtMemberEnd()) return -1;
    throw createCorruptFileError(t('The {0} data is truncated.', this.wrapper), {
      offset: this.getFilePosition(),
      hadoop: 'EOFException: Unexpected end of input stream',
    });
  }

  private createCorruptionError(cause: string): InputError {
    const details = { offset: this.getFilePosition(), hadoop: 'IOException' };
    // A SequenceFile value has no `path`, so a wrong file suffix cannot be the cause.
    if (cause !== 'incorrect header check' || this.context.path === undefined)
      return createCorruptFileError(t('The {0} data is corrupt: {1}.', this.wrapper, cause), details);
    if (this.outputPosition > 0)
      return createCorruptFileError(
        t('The file has trailing non-{0} bytes after the last compressed member.', this.wrapper),
        details,
      );
    return new InputError(t('The data is not in {0} format.', this.wrapper), {
      ...details,
      offset: 0,
      remedy: t('Restore the file from its source, or exclude it from the input.'),
    });
  }
}

/**
 * Decodes a small value into `out` with one call to the kernel or Node's zlib. Returns false if the value is
 * malformed or the native inflater is unavailable.
 */
export function tryInflateValue(
  wrapper: DeflateWrapper,
  input: Buffer,
  from: number,
  to: number,
  out: ByteBuffer,
): boolean {
  if (wrapper !== 'gzip' && tryInflateShortZlib(input, from, to, out)) return true;
  const inflater = NativeInflater.acquire(wrapper);
  if (!inflater) return false;
  try {
    for (
      let inputOffset = from, availableBytes = 0;
      inflater.error === undefined;
      inputOffset += inflater.consumedBytes
    ) {
      out.reserve(Math.max(256, availableBytes));
      availableBytes = Math.min(out.bytes.length - out.length, 2 ** 23);
      inflater.inflate(input, inputOffset, to, out.bytes, out.length, availableBytes, true);
      out.length += inflater.producedBytes;
      if (inflater.producedBytes < availableBytes)
        return inflater.error === undefined && inputOffset + inflater.consumedBytes === to;
    }
    return false;
  } finally {
    inflater.release();
  }
}
