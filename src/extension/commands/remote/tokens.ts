import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { listServers, parseServer } from '../../../storage/providers/webhdfs/servers';
import { storeToken } from '../../../storage/providers/webhdfs/stored-tokens';
import { checkAddress } from './addresses';

function validateServerAddress(inputText: string): string | undefined {
  return parseServer(inputText.trim())
    ? checkAddress(inputText)
    : t('Use an address such as {0}.', 'webhdfs://namenode:9870');
}

async function pickServer(addresses: string[]): Promise<string | undefined> {
  const servers = listServers(addresses);
  const prompt = t('The address of the WebHDFS server that accepts the token');
  if (servers.length === 1) return servers[0];
  if (servers.length > 1) return vscode.window.showQuickPick(servers, { placeHolder: prompt });
  const inputText = await vscode.window.showInputBox({
    prompt,
    value: 'webhdfs://',
    validateInput: validateServerAddress,
  });
  return inputText && parseServer(inputText.trim());
}

/**
 * Prompts for a token for the server of one of `candidateAddresses`. Returns whether a token was stored or
 * removed.
 */
export async function promptForToken(
  context: vscode.ExtensionContext,
  candidateAddresses: string | string[] = [],
): Promise<boolean> {
  const server = await pickServer([candidateAddresses].flat());
  if (!server) return false;
  const token = await vscode.window.showInputBox({
    prompt: t(
      'The delegation token for {0}, or user:password for a gateway. Leave it empty to remove it.',
      server,
    ),
    password: true,
    ignoreFocusOut: true,
  });
  if (token === undefined) return false;
  await storeToken(
    context.secrets,
    server,
    token.includes(':') ? token.replaceAll('%', '%25') : token.trim(),
  );
  return true;
}
