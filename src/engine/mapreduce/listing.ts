import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';
import type { Configuration } from '../conf/configuration';
import { INPUT_DIR, INPUT_DIR_RECURSIVE, PATHFILTER_CLASS } from '../conf/keys';
import type { FileStatus, FileSystem } from '../fs/file-system';
import { expandBraces, GlobPattern } from '../fs/glob';
import { parseInputDir } from '../fs/input-paths';
import { getPathRoot, Path, sortByPath } from '../fs/path';
import { MAX_FILES } from '../validation/limits';
import { requireSynchronous } from '../validation/synchronous';
import type { JobContext } from './context';

export interface PathFilter {
  accept(path: Path): boolean;
}

const isHiddenName = (name: string): boolean => /^[_.]/.test(name);

export function isHidden(path: Path): boolean {
  return isHiddenName(path.getName());
}

export const getDirectoryPaths = (entries: readonly FileStatus[]): Path[] =>
  entries.filter((entry) => entry.isDirectory()).map((entry) => entry.getPath());

function matchComponents(fs: FileSystem, root: Path, components: GlobPattern[]): FileStatus[] {
  // Literal components need no file system call until a wildcard or the end of the pattern is reached.
  let paths = [root];
  let listedEntries: FileStatus[] | undefined;
  const getStatuses = (): FileStatus[] => {
    if (listedEntries) return listedEntries;
    fs.prefetchStatuses(paths);
    return paths.flatMap((path) => fs.getFileStatus(path) ?? []);
  };
  for (const component of components) {
    if (component.literal !== undefined) {
      paths = (listedEntries ? getDirectoryPaths(listedEntries) : paths).map(
        (path) => new Path(path, component.literal),
      );
      listedEntries = undefined;
      continue;
    }
    const directories = getDirectoryPaths(getStatuses());
    fs.prefetchListings(directories, component.prefix);
    listedEntries = directories
      .flatMap((directory) => fs.listByPrefix(directory, component.prefix))
      .filter((entry) => component.matches(entry.getPath().getName()));
  }
  return getStatuses();
}

export function globStatus(fs: FileSystem, pattern: string): { matches: FileStatus[]; isLiteral: boolean } {
  const root = getPathRoot(pattern);
  const alternatives = expandBraces(pattern.slice(root.length)).map((alternative) =>
    alternative
      .split('/')
      .filter(Boolean)
      .map((component) => new GlobPattern(component)),
  );
  const entries = alternatives.flatMap((components) => matchComponents(fs, new Path(root), components));
  // On S3, an object and a directory can have the same name.
  const getEntryKey = (entry: FileStatus): string =>
    entry.getPath().toString() + (entry.isDirectory() ? '/' : '');
  return {
    matches: sortByPath([...new Map(entries.map((entry) => [getEntryKey(entry), entry])).values()]),
    isLiteral:
      alternatives.length === 1 && alternatives[0].every((component) => component.literal !== undefined),
  };
}

export function createNoMatchError(
  pattern: string,
  isLiteral: boolean,
  rejectedFile: FileStatus | undefined,
): InputError {
  const hadoop = `InvalidInputException: ${isLiteral ? 'Input path does not exist' : 'Input Pattern matches 0 files'}`;
  const path = rejectedFile?.getPath().toString() ?? (isLiteral ? pattern.replace(/\\(.)/gs, '$1') : pattern);
  if (!rejectedFile) {
    const message = isLiteral
      ? t('The input path does not exist.')
      : t('The input glob pattern matches no file.');
    return new InputError(message, {
      path,
      hadoop,
      remedy: t('Check the input path. File names are case-sensitive.'),
    });
  }
  if (!isHidden(rejectedFile.getPath())) {
    return new InputError(t("The format's path filter rejects this input."), {
      path,
      hadoop,
      remedy: t('Specify another input path, or change the path filter.'),
    });
  }
  return new InputError(
    t(
      'Hadoop treats this input as hidden, because its name starts with "{0}".',
      rejectedFile.getPath().getName()[0],
    ),
    {
      path,
      hadoop,
      finding: 'hidden-file',
      remedy: t('Rename the file, or preview a copy with a different name.'),
    },
  );
}

export function getInputPatterns(conf: Configuration): string[] {
  const patterns = parseInputDir(conf.get(INPUT_DIR, ''));
  if (patterns.length === 0) {
    throw new InputError(t('The job has no input path.'), {
      remedy: t('Specify an input file or directory.'),
      hadoop: 'IOException: No input paths specified in job',
    });
  }
  return patterns;
}

export function rejectPathFilterClass(conf: Configuration, remedy: string): void {
  if (conf.get(PATHFILTER_CLASS) === undefined) return;
  throw new InputError(t('{0} specifies a Java class, which requires Hadoop on the JVM.', PATHFILTER_CLASS), {
    key: PATHFILTER_CLASS,
    remedy,
  });
}

export function checkFileCount(count: number, directory: Path): void {
  if (count <= MAX_FILES) return;
  throw new InputError(t('The input exceeds the limit of {0} files.', MAX_FILES), {
    path: directory.toString(),
    remedy: t('Preview a subset of the input files.'),
  });
}

export function recordUnreachableDirectories(job: JobContext, fs: FileSystem, matches: FileStatus[]): void {
  for (const path of fs.takeUnreachableDirectories(matches))
    job.skippedFiles.push({ path, reason: 'unreachable' });
}

/**
 * Returns the job's input files in Hadoop's order. Without recursive listing, the result includes
 * subdirectories.
 */
export function listInputStatuses(
  job: JobContext,
  filter: PathFilter | undefined,
  alwaysRecursive = false,
): FileStatus[] {
  const conf = job.getConfiguration();
  const patterns = getInputPatterns(conf);
  rejectPathFilterClass(conf, t('Run the format on the JVM (--jvm), or remove the property.'));
  const isRecursive = alwaysRecursive || conf.getBoolean(INPUT_DIR_RECURSIVE, false);
  const files: FileStatus[] = [];

  const acceptEntry = (entry: FileStatus): boolean => {
    const path = entry.getPath();
    const isHiddenPath = isHidden(path);
    if (!isHiddenPath && (!filter || requireSynchronous('accept', filter.accept(path)))) return true;
    job.skippedFiles.push({ path: path.toString(), reason: isHiddenPath ? 'hidden' : 'filter' });
    return false;
  };

  const addChildren = (fs: FileSystem, directory: FileStatus, ancestors: (string | undefined)[]): void => {
    if (directory.identity !== undefined && ancestors.includes(directory.identity)) {
      job.skippedFiles.push({ path: directory.getPath().toString(), reason: 'loop' });
      return;
    }
    const children = fs.listStatus(directory.getPath()).filter(acceptEntry);
    if (isRecursive) fs.prefetchListings(getDirectoryPaths(children));
    for (const child of children) {
      if (isRecursive && child.isDirectory()) addChildren(fs, child, [...ancestors, directory.identity]);
      else files.push(child);
    }
    checkFileCount(files.length, directory.getPath());
  };

  for (const pattern of patterns) {
    const fs = new Path(pattern).getFileSystem(conf);
    const { matches, isLiteral } = globStatus(fs, pattern);
    const acceptedMatches = matches.filter(acceptEntry);
    if (acceptedMatches.length === 0) throw createNoMatchError(pattern, isLiteral, matches[0]);
    // Do not prefetch the tree if `filter` is set, because the filter may reject most directories.
    if (isRecursive && !filter) fs.prefetchTree(getDirectoryPaths(acceptedMatches), isHiddenName);
    fs.prefetchListings(getDirectoryPaths(acceptedMatches));
    for (const match of acceptedMatches) {
      if (match.isDirectory()) addChildren(fs, match, []);
      else files.push(match);
    }
    recordUnreachableDirectories(job, fs, acceptedMatches);
  }
  return files;
}
