import {
  FileInputFormat,
  isSplittableName,
  LineRecordReader,
  RecordReader,
  Text,
  type DataInput,
  type DataOutput,
  type FileSplit,
  type JobContext,
  type Path,
  type TaskAttemptContext,
  type Writable,
} from 'inputformat-preview';

export class BuyPhoneBean implements Writable {
  /** The Java class that reads an exported SequenceFile. */
  readonly javaClass = 'buyphone.BuyPhoneBean';
  name = '';
  price = 0;
  customers = '';

  write(output: DataOutput): void {
    output.writeUTF(this.name);
    output.writeDouble(this.price);
    output.writeUTF(this.customers);
  }

  readFields(input: DataInput): void {
    this.name = input.readUTF();
    this.price = input.readDouble();
    this.customers = input.readUTF();
  }
}

/** Lines of product name, price and customer ids, separated by tabs. */
class BuyPhoneRecordReader extends RecordReader<Text, BuyPhoneBean> {
  private readonly lines = new LineRecordReader();
  private readonly key = new Text();
  private readonly value = new BuyPhoneBean();

  initialize(split: FileSplit, context: TaskAttemptContext): void {
    this.lines.initialize(split, context);
  }

  nextKeyValue(): boolean {
    while (this.lines.nextKeyValue()) {
      const fields = this.lines.getCurrentValue().toString().split('\t');
      // Only the line at offset 0 can be the header, not the first line of every split.
      const isHeader = this.lines.getCurrentKey().get() === 0 && fields[1] === 'price';
      if (isHeader || fields.length < 3) continue;
      const [name, price, customers] = fields;
      if (Number.isNaN(Number(price))) throw new Error(`"${price}" is not a price`);
      this.key.set(name);
      this.value.name = name;
      this.value.price = Number(price);
      this.value.customers = customers;
      return true;
    }
    return false;
  }

  getCurrentKey(): Text {
    return this.key;
  }

  getCurrentValue(): BuyPhoneBean {
    return this.value;
  }

  getProgress(): number {
    return this.lines.getProgress();
  }

  close(): void {
    this.lines.close();
  }
}

export default class BuyPhoneInputFormat extends FileInputFormat<Text, BuyPhoneBean> {
  override isSplitable(_job: JobContext, path: Path): boolean {
    return isSplittableName(path);
  }

  createRecordReader(): RecordReader<Text, BuyPhoneBean> {
    return new BuyPhoneRecordReader();
  }
}
