import { t } from '@vscode/l10n';
import type { SubSplitBounds } from '../../../common/data/batch';
import type { HadoopApi } from '../../../common/data/job';
import type { ByteRange, PackedRecords } from '../../../common/data/records';
import { createCorruptFileError, InputError } from '../../../common/errors';
import { BZIP2, CODECS, createCodecContext } from '../../codecs/registry';
import type { DataInput } from '../../io/data-input';
import type { FSDataInputStream } from '../../io/fs-data-input-stream';
import type { StreamMark } from '../../io/input-stream';
import type { TaskAttemptContext } from '../../mapreduce/context';
import { BuiltinRecordReader } from '../../mapreduce/input-format';
import type { FileSplit } from '../../mapreduce/split';
import { requireSynchronous } from '../../validation/synchronous';
import { DecodedWritable } from '../../writables/decoded-writable';
import { UnknownClassError, WritableFactory } from '../../writables/factory';
import { createLayoutMismatchError } from '../../writables/layout';
import { UnknownWritable } from '../../writables/text';
import { HADOOP_IO_PACKAGE_PREFIX, type Writable } from '../../writables/writable';
import { BlockFrameReader, type SequenceFrameReader, RecordFrameReader } from './frame-reader';
import { findSyncEntry, type SequenceFileHeader, readHeader } from './header';

export class SequenceFileRecordReader<K, V> extends BuiltinRecordReader<K, V> {
  readonly #api: HadoopApi;
  /** @internal */
  sequenceFileHeader!: SequenceFileHeader;
  /** @internal Whether a record has been read. */
  protected hasReadFrame = false;
  #context!: TaskAttemptContext;
  #factory!: WritableFactory;
  #file!: FSDataInputStream;
  #frameReader!: SequenceFrameReader;
  /** The key at index 0, and the value at index 1. */
  #writables: Writable[] = [];
  #path = '';
  #start = 0;
  #end = 0;
  #hasMoreRecords = false;

  constructor(api: HadoopApi = 'mapreduce') {
    super();
    this.#api = api;
  }

  initialize(split: FileSplit, context: TaskAttemptContext): void {
    const path = split.getPath();
    const conf = context.getConfiguration();
    this.#context = context;
    this.#factory = new WritableFactory(conf.environment.layouts);
    this.#path = path.toString();
    this.#end = split.getStart() + split.getLength();
    this.#file = path.getFileSystem(conf).open(path);
    this.sequenceFileHeader = readHeader(this.#file);
    const file = this.#file;
    const header = this.sequenceFileHeader;
    if (header.codecClass !== undefined && !header.codec) {
      throw new InputError(t('The codec {0} is not built in.', header.codecClass), {
        remedy: t(
          "The built-in codecs are {0}. To use another codec, run the format on the JVM (--jvm) with that codec's jar on the class path.",
          CODECS.map(({ name }) => name).join(', '),
        ),
      });
    }
    if (split.getStart() > header.end)
      file.seek(
        (header.sync && findSyncEntry(file.source, header.sync, split.getStart(), this.#end)) ??
          file.source.length,
      );
    this.#start = file.getPos();
    this.#hasMoreRecords = this.#start < this.#end;
    this.#writables = this.#getSharedWritables() ?? [
      this.createWritable(header.keyClass),
      this.createWritable(header.valueClass),
    ];

    this.#frameReader = new (header.compression === 'BLOCK' ? BlockFrameReader : RecordFrameReader)(
      file,
      header,
      this.#end,
      createCodecContext(context, path),
    );
    context.builtinReader = this;
    context.inputFile = this.#path;
    context.anomalyLog?.beginRange(this.#path);
  }

  /**
   * In the old API, all parts of a combined split are read into the key and value objects that were created
   * for the first part.
   */
  #getSharedWritables(): Writable[] | undefined {
    const previousReader = this.#context.builtinReader;
    if (this.#api !== 'mapred' || !(previousReader instanceof SequenceFileRecordReader)) return undefined;
    const formatClassNames = ({ keyClass, valueClass }: SequenceFileHeader): string =>
      `${keyClass} / ${valueClass}`;
    if (formatClassNames(previousReader.sequenceFileHeader) === formatClassNames(this.sequenceFileHeader))
      return previousReader.#writables;
    throw new InputError(
      t(
        'The old API (mapred) cannot combine SequenceFiles whose key and value classes differ: {0} and {1}.',
        formatClassNames(previousReader.sequenceFileHeader),
        formatClassNames(this.sequenceFileHeader),
      ),
      {
        remedy: t('Use {0}.', 'SequenceFileInputFormat'),
        hadoop: 'IOException: wrong key class',
      },
    );
  }

  /** @internal */
  protected createWritable(className: string): Writable {
    return this.#factory.findFactory(className)?.() ?? this.#createUnknownWritable(className, className);
  }

  #createUnknownWritable(className: string, missingClassName: string): Writable {
    this.#context.diagnostics.push({
      kind: 'unknown-writable',
      path: this.#path,
      offset: 0,
      className: missingClassName,
    });
    return new UnknownWritable(className);
  }

  nextKeyValue(): boolean {
    try {
      while (this.#hasMoreRecords && this.#frameReader.readNextKey()) {
        this.hasReadFrame = true;
        this.#deserializeWritable(0, this.#frameReader.key);
        const isAccepted = requireSynchronous('accepts', this.accepts());
        if (isAccepted || this.#api === 'mapreduce')
          this.#deserializeWritable(1, this.#frameReader.readValue());
        if (!isAccepted) continue;
        this.#context.anomalyLog?.checkRecord(
          this.#writables[0],
          this.#writables[1],
          this.#frameReader.start,
        );
        return true;
      }
      this.#hasMoreRecords = false;
      return false;
    } catch (error) {
      throw this.#addLocation(error);
    }
  }

  /** @internal */
  override packRecords(maxRecords: number, isSerialized = false): PackedRecords | undefined {
    const packed =
      this.#hasMoreRecords && this.hasReadFrame && !isSerialized
        ? this.#frameReader.packRecords(this.#writables, maxRecords)
        : undefined;
    if (packed) this.#context.anomalyLog?.checkPackedRecords(packed, this.#frameReader.start);
    return packed;
  }

  /** @internal */
  override skipRecords(maxRecords: number): number {
    for (this.skippedCount = 0; this.skippedCount < maxRecords;) {
      const skippedCount =
        this.packRecords(maxRecords - this.skippedCount)?.count ?? Number(this.nextKeyValue());
      if (skippedCount === 0) break;
      this.skippedCount += skippedCount;
    }
    return this.skippedCount;
  }

  /** @internal Returns whether the record whose key has just been read should be returned to the caller. */
  protected accepts(): boolean {
    return true;
  }

  #addLocation(error: unknown): unknown {
    if (!(error instanceof InputError)) return error;
    // An offset from a codec is relative to the value, so replace that offset with the record's file offset.
    error.details.offset = this.#frameReader.start;
    return error.addDetails(createCorruptFileError('').details);
  }

  #deserializeWritable(writableIndex: number, input: DataInput): void {
    const writable = this.#writables[writableIndex];
    const start = input.position;
    try {
      writable.readFields(input);
    } catch (error) {
      if (!(error instanceof UnknownClassError)) throw error;
      input.position = start;
      this.#writables[writableIndex] = this.#createUnknownWritable(writable.javaClass!, error.className);
      return this.#deserializeWritable(writableIndex, input);
    }
    if (input.position === input.limit) return;
    const cause = t('only {0} of {1} bytes were read.', input.position - start, input.limit - start);
    const layoutName = this.#factory.findLayoutName(writable.javaClass!);
    throw layoutName === undefined
      ? createCorruptFileError(
          t('{0}.readFields() did not consume the serialized data: {1}', writable.javaClass!, cause),
          { hadoop: 'IOException' },
        )
      : createLayoutMismatchError(layoutName, cause);
  }

  /**
   * Whether the key or value is a MapWritable or SortedMapWritable, whose text depends on the previously read
   * records.
   */
  get #hasStatefulWritable(): boolean {
    return this.#writables.some(
      ({ javaClass }) =>
        javaClass === `${HADOOP_IO_PACKAGE_PREFIX}MapWritable` ||
        javaClass === `${HADOOP_IO_PACKAGE_PREFIX}SortedMapWritable`,
    );
  }

  /**
   * Returns undefined if a record can depend on the preceding records, which prevents sub-splits. Such a
   * dependency exists for a DecodedWritable, and for the first value of a bzip2 file that is read as binary.
   * @internal
   */
  override getSubSplitBounds(): SubSplitBounds | undefined {
    const { sync, codec } = this.sequenceFileHeader;
    const areRecordsIndependent =
      codec !== BZIP2 && !this.#writables.some((writable) => writable instanceof DecodedWritable);
    return sync && areRecordsIndependent
      ? { start: this.#start, nextStart: this.#frameReader.nextSyncOffset }
      : undefined;
  }

  /** @internal */
  override mark(): StreamMark | undefined {
    const checkedRecordCount = this.#context.anomalyLog?.recordCount ?? 0;
    return this.#hasMoreRecords && !this.#hasStatefulWritable
      ? [...this.#frameReader.getResumePoint(), checkedRecordCount]
      : undefined;
  }

  /** @internal */
  override reset([offset, skipCount, checkedRecordCount]: StreamMark): void {
    if (this.#context.anomalyLog) this.#context.anomalyLog.recordCount = checkedRecordCount - skipCount;
    this.#file.seek(offset);
    this.#frameReader.start = offset;
    this.skipRecords(skipCount);
    this.hasReadFrame = true;
  }

  getCurrentKey(): K {
    return this.#writables[0] as K;
  }

  getCurrentValue(): V {
    return this.#writables[1] as V;
  }

  getProgress(): number {
    return this.#start >= this.#end
      ? 0
      : Math.min(1, Math.fround((this.#file.getPos() - this.#start) / (this.#end - this.#start)));
  }

  /** @internal */
  getRange(): ByteRange {
    return {
      path: this.#path,
      start: this.#frameReader.start,
      end: this.#frameReader.end,
      kind: this.sequenceFileHeader.compression === 'BLOCK' ? 'block' : 'exact',
    };
  }

  /** @internal */
  override getFileOffset(): number | undefined {
    return this.sequenceFileHeader.compression === 'BLOCK' ? undefined : this.#file.getPos();
  }

  close(): void {
    this.#file?.close();
  }
}
