// Converts a key or value to its complete structure, for an export. StructureBuilder.java implements the same
// logic.
import { type ContainerValue, createScalar, type StructuredValue } from '../../../common/data/value';
import { createStructureTooLargeError } from '../../../common/errors';
import { MAX_ELEMENTS, MAX_EXPORTED_NESTING_DEPTH } from '../../../engine/validation/limits';
import { DecodedWritable, createListValue } from '../../../engine/writables/decoded-writable';
import { BytesWritable } from '../../../engine/writables/text';
import { convertPrimitive, getCustomText, getFields } from '../../../engine/writables/values';
import { BuiltinWritable, isWritable } from '../../../engine/writables/writable';
import { isFrameworkObject } from './value-content';

const CIRCULAR_REFERENCE = createScalar('text', '(circular)');

const hasToJson = (value: object): value is { toJSON(): unknown } =>
  typeof (value as { toJSON?: unknown }).toJSON === 'function';

function convertDate(date: Date): StructuredValue {
  if (Number.isNaN(date.getTime())) return createScalar('text', 'Invalid Date');
  return createScalar('text', date.toISOString().replace(/\.?0*Z$/, 'Z'));
}

/**
 * One traversal of an object graph. Unlike a displayed value, the result is never truncated: exceeding a
 * limit throws.
 */
class StructureVisitor {
  private readonly ancestors = new Set<object>();
  private elementCount = 0;

  visit(value: unknown): StructuredValue {
    if (this.elementCount++ > MAX_ELEMENTS || this.ancestors.size > MAX_EXPORTED_NESTING_DEPTH)
      throw createStructureTooLargeError(MAX_ELEMENTS, MAX_EXPORTED_NESTING_DEPTH);
    if (typeof value !== 'object' || value === null) return convertPrimitive(value);
    if (value instanceof BuiltinWritable) return value.toValue();
    if (value instanceof Uint8Array) return new BytesWritable(value).toValue();
    if (value instanceof ArrayBuffer) return new BytesWritable(new Uint8Array(value)).toValue();
    if (value instanceof Date) return convertDate(value);
    if (this.ancestors.has(value)) return CIRCULAR_REFERENCE;
    if (isFrameworkObject(value) && !isWritable(value)) return createScalar('null', null);
    this.ancestors.add(value);
    const structure = this.visitObject(value);
    this.ancestors.delete(value);
    return structure;
  }

  private visitObject(value: object): StructuredValue {
    const json = hasToJson(value) ? value.toJSON() : value;
    if (json !== value) return this.visit(json);
    if (Array.isArray(value) || value instanceof Set || (ArrayBuffer.isView(value) && 'length' in value))
      return createListValue(Array.from(value as Iterable<unknown>, (element) => this.visit(element)));
    if (value instanceof Map)
      return {
        type: 'map',
        entries: Array.from(value, ([key, entryValue]) => [this.visit(key), this.visit(entryValue)]),
      };
    const fields = getFields(value);
    const text = fields.length === 0 ? getCustomText(value) : undefined;
    if (text !== undefined) return createScalar('text', text);
    return { type: 'struct', fields: fields.map(([name, fieldValue]) => [name, this.visit(fieldValue)]) };
  }
}

/** Returns the structure of `value`, or undefined unless it is a list, a struct or a map. */
export function getCompleteStructure(value: unknown): ContainerValue | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  if (value instanceof BuiltinWritable && !(value instanceof DecodedWritable)) return undefined;
  const structure = new StructureVisitor().visit(value);
  return structure.type === 'list' || structure.type === 'struct' || structure.type === 'map'
    ? structure
    : undefined;
}

/** Estimates the size of `value` as JSON, in bytes. */
export function estimateJsonSize(value: StructuredValue): number {
  const overheadBytes = 32;
  switch (value.type) {
    case 'list':
      return value.elements.reduce((sum, element) => sum + estimateJsonSize(element), overheadBytes);
    case 'struct':
      return value.fields.reduce(
        (sum, [name, fieldValue]) => sum + name.length + estimateJsonSize(fieldValue),
        overheadBytes,
      );
    case 'map':
      return value.entries.reduce(
        (sum, [key, entryValue]) => sum + estimateJsonSize(key) + estimateJsonSize(entryValue),
        overheadBytes,
      );
    default:
      return overheadBytes + value.text.length;
  }
}
