import os from 'node:os';
import { unescape } from 'node:querystring';
import { t } from '@vscode/l10n';
import type { WebHdfsCredentials } from '../../../common/data/job';
import { InputError } from '../../../common/errors';
import type { Configuration } from '../../../engine/conf/configuration';
import type { RemoteEndpoint } from '../../remote/store';
import { getTimeoutMs } from '../../remote/timeout';
import type { WebHdfsScheme } from './schemes';
import { getToken } from './servers';

const READ_TIMEOUT = 'dfs.webhdfs.socket.read-timeout';

/** One WebHDFS server, or the NameNodes of one name service. */
export interface WebHdfsEndpoint extends RemoteEndpoint {
  store: 'webhdfs';
  /** The URL of each NameNode, which ends in a slash. */
  nameNodes: string[];
  idleTimeoutMs: number;
  /** The query parameter that identifies the caller. */
  authParameters: { delegation?: string; 'user.name'?: string };
  /** Whether `user.name` defaulted to the local account name. */
  isDefaultUser: boolean;
  /** `user:password` for a gateway, used instead of `authParameters`. */
  password?: string;
}

function getNameNodes(root: string, { protocol, defaultPort }: WebHdfsScheme, conf: Configuration): string[] {
  const [, , authority] = root.split('/');
  const hasPort = /:\d+$/.test(authority);
  // An authority with a port is always a single server. If the configuration could redefine it as a name
  // service, its token could be sent to an arbitrary host.
  const nameServiceAddresses = (hasPort ? '' : conf.get(`dfs.ha.namenodes.${authority}`, ''))
    .split(',')
    .flatMap((id) => conf.getTrimmed(`dfs.namenode.${protocol}-address.${authority}.${id.trim()}`) ?? []);
  const authorityWithPort = hasPort ? authority : `${authority}:${defaultPort}`;
  const addresses = nameServiceAddresses.length > 0 ? nameServiceAddresses : [authorityWithPort];
  const urls = addresses.map((address) => `${protocol}://${address}/`);
  if (authority !== '' && !authority.includes('@') && urls.every((url) => URL.canParse(url))) return urls;
  throw new InputError(t('The address does not contain a valid server name.'), {
    remedy: t('Use an address such as {0}.', 'webhdfs://namenode:9870/data'),
  });
}

/** The endpoint includes only the entries of `credentials` that belong to the server at `root`. */
export function createWebHdfsEndpoint(
  root: string,
  scheme: WebHdfsScheme,
  conf: Configuration,
  credentials: WebHdfsCredentials,
): WebHdfsEndpoint {
  const nameNodes = getNameNodes(root, scheme, conf);
  const idleTimeoutMs = getTimeoutMs(conf, READ_TIMEOUT);
  const token = getToken(credentials, root);
  const password = token?.includes(':') ? unescape(token) : undefined;
  if (password && scheme.protocol !== 'https')
    throw new InputError(t('Password authentication requires TLS.'), {
      remedy: t('Use the TLS address {0}.', root.replace(/^\w+/, 'swebhdfs')),
    });
  const identityParameters = token
    ? { delegation: token }
    : { 'user.name': credentials.user || os.userInfo().username };
  const authParameters = password ? {} : identityParameters;
  return {
    store: 'webhdfs',
    // The name service id is not a sufficient identifier, because another configuration can assign the same
    // id to another cluster.
    server: nameNodes.join(' '),
    identity: JSON.stringify(identityParameters),
    stalledListingHint: t('Use the address of the NameNode instead of a gateway, or use hdfs://.'),
    nameNodes,
    idleTimeoutMs,
    authParameters,
    isDefaultUser: !token && !credentials.user,
    password,
  };
}
