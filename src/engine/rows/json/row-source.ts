import type { JsonOutputBuffer } from './output';

/** A sequence of values: the rows of a block, or the values of one column. */
export interface RowSource {
  /** Writes the next value as JSON. */
  write(out: JsonOutputBuffer): void;
  /** Decodes the next `count` values as a job would, without writing JSON. */
  skip(count: number): void;
}
