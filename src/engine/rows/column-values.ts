import { JsonOutputBuffer } from './json/output';
import type { ScalarType } from './json/scalars';

/**
 * Decoded values of one type. Either every value has `byteWidth` bytes, or `starts` and `ends` give the byte
 * range of each value.
 */
export class ColumnValues {
  constructor(
    readonly view: DataView,
    readonly count: number,
    private readonly byteWidth: number,
    private readonly starts?: Int32Array,
    private readonly ends?: Int32Array,
  ) {}

  /** Creates values that are contiguous in `view` and have the given `lengths`. */
  static fromLengths(view: DataView, lengths: Int32Array): ColumnValues {
    const offsets = new Int32Array(lengths.length + 1);
    for (let index = 0, end = 0; index < lengths.length; index++) {
      end += lengths[index];
      if (lengths[index] < 0 || end > view.byteLength)
        throw new RangeError(
          `Value ${index} of length ${lengths[index]} is out of range for a buffer of ${view.byteLength} bytes`,
        );
      offsets[index + 1] = end;
    }
    return new ColumnValues(view, lengths.length, 0, offsets, offsets.subarray(1));
  }

  write(out: JsonOutputBuffer, { write }: ScalarType, index: number): void {
    const { starts, byteWidth } = this;
    if (starts) write(out, this.view, starts[index], this.ends![index]);
    else write(out, this.view, index * byteWidth, (index + 1) * byteWidth);
  }
}

const MAX_CACHED_JSON_BYTES = 32 * 2 ** 20;

/** A column's dictionary. The JSON of each entry is generated on first use, and copied on later uses. */
export class ColumnDictionary {
  private readonly json = new JsonOutputBuffer();
  /** The start and end offsets in `json` of each entry. */
  private readonly jsonOffsets: Int32Array;

  constructor(
    readonly values: ColumnValues,
    private readonly scalar: ScalarType,
  ) {
    this.jsonOffsets = new Int32Array(2 * values.count);
  }

  /** The approximate memory usage in bytes, including the JSON that will be cached. */
  get estimatedBytes(): number {
    return 3 * this.values.view.byteLength + this.jsonOffsets.byteLength;
  }

  write(out: JsonOutputBuffer, index: number): void {
    const { json, jsonOffsets } = this;
    if (jsonOffsets[2 * index + 1] === 0) {
      if (json.length > MAX_CACHED_JSON_BYTES) return this.values.write(out, this.scalar, index);
      jsonOffsets[2 * index] = json.length;
      this.values.write(json, this.scalar, index);
      jsonOffsets[2 * index + 1] = json.length;
    }
    out.copyRange(json, jsonOffsets[2 * index], jsonOffsets[2 * index + 1]);
  }
}
