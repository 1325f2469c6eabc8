import {
  FileInputFormat,
  openDecompressed,
  RecordReader,
  Text,
  type FileSplit,
  type TaskAttemptContext,
} from 'inputformat-preview';

/** One record for each file: its name, and its entire content. */
class WholeFileRecordReader extends RecordReader<string, Text> {
  private split!: FileSplit;
  private context!: TaskAttemptContext;
  private readonly value = new Text();
  private done = false;

  initialize(split: FileSplit, context: TaskAttemptContext): void {
    this.split = split;
    this.context = context;
  }

  nextKeyValue(): boolean {
    if (this.done) return false;
    const stream = openDecompressed(this.split.getPath(), this.context);
    const buffer = new Uint8Array(65536);
    try {
      for (let count = 0; count >= 0; count = stream.read(buffer, 0, buffer.length))
        this.value.append(buffer, 0, count);
    } finally {
      stream.close();
    }
    this.done = true;
    return true;
  }

  getCurrentKey(): string {
    return this.split.getPath().getName();
  }

  getCurrentValue(): Text {
    return this.value;
  }

  getProgress(): number {
    return this.done ? 1 : 0;
  }

  close(): void {}
}

export default class WholeFileInputFormat extends FileInputFormat<string, Text> {
  override isSplitable(): boolean {
    return false;
  }

  createRecordReader(): RecordReader<string, Text> {
    return new WholeFileRecordReader();
  }
}
