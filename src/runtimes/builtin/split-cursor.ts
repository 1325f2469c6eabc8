import type { ReaderBatch, RecordReadRequest, SubSplitBounds } from '../../common/data/batch';
import type { ByteRange } from '../../common/data/records';
import type { Failure } from '../../common/failure';
import { AnomalyLog } from '../../engine/anomalies/log';
import type { Checkpoints } from '../../engine/io/checkpoints';
import type { StreamMark } from '../../engine/io/input-stream';
import { TaskAttemptContext } from '../../engine/mapreduce/context';
import type { InputSplit } from '../../engine/mapreduce/split';
import type { RunningTask } from './files/running-task';
import { diagnoseReadFailure } from './input-failures';
import type { FormatInstance, ReadContext } from './loaded-format';
import { ReaderMonitor } from './reader-monitor';
import { BuiltinRecordSource, type RecordSource, UserRecordSource } from './records/record-sources';
import { getSplitParts } from './split-info';

const MAX_INPUT_EXCERPT_BYTES = 200;

/**
 * A position in one split's records. `open`, `read` and `close` must run under the sandbox's guard, for
 * example through `runGuarded`.
 */
export class SplitCursor {
  recordIndex = 0;
  isDone = false;
  failure?: Failure;
  private readonly source: RecordSource;
  private readonly context: TaskAttemptContext;
  private readonly task: RunningTask;
  private readonly monitor: ReaderMonitor;
  private instance?: FormatInstance;
  private pendingBatch?: ReaderBatch;
  private isClosed = false;
  private reportedBytes = 0;

  constructor(
    private readonly readContext: ReadContext,
    private readonly split: InputSplit,
    private readonly splitIndex: number,
    getCheckpoints?: () => Checkpoints<StreamMark>,
  ) {
    // A user's reader gets a copy of the configuration, so that its changes do not affect other tasks.
    this.context = new TaskAttemptContext(readContext.isBuiltin ? readContext.conf : readContext.conf.copy());
    this.monitor = new ReaderMonitor(readContext.sandbox, getSplitParts(split));
    this.task = {
      streams: new Map(),
      diagnostics: this.context.diagnostics,
      maxReadBytes: readContext.maxReadBytes,
      onRead: (byteCount, fileLength) => this.monitor.onRead(byteCount, fileLength),
    };
    this.source = readContext.isBuiltin
      ? new BuiltinRecordSource(readContext, split, this.context, getCheckpoints)
      : new UserRecordSource(readContext, split, this.context, this.monitor);
  }

  /**
   * Enables anomaly checks. For a user's reader, only the returned keys and values are checked, not the input
   * lines.
   */
  enableAnomalyChecks(): void {
    const { context } = this;
    const log = new AnomalyLog(context.diagnostics);
    if (this.readContext.isBuiltin) {
      context.anomalyLog = log;
      return;
    }
    const firstPath = getSplitParts(this.split).at(0)?.path;
    let previousPath: string | undefined;
    context.onRecord = (key, value): void => {
      const currentPath = context.inputFile ?? firstPath;
      if (currentPath === undefined) return;
      if (currentPath !== previousPath) log.beginRange(currentPath);
      previousPath = currentPath;
      log.checkRecord(key, value, log.recordCount);
    };
  }

  get bytesRead(): number {
    return this.monitor.bytesRead;
  }

  /** Runs `action` under the sandbox's guard, and returns the completed batch. Any error ends the split. */
  runGuarded(action: (batch: ReaderBatch) => void, includePackedRecords = false): ReaderBatch {
    const batch = this.createBatch();
    return this.readContext.sandbox.guard(
      () => {
        action(batch);
        return this.finishBatch(batch, includePackedRecords);
      },
      (error) => {
        this.recordFailure(error);
        return this.finishBatch(batch, includePackedRecords);
      },
    );
  }

  private finishBatch(batch: ReaderBatch, includePackedRecords: boolean): ReaderBatch {
    const { sandbox, packer } = this.readContext;
    batch.done = this.isDone;
    batch.failure = this.failure;
    batch.output = sandbox.takeOutput();
    batch.bytesRead = this.bytesRead - this.reportedBytes;
    this.reportedBytes = this.bytesRead;
    if (!this.isClosed && (this.isDone || this.recordIndex === 0))
      batch.subSplitBounds = this.getSubSplitBounds();
    if (!includePackedRecords) return batch;
    batch.bytes = packer.getBytes();
    batch.fieldEnds = packer.fieldEndOffsets.subarray(0, 2 * packer.recordCount);
    batch.runs = packer.runs;
    batch.mapKeyOffsets = packer.mapKeyOffsets;
    batch.structures = packer.structures;
    return batch;
  }

  /** Reads one batch under the sandbox's guard, and attaches the packed records. */
  readBatch(request: RecordReadRequest): ReaderBatch {
    this.readContext.packer.clear();
    return this.runGuarded(
      (batch) => {
        if (request.mode === 'view') batch.views = [];
        if (!this.isDone) this.read(request, batch);
      },
      request.mode === 'text' || request.mode === 'serialized',
    );
  }

  private getSubSplitBounds(): SubSplitBounds | undefined {
    return this.failure ? undefined : this.source.getSubSplitBounds();
  }

  /** Makes this cursor's task the running task, to which streams and their diagnostics are attributed. */
  private resume(): void {
    this.readContext.environment.task = this.task;
    this.instance?.resume?.();
  }

  open(): void {
    this.readContext.sandbox.reportHeartbeat();
    this.readContext.environment.task = undefined;
    this.instance = this.readContext.instantiate();
    this.resume();
    this.source.open(this.instance.format);
  }

  /**
   * Fills the empty `batch`. If the read is interrupted, `fail` counts the records that are already in the
   * batch.
   */
  read(request: RecordReadRequest, batch: ReaderBatch): void {
    this.resume();
    this.pendingBatch = batch;
    this.isDone = this.source.read(request, batch, this.recordIndex);
    this.context.anomalyLog?.flushPendingChecks?.();
    this.advancePastPendingRecords();
  }

  private advancePastPendingRecords(): void {
    this.recordIndex += this.pendingBatch?.count ?? 0;
    this.pendingBatch = undefined;
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.isDone = true;
    this.resume();
    let shouldReportLeaks = false;
    try {
      this.source.close();
      shouldReportLeaks = !this.failure;
      if (!this.failure) this.instance?.release?.();
    } finally {
      const [path] = this.task.streams.values();
      if (shouldReportLeaks && path)
        this.context.diagnostics.push({
          kind: 'stream-leaked',
          path: path.toString(),
          offset: 0,
          count: this.task.streams.size,
        });
      for (const source of this.task.streams.keys()) source.close();
      this.task.streams.clear();
    }
  }

  /** Ends the split, and records `error` as its failure unless a failure is already recorded. */
  recordFailure(error: unknown): void {
    this.isDone = true;
    this.advancePastPendingRecords();
    if (this.failure) return;
    const [part] = getSplitParts(this.split);
    const { range, offset } = this.source.locateFailure();
    this.failure = {
      path: range?.path ?? part?.path,
      offset: offset ?? part?.start,
      input: range && this.readInputExcerpt(range),
      ...this.readContext.sandbox.describeError(error),
      split: this.splitIndex,
      record: this.recordIndex,
    };
    if (this.readContext.isBuiltin)
      this.failure = diagnoseReadFailure(this.failure, this.readContext.environment);
  }

  private readInputExcerpt({ path, start, end }: ByteRange): string {
    return this.readContext.environment
      .readBytes(path, start, Math.min(end - start, MAX_INPUT_EXCERPT_BYTES))
      .toString();
  }

  createBatch(): ReaderBatch {
    const { isDone, failure } = this;
    // Initializes the fields that `finishBatch` always sets, so that batches share one V8 object shape.
    return {
      count: 0,
      done: isDone,
      failure,
      diagnostics: this.context.diagnostics,
      output: undefined,
      bytesRead: 0,
      subSplitBounds: undefined,
    };
  }
}
