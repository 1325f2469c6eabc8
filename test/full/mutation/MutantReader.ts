// The base class of the generated mutant readers. MutantReader.java is the Java equivalent.
import { type FileSplit, RecordReader, type TaskAttemptContext } from 'inputformat-preview';

/** A record value whose `toString()` omits the `hidden` field. */
class MutantRecord {
  constructor(
    readonly text: string,
    readonly hidden: string,
  ) {}

  toString() {
    return this.text;
  }
}

export abstract class MutantReader extends RecordReader<number, MutantRecord> {
  start = 0;
  end = 0;
  size = 0;
  pos = 0;
  count = 0;
  header = '';
  private data = Buffer.alloc(0);
  private remainingSteps = 0;
  private key = 0;
  private record?: MutantRecord;

  abstract initializePosition(): void;
  abstract readRecord(): boolean;

  initialize(split: FileSplit, context: TaskAttemptContext) {
    const input = split.getPath().getFileSystem(context.getConfiguration()).open(split.getPath());
    this.size = input.available();
    this.data = Buffer.allocUnsafe(this.size);
    input.readFully(this.data);
    input.close();
    this.start = split.getStart();
    this.end = this.start + split.getLength();
    this.remainingSteps = 4 * this.size + 100;
    this.initializePosition();
  }

  consumeStep() {
    if (this.remainingSteps-- < 0)
      throw new Error('Step limit of 4 * size + 100 exceeded: the reader does not terminate');
    return true;
  }

  getByte(offset: number) {
    return this.data[offset] ?? -1;
  }

  findLineEnd(from: number) {
    let offset = Math.max(0, from);
    while (offset < this.size && this.data[offset] !== 10) offset++;
    return offset;
  }

  getText(from: number, to: number) {
    return this.data.toString('latin1', Math.max(0, from), Math.max(0, to));
  }

  countBytes(from: number, to: number) {
    return to - from;
  }

  countCharacters(from: number, to: number) {
    return this.getText(from, to).replace(/[\x80-\xbf]/g, '').length;
  }

  emitRecord(key: number, text: string, hidden: string) {
    this.key = key;
    this.record = new MutantRecord(text, hidden);
    return true;
  }

  nextKeyValue() {
    return this.consumeStep() && this.readRecord();
  }

  getCurrentKey() {
    return this.key;
  }

  getCurrentValue() {
    return this.record!;
  }

  getProgress() {
    return 0;
  }

  close() {}
}
