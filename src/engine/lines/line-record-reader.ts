import type { SubSplitBounds } from '../../common/data/batch';
import type { ReaderDiagnostic } from '../../common/data/findings';
import type { HadoopApi } from '../../common/data/job';
import type { ByteRange, PackedRecords } from '../../common/data/records';
import type { SearchLiteral } from '../../common/data/search';
import { MAX_QUOTED_BYTES } from '../anomalies/multi-line-rows';
import { createTextProfile, type TextProfile, PROFILE_BYTES } from '../anomalies/profile';
import type { CompressionCodec } from '../codecs/codec';
import { getCodec } from '../codecs/registry';
import type { Configuration } from '../conf/configuration';
import { MAX_LINE_LENGTH } from '../conf/keys';
import type { Path } from '../fs/path';
import type { StreamMark } from '../io/input-stream';
import type { TaskAttemptContext } from '../mapreduce/context';
import { BuiltinRecordReader } from '../mapreduce/input-format';
import type { FileSplit } from '../mapreduce/split';
import { INT_MAX } from '../validation/limits';
import { LongWritable } from '../writables/primitives';
import { Text } from '../writables/text';
import { canRestartInPartialMatch, toDelimiter } from './delimiter';
import { type LineSource, openLineSource } from './line-source';
import { SplitLineReader } from './split-line-reader';

const BOM_LENGTH = 3;

/** The profile of the file that each job read most recently. */
const profileCache = new WeakMap<Configuration, { path: string; profile: TextProfile }>();

/**
 * Reads lines, keyed by their byte offsets. As in Hadoop, the delimiter comes from the constructor, not from
 * the configuration.
 */
export class LineRecordReader extends BuiltinRecordReader<LongWritable, Text> {
  readonly #api: HadoopApi;
  readonly #selectCodec: (path: Path) => CompressionCodec | undefined;
  /**
   * @internal The byte at which a wrapping reader splits each line into key and value, or -1. Lines without
   * this byte are reported as anomalies.
   */
  expectedSeparator = -1;
  readonly #key = new LongWritable();
  readonly #value = new Text();
  readonly #delimiter?: Uint8Array;
  #context!: TaskAttemptContext;
  #source!: LineSource;
  #lineReader!: SplitLineReader;
  #path = '';
  #start = 0;
  #end = 0;
  #pos = 0;
  #lineStart = 0;
  #maxLineLength = INT_MAX;
  #skippedLines?: Extract<ReaderDiagnostic, { kind: 'lines-skipped' }>;

  constructor(
    delimiter?: string | Uint8Array,
    api: HadoopApi = 'mapreduce',
    selectCodec: (path: Path) => CompressionCodec | undefined = getCodec,
  ) {
    super();
    this.#api = api;
    this.#selectCodec = selectCodec;
    this.#delimiter = toDelimiter(delimiter);
  }

  initialize(split: FileSplit, context: TaskAttemptContext): void {
    this.#context = context;
    this.#path = split.getPath().toString();
    this.#pos = split.getStart();
    this.#end = this.#pos + split.getLength();
    this.#maxLineLength = context.getConfiguration().getInt(MAX_LINE_LENGTH, INT_MAX);
    const usesExactReads =
      this.#delimiter !== undefined &&
      (this.#maxLineLength < INT_MAX || canRestartInPartialMatch(this.#delimiter));
    this.#source = openLineSource(split, context, usesExactReads, this.#selectCodec(split.getPath()));
    this.#lineReader = new SplitLineReader(this.#source, this.#delimiter, this.#source.readSize);
    context.builtinReader = this;
    context.inputFile = this.#path;
    // Skip the first line, because the previous split reads that entire line.
    const stopsAtEnd = context.getConfiguration().environment.usesSubSplits && this.#supportsSubSplits;
    const maxBytes = stopsAtEnd ? split.getLength() + 1 : this.#getMaxBytesToConsume();
    if (this.#pos !== 0) this.#pos += this.#lineReader.readLine(this.#value, 0, maxBytes);
    this.#start = this.#pos;
    this.#enableAnomalyChecks(split.getStart() > 0);
  }

  #enableAnomalyChecks(isInsideFile: boolean): void {
    const path = this.#path;
    const position = this.#pos;
    const delimiter = this.#delimiter;
    const separator = this.expectedSeparator;
    const lineReader = this.#lineReader;
    const log = this.#context.anomalyLog;
    if (!log) return;
    const canProfileFirstBuffer =
      !isInsideFile && this.#end >= Math.min(PROFILE_BYTES, this.#source.fileLength ?? 0);
    const profile = canProfileFirstBuffer ? undefined : this.#getFileProfile();
    lineReader.enableAnomalyChecks({
      log,
      path,
      position,
      isUncompressed: !this.#source.isCompressed,
      delimiter,
      separator,
      profile,
    });
    log.flushPendingChecks = (): void => lineReader.checkPendingLines();
  }

  #getFileProfile(): TextProfile | undefined {
    if (!this.#source.peek) return undefined;
    const [conf, path] = [this.#context.getConfiguration(), this.#path];
    if (profileCache.get(conf)?.path !== path)
      profileCache.set(conf, { path, profile: createTextProfile(this.#source.peek(0, PROFILE_BYTES)) });
    return profileCache.get(conf)!.profile;
  }

  /** @internal Excludes the most recently read line from the anomaly log's record count. */
  excludeLineFromRecordCount(): void {
    const log = this.#context.anomalyLog;
    this.#lineReader.checkPendingLines();
    if (log) log.recordCount--;
  }

  nextKeyValue(): boolean {
    return this.#readRecord(this.#maxLineLength);
  }

  getCurrentKey(): LongWritable {
    return this.#key;
  }

  getCurrentValue(): Text {
    return this.#value;
  }

  getProgress(): number {
    if (this.#start === this.#end) return 0;
    return Math.min(
      1,
      Math.fround((this.#source.getFilePosition(this.#pos) - this.#start) / (this.#end - this.#start)),
    );
  }

  close(): void {
    // Copy the value, which may be a view of the scanner's window: closing releases the window to another
    // reader.
    this.#value.set(this.#value);
    const source = this.#source;
    const pos = this.#pos;
    this.#lineReader?.finishAnomalyChecks(source.peek && ((): Buffer => source.peek!(pos, MAX_QUOTED_BYTES)));
    this.#lineReader?.close();
  }

  /** @internal */
  getRange(): ByteRange | undefined {
    if (this.#source.isCompressed) return this.#source.getBlockRange?.();
    return { path: this.#path, start: this.#lineStart, end: this.#pos, kind: 'exact' };
  }

  /** @internal */
  override getTerminator(): string {
    return this.#lineReader.terminator;
  }

  /** @internal */
  override getFileOffset(): number | undefined {
    return this.#source.isCompressed ? undefined : this.#pos;
  }

  /** @internal */
  override skipRecords(maxRecords: number): number {
    for (this.skippedCount = 0; this.skippedCount < maxRecords; this.skippedCount++) {
      const unreadBytes = this.#lineReader.unreadBytes;
      if (this.#isBufferWithinSplit()) {
        this.skippedCount += this.#lineReader.skipBufferedLines(maxRecords - this.skippedCount);
        this.#pos += unreadBytes - this.#lineReader.unreadBytes;
      }
      if (this.skippedCount === maxRecords || !this.#readRecord(0)) break;
    }
    return this.skippedCount;
  }

  /** @internal If `separator` is set, each line is split into key and value at that byte. */
  override packRecords(maxRecords: number, isSerialized: boolean, separator = -1): PackedRecords | undefined {
    const unreadBytes = this.#lineReader.unreadBytes;
    const packed = this.#isBufferWithinSplit()
      ? this.#lineReader.packBufferedLines(maxRecords, this.#pos, separator, isSerialized)
      : undefined;
    this.#pos += unreadBytes - this.#lineReader.unreadBytes;
    return packed;
  }

  /** @internal */
  override skipUntilLiteral(literal: SearchLiteral, keyIsOffset = true): number {
    const couldBeInKey =
      keyIsOffset && literal.every((byte, index) => index % 2 === 1 || (byte >= 0x30 && byte <= 0x39));
    const unreadBytes = this.#lineReader.unreadBytes;
    const skippedCount =
      !couldBeInKey && this.#isBufferWithinSplit() ? this.#lineReader.skipUntilLiteral(literal) : 0;
    this.#pos += unreadBytes - this.#lineReader.unreadBytes;
    return skippedCount;
  }

  /**
   * Whether the records are independent of the split boundaries. Compression, a custom delimiter or a line
   * length limit makes Hadoop's records depend on the boundaries.
   */
  get #supportsSubSplits(): boolean {
    return !this.#source.isCompressed && !this.#delimiter && this.#maxLineLength === INT_MAX;
  }

  /** @internal */
  override getSubSplitBounds(): SubSplitBounds | undefined {
    return this.#supportsSubSplits ? { start: this.#start, nextStart: this.#pos } : undefined;
  }

  /** Returns whether every line that ends in the current buffer is a record of this split. */
  #isBufferWithinSplit(): boolean {
    return (
      !this.#source.isPastEnd &&
      this.#lineReader.unreadBytes < this.#maxLineLength &&
      this.#source.getFilePosition(this.#pos) <= this.#end
    );
  }

  /** @internal */
  override mark(): StreamMark | undefined {
    // Overlong lines are counted from the split's start, so no checkpoint is made after an overlong line has
    // been skipped.
    if (this.#source.isPastEnd || !this.#source.mark || this.#skippedLines) return undefined;
    this.#lineReader.checkPendingLines();
    return [
      this.#pos,
      this.#context.anomalyLog?.recordCount ?? 0,
      ...this.#source.mark(this.#lineReader.unreadBytes),
    ];
  }

  /** @internal */
  override reset([pos, recordCount, ...sourceMark]: StreamMark): void {
    this.#lineReader.discardBuffer();
    this.#source.reset!(sourceMark);
    this.#pos = pos;
    if (this.#context.anomalyLog) this.#context.anomalyLog.recordCount = recordCount;
    this.#enableAnomalyChecks(true);
  }

  #getMaxBytesToConsume(): number {
    return this.#source.isCompressed
      ? INT_MAX
      : Math.max(Math.min(INT_MAX, this.#end - this.#pos), this.#maxLineLength);
  }

  /** Reads the next record, and retains at most `maxValueBytes` of its value. */
  #readRecord(maxValueBytes: number): boolean {
    let key = this.#pos;
    let size = 0;
    while (
      this.#source.getFilePosition(this.#pos) <= this.#end ||
      this.#lineReader.needAdditionalRecordAfterSplit()
    ) {
      if (size > 0) this.#recordSkippedLine();
      if (this.#api === 'mapred') key = this.#pos;
      this.#lineStart = this.#pos;
      size = this.#pos === 0 ? this.#readFirstLine(maxValueBytes) : this.#readLine(maxValueBytes);
      if (size === 0) return this.#finishSplit();
      if (size < this.#maxLineLength) break;
      if (this.#api === 'mapred') {
        this.#recordSkippedLine();
        size = 0;
      }
    }
    // The new API (mapreduce) also reaches this point with an overlong line that crosses the split's end, and
    // emits that line truncated.
    if (size === 0) return this.#finishSplit();
    this.#key.set(key);
    return true;
  }

  #readLine(maxValueBytes: number): number {
    const size = this.#lineReader.readLine(this.#value, maxValueBytes, this.#getMaxBytesToConsume());
    this.#pos += size;
    return size;
  }

  #readFirstLine(maxValueBytes: number): number {
    const size = this.#readLine(Math.min(INT_MAX, maxValueBytes + BOM_LENGTH));
    const { viewBuffer: buffer, viewStart: start, viewLength: length } = this.#value;
    if (length < BOM_LENGTH || buffer.readUIntBE(start, BOM_LENGTH) !== 0xefbbbf) return size;
    this.#value.view(buffer, start + BOM_LENGTH, length - BOM_LENGTH);
    return size - BOM_LENGTH;
  }

  #recordSkippedLine(): void {
    if (!this.#skippedLines) {
      this.#skippedLines = { kind: 'lines-skipped', path: this.#path, offset: this.#lineStart, count: 0 };
      this.#context.diagnostics.push(this.#skippedLines);
    }
    this.#skippedLines.count++;
    this.excludeLineFromRecordCount();
  }

  #finishSplit(): false {
    this.#value.clear();
    if (this.#source.hasUnreadData?.(this.#lineReader.unreadBytes)) {
      this.#context.diagnostics.push({
        kind: 'data-dropped',
        path: this.#path,
        offset: this.#pos,
        cause: 'raw-position',
      });
    }
    return false;
  }
}
