// Reconstructs the backing arrays of Java's key and value at one record. The engine's readers use views of
// their input and have no such arrays, so the split is reread from its start.
import type { HadoopApi } from '../../common/data/job';
import type { Configuration } from '../conf/configuration';
import { RECORD_DELIMITER } from '../conf/keys';
import type { FormatRegistration } from '../formats/registration';
import { sequenceFileAsBinaryRegistration } from '../formats/sequence/as-binary';
import { sequenceFileAsTextRegistration } from '../formats/sequence/as-text';
import { sequenceFileFilterRegistration } from '../formats/sequence/filter';
import {
  combineSequenceFileRegistration,
  sequenceFileRegistration,
} from '../formats/sequence/sequence-file-input-format';
import { fixedLengthRegistration } from '../formats/text/fixed-length';
import { keyValueTextRegistration } from '../formats/text/key-value-text';
import { nLineRegistration } from '../formats/text/n-line';
import { combineTextRegistration, textRegistration } from '../formats/text/text-input-format';
import { type BackingArray, BytesArray, TextBackingArray } from '../io/backing-array';
import { toDelimiter } from '../lines/delimiter';
import { TaskAttemptContext } from '../mapreduce/context';
import type { RecordReader } from '../mapreduce/input-format';
import { CombineFileSplit, type FileSplit } from '../mapreduce/split';
import type { BuiltinFormat } from '../registry/formats';
import { BinaryComparable, BytesWritable, Text, UnknownWritable } from '../writables/text';
import { TypedBytesWritable } from '../writables/typed-bytes';
import { replayLines } from './line-replay';

const DEADLINE_CHECK_INTERVAL = 64;

/**
 * The backing arrays of the key and the value. An element is undefined if its Writable class has no backing
 * array.
 */
export type KeyValueArrays = [key?: BackingArray, value?: BackingArray];

interface ReplayPart {
  split: FileSplit;
  context: TaskAttemptContext;
  api: HadoopApi;
  arrays: KeyValueArrays;
}

/**
 * Rereads one part and updates `arrays` as Java would. Yields true at each record, and may yield false
 * between records.
 */
type ReplayFunction = (part: ReplayPart) => Generator<boolean, void, void>;

function getTextArray(arrays: KeyValueArrays, fieldIndex: number): TextBackingArray {
  arrays[fieldIndex] ??= new TextBackingArray();
  return arrays[fieldIndex] as TextBackingArray;
}

const createLineReplay =
  (usesDelimiter: boolean): ReplayFunction =>
  ({ split, context, api, arrays }) => {
    const delimiter = usesDelimiter ? context.getConfiguration().get(RECORD_DELIMITER) : undefined;
    return replayLines(split, context, api, toDelimiter(delimiter), getTextArray(arrays, 1));
  };

type AnyRecordReader = RecordReader<unknown, unknown>;

/**
 * Creates a replay that runs the reader of `format`. `watchReader` is called once the reader is open, and may
 * return a callback to run after each record.
 */
const createReaderReplay = (
  format: FormatRegistration,
  watchReader: (reader: AnyRecordReader, arrays: KeyValueArrays) => (() => void) | undefined,
): ReplayFunction =>
  function* ({ split, context, api, arrays }) {
    const reader = format.createFormat(api).createRecordReader(split, context);
    try {
      reader.initialize(split, context);
      const onRecord = watchReader(reader, arrays);
      while (reader.nextKeyValue()) {
        onRecord?.();
        yield true;
      }
    } finally {
      reader.close();
    }
  };

const getKeyAndValue = (reader: AnyRecordReader): unknown[] => [
  reader.getCurrentKey(),
  reader.getCurrentValue(),
];

/** Hooks `readFields()`, because a filter also reads records that it does not return. */
function hookReadFields(reader: AnyRecordReader, arrays: KeyValueArrays): undefined {
  for (const [fieldIndex, writable] of getKeyAndValue(reader).entries()) {
    if (writable instanceof TypedBytesWritable) arrays[fieldIndex] = writable.array;
    if (!(writable instanceof BinaryComparable) || writable instanceof UnknownWritable) continue;
    arrays[fieldIndex] ??= writable instanceof Text ? new TextBackingArray() : new BytesArray();
    writable.onRead = (): void =>
      arrays[fieldIndex]!.set(writable.viewBuffer, writable.viewStart, writable.viewLength);
  }
}

const createBytesCopyCallback = (reader: AnyRecordReader, arrays: KeyValueArrays) => (): void => {
  for (const [fieldIndex, { viewBuffer: buffer, viewStart: start, viewLength: length }] of (
    getKeyAndValue(reader) as BytesWritable[]
  ).entries()) {
    arrays[fieldIndex] ??= new BytesArray();
    arrays[fieldIndex].set(buffer, start, length);
  }
};

const createKeyValueCopyCallback = (reader: AnyRecordReader, arrays: KeyValueArrays) => (): void => {
  const [key, value] = getKeyAndValue(reader) as Text[];
  getTextArray(arrays, 0).set(key.viewBuffer, key.viewStart, key.viewLength);
  // If the line has no separator, Java sets the value from an empty string, which replaces the value's
  // backing array.
  if (value.viewStart === key.viewStart + key.viewLength) getTextArray(arrays, 1).setString('');
  else getTextArray(arrays, 1).set(value.viewBuffer, value.viewStart, value.viewLength);
};

const REPLAYS = new Map<FormatRegistration, ReplayFunction>([
  [textRegistration, createLineReplay(true)],
  [combineTextRegistration, createLineReplay(true)],
  [nLineRegistration, createLineReplay(false)],
  [keyValueTextRegistration, createReaderReplay(keyValueTextRegistration, createKeyValueCopyCallback)],
  [sequenceFileRegistration, createReaderReplay(sequenceFileRegistration, hookReadFields)],
  [combineSequenceFileRegistration, createReaderReplay(sequenceFileRegistration, hookReadFields)],
  [sequenceFileFilterRegistration, createReaderReplay(sequenceFileFilterRegistration, hookReadFields)],
  [
    sequenceFileAsBinaryRegistration,
    createReaderReplay(sequenceFileAsBinaryRegistration, createBytesCopyCallback),
  ],
]);

/** Returns whether the array's capacity depends on the buffer boundaries of the file's reads. */
export const isCapacityBufferDependent = ({ registration }: BuiltinFormat): boolean =>
  [textRegistration, combineTextRegistration, nLineRegistration].includes(registration);

/** Returns the arrays for the formats whose arrays do not depend on earlier records. */
function createArraysWithoutReplay(registration: FormatRegistration, fields: unknown[]): KeyValueArrays {
  return fields.map((field) => {
    const array = new TextBackingArray();
    if (registration === sequenceFileAsTextRegistration) array.setString((field as Text).toString());
    else if (registration === fixedLengthRegistration && field instanceof BytesWritable)
      array.set(field.getBytes());
    else return undefined;
    return array;
  }) as KeyValueArrays;
}

/**
 * Returns the backing arrays at the record `recordIndex` of `split`, whose key and value are `fields`.
 * Returns undefined if that record is not reached before the time `deadline`.
 */
export function replayArrays(
  { registration, api }: BuiltinFormat,
  conf: Configuration,
  split: FileSplit | CombineFileSplit,
  recordIndex: number,
  fields: unknown[],
  deadline: number,
): KeyValueArrays | undefined {
  const replay = REPLAYS.get(registration);
  if (!replay) return createArraysWithoutReplay(registration, fields);
  if (!fields.some((field) => field instanceof BinaryComparable || field instanceof TypedBytesWritable))
    return [];
  const context = new TaskAttemptContext(conf);
  let arrays: KeyValueArrays = [];
  let recordCount = 0;
  let stepCount = 0;
  for (const part of split instanceof CombineFileSplit ? split.parts : [split]) {
    // In the old API (mapred), all parts of a combined split share one key and one value.
    if (api === 'mapreduce') arrays = [];
    for (const isRecord of replay({ split: part, context, api, arrays })) {
      if (isRecord && recordCount++ === recordIndex) return arrays;
      if (stepCount++ % DEADLINE_CHECK_INTERVAL === 0 && Date.now() > deadline) return undefined;
    }
    if (Date.now() > deadline) break;
  }
  return undefined;
}
