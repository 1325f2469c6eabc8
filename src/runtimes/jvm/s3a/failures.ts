// Converts S3A failures to the built-in engine's messages.
import { t } from '@vscode/l10n';
import { InputError, toFailure } from '../../../common/errors';
import type { Failure } from '../../../common/failure';
import { parseBucket } from '../../../storage/providers/s3/endpoint';
import { createChangedObjectError } from '../../../storage/providers/s3/failures';
import { S3Store } from '../../../storage/providers/s3/store';
import type { S3aJob } from './configuration';

const SDK_EXCEPTION = /\b(?:software\.amazon|com\.amazonaws)\.[\w.]{1,100}Exception: /;
/** Captures the path in a message such as "getFileStatus on s3a://lake/a: software.amazon…". */
const FAILED_REQUEST_PATH = / on (s3a?:\/\/.{1,2000}?): (?:software\.amazon|com\.amazonaws)\./;

/** Explains a failure of Hadoop's S3 client from its message alone. */
export function describeS3aFailure({ message }: Failure): Partial<Failure> | undefined {
  if (/RemoteFileChangedException|Status Code: 412\b/.test(message))
    return toFailure(createChangedObjectError());
  if (message.includes('NoAuthWithAWSException'))
    return {
      remedy: t(
        'Check {0}, and the credentials that its providers require.',
        'fs.s3a.aws.credentials.provider',
      ),
    };
  if (!SDK_EXCEPTION.test(message) || message.includes('PKIX path')) return undefined;
  return {
    remedy: t(
      "Check the job's fs.s3a properties, and that its credentials have read permission for this path.",
    ),
  };
}

/**
 * Repeats the failed request with the built-in engine's S3 client, because S3A usually fails on a HEAD
 * request, whose response has no error details. Returns undefined if the repeated request succeeds.
 */
export async function diagnoseS3aFailure(
  failure: Failure,
  { endpoints }: S3aJob,
): Promise<Failure | undefined> {
  if (!SDK_EXCEPTION.test(failure.message)) return undefined;
  const path = FAILED_REQUEST_PATH.exec(failure.message)?.[1] ?? failure.path;
  const endpoint = endpoints.find(({ bucket }) => bucket === parseBucket(path ?? ''));
  if (!path || !endpoint) return undefined;
  const store = new S3Store(endpoint);
  try {
    const status = await store.stat(path);
    if (status?.length) await store.read(path, { offset: 0, length: 1 });
    return undefined;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...failure, path, ...toFailure(error), hadoop: /^[\w.]+/.exec(failure.message)?.[0] };
  }
}
