import { createScalar, type StructuredValue } from '../../common/data/value';
import { type DataInput, type Long, toLong } from '../io/data-input';
import type { DataOutput } from '../io/data-output';
import { formatJavaDouble, formatJavaFloat } from './java-float';
import { BuiltinWritable, HADOOP_IO_PACKAGE_PREFIX } from './writable';

/** A Writable for an integer of up to 64 bits. */
export abstract class IntegerWritable extends BuiltinWritable {
  /** The exact value. `get()` loses precision above 2^53. */
  value: Long = 0;

  constructor(value: Long = 0) {
    super();
    this.set(value);
  }

  get(): number {
    return Number(this.value);
  }

  set(value: Long): void {
    this.value = typeof value === 'bigint' ? toLong(value) : value;
  }

  toString(): string {
    return String(this.value);
  }

  /** @internal */
  toValue(): StructuredValue {
    return createScalar('integer', this.toString());
  }

  hashCode(): number {
    return Number(BigInt.asIntN(32, BigInt(this.value)));
  }
}

type IntegerClass = new (value?: Long) => Pick<IntegerWritable, keyof IntegerWritable>;

function defineIntegerClass(
  name: string,
  readValue: (input: DataInput) => Long,
  writeValue: (output: DataOutput, value: Long) => void,
): IntegerClass {
  return class extends IntegerWritable {
    get javaClass(): string {
      return HADOOP_IO_PACKAGE_PREFIX + name;
    }

    readFields(input: DataInput): void {
      this.value = readValue(input);
    }

    write(output: DataOutput): void {
      writeValue(output, this.value);
    }
  };
}

export class ByteWritable extends defineIntegerClass(
  'ByteWritable',
  (input) => input.readByte(),
  (output, value) => output.writeByte(Number(value)),
) {}
export class ShortWritable extends defineIntegerClass(
  'ShortWritable',
  (input) => input.readShort(),
  (output, value) => output.writeShort(Number(value)),
) {}
export class IntWritable extends defineIntegerClass(
  'IntWritable',
  (input) => input.readInt(),
  (output, value) => output.writeInt(Number(value)),
) {}
export class LongWritable extends defineIntegerClass(
  'LongWritable',
  (input) => input.readLong(),
  (output, value) => output.writeLong(value),
) {}
export class VIntWritable extends defineIntegerClass(
  'VIntWritable',
  (input) => input.readVInt(),
  (output, value) => output.writeVLong(value),
) {}
export class VLongWritable extends defineIntegerClass(
  'VLongWritable',
  (input) => input.readVLong(),
  (output, value) => output.writeVLong(value),
) {}

export abstract class BoxedWritable<T> extends BuiltinWritable {
  constructor(protected value: T) {
    super();
  }

  get(): T {
    return this.value;
  }

  set(value: T): void {
    this.value = value;
  }
}

export class BooleanWritable extends BoxedWritable<boolean> {
  constructor(value = false) {
    super(value);
  }

  get javaClass(): string {
    return `${HADOOP_IO_PACKAGE_PREFIX}BooleanWritable`;
  }

  readFields(input: DataInput): void {
    this.value = input.readBoolean();
  }

  write(output: DataOutput): void {
    output.writeBoolean(this.value);
  }

  toString(): string {
    return String(this.value);
  }

  /** @internal */
  toValue(): StructuredValue {
    return createScalar('boolean', this.toString());
  }

  hashCode(): number {
    return this.value ? 0 : 1;
  }
}

export class FloatWritable extends BoxedWritable<number> {
  constructor(value = 0) {
    super(value);
  }

  get javaClass(): string {
    return `${HADOOP_IO_PACKAGE_PREFIX}FloatWritable`;
  }

  readFields(input: DataInput): void {
    this.value = input.readFloat();
  }

  write(output: DataOutput): void {
    output.writeFloat(this.value);
  }

  toString(): string {
    return formatJavaFloat(Math.fround(this.value));
  }

  /** @internal */
  toValue(): StructuredValue {
    return createScalar('float', this.toString());
  }

  hashCode(): number {
    return new Int32Array(Float32Array.of(this.value).buffer)[0];
  }
}

export class DoubleWritable extends BoxedWritable<number> {
  constructor(value = 0) {
    super(value);
  }

  get javaClass(): string {
    return `${HADOOP_IO_PACKAGE_PREFIX}DoubleWritable`;
  }

  readFields(input: DataInput): void {
    this.value = input.readDouble();
  }

  write(output: DataOutput): void {
    output.writeDouble(this.value);
  }

  toString(): string {
    return formatJavaDouble(this.value);
  }

  /** @internal */
  toValue(): StructuredValue {
    return createScalar('float', this.toString());
  }

  hashCode(): number {
    return Number(BigInt.asIntN(32, new BigInt64Array(Float64Array.of(this.value).buffer)[0]));
  }
}

export class NullWritable extends BuiltinWritable {
  static get(): NullWritable {
    return new NullWritable();
  }

  get javaClass(): string {
    return `${HADOOP_IO_PACKAGE_PREFIX}NullWritable`;
  }

  readFields(): void {}

  write(): void {}

  toString(): string {
    return '(null)';
  }

  /** @internal */
  toValue(): StructuredValue {
    return createScalar('null', this.toString());
  }

  hashCode(): number {
    return 0;
  }
}
