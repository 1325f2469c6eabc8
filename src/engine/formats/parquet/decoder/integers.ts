// Decodes Parquet's RLE/bit-packed and delta encodings of integers. hyparquet's decoders create a bigint for
// each value and do not validate run lengths.
import { readVarInt } from 'hyparquet/src/thrift.js';
import { createCorruptionError } from '../../../rows/errors/corruption';
import { VarintReader } from '../../../rows/varint-reader';

export interface DataViewReader {
  view: DataView;
  offset: number;
}

/**
 * Reads up to 32 bits, least significant bit first. Bits past the end of `view` are 0, because writers may
 * omit a run's padding.
 */
function readBits(view: DataView, start: number, bitOffset: number, bitWidth: number): number {
  const byteOffset = start + (bitOffset >>> 3);
  const shift = bitOffset & 7;
  if (bitWidth <= 25 && byteOffset + 4 <= view.byteLength)
    return (view.getInt32(byteOffset, true) >>> shift) & ((1 << bitWidth) - 1);
  let bits = 0;
  for (
    let bitsRead = -shift, nextOffset = byteOffset;
    bitsRead < bitWidth && nextOffset < view.byteLength;
    bitsRead += 8
  ) {
    const byte = view.getUint8(nextOffset++);
    bits |= bitsRead < 0 ? byte >>> shift : byte << bitsRead;
  }
  return bitWidth === 32 ? bits : bits & ((1 << bitWidth) - 1);
}

/** Fills `out` from the RLE/bit-packed hybrid encoding. */
export function readRleHybrid(view: DataView, bitWidth: number, out: Uint8Array | Int32Array): void {
  if (bitWidth > 32) throw createCorruptionError(`RLE bit width ${bitWidth} exceeds the limit of 32`);
  const reader = { view, offset: 0 };
  for (let decodedCount = 0; decodedCount < out.length && bitWidth > 0;) {
    const header = readVarInt(reader);
    const { offset } = reader;
    const isPacked = (header & 1) === 1;
    const count = Math.min(out.length - decodedCount, (header >>> 1) * (isPacked ? 8 : 1));
    if (offset + Math.ceil(((isPacked ? count : 1) * bitWidth) / 8) > view.byteLength)
      throw new RangeError(
        `An RLE run at offset ${offset} extends past the buffer length of ${view.byteLength} bytes`,
      );
    if (isPacked)
      for (let i = 0; i < count; i++) out[decodedCount + i] = readBits(view, offset, i * bitWidth, bitWidth);
    else out.fill(readBits(view, offset, 0, bitWidth), decodedCount, decodedCount + count);
    reader.offset += isPacked ? (header >>> 1) * bitWidth : (bitWidth + 7) >> 3;
    decodedCount += count;
  }
}

/** Fills `out` from the deprecated BIT_PACKED level encoding, which stores the most significant bit first. */
export function readBitPackedLevels(view: DataView, bitWidth: number, out: Uint8Array): void {
  for (let bitOffset = 0; bitOffset < out.length * bitWidth; bitOffset++) {
    const index = Math.floor(bitOffset / bitWidth);
    out[index] = (out[index] << 1) | ((view.getUint8(bitOffset >> 3) >> (7 - (bitOffset & 7))) & 1);
  }
}

/**
 * Decodes `count` DELTA_BINARY_PACKED integers, and returns them as little-endian values of `byteWidth`
 * bytes.
 */
export function readDeltaBinaryPacked(reader: DataViewReader, count: number, byteWidth: 4 | 8): DataView {
  const { view } = reader;
  const [valuesPerBlock, miniblockCount, totalCount] = [
    readVarInt(reader),
    readVarInt(reader),
    readVarInt(reader),
  ];
  const valuesPerMiniblock = valuesPerBlock / miniblockCount;
  if (!(valuesPerMiniblock > 0 && miniblockCount > 0) || valuesPerMiniblock % 8 !== 0 || totalCount < count)
    throw createCorruptionError(
      `a DELTA_BINARY_PACKED header is invalid: block size ${valuesPerBlock}, ${miniblockCount} miniblocks, ${totalCount} values where ${count} are expected`,
    );
  const out = new DataView(new ArrayBuffer(byteWidth * count));
  const varintReader = new VarintReader().wrap(new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
  varintReader.position = reader.offset;
  varintReader.readSignedVarint();
  let { high, low } = varintReader;
  let decodedCount = 0;
  const appendValue = (): void => {
    out.setInt32(byteWidth * decodedCount, low, true);
    if (byteWidth === 8) out.setInt32(8 * decodedCount + 4, high, true);
    decodedCount++;
  };
  if (count > 0) appendValue();
  while (decodedCount < count) {
    varintReader.readSignedVarint();
    const bitWidthsOffset = varintReader.consume(miniblockCount);
    for (let miniblockIndex = 0; miniblockIndex < miniblockCount && decodedCount < count; miniblockIndex++) {
      const bitWidth = view.getUint8(bitWidthsOffset + miniblockIndex);
      if (bitWidth > 64)
        throw createCorruptionError(`miniblock bit width ${bitWidth} exceeds the limit of 64`);
      const valueCount = Math.min(valuesPerMiniblock, count - decodedCount);
      const start = varintReader.consume(Math.ceil((valueCount * bitWidth) / 8));
      for (let i = 0; i < valueCount; i++) {
        const sum =
          (low >>> 0) +
          (varintReader.low >>> 0) +
          (readBits(view, start, i * bitWidth, Math.min(bitWidth, 32)) >>> 0);
        const highBits = bitWidth > 32 ? readBits(view, start, i * bitWidth + 32, bitWidth - 32) : 0;
        high = (high + varintReader.high + highBits + Math.floor(sum / 2 ** 32)) | 0;
        low = sum | 0;
        appendValue();
      }
      varintReader.position = start + (valuesPerMiniblock * bitWidth) / 8;
    }
  }
  reader.offset = varintReader.position;
  return out;
}
