import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';

/** Loads the panel's HTML. The content security policy allows only the extension's script and style sheet. */
export function loadPage(webview: vscode.Webview, extensionUri: vscode.Uri): void {
  const [distDirectory, mediaDirectory] = ['dist', 'media'].map((directory) =>
    vscode.Uri.joinPath(extensionUri, directory),
  );
  const getResourceUrl = (directory: vscode.Uri, name: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(directory, name)).toString();
  const nonce = randomUUID();
  const l10nBundleJson = JSON.stringify(vscode.l10n.bundle ?? {}).replaceAll('<', '\\u003c');
  webview.options = { enableScripts: true, localResourceRoots: [distDirectory, mediaDirectory] };
  webview.html = `<!DOCTYPE html>
<html lang="${vscode.l10n.bundle ? vscode.env.language : 'en'}">
<head>
  <meta charset="UTF-8">
  <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'; base-uri 'none'; form-action 'none'">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>InputFormat Preview</title>
  <link rel="stylesheet" href="${getResourceUrl(mediaDirectory, 'panel.css')}">
</head>
<body>
  <script id="strings" type="application/json">${l10nBundleJson}</script>
  <script nonce="${nonce}" src="${getResourceUrl(distDirectory, 'webview.js')}"></script>
</body>
</html>`;
}
