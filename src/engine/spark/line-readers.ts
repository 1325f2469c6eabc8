// The record readers of `spark.read.text`, `csv` and `json`. Each record is a line or an entire file, with
// its partition columns.
import type { SubSplitBounds } from '../../common/data/batch';
import type { ByteRange, PackedRecords } from '../../common/data/records';
import { type CompressionCodec, readToEnd } from '../codecs/codec';
import { createCodecContext, getCodec } from '../codecs/registry';
import type { Path } from '../fs/path';
import { ByteBuffer } from '../io/byte-buffer';
import type { StreamMark } from '../io/input-stream';
import { LineRecordReader } from '../lines/line-record-reader';
import type { TaskAttemptContext } from '../mapreduce/context';
import { BuiltinRecordReader, WrappingRecordReader } from '../mapreduce/input-format';
import type { FileSplit } from '../mapreduce/split';
import { EmptyRowField } from '../rows/json-row';
import { Text } from '../writables/text';
import { formatWritable } from '../writables/values';
import type { SparkLineRules } from './line-options';
import type { PartitionColumn } from './partition-values';

/**
 * Returns Spark's codec for `path`. Unlike Hadoop, Spark also decodes `.gzip` and `.zstd` files, but splits
 * those files as if they were uncompressed.
 */
export function getSparkCodec(path: Path): CompressionCodec | undefined {
  return getCodec(
    path
      .toString()
      .replace(/\.gzip$/i, '.gz')
      .replace(/\.zstd$/i, '.zst'),
  );
}

/** Creates the record key from the partition columns, since a DataFrame row has no key. */
function createKey(values: PartitionColumn[]): object {
  return values.length > 0
    ? Object.fromEntries(values.map(({ name, value }) => [name, value]))
    : new EmptyRowField();
}

export class SparkLineReader extends WrappingRecordReader<object, Text, LineRecordReader> {
  private key!: object;
  private keyText!: Buffer;
  private readonly decodedValue = new Text();
  private readonly out = new ByteBuffer();
  private isHeaderPending = false;

  constructor(
    private readonly partitionValues: PartitionColumn[],
    private readonly rules: SparkLineRules,
  ) {
    super(new LineRecordReader(rules.delimiter, 'mapreduce', getSparkCodec));
  }

  override initialize(split: FileSplit, context: TaskAttemptContext): void {
    super.initialize(split, context);
    this.key = createKey(this.partitionValues);
    this.keyText = Buffer.from(formatWritable(this.key));
    this.isHeaderPending = this.rules.hasHeader === true && split.getStart() === 0;
  }

  override get hasStructure(): boolean {
    return !(this.key instanceof EmptyRowField);
  }

  nextKeyValue(): boolean {
    const { decode, acceptsLine } = this.rules;
    while (this.wrappedBuiltinReader.nextKeyValue()) {
      if (decode)
        this.decodedValue.set(decode(this.wrappedBuiltinReader.getCurrentValue().getBytes() as Buffer));
      const { viewBuffer: buffer, viewStart: start, viewLength: length } = this.getCurrentValue();
      const isAccepted = !acceptsLine || acceptsLine(buffer, start, start + length);
      if (isAccepted && !this.isHeaderPending) return true;
      this.isHeaderPending &&= !isAccepted;
      this.wrappedBuiltinReader.excludeLineFromRecordCount();
    }
    return false;
  }

  /** Calls `onLine` for each accepted line among the next `maxLines` buffered lines. */
  private forEachBufferedLine(
    maxLines: number,
    onLine: (bytes: Buffer, from: number, to: number) => void,
  ): void {
    const { decode, acceptsLine } = this.rules;
    const packed =
      decode || this.isHeaderPending ? undefined : this.wrappedBuiltinReader.packRecords(maxLines, false);
    for (let fieldIndex = 0; packed && fieldIndex < 2 * packed.count; fieldIndex += 2) {
      const [from, to] = [packed.fieldEnds[fieldIndex] + 1, packed.fieldEnds[fieldIndex + 1]];
      if (!acceptsLine || acceptsLine(packed.bytes, from, to)) onLine(packed.bytes, from, to);
      else this.wrappedBuiltinReader.excludeLineFromRecordCount();
    }
  }

  override skipRecords(maxRecords: number): number {
    if (!this.rules.acceptsLine) {
      try {
        return this.wrappedBuiltinReader.skipRecords(maxRecords);
      } finally {
        this.skippedCount = this.wrappedBuiltinReader.skippedCount;
      }
    }
    const countLine = (): void => void this.skippedCount++;
    for (this.skippedCount = 0; this.skippedCount < maxRecords && this.nextKeyValue();)
      if (++this.skippedCount < maxRecords)
        this.forEachBufferedLine(maxRecords - this.skippedCount, countLine);
    return this.skippedCount;
  }

  override packRecords(maxRecords: number, isSerialized: boolean): PackedRecords | undefined {
    const { out, keyText } = this;
    const ends: number[] = [];
    out.length = 0;
    if (isSerialized) return undefined;
    this.forEachBufferedLine(maxRecords, (bytes, from, to) => {
      out.append(keyText);
      ends.push(out.length, out.length + 1 + to - from);
      // Include the tab before the value and the LF after it.
      out.append(bytes, from - 1, to - from + 2);
    });
    return ends.length > 0
      ? { count: ends.length / 2, bytes: out.view(), fieldEnds: Int32Array.from(ends) }
      : undefined;
  }

  getCurrentKey(): object {
    return this.key;
  }

  getCurrentValue(): Text {
    return this.rules.decode ? this.decodedValue : this.wrappedBuiltinReader.getCurrentValue();
  }

  /**
   * Disables sub-splits while the header is pending, because a later sub-split cannot determine whether the
   * header has been read.
   */
  override getSubSplitBounds(): SubSplitBounds | undefined {
    return this.isHeaderPending ? undefined : super.getSubSplitBounds();
  }

  override mark(): StreamMark | undefined {
    return this.isHeaderPending ? undefined : super.mark();
  }

  override reset(mark: StreamMark): void {
    this.isHeaderPending = false;
    super.reset(mark);
  }
}

/** Reads each file as one record, for the `wholetext` and `multiLine` options. */
export class SingleRecordFileReader extends BuiltinRecordReader<object, Text> {
  private split!: FileSplit;
  private context!: TaskAttemptContext;
  private key!: object;
  private readonly value = new Text();
  private isRead = false;

  constructor(
    private readonly partitionValues: PartitionColumn[],
    private readonly decode: SparkLineRules['decode'],
  ) {
    super();
  }

  initialize(split: FileSplit, context: TaskAttemptContext): void {
    [this.split, this.context] = [split, context];
    this.key = createKey(this.partitionValues);
    context.inputFile = split.getPath().toString();
    context.anomalyLog?.beginRange(context.inputFile);
  }

  nextKeyValue(): boolean {
    if (this.isRead) return false;
    this.isRead = true;
    const path = this.split.getPath();
    const file = path.getFileSystem(this.context.getConfiguration()).open(path);
    const stream =
      getSparkCodec(path)?.createInputStream(file, createCodecContext(this.context, path)) ?? file;
    const content = new ByteBuffer();
    readToEnd(stream, content);
    if (this.decode) this.value.set(this.decode(content.view()));
    else this.value.view(content.bytes, 0, content.length);
    this.context.anomalyLog?.checkRecord(undefined, this.value, 0);
    return true;
  }

  getCurrentKey(): object {
    return this.key;
  }

  getCurrentValue(): Text {
    return this.value;
  }

  getProgress(): number {
    return Number(this.isRead);
  }

  getRange(): ByteRange {
    const path = this.split.getPath();
    return {
      path: path.toString(),
      start: 0,
      end: this.split.getLength(),
      kind: getSparkCodec(path) ? 'block' : 'exact',
    };
  }

  close(): void {}
}
