// Decodes ORC's run-length encodings of bytes and booleans.
import type { OrcStream, RowIndexPositions } from './stream';

const MAX_RUN_LENGTH = 130;

export class ByteRunDecoder {
  private readonly run = new Int8Array(MAX_RUN_LENGTH);
  private runLength = 0;
  private indexInRun = 0;

  constructor(
    private readonly stream: OrcStream,
    positions: RowIndexPositions,
  ) {
    this.skip(positions.readPosition());
  }

  private readRun(): void {
    const { stream, run } = this;
    const headerOffset = stream.fillAndConsume(1);
    const control = stream.view.getInt8(headerOffset);
    this.runLength = control < 0 ? -control : control + 3;
    const start = stream.fillAndConsume(control < 0 ? this.runLength : 1);
    if (control < 0) run.set(stream.bytes.subarray(start, stream.position));
    else run.fill(stream.bytes[start]);
    this.indexInRun = 0;
  }

  /** Returns the next byte as a signed value. */
  readByte(): number {
    if (this.indexInRun === this.runLength) this.readRun();
    return this.run[this.indexInRun++];
  }

  skip(count: number): void {
    for (let remainingCount = count; remainingCount > 0; remainingCount--) this.readByte();
  }
}

const SET_BIT_COUNTS = Uint8Array.from(
  { length: 256 },
  (_, byte) => byte.toString(2).replaceAll('0', '').length,
);

/** Decodes booleans that are packed eight per byte, most significant bit first. */
export class BooleanRunDecoder {
  private readonly byteDecoder: ByteRunDecoder;
  private currentByte = 0;
  private remainingBits = 0;

  constructor(stream: OrcStream, positions: RowIndexPositions) {
    this.byteDecoder = new ByteRunDecoder(stream, positions);
    this.countTrueValues(positions.readPosition());
  }

  readBoolean(): boolean {
    if (this.remainingBits === 0) {
      this.currentByte = this.byteDecoder.readByte();
      this.remainingBits = 8;
    }
    return ((this.currentByte >> --this.remainingBits) & 1) === 1;
  }

  /** Consumes `count` booleans, and returns the number that are true. */
  countTrueValues(count: number): number {
    let [remainingCount, trueCount] = [count, 0];
    for (; remainingCount > 0 && this.remainingBits > 0; remainingCount--)
      trueCount += Number(this.readBoolean());
    for (; remainingCount >= 8; remainingCount -= 8)
      trueCount += SET_BIT_COUNTS[this.byteDecoder.readByte() & 255];
    for (; remainingCount > 0; remainingCount--) trueCount += Number(this.readBoolean());
    return trueCount;
  }
}
