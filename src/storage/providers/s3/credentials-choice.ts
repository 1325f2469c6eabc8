// Determines which credentials a job's configuration selects.
import { t } from '@vscode/l10n';
import { InputError } from '../../../common/errors';
import {
  S3_ANONYMOUS_KEY,
  type S3BucketConf,
  S3_PROFILE_KEY,
  CREDENTIALS_PROVIDER_OPTION,
} from './bucket-conf';

export interface AwsAccessKeys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export type AwsCredentialsChoice =
  | { kind: 'anonymous' }
  | { kind: 'keys'; keys: AwsAccessKeys }
  /** The credentials that AWS tools would use on this machine. */
  | { kind: 'machine'; profile?: string }
  | {
      kind: 'role';
      arn: string;
      sessionName?: string;
      externalId?: string;
      stsEndpoint?: string;
      stsRegion?: string;
      source: AwsCredentialsChoice;
    };

const DEFAULT_PROVIDERS = ['.TemporaryAWSCredentialsProvider', '.SimpleAWSCredentialsProvider'];

function getAccessKeys(bucketConf: S3BucketConf): AwsAccessKeys | undefined {
  const options = ['access.key', 'secret.key', 'session.token'];
  const values = options.map((option) => bucketConf.get(option));
  const [accessKeyId, secretAccessKey, sessionToken] = values;
  const unexpandedIndex = values.findIndex((value) => value?.includes('${'));
  if (unexpandedIndex >= 0)
    throw bucketConf.createOptionError(
      options[unexpandedIndex],
      t('The value references a variable that is undefined on this machine.'),
    );
  if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey, sessionToken };
  if (!accessKeyId && !secretAccessKey) return undefined;
  const key = bucketConf.getKey(options[Number(!secretAccessKey)]);
  throw new InputError(t('The access key pair in the configuration is incomplete: {0} is missing.', key), {
    key,
    remedy: t('Set both the access key and the secret key, or neither.'),
  });
}

/**
 * Evaluates a list of S3A credential provider classes in order. Providers that read the local environment,
 * and providers that work only on a cluster, resolve to this machine's credentials.
 */
function chooseProvider(providers: string[], bucketConf: S3BucketConf): AwsCredentialsChoice {
  if (/Anonymous\w*Provider$/.test(providers[0] ?? '')) return { kind: 'anonymous' };
  for (const name of providers.length > 0 ? providers : DEFAULT_PROVIDERS) {
    if (name.includes('Profile') && !name.includes('Instance'))
      return { kind: 'machine', profile: bucketConf.getRestrictedOption('auth.profile.name') };
    if (name.includes('EnvironmentVariable') && process.env.AWS_ACCESS_KEY_ID) break;
    const [, kind] = /\.(Simple|Temporary)AWSCredentialsProvider$/.exec(name) ?? [];
    const keys = kind ? getAccessKeys(bucketConf) : undefined;
    if (keys && kind === 'Simple') return { kind: 'keys', keys: { ...keys, sessionToken: undefined } };
    if (keys?.sessionToken) return { kind: 'keys', keys };
  }
  return { kind: 'machine' };
}

export function resolveCredentialsChoice(bucketConf: S3BucketConf): AwsCredentialsChoice {
  const { conf } = bucketConf;
  if (conf.getRaw(S3_ANONYMOUS_KEY) !== undefined && conf.getBoolean(S3_ANONYMOUS_KEY, false))
    return { kind: 'anonymous' };
  const profile = bucketConf.getRestrictedOption(S3_PROFILE_KEY);
  if (profile) return { kind: 'machine', profile };
  const providers = bucketConf.getList(CREDENTIALS_PROVIDER_OPTION);
  if (!providers[0]?.endsWith('.AssumedRoleCredentialProvider')) return chooseProvider(providers, bucketConf);
  const arn = bucketConf.getRestrictedOption('assumed.role.arn');
  if (!arn)
    throw bucketConf.createOptionError(
      CREDENTIALS_PROVIDER_OPTION,
      t('Set {0} to the ARN of the role.', bucketConf.getKey('assumed.role.arn')),
    );
  return {
    kind: 'role',
    arn,
    sessionName: bucketConf.get('assumed.role.session.name'),
    externalId: bucketConf.get('assumed.role.external.id'),
    stsEndpoint: bucketConf.getRestrictedOption('assumed.role.sts.endpoint'),
    stsRegion: bucketConf.getRestrictedOption('assumed.role.sts.endpoint.region'),
    source: chooseProvider(bucketConf.getList('assumed.role.credentials.provider'), bucketConf),
  };
}

export function getProfile(credentialsChoice: AwsCredentialsChoice): string | undefined {
  if (credentialsChoice.kind === 'role') return getProfile(credentialsChoice.source);
  return credentialsChoice.kind === 'machine' ? credentialsChoice.profile : undefined;
}
