import {
  FileInputFormat,
  isSplittableName,
  LineRecordReader,
  RecordReader,
  type FileSplit,
  type JobContext,
  type Path,
  type TaskAttemptContext,
} from 'inputformat-preview';

interface Value {
  words: number;
  line: string;
}

/** The wrapped LineRecordReader handles split boundaries. The preview updates when you save this file. */
class MyRecordReader extends RecordReader<number, Value> {
  private readonly lines = new LineRecordReader();

  initialize(split: FileSplit, context: TaskAttemptContext): void {
    this.lines.initialize(split, context);
  }

  nextKeyValue(): boolean {
    return this.lines.nextKeyValue();
  }

  getCurrentKey(): number {
    return this.lines.getCurrentKey().get();
  }

  getCurrentValue(): Value {
    const line = this.lines.getCurrentValue().toString();
    return { words: line.split(/\s+/).filter(Boolean).length, line };
  }

  getProgress(): number {
    return this.lines.getProgress();
  }

  close(): void {
    this.lines.close();
  }
}

export default class MyInputFormat extends FileInputFormat<number, Value> {
  override isSplitable(_job: JobContext, path: Path): boolean {
    return isSplittableName(path);
  }

  createRecordReader(): RecordReader<number, Value> {
    return new MyRecordReader();
  }
}
