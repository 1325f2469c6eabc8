// Stores WebHDFS tokens in the editor's secret storage, with one entry per server.
import { getServerToken } from './credentials';
import { listServers, parseServer } from './servers';

export interface SecretStorageApi {
  get(name: string): PromiseLike<string | undefined>;
  store(name: string, value: string): PromiseLike<void>;
  delete(name: string): PromiseLike<void>;
}

/**
 * Returns the secret storage names for `server`. A token is stored under the first name. The second name,
 * without the default port, matches a secret that was stored for the address as it was typed.
 */
function getSecretNames(server: string): string[] {
  const serverWithoutPort = server.replace(/:\d+$/, '');
  const serverVariants = parseServer(serverWithoutPort) === server ? [server, serverWithoutPort] : [server];
  return serverVariants.map((variant) => `token ${variant}`);
}

/**
 * Returns the tokens for the servers of `paths`. An environment token without a server is never included,
 * because the editor connects to several servers.
 */
export async function loadStoredTokens(
  secrets: SecretStorageApi,
  paths: readonly string[],
): Promise<Record<string, string>> {
  const tokens: Record<string, string> = {};
  for (const server of listServers(paths)) {
    const storedTokens = await Promise.all(getSecretNames(server).map((name) => secrets.get(name)));
    const token = storedTokens.find(Boolean) ?? getServerToken(server);
    if (token) tokens[server] = token;
  }
  return tokens;
}

/** An empty `token` deletes the stored token. */
export async function storeToken(secrets: SecretStorageApi, address: string, token: string): Promise<void> {
  const server = parseServer(address);
  if (!server) return;
  const [name, ...alternateNames] = getSecretNames(server);
  await (token ? secrets.store(name, token) : secrets.delete(name));
  for (const alternateName of alternateNames) await secrets.delete(alternateName);
}
