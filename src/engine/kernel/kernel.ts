import { kernel } from '#wasm';

type PackLinesFunction = (
  from: number,
  ends: number,
  count: number,
  delimiterLength: number,
  offset: number,
  separator: number,
  out: number,
  outEnds: number,
) => number;

interface KernelExports {
  indexLines(from: number, to: number, out: number): number;
  countLines(from: number, to: number, out: number): number;
  indexDelimiters(from: number, to: number, out: number, delimiter: number, length: number): number;
  packLines: PackLinesFunction;
  serializeLines: PackLinesFunction;
  findLiteral(from: number, to: number, literal: number, length: number): number;
  scanByteFlags(from: number, to: number): number;
  hasControlBytes(from: number, to: number): number;
  hasLineWithoutByte(from: number, to: number, byte: number): number;
  findCandidateFlags(from: number, to: number): number;
  checkLine(from: number, to: number, checks: number, separator: number, separatorCount: number): number;
  checkLines(
    from: number,
    ends: number,
    count: number,
    delimiterLength: number,
    checks: number,
    separator: number,
    separatorCount: number,
    out: number,
  ): number;
  escapeRange(from: number, to: number, out: number, isJson: boolean): number;
  needsQuotes(from: number, to: number): number;
  encodeRecords(
    fieldAddresses: number,
    count: number,
    out: number,
    outEnd: number,
    prefixAddress: number,
    separatorAddress: number,
    suffixAddress: number,
    usesQuotes: boolean,
  ): number;
  encodeRows(
    fieldAddresses: number,
    count: number,
    out: number,
    outEnd: number,
    prefixAddress: number,
    separatorAddress: number,
    suffixAddress: number,
  ): number;
  frameRecords(fieldAddresses: number, count: number, out: number, outEnd: number, maxBytes: number): number;
  packSequenceRecords(
    isBlockCompressed: boolean,
    maxRecords: number,
    keyWidth: number,
    valueWidth: number,
    out: number,
    outEnds: number,
  ): number;
  profileText(from: number, to: number, log: number, logEnd: number): number;
  inflateShortStream(from: number, to: number, out: number, outEnd: number): number;
  hasLoneCr(from: number, to: number): number;
  decodeLz4(from: number, to: number, out: number, outEnd: number): number;
  decodeSnappy(from: number, to: number, out: number, outEnd: number): number;
  decodeLzo(from: number, to: number, out: number, outEnd: number): number;
}

export interface Kernel {
  exports: KernelExports;
  memory: Buffer<ArrayBuffer>;
}

/** The number of bytes that the kernel may read or write past the end of any range. */
export const KERNEL_PADDING_BYTES = 256;
const WASM_PAGE_BYTES = 65536;

let kernelModule: WebAssembly.Module | undefined;

export function compileWasmModule(base64: string): WebAssembly.Module {
  return new WebAssembly.Module(Buffer.from(base64, 'base64'));
}

/**
 * Creates an instance of kernel.as.ts with its own memory of at least `memoryBytes` bytes. The memory never
 * grows, so typed array views remain valid.
 */
export function createKernel(memoryBytes: number): Kernel {
  kernelModule ??= compileWasmModule(kernel);
  // The memory is allocated at its full size. Growing the memory would detach a buffer, after which V8 checks
  // every typed array access in the process.
  const memory = new WebAssembly.Memory({ initial: Math.ceil(memoryBytes / WASM_PAGE_BYTES) });
  const exports = new WebAssembly.Instance(kernelModule, { env: { memory } })
    .exports as unknown as KernelExports;
  return { exports, memory: Buffer.from(memory.buffer) };
}
