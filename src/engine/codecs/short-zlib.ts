import { type ByteBuffer, copyBytes } from '../io/byte-buffer';
import { createKernel, type Kernel, KERNEL_PADDING_BYTES } from '../kernel/kernel';

/** Above this input size, Node's zlib is as fast as the kernel. */
const MAX_INPUT_BYTES = 512;
const MAX_OUTPUT_BYTES = 4096;
const INPUT_OFFSET = 16 * 1024;
const OUTPUT_OFFSET = INPUT_OFFSET + MAX_INPUT_BYTES + KERNEL_PADDING_BYTES;

let kernel: Kernel | undefined;

/**
 * Decodes a short zlib stream and appends the content to `out`. Returns false if the stream is too long or
 * malformed.
 */
export function tryInflateShortZlib(input: Buffer, from: number, to: number, out: ByteBuffer): boolean {
  if (to - from > MAX_INPUT_BYTES) return false;
  kernel ??= createKernel(OUTPUT_OFFSET + MAX_OUTPUT_BYTES + KERNEL_PADDING_BYTES);
  copyBytes(input, from, to - from, kernel.memory, INPUT_OFFSET);
  const length = kernel.exports.inflateShortStream(
    INPUT_OFFSET,
    INPUT_OFFSET + to - from,
    OUTPUT_OFFSET,
    OUTPUT_OFFSET + MAX_OUTPUT_BYTES,
  );
  if (length >= 0) out.append(kernel.memory, OUTPUT_OFFSET, length);
  return length >= 0;
}
