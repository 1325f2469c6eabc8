import type { ContainerValue, StructuredValue } from './value';

export interface ByteRange {
  path: string;
  start: number;
  end: number;
  /**
   * What the range covers: `exact` is the record's own bytes, `block` is its compressed block, and `read` is
   * the bytes that a wrapped built-in reader consumed for the record.
   */
  kind: 'exact' | 'block' | 'read';
}

export type NameValuePair = [name: string, value: string];

export interface RecordCell {
  /**
   * An excerpt of the cell's text, as a byte string. A Text, even a nested one, keeps its original bytes; all
   * other text is encoded as UTF-8.
   */
  bytes: string;
  /** The byte length of the cell's full text. */
  length: number;
  type: string;
  /**
   * A Writable's raw bytes, if they differ from its text. The bytes are its content, or else its serialized
   * form.
   */
  raw?: { bytes: string; offset: number; length: number };
  /** Set if the value has named members. Long members are truncated. */
  structure?: StructuredValue;
  /** Set if the cell's text is hex. */
  binary?: BinaryKind;
}

/** A prefix of some data as a byte string, with the total byte length of the data. */
export interface ByteExcerpt {
  bytes: string;
  length: number;
}

export interface MapperFieldView {
  /**
   * The bytes that Hadoop Streaming writes for the key or value. Unset if they come from a `toString()` that
   * the preview does not implement.
   */
  streamingText?: ByteExcerpt;
  /** The stale bytes in the array of Java's `getBytes()`, after `getLength()`. */
  tail?: ByteExcerpt;
}

/** The details of a Mapper's input that a record's text does not show. */
export interface MapperView {
  /** If the record is a line, its terminator as a byte string. */
  terminator?: string;
  key: MapperFieldView;
  value: MapperFieldView;
  /**
   * Why `tail` is missing or uncertain. `timeout`: replaying the split up to the record exceeded the time
   * limit. `script`: a TypeScript reader produced the record. `read-lengths`: `tail` is set, but is correct
   * only if Java's reads end at the same offsets as the preview's.
   */
  tailUncertainty?: 'timeout' | 'script' | 'read-lengths';
}

export interface RecordView {
  /** The record's source file. Unset if a custom reader of several files does not report it. */
  path?: string;
  key: RecordCell;
  value: RecordCell;
  range?: ByteRange;
  /** The result of `getProgress()`. It is a string because JSON cannot represent NaN. */
  progress: string;
  /** The reader's console output while it produced this record. */
  output?: string;
  /** Set only if the request has `includeMapperView`. */
  mapper?: MapperView;
}

export const isRecordTruncated = ({ key, value }: Pick<RecordView, 'key' | 'value'>): boolean =>
  [key, value].some(({ bytes, length }) => bytes.length < length);

/**
 * The `type` of a cell that contains a row. The string is not a valid class name, so no class can have the
 * same `type`.
 */
export const ROW_TYPE = 'row (JSON)';

/** Returns the key or value cell that contains a row, or undefined if the record is not a row. */
export const getRowCell = ({ key, value }: Pick<RecordView, 'key' | 'value'>): RecordCell | undefined =>
  [key, value].find(({ type }) => type === ROW_TYPE);

export interface RecordAddress {
  split: number;
  /**
   * The record index within the split. A failure has the index after the last record that the task reads, and
   * unreached records follow the failure.
   */
  ordinal: number;
}

export const formatAddressKey = ({ split, ordinal }: RecordAddress): string => `${split} ${ordinal}`;

export type RecordLocator =
  RecordAddress | { record: number } | { path?: string; byte: number } | { fraction: number };

/**
 * The kind of a value that prints as hex: `bytes` is its content, as for a BytesWritable; `serialized` is a
 * Writable's serialized form, including length prefixes.
 */
export type BinaryKind = 'bytes' | 'serialized';

/**
 * The kind of a key or value. `text` is a Text in any charset; `null` is null or a NullWritable; `number` is
 * a number or an integer Writable; `row` is a row as JSON, in which case the record's other field is null and
 * empty.
 */
export type FieldKind = 'text' | 'null' | 'number' | 'row' | BinaryKind | 'other';

export const isBinary = (kind: FieldKind): kind is BinaryKind => kind === 'bytes' || kind === 'serialized';

/** The properties that consecutive records of a batch share, from `startIndex` up to the next run. */
export interface RecordRun {
  startIndex: number;
  /** See `RecordView.path`. */
  path?: string;
  key: FieldKind;
  value: FieldKind;
  /** `keyClass` and `valueClass` are set for a class that the preview does not implement. */
  keyClass?: string;
  valueClass?: string;
}

/** Records packed as key, TAB, value, LF. `fieldEnds` has the offsets of each record's TAB and LF. */
export interface PackedRecords {
  count: number;
  bytes: Buffer;
  fieldEnds: Int32Array;
  /** The paths and field kinds of the records. If unset, every key and value is treated as a Text. */
  runs?: RecordRun[];
  /** For rows: the ascending offsets in `bytes` of the JSON names that are map keys, not field names. */
  mapKeyOffsets?: number[];
}

/**
 * Returns the start offset of a packed field. Record `n` has the field indexes `2n` (key) and `2n + 1`
 * (value).
 */
export function getFieldStart(fieldEnds: Int32Array, fieldIndex: number): number {
  return fieldIndex === 0 ? 0 : fieldEnds[fieldIndex - 1] + 1;
}

export function getFieldBytes({ bytes, fieldEnds }: PackedRecords, fieldIndex: number): Buffer {
  return bytes.subarray(getFieldStart(fieldEnds, fieldIndex), fieldEnds[fieldIndex]);
}

export const RECORD_FIELD_NAMES = ['key', 'value'] as const;
/** An index into `RECORD_FIELD_NAMES`: 0 for the key, 1 for the value. */
export type KeyOrValueIndex = 0 | 1;

/**
 * The complete structure of each packed field that has members. A row has no entry, because its text is
 * already JSON.
 */
export type FieldStructures = (ContainerValue | null | undefined)[];

/** A CSV column: an entire key or value, or its field `name` if that is set. */
export interface CsvColumn {
  side: KeyOrValueIndex;
  name?: string;
  /** The number of earlier fields with the same `name` in the record. */
  repeat?: number;
}
