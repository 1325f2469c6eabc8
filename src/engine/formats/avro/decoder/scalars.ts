// Avro's scalar types. As in Java, a logical type that is invalid for its underlying type is ignored.
import * as scalars from '../../../rows/json/scalars';
import type { ScalarType } from '../../../rows/json/scalars';

/** The attributes of a scalar type in the schema JSON. The attributes have not been validated. */
export interface AvroScalarAttributes {
  type?: unknown;
  size?: number;
  logicalType?: string;
  precision?: number;
  scale?: number;
}

const TIME_UNITS = { millis: 'ms', micros: 'us', nanos: 'ns' } as const;

function getLongScalarType(logicalType: unknown): ScalarType {
  if (logicalType === 'time-micros') return scalars.createTimeScalar('us');
  const [, localPrefix, unit] = /^(local-)?timestamp-(millis|micros|nanos)$/.exec(String(logicalType)) ?? [];
  return unit
    ? scalars.createTimestampScalar(TIME_UNITS[unit as keyof typeof TIME_UNITS], !localPrefix)
    : scalars.LONG;
}

function getBytesScalar({ logicalType, precision = 0, scale = 0 }: AvroScalarAttributes): ScalarType {
  const isDecimal = logicalType === 'decimal' && Number.isInteger(scale) && scale >= 0 && precision > 0;
  const isValidDecimal = isDecimal && scale <= Math.min(precision, scalars.MAX_DECIMAL_SCALE);
  return isValidDecimal ? scalars.createDecimalScalar('bytes', precision, scale) : scalars.BINARY;
}

export function getScalar(attributes: AvroScalarAttributes): ScalarType | undefined {
  const { type, logicalType, size } = attributes;
  switch (type) {
    case 'boolean':
      return scalars.BOOLEAN;
    case 'int':
      if (logicalType === 'time-millis') return scalars.createTimeScalar('ms');
      return logicalType === 'date' ? scalars.DATE : scalars.INT;
    case 'long':
      return getLongScalarType(logicalType);
    case 'float':
      return scalars.FLOAT;
    case 'double':
      return scalars.DOUBLE;
    case 'bytes':
      return getBytesScalar(attributes);
    case 'fixed':
      return logicalType === 'uuid' && size === 16 ? scalars.UUID : getBytesScalar(attributes);
    case 'string':
      return logicalType === 'uuid' ? { ...scalars.STRING, type: 'uuid' } : scalars.STRING;
    default:
      return undefined;
  }
}
