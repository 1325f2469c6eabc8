import type * as Zlib from 'node:zlib';
import type * as Pako from 'pako';
import { EMPTY_BUFFER } from '../io/byte-buffer';

const [Z_SYNC_FLUSH, Z_FINISH] = [2, 4] as const;
const [Z_OK, Z_STREAM_END, Z_BUF_ERROR] = [0, 1, -5];

export type DeflateWrapper = 'gzip' | 'zlib';

/** An incremental decompressor. Each `inflate()` call runs zlib's `inflate` once. */
export interface Inflater {
  consumedBytes: number;
  producedBytes: number;
  /** The error message, set when the data is found to be invalid. */
  error?: string;
  inflate(
    input: Uint8Array,
    from: number,
    to: number,
    out: Uint8Array,
    outOffset: number,
    length: number,
  ): void;
  /** Returns whether a complete member, including its checksum, has just ended. */
  isAtMemberEnd(): boolean;
  /** Resets the state to decode the next member. */
  reset(): void;
}

/**
 * An inflater based on pako. It runs at about a third of zlib's speed, but its state can be cloned, and it
 * retains the output that precedes an error.
 */
export class PortableInflater implements Inflater {
  consumedBytes = 0;
  producedBytes = 0;
  error?: string;
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded lazily to reduce startup time
  private readonly pako = require('pako') as typeof Pako;
  private readonly stream = new this.pako.ZStream();
  private hasEnded = false;

  constructor(private readonly wrapper: DeflateWrapper) {
    this.pako.zlibInflateInit2(this.stream, wrapper === 'gzip' ? 31 : 15);
  }

  inflate(
    input: Uint8Array,
    from: number,
    to: number,
    out: Uint8Array,
    outOffset: number,
    length: number,
  ): void {
    const { stream } = this;
    Object.assign(stream, {
      input,
      next_in: from,
      avail_in: to - from,
      output: out,
      next_out: outOffset,
      avail_out: length,
    });
    const status = this.pako.zlibInflate(stream, Z_SYNC_FLUSH);
    this.consumedBytes = to - from - stream.avail_in;
    this.producedBytes = length - stream.avail_out;
    this.hasEnded = status === Z_STREAM_END;
    if (status !== Z_OK && status !== Z_BUF_ERROR && !this.hasEnded)
      this.error = stream.msg || 'a preset dictionary is required';
  }

  isAtMemberEnd(): boolean {
    return this.hasEnded;
  }

  reset(): void {
    this.pako.zlibInflateReset(this.stream);
    this.hasEnded = false;
  }

  clone(): PortableInflater {
    const copy = new PortableInflater(this.wrapper);
    const state = structuredClone({ ...(this.stream.state as object), strm: undefined });
    Object.assign(copy.stream, this.stream, {
      input: EMPTY_BUFFER,
      output: EMPTY_BUFFER,
      state: Object.assign(copy.stream.state as object, state, { strm: copy.stream }),
    });
    copy.hasEnded = this.hasEnded;
    return copy;
  }
}

/**
 * The private handle that Node's `inflateSync` uses. Node has no public synchronous streaming API; minizlib
 * relies on the same handle.
 */
interface NodeInflate {
  _handle: {
    onerror(message: string): void;
    writeSync(
      flush: number,
      input: Uint8Array,
      from: number,
      inLength: number,
      out: Uint8Array,
      outOffset: number,
      outLength: number,
    ): void;
    reset(): void;
    close(): void;
  };
  _writeState: Uint32Array;
}

/** One invalid byte, followed by the text `ok` as a zlib stream. */
const PROBE_BYTES = Buffer.from('ff789ccbcf0600014b00db', 'hex');
let isHandleSupported: boolean | undefined;
const idleInflaters: Record<DeflateWrapper, NativeInflater | undefined> = {
  gzip: undefined,
  zlib: undefined,
};

/**
 * An inflater based on Node's zlib. A failed call reports no byte counts, so `PortableInflater` must then
 * decode the data again.
 */
export class NativeInflater implements Inflater {
  consumedBytes = 0;
  producedBytes = 0;
  error?: string;
  private readonly engine: NodeInflate;

  private constructor(private readonly wrapper: DeflateWrapper) {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded lazily to reduce startup time
    const zlib = require('node:zlib') as typeof Zlib;
    this.engine = (wrapper === 'gzip' ? zlib.createGunzip() : zlib.createInflate()) as unknown as NodeInflate;
    this.engine._handle.onerror = (message): void => {
      this.error = message;
    };
  }

  /**
   * Returns whether Node's private handle decodes data, counts bytes and reports errors as this class
   * expects.
   */
  private static probeHandle(): boolean {
    try {
      const inflater = new NativeInflater('zlib');
      const { _handle: handle, _writeState: state } = inflater.engine;
      const methods = ['writeSync', 'reset', 'close'] as const;
      if (!(state instanceof Uint32Array) || methods.some((name) => typeof handle[name] !== 'function'))
        return false;
      const out = Buffer.alloc(8);
      inflater.inflate(PROBE_BYTES, 1, PROBE_BYTES.length, out, 1, 7);
      const isOutputCorrect =
        out.toString('latin1', 1, 1 + inflater.producedBytes) === 'ok' &&
        inflater.consumedBytes === PROBE_BYTES.length - 1;
      const hasMemberEnded = inflater.isAtMemberEnd();
      inflater.reset();
      inflater.inflate(PROBE_BYTES, 0, PROBE_BYTES.length, out, 0, 8);
      handle.close();
      return isOutputCorrect && hasMemberEnded && inflater.error !== undefined;
    } catch {
      return false;
    }
  }

  /**
   * Returns an idle or new inflater, or undefined if this Node version's handle is incompatible. The Node
   * version cannot be pinned, because VS Code supplies the runtime.
   */
  static acquire(wrapper: DeflateWrapper): NativeInflater | undefined {
    isHandleSupported ??= NativeInflater.probeHandle();
    if (!isHandleSupported) return undefined;
    const inflater = idleInflaters[wrapper] ?? new NativeInflater(wrapper);
    idleInflaters[wrapper] = undefined;
    return inflater;
  }

  release(): void {
    if (this.error !== undefined || idleInflaters[this.wrapper]) return this.engine._handle.close();
    this.reset();
    idleInflaters[this.wrapper] = this;
  }

  /** If `isFinalInput` is true, input that ends inside a member is an error. */
  inflate(
    input: Uint8Array,
    from: number,
    to: number,
    out: Uint8Array,
    outOffset: number,
    length: number,
    isFinalInput = false,
  ): void {
    const { _handle: handle, _writeState: remainingCounts } = this.engine;
    handle.writeSync(isFinalInput ? Z_FINISH : Z_SYNC_FLUSH, input, from, to - from, out, outOffset, length);
    this.producedBytes = this.error === undefined ? length - remainingCounts[0] : 0;
    this.consumedBytes = this.error === undefined ? to - from - remainingCounts[1] : 0;
  }

  isAtMemberEnd(): boolean {
    this.inflate(EMPTY_BUFFER, 0, 0, new Uint8Array(1), 0, 1, true);
    return this.error === undefined;
  }

  reset(): void {
    this.engine._handle.reset();
  }
}
