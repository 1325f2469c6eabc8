import type { InputStream } from '../io/input-stream';
import type { Text } from '../writables/text';
import { LineReader } from './line-reader';
import { LF } from './scanner';

/** A stream of a split's bytes, followed by the rest of the file. No read spans the split's end. */
export interface SplitStream extends InputStream {
  /** Whether a read has returned bytes from beyond the split. */
  readonly isPastEnd: boolean;
}

/** A LineReader that reads one additional record if the split ends inside a terminator, as Hadoop does. */
export class SplitLineReader extends LineReader {
  private needsAdditionalRecord = false;
  private isFinished = false;

  constructor(
    private readonly splitStream: SplitStream,
    delimiter: Uint8Array | undefined,
    readSize: number,
  ) {
    super(splitStream, delimiter, readSize);
  }

  needAdditionalRecordAfterSplit(): boolean {
    return this.needsAdditionalRecord && !this.isFinished;
  }

  override readLine(line: Text, maxLineLength: number, maxBytesToConsume: number): number {
    if (this.isFinished) return 0;
    this.isFinished = this.splitStream.isPastEnd;
    return super.readLine(line, maxLineLength, maxBytesToConsume);
  }

  protected override fillBuffer(hasPendingMatch: boolean): number {
    const wasPastEnd = this.splitStream.isPastEnd;
    const count = super.fillBuffer(hasPendingMatch);
    // The next split treats a lone LF as a complete terminator, so a CRLF across the split boundary needs no
    // additional record.
    if (hasPendingMatch && count > 0 && this.splitStream.isPastEnd && !wasPastEnd)
      this.needsAdditionalRecord = this.customDelimiterBytes !== undefined || this.scanWindow[0] !== LF;
    return count;
  }

  protected override onPendingMatchFailed(): void {
    this.needsAdditionalRecord = false;
  }
}
