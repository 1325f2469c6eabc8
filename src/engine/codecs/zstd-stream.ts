import { t } from '@vscode/l10n';
import { createCorruptFileError } from '../../common/errors';
import { copyBytes } from '../io/byte-buffer';
import type { FSDataInputStream } from '../io/fs-data-input-stream';
import type { InputStream } from '../io/input-stream';
import { compileCodec } from './binaries';

/**
 * The C interface of libzstd, as compiled by zstddec. That package's JavaScript wrapper is not used, because
 * the wrapper is asynchronous and never terminates on corrupt data.
 */
interface Libzstd {
  memory: WebAssembly.Memory;
  malloc(size: number): number;
  free(pointer: number): void;
  ZSTD_createDCtx(): number;
  ZSTD_freeDCtx(context: number): void;
  ZSTD_decompressStream(context: number, output: number, input: number): number;
}

const BUFFER_BYTES = 128 * 1024;
/** ZSTD_inBuffer and ZSTD_outBuffer are each a pointer, a size and a position. */
const STRUCT_BYTES = 12;
const ERROR_MESSAGES = new Map([
  [10, 'unknown frame'],
  [16, 'window too large'],
  [22, 'checksum mismatch'],
  [32, 'a dictionary is required'],
]);

let library: Libzstd | undefined;

function loadLibrary(): Libzstd {
  const imports = { env: { emscripten_notify_memory_growth(): void {} } };
  library ??= new WebAssembly.Instance(compileCodec('zstd'), imports).exports as unknown as Libzstd;
  return library;
}

/** Decompresses concatenated zstd frames. */
export class ZstdStream implements InputStream {
  private readonly lib = loadLibrary();
  private readonly decoder = this.lib.ZSTD_createDCtx();
  private readonly structsPointer = this.lib.malloc(2 * STRUCT_BYTES + 2 * BUFFER_BYTES);
  private readonly inputPointer = this.structsPointer + 2 * STRUCT_BYTES;
  private readonly outputPointer = this.inputPointer + BUFFER_BYTES;
  private inputSize = 0;
  private inputPosition = 0;
  private isAtFrameEnd = false;
  private isClosed = false;

  constructor(private readonly file: FSDataInputStream) {}

  read(buffer: Uint8Array, offset: number, length: number): number {
    for (;;) {
      const previousPosition = this.inputPosition;
      const producedBytes =
        this.isAtFrameEnd && previousPosition === this.inputSize
          ? 0
          : this.decompressChunk(Math.min(length, BUFFER_BYTES));
      const heap = new Uint8Array(this.lib.memory.buffer);
      if (producedBytes > 0) {
        copyBytes(heap, this.outputPointer, producedBytes, buffer, offset);
        return producedBytes;
      }
      if (this.inputPosition < this.inputSize) continue;
      this.inputPosition = 0;
      this.inputSize = Math.max(0, this.file.read(heap, this.inputPointer, BUFFER_BYTES));
      if (this.inputSize > 0) continue;
      if (this.isAtFrameEnd) return -1;
      throw createCorruptFileError(t('The {0} data is truncated.', 'zstd'), { offset: this.file.getPos() });
    }
  }

  private decompressChunk(maxOutputBytes: number): number {
    // The WebAssembly memory may grow during `ZSTD_decompressStream`, so the view is recreated afterwards.
    const getStructFields = (): Uint32Array =>
      new Uint32Array(this.lib.memory.buffer, this.structsPointer, 6);
    getStructFields().set([
      this.inputPointer,
      this.inputSize,
      this.inputPosition,
      this.outputPointer,
      maxOutputBytes,
      0,
    ]);
    const status = this.lib.ZSTD_decompressStream(
      this.decoder,
      this.structsPointer + STRUCT_BYTES,
      this.structsPointer,
    );
    if (status < 0) {
      const offset = this.file.getPos() - this.inputSize + this.inputPosition;
      throw createCorruptFileError(
        t('The {0} data is corrupt: {1}.', 'zstd', ERROR_MESSAGES.get(-status) ?? `error ${-status}`),
        {
          offset,
        },
      );
    }
    this.isAtFrameEnd = status === 0;
    const structFields = getStructFields();
    this.inputPosition = structFields[2];
    return structFields[5];
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.lib.ZSTD_freeDCtx(this.decoder);
    this.lib.free(this.structsPointer);
    this.file.close();
  }
}
