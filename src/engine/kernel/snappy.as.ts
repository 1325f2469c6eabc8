/**
 * Decodes the elements of one raw Snappy block, which follow the length prefix. Returns the decoded length,
 * or -1 if the elements are malformed. May write 64 bytes past `outEnd`.
 */
export function decodeSnappy(from: usize, to: usize, out: usize, outEnd: usize): i32 {
  let readAddress = from;
  let writeAddress = out;
  while (readAddress < to) {
    const tag = <usize>load<u8>(readAddress++);
    const elementType = tag & 3;
    let length = (tag >> 2) + 1;
    if (elementType == 0) {
      if (length > 60) {
        const lengthBytes = length - 60;
        const storedLength = load<u32>(readAddress) & (0xffffffff >>> <u32>(32 - 8 * lengthBytes));
        readAddress += lengthBytes;
        if (readAddress > to || storedLength >= <u32>(to - readAddress)) return -1;
        length = <usize>storedLength + 1;
      }
      if (length > to - readAddress || length > outEnd - writeAddress) return -1;
      if (length <= 16) v128.store(writeAddress, v128.load(readAddress));
      else memory.copy(writeAddress, readAddress, length);
      readAddress += length;
      writeAddress += length;
      continue;
    }
    // The copy is decoded without a branch on its element type, because that branch is unpredictable.
    const word = <usize>load<u32>(readAddress);
    const distance = select<usize>(((tag >> 5) << 8) | (word & 0xff), select<usize>(word & 0xffff, word, elementType == 2), elementType == 1);
    length = select<usize>(((tag >> 2) & 7) + 4, length, elementType == 1);
    readAddress += 1 << (elementType - 1);
    if (distance - 1 >= writeAddress - out || length > outEnd - writeAddress) return -1;
    const end = writeAddress + length;
    if (distance >= 16) {
      do v128.store(writeAddress, v128.load(writeAddress - distance));
      while ((writeAddress += 16) < end);
    } else {
      for (; writeAddress < end; writeAddress++) store<u8>(writeAddress, load<u8>(writeAddress - distance));
    }
    writeAddress = end;
  }
  return readAddress == to ? <i32>(writeAddress - out) : -1;
}
