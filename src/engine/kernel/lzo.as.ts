// Decodes LZO1X. Each instruction is either a match followed by up to three literals, or a literal run.

/**
 * The minimum length of a literal run. An opcode below 16 encodes a different match after a literal run than
 * after one to three literals.
 */
const MIN_LITERAL_RUN: usize = 4;
/**
 * The base distance of a long-distance match. A match with exactly this distance marks the end of the stream.
 */
const LONG_DISTANCE_BASE: usize = 16384;

/**
 * Returns the end address of a length extension: zero or more zero bytes, then one non-zero byte. The result
 * exceeds `to` if the extension is truncated.
 */
function findExtensionEnd(from: usize, to: usize): usize {
  let readAddress = from;
  while (readAddress < to && load<u8>(readAddress) == 0) readAddress++;
  return readAddress + 1;
}

/**
 * Returns the value of a length extension: 255 for each zero byte, plus the last byte. Uses 64 bits so that a
 * long extension cannot overflow.
 */
function decodeExtension(from: usize, end: usize): u64 {
  return <u64>(end - from - 1) * 255 + <u64>load<u8>(end - 1);
}

/**
 * Decodes one raw LZO1X block. Returns the decoded length, or -1 if the block is malformed. May write 16
 * bytes past `outEnd`.
 */
export function decodeLzo(from: usize, to: usize, out: usize, outEnd: usize): i32 {
  let readAddress = from;
  let writeAddress = out;
  // A stream cannot start with a match, so a first byte above 17 encodes a literal count.
  let literalCount: usize = readAddress < to && load<u8>(readAddress) > 17 ? <usize>load<u8>(readAddress++) - 17 : 0;
  // An instruction must follow the literals.
  while (literalCount < to - readAddress && literalCount <= outEnd - writeAddress) {
    if (literalCount <= 16) v128.store(writeAddress, v128.load(readAddress));
    else memory.copy(writeAddress, readAddress, literalCount);
    readAddress += literalCount;
    writeAddress += literalCount;

    const opcode = <usize>load<u8>(readAddress++);
    const isLiteralRun = opcode < 16 && literalCount == 0;
    let length: usize;
    let distance: usize;
    if (isLiteralRun || (opcode >= 16 && opcode < 64)) {
      let mask: usize = opcode < 32 ? 7 : 31;
      if (isLiteralRun) mask = 15;
      length = opcode & mask;
      if (length == 0) {
        const end = findExtensionEnd(readAddress, to);
        if (end > to || decodeExtension(readAddress, end) > <u64>(outEnd - writeAddress)) return -1;
        length = mask + <usize>decodeExtension(readAddress, end);
        readAddress = end;
      }
      if (isLiteralRun) {
        literalCount = length + 3;
        continue;
      }
      if (to - readAddress < 2) return -1;
      const operand = <usize>load<u16>(readAddress);
      readAddress += 2;
      length += 2;
      literalCount = operand & 3;
      distance = (operand >> 2) + (opcode < 32 ? LONG_DISTANCE_BASE + ((opcode & 8) << 11) : 1);
      if (opcode < 32 && distance == LONG_DISTANCE_BASE) return readAddress == to ? <i32>(writeAddress - out) : -1;
    } else {
      if (readAddress == to) return -1;
      const distanceHighByte = <usize>load<u8>(readAddress++);
      if (opcode >= 64) {
        length = (opcode >> 5) + 1;
        distance = (distanceHighByte << 3) + ((opcode >> 2) & 7) + 1;
      } else {
        // The meaning of an opcode below 16 depends on the number of literals that precede it.
        length = literalCount < MIN_LITERAL_RUN ? 2 : 3;
        distance = (distanceHighByte << 2) + (opcode >> 2) + (literalCount < MIN_LITERAL_RUN ? 1 : 2049);
      }
      literalCount = opcode & 3;
    }

    if (distance > writeAddress - out || length > outEnd - writeAddress) return -1;
    const end = writeAddress + length;
    if (distance >= 16) for (; writeAddress < end; writeAddress += 16) v128.store(writeAddress, v128.load(writeAddress - distance));
    else for (; writeAddress < end; writeAddress++) store<u8>(writeAddress, load<u8>(writeAddress - distance));
    writeAddress = end;
  }
  return -1;
}
