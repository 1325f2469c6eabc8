import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { escapeLinks } from '../../notify';

/** The id of VS Code's text editor. */
const TEXT_EDITOR_ID = 'default';

/**
 * Offers the text editor for a file that was opened in the preview because of its suffix. Other file types
 * share these suffixes: `.seq` is also used for DNA sequences.
 */
export async function promptForTextEditor(uri: vscode.Uri, view: vscode.WebviewPanel): Promise<void> {
  const { viewColumn } = view;
  const pattern = `*${path.posix.extname(uri.path)}`;
  const [openOnceLabel, openAlwaysLabel] = [t('Open in Text Editor'), t('Always Open {0} as Text', pattern)];
  const message = t(
    '{0} is not a SequenceFile, Avro, Parquet or ORC file, so it is previewed as text.',
    path.posix.basename(uri.path),
  );
  const choice = await vscode.window.showInformationMessage(
    escapeLinks(message),
    openOnceLabel,
    openAlwaysLabel,
  );
  if (choice === undefined) return;
  if (choice === openAlwaysLabel) {
    const workbench = vscode.workspace.getConfiguration('workbench');
    const existingAssociations = workbench.inspect<Record<string, string>>('editorAssociations')?.globalValue;
    await workbench.update(
      'editorAssociations',
      { ...existingAssociations, [pattern]: TEXT_EDITOR_ID },
      true,
    );
  }
  await vscode.commands.executeCommand('vscode.openWith', uri, TEXT_EDITOR_ID, viewColumn);
  view.dispose();
}
