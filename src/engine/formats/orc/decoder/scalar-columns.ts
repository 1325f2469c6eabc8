// Decodes ORC's scalar columns, which store one value for each non-null row.
import { createCorruptionError } from '../../../rows/errors/corruption';
import { checkLimit } from '../../../rows/errors/limit-error';
import { writeBigDecimal, writeDecimal } from '../../../rows/json/numbers';
import { type JsonOutputBuffer, toDataView } from '../../../rows/json/output';
import type { RowSource } from '../../../rows/json/row-source';
import * as scalars from '../../../rows/json/scalars';
import type { ScalarType } from '../../../rows/json/scalars';
import { writeDate, writeTimestamp } from '../../../rows/json/times';
import { ColumnDictionary, ColumnValues } from '../../../rows/column-values';
import { INT_MAX } from '../../../validation/limits';
import { BooleanRunDecoder, ByteRunDecoder } from '../encodings/byte-run-decoder';
import { IntegerRunDecoder } from '../encodings/integer-run-decoder';
import { type OrcStream, RowIndexPositions } from '../encodings/stream';
import type { OrcColumnStreams } from './stripe';
import { getUtcOffset, type ZoneOffsetFunction } from './time-zone';
import type { OrcType } from './types';

/** ORC's timestamp epoch, 2015-01-01, in seconds since 1970. */
const ORC_EPOCH_SECONDS = 1_420_070_400;
/** An upper bound on the length of a 38-digit decimal as a base-128 varint. */
const MAX_DECIMAL_BYTES = 32;
const NANO_SCALES = [1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8];
const SPACE = 0x20;

export function openIntegerDecoder(
  streams: OrcColumnStreams,
  kind: 'data' | 'length' | 'secondary',
  isSigned: boolean,
  positions = streams.positions,
): IntegerRunDecoder {
  return new IntegerRunDecoder(
    streams.openStream(kind, positions),
    positions,
    streams.encoding.version,
    isSigned,
  );
}

function createBooleanSource(streams: OrcColumnStreams): RowSource {
  const decoder = new BooleanRunDecoder(streams.openStream('data'), streams.positions);
  return {
    write: (out) => scalars.writeBoolean(out, decoder.readBoolean()),
    skip: (count) => void decoder.countTrueValues(count),
  };
}

function createByteSource(streams: OrcColumnStreams): RowSource {
  const decoder = new ByteRunDecoder(streams.openStream('data'), streams.positions);
  return { write: (out) => out.writeInteger(decoder.readByte()), skip: (count) => decoder.skip(count) };
}

function createLongSource(streams: OrcColumnStreams): RowSource {
  const decoder = openIntegerDecoder(streams, 'data', true);
  return {
    write: (out) => scalars.LONG.write(out, decoder.view, decoder.consumeValue(), 0),
    skip: (count) => decoder.skip(count),
  };
}

function createDateSource(streams: OrcColumnStreams, isHybridCalendar: boolean): RowSource {
  const decoder = openIntegerDecoder(streams, 'data', true);
  return {
    write: (out) => writeDate(out, decoder.readNumber() | 0, isHybridCalendar),
    skip: (count) => decoder.skip(count),
  };
}

function createFloatSource(streams: OrcColumnStreams, { write }: ScalarType, width: number): RowSource {
  const data = streams.openStream('data');
  return {
    write(out): void {
      const start = data.fillAndConsume(width);
      write(out, data.view, start, start + width);
    },
    skip: (count) => data.skip(count * width),
  };
}

function readDictionary(streams: OrcColumnStreams, entryCount: number, scalar: ScalarType): ColumnDictionary {
  checkLimit('valueCount', entryCount);
  const startPositions = new RowIndexPositions(undefined);
  const decoder = openIntegerDecoder(streams, 'length', false, startPositions);
  const lengths = new Int32Array(entryCount).map(() => decoder.readBoundedValue(INT_MAX));
  const data = streams.openStream('dictionaryData', startPositions);
  data.fillAndConsume(lengths.reduce((sum, length) => sum + length, 0));
  return new ColumnDictionary(ColumnValues.fromLengths(toDataView(data.bytes), lengths), scalar);
}

function createStringSource(streams: OrcColumnStreams, scalar: ScalarType): RowSource {
  const { source, layout, columnId, encoding } = streams;
  const entryCount = encoding.dictionarySize;
  if (entryCount !== undefined) {
    const cacheKey = `dictionary ${layout.stripe.start} ${columnId}`;
    const dictionary = source.cache.getOrCompute(
      cacheKey,
      () => readDictionary(streams, entryCount, scalar),
      (cachedDictionary) => cachedDictionary.estimatedBytes,
    );
    const indexes = openIntegerDecoder(streams, 'data', false);
    return {
      write: (out) => dictionary.write(out, indexes.readBoundedValue(entryCount)),
      skip: (count) => void indexes.sumBoundedValues(entryCount, count),
    };
  }
  const data = streams.openStream('data');
  const lengths = openIntegerDecoder(streams, 'length', false);
  return {
    write(out): void {
      const start = data.fillAndConsume(lengths.readBoundedValue(INT_MAX));
      scalar.write(out, data.view, start, data.position);
    },
    skip: (count) => data.skip(lengths.sumBoundedValues(INT_MAX, count)),
  };
}

/** ORC's `char` type. Trailing spaces are removed, as in Java. */
const CHAR: ScalarType = {
  type: 'char',
  write(out, view, from, to) {
    let end = to;
    while (end > from && view.getUint8(end - 1) === SPACE) end--;
    out.writeString(view, from, end);
  },
};

/**
 * Reads the nanoseconds of a timestamp. The low three bits encode the number of trailing zeros that the
 * writer removed. Arrow stores a negative fraction for timestamps before 1970.
 */
function readNanos(fractions: IntegerRunDecoder, { source }: OrcColumnStreams): number {
  const encodedNanos = fractions.readNumber();
  const nanos = Math.floor(encodedNanos / 8) * NANO_SCALES[encodedNanos & 7];
  if (!(Math.abs(nanos) < 1e9))
    throw createCorruptionError(`a timestamp has ${nanos} nanoseconds, outside the range of one second`);
  if (nanos < 0) source.reportIncompatibility('negative-nanos');
  return nanos;
}

function createTimestampSource(
  streams: OrcColumnStreams,
  getZoneOffset: ZoneOffsetFunction,
  isInstant: boolean,
  isHybridCalendar: boolean,
): RowSource {
  const seconds = openIntegerDecoder(streams, 'data', true);
  const fractions = openIntegerDecoder(streams, 'secondary', false);
  const epochSeconds =
    ORC_EPOCH_SECONDS - getZoneOffset(ORC_EPOCH_SECONDS - getZoneOffset(ORC_EPOCH_SECONDS));
  return {
    write(out): void {
      const nanos = readNanos(fractions, streams);
      let instant = epochSeconds + seconds.readNumber();
      // Writers round timestamps before 1970 towards zero, to a whole second.
      if (nanos < 0 || (instant < 0 && nanos > 999_999)) instant--;
      writeTimestamp(
        out,
        0,
        instant + getZoneOffset(instant),
        nanos < 0 ? nanos + 1e9 : nanos,
        isInstant,
        isHybridCalendar,
      );
    },
    skip(count): void {
      seconds.skip(count);
      for (let remainingCount = count; remainingCount > 0; remainingCount--) readNanos(fractions, streams);
    },
  };
}

/** Consumes the varint of one decimal, and returns its start offset in `data.bytes`. */
function consumeDecimalVarint(data: OrcStream): number {
  data.fillWindow(MAX_DECIMAL_BYTES);
  let length = 1;
  while (data.bytes[data.position + length - 1] >= 0x80)
    if (++length > MAX_DECIMAL_BYTES)
      throw createCorruptionError(`a decimal value is longer than ${MAX_DECIMAL_BYTES} bytes`);
  return data.consume(length);
}

/**
 * Writes the next decimal, converted from the value's `storedScale` to the column's `scale` with half-up
 * rounding.
 */
function writeRescaledDecimal(
  out: JsonOutputBuffer,
  data: OrcStream,
  storedScale: number,
  scale: number,
): void {
  const start = consumeDecimalVarint(data);
  const isNegative = (data.bytes[start] & 1) === 1;
  let zigzag = 0;
  for (let offset = data.position - 1; offset >= start; offset--)
    zigzag = 128 * zigzag + (data.bytes[offset] & 0x7f);
  const magnitude = Math.ceil(zigzag / 2) * 10 ** (scale - storedScale);
  if (storedScale <= scale && magnitude < 2 ** 51)
    return writeDecimal(out, isNegative ? -magnitude : magnitude, scale);
  let bits = 0n;
  for (let offset = data.position - 1; offset >= start; offset--)
    bits = (bits << 7n) | BigInt(data.bytes[offset] & 0x7f);
  const [storedMagnitude, scaleFactor] = [(bits + 1n) / 2n, 10n ** BigInt(Math.abs(scale - storedScale))];
  const rescaledMagnitude =
    storedScale <= scale ? storedMagnitude * scaleFactor : (storedMagnitude + scaleFactor / 2n) / scaleFactor;
  writeBigDecimal(out, isNegative ? -rescaledMagnitude : rescaledMagnitude, scale);
}

function createDecimalSource(streams: OrcColumnStreams, scale: number): RowSource {
  const data = streams.openStream('data');
  const scales = openIntegerDecoder(streams, 'secondary', true);
  const readScale = (): number => {
    const storedScale = scales.readNumber();
    if (Math.abs(storedScale) > scalars.MAX_DECIMAL_SCALE)
      throw createCorruptionError(
        `the magnitude of decimal scale ${storedScale} exceeds the limit of ${scalars.MAX_DECIMAL_SCALE}`,
      );
    return storedScale;
  };
  return {
    write: (out) => writeRescaledDecimal(out, data, readScale(), scale),
    skip(count): void {
      for (let remainingCount = count; remainingCount > 0; remainingCount--) {
        readScale();
        consumeDecimalVarint(data);
      }
    },
  };
}

export function createScalarSource(
  { kind, scale }: OrcType,
  streams: OrcColumnStreams,
  isHybridCalendar: boolean,
): RowSource {
  switch (kind) {
    case 'boolean':
      return createBooleanSource(streams);
    case 'tinyint':
      return createByteSource(streams);
    case 'smallint':
    case 'int':
    case 'bigint':
      return createLongSource(streams);
    case 'float':
      return createFloatSource(streams, scalars.FLOAT, 4);
    case 'double':
      return createFloatSource(streams, scalars.DOUBLE, 8);
    case 'date':
      return createDateSource(streams, isHybridCalendar);
    case 'timestamp':
      return createTimestampSource(streams, streams.layout.getZoneOffset, false, isHybridCalendar);
    case 'timestamp with local time zone':
      return createTimestampSource(streams, getUtcOffset, true, isHybridCalendar);
    case 'decimal':
      return createDecimalSource(streams, scale!);
    case 'char':
      return createStringSource(streams, CHAR);
    case 'string':
    case 'varchar':
      return createStringSource(streams, scalars.STRING);
    default:
      return createStringSource(streams, scalars.BINARY);
  }
}
