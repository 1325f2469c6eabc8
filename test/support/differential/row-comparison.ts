import { isDeepStrictEqual } from 'node:util';
import type { Job } from '../../../src/common/data/job';
import { getFieldStart, type PackedRecords } from '../../../src/common/data/records';
import type { SplitInfo } from '../../../src/common/data/splits';
import { toFailure } from '../../../src/common/errors';
import type { Failure } from '../../../src/common/failure';
import { readRecordBatches, readSplits } from '../../../src/features/scan/read-records';
import { countSplit } from '../../../src/features/scan/split-reader';
import { BuiltinRuntime } from '../../../src/runtimes/builtin/builtin-runtime';
import type { PlannedJob } from '../../../src/runtimes/contract/runtime';
import type { RowOracleResult } from '../rows';

type TaggedJsonValue = null | boolean | string | TaggedJsonValue[] | { [key: string]: TaggedJsonValue };

const SUB_SPLIT_COUNT = 7;
const MIN_ROWS_FOR_SUB_SPLITS = 500;
const JSON_TOKEN_PATTERN = /"((?:[^"\\]|\\.)*)"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/g;

/**
 * Parses `json` without loss of precision. A number becomes a string with the prefix `n`. A string or field
 * name gets the prefix `s`, which also preserves the order of integer-like field names.
 */
const parseTaggedJson = (json: string): TaggedJsonValue =>
  JSON.parse(
    json.replace(JSON_TOKEN_PATTERN, (token, text) => (text === undefined ? `"n${token}"` : `"s${text}"`)),
  );

const isNumber = (value: TaggedJsonValue): value is string => typeof value === 'string' && value[0] === 'n';
const parseJsonNumber = (number: string) => Number(number.slice(1));
const trimTrailingZeros = (number: string) => (number.includes('.') ? number.replace(/\.?0+$/, '') : number);

function isSameMap(actual: TaggedJsonValue, expected: TaggedJsonValue) {
  if (typeof actual !== 'object' || !actual || Array.isArray(actual) !== Array.isArray(expected))
    return false;
  const [actualEntries, expectedEntries] = [actual, expected].map((map) =>
    Array.isArray(map) ? map : Object.entries(map!),
  );
  return (
    actualEntries.length === expectedEntries.length &&
    expectedEntries.every((expectedEntry) =>
      actualEntries.some((actualEntry) => isSameValue(actualEntry, expectedEntry)),
    )
  );
}

function isSameValue(actual: TaggedJsonValue, expected: TaggedJsonValue): boolean {
  if (isNumber(expected))
    return isNumber(actual) && trimTrailingZeros(actual) === trimTrailingZeros(expected);
  if (typeof expected !== 'object' || !expected) return actual === expected;
  if ('s#map' in expected) return isSameMap(actual, expected['s#map']);
  if ('s#real' in expected)
    return (
      isNumber(actual) &&
      (expected['s#real'] as string[]).some((candidate) =>
        Object.is(parseJsonNumber(actual), parseJsonNumber(candidate)),
      )
    );
  if (typeof actual !== 'object' || !actual || Array.isArray(actual) !== Array.isArray(expected))
    return false;
  const values = Object.values(actual);
  return (
    isDeepStrictEqual(Object.keys(actual), Object.keys(expected)) &&
    Object.values(expected).every((value, index) => isSameValue(values[index], value))
  );
}

/**
 * Returns a description of the first difference between the engine's row and the Java oracle's, or undefined.
 */
export function compareRow(actualJson: string, expectedJson: string) {
  if (actualJson === expectedJson) return undefined;
  let actual: TaggedJsonValue;
  try {
    actual = parseTaggedJson(actualJson);
  } catch {
    return `the row is not valid JSON: ${actualJson}`;
  }
  let expected = parseTaggedJson(expectedJson);
  if (isSameValue(actual, expected)) return undefined;
  let fieldPath = '';
  while (actual && expected && typeof actual === 'object' && typeof expected === 'object') {
    const [actualFields, expectedFields] = [actual, expected] as Record<string, TaggedJsonValue>[];
    if (!isDeepStrictEqual(Object.keys(actualFields), Object.keys(expectedFields))) break;
    const key = Object.keys(expectedFields).find(
      (name) => !isSameValue(actualFields[name], expectedFields[name]),
    );
    if (key === undefined) break;
    fieldPath += `/${key.replace(/^s/, '')}`;
    [actual, expected] = [actualFields[key], expectedFields[key]];
  }
  return `${fieldPath} is ${JSON.stringify(actual)}, expected ${JSON.stringify(expected)}`;
}

export interface EngineRowResult {
  plannedJob?: PlannedJob;
  splits: SplitInfo[];
  /** The JSON of each row, decoded as Latin-1: one character per byte. */
  rows: string[];
  counts: number[];
  failure?: Failure;
}

const isAvro = ({ format }: Job) => format.startsWith('Avro');

function decodeRows({ count, bytes, fieldEnds }: PackedRecords, job: Job) {
  const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return Array.from({ length: count }, (_, index) => {
    const fieldIndex = 2 * index + (isAvro(job) ? 0 : 1);
    return text.toString('latin1', getFieldStart(fieldEnds, fieldIndex), fieldEnds[fieldIndex]);
  });
}

/** Reads the rows of `job` with the engine, up to the first failure. */
export async function readEngineRows(runtime: BuiltinRuntime, job: Job) {
  const result: EngineRowResult = { splits: [], rows: [], counts: [] };
  try {
    const plannedJob = await runtime.planJob(job);
    const { plan } = plannedJob;
    result.plannedJob = plannedJob;
    result.splits = await plannedJob.getSplits(0, plan.splitCount);
    result.counts = result.splits.map(() => 0);
    for await (const records of readRecordBatches(plannedJob, {}, 'text')) {
      const { split, count } = records;
      result.rows.push(...decodeRows(records, job));
      result.counts[split] += count;
    }
  } catch (error) {
    result.failure = toFailure(error);
  }
  return result;
}

/**
 * Returns a description of the first split whose `countSplit()` result differs from the rows that were read,
 * or undefined.
 */
export async function findCountDifference({ counts, failure, plannedJob }: EngineRowResult) {
  for (let split = 0; split < counts.length && split <= (failure?.split ?? Infinity); split++) {
    const countResult = await countSplit(plannedJob!, split);
    const hasFailed = failure?.split === split;
    if (countResult.recordCount !== counts[split] || Boolean(countResult.failure) !== hasFailed)
      return `countSplit() returned ${JSON.stringify(countResult)} for split ${split}, but reading produced ${counts[split]} records and ${hasFailed ? failure.message : 'no error'}`;
  }
  return undefined;
}

/**
 * Checks that sub-splits return the same rows as their splits. The pool's sub-splits start inside row groups
 * and stripes.
 */
async function compareSubSplits(job: Job, { plannedJob, splits, rows, failure }: EngineRowResult) {
  if (failure || isAvro(job) || rows.length < MIN_ROWS_FOR_SUB_SPLITS) return undefined;
  const subSplits = splits.flatMap(({ parts: [{ path, start, length }] }, split) => {
    const getBoundary = (index: number) => start + Math.floor((length * index) / SUB_SPLIT_COUNT);
    return Array.from({ length: SUB_SPLIT_COUNT }, (_, index) => ({
      split,
      part: {
        path,
        start: getBoundary(index),
        length: getBoundary(index + 1) - getBoundary(index),
        of: { start, length },
      },
    }));
  });
  const opener = {
    openReader: (subSplitIndex: number) =>
      plannedJob!.openReader(subSplits[subSplitIndex].split, [subSplits[subSplitIndex].part]),
  };
  const subSplitRows: string[] = [];
  for await (const records of readSplits(opener, [0, subSplits.length], {}, 'text'))
    subSplitRows.push(...decodeRows(records, job));
  return isDeepStrictEqual(subSplitRows, rows)
    ? undefined
    : `the ${subSplitRows.length} rows of the sub-splits differ from the ${rows.length} rows of the undivided splits`;
}

/**
 * Returns a description of the first difference between the engine and the Java InputFormat on `job`, or
 * undefined.
 */
export async function compareRowsWithJava(javaResult: RowOracleResult, job: Job) {
  const runtime = new BuiltinRuntime();
  try {
    const engineResult = await readEngineRows(runtime, job);
    return (
      describeDifference(javaResult, engineResult, job) ??
      (await findCountDifference(engineResult)) ??
      (await compareSubSplits(job, engineResult))
    );
  } finally {
    runtime.dispose();
  }
}

function describeDifference(javaResult: RowOracleResult, engineResult: EngineRowResult, { format }: Job) {
  // Java's ORC reader treats a batch that contains only 0.0 and -0.0 as one repeated value.
  const normalizeRow = (row: string) =>
    format.endsWith('OrcInputFormat') ? row.replace(/-(0\.0)(?!\d)/g, '$1') : row;
  if (engineResult.failure && !engineResult.failure.remedy)
    return `the engine's failure has no remedy: ${engineResult.failure.message}`;
  if (
    Boolean(javaResult.error) !== Boolean(engineResult.failure) ||
    javaResult.rows.length !== engineResult.rows.length
  )
    return `Java: ${javaResult.error ?? 'no error'} after ${javaResult.rows.length} rows; engine: ${engineResult.failure?.message ?? 'no error'} after ${engineResult.rows.length} rows`;
  for (const [index, row] of javaResult.rows.entries()) {
    const difference = compareRow(normalizeRow(engineResult.rows[index]), normalizeRow(row));
    if (difference) return `row ${index}: ${difference}`;
  }
  // A job that fails before its first record may fail during planning in one implementation, and in a task in
  // the other.
  if (javaResult.error && javaResult.rows.length === 0) return undefined;
  const splits = engineResult.splits.map(({ parts: [{ path, start, length }] }, index) => ({
    count: engineResult.counts[index],
    part: [path, start, length],
  }));
  return isDeepStrictEqual(splits, javaResult.splits)
    ? undefined
    : `the splits are ${JSON.stringify(splits)}, expected ${JSON.stringify(javaResult.splits)}`;
}
