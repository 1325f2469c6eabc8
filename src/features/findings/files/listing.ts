import { t } from '@vscode/l10n';
import type { Finding } from '../../../common/data/findings';
import { sumFileLengths } from '../../../common/data/splits';
import { getBaseName } from '../../../common/formatting/paths';
import { formatCount, formatSize } from '../../../common/formatting/sizes';
import { getCodec } from '../../../engine/codecs/registry';
import { SPLIT_MAXSIZE } from '../../../engine/conf/keys';
import { getPathRoot, getScheme } from '../../../engine/fs/path';
import { countSplits } from '../../../engine/planners/split-size';
import { BUILTIN_FORMATS } from '../../../engine/registry/formats';
import { getPlanner } from '../../../engine/registry/planners';
import { createFileScope } from '../affected-scope';
import type { FindingContext } from '../context';

const SMALL_FILE_COUNT_THRESHOLD = 100;
/** A file is small if its length is below this fraction of its block size. */
const SMALL_FILE_BLOCK_FRACTION = 1 / 16;
const MAX_LISTED_NAMES = 3;

export function* findUnsplittableFiles({
  job,
  plan,
  builtinFormat,
}: FindingContext): Generator<Finding, void, void> {
  if (!builtinFormat) return;
  const getSplitSize = getPlanner(plan).getTargetSize?.(plan, job.conf);
  if (!getSplitSize) return;
  const files = plan.files.filter(
    ({ path, length, blockSize }) =>
      countSplits(length, getSplitSize(blockSize)) > 1 &&
      !builtinFormat.registration.fileFormat.isSplittable(path),
  );
  if (files.length === 0) return;
  const [{ path, length, blockSize }] = files;
  const codec = getCodec(path)!;
  const cause = t(
    '{0} ({1}) exceeds the split size of {2}, but {3} is not splittable, so a single task reads the entire file. For parallel reads, use bzip2 text or a SequenceFile.',
    getBaseName(path),
    formatSize(length),
    formatSize(getSplitSize(blockSize)),
    codec.name,
  );
  const message =
    codec.suffix === '.lzo'
      ? `${cause} ${t("Alternatively, index the file and read it with hadoop-lzo's LzoTextInputFormat.")}`
      : cause;
  yield { id: 'not-splittable', severity: 'warning', message, ...createFileScope(files) };
}

export function* findSmallFiles({ plan, builtinFormat }: FindingContext): Generator<Finding, void, void> {
  const smallFiles = plan.files.filter(
    ({ length, blockSize }) => length < SMALL_FILE_BLOCK_FRACTION * blockSize,
  );
  if (
    smallFiles.length <= SMALL_FILE_COUNT_THRESHOLD ||
    plan.splitCount < plan.files.length ||
    getPlanner(plan).packsFiles
  )
    return;
  const { blockSize } = smallFiles[0];
  const combineFormatName = builtinFormat
    ? builtinFormat.registration.fileFormat.combineFormatName
    : 'CombineTextInputFormat';
  const combinedTaskCount = Math.max(1, Math.ceil(sumFileLengths(plan.files) / blockSize));
  if (!combineFormatName) {
    const formattedCounts = [smallFiles.length, plan.splitCount, combinedTaskCount].map(formatCount);
    const message = t(
      'The input has {0} small files, so the job runs {1} tasks. Compacting them into block-sized files would reduce the task count to about {2}.',
      ...formattedCounts,
    );
    return yield { id: 'small-files', severity: 'warning', message };
  }
  const combineFormat = BUILTIN_FORMATS.find(
    ({ registration, api }) => registration.name === combineFormatName && api === plan.api,
  )!;
  const returnsSameRecords = builtinFormat?.registration.name === combineFormatName.replace('Combine', '');
  yield {
    id: 'small-files',
    severity: 'warning',
    message: t(
      'The input has {0} small files, so the job runs {1} tasks. {2} with a maximum split size of one block would reduce the task count to about {3}.',
      formatCount(smallFiles.length),
      formatCount(plan.splitCount),
      combineFormatName,
      formatCount(combinedTaskCount),
    ),
    fix: returnsSameRecords
      ? {
          label: t('Use "{0}"', combineFormatName),
          format: combineFormat.id,
          conf: { [SPLIT_MAXSIZE]: String(blockSize) },
        }
      : undefined,
  };
}

export function* findHiddenFiles({ plan, family }: FindingContext): Generator<Finding, void, void> {
  const hiddenNames = plan.skippedFiles
    .filter(({ reason }) => reason === 'hidden')
    .map(({ path }) => getBaseName(path));
  if (hiddenNames.length === 0) return;
  const nameList =
    hiddenNames.slice(0, MAX_LISTED_NAMES).join(', ') +
    (hiddenNames.length > MAX_LISTED_NAMES ? `, … (${formatCount(hiddenNames.length)})` : '');
  yield {
    id: 'hidden-file',
    severity: 'note',
    message: family.describeHiddenFiles(nameList),
  };
}

/**
 * On a remote file system, a colon causes a failure only in a path segment that an input pattern names or
 * matches.
 */
function* checkColonInPattern(context: FindingContext): Generator<Finding, void, void> {
  const { job, plan } = context;
  const getPathSegments = (path: string): string[] =>
    path.slice(getPathRoot(path).length).split('/').filter(Boolean);
  const patternDepth = job.paths.reduce(
    (minDepth, pattern) => Math.min(minDepth, getPathSegments(pattern).length),
    Infinity,
  );
  const findSegmentWithColon = (path: string): string | undefined =>
    getPathSegments(path)
      .slice(0, patternDepth)
      .find((name) => name.includes(':'));
  const files = plan.files.filter(({ path }) => getScheme(path) && findSegmentWithColon(path));
  if (files.length === 0 || !context.family.hasInputFormat || plan.task) return;
  const message = t(
    'Hadoop parses the colon in {0} as the end of a URI scheme, so a job fails if an input path contains or matches that name, although the preview can read the path. Use a parent directory without wildcards as the input path.',
    findSegmentWithColon(files[0].path)!,
  );
  yield { id: 'colon-in-name', severity: 'warning', message, ...createFileScope(files) };
}

export function* checkColonInName(context: FindingContext): Generator<Finding, void, void> {
  yield* checkColonInPattern(context);
  const { plan } = context;
  const files = plan.files.filter(({ path }) => !getScheme(path) && getBaseName(path).includes(':'));
  if (files.length === 0) return;
  const message = t(
    'Hadoop parses the colon in {0} as the end of a URI scheme, so a job cannot open the file, although the preview can. Rename the file before running a job.',
    getBaseName(files[0].path),
  );
  yield { id: 'colon-in-name', severity: 'warning', message, ...createFileScope(files) };
}

export function* findUnreachableDirectories({ plan }: FindingContext): Generator<Finding, void, void> {
  const directories = plan.skippedFiles.filter(({ reason }) => reason === 'unreachable');
  if (directories.length === 0) return;
  const [{ path }] = directories;
  const cause = path.endsWith('//')
    ? t(
        'The objects under {0} are never read, because a Hadoop path cannot contain two consecutive slashes. Copy the objects to keys without consecutive slashes.',
        path,
      )
    : t(
        'The objects under {0} are never read, because an empty object has the same name as the directory. Delete the empty object.',
        path,
      );
  const countMessage =
    directories.length > 1 ? ` ${t('Affected directories: {0}.', formatCount(directories.length))}` : '';
  yield { id: 'out-of-reach', severity: 'warning', message: cause + countMessage };
}
