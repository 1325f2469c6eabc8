import { LF } from './lines.as';

/**
 * Increments the counter at `counterAddress`, saturating at 255. Returns whether this is the first
 * occurrence.
 */
@inline
function recordOccurrence(counterAddress: usize): bool {
  const count = load<u8>(counterAddress);
  if (count != 255) store<u8>(counterAddress, count + 1);
  return count == 0;
}

@inline
function logEvent(log: usize, kind: u32, value: u32, position: u32, lineIndex: u32, length: u32): usize {
  v128.store(log, i32x4((kind << 24) | value, position, lineIndex, length));
  return log + 16;
}

/**
 * Logs the first occurrence of each byte, first byte of a line, sequence of three bytes, sequence of four
 * byte classes, and line shape. Also logs each new longest gap between two bytes of a class, each new
 * shortest line, and some lines that repeat the previous line.
 *
 * Stops early if the log is nearly full, and returns the address reached. profile-kernel.ts defines the
 * layout of the state, which is at address 0.
 */
export function profileText(from: usize, to: usize, log: usize, logEnd: usize): usize {
  let position = load<u32>(0);
  let lineIndex = load<u32>(4);
  let lineStart = load<u32>(8);
  let context = load<u32>(12);
  let shape = load<u32>(16);
  let triple = load<u32>(28);
  let hash = load<u32>(32);
  let logAddress = log;
  let address = from;
  for (; address < to; address++, position++) {
    const byte = <u32>load<u8>(address);
    const byteClass = <u32>load<u8>(byte, 256);
    shape = select<u32>(shape, (shape << 5) + shape + byteClass + 1, (context & 63) == byteClass);
    context = ((context << 6) | byteClass) & 0xffffff;
    triple = ((triple << 8) | byte) & 0xffffff;
    hash = (hash << 5) + hash + byte;
    const gap = position - load<u32>(byteClass << 2, 512);
    store<u32>(byteClass << 2, position, 512);
    const isCommon = (<u32>load<u8>(context, 0x500000) & <u32>load<u8>(triple, 0x1500000)) == 255;
    if (isCommon && byte != LF && gap <= load<u32>(byteClass << 2, 768)) continue;
    if (recordOccurrence(1024 + byte)) logAddress = logEvent(logAddress, 0, byte, position, lineIndex, 0);
    if (recordOccurrence(0x500000 + context)) logAddress = logEvent(logAddress, 1, context, position, lineIndex, 0);
    if (recordOccurrence(0x1500000 + triple)) logAddress = logEvent(logAddress, 6, triple, position, lineIndex, 0);
    if (gap > load<u32>(byteClass << 2, 768)) {
      store<u32>(byteClass << 2, gap, 768);
      logAddress = logEvent(logAddress, 2, byteClass, position, lineIndex, gap);
    }
    if (byte == LF) {
      const length = position + 1 - lineStart;
      const slot = (shape * 0x9e3779b1) >> 10;
      if (recordOccurrence(0x100000 + slot)) logAddress = logEvent(logAddress, 3, slot, lineStart, lineIndex, length);
      if (length < load<u32>(20)) {
        store<u32>(20, length);
        logAddress = logEvent(logAddress, 4, 0, lineStart, lineIndex, length);
      }
      if (hash == load<u32>(36) && recordOccurrence(1536 + (hash & 15))) logAddress = logEvent(logAddress, 7, hash & 15, lineStart, lineIndex, length);
      store<u32>(36, hash);
      hash = 0;
      lineIndex++;
      lineStart = position + 1;
      shape = 0;
      const firstByte = <u32>load<u8>(address + 1);
      if (address + 1 < to && recordOccurrence(1280 + firstByte)) logAddress = logEvent(logAddress, 5, firstByte, lineStart, lineIndex, 0);
    }
    if (logAddress + 128 > logEnd) to = address + 1;
  }
  store<u32>(0, position);
  store<u32>(4, lineIndex);
  store<u32>(8, lineStart);
  store<u32>(12, context);
  store<u32>(16, shape);
  store<u32>(24, <u32>logAddress);
  store<u32>(28, triple);
  store<u32>(32, hash);
  return address;
}
