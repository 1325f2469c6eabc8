// Selects and saves the credentials that are used to read S3.
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { getPathRoot } from '../../../engine/fs/path';
import { S3_ANONYMOUS_KEY, isTrue, S3_PROFILE_KEY } from '../../../storage/providers/s3/bucket-conf';
import type { S3CredentialsConf } from '../../panel/settings/credential-keys';
import { startWorker } from '../../services';
import { escapeLabel } from './picker';

const STORAGE_KEY = 's3Logins';
const MAX_SAVED_CHOICES = 100;

type StoredCredentialsChoices = { root: string; login: S3CredentialsConf }[];

/** Compares without the schemes, because `s3://` and `s3a://` address the same bucket. */
const isSameBucket = (root: string, address: string): boolean => root.split('/')[2] === address.split('/')[2];

export function formatCredentialsChoice(credentialsChoice: S3CredentialsConf): string {
  if (isTrue(credentialsChoice[S3_ANONYMOUS_KEY])) return t('Anonymous');
  return credentialsChoice[S3_PROFILE_KEY] || t('Default credentials');
}

/**
 * Returns the credentials that were last selected for the bucket of `address`. A saved profile is ignored in
 * an untrusted workspace.
 */
export function loadCredentialsChoice(
  { globalState }: vscode.ExtensionContext,
  address: string,
): S3CredentialsConf | undefined {
  const credentialsChoice = globalState
    .get<StoredCredentialsChoices>(STORAGE_KEY)
    ?.find(({ root }) => isSameBucket(root, address))?.login;
  return credentialsChoice && S3_PROFILE_KEY in credentialsChoice && !vscode.workspace.isTrusted
    ? undefined
    : credentialsChoice;
}

export function saveCredentialsChoice(
  { globalState }: vscode.ExtensionContext,
  address: string,
  credentialsChoice: S3CredentialsConf,
): Thenable<void> {
  const root = getPathRoot(address);
  const otherEntries = globalState
    .get<StoredCredentialsChoices>(STORAGE_KEY, [])
    .filter((entry) => !isSameBucket(entry.root, address));
  return globalState.update(
    STORAGE_KEY,
    [{ root, login: credentialsChoice }, ...otherEntries].slice(0, MAX_SAVED_CHOICES),
  );
}

type CredentialsPickItem = vscode.QuickPickItem & { credentialsChoice?: S3CredentialsConf };

async function createProfileItems(): Promise<CredentialsPickItem[]> {
  // In an untrusted workspace, the store rejects every profile except the one in the user settings.
  if (!vscode.workspace.isTrusted)
    return [
      {
        label: t('Set a profile in your user settings…'),
        description: t('The workspace is not trusted'),
      },
    ];
  const worker = startWorker(() => undefined);
  const profileNames = await worker.call('listAwsProfiles').finally(() => worker.dispose());
  return profileNames.map((name) => ({
    label: escapeLabel(name),
    credentialsChoice: { [S3_PROFILE_KEY]: name },
  }));
}

export async function pickCredentials(): Promise<S3CredentialsConf | undefined> {
  const items = createProfileItems().then((profiles): CredentialsPickItem[] => [
    {
      label: formatCredentialsChoice({}),
      description: t('From your settings or the AWS environment variables'),
      credentialsChoice: {},
    },
    {
      label: t('Anonymous'),
      description: t('For a public bucket'),
      credentialsChoice: { [S3_ANONYMOUS_KEY]: 'true' },
    },
    { label: t('AWS profiles'), kind: vscode.QuickPickItemKind.Separator },
    ...profiles,
  ]);
  const selectedItem = await vscode.window.showQuickPick(items, {
    placeHolder: t('Select the credentials for S3'),
    ignoreFocusOut: true,
  });
  if (selectedItem && !selectedItem.credentialsChoice)
    await vscode.commands.executeCommand('workbench.action.openSettings', 'inputformat.s3');
  return selectedItem?.credentialsChoice;
}
