// A line reader that injects the fault named by the property `fault`. The fatal faults occur at the line
// "boom". The Java class of the same name is equivalent.
import {
  FileInputFormat,
  FileSplit,
  LineRecordReader,
  RecordReader,
  type JobContext,
  type TaskAttemptContext,
} from 'inputformat-preview';

class FaultInjectingRecordReader extends RecordReader<number, object> {
  private readonly lineReader = new LineRecordReader();
  private readonly value = { line: '', length: 0 };
  private readonly buffer = Buffer.alloc(64);
  private fault = '';

  initialize(split: FileSplit, context: TaskAttemptContext) {
    this.fault = context.getConfiguration().get('fault', '');
    if (this.fault === 'print') console.log('initializing');
    if (this.fault === 'leak') new LineRecordReader().initialize(split, context);
    this.lineReader.initialize(split, context);
  }

  nextKeyValue() {
    if (!this.lineReader.nextKeyValue() || this.fault === 'no-records') return false;
    let line = this.lineReader.getCurrentValue().toString();
    if (this.fault === 'print') console.error(`read ${line}`);
    if (this.fault === 'tail')
      line = this.buffer.toString('latin1', 0, Math.max(this.buffer.write(line), this.value.length));
    if (line === 'boom') {
      if (this.fault === 'throw') throw new RangeError('injected fault');
      if (this.fault === 'exit') process.exit(3);
      if (this.fault === 'kill') process.kill(process.pid, 'SIGKILL');
      if (this.fault === 'stale') return true;
      while (this.fault === 'hang');
      while (this.fault === 'flood') console.log('again '.repeat(1000));
      for (const retainedArrays: number[][] = []; this.fault === 'oom';)
        retainedArrays.push(new Array(1_000_000).fill(0.5));
    }
    Object.assign(this.value, { line, length: line.length });
    return true;
  }

  getCurrentKey() {
    return this.fault === 'stale' ? 0 : this.lineReader.getCurrentKey().get();
  }
  getCurrentValue() {
    return this.value;
  }
  getProgress() {
    return this.fault === 'progress' ? NaN : this.lineReader.getProgress();
  }
  close() {
    this.lineReader.close();
  }
}

export default class FaultInjectingInputFormat extends FileInputFormat<number, object> {
  override getSplits(job: JobContext) {
    const splits = super.getSplits(job) as FileSplit[];
    return job.getConfiguration().get('fault') === 'gap'
      ? [
          new FileSplit(splits[0].getPath(), 0, 2),
          new FileSplit(splits[0].getPath(), 6, splits[0].getLength() - 6),
        ]
      : splits;
  }

  createRecordReader() {
    return new FaultInjectingRecordReader();
  }
}
