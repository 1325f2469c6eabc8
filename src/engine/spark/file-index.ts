// Lists the files that `spark.read` reads. Spark's listing rules differ from FileInputFormat's.
import { t } from '@vscode/l10n';
import type { SkippedFile } from '../../common/data/splits';
import { InputError, toError, toFailure } from '../../common/errors';
import { PARTITION_COLUMNS_KEY } from '../conf/columns';
import type { Configuration } from '../conf/configuration';
import {
  IGNORE_INVALID_PARTITIONS,
  IGNORE_SINK_LOG,
  IGNORED_PATH_SEGMENT_REGEX,
  PARTITION_TYPE_INFERENCE,
  READ_ARCHIVES,
} from '../conf/spark-keys';
import type { FileStatus, FileSystem } from '../fs/file-system';
import { expandBraces, GlobPattern } from '../fs/glob';
import { resolveBasePath } from '../fs/input-paths';
import { Path } from '../fs/path';
import type { JobContext } from '../mapreduce/context';
import {
  checkFileCount,
  createNoMatchError,
  getDirectoryPaths,
  getInputPatterns,
  globStatus,
  recordUnreachableDirectories,
  rejectPathFilterClass,
} from '../mapreduce/listing';
import type { FileSource } from './file-source';
import { discoverPartitions } from './partition-directories';
import { getPartitionValues } from './partition-values';
import { getStrictBoolean, ReaderOptions } from './settings';
import { readCommittedPaths, SINK_LOG_DIRECTORY, stripSchemeAndAuthority } from './sink-log';

const getParentPath = (file: FileStatus): string => file.getPath().getParent()!.toString();

function getSkipReason(name: string): SkippedFile['reason'] | undefined {
  if (name.startsWith('.') || (name.startsWith('_') && !name.includes('='))) return 'hidden';
  return name.endsWith('._COPYING_') ? 'copying' : undefined;
}

/** Throws if `conf` sets a property that changes Spark's file listing and that the preview does not model. */
function rejectUnsupportedListing(conf: Configuration): void {
  const key =
    (conf.getRaw(IGNORED_PATH_SEGMENT_REGEX) ?? '^[._]') !== '^[._]'
      ? IGNORED_PATH_SEGMENT_REGEX
      : getStrictBoolean(conf, READ_ARCHIVES, false) && READ_ARCHIVES;
  if (key)
    throw new InputError(t('The preview does not model {0}, which changes what Spark reads.', key), {
      key,
      remedy: t('Remove the property to preview what Spark reads without it.'),
    });
}

class SparkFileIndex {
  private readonly options: ReaderOptions;
  /** Every file under the root paths, keyed by path. */
  private readonly leafFiles = new Map<string, FileStatus>();

  constructor(private readonly job: JobContext) {
    this.options = new ReaderOptions(job.getConfiguration());
  }

  private includeOrRecordSkip(entry: FileStatus, reason: SkippedFile['reason'] | false | undefined): boolean {
    if (reason) this.job.skippedFiles.push({ path: entry.getPath().toString(), reason });
    return !reason;
  }

  private addLeafFiles(fs: FileSystem, entries: FileStatus[], ancestors: (string | undefined)[]): void {
    const visibleEntries = entries.filter((entry) =>
      this.includeOrRecordSkip(entry, getSkipReason(entry.getPath().getName())),
    );
    for (const file of visibleEntries)
      if (!file.isDirectory()) this.leafFiles.set(file.getPath().toString(), file);
    const directories = visibleEntries.filter((entry) => entry.isDirectory());
    fs.prefetchListings(directories.map((directory) => directory.getPath()));
    for (const directory of directories) this.addDirectory(fs, directory, ancestors);
  }

  private addDirectory(fs: FileSystem, directory: FileStatus, ancestors: (string | undefined)[]): void {
    if (
      !this.includeOrRecordSkip(
        directory,
        directory.identity !== undefined && ancestors.includes(directory.identity) && 'loop',
      )
    )
      return;
    this.addLeafFiles(fs, fs.listStatus(directory.getPath()), [...ancestors, directory.identity]);
    checkFileCount(this.leafFiles.size, directory.getPath());
  }

  /**
   * If `root` is the output of a streaming query, removes the files that its sink log does not list, as Spark
   * does.
   */
  private removeUncommittedFiles(fs: FileSystem, root: FileStatus): void {
    const log = fs.getFileStatus(new Path(root.getPath(), SINK_LOG_DIRECTORY));
    if (!log || getStrictBoolean(this.job.getConfiguration(), IGNORE_SINK_LOG, false)) return;
    const { skippedFiles } = this.job;
    skippedFiles.splice(
      skippedFiles.findIndex(({ path }) => path === log.getPath().toString()),
      1,
    );
    const committedPaths = readCommittedPaths(fs, log);
    for (const [path, file] of this.leafFiles)
      if (
        !this.includeOrRecordSkip(
          file,
          !committedPaths.delete(stripSchemeAndAuthority(path)) && 'uncommitted',
        )
      )
        this.leafFiles.delete(path);
    const missingPath = [...committedPaths].find((path) =>
      path.startsWith(`${stripSchemeAndAuthority(root.getPath().toString())}/`),
    );
    if (missingPath !== undefined)
      throw new InputError(t("The streaming sink's log lists a file that does not exist, so Spark fails."), {
        path: missingPath,
        remedy: t('Restore the file, or specify the input with a glob pattern, which bypasses the log.'),
      });
  }

  /**
   * Resolves the input paths and lists their files. A directory that is an input path is read even if its
   * name is hidden.
   */
  private resolveAndListRoots(): FileStatus[] {
    const conf = this.job.getConfiguration();
    const patterns = getInputPatterns(conf);
    rejectPathFilterClass(conf, t('Remove the property, and select files with pathGlobFilter.'));
    rejectUnsupportedListing(conf);
    return patterns.flatMap((pattern) => {
      const fs = new Path(pattern).getFileSystem(conf);
      const { matches, isLiteral } = globStatus(fs, pattern);
      if (matches.length === 0)
        throw toError({ ...toFailure(createNoMatchError(pattern, isLiteral, undefined)), hadoop: undefined });
      fs.prefetchTree(getDirectoryPaths(matches), (name) => getSkipReason(name) !== undefined);
      fs.prefetchListings(getDirectoryPaths(matches));
      for (const match of matches) {
        if (match.isDirectory()) this.addDirectory(fs, match, []);
        else this.addLeafFiles(fs, [match], []);
      }
      recordUnreachableDirectories(this.job, fs, matches);
      if (patterns.length === 1 && isLiteral && matches[0].isDirectory())
        this.removeUncommittedFiles(fs, matches[0]);
      return matches;
    });
  }

  private getBasePaths(roots: FileStatus[]): Set<string> {
    const basePathOption = this.options.get('basePath');
    if (basePathOption === undefined)
      return new Set(
        roots.map((root) => (root.isDirectory() ? root.getPath().toString() : getParentPath(root))),
      );
    const basePath = resolveBasePath(
      basePathOption,
      this.job.getConfiguration().environment.workingDirectory ?? '/',
    );
    if (roots.every((root) => root.getPath().toString().startsWith(basePath))) return new Set([basePath]);
    throw this.options.createOptionError(
      'basePath',
      t('basePath resolves to {0}. Specify a directory that contains all input paths.', basePath),
    );
  }

  /**
   * Returns the files in partition directories, if there are any. Otherwise returns the top-level files, once
   * for each root that contains them.
   */
  private selectFiles(roots: FileStatus[]): FileStatus[] {
    const conf = this.job.getConfiguration();
    const leafFiles = [...this.leafFiles.values()];
    if (this.options.getBoolean('recursiveFileLookup')) return leafFiles;
    const filesByDirectory = new Map<string, FileStatus[]>();
    for (const file of leafFiles) {
      const directory = getParentPath(file);
      if (!filesByDirectory.get(directory)?.push(file)) filesByDirectory.set(directory, [file]);
    }
    const { columns, partitions } = discoverPartitions([...filesByDirectory.keys()], {
      basePaths: this.getBasePaths(roots),
      allowsSeveralTables: this.options.getBoolean(
        'ignoreInvalidPartitionPaths',
        getStrictBoolean(conf, IGNORE_INVALID_PARTITIONS, false),
      ),
      infersTypes: getStrictBoolean(conf, PARTITION_TYPE_INFERENCE, true),
    });
    if (columns.length > 0) {
      this.job.setSharedProperty(PARTITION_COLUMNS_KEY, JSON.stringify(columns));
      return leafFiles.filter((file) =>
        this.includeOrRecordSkip(file, !partitions.has(getParentPath(file)) && 'unpartitioned'),
      );
    }
    const topLevelFiles = roots
      .map((root) => root.getPath().toString())
      .flatMap((root) => filesByDirectory.get(root) ?? this.leafFiles.get(root) ?? []);
    const selectedFiles = new Set(topLevelFiles);
    for (const file of leafFiles) this.includeOrRecordSkip(file, !selectedFiles.has(file) && 'nested');
    return topLevelFiles;
  }

  listFiles(): FileStatus[] {
    const pattern = this.options.get('pathGlobFilter');
    const globs =
      pattern === undefined
        ? undefined
        : expandBraces(pattern).map((alternative) => new GlobPattern(alternative));
    return this.selectFiles(this.resolveAndListRoots()).filter((file) => {
      const isMatched = globs?.some((glob) => glob.matches(file.getPath().getName())) ?? true;
      return (
        this.includeOrRecordSkip(file, !isMatched && 'glob') &&
        this.includeOrRecordSkip(file, file.getLen() === 0 && 'empty')
      );
    });
  }
}

/**
 * Lists the files under the input paths. For the output of a streaming query, lists only the files that the
 * sink log records as committed.
 */
export const DIRECTORY_FILE_SOURCE: FileSource = {
  listFiles: (job) => new SparkFileIndex(job).listFiles(),
  getPartitionValues,
};
