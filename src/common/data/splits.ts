export interface InputFile {
  path: string;
  length: number;
  blockSize: number;
}

export interface SkippedFile {
  path: string;
  reason:
    | 'hidden'
    | 'filter'
    | 'directory'
    | 'loop'
    | 'unreachable'
    | 'suffix'
    | 'empty'
    | 'copying'
    | 'glob'
    | 'nested'
    | 'unpartitioned'
    | 'uncommitted';
}

export interface SplitPart {
  path: string;
  start: number;
  length: number;
  /** Set on a sub-split, which one worker reads: the range of the split that contains it. */
  of?: { start: number; length: number };
}

export interface SplitInfo {
  /**
   * The split's file ranges. Only a combined split has several parts, and a custom split class that is not
   * file-based has no parts.
   */
  parts: SplitPart[];
  hosts: string[];
  inMemoryHosts?: string[];
}

export function sumFileLengths(files: { length: number }[]): number {
  return files.reduce((sum, { length }) => sum + length, 0);
}

export function findLargestFile(files: InputFile[]): InputFile | undefined {
  return files.reduce<InputFile | undefined>(
    (largest, file) => (largest && largest.length >= file.length ? largest : file),
    undefined,
  );
}

/** The state of a local file when a job was planned. */
export interface FileVersion {
  /** NaN for a pipe or a device. */
  length: number;
  inode: number;
  modifiedMs: number;
  /** A CRC-32 of samples of the bytes within `length`, which distinguishes an append from a rewrite. */
  fingerprint?: number;
}

/**
 * A local file, with the version that another reader has seen. If `descriptor` is set, reads use that file
 * even after its path is replaced.
 */
export interface LocalFileReference {
  path: string;
  /** Unset for a custom reader, whose runtime checks the versions itself. */
  version?: FileVersion;
  descriptor?: number;
}
