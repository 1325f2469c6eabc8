// Reads a value of a primitive writer type as a primitive reader type.
import { writeDouble, writeFloat } from '../../../rows/json/numbers';
import type { JsonOutputBuffer } from '../../../rows/json/output';
import type { ScalarType } from '../../../rows/json/scalars';
import type { AvroInput } from './input';
import type { AvroType } from './schema';

/** Decodes the next value of one Avro type: `write` outputs the value as JSON, and `skip` discards it. */
export interface DatumReader {
  write: (out: JsonOutputBuffer) => void;
  skip: () => void;
}

/** For each writer type, the other reader types to which it can be promoted. */
export const PROMOTIONS: Partial<Record<string, string[]>> = {
  int: ['long', 'float', 'double'],
  long: ['float', 'double'],
  float: ['double'],
  string: ['bytes'],
  bytes: ['string'],
};
const FIXED_WIDTH_BYTES: Partial<Record<string, number>> = { boolean: 1, float: 4, double: 8 };

const scratchView = new DataView(new ArrayBuffer(8));

function createIntReader({ write }: ScalarType, input: AvroInput): DatumReader {
  return {
    write(out): void {
      const value = input.readInt();
      scratchView.setInt32(0, value, true);
      scratchView.setInt32(4, value >> 31, true);
      write(out, scratchView, 0, 8);
    },
    skip: () => void input.readInt(),
  };
}

function createLongReader({ write }: ScalarType, input: AvroInput): DatumReader {
  return {
    write(out): void {
      input.readSignedVarint();
      scratchView.setInt32(0, input.low, true);
      scratchView.setInt32(4, input.high, true);
      write(out, scratchView, 0, 8);
    },
    skip: () => input.readSignedVarint(),
  };
}

/** If `size` is undefined, each value is preceded by its length. */
function createBytesReader({ write }: ScalarType, input: AvroInput, size?: number): DatumReader {
  return {
    write: (out) => write(out, input.view, input.consume(size ?? input.readCount()), input.position),
    skip: () => void input.consume(size ?? input.readCount()),
  };
}

/**
 * Converts a long to the nearest float. Rounding to a double first could create a false tie, so the low 12
 * bits of a large value are collapsed into one sticky bit.
 */
function convertLongToFloat(high: number, low: number): number {
  const isLarge = Math.abs(high) >= 2 ** 21;
  const stickyLow = isLarge && (low & 0xfff) !== 0 ? (low & ~0xfff) | 0x800 : low;
  return Math.fround(high * 2 ** 32 + (stickyLow >>> 0));
}

function getPromotedScalar(writerKind: string, readerKind: 'float' | 'double'): ScalarType {
  return {
    type: readerKind,
    write(out, view, offset): void {
      if (writerKind === 'float') return writeDouble(out, view.getFloat32(offset, true));
      const [low, high] = [view.getInt32(offset, true), view.getInt32(offset + 4, true)];
      if (readerKind === 'float') writeFloat(out, convertLongToFloat(high, low));
      else writeDouble(out, high * 2 ** 32 + (low >>> 0));
    },
  };
}

export function createPrimitiveReader(
  { kind, size }: AvroType,
  readerType: AvroType,
  input: AvroInput,
): DatumReader {
  const scalar =
    readerType.kind !== kind && (readerType.kind === 'float' || readerType.kind === 'double')
      ? getPromotedScalar(kind, readerType.kind)
      : readerType.scalar!;
  if (kind === 'int') return createIntReader(scalar, input);
  return kind === 'long'
    ? createLongReader(scalar, input)
    : createBytesReader(scalar, input, size ?? FIXED_WIDTH_BYTES[kind]);
}
