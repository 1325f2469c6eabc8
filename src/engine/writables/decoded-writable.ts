import { createScalar, type StructuredValue } from '../../common/data/value';
import { formatValue } from '../../common/formatting/values';
import { EMPTY_BUFFER } from '../io/byte-buffer';
import type { DataInput } from '../io/data-input';
import type { DataOutput } from '../io/data-output';
import { hashBytes } from './java-hash';
import { BuiltinWritable } from './writable';

export interface DecodedValue {
  value: StructuredValue;
  /** The result of Java's `hashCode()`, if known. */
  hash?: number;
}

export type WritableDecoder = (input: DataInput) => DecodedValue;

/** A read-only Writable for display. `write()` emits the bytes that `readFields()` consumed. */
export class DecodedWritable extends BuiltinWritable {
  private decodedValue: DecodedValue = { value: createScalar('text', '') };
  private serializedBytes: Buffer = EMPTY_BUFFER;

  constructor(
    private readonly className: string,
    private readonly decode: WritableDecoder,
  ) {
    super();
  }

  get javaClass(): string {
    return this.className;
  }

  readFields(input: DataInput): void {
    const start = input.position;
    this.decodedValue = this.decode(input);
    this.serializedBytes = input.buffer.subarray(start, input.position);
  }

  write(output: DataOutput): void {
    output.write(this.serializedBytes);
  }

  toString(): string {
    return formatValue(this.decodedValue.value);
  }

  hashCode(): number {
    return this.decodedValue.hash ?? hashBytes(this.serializedBytes);
  }

  toValue(): StructuredValue {
    return this.decodedValue.value;
  }
}

export const createListValue = (elements: StructuredValue[]): StructuredValue => ({ type: 'list', elements });
