import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { qualifyPattern } from '../../../engine/fs/input-paths';
import { getPathRoot } from '../../../engine/fs/path';
import { checkAddress, toLiteralPath, toS3Uri } from './addresses';
import { browseRemotePath, type RemoteInput } from './browser';
import { escapeLabel, showDynamicQuickPick } from './picker';
import { saveCredentialsChoice } from './s3-credentials';

const RECENT_PATHS_KEY = 'recentRemotePaths';
const MAX_RECENT_PATHS = 20;

/** The item without an `address` prompts for an address. */
type RecentPathItem = vscode.QuickPickItem & { address?: string };

/** A valid address that the user enters in the filter box is added to the items. */
function pickRecentPath(recentPaths: string[]): Promise<RecentPathItem | undefined> {
  const createItems = (inputText: string): RecentPathItem[] => {
    const enteredAddress = toS3Uri(inputText) ?? inputText;
    const validationMessage = checkAddress(enteredAddress);
    return [
      ...[...new Set([...(validationMessage ? [] : [enteredAddress]), ...recentPaths])].map((address) => ({
        label: escapeLabel(toLiteralPath(address)),
        alwaysShow: address === enteredAddress,
        address,
      })),
      {
        label: t('Another address…'),
        detail: inputText.includes('://') ? validationMessage : undefined,
        alwaysShow: true,
      },
    ];
  };
  return showDynamicQuickPick(createItems, { placeholder: t('Recent paths') });
}

async function promptForAddress(value: string): Promise<string | undefined> {
  const inputText = await vscode.window.showInputBox({
    prompt: t('A file, directory or glob pattern on S3 or a cluster. Enter s3:// to list your buckets.'),
    placeHolder: 's3://bucket/data, webhdfs://namenode:9870/data',
    value,
    valueSelection: [value.length, value.length],
    validateInput: checkAddress,
    ignoreFocusOut: true,
  });
  return inputText?.trim();
}

export async function pickRemotePath(context: vscode.ExtensionContext): Promise<RemoteInput | undefined> {
  const recentPaths = context.globalState
    .get<string[]>(RECENT_PATHS_KEY, [])
    .filter((path) => !checkAddress(path));
  const choice: Partial<RecentPathItem> | undefined =
    recentPaths.length > 0 ? await pickRecentPath(recentPaths) : {};
  const startAddress =
    choice && (choice.address ?? (await promptForAddress(getPathRoot(recentPaths.at(0) ?? ''))));
  const remoteInput = startAddress
    ? await browseRemotePath(context, qualifyPattern(startAddress, '/'))
    : undefined;
  if (!remoteInput) return undefined;
  const { address, credentialsChoice } = remoteInput;
  await context.globalState.update(
    RECENT_PATHS_KEY,
    [address, ...recentPaths.filter((path) => path !== address)].slice(0, MAX_RECENT_PATHS),
  );
  if (credentialsChoice) await saveCredentialsChoice(context, address, credentialsChoice);
  return remoteInput;
}
