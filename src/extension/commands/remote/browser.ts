import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Conf } from '../../../common/data/job';
import { toFailure } from '../../../common/errors';
import type { Failure } from '../../../common/failure';
import { replaceInvisibleCharacters } from '../../../common/formatting/escapes';
import { getBaseName } from '../../../common/formatting/paths';
import { formatCount, formatSize } from '../../../common/formatting/sizes';
import { qualifyPattern, toExactPattern } from '../../../engine/fs/input-paths';
import { getScheme, Path } from '../../../engine/fs/path';
import { loadStoredTokens } from '../../../storage/providers/webhdfs/stored-tokens';
import { findStoreProvider, isBucketList } from '../../../storage/registry';
import type { RemoteDirectoryListing } from '../../../worker/browsing';
import { createRuntimeOptions, getDefaultConf, getStoreDefaults } from '../../configuration';
import { notifyFailure } from '../../notify';
import { type S3CredentialsConf, withCredentialsChoice } from '../../panel/settings/credential-keys';
import { startWorker } from '../../services';
import { checkAddress, toLiteralPath, toS3Uri } from './addresses';
import { escapeLabel, showDynamicQuickPick } from './picker';
import { formatCredentialsChoice, loadCredentialsChoice, pickCredentials } from './s3-credentials';

export interface RemoteInput {
  /** A glob pattern. */
  address: string;
  credentialsChoice?: S3CredentialsConf;
}

/** The directory that the browser displays. `listing` is undefined if listing the directory failed. */
interface BrowsedDirectory {
  pattern: string;
  listing?: RemoteDirectoryListing;
  failure?: Failure;
}

/**
 * `step` selects whether `pattern` is opened or previewed. The item without a `step` changes the credentials.
 */
type RemoteBrowserItem = vscode.QuickPickItem & { step?: 'enter' | 'typed' | 'preview'; pattern: string };

function getParentDirectory(directory: string): string | undefined {
  const bucketListAddress =
    findStoreProvider(directory)?.hasBuckets && !isBucketList(directory)
      ? `${getScheme(directory)}://`
      : undefined;
  return new Path(directory).getParent()?.toString() ?? bucketListAddress;
}

/** Creates the item for `inputText`, which is an absolute address or a path relative to `directory`. */
function createInputTextItems(inputText: string, directory: string): RemoteBrowserItem[] {
  if (inputText === '') return [];
  const address =
    toS3Uri(inputText) ?? (getScheme(inputText) ? inputText : new Path(directory, inputText).toString());
  const validationMessage = checkAddress(address);
  if (validationMessage)
    return [{ label: `$(error) ${validationMessage}`, alwaysShow: true, step: 'enter', pattern: directory }];
  const pattern = qualifyPattern(address, '/');
  // The label omits the input text, so the directory entries that match that text sort first.
  const label = `$(arrow-right) ${t('Go to')}`;
  return [{ label, description: escapeLabel(pattern), alwaysShow: true, step: 'typed', pattern }];
}

/** Navigates remote directories until the user selects a file or an entire directory. */
class RemotePathBrowser {
  private readonly worker = startWorker(() => undefined);
  private selectedCredentials?: S3CredentialsConf;

  constructor(private readonly context: vscode.ExtensionContext) {}

  getCredentials(address: string): S3CredentialsConf | undefined {
    return findStoreProvider(address)?.hasProfiles
      ? (this.selectedCredentials ?? loadCredentialsChoice(this.context, address))
      : undefined;
  }

  private getConf(address: string): Conf {
    const conf = withCredentialsChoice(getDefaultConf(undefined), this.getCredentials(address));
    return { ...conf, ...getStoreDefaults([address], conf) };
  }

  /**
   * Returns the directory at `pattern`, or the pattern to preview if `pattern` is not a directory. A file
   * whose literal name is `pattern` takes precedence over a glob.
   */
  private async inspectPath(pattern: string): Promise<BrowsedDirectory | string> {
    if (!findStoreProvider(pattern)) return pattern;
    const path = toLiteralPath(pattern);
    const { webhdfs, s3 } = createRuntimeOptions(undefined);
    const access = {
      s3,
      webhdfs: { ...webhdfs, tokens: await loadStoredTokens(this.context.secrets, [path]) },
    };
    try {
      const pathInfo = await vscode.window.withProgress(
        { location: vscode.ProgressLocation.Window, title: escapeLabel(path) },
        () => this.worker.call('inspectRemotePath', path, this.getConf(path), access),
      );
      if (pathInfo === 'missing') return pattern;
      return pathInfo === 'file'
        ? toExactPattern(path)
        : { pattern: toExactPattern(path), listing: pathInfo };
    } catch (error) {
      return { pattern, failure: toFailure(error) };
    }
  }

  private createItems({ pattern, listing, failure }: BrowsedDirectory): RemoteBrowserItem[] {
    const directory = toLiteralPath(pattern);
    const parent = getParentDirectory(directory);
    const items: RemoteBrowserItem[] = [];
    if (!isBucketList(directory)) {
      const label = `$(check) ${listing ? t('Preview this directory') : t('Preview this path')}`;
      items.push({ label, step: 'preview', pattern });
    }
    if (findStoreProvider(directory)?.hasProfiles)
      items.push({
        label: `$(account) ${t('Choose a profile…')}`,
        description: escapeLabel(formatCredentialsChoice(this.getConf(directory))),
        detail: failure && escapeLabel(failure.message),
        pattern,
      });
    if (parent) items.push({ label: '$(arrow-up) ..', step: 'enter', pattern: toExactPattern(parent) });
    for (const { path, length, isDirectory } of listing?.entries ?? [])
      items.push({
        label: `$(${isDirectory ? 'folder' : 'file'}) ${escapeLabel(getBaseName(path.replace(/\/$/, '')))}`,
        description: isDirectory ? '' : formatSize(length),
        step: isDirectory ? 'enter' : 'preview',
        pattern: toExactPattern(path),
      });
    return items;
  }

  private pickItem(directory: BrowsedDirectory): Promise<RemoteBrowserItem | undefined> {
    const { pattern, listing } = directory;
    const items = this.createItems(directory);
    const truncationNotice =
      listing?.hasMore && t('Only the first {0} entries are listed.', formatCount(listing.entries.length));
    return showDynamicQuickPick((inputText) => [...items, ...createInputTextItems(inputText, pattern)], {
      title: [replaceInvisibleCharacters(toLiteralPath(pattern)), truncationNotice]
        .filter(Boolean)
        .join(' · '),
      placeholder: isBucketList(pattern)
        ? t('Select a bucket, or type a bucket name and a path')
        : t('Select an entry, or type a path or glob pattern'),
      ignoreFocusOut: true,
    });
  }

  /**
   * Opens `pattern`. Browsing continues after a failure that other credentials or another path may resolve.
   * For any other failure, returns `pattern`, so that the panel displays the full error and its actions.
   */
  private async openPattern(pattern: string): Promise<BrowsedDirectory | string> {
    const destination = await this.inspectPath(pattern);
    if (typeof destination === 'string' || !destination.failure) return destination;
    if (destination.failure.action === 'chooseCredentials') return destination;
    if (destination.failure.remedy && !isBucketList(pattern)) return pattern;
    notifyFailure(destination.failure);
    return destination;
  }

  private async openItem(
    { step, pattern }: RemoteBrowserItem,
    currentDirectory: BrowsedDirectory,
  ): Promise<BrowsedDirectory | string> {
    if (step === 'preview') return pattern;
    if (step === 'typed') return this.openPattern(pattern);
    if (step === undefined) {
      const credentialsChoice = await pickCredentials();
      this.selectedCredentials = credentialsChoice ?? this.selectedCredentials;
      return credentialsChoice ? this.openPattern(pattern) : currentDirectory;
    }
    if (pattern === currentDirectory.pattern) return currentDirectory;
    const destination = await this.inspectPath(pattern);
    if (typeof destination === 'string' || !destination.failure) return destination;
    // Credentials that are denied one prefix of a bucket often have access to a deeper prefix.
    if (destination.failure.action === 'chooseCredentials') return destination;
    notifyFailure(destination.failure);
    return currentDirectory;
  }

  async browseDirectories(startAddress: string): Promise<string | undefined> {
    try {
      let destination = await this.openPattern(startAddress);
      while (typeof destination !== 'string') {
        const selectedItem = await this.pickItem(destination);
        if (!selectedItem) return undefined;
        destination = await this.openItem(selectedItem, destination);
      }
      return destination;
    } finally {
      this.worker.dispose();
    }
  }
}

export async function browseRemotePath(
  context: vscode.ExtensionContext,
  startAddress: string,
): Promise<RemoteInput | undefined> {
  const browser = new RemotePathBrowser(context);
  const address = await browser.browseDirectories(startAddress);
  return address === undefined ? undefined : { address, credentialsChoice: browser.getCredentials(address) };
}
