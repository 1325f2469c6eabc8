// Converts S3 request and authentication failures to user-facing errors.
import { t } from '@vscode/l10n';
import { InputError } from '../../../common/errors';
import type { Failure } from '../../../common/failure';
import { hasTransientStatus } from '../../remote/retry';
import { redactToken } from '../webhdfs/redaction';
import { getProfile } from './credentials-choice';
import type { S3Endpoint } from './endpoint';
import { resolveProfileName } from './profile';
import type { S3Response } from './responses';
import { S3_PROFILE_KEY } from './bucket-conf';

const MAX_QUOTED_CHARACTERS = 500;
export const EXPIRED_TOKEN_CODE = /^(?:ExpiredToken|TokenRefreshRequired)/;

const truncateServerMessage = (text: string): string => text.split('\n')[0].slice(0, MAX_QUOTED_CHARACTERS);
const getEndpointHint = (): string =>
  t(
    'Check the scheme, host and port in fs.s3a.endpoint or AWS_ENDPOINT_URL, and verify that the endpoint is reachable.',
  );
const getCredentialsHint = (): string =>
  t(
    'Set a profile in AWS_PROFILE or {0}, set the AWS access key environment variables, or load an XML file with fs.s3a keys.',
    S3_PROFILE_KEY,
  );

function createExpiredCredentialsFailure(profile: string | undefined): Failure {
  const command = `aws sso login${profile ? ` --profile ${profile}` : ''}`;
  return {
    message: t('The AWS credentials have expired.'),
    remedy: t('Log in again, for example with "{0}", or obtain new access keys.', command),
    action: 'chooseCredentials',
    // The failure is not specific to one file, and is resolved by logging in again.
    kind: 'transient',
  };
}

export function createMissingETagError(host: string): InputError {
  return new InputError(
    t('{0} returns no ETag header, so a change to an object during a read cannot be detected.', host),
    {
      remedy: t(
        'If the host is an S3 server, set fs.s3a.change.detection.mode=none, which S3A also requires. Otherwise check the endpoint.',
      ),
      hadoop: 'NoVersionAttributeException',
    },
  );
}

export function createChangedObjectError(): InputError {
  return new InputError(t('The object has changed since the job was planned.'), {
    remedy: t('Refresh the preview after the write to the file has completed.'),
    hadoop: 'RemoteFileChangedException',
  });
}

export function createInvalidS3ResponseError(host: string): InputError {
  return new InputError(t('The response from {0} is not a valid S3 response.', host), {
    remedy: getEndpointHint(),
  });
}

function createNoResponseFailure(
  { host, problem = '', remedy }: S3Response,
  { url, bucket }: S3Endpoint,
): Failure {
  if (remedy) return { message: t('Cannot connect to {0}: {1}.', host, problem), remedy };
  const message = t('The request to {0} failed: {1}.', host, problem);
  if (!url || !host.startsWith(`${bucket}.`)) return { message, remedy: getEndpointHint() };
  const key = 'fs.s3a.path.style.access';
  const advice = t('If the server does not support virtual-hosted bucket addressing, set {0} to true.', key);
  return { message, remedy: `${advice} ${getEndpointHint()}`, fix: { [key]: 'true' } };
}

function createAccessDeniedFailure(
  { keys }: S3Response,
  { credentialsChoice }: S3Endpoint,
  serverMessage: string,
): Failure {
  const details = { action: 'chooseCredentials', hadoop: 'AccessDeniedException' } as const;
  if (keys) {
    const remedy = t(
      'Request s3:GetObject and s3:ListBucket for this path, or use another profile. Without s3:ListBucket, S3 also denies access to a missing key.',
    );
    return { message: t('Access is denied: {0}', serverMessage), remedy, ...details };
  }
  if (credentialsChoice.kind === 'machine' && process.env.AWS_ACCESS_KEY_ID)
    return {
      message: t('AWS_ACCESS_KEY_ID is set, but AWS_SECRET_ACCESS_KEY is not.'),
      remedy: t('Set both the access key and the secret key, or neither.'),
      ...details,
    };
  const message =
    credentialsChoice.kind === 'anonymous'
      ? t('The path does not allow anonymous access.')
      : t('No AWS credentials were found, and the path does not allow anonymous access.');
  return { message, remedy: getCredentialsHint(), ...details };
}

function createResponseFailure(response: S3Response, endpoint: S3Endpoint): Failure {
  const { host, status, code = '', keys } = response;
  if (status === undefined) return createNoResponseFailure(response, endpoint);
  const secrets = [keys?.accessKeyId, keys?.secretAccessKey, keys?.sessionToken, endpoint.customerKey];
  // Redact before truncating, because a truncated secret would no longer match.
  const sanitizeText = (text = ''): string =>
    truncateServerMessage(secrets.reduce<string>(redactToken, text));
  const serverMessage = sanitizeText(response.serverMessage);
  const { credentialsChoice } = endpoint;
  if (EXPIRED_TOKEN_CODE.test(code))
    return createExpiredCredentialsFailure(resolveProfileName(getProfile(credentialsChoice)));
  switch (code) {
    case 'NoSuchBucket':
      return {
        message: t(
          'The bucket "{1}" does not exist on {0}.',
          host.replace(`${endpoint.bucket}.`, ''),
          endpoint.bucket,
        ),
        remedy: t("Check the bucket's name, and the endpoint."),
        hadoop: 'UnknownStoreException',
      };
    case 'NoSuchKey':
      return {
        message: t('The object no longer exists.'),
        remedy: t('Restore the object, then refresh the preview.'),
      };
    case 'InvalidObjectState':
      return {
        message: t('The object is archived, and cannot be read until it is restored.'),
        remedy: t(
          'Restore the object, for example with "aws s3api restore-object", or exclude it from the input.',
        ),
      };
    case 'InvalidAccessKeyId':
    case 'InvalidToken':
    case 'InvalidTokenId':
      return {
        message: t('{0} does not recognize the access key or session token.', host),
        remedy: t(
          'Check that the access keys were issued for this server. Temporary keys require their session token.',
        ),
        action: 'chooseCredentials',
      };
    case 'SignatureDoesNotMatch':
      return {
        message: t('The secret key does not match the access key.'),
        remedy: t('Copy the secret key again. A proxy that modifies requests causes the same error.'),
        action: 'chooseCredentials',
      };
  }
  if (/\bkms\b/i.test(`${code} ${serverMessage}`))
    return {
      message: t('The object cannot be decrypted: {0}', serverMessage),
      remedy: t("Request kms:Decrypt on the object's KMS key, and check that the key is enabled."),
    };
  if (status === 403 || status === 401)
    return createAccessDeniedFailure(response, endpoint, serverMessage || `HTTP ${status}`);
  if (status === 503 || status === 429)
    return {
      message: t('{0} is still throttling requests after repeated retries.', host),
      remedy: t('Try again later, or when fewer jobs read this prefix.'),
    };
  const message = t(
    '{0} responded with {1}.',
    host,
    [`HTTP ${status}`, sanitizeText(code), serverMessage.replace(/\.$/, '')].filter(Boolean).join(': '),
  );
  if (/server.side.encryption/i.test(serverMessage))
    return { message, remedy: t('For SSE-C, set fs.s3a.encryption.algorithm and fs.s3a.encryption.key.') };
  if (status < 400 || /region/i.test(serverMessage))
    return {
      message,
      remedy: t("Set the bucket's region in fs.s3a.endpoint.region or AWS_REGION, and check the endpoint."),
    };
  return { message, remedy: status >= 500 ? t('Try again later.') : getEndpointHint() };
}

export function createS3Error(response: S3Response, endpoint: S3Endpoint): InputError {
  const { message, ...details } = createResponseFailure(response, endpoint);
  return new InputError(message, {
    kind: hasTransientStatus(response) ? 'transient' : undefined,
    ...details,
  });
}

/** Converts an error from an AWS credential provider to an `InputError`. */
export function createCredentialsError({ name, message }: Error, profile: string | undefined): InputError {
  if (EXPIRED_TOKEN_CODE.test(name) || /expired|aws (?:sso )?login|session token not found/i.test(message)) {
    const { message: expiryMessage, ...details } = createExpiredCredentialsFailure(profile);
    return new InputError(expiryMessage, details);
  }
  const details = { action: 'chooseCredentials', remedy: getCredentialsHint() } as const;
  if (message.startsWith('Could not resolve credentials using profile'))
    return new InputError(
      t('The AWS profile "{0}" does not exist, or has no credentials.', profile ?? 'default'),
      {
        ...details,
        remedy: t(
          'Check the profile name in AWS_PROFILE or {0}. "aws configure list-profiles" lists the available profiles.',
          S3_PROFILE_KEY,
        ),
      },
    );
  // Omit `message`, because the credential process's command line and output may contain secrets.
  if (/^Command failed|credential_process/.test(message))
    return new InputError(
      t('The credential_process of the AWS profile "{0}" returned no access keys.', profile ?? 'default'),
      {
        ...details,
        remedy: t('Run the credential_process command in a terminal to see its error.'),
      },
    );
  return new InputError(
    t('The AWS credentials could not be loaded: {0}', truncateServerMessage(message)),
    details,
  );
}
