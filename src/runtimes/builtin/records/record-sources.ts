// The sources from which a cursor reads one split's records: a built-in reader or a user's reader.
import {
  ALL_RECORDS,
  type ReaderBatch,
  type PackRequest,
  type RecordReadRequest,
  type SubSplitBounds,
  type RecordViewRequest,
} from '../../../common/data/batch';
import type { ByteRange, MapperView, RecordView } from '../../../common/data/records';
import type { SearchLiteral } from '../../../common/data/search';
import { createMixedClassesError } from '../../../common/errors';
import { getCodec } from '../../../engine/codecs/registry';
import { getScheme } from '../../../engine/fs/path';
import type { Checkpoints } from '../../../engine/io/checkpoints';
import type { StreamMark } from '../../../engine/io/input-stream';
import type { TaskAttemptContext } from '../../../engine/mapreduce/context';
import { BuiltinRecordReader, type InputFormat } from '../../../engine/mapreduce/input-format';
import { MapperLoop } from '../../../engine/mapreduce/mapper-loop';
import type { CombineFileSplit, FileSplit, InputSplit } from '../../../engine/mapreduce/split';
import { findBuiltinFormat } from '../../../engine/registry/formats';
import { describeMapperField } from '../../../engine/reuse/mapper-view';
import { isCapacityBufferDependent, replayArrays } from '../../../engine/reuse/replay';
import { BinaryComparable } from '../../../engine/writables/text';
import { UnprintableError } from '../../../engine/writables/typed-bytes';
import { type ReadContext, TIME_SLICE_MS } from '../loaded-format';
import type { ReaderMonitor } from '../reader-monitor';
import { getSplitParts } from '../split-info';
import { toCell } from './cells';

export const RECORDS_BETWEEN_CHECKPOINTS = 16_384;

/** `packRecords()` indexes the whole buffer; below this count `nextKeyValue()` is faster. */
const MIN_PREFILTER_BATCH_SIZE = 8;
const RECORDS_BETWEEN_CLOCK_CHECKS = 32;
/**
 * The time limit for rereading a split to reconstruct one record's backing arrays. No other request is served
 * meanwhile.
 */
const REPLAY_TIMEOUT_MS = 500;

export interface RecordSource {
  open(format: InputFormat<unknown, unknown>): void;
  /**
   * Adds records to `batch` incrementally, so that the records before an error are retained. Returns whether
   * the split has ended.
   */
  read(request: RecordReadRequest, batch: ReaderBatch, recordIndex: number): boolean;
  /** Returns the input location at which the reader failed, for a failure that has no location. */
  locateFailure(): { range?: ByteRange; offset?: number };
  /**
   * Returns the byte range that the reader has covered, or undefined if the split cannot be divided into
   * sub-splits.
   */
  getSubSplitBounds(): SubSplitBounds | undefined;
  close(): void;
}

/** Runs the mapper's read loop, and captures each record in the requested form. */
abstract class AbstractRecordSource implements RecordSource {
  protected readonly loop: MapperLoop<unknown, unknown>;
  private readonly singleFilePath?: string;
  private selectedIndexes?: Set<number>;
  private keyValueClasses?: [string, string];

  constructor(
    protected readonly readContext: ReadContext,
    protected readonly split: InputSplit,
    protected readonly context: TaskAttemptContext,
  ) {
    this.loop = new MapperLoop(split, context);
    const parts = getSplitParts(split);
    this.singleFilePath = parts.length === 1 ? parts[0].path : undefined;
  }

  abstract read(request: RecordReadRequest, batch: ReaderBatch, recordIndex: number): boolean;
  abstract locateFailure(): ReturnType<RecordSource['locateFailure']>;
  abstract getSubSplitBounds(): SubSplitBounds | undefined;
  protected abstract getRecordRange(): ByteRange | undefined;
  /** `index` is the current record's index in its batch. */
  protected abstract getMapperView(index: number): MapperView;

  open(format: InputFormat<unknown, unknown>): void {
    this.loop.open(format);
  }

  close(): void {
    this.loop.close();
  }

  protected get path(): string | undefined {
    return this.singleFilePath ?? this.context.inputFile;
  }

  /** Adds the next record to `batch`. Returns false at the end of the split. */
  protected addNextRecord(request: RecordReadRequest, batch: ReaderBatch): boolean {
    const { loop } = this;
    if (!loop.next()) return false;
    if (request.mode === 'text' && request.includeStructures)
      this.readContext.packer.addStructuredRecord(loop.key, loop.value, this.path);
    else if (request.mode === 'text') this.readContext.packer.addTextRecord(loop.key, loop.value, this.path);
    else if (request.mode === 'view') batch.views!.push(this.getRecordView(request, batch.count));
    else if (request.mode === 'serialized') this.addSerializedRecord(request, batch);
    batch.count++;
    return true;
  }

  private addSerializedRecord({ selectedIndexes, widened }: PackRequest, batch: ReaderBatch): void {
    const { packer } = this.readContext;
    if (batch.count === 0) this.selectedIndexes = selectedIndexes && new Set(selectedIndexes);
    if (this.selectedIndexes?.has(batch.count) === false) return packer.addTextRecord('', '');
    const classes = packer.addSerializedRecord(
      this.loop.key,
      this.loop.value,
      widened ?? this.keyValueClasses,
    );
    this.keyValueClasses ??= classes;
    if (classes[0] !== this.keyValueClasses[0] || classes[1] !== this.keyValueClasses[1]) {
      packer.recordCount--;
      throw createMixedClassesError(this.keyValueClasses, classes);
    }
    batch.classes = classes;
  }

  private getRecordView(
    { textOffset, maxCellBytes, includeMapperView }: RecordViewRequest,
    index: number,
  ): RecordView {
    return {
      path: this.path,
      key: toCell(this.loop.key, textOffset, maxCellBytes),
      value: toCell(this.loop.value, textOffset, maxCellBytes),
      range: this.getRecordRange(),
      progress: String(this.loop.getProgress()),
      output: this.readContext.sandbox.takeOutput(),
      ...(includeMapperView && { mapper: this.getMapperView(index) }),
    };
  }
}

/** Reads from a built-in reader, using its fast paths for skipping and packing records. */
export class BuiltinRecordSource extends AbstractRecordSource {
  /** The index, within the split, of the first record of the current batch. */
  private firstRecordIndex = 0;

  constructor(
    readContext: ReadContext,
    split: InputSplit,
    context: TaskAttemptContext,
    private readonly getCheckpoints?: () => Checkpoints<StreamMark>,
  ) {
    super(readContext, split, context);
  }

  private get reader(): BuiltinRecordReader<unknown, unknown> {
    return this.loop.reader as BuiltinRecordReader<unknown, unknown>;
  }

  read(request: RecordReadRequest, batch: ReaderBatch, recordIndex: number): boolean {
    if (request.mode === 'skip') return this.skipRecords(request.limit, batch, recordIndex);
    this.firstRecordIndex = recordIndex;
    try {
      return this.captureRecords(request, batch);
    } catch (error) {
      // The reader has already advanced past the record, so the error needs the record's start offset.
      throw error instanceof UnprintableError
        ? error.addDetails({ offset: this.getRecordRange()?.start })
        : error;
    }
  }

  private captureRecords(request: PackRequest | RecordViewRequest, batch: ReaderBatch): boolean {
    if (request.mode === 'text' && request.requiredLiteral && request.limit === ALL_RECORDS)
      return this.packCandidates(request, request.requiredLiteral, batch);
    while (batch.count < request.limit && !this.readContext.packer.isFull)
      if (!this.addRecords(request, batch, request.limit - batch.count)) return true;
    return false;
  }

  /** Adds up to `maxCount` records to `batch`. Returns false at the end of the split. */
  private addRecords(request: RecordReadRequest, batch: ReaderBatch, maxCount: number): boolean {
    const { reader } = this;
    const { packer } = this.readContext;
    // The first serialized record is added individually, because it determines `batch.classes`.
    const canPack =
      (request.mode === 'text' && !(request.includeStructures && reader.hasStructure)) ||
      (request.mode === 'serialized' && batch.classes && !request.selectedIndexes);
    const packedRecords = canPack
      ? reader.packRecords(Math.min(maxCount, packer.remainingRecordCapacity), request.mode === 'serialized')
      : undefined;
    if (!packedRecords) return this.addNextRecord(request, batch);
    packer.addPackedRecords(packedRecords, reader.getCurrentKey(), reader.getCurrentValue(), this.path);
    batch.count += packedRecords.count;
    return true;
  }

  /**
   * Packs only the records that may contain `literal`. `stepSize` doubles while few records are skipped
   * between candidates.
   */
  private packCandidates(request: PackRequest, literal: SearchLiteral, batch: ReaderBatch): boolean {
    const indexes: number[] = [];
    batch.indexes = indexes;
    let stepSize = 1;
    for (const deadline = Date.now() + TIME_SLICE_MS; !this.readContext.packer.isFull;) {
      const skippedCount = this.reader.skipUntilLiteral(literal);
      batch.count += skippedCount;
      stepSize = skippedCount > 2 * stepSize ? 1 : Math.min(2 * stepSize, RECORDS_BETWEEN_CHECKPOINTS);
      let index = batch.count;
      if (
        !(stepSize < MIN_PREFILTER_BATCH_SIZE
          ? this.addNextRecord(request, batch)
          : this.addRecords(request, batch, stepSize))
      )
        return true;
      while (index < batch.count) indexes.push(index++);
      if (indexes.length >= (request.maxCandidateCount ?? ALL_RECORDS)) break;
      if (indexes.length % 64 === 0 && Date.now() >= deadline) break;
    }
    return false;
  }

  private skipRecords(limit: number, batch: ReaderBatch, recordIndex: number): boolean {
    const { reader } = this;
    const checkpoints = this.getCheckpoints?.();
    // A record count (`limit` is `ALL_RECORDS`) does not seek to a checkpoint, so that it collects the
    // diagnostics of every record.
    const nearestCheckpoint =
      recordIndex === 0 && limit !== ALL_RECORDS ? checkpoints?.findAtOrBefore(limit) : undefined;
    if (nearestCheckpoint) {
      reader.reset(nearestCheckpoint.value);
      batch.count += nearestCheckpoint.position;
    }
    for (const deadline = Date.now() + TIME_SLICE_MS; batch.count < limit;) {
      const stepSize = Math.min(limit - batch.count, checkpoints?.spacing ?? RECORDS_BETWEEN_CHECKPOINTS);
      try {
        if (reader.skipRecords(stepSize) < stepSize) return true;
      } finally {
        batch.count += reader.skippedCount;
      }
      const mark = checkpoints?.needsCheckpoint(recordIndex + batch.count) ? reader.mark() : undefined;
      if (mark) checkpoints?.add(recordIndex + batch.count, mark);
      if (Date.now() >= deadline) break;
    }
    return false;
  }

  protected getRecordRange(): ByteRange | undefined {
    return this.reader.getRange();
  }

  protected getMapperView(index: number): MapperView {
    const { key, value } = this.loop;
    const format = findBuiltinFormat(this.readContext.environment.job.format)!;
    const split = this.split as FileSplit | CombineFileSplit;
    const deadline = Date.now() + REPLAY_TIMEOUT_MS;
    const arrays = replayArrays(
      format,
      this.readContext.conf,
      split,
      this.firstRecordIndex + index,
      [key, value],
      deadline,
    );
    // A remote store or a native codec may return short reads, which changes the buffer boundaries.
    const canBuffersDiffer =
      isCapacityBufferDependent(format) &&
      getSplitParts(split).some(({ path }) => getScheme(path) ?? getCodec(path));
    return {
      terminator: this.reader.getTerminator(),
      key: describeMapperField(key, arrays?.[0]),
      value: describeMapperField(value, arrays?.[1]),
      ...(arrays ? canBuffersDiffer && { tailUncertainty: 'read-lengths' } : { tailUncertainty: 'timeout' }),
    };
  }

  locateFailure(): { offset?: number } {
    return { offset: this.context.builtinReader?.getFileOffset() };
  }

  getSubSplitBounds(): SubSplitBounds | undefined {
    return this.reader.getSubSplitBounds();
  }
}

/**
 * Reads from a user's reader, one record at a time. Records have byte ranges only if the reader wraps a
 * built-in reader.
 */
export class UserRecordSource extends AbstractRecordSource {
  /** The wrapped reader's file offset before the current record was read. */
  private recordStartOffset?: number;

  constructor(
    readContext: ReadContext,
    split: InputSplit,
    context: TaskAttemptContext,
    private readonly monitor: ReaderMonitor,
  ) {
    super(readContext, split, context);
  }

  read(request: RecordReadRequest, batch: ReaderBatch): boolean {
    const startTimeMs = Date.now();
    // `Date.now()` takes as long as reading a small record, so the clock is checked less often for a fast
    // reader.
    for (let nextClockCheckCount = 1; batch.count < request.limit && !this.readContext.packer.isFull;) {
      if (batch.count === nextClockCheckCount) {
        const elapsedMs = Date.now() - startTimeMs;
        if (elapsedMs >= TIME_SLICE_MS) break;
        nextClockCheckCount +=
          batch.count > RECORDS_BETWEEN_CLOCK_CHECKS * (elapsedMs + 1) ? RECORDS_BETWEEN_CLOCK_CHECKS : 1;
      }
      this.recordStartOffset = this.context.builtinReader?.getFileOffset();
      if (!this.addNextRecord(request, batch)) return true;
      this.monitor.onRecord(this.loop);
    }
    return false;
  }

  protected getRecordRange(): ByteRange | undefined {
    const wrappedReader = this.context.builtinReader;
    const [start, end, path] = [
      this.recordStartOffset,
      wrappedReader?.getFileOffset(),
      wrappedReader?.getRange()?.path,
    ];
    if (start === undefined || end === undefined || path === undefined || end <= start) return undefined;
    return { path, start, end, kind: 'read' };
  }

  protected getMapperView(): MapperView {
    const { key, value } = this.loop;
    const wrappedReader = this.context.builtinReader;
    const hasArray = key instanceof BinaryComparable || value instanceof BinaryComparable;
    return {
      terminator:
        wrappedReader instanceof BuiltinRecordReader && this.getRecordRange()
          ? wrappedReader.getTerminator()
          : undefined,
      key: describeMapperField(key),
      value: describeMapperField(value),
      ...(hasArray && { tailUncertainty: 'script' }),
    };
  }

  locateFailure(): { range?: ByteRange; offset?: number } {
    const range = this.getRecordRange();
    return { range, offset: range?.start ?? this.context.builtinReader?.getFileOffset() };
  }

  getSubSplitBounds(): undefined {
    return undefined;
  }

  override close(): void {
    this.recordStartOffset = undefined;
    super.close();
  }
}
