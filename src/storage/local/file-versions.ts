// Detects a local file that is replaced or rewritten after planning. Appending to a file is not a change.
import fs from 'node:fs';
import { t } from '@vscode/l10n';
import type { FileVersion } from '../../common/data/splits';
import { InputError } from '../../common/errors';
import { computeCrc32 } from '../../engine/io/checksums';

/** A fingerprint covers evenly spaced samples of this size, which include both ends of the file. */
const SAMPLE_BYTES = 4096;
const BYTES_PER_SAMPLE = 128 * 1024;
const MAX_SAMPLES = 32;
/**
 * The maximum number of files that are fingerprinted before the first read. Any other file is fingerprinted
 * when it is read.
 */
const MAX_EAGER_FINGERPRINTS = 256;
/** An append updates the modification time first, and the length within this delay. */
const APPEND_DELAY_MS = 50;

const sampleBuffer = Buffer.allocUnsafeSlow(SAMPLE_BYTES);

function computeFingerprint(descriptor: number, length: number): number {
  const sampleBytes = Math.min(length, SAMPLE_BYTES);
  const intervalCount = Math.min(MAX_SAMPLES - 1, Math.ceil((length - sampleBytes) / BYTES_PER_SAMPLE));
  let fingerprint = 0;
  for (let index = 0; index <= intervalCount; index++) {
    const position = index === 0 ? 0 : Math.floor(((length - sampleBytes) * index) / intervalCount);
    const byteCount = fs.readSync(descriptor, sampleBuffer, 0, sampleBytes, position);
    fingerprint = computeCrc32(sampleBuffer.subarray(0, byteCount), fingerprint);
  }
  return fingerprint;
}

function createVersion(stats: fs.Stats): FileVersion {
  return { length: stats.isFile() ? stats.size : NaN, inode: stats.ino, modifiedMs: stats.mtimeMs };
}

export function createTruncationError(path: string, offset: number): InputError {
  return new InputError(t('The file was truncated after its splits were planned.'), {
    path,
    offset,
    remedy: t('Refresh the preview after the write to the file has completed.'),
  });
}

function isSameContent(version: FileVersion, descriptor: number, stats: fs.Stats): boolean {
  const hasGrown = stats.size > version.length;
  if (hasGrown ? stats.ino !== version.inode : stats.mtimeMs !== version.modifiedMs) return false;
  // Some network file systems renumber inodes, so a new inode alone is not a change.
  if (!hasGrown && stats.ino === version.inode) return true;
  // Without a fingerprint, an append cannot be distinguished from a rewrite.
  if (version.fingerprint === undefined) return !hasGrown;
  return version.fingerprint === computeFingerprint(descriptor, version.length);
}

/**
 * Call this function after a read. Throws unless the file of `descriptor` still starts with the content that
 * `version` describes.
 */
export function verifyVersion(path: string, version: FileVersion, descriptor: number): void {
  let stats = fs.fstatSync(descriptor);
  if (stats.size === version.length && stats.mtimeMs !== version.modifiedMs) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, APPEND_DELAY_MS);
    stats = fs.fstatSync(descriptor);
  }
  if (stats.size < version.length) throw createTruncationError(path, stats.size);
  if (isSameContent(version, descriptor, stats)) return;
  throw new InputError(t('The file has changed since the job was planned.'), {
    path,
    remedy: t('Refresh the preview after the write to the file has completed.'),
  });
}

/** The planned version of each local file of one job, by path. */
export class FileVersions extends Map<string, FileVersion> {
  private hasStartedReading = false;
  private readonly snapshots: Map<string, string>;

  /** `snapshots` maps a path to the snapshot file that is read in its place. */
  constructor(snapshots: Readonly<Record<string, string>> = {}) {
    super();
    this.snapshots = new Map(Object.entries(snapshots));
  }

  resolveFile(path: string): string {
    return this.snapshots.get(path) ?? path;
  }

  /** Records the version of `path` unless a version is already recorded, and returns the recorded version. */
  recordVersion(path: string, stats: fs.Stats): FileVersion {
    const version = this.get(path) ?? createVersion(stats);
    this.set(path, version);
    return version;
  }

  /** Skips a file that cannot be opened, because the file's reader reports that error. */
  private withDescriptor(path: string, action: (descriptor: number) => void): void {
    let descriptor: number;
    try {
      descriptor = fs.openSync(this.resolveFile(path), 'r');
    } catch {
      return;
    }
    try {
      action(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  }

  /**
   * Adds a fingerprint to the recorded version of `path` if that version is still current. Pass `descriptor`
   * to avoid reopening the file.
   */
  addFingerprint(path: string, descriptor?: number): void {
    this.assignFingerprint(
      path,
      descriptor,
      (version, stats) => stats.size === version.length && stats.mtimeMs === version.modifiedMs,
    );
  }

  private assignFingerprint(
    path: string,
    descriptor: number | undefined,
    isAcceptable: (version: FileVersion, stats: fs.Stats) => boolean,
  ): void {
    const version = this.get(path);
    if (!version?.length || version.fingerprint !== undefined) return;
    const setFingerprint = (openDescriptor: number): void => {
      try {
        if (isAcceptable(version, fs.fstatSync(openDescriptor)))
          version.fingerprint = computeFingerprint(openDescriptor, version.length);
      } catch {
        // The reader gets the same I/O error, and reports it with its split and offset.
      }
    };
    if (descriptor === undefined) this.withDescriptor(path, setFingerprint);
    else setFingerprint(descriptor);
  }

  /**
   * Must be called before the first read; later calls do nothing. Fingerprints the most recently modified
   * files, because a writer may still be appending to those files.
   */
  startReading(): void {
    if (this.hasStartedReading) return;
    this.hasStartedReading = true;
    const modificationTimes = Float64Array.from(this.values(), ({ modifiedMs }) => modifiedMs).sort();
    const thresholdMs = modificationTimes.at(-MAX_EAGER_FINGERPRINTS - 1) ?? -Infinity;
    for (const [path, { modifiedMs }] of this)
      if (modifiedMs > thresholdMs) this.assignFingerprint(path, undefined, () => true);
  }

  /** Calls `verifyVersion()` for a file that another process has read. */
  verifyVersion(path: string): void {
    const version = this.get(path);
    if (version?.length) this.withDescriptor(path, (descriptor) => verifyVersion(path, version, descriptor));
  }
}
