import { getFieldStart, type PackedRecords } from '../../common/data/records';
import { createKernel, KERNEL_PADDING_BYTES } from './kernel';

/** The maximum input size of one `escapeChunk` call, in bytes. */
export const MAX_CHUNK_BYTES = 64 * 1024;
const WINDOW_BYTES = 384 * 1024;
const WINDOW_RECORDS = 8192;
const MAX_AFFIX_BYTES = 32 * 1024;
const OUTPUT_BYTES = 512 * 1024;

// The kernel's memory layout. text.as.ts also defines the first four addresses.
const SPECIAL_BYTES_ADDRESS = 16;
const LAST_CONTROL_ADDRESS = 80;
const CLASSES_ADDRESS = 256;
const ESCAPES_ADDRESS = 512;
const AFFIXES_ADDRESS = 4096;
const FIELD_OFFSETS_ADDRESS = AFFIXES_ADDRESS + 3 * MAX_AFFIX_BYTES;
const WINDOW_ADDRESS = FIELD_OFFSETS_ADDRESS + 12 * WINDOW_RECORDS;
const CHUNK_ADDRESS = WINDOW_ADDRESS + WINDOW_BYTES + KERNEL_PADDING_BYTES;
const OUTPUT_ADDRESS = CHUNK_ADDRESS + MAX_CHUNK_BYTES + KERNEL_PADDING_BYTES;

/**
 * The escaping and quoting rules of an output syntax. Each method is called for every byte value, as a
 * Latin-1 character. At most four bytes other than control bytes may require escaping or quoting.
 */
export interface ByteEncodingRules {
  /**
   * Returns the escape sequence that replaces `char`, if any. The sequence for 0xC2 is written for each C1
   * control character, followed by the character's two hex digits.
   */
  escapeChar(char: string): string | undefined;
  needsQuotes?(char: string): boolean;
  /** Returns whether the caller, not the kernel, must encode a field that starts with `char`. */
  needsFallback?(char: string): boolean;
}

/**
 * The kernel's output and the number of records that it contains. `bytes` is valid until the next kernel
 * call.
 */
export interface EncodedRecords {
  bytes: Buffer;
  count: number;
}

/** Encodes consecutive records in the kernel. The caller must encode any record at which the kernel stops. */
export class EncoderKernel {
  private readonly kernel = createKernel(OUTPUT_ADDRESS + OUTPUT_BYTES + KERNEL_PADDING_BYTES);
  private readonly fieldAddresses = new Int32Array(
    this.kernel.memory.buffer,
    FIELD_OFFSETS_ADDRESS,
    3 * WINDOW_RECORDS,
  );
  private records!: PackedRecords;
  private selectedIndexes?: number[];
  /** The range of record indexes that is loaded into kernel memory. */
  private windowStart = 0;
  private windowEnd = 0;
  private areTextsWithinLimit = true;

  constructor(private readonly rules?: ByteEncodingRules) {
    const { memory } = this.kernel;
    memory.fill(31, LAST_CONTROL_ADDRESS, LAST_CONTROL_ADDRESS + 16);
    let specialByteAddress = SPECIAL_BYTES_ADDRESS;
    for (let byte = 0; rules && byte < 256; byte++) {
      const char = String.fromCharCode(byte);
      const [escapeSequence = '', needsQuotes] = [rules.escapeChar(char), rules.needsQuotes?.(char)];
      memory[CLASSES_ADDRESS + byte] = (needsQuotes ? 1 : 0) | (rules.needsFallback?.(char) ? 2 : 0);
      memory[ESCAPES_ADDRESS + 8 * byte + 7] = memory.write(escapeSequence, ESCAPES_ADDRESS + 8 * byte);
      if (byte < 32 || !(escapeSequence || needsQuotes)) continue;
      memory.fill(byte, specialByteAddress, specialByteAddress + 16);
      specialByteAddress += 16;
    }
  }

  /**
   * Starts encoding `records`. In later calls, `start` and `end` are indexes into `selectedIndexes` if
   * defined, and otherwise into `records`.
   */
  setRecords(records: PackedRecords, selectedIndexes: number[] | undefined): void {
    this.records = records;
    this.selectedIndexes = selectedIndexes;
    this.windowStart = 0;
    this.windowEnd = 0;
  }

  /** Sets the text to write before each record's key, between its key and value, and after its value. */
  setRecordAffixes(texts: [string, string, string]): void {
    const { memory } = this.kernel;
    this.areTextsWithinLimit = texts.every(
      (text) => 3 * text.length < MAX_AFFIX_BYTES - KERNEL_PADDING_BYTES,
    );
    for (const [index, text] of this.areTextsWithinLimit ? texts.entries() : []) {
      const address = AFFIXES_ADDRESS + index * MAX_AFFIX_BYTES;
      memory.writeUInt32LE(memory.write(text, address + 4), address);
    }
  }

  /**
   * Loads records from index `start` up to `end` into kernel memory, and returns the number of those records
   * that are loaded.
   */
  private loadWindow(start: number, end: number): number {
    if (start < this.windowEnd) return Math.min(end, this.windowEnd) - start;
    const { fieldAddresses, selectedIndexes } = this;
    const { bytes, fieldEnds } = this.records;
    const baseOffset = getFieldStart(fieldEnds, 2 * (selectedIndexes?.[start] ?? start));
    const addressDelta = WINDOW_ADDRESS - baseOffset;
    const maxRecords = Math.min(WINDOW_RECORDS, end - start);
    let count = 0;
    for (; count < maxRecords; count++) {
      const keyIndex = 2 * (selectedIndexes === undefined ? start + count : selectedIndexes[start + count]);
      const lfOffset = fieldEnds[keyIndex + 1];
      if (lfOffset - baseOffset > WINDOW_BYTES) break;
      fieldAddresses[3 * count] = getFieldStart(fieldEnds, keyIndex) + addressDelta;
      fieldAddresses[3 * count + 1] = fieldEnds[keyIndex] + addressDelta;
      fieldAddresses[3 * count + 2] = lfOffset + addressDelta;
    }
    if (count > 0)
      bytes.copy(
        this.kernel.memory,
        WINDOW_ADDRESS,
        baseOffset,
        fieldAddresses[3 * count - 1] - addressDelta,
      );
    [this.windowStart, this.windowEnd] = [start, start + count];
    return count;
  }

  private getEncodedRecords(count: number): EncodedRecords {
    const { memory } = this.kernel;
    return { count, bytes: memory.subarray(OUTPUT_ADDRESS, OUTPUT_ADDRESS + memory.readUInt32LE(0)) };
  }

  /**
   * Encodes records from index `start` up to `end`. If `writesRowTwice` is true, each row is written as a
   * string for the key and as JSON for the value.
   */
  encodeRecords(start: number, end: number, writesRowTwice: boolean): EncodedRecords {
    const { exports } = this.kernel;
    const count = this.areTextsWithinLimit ? this.loadWindow(start, end) : 0;
    const fieldAddresses = FIELD_OFFSETS_ADDRESS + 12 * (start - this.windowStart);
    const outEnd = OUTPUT_ADDRESS + OUTPUT_BYTES;
    const [prefixAddress, separatorAddress, suffixAddress] = [
      AFFIXES_ADDRESS,
      AFFIXES_ADDRESS + MAX_AFFIX_BYTES,
      AFFIXES_ADDRESS + 2 * MAX_AFFIX_BYTES,
    ];
    if (writesRowTwice)
      return this.getEncodedRecords(
        exports.encodeRows(
          fieldAddresses,
          count,
          OUTPUT_ADDRESS,
          outEnd,
          prefixAddress,
          separatorAddress,
          suffixAddress,
        ),
      );
    const usesQuotes = this.rules?.needsQuotes !== undefined;
    return this.getEncodedRecords(
      exports.encodeRecords(
        fieldAddresses,
        count,
        OUTPUT_ADDRESS,
        outEnd,
        prefixAddress,
        separatorAddress,
        suffixAddress,
        usesQuotes,
      ),
    );
  }

  /** Frames serialized records for a SequenceFile, until at least `maxBytes` bytes are written. */
  encodeFrames(start: number, end: number, maxBytes: number): EncodedRecords {
    const count = this.loadWindow(start, end);
    const fieldAddresses = FIELD_OFFSETS_ADDRESS + 12 * (start - this.windowStart);
    return this.getEncodedRecords(
      this.kernel.exports.frameRecords(
        fieldAddresses,
        count,
        OUTPUT_ADDRESS,
        OUTPUT_ADDRESS + OUTPUT_BYTES,
        maxBytes,
      ),
    );
  }

  private loadChunk(chunk: Buffer): number {
    return CHUNK_ADDRESS + chunk.copy(this.kernel.memory, CHUNK_ADDRESS);
  }

  /**
   * Returns `chunk` with escapes applied. If `isJson` is true, only DEL and the C1 control characters are
   * escaped.
   */
  escapeChunk(chunk: Buffer, isJson: boolean): Buffer {
    return this.kernel.memory.subarray(
      OUTPUT_ADDRESS,
      this.kernel.exports.escapeRange(CHUNK_ADDRESS, this.loadChunk(chunk), OUTPUT_ADDRESS, isJson),
    );
  }

  needsQuotes(chunk: Buffer): boolean {
    return this.kernel.exports.needsQuotes(CHUNK_ADDRESS, this.loadChunk(chunk)) !== 0;
  }
}
