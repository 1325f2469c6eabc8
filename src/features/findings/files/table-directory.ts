// Detects the directories of table formats, whose transaction log determines which files and rows are
// current.
import { t } from '@vscode/l10n';
import type { Finding } from '../../../common/data/findings';
import type { FileRangeReader } from '../../../common/data/inspection';
import type { Job } from '../../../common/data/job';
import { InputError } from '../../../common/errors';
import { toExactPattern } from '../../../engine/fs/input-paths';

export interface TableDirectory {
  formatName: string;
  path: string;
}

const UUID = String.raw`[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}`;
const PARTITION_DIRECTORIES = /(?:\/[^/=]+=[^/]*)+$/;

/** Hive pads a write id to seven digits. A date, as in `base_20260101`, has eight. */
const createAcidDirectoryPattern = (writeId: string): string =>
  String.raw`/(?:(?:delete_)?delta_${writeId}_${writeId}(?:_\d+)?|base_${writeId})(?:_v\d+)?`;
const ACID_DIRECTORY = createAcidDirectoryPattern(String.raw`0\d{6}`);
const ACID_BUCKET = String.raw`${createAcidDirectoryPattern(String.raw`\d{7,}`)}/bucket_\d{5,}(?:_\d+)?`;
const ICEBERG_METADATA = new RegExp(
  String.raw`/metadata/(?:v\d+|\d{5,}-${UUID})(?:\.gz)?\.metadata\.json(?:\.gz)?$`,
);

type TablePathPattern = [formatName: string, pattern: RegExp];

/**
 * Path patterns that identify a table format from the paths that a listing skips. Each pattern matches the
 * part of a path after the table's directory.
 */
const SKIPPED_PATH_PATTERNS: TablePathPattern[] = [
  ['Delta Lake', /\/_delta_log$/],
  ['Hudi', /\/\.hoodie$/],
  ['Iceberg', ICEBERG_METADATA],
  ['Hive ACID', new RegExp(`${ACID_DIRECTORY}$`)],
];
/** Path patterns that identify a table format from the listed input files. */
const LISTED_FILE_PATTERNS: TablePathPattern[] = [
  ['Iceberg', ICEBERG_METADATA],
  ['Hive ACID', new RegExp(`(?:${ACID_BUCKET}|${ACID_DIRECTORY}/[^/]+)$`)],
];
/** Path patterns that identify a table format from the data file names that Spark, Flink and Trino write. */
const DATA_FILE_PATTERNS: TablePathPattern[] = [
  ['Hudi', new RegExp(String.raw`(?:/[^/=]+=[^/]*)*/${UUID}-\d+_\d+-\d+-\d+_\d{14,17}\.(?:parquet|orc)$`)],
  [
    'Iceberg',
    new RegExp(
      String.raw`/data/(?:.+/)?(?:\d{5}-\d+|\d{8}_\d{6}_\d{5}_[a-z\d]{5})-${UUID}[^/]*\.(?:parquet|orc|avro)$`,
    ),
  ],
];
const MAX_CHECKED_FILE_NAMES = 100;
/**
 * A Delta log contains at least one of these files, because old commits are deleted only after a checkpoint.
 */
const DELTA_LOG_FILES = ['_last_checkpoint', '00000000000000000000.json'];
/**
 * Matches the random two-character directories in which Delta Lake stores data files when column mapping is
 * enabled.
 */
const RANDOM_PREFIX = /\/[A-Za-z\d]{2}$/;

function findTableByPathPattern(
  entries: { path: string }[],
  markers: TablePathPattern[],
): TableDirectory | undefined {
  for (const { path } of entries) {
    for (const [formatName, pattern] of markers) {
      const match = pattern.exec(path);
      if (match) return { formatName, path: path.slice(0, match.index) };
    }
  }
  return undefined;
}

/**
 * Detects a table directory from the entries of a listing. A single file, or a listing of only the table's
 * metadata files, does not count as a table.
 */
export function findTableDirectory({
  files,
  skippedFiles,
}: Record<'files' | 'skippedFiles', { path: string }[]>): TableDirectory | undefined {
  const hasTableData = files.length > 1 && !files.every(({ path }) => /\/metadata\/[^/]+$/.test(path));
  return (
    findTableByPathPattern(skippedFiles, SKIPPED_PATH_PATTERNS) ??
    (hasTableData ? findTableByPathPattern(files, LISTED_FILE_PATTERNS) : undefined)
  );
}

/**
 * Detects the table that contains `files` when the listing does not include its log, as for a single
 * partition. Returns undefined if the job's only input path is the file itself.
 */
export async function findEnclosingTable(
  { paths }: Job,
  files: { path: string }[],
  readBytes: FileRangeReader,
): Promise<TableDirectory | undefined> {
  const path = files.at(0)?.path;
  if (path === undefined || (paths.length === 1 && paths[0] === toExactPattern(path))) return undefined;
  const table = findTableByPathPattern(files.slice(0, MAX_CHECKED_FILE_NAMES), DATA_FILE_PATTERNS);
  if (table ?? !path.endsWith('.parquet')) return table;
  const directory = path.slice(0, path.lastIndexOf('/'));
  for (const root of new Set([
    directory.replace(PARTITION_DIRECTORIES, ''),
    directory.replace(RANDOM_PREFIX, '').replace(PARTITION_DIRECTORIES, ''),
  ])) {
    for (const name of DELTA_LOG_FILES) {
      const head = await readBytes(`${root}/_delta_log/${name}`, 0, 1).catch((error: unknown) => {
        // Ignore an `InputError`: on the JVM, reading a missing file throws, and the credentials may permit
        // reading only the partition.
        if (error instanceof InputError) return undefined;
        throw error;
      });
      if (head?.length) return { formatName: 'Delta Lake', path: root };
    }
  }
  return undefined;
}

export function createTableError({ formatName, path }: TableDirectory): InputError {
  return new InputError(
    t(
      'This directory is a table in {0} format, which the preview does not support. Its data files may contain rows that were removed or deleted from the table.',
      formatName,
    ),
    {
      path,
      remedy: t(
        'To preview the raw files, select their format in the panel, or pass --format ParquetInputFormat or --format OrcInputFormat. To include subdirectories, also set mapreduce.input.fileinputformat.input.dir.recursive=true.',
      ),
    },
  );
}

export function* checkTableDirectory({
  tableDirectory: table,
}: {
  tableDirectory?: TableDirectory;
}): Generator<Finding, void, void> {
  if (!table) return;
  const message = t(
    "The input is a table in {0} format, but the selected format ignores the table's metadata and reads the raw files. The records may include rows that were removed or deleted from the table.",
    table.formatName,
  );
  yield { id: 'table-directory', severity: 'warning', message, path: table.path };
}
