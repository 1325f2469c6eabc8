import {
  type RecordDigest,
  type DigestRequest,
  MAX_BUCKET_RECORD_BYTES,
  type DigestSelection,
} from '../../../common/data/digest';
import type { ReaderDiagnostic } from '../../../common/data/findings';
import type { SplitPart } from '../../../common/data/splits';
import type { RecordPacker } from '../records/record-packer';

const MAX_DIGEST_DIAGNOSTICS = 20;
const MAX_DIGITS = 15;
const PRIME_A = 0x9e3779b1;
const PRIME_B = 0x85ebca77;

function finalizeHash(hash: number): number {
  const firstRound = Math.imul(hash ^ (hash >>> 16), 0x7feb352d);
  const secondRound = Math.imul(firstRound ^ (firstRound >>> 15), 0x846ca68b);
  return secondRound ^ (secondRound >>> 16);
}

/** Writes two 32-bit hashes of `bytes[from, to)` to `output[outputIndex]` and `output[outputIndex + 1]`. */
function hashBytes(bytes: DataView, from: number, to: number, output: Int32Array, outputIndex: number): void {
  let a = to - from + 1;
  let b = ~a;
  for (let i = from; i < to;) {
    const word = i + 4 <= to ? bytes.getInt32(i, true) : bytes.getUint8(i);
    i += i + 4 <= to ? 4 : 1;
    a = Math.imul(a ^ word, PRIME_A);
    a ^= a >>> 15;
    b = Math.imul(((b << 13) | (b >>> 19)) + word, PRIME_B);
  }
  output[outputIndex] = finalizeHash(a);
  output[outputIndex + 1] = finalizeHash(b);
}

/**
 * Parses `bytes[from, to)` as a non-negative decimal integer. Returns -1 if the range is empty, is longer
 * than `MAX_DIGITS` or contains a non-digit.
 */
function parseInteger(bytes: Buffer, from: number, to: number): number {
  if (to === from || to - from > MAX_DIGITS) return -1;
  let result = 0;
  for (let offset = from; offset < to; offset++) {
    const digit = bytes[offset] - 48;
    if (digit < 0 || digit > 9) return -1;
    result = 10 * result + digit;
  }
  return result;
}

/** Builds the `RecordDigest` of one selection. */
export class RecordDigestBuilder {
  readonly digest: RecordDigest = {
    count: 0,
    sums: [0, 0, 0, 0, 0, 0],
    keyDeltas: { max: 0, sum: 0, hasConsecutiveKeys: false },
    splitCount: 0,
    signature: 0,
    bytesRead: 0,
  };
  private readonly hashes = new Int32Array(6);
  private readonly selectedBuckets: Set<number>;
  private parts: SplitPart[] = [];
  private previousKey = -1;
  /** The number of parts of the current split after the current part. Keys may restart once in each part. */
  private remainingPartCount = 0;

  constructor(
    { range, includeFileCounts }: DigestSelection,
    private readonly buckets: DigestRequest['buckets'],
  ) {
    this.selectedBuckets = new Set(buckets?.selectedIndexes);
    if (range) this.digest.splitParts = [];
    if (includeFileCounts) this.digest.files = {};
    if (buckets)
      Object.assign(this.digest, { buckets: new Array<number>(buckets.count).fill(0), bucketRecords: [] });
  }

  beginSplit(parts: SplitPart[]): void {
    const { digest } = this;
    this.parts = parts;
    this.previousKey = -1;
    this.remainingPartCount = parts.length - 1;
    digest.splitParts?.push(parts);
    digest.signature = parts.reduce(
      (sum, { start, length }) => finalizeHash(finalizeHash(sum + start) + length),
      finalizeHash(digest.signature + 1),
    );
    if (!digest.files) return;
    for (const { path } of parts) {
      digest.files[path] ??= { partCount: 0, recordCount: 0, bytesRead: 0 };
      digest.files[path].partCount++;
    }
  }

  endSplit(recordCount: number, bytesRead: number, diagnostics: ReaderDiagnostic[]): void {
    const { digest, parts } = this;
    digest.bytesRead += bytesRead;
    if (diagnostics.length > 0)
      digest.diagnostics = [...(digest.diagnostics ?? []), ...diagnostics].slice(0, MAX_DIGEST_DIAGNOSTICS);
    const fileCounts = parts.length === 1 ? digest.files?.[parts[0].path] : undefined;
    if (!fileCounts) return;
    fileCounts.recordCount += recordCount;
    fileCounts.bytesRead += bytesRead;
  }

  private addKey(key: number): void {
    const deltas = this.digest.keyDeltas!;
    const isRestart = key <= this.previousKey;
    if (key < 0 || (isRestart && this.remainingPartCount-- <= 0)) {
      this.digest.keyDeltas = undefined;
      return;
    }
    const isFirstInPart = isRestart || this.previousKey < 0;
    const delta = isFirstInPart ? key : key - this.previousKey;
    if (delta > deltas.max) deltas.max = delta;
    deltas.sum += delta;
    deltas.hasConsecutiveKeys ||= delta === 1 && !isFirstInPart;
    this.previousKey = key;
  }

  addRecords(
    { output, fieldEndOffsets, recordCount, hasOpaqueField }: RecordPacker,
    splitIndex: number,
    firstRecordIndex: number,
  ): void {
    const { hashes, digest, buckets } = this;
    const bytes = new DataView(output.bytes.buffer, output.bytes.byteOffset, output.bytes.length);
    for (
      let indexInBatch = 0, start = 0;
      indexInBatch < recordCount;
      start = fieldEndOffsets[2 * indexInBatch++ + 1] + 1
    ) {
      hashBytes(bytes, start, fieldEndOffsets[2 * indexInBatch], hashes, 0);
      hashBytes(
        bytes,
        fieldEndOffsets[2 * indexInBatch] + 1,
        fieldEndOffsets[2 * indexInBatch + 1],
        hashes,
        2,
      );
      hashes[4] = finalizeHash(Math.imul(hashes[0], PRIME_B) + hashes[2]);
      hashes[5] = finalizeHash(Math.imul(hashes[1], PRIME_A) + hashes[3]);
      for (let sumIndex = 0; sumIndex < 6; sumIndex++)
        digest.sums[sumIndex] = (digest.sums[sumIndex] + hashes[sumIndex]) | 0;
      if (digest.keyDeltas) this.addKey(parseInteger(output.bytes, start, fieldEndOffsets[2 * indexInBatch]));
      if (!buckets) continue;
      const hashIndex = buckets.hashSource === 'pair' ? 4 : 2;
      const bucketIndex = (hashes[hashIndex] >>> 0) % buckets.count;
      digest.buckets![bucketIndex] = (digest.buckets![bucketIndex] + (hashes[hashIndex + 1] | 1)) | 0;
      if (!this.selectedBuckets.has(bucketIndex) || digest.bucketRecords!.length >= buckets.maxRecordCount)
        continue;
      const getFieldPrefix = (from: number, to: number): string =>
        output.bytes.toString('latin1', from, Math.min(to, from + MAX_BUCKET_RECORD_BYTES));
      const [key, value] = [
        getFieldPrefix(start, fieldEndOffsets[2 * indexInBatch]),
        getFieldPrefix(fieldEndOffsets[2 * indexInBatch] + 1, fieldEndOffsets[2 * indexInBatch + 1]),
      ];
      digest.bucketRecords!.push({
        hash: `${hashes[hashIndex]}:${hashes[hashIndex + 1]}`,
        split: splitIndex,
        ordinal: firstRecordIndex + indexInBatch,
        globalIndex: digest.count + indexInBatch,
        key,
        value,
      });
    }
    if (hasOpaqueField) digest.hasOpaqueValues = true;
    digest.count += recordCount;
  }
}
