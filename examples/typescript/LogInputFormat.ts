import {
  FileInputFormat,
  FileSplit,
  getCodec,
  LineRecordReader,
  RecordReader,
  type JobContext,
  type Path,
  type TaskAttemptContext,
} from 'inputformat-preview';

/**
 * Reads multi-line log entries, keyed by offset. An entry starts with a line that matches the property `loginput.start`.
 * A split reads the entries whose first line belongs to it, and reads past its end to finish the last entry.
 */
class LogRecordReader extends RecordReader<number, string> {
  private readonly lines = new LineRecordReader();
  private startPattern = /^/;
  private start = 0;
  private end = 0;
  /** The line that has been read but not yet used. */
  private nextLine?: { offset: number; text: string };
  private key = 0;
  private value = '';

  initialize(split: FileSplit, context: TaskAttemptContext): void {
    const conf = context.getConfiguration();
    const path = split.getPath();
    this.startPattern = new RegExp(conf.get('loginput.start', String.raw`^\d{4}-\d\d-\d\d`));
    this.start = split.getStart();
    // A compressed file is one split, and its line offsets refer to the decompressed data.
    this.end = getCodec(path) ? Infinity : this.start + split.getLength();
    // The line reader covers the rest of the file, and nextKeyValue() decides where to stop.
    const length = path.getFileSystem(conf).getFileStatus(path)!.getLen();
    this.lines.initialize(new FileSplit(path, this.start, length - this.start), context);
    this.readNextLine();
    // Skip continuation lines, which the previous split reads with their entry.
    while (
      this.start > 0 &&
      this.nextLine &&
      this.nextLine.offset <= this.end &&
      !this.startPattern.test(this.nextLine.text)
    )
      this.readNextLine();
  }

  private readNextLine(): void {
    this.nextLine = this.lines.nextKeyValue()
      ? { offset: this.lines.getCurrentKey().get(), text: this.lines.getCurrentValue().toString() }
      : undefined;
  }

  nextKeyValue(): boolean {
    if (!this.nextLine || this.nextLine.offset > this.end) return false;
    this.key = this.nextLine.offset;
    this.value = this.nextLine.text;
    for (
      this.readNextLine();
      this.nextLine && !this.startPattern.test(this.nextLine.text);
      this.readNextLine()
    )
      this.value += `\n${this.nextLine.text}`;
    return true;
  }

  getCurrentKey(): number {
    return this.key;
  }

  getCurrentValue(): string {
    return this.value;
  }

  getProgress(): number {
    return this.nextLine
      ? Math.min(1, (this.nextLine.offset - this.start) / (this.end - this.start || 1))
      : 1;
  }

  close(): void {
    this.lines.close();
  }
}

export default class LogInputFormat extends FileInputFormat<number, string> {
  override isSplitable(_job: JobContext, path: Path): boolean {
    return getCodec(path) === undefined;
  }

  createRecordReader(): RecordReader<number, string> {
    return new LogRecordReader();
  }
}
