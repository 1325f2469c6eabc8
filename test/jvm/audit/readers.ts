// Readers that are edge cases for the audit, each in TypeScript and in Java. Most are small subclasses of
// LineRecordReader.

export const LINES = Array.from({ length: 8 }, (_, index) => `line no ${10 + index}\n`).join('');

interface ReaderSourceFragments {
  /** Declarations outside the reader. */
  shared?: string;
  reader?: string;
  format?: string;
}

const generateScriptSource = ({ shared = '', reader = '', format = '' }: ReaderSourceFragments) =>
  `import { FileSplit, LineRecordReader, TextInputFormat } from 'inputformat-preview';
${shared}
class Reader extends LineRecordReader { ${reader} }
export default class extends TextInputFormat { createRecordReader() { return new Reader(); } ${format} }`;

const generateJavaSource = (
  className: string,
  { shared = '', reader = '', format = '' }: ReaderSourceFragments,
) => `import java.io.*;
import java.util.*;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.*;
public class ${className} extends TextInputFormat {
  ${shared}
  public RecordReader<LongWritable, Text> createRecordReader(InputSplit unused, TaskAttemptContext task) {
    return new LineRecordReader() { ${reader} };
  }
  ${format}
}`;

const generateFixedSizeGetSplits = (
  splitSize: number | string,
  lengthExpression = `Math.min(${splitSize}, file.getLen() - start)`,
): [string, string] => [
  `getSplits(job) { const splits = [];
    for (const file of this.listStatus(job)) for (let start = 0; start < file.getLen(); start += ${splitSize})
      splits.push(new FileSplit(file.getPath(), start, ${lengthExpression}));
    return splits; }`,
  `public List<InputSplit> getSplits(JobContext job) throws IOException { List<InputSplit> splits = new ArrayList<>();
    for (FileStatus file : listStatus(job)) for (long start = 0; start < file.getLen(); start += ${splitSize})
      splits.add(new FileSplit(file.getPath(), start, ${lengthExpression}, new String[0]));
    return splits; }`,
];

const JAVA_INITIALIZE_SIGNATURE =
  'public void initialize(InputSplit split, TaskAttemptContext context) throws IOException';
const JAVA_NEXT_KEY_VALUE_SIGNATURE = 'public boolean nextKeyValue() throws IOException';
const SKIP_FIRST_RECORD_SOURCES: [string, string] = [
  'initialize(split, context) { super.initialize(split, context); /* skips */ super.nextKeyValue(); }',
  `${JAVA_INITIALIZE_SIGNATURE} { super.initialize(split, context); super.nextKeyValue(); }`,
];

/**
 * Returns the sources of a reader that reads CRLF-terminated records through a buffer of `buffer.bytes`
 * bytes. `refillStatement` runs after each refill, and `resyncStatement` runs after the split's first partial
 * record has been skipped.
 */
const createBufferedReader = (refillStatement: string, resyncStatement = ''): [string, string] => [
  `initialize(split, context) { const conf = context.getConfiguration();
     this.stream = split.getPath().getFileSystem(conf).open(split.getPath());
     this.buffer = Buffer.alloc(conf.getInt('buffer.bytes', 8192)); this.index = this.limit = 0;
     this.splitEnd = split.getStart() + split.getLength(); this.offset = Math.max(0, split.getStart() - 2);
     this.stream.seek(this.offset); if (split.getStart() > 0) { this.readRecord(); ${resyncStatement} } }
   readRecord() { this.text = ''; let afterCr = false;
     for (;;) {
       if (this.index === this.limit) { this.limit = Math.max(0, this.stream.read(this.buffer, 0, this.buffer.length)); this.index = 0; ${refillStatement} }
       if (this.limit === 0) return this.text !== '';
       const next = this.buffer[this.index++]; this.offset++; this.text += String.fromCharCode(next);
       if (afterCr && next === 10) return true;
       afterCr = next === 13; } }
   nextKeyValue() { this.recordStart = this.offset; return this.offset < this.splitEnd && this.readRecord(); }
   getCurrentKey() { return this.recordStart; } getCurrentValue() { return this.text; } getProgress() { return 0; } close() { this.stream.close(); }`,
  `FSDataInputStream stream; byte[] buffer; int index, limit; long offset, splitEnd, recordStart; StringBuilder text;
   ${JAVA_INITIALIZE_SIGNATURE} { FileSplit fileSplit = (FileSplit) split;
     stream = fileSplit.getPath().getFileSystem(context.getConfiguration()).open(fileSplit.getPath());
     buffer = new byte[context.getConfiguration().getInt("buffer.bytes", 8192)];
     splitEnd = fileSplit.getStart() + fileSplit.getLength(); offset = Math.max(0, fileSplit.getStart() - 2);
     stream.seek(offset); if (fileSplit.getStart() > 0) { readRecord(); ${resyncStatement} } }
   boolean readRecord() throws IOException { text = new StringBuilder(); boolean afterCr = false;
     for (;;) {
       if (index == limit) { limit = Math.max(0, stream.read(buffer, 0, buffer.length)); index = 0; ${refillStatement} }
       if (limit == 0) return text.length() > 0;
       byte next = buffer[index++]; offset++; text.append((char) next);
       if (afterCr && next == 10) return true;
       afterCr = next == 13; } }
   ${JAVA_NEXT_KEY_VALUE_SIGNATURE} { recordStart = offset; return offset < splitEnd && readRecord(); }
   public LongWritable getCurrentKey() { return new LongWritable(recordStart); } public Text getCurrentValue() { return new Text(text.toString()); }
   public float getProgress() { return 0; } public void close() throws IOException { stream.close(); }`,
];

/**
 * Returns the sources of a reader that stops when its progress expression reaches 1. The expression uses
 * `position` and `length`, both relative to the split.
 */
const generateProgressReaderSources = (scriptProgress: string, javaProgress: string): [string, string] => [
  `initialize(split, context) { super.initialize(split, context); this.fileSplit = split; }
   nextKeyValue() { if (!super.nextKeyValue()) return false;
     const position = this.getCurrentKey().get() - this.fileSplit.getStart(), length = this.fileSplit.getLength() + 1;
     return ${scriptProgress} < 1; }`,
  `${JAVA_NEXT_KEY_VALUE_SIGNATURE} { if (!super.nextKeyValue()) return false; FileSplit fileSplit = (FileSplit) unused;
     long position = getCurrentKey().get() - fileSplit.getStart(), length = fileSplit.getLength() + 1;
     return ${javaProgress} < 1; }`,
];

/**
 * Returns the sources of a reader that loads the entire file and returns the matches of `pattern` that start
 * in the split. `pattern` is matched against UTF-8 bytes.
 */
const createPatternReader = (pattern: RegExp): [string, string] => [
  `initialize(split, context) { const stream = split.getPath().getFileSystem(context.getConfiguration()).open(split.getPath());
     const bytes = Buffer.alloc(stream.available()); stream.readFully(bytes); stream.close();
     this.matches = [...bytes.toString('latin1').matchAll(/${pattern.source}/g)]
       .filter(({ index }) => index >= split.getStart() && index < split.getStart() + split.getLength()); }
   nextKeyValue() { this.match = this.matches.shift(); return this.match !== undefined; }
   getCurrentKey() { return this.match.index; } getCurrentValue() { return Buffer.from(this.match[0], 'latin1').toString(); }
   getProgress() { return 0; } close() {}`,
  `java.util.regex.Matcher matcher; FileSplit fileSplit;
   ${JAVA_INITIALIZE_SIGNATURE} { fileSplit = (FileSplit) split; DataOutputBuffer bytes = new DataOutputBuffer();
     IOUtils.copyBytes(fileSplit.getPath().getFileSystem(context.getConfiguration()).open(fileSplit.getPath()), bytes, 4096, true);
     matcher = java.util.regex.Pattern.compile(${JSON.stringify(pattern.source)}).matcher(new String(bytes.getData(), 0, bytes.getLength(), "ISO-8859-1")); }
   ${JAVA_NEXT_KEY_VALUE_SIGNATURE} { while (matcher.find()) if (matcher.start() >= fileSplit.getStart()) return matcher.start() < fileSplit.getStart() + fileSplit.getLength(); return false; }
   public LongWritable getCurrentKey() { return new LongWritable(matcher.start()); }
   public Text getCurrentValue() { return new Text(matcher.group().getBytes(java.nio.charset.StandardCharsets.ISO_8859_1)); }
   public float getProgress() { return 0; } public void close() {}`,
];

/** Source fragments by reader name. Each fragment is a pair of TypeScript and Java code. */
const READERS: Record<string, { [Fragment in keyof ReaderSourceFragments]: [string, string] }> = {
  SkipHeader: { reader: SKIP_FIRST_RECORD_SOURCES },
  CustomSplits: { reader: SKIP_FIRST_RECORD_SOURCES, format: generateFixedSizeGetSplits(40) },
  CorrectCustomSplits: { format: generateFixedSizeGetSplits(40) },
  SplitGaps: { format: generateFixedSizeGetSplits(20, '15') },
  NoSplits: {
    format: [
      'getSplits(job) { this.listStatus(job); return []; }',
      'public List<InputSplit> getSplits(JobContext job) { return new ArrayList<>(); }',
    ],
  },
  StaticHeader: {
    shared: ['let header;', 'static String header;'],
    reader: [
      `nextKeyValue() { while (super.nextKeyValue()) {
        if (this.getCurrentKey().get() === 0) header = this.getCurrentValue().toString(); else if (header) return true; }
        return false; }`,
      `${JAVA_NEXT_KEY_VALUE_SIGNATURE} { while (super.nextKeyValue()) {
        if (getCurrentKey().get() == 0) header = getCurrentValue().toString(); else if (header != null) return true; }
        return false; }`,
    ],
  },
  HeaderInConf: {
    reader: [
      `initialize(split, context) { super.initialize(split, context); this.conf = context.getConfiguration(); }
       nextKeyValue() { if (!super.nextKeyValue()) return false;
        if (this.getCurrentKey().get() === 0) this.conf.set('header', 'found');
        return this.conf.get('header') !== undefined; }`,
      `${JAVA_NEXT_KEY_VALUE_SIGNATURE} { if (!super.nextKeyValue()) return false;
        if (getCurrentKey().get() == 0) task.getConfiguration().set("header", "found");
        return task.getConfiguration().get("header") != null; }`,
    ],
  },
  StaticCounter: {
    shared: ['const calls = [];', 'static final List<Object> calls = new ArrayList<>();'],
    reader: [
      'nextKeyValue() { calls.push(0); return super.nextKeyValue(); } getCurrentKey() { return calls.length; }',
      `${JAVA_NEXT_KEY_VALUE_SIGNATURE} { calls.add(0); return super.nextKeyValue(); } public LongWritable getCurrentKey() { return new LongWritable(calls.size()); }`,
    ],
  },
  RelativeOffsets: {
    reader: [
      `initialize(split, context) { super.initialize(split, context); this.splitStart = split.getStart(); }
       getCurrentKey() { return super.getCurrentKey().get() - this.splitStart; }`,
      'public LongWritable getCurrentKey() { return new LongWritable(super.getCurrentKey().get() - ((FileSplit) unused).getStart()); }',
    ],
  },
  LossyToString: {
    shared: [
      'class Row { constructor(readonly line, readonly isFirstSplit) {} toString() { return this.line; } }',
      `static class Row extends Text { boolean isFirstSplit;
         public void write(DataOutput out) throws IOException { super.write(out); out.writeBoolean(isFirstSplit); } }`,
    ],
    reader: [
      `initialize(split, context) { super.initialize(split, context); this.isFirstSplit = split.getStart() === 0; }
       getCurrentValue() { return new Row(super.getCurrentValue().toString(), this.isFirstSplit); }`,
      `public Text getCurrentValue() { Row row = new Row(); row.set(super.getCurrentValue());
         row.isFirstSplit = ((FileSplit) unused).getStart() == 0; return row; }`,
    ],
  },
  Endless: {
    reader: [
      'hasReadRecord = false; nextKeyValue() { const hasRecord = super.nextKeyValue(); this.hasReadRecord ||= hasRecord; return hasRecord || !this.hasReadRecord; }',
      `boolean hasReadRecord; ${JAVA_NEXT_KEY_VALUE_SIGNATURE} { boolean hasRecord = super.nextKeyValue(); hasReadRecord |= hasRecord; return hasRecord || !hasReadRecord; }`,
    ],
  },
  Filter: {
    reader: [
      `nextKeyValue() { while (super.nextKeyValue()) { const line = this.getCurrentValue().toString();
        if (line.startsWith('slow')) for (const end = Date.now() + 2; Date.now() < end;);
        if (line.includes('FATAL')) return true; } return false; }`,
      `${JAVA_NEXT_KEY_VALUE_SIGNATURE} { while (super.nextKeyValue()) { String line = getCurrentValue().toString();
        if (line.startsWith("slow")) for (long end = System.currentTimeMillis() + 2; System.currentTimeMillis() < end;);
        if (line.contains("FATAL")) return true; } return false; }`,
    ],
  },
  /** Defect: compares a decompressed byte offset with the compressed length of the split. */
  StopsEarly: {
    reader: [
      `initialize(split, context) { super.initialize(split, context); this.splitEnd = split.getStart() + split.getLength(); }
       nextKeyValue() { return super.nextKeyValue() && this.getCurrentKey().get() <= this.splitEnd; }`,
      `${JAVA_NEXT_KEY_VALUE_SIGNATURE} { FileSplit split = (FileSplit) unused;
         return super.nextKeyValue() && getCurrentKey().get() <= split.getStart() + split.getLength(); }`,
    ],
  },
  /** Defect: skips a split's first line as a comment if the line contains `#` at any position. */
  DropsHashLine: {
    reader: [
      `initialize(split, context) { super.initialize(split, context); this.isFirst = split.getStart() > 0; }
       nextKeyValue() { const hasRecord = super.nextKeyValue(), skip = hasRecord && this.isFirst && this.getCurrentValue().toString().includes('#');
         this.isFirst = false; return skip ? super.nextKeyValue() : hasRecord; }`,
      `boolean isFirst = ((FileSplit) unused).getStart() > 0;
       ${JAVA_NEXT_KEY_VALUE_SIGNATURE} { boolean hasRecord = super.nextKeyValue(), skip = hasRecord && isFirst && getCurrentValue().toString().contains("#");
         isFirst = false; return skip ? super.nextKeyValue() : hasRecord; }`,
    ],
  },
  /** Computes its splits from the block size only, and ignores all other properties. */
  BlockSizeSplits: {
    format: generateFixedSizeGetSplits('file.getBlockSize()'),
    reader: SKIP_FIRST_RECORD_SOURCES,
  },
  DropsDuplicates: {
    reader: [
      `nextKeyValue() { while (super.nextKeyValue()) { const previousLine = this.currentLine; this.currentLine = this.getCurrentValue().toString();
         if (this.currentLine !== previousLine) return true; } return false; }`,
      `String currentLine; ${JAVA_NEXT_KEY_VALUE_SIGNATURE} { while (super.nextKeyValue()) { String previousLine = currentLine; currentLine = getCurrentValue().toString();
         if (!currentLine.equals(previousLine)) return true; } return false; }`,
    ],
  },
  /** Two defects: keys are relative to the split, and a split's first line is dropped if it contains `#`. */
  RelativeOffsetsAndDropsHashLine: {
    reader: [
      `initialize(split, context) { super.initialize(split, context); this.splitStart = split.getStart(); this.isFirst = this.splitStart > 0; }
       nextKeyValue() { const hasRecord = super.nextKeyValue(), skip = hasRecord && this.isFirst && this.getCurrentValue().toString().includes('#');
         this.isFirst = false; return skip ? super.nextKeyValue() : hasRecord; }
       getCurrentKey() { return super.getCurrentKey().get() - this.splitStart; }`,
      `long splitStart = ((FileSplit) unused).getStart(); boolean isFirst = splitStart > 0;
       ${JAVA_NEXT_KEY_VALUE_SIGNATURE} { boolean hasRecord = super.nextKeyValue(), skip = hasRecord && isFirst && getCurrentValue().toString().contains("#");
         isFirst = false; return skip ? super.nextKeyValue() : hasRecord; }
       public LongWritable getCurrentKey() { return new LongWritable(super.getCurrentKey().get() - splitStart); }`,
    ],
  },
  DropsUnterminatedLine: { reader: createPatternReader(/[^\n]*\n/) },
  DropsUnterminatedParagraph: { reader: createPatternReader(/(?:[^\r\n]+\r?\n)+\r?\n/) },
  DropsCrlfLines: { reader: createPatternReader(/(?<![^\n])[^\r\n]+(?![^\n])/) },
  DropsNonAsciiLines: { reader: createPatternReader(/(?<![^\n])[ -~]+(?![^\r\n])/) },
  /** Correct: only LF LF separates records, so a file with CRLF is one record. */
  LfParagraphs: { reader: createPatternReader(/[^\n]+(?:\n[^\n]+)*/) },
  /** Correct: a record is 11 bytes of any value, and a shorter remainder is not a record. */
  FixedWidth: { reader: createPatternReader(/[\s\S]{11}/) },
  /** Correct: returns only the lines that start with a log level. */
  LevelFilter: { reader: createPatternReader(/(?<![^\n])[A-Z]+ [^\r\n]*/) },
  CorrectRefill: { reader: createBufferedReader('') },
  ResetOnRefill: { reader: createBufferedReader('afterCr = false;') },
  /** Refills its buffer from the offset of the split's first record. */
  ResetOnRefillAfterResync: {
    reader: createBufferedReader(
      'afterCr = false;',
      'this.stream.seek(this.offset); this.index = this.limit;',
    ),
  },
  DoubleProgress: {
    reader: generateProgressReaderSources('position / length', 'position / (double) length'),
  },
  FloatProgress: {
    reader: generateProgressReaderSources(
      'Math.fround(position) / Math.fround(length)',
      'position / (float) length',
    ),
  },
  RoundedProgress: {
    reader: generateProgressReaderSources(
      'Math.fround(position / length)',
      '(float) (position / (double) length)',
    ),
  },
  /** Correct: each 16-byte page is one split and one record. */
  Pages: {
    format: generateFixedSizeGetSplits(16),
    reader: [
      `initialize(split, context) { const file = split.getPath().getFileSystem(context.getConfiguration()).open(split.getPath());
         this.page = new Uint8Array(16); file.seek(split.getStart()); file.readFully(this.page); file.close(); this.remainingCount = 1; }
       nextKeyValue() { return this.remainingCount-- > 0; } getCurrentValue() { return this.page; } getProgress() { return 0; }`,
      `byte[] page = new byte[16]; int remainingCount = 1;
       ${JAVA_INITIALIZE_SIGNATURE} { Path path = ((FileSplit) split).getPath();
         try (FSDataInputStream file = path.getFileSystem(context.getConfiguration()).open(path)) { file.readFully(((FileSplit) split).getStart(), page); } }
       ${JAVA_NEXT_KEY_VALUE_SIGNATURE} { return remainingCount-- > 0; } public Text getCurrentValue() { return new Text(page); } public float getProgress() { return 0; }`,
    ],
  },
};

const selectFragments = (languageIndex: 0 | 1, pairs: (typeof READERS)[string]): ReaderSourceFragments =>
  Object.fromEntries(
    Object.entries(pairs).map(([fragmentName, pair]) => [fragmentName, pair[languageIndex]]),
  );

export const SCRIPT_SOURCES = Object.fromEntries(
  Object.entries(READERS).map(([name, pairs]) => [name, generateScriptSource(selectFragments(0, pairs))]),
);
export const JAVA_SOURCES = Object.fromEntries(
  Object.entries(READERS).map(([name, pairs]) => [name, generateJavaSource(name, selectFragments(1, pairs))]),
);
