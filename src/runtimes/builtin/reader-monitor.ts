import type { SplitPart } from '../../common/data/splits';
import { getCodec } from '../../engine/codecs/registry';
import type { MapperLoop } from '../../engine/mapreduce/mapper-loop';
import { formatWritable } from '../../engine/writables/values';
import { createEndlessReaderError } from '../process/reader-errors';
import type { FormatSandbox } from './loaded-format';

/** The number of times that a reader may read a file before further reads no longer count as progress. */
const MAX_FILE_PASSES = 4;
const RECORDS_BETWEEN_SAMPLES = 2 ** 14;
/** The base limit on the number of identical records that a reader may return without consuming input. */
const BASE_IDLE_RECORD_LIMIT = 2 ** 20;
const MAX_RECORDS_PER_BYTE = 8;
/**
 * Multipliers of the idle record limit for distinct records and for compressed input, which are far less
 * likely to indicate an infinite loop.
 */
const DISTINCT_RECORDS_FACTOR = 16;
const COMPRESSED_INPUT_FACTOR = 256;

/** Detects a user's reader that makes no progress in its split. ProgressMonitor.java has the same rule. */
export class ReaderMonitor {
  bytesRead = 0;
  private recordCount = 0;
  private bytesSinceLastRecord = 0;
  /**
   * The number of bytes read within the `MAX_FILE_PASSES` limit: the current total, and the total at the
   * previous sample.
   */
  private progressBytes = 0;
  private progressBytesAtLastSample = 0;
  /**
   * The largest number of bytes read between two samples, which estimates how much the reader may have
   * buffered.
   */
  private maxBufferedBytes = 0;
  private maxProgress = -Infinity;
  private idleState = { records: 0, text: '', repeats: true };

  constructor(
    private readonly sandbox: FormatSandbox,
    private readonly parts: SplitPart[],
  ) {}

  /**
   * Counts a read as progress, since a filtering reader may read for a long time without returning a record.
   * After `MAX_FILE_PASSES` passes over the file, reads no longer count.
   */
  onRead(byteCount: number, fileLength: number): void {
    this.bytesRead += byteCount;
    this.bytesSinceLastRecord += byteCount;
    if (byteCount > 0 && this.bytesSinceLastRecord <= MAX_FILE_PASSES * fileLength)
      this.sandbox.reportHeartbeat();
    if (this.bytesRead <= MAX_FILE_PASSES * fileLength * Math.max(1, this.parts.length))
      this.progressBytes += byteCount;
  }

  /** Counts a record. Throws if the reader appears to return records endlessly without consuming input. */
  onRecord(loop: MapperLoop<unknown, unknown>): void {
    this.bytesSinceLastRecord = 0;
    this.sandbox.reportHeartbeat();
    if (++this.recordCount % RECORDS_BETWEEN_SAMPLES === 0) this.sampleProgress(loop);
  }

  private sampleProgress(loop: MapperLoop<unknown, unknown>): void {
    const [progress, bytesSinceSample] = [
      loop.getProgress(),
      this.progressBytes - this.progressBytesAtLastSample,
    ];
    const hasProgressed = bytesSinceSample > 0 || (progress > this.maxProgress && progress <= 1);
    this.progressBytesAtLastSample = this.progressBytes;
    this.maxBufferedBytes = Math.max(this.maxBufferedBytes, bytesSinceSample);
    if (progress > this.maxProgress) this.maxProgress = progress;
    if (hasProgressed) {
      this.idleState.records = 0;
      return;
    }
    // A split without files may be a range of numbers in which only the keys differ, so the key is compared
    // too.
    const text = formatWritable(this.parts.length > 0 ? loop.value : [loop.key, loop.value]);
    const repeats = this.idleState.records === 0 || (this.idleState.repeats && text === this.idleState.text);
    this.idleState = { records: this.idleState.records + RECORDS_BETWEEN_SAMPLES, text, repeats };
    // Distinct records with no bytes read are not an error: the reader's source may be outside the monitored
    // file systems.
    if (!repeats && this.bytesRead === 0) return;
    const isCompressed = this.parts.some(({ path }) => getCodec(path));
    const factor = (repeats ? 1 : DISTINCT_RECORDS_FACTOR) * (isCompressed ? COMPRESSED_INPUT_FACTOR : 1);
    if (
      this.idleState.records >
      factor * (BASE_IDLE_RECORD_LIMIT + MAX_RECORDS_PER_BYTE * this.maxBufferedBytes)
    )
      throw createEndlessReaderError(this.idleState.records);
  }
}
