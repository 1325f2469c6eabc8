// Findings about Avro, Parquet and ORC files.
import { t } from '@vscode/l10n';
import type { Finding, JavaIncompatibility, ReaderDiagnostic } from '../../common/data/findings';
import type { InputFile } from '../../common/data/splits';
import type { SchemaColumn } from '../../common/data/table';
import { parseColumns } from '../../common/formatting/columns';
import { findCommonDirectory, getBaseName, toRelativePath } from '../../common/formatting/paths';
import { formatCount, formatSize } from '../../common/formatting/sizes';
import { parseColumnList, PARTITION_COLUMNS_KEY } from '../../engine/conf/columns';
import {
  AVRO_IGNORE_WITHOUT_EXTENSION,
  COLUMNS_KEY,
  IGNORE_SUBDIRS,
  INPUT_DIR_RECURSIVE,
  READER_SCHEMA_KEYS,
} from '../../engine/conf/keys';
import { countSplits } from '../../engine/planners/split-size';
import { isRowFormat } from '../../engine/registry/formats';
import { getPlanner } from '../../engine/registry/planners';
import type { ReaderDiagnosticCollector } from '../scan/diagnostics';
import { createFileScope } from './affected-scope';
import type { FindingContext } from './context';

const MAX_LISTED_DIFFERENCES = 3;
const MAX_TYPE_LENGTH = 120;

interface InputFileSchema {
  path: string;
  columns: SchemaColumn[];
}

/** Returns whether `files` includes every non-empty input file. */
function includesAllFiles({ plan }: FindingContext, files: { path: string }[]): boolean {
  const paths = new Set(files.map(({ path }) => path));
  return plan.files.every(({ path, length }) => length === 0 || paths.has(path));
}

const hasInspectedAllFiles = (context: FindingContext): boolean =>
  includesAllFiles(
    context,
    context.inspectedFiles.map(({ file }) => file),
  );

/**
 * Returns the split size that applies to the file, or Infinity if the format is configured not to split
 * files.
 */
function getFileSplitSize({ plan, job }: FindingContext, { blockSize }: InputFile): number {
  const { dividesFiles, splitSize } = getPlanner(plan).explainPlan(plan, job.conf);
  const size =
    dividesFiles &&
    (getPlanner(plan).packsFiles ? splitSize : getPlanner(plan).getTargetSize?.(plan, job.conf)(blockSize));
  return size || Infinity;
}

function createEmptySplitsFinding({ plan }: FindingContext, count: number, isExactCount: boolean): Finding {
  const formattedCounts = [count, plan.splitCount].map(formatCount);
  const countMessage = isExactCount
    ? t('Splits without rows: {0} of {1}.', ...formattedCounts)
    : t('Splits without rows: at least {0} of {1}.', ...formattedCounts);
  const cause = t(
    'Each row group, stripe or block is read by exactly one split, so smaller splits only add empty tasks. Increase the split size, or write smaller row groups.',
  );
  return { id: 'splits-without-rows', severity: 'warning', message: `${countMessage} ${cause}` };
}

/** Reports the splits without rows, computed from the row group offsets in the file footers. */
export function* findEmptySplitsInFooters(context: FindingContext): Generator<Finding, void, void> {
  const { inspectedFiles, plan } = context;
  if (getPlanner(plan).packsFiles) return;
  const emptySplitCounts = inspectedFiles.map(({ file, table: { rowGroups = [] } }) => {
    const splitSize = getFileSplitSize(context, file);
    const splitCount = splitSize === Infinity ? 1 : countSplits(file.length, splitSize);
    const nonEmptyGroups = rowGroups.filter(({ rowCount }) => rowCount > 0);
    const owningSplits = new Set(
      nonEmptyGroups.map(({ ownershipOffset }) =>
        Math.min(splitCount - 1, Math.floor(ownershipOffset / splitSize)),
      ),
    );
    return {
      path: file.path,
      count: nonEmptyGroups.length > 0 ? splitCount - owningSplits.size : 0,
      hasRows: nonEmptyGroups.length > 0,
    };
  });
  const files = emptySplitCounts.filter(({ count }) => count > 0);
  const isExactCount =
    inspectedFiles.length === plan.files.length && emptySplitCounts.every(({ hasRows }) => hasRows);
  const emptySplitCount = files.reduce((sum, { count }) => sum + count, 0);
  if (emptySplitCount > 0)
    yield {
      ...createEmptySplitsFinding(context, emptySplitCount, isExactCount),
      ...createFileScope(files, isExactCount),
    };
}

/**
 * Reports the splits in which readers found no rows, unless the footers have already produced that finding.
 */
export function* findObservedEmptySplits(
  context: FindingContext,
  diagnostics: ReaderDiagnosticCollector,
): Generator<Finding, void, void> {
  const { plan, job } = context;
  const splitsFiles = isRowFormat(job.format) && getPlanner(plan).explainPlan(plan, job.conf).dividesFiles;
  if (
    splitsFiles &&
    diagnostics.hasRecords &&
    diagnostics.emptySplits.size > 0 &&
    findEmptySplitsInFooters(context).next().done
  )
    yield createEmptySplitsFinding(context, diagnostics.emptySplits.size, false);
}

export function* findOversizedRowGroup(context: FindingContext): Generator<Finding, void, void> {
  const oversizedGroups = context.inspectedFiles.flatMap(({ file, table }) => {
    const size = getFileSplitSize(context, file);
    const oversizedGroup = table.rowGroups?.find(
      ({ length }) => length > 1.5 * size && length > Math.min(file.length / 2, 2 * file.blockSize),
    );
    return oversizedGroup
      ? { path: file.path, offset: oversizedGroup.start, splitSize: size, rowGroup: oversizedGroup }
      : [];
  });
  if (oversizedGroups.length === 0) return;
  const [{ path, offset, splitSize, rowGroup }] = oversizedGroups;
  const message = t(
    'A row group or stripe in {0} is {1}, which exceeds the split size of {2}, so a single task reads all of its {3} rows. No configuration can split it; rewrite the file with smaller row groups or stripes.',
    getBaseName(path),
    formatSize(rowGroup.length),
    formatSize(splitSize),
    formatCount(rowGroup.rowCount),
  );
  yield {
    id: 'huge-row-group',
    severity: 'warning',
    message,
    offset,
    ...createFileScope(oversizedGroups, hasInspectedAllFiles(context)),
  };
}

function describeSchemaDifferences(
  [first, second]: InputFileSchema[],
  [firstName, secondName]: string[],
): string[] {
  const [firstTypes, secondTypes] = [first, second].map(
    ({ columns }) => new Map(columns.map(({ name, type }) => [name, type])),
  );
  const truncateType = (type: string): string =>
    type.length > MAX_TYPE_LENGTH ? `${type.slice(0, MAX_TYPE_LENGTH)}…` : type;
  return [...new Set([...firstTypes.keys(), ...secondTypes.keys()])].flatMap((name) => {
    const [firstType, secondType] = [firstTypes.get(name), secondTypes.get(name)];
    if (firstType === secondType) return [];
    if (firstType === undefined || secondType === undefined)
      return t('only {0} has column {1}', firstType ? firstName : secondName, name);
    return t(
      'column {0} is {1} in the first file and {2} in the second',
      name,
      truncateType(firstType),
      truncateType(secondType),
    );
  });
}

/** Returns the schemas of the inspected files, and the schemas that readers have reported. */
function collectSchemas(
  { inspectedFiles, conf }: FindingContext,
  diagnostics: ReaderDiagnostic[],
): InputFileSchema[] {
  // If a reader schema is configured, the job does not receive the files' writer schemas.
  const applicableFiles = READER_SCHEMA_KEYS.some((key) => conf.getRaw(key)) ? [] : inspectedFiles;
  return [
    ...applicableFiles.map(({ file, table }) => ({ path: file.path, columns: table.columns })),
    ...diagnostics.filter((diagnostic) => diagnostic.kind === 'schema'),
  ];
}

export function* checkSchemaMismatch(
  context: FindingContext,
  diagnostics: ReaderDiagnostic[],
): Generator<Finding, void, void> {
  const schemas = collectSchemas(context, diagnostics);
  if (schemas.length < 2) return;
  const [first] = schemas;
  const getSchemaSignature = ({ columns }: InputFileSchema): string =>
    JSON.stringify(columns.map(({ name, type }) => [name, type]));
  const firstSignature = getSchemaSignature(first);
  const differingSchemas = schemas.filter((schema) => getSchemaSignature(schema) !== firstSignature);
  if (differingSchemas.length === 0) return;
  const [second] = differingSchemas;
  const names = [first, second].map(({ path }) =>
    toRelativePath(path, findCommonDirectory([first.path, second.path])),
  );
  const differences = describeSchemaDifferences([first, second], names);
  const listedDifferences = [
    ...differences.slice(0, MAX_LISTED_DIFFERENCES),
    ...(differences.length > MAX_LISTED_DIFFERENCES ? ['…'] : []),
  ];
  const effect = context.family.describeSchemaMismatch();
  const message = t(
    '{0} and {1} have different schemas: {2}.',
    ...names,
    listedDifferences.join('; ') || t('the columns are in a different order'),
  );
  yield {
    id: 'schemas-differ',
    severity: 'warning',
    message: `${message} ${effect}`,
    ...createFileScope(differingSchemas, includesAllFiles(context, schemas)),
  };
}

export function* findUnknownColumns(
  context: FindingContext,
  diagnostics: ReaderDiagnostic[],
): Generator<Finding, void, void> {
  const schemas = collectSchemas(context, diagnostics);
  const knownColumns = new Set(
    [
      ...schemas.flatMap(({ columns }) => columns),
      ...parseColumnList(context.plan.addedConf?.[PARTITION_COLUMNS_KEY]),
    ].map(({ name }) => name),
  );
  const unknownColumns = parseColumns(context.conf.getRaw(COLUMNS_KEY) ?? '').filter(
    (name) => !knownColumns.has(name),
  );
  if (schemas.length === 0 || unknownColumns.length === 0) return;
  yield {
    id: 'unknown-column',
    severity: 'warning',
    message: t(
      'No inspected file contains these selected columns: {0}. Column names are case-sensitive.',
      unknownColumns.join(', '),
    ),
    fix: { label: t('Read all columns'), conf: { [COLUMNS_KEY]: null } },
  };
}

export function* findJavaIncompatibilities(diagnostics: ReaderDiagnostic[]): Generator<Finding, void, void> {
  const causes: Record<JavaIncompatibility, string> = {
    'negative-nanos': t(
      'the file has a timestamp before 1970 with negative nanoseconds, as written by Arrow',
    ),
    brotli: t("the file is compressed with Brotli, and Parquet's jars include no Brotli codec"),
    'repeated-name': t('the file has two columns with the same name'),
  };
  const failures = diagnostics.filter((diagnostic) => diagnostic.kind === 'java-incompatibility');
  for (const incompatibility of new Set(failures.map((diagnostic) => diagnostic.incompatibility))) {
    const files = failures
      .filter((diagnostic) => diagnostic.incompatibility === incompatibility)
      .map(({ path }) => ({ path }));
    const message = t(
      'The preview can read {0}, but the Java reader in a job would fail: {1}. Rewrite the file to remove this incompatibility.',
      getBaseName(files[0].path),
      causes[incompatibility],
    );
    // The scope is never complete, because unread data may have the same incompatibility.
    yield { id: 'job-would-fail', severity: 'warning', message, ...createFileScope(files, false) };
  }
}

export function* checkLegacyCalendar(context: FindingContext): Generator<Finding, void, void> {
  const ambiguousCalendarFiles = context.inspectedFiles.filter(({ table }) => table.isCalendarAmbiguous);
  const affectedFiles = ambiguousCalendarFiles.flatMap(({ file, table }) => {
    const earlyDateColumn = table.columns.find(
      ({ type, min = '' }) => /^(?:date|timestamp)/.test(type) && /^"[-\d]/.test(min) && min < '"1582-10-15',
    );
    return earlyDateColumn ? { path: file.path, column: earlyDateColumn.name } : [];
  });
  if (affectedFiles.length === 0) return;
  const message = t(
    "Column {0} has dates before 1582, for which the file's writer and a job's reader use different calendars. The dates that are read differ from the written dates by several days.",
    affectedFiles[0].column,
  );
  yield {
    id: 'old-calendar',
    severity: 'warning',
    message,
    ...createFileScope(affectedFiles, hasInspectedAllFiles(context)),
  };
}

/**
 * Reports the subdirectories that the ORC formats skip, and the files without an .avro suffix that the old
 * API (mapred) Avro format skips.
 */
export function* findExcludedInput({ job, plan, conf }: FindingContext): Generator<Finding, void, void> {
  if (!isRowFormat(job.format)) return;
  const [subdirectories, filesWithoutSuffix] = ['directory', 'suffix'].map((cause) =>
    plan.skippedFiles.filter(({ reason }) => reason === cause),
  );
  const createFinding = (message: string, key: string, value: string): Finding => ({
    id: 'input-left-out',
    severity: 'warning',
    message,
    fix: { label: t('Include skipped files'), conf: { [key]: value } },
  });
  if (subdirectories.length > 0 && !conf.getBoolean(IGNORE_SUBDIRS, false)) {
    const message = t(
      'Subdirectories such as {0} are not read: the job skips them on HDFS, and fails on a local file system. Set {1} to true to read them.',
      getBaseName(subdirectories[0].path),
      INPUT_DIR_RECURSIVE,
    );
    yield createFinding(message, INPUT_DIR_RECURSIVE, 'true');
  }
  if (filesWithoutSuffix.length > 0) {
    const message = t(
      'Files whose names do not end in .avro, such as {0}, are not read. Set {1} to false to read them.',
      getBaseName(filesWithoutSuffix[0].path),
      AVRO_IGNORE_WITHOUT_EXTENSION,
    );
    yield createFinding(message, AVRO_IGNORE_WITHOUT_EXTENSION, 'false');
  }
}
