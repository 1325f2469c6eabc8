// Formats a structured value as text, in the `toString()` notation of Java's collections.
import type { RecordCell, NameValuePair } from '../data/records';
import type { ContainerValue, ScalarValue, StructuredValue } from '../data/value';

type ScalarFormatter = (scalar: Pick<ScalarValue, 'text' | 'bytes'>) => string;

function formatMembers<Name>(
  members: [Name, StructuredValue][],
  formatName: (name: Name) => string,
  formatScalar: ScalarFormatter,
): string {
  let text = '';
  for (const [name, memberValue] of members)
    text += `${text === '' ? '' : ', '}${formatName(name)}=${stringifyValue(memberValue, formatScalar)}`;
  return `{${text}}`;
}

function stringifyValue(value: StructuredValue, formatScalar: ScalarFormatter): string {
  if (value.text !== undefined) return formatScalar(value as ScalarValue);
  const container = value as ContainerValue;
  switch (container.type) {
    case 'list':
      return `[${container.elements.map((element) => stringifyValue(element, formatScalar)).join(', ')}]`;
    case 'struct':
      return formatMembers(container.fields, (text) => formatScalar({ text }), formatScalar);
    case 'map':
      return formatMembers(container.entries, (key) => stringifyValue(key, formatScalar), formatScalar);
  }
}

const getScalarText: ScalarFormatter = ({ text }) => text;
const getScalarBytes: ScalarFormatter = ({ text, bytes }) =>
  bytes ?? Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join('');

export function formatValue(value: StructuredValue): string {
  return stringifyValue(value, getScalarText);
}

/**
 * Returns the text of `formatValue()` as a UTF-8 byte string, in which every nested Text keeps its original
 * bytes.
 */
export function encodeValueText(value: StructuredValue): string {
  return stringifyValue(value, getScalarBytes);
}

/** Returns the named members of a key or value, or undefined if it is neither a struct nor a map. */
export function getCellMembers({
  structure,
}: RecordCell): [name: string, value: StructuredValue][] | undefined {
  if (structure?.type === 'struct') return structure.fields;
  return structure?.type === 'map'
    ? structure.entries.map(([key, entryValue]) => [formatValue(key), entryValue])
    : undefined;
}

export function getCellFields(cell: RecordCell): NameValuePair[] | undefined {
  return getCellMembers(cell)?.map(([name, memberValue]) => [name, formatValue(memberValue)]);
}
