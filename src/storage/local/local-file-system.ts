import fs from 'node:fs';
import { t } from '@vscode/l10n';
import type { FileVersion, LocalFileReference } from '../../common/data/splits';
import { InputError } from '../../common/errors';
import { FileStatus, FileSystem } from '../../engine/fs/file-system';
import { Path, sortByPath } from '../../engine/fs/path';
import { copyBytes } from '../../engine/io/byte-buffer';
import type { ByteSource } from '../../engine/io/fs-data-input-stream';
import { resolveRealPath } from '../../platform/paths';
import { createTruncationError, FileVersions, verifyVersion } from './file-versions';

const WINDOW_BYTES = 32 * 1024;
/** The error codes that a listing treats as a missing path. */
const NOT_FOUND_CODES = new Set(['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG']);

function createReadError(path: Path, error: unknown): InputError {
  const { code, message } = error as NodeJS.ErrnoException;
  const details = { path: path.toString() };
  if (code === 'ENOENT')
    return new InputError(t('The file no longer exists.'), {
      ...details,
      remedy: t('Restore the file, then refresh the preview.'),
    });
  return new InputError(t('The file cannot be read: {0}', message), {
    ...details,
    remedy: t('Check that you have read permission for the file.'),
  });
}

function withReadErrorHandling<T>(path: Path, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw createReadError(path, error);
  }
}

function readFully(
  fd: number,
  path: Path,
  position: number,
  buffer: Uint8Array,
  offset: number,
  count: number,
): void {
  for (let totalBytesRead = 0; totalBytesRead < count;) {
    const bytesRead = withReadErrorHandling(path, () =>
      fs.readSync(fd, buffer, offset + totalBytesRead, count - totalBytesRead, position + totalBytesRead),
    );
    totalBytesRead += bytesRead;
    if (bytesRead === 0) throw createTruncationError(path.toString(), position + totalBytesRead);
  }
}

export class LocalFileSystem extends FileSystem {
  /**
   * The cached range that starts at the last small read. A job can have millions of tiny splits, each of
   * which would otherwise require four system calls.
   */
  private window?: { path: string; start: number; length: number };
  private readonly windowBytes = Buffer.allocUnsafeSlow(WINDOW_BYTES);
  /**
   * Each file is read at the length that was first recorded, so that all splits of a growing file use the
   * same length.
   */
  private readonly versions: FileVersions;

  /** File descriptors, by path, that the caller owns and closes. */
  private readonly borrowedDescriptors = new Map<string, number>();

  /** `snapshots` maps a path to the snapshot file that is read in its place. */
  constructor(
    public blockSize: number,
    snapshots: Readonly<Record<string, string>> = {},
  ) {
    super();
    this.versions = new FileVersions(snapshots);
  }

  private toNativePath(path: Path): string {
    return this.versions.resolveFile(path.toString());
  }

  getFileStatus(path: Path): FileStatus | undefined {
    let stats: fs.Stats | undefined;
    try {
      stats = fs.statSync(this.toNativePath(path), { throwIfNoEntry: false });
    } catch (error) {
      if (NOT_FOUND_CODES.has((error as NodeJS.ErrnoException).code ?? '')) return undefined;
      throw createReadError(path, error);
    }
    if (!stats) return undefined;
    if (stats.isDirectory())
      return new FileStatus(path, 0, true, this.blockSize, resolveRealPath(path.toString()));
    const { length } = this.versions.recordVersion(path.toString(), stats);
    return new FileStatus(path, length || 0, false, this.blockSize);
  }

  /**
   * Returns the version to pass to another reader's `setPlannedFileVersions()`. `isShared` means that several
   * readers will read parts of the file.
   */
  getVersion(path: string, isShared: boolean): FileVersion | undefined {
    this.versions.startReading();
    if (isShared) this.versions.addFingerprint(path);
    return this.versions.get(path);
  }

  /**
   * Replaces the recorded versions with the versions in `files`, which another file system used for planning.
   */
  setPlannedFileVersions(files: LocalFileReference[]): void {
    this.versions.clear();
    this.versions.startReading();
    this.borrowedDescriptors.clear();
    for (const { path, version, descriptor } of files) {
      if (descriptor !== undefined) this.borrowedDescriptors.set(path, descriptor);
      if (version) this.versions.set(path, version);
    }
  }

  listStatus(directory: Path): FileStatus[] {
    const names = withReadErrorHandling(directory, () => fs.readdirSync(directory.toString()));
    return sortByPath(names.flatMap((name) => this.getFileStatus(new Path(directory, name)) ?? []));
  }

  openSource(path: Path): ByteSource {
    const name = path.toString();
    const plannedVersion = this.versions.get(name);
    // Opening a pipe could block indefinitely, and its bytes could not be read twice.
    if (Number.isNaN(plannedVersion?.length))
      throw new InputError(t('The path is a pipe or a device, not a regular file.'), {
        path: path.toString(),
        remedy: t('Save the content to a local file, and preview that file.'),
      });
    this.versions.startReading();
    // The cached window may contain the entire split, so in that case the file is opened lazily.
    const borrowedDescriptor = this.borrowedDescriptors.get(name);
    let fd =
      borrowedDescriptor ?? (plannedVersion && this.window?.path === name ? undefined : this.openFile(path));
    const version = plannedVersion ?? this.versions.recordVersion(name, fs.fstatSync(fd!));
    const { length } = version;
    const readFile = (position: number, buffer: Uint8Array, offset: number, count: number): void => {
      fd ??= this.openFile(path);
      // A single read of the entire file cannot mix two versions, so it needs no fingerprint.
      if (count < length) this.versions.addFingerprint(name, fd);
      readFully(fd, path, position, buffer, offset, count);
      verifyVersion(name, version, fd);
    };
    return {
      length,
      read: (position, buffer, offset, requestedBytes): number => {
        const count = Math.max(0, Math.min(requestedBytes, length - position));
        if (count > WINDOW_BYTES / 2) readFile(position, buffer, offset, count);
        else if (count > 0) {
          let { window } = this;
          if (
            window?.path !== path.toString() ||
            position < window.start ||
            position + count > window.start + window.length
          ) {
            window = {
              path: path.toString(),
              start: position,
              length: Math.min(WINDOW_BYTES, length - position),
            };
            this.window = undefined;
            readFile(position, this.windowBytes, 0, window.length);
            this.window = window;
          }
          copyBytes(this.windowBytes, position - window.start, count, buffer, offset);
        }
        return count;
      },
      close: (): void => {
        if (fd !== undefined && fd !== borrowedDescriptor) fs.closeSync(fd);
      },
    };
  }

  private openFile(path: Path): number {
    return withReadErrorHandling(path, () => fs.openSync(this.toNativePath(path), 'r'));
  }
}
