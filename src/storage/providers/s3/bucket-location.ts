// Resolves a bucket's URL and region from the job configuration, then the AWS environment variables, then the
// profile.
import { isIP } from 'node:net';
import os from 'node:os';
import { t } from '@vscode/l10n';
import { InputError } from '../../../common/errors';
import { addCertificateBundle } from '../../remote/certificates';
import { getProfile } from './credentials-choice';
import { parseServerUrl, REGION_PATTERN, type S3Endpoint } from './endpoint';
import { readProfile } from './profile';
import { isTrue } from './bucket-conf';

/** This region responds for every bucket, at least with a redirect to the correct region. */
const DEFAULT_REGION = 'us-east-1';
/**
 * Matches the standard AWS S3 endpoints. With a standard endpoint, a bucket in another region is requested
 * from that region's endpoint.
 */
const STANDARD_AWS_ENDPOINT = /^https:\/\/s3(?:[.-]([a-z]{2}(?:-[a-z]+)+-\d+))?\.amazonaws\.com(?:\.cn)?$/;
const REGION_IN_HOST = /[.-]([a-z]{2}(?:-gov|-iso\w?)?-[a-z]+-\d+)\.(?:vpce\.)?amazonaws\.com/;

export interface S3BucketLocation {
  /** The custom endpoint URL. Undefined for the standard AWS endpoint, which is derived from the region. */
  url?: string;
  region: string;
  pathStyle: boolean;
  fips: boolean;
}

async function loadMachineConfig(profileName: string | undefined): Promise<Partial<S3BucketLocation>> {
  const { profile = {}, services } = await readProfile(profileName);
  const { env } = process;
  if (profile.ca_bundle) addCertificateBundle(profile.ca_bundle.replace(/^~(?=[\\/])/, os.homedir()));
  const ignoresEndpointUrls = isTrue(
    env.AWS_IGNORE_CONFIGURED_ENDPOINT_URLS ?? profile.ignore_configured_endpoint_urls,
  );
  const address =
    env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || services['s3.endpoint_url'] || profile.endpoint_url;
  const addressingStyle = profile['s3.addressing_style'];
  return {
    url: ignoresEndpointUrls ? undefined : address,
    region: env.AWS_REGION || env.AWS_DEFAULT_REGION || profile.region,
    pathStyle:
      addressingStyle === 'path' || addressingStyle === 'virtual' ? addressingStyle === 'path' : undefined,
    fips: isTrue(env.AWS_USE_FIPS_ENDPOINT ?? profile.use_fips_endpoint),
  };
}

function validateValue<Value>(value: Value | undefined | false, name: string, example: string): Value {
  if (value) return value;
  throw new InputError(t('The value of {0} is invalid or unsupported.', name), {
    remedy: t('Use a value such as {0}.', example),
  });
}

export async function resolveBucketLocation(endpoint: S3Endpoint): Promise<S3BucketLocation> {
  const machineConfig = await loadMachineConfig(getProfile(endpoint.credentialsChoice));
  const configuredUrl =
    endpoint.url ??
    (machineConfig.url &&
      validateValue(
        parseServerUrl(machineConfig.url),
        'AWS_ENDPOINT_URL / endpoint_url',
        'https://s3.example.com:9000',
      ));
  const url = configuredUrl && !STANDARD_AWS_ENDPOINT.test(configuredUrl) ? configuredUrl : undefined;
  const region =
    endpoint.region ??
    REGION_IN_HOST.exec(configuredUrl ?? '')?.[1] ??
    (machineConfig.region || DEFAULT_REGION);
  return {
    url,
    region: validateValue(REGION_PATTERN.test(region) && region, 'AWS_REGION / region', 'eu-west-1'),
    // For a non-AWS server, S3A defaults to virtual-hosted addressing, and AWS tools default to path-style
    // addressing.
    pathStyle: endpoint.pathStyle ?? (!endpoint.url && (machineConfig.pathStyle ?? url !== undefined)),
    fips: endpoint.fips || machineConfig.fips === true,
  };
}

/** Returns the custom endpoint URL, or else the AWS endpoint for `region`. */
async function getServerUrl({ url, fips }: S3BucketLocation, region: string): Promise<URL> {
  const { partition } = await import('./aws');
  return new URL(url ?? `https://s3${fips ? '-fips' : ''}.${region}.${partition(region).dnsSuffix}`);
}

/** Returns the bucket's URL, which ends in a slash. */
export async function getBucketUrl(
  location: S3BucketLocation,
  region: string,
  bucket: string,
): Promise<string> {
  const { isVirtualHostableS3Bucket } = await import('./aws');
  const { protocol, host, hostname, pathname } = await getServerUrl(location, region);
  const basePath = pathname.replace(/\/?$/, '/');
  if (bucket === '') return `${protocol}//${host}${basePath}`;
  // A wildcard certificate does not cover a bucket name that contains dots.
  const isVirtualHosted =
    !location.pathStyle &&
    !isIP(hostname.replace(/^\[|\]$/g, '')) &&
    isVirtualHostableS3Bucket(bucket, protocol === 'http:');
  return isVirtualHosted
    ? `${protocol}//${bucket}.${host}${basePath}`
    : `${protocol}//${host}${basePath}${bucket}/`;
}
