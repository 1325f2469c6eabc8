// Converts the engine's endpoint and credentials for a bucket to configuration properties for Hadoop's S3A
// client.
import type { Conf, StoreAccessOptions } from '../../../common/data/job';
import { createDetachedConfiguration } from '../../../engine/conf/configuration';
import { AwsCredentialsResolver } from './credentials';
import { createS3Endpoint } from './endpoint';
import { CREDENTIALS_PROVIDER_OPTION } from './bucket-conf';
import { resolveBucketLocation } from './bucket-location';

const S3A_PACKAGE = 'org.apache.hadoop.fs.s3a';

/**
 * Returns the per-bucket properties for the endpoint and credentials that the built-in engine would use. The
 * values contain secrets.
 */
export async function getS3aConf(root: string, conf: Conf, { s3 }: StoreAccessOptions): Promise<Conf> {
  const endpoint = createS3Endpoint(root, createDetachedConfiguration(conf), s3);
  const location = await resolveBucketLocation(endpoint);
  const keys = await new AwsCredentialsResolver(endpoint.credentialsChoice, location.region).getKeys();
  const providerPrefix = keys?.sessionToken ? 'Temporary' : 'Simple';
  const options = {
    ...(location.url && { endpoint: location.url }),
    'endpoint.region': location.region,
    'path.style.access': String(location.pathStyle),
    [CREDENTIALS_PROVIDER_OPTION]: `${S3A_PACKAGE}.${keys ? providerPrefix : 'Anonymous'}AWSCredentialsProvider`,
    ...(keys && { 'access.key': keys.accessKeyId, 'secret.key': keys.secretAccessKey }),
    ...(keys?.sessionToken && { 'session.token': keys.sessionToken }),
  };
  return Object.fromEntries(
    Object.entries(options).map(([option, value]) => [`fs.s3a.bucket.${endpoint.bucket}.${option}`, value]),
  );
}
