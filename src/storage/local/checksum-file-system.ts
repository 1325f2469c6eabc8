import fs from 'node:fs';
import type { ReaderDiagnostic } from '../../common/data/findings';
import { InputError } from '../../common/errors';
import { Path } from '../../engine/fs/path';
import {
  CHECKSUM_HEADER_BYTES,
  getChecksumPath,
  parseChunkSize,
  withChecksumVerification,
} from '../../engine/io/checksums';
import { type ByteSource, readRange } from '../../engine/io/fs-data-input-stream';
import { LocalFileSystem } from './local-file-system';

const LISTING_THRESHOLD_FILE_COUNT = 500;

function hasNoChecksumFiles(directory: string): boolean {
  try {
    return !fs.readdirSync(directory).some((name) => /\.crc$/i.test(name));
  } catch {
    // The files may be readable even if the directory cannot be listed.
    return false;
  }
}

/** A local file system that verifies each file against its sibling `.crc` file during reads. */
export class ChecksumFileSystem extends LocalFileSystem {
  /** A separate file system, so that checksum reads do not evict file data from the read window. */
  private readonly checksumFileSystem = new LocalFileSystem(0);
  /** The checksum file of the most recently opened file, cached for that file's next split. */
  private lastFile?: { path: string; checksumPath: Path; chunkSize?: number };
  private currentDirectory?: { path: string; openedFileCount: number; hasNoChecksums?: boolean };

  constructor(
    blockSize: number,
    snapshots: Readonly<Record<string, string>> | undefined,
    private readonly onDiagnostic: (diagnostic: ReaderDiagnostic) => void,
  ) {
    super(blockSize, snapshots);
  }

  private readChunkSize(checksumPath: Path): number | undefined {
    let checksumSource: ByteSource | undefined;
    try {
      checksumSource = this.checksumFileSystem.getFileStatus(checksumPath)?.getLen()
        ? this.checksumFileSystem.openSource(checksumPath)
        : undefined;
      return checksumSource && parseChunkSize(readRange(checksumSource, 0, CHECKSUM_HEADER_BYTES));
    } catch (error) {
      // Hadoop also reads without verification if the checksum file cannot be opened.
      if (error instanceof InputError) return undefined;
      throw error;
    } finally {
      checksumSource?.close();
    }
  }

  /**
   * After `LISTING_THRESHOLD_FILE_COUNT` files of one directory, lists the directory once, which is faster
   * than a checksum file lookup for each file.
   */
  private canHaveChecksums(path: string): boolean {
    const nameStart = path.lastIndexOf('/') + 1;
    const directory = path.slice(0, nameStart);
    if (this.currentDirectory?.path !== directory)
      this.currentDirectory = { path: directory, openedFileCount: 0 };
    if (++this.currentDirectory.openedFileCount === LISTING_THRESHOLD_FILE_COUNT)
      this.currentDirectory.hasNoChecksums = hasNoChecksumFiles(directory);
    return !this.currentDirectory.hasNoChecksums;
  }

  override openSource(file: Path): ByteSource {
    const path = file.toString();
    if (this.lastFile?.path !== path) {
      const checksumPath = new Path(getChecksumPath(path));
      this.lastFile = {
        path,
        checksumPath,
        chunkSize: this.canHaveChecksums(path) ? this.readChunkSize(checksumPath) : undefined,
      };
    }
    const { checksumPath, chunkSize } = this.lastFile;
    const dataSource = super.openSource(file);
    if (chunkSize === undefined) return dataSource;
    return withChecksumVerification(
      dataSource,
      this.checksumFileSystem.openSource(checksumPath),
      chunkSize,
      (offset) => this.onDiagnostic({ kind: 'stale-checksum', path, offset }),
    );
  }
}
