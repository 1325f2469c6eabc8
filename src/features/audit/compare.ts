import type { Counterexample, DisplayedRecord } from '../../common/data/audit';
import type { RecordDigest, BucketRecord, DigestSelection } from '../../common/data/digest';
import { type InputFile, sumFileLengths } from '../../common/data/splits';
import { getCodec, isSplittableName } from '../../engine/codecs/registry';
import { decodeText } from '../../engine/writables/text';
import type { PlannedJob } from '../../runtimes/contract/runtime';

const MAX_BUCKETS = 65_536;
const MAX_FETCHED_RECORDS = 20_000;

/**
 * The result of comparing two digests. `keys` means that only the keys differ, in a way that the
 * `KeyDeltaLimit` allows.
 */
export type DigestComparison = 'same' | 'keys' | 'different';

/**
 * The maximum delta between consecutive numeric keys of a split for which keys may differ between plans.
 * Undefined if keys must be equal.
 */
export type KeyDeltaLimit = number | undefined;

/**
 * Returns a rule that permits differing keys if they are positions in compressed data, or a counter that
 * restarts in each split.
 */
export function inferKeyDeltaLimit({ keyDeltas }: RecordDigest, files: InputFile[]): KeyDeltaLimit {
  if (!keyDeltas) return undefined;
  if (files.some(({ path }) => getCodec(path) && isSplittableName(path))) return Infinity;
  if (keyDeltas.max <= 1) return 1;
  // A line counter has gaps where lines are filtered out, but unlike a byte offset it stays below half the
  // input length.
  return keyDeltas.hasConsecutiveKeys && keyDeltas.sum <= sumFileLengths(files) / 2
    ? keyDeltas.max + 1
    : undefined;
}

const hasEqualSums = (a: RecordDigest, b: RecordDigest, sumIndex: number): boolean =>
  a.sums[sumIndex] === b.sums[sumIndex] && a.sums[sumIndex + 1] === b.sums[sumIndex + 1];

export const hasSameValues = (digest: RecordDigest, baseline: RecordDigest): boolean =>
  !digest.failure && digest.count === baseline.count && hasEqualSums(digest, baseline, 2);

export function compareDigests(
  digest: RecordDigest,
  baseline: RecordDigest,
  keyRule?: KeyDeltaLimit,
): DigestComparison {
  if (!hasSameValues(digest, baseline)) return 'different';
  if (hasEqualSums(digest, baseline, 4)) return 'same';
  return digest.keyDeltas && keyRule !== undefined && digest.keyDeltas.max <= keyRule ? 'keys' : 'different';
}

/** The baseline read with which the reads under other split plans are compared. */
export interface ReferenceRead {
  selection: DigestSelection;
  digest: RecordDigest;
  keyRule: KeyDeltaLimit;
}

export type RecordDifference = Omit<Counterexample, 'conf'>;

const indexByHash = (records: BucketRecord[]): Map<string, BucketRecord[]> =>
  Map.groupBy(records, ({ hash }) => hash);

/** Decodes a record whose `key` and `value` are Latin-1 strings, with one character for each byte. */
export function decodeDisplayedRecord({ key, value }: DisplayedRecord): DisplayedRecord {
  return { key: decodeText(Buffer.from(key, 'latin1')), value: decodeText(Buffer.from(value, 'latin1')) };
}

/**
 * Finds the hash buckets in which the two `selections` differ, and compares only the records of those
 * buckets. `isAmbiguous` is set if several expected records have the hash of the first mismatched record.
 */
async function findDifference(
  plannedJob: PlannedJob,
  selections: [DigestSelection, DigestSelection],
  recordCount: number,
  hashSource: 'pair' | 'value',
): Promise<RecordDifference & { isAmbiguous?: boolean }> {
  const count = Math.min(MAX_BUCKETS, Math.max(1, Math.floor(recordCount / 8)));
  const bucketDigests = await plannedJob.computeDigests({
    selections,
    buckets: { hashSource, count, selectedIndexes: [], maxRecordCount: 0 },
  });
  if (bucketDigests.some(({ failure }) => failure))
    return {
      lost: 0,
      duplicated: 0,
      unexpected: 0,
      failure: bucketDigests.find(({ failure }) => failure)!.failure,
    };
  const differingBuckets = bucketDigests[0].buckets!.flatMap((sum, bucket) =>
    sum === bucketDigests[1].buckets![bucket] ? [] : bucket,
  );
  const selectedIndexes = differingBuckets.slice(
    0,
    Math.max(1, Math.floor((MAX_FETCHED_RECORDS / 2 / recordCount) * count)),
  );
  const digests = await plannedJob.computeDigests({
    selections,
    buckets: { hashSource, count, selectedIndexes, maxRecordCount: MAX_FETCHED_RECORDS },
  });
  const [expected, actual] = digests.map(({ bucketRecords }) => indexByHash(bucketRecords ?? []));

  const mismatches: { kind: 'lost' | 'duplicated' | 'unexpected'; record: BucketRecord }[] = [];
  for (const [hash, group] of expected)
    for (const record of group.slice(actual.get(hash)?.length ?? 0))
      mismatches.push({ kind: 'lost', record });
  for (const [hash, group] of actual)
    for (const record of group.slice(expected.get(hash)?.length ?? 0))
      mismatches.push({ kind: expected.has(hash) ? 'duplicated' : 'unexpected', record });
  const countByKind = (kind: string): number =>
    mismatches.filter((mismatch) => mismatch.kind === kind).length;
  const isTruncated = digests.some(({ bucketRecords }) => bucketRecords?.length === MAX_FETCHED_RECORDS);
  const countDifference = bucketDigests[1].count - bucketDigests[0].count;
  const difference: RecordDifference = {
    lost: countByKind('lost'),
    duplicated: countByKind('duplicated'),
    unexpected: countByKind('unexpected'),
    partial: selectedIndexes.length < differingBuckets.length || isTruncated || undefined,
  };
  // A frequently repeated record can fill both `bucketRecords` lists before they differ, so fall back to the
  // difference of the total record counts.
  if (isTruncated || mismatches.length === 0)
    return {
      lost: Math.max(0, -countDifference),
      duplicated: Math.max(0, countDifference),
      unexpected: 0,
      partial: true,
    };

  const { kind, record } = mismatches.reduce((first, other) =>
    other.record.globalIndex < first.record.globalIndex ? other : first,
  );
  const { split, ordinal, globalIndex } = record;
  const replacement =
    kind === 'lost' &&
    mismatches.find((other) => other.kind === 'unexpected' && other.record.globalIndex === globalIndex);
  // All earlier records match, so a lost record has the same `globalIndex` in both reads.
  return {
    ...difference,
    guilty: {
      kind,
      ...decodeDisplayedRecord(record),
      instead: replacement ? decodeDisplayedRecord(replacement.record) : undefined,
    },
    place: kind === 'lost' ? { record: globalIndex } : { split, ordinal },
    isAmbiguous: (expected.get(record.hash)?.length ?? 0) > 1,
  };
}

const countMismatches = ({ lost, duplicated, unexpected }: RecordDifference): number =>
  lost + duplicated + unexpected;

/**
 * Returns how the records of the `actual` selection, whose digest is `digest`, differ from those of the
 * reference read.
 */
export async function computeRecordDifference(
  plannedJob: PlannedJob,
  { selection: expected, digest: baseline, keyRule }: ReferenceRead,
  actual: DigestSelection,
  digest: RecordDigest,
): Promise<RecordDifference> {
  const { failure } = digest;
  if (failure)
    return {
      lost: 0,
      duplicated: 0,
      unexpected: 0,
      failure,
      place: failure.split === undefined ? undefined : { split: failure.split, ordinal: failure.record ?? 0 },
    };
  const recordCount = Math.max(baseline.count, digest.count);
  const { isAmbiguous: _isAmbiguous, ...pairDifference } = await findDifference(
    plannedJob,
    [expected, actual],
    recordCount,
    'pair',
  );
  if (hasSameValues(digest, baseline)) return { ...pairDifference, onlyKeys: true };
  const isMinimal =
    !pairDifference.partial && countMismatches(pairDifference) === Math.abs(digest.count - baseline.count);
  if (isMinimal && (keyRule === undefined || pairDifference.unexpected === 0)) return pairDifference;
  // Split-dependent keys would make every pair a mismatch, so compare the values alone.
  const { isAmbiguous, ...valueDifference } = await findDifference(
    plannedJob,
    [expected, actual],
    recordCount,
    'value',
  );
  if (keyRule === undefined) {
    // If the keys contain the data and the values repeat, only the key-value pair identifies a record.
    const valueIdentifiesRecord = !isAmbiguous || baseline.keyDeltas !== undefined;
    const hasWrongKeys =
      !pairDifference.guilty || countMismatches(valueDifference) < countMismatches(pairDifference);
    return valueDifference.guilty && valueIdentifiesRecord && hasWrongKeys ? valueDifference : pairDifference;
  }
  return countMismatches(valueDifference) === countMismatches(pairDifference)
    ? { ...valueDifference, place: pairDifference.place }
    : valueDifference;
}
