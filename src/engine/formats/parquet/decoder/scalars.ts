import type { SchemaElement } from 'hyparquet';
import { createCorruptionError } from '../../../rows/errors/corruption';
import * as scalars from '../../../rows/json/scalars';
import type { ScalarType } from '../../../rows/json/scalars';

const TIME_UNITS = { MILLIS: 'ms', MICROS: 'us', NANOS: 'ns' } as const;
const PHYSICAL_TYPES = {
  BOOLEAN: [scalars.BOOLEAN, 1],
  INT32: [scalars.INT, 4],
  INT64: [scalars.LONG, 8],
  INT96: [scalars.INT96, 12],
  FLOAT: [scalars.FLOAT, 4],
  DOUBLE: [scalars.DOUBLE, 8],
  BYTE_ARRAY: [scalars.BINARY, 0],
  FIXED_LEN_BYTE_ARRAY: [scalars.BINARY, undefined],
} as const;
const SMALL_INTEGER_NAMES = new Map([
  [8, 'tinyint'],
  [16, 'smallint'],
]);

type ParquetLogicalType = NonNullable<SchemaElement['logical_type']>;

/**
 * Returns the element's logical type, deriving it from the legacy converted type if the element has no
 * logical type.
 */
function getLogicalType({
  logical_type,
  converted_type: convertedType,
  precision = 0,
  scale = 0,
}: SchemaElement): ParquetLogicalType | undefined {
  if (logical_type?.type || !convertedType) return logical_type;
  const [kind, suffix] = convertedType.split('_');
  if (kind === 'DECIMAL') return { type: kind, precision, scale };
  if (kind === 'INT' || kind === 'UINT')
    return { type: 'INTEGER', bitWidth: Number(suffix), isSigned: kind === 'INT' };
  if (kind === 'TIME' || kind === 'TIMESTAMP')
    return { type: kind, unit: suffix as 'MILLIS', isAdjustedToUTC: true };
  return { type: kind === 'UTF8' ? 'STRING' : kind } as ParquetLogicalType;
}

function getIntScalar(logicalType: ParquetLogicalType): ScalarType | undefined {
  if (logicalType.type === 'DATE') return scalars.DATE;
  if (logicalType.type === 'TIME' && logicalType.unit === 'MILLIS') return scalars.createTimeScalar('ms');
  if (logicalType.type !== 'INTEGER') return undefined;
  const name = SMALL_INTEGER_NAMES.get(logicalType.bitWidth) ?? 'int';
  return logicalType.isSigned
    ? { ...scalars.INT, type: name }
    : { ...scalars.UNSIGNED_INT, type: `unsigned ${name}` };
}

function getLongScalarType(logicalType: ParquetLogicalType): ScalarType | undefined {
  if (logicalType.type === 'TIMESTAMP')
    return scalars.createTimestampScalar(TIME_UNITS[logicalType.unit], logicalType.isAdjustedToUTC);
  if (logicalType.type === 'TIME' && logicalType.unit !== 'MILLIS')
    return scalars.createTimeScalar(TIME_UNITS[logicalType.unit]);
  return logicalType.type === 'INTEGER' && !logicalType.isSigned ? scalars.UNSIGNED_LONG : undefined;
}

function getAnnotatedScalar(
  { type, type_length: length }: SchemaElement,
  logicalType: ParquetLogicalType,
): ScalarType | undefined {
  const isBytes = type === 'BYTE_ARRAY' || type === 'FIXED_LEN_BYTE_ARRAY';
  if (logicalType.type === 'DECIMAL' && (isBytes || type === 'INT32' || type === 'INT64')) {
    const { precision, scale = 0 } = logicalType;
    if (!Number.isInteger(scale) || scale < 0 || scale > scalars.MAX_DECIMAL_SCALE)
      throw createCorruptionError(
        `decimal scale ${scale} is not an integer between 0 and ${scalars.MAX_DECIMAL_SCALE}`,
      );
    if (isBytes) return scalars.createDecimalScalar('bytes', precision, scale);
    return scalars.createDecimalScalar(type === 'INT32' ? 'int' : 'long', precision, scale);
  }
  if (type === 'INT32') return getIntScalar(logicalType);
  if (type === 'INT64') return getLongScalarType(logicalType);
  if (isBytes && ['STRING', 'ENUM', 'JSON'].includes(logicalType.type))
    return { ...scalars.STRING, type: logicalType.type.toLowerCase() };
  if (type !== 'FIXED_LEN_BYTE_ARRAY') return undefined;
  if (logicalType.type === 'UUID' && length === 16) return scalars.UUID;
  return logicalType.type === 'FLOAT16' && length === 2 ? scalars.FLOAT16 : undefined;
}

/**
 * Returns the scalar type of a leaf, and the size in bytes of each PLAIN value, which is 0 for
 * variable-length values.
 */
export function getScalar(element: SchemaElement): { scalar: ScalarType; byteWidth: number } {
  const [physicalScalar, byteWidth = element.type_length!] = PHYSICAL_TYPES[element.type!];
  if (!Number.isInteger(byteWidth) || (byteWidth <= 0 && element.type !== 'BYTE_ARRAY'))
    throw createCorruptionError(`column ${element.name} has the invalid fixed length ${byteWidth}`);
  const logicalType = getLogicalType(element);
  return { scalar: (logicalType && getAnnotatedScalar(element, logicalType)) || physicalScalar, byteWidth };
}
