// The JSON responses of WebHDFS, and their conversion to store types.
import { DEFAULT_BLOCK_SIZE } from '../../../engine/conf/keys';
import { type BlockLocation, DEFAULT_RACK } from '../../../engine/fs/file-system';
import { Path } from '../../../engine/fs/path';
import type { RemoteListingEntry, RemoteStatus } from '../../remote/store';
import { createInvalidWebHdfsResponseError } from './failures';

export interface WebHdfsStatusJson {
  pathSuffix: string;
  type: string;
  length: number;
  blockSize: number;
  modificationTime?: number;
  fileId?: number;
}

export interface WebHdfsListingJson {
  FileStatuses?: { FileStatus: WebHdfsStatusJson[] };
  DirectoryListing?: { partialListing: WebHdfsListingJson; remainingEntries: number };
}

interface DataNodeJson {
  hostName: string;
  ipAddr: string;
  xferPort: number;
  infoPort: number;
  infoSecurePort?: number;
  networkLocation: string;
}

export interface LocationsJson {
  BlockLocations?: {
    BlockLocation: {
      offset: number;
      length: number;
      hosts: string[];
      names?: string[];
      cachedHosts?: string[];
      topologyPaths: string[];
    }[];
  };
  LocatedBlocks?: {
    locatedBlocks: {
      startOffset: number;
      block: { numBytes: number };
      locations: DataNodeJson[];
      cachedLocations?: DataNodeJson[];
    }[];
  };
}

export interface WebHdfsListingBatch {
  entries: RemoteListingEntry[];
  hasMore: boolean;
}

export function toStatus(path: string, json: WebHdfsStatusJson | undefined): RemoteStatus {
  if (!json || !Number.isSafeInteger(json.length)) throw createInvalidWebHdfsResponseError(path);
  const { type, length, blockSize, modificationTime, fileId } = json;
  return {
    isDirectory: type === 'DIRECTORY',
    length,
    blockSize: blockSize || DEFAULT_BLOCK_SIZE,
    // `fileId` detects a file that was replaced by a rename. The modification time is also required, because
    // a write does not change `fileId`.
    version: modificationTime ? `${modificationTime} ${fileId ?? ''}` : undefined,
  };
}

export function toListingBatch(directory: string, json: WebHdfsListingJson | null): WebHdfsListingBatch {
  const directoryListing = json?.DirectoryListing;
  const fileStatuses = (directoryListing?.partialListing ?? json)?.FileStatuses?.FileStatus;
  if (!Array.isArray(fileStatuses) || !fileStatuses.every((entry) => typeof entry?.pathSuffix === 'string'))
    throw createInvalidWebHdfsResponseError(directory);
  if (directoryListing && !Number.isSafeInteger(directoryListing.remainingEntries))
    throw createInvalidWebHdfsResponseError(directory);
  const entries = fileStatuses.map((entry) => {
    const name = entry.pathSuffix;
    return { name, ...toStatus(name === '' ? directory : new Path(directory, name).toString(), entry) };
  });
  return { entries, hasMore: Boolean(directoryListing?.remainingEntries) };
}

export function toLocations({ BlockLocations, LocatedBlocks }: LocationsJson): BlockLocation[] {
  const getHostNames = (nodes: DataNodeJson[] = []): string[] => nodes.map(({ hostName }) => hostName);
  return [
    ...(BlockLocations?.BlockLocation ?? []).map(
      ({ offset, length, hosts, names, cachedHosts = [], topologyPaths }) => ({
        offset,
        length,
        hosts,
        names,
        cachedHosts,
        racks: hosts.map((_, i) => topologyPaths[i]?.replace(/\/[^/]*$/, '') || DEFAULT_RACK),
      }),
    ),
    ...(LocatedBlocks?.locatedBlocks ?? []).map(({ startOffset, block, locations, cachedLocations }) => ({
      offset: startOffset,
      length: block.numBytes,
      hosts: getHostNames(locations),
      names: locations.map(({ ipAddr, xferPort }) => `${ipAddr}:${xferPort}`),
      cachedHosts: getHostNames(cachedLocations),
      racks: locations.map(({ networkLocation }) => networkLocation),
    })),
  ];
}
