import type { StructuredValue } from '../data/value';
import { formatValue } from './values';

/**
 * Returns the members of a struct, map or list as name-value pairs, or undefined for a scalar. A list
 * element's name is its index.
 */
export function getMembers(
  value: StructuredValue | undefined,
): [name: string, value: StructuredValue][] | undefined {
  if (value?.type === 'struct') return value.fields;
  if (value?.type === 'map') return value.entries.map(([key, entryValue]) => [formatValue(key), entryValue]);
  return value?.type === 'list'
    ? value.elements.map((element, index) => [String(index), element])
    : undefined;
}
