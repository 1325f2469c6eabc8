// Reads one bucket's endpoint from the job configuration. bucket-location.ts resolves unset values from the
// machine's AWS configuration.
import { t } from '@vscode/l10n';
import type { S3Access } from '../../../common/data/job';
import { InputError } from '../../../common/errors';
import type { Configuration } from '../../../engine/conf/configuration';
import { DEFAULT_S3A_BLOCK_SIZE } from '../../../engine/conf/keys';
import type { RemoteEndpoint } from '../../remote/store';
import { DEFAULT_TIMEOUT_MS, getTimeoutMs } from '../../remote/timeout';
import { resolveCredentialsChoice, type AwsCredentialsChoice } from './credentials-choice';
import { S3BucketConf, isTrue } from './bucket-conf';

/** The number of keys that S3A requests per page. Page boundaries determine the order of S3A's listings. */
const DEFAULT_PAGE_SIZE = 5000;
/** Legacy buckets and S3-compatible servers allow upper-case letters and underscores. */
const BUCKET_NAME_PATTERN = /^\w[\w.-]*$/;
export const REGION_PATTERN = /^[a-z\d][\w-]*$/i;

export interface S3Endpoint extends RemoteEndpoint {
  store: 's3';
  /** Empty for the list of buckets. */
  bucket: string;
  url?: string;
  region?: string;
  pathStyle?: boolean;
  fips: boolean;
  credentialsChoice: AwsCredentialsChoice;
  /** The SSE-C encryption key, in base64. */
  customerKey?: string;
  requesterPays: boolean;
  /**
   * `detectsChanges` verifies each read against the planned ETag. `requiresETag` rejects an object that has
   * no ETag.
   */
  detectsChanges: boolean;
  requiresETag: boolean;
  blockSize: number;
  pageSize: number;
  listVersion: 1 | 2;
  idleTimeoutMs: number;
}

/**
 * Normalizes a server address, adding `protocol` if it has no scheme. Returns undefined if `address` is not a
 * valid server URL.
 */
export function parseServerUrl(address: string, protocol = 'https'): string | undefined {
  const url = URL.parse(address.includes('://') ? address : `${protocol}://${address}`);
  const isValid = url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search;
  return isValid ? url.origin + url.pathname.replace(/\/+$/, '') : undefined;
}

function getEndpointUrl(bucketConf: S3BucketConf): string | undefined {
  const address = bucketConf.getRestrictedOption('endpoint');
  if (address === undefined) return undefined;
  const isSslDisabled =
    bucketConf.getRestrictedOption('connection.ssl.enabled', 'true')?.toLowerCase() === 'false';
  const url = parseServerUrl(address, isSslDisabled ? 'http' : 'https');
  if (url) return url;
  throw bucketConf.createOptionError(
    'endpoint',
    t('Use an address such as {0}.', 'https://s3.example.com:9000'),
  );
}

function getRegion(bucketConf: S3BucketConf): string | undefined {
  const region = bucketConf.get('endpoint.region');
  // With `sdk` or `ec2`, S3A resolves the region from the machine's environment.
  if (region === undefined || /^(?:sdk|ec2)$/i.test(region)) return undefined;
  if (REGION_PATTERN.test(region)) return region;
  throw bucketConf.createOptionError('endpoint.region', t('Use a region such as {0}.', 'eu-west-1'));
}

const getS3aRequiredHint = (): string =>
  t("This configuration requires Hadoop's S3A client: run the format on the JVM (--jvm).");

function getCustomerKey(bucketConf: S3BucketConf): string | undefined {
  const [algorithm, key] =
    bucketConf.get('encryption.algorithm') === undefined
      ? ['server-side-encryption-algorithm', 'server-side-encryption.key']
      : ['encryption.algorithm', 'encryption.key'];
  const method = bucketConf.get(algorithm)?.toUpperCase();
  // The server would return client-side encrypted objects as ciphertext, and they would be reported as
  // corrupt.
  if (method?.startsWith('CSE-')) throw bucketConf.createOptionError(algorithm, getS3aRequiredHint());
  if (method !== 'SSE-C') return undefined;
  const value = bucketConf.get('encryption.key') ?? bucketConf.get(key);
  if (value && /^[\w+/]{43}=$/.test(value)) return value;
  throw bucketConf.createOptionError(key, t('SSE-C requires a base64-encoded 32-byte key.'));
}

function readPositiveNumber(
  bucketConf: S3BucketConf,
  option: string,
  getterName: 'getInt' | 'getLongBytes',
): number | undefined {
  const value = bucketConf.parseOption(option, (conf, key) => conf[getterName](key, 0));
  if (value === undefined || value > 0) return value;
  throw bucketConf
    .createOptionError(option, t('Use a value greater than 0.'))
    .addDetails({ hadoop: 'IllegalArgumentException' });
}

export const createMissingBucketError = (): InputError =>
  new InputError(t('The address does not contain a valid bucket name.'), {
    remedy: t('Use an address such as {0}.', 's3://bucket/data'),
  });

export const parseBucket = (address: string): string => address.split('/', 3)[2];

export function createS3Endpoint(
  root: string,
  conf: Configuration,
  access: S3Access | undefined,
): S3Endpoint {
  const bucket = parseBucket(root);
  if (!BUCKET_NAME_PATTERN.test(bucket) && !root.endsWith('://')) throw createMissingBucketError();
  if (bucket.endsWith('--x-s3'))
    throw new InputError(t('The bucket is a directory bucket, which requires session authentication.'), {
      remedy: getS3aRequiredHint(),
    });
  const bucketConf = new S3BucketConf(conf, bucket, access);
  if (bucketConf.get('accesspoint.arn'))
    throw bucketConf.createOptionError('accesspoint.arn', t("Use the access point's alias as the bucket."));
  const [url, region, credentialsChoice] = [
    getEndpointUrl(bucketConf),
    getRegion(bucketConf),
    resolveCredentialsChoice(bucketConf),
  ];
  const customerKey = getCustomerKey(bucketConf);
  const detectsChanges = bucketConf.get('change.detection.mode')?.toLowerCase() !== 'none';
  const pathStyle = bucketConf.get('path.style.access');
  return {
    store: 's3',
    // A profile may specify a different endpoint URL.
    server: JSON.stringify([url, credentialsChoice.kind === 'machine' && credentialsChoice.profile]),
    identity: JSON.stringify([credentialsChoice, customerKey]),
    stalledListingHint: t('Try setting {0}.', 'fs.s3a.list.version=1'),
    hasFlatKeys: true,
    bucket,
    url,
    region,
    pathStyle: pathStyle === undefined ? undefined : isTrue(pathStyle),
    fips: isTrue(bucketConf.get('endpoint.fips')),
    credentialsChoice,
    customerKey,
    requesterPays: isTrue(bucketConf.getRestrictedOption('requester.pays.enabled', 'false')),
    detectsChanges,
    requiresETag:
      detectsChanges && bucketConf.get('change.detection.version.required')?.toLowerCase() !== 'false',
    blockSize: readPositiveNumber(bucketConf, 'block.size', 'getLongBytes') ?? DEFAULT_S3A_BLOCK_SIZE,
    pageSize: readPositiveNumber(bucketConf, 'paging.maximum', 'getInt') ?? DEFAULT_PAGE_SIZE,
    listVersion: bucketConf.get('list.version') === '1' ? 1 : 2,
    idleTimeoutMs: bucketConf.parseOption('connection.timeout', getTimeoutMs) ?? DEFAULT_TIMEOUT_MS,
  };
}
