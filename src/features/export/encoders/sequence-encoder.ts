// Writes an uncompressed SequenceFile.
import { getFieldBytes } from '../../../common/data/records';
import {
  SEQUENCE_FILE_MAGIC,
  SYNC_ESCAPE,
  SYNC_INTERVAL,
  SEQUENCE_FILE_VERSION,
} from '../../../engine/formats/sequence/layout';
import { DataOutput } from '../../../engine/io/data-output';
import { EncoderKernel } from '../../../engine/kernel/encoder-kernel';
import { Text } from '../../../engine/writables/text';
import type { ScannedRecordBatch } from '../../scan/read-records';

export function encodeSequenceHeader(classes: string[], sync: Uint8Array): Buffer {
  const out = new DataOutput();
  out.write(SEQUENCE_FILE_MAGIC);
  out.writeByte(SEQUENCE_FILE_VERSION);
  for (const name of classes) Text.writeString(out, name);
  out.writeBoolean(false);
  out.writeBoolean(false);
  out.writeInt(0);
  out.write(sync);
  return out.view();
}

/** Writes the records and sync markers that follow the SequenceFile header. */
export class SequenceWriter {
  private readonly kernel = new EncoderKernel();
  private readonly syncEntry = new DataOutput();
  private bytesSinceSync = 0;

  constructor(sync: Uint8Array) {
    this.syncEntry.writeInt(SYNC_ESCAPE);
    this.syncEntry.write(sync);
  }

  /**
   * Makes the next output start with a sync marker, because that output follows a part of the file that
   * another writer produced.
   */
  resume(): void {
    this.bytesSinceSync = SYNC_INTERVAL;
  }

  *write(records: ScannedRecordBatch): Generator<Buffer> {
    const { selected } = records;
    const recordCount = selected?.length ?? records.count;
    this.kernel.setRecords(records, selected);
    for (let position = 0; position < recordCount;) {
      if (this.bytesSinceSync >= SYNC_INTERVAL) {
        yield this.syncEntry.view();
        this.bytesSinceSync = 0;
      }
      const { bytes, count } = this.kernel.encodeFrames(
        position,
        recordCount,
        SYNC_INTERVAL - this.bytesSinceSync,
      );
      for (const chunk of count > 0
        ? [bytes]
        : encodeLargeRecord(records, selected?.[position] ?? position)) {
        this.bytesSinceSync += chunk.length;
        yield chunk;
      }
      position += count || 1;
    }
  }
}

/** Returns the length prefix, the key and the value as separate buffers, to avoid copying a large record. */
function encodeLargeRecord(records: ScannedRecordBatch, index: number): Buffer[] {
  const [key, value] = [getFieldBytes(records, 2 * index), getFieldBytes(records, 2 * index + 1)];
  const lengths = new DataOutput();
  lengths.writeInt(key.length + value.length);
  lengths.writeInt(key.length);
  return [lengths.view(), key, value];
}
