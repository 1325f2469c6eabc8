import {
  type BlockLocation,
  FileStatus,
  FileSystem,
  type ContentPrefetchHint,
} from '../../../engine/fs/file-system';
import type { Path } from '../../../engine/fs/path';
import type { ByteSource } from '../../../engine/io/fs-data-input-stream';
import { LocalFileSystem } from '../../../storage/local/local-file-system';
import type { RunningTask } from './running-task';

/** Wraps a file system, and registers each stream with the task that opens the stream. */
export class JobFileSystem extends FileSystem {
  readonly #getTask: () => RunningTask | undefined;

  constructor(
    readonly delegate: FileSystem,
    getTask: () => RunningTask | undefined,
  ) {
    super();
    this.#getTask = getTask;
  }

  openSource(path: Path): ByteSource {
    const source = this.delegate.openSource(path);
    const task = this.#getTask();
    if (!task) return source;
    task.streams.set(source, path);
    return {
      length: source.length,
      maxReadBytes: task.maxReadBytes,
      prefetchRanges: source.prefetchRanges?.bind(source),
      read(position, buffer, offset, length): number {
        const bytesRead = source.read(position, buffer, offset, length);
        task.onRead(bytesRead, source.length);
        return bytesRead;
      },
      close(): void {
        if (task.streams.delete(source)) source.close();
      },
    };
  }

  getFileStatus(path: Path): FileStatus | undefined {
    return this.delegate.getFileStatus(path);
  }

  listStatus(directory: Path): FileStatus[] {
    return this.delegate.listStatus(directory);
  }

  override listByPrefix(directory: Path, namePrefix: string): FileStatus[] {
    return this.delegate.listByPrefix(directory, namePrefix);
  }

  override getFileBlockLocations(file: FileStatus): BlockLocation[] {
    return this.delegate.getFileBlockLocations(file);
  }

  override takeUnreachableDirectories(matches: readonly FileStatus[]): string[] {
    return this.delegate.takeUnreachableDirectories(matches);
  }

  override prefetchStatuses(paths: readonly Path[]): void {
    this.delegate.prefetchStatuses(paths);
  }

  override prefetchListings(directories: readonly Path[], namePrefix?: string): void {
    this.delegate.prefetchListings(directories, namePrefix);
  }

  override prefetchTree(directories: readonly Path[], isHidden: (name: string) => boolean): void {
    this.delegate.prefetchTree(directories, isHidden);
  }

  override prefetchContent(hint: ContentPrefetchHint): void {
    this.delegate.prefetchContent(hint);
  }
}

function getOrCompute<Value>(cache: Map<string, Value>, key: string, computeValue: () => Value): Value {
  if (!cache.has(key)) cache.set(key, computeValue());
  return cache.get(key)!;
}

const createListingKey = (directory: Path, namePrefix = ''): string =>
  `${directory.toString()}\0${namePrefix}`;

/**
 * Caches statuses, listings and block locations, so that later plans get the same metadata as the first plan.
 */
export class CachingFileSystem extends JobFileSystem {
  readonly #statuses = new Map<string, FileStatus | undefined>();
  readonly #listings = new Map<string, FileStatus[]>();
  readonly #blockLocations = new Map<string, BlockLocation[]>();

  /** The block size of a local file comes from the job's configuration. */
  #withCurrentBlockSize(status: FileStatus): FileStatus {
    const { delegate } = this;
    return delegate instanceof LocalFileSystem && status.getBlockSize() !== delegate.blockSize
      ? new FileStatus(
          status.getPath(),
          status.getLen(),
          status.isDirectory(),
          delegate.blockSize,
          status.identity,
        )
      : status;
  }

  override getFileStatus(path: Path): FileStatus | undefined {
    const status = getOrCompute(this.#statuses, path.toString(), () => super.getFileStatus(path));
    return status && this.#withCurrentBlockSize(status);
  }

  override listStatus(directory: Path): FileStatus[] {
    return getOrCompute(this.#listings, createListingKey(directory), () => super.listStatus(directory)).map(
      (status) => this.#withCurrentBlockSize(status),
    );
  }

  override listByPrefix(directory: Path, namePrefix: string): FileStatus[] {
    if (this.delegate instanceof LocalFileSystem || this.#listings.has(createListingKey(directory)))
      return this.listStatus(directory);
    const key = createListingKey(directory, namePrefix);
    return [...getOrCompute(this.#listings, key, () => super.listByPrefix(directory, namePrefix))];
  }

  override prefetchListings(directories: readonly Path[], namePrefix = ''): void {
    const isCached = (directory: Path): boolean =>
      ['', namePrefix].some((prefix) => this.#listings.has(createListingKey(directory, prefix)));
    super.prefetchListings(
      directories.filter((directory) => !isCached(directory)),
      namePrefix,
    );
  }

  override getFileBlockLocations(file: FileStatus): BlockLocation[] {
    if (this.delegate instanceof LocalFileSystem) return super.getFileBlockLocations(file);
    return getOrCompute(this.#blockLocations, file.getPath().toString(), () =>
      super.getFileBlockLocations(file),
    );
  }
}
