import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { FormatInfo } from '../../common/data/job';
import { getFormatLabel } from '../../common/formatting/format-label';
import { BUILTIN_FORMATS, describeFormat } from '../../engine/registry/formats';
import { resolveFormat } from '../../runtimes/create-runtime';
import { COMPILED_FORMAT_DECLARATION, isCompiledLanguage } from '../../runtimes/jvm/compiled-format';
import { searchWorkspaceSources, MAX_SOURCE_BYTES } from './workspace-sources';

const JAVA_FORMAT_DECLARATION =
  /^[ \t]*(?:(?:public|static|final)\s+)*class\s+\w+[^{;]*?\b(?:extends|implements)\s+[\w.]*InputFormat\b/m;
const SCRIPT_FORMAT_DECLARATION =
  /^[ \t]*(?:export\s+(?:default\s+)?|module\.exports\s*=\s*)?class\b[^{;]*?\bextends\s+[\w.]*InputFormat\b/m;

/** Returns the character offset of the InputFormat declaration in `source`, or -1 if there is none. */
function findFormatDeclarationOffset(file: string, source: string): number {
  if (file.endsWith('.java')) return source.search(JAVA_FORMAT_DECLARATION);
  if (isCompiledLanguage(file)) return source.search(COMPILED_FORMAT_DECLARATION);
  return /['"]inputformat-preview['"]/.test(source) &&
    /export\s+default|module\.exports/.test(source) &&
    !file.endsWith('.d.ts')
    ? source.search(SCRIPT_FORMAT_DECLARATION)
    : -1;
}

export function listBuiltinFormats(): FormatInfo[] {
  return BUILTIN_FORMATS.map(describeFormat);
}

export function describeUserFormat(id: string): FormatInfo {
  const isFile = path.isAbsolute(id);
  return {
    id,
    name: isFile ? path.basename(id) : id,
    summary: isFile ? vscode.workspace.asRelativePath(id) : id,
    options: [],
  };
}

export function findWorkspaceFormats(): Promise<FormatInfo[]> {
  return searchWorkspaceSources(
    { names: '[Ff]ormat,[Rr]eader', suffixes: 'java,scala,kt,ts,mts,js,mjs,cjs' },
    (file, source) => (findFormatDeclarationOffset(file, source) >= 0 ? [describeUserFormat(file)] : []),
  );
}

async function promptForOtherFormat(): Promise<string | undefined> {
  const inputText = await vscode.window.showInputBox({
    prompt: t('A class name on the class path, or the path of a .java, .ts or .js file'),
    ignoreFocusOut: true,
  });
  return inputText
    ? resolveFormat(inputText.trim(), vscode.workspace.workspaceFolders?.at(0)?.uri.fsPath ?? '.')
    : undefined;
}

export async function pickFormat(): Promise<string | undefined> {
  type FormatPickItem = vscode.QuickPickItem & { id?: string };
  const createItemGroup = (label: string, formats: FormatInfo[]): FormatPickItem[] => [
    { label, kind: vscode.QuickPickItemKind.Separator },
    ...formats.map((info) => ({ id: info.id, label: getFormatLabel(info), description: info.summary })),
  ];
  const builtinFormats = listBuiltinFormats();
  const items = findWorkspaceFormats().then((workspaceFormats): FormatPickItem[] => [
    ...createItemGroup(t('This workspace'), workspaceFormats),
    ...createItemGroup(
      'Hadoop',
      builtinFormats.filter(({ api }) => api === 'mapreduce'),
    ),
    ...createItemGroup(
      'Spark textFile / Hive / Streaming',
      builtinFormats.filter(({ api }) => api === 'mapred'),
    ),
    { label: t('Another class or file…'), alwaysShow: true },
  ]);
  const selectedItem = await vscode.window.showQuickPick(items, {
    placeHolder: t('Choose an InputFormat'),
    matchOnDescription: true,
  });
  return selectedItem && (selectedItem.id ?? promptForOtherFormat());
}

export const formatLensProvider: vscode.CodeLensProvider = {
  provideCodeLenses(document) {
    const source = document.getText();
    const declarationOffset =
      source.length <= MAX_SOURCE_BYTES && source.includes('InputFormat')
        ? findFormatDeclarationOffset(document.fileName, source)
        : -1;
    if (declarationOffset < 0) return [];
    return [
      new vscode.CodeLens(document.lineAt(document.positionAt(declarationOffset)).range, {
        title: t('Preview with…'),
        command: 'inputformat.previewWith',
        arguments: [document.uri],
      }),
    ];
  },
};
