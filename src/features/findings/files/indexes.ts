// Findings about index files that are stored beside their data files, and that a built-in format reads as
// data.
import { t } from '@vscode/l10n';
import type { Finding } from '../../../common/data/findings';
import { getBaseName } from '../../../common/formatting/paths';
import { INPUT_DIR_RECURSIVE } from '../../../engine/conf/keys';
import { toExactPattern } from '../../../engine/fs/input-paths';
import { findBuiltinFormat } from '../../../engine/registry/formats';
import { getPlanner } from '../../../engine/registry/planners';
import { createFileScope } from '../affected-scope';
import type { FindingContext } from '../context';

const getParentPath = (path: string): string => path.slice(0, path.lastIndexOf('/'));

export const isLzoIndex = (path: string): boolean => path.endsWith('.lzo.index');

function* checkLzoIndexes({ plan }: FindingContext): Generator<Finding, void, void> {
  const indexes = plan.files.filter(({ path }) => isLzoIndex(path));
  if (indexes.length === 0) return;
  const message = t(
    "{0} is an LZO block index, but this format reads it as data. Restrict the input path to *.lzo, or use hadoop-lzo's {1} or {2}, which skip the index and use it to split the file.",
    getBaseName(indexes[0].path),
    'com.hadoop.mapreduce.LzoTextInputFormat',
    'com.hadoop.mapred.DeprecatedLzoTextInputFormat',
  );
  yield { id: 'index-as-data', severity: 'warning', message, ...createFileScope(indexes) };
}

function* checkMapFileIndexes({ job, plan, builtinFormat }: FindingContext): Generator<Finding, void, void> {
  if (
    builtinFormat?.registration.fileFormat !==
    findBuiltinFormat('SequenceFileInputFormat')!.registration.fileFormat
  )
    return;
  const getFilesByName = (name: string): FindingContext['plan']['files'] =>
    plan.files.filter(({ path }) => path.endsWith(`/${name}`));
  const dataDirectories = new Set(getFilesByName('data').map(({ path }) => getParentPath(path)));
  const indexes = getFilesByName('index').filter(({ path }) => dataDirectories.has(getParentPath(path)));
  if (indexes.length === 0) return;
  const inputPaths = new Set(job.paths);
  const areDirectSubdirectories =
    !getPlanner(plan).packsFiles &&
    plan.files.every(
      ({ path }) =>
        dataDirectories.has(getParentPath(path)) &&
        inputPaths.has(toExactPattern(getParentPath(getParentPath(path)))),
    );
  const cause = t(
    '{0} is a MapFile whose "index" file is read as data, so some keys appear again with byte offsets as their values.',
    getBaseName(getParentPath(indexes[0].path)),
  );
  const remedy = areDirectSubdirectories
    ? t('Disable {0}, so that the format reads each subdirectory as a MapFile.', INPUT_DIR_RECURSIVE)
    : t('Restrict the input paths to the files named "data".');
  yield {
    id: 'index-as-data',
    severity: 'warning',
    message: `${cause} ${remedy}`,
    ...createFileScope(indexes),
    fix: areDirectSubdirectories
      ? { label: t('Remove {0}', INPUT_DIR_RECURSIVE), conf: { [INPUT_DIR_RECURSIVE]: null } }
      : undefined,
  };
}

/** Checks only built-in formats, because a custom format may handle index files correctly. */
export function* checkIndexesReadAsData(context: FindingContext): Generator<Finding, void, void> {
  if (!context.builtinFormat) return;
  yield* checkLzoIndexes(context);
  yield* checkMapFileIndexes(context);
}
