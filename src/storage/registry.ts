// Maps the scheme of a remote path to its store provider. A path without a scheme is local.
import { t } from '@vscode/l10n';
import type { StoreAccessOptions } from '../common/data/job';
import { InputError } from '../common/errors';
import type { Configuration } from '../engine/conf/configuration';
import { getPathRoot, getScheme } from '../engine/fs/path';
import type { S3Endpoint } from './providers/s3/endpoint';
import { S3_PROVIDER } from './providers/s3/provider';
import type { WebHdfsEndpoint } from './providers/webhdfs/endpoint';
import { WEBHDFS_PROVIDER } from './providers/webhdfs/provider';
import type { StoreProvider } from './remote/provider';

export type StoreEndpoint = WebHdfsEndpoint | S3Endpoint;

const PROVIDERS: StoreProvider<StoreEndpoint>[] = [WEBHDFS_PROVIDER, S3_PROVIDER];
const PROVIDERS_BY_SCHEME = new Map(
  PROVIDERS.flatMap((provider) => provider.schemes.map((scheme) => [scheme, provider] as const)),
);

/**
 * Schemes that only real Hadoop reads. Unknown schemes are also passed to Hadoop, except in VS Code, which
 * defines additional URI schemes.
 */
const HADOOP_SCHEMES = new Set('hdfs viewfs abfs abfss wasb wasbs gs oss ofs o3fs'.split(' '));

/** Returns undefined if `path` is local, or only real Hadoop can read it. */
export function findStoreProvider(path: string): StoreProvider<StoreEndpoint> | undefined {
  return PROVIDERS_BY_SCHEME.get(getScheme(path) ?? '');
}

/** The distinct providers of `paths`. */
export function getStoreProviders(paths: string[]): StoreProvider[] {
  return [...new Set(paths.flatMap((path) => findStoreProvider(path) ?? []))];
}

export function needsHadoop(path: string): boolean {
  return getScheme(path) !== undefined && !findStoreProvider(path);
}

export function hasClusterScheme(address: string): boolean {
  return findStoreProvider(address) !== undefined || HADOOP_SCHEMES.has(getScheme(address) ?? '');
}

export function createEndpoint(path: string, conf: Configuration, access: StoreAccessOptions): StoreEndpoint {
  const provider = findStoreProvider(path);
  if (provider) return provider.createEndpoint(getPathRoot(path), conf, access);
  throw new InputError(
    t(
      '{0}:// paths require Hadoop on the JVM, which runs only Java and built-in formats.',
      getScheme(path) ?? 'file',
    ),
    { path, remedy: t('Use a local, s3:// or webhdfs:// path.') },
  );
}

/** Whether `address` is a bare scheme, such as `s3://`, of a store that has buckets. */
export function isBucketList(address: string): boolean {
  return findStoreProvider(address)?.hasBuckets === true && address.endsWith('://');
}
