import { ByteBuffer } from './byte-buffer';
import type { Long } from './data-input';

const FLOAT_VIEW = new DataView(new ArrayBuffer(8));

/** Java's DataOutput, writing to an in-memory buffer. */
export class DataOutput extends ByteBuffer {
  write(source: Uint8Array, offset = 0, length: number = source.length - offset): void {
    this.append(source, offset, length);
  }

  writeByte(value: number): void {
    this.appendByte(value);
  }

  writeBoolean(value: boolean): void {
    this.appendByte(value ? 1 : 0);
  }

  writeShort(value: number): void {
    this.appendByte(value >> 8);
    this.appendByte(value);
  }

  writeInt(value: number): void {
    this.reserve(4);
    const { bytes } = this;
    for (let shift = 24; shift >= 0; shift -= 8) bytes[this.length++] = value >> shift;
  }

  writeLong(value: Long): void {
    const isBigInt = typeof value === 'bigint';
    this.writeInt(isBigInt ? Number(BigInt.asIntN(32, value >> 32n)) : Math.floor(value / 2 ** 32));
    this.writeInt(isBigInt ? Number(BigInt.asIntN(32, value)) : value);
  }

  writeFloat(value: number): void {
    FLOAT_VIEW.setFloat32(0, value);
    this.writeInt(FLOAT_VIEW.getInt32(0));
  }

  writeDouble(value: number): void {
    FLOAT_VIEW.setFloat64(0, value);
    this.writeInt(FLOAT_VIEW.getInt32(0));
    this.writeInt(FLOAT_VIEW.getInt32(4));
  }

  writeUTF(text: string): void {
    const start = this.length;
    this.writeShort(0);
    this.reserve(3 * Math.min(text.length, 2 ** 16));
    const { bytes } = this;
    let offset = this.length;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code > 0 && code < 0x80) {
        bytes[offset++] = code;
        continue;
      }
      if (code >= 0x800) bytes[offset++] = 0xe0 | (code >> 12);
      bytes[offset++] = code >= 0x800 ? 0x80 | ((code >> 6) & 0x3f) : 0xc0 | (code >> 6);
      bytes[offset++] = 0x80 | (code & 0x3f);
    }
    // Throws if the encoded length exceeds 65535 bytes, as Java does.
    bytes.writeUInt16BE(offset - start - 2, start);
    this.length = offset;
  }

  writeVLong(value: Long): void {
    if (value >= -112 && value <= 127) return this.appendByte(Number(value));
    const magnitude: number[] = [];
    for (let remainder = value < 0 ? ~BigInt(value) : BigInt(value); remainder > 0n; remainder >>= 8n)
      magnitude.unshift(Number(remainder & 255n));
    this.appendByte((value < 0 ? -120 : -112) - magnitude.length);
    for (const byte of magnitude) this.appendByte(byte);
  }

  writeVInt(value: number): void {
    this.writeVLong(value);
  }
}
