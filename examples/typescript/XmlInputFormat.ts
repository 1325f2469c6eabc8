import {
  FileInputFormat,
  RecordReader,
  Text,
  type FileSplit,
  type FSDataInputStream,
  type TaskAttemptContext,
} from 'inputformat-preview';

const encodeUtf8 = (text: string): Uint8Array => new TextEncoder().encode(text);
const OPEN_BRACKET = 0x3c;
/** What can follow an element's name: `>`, or white space before its attributes. */
const AFTER_NAME = encodeUtf8('> \t\r\n');

/**
 * Reads the elements named by the property `xmlinput.tag`, keyed by offset. A split reads the elements that start in it.
 * The reader finds records by their start tag, so that tag must not occur inside a record, a comment or CDATA.
 */
class XmlRecordReader extends RecordReader<number, Text> {
  private file!: FSDataInputStream;
  private tag = '';
  private start = 0;
  private end = 0;
  private key = 0;
  private readonly value = new Text();

  initialize(split: FileSplit, context: TaskAttemptContext): void {
    const conf = context.getConfiguration();
    this.tag = conf.get('xmlinput.tag', 'record');
    this.start = split.getStart();
    this.end = this.start + split.getLength();
    this.file = split.getPath().getFileSystem(conf).open(split.getPath());
    this.file.seek(this.start);
  }

  /** Moves past the next `marker` that starts before `limit`, and gives its offset; -1 if there is none. Offsets count bytes, never characters. */
  private findMarker(marker: Uint8Array, limit: number): number {
    for (let offset = this.file.getPos(); offset < limit; offset++) {
      const first = this.file.read();
      if (first < 0) break;
      if (first !== OPEN_BRACKET) continue;
      if (marker.every((byte, index) => index === 0 || this.file.read() === byte)) return offset;
      this.file.seek(offset + 1);
    }
    return -1;
  }

  nextKeyValue(): boolean {
    do {
      this.key = this.findMarker(encodeUtf8(`<${this.tag}`), this.end);
      if (this.key < 0) return false;
    } while (!AFTER_NAME.includes(this.file.read()));
    // The record may end beyond the split.
    if (this.findMarker(encodeUtf8(`</${this.tag}>`), Infinity) < 0)
      throw new Error(`The <${this.tag}> at byte ${this.key} is never closed`);
    const bytes = new Uint8Array(this.file.getPos() - this.key);
    this.file.seek(this.key);
    this.file.readFully(bytes);
    this.value.set(bytes);
    return true;
  }

  getCurrentKey(): number {
    return this.key;
  }

  getCurrentValue(): Text {
    return this.value;
  }

  getProgress(): number {
    return Math.min(1, (this.file.getPos() - this.start) / (this.end - this.start || 1));
  }

  close(): void {
    this.file.close();
  }
}

export default class XmlInputFormat extends FileInputFormat<number, Text> {
  createRecordReader(): RecordReader<number, Text> {
    return new XmlRecordReader();
  }
}
