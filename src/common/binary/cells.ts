import type { RecordCell } from '../data/records';
import { type BinarySlice, parseBinary } from './decode';
import { toBytes } from './strings';

/**
 * Returns the bytes of a cell whose text is hex, or undefined for any other cell. `textOffset` is the offset
 * of `cell.bytes` in the cell's full text.
 */
export function getCellBinarySlice(
  { binary, bytes, length, type }: RecordCell,
  textOffset = 0,
): BinarySlice | undefined {
  if (!binary) return undefined;
  const className = type === 'BytesWritable' || binary === 'bytes' ? undefined : type;
  return { ...parseBinary(binary, toBytes(bytes), textOffset, length), className };
}
