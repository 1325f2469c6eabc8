import { ByteBuffer } from '../io/byte-buffer';
import { compileCodec } from './binaries';

/**
 * The exports of XZ Embedded, as compiled by xz-decompress. That package's JavaScript wrapper is not used,
 * because the wrapper is asynchronous.
 */
interface XzEmbedded {
  memory: WebAssembly.Memory;
  create_context(): number;
  destroy_context(context: number): void;
  supply_input(context: number, length: number): void;
  get_next_output(context: number): number;
}

/** The indexes of the 32-bit fields in a decoder context. */
const [BUFFER_BYTES, INPUT, INPUT_POSITION, INPUT_LENGTH, OUTPUT, OUTPUT_LENGTH] = [0, 1, 2, 3, 4, 5];
const [XZ_OK, XZ_STREAM_END] = [0, 1];

let library: XzEmbedded | undefined;

/** Decodes one xz stream, and throws if it is malformed. */
export function decodeXz(input: Buffer, limit: number): Uint8Array {
  library ??= new WebAssembly.Instance(compileCodec('xz')).exports as unknown as XzEmbedded;
  const { memory } = library;
  const context = library.create_context();
  // The view is recreated on each access, because any library call may grow the memory and detach its buffer.
  const getContextFields = (): Uint32Array => new Uint32Array(memory.buffer, context, 6);
  const out = new ByteBuffer(limit);
  try {
    for (let offset = 0, status = XZ_OK; status !== XZ_STREAM_END;) {
      if (getContextFields()[INPUT_POSITION] === getContextFields()[INPUT_LENGTH]) {
        const chunk = input.subarray(offset, offset + getContextFields()[BUFFER_BYTES]);
        new Uint8Array(memory.buffer).set(chunk, getContextFields()[INPUT]);
        library.supply_input(context, chunk.length);
        offset += chunk.length;
      }
      status = library.get_next_output(context);
      if (status !== XZ_OK && status !== XZ_STREAM_END)
        throw new RangeError(`xz decoding failed with status ${status}`);
      out.append(
        new Uint8Array(memory.buffer),
        getContextFields()[OUTPUT],
        getContextFields()[OUTPUT_LENGTH],
      );
      getContextFields()[OUTPUT_LENGTH] = 0;
    }
    return out.view();
  } finally {
    library.destroy_context(context);
  }
}
