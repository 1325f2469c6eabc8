// Converts WebHDFS request failures to user-facing errors.
import { t } from '@vscode/l10n';
import { InputError } from '../../../common/errors';
import type { Failure } from '../../../common/failure';
import { hasTransientStatus } from '../../remote/retry';
import type { WebHdfsEndpoint } from './endpoint';
import type { WebHdfsResponse } from './exchange';
import { redactToken } from './redaction';

const MAX_QUOTED_CHARACTERS = 500;

const getNameNodeHint = (): string =>
  t('Check the scheme, gateway path and HTTP port in the address, and verify that the NameNode is running.');

/** By default, WebHDFS accepts only ASCII user names without spaces. */
export const isUserNameRejected = ({ status, problem = '' }: WebHdfsResponse): boolean =>
  status === 400 && /"user\.name"/.test(problem);

function createResponseFailure(
  response: WebHdfsResponse,
  { nameNodes, authParameters, password }: WebHdfsEndpoint,
): Failure {
  const { host, status, exception, problem = '', remedy } = response;
  // Redact before truncating, because a truncated token would no longer match.
  const serverMessage = redactToken(problem, authParameters.delegation ?? password)
    .split('\n')[0]
    .slice(0, MAX_QUOTED_CHARACTERS);
  if (remedy) return { message: t('Cannot connect to {0}: {1}.', host, serverMessage), remedy };
  if (isUserNameRejected(response)) {
    return {
      message: t('The server rejected the user name "{0}".', authParameters['user.name'] ?? ''),
      remedy: t('Set your cluster user name in HADOOP_USER_NAME or the setting inputformat.webhdfs.user.'),
    };
  }
  if (status === undefined) {
    if (nameNodes.some((nameNode) => new URL(nameNode).host === host))
      return {
        message: t('The request to {0} failed: {1}.', host, serverMessage),
        remedy: getNameNodeHint(),
      };
    return {
      message: t('Cannot read from the DataNode {0}: {1}.', host, serverMessage),
      remedy: t('Check that the DataNodes are running, and are reachable by host name from this machine.'),
    };
  }
  if (exception === 'FileNotFoundException')
    return {
      message: t('The file no longer exists.'),
      remedy: t('Restore the file, then refresh the preview.'),
    };
  if (exception === 'StandbyException') {
    return {
      message: t('{0} is a standby NameNode.', host),
      remedy: t('Use the active NameNode, or load hdfs-site.xml and use the name service as the host.'),
    };
  }
  if (exception === 'AccessControlException') {
    return {
      message: t('Access is denied: {0}', serverMessage),
      remedy: t('Request read permission, or use another user or a delegation token.'),
      action: 'setToken',
    };
  }
  if (status === 401 || exception === 'InvalidToken' || exception === 'SecurityException') {
    return {
      message: `${t('The server rejected the credentials.')} ${serverMessage}`.trim(),
      remedy: t(
        'Provide a valid delegation token, or user:password for a gateway, or use hdfs:// with your Kerberos login.',
      ),
      action: 'setToken',
    };
  }
  const messageParts = [
    `HTTP ${status}`,
    redactToken(exception ?? '', authParameters.delegation),
    serverMessage,
  ].filter(Boolean);
  return {
    message: t('{0} responded with {1}.', host, messageParts.join(': ')),
    remedy: getNameNodeHint(),
  };
}

export class WebHdfsError extends InputError {
  readonly isNotFound: boolean;
  /** Whether the operation is unsupported, as on an older server or a gateway. */
  readonly isUnsupported: boolean;

  constructor(response: WebHdfsResponse, endpoint: WebHdfsEndpoint) {
    const { message, ...details } = createResponseFailure(response, endpoint);
    super(message, { ...details, kind: hasTransientStatus(response) ? 'transient' : undefined });
    const { status, exception = '' } = response;
    this.isNotFound = exception === 'FileNotFoundException';
    this.isUnsupported =
      !isUserNameRejected(response) &&
      (status === 400 || /^(?:UnsupportedOperation|QueryParam|IllegalArgument)Exception$/.test(exception));
  }
}

export function createInvalidWebHdfsResponseError(path: string): InputError {
  return new InputError(t('The response is not a valid WebHDFS response.'), {
    path,
    remedy: getNameNodeHint(),
  });
}
