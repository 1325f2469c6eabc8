// Parses the partition columns of directory names such as `day=2026-12-25`.
import type { SchemaColumn } from '../../common/data/table';
import { parseColumnList, PARTITION_COLUMNS_KEY } from '../conf/columns';
import type { Configuration } from '../conf/configuration';
import { writeDouble } from '../rows/json/numbers';
import { captureJson } from '../rows/json/scalars';

const NULL_VALUE = '__HIVE_DEFAULT_PARTITION__';
const DOUBLE_PATTERN = /^\s*[+-]?(?:NaN|Infinity|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?[dDfF]?)\s*$/;
const DATE_PATTERN = /^\d{4}-\d\d-\d\d$/;
const TIMESTAMP_PATTERN = /^(\d{4}-\d\d-\d\d) (?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d)?$/;
/**
 * The common type of two types, keyed by their names in alphabetical order. Any other pair widens to string.
 */
const WIDENED_TYPES: Partial<Record<string, string>> = {
  'bigint int': 'bigint',
  'decimal int': 'decimal',
  'bigint decimal': 'decimal',
  'double int': 'double',
  'date timestamp': 'timestamp',
};

export type PartitionValue = string | number | bigint | null;

export const unescapeName = (name: string): string =>
  name.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));

/**
 * Splits a directory name into the unescaped column name and the raw value. Returns undefined if the name has
 * no `=`.
 */
export function splitDirectoryName(name: string): [column: string, rawValue: string] | undefined {
  const separatorIndex = name.indexOf('=');
  return separatorIndex < 0
    ? undefined
    : [unescapeName(name.slice(0, separatorIndex)), name.slice(separatorIndex + 1)];
}

const isDate = (text: string): boolean =>
  DATE_PATTERN.test(text) && new Date(text).toJSON()?.startsWith(text);

/**
 * Parses `rawValue` as Java's BigDecimal does. Returns undefined unless the value is an integer with no
 * fractional digits and at most 38 digits.
 */
function parseInteger(rawValue: string): bigint | undefined {
  const [, sign, integerDigits, fraction = '', exponent = '0'] =
    /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,2}))?$/.exec(rawValue) ?? [];
  const trailingZeroCount = Number(exponent) - fraction.length;
  if (!(integerDigits || fraction) || trailingZeroCount < 0) return undefined;
  const magnitude = BigInt(integerDigits + fraction) * 10n ** BigInt(trailingZeroCount);
  return magnitude < 10n ** 38n ? magnitude * (sign === '-' ? -1n : 1n) : undefined;
}

function inferValueType(rawValue: string): string | undefined {
  if (rawValue === NULL_VALUE) return undefined;
  const integerValue = parseInteger(rawValue);
  if (integerValue !== undefined) {
    const isWithinBits = (bits: number): boolean =>
      /^[+-]?\d+$/.test(rawValue) && BigInt.asIntN(bits, integerValue) === integerValue;
    if (isWithinBits(32)) return 'int';
    return isWithinBits(64) ? 'bigint' : 'decimal';
  }
  if (DOUBLE_PATTERN.test(rawValue)) return 'double';
  if (isDate(TIMESTAMP_PATTERN.exec(unescapeName(rawValue))?.[1] ?? '')) return 'timestamp';
  return isDate(rawValue) ? 'date' : 'string';
}

/** Returns the type that Spark infers for a partition column with the raw `values`. */
export function inferType(values: Iterable<string>): string {
  const types = [...new Set(Array.from(values, inferValueType))].filter((type) => type !== undefined).sort();
  return types.length === 0
    ? 'void'
    : types.reduce((a, b) => WIDENED_TYPES[[a, b].sort().join(' ')] ?? 'string');
}

function convertValue(rawValue: string, type: string): PartitionValue {
  if (rawValue === NULL_VALUE) return null;
  if (type === 'double') return Number(rawValue.trim().replace(/(?<=[\d.])[df]$/i, ''));
  if (type === 'timestamp')
    return `${unescapeName(rawValue).replace(' ', 'T').replace(/\.0$/, '')}${DATE_PATTERN.test(rawValue) ? 'T00:00:00' : ''}`;
  return type === 'string' || type === 'date' ? unescapeName(rawValue) : parseInteger(rawValue)!;
}

/** Returns the values of the planned partition columns for the file at `path`. */
export function getPartitionValues(path: string, conf: Configuration): PartitionColumn[] {
  const columns = parseColumnList(conf.getRaw(PARTITION_COLUMNS_KEY));
  const partitionEntries = path
    .split('/')
    .slice(0, -1)
    .map(splitDirectoryName)
    .filter((entry) => entry !== undefined);
  return columns.map((column, index) => ({
    ...column,
    value: convertValue(partitionEntries.at(index - columns.length)![1], column.type),
  }));
}

export function formatPartitionValueJson(value: PartitionValue): string {
  if (typeof value === 'number') return captureJson((out) => writeDouble(out, value));
  return typeof value === 'bigint' ? String(value) : JSON.stringify(value);
}

export type PartitionColumn = SchemaColumn & { value: PartitionValue };
