// The store listings and local AWS profiles that the "Preview Remote Path…" command needs.
import type { Conf, StoreAccessOptions } from '../common/data/job';
import { createDetachedConfiguration } from '../engine/conf/configuration';
import { getPathRoot, Path } from '../engine/fs/path';
import { createEndpoint } from '../storage/registry';
import { FIRST_PAGE_CURSOR, type ListingPage, EMPTY_DIRECTORY_NAME } from '../storage/remote/store';
import { StoreClient } from '../storage/remote/store-client';

const MAX_LISTED_ENTRIES = 5000;
/** The limit on listing requests, since a page may have few entries or none. */
const MAX_PAGES = 10;

export interface RemoteDirectoryEntry {
  path: string;
  length: number;
  isDirectory: boolean;
}

export interface RemoteDirectoryListing {
  entries: RemoteDirectoryEntry[];
  /** True if the directory has further entries that were not listed. */
  hasMore: boolean;
}

/**
 * Returns the first `MAX_LISTED_ENTRIES` entries if `address` is a directory, otherwise `file` or `missing`.
 */
export function inspectRemotePath(
  address: string,
  conf: Conf,
  access: StoreAccessOptions,
): RemoteDirectoryListing | 'file' | 'missing' {
  const client = new StoreClient(createEndpoint(address, createDetachedConfiguration(conf), access), 1);
  const status = client.start({ method: 'stat', path: address }).wait();
  if (!status?.isDirectory) return status ? 'file' : 'missing';
  const listPage = (cursor: string): ListingPage =>
    client.start({ method: 'list', path: address, cursor }).wait();
  const entriesByKey = new Map<string, RemoteDirectoryEntry>();
  let cursor: string | undefined = FIRST_PAGE_CURSOR;
  for (
    let pageCount = 0;
    cursor !== undefined && pageCount < MAX_PAGES && entriesByKey.size < MAX_LISTED_ENTRIES;
    pageCount++
  ) {
    const { entries, next } = listPage(cursor);
    for (const { name, length, isDirectory } of entries) {
      if (name === EMPTY_DIRECTORY_NAME) continue;
      const path = new Path(address, name).toString();
      // A bucket is a root path, which needs a trailing slash.
      entriesByKey.set(`${isDirectory} ${name}`, {
        path: path === getPathRoot(path) ? `${path}/` : path,
        length,
        isDirectory,
      });
    }
    cursor = next;
  }
  return {
    entries: [...entriesByKey.values()].slice(0, MAX_LISTED_ENTRIES),
    hasMore: cursor !== undefined || entriesByKey.size > MAX_LISTED_ENTRIES,
  };
}

/** Returns the sorted profile names in the AWS `config` and `credentials` files. */
export async function listAwsProfiles(): Promise<string[]> {
  const { loadSharedConfigFiles } = await import('../storage/providers/s3/aws');
  const { configFile, credentialsFile } = await loadSharedConfigFiles({ ignoreCache: true });
  const profiles = Object.keys(configFile).filter((name) => !/^(?:sso-session|services)\./.test(name));
  return [...new Set([...profiles, ...Object.keys(credentialsFile)])].sort();
}
