// Decides when additional workers justify their startup cost.
import type { InputFile } from '../../../common/data/splits';
import { getCodec } from '../../../engine/codecs/registry';

/** The minimum elapsed or estimated remaining time at which workers of each kind are added. */
const SCALE_OUT_THRESHOLD_MS = { thread: 400, process: 2500 };
const POLL_INTERVAL_MS = 15;
/**
 * The input sizes above which a built-in reader scales out immediately: when skipping records, encoding
 * records, decompressing a file and decoding rows.
 */
const SCALE_OUT_THRESHOLD_BYTES = {
  skipping: 2 ** 29,
  encoding: 2 ** 28,
  compressed: 2 ** 21,
  rows: 2 ** 23,
};

interface WorkloadSize {
  totalBytes: number;
  files: InputFile[];
  encodesAllRecords: boolean;
  /** Whether the files have a row-based format, which is as slow to read as compressed data. */
  hasRows: boolean;
}

/**
 * Calls `addWorkers` once the input size exceeds `SCALE_OUT_THRESHOLD_BYTES` (threads only), or the elapsed
 * or estimated remaining time reaches `SCALE_OUT_THRESHOLD_MS`. Returns a function that cancels the polling.
 */
export function scheduleScaleOut(
  { totalBytes, files, encodesAllRecords, hasRows }: WorkloadSize,
  workerKind: keyof typeof SCALE_OUT_THRESHOLD_MS,
  getBytesRead: () => number,
  addWorkers: () => void,
): () => void {
  const isLargeCompressedFile = ({ path, length }: InputFile): boolean =>
    length > SCALE_OUT_THRESHOLD_BYTES.compressed && getCodec(path) !== undefined;
  const thresholdBytes = Math.min(
    encodesAllRecords ? SCALE_OUT_THRESHOLD_BYTES.encoding : SCALE_OUT_THRESHOLD_BYTES.skipping,
    hasRows ? SCALE_OUT_THRESHOLD_BYTES.rows : Infinity,
  );
  const isLarge = totalBytes > thresholdBytes || files.some(isLargeCompressedFile);
  if (isLarge && workerKind === 'thread') {
    addWorkers();
    return () => undefined;
  }
  const startTime = performance.now();
  let lastSample = { time: startTime, bytes: 0 };
  const timer = setInterval(() => {
    const [previous, current] = [lastSample, { time: performance.now(), bytes: getBytesRead() }];
    // Ignore the first interval, which JIT compilation makes too slow to predict the remaining time.
    const hasThroughputSample = previous.bytes > 0 && current.bytes > previous.bytes;
    const remainingMs = hasThroughputSample
      ? ((current.time - previous.time) * (totalBytes - current.bytes)) / (current.bytes - previous.bytes)
      : 0;
    if (current.bytes > previous.bytes) lastSample = current;
    if (Math.max(remainingMs, current.time - startTime) < SCALE_OUT_THRESHOLD_MS[workerKind]) return;
    clearInterval(timer);
    addWorkers();
  }, POLL_INTERVAL_MS);
  return () => clearInterval(timer);
}
