// The public API for custom readers and their unit tests. An import of 'inputformat-preview' resolves to this
// module.
export { Configuration } from '../engine/conf/configuration';
export { JobContext, TaskAttemptContext } from '../engine/mapreduce/context';
export { EOFException, InputError } from '../common/errors';
export { InputFormat, RecordReader } from '../engine/mapreduce/input-format';
export { CombineFileSplit, FileSplit, InputSplit } from '../engine/mapreduce/split';

export { FileStatus, FileSystem } from '../engine/fs/file-system';
export { FSDataInputStream } from '../engine/io/fs-data-input-stream';
export type { PathFilter } from '../engine/mapreduce/listing';
export { Path } from '../engine/fs/path';
export { DataInput } from '../engine/io/data-input';
export { DataOutput } from '../engine/io/data-output';
export type { InputStream } from '../engine/io/input-stream';
export { getCodec, isSplittableName, openDecompressed } from '../engine/codecs/registry';

export { FileInputFormat } from '../engine/formats/file-input-format';
export { FixedLengthInputFormat, FixedLengthRecordReader } from '../engine/formats/text/fixed-length';
export { KeyValueLineRecordReader, KeyValueTextInputFormat } from '../engine/formats/text/key-value-text';
export { NLineInputFormat } from '../engine/formats/text/n-line';
export { SequenceFileInputFormat } from '../engine/formats/sequence/sequence-file-input-format';
export { TextInputFormat } from '../engine/formats/text/text-input-format';
export { LineReader } from '../engine/lines/line-reader';
export { LineRecordReader } from '../engine/lines/line-record-reader';
export { SequenceFileRecordReader } from '../engine/formats/sequence/record-reader';

export {
  BooleanWritable,
  ByteWritable,
  DoubleWritable,
  FloatWritable,
  IntWritable,
  LongWritable,
  NullWritable,
  ShortWritable,
  VIntWritable,
  VLongWritable,
} from '../engine/writables/primitives';
export { BytesWritable, Text } from '../engine/writables/text';
export type { Writable } from '../engine/writables/writable';

export {
  audit,
  forEachRecord,
  getSplits,
  readRecords,
  type FormatUnderTest,
  type TestJob,
  type TextRecord,
} from './testing';
export type { AuditReport, Counterexample } from '../common/data/audit';
export type { SplitInfo } from '../common/data/splits';
