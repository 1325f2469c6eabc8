// Converts a key or value to a `RecordCell` for the panel. CellBuilder.java implements the same logic.
import { type RecordCell, ROW_TYPE } from '../../../common/data/records';
import type { StructuredValue } from '../../../common/data/value';
import { formatValue } from '../../../common/formatting/values';
import { ByteBuffer } from '../../../engine/io/byte-buffer';
import { DataOutput } from '../../../engine/io/data-output';
import { JsonRow } from '../../../engine/rows/json-row';
import { BytesWritable, Text } from '../../../engine/writables/text';
import { TypedBytesWritable } from '../../../engine/writables/typed-bytes';
import { appendWritableText, getBinaryKind, getValueStructure } from '../../../engine/writables/values';
import { isWritable } from '../../../engine/writables/writable';
import { parseRowStructure } from './row-structure';

const MAX_FIELDS = 200;

/**
 * Truncates `original` to about `maxLength` characters, and retains the part of its structure that contains
 * those characters.
 */
function truncateValue(original: StructuredValue, maxLength: number): StructuredValue {
  let remainingLength = maxLength;
  const truncateText = (text: string): string => {
    const prefix = text.slice(0, Math.max(0, remainingLength));
    // Each string counts as one extra character, so that the number of retained empty strings is bounded too.
    remainingLength -= prefix.length + 1;
    return prefix;
  };
  const takeElements = <Element>(
    elements: Element[],
    transformElement: (element: Element) => Element,
  ): Element[] => {
    const retainedElements: Element[] = [];
    remainingLength--;
    while (retainedElements.length < elements.length && remainingLength > 0)
      retainedElements.push(transformElement(elements[retainedElements.length]));
    return retainedElements;
  };
  const pruneValue = (value: StructuredValue): StructuredValue => {
    if (value.type !== 'list' && value.type !== 'struct' && value.type !== 'map')
      return {
        type: value.type,
        text: truncateText(value.text),
        ...(value.bytes && { bytes: value.bytes.slice(0, maxLength) }),
      };
    if (value.type === 'list') return { ...value, elements: takeElements(value.elements, pruneValue) };
    if (value.type === 'struct')
      return {
        ...value,
        fields: takeElements(value.fields, ([name, fieldValue]) => [
          truncateText(name),
          pruneValue(fieldValue),
        ]),
      };
    return {
      ...value,
      entries: takeElements(value.entries, ([key, entryValue]) => [pruneValue(key), pruneValue(entryValue)]),
    };
  };
  const truncatedValue = pruneValue(original);
  // The text of a truncated value must not end with closing brackets as if it were complete.
  return remainingLength <= 0 && truncatedValue.text === undefined
    ? { ...truncatedValue, text: formatValue(truncatedValue).slice(0, maxLength) }
    : truncatedValue;
}

/**
 * Returns the first `MAX_FIELDS` fields or entries, each truncated to `maxLength`, or undefined unless
 * `value` is a struct or a map.
 */
function getTruncatedMembers(value: StructuredValue, maxLength: number): StructuredValue | undefined {
  if (value.type === 'struct')
    return {
      type: 'struct',
      fields: value.fields
        .slice(0, MAX_FIELDS)
        .map(([name, fieldValue]) => [name.slice(0, maxLength), truncateValue(fieldValue, maxLength)]),
    };
  if (value.type !== 'map') return undefined;
  return {
    type: 'map',
    entries: value.entries
      .slice(0, MAX_FIELDS)
      .map(([key, entryValue]) => [truncateValue(key, maxLength), truncateValue(entryValue, maxLength)]),
  };
}

function getTypeName(value: unknown): string {
  if (isWritable(value) && value.javaClass) return value.javaClass.replace(/.*\./, '');
  return typeof value === 'object' ? (value?.constructor?.name ?? 'null') : typeof value;
}

function sliceRawBytes(bytes: Uint8Array, from: number, maxBytes: number): RecordCell['raw'] {
  return {
    bytes: Buffer.from(bytes.subarray(from, from + maxBytes)).toString('latin1'),
    offset: from,
    length: bytes.length,
  };
}

function serializeRawBytes(value: unknown, from: number, maxBytes: number): RecordCell['raw'] {
  if (value instanceof TypedBytesWritable) return sliceRawBytes(value.array.content, from, maxBytes);
  if (!isWritable(value)) return undefined;
  const output = new DataOutput();
  try {
    value.write(output);
  } catch {
    // Many Writables that are never shuffled do not implement `write()`.
    return undefined;
  }
  return sliceRawBytes(output.view(), from, maxBytes);
}

/**
 * Returns a cell with the bytes [from, from + maxBytes) of the text of `value`. For Text and binary values,
 * which may be very large, only that range is formatted.
 */
export function toCell(value: unknown, from: number, maxBytes: number): RecordCell {
  const type = getTypeName(value);
  if (value instanceof Text) {
    const { viewBuffer: buffer, viewStart: start, viewLength: length } = value;
    const structure =
      value instanceof JsonRow && parseRowStructure(buffer.subarray(start, start + length), maxBytes);
    return {
      type: value instanceof JsonRow ? ROW_TYPE : type,
      ...(structure && { structure }),
      length,
      bytes: buffer.toString(
        'latin1',
        start + Math.min(length, from),
        start + Math.min(length, from + maxBytes),
      ),
    };
  }
  if (value instanceof Uint8Array) return { ...toCell(new BytesWritable(value), from, maxBytes), type };
  if (value instanceof BytesWritable) {
    const firstByteIndex = Math.floor(from / 3);
    const text = new BytesWritable(
      value.getBytes().subarray(firstByteIndex, firstByteIndex + maxBytes),
    ).toString();
    return {
      type,
      length: Math.max(0, 3 * value.viewLength - 1),
      bytes: text.slice(from % 3, (from % 3) + maxBytes),
      raw: sliceRawBytes(value.getBytes(), firstByteIndex, Math.ceil(maxBytes / 3)),
      binary: getBinaryKind(value),
    };
  }
  const output = new ByteBuffer();
  appendWritableText(value, output);
  const text = output.view();
  const binary = getBinaryKind(value);
  return {
    type,
    length: text.length,
    bytes: text.toString('latin1', from, from + maxBytes),
    raw: serializeRawBytes(value, from, maxBytes),
    structure: getTruncatedMembers(getValueStructure(value), maxBytes),
    ...(binary && { binary }),
  };
}
