import { createScalar, type StructuredValue } from '../../common/data/value';
import { NullWritable } from '../writables/primitives';
import { Text } from '../writables/text';

/** A record of an Avro, Parquet or ORC file. Its text is one line of JSON. */
export class JsonRow extends Text {
  /**
   * The ascending offsets, from the start of the row, of the JSON names that are map keys rather than field
   * names.
   */
  mapKeyOffsets?: number[];
}

/**
 * The key or value that accompanies a row in a record. Its text is empty, so that a search never matches it.
 */
export class EmptyRowField extends NullWritable {
  override toString(): string {
    return '';
  }

  override toValue(): StructuredValue {
    return createScalar('null', '');
  }
}
