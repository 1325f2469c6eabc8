import type { SubSplitBounds } from '../../common/data/batch';
import type { HadoopApi } from '../../common/data/job';
import type { ByteRange, PackedRecords } from '../../common/data/records';
import type { SearchLiteral } from '../../common/data/search';
import { InputError } from '../../common/errors';
import { isSplittableName } from '../codecs/registry';
import type { Path } from '../fs/path';
import type { StreamMark } from '../io/input-stream';
import type { JobContext, TaskAttemptContext } from '../mapreduce/context';
import { BuiltinRecordReader, type RecordReader } from '../mapreduce/input-format';
import type { CombineFileSplit, FileSplit } from '../mapreduce/split';
import { combinePlanner } from '../planners/combine';
import type { Planner } from '../planners/planner';
import { FileInputFormat } from './file-input-format';
import type { FormatRegistration } from './registration';

/**
 * Reads each part of a combined split as a separate FileSplit, with a RecordReader from the delegate format.
 */
export class CombineFileRecordReader<K, V> extends BuiltinRecordReader<K, V> {
  private context!: TaskAttemptContext;
  private parts: FileSplit[] = [];
  private partIndex = 0;
  private reader?: BuiltinRecordReader<K, V>;
  private completedBytes = 0;
  private totalBytes = 0;
  private lastSpan?: SubSplitBounds;

  constructor(
    private readonly format: {
      createRecordReader(part: FileSplit, context: TaskAttemptContext): RecordReader<K, V>;
    },
  ) {
    super();
  }

  initialize(split: CombineFileSplit, context: TaskAttemptContext): void {
    this.context = context;
    this.parts = split.parts;
    this.totalBytes = split.getLength();
    this.openPart(0);
  }

  /** Runs `action`, and adds the current part's file path to any InputError that `action` throws. */
  private withPartLocation<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      throw error instanceof InputError
        ? error.addDetails({ path: this.parts[this.partIndex].getPath().toString() })
        : error;
    }
  }

  private openPart(index: number): void {
    this.lastSpan = this.getSubSplitBounds();
    this.close();
    for (; this.partIndex < index; this.partIndex++)
      this.completedBytes += this.parts[this.partIndex].getLength();
    if (index === this.parts.length) return;
    this.withPartLocation(() => {
      this.reader = this.format.createRecordReader(this.parts[index], this.context) as BuiltinRecordReader<
        K,
        V
      >;
      this.reader.initialize(this.parts[index], this.context);
    });
  }

  private readonly readNextInPart = (): boolean => this.reader!.nextKeyValue();

  nextKeyValue(): boolean {
    while (this.reader && !this.withPartLocation(this.readNextInPart)) this.openPart(this.partIndex + 1);
    return this.reader !== undefined;
  }

  override skipRecords(maxRecords: number): number {
    this.skippedCount = 0;
    for (let reader = this.reader; reader; reader = this.reader) {
      try {
        this.skippedCount += this.withPartLocation(() => reader.skipRecords(maxRecords - this.skippedCount));
      } catch (error) {
        this.skippedCount += reader.skippedCount;
        throw error;
      }
      if (this.skippedCount === maxRecords) break;
      this.openPart(this.partIndex + 1);
    }
    return this.skippedCount;
  }

  override skipUntilLiteral(literal: SearchLiteral): number {
    return this.reader?.skipUntilLiteral(literal) ?? 0;
  }

  override packRecords(maxRecords: number, isSerialized: boolean): PackedRecords | undefined {
    return this.reader && this.withPartLocation(() => this.reader!.packRecords(maxRecords, isSerialized));
  }

  override get hasStructure(): boolean {
    return this.reader?.hasStructure === true;
  }

  override getSubSplitBounds(): SubSplitBounds | undefined {
    return this.parts.length === 1 ? (this.reader?.getSubSplitBounds() ?? this.lastSpan) : undefined;
  }

  override mark(): StreamMark | undefined {
    const partMark = this.reader?.mark();
    return partMark && [this.partIndex, ...partMark];
  }

  override reset([partIndex, ...partMark]: StreamMark): void {
    this.openPart(partIndex);
    this.reader!.reset(partMark);
  }

  getCurrentKey(): K {
    return this.reader!.getCurrentKey();
  }

  getCurrentValue(): V {
    return this.reader!.getCurrentValue();
  }

  getProgress(): number {
    const bytesReadInPart = this.reader
      ? Math.trunc(this.reader.getProgress() * this.parts[this.partIndex].getLength())
      : 0;
    return Math.min(1, Math.fround((this.completedBytes + bytesReadInPart) / (this.totalBytes || 1)));
  }

  getRange(): ByteRange | undefined {
    return this.reader?.getRange();
  }

  override getTerminator(): string | undefined {
    return this.reader?.getTerminator();
  }

  close(): void {
    this.reader?.close();
    this.reader = undefined;
  }
}

/** Combines the blocks of many files into fewer splits, and reads them with a built-in format. */
class CombineFileInputFormat<K, V> extends FileInputFormat<K, V> {
  constructor(private readonly format: FileInputFormat<K, V>) {
    super(format.hadoopApi);
  }

  override isSplitable(_job: JobContext, path: Path): boolean {
    return isSplittableName(path);
  }

  override getPlanner(): Planner {
    return combinePlanner;
  }

  createRecordReader(): RecordReader<K, V> {
    return new CombineFileRecordReader(this.format);
  }
}

export function createCombineRegistration(
  name: string,
  delegate: FormatRegistration,
  getSummary: () => string,
): FormatRegistration {
  const createFormat = (api: HadoopApi): FileInputFormat<unknown, unknown> =>
    new CombineFileInputFormat(delegate.createFormat(api));
  return {
    ...delegate,
    name,
    mapredPackage: 'org.apache.hadoop.mapred.lib',
    planner: combinePlanner,
    getSummary,
    createFormat,
  };
}
