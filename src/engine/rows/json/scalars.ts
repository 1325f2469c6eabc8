// The scalar types. Each type writes a value as JSON from its binary form: a byte string or a little-endian
// number.
import { createCorruptionError } from '../errors/corruption';
import {
  divideLong,
  lastDivision,
  writeBigDecimal,
  writeDecimal,
  writeDouble,
  writeFloat,
  writeFloat16,
  writeLong,
  writeLongDecimal,
} from './numbers';
import { JsonOutputBuffer, sliceBytes, JsonToken } from './output';
import { SECONDS_PER_DAY, writeDate, writeTime, writeTimestamp } from './times';

export interface ScalarType {
  type: string;
  write: (out: JsonOutputBuffer, view: DataView, from: number, to: number) => void;
}

/**
 * The maximum size of a decimal, far larger than any query engine writes. The size is limited because
 * formatting time grows superlinearly with the digit count.
 */
const MAX_DECIMAL_BYTES = 1024;
export const MAX_DECIMAL_SCALE = 2000;
const JULIAN_DAY_OF_1970 = 2_440_588;
const [TRUE_TOKEN, FALSE_TOKEN] = [new JsonToken('true'), new JsonToken('false')];

const readLowWord = (view: DataView, from: number): number => view.getInt32(from, true);
const readHighWord = (view: DataView, from: number): number => view.getInt32(from + 4, true);

export const writeBoolean = (out: JsonOutputBuffer, value: boolean): void =>
  out.writeToken(value ? TRUE_TOKEN : FALSE_TOKEN);

export const BOOLEAN: ScalarType = {
  type: 'boolean',
  write: (out, view, from) => writeBoolean(out, view.getUint8(from) !== 0),
};
export const INT: ScalarType = {
  type: 'int',
  write: (out, view, from) => out.writeInteger(readLowWord(view, from)),
};
export const UNSIGNED_INT: ScalarType = {
  type: 'unsigned int',
  write: (out, view, from) => out.writeInteger(readLowWord(view, from) >>> 0),
};
export const LONG: ScalarType = {
  type: 'bigint',
  write: (out, view, from) => writeLong(out, readHighWord(view, from), readLowWord(view, from)),
};
export const UNSIGNED_LONG: ScalarType = {
  type: 'unsigned bigint',
  write: (out, view, from) => writeLong(out, readHighWord(view, from) >>> 0, readLowWord(view, from)),
};
export const FLOAT16: ScalarType = {
  type: 'float16',
  write: (out, view, from) => writeFloat16(out, view.getUint16(from, true)),
};
export const FLOAT: ScalarType = {
  type: 'float',
  write: (out, view, from) => writeFloat(out, view.getFloat32(from, true)),
};
export const DOUBLE: ScalarType = {
  type: 'double',
  write: (out, view, from) => writeDouble(out, view.getFloat64(from, true)),
};
export const STRING: ScalarType = {
  type: 'string',
  write: (out, view, from, to) => out.writeString(view, from, to),
};
export const BINARY: ScalarType = {
  type: 'binary',
  write: (out, view, from, to) => out.writeBase64(view, from, to),
};
export const DATE: ScalarType = {
  type: 'date',
  write: (out, view, from) => writeDate(out, readLowWord(view, from)),
};

export const UUID: ScalarType = {
  type: 'uuid',
  write(out, view, from, to) {
    const hex = sliceBytes(view, from, to).toString('hex');
    out.writeAscii(`"${hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')}"`);
  },
};

/** Parquet's INT96 timestamp: the nanoseconds of the day, followed by the Julian day number. */
export const INT96: ScalarType = {
  type: 'timestamp (INT96)',
  write(out, view, from) {
    const seconds = divideLong(readHighWord(view, from), readLowWord(view, from), 1e9);
    writeTimestamp(
      out,
      readLowWord(view, from + 8) - JULIAN_DAY_OF_1970,
      seconds,
      lastDivision.remainder,
      false,
    );
  },
};

export const TICKS_PER_SECOND = { ms: 1e3, us: 1e6, ns: 1e9 };
export type TimeUnit = keyof typeof TICKS_PER_SECOND;

/** Creates a time type. A millisecond value has four bytes, and the other units have eight. */
export function createTimeScalar(unit: TimeUnit): ScalarType {
  const ticksPerSecond = TICKS_PER_SECOND[unit];
  return {
    type: `time(${unit})`,
    write(out, view, from) {
      const ticks =
        unit === 'ms'
          ? readLowWord(view, from)
          : readHighWord(view, from) * 2 ** 32 + (readLowWord(view, from) >>> 0);
      writeTime(out, ticks, ticksPerSecond);
    },
  };
}

export function createTimestampScalar(unit: TimeUnit, isInstant: boolean): ScalarType {
  const ticksPerSecond = TICKS_PER_SECOND[unit];
  return {
    type: `timestamp(${unit}${isInstant ? ', UTC' : ''})`,
    write(out, view, from) {
      // The division must be exact in a double. The nanoseconds in a day are too large a divisor, and for the
      // other units the total seconds are too large a quotient.
      if (ticksPerSecond === 1e9) {
        const seconds = divideLong(readHighWord(view, from), readLowWord(view, from), ticksPerSecond);
        return writeTimestamp(out, 0, seconds, lastDivision.remainder, isInstant);
      }
      const days = divideLong(
        readHighWord(view, from),
        readLowWord(view, from),
        SECONDS_PER_DAY * ticksPerSecond,
      );
      const seconds = Math.floor(lastDivision.remainder / ticksPerSecond);
      writeTimestamp(
        out,
        days,
        seconds,
        (lastDivision.remainder - seconds * ticksPerSecond) * (1e9 / ticksPerSecond),
        isInstant,
      );
    },
  };
}

/** Writes a decimal whose unscaled value is a big-endian two's complement integer of any length. */
function writeDecimalBytes(
  out: JsonOutputBuffer,
  view: DataView,
  from: number,
  to: number,
  scale: number,
): void {
  let unscaled = from < to ? view.getInt8(from) : 0;
  for (let offset = from + 1; offset < to; offset++) unscaled = 256 * unscaled + view.getUint8(offset);
  if (Math.abs(unscaled) < 2 ** 52) return writeDecimal(out, unscaled, scale);
  if (to - from > MAX_DECIMAL_BYTES)
    throw createCorruptionError(
      `a decimal value of ${to - from} bytes exceeds the limit of ${MAX_DECIMAL_BYTES} bytes`,
    );
  const bits = BigInt(`0x${sliceBytes(view, from, to).toString('hex')}`);
  writeBigDecimal(out, BigInt.asIntN(8 * (to - from), bits), scale);
}

export function createDecimalScalar(
  storageType: 'int' | 'long' | 'bytes',
  precision: number,
  scale: number,
): ScalarType {
  const writers: Record<typeof storageType, ScalarType['write']> = {
    int: (out, view, from) => writeDecimal(out, readLowWord(view, from), scale),
    long: (out, view, from) =>
      writeLongDecimal(out, readHighWord(view, from), readLowWord(view, from), scale),
    bytes: (out, view, from, to) => writeDecimalBytes(out, view, from, to, scale),
  };
  return { type: `decimal(${precision},${scale})`, write: writers[storageType] };
}

/** Returns the JSON that `writeJson` writes, as a string. */
export function captureJson(writeJson: (out: JsonOutputBuffer) => void): string {
  const out = new JsonOutputBuffer();
  writeJson(out);
  return out.toString();
}
