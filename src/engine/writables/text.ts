import { createScalar, type StructuredValue } from '../../common/data/value';
import { ByteBuffer, EMPTY_BUFFER } from '../io/byte-buffer';
import type { DataInput } from '../io/data-input';
import type { DataOutput } from '../io/data-output';
import { hashBytes } from './java-hash';
import { BuiltinWritable, HADOOP_IO_PACKAGE_PREFIX } from './writable';

/** Decodes `bytes[from, to)` as Java's `Text.toString()` does. */
export function decodeText(bytes: Buffer, from = 0, to: number = bytes.length): string {
  const text = bytes.toString('utf8', from, to);
  if (!text.includes('\ufffd\ufffd')) return text;
  // Java decodes an encoded surrogate to one replacement character, whereas the Encoding Standard produces
  // two or three.
  return Buffer.from(
    bytes.toString('latin1', from, to).replace(/\xed[\xa0-\xbf][\x80-\xbf]?/g, '\xff'),
    'latin1',
  ).toString();
}

/**
 * A byte sequence that is a zero-copy view of a reader's buffer. The content is copied to a private buffer
 * when modified.
 */
export abstract class BinaryComparable extends BuiltinWritable {
  /** @internal The content is `viewBuffer[viewStart, viewStart + viewLength)`. */
  viewBuffer: Buffer = EMPTY_BUFFER;
  /** @internal */
  viewStart = 0;
  /** @internal */
  viewLength = 0;
  readonly #privateBuffer = new ByteBuffer();
  /** @internal Called each time `readFields()` has set the content. */
  declare onRead?: () => void;

  /**
   * @internal Sets the content to a view of `buffer` without copying. The bytes may change at the next read
   * by the buffer's owner.
   */
  view(buffer: Buffer, start: number, length: number): void {
    this.viewBuffer = buffer;
    this.viewStart = start;
    this.viewLength = length;
  }

  getLength(): number {
    return this.viewLength;
  }

  /**
   * Returns only the content, without the unused capacity that Java includes. Valid until the next record is
   * read.
   */
  getBytes(): Uint8Array {
    return this.viewBuffer.subarray(this.viewStart, this.viewStart + this.viewLength);
  }

  copyBytes(): Uint8Array {
    return new Uint8Array(this.getBytes());
  }

  clear(): void {
    this.view(EMPTY_BUFFER, 0, 0);
  }

  set(content: string | Uint8Array | BinaryComparable, offset = 0, length?: number): void {
    this.#privateBuffer.length = 0;
    if (typeof content === 'string') this.#privateBuffer.appendString(content);
    else if (content instanceof BinaryComparable)
      this.#privateBuffer.append(content.viewBuffer, content.viewStart, content.viewLength);
    else this.#privateBuffer.append(content, offset, length);
    this.view(this.#privateBuffer.bytes, 0, this.#privateBuffer.length);
  }

  append(bytes: Uint8Array, offset = 0, length: number = bytes.length - offset): void {
    if (
      this.viewBuffer !== this.#privateBuffer.bytes ||
      this.viewStart !== 0 ||
      this.viewLength !== this.#privateBuffer.length
    )
      this.set(this);
    this.#privateBuffer.append(bytes, offset, length);
    this.view(this.#privateBuffer.bytes, 0, this.#privateBuffer.length);
  }

  hashCode(): number {
    return hashBytes(this.getBytes());
  }

  /** @internal Reads `length` bytes: as a view if `input` has a stable buffer, and otherwise as a copy. */
  protected readContent(input: DataInput, length: number): void {
    const start = input.consume(length);
    if (input.hasStableBuffer) this.view(input.buffer, start, length);
    else this.set(input.buffer, start, length);
    this.onRead?.();
  }
}

export class Text extends BinaryComparable {
  constructor(content?: string | Uint8Array | Text) {
    super();
    if (content !== undefined) this.set(content);
  }

  static readString(input: DataInput): string {
    return decodeText(input.readView(input.readVInt()));
  }

  static writeString(output: DataOutput, text: string): void {
    new Text(text).write(output);
  }

  get javaClass(): string {
    return `${HADOOP_IO_PACKAGE_PREFIX}Text`;
  }

  readFields(input: DataInput): void {
    this.readContent(input, input.readVInt());
  }

  write(output: DataOutput): void {
    output.writeVInt(this.viewLength);
    output.write(this.viewBuffer, this.viewStart, this.viewLength);
  }

  /** @internal */
  toValue(): StructuredValue {
    const text = this.toString();
    if (!text.includes('\ufffd')) return createScalar('text', text);
    return {
      type: 'text',
      text,
      bytes: this.viewBuffer.toString('latin1', this.viewStart, this.viewStart + this.viewLength),
    };
  }

  toString(): string {
    return decodeText(this.viewBuffer, this.viewStart, this.viewStart + this.viewLength);
  }
}

const HEX_DIGITS = Buffer.from('0123456789abcdef');

/**
 * Appends the bytes as space-separated hex pairs such as `01 ff`, as `BytesWritable.toString()` prints them.
 */
export function appendHex(bytes: Uint8Array, from: number, length: number, out: ByteBuffer): void {
  if (length === 0) return;
  out.reserve(3 * length);
  const target = out.bytes;
  let offset = out.length;
  for (let i = from; i < from + length; i++) {
    target[offset++] = HEX_DIGITS[bytes[i] >> 4];
    target[offset++] = HEX_DIGITS[bytes[i] & 15];
    target[offset++] = 32;
  }
  out.length = offset - 1;
}

export class BytesWritable extends BinaryComparable {
  constructor(content?: Uint8Array) {
    super();
    if (content !== undefined) this.set(content);
  }

  get javaClass(): string {
    return `${HADOOP_IO_PACKAGE_PREFIX}BytesWritable`;
  }

  readFields(input: DataInput): void {
    this.readContent(input, input.readInt());
  }

  write(output: DataOutput): void {
    output.writeInt(this.viewLength);
    output.write(this.viewBuffer, this.viewStart, this.viewLength);
  }

  /** @internal */
  toValue(): StructuredValue {
    return createScalar('bytes', this.toString());
  }

  toString(): string {
    const text = new ByteBuffer();
    appendHex(this.viewBuffer, this.viewStart, this.viewLength, text);
    return text.view().toString('latin1');
  }
}

/** The undecoded, serialized bytes of a key or value. */
export class SerializedBytes extends BytesWritable {
  override readFields(input: DataInput): void {
    this.readContent(input, input.limit - input.position);
  }
}

/**
 * The raw bytes of a Writable whose class is unknown, retained so that the value can be displayed and
 * exported unchanged.
 */
export class UnknownWritable extends SerializedBytes {
  constructor(private readonly className: string) {
    super();
  }

  override get javaClass(): string {
    return this.className;
  }

  override write(output: DataOutput): void {
    output.write(this.viewBuffer, this.viewStart, this.viewLength);
  }
}
