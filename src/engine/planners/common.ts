// Helper functions shared by the planners.
import { t } from '@vscode/l10n';
import type { Conf, FormatOption } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import { findLargestFile, sumFileLengths } from '../../common/data/splits';
import { InputError } from '../../common/errors';
import { createDetachedConfiguration } from '../conf/configuration';
import * as keys from '../conf/keys';
import type { FileStatus } from '../fs/file-system';
import type { FileLister, JobContext } from '../mapreduce/context';
import { requireSynchronous } from '../validation/synchronous';
import type { PlanExplanation, TuningParameter, SplitParameterRange } from './planner';

export function createNotAFileError(directory: FileStatus, hadoop = 'IOException: Not a file'): InputError {
  return new InputError(t('The input contains a subdirectory, but recursive listing is disabled.'), {
    path: directory.getPath().toString(),
    remedy: t('Set {0} to true.', keys.INPUT_DIR_RECURSIVE),
    fix: { [keys.INPUT_DIR_RECURSIVE]: 'true' },
    hadoop,
  });
}

/** Calls the format's `listStatus`, unless the job has a cached result. */
export function listStatus(format: FileLister, job: JobContext): FileStatus[] {
  return job.listingCache?.(format, job) ?? requireSynchronous('listStatus', format.listStatus(job));
}

/**
 * Returns the format's listing without subdirectories. Calls `onDirectory`, which may throw, for each
 * subdirectory.
 */
export function listFiles(
  format: FileLister,
  job: JobContext,
  onDirectory?: (directory: FileStatus) => void,
): FileStatus[] {
  job.files = listStatus(format, job).filter((entry) => {
    if (!entry.isDirectory()) return true;
    onDirectory?.(entry);
    job.skippedFiles.push({ path: entry.getPath().toString(), reason: 'directory' });
    return false;
  });
  return job.files;
}

export const createMaxSizeOption = (): FormatOption => ({
  key: keys.SPLIT_MAXSIZE,
  label: t('Max split size'),
  type: 'size',
});

export const createRecursiveOption = (): FormatOption => ({
  key: keys.INPUT_DIR_RECURSIVE,
  label: t('Recursive listing'),
  type: 'boolean',
  isForDirectories: true,
});

/** Creates an explanation with default values for the fields that `overrides` omits. */
export function createExplanation(
  { files, splitCount }: SplitPlan,
  overrides: Partial<PlanExplanation> & { formula: string },
): PlanExplanation {
  return {
    extent: findLargestFile(files)?.length ?? 0,
    dividesFiles: splitCount > files.length,
    ...overrides,
  };
}

/**
 * Creates a tuning parameter for the split size, which ranges from the format's minimum to the total input
 * size.
 */
export function createSizeParameter(
  { files, formatMinSize }: SplitPlan,
  targetSplitCount: number,
  getConf: TuningParameter['getConf'],
): TuningParameter {
  const totalBytes = sumFileLengths(files);
  const guesses = [Math.ceil(totalBytes / targetSplitCount), Math.floor(totalBytes / targetSplitCount)];
  return {
    min: formatMinSize,
    max: Math.max(formatMinSize, totalBytes),
    initialValues: guesses,
    cost: files.length,
    getConf,
  };
}

/** Creates a tuning parameter with the single candidate `conf`, which sets the number of splits directly. */
export function createCountParameter({ files }: SplitPlan, conf: Conf): TuningParameter {
  return { min: 1, max: 1, initialValues: [1], cost: files.length, getConf: () => conf };
}

/** Returns properties that set to 0 each minimum in `names` that is larger than `size`. */
export function clearConflictingMinimums(conf: Conf, size: number, ...names: string[]): Conf {
  const configuration = createDetachedConfiguration(conf);
  return Object.fromEntries(
    names.filter((name) => configuration.getLong(name, 0) > size).map((name) => [name, '0']),
  );
}

/**
 * Returns the range of split sizes from `formatMinSize` to the total input size minus 1, or an empty array if
 * that range is empty.
 */
export function getSizeRanges(
  { files, formatMinSize }: SplitPlan,
  getConf: (size: number) => Conf,
): SplitParameterRange[] {
  const maxSize = sumFileLengths(files) - 1;
  return formatMinSize <= maxSize
    ? [{ min: formatMinSize, max: maxSize, extent: maxSize + 1, unit: 'bytes', getConf }]
    : [];
}

/**
 * Returns a split size that exceeds the total input size. `Long.MAX_VALUE` is avoided, because it could
 * overflow a custom format's arithmetic.
 */
export function getUnsplitSize({ files }: SplitPlan): string {
  return String(sumFileLengths(files) + 1);
}
