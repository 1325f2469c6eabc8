// The fast path for SequenceFiles with the most common Writable classes: the kernel converts consecutive
// valid records to text. Any record that the kernel rejects is left to the RecordReader, which reproduces
// Hadoop's behaviour.
import type { PackedRecords } from '../../../common/data/records';
import type { DataInput } from '../../io/data-input';
import { createKernel, type Kernel, KERNEL_PADDING_BYTES } from '../../kernel/kernel';
import { IntWritable, LongWritable, NullWritable } from '../../writables/primitives';
import { Text } from '../../writables/text';
import type { Writable } from '../../writables/writable';

/**
 * The number of bytes copied from each input into kernel memory. The size is small because packing stops at
 * each sync marker, and old files have one every 2 KB.
 */
const INPUT_BYTES = 32 * 1024;
const MAX_RECORDS = 2048;
/** The maximum extra output bytes per record: two signed numbers, a TAB and an LF. */
const RECORD_OVERHEAD_BYTES = 42;
const INPUTS_ADDRESS = 32;
const ENDS_ADDRESS = INPUTS_ADDRESS + 4 * INPUT_BYTES + KERNEL_PADDING_BYTES;
const OUTPUT_ADDRESS = ENDS_ADDRESS + 8 * MAX_RECORDS;

/** The `width` argument of the kernel's `writeField` for each supported Writable class. */
const WRITABLE_WIDTHS = new Map<unknown, number>([
  [Text, -1],
  [NullWritable, 0],
  [IntWritable, 4],
  [LongWritable, 8],
]);

let kernel: Kernel | undefined;

/**
 * Packs up to `maxRecords` records from the four sections of a block, or from one input of framed records.
 * The result is valid until the next call.
 */
export function packSequenceRecords(
  inputs: DataInput[],
  [key, value]: Writable[],
  maxRecords: number,
): PackedRecords | undefined {
  const [keyWidth, valueWidth] = [
    WRITABLE_WIDTHS.get(key.constructor),
    WRITABLE_WIDTHS.get(value.constructor),
  ];
  if (keyWidth === undefined || valueWidth === undefined) return undefined;
  kernel ??= createKernel(
    OUTPUT_ADDRESS + 2 * INPUT_BYTES + MAX_RECORDS * RECORD_OVERHEAD_BYTES + KERNEL_PADDING_BYTES,
  );
  const { exports, memory } = kernel;
  const getInputAddress = (index: number): number => INPUTS_ADDRESS + index * INPUT_BYTES;
  for (const [index, { buffer, position, limit }] of inputs.entries()) {
    const copiedBytes = buffer.copy(
      memory,
      getInputAddress(index),
      position,
      Math.min(limit, position + INPUT_BYTES),
    );
    memory.writeUInt32LE(getInputAddress(index), 8 * index);
    memory.writeUInt32LE(getInputAddress(index) + copiedBytes, 8 * index + 4);
  }
  const recordLimit = Math.min(maxRecords, MAX_RECORDS);
  const count = exports.packSequenceRecords(
    inputs.length > 1,
    recordLimit,
    keyWidth,
    valueWidth,
    OUTPUT_ADDRESS,
    ENDS_ADDRESS,
  );
  if (count === 0) return undefined;
  for (const [index, input] of inputs.entries())
    input.position += memory.readUInt32LE(8 * index) - getInputAddress(index);
  const ends = new Int32Array(memory.buffer, ENDS_ADDRESS, 2 * count);
  return {
    count,
    fieldEnds: ends,
    bytes: memory.subarray(OUTPUT_ADDRESS, OUTPUT_ADDRESS + ends[2 * count - 1] + 1),
  };
}
