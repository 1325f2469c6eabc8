import * as vscode from 'vscode';
import { replaceInvisibleCharacters } from '../../../common/formatting/escapes';

/** Escapes `$(name)`, which a quick pick renders as an icon, because file names are user data. */
export const escapeLabel = (name: string): string =>
  replaceInvisibleCharacters(name).replace(/\$\([a-z\d-]+(?:~[a-z]+)?\)/gi, '\\$&');

/** Shows a quick pick whose items are rebuilt by `createItems` whenever the input text changes. */
export function showDynamicQuickPick<Item extends vscode.QuickPickItem>(
  createItems: (inputText: string) => Item[],
  options: Partial<Pick<vscode.QuickPick<Item>, 'title' | 'placeholder' | 'ignoreFocusOut'>>,
): Promise<Item | undefined> {
  const picker = Object.assign(vscode.window.createQuickPick<Item>(), options);
  picker.items = createItems('');
  picker.onDidChangeValue((inputText) => {
    picker.items = createItems(inputText.trim());
  });
  picker.show();
  return new Promise<Item | undefined>((resolve) => {
    picker.onDidAccept(() => picker.selectedItems.length > 0 && resolve(picker.selectedItems[0]));
    picker.onDidHide(() => resolve(undefined));
  }).finally(() => picker.dispose());
}
