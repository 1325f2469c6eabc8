// Configures Hadoop's S3 client to use the same endpoint and credentials as the built-in engine.
import fs from 'node:fs';
import path from 'node:path';
import type { Conf, Job, StoreAccessOptions } from '../../../common/data/job';
import { createDetachedConfiguration } from '../../../engine/conf/configuration';
import { getPathRoot } from '../../../engine/fs/path';
import { readConfFiles } from '../../../storage/local/conf-files';
import { getS3aConf } from '../../../storage/providers/s3/s3a-conf';
import { createS3Endpoint, parseBucket, type S3Endpoint } from '../../../storage/providers/s3/endpoint';
import { S3_PROVIDER } from '../../../storage/providers/s3/provider';
import {
  S3_ANONYMOUS_KEY,
  S3BucketConf,
  isTrue,
  S3_PROFILE_KEY,
  CREDENTIALS_PROVIDER_OPTION,
} from '../../../storage/providers/s3/bucket-conf';
import { findStoreProvider } from '../../../storage/registry';

/** Matches the credential providers that the built-in engine emulates. */
const STANDARD_CREDENTIAL_PROVIDER =
  /^(?:org\.apache\.hadoop\.fs\.s3a|software\.amazon\.awssdk|com\.amazonaws\.(?:auth|emr))\./;
/**
 * Matches the keys that are not passed to the built-in engine. These keys affect neither the endpoint nor the
 * credentials, and the engine rejects some values that S3A accepts.
 */
const HADOOP_ONLY_KEY = /^fs\.s3a\.(?:.*\.)?(?:(?:server-side-)?encryption[.-].*|accesspoint\.arn)$/;

const DEFAULT_S3A_CONF: Conf = {
  // The analytics stream type prefetches into a large cache, and logs a trace for each failed request.
  'fs.s3a.input.stream.type': 'classic',
  // By default, S3A retries an unreachable server for minutes. Throttling has a separate retry limit, which
  // is unchanged.
  'fs.s3a.attempts.maximum': '1',
  'fs.s3a.retry.limit': '2',
  'fs.s3a.retry.interval': '250ms',
};

export interface S3aJob {
  /** Properties to add to the job's configuration. The values contain secrets. */
  conf: Conf;
  /** The endpoints of the buckets that the built-in engine can access with the same credentials. */
  endpoints: S3Endpoint[];
}

/**
 * Returns the distinct S3 bucket roots of the job's paths. For a job without paths, such as a job that uses
 * MultipleInputs, searches the values of `conf`.
 */
export function getS3Roots({ paths, conf }: Job): string[] {
  const inputPaths =
    paths.length > 0
      ? paths
      : Object.values(conf).flatMap((value) => value.match(/\bs3a?:\/\/[\w.-]+/g) ?? []);
  return [
    ...new Set(
      inputPaths.filter((inputPath) => findStoreProvider(inputPath) === S3_PROVIDER).map(getPathRoot),
    ),
  ];
}

/** Loads the first core-site.xml in the class path `directories`, such as HADOOP_CONF_DIR, as Hadoop does. */
function loadSiteConf(directories: string[]): Conf {
  const file = directories
    .map((directory) => path.join(directory, 'core-site.xml'))
    .find((siteFile) => fs.existsSync(siteFile));
  return file ? readConfFiles([file]) : {};
}

/** Returns whether `conf` selects a source of credentials for `bucket` that only Hadoop can read. */
function hasHadoopOnlyCredentials(conf: Conf, bucket: string): boolean {
  if (conf[S3_PROFILE_KEY] || isTrue(conf[S3_ANONYMOUS_KEY])) return false;
  const bucketConf = new S3BucketConf(createDetachedConfiguration(conf), bucket);
  const providers = bucketConf.getList(CREDENTIALS_PROVIDER_OPTION);
  return (
    !!conf['hadoop.security.credential.provider.path'] ||
    ['security.credential.provider.path', 'delegation.token.binding', 'auth.profile.file'].some((option) =>
      bucketConf.get(option),
    ) ||
    providers.some((name) => !STANDARD_CREDENTIAL_PROVIDER.test(name))
  );
}

async function getBucketConf(root: string, conf: Conf, access: StoreAccessOptions): Promise<Conf> {
  if (!hasHadoopOnlyCredentials(conf, parseBucket(root))) return getS3aConf(root, conf, access);
  const endpointConf = await getS3aConf(root, { ...conf, [S3_ANONYMOUS_KEY]: 'true' }, access);
  return Object.fromEntries(
    Object.entries(endpointConf).filter(([key]) => !key.endsWith(CREDENTIALS_PROVIDER_OPTION)),
  );
}

/** Returns undefined if the job has no S3 input. `directories` are the directories on its class path. */
export async function createS3aJob(
  job: Job,
  directories: string[],
  access: StoreAccessOptions,
): Promise<S3aJob | undefined> {
  const roots = getS3Roots(job);
  if (roots.length === 0) return undefined;
  const properties = Object.entries({ ...loadSiteConf(directories), ...job.conf });
  const conf = Object.fromEntries(properties.filter(([key]) => !HADOOP_ONLY_KEY.test(key)));
  // The built-in engine does not support S3 directory buckets.
  const supportedRoots = roots.filter((root) => !parseBucket(root).endsWith('--x-s3'));
  const bucketConfs = await Promise.all(supportedRoots.map((root) => getBucketConf(root, conf, access)));
  const defaults = Object.entries(DEFAULT_S3A_CONF).filter(([key]) => !(key in conf));
  return {
    conf: Object.fromEntries([...defaults, ...bucketConfs.flatMap(Object.entries<string>)]),
    endpoints: supportedRoots
      .filter((root) => !hasHadoopOnlyCredentials(conf, parseBucket(root)))
      .map((root) => createS3Endpoint(root, createDetachedConfiguration(conf), access.s3)),
  };
}
