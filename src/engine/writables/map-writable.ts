import { t } from '@vscode/l10n';
import type { StructuredValue } from '../../common/data/value';
import { createCorruptFileError } from '../../common/errors';
import { createTooManyElementsError, type DataInput } from '../io/data-input';
import { MAX_ELEMENTS } from '../validation/limits';
import type { WritableDecoder } from './decoded-writable';
import { INITIAL_HASH_MAP_CAPACITY, sortInHashMapOrder } from './java-hash';
import { type BuiltinWritable, HADOOP_IO_PACKAGE_PREFIX } from './writable';

/** The predefined classes of a MapWritable, in the order of their ids, starting at -127. */
const PREDEFINED_CLASSES = [
  'ArrayWritable',
  'BooleanWritable',
  'BytesWritable',
  'FloatWritable',
  'IntWritable',
  'LongWritable',
  'MapWritable',
  'MD5Hash',
  'NullWritable',
  'ObjectWritable',
  'SortedMapWritable',
  'Text',
  'TwoDArrayWritable',
  'VIntWritable',
  'VLongWritable',
];

export type WritableProvider = (className: string) => BuiltinWritable;
type WritableMapEntry = [key: BuiltinWritable, value: BuiltinWritable];

const getEntryKey = ([key]: WritableMapEntry): string =>
  `${key.javaClass} ${key.hashCode()} ${key.toString()}`;

function readEntries(input: DataInput, createWritable: WritableProvider): WritableMapEntry[] {
  const extraClasses = new Map(
    input.readElements(Math.max(0, input.readByte()), () => [input.readByte(), input.readUTF()] as const),
  );
  const readTaggedWritable = (): BuiltinWritable => {
    const id = input.readByte();
    const predefinedName: string | undefined = PREDEFINED_CLASSES[id + 127];
    const className = predefinedName ? HADOOP_IO_PACKAGE_PREFIX + predefinedName : extraClasses.get(id);
    if (className === undefined)
      throw createCorruptFileError(
        t('A MapWritable or SortedMapWritable uses the undeclared class ID {0}.', id),
      );
    const writable = createWritable(className);
    writable.readFields(input);
    return writable;
  };
  const entries = input.readElements(input.readInt(), (): WritableMapEntry => [
    readTaggedWritable(),
    readTaggedWritable(),
  ]);
  // A duplicate key retains its first position and its last value.
  return [...new Map(entries.map((entry) => [getEntryKey(entry), entry])).values()];
}

const toValues = (entries: WritableMapEntry[]): [StructuredValue, StructuredValue][] =>
  entries.map(([key, value]) => [key.toValue(), value.toValue()]);
const hashEntries = (entries: WritableMapEntry[]): number =>
  entries.reduce((sum, [key, value]) => (sum + (key.hashCode() ^ value.hashCode())) | 0, 0);

/**
 * Creates a MapWritable decoder. Java reuses one HashMap for the entire split, so a large map changes the
 * print order of later maps.
 */
export function createMapDecoder(createWritable: WritableProvider): WritableDecoder {
  let capacity = INITIAL_HASH_MAP_CAPACITY;
  return (input) => {
    const sortResult = sortInHashMapOrder(
      readEntries(input, createWritable),
      ([key]) => key.hashCode(),
      capacity,
    );
    capacity = sortResult.capacity;
    return {
      value: { type: 'map', entries: toValues(sortResult.entries) },
      hash: (1 + hashEntries(sortResult.entries)) | 0,
    };
  };
}

/**
 * Creates a SortedMapWritable decoder. Java never clears this map, so its printed hash covers every entry
 * read from the split so far. The displayed entries are those of the current record.
 */
export function createSortedMapDecoder(createWritable: WritableProvider): WritableDecoder {
  const hashes = new Map<string, number>();
  let hash = 0;
  return (input) => {
    const entries = readEntries(input, createWritable);
    for (const entry of entries) {
      hash = (hash - (hashes.get(getEntryKey(entry)) ?? 0) + hashEntries([entry])) | 0;
      hashes.set(getEntryKey(entry), hashEntries([entry]));
    }
    if (hashes.size > MAX_ELEMENTS) throw createTooManyElementsError();
    const text = `${HADOOP_IO_PACKAGE_PREFIX}SortedMapWritable@${(hash >>> 0).toString(16)}`;
    return { value: { type: 'map', entries: toValues(entries), text }, hash };
  };
}
