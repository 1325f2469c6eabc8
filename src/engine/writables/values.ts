import type { BinaryKind } from '../../common/data/records';
import { type ContainerValue, createScalar, type StructuredValue } from '../../common/data/value';
import { encodeValueText, formatValue } from '../../common/formatting/values';
import type { ByteBuffer } from '../io/byte-buffer';
import { requireSynchronous } from '../validation/synchronous';
import { createListValue } from './decoded-writable';
import { BooleanWritable, DoubleWritable, LongWritable, NullWritable } from './primitives';
import { BytesWritable, SerializedBytes, Text } from './text';
import { TypedBytesWritable } from './typed-bytes';
import { BuiltinWritable, isWritable, type Writable } from './writable';

/** The maximum nesting depth to display. Deeper objects, including circular ones, are truncated. */
const MAX_DEPTH = 8;

export function getCustomText(value: object): string | undefined {
  const candidate = value as { toString?: () => unknown };
  const hasCustomToString =
    typeof candidate.toString === 'function' && candidate.toString !== Object.prototype.toString;
  return hasCustomToString ? String(requireSynchronous('toString', candidate.toString!())) : undefined;
}

/** Returns the kind of binary data if `value` is displayed as hex, and otherwise undefined. */
export function getBinaryKind(value: unknown): BinaryKind | undefined {
  if (value instanceof BytesWritable) return value instanceof SerializedBytes ? 'serialized' : 'bytes';
  const isBytes =
    value instanceof Uint8Array || (value instanceof TypedBytesWritable && value.isByteSequence);
  return isBytes ? 'bytes' : undefined;
}

/** Converts a value that is not an object. */
export function convertPrimitive(primitive: unknown): StructuredValue {
  const value = primitive as Parameters<typeof createScalar>[1];
  if (value === null || value === undefined) return createScalar('null', value);
  if (typeof value === 'boolean') return createScalar('boolean', value);
  if (typeof value === 'bigint' || Number.isInteger(value)) return createScalar('integer', value);
  return createScalar(typeof value === 'number' ? 'float' : 'text', value);
}

export function getFields(value: object): [string, unknown][] {
  return Object.entries(value).filter(
    ([name, fieldValue]) => name !== 'javaClass' && typeof fieldValue !== 'function',
  );
}

function convertContainer(value: object, depth: number): ContainerValue {
  const convertChild = (fieldValue: unknown): StructuredValue => convertValue(fieldValue, depth + 1);
  if (value instanceof Map)
    return {
      type: 'map',
      entries: Array.from(value as Map<unknown, unknown>, ([key, entryValue]) => [
        convertChild(key),
        convertChild(entryValue),
      ]),
    };
  return {
    type: 'struct',
    fields: getFields(value).map(([name, fieldValue]) => [name, convertChild(fieldValue)]),
  };
}

/**
 * Converts `value` to a `StructuredValue`. An object with a custom `toString()` becomes that text, unless
 * `expandsFields` is true.
 */
function convertValue(value: unknown, depth: number, expandsFields = false): StructuredValue {
  if (typeof value !== 'object' || value === null) return convertPrimitive(value);
  if (depth > MAX_DEPTH) return createScalar('text', '…');
  if (value instanceof BuiltinWritable) return value.toValue();
  if (value instanceof Uint8Array) return new BytesWritable(value).toValue();
  if (value instanceof Date) return createScalar('text', value.toJSON() ?? 'Invalid Date');
  if (Array.isArray(value) || value instanceof Set)
    return createListValue(
      Array.from(value as Iterable<unknown>, (element) => convertValue(element, depth + 1)),
    );
  const text = expandsFields && !ArrayBuffer.isView(value) ? undefined : getCustomText(value);
  return text === undefined ? convertContainer(value, depth) : createScalar('text', text);
}

/** Returns the structure of any key or value that a reader returns. */
export function getValueStructure(value: unknown): StructuredValue {
  return convertValue(value, 0, true);
}

/**
 * Returns the text of any key or value that a reader returns. An object without a custom `toString()` is
 * formatted as its fields.
 */
export function formatWritable(value: unknown): string {
  return typeof value === 'string' ? value : formatValue(convertValue(value, 0));
}

/**
 * Appends the text of `value` to `out` in UTF-8. The bytes of each nested Text are copied undecoded, so that
 * malformed bytes are preserved.
 */
export function appendWritableText(value: unknown, out: ByteBuffer): void {
  if (typeof value === 'string') return out.appendString(value);
  const structure = convertValue(value, 0);
  const text = formatValue(structure);
  if (text.includes('\ufffd')) out.append(Buffer.from(encodeValueText(structure), 'latin1'));
  else out.appendString(text);
}

/**
 * Converts `value` to a Writable for a SequenceFile. `columnClass` is the Java class of the other values in
 * the same column.
 */
export function toWritable(
  value: unknown,
  columnClass: string | undefined,
): Writable & { javaClass: string } {
  if (isWritable(value) && value.javaClass !== undefined) return value as Writable & { javaClass: string };
  if (value === null || value === undefined) return new NullWritable();
  if (typeof value === 'boolean') return new BooleanWritable(value);
  if (value instanceof Uint8Array) return new BytesWritable(value);
  if (typeof value === 'bigint') return new LongWritable(value);
  if (typeof value !== 'number') return new Text(formatWritable(value));
  const doubleWritable = new DoubleWritable(value);
  return Number.isSafeInteger(value) && columnClass !== doubleWritable.javaClass
    ? new LongWritable(value)
    : doubleWritable;
}
