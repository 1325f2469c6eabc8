// Normalizes WebHDFS server addresses, and looks up the token of each server.
import type { WebHdfsCredentials } from '../../../common/data/job';
import { getScheme } from '../../../engine/fs/path';
import { WEBHDFS_SCHEMES } from './schemes';

const ADDRESS_PATTERN = /^([^:]+):\/\/([^/]*?)(?::(\d+))?(?:\/|$)/;

/**
 * Returns the server or name service of a WebHDFS `address` in canonical form: `scheme://host:port` in lower
 * case.
 */
export function parseServer(address: string): string | undefined {
  const schemeInfo = WEBHDFS_SCHEMES.get(getScheme(address) ?? '');
  const match = ADDRESS_PATTERN.exec(address.toLowerCase());
  if (!schemeInfo || !match) return undefined;
  const [, scheme, host, port] = match;
  return `${scheme}://${host}:${Number(port ?? schemeInfo.defaultPort)}`;
}

export function listServers(paths: readonly string[]): string[] {
  return [...new Set(paths.flatMap((path) => parseServer(path) ?? []))];
}

/** Returns the token for the server of `address`. */
export function getToken({ tokens = {} }: WebHdfsCredentials, address: string): string | undefined {
  const server = parseServer(address);
  return server && Object.entries(tokens).find(([tokenAddress]) => parseServer(tokenAddress) === server)?.[1];
}
