import { isDeepStrictEqual } from 'node:util';
import { crc32 } from 'node:zlib';
import type { Job } from '../../../src/common/data/job';
import { countSplit } from '../../../src/features/scan/split-reader';
import { BuiltinRuntime } from '../../../src/runtimes/builtin/builtin-runtime';
import type { HadoopResult } from '../hadoop';
import { readAllRecords } from '../jobs';

export const countRecords = ({ splits }: HadoopResult) =>
  splits.reduce((sum, { records }) => sum + records.length, 0);

/**
 * Returns a description of the first difference between the engine and Hadoop on `job`, or undefined.
 * `intactRecordCount` is passed for a file that is corrupt, not merely truncated, and is the number of
 * records before the corruption. After those records the engine may fail, even if Hadoop returns invalid
 * records or fails later.
 */
export async function compareWithHadoop(hadoopResult: HadoopResult, job: Job, intactRecordCount?: number) {
  const runtime = new BuiltinRuntime();
  const engineResult = await readAllRecords(runtime, job, { findings: false });
  if (engineResult.failure && !engineResult.failure.remedy)
    return `the engine's failure has no remedy: ${engineResult.failure.message}`;
  const stopsAtCorruption =
    engineResult.failure !== undefined &&
    intactRecordCount !== undefined &&
    engineResult.records.length >= intactRecordCount;
  if (
    Boolean(hadoopResult.error) !== Boolean(engineResult.failure) &&
    !(stopsAtCorruption && engineResult.records.length < countRecords(hadoopResult))
  )
    return `Hadoop: ${hadoopResult.error ?? 'no error'} after ${countRecords(hadoopResult)} records; engine: ${engineResult.failure?.message ?? 'no error'} after ${engineResult.records.length} records`;

  const expected = hadoopResult.splits.flatMap(({ records }, split) =>
    records.map((crc) => `${split} ${crc}`),
  );
  const actual = engineResult.records.map(({ split, line }) => `${split} ${crc32(line)}`);
  const comparedCount = stopsAtCorruption ? actual.length : Math.max(expected.length, actual.length);
  const mismatchIndex = Array.from({ length: comparedCount }).findIndex(
    (_, index) => expected[index] !== actual[index],
  );
  if (mismatchIndex >= 0)
    return `record ${mismatchIndex} (split and CRC) is ${actual[mismatchIndex]}, expected ${expected[mismatchIndex]}; record count is ${actual.length}, expected ${expected.length}; Hadoop error: ${hadoopResult.error}; engine error: ${engineResult.failure?.message}`;

  for (
    let split = 0;
    split < engineResult.splits.length && split <= (engineResult.failure?.split ?? Infinity);
    split++
  ) {
    const countResult = await countSplit(engineResult.plannedJob!, split);
    const readCount = engineResult.records.reduce((sum, record) => sum + Number(record.split === split), 0);
    if (
      countResult.recordCount !== readCount ||
      countResult.failure?.message !==
        (engineResult.failure?.split === split ? engineResult.failure.message : undefined)
    )
      return `countSplit() returned ${JSON.stringify(countResult)} for split ${split}, but ${readCount} records were read`;
  }
  if (hadoopResult.error) return undefined;
  const actualSplits = engineResult.splits.map(({ parts, hosts }) => ({
    parts: parts.map(({ path, start, length }) => [path, start, length]),
    hosts,
  }));
  const expectedSplits = hadoopResult.splits.map(({ parts, hosts }) => ({ parts, hosts }));
  return isDeepStrictEqual(actualSplits, expectedSplits)
    ? undefined
    : `the splits are ${JSON.stringify(actualSplits)}, expected ${JSON.stringify(expectedSplits)}`;
}
