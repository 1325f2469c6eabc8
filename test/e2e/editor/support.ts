import fs from 'node:fs';
import * as vscode from 'vscode';
import type { PreviewSummary } from '../../../src/common/data/preview';
import type { MessageToWebview } from '../../../src/common/protocol/messages';
import type { ExtensionApi } from '../../../src/extension/main';
import type { PreviewPanel } from '../../../src/extension/panel/panel';
import { waitUntil } from '../../support/tools';

export const getExtension = () =>
  vscode.extensions.getExtension<ExtensionApi>('inputformat-preview.inputformat-preview')!;
export const getWorkspaceUri = (name: string) =>
  vscode.Uri.joinPath(vscode.workspace.workspaceFolders![0].uri, name);

export function writeWorkspaceFile(name: string, content: string | Uint8Array) {
  fs.writeFileSync(getWorkspaceUri(name).fsPath, content);
  return getWorkspaceUri(name);
}

export const formatPageRecords = ({ page }: PreviewSummary) =>
  page.rows.map(({ record }) => `${record?.key.bytes}|${record?.value.bytes}`);

/** Records the messages that `panel` posts to its webview, so that a test can wait for them. */
export class PanelObserver {
  private readonly postedMessages: MessageToWebview[] = [];

  constructor(readonly panel: PreviewPanel) {
    panel.onDidPost((message) => this.postedMessages.push(message));
  }

  /**
   * Waits for the next message of `type` that satisfies `predicate`, and returns it. Earlier messages of that
   * type are discarded.
   */
  async waitForMessage<Type extends MessageToWebview['type']>(
    type: Type,
    predicate: (message: Extract<MessageToWebview, { type: Type }>) => unknown = () => true,
  ) {
    const index =
      (await waitUntil(
        type,
        () =>
          this.postedMessages.findIndex((message) => message.type === type && predicate(message as never)) +
          1,
      )) - 1;
    const matchingMessage = this.postedMessages[index] as Extract<MessageToWebview, { type: Type }>;
    this.postedMessages.splice(
      0,
      index + 1,
      ...this.postedMessages.slice(0, index).filter((message) => message.type !== type),
    );
    return matchingMessage;
  }

  async waitForPreview(predicate: (summary: PreviewSummary) => unknown = () => true) {
    return (await this.waitForMessage('preview', ({ summary }) => predicate(summary))).summary;
  }
}

export async function openPanel(command: string, ...args: unknown[]) {
  const { panels } = await getExtension().activate();
  // Intercepts `panels.add` to observe the panel from its creation, so that no message is missed.
  const panelSet = panels as Set<PreviewPanel>;
  const observer = new Promise<PanelObserver>((resolve) => {
    panelSet.add = (panel) => {
      resolve(new PanelObserver(panel));
      return Set.prototype.add.call(panelSet, panel);
    };
  });
  await vscode.commands.executeCommand(command, ...args);
  return observer;
}

export async function replaceText(uri: vscode.Uri, from: string, to: string) {
  const document = await vscode.workspace.openTextDocument(uri);
  const offset = document.getText().indexOf(from);
  const edit = new vscode.WorkspaceEdit();
  edit.replace(
    uri,
    new vscode.Range(document.positionAt(offset), document.positionAt(offset + from.length)),
    to,
  );
  await vscode.workspace.applyEdit(edit);
  return document;
}

export const getDiagnostics = (uri: vscode.Uri) =>
  vscode.languages.getDiagnostics(uri).filter(({ source }) => source === 'InputFormat');

export async function closeAllEditors() {
  await vscode.workspace.saveAll(false);
  await vscode.commands.executeCommand('workbench.action.closeAllEditors');
  await waitUntil('the panels to close', () => getExtension().exports.panels.size === 0);
}
