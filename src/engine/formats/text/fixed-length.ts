import { t } from '@vscode/l10n';
import type { ByteRange } from '../../../common/data/records';
import { InputError } from '../../../common/errors';
import { createCodecContext, getCodec } from '../../codecs/registry';
import { FIXED_RECORD_LENGTH } from '../../conf/keys';
import type { Path } from '../../fs/path';
import { ByteBuffer } from '../../io/byte-buffer';
import type { FSDataInputStream } from '../../io/fs-data-input-stream';
import type { InputStream } from '../../io/input-stream';
import type { JobContext, TaskAttemptContext } from '../../mapreduce/context';
import { BuiltinRecordReader, type RecordReader } from '../../mapreduce/input-format';
import type { FileSplit, InputSplit } from '../../mapreduce/split';
import { sizePlanner } from '../../planners/by-size';
import { LongWritable } from '../../writables/primitives';
import { BytesWritable } from '../../writables/text';
import { FileInputFormat } from '../file-input-format';
import type { FormatRegistration } from '../registration';
import { BINARY_FILE_FORMAT } from './file-format';

const READ_BYTES = 64 * 1024;

export class FixedLengthRecordReader extends BuiltinRecordReader<LongWritable, BytesWritable> {
  readonly #recordLength: number;
  readonly #key = new LongWritable();
  readonly #value = new BytesWritable();
  /** The read-ahead buffer. Its first `#consumedBytes` bytes have already been returned as records. */
  readonly #buffer = new ByteBuffer();
  #consumedBytes = 0;
  #file!: FSDataInputStream;
  #stream!: InputStream;
  #path = '';
  #start = 0;
  #end = 0;
  #pos = 0;

  constructor(recordLength: number) {
    super();
    this.#recordLength = recordLength;
    if (recordLength > 0) return;
    throw new InputError(t('The record length is {0}, but it must be greater than 0.', recordLength), {
      key: FIXED_RECORD_LENGTH,
      remedy: t('Set {0} to the length of one record in bytes.', FIXED_RECORD_LENGTH),
      hadoop: `IOException: Fixed record length ${recordLength} is invalid`,
    });
  }

  initialize(split: FileSplit, context: TaskAttemptContext): void {
    const path = split.getPath();
    const codec = getCodec(path);
    this.#path = path.toString();
    this.#end = split.getStart() + split.getLength();
    this.#start = codec ? 0 : Math.ceil(split.getStart() / this.#recordLength) * this.#recordLength;
    this.#pos = this.#start;
    this.#file = path.getFileSystem(context.getConfiguration()).open(path);
    this.#file.seek(this.#start);
    this.#stream = codec?.createInputStream(this.#file, createCodecContext(context, path)) ?? this.#file;
    context.builtinReader = this;
    context.inputFile = this.#path;
  }

  get #isUncompressed(): boolean {
    return this.#stream === this.#file;
  }

  nextKeyValue(): boolean {
    if (this.#isUncompressed && this.#pos >= this.#end) return false;
    const availableBytes = this.#fillBuffer();
    if (availableBytes === 0) return false;
    if (availableBytes < this.#recordLength) {
      throw new InputError(
        t('The last record has only {0} of its {1} bytes.', availableBytes, this.#recordLength),
        {
          offset: this.#pos,
          remedy: t('Check the record length: it must include any line terminator.'),
          hadoop: `IOException: Partial record(length = ${availableBytes}) found at the end of split.`,
        },
      );
    }
    this.#key.set(this.#pos);
    this.#value.view(this.#buffer.bytes, this.#consumedBytes, this.#recordLength);
    this.#consumedBytes += this.#recordLength;
    this.#pos += this.#recordLength;
    return true;
  }

  #fillBuffer(): number {
    const buffer = this.#buffer;
    if (buffer.length - this.#consumedBytes >= this.#recordLength) return this.#recordLength;
    buffer.length = buffer.bytes.copy(buffer.bytes, 0, this.#consumedBytes, buffer.length);
    this.#consumedBytes = 0;
    const readSize = this.#isUncompressed
      ? Math.min(READ_BYTES, this.#end - this.#pos + this.#recordLength)
      : READ_BYTES;
    while (buffer.length < this.#recordLength) {
      buffer.reserve(readSize);
      const bytesRead = this.#stream.read(buffer.bytes, buffer.length, readSize);
      if (bytesRead <= 0) break;
      buffer.length += bytesRead;
    }
    return buffer.length;
  }

  /** @internal */
  override skipRecords(maxRecords: number): number {
    for (this.skippedCount = 0; this.skippedCount < maxRecords && this.nextKeyValue();) {
      const remainingRecords = this.#isUncompressed
        ? Math.ceil((this.#end - this.#pos) / this.#recordLength)
        : Infinity;
      const bufferedRecords = Math.floor((this.#buffer.length - this.#consumedBytes) / this.#recordLength);
      const count = Math.max(
        0,
        Math.min(maxRecords - this.skippedCount - 1, remainingRecords, bufferedRecords),
      );
      this.#consumedBytes += count * this.#recordLength;
      this.#pos += count * this.#recordLength;
      this.skippedCount += 1 + count;
    }
    return this.skippedCount;
  }

  getCurrentKey(): LongWritable {
    return this.#key;
  }

  getCurrentValue(): BytesWritable {
    return this.#value;
  }

  getProgress(): number {
    const position = this.#isUncompressed ? this.#pos : this.#file.getPos();
    return this.#start >= this.#end
      ? 0
      : Math.min(1, Math.fround((position - this.#start) / (this.#end - this.#start)));
  }

  /** @internal */
  getRange(): ByteRange | undefined {
    return this.#isUncompressed
      ? { path: this.#path, start: this.#pos - this.#recordLength, end: this.#pos, kind: 'exact' }
      : undefined;
  }

  /** @internal */
  override getFileOffset(): number | undefined {
    return this.#isUncompressed ? this.#pos : undefined;
  }

  close(): void {
    this.#stream?.close();
  }
}

export class FixedLengthInputFormat extends FileInputFormat<LongWritable, BytesWritable> {
  override isSplitable(_job: JobContext, path: Path): boolean {
    return BINARY_FILE_FORMAT.isSplittable(path.toString());
  }

  createRecordReader(
    _split: InputSplit,
    context: TaskAttemptContext,
  ): RecordReader<LongWritable, BytesWritable> {
    return new FixedLengthRecordReader(context.getConfiguration().getInt(FIXED_RECORD_LENGTH, 0));
  }
}

export const fixedLengthRegistration: FormatRegistration = {
  name: 'FixedLengthInputFormat',
  planner: sizePlanner,
  fileFormat: BINARY_FILE_FORMAT,
  keyValueClasses: ['LongWritable', 'BytesWritable'],
  getSummary: () => t('Fixed-length binary records'),
  getOptions: () => [{ key: FIXED_RECORD_LENGTH, label: t('Record length'), type: 'size' }],
  createFormat: (api) => new FixedLengthInputFormat(api),
};
