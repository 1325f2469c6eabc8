import { t } from '@vscode/l10n';
import * as vscode from 'vscode';

const NON_DATA_FILES_GLOB =
  '{**/{node_modules,target,build,dist,.*}/**,**/{.*,_*,pom.xml,package*.json,tsconfig.json},**/*.{java,scala,kt,kts,ts,mts,js,mjs,cjs,class,jar,md,gradle}}';
const MAX_SUGGESTED_FILES = 500;

/** Uses the active tab, because a binary or very large file has a tab but no text editor. */
export function getActiveFile(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof vscode.TabInputText || input instanceof vscode.TabInputCustom
    ? input.uri
    : undefined;
}

export async function browseForFiles(): Promise<vscode.Uri[] | undefined> {
  return vscode.window.showOpenDialog({ canSelectMany: true, openLabel: t('Preview') });
}

/**
 * Prompts for the input of the reader at `readerUri`, listing first the files that share the longest path
 * prefix with `readerUri`. Returns an empty array if the user selects no input path.
 */
export async function pickInputFiles(readerUri: vscode.Uri): Promise<vscode.Uri[] | undefined> {
  const getCommonPrefixLength = ({ path }: vscode.Uri): number =>
    [...path].findIndex((char, index) => char !== readerUri.path[index]);
  const noInputItem = {
    label: t('No input path'),
    description: t('For a format that takes its input from other configuration keys'),
  };
  const items = vscode.workspace
    .findFiles('**', NON_DATA_FILES_GLOB, MAX_SUGGESTED_FILES)
    .then((uris): (vscode.QuickPickItem & { uri?: vscode.Uri })[] => [
      ...uris
        .sort((a, b) => getCommonPrefixLength(b) - getCommonPrefixLength(a) || a.path.localeCompare(b.path))
        .map((uri) => ({ label: vscode.workspace.asRelativePath(uri), uri })),
      { label: t('Browse…'), alwaysShow: true },
      noInputItem,
    ]);
  const selectedItem = await vscode.window.showQuickPick(items, {
    placeHolder: t('Select the input to preview'),
  });
  if (selectedItem === noInputItem) return [];
  return selectedItem && (selectedItem.uri ? [selectedItem.uri] : browseForFiles());
}
