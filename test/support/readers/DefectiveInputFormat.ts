// Readers with injected defects that have been observed in real readers. The property `defect` selects the
// defect. The Java class of the same name is equivalent.
import {
  FileInputFormat,
  LineRecordReader,
  openDecompressed,
  RecordReader,
  type FileSplit,
  type TaskAttemptContext,
} from 'inputformat-preview';

type ReadSplitFunction = (split: FileSplit, context: TaskAttemptContext) => string[];

function readLines(split: FileSplit, context: TaskAttemptContext, delimiter?: string) {
  const reader = new LineRecordReader(delimiter);
  const records: string[] = [];
  reader.initialize(split, context);
  while (reader.nextKeyValue()) records.push(reader.getCurrentValue().toString());
  reader.close();
  return records;
}

function readBytesFrom(split: FileSplit, context: TaskAttemptContext, start: number) {
  const stream = openDecompressed(split.getPath(), context);
  const buffer = Buffer.alloc(8192);
  const length = Math.max(0, stream.read(buffer, 0, buffer.length));
  stream.close();
  return buffer.subarray(Math.min(start, length), length);
}

/** Returns the matches of `pattern` from the split's start, with offsets relative to that start. */
const findMatches = (
  split: FileSplit,
  context: TaskAttemptContext,
  pattern: RegExp,
  encoding: BufferEncoding,
) => [...readBytesFrom(split, context, split.getStart()).toString(encoding).matchAll(pattern)];
const createJsonReader =
  (encoding: BufferEncoding): ReadSplitFunction =>
  (split, context) =>
    findMatches(split, context, /\{(?:"[^"]*"|[^}"])*\}?/g, encoding)
      .filter(({ index }) => index < split.getLength())
      .map(([text]) => text);

/** Returns the matches of `pattern` that start at or after the split's start, with their file offsets. */
function findEntries(split: FileSplit, context: TaskAttemptContext, pattern: RegExp) {
  return [...readBytesFrom(split, context, 0).toString('latin1').matchAll(pattern)].filter(
    ({ index }) => index >= split.getStart(),
  );
}

const READERS: Record<string, ReadSplitFunction> = {
  overlap: (split, context) => readLines(split, context, '\n\n'),
  characters: createJsonReader('utf8'),
  marker: createJsonReader('latin1'),
  next: (split, context) =>
    findEntries(split, context, /^E.*\n(?: .*\n)*/gm)
      .filter(({ index }, matchIndex) => matchIndex === 0 || index < split.getStart() + split.getLength())
      .map(([text]) => text),
  header: (split, context) => readLines(split, context).slice(1),
  filter(split, context) {
    const queue = findEntries(split, context, /^.+/gm);
    const records: string[] = [];
    while (queue.length > 0 && queue[0].index < split.getStart() + split.getLength()) {
      while (queue[0]?.[0].startsWith('#')) queue.shift();
      records.push(...queue.splice(0, 1).map(([text]) => text));
    }
    return records;
  },
  compressed: (split, context) => readBytesFrom(split, context, 0).toString().split('\n'),
  throws(split, context) {
    if (split.getStart() > 0) throw new Error('not at the start');
    return readLines(split, context);
  },
  hangs(split, context) {
    while (split.getStart() > 0);
    return readLines(split, context);
  },
  random: () => [String(Math.random())],
  none: readLines,
};

/** Each key is the record's index within its split, which is not a defect. */
class DefectiveReader extends RecordReader<number, string> {
  private records: string[] = [];
  private index = -1;

  initialize(split: FileSplit, context: TaskAttemptContext) {
    this.records = READERS[context.getConfiguration().get('defect', 'none')](split, context);
  }
  nextKeyValue() {
    return ++this.index < this.records.length;
  }
  getCurrentKey() {
    return this.index;
  }
  getCurrentValue() {
    return this.records[this.index];
  }
  getProgress() {
    return 0;
  }
  close() {}
}

export default class DefectiveInputFormat extends FileInputFormat<number, string> {
  createRecordReader() {
    return new DefectiveReader();
  }
}
