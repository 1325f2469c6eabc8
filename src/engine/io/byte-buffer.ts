import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';
import { MAX_RECORD_BYTES } from '../validation/limits';

export const EMPTY_BUFFER: Buffer = Buffer.alloc(0);

/**
 * The size up to which a buffer grows by doubling. A larger buffer allocates its full limit at once, because
 * unwritten pages use no physical memory, whereas each reallocation copies the content.
 */
const MAX_DOUBLING_BYTES = 8 * 2 ** 20;
/**
 * The maximum length that is copied byte by byte. Up to this length, a loop is faster than creating the view
 * that `set()` requires.
 */
const MAX_LOOP_COPY_BYTES = 24;

export function createRecordSizeLimitError(): InputError {
  return new InputError(
    t("A record or block exceeds the preview's size limit of {0} MiB.", MAX_RECORD_BYTES / 2 ** 20),
    {
      remedy: t('Check that the input format and the record delimiter match the file.'),
    },
  );
}

export function copyBytes(
  source: Uint8Array,
  from: number,
  length: number,
  target: Uint8Array,
  targetOffset: number,
): void {
  if (length > MAX_LOOP_COPY_BYTES)
    target.set(new Uint8Array(source.buffer, source.byteOffset + from, length), targetOffset);
  else for (let i = 0; i < length; i++) target[targetOffset + i] = source[from + i];
}

/** A growable byte buffer with a maximum size. */
export class ByteBuffer {
  readonly #limit: number;
  bytes: Buffer = EMPTY_BUFFER;
  length = 0;

  constructor(limit: number = MAX_RECORD_BYTES) {
    this.#limit = limit;
  }

  /** @internal Ensures capacity for `extraBytes` more bytes. This may replace the `bytes` array. */
  reserve(extraBytes: number): void {
    if (this.length + extraBytes > this.bytes.length) this.#grow(this.length + extraBytes);
  }

  #grow(requiredBytes: number): void {
    if (requiredBytes > this.#limit) throw createRecordSizeLimitError();
    const newArray = Buffer.allocUnsafe(
      requiredBytes > MAX_DOUBLING_BYTES ? this.#limit : Math.max(requiredBytes, 2 * this.bytes.length, 64),
    );
    this.bytes.copy(newArray, 0, 0, this.length);
    this.bytes = newArray;
  }

  /** @internal */
  append(source: Uint8Array, from = 0, length: number = source.length - from): void {
    this.reserve(length);
    copyBytes(source, from, length, this.bytes, this.length);
    this.length += length;
  }

  /** @internal */
  appendByte(byte: number): void {
    this.reserve(1);
    this.bytes[this.length++] = byte;
  }

  /** @internal */
  appendString(text: string): void {
    this.reserve(text.length < 1024 ? 3 * text.length : Buffer.byteLength(text));
    const { bytes, length } = this;
    let copiedCount = 0;
    // For short ASCII text, a loop is faster than `Buffer.write()`.
    for (
      ;
      copiedCount < text.length && text.length <= MAX_LOOP_COPY_BYTES && text.charCodeAt(copiedCount) < 0x80;
      copiedCount++
    )
      bytes[length + copiedCount] = text.charCodeAt(copiedCount);
    this.length += copiedCount === text.length ? copiedCount : bytes.write(text, length);
  }

  /** Returns a view of the content, which is valid until the buffer is modified. */
  view(): Buffer {
    return this.bytes.subarray(0, this.length);
  }
}
