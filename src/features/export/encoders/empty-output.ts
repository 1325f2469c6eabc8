// Determines the header of an export that has no records.
import { t } from '@vscode/l10n';
import type { FileInspection } from '../../../common/data/inspection';
import type { CsvColumn } from '../../../common/data/records';
import { InputError } from '../../../common/errors';
import { COLUMNS_KEY, parseColumns } from '../../../common/formatting/columns';
import { findBuiltinFormat, isRowFormat } from '../../../engine/registry/formats';
import { HADOOP_IO_PACKAGE_PREFIX } from '../../../engine/writables/writable';
import type { JobReader } from '../../../runtimes/contract/runtime';
import { readRecordBatches } from '../../scan/read-records';

async function inspectSplit(plannedJob: JobReader, split = 0): Promise<FileInspection | undefined> {
  const path = (await plannedJob.getSplits(split, 1)).at(0)?.parts.at(0)?.path;
  const file = plannedJob.plan.files.find((candidate) => candidate.path === path);
  return file && plannedJob.inputFiles.inspectFile(file);
}

/**
 * Returns the CSV columns from the schema of a row-based file, restricted to the selected columns if the job
 * has a selection. Returns undefined for other formats.
 */
export async function findColumns(
  plannedJob: JobReader,
  split: number | undefined,
): Promise<CsvColumn[] | undefined> {
  const { job } = plannedJob;
  const registration = findBuiltinFormat(job.format)?.registration;
  if (!isRowFormat(job.format)) return undefined;
  const { columns = [] } = (await inspectSplit(plannedJob, split))?.table ?? {};
  const side = registration?.keyValueClasses?.[1] === 'NullWritable' ? 0 : 1;
  if (columns.length === 0) return [{ side }];
  const selectedColumns = job.conf[COLUMNS_KEY] ? parseColumns(job.conf[COLUMNS_KEY]) : undefined;
  return columns
    .filter(({ name }) => selectedColumns?.includes(name) ?? true)
    .map(({ name }) => ({ side, name }));
}

/**
 * Returns the Java key and value classes of a job whose export has no records. If the format does not declare
 * the classes, they are read from the header of the first file of `split`.
 */
export async function findRecordClasses(plannedJob: JobReader, split: number | undefined): Promise<string[]> {
  const { job } = plannedJob;
  const registration = findBuiltinFormat(job.format)?.registration;
  if (registration?.keyValueClasses)
    return registration.keyValueClasses.map((name) => HADOOP_IO_PACKAGE_PREFIX + name);
  const headerClasses = registration && (await inspectSplit(plannedJob, split))?.classes;
  if (headerClasses) return headerClasses;
  for await (const { classes } of readRecordBatches(plannedJob, { limit: 1 }, 'serialized'))
    if (classes) return classes;
  throw new InputError(
    t('The job has no records, so the key and value classes for the SequenceFile header are unknown.'),
    {
      remedy: t('Choose another export format.'),
    },
  );
}
