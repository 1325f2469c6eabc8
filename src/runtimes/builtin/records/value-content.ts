// Encodes all the state that a mapper could read from a key or value as bytes, for comparison.
// ContentSerializer.java implements the same logic.
import { Configuration } from '../../../engine/conf/configuration';
import { DataInput } from '../../../engine/io/data-input';
import type { DataOutput } from '../../../engine/io/data-output';
import { JobContext } from '../../../engine/mapreduce/context';
import { RecordReader } from '../../../engine/mapreduce/input-format';
import { MAX_NESTING_DEPTH } from '../../../engine/validation/limits';
import * as primitives from '../../../engine/writables/primitives';
import { BytesWritable, Text } from '../../../engine/writables/text';
import { appendWritableText, getCustomText } from '../../../engine/writables/values';
import { isWritable, type Writable } from '../../../engine/writables/writable';

/** A record may reference its reader, stream, context or configuration, which are not part of its content. */
export const isFrameworkObject = (value: object): boolean =>
  [RecordReader, DataInput, JobContext, Configuration].some((type) => value instanceof type);

const CLASSES_WITH_COMPLETE_TEXT = new Set<unknown>([...Object.values(primitives), Text, BytesWritable]);

/**
 * Returns whether the text of `value` represents all of its state. A subclass of Text may have more state.
 */
export function hasCompleteText(value: unknown): boolean {
  return typeof value !== 'object' || value === null || CLASSES_WITH_COMPLETE_TEXT.has(value.constructor);
}

/**
 * Appends the serialized `value`, and returns whether any bytes were written. Many Writables that are never
 * shuffled have a `write()` that is empty or throws.
 */
function appendSerializedWritable(value: Writable, output: DataOutput): boolean {
  const start = output.length;
  try {
    value.write(output);
  } catch {
    output.length = start;
  }
  return output.length > start;
}

/**
 * Returns the results of the getters and the `toJSON()` that `value` inherits, as a substitute for its
 * inaccessible private fields.
 */
function readGetters(value: object): [string, unknown][] {
  const results: [string, unknown][] = [];
  for (
    let owner = value;
    owner && owner !== Object.prototype;
    owner = Object.getPrototypeOf(owner) as object
  ) {
    for (const name of owner === value ? [] : Object.getOwnPropertyNames(owner)) {
      try {
        if (name === 'toJSON') results.push([name, (value as { toJSON(): unknown }).toJSON()]);
        else if (Object.getOwnPropertyDescriptor(owner, name)?.get)
          results.push([name, Reflect.get(value, name)]);
      } catch {
        // A getter may be valid for only some records.
      }
    }
  }
  return results;
}

function getMembers(value: object): [unknown, unknown][] {
  if (value instanceof Map) return [...(value as Map<unknown, unknown>)];
  return Object.entries(value)
    .concat(readGetters(value))
    .filter(([name, memberValue]) => name !== 'javaClass' && typeof memberValue !== 'function');
}

/** Returns whether `value` may have state but exposes no text, serialized bytes, field or getter. */
export function isOpaque(value: unknown): boolean {
  if (hasCompleteText(value) || Symbol.iterator in (value as object) || isWritable(value)) return false;
  const object = value as object;
  const names = Object.keys(object);
  if (names.some((name) => typeof Reflect.get(object, name) !== 'function')) return false;
  const isEmpty =
    names.length === 0 && [Object.prototype, null].includes(Object.getPrototypeOf(object) as null);
  return !isEmpty && getCustomText(object) === undefined && getMembers(object).length === 0;
}

function appendMembers(value: object, output: DataOutput, ancestors: object[]): void {
  const isList = Array.isArray(value) || value instanceof Set;
  let separator = '';
  output.appendString(isList ? '[' : '{');
  for (const member of isList ? (value as Iterable<unknown>) : getMembers(value)) {
    output.appendString(separator);
    separator = ', ';
    if (!isList) {
      appendContent((member as unknown[])[0], output, ancestors);
      output.appendString('=');
    }
    appendContent(isList ? member : (member as unknown[])[1], output, ancestors);
  }
  output.appendString(isList ? ']' : '}');
}

/**
 * Appends the custom text of `value`, followed by its serialized bytes or, if there are none, its members.
 */
export function appendContent(value: unknown, output: DataOutput, ancestors: object[] = []): void {
  if (typeof value !== 'object' || value === null) return appendWritableText(value, output);
  if (hasCompleteText(value) || value instanceof Date || ArrayBuffer.isView(value))
    return appendWritableText(value, output);
  if (value instanceof ArrayBuffer) return appendWritableText(new Uint8Array(value), output);
  const isWritableValue = isWritable(value);
  if (
    ancestors.length > MAX_NESTING_DEPTH ||
    ancestors.includes(value) ||
    (!isWritableValue && isFrameworkObject(value))
  )
    return output.appendString('…');
  const text = Array.isArray(value) ? undefined : getCustomText(value);
  if (text !== undefined) output.appendString(`${text} `);
  if (isWritableValue && appendSerializedWritable(value, output)) return;
  ancestors.push(value);
  appendMembers(value, output, ancestors);
  ancestors.pop();
}
