// Hadoop Streaming's TypedBytesWritable: a BytesWritable that prints the value encoded in its bytes.
import { t } from '@vscode/l10n';
import { createScalar, type ScalarValue, type StructuredValue } from '../../common/data/value';
import { InputError } from '../../common/errors';
import { formatValue } from '../../common/formatting/values';
import { BytesArray } from '../io/backing-array';
import { DataInput } from '../io/data-input';
import { DecodedWritable, createListValue } from './decoded-writable';
import { hashBytes } from './java-hash';
import { JAVA_PRIMITIVES } from './object-writable';
import { Text } from './text';

const TYPED_BYTES_CLASS = 'org.apache.hadoop.typedbytes.TypedBytesWritable';

const [BYTES, STRING, VECTOR, LIST, MAP, MARKER] = [0, 7, 8, 9, 10, 255];
/** The primitive types for the type codes 1 to 6. */
const PRIMITIVE_TYPES = ['byte', 'boolean', 'int', 'long', 'float', 'double'];
const NULL = createScalar('null', null);

/** The type codes 50 to 200 are application-specific, and are read as bytes. */
const isBytesCode = (code: number): boolean => code === BYTES || (code >= 50 && code <= 200);

/** Thrown for a record that can be read, but for which Hadoop's `toString()` throws. */
export class UnprintableError extends InputError {
  constructor(cause: string, hadoop: string | undefined) {
    super(t('A TypedBytesWritable cannot be printed: {0}', cause), {
      remedy: t('Use {0}.', 'SequenceFileAsBinaryInputFormat'),
      hadoop,
    });
  }
}

/**
 * Compares two keys of the same class as Java's `compareTo` does. Hex strings sort in the order of their
 * bytes.
 */
function compareKeys(a: ScalarValue, b: ScalarValue): number {
  if (a.type === 'integer') return Number(BigInt(a.text) - BigInt(b.text));
  // Compared as strings, -0.0 precedes 0.0 and NaN follows every number, which matches Java's order.
  const difference = a.type === 'float' ? Number(a.text) - Number(b.text) : 0;
  return difference || Number(a.text > b.text) - Number(a.text < b.text);
}

/** Reads a map. Java uses a TreeMap, so all keys must be of one comparable class. */
function readMap(input: DataInput): StructuredValue {
  let keyCode: number | undefined;
  const entries = input.readElements(Math.max(0, input.readInt()), (): [ScalarValue, StructuredValue] => {
    const code = isBytesCode(input.buffer[input.position]) ? BYTES : input.buffer[input.position];
    const [key, value] = [readValue(input), readValue(input)];
    keyCode ??= code;
    if (key === NULL) throw new UnprintableError(t('a map key is missing.'), 'NullPointerException');
    if (code > STRING || code !== keyCode)
      throw new UnprintableError(t('the map keys are not of one comparable type.'), 'ClassCastException');
    return [key as ScalarValue, value];
  });
  const entriesByKey = new Map(entries.map((entry) => [entry[0].text, entry]));
  return { type: 'map', entries: [...entriesByKey.values()].sort(([a], [b]) => compareKeys(a, b)) };
}

function readList(input: DataInput): StructuredValue {
  const elements: StructuredValue[] = [];
  const readElement = (): StructuredValue => input.readElements(1, () => readValue(input))[0];
  for (let element = readElement(); element !== NULL; element = readElement()) elements.push(element);
  return createListValue(elements);
}

/** Reads one value. A marker, the end of the input and a string of length -1 all decode to Java's null. */
function readValue(input: DataInput): StructuredValue {
  const code = input.position < input.limit ? input.readUnsignedByte() : MARKER;
  if (code === MARKER) return NULL;
  if (isBytesCode(code)) return createScalar('bytes', input.readView(input.readInt()).toString('hex'));
  if (code < STRING) return JAVA_PRIMITIVES.get(PRIMITIVE_TYPES[code - 1])!(input);
  if (code === VECTOR) return createListValue(input.readElements(input.readInt(), () => readValue(input)));
  if (code === LIST) return readList(input);
  if (code === MAP) return readMap(input);
  if (code !== STRING)
    throw new UnprintableError(t('{0} is not a valid type code.', code), 'RuntimeException: unknown type');
  const length = input.readInt();
  return length === -1 ? NULL : new Text(input.readView(length)).toValue();
}

/**
 * As in Hadoop, the value is decoded only when it is printed, so counting records does not fail on a
 * malformed value.
 */
export class TypedBytesWritable extends DecodedWritable {
  /**
   * Hadoop decodes all of `getBytes()`, so a truncated value continues into the stale bytes of earlier
   * records.
   */
  readonly array = new BytesArray();

  constructor() {
    super(TYPED_BYTES_CLASS, (input) => {
      this.array.set(input.readView(input.readInt()));
      return { value: NULL };
    });
  }

  /** Whether the value is a byte sequence, which prints as hex. */
  get isByteSequence(): boolean {
    return isBytesCode(this.array.bytes[0]);
  }

  override hashCode(): number {
    return hashBytes(this.array.content);
  }

  override toString(): string {
    return formatValue(this.toValue());
  }

  override toValue(): StructuredValue {
    let value: StructuredValue;
    try {
      value = readValue(new DataInput().wrap(this.array.bytes));
    } catch (error) {
      if (!(error instanceof InputError) || error instanceof UnprintableError) throw error;
      throw new UnprintableError(error.message, error.details.hadoop);
    }
    if (value === NULL)
      throw new UnprintableError(t('the encoded value is null or empty.'), 'NullPointerException');
    return value;
  }
}
