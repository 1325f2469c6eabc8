// Decodes a zlib stream that has one short block, such as a value of a record-compressed SequenceFile. For
// such streams, zlib spends most of its time building tables that are sized for long streams. Unusual or
// invalid input is rejected, and the caller falls back to zlib.

const MAX_CODE_BITS = 10;
const END_OF_BLOCK: u32 = 256;
/**
 * The order in which a block header lists the lengths of the code length alphabet, packed at five bits per
 * symbol.
 */
const CODE_LENGTH_ORDER_LOW: u64 = 16 | (17 << 5) | (18 << 10) | (8 << 20) | (7 << 25) | ((<u64>9) << 30) | ((<u64>6) << 35) | ((<u64>10) << 40) | ((<u64>5) << 45) | ((<u64>11) << 50) | ((<u64>4) << 55);
const CODE_LENGTH_ORDER_HIGH: u64 = 12 | (3 << 5) | (13 << 10) | (2 << 15) | (14 << 20) | (1 << 25) | ((<u64>15) << 30);

// The work area, at address 0. Each list or table entry is `symbol * 16 + codeLength`.
const TABLE_BYTES: usize = 2 << MAX_CODE_BITS;
const COUNTS_ADDRESS: usize = 0;
const CODE_LENGTHS_ADDRESS: usize = 64;
const SYMBOL_LIST: usize = 128;
const LITERAL_TABLE: usize = 1024;
const DISTANCE_TABLE = LITERAL_TABLE + TABLE_BYTES;
const FIXED_LITERAL_TABLE = DISTANCE_TABLE + TABLE_BYTES;
const FIXED_DISTANCE_TABLE = FIXED_LITERAL_TABLE + TABLE_BYTES;

@inline
function peekBits(bitOffset: usize): u32 {
  return <u32>(load<u64>(bitOffset >> 3) >> <u64>(bitOffset & 7));
}

/**
 * Builds a Huffman decoding table from a list of entries in symbol order. Returns the table's index mask, or
 * 0 if the code is incomplete or longer than `MAX_CODE_BITS`.
 */
function buildTable(list: usize, end: usize, table: usize): u32 {
  for (let offset: usize = 0; offset < 64; offset += 16) v128.store(COUNTS_ADDRESS + offset, i32x4.splat(0));
  let maxLength: u32 = 0;
  for (let address = list; address < end; address += 2) {
    const length = <u32>load<u16>(address) & 15;
    store<u32>(COUNTS_ADDRESS + 4 * length, load<u32>(COUNTS_ADDRESS + 4 * length) + 1);
    maxLength = max(maxLength, length);
  }
  if (maxLength == 0 || maxLength > <u32>MAX_CODE_BITS) return 0;
  let code: u32 = 0;
  for (let length: u32 = 1; length <= maxLength; length++) {
    const count = load<u32>(COUNTS_ADDRESS + 4 * length);
    store<u32>(COUNTS_ADDRESS + 4 * length, code << 1);
    code = (code << 1) + count;
  }
  if (code != 1 << maxLength) return 0;
  for (let address = list; address < end; address += 2) {
    const entry = <u32>load<u16>(address), length = entry & 15;
    let bits = load<u32>(COUNTS_ADDRESS + 4 * length);
    store<u32>(COUNTS_ADDRESS + 4 * length, bits + 1);
    // Huffman codes are stored most significant bit first, so the bits are reversed.
    bits = ((bits & 0x5555) << 1) | ((bits >> 1) & 0x5555);
    bits = ((bits & 0x3333) << 2) | ((bits >> 2) & 0x3333);
    bits = ((bits & 0x0f0f) << 4) | ((bits >> 4) & 0x0f0f);
    for (let index = bswap<u32>(bits) >> (32 - length); index < code; index += 1 << length) store<u16>(table + 2 * index, entry);
  }
  return code - 1;
}

function buildFixedTables(): void {
  for (let symbol: u32 = 0; symbol < 288; symbol++) store<u16>(SYMBOL_LIST + 2 * symbol, (symbol << 4) | (symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8));
  buildTable(SYMBOL_LIST, SYMBOL_LIST + 2 * 288, FIXED_LITERAL_TABLE);
  for (let symbol: u32 = 0; symbol < 32; symbol++) store<u16>(SYMBOL_LIST + 2 * symbol, (symbol << 4) | 5);
  buildTable(SYMBOL_LIST, SYMBOL_LIST + 2 * 32, FIXED_DISTANCE_TABLE);
}

let literalMask: u32 = 0;
let distanceMask: u32 = 0;

/**
 * Reads a block's dynamic Huffman codes into `LITERAL_TABLE` and `DISTANCE_TABLE`. Returns the bit offset
 * after the codes, or 0 on failure.
 */
function readDynamicCodes(start: usize, endBitOffset: usize): usize {
  const sizes = peekBits(start);
  const literalCount: u32 = 257 + (sizes & 31), symbolCount: u32 = literalCount + 1 + ((sizes >> 5) & 31), codeLengthCount: u32 = 4 + ((sizes >> 10) & 15);
  if (literalCount > 286 || symbolCount - literalCount > 30) return 0;
  let bitOffset = start + 14;
  for (let index: u32 = 0; index < 19; index++) {
    const symbol = <usize>((index < 12 ? CODE_LENGTH_ORDER_LOW >> (5 * index) : CODE_LENGTH_ORDER_HIGH >> (5 * (index - 12))) & 31);
    store<u8>(CODE_LENGTHS_ADDRESS + symbol, index < codeLengthCount ? peekBits(bitOffset + 3 * index) & 7 : 0);
  }
  bitOffset += 3 * codeLengthCount;
  let end = SYMBOL_LIST;
  for (let symbol: u32 = 0; symbol < 19; symbol++) {
    const length = <u32>load<u8>(CODE_LENGTHS_ADDRESS + symbol);
    store<u16>(end, (symbol << 4) | length);
    end += 2 * <usize>(length != 0);
  }
  const mask = buildTable(SYMBOL_LIST, end, LITERAL_TABLE);
  if (mask == 0) return 0;

  end = SYMBOL_LIST;
  let distanceListStart = SYMBOL_LIST;
  for (let symbol: u32 = 0, length: u32 = 0; symbol < symbolCount; ) {
    const bits = peekBits(bitOffset), entry = <u32>load<u16>(LITERAL_TABLE + 2 * (bits & mask));
    const kind = entry >> 4, extraBits: u32 = kind < 16 ? 0 : kind == 18 ? 7 : kind - 14;
    const runEnd = symbol + (kind < 16 ? 1 : kind == 18 ? 11 : 3) + ((bits >> (entry & 15)) & ((1 << extraBits) - 1));
    bitOffset += (entry & 15) + extraBits;
    if (bitOffset > endBitOffset || runEnd > symbolCount || (kind == 16 && symbol == 0)) return 0;
    if (kind != 16) length = kind < 16 ? kind : 0;
    for (; length != 0 && symbol < runEnd; symbol++) {
      store<u16>(end, ((symbol < literalCount ? symbol : symbol - literalCount) << 4) | length);
      end += 2;
      if (symbol < literalCount) distanceListStart = end;
    }
    symbol = runEnd;
  }
  literalMask = buildTable(SYMBOL_LIST, distanceListStart, LITERAL_TABLE);
  distanceMask = buildTable(distanceListStart, end, DISTANCE_TABLE);
  return literalMask == 0 || distanceMask == 0 ? 0 : bitOffset;
}

/** Computes the Adler-32 checksum of at most 5,552 bytes, for which the sums cannot overflow. */
function computeAdler32(from: usize, to: usize): u32 {
  let low: u32 = 1, high: u32 = 0;
  for (let address = from; address < to; address++) {
    low += load<u8>(address);
    high += low;
  }
  return ((high % 65521) << 16) | low % 65521;
}

/**
 * Returns the decoded length, or -1 if the stream is unsupported or invalid. Uses the first 16 KB of memory
 * as its work area.
 */
export function inflateShortStream(from: usize, to: usize, out: usize, outEnd: usize): i32 {
  if (to - from < 8 || load<u8>(from) != 0x78 || (0x7800 | load<u8>(from, 1)) % 31 != 0 || load<u8>(from, 1) & 0x20) return -1;
  const endBitOffset: usize = 8 * (to - 4);
  const blockHeader = load<u8>(from, 2) & 7, isFixed = blockHeader == 3;
  if (!isFixed && blockHeader != 5) return -1;
  if (isFixed && load<u16>(FIXED_LITERAL_TABLE) == 0) buildFixedTables();
  let bitOffset: usize = isFixed ? 8 * from + 19 : readDynamicCodes(8 * from + 19, endBitOffset);
  if (bitOffset == 0) return -1;
  const literalTable = isFixed ? FIXED_LITERAL_TABLE : LITERAL_TABLE, distanceTable = isFixed ? FIXED_DISTANCE_TABLE : DISTANCE_TABLE;
  const literalIndexMask = isFixed ? 511 : literalMask, distanceIndexMask = isFixed ? 31 : distanceMask;
  let writeAddress = out;
  while (bitOffset <= endBitOffset && writeAddress < outEnd) {
    let entry = <u32>load<u16>(literalTable + 2 * (peekBits(bitOffset) & literalIndexMask));
    bitOffset += entry & 15;
    if (entry >> 4 < END_OF_BLOCK) {
      store<u8>(writeAddress++, entry >> 4);
      continue;
    }
    if (entry >> 4 == END_OF_BLOCK) return (bitOffset + 7) >> 3 == to - 4 && bswap<u32>(load<u32>(to - 4)) == computeAdler32(out, writeAddress) ? <i32>(writeAddress - out) : -1;

    let symbol = (entry >> 4) - 257;
    if (symbol > 28) return -1;
    let extraBits: u32 = symbol < 8 || symbol == 28 ? 0 : (symbol >> 2) - 1;
    const length: u32 = symbol == 28 ? 258 : 3 + (symbol < 8 ? symbol : (4 + (symbol & 3)) << extraBits) + (peekBits(bitOffset) & ((1 << extraBits) - 1));
    bitOffset += extraBits;
    entry = <u32>load<u16>(distanceTable + 2 * (peekBits(bitOffset) & distanceIndexMask));
    bitOffset += entry & 15;
    symbol = entry >> 4;
    extraBits = symbol < 4 ? 0 : (symbol >> 1) - 1;
    const distance: u32 = 1 + (symbol < 4 ? symbol : (2 + (symbol & 1)) << extraBits) + (peekBits(bitOffset) & ((1 << extraBits) - 1));
    bitOffset += extraBits;
    if (symbol > 29 || distance > writeAddress - out || length > outEnd - writeAddress) return -1;
    for (const end = writeAddress + length; writeAddress < end; writeAddress++) store<u8>(writeAddress, load<u8>(writeAddress - distance));
  }
  return -1;
}
