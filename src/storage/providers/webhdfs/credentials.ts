// Reads a job's WebHDFS credentials from environment variables.
import { t } from '@vscode/l10n';
import type { WebHdfsCredentials } from '../../../common/data/job';
import { InputError } from '../../../common/errors';
import { TOKEN_VARIABLE } from '../../../platform/token-variable';
import { listServers, parseServer } from './servers';

const SERVER_TOKEN_ENTRY = /^([a-z]+:\/\/[^/=]+)\/?=(.+)$/i;

/** Returns the entries of `TOKEN_VARIABLE`. An entry without a server has only a `token`. */
function parseTokenVariable(): { server?: string; token: string }[] {
  const entries = (process.env[TOKEN_VARIABLE] ?? '').split(/[\s,]+/).filter(Boolean);
  return entries.map((entry) => {
    const [, address = '', token] = SERVER_TOKEN_ENTRY.exec(entry) ?? [];
    const server = parseServer(address);
    return server ? { server, token } : { token: entry };
  });
}

/** Returns the token that the environment explicitly assigns to `server`. */
export function getServerToken(server: string): string | undefined {
  return parseTokenVariable().findLast((entry) => entry.server === server)?.token;
}

/** Returns the credentials for a job that reads `paths`. Tokens for servers outside `paths` are excluded. */
export function readEnvironmentCredentials(paths: string[]): WebHdfsCredentials {
  const user = process.env.HADOOP_USER_NAME;
  const servers = listServers(paths);
  const entries = parseTokenVariable();
  if (servers.length === 0 || entries.every(({ server }) => server !== undefined)) {
    const serverTokens = entries.flatMap(({ server, token }): [string, string][] =>
      server && servers.includes(server) ? [[server, token]] : [],
    );
    return { user, tokens: Object.fromEntries(serverTokens) };
  }
  // No message includes the variable's value, because any part of the value may be a token.
  const remedy = t(
    'Use the format {0}.',
    `${TOKEN_VARIABLE}=${servers.map((server) => `${server}=TOKEN`).join(',')}`,
  );
  const [{ token }] = entries;
  if (entries.length > 1 || /:\/\/|=[^=]/.test(token))
    throw new InputError(
      t('{0} is neither a single token nor a list of server-token pairs.', TOKEN_VARIABLE),
      { remedy },
    );
  if (servers.length > 1)
    throw new InputError(
      t(
        'The job reads from {0} servers, and {1} does not specify the server for its token.',
        servers.length,
        TOKEN_VARIABLE,
      ),
      {
        remedy,
      },
    );
  return { user, tokens: { [servers[0]]: token } };
}
