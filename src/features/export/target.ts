// The output file of an export. A regular file is either fully replaced or left unchanged, and the target
// keeps its file type (symlink, pipe or device).
import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';
import { getChecksumPath } from '../../engine/io/checksums';
import { cleanUpAtExit } from '../../platform/cleanup';
import { toForwardSlashes, resolveRealPath } from '../../platform/paths';

const WRITE_PERMISSIONS = 0o222;
/** Matches the file descriptor paths to which `/dev/stdout` and similar symlinks resolve. */
const DESCRIPTOR_PATH_PATTERN = /^\/(?:dev|proc\/self)\/fd\/(\d+)$/;
/**
 * The maximum length of the target's name within a temporary file name, which leaves room for the process ID
 * and extension.
 */
const MAX_NAME_PREFIX_LENGTH = 60;

export interface ExportTarget {
  fd: number;
  /** Whether writes go to a temporary file, and can therefore be discarded. */
  isStaged: boolean;
  /** Replaces the target with the written data. */
  commit(): void;
  /**
   * Saves the written data in a partial file next to the target, and returns its path. Returns undefined if
   * there is nothing to save.
   */
  savePartialFile(): string | undefined;
  /** Closes the file, and deletes the temporary file unless it was committed or saved. */
  dispose(): void;
}

export function createTargetIsInputError(target: string): InputError {
  return new InputError(t('The output file is an input of the job, so it cannot be overwritten.'), {
    path: target,
    remedy: t('Choose another output file name.'),
  });
}

export function createReadOnlyError(target: string): InputError {
  return new InputError(t('The output file is read-only.'), {
    path: target,
    remedy: t('Choose another output file name, or make the file writable.'),
  });
}

/** Returns `NAME.partial.EXT`, or `NAME.partialN.EXT` if `attempt` is an N greater than 1. */
export function getPartialFileName(name: string, attempt: number): string {
  const { name: stem, ext } = path.parse(name);
  return `${stem}.partial${attempt > 1 ? attempt : ''}${ext}`;
}

const statFile = (file: string): fs.BigIntStats | undefined =>
  fs.statSync(file, { bigint: true, throwIfNoEntry: false });

/**
 * Returns the path that `file` resolves to, even if the last symlink points to a file that does not exist
 * yet.
 */
function resolveSymlinks(file: string): string {
  if (DESCRIPTOR_PATH_PATTERN.test(file)) return file;
  if (!fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) return file;
  const link = fs.readlinkSync(file);
  // `path.resolve()` would collapse `..` lexically, which is wrong if a parent directory is itself a symlink.
  return resolveSymlinks(path.isAbsolute(link) ? link : `${path.dirname(file)}${path.sep}${link}`);
}

/** Creates an unstaged target for a pipe or device, which receives the bytes as they are written. */
function createStreamTarget(fd: number, dispose: () => void): ExportTarget {
  return { fd, isStaged: false, commit: () => undefined, savePartialFile: () => undefined, dispose };
}

function openStream(target: string): ExportTarget {
  const fd = fs.openSync(target, fs.constants.O_WRONLY);
  return createStreamTarget(fd, () => fs.closeSync(fd));
}

function copyModeAndOwner(fd: number, { mode, uid, gid }: fs.BigIntStats): void {
  try {
    fs.fchmodSync(fd, Number(mode));
    fs.fchownSync(fd, Number(uid), Number(gid));
  } catch {
    // Ignore the error: only root can change the owner of a file, and some file systems do not support
    // ownership.
  }
}

function removeChecksumFile(file: string): void {
  const checksumPath = getChecksumPath(toForwardSlashes(file));
  if (fs.existsSync(checksumPath)) fs.rmSync(checksumPath);
}

function openStagedTarget(target: string, existingStats: fs.BigIntStats | undefined): ExportTarget {
  const file = resolveSymlinks(target);
  const directory = resolveRealPath(path.dirname(file));
  // Start the name with a dot, so that a Hadoop job that reads `directory` ignores the temporary file.
  const temporaryPath = path.join(
    directory,
    `.${path.basename(file).slice(0, MAX_NAME_PREFIX_LENGTH)}.${process.pid}.tmp`,
  );
  const removeTemporaryFile = cleanUpAtExit({ path: temporaryPath });
  const fd = fs.openSync(temporaryPath, 'wx', existingStats && Number(existingStats.mode));
  if (existingStats) copyModeAndOwner(fd, existingStats);
  let isOpen = true;
  const closeFile = (): void => {
    if (!isOpen) return;
    isOpen = false;
    fs.closeSync(fd);
  };
  return {
    fd,
    isStaged: true,
    commit(): void {
      closeFile();
      fs.renameSync(temporaryPath, file);
      // A stale checksum file would fail every job that reads the new file.
      for (const name of [target, file]) removeChecksumFile(name);
    },
    savePartialFile(): string | undefined {
      if (fs.fstatSync(fd).size === 0) return undefined;
      closeFile();
      for (let attempt = 1; ; attempt++) {
        const partialPath = path.join(directory, getPartialFileName(file, attempt));
        if (fs.lstatSync(partialPath, { throwIfNoEntry: false })) continue;
        fs.renameSync(temporaryPath, partialPath);
        return partialPath;
      }
    },
    dispose(): void {
      closeFile();
      removeTemporaryFile();
    },
  };
}

/**
 * Opens `target` for an export, and throws if it is one of `inputPaths`. Files are compared by device and
 * inode, so links and equivalent paths are also rejected.
 */
export function openTarget(target: string, inputPaths: string[]): ExportTarget {
  const existingStats = statFile(target);
  if (!existingStats) return openStagedTarget(target, undefined);
  const isTarget = (stats: fs.BigIntStats | undefined): boolean =>
    stats?.dev === existingStats.dev && stats.ino === existingStats.ino;
  if (inputPaths.some((input) => isTarget(statFile(input)))) throw createTargetIsInputError(target);
  if (!existingStats.isFile()) return openStream(target);
  // Reuse a descriptor that the shell opened, to preserve its append mode.
  const descriptor = DESCRIPTOR_PATH_PATTERN.exec(resolveSymlinks(target))?.[1];
  if (descriptor !== undefined) return createStreamTarget(Number(descriptor), () => undefined);
  // Check the mode explicitly: a rename ignores the permissions of the file that it replaces, and root passes
  // every access check.
  if ((Number(existingStats.mode) & WRITE_PERMISSIONS) === 0) throw createReadOnlyError(target);
  fs.accessSync(target, fs.constants.W_OK);
  return openStagedTarget(target, existingStats);
}
