// Finds a `SearchLiteral`, as defined in common/data/search.ts.

@inline
function compareMaskedBytes(address: usize, mask: v128, byte: v128): v128 {
  return i8x16.eq(v128.or(v128.load(address), mask), byte);
}

/**
 * Returns the address of the first match, or `to` if there is none. `literal` points to `length` pairs of a
 * byte and its mask.
 */
export function findLiteral(from: usize, to: usize, literal: usize, length: usize): usize {
  const middleIndex = length >> 1;
  const lastIndex = length - 1;
  const firstByte = v128.load8_splat(literal), firstMask = v128.load8_splat(literal, 1);
  const middleByte = v128.load8_splat(literal + 2 * middleIndex), middleMask = v128.load8_splat(literal + 2 * middleIndex, 1);
  const lastByte = v128.load8_splat(literal + 2 * lastIndex), lastMask = v128.load8_splat(literal + 2 * lastIndex, 1);
  for (let address = from; address + lastIndex < to; address += 32) {
    const low = v128.and(v128.and(compareMaskedBytes(address, firstMask, firstByte), compareMaskedBytes(address + middleIndex, middleMask, middleByte)), compareMaskedBytes(address + lastIndex, lastMask, lastByte));
    const high = v128.and(v128.and(compareMaskedBytes(address + 16, firstMask, firstByte), compareMaskedBytes(address + 16 + middleIndex, middleMask, middleByte)), compareMaskedBytes(address + 16 + lastIndex, lastMask, lastByte));
    if (!v128.any_true(v128.or(low, high))) continue;
    for (let bits = i8x16.bitmask(low) | (i8x16.bitmask(high) << 16); bits != 0; bits &= bits - 1) {
      const start = address + <usize>ctz(bits);
      if (start + lastIndex >= to) return to;
      let i: usize = 1;
      while (i < lastIndex && (load<u8>(start + i) | load<u8>(literal + 2 * i, 1)) == load<u8>(literal + 2 * i)) i++;
      if (i >= lastIndex) return start;
    }
  }
  return to;
}
