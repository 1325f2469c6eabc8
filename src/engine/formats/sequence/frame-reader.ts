import { t } from '@vscode/l10n';
import type { PackedRecords } from '../../../common/data/records';
import { createCorruptFileError, EOFException } from '../../../common/errors';
import { type CodecContext, decompress } from '../../codecs/codec';
import { ByteBuffer } from '../../io/byte-buffer';
import { DataInput } from '../../io/data-input';
import type { FSDataInputStream } from '../../io/fs-data-input-stream';
import type { Writable } from '../../writables/writable';
import type { SequenceFileHeader } from './header';
import { SYNC_ESCAPE, SYNC_HASH_BYTES } from './layout';
import { packSequenceRecords } from './packing';

/**
 * The `onDataDropped` callback for decompressing a value. Throws for `empty-block`: a value whose block has
 * an incorrect length may appear complete here but is incomplete in Hadoop. Other causes are ignored, as for
 * a text file, because a truncated value fails later, when its bytes are exhausted.
 */
const rejectCorruptBlock: CodecContext['onDataDropped'] = (_offset, cause) => {
  if (cause === 'empty-block')
    throw createCorruptFileError(
      t('The actual length of a compressed block differs from its declared length.'),
    );
};

/**
 * Locates the serialized keys and values of a split. The split owns the records that follow each sync entry
 * that starts before `splitEnd`.
 */
export abstract class SequenceFrameReader {
  readonly key = new DataInput();
  protected readonly value = new DataInput();
  /** The byte range of the current record, or of its block. */
  start = 0;
  end = 0;
  /**
   * The offset of the sync entry that ended the split. Unset if the file ended first, or if Hadoop would
   * treat the data as the end of the file.
   */
  nextSyncOffset?: number;
  private readonly valueContext: CodecContext;

  constructor(
    protected readonly file: FSDataInputStream,
    protected readonly header: SequenceFileHeader,
    protected readonly splitEnd: number,
    protected readonly context: CodecContext,
  ) {
    this.valueContext = { conf: context.conf, onDataDropped: rejectCorruptBlock };
  }

  /**
   * Advances to the next record and sets `key` to its serialized key. Returns false at the end of the split.
   */
  abstract readNextKey(): boolean;
  /**
   * Packs up to `maxRecords` buffered records as text, or returns undefined if none can be packed.
   * `writables` provides the key and value classes.
   */
  abstract packRecords(writables: Writable[], maxRecords: number): PackedRecords | undefined;
  /**
   * Returns the position at which a new reader can resume: a file offset, and the number of records to skip
   * from that offset.
   */
  abstract getResumePoint(): [offset: number, skipCount: number];

  /**
   * Returns the current record's serialized value. The old API's filter does not read the values of rejected
   * records.
   */
  readValue(): DataInput {
    return this.value;
  }

  protected checkSyncMarker(): void {
    if (this.file.readView(SYNC_HASH_BYTES).equals(this.header.sync!)) return;
    throw createCorruptFileError(t('A sync marker does not match the sync marker in the file header.'), {
      offset: this.start,
      hadoop: 'IOException: File is corrupt!',
    });
  }

  protected decompressRange(input: Buffer, from: number, to: number, out: ByteBuffer): void {
    decompress(this.header.codec!, input, from, to, out, this.valueContext);
  }
}

/** Reads SequenceFiles with NONE or RECORD compression. */
export class RecordFrameReader extends SequenceFrameReader {
  private readonly decodedValue = new ByteBuffer();
  private keyLength = 0;

  /**
   * Reads up to the start of the next key. Returns the combined length of the key and value, or -1 at the end
   * of the split.
   */
  private readLengths(): number {
    const { file } = this;
    if (file.available() === 0) return -1;
    this.start = file.getPos();
    let length = file.readInt();
    if (length === SYNC_ESCAPE && this.header.sync) {
      // The sync marker is checked even past the end of the split, because no later split can find a corrupt
      // sync marker.
      this.checkSyncMarker();
      if (this.start >= this.splitEnd) this.nextSyncOffset = this.start;
      if (this.start >= this.splitEnd || file.available() === 0) return -1;
      this.start = file.getPos();
      length = file.readInt();
    }
    if (length === -1) return this.reportNegativeLength();
    this.keyLength = file.readInt();
    if (length < 0 || length < this.keyLength)
      throw createCorruptFileError(
        t(
          'A record has the invalid length {0}: the length must not be negative or less than the key length {1}.',
          length,
          this.keyLength,
        ),
      );
    if (length > file.available()) throw new EOFException();
    if (this.keyLength < 0) return this.reportNegativeLength();
    this.end = file.getPos() + length;
    return length;
  }

  /**
   * Reports the dropped data and returns -1. Hadoop interprets a negative length as its end-of-file sentinel.
   */
  private reportNegativeLength(): number {
    this.context.onDataDropped(this.start, 'negative-length');
    return -1;
  }

  readNextKey(): boolean {
    const length = this.readLengths();
    if (length < 0) return false;
    const keyStart = this.file.consume(length);
    const { buffer } = this.file;
    const valueStart = keyStart + this.keyLength;
    this.key.wrap(buffer, keyStart, valueStart);
    this.value.wrap(buffer, valueStart, keyStart + length);
    return true;
  }

  packRecords(writables: Writable[], maxRecords: number): PackedRecords | undefined {
    return this.header.compression === 'NONE'
      ? packSequenceRecords([this.file], writables, maxRecords)
      : undefined;
  }

  override readValue(): DataInput {
    const { value, decodedValue } = this;
    if (this.header.compression === 'NONE') return value;
    this.decompressRange(value.buffer, value.position, value.limit, decodedValue);
    return value.wrap(decodedValue.bytes, 0, decodedValue.length);
  }

  getResumePoint(): [number, number] {
    return [this.file.getPos(), 0];
  }
}

interface SequenceBlockSection {
  offset: number;
  length: number;
  decodedBytes: ByteBuffer;
  input: DataInput;
}

/**
 * Reads SequenceFiles with BLOCK compression. A block has four sections: key lengths, keys, value lengths and
 * values.
 */
export class BlockFrameReader extends SequenceFrameReader {
  private readonly sections = Array.from({ length: 4 }, (): SequenceBlockSection => ({
    offset: 0,
    length: 0,
    decodedBytes: new ByteBuffer(),
    input: new DataInput(),
  }));
  private recordCount = 0;
  private consumedCount = 0;

  private locateSection(section: SequenceBlockSection): void {
    section.length = this.file.readVInt();
    section.offset = this.file.getPos();
    if (section.length < 0)
      throw createCorruptFileError(
        t('A section of a compressed block has the negative length {0}.', section.length),
      );
    if (section.length > this.file.available()) throw new EOFException();
    this.file.seek(section.offset + section.length);
  }

  private readNextBlock(): boolean {
    const { file, sections } = this;
    this.start = file.getPos();
    if (file.available() === 0) return false;
    try {
      file.readInt();
      this.checkSyncMarker();
      if (this.start >= this.splitEnd) {
        this.nextSyncOffset = this.start;
        return false;
      }
      this.recordCount = file.readVInt();
      sections.slice(0, 2).forEach((section) => this.locateSection(section));
    } catch (error) {
      if (!(error instanceof EOFException)) throw error;
      // If a block is truncated before its value sections, Hadoop treats the truncation as the end of the
      // file.
      this.context.onDataDropped(this.start, 'truncated-block');
      return false;
    }
    if (this.recordCount <= 0)
      throw createCorruptFileError(
        t('A compressed block has the record count {0}, but the count must be positive.', this.recordCount),
      );
    sections.slice(2).forEach((section) => this.locateSection(section));
    this.end = file.getPos();
    this.consumedCount = 0;
    this.decompressSections();
    return true;
  }

  private decompressSections(): void {
    for (const { offset, length, decodedBytes, input } of this.sections) {
      this.file.seek(offset);
      this.decompressRange(this.file.readView(length), 0, length, decodedBytes);
      input.wrap(decodedBytes.bytes, 0, decodedBytes.length);
    }
  }

  private consumeRecord(): void {
    const [keyLengths, keys, valueLengths, values] = this.sections;
    const keyStart = keys.input.consume(keyLengths.input.readVInt());
    const valueStart = values.input.consume(valueLengths.input.readVInt());
    this.key.wrap(keys.input.buffer, keyStart, keys.input.position);
    this.value.wrap(values.input.buffer, valueStart, values.input.position);
  }

  readNextKey(): boolean {
    if (this.consumedCount === this.recordCount && !this.readNextBlock()) return false;
    this.consumeRecord();
    this.consumedCount++;
    return true;
  }

  packRecords(writables: Writable[], maxRecords: number): PackedRecords | undefined {
    const packCount = Math.min(maxRecords, this.recordCount - this.consumedCount);
    const inputs = this.sections.map(({ input }) => input);
    const packed = packCount > 0 ? packSequenceRecords(inputs, writables, packCount) : undefined;
    this.consumedCount += packed?.count ?? 0;
    return packed;
  }

  getResumePoint(): [number, number] {
    return this.consumedCount === this.recordCount
      ? [this.file.getPos(), 0]
      : [this.start, this.consumedCount];
  }
}
