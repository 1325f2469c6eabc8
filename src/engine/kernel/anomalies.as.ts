// Computes the flags of line-flags.ts for byte ranges and lines.
import { getContentEnd, CR, LF, TAB } from './lines.as';
import { BINARY, BOM, CLOSES_QUOTE, CLOSES_FIELD, FEW_FIELDS, HAS_CR, HAS_NON_ASCII, HAS_NUL, HAS_QUOTE, LONE_CR, MALFORMED, MAY_HAVE_BOM, NO_SEPARATOR, ODD_QUOTES, OPENS_QUOTE, OPENS_FIELD, OPENS_JSON } from './line-flags';

const QUOTE: u8 = 0x22;
const SPACE: u8 = 0x20;
const COMMA: u8 = 0x2c;
const BRACE: u8 = 0x7b;
const BRACKET: u8 = 0x5b;
const BACKSLASH: u8 = 0x5c;
const HIVE_SEPARATOR: u8 = 1;

/** Loads 16 bytes from `address`, replacing the bytes at or after `to` with spaces. */
@inline
function loadTail(address: usize, to: usize): v128 {
  const rangeMask = i8x16.lt_s(i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), i8x16.splat(<i8>min(to - address, 16)));
  return v128.bitselect(v128.load(address), i8x16.splat(SPACE), rangeMask);
}

export function scanByteFlags(from: usize, to: usize): i32 {
  const cr = i8x16.splat(CR), quote = i8x16.splat(QUOTE);
  let minBytes = i8x16.splat(SPACE), maxBytes = minBytes, crs = i8x16.splat(0), quotes = crs;
  let address = from;
  for (; address + 64 <= to; address += 64) {
    const a = v128.load(address), b = v128.load(address, 16), c = v128.load(address, 32), d = v128.load(address, 48);
    minBytes = i8x16.min_u(minBytes, i8x16.min_u(i8x16.min_u(a, b), i8x16.min_u(c, d)));
    maxBytes = i8x16.max_u(maxBytes, i8x16.max_u(i8x16.max_u(a, b), i8x16.max_u(c, d)));
    crs = v128.or(crs, v128.or(v128.or(i8x16.eq(a, cr), i8x16.eq(b, cr)), v128.or(i8x16.eq(c, cr), i8x16.eq(d, cr))));
    quotes = v128.or(quotes, v128.or(v128.or(i8x16.eq(a, quote), i8x16.eq(b, quote)), v128.or(i8x16.eq(c, quote), i8x16.eq(d, quote))));
  }
  for (; address < to; address += 16) {
    const a = loadTail(address, to);
    minBytes = i8x16.min_u(minBytes, a);
    maxBytes = i8x16.max_u(maxBytes, a);
    crs = v128.or(crs, i8x16.eq(a, cr));
    quotes = v128.or(quotes, i8x16.eq(a, quote));
  }
  const mayHaveBom = v128.any_true(i8x16.ge_u(maxBytes, i8x16.splat(<i8>0xef)));
  return (i8x16.bitmask(maxBytes) != 0 ? HAS_NON_ASCII : 0) | (mayHaveBom ? MAY_HAVE_BOM : 0) | (i8x16.all_true(minBytes) ? 0 : HAS_NUL) | (v128.any_true(crs) ? HAS_CR : 0) | (v128.any_true(quotes) ? HAS_QUOTE : 0);
}

/**
 * Returns whether the range contains a CR that no LF follows. May read up to 32 bytes past `to`, so false
 * positives are possible.
 */
export function hasLoneCr(from: usize, to: usize): bool {
  const cr = i8x16.splat(CR), lf = i8x16.splat(LF);
  let loneCrs = i8x16.splat(0);
  for (let address = from; address < to; address += 32) {
    loneCrs = v128.or(loneCrs, v128.andnot(i8x16.eq(v128.load(address), cr), i8x16.eq(v128.load(address, 1), lf)));
    loneCrs = v128.or(loneCrs, v128.andnot(i8x16.eq(v128.load(address, 16), cr), i8x16.eq(v128.load(address, 17), lf)));
  }
  return v128.any_true(loneCrs) || load<u8>(to - 1) == CR;
}

/**
 * Returns a mask with one bit for each of the 64 bytes at `address`, set if `byte | ignoredBits` equals
 * `target`.
 */
@inline
function getMatchMask(address: usize, target: u8, ignoredBits: u8 = 0): u64 {
  const byte = i8x16.splat(target), mask = i8x16.splat(ignoredBits);
  const a = v128.load(address), b = v128.load(address, 16), c = v128.load(address, 32), d = v128.load(address, 48);
  const low = i8x16.bitmask(i8x16.eq(ignoredBits ? v128.or(a, mask) : a, byte)) | (i8x16.bitmask(i8x16.eq(ignoredBits ? v128.or(b, mask) : b, byte)) << 16);
  const high = i8x16.bitmask(i8x16.eq(ignoredBits ? v128.or(c, mask) : c, byte)) | (i8x16.bitmask(i8x16.eq(ignoredBits ? v128.or(d, mask) : d, byte)) << 16);
  return <u64>(<u32>low) | ((<u64>high) << 32);
}

@inline
function getRangeMask(address: usize, to: usize): u64 {
  return <u64>-1 >> <u64>(64 - min(to - address, 64));
}

/**
 * Returns whether any LF-terminated line does not contain `byte`. The carry of an addition propagates from
 * the start of each line to its first `byte` or LF.
 */
export function hasLineWithoutByte(from: usize, to: usize, byte: u8): bool {
  let carry: u64 = 1, linesWithoutByte: u64 = 0;
  for (let address = from; address < to; address += 64) {
    const lf = getMatchMask(address, LF) & getRangeMask(address, to);
    const otherBytes = ~(lf | getMatchMask(address, byte));
    const sum = otherBytes + ((lf << 1) | carry);
    linesWithoutByte |= sum & lf;
    carry = (lf >> 63) | <u64>(sum < otherBytes);
  }
  return linesWithoutByte != 0;
}

/**
 * Returns the flags among LONE_CR, ODD_QUOTES and OPENS_JSON that may apply to a line in the range. The range
 * must contain complete lines; no line index is needed.
 */
export function findCandidateFlags(from: usize, to: usize): i32 {
  let loneCrs: u64 = 0, oddQuotes: u64 = 0, jsonStarts: u64 = 0, unclosedEnds: u64 = 0;
  let lineStartCarry: u64 = 1, quoteCarry: u64 = 0;
  for (let address = from; address < to; address += 64) {
    const rangeMask = getRangeMask(address, to);
    const lf = getMatchMask(address, LF) & rangeMask, cr = getMatchMask(address, CR) & rangeMask;
    const nextByte = load<u8>(address, 64);
    loneCrs |= cr & ~((lf >> 1) | ((<u64>(nextByte == LF && address + 64 < to)) << 63));
    let quoteMask = getMatchMask(address, QUOTE);
    // An escaped quote makes the quote parity unreliable.
    oddQuotes |= getMatchMask(address, BACKSLASH) & rangeMask & ((quoteMask >> 1) | ((<u64>(nextByte == QUOTE)) << 63));
    quoteMask ^= quoteMask << 1;
    quoteMask ^= quoteMask << 2;
    quoteMask ^= quoteMask << 4;
    quoteMask ^= quoteMask << 8;
    quoteMask ^= quoteMask << 16;
    quoteMask ^= (quoteMask << 32) ^ quoteCarry;
    quoteCarry = <u64>((<i64>quoteMask) >> 63);
    oddQuotes |= quoteMask & lf;
    const brackets = getMatchMask(address, BRACE, 0x20);
    jsonStarts |= brackets & rangeMask & ((lf << 1) | lineStartCarry);
    lineStartCarry = lf >> 63;
    if (jsonStarts == 0) continue;
    // With the bits 0x0c ignored, one comparison matches both a space and a comma.
    const lastByteMask = ((lf | cr) >> 1) | ((<u64>(nextByte == LF || nextByte == CR)) << 63);
    unclosedEnds |= (brackets | getMatchMask(address, COMMA, 0x0c)) & lastByteMask;
  }
  // A lone CR also ends a line, and the checks above assumed LF, so every flag is possible.
  if (loneCrs != 0) return LONE_CR | ODD_QUOTES | OPENS_JSON;
  return (oddQuotes != 0 ? ODD_QUOTES : 0) | (unclosedEnds != 0 ? OPENS_JSON : 0);
}

@inline
function containsByte(from: usize, to: usize, byte: u8): bool {
  const target = i8x16.splat(byte);
  for (let address = from; address < to; address += 32) {
    const bits = i8x16.bitmask(i8x16.eq(v128.load(address), target)) | (i8x16.bitmask(i8x16.eq(v128.load(address, 16), target)) << 16);
    if (bits != 0) return address + <usize>ctz(bits) < to;
  }
  return false;
}

@inline
function countByte(from: usize, to: usize, byte: u8): i32 {
  let count = 0;
  for (let address = from; address < to; address += 64) count += <i32>popcnt(getMatchMask(address, byte) & getRangeMask(address, to));
  return count;
}

/**
 * Returns the length of the UTF-8 sequence that starts with the non-ASCII byte at `address`, or 0 if the
 * sequence is malformed.
 */
@inline
function getUtf8SequenceLength(address: usize, to: usize): usize {
  const leadByte = <u32>load<u8>(address), secondByte = <u32>load<u8>(address, 1);
  const length: usize = leadByte < 0xe0 ? 2 : leadByte < 0xf0 ? 3 : 4;
  if (leadByte < 0xc2 || leadByte > 0xf4 || address + length > to) return 0;
  // These bounds reject overlong encodings, surrogates and code points above U+10FFFF.
  if (secondByte < (leadByte == 0xe0 ? 0xa0 : leadByte == 0xf0 ? 0x90 : 0x80) || secondByte > (leadByte == 0xed ? 0x9f : leadByte == 0xf4 ? 0x8f : 0xbf)) return 0;
  for (let i: usize = 2; i < length; i++) if ((load<u8>(address + i) & 0xc0) != 0x80) return 0;
  return length;
}

/**
 * Returns whether the range contains a control byte that does not occur in text: 5 to 8, or 14 to 26. Bytes 1
 * to 4 are Hive separators, and ESC starts a colour sequence.
 */
export function hasControlBytes(from: usize, to: usize): bool {
  for (let address = from; address < to; address += 16) {
    const bytes = address + 16 <= to ? v128.load(address) : loadTail(address, to);
    const low = i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(5)), i8x16.splat(4));
    if (v128.any_true(v128.or(low, i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(0x0e)), i8x16.splat(13))))) return true;
  }
  return false;
}

function getEncodingFlags(from: usize, to: usize, checks: i32): i32 {
  let flags = checks & BINARY && containsByte(from, to, 0) ? BINARY : 0;
  for (let address = from; address < to; ) {
    const nonAsciiMask = i8x16.bitmask(v128.load(address));
    address += nonAsciiMask == 0 ? 16 : <usize>ctz(nonAsciiMask);
    if (nonAsciiMask == 0 || address >= to) continue;
    const length = getUtf8SequenceLength(address, to);
    if (length == 0) return flags | MALFORMED | (checks & BINARY && hasControlBytes(from, to) ? BINARY : 0);
    if ((load<u32>(address) & 0xffffff) == 0xbfbbef) flags |= BOM;
    address += length;
  }
  return flags;
}

@inline
function isCsvSeparator(byte: u8): bool {
  return byte == COMMA || byte == 0x3b || byte == TAB || byte == 0x7c;
}

/**
 * Counts the backslash-escaped quotes, as used in JSON and Spark's CSV. Returns 0 for CSV if every such quote
 * may instead close a value that ends in a backslash.
 */
function countEscapedQuotes(from: usize, to: usize, isJson: bool): i32 {
  let count = 0;
  let usesEscapes = isJson;
  for (let address = from; address + 1 < to; address++) {
    if (load<u8>(address) != BACKSLASH || load<u8>(++address) != QUOTE) continue;
    count++;
    if (address + 1 < to && !isCsvSeparator(load<u8>(address, 1))) usesEscapes = true;
  }
  return usesEscapes ? count : 0;
}

/**
 * Parses the line as CSV. Returns OPENS_QUOTE if the line opens a quoted field, or CLOSES_QUOTE if
 * `startsInQuotes` is true and the line ends outside quotes. Adds OPENS_FIELD or CLOSES_FIELD if the quote is
 * next to a separator. Returns 0 otherwise, or for invalid CSV.
 */
function getQuoteFlags(from: usize, to: usize, startsInQuotes: bool, usesEscapes: bool): i32 {
  let isInQuotes = startsInQuotes;
  let isNextToSeparator = false;
  for (let address = from; address < to; address++) {
    if (usesEscapes && load<u8>(address) == BACKSLASH) address++;
    else if (load<u8>(address) != QUOTE) continue;
    else if (!isInQuotes) {
      isInQuotes = address == from || isCsvSeparator(load<u8>(address - 1));
      if (isInQuotes && address > from) isNextToSeparator = true;
    } else if (address + 1 == to) {
      isInQuotes = false;
    } else if (load<u8>(address, 1) == QUOTE) {
      address++;
    } else {
      if (!isCsvSeparator(load<u8>(address, 1))) return 0;
      if (address + 2 < to && load<u8>(address, 2) != SPACE) isNextToSeparator = true;
      isInQuotes = false;
    }
  }
  if (isInQuotes == startsInQuotes) return 0;
  return isInQuotes ? OPENS_QUOTE | (isNextToSeparator ? OPENS_FIELD : 0) : CLOSES_QUOTE | (isNextToSeparator ? CLOSES_FIELD : 0);
}

/**
 * Returns whether a line that starts with a brace or bracket appears to be unclosed JSON. A line such as
 * "[INFO] a," is not JSON.
 */
function isUnclosedJson(from: usize, to: usize): bool {
  let lastAddress = to - 1;
  while (load<u8>(lastAddress) == SPACE) lastAddress--;
  const lastByte = load<u8>(lastAddress), secondByte = load<u8>(from, 1);
  const isJson = lastAddress == from || secondByte == QUOTE || secondByte == BRACE || secondByte == BRACKET || secondByte == SPACE;
  return isJson && (lastByte == BRACE || lastByte == BRACKET || lastByte == COMMA);
}

/**
 * Returns the flags of one line for the requested `checks`. `separator` is the key/value separator, or -1.
 * `separatorCount` is the expected number of Hive separators in a row.
 */
@inline
function computeLineFlags(from: usize, to: usize, checks: i32, separator: i32, separatorCount: i32): i32 {
  if (from == to) return 0;
  let flags = checks & MALFORMED ? getEncodingFlags(from, to, checks) : 0;
  if (checks & NO_SEPARATOR && !containsByte(from, to, <u8>separator)) flags |= NO_SEPARATOR;
  if (checks & FEW_FIELDS && countByte(from, to, HIVE_SEPARATOR) < separatorCount) flags |= FEW_FIELDS;
  if (checks & OPENS_JSON && (load<u8>(from) | 0x20) == BRACE && isUnclosedJson(from, to)) flags |= OPENS_JSON;
  if (!(checks & ODD_QUOTES)) return flags;
  const isJson = load<u16>(from) == ((<u16>QUOTE) << 8) + BRACE;
  const escapedQuoteCount = containsByte(from, to, BACKSLASH) ? countEscapedQuotes(from, to, isJson) : 0;
  if (!((countByte(from, to, QUOTE) - escapedQuoteCount) & 1)) return flags;
  if (isJson) return flags | OPENS_JSON | OPENS_QUOTE;
  flags |= ODD_QUOTES | getQuoteFlags(from, to, false, escapedQuoteCount > 0) | getQuoteFlags(from, to, true, escapedQuoteCount > 0);
  return flags;
}

/** Returns the flags of one line. The range excludes the line terminator. */
export function checkLine(from: usize, to: usize, checks: i32, separator: i32, separatorCount: i32): i32 {
  return computeLineFlags(from, to, checks, separator, separatorCount);
}

/**
 * Writes the flags of `count` indexed lines to `out`, 16 bits per line, and returns the union of all flags.
 */
export function checkLines(from: usize, ends: usize, count: usize, delimiterLength: usize, checks: i32, separator: i32, separatorCount: i32, out: usize): i32 {
  let start = from;
  let combinedFlags = 0;
  for (let lineIndex: usize = 0; lineIndex < count; lineIndex++) {
    const end = <usize>load<u32>(ends + 4 * lineIndex);
    let flags = computeLineFlags(start, getContentEnd(start, end, delimiterLength), checks, separator, separatorCount);
    if (checks & LONE_CR && load<u8>(end - 1) == CR) flags |= LONE_CR;
    store<u16>(out + 2 * lineIndex, flags);
    combinedFlags |= flags;
    start = end;
  }
  return combinedFlags;
}
