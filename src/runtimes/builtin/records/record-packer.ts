import type { FieldKind, PackedRecords, RecordRun, FieldStructures } from '../../../common/data/records';
import type { ByteBuffer } from '../../../engine/io/byte-buffer';
import { DataOutput } from '../../../engine/io/data-output';
import { JsonRow } from '../../../engine/rows/json-row';
import { MAX_RECORD_BYTES } from '../../../engine/validation/limits';
import { requireSynchronous } from '../../../engine/validation/synchronous';
import { IntegerWritable, NullWritable } from '../../../engine/writables/primitives';
import { appendHex, BytesWritable, Text, UnknownWritable } from '../../../engine/writables/text';
import { appendWritableText, getBinaryKind, toWritable } from '../../../engine/writables/values';
import { appendContent, hasCompleteText, isOpaque } from './value-content';
import { estimateJsonSize, getCompleteStructure } from './value-structure';

const TAB = 9;
const LF = 10;
/** The size at which a batch is full, chosen so that a batch fits in the CPU cache. */
const MAX_BATCH_BYTES = 256 * 1024;
const MAX_BATCH_RECORDS = 16_384;
/** Structures may be far larger than their text. RecordBatchBuilder.java has the same limit. */
const MAX_BATCH_STRUCTURE_BYTES = 2 ** 20;
const BILLION = 1e9;
const DIGIT_PAIRS = Buffer.from(
  Array.from({ length: 100 }, (_, pair) => String(pair).padStart(2, '0')).join(''),
);

/** Appends the decimal digits of a non-negative integer, two digits at a time in 32-bit arithmetic. */
function appendDigits(value: number, output: ByteBuffer): void {
  const isOverNineDigits = value >= BILLION;
  if (isOverNineDigits) appendDigits(Math.floor(value / BILLION), output);
  let digitCount = isOverNineDigits ? 9 : 1;
  for (let power = 10; !isOverNineDigits && power <= value; power *= 10) digitCount++;
  output.reserve(digitCount);
  const { bytes } = output;
  output.length += digitCount;
  let offset = output.length;
  let remainingValue = (isOverNineDigits ? value % BILLION : value) | 0;
  for (
    let remainingDigitCount = digitCount;
    remainingDigitCount > 1;
    remainingDigitCount -= 2, remainingValue = (remainingValue / 100) | 0
  ) {
    const pairOffset = 2 * (remainingValue % 100);
    bytes[--offset] = DIGIT_PAIRS[pairOffset + 1];
    bytes[--offset] = DIGIT_PAIRS[pairOffset];
  }
  if (digitCount % 2 === 1) bytes[offset - 1] = 48 + remainingValue;
}

/**
 * Classifies a key or value. RecordValues.java implements the same rule, and the contract test checks both
 * implementations.
 */
function getValueKind(value: unknown): FieldKind {
  if (value instanceof Text) return value instanceof JsonRow ? 'row' : 'text';
  if (value instanceof IntegerWritable || typeof value === 'number' || typeof value === 'bigint')
    return 'number';
  if (value === null || value === undefined || value instanceof NullWritable) return 'null';
  return getBinaryKind(value) ?? 'other';
}

const getUnknownClassName = (value: unknown): string | undefined =>
  value instanceof UnknownWritable ? value.javaClass : undefined;

/** Copies keys and values into the layout of `ReaderBatch.bytes` before the reader reuses their objects. */
export class RecordPacker {
  readonly output: DataOutput;
  readonly fieldEndOffsets: Int32Array<ArrayBuffer>;
  runs: RecordRun[] = [];
  structures?: FieldStructures;
  mapKeyOffsets?: number[];
  private structureBytes = 0;
  /** Whether the first record has a key or value whose content cannot be inspected (see `isOpaque`). */
  hasOpaqueField = false;
  recordCount = 0;

  constructor(
    private readonly maxBytes = MAX_BATCH_BYTES,
    private readonly maxRecords = MAX_BATCH_RECORDS,
  ) {
    // Leaves capacity for one more record. A BytesWritable's text is three times the size of its bytes.
    this.output = new DataOutput(maxBytes + 3 * MAX_RECORD_BYTES);
    this.fieldEndOffsets = new Int32Array(2 * maxRecords);
  }

  get isFull(): boolean {
    return (
      this.recordCount === this.maxRecords ||
      this.output.length >= this.maxBytes ||
      this.structureBytes >= MAX_BATCH_STRUCTURE_BYTES
    );
  }

  get remainingRecordCapacity(): number {
    return this.maxRecords - this.recordCount;
  }

  clear(): void {
    this.output.length = 0;
    this.recordCount = 0;
    this.runs = [];
    this.structures = undefined;
    this.mapKeyOffsets = undefined;
    this.structureBytes = 0;
    this.hasOpaqueField = false;
  }

  getBytes(): Buffer {
    return this.output.bytes.subarray(
      0,
      this.recordCount === 0 ? 0 : this.fieldEndOffsets[2 * this.recordCount - 1] + 1,
    );
  }

  /** Starts a new run if the next record's key kind, value kind or path differs from the current run's. */
  protected updateRuns(key: unknown, value: unknown, path: string | undefined): void {
    const lastRun = this.runs.at(-1);
    const [keyKind, valueKind] = [getValueKind(key), getValueKind(value)];
    if (lastRun?.key === keyKind && lastRun.value === valueKind && lastRun.path === path) return;
    const [keyClass, valueClass] = [getUnknownClassName(key), getUnknownClassName(value)];
    this.runs.push({
      startIndex: this.recordCount,
      path,
      key: keyKind,
      value: valueKind,
      ...(keyClass && { keyClass }),
      ...(valueClass && { valueClass }),
    });
  }

  /**
   * Appends records that the reader has already packed. `key` and `value` are used only to determine the
   * records' classes.
   */
  addPackedRecords(
    packedRecords: PackedRecords,
    key: unknown,
    value: unknown,
    path: string | undefined,
  ): void {
    const { count, bytes, fieldEnds } = packedRecords;
    this.updateRuns(key, value, path);
    this.addMapKeyOffsets(packedRecords.mapKeyOffsets);
    const [baseOffset, firstFieldIndex] = [this.output.length, 2 * this.recordCount];
    this.output.append(bytes);
    const [targetOffsets, { length }] = [this.fieldEndOffsets, fieldEnds];
    for (let i = 0; i < length; i++) targetOffsets[firstFieldIndex + i] = (baseOffset + fieldEnds[i]) | 0;
    this.recordCount += count;
  }

  /** `offsets` are relative to the bytes that are appended next. */
  private addMapKeyOffsets(offsets: number[] | undefined): void {
    if (!offsets?.length) return;
    this.mapKeyOffsets ??= [];
    for (const offset of offsets) this.mapKeyOffsets.push(this.output.length + offset);
  }

  addTextRecord(key: unknown, value: unknown, path?: string): void {
    this.updateRuns(key, value, path);
    this.appendText(key);
    this.endKey();
    this.appendText(value);
    this.endValue();
  }

  /** Like `addTextRecord`, but also stores the structure of the key and of the value, if they have one. */
  addStructuredRecord(key: unknown, value: unknown, path?: string): void {
    this.storeStructure(key, 2 * this.recordCount);
    this.storeStructure(value, 2 * this.recordCount + 1);
    this.addTextRecord(key, value, path);
  }

  private storeStructure(value: unknown, fieldIndex: number): void {
    const structure = getCompleteStructure(value);
    if (!structure) return;
    this.structures ??= [];
    this.structures[fieldIndex] = structure;
    this.structureBytes += estimateJsonSize(structure);
  }

  /** Appends a record in serialized form, and returns the Java class names of the key and the value. */
  addSerializedRecord(key: unknown, value: unknown, widenedClasses: string[] | undefined): [string, string] {
    const [keyWritable, valueWritable] = [
      toWritable(key, widenedClasses?.[0]),
      toWritable(value, widenedClasses?.[1]),
    ];
    requireSynchronous('write', keyWritable.write(this.output));
    this.endKey();
    requireSynchronous('write', valueWritable.write(this.output));
    this.endValue();
    return [keyWritable.javaClass, valueWritable.javaClass];
  }

  /** Appends the text of `value`, without allocating a string for the common classes. */
  protected appendText(value: unknown): void {
    if (value instanceof Text) {
      if (value instanceof JsonRow) this.addMapKeyOffsets(value.mapKeyOffsets);
      return this.output.append(value.viewBuffer, value.viewStart, value.viewLength);
    }
    const unwrappedValue = value instanceof IntegerWritable ? value.value : value;
    if (typeof unwrappedValue === 'number' && unwrappedValue >= 0 && Number.isSafeInteger(unwrappedValue))
      return appendDigits(unwrappedValue, this.output);
    this.appendFormattedText(value);
  }

  private appendFormattedText(value: unknown): void {
    if (value instanceof BytesWritable)
      appendHex(value.viewBuffer, value.viewStart, value.viewLength, this.output);
    else appendWritableText(value, this.output);
  }

  private endKey(): void {
    this.fieldEndOffsets[2 * this.recordCount] = this.output.length;
    this.output.appendByte(TAB);
  }

  private endValue(): void {
    this.fieldEndOffsets[2 * this.recordCount++ + 1] = this.output.length;
    this.output.appendByte(LF);
  }
}

/** Packs each record's complete content instead of its text. */
export class ContentPacker extends RecordPacker {
  protected override updateRuns(): void {}

  protected override appendText(value: unknown): void {
    if (hasCompleteText(value)) return super.appendText(value);
    this.hasOpaqueField ||= this.recordCount === 0 && isOpaque(value);
    appendContent(value, this.output);
  }
}
