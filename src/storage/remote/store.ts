// The interface that each kind of remote store implements. All arguments and results are plain data, because
// they cross threads.
import type { BlockLocation } from '../../engine/fs/file-system';

/** A store's server and credentials. Each store adds its own options. */
export interface RemoteEndpoint {
  /** Identifies the server. Must differ whenever the same path could refer to a different file. */
  server: string;
  /** Identifies the credentials. May contain a secret, so it is never displayed. */
  identity: string;
  /** The remedy to report when a listing does not advance. */
  stalledListingHint: string;
  /**
   * Whether the store has objects under flat keys. Such a store implements `listKeys`, and accepts many
   * concurrent requests.
   */
  hasFlatKeys?: boolean;
}

export interface RemoteStatus {
  isDirectory: boolean;
  length: number;
  blockSize: number;
  /**
   * Changes when the file is modified or replaced. Without a version, a later plan does not reuse the file's
   * pages.
   */
  version?: string;
}

export interface RemoteListingEntry extends RemoteStatus {
  /** The name within the directory. The listing of a file contains only that file, with an empty name. */
  name: string;
}

export interface ListingPage {
  entries: RemoteListingEntry[];
  /** The cursor of the next page, if there is one. */
  next?: string;
}

/** One page of the objects whose keys share a prefix, sorted by the keys' UTF-8 bytes. */
export interface KeysPage {
  /**
   * `name` is the part of the key after the directory and its slash. A directory marker's name is empty or
   * ends in a slash.
   */
  entries: RemoteListingEntry[];
  hasMore: boolean;
}

/** The suffix with which EMR and the legacy s3n file system mark a directory. */
export const DIRECTORY_MARKER_SUFFIX = '_$folder$';

/** Returns the maximum number of concurrent reads. A DataNode uses one thread per read. */
export const getMaxConcurrentReads = ({ hasFlatKeys }: RemoteEndpoint): number => (hasFlatKeys ? 64 : 4);

/** The listing name of the directory between two consecutive slashes in a key, which no path can refer to. */
export const EMPTY_DIRECTORY_NAME = '/';

/** The cursor of a listing's first page. */
export const FIRST_PAGE_CURSOR = '';

export interface RemoteByteRange {
  offset: number;
  length: number;
}

/**
 * One plan's connection to one server. It runs in the fetch thread, and its calls may be concurrent. Paths
 * are absolute addresses. A failure is an `InputError` that contains no secret; the caller adds the path and
 * the offset.
 */
export interface RemoteStore {
  /** Returns undefined if `path` does not exist. */
  stat(path: string): Promise<RemoteStatus | undefined>;
  /** A store with flat keys returns only the names that begin with `namePrefix`. */
  list(directory: string, cursor: string, namePrefix?: string): Promise<ListingPage>;
  /**
   * For a store with flat keys, lists the objects at any depth below `directory` whose relative names begin
   * with `prefix` and sort after `after`.
   */
  listKeys?(directory: string, prefix: string, after: string): Promise<KeysPage>;
  /**
   * Returns the entire `range`, in a buffer that the caller then owns. `version` is the planned version, for
   * a server that supports conditional reads.
   */
  read(path: string, range: RemoteByteRange, version?: string): Promise<Uint8Array<ArrayBuffer>>;
  /** Returns an empty array if the server does not report block locations. */
  getBlockLocations?(path: string, range: RemoteByteRange): Promise<BlockLocation[]>;
}
