// The InputFormat Preview keys for S3 credentials, and their S3A equivalents.
import type { Conf } from '../../common/data/job';
import { createDetachedConfiguration } from './configuration';

export const S3_PROFILE_KEY = 'inputformat.s3.profile';
export const S3_ANONYMOUS_KEY = 'inputformat.s3.anonymous';

const CREDENTIALS_PROVIDER_KEY = 'fs.s3a.aws.credentials.provider';
const BUCKET_CREDENTIALS_KEY_PATTERN =
  /^fs\.s3a\.bucket\..*\.(?:aws\.credentials\.provider|auth\.profile\.name)$/;

function getS3aCredentialsConf(conf: Conf): Conf | undefined {
  const configuration = createDetachedConfiguration(conf);
  if (configuration.getBoolean(S3_ANONYMOUS_KEY, false))
    return { [CREDENTIALS_PROVIDER_KEY]: 'org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider' };
  if (!conf[S3_PROFILE_KEY]?.trim()) return undefined;
  // This provider requires Hadoop 3.4.2 or later.
  return {
    [CREDENTIALS_PROVIDER_KEY]: 'org.apache.hadoop.fs.s3a.auth.ProfileAWSCredentialsProvider',
    'fs.s3a.auth.profile.name': conf[S3_PROFILE_KEY].trim(),
  };
}

/**
 * Returns `conf` with the `inputformat.s3.*` credential keys translated to S3A keys. The translated keys
 * override any per-bucket provider or profile.
 */
export function withS3aCredentials(conf: Conf): Conf {
  const credentialsConf = getS3aCredentialsConf(conf);
  const retainedEntries = Object.entries(conf).filter(
    ([key]) =>
      key !== S3_PROFILE_KEY &&
      key !== S3_ANONYMOUS_KEY &&
      !(credentialsConf && BUCKET_CREDENTIALS_KEY_PATTERN.test(key)),
  );
  return { ...Object.fromEntries(retainedEntries), ...credentialsConf };
}
