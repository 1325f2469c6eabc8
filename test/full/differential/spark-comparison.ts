// Compares the partitions and records of a DataFrame job with Spark's result.
import { isDeepStrictEqual } from 'node:util';
import type { Job } from '../../../src/common/data/job';
import { toFailure } from '../../../src/common/errors';
import { OPTION_PREFIX } from '../../../src/engine/conf/spark-keys';
import { splitReaderOptions } from '../../../src/features/codegen/dataframe-code';
import { formatValueAsJson } from '../../../src/features/export/encoders/value-json';
import { readRecordBatches } from '../../../src/features/scan/read-records';
import type { Runtime } from '../../../src/runtimes/contract/runtime';
import { withRuntime } from '../../support/jobs';
import { LINE_SOURCES } from './spark-contents';

type PartitionedFileTuple = [path: string, start: number, length: number];
/** A row that Spark returned. `content` is a line of text in hex, or the entire row as JSON. */
type SparkRowTuple = [path: string, start: number, partitionColumns: string, content: string];

export interface SparkReadResult {
  partitions: PartitionedFileTuple[][];
  columns: string[];
  rows: SparkRowTuple[];
  error?: string;
}

const getSourceName = ({ format }: Job) => format.slice(OPTION_PREFIX.length);

/**
 * Returns the request for `job` that the Spark oracle reads. The explicit schema avoids the Spark jobs that
 * would infer one.
 */
export function createSparkRequest(job: Job) {
  const source = getSourceName(job);
  const { options, properties: conf } = splitReaderOptions(job.conf);
  const schema = LINE_SOURCES.includes(source) ? 'id string' : 'id long, hash string';
  return { source, paths: job.paths, options, conf, ...(source !== 'text' && { schema }) };
}

/**
 * Normalizes `json` for comparison. Spark writes 1.0 for 1, and the oracle's timestamp format always includes
 * tenths of a second. Keys are lowercased, because hash table order decides the name of a partition column
 * whose directories differ in case.
 */
const normalizeJson = (json: string) =>
  json.replace(/"(?:\\.|[^"])*":?|-?\d+\.[\deE+-]+/g, (token) => {
    if (token.endsWith(':')) return token.toLowerCase();
    return token.startsWith('"') ? token.replace(/(T\d\d:\d\d:\d\d)\.0"/, '$1"') : String(Number(token));
  });

function describeDifference(label: string, actual: unknown, expected: unknown) {
  if (isDeepStrictEqual(actual, expected)) return undefined;
  const [actualJson, expectedJson] = [actual, expected].map((value) => JSON.stringify(value));
  const excerptStart = Math.max(
    0,
    actualJson.split('').findIndex((char, index) => char !== expectedJson[index]) - 100,
  );
  return `${label}: the preview has ${actualJson.slice(excerptStart, excerptStart + 300)}, Spark has ${expectedJson.slice(excerptStart, excerptStart + 300)}`;
}

/**
 * Returns the text by which a record is compared. Spark's CSV and JSON parsers do not return the source line,
 * so those records are compared only by their count and partition columns.
 */
function formatComparableRecord(source: string, partitionColumns: string, content: Buffer) {
  if (!LINE_SOURCES.includes(source)) return normalizeJson(content.toString());
  return `${normalizeJson(partitionColumns)} ${source === 'text' ? content.toString('latin1') : ''}`;
}

async function readPreviewResult(runtime: Runtime, job: Job) {
  const plannedJob = await runtime.planJob(job);
  const { plan } = plannedJob;
  const partitions = (await plannedJob.getSplits(0, plan.splitCount)).map(({ parts }) =>
    parts.map(({ path, start, length }): PartitionedFileTuple => [path, start, length]),
  );
  const records = partitions.map((): string[] => []);
  for await (const { split, count, bytes, fieldEnds, structures } of readRecordBatches(
    plannedJob,
    {},
    'structured',
  ))
    for (let keyIndex = 0; keyIndex < 2 * count; keyIndex += 2) {
      const columns = structures?.[keyIndex];
      const value = bytes.subarray(fieldEnds[keyIndex] + 1, fieldEnds[keyIndex + 1]);
      records[split].push(
        formatComparableRecord(getSourceName(job), columns ? formatValueAsJson(columns) : '', value),
      );
    }
  return { partitions, records };
}

function compareRecords(
  sparkResult: SparkReadResult,
  job: Job,
  partitions: PartitionedFileTuple[][],
  actualRecords: string[][],
) {
  const source = getSourceName(job);
  const getPartitionedFileId = ([path, start]: PartitionedFileTuple | SparkRowTuple) => `${path}:${start}`;
  const [rowsByFileId, occurrencesByFileId] = [
    Map.groupBy(sparkResult.rows, getPartitionedFileId),
    Map.groupBy(partitions.flat(), getPartitionedFileId),
  ];
  const getFileRows = (partitionedFile: PartitionedFileTuple) => {
    const fileRows = rowsByFileId.get(getPartitionedFileId(partitionedFile)) ?? [];
    // A file under two input paths is read twice, so keep only the rows of one read.
    return fileRows.slice(
      0,
      fileRows.length / occurrencesByFileId.get(getPartitionedFileId(partitionedFile))!.length,
    );
  };
  // With `multiLine`, the preview has one record per file, while Spark returns the parsed rows. Only the
  // record count of each partition is checked.
  if (job.conf[`${OPTION_PREFIX}multiLine`]?.toLowerCase() === 'true') {
    const getLengths = (lists: unknown[][]) => lists.map(({ length }) => length);
    return describeDifference('multiLine record counts', getLengths(actualRecords), getLengths(partitions));
  }
  const expectedRecords = partitions.map((partitionedFiles) =>
    partitionedFiles
      .flatMap(getFileRows)
      .map(([, , columns, content]) =>
        formatComparableRecord(source, columns, Buffer.from(content, source === 'text' ? 'hex' : 'utf8')),
      ),
  );
  return describeDifference('records', actualRecords, expectedRecords);
}

/**
 * Returns the first difference between the preview of `job` and `sparkResult`, or undefined. Partitioned
 * files of equal length may be swapped, because Spark lists files in hash table order.
 */
export async function compareWithSparkResult(sparkResult: SparkReadResult, job: Job) {
  const result = await withRuntime(job, (runtime) => readPreviewResult(runtime, job)).catch(toFailure);
  if ('message' in result)
    return sparkResult.error !== undefined && result.remedy
      ? undefined
      : `the preview fails: ${JSON.stringify(result)}`;
  if (sparkResult.error !== undefined) return `only Spark fails: ${sparkResult.error}`;
  const actualPartitions = result.partitions;
  const listPartitionedFiles = (partitions: PartitionedFileTuple[][]) => partitions.flat().map(String).sort();
  const getFileLengths = (partitions: PartitionedFileTuple[][]) =>
    partitions.map((partition) => partition.map(([, , length]) => length));
  return (
    describeDifference(
      'partitioned files',
      listPartitionedFiles(actualPartitions),
      listPartitionedFiles(sparkResult.partitions),
    ) ??
    describeDifference('packing', getFileLengths(actualPartitions), getFileLengths(sparkResult.partitions)) ??
    compareRecords(sparkResult, job, actualPartitions, result.records)
  );
}
