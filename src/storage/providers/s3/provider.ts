import { t } from '@vscode/l10n';
import type { Conf } from '../../../common/data/job';
import { DEFAULT_S3A_BLOCK_SIZE, S3A_BLOCK_SIZE } from '../../../engine/conf/keys';
import { S3_PROFILE_KEY } from '../../../engine/conf/s3-keys';
import { getPathRoot } from '../../../engine/fs/path';
import type { StoreProvider } from '../../remote/provider';
import { createS3Endpoint, type S3Endpoint } from './endpoint';

const S3A_ENDPOINT = 'fs.s3a.endpoint';
const S3A_PATH_STYLE = 'fs.s3a.path.style.access';
const S3A_CREDENTIAL_KEY = /^fs\.s3a\..*(?:access\.key|assumed\.role\.arn|auth\.profile\.name)$/;

/**
 * Returns the defaults from the VS Code settings. An endpoint or credentials in `conf` are not overridden.
 */
function getDefaultConf(conf: Conf, getSetting: (name: string) => string | undefined): Conf {
  const [profile, endpoint] = ['s3.profile', 's3.endpoint'].map((name) => getSetting(name)?.trim());
  const configuredKeys = Object.keys(conf).filter((key) => conf[key].trim() !== '');
  const defaults: Conf = {};
  if (profile && !configuredKeys.some((key) => key === S3_PROFILE_KEY || S3A_CREDENTIAL_KEY.test(key)))
    defaults[S3_PROFILE_KEY] = profile;
  if (!endpoint || configuredKeys.includes(S3A_ENDPOINT)) return defaults;
  // Use path-style access, as with AWS_ENDPOINT_URL, because few non-AWS servers support virtual-hosted
  // buckets.
  if (!configuredKeys.includes(S3A_PATH_STYLE) && !endpoint.includes('.amazonaws.com'))
    defaults[S3A_PATH_STYLE] = 'true';
  return { ...defaults, [S3A_ENDPOINT]: endpoint };
}

function checkAddress(address: string): string | undefined {
  if (!/[@:]/.test(getPathRoot(address).split('//')[1])) return undefined;
  // A secret key may contain a slash, which ends the authority before its @.
  return address.includes('@')
    ? t(
        'Remove the access keys from the address, because addresses are saved. Store the keys in an AWS profile.',
      )
    : t(
        'An S3 address must start with the bucket name. Specify the server in the setting {0}.',
        'inputformat.s3.endpoint',
      );
}

export const S3_PROVIDER: StoreProvider<S3Endpoint> = {
  schemes: ['s3', 's3a'],
  hasBuckets: true,
  hasProfiles: true,
  needsExtraJars: true,
  blockSizeOption: { key: S3A_BLOCK_SIZE, default: String(DEFAULT_S3A_BLOCK_SIZE) },
  createEndpoint: (root, conf, { s3 }) => createS3Endpoint(root, conf, s3),
  checkAddress,
  getDefaultConf,
};
