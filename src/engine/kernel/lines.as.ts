// Finds and packs lines.

export const TAB: u8 = 9;
export const LF: u8 = 10;
export const CR: u8 = 13;

/**
 * Returns a mask with one bit for each of the 16 bytes at `address`, set if the byte ends a line: an LF, or a
 * CR that no LF follows.
 */
@inline
function getLineEndMask16(address: usize): u64 {
  const bytes = v128.load(address);
  const lf = i8x16.splat(LF);
  const loneCr = v128.andnot(i8x16.eq(bytes, i8x16.splat(CR)), i8x16.eq(v128.load(address, 1), lf));
  return <u64>(<u32>i8x16.bitmask(v128.or(i8x16.eq(bytes, lf), loneCr)));
}

@inline
function getLineEndMask64(address: usize, to: usize): u64 {
  const bits = getLineEndMask16(address) | (getLineEndMask16(address + 16) << 16) | (getLineEndMask16(address + 32) << 32) | (getLineEndMask16(address + 48) << 48);
  if (to - address > 64) return bits;
  // Whether a CR in the last byte ends a line depends on the next byte, which has not been read yet.
  const resolvedBytes = <u64>(to - address) - <u64>(load<u8>(to - 1) == CR);
  return resolvedBytes == 64 ? bits : bits & (((<u64>1) << resolvedBytes) - 1);
}

/**
 * Writes the address after each line terminator to `out`, and returns the line count. A CR in the last byte
 * is not counted as a terminator.
 */
export function indexLines(from: usize, to: usize, out: usize): u32 {
  let writeAddress = out;
  for (let address = from; address < to; address += 64) {
    let bits = getLineEndMask64(address, to);
    const end = writeAddress + 4 * <usize>popcnt(bits);
    // Two addresses are always written, even for fewer line ends, because a branch on the count would often
    // be mispredicted.
    store<u32>(writeAddress, <u32>(address + <usize>ctz(bits) + 1));
    bits &= bits - 1;
    store<u32>(writeAddress, <u32>(address + <usize>ctz(bits) + 1), 4);
    for (writeAddress += 8; writeAddress < end; writeAddress += 4) {
      bits &= bits - 1;
      store<u32>(writeAddress, <u32>(address + <usize>ctz(bits) + 1));
    }
    writeAddress = end;
  }
  return <u32>((writeAddress - out) >> 2);
}

/** Returns the same count as `indexLines`, but writes only the last address to `out`. */
export function countLines(from: usize, to: usize, out: usize): u32 {
  let count: u32 = 0;
  let lastLineEnd = from;
  for (let address = from; address < to; address += 64) {
    const bits = getLineEndMask64(address, to);
    count += <u32>popcnt(bits);
    lastLineEnd = select<usize>(address + 64 - <usize>clz(bits), lastLineEnd, bits != 0);
  }
  store<u32>(out, <u32>lastLineEnd);
  return count;
}

@inline
function getCandidateMask16(address: usize, lastIndex: usize, firstByte: v128, lastByte: v128): u64 {
  return <u64>(<u32>i8x16.bitmask(v128.and(i8x16.eq(v128.load(address), firstByte), i8x16.eq(v128.load(address + lastIndex), lastByte))));
}

/**
 * Writes the address after each complete delimiter to `out`, from left to right and without overlaps. Returns
 * the delimiter count.
 */
export function indexDelimiters(from: usize, to: usize, out: usize, delimiter: usize, length: usize): u32 {
  const lastIndex = length - 1;
  const firstByte = i8x16.splat(load<u8>(delimiter));
  const lastByte = i8x16.splat(load<u8>(delimiter + lastIndex));
  let writeAddress = out;
  let previousMatchEnd = from;
  for (let address = from; address + lastIndex < to; address += 64) {
    let bits = getCandidateMask16(address, lastIndex, firstByte, lastByte) | (getCandidateMask16(address + 16, lastIndex, firstByte, lastByte) << 16);
    bits |= (getCandidateMask16(address + 32, lastIndex, firstByte, lastByte) << 32) | (getCandidateMask16(address + 48, lastIndex, firstByte, lastByte) << 48);
    for (; bits != 0; bits &= bits - 1) {
      const start = address + <usize>ctz(bits);
      if (start < previousMatchEnd || start + lastIndex >= to) continue;
      let i: usize = 1;
      while (i < lastIndex && load<u8>(start + i) == load<u8>(delimiter + i)) i++;
      if (i < lastIndex) continue;
      previousMatchEnd = start + length;
      store<u32>(writeAddress, <u32>previousMatchEnd);
      writeAddress += 4;
    }
  }
  return <u32>((writeAddress - out) >> 2);
}

@inline
export function getContentEnd(start: usize, end: usize, delimiterLength: usize): usize {
  const endsWithCrlf = end - start > 1 && load<u16>(end - 2) == ((<u16>LF) << 8) + CR;
  return end - (delimiterLength > 0 ? delimiterLength : 1 + <usize>endsWithCrlf);
}

/**
 * Returns the eight decimal digits of `value`, which must be less than 10^8. Each digit is one byte from 0 to
 * 9, with the first digit in the lowest byte.
 */
@inline
function toEightDigits(value: u32): u64 {
  const fourDigitGroups = <u64>(value / 10000) | ((<u64>(value % 10000)) << 32);
  const hundreds = ((fourDigitGroups * 10486) >> 20) & 0x7f0000007f;
  const twoDigitGroups = hundreds | ((fourDigitGroups - 100 * hundreds) << 16);
  const tens = ((twoDigitGroups * 103) >> 10) & 0xf000f000f000f;
  return tens | ((twoDigitGroups - 10 * tens) << 8);
}

const ASCII_ZEROS: u64 = 0x3030303030303030;

@inline
function writeLeadingDigits(value: u32, out: usize): usize {
  const digits = toEightDigits(value);
  const leadingZeros = ctz(digits | ((<u64>1) << 56)) & 56;
  store<u64>(out, (digits | ASCII_ZEROS) >> leadingZeros);
  return out + 8 - <usize>(leadingZeros >> 3);
}

@inline
function writeEightDigits(value: u32, out: usize): usize {
  store<u64>(out, toEightDigits(value) | ASCII_ZEROS);
  return out + 8;
}

@inline
export function writeDigits(value: u64, out: usize): usize {
  if (value < 100_000_000) return writeLeadingDigits(<u32>value, out);
  const high = value / 100_000_000;
  const writeAddress = high < 100_000_000 ? writeLeadingDigits(<u32>high, out) : writeEightDigits(<u32>(high % 100_000_000), writeLeadingDigits(<u32>(high / 100_000_000), out));
  return writeEightDigits(<u32>(value - high * 100_000_000), writeAddress);
}

@inline
function copy64Bytes(from: usize, to: usize): void {
  v128.store(to, v128.load(from));
  v128.store(to, v128.load(from, 16), 16);
  v128.store(to, v128.load(from, 32), 32);
  v128.store(to, v128.load(from, 48), 48);
}

/**
 * Copies `length` bytes, plus up to 128 extra bytes. The extra copying costs less than mispredicting the end
 * of the loop.
 */
@inline
export function copyBytes(from: usize, length: usize, to: usize): void {
  let copiedBytes: usize = 0;
  do {
    copy64Bytes(from + copiedBytes, to + copiedBytes);
    copy64Bytes(from + copiedBytes + 64, to + copiedBytes + 64);
    copiedBytes += 128;
  } while (copiedBytes < length);
}

/**
 * Writes `count` indexed lines to `out` as key, TAB, value, LF, and writes the offsets of each TAB and LF to
 * `outEnds`. Returns the number of bytes written.
 *
 * If `separator` is negative, the key is the line's file offset, where `offset` is the file offset of `from`.
 * Otherwise the key is the line up to the `separator` byte. `delimiterLength` is the length of a custom
 * delimiter, or 0.
 */
export function packLines(from: usize, ends: usize, count: usize, delimiterLength: usize, offset: f64, separator: i32, out: usize, outEnds: usize): u32 {
  let start = from;
  let writeAddress = out;
  for (let lineIndex: usize = 0; lineIndex < count; lineIndex++) {
    const end = <usize>load<u32>(ends + 4 * lineIndex);
    let length = getContentEnd(start, end, delimiterLength) - start;
    let tabAddress = writeAddress;
    if (separator < 0) writeAddress = (tabAddress = writeDigits(<u64>offset + <u64>(start - from), writeAddress)) + 1;
    copyBytes(start, length, writeAddress);
    if (separator >= 0) {
      while (tabAddress < writeAddress + length && <i32>load<u8>(tabAddress) != separator) tabAddress++;
      length += <usize>(tabAddress == writeAddress + length);
    }
    writeAddress += length;
    store<u8>(tabAddress, TAB);
    store<u8>(writeAddress, LF);
    store<u32>(outEnds + 8 * lineIndex, <u32>(tabAddress - out));
    store<u32>(outEnds + 8 * lineIndex, <u32>(writeAddress++ - out), 4);
    start = end;
  }
  return <u32>(writeAddress - out);
}

@inline
function writeSerializedText(from: usize, length: usize, out: usize): usize {
  const lengthBytes = <usize>(length < 128 ? 0 : (39 - clz(<u32>length)) >> 3);
  store<u8>(out, lengthBytes == 0 ? length : 0x90 - lengthBytes);
  if (lengthBytes > 0) store<u32>(out, bswap<u32>(<u32>(length << (32 - 8 * lengthBytes))), 1);
  const writeAddress = out + 1 + lengthBytes;
  copyBytes(from, length, writeAddress);
  return writeAddress + length;
}

/** Like `packLines`, but writes each key and value in its Writable serialization. */
export function serializeLines(from: usize, ends: usize, count: usize, delimiterLength: usize, offset: f64, separator: i32, out: usize, outEnds: usize): u32 {
  let start = from;
  let writeAddress = out;
  for (let lineIndex: usize = 0; lineIndex < count; lineIndex++) {
    const end = <usize>load<u32>(ends + 4 * lineIndex);
    const contentEnd = getContentEnd(start, end, delimiterLength);
    let valueStart = start;
    if (separator < 0) {
      store<u64>(writeAddress, bswap<u64>(<u64>offset + <u64>(start - from)));
      writeAddress += 8;
    } else {
      while (valueStart < contentEnd && <i32>load<u8>(valueStart) != separator) valueStart++;
      writeAddress = writeSerializedText(start, valueStart - start, writeAddress);
      valueStart = min(valueStart + 1, contentEnd);
    }
    store<u32>(outEnds + 8 * lineIndex, <u32>(writeAddress - out));
    writeAddress = writeSerializedText(valueStart, contentEnd - valueStart, writeAddress + 1);
    store<u32>(outEnds + 8 * lineIndex, <u32>(writeAddress++ - out), 4);
    start = end;
  }
  return <u32>(writeAddress - out);
}
