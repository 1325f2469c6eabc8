// Models the backing array of a Java Text or BytesWritable. Java reuses the array between records without
// clearing it, so `getBytes()` contains stale bytes past `getLength()`. The growth policy is that of Hadoop
// 3.4.
import { copyBytes, EMPTY_BUFFER } from './byte-buffer';

export abstract class BackingArray {
  /** The array that Java's `getBytes()` returns. */
  bytes: Buffer = EMPTY_BUFFER;
  length = 0;

  /** Returns the new capacity of an array that is smaller than `requiredBytes`. */
  protected abstract getGrownCapacity(requiredBytes: number): number;

  set(source: Uint8Array, from = 0, length: number = source.length - from): void {
    this.length = 0;
    this.append(source, from, length);
  }

  append(source: Uint8Array, from: number, length: number): void {
    const requiredBytes = this.length + length;
    if (requiredBytes > this.bytes.length) {
      const newArray = Buffer.alloc(this.getGrownCapacity(requiredBytes));
      this.bytes.copy(newArray, 0, 0, this.length);
      this.bytes = newArray;
    }
    copyBytes(source, from, length, this.bytes, this.length);
    this.length = requiredBytes;
  }

  get content(): Buffer {
    return this.bytes.subarray(0, this.length);
  }
}

export class TextBackingArray extends BackingArray {
  protected getGrownCapacity(requiredBytes: number): number {
    return Math.max(requiredBytes, Math.floor(1.5 * this.bytes.length));
  }

  /**
   * Models `Text.set(String)`, which reuses the encoder's buffer. That buffer starts at 1.1 bytes per
   * character.
   */
  setString(text: string): void {
    const encodedBytes = Buffer.from(text);
    let capacity = Math.trunc(Math.fround(Math.fround(text.length) * Math.fround(1.1)));
    while (capacity < encodedBytes.length) capacity = 2 * capacity + 1;
    this.bytes = Buffer.alloc(capacity);
    this.set(encodedBytes);
  }
}

export class BytesArray extends BackingArray {
  protected getGrownCapacity(requiredBytes: number): number {
    return Math.floor(1.5 * requiredBytes);
  }
}
