import { PbfReader } from 'pbf';
import { createCorruptionError } from '../../../rows/errors/corruption';

const [WIRE_TYPE_VARINT, WIRE_TYPE_DELIMITED] = [0, 2];

/** A Protocol Buffers message whose fields are decoded on demand, by field number. */
export class ProtobufMessage {
  /** Maps a field number to the bytes of each occurrence of the field, without the length prefix. */
  private readonly fields = new Map<number, Uint8Array[]>();

  constructor(bytes: Uint8Array = new Uint8Array()) {
    const reader = new PbfReader(bytes);
    try {
      while (reader.pos < bytes.length) {
        const key = reader.readVarint();
        const length = (key & 7) === WIRE_TYPE_DELIMITED ? reader.readVarint() : undefined;
        const start = reader.pos;
        if (length !== undefined) reader.pos += length;
        else if ((key & 7) === WIRE_TYPE_VARINT) reader.readVarint();
        else reader.skip(key);
        const occurrences = this.fields.get(key >> 3) ?? [];
        occurrences.push(bytes.subarray(start, reader.pos));
        this.fields.set(key >> 3, occurrences);
      }
    } catch {
      reader.pos = Infinity;
    }
    if (reader.pos > bytes.length)
      throw createCorruptionError('an ORC footer or row index is not a valid Protocol Buffers message');
  }

  getBytes(fieldNumber: number): Uint8Array | undefined {
    return this.fields.get(fieldNumber)?.at(-1);
  }

  getOccurrences(fieldNumber: number): Uint8Array[] {
    return this.fields.get(fieldNumber) ?? [];
  }

  /** Returns the unsigned varints of a field, which may be packed or unpacked. */
  getNumbers(fieldNumber: number): number[] {
    return this.getOccurrences(fieldNumber).flatMap((bytes) => {
      const numbers: number[] = [];
      try {
        for (const reader = new PbfReader(bytes); reader.pos < bytes.length;)
          numbers.push(reader.readVarint());
      } catch {
        throw createCorruptionError(
          `field ${fieldNumber} of an ORC footer or row index contains an invalid varint`,
        );
      }
      return numbers;
    });
  }

  getNumber(fieldNumber: number): number | undefined {
    return this.getNumbers(fieldNumber).at(-1);
  }

  getStrings(fieldNumber: number): string[] {
    return this.getOccurrences(fieldNumber).map((bytes) => Buffer.from(bytes).toString());
  }

  getString(fieldNumber: number): string | undefined {
    return this.getStrings(fieldNumber).at(-1);
  }

  getMessages(fieldNumber: number): ProtobufMessage[] {
    return this.getOccurrences(fieldNumber).map((bytes) => new ProtobufMessage(bytes));
  }

  getMessage(fieldNumber: number): ProtobufMessage | undefined {
    return this.getMessages(fieldNumber).at(-1);
  }
}
