import { t } from '@vscode/l10n';
import { createScalar, type StructuredValue } from '../../common/data/value';
import { createCorruptFileError } from '../../common/errors';
import { encodeValueText, formatValue } from '../../common/formatting/values';
import type { DataInput } from '../io/data-input';
import { type WritableDecoder, createListValue } from './decoded-writable';
import { formatJavaDouble, formatJavaFloat } from './java-float';
import type { WritableProvider } from './map-writable';
import { HADOOP_IO_PACKAGE_PREFIX } from './writable';

export type ValueReader = (input: DataInput) => StructuredValue;

export const JAVA_PRIMITIVES: ReadonlyMap<string, ValueReader> = new Map<string, ValueReader>([
  ['boolean', (input): StructuredValue => createScalar('boolean', input.readBoolean())],
  ['byte', (input): StructuredValue => createScalar('integer', input.readByte())],
  ['char', (input): StructuredValue => createScalar('text', input.readChar())],
  ['short', (input): StructuredValue => createScalar('integer', input.readShort())],
  ['int', (input): StructuredValue => createScalar('integer', input.readInt())],
  ['long', (input): StructuredValue => createScalar('integer', input.readLong())],
  ['float', (input): StructuredValue => createScalar('float', formatJavaFloat(input.readFloat()))],
  ['double', (input): StructuredValue => createScalar('float', formatJavaDouble(input.readDouble()))],
]);

const WRITABLE_INTERFACES = ['Writable', 'WritableComparable'].map((name) => HADOOP_IO_PACKAGE_PREFIX + name);

/**
 * Reads an array of a primitive type. Java prints an array's identity hash, which differs between runs, so
 * the elements are displayed instead.
 */
function readPrimitiveArray(input: DataInput): { type: string; value: StructuredValue } {
  const type = input.readUTF();
  const readElement = JAVA_PRIMITIVES.get(type);
  if (!readElement) throw createCorruptFileError(t('{0} is not a primitive type.', type));
  return { type, value: createListValue(input.readElements(input.readInt(), () => readElement(input))) };
}

function readObject(
  input: DataInput,
  createWritable: WritableProvider,
): { declaredClass: string; value: StructuredValue } {
  const declaredClass = input.readUTF();
  const readPrimitive = JAVA_PRIMITIVES.get(declaredClass);
  if (readPrimitive) return { declaredClass, value: readPrimitive(input) };
  if (declaredClass === 'void') return { declaredClass, value: createScalar('null', null) };
  if (declaredClass === `${HADOOP_IO_PACKAGE_PREFIX}ArrayPrimitiveWritable$Internal`) {
    const { type, value } = readPrimitiveArray(input);
    return { declaredClass: `[${{ boolean: 'Z', long: 'J' }[type] ?? type[0].toUpperCase()}`, value };
  }
  if (declaredClass.startsWith('['))
    return {
      declaredClass,
      value: createListValue(
        input.readElements(input.readInt(), () => readObject(input, createWritable).value),
      ),
    };

  const name = input.readUTF();
  if (name === `${HADOOP_IO_PACKAGE_PREFIX}ObjectWritable$NullInstance`)
    return { declaredClass: input.readUTF(), value: createScalar('null', null) };
  // The class is unavailable, so an enum is distinguished from a Writable by the next string, which is a
  // constant's name instead of a class name.
  if (declaredClass === 'java.lang.String' || (name !== declaredClass && !name.includes('.')))
    return { declaredClass, value: createScalar('text', name) };
  const writable = createWritable(name);
  input.readElements(1, () => writable.readFields(input));
  return { declaredClass, value: writable.toValue() };
}

/** Formats `name` as Java's `Class.toString()` does. */
function formatClass(name: string): string {
  if (JAVA_PRIMITIVES.has(name) || name === 'void') return name;
  return `${WRITABLE_INTERFACES.includes(name) ? 'interface' : 'class'} ${name}`;
}

export function createObjectDecoder(createWritable: WritableProvider): WritableDecoder {
  return (input) => {
    const { declaredClass, value } = readObject(input, createWritable);
    const formatWrapper = (valueText: string): string =>
      `OW[class=${formatClass(declaredClass)},value=${valueText}]`;
    const text = formatWrapper(formatValue(value));
    return {
      value: {
        type: 'text',
        text,
        bytes: text.includes('\ufffd') ? formatWrapper(encodeValueText(value)) : undefined,
      },
    };
  };
}

export function createEnumSetDecoder(createWritable: WritableProvider): WritableDecoder {
  return (input) => {
    const count = input.readInt();
    if (count === -1) return { value: createScalar('null', '(null)') };
    // An empty set is followed by the class name of its elements.
    if (count === 0) input.consume(input.readInt());
    return {
      value: createListValue(input.readElements(count, () => readObject(input, createWritable).value)),
    };
  };
}

export const decodePrimitiveArray: WritableDecoder = (input) => ({ value: readPrimitiveArray(input).value });
