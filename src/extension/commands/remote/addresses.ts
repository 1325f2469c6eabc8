// Parses and validates the remote addresses that the user enters.
import { t } from '@vscode/l10n';
import { decodeUri } from '../../../common/formatting/paths';
import { toExactPattern } from '../../../engine/fs/input-paths';
import { WEBHDFS_PROVIDER } from '../../../storage/providers/webhdfs/provider';
import { findStoreProvider, hasClusterScheme } from '../../../storage/registry';

/** Returns the unescaped path if `pattern` has no wildcards. Otherwise returns `pattern` unchanged. */
export function toLiteralPath(pattern: string): string {
  const unescapedPath = pattern.replace(/\\(.)/gs, '$1');
  return toExactPattern(unescapedPath) === pattern ? unescapedPath : pattern;
}

/**
 * Converts an S3 object URL or an AWS console URL to an s3:// URI. Returns undefined for any other address.
 */
export function toS3Uri(address: string): string | undefined {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;
  const { hostname, pathname, searchParams } = url;
  if (/(?:^|\.)console\.aws\.amazon\.com$/.test(hostname)) {
    const bucket = /^\/s3\/(?:buckets|object)\/([^/]+)/.exec(pathname)?.[1];
    return bucket && `s3://${bucket}/${searchParams.get('prefix') ?? ''}`;
  }
  const hostMatch = /^(?:(.+)\.)?s3(?:\.dualstack)?(?:[.-][\w-]+)?\.amazonaws\.com(?:\.cn)?$/.exec(hostname);
  if (!hostMatch) return undefined;
  // S3 decodes a plus sign in a URL as a space.
  const path = decodeUri(pathname.replaceAll('+', ' '));
  return hostMatch[1] ? `s3://${hostMatch[1]}${path}` : `s3:/${path}`;
}

/**
 * Returns a validation message if `inputText` is not an acceptable address. The message never contains a
 * secret.
 */
export function checkAddress(inputText: string): string | undefined {
  const address = inputText.trim();
  // The other schemes can embed a token or a password with the same syntax as WebHDFS.
  const validationMessage = (findStoreProvider(address) ?? WEBHDFS_PROVIDER).checkAddress(address);
  if (validationMessage ?? hasClusterScheme(address)) return validationMessage;
  const s3Uri = toS3Uri(address);
  return s3Uri
    ? t('Try {0}.', s3Uri)
    : t('Use an address such as {0}.', 's3://bucket/data, webhdfs://namenode:9870/data');
}
