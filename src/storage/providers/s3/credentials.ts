// Resolves access keys with the AWS SDK's credential providers.
import type { AwsCredentialIdentity, AwsCredentialIdentityProvider } from '@smithy/types';
import { t } from '@vscode/l10n';
import { InputError } from '../../../common/errors';
import { createSystemCertificateAgent } from '../../remote/connect';
import { DEFAULT_TIMEOUT_MS } from '../../remote/timeout';
import { getProfile, type AwsCredentialsChoice } from './credentials-choice';
import { parseServerUrl } from './endpoint';
import { createCredentialsError } from './failures';
import { readProfile, resolveProfileName } from './profile';

/** Temporary keys are renewed this many milliseconds before they expire. */
const RENEWAL_MARGIN_MS = 60_000;
/** Matches the profile keys that configure credentials. */
const PROFILE_CREDENTIALS_KEY = /^(?:aws_|sso_|credential_|role_arn|login_session)/;

/**
 * Temporary keys are slow to obtain, so they are cached across plans. Permanent keys are reloaded for each
 * plan.
 */
const temporaryKeyCache = new Map<string, AwsCredentialIdentity>();

const isOutsideRenewalMargin = ({ expiration }: AwsCredentialIdentity): boolean =>
  !expiration || expiration.getTime() - Date.now() > RENEWAL_MARGIN_MS;

async function createProvider(
  credentialsChoice: AwsCredentialsChoice,
  region: string,
): Promise<AwsCredentialIdentityProvider | undefined> {
  const aws = await import('./aws');
  const { env } = process;
  // Loading the system certificates is slow, so they are loaded only for providers that may call STS or SSO.
  const createClientConfig = (): object => ({
    requestHandler: {
      httpsAgent: createSystemCertificateAgent(
        new URL(`https://sts.${region}.${aws.partition(region).dnsSuffix}`),
      ),
      connectionTimeout: DEFAULT_TIMEOUT_MS,
      socketTimeout: DEFAULT_TIMEOUT_MS,
    },
  });
  switch (credentialsChoice.kind) {
    case 'anonymous':
      return undefined;
    case 'keys':
      return () => Promise.resolve(credentialsChoice.keys);
    case 'role':
      return aws.fromTemporaryCredentials({
        masterCredentials: await createProvider(credentialsChoice.source, region),
        params: {
          RoleArn: credentialsChoice.arn,
          RoleSessionName: credentialsChoice.sessionName,
          ExternalId: credentialsChoice.externalId,
        },
        clientConfig: {
          ...createClientConfig(),
          region: credentialsChoice.stsRegion ?? region,
          endpoint: credentialsChoice.stsEndpoint && parseServerUrl(credentialsChoice.stsEndpoint),
        },
      });
    case 'machine': {
      // Hadoop and the AWS CLI prefer AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to AWS_PROFILE; the
      // JavaScript SDK's provider chain does not.
      if (!credentialsChoice.profile && env.AWS_ACCESS_KEY_ID && env.AWS_SECRET_ACCESS_KEY)
        return aws.fromEnv();
      const { name, profile } = await readProfile(credentialsChoice.profile);
      const { aws_access_key_id: accessKeyId, aws_secret_access_key: secretAccessKey } = profile ?? {};
      if (accessKeyId && secretAccessKey && !profile?.role_arn)
        return () =>
          Promise.resolve({ accessKeyId, secretAccessKey, sessionToken: profile?.aws_session_token });
      const providerOptions = { profile: name, ignoreCache: true, clientConfig: createClientConfig() };
      // The provider chain would skip a misspelled or failing profile, and fall back to the machine's role.
      const shouldUseProfileOnly = profile
        ? Object.keys(profile).some((key) => PROFILE_CREDENTIALS_KEY.test(key))
        : name !== 'default';
      return shouldUseProfileOnly ? aws.fromIni(providerOptions) : aws.fromNodeProviderChain(providerOptions);
    }
  }
}

/** Resolves and caches the credentials of one plan. */
export class AwsCredentialsResolver {
  private readonly cacheKey: string;
  private currentRequest?: Promise<AwsCredentialIdentity | undefined>;

  constructor(
    private readonly choice: AwsCredentialsChoice,
    private readonly region: string,
  ) {
    this.cacheKey = JSON.stringify(choice);
  }

  /** Returns undefined for anonymous access, which is also the fallback if the machine has no credentials. */
  async getKeys(): Promise<AwsCredentialIdentity | undefined> {
    const request = this.requestKeys();
    const keys = await request;
    if (!keys || isOutsideRenewalMargin(keys)) return keys;
    if (this.currentRequest === request) this.currentRequest = undefined;
    return this.requestKeys();
  }

  /** A failure is not cached, because the user may log in before the next call. */
  private requestKeys(): Promise<AwsCredentialIdentity | undefined> {
    this.currentRequest ??= this.loadKeys().catch((error: unknown) => {
      this.currentRequest = undefined;
      throw error;
    });
    return this.currentRequest;
  }

  /**
   * Discards `rejectedKeys` after the server has rejected them, because their provider may now return other
   * keys.
   */
  async invalidate(rejectedKeys: AwsCredentialIdentity | undefined): Promise<void> {
    const request = this.currentRequest;
    if ((await request) !== rejectedKeys || this.currentRequest !== request) return;
    temporaryKeyCache.delete(this.cacheKey);
    this.currentRequest = undefined;
  }

  private async loadKeys(): Promise<AwsCredentialIdentity | undefined> {
    const cachedKeys = temporaryKeyCache.get(this.cacheKey);
    if (cachedKeys && isOutsideRenewalMargin(cachedKeys)) return cachedKeys;
    let keys: AwsCredentialIdentity | undefined;
    try {
      keys = await (await createProvider(this.choice, this.region))?.();
    } catch (error) {
      const { message } = error as Error;
      if (this.choice.kind === 'machine' && message.endsWith('from any providers')) return undefined;
      throw createCredentialsError(error as Error, resolveProfileName(getProfile(this.choice)));
    }
    // Node would reject a header with a character outside printable ASCII, and its error message may contain
    // the header's value.
    if (/[^!-~]/.test(`${keys?.accessKeyId}${keys?.sessionToken}`))
      throw new InputError(
        t('The access key or session token contains a space or another invalid character.'),
        {
          remedy: t('Copy the access key and the session token again.'),
        },
      );
    if (keys?.expiration) temporaryKeyCache.set(this.cacheKey, keys);
    return keys;
  }
}
