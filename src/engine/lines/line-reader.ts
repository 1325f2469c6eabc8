import { types } from 'node:util';
import type { PackedRecords } from '../../common/data/records';
import type { SearchLiteral } from '../../common/data/search';
import { Configuration, getBufferSize } from '../conf/configuration';
import type { InputStream } from '../io/input-stream';
import { INT_MAX } from '../validation/limits';
import { Text } from '../writables/text';
import { toDelimiter } from './delimiter';
import { LineChecker } from './line-checker';
import type { LineCheckOptions } from './line-classifier';
import { CR, LF, MAX_PACKED_LINES, LineScanner, WINDOW_BYTES } from './scanner';

const NOT_INDEXED = -1;
const MIN_PACKED_LINES = 4;
const LOOKAHEAD_BYTES = 512;

/**
 * Splits a stream into lines as Hadoop's LineReader does. Each read of the stream refills the buffer.
 * Hadoop's edge cases all occur at buffer boundaries, so the stream's reads must end at the same offsets as
 * Hadoop's.
 */
export class LineReader {
  readonly #stream: InputStream;
  readonly #readSize: number;
  /** @internal */
  protected readonly customDelimiterBytes?: Uint8Array;
  readonly #scanner: LineScanner;
  /** @internal */
  protected readonly scanWindow: Buffer;
  readonly #lineEnds: Int32Array;
  /**
   * The unread part of the buffer is `scanWindow[#position, #limit)`. Its line ends are
   * `#lineEnds[#nextLineIndex, #indexedLineCount)`.
   */
  #position = 0;
  #limit = 0;
  #nextLineIndex = 0;
  #indexedLineCount = NOT_INDEXED;
  #isClosed = false;
  /** Whether most lines are being skipped, as during a search. */
  #isFiltering = false;
  /** The terminator length of the most recently read line. */
  #terminatorLength = 0;
  #checker?: LineChecker;
  /**
   * The start offset and the number of the lines that have been read but not yet checked. The last unchecked
   * line ends at `#position`.
   */
  #uncheckedStart = 0;
  #uncheckedLineCount = 0;

  /** `buffer` is the buffer size in bytes, or a configuration that sets it in `io.file.buffer.size`. */
  constructor(stream: InputStream, buffer: number | Configuration, delimiter?: string | Uint8Array);
  constructor(stream: InputStream, delimiter?: string | Uint8Array, readSize?: number);
  constructor(stream: InputStream, ...options: (string | Uint8Array | number | Configuration | undefined)[]) {
    const delimiter = options.find((option) => typeof option === 'string' || types.isUint8Array(option));
    const buffer = options.find((option) => typeof option === 'number' || option instanceof Configuration);
    const readSize = buffer instanceof Configuration ? getBufferSize(buffer) : (buffer ?? WINDOW_BYTES);
    this.#stream = stream;
    this.#readSize = readSize;
    this.customDelimiterBytes = toDelimiter(delimiter);
    this.#scanner = LineScanner.acquire(readSize, this.customDelimiterBytes);
    this.scanWindow = this.#scanner.window;
    this.#lineEnds = this.#scanner.lineEnds;
  }

  /** @internal The number of buffered bytes that have not been consumed. */
  get unreadBytes(): number {
    return this.#limit - this.#position;
  }

  /** @internal The terminator of the most recently read line, decoded as Latin-1. */
  get terminator(): string {
    if (this.#terminatorLength === 0) return '';
    if (this.customDelimiterBytes) return Buffer.from(this.customDelimiterBytes).toString('latin1');
    if (this.#terminatorLength === 2) return '\r\n';
    return this.scanWindow[this.#position - 1] === LF ? '\n' : '\r';
  }

  /** @internal Enables anomaly checks for all following lines. */
  enableAnomalyChecks(options: LineCheckOptions): void {
    this.#checker = new LineChecker(this.#scanner, options);
    this.#checker.initializeProfile(this.#position, this.#limit);
    this.#uncheckedStart = this.#position;
    this.#uncheckedLineCount = 0;
  }

  /** @internal Checks the lines that have been read since the previous check. */
  checkPendingLines(): void {
    if (this.#uncheckedLineCount > 0)
      this.#checker?.addLines(this.#uncheckedStart, this.#position, this.#uncheckedLineCount);
    this.#uncheckedStart = this.#position;
    this.#uncheckedLineCount = 0;
  }

  /**
   * @internal Ends the anomaly checks. `readFollowingBytes` returns the bytes after the last line; pass the
   * callback if the buffer may end before an open multi-line row does.
   */
  finishAnomalyChecks(readFollowingBytes?: () => Buffer): void {
    this.checkPendingLines();
    this.#checker?.finish(
      readFollowingBytes ?? ((): Buffer => this.scanWindow.subarray(this.#position, this.#limit)),
    );
    this.#checker = undefined;
  }

  /**
   * Reads the next line into `line`, which is valid until the next read. Returns the number of bytes
   * consumed, or 0 at the end of the stream.
   */
  readLine(line: Text, maxLineLength: number = INT_MAX, maxBytesToConsume: number = INT_MAX): number {
    if (this.#nextLineIndex >= this.#indexedLineCount)
      return this.#readAndCheckLine(line, maxLineLength, maxBytesToConsume);
    this.#uncheckedLineCount++;
    const start = this.#position;
    const end = this.#lineEnds[this.#nextLineIndex++];
    this.#position = end;
    const contentEnd = this.#scanner.findContentEnd(start, end);
    this.#terminatorLength = end - contentEnd;
    line.view(this.scanWindow, start, Math.max(0, Math.min(contentEnd - start, maxLineLength)));
    return end - start;
  }

  /**
   * @internal Skips up to `maxLines` lines that end within the current buffer. Returns the number of lines
   * skipped.
   */
  skipBufferedLines(maxLines: number): number {
    if (this.unreadBytes === 0) return 0;
    // Counting is faster than indexing, so count if the entire buffer is likely to be skipped.
    if (this.#indexedLineCount === NOT_INDEXED && maxLines >= this.unreadBytes / 64) {
      const count = this.#scanner.countLines(this.#position, this.#limit);
      if (count <= maxLines) {
        this.#position = this.#lineEnds[0];
        this.#nextLineIndex = 0;
        this.#indexedLineCount = 0;
        this.#uncheckedLineCount += count;
        return count;
      }
    }
    this.#indexLines();
    const count = Math.min(maxLines, this.#indexedLineCount - this.#nextLineIndex);
    this.#nextLineIndex += count;
    this.#uncheckedLineCount += count;
    if (count > 0) this.#position = this.#lineEnds[this.#nextLineIndex - 1];
    return count;
  }

  /**
   * @internal Packs up to `maxLines` lines that end within the current buffer as records. `offset` is the key
   * of the first record.
   */
  packBufferedLines(
    maxLines: number,
    offset: number,
    separator: number,
    isSerialized: boolean,
  ): PackedRecords | undefined {
    if (this.unreadBytes === 0) return undefined;
    this.#indexLines();
    const [from, firstLineIndex] = [this.#position, this.#nextLineIndex];
    // Below `MIN_PACKED_LINES`, the overhead of a kernel call makes packing slower than reading each line.
    const count =
      this.#indexedLineCount - firstLineIndex < MIN_PACKED_LINES
        ? 0
        : this.skipBufferedLines(Math.min(maxLines, MAX_PACKED_LINES));
    return count > 0
      ? this.#scanner.packLines(from, firstLineIndex, count, offset, separator, isSerialized)
      : undefined;
  }

  /**
   * @internal Skips the buffered lines that end before the first match of `literal`. Returns the number of
   * lines skipped.
   */
  skipUntilLiteral(literal: SearchLiteral): number {
    const matchOffset = this.#scanner.findLiteral(this.#position, this.#limit, literal);
    this.#isFiltering = true;
    if (this.#indexedLineCount === NOT_INDEXED) {
      const count = this.#scanner.countLines(this.#position, matchOffset);
      this.#position = this.#lineEnds[0];
      this.#uncheckedLineCount += count;
      return count;
    }
    let endLineIndex = this.#nextLineIndex;
    while (endLineIndex < this.#indexedLineCount && this.#lineEnds[endLineIndex] <= matchOffset)
      endLineIndex++;
    return this.skipBufferedLines(endLineIndex - this.#nextLineIndex);
  }

  /** @internal Skips up to `maxLines` lines. Returns the number of lines and bytes skipped. */
  skipLines(maxLines: number): { lines: number; bytes: number } {
    const discardedLine = new Text();
    let lineCount = 0;
    let byteCount = 0;
    while (lineCount < maxLines) {
      const unreadBytes = this.unreadBytes;
      lineCount += this.skipBufferedLines(maxLines - lineCount);
      byteCount += unreadBytes - this.unreadBytes;
      const size = lineCount < maxLines ? this.readLine(discardedLine, 0) : 0;
      if (size === 0) break;
      lineCount++;
      byteCount += size;
    }
    return { lines: lineCount, bytes: byteCount };
  }

  /** @internal Discards the unread bytes. Call this after the stream has been repositioned. */
  discardBuffer(): void {
    this.#position = 0;
    this.#limit = 0;
    this.#nextLineIndex = 0;
    this.#indexedLineCount = NOT_INDEXED;
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.finishAnomalyChecks();
    this.discardBuffer();
    this.#scanner.release();
    this.#stream.close();
  }

  /**
   * @internal Reads the next buffer. `_hasPendingMatch` is true if the previous buffer ended with a partial
   * terminator.
   */
  protected fillBuffer(_hasPendingMatch: boolean): number {
    if (this.#isClosed) throw new Error('The LineReader is closed');
    return this.#stream.read(this.scanWindow, 0, this.#readSize);
  }

  /**
   * @internal Called when a partial terminator at the end of the previous buffer is record content, not a
   * terminator.
   */
  protected onPendingMatchFailed(): void {}

  #indexLines(): void {
    if (this.#indexedLineCount !== NOT_INDEXED) return;
    this.#nextLineIndex = 0;
    this.#indexedLineCount = this.#scanner.indexLines(this.#position, this.#limit);
  }

  /**
   * Returns the number of bytes at `offset` in the window that match `delimiter`, starting at its index
   * `from`.
   */
  #getMatchLength(delimiter: Uint8Array, from: number, offset: number): number {
    let count = 0;
    while (
      from + count < delimiter.length &&
      offset + count < this.#limit &&
      this.scanWindow[offset + count] === delimiter[from + count]
    )
      count++;
    return count;
  }

  #countPendingBytes(): number {
    if (!this.customDelimiterBytes)
      return Number(this.unreadBytes > 0 && this.scanWindow[this.#limit - 1] === CR);
    let length = Math.min(this.customDelimiterBytes.length - 1, this.unreadBytes);
    while (length > 0 && this.#getMatchLength(this.customDelimiterBytes, 0, this.#limit - length) < length)
      length--;
    return length;
  }

  /**
   * Returns the end offset of the next line in the buffer, or -1. If `isDiscarding`, avoids indexing the
   * buffer where possible, so that a later skip only needs to count lines.
   */
  #findNextLineEnd(isDiscarding: boolean): number {
    const usesLookahead =
      isDiscarding && this.#indexedLineCount === NOT_INDEXED && this.unreadBytes > LOOKAHEAD_BYTES;
    if (usesLookahead && this.#scanner.indexLines(this.#position, this.#position + LOOKAHEAD_BYTES) > 0)
      return this.#lineEnds[0];
    this.#indexLines();
    return this.#nextLineIndex < this.#indexedLineCount ? this.#lineEnds[this.#nextLineIndex++] : -1;
  }

  #readAndCheckLine(line: Text, maxLineLength: number, maxBytesToConsume: number): number {
    this.checkPendingLines();
    const consumedBytes = this.#readAcrossBuffers(line, maxLineLength, maxBytesToConsume);
    this.#checker?.endLine(this.terminator, consumedBytes);
    this.#uncheckedStart = this.#position;
    return consumedBytes;
  }

  #readAcrossBuffers(line: Text, maxLineLength: number, maxBytesToConsume: number): number {
    const { customDelimiterBytes: delimiter, scanWindow: window } = this;
    let remainingLineBytes = Math.max(0, maxLineLength);
    let consumedBytes = 0;
    let pendingBytes = 0;
    line.clear();
    this.#terminatorLength = 0;
    do {
      if (this.unreadBytes === 0) {
        this.discardBuffer();
        this.#limit = Math.max(0, this.fillBuffer(pendingBytes > 0));
        this.#checker?.initializeProfile(0, this.#limit);
      }
      if (pendingBytes > 0) {
        if (!delimiter) {
          this.#position = Number(this.#limit > 0 && window[0] === LF);
          this.#terminatorLength = 1 + this.#position;
          return consumedBytes + this.#terminatorLength;
        }
        const matchLength = this.#getMatchLength(delimiter, pendingBytes, 0);
        if (pendingBytes + matchLength === delimiter.length) {
          this.#position = matchLength;
          this.#terminatorLength = delimiter.length;
          return consumedBytes + delimiter.length;
        }
        if (matchLength > 0 && matchLength === this.#limit) {
          pendingBytes += matchLength;
          this.#position = this.#limit;
          continue;
        }
        // Hadoop does not search the previous buffer for another match, and does not count these bytes
        // against `maxLineLength`.
        line.append(delimiter, 0, pendingBytes);
        this.#checker?.append(delimiter, 0, pendingBytes);
        consumedBytes += pendingBytes;
        if (this.#limit > 0) this.onPendingMatchFailed();
      }
      if (this.#limit === 0) break;

      const start = this.#position;
      const end = this.#findNextLineEnd(maxLineLength === 0 || this.#isFiltering);
      pendingBytes = end < 0 ? this.#countPendingBytes() : 0;
      const contentEnd = end < 0 ? this.#limit - pendingBytes : this.#scanner.findContentEnd(start, end);
      const appendLength = Math.min(remainingLineBytes, contentEnd - start);
      line.append(window, start, appendLength);
      this.#checker?.append(window, start, contentEnd);
      remainingLineBytes -= appendLength;
      this.#position = end < 0 ? this.#limit : end;
      consumedBytes += this.#position - pendingBytes - start;
      if (end < 0) continue;
      this.#terminatorLength = end - contentEnd;
      break;
    } while (consumedBytes < maxBytesToConsume);
    return consumedBytes;
  }
}
