/**
 * Decodes one raw LZ4 block. Returns the decoded length, or -1 if the block is malformed. May write 32 bytes
 * past `outEnd`.
 */
export function decodeLz4(from: usize, to: usize, out: usize, outEnd: usize): i32 {
  let readAddress = from;
  let writeAddress = out;
  while (readAddress < to) {
    const token = <usize>load<u8>(readAddress++);
    let literalLength = token >> 4;
    if (literalLength == 15) {
      do {
        if (readAddress >= to || literalLength > outEnd) return -1;
        literalLength += <usize>load<u8>(readAddress);
      } while (load<u8>(readAddress++) == 255);
    }
    if (literalLength > to - readAddress || literalLength > outEnd - writeAddress) return -1;
    if (literalLength <= 16) v128.store(writeAddress, v128.load(readAddress));
    else memory.copy(writeAddress, readAddress, literalLength);
    readAddress += literalLength;
    writeAddress += literalLength;
    if (readAddress == to) return <i32>(writeAddress - out);

    if (to - readAddress < 2) return -1;
    const distance = <usize>load<u16>(readAddress);
    readAddress += 2;
    let matchLength = (token & 15) + 4;
    if (matchLength == 19) {
      do {
        if (readAddress >= to || matchLength > outEnd) return -1;
        matchLength += <usize>load<u8>(readAddress);
      } while (load<u8>(readAddress++) == 255);
    }
    if (distance == 0 || distance > writeAddress - out || matchLength > outEnd - writeAddress) return -1;
    const end = writeAddress + matchLength;
    if (distance >= 16) for (; writeAddress < end; writeAddress += 16) v128.store(writeAddress, v128.load(writeAddress - distance));
    else for (; writeAddress < end; writeAddress++) store<u8>(writeAddress, load<u8>(writeAddress - distance));
    writeAddress = end;
  }
  return -1;
}
