import type { SplitPart } from '../../common/data/splits';
import { type ByteSource, FSDataInputStream } from '../io/fs-data-input-stream';
import type { Path } from './path';

export class FileStatus {
  readonly #path: Path;
  readonly #length: number;
  readonly #isDirectory: boolean;
  readonly #blockSize: number;

  constructor(
    path: Path,
    length: number,
    isDirectory: boolean,
    blockSize: number,
    /** Equal for all paths of the same directory. Used to detect symbolic link loops. */
    readonly identity?: string,
  ) {
    this.#path = path;
    this.#length = length;
    this.#isDirectory = isDirectory;
    this.#blockSize = blockSize;
  }

  getPath(): Path {
    return this.#path;
  }

  getLen(): number {
    return this.#length;
  }

  isDirectory(): boolean {
    return this.#isDirectory;
  }

  getBlockSize(): number {
    return this.#blockSize;
  }

  toString(): string {
    return `FileStatus{path=${this.#path.toString()}; isDirectory=${this.#isDirectory}; length=${this.#length}}`;
  }
}

export interface BlockLocation {
  offset: number;
  length: number;
  hosts: string[];
  /** The hosts that cache the block in memory. */
  cachedHosts: string[];
  /** The rack of each host. */
  racks: string[];
  /** The `address:port` of each host, if known. */
  names?: string[];
}

export interface ContentPrefetchHint {
  /** The split parts, in read order. Some may belong to other file systems. */
  parts: Iterable<SplitPart>;
  /** Whether `parts` directly follows the parts of the previous hint. */
  isSequential: boolean;
  /** Set for columnar readers, which start at the file's footer and prefetch their own byte ranges. */
  columns?: 'all' | 'some';
}

export const DEFAULT_RACK = '/default-rack';

export abstract class FileSystem {
  /** Returns undefined if `path` does not exist. */
  abstract getFileStatus(path: Path): FileStatus | undefined;
  /** Returns the children of `directory`, sorted by name. */
  abstract listStatus(directory: Path): FileStatus[];
  /** @internal */
  abstract openSource(path: Path): ByteSource;

  /**
   * @internal Returns the children of `directory` whose names start with `_namePrefix`, in any order. The
   * result may include other children.
   */
  listByPrefix(directory: Path, _namePrefix: string): FileStatus[] {
    return this.listStatus(directory);
  }

  /**
   * On S3, returns the directories whose objects a job cannot list: directories that were listed with an
   * empty name, and directories shadowed by an object of the same name in `_matches`. Each directory is
   * returned once.
   * @internal
   */
  takeUnreachableDirectories(_matches: readonly FileStatus[]): string[] {
    return [];
  }

  // The prefetch methods are hints about upcoming calls, so that a remote file system can send its requests
  // concurrently.

  /** @internal */
  prefetchStatuses(_paths: readonly Path[]): void {}

  /** @internal */
  prefetchListings(_directories: readonly Path[], _namePrefix = ''): void {}

  /**
   * @internal Prefetches a recursive listing of `_directories` that skips the names for which `_isHidden`
   * returns true.
   */
  prefetchTree(_directories: readonly Path[], _isHidden: (name: string) => boolean): void {}

  /** @internal */
  prefetchContent(_hint: ContentPrefetchHint): void {}

  /** Returns a single block, because Hadoop treats a local file of any size as one block. */
  getFileBlockLocations(file: FileStatus): BlockLocation[] {
    return [
      { offset: 0, length: file.getLen(), hosts: ['localhost'], cachedHosts: [], racks: [DEFAULT_RACK] },
    ];
  }

  open(path: Path): FSDataInputStream {
    return new FSDataInputStream(this.openSource(path));
  }
}
