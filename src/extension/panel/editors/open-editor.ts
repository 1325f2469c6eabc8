// Opens the editors that the panel's links point to.
import * as vscode from 'vscode';

/** `line` is 1-based. */
export function openSource(path: string, line: number): Thenable<unknown> {
  const start = new vscode.Position(Math.max(0, line - 1), 0);
  return vscode.window.showTextDocument(vscode.Uri.file(path), {
    selection: new vscode.Range(start, start),
    viewColumn: vscode.ViewColumn.One,
  });
}

export function openFindingDocs(extensionUri: vscode.Uri, findingId: string): Thenable<unknown> {
  const docsUri = vscode.Uri.joinPath(extensionUri, 'docs/reference/findings.md').with({
    fragment: findingId,
  });
  return vscode.commands.executeCommand('markdown.showPreview', docsUri);
}
