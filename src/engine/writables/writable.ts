import type { StructuredValue } from '../../common/data/value';
import type { DataInput } from '../io/data-input';
import type { DataOutput } from '../io/data-output';

export const HADOOP_IO_PACKAGE_PREFIX = 'org.apache.hadoop.io.';

export interface Writable {
  /**
   * The Java class that can read the output of `write()`. The class name is recorded in the header of an
   * exported SequenceFile.
   */
  readonly javaClass?: string;
  write(output: DataOutput): void;
  readFields(input: DataInput): void;
  toString(): string;
}

/** A Writable that the engine implements. */
export abstract class BuiltinWritable implements Writable {
  abstract get javaClass(): string;
  abstract write(output: DataOutput): void;
  abstract readFields(input: DataInput): void;
  /** Returns the same text as Java's `toString()`. */
  abstract toString(): string;
  /** Returns the same value as Java's `hashCode()`, which determines the order of a MapWritable's entries. */
  abstract hashCode(): number;

  /** @internal */
  abstract toValue(): StructuredValue;
}

export function isWritable(value: unknown): value is Writable {
  return (
    typeof value === 'object' && value !== null && typeof (value as Partial<Writable>).write === 'function'
  );
}
