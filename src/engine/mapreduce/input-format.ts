import type { SubSplitBounds } from '../../common/data/batch';
import type { ByteRange, PackedRecords } from '../../common/data/records';
import type { SearchLiteral } from '../../common/data/search';
import type { StreamMark } from '../io/input-stream';
import type { JobContext, TaskAttemptContext } from './context';
import type { InputSplit } from './split';

/** Reads the records of one split. The key and value objects may be reused between records. */
export abstract class RecordReader<K, V> {
  abstract initialize(split: InputSplit, context: TaskAttemptContext): void;
  abstract nextKeyValue(): boolean;
  abstract getCurrentKey(): K;
  abstract getCurrentValue(): V;
  /** Returns the fraction of the split that has been read, from 0 to 1. */
  abstract getProgress(): number;
  abstract close(): void;
}

export abstract class InputFormat<K, V> {
  abstract getSplits(job: JobContext): InputSplit[];
  /** The framework calls `initialize` on the result. */
  abstract createRecordReader(split: InputSplit, context: TaskAttemptContext): RecordReader<K, V>;
}

/**
 * The base class of the built-in readers. Its fast paths are used only with a built-in format, because a
 * subclass may change the records.
 */
export abstract class BuiltinRecordReader<K, V> extends RecordReader<K, V> {
  /** @internal The number of records that the last `skipRecords()` call skipped, even if that call threw. */
  skippedCount = 0;

  /** @internal */
  abstract getRange(): ByteRange | undefined;

  /** @internal */
  getFileOffset(): number | undefined {
    return undefined;
  }

  /** @internal For line records, returns the current record's terminator, decoded as Latin-1. */
  getTerminator(): string | undefined {
    return undefined;
  }

  /**
   * Skips up to `maxRecords` records and returns the number skipped. Decodes every field that a job would
   * decode, so that corrupt input causes the same failure.
   * @internal
   */
  skipRecords(maxRecords: number): number {
    for (this.skippedCount = 0; this.skippedCount < maxRecords && this.nextKeyValue();) this.skippedCount++;
    return this.skippedCount;
  }

  /**
   * @internal Whether the key or value has a structure that the text from `packRecords()` does not preserve.
   */
  get hasStructure(): boolean {
    return false;
  }

  /**
   * @internal Reads up to `_maxRecords` buffered records in one batch, or returns undefined. The result is
   * valid until the next call on this reader.
   */
  packRecords(_maxRecords: number, _isSerialized: boolean): PackedRecords | undefined {
    return undefined;
  }

  /**
   * @internal Skips the buffered records that precede the next record containing `_literal`. Returns the
   * number skipped.
   */
  skipUntilLiteral(_literal: SearchLiteral): number {
    return 0;
  }

  /**
   * @internal Returns the byte range that this reader has covered, if its split can be read as contiguous
   * sub-splits. Valid after `initialize()`.
   */
  getSubSplitBounds(): SubSplitBounds | undefined {
    return undefined;
  }

  /**
   * @internal Returns a checkpoint between two records, or undefined if a new reader of the split cannot
   * resume at this position.
   */
  mark(): StreamMark | undefined {
    return undefined;
  }

  /** @internal Resumes from a checkpoint. Must be called immediately after `initialize()`. */
  reset(_mark: StreamMark): void {
    throw new Error(`${this.constructor.name} does not support checkpoints`);
  }
}

/** A built-in reader that converts the keys and values of another built-in reader. */
export abstract class WrappingRecordReader<
  K,
  V,
  Inner extends BuiltinRecordReader<unknown, unknown>,
> extends BuiltinRecordReader<K, V> {
  /** @internal */
  constructor(protected readonly wrappedBuiltinReader: Inner) {
    super();
  }

  initialize(split: InputSplit, context: TaskAttemptContext): void {
    this.wrappedBuiltinReader.initialize(split, context);
  }

  getProgress(): number {
    return this.wrappedBuiltinReader.getProgress();
  }

  close(): void {
    this.wrappedBuiltinReader.close();
  }

  /** @internal */
  getRange(): ByteRange | undefined {
    return this.wrappedBuiltinReader.getRange();
  }

  /** @internal */
  override getTerminator(): string | undefined {
    return this.wrappedBuiltinReader.getTerminator();
  }

  /** @internal */
  override getSubSplitBounds(): SubSplitBounds | undefined {
    return this.wrappedBuiltinReader.getSubSplitBounds();
  }

  /** @internal */
  override mark(): StreamMark | undefined {
    return this.wrappedBuiltinReader.mark();
  }

  /** @internal */
  override reset(mark: StreamMark): void {
    this.wrappedBuiltinReader.reset(mark);
  }
}
