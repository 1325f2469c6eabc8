import { t } from '@vscode/l10n';
import { LRUCache } from 'lru-cache';
import { InputError, toError, toFailure } from '../../common/errors';
import type { Configuration } from '../../engine/conf/configuration';
import { LIST_STATUS_NUM_THREADS } from '../../engine/conf/keys';
import {
  type BlockLocation,
  FileStatus,
  FileSystem,
  type ContentPrefetchHint,
} from '../../engine/fs/file-system';
import { getPathRoot, Path } from '../../engine/fs/path';
import type { ByteSource } from '../../engine/io/fs-data-input-stream';
import { checkFileCount, getDirectoryPaths } from '../../engine/mapreduce/listing';
import { MAX_FILES } from '../../engine/validation/limits';
import { KeyIndex } from './key-index';
import { PageCacheView, RemoteFile } from './page-cache';
import type { RemoteFilePart } from './read-ahead';
import { RemoteReader } from './remote-source';
import {
  type RemoteEndpoint,
  FIRST_PAGE_CURSOR,
  getMaxConcurrentReads,
  type KeysPage,
  type RemoteListingEntry,
  type ListingPage,
  EMPTY_DIRECTORY_NAME,
  type RemoteStatus,
} from './store';
import { type PendingStoreCall, StoreClient } from './store-client';

const MAX_PREFETCHED_REQUESTS = 1000;
const MIN_CONCURRENT_FLAT_LISTINGS = 16;
/**
 * The minimum number of directories for a key scan. Fewer directories are requested individually and
 * concurrently, which avoids listing unrelated keys.
 */
const MIN_SCANNED_DIRECTORIES = 4;
/**
 * The maximum number of empty objects that are checked for descendant keys, at one request each. A sample is
 * sufficient, because a tool that marks directories with empty objects marks every directory.
 */
const MAX_CHECKED_EMPTY_OBJECTS = 16;

const toObjectKey = (path: Path): string => path.toString().slice(getPathRoot(path.toString()).length);
const toKeyPrefix = (directory: Path, namePrefix = ''): string =>
  toObjectKey(new Path(directory, namePrefix));

/**
 * Returns false if the listing fails, because credentials without list permission may still have read
 * permission.
 */
function hasObjects(pendingKeys: PendingStoreCall<KeysPage>): boolean {
  try {
    return pendingKeys.wait().entries.some(({ length }) => length > 0);
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

function createHostlessBlocks(length: number, blockSize: number): BlockLocation[] {
  return Array.from({ length: Math.ceil(length / blockSize) }, (_, index) => ({
    offset: index * blockSize,
    length: Math.min(blockSize, length - index * blockSize),
    hosts: [],
    cachedHosts: [],
    racks: [],
  }));
}

/**
 * The file system of one server, for any kind of store. Each plan has a new instance, and therefore checks
 * again whether the files have changed.
 */
export class RemoteFileSystem extends FileSystem {
  private readonly client: StoreClient;
  private readonly cache: PageCacheView;
  /**
   * The first observed status of each file, so that a growing file has the same length for the entire job.
   */
  private readonly plannedStatuses = new Map<string, RemoteStatus>();
  private readonly blockLocationCache = new LRUCache<string, BlockLocation[]>({ max: 1000 });
  /** Prefetched requests for statuses and for the first pages of listings. */
  private readonly prefetchedStatuses = new Map<string, PendingStoreCall<RemoteStatus | undefined>>();
  private readonly prefetchedListings = new Map<string, PendingStoreCall<ListingPage>>();
  private readonly emptyNameDirectories = new Set<string>();
  private keyIndex?: KeyIndex;
  private readonly reader: RemoteReader;

  constructor(
    private readonly endpoint: RemoteEndpoint,
    conf: Configuration,
  ) {
    super();
    const minConcurrentListings = endpoint.hasFlatKeys ? MIN_CONCURRENT_FLAT_LISTINGS : 1;
    this.client = new StoreClient(
      endpoint,
      Math.max(minConcurrentListings, conf.getInt(LIST_STATUS_NUM_THREADS, 1)),
    );
    this.cache = new PageCacheView(endpoint);
    this.reader = new RemoteReader(getMaxConcurrentReads(endpoint));
  }

  getFileStatus(file: Path): FileStatus | undefined {
    const path = file.toString();
    let status = this.getCachedStatus(file);
    if (status === undefined) {
      const pending = this.prefetchedStatuses.get(path) ?? this.client.start({ method: 'stat', path });
      this.prefetchedStatuses.delete(path);
      status = pending.wait();
    }
    return status ? this.toFileStatus(file, status) : undefined;
  }

  override prefetchStatuses(paths: readonly Path[]): void {
    if (!this.endpoint.hasFlatKeys || paths.length < MIN_SCANNED_DIRECTORIES) return;
    const isUncached = (path: Path): boolean => this.getCachedStatus(path) === undefined;
    const uncachedPaths = paths.filter(isUncached);
    if (uncachedPaths.length >= MIN_SCANNED_DIRECTORIES)
      this.getKeyIndex(paths[0]).indexChildKeys(uncachedPaths.map(toObjectKey));
    for (const path of uncachedPaths.filter(isUncached).map(String)) {
      if (this.prefetchedStatuses.size < MAX_PREFETCHED_REQUESTS && !this.prefetchedStatuses.has(path))
        this.prefetchedStatuses.set(path, this.client.start({ method: 'stat', path }));
    }
  }

  override prefetchListings(directories: readonly Path[], requestedPrefix = ''): void {
    if (this.client.maxConcurrentListings === 1) return;
    const namePrefix = this.endpoint.hasFlatKeys ? requestedPrefix : '';
    if (this.endpoint.hasFlatKeys && directories.length >= MIN_SCANNED_DIRECTORIES)
      this.getKeyIndex(directories[0]).indexChildKeys(
        directories.map((directory) => toKeyPrefix(directory, namePrefix)),
      );
    for (const directory of directories) {
      const name = new Path(directory, namePrefix).toString();
      if (this.prefetchedListings.size === MAX_PREFETCHED_REQUESTS) return;
      if (!this.prefetchedListings.has(name) && !this.keyIndex?.isIndexed(toKeyPrefix(directory, namePrefix)))
        this.prefetchedListings.set(name, this.startListing(directory, namePrefix, FIRST_PAGE_CURSOR));
    }
  }

  override prefetchTree(directories: readonly Path[], isHidden: (name: string) => boolean): void {
    if (!this.endpoint.hasFlatKeys || directories.length === 0) return;
    this.getKeyIndex(directories[0]).indexDescendantKeys(
      directories.map((directory) => toKeyPrefix(directory)),
      { isHidden, onFiles: (count) => checkFileCount(count, directories[0]) },
    );
  }

  override prefetchContent({ parts, isSequential, columns }: ContentPrefetchHint): void {
    this.reader.scheduleParts(this.filterFileParts(parts), isSequential, columns);
  }

  listStatus(directory: Path): FileStatus[] {
    return this.listDirectory(directory, '');
  }

  override listByPrefix(directory: Path, namePrefix: string): FileStatus[] {
    return this.endpoint.hasFlatKeys && namePrefix
      ? this.listDirectory(directory, namePrefix)
      : this.listStatus(directory);
  }

  override takeUnreachableDirectories(matches: readonly FileStatus[]): string[] {
    if (!this.endpoint.hasFlatKeys) return [];
    const directoryPaths = new Set(getDirectoryPaths(matches).map(String));
    const shadowedDirectories = matches
      .filter((match) => match.getLen() === 0 && !directoryPaths.has(match.getPath().toString()))
      .slice(0, MAX_CHECKED_EMPTY_OBJECTS)
      .map((match) => match.getPath().toString())
      .map((path) => ({ path, keys: this.client.start({ method: 'listKeys', path, prefix: '', after: '' }) }))
      .filter(({ keys }) => hasObjects(keys))
      .map(({ path }) => `${path}/`);
    const unreachablePaths = [...this.emptyNameDirectories, ...shadowedDirectories];
    this.emptyNameDirectories.clear();
    return unreachablePaths;
  }

  /** If the store does not report locations, the blocks have correct ranges but no hosts. */
  override getFileBlockLocations(file: FileStatus): BlockLocation[] {
    // S3A also reports an object as one block on localhost.
    if (this.endpoint.hasFlatKeys) return super.getFileBlockLocations(file);
    const path = file.getPath().toString();
    const range = { offset: 0, length: file.getLen() };
    const blockLocations =
      this.blockLocationCache.get(path) ??
      this.client.start({ method: 'blockLocations', path, range }).wait();
    this.blockLocationCache.set(path, blockLocations);
    return blockLocations.length > 0
      ? blockLocations
      : createHostlessBlocks(file.getLen(), file.getBlockSize());
  }

  openSource(file: Path): ByteSource {
    const path = file.toString();
    if (!this.plannedStatuses.has(path)) this.getFileStatus(file);
    const status = this.plannedStatuses.get(path);
    if (!status)
      throw new InputError(t('The input path does not exist.'), {
        path,
        remedy: t('Check the spelling; names are case-sensitive.'),
      });
    return this.reader.open(this.createRemoteFile(path, status));
  }

  private createRemoteFile(path: string, status: RemoteStatus): RemoteFile {
    return new RemoteFile(
      this.cache.getCacheKey(path, status),
      status.length,
      this.endpoint.hasFlatKeys ? Infinity : status.blockSize,
      (range) => this.client.start({ method: 'read', path, range, version: status.version }),
    );
  }

  private *filterFileParts(parts: ContentPrefetchHint['parts']): Generator<RemoteFilePart> {
    for (const { path, start, length } of parts) {
      const status = this.plannedStatuses.get(path);
      if (status && length > 0)
        yield { file: this.createRemoteFile(path, status), start, end: start + length };
    }
  }

  /** Returns null if `path` does not exist, and undefined if a server request is required. */
  private getCachedStatus(path: Path): RemoteStatus | null | undefined {
    if (!this.endpoint.hasFlatKeys || toObjectKey(path) === '') return undefined;
    return this.plannedStatuses.get(path.toString()) ?? this.keyIndex?.getStatus(toObjectKey(path));
  }

  private getKeyIndex(pathInBucket: Path): KeyIndex {
    const path = getPathRoot(pathInBucket.toString());
    const listKeys = (prefix: string, after: string): KeysPage | undefined => {
      try {
        return this.client.start({ method: 'listKeys', path, prefix, after }).wait();
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        // A policy may allow only some prefixes, or only listings with a delimiter.
        if (error.details.kind !== 'transient') return undefined;
        throw toError({ ...toFailure(error), path: pathInBucket.toString() });
      }
    };
    this.keyIndex ??= new KeyIndex(listKeys, 2 * MAX_FILES);
    return this.keyIndex;
  }

  private listDirectory(directory: Path, namePrefix: string): FileStatus[] {
    const name = new Path(directory, namePrefix).toString();
    const firstPage = this.prefetchedListings.get(name);
    this.prefetchedListings.delete(name);
    const indexedChildren = firstPage
      ? undefined
      : this.keyIndex?.listChildren(toKeyPrefix(directory, namePrefix));
    // A path without children may be a file, or may not exist.
    const isResolved =
      indexedChildren &&
      (indexedChildren.length > 0 || namePrefix || this.getCachedStatus(directory)?.isDirectory);
    const entries = isResolved ? indexedChildren : this.listPages(directory, namePrefix, firstPage);
    const namedEntries = entries.filter((entry) => entry.name !== EMPTY_DIRECTORY_NAME);
    if (namedEntries.length < entries.length)
      this.emptyNameDirectories.add(new Path(directory, EMPTY_DIRECTORY_NAME).toString());
    return namedEntries.map((entry) =>
      this.toFileStatus(entry.name === '' ? directory : new Path(directory, entry.name), entry),
    );
  }

  private listPages(
    directory: Path,
    namePrefix: string,
    firstPage?: PendingStoreCall<ListingPage>,
  ): RemoteListingEntry[] {
    const children = new Map<string, RemoteListingEntry>();
    const usedCursors = new Set([FIRST_PAGE_CURSOR]);
    for (let pending = firstPage ?? this.startListing(directory, namePrefix, FIRST_PAGE_CURSOR); ;) {
      const { entries, next } = pending.wait();
      for (const entry of entries) {
        // An object and a directory may have the same name.
        const name = entry.isDirectory ? `${entry.name}/` : entry.name;
        if (children.has(name)) throw this.createStalledListingError(directory.toString(), children.size);
        children.set(name, entry);
      }
      if (next === undefined) return [...children.values()];
      if (usedCursors.has(next)) throw this.createStalledListingError(directory.toString(), children.size);
      checkFileCount(children.size, directory);
      usedCursors.add(next);
      pending = this.startListing(directory, namePrefix, next);
    }
  }

  private startListing(directory: Path, namePrefix: string, cursor: string): PendingStoreCall<ListingPage> {
    return this.client.start({ method: 'list', path: directory.toString(), cursor, namePrefix });
  }

  private toFileStatus(path: Path, observedStatus: RemoteStatus): FileStatus {
    const firstStatus = this.plannedStatuses.get(path.toString());
    const plannedStatus =
      firstStatus?.isDirectory === observedStatus.isDirectory ? firstStatus : observedStatus;
    if (firstStatus?.isDirectory !== false) this.plannedStatuses.set(path.toString(), plannedStatus);
    return new FileStatus(path, plannedStatus.length, observedStatus.isDirectory, plannedStatus.blockSize);
  }

  private createStalledListingError(path: string, entryCount: number): InputError {
    return new InputError(
      t("The server's pagination cursor for this directory did not advance after {0} entries.", entryCount),
      {
        path,
        remedy: this.endpoint.stalledListingHint,
      },
    );
  }
}
