// Reads and writes the records of SequenceFiles.
import { copyBytes, LF, TAB, writeDigits } from './lines.as';

/**
 * Reads a VInt of up to three bytes, and returns `size << 16 | value`. Returns 0 for a longer or negative
 * VInt.
 */
@inline
function readShortVInt(address: usize): u32 {
  const firstByte = <i32>load<i8>(address);
  if (firstByte >= 0) return 0x10000 | firstByte;
  if (firstByte == -113) return 0x20000 | <u32>load<u8>(address, 1);
  return firstByte == -114 ? 0x30000 | (<u32>bswap<u16>(load<u16>(address, 1))) : 0;
}

/**
 * Writes the text of a serialized Writable of `length` bytes, and returns the end address of the output.
 * Returns 0 if the Writable's size differs from `length`. `width` is -1 for Text, 0 for NullWritable, and
 * otherwise the size of the integer in bytes.
 */
@inline
function writeField(address: usize, length: usize, width: i32, out: usize): usize {
  if (width < 0) {
    const prefix = readShortVInt(address);
    const size = <usize>(prefix & 0xffff);
    if (prefix == 0 || <usize>(prefix >> 16) + size != length) return 0;
    copyBytes(address + length - size, size, out);
    return out + size;
  }
  if (length != <usize>width) return 0;
  if (width == 0) {
    store<u64>(out, 0x296c6c756e28); // (null)
    return out + 6;
  }
  const value = bswap<i64>(load<i64>(address)) >> (64 - 8 * <i64>width);
  store<u8>(out, 45);
  return value < 0 ? writeDigits(<u64>-value, out + 1) : writeDigits(<u64>value, out);
}

/**
 * Writes up to `maxRecords` SequenceFile records in the format of `packLines`, and returns their count. Stops
 * before any incomplete or invalid record.
 *
 * Addresses 0 to 31 contain the start and end address of each input, and the start addresses are advanced. If
 * `isBlockCompressed` is true, the inputs are the four sections of a block; otherwise there is one input of
 * framed records.
 */
export function packSequenceRecords(isBlockCompressed: bool, maxRecords: u32, keyWidth: i32, valueWidth: i32, out: usize, outEnds: usize): u32 {
  let keyLengths = <usize>load<u32>(0);
  let keys = <usize>load<u32>(8);
  let valueLengths = <usize>load<u32>(16);
  let values = <usize>load<u32>(24);
  let writeAddress = out;
  let count: u32 = 0;
  for (; count < maxRecords; count++) {
    let keyLength: usize, valueLength: usize;
    if (isBlockCompressed) {
      const keyPrefix = readShortVInt(keyLengths);
      const valuePrefix = readShortVInt(valueLengths);
      keyLength = keyPrefix & 0xffff;
      valueLength = valuePrefix & 0xffff;
      keyLengths += keyPrefix >> 16;
      valueLengths += valuePrefix >> 16;
      if (keyPrefix == 0 || keyLengths > load<u32>(4) || keys + keyLength > load<u32>(12)) break;
      if (valuePrefix == 0 || valueLengths > load<u32>(20) || values + valueLength > load<u32>(28)) break;
    } else {
      const length = <usize>bswap<u32>(load<u32>(keyLengths));
      keyLength = bswap<u32>(load<u32>(keyLengths, 4));
      keys = keyLengths + 8;
      if (length > 0xffff || keyLength > length || keys + length > load<u32>(4)) break;
      valueLength = length - keyLength;
      values = keys + keyLength;
      keyLengths = keys + length;
    }
    const tabAddress = writeField(keys, keyLength, keyWidth, writeAddress);
    const lfAddress = tabAddress == 0 ? 0 : writeField(values, valueLength, valueWidth, tabAddress + 1);
    if (lfAddress == 0) break;
    store<u8>(tabAddress, TAB);
    store<u8>(lfAddress, LF);
    store<u32>(outEnds + 8 * count, <u32>(tabAddress - out));
    store<u32>(outEnds + 8 * count, <u32>(lfAddress - out), 4);
    writeAddress = lfAddress + 1;
    store<u32>(0, <u32>keyLengths);
    store<u32>(8, <u32>(keys += keyLength));
    store<u32>(16, <u32>valueLengths);
    store<u32>(24, <u32>(values += valueLength));
  }
  return count;
}

/**
 * Like `encodeRecords` in text.as.ts, but frames serialized records. Stops once at least `maxBytes` bytes are
 * written.
 */
export function frameRecords(fieldAddresses: usize, count: u32, out: usize, outEnd: usize, maxBytes: u32): u32 {
  let writeAddress = out;
  let writtenCount: u32 = 0;
  for (; writtenCount < count && writeAddress - out < maxBytes; writtenCount++, fieldAddresses += 12) {
    const keyAddress = <usize>load<u32>(fieldAddresses);
    const keyLength = <usize>load<u32>(fieldAddresses, 4) - keyAddress;
    const valueLength = <usize>load<u32>(fieldAddresses, 8) - keyAddress - keyLength - 1;
    if (writeAddress + 8 + keyLength + valueLength > outEnd) break;
    store<u32>(writeAddress, bswap<u32>(<u32>(keyLength + valueLength)));
    store<u32>(writeAddress, bswap<u32>(<u32>keyLength), 4);
    writeAddress += 8;
    copyBytes(keyAddress, keyLength, writeAddress);
    writeAddress += keyLength;
    copyBytes(keyAddress + keyLength + 1, valueLength, writeAddress);
    writeAddress += valueLength;
  }
  store<u32>(0, <u32>(writeAddress - out));
  return writtenCount;
}
