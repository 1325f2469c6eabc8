// Writes records as JSON Lines or CSV. Lookup tables define the syntax, and encoder-kernel.ts defines their
// layout.

const SPECIAL_BYTES_ADDRESS = 16;
const LAST_CONTROL_ADDRESS = 80;
const CLASSES_ADDRESS = 256;
const ESCAPES_ADDRESS = 512;
const NEEDS_QUOTES = 1;
const NEEDS_FALLBACK_AT_START = 2;
const C1_LEAD = 0xc2;
const DEL = 0x7f;
const QUOTE = 0x22;

/**
 * Returns a mask with one bit for each of the first min(`remainingBytes`, 16) lanes of `bytes`, set for a
 * control byte or one of the four bytes stored at `SPECIAL_BYTES_ADDRESS`.
 */
@inline
function getSpecialByteMask(bytes: v128, remainingBytes: usize): u32 {
  const firstPairMatches = v128.or(i8x16.eq(bytes, v128.load(SPECIAL_BYTES_ADDRESS)), i8x16.eq(bytes, v128.load(SPECIAL_BYTES_ADDRESS + 16)));
  const secondPairMatches = v128.or(i8x16.eq(bytes, v128.load(SPECIAL_BYTES_ADDRESS + 32)), i8x16.eq(bytes, v128.load(SPECIAL_BYTES_ADDRESS + 48)));
  const controls = i8x16.eq(i8x16.min_u(bytes, v128.load(LAST_CONTROL_ADDRESS)), bytes);
  return <u32>i8x16.bitmask(v128.or(v128.or(firstPairMatches, secondPairMatches), controls)) & ((1 << <u32>min<usize>(remainingBytes, 16)) - 1);
}

@inline
function toHexDigit(value: u32): u32 {
  return value + (value < 10 ? 48 : 87);
}

/**
 * Returns a mask of the bytes that may start a control character that JSON does not escape: DEL, or the lead
 * byte of a C1 control.
 */
@inline
function getUnescapedControlMask(bytes: v128, remainingBytes: usize): u32 {
  const matches = v128.or(i8x16.eq(bytes, i8x16.splat(<i8>DEL)), i8x16.eq(bytes, i8x16.splat(<i8>C1_LEAD)));
  return <u32>i8x16.bitmask(matches) & ((1 << <u32>min<usize>(remainingBytes, 16)) - 1);
}

/**
 * Copies a range to `out` with escapes applied, and returns the end address of the output. If `isJson` is
 * true, only DEL and the C1 controls are escaped.
 */
@inline
export function escapeRange(from: usize, to: usize, out: usize, isJson: bool): usize {
  let writeAddress = out;
  for (let address = from; address < to; ) {
    const bytes = v128.load(address);
    v128.store(writeAddress, bytes);
    const bits = isJson ? getUnescapedControlMask(bytes, to - address) : getSpecialByteMask(bytes, to - address);
    // A branch is used so that the next load does not depend on the mask of this iteration.
    if (bits == 0) {
      writeAddress += min<usize>(16, to - address);
      address += 16;
      continue;
    }
    address += ctz(bits);
    writeAddress += ctz(bits);
    const byte = <usize>load<u8>(address++);
    const length = <usize>load<u8>(8 * byte, ESCAPES_ADDRESS + 7);
    const secondByte = <u32>load<u8>(address);
    if (length == 0 || (byte == C1_LEAD && secondByte > 0x9f)) {
      writeAddress++;
      continue;
    }
    store<u64>(writeAddress, load<u64>(8 * byte, ESCAPES_ADDRESS));
    writeAddress += length;
    if (byte != C1_LEAD) continue;
    store<u16>(writeAddress, toHexDigit(secondByte >> 4) | (toHexDigit(secondByte & 15) << 8));
    writeAddress += 2;
    address++;
  }
  return writeAddress;
}

@inline
export function needsQuotes(from: usize, to: usize): bool {
  let isQuotingNeeded = false;
  for (let address = from; address < to && !isQuotingNeeded; address += 16)
    for (let bits = getSpecialByteMask(v128.load(address), to - address); bits != 0 && !isQuotingNeeded; bits &= bits - 1)
      isQuotingNeeded = (load<u8>(<usize>load<u8>(address + <usize>ctz(bits)), CLASSES_ADDRESS) & NEEDS_QUOTES) != 0;
  return isQuotingNeeded;
}

/**
 * Copies a length-prefixed text to `out`. `textAddress` points to the 32-bit length, which the bytes follow.
 */
@inline
function writeText(textAddress: usize, out: usize): usize {
  const length = <usize>load<u32>(textAddress);
  for (let copiedBytes: usize = 0; copiedBytes < length; copiedBytes += 16) v128.store(out + copiedBytes, v128.load(textAddress + copiedBytes, 4));
  return out + length;
}

@inline
function writeField(from: usize, to: usize, usesQuotes: bool, out: usize): usize {
  const quoteLength = <usize>(usesQuotes && needsQuotes(from, to));
  store<u8>(out, QUOTE);
  const end = escapeRange(from, to, out + quoteLength, false);
  store<u8>(end, QUOTE);
  return end + quoteLength;
}

@inline
function needsFallback(from: usize, to: usize): bool {
  return from < to && (load<u8>(<usize>load<u8>(from), CLASSES_ADDRESS) & NEEDS_FALLBACK_AT_START) != 0;
}

/**
 * Writes up to `count` records. `fieldAddresses` points to the start, TAB and LF addresses of each record.
 * Returns the number of records written, and stores the number of bytes written at address 0. Stops before a
 * record that needs the caller's fallback or might exceed `outEnd`.
 */
export function encodeRecords(fieldAddresses: usize, count: u32, out: usize, outEnd: usize, prefixAddress: usize, separatorAddress: usize, suffixAddress: usize, usesQuotes: bool): u32 {
  const overheadBytes = <usize>(load<u32>(prefixAddress) + load<u32>(separatorAddress) + load<u32>(suffixAddress) + 4);
  let writeAddress = out;
  let writtenCount: u32 = 0;
  for (; writtenCount < count; writtenCount++, fieldAddresses += 12) {
    const keyAddress = <usize>load<u32>(fieldAddresses);
    const tabAddress = <usize>load<u32>(fieldAddresses, 4);
    const lfAddress = <usize>load<u32>(fieldAddresses, 8);
    if (writeAddress + overheadBytes + 6 * (lfAddress - keyAddress) > outEnd || needsFallback(keyAddress, tabAddress) || needsFallback(tabAddress + 1, lfAddress)) break;
    writeAddress = writeField(keyAddress, tabAddress, usesQuotes, writeText(prefixAddress, writeAddress));
    writeAddress = writeText(suffixAddress, writeField(tabAddress + 1, lfAddress, usesQuotes, writeText(separatorAddress, writeAddress)));
  }
  store<u32>(0, <u32>(writeAddress - out));
  return writtenCount;
}

/**
 * Like `encodeRecords`, for records in which the key or the value is a row and the other is empty. Each row
 * is written as a string, and then as JSON.
 */
export function encodeRows(fieldAddresses: usize, count: u32, out: usize, outEnd: usize, prefixAddress: usize, separatorAddress: usize, suffixAddress: usize): u32 {
  const overheadBytes = <usize>(load<u32>(prefixAddress) + load<u32>(separatorAddress) + load<u32>(suffixAddress));
  let writeAddress = out;
  let writtenCount: u32 = 0;
  for (; writtenCount < count; writtenCount++, fieldAddresses += 12) {
    const keyAddress = <usize>load<u32>(fieldAddresses);
    const tabAddress = <usize>load<u32>(fieldAddresses, 4);
    const from = keyAddress < tabAddress ? keyAddress : tabAddress + 1;
    const to = keyAddress < tabAddress ? tabAddress : <usize>load<u32>(fieldAddresses, 8);
    if (writeAddress + overheadBytes + 12 * (to - from) > outEnd) break;
    writeAddress = escapeRange(from, to, writeText(prefixAddress, writeAddress), false);
    writeAddress = writeText(suffixAddress, escapeRange(from, to, writeText(separatorAddress, writeAddress), true));
  }
  store<u32>(0, <u32>(writeAddress - out));
  return writtenCount;
}
