import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';

const EXCLUDED_DIRECTORIES_GLOB = '**/{node_modules,target,build,dist,out,.git}/**';
/**
 * The file limit of each search. Files whose names match `names` are searched separately, so they are found
 * even if the workspace's source count exceeds the limit.
 */
const MAX_SEARCHED_FILES = 400;
export const MAX_SOURCE_BYTES = 512 * 1024;

/**
 * Returns the results of `findMatches` for the workspace's source files, in path order. `names` and
 * `suffixes` are comma-separated alternatives for a glob's braces.
 */
export async function searchWorkspaceSources<Match>(
  { names, suffixes }: { names: string; suffixes: string },
  findMatches: (file: string, source: string) => Match[],
): Promise<Match[]> {
  const uriLists = await Promise.all(
    [`**/*{${names}}*.{${suffixes}}`, `**/*.{${suffixes}}`].map((pattern) =>
      vscode.workspace.findFiles(pattern, EXCLUDED_DIRECTORIES_GLOB, MAX_SEARCHED_FILES),
    ),
  );
  const files = new Set(uriLists.flat().flatMap(({ scheme, fsPath }) => (scheme === 'file' ? fsPath : [])));
  const searchFile = async (file: string): Promise<Match[]> => {
    const uri = vscode.Uri.file(file);
    if ((await vscode.workspace.fs.stat(uri)).size > MAX_SOURCE_BYTES) return [];
    return findMatches(file, new TextDecoder().decode(await vscode.workspace.fs.readFile(uri)));
  };
  return (await Promise.all([...files].sort().map((file) => searchFile(file).catch(() => [])))).flat();
}

export async function promptForJavaClass(): Promise<string | undefined> {
  const inputText = await vscode.window.showInputBox({
    prompt: t('A class name on the class path, or the path of a .java file'),
    ignoreFocusOut: true,
  });
  const name = inputText?.trim() || undefined;
  const root = vscode.workspace.workspaceFolders?.at(0)?.uri.fsPath ?? '.';
  return name?.endsWith('.java') ? path.resolve(root, name) : name;
}
