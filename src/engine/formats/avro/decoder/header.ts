import { createCorruptionError, createWrongFormatError, runParser } from '../../../rows/errors/corruption';
import type { RangeReadGenerator } from '../../../rows/ranges';
import { MAX_FOOTER_BYTES } from '../../../validation/limits';
import { AvroInput } from './input';
import { AVRO_MAGIC } from './magic';
import { type AvroType, parseSchema } from './schema';

export const SYNC_BYTES = 16;
const INITIAL_READ_BYTES = 8192;

export interface AvroHeader {
  metadata: Map<string, Buffer>;
  type: AvroType;
  codec: string;
  sync: Buffer;
  /** The offset of the first block, just after the header. */
  end: number;
}

function parseHeader(bytes: Buffer): AvroHeader {
  const input = new AvroInput().wrap(bytes);
  input.consume(AVRO_MAGIC.length);
  const metadata = new Map<string, Buffer>();
  for (
    let remainingItems = input.readBlockItemCount();
    remainingItems > 0;
    remainingItems = remainingItems - 1 || input.readBlockItemCount()
  )
    metadata.set((input.readBytes() as Buffer).toString(), input.readBytes() as Buffer);
  const sync = bytes.subarray(input.consume(SYNC_BYTES), input.position);
  const schema = runParser('the schema', 0, (): unknown => JSON.parse(String(metadata.get('avro.schema'))));
  return {
    metadata,
    type: parseSchema(schema),
    codec: metadata.get('avro.codec')?.toString() ?? 'null',
    sync,
    end: input.position,
  };
}

export function* readAvroHeader(): RangeReadGenerator<AvroHeader> {
  for (let requestedBytes = INITIAL_READ_BYTES; ; requestedBytes *= 4) {
    const bytes = yield [0, requestedBytes];
    if (bytes.toString('latin1', 0, AVRO_MAGIC.length) !== AVRO_MAGIC)
      throw createWrongFormatError('Avro', 'IOException: Not an Avro data file');
    try {
      return parseHeader(bytes);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      if (bytes.length < requestedBytes || requestedBytes >= MAX_FOOTER_BYTES)
        throw createCorruptionError(`the Avro header does not end within the first ${bytes.length} bytes`, 0);
    }
  }
}
