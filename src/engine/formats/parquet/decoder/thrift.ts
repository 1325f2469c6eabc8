// Validates Thrift structs before hyparquet parses them, because hyparquet allocates each list at its
// declared length without a check.
import { readVarInt } from 'hyparquet/src/thrift.js';
import { createCorruptionError } from '../../../rows/errors/corruption';
import { MAX_NESTING_DEPTH } from '../../../validation/limits';

interface ThriftReader {
  view: DataView;
  offset: number;
}

const [STOP, TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
const STRUCT = 12;

function skipList(reader: ThriftReader, depth: number): void {
  const header = reader.view.getUint8(reader.offset++);
  const count = header >> 4 === 15 ? readVarInt(reader) >>> 0 : header >> 4;
  const type = header & 15;
  // Each element occupies at least one byte, so an invalid count causes a RangeError at the end of the
  // buffer.
  for (let remainingCount = count; remainingCount > 0; remainingCount--)
    skipValue(reader, type === TRUE || type === FALSE ? BYTE : type, depth + 1);
}

function skipFields(reader: ThriftReader, depth: number): void {
  for (;;) {
    const header = reader.view.getUint8(reader.offset++);
    if ((header & 15) === STOP) return;
    if (header >> 4 === 0) readVarInt(reader);
    skipValue(reader, header & 15, depth + 1);
  }
}

function skipValue(reader: ThriftReader, type: number, depth: number): void {
  if (depth > MAX_NESTING_DEPTH)
    throw createCorruptionError(`Thrift nesting depth ${depth} exceeds the limit of ${MAX_NESTING_DEPTH}`);
  if (type === BYTE) reader.view.getUint8(reader.offset++);
  else if (type === I16 || type === I32 || type === I64) readVarInt(reader);
  else if (type === DOUBLE) reader.offset += 8;
  else if (type === BINARY) reader.offset = (readVarInt(reader) >>> 0) + reader.offset;
  else if (type === LIST) skipList(reader, depth);
  else if (type === STRUCT) skipFields(reader, depth);
  else if (type !== TRUE && type !== FALSE)
    throw createCorruptionError(`the metadata contains the unexpected Thrift type ${type}`);
}

/** Returns whether `view` starts with a complete Thrift struct. */
export function startsWithCompleteStruct(view: DataView): boolean {
  try {
    skipFields({ view, offset: 0 }, 0);
    return true;
  } catch (error) {
    if (error instanceof RangeError) return false;
    throw error;
  }
}
