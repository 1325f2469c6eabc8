// Opens a preview of the split that a line of a task log identifies.
import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { replaceInvisibleCharacters } from '../../common/formatting/escapes';
import { findCommonDirectory, getBaseName } from '../../common/formatting/paths';
import {
  formatSplitParts,
  getNoSplitMessage,
  getTaskFiles,
  parseLoggedTasks,
} from '../../common/parsing/task-log-line';
import type { LoggedTask } from '../../common/protocol/messages';
import { toExactPattern } from '../../engine/fs/input-paths';
import { getPathRoot, getScheme } from '../../engine/fs/path';
import type { ExtensionServices } from '../services';
import { checkAddress } from './remote/addresses';
import { pickRemotePath } from './remote/pick-path';
import { loadCredentialsChoice } from './remote/s3-credentials';

const MAX_SUGGESTED_FILES = 20;

type TaskInputItem = vscode.QuickPickItem & { getAddresses(): Thenable<string[] | undefined> | string[] };

const isFile = (file: string): Promise<boolean> =>
  fs.promises.stat(file).then(
    (status) => status.isFile(),
    () => false,
  );

/**
 * Returns the task's files if all of them are local. A relative path is resolved against `baseDirectory`,
 * then against the workspace folders. No server is contacted, not even for a Windows share, because a log can
 * name an arbitrary host.
 */
export async function findLocalFiles(
  task: LoggedTask,
  baseDirectory?: vscode.Uri,
): Promise<vscode.Uri[] | undefined> {
  const searchDirectories = [
    baseDirectory ?? [],
    (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri),
  ]
    .flat()
    .filter(({ scheme }) => scheme === 'file');
  const fileUris: vscode.Uri[] = [];
  for (const file of getTaskFiles(task)) {
    if (getScheme(file) || /^(?:\\|\/[\\/?])/.test(file)) return undefined;
    const candidatePaths = getPathRoot(file)
      ? [file]
      : searchDirectories.map(({ fsPath }) => path.join(fsPath, file));
    const existingPath = candidatePaths[(await Promise.all(candidatePaths.map(isFile))).indexOf(true)] as
      string | undefined;
    if (existingPath === undefined) return undefined;
    fileUris.push(vscode.Uri.file(existingPath));
  }
  return fileUris;
}

/**
 * Returns an item for each workspace file with the base name of `files[0]`. If the task read several files,
 * the items are the enclosing directories.
 */
async function findFilesByName(files: string[]): Promise<TaskInputItem[]> {
  const name = getBaseName(files[0]);
  const matchingUris = await vscode.workspace.findFiles(
    `**/${name.replace(/[^\w.-]/g, '?')}`,
    undefined,
    MAX_SUGGESTED_FILES,
  );
  const parentSegments =
    files.length > 1
      ? files[0]
          .slice(findCommonDirectory(files).length)
          .split('/')
          .map(() => '..')
      : [];
  const candidateUris = matchingUris
    .filter((uri) => getBaseName(uri.path) === name)
    .map((uri) => vscode.Uri.joinPath(uri, ...parentSegments));
  return [...new Map(candidateUris.map((uri) => [String(uri), uri]))].sort().map(([address, uri]) => ({
    label: vscode.workspace.asRelativePath(uri),
    iconPath: parentSegments.length > 0 ? vscode.ThemeIcon.Folder : vscode.ThemeIcon.File,
    getAddresses: () => [address],
  }));
}

async function browseForLocalCopy(selectsDirectories: boolean): Promise<string[] | undefined> {
  const selection = await vscode.window.showOpenDialog({
    canSelectFiles: !selectsDirectories,
    canSelectFolders: selectsDirectories,
    canSelectMany: true,
    openLabel: t('Preview'),
  });
  return selection?.map(String);
}

/**
 * Prompts for the input that substitutes for the task's files. The server that the log names is listed, but
 * never as the first item.
 */
export async function previewTaskOnCopy(services: ExtensionServices, task: LoggedTask): Promise<void> {
  const files = getTaskFiles(task);
  const servers = [...new Set(files.map(getPathRoot))].join(', ');
  const serverItem: TaskInputItem = {
    label: t('Read from {0}', replaceInvisibleCharacters(servers)),
    getAddresses: () => files.map(toExactPattern),
  };
  const choices = findFilesByName(files).then((workspaceItems): TaskInputItem[] => [
    ...workspaceItems,
    { label: t('Choose a copy…'), getAddresses: () => browseForLocalCopy(false) },
    { label: t('Choose a directory of copies…'), getAddresses: () => browseForLocalCopy(true) },
    ...(files.every((file) => !checkAddress(file)) ? [serverItem] : []),
    {
      label: t('Another address…'),
      getAddresses: () => pickRemotePath(services.context).then((input) => input && [input.address]),
    },
  ]);
  const selection = await vscode.window.showQuickPick(choices, {
    title: replaceInvisibleCharacters(files[0]) + (files.length > 1 ? ` +${files.length - 1}` : ''),
    placeHolder: t("Select the location of the task's input"),
    ignoreFocusOut: true,
  });
  const uris = await selection?.getAddresses();
  if (uris)
    await services.open(
      uris,
      { detect: true, credentialsChoice: loadCredentialsChoice(services.context, uris[0]) },
      task,
    );
}

export async function previewTask(
  services: ExtensionServices,
  task: LoggedTask,
  baseDirectory?: vscode.Uri,
): Promise<void> {
  const localFiles = await findLocalFiles(task, baseDirectory);
  await (localFiles
    ? services.open(localFiles.map(String), { detect: true }, task)
    : previewTaskOnCopy(services, task));
}

/** Lists `tasks` in reverse order, because the last task in a log is the most likely to have failed. */
export async function pickTask(tasks: LoggedTask[]): Promise<LoggedTask | undefined> {
  if (tasks.length <= 1) return tasks.at(0);
  const items = tasks
    .toReversed()
    .map((task) => ({ label: replaceInvisibleCharacters(formatSplitParts(task.parts)), task }));
  return (await vscode.window.showQuickPick(items, { placeHolder: t("Preview a task's split") }))?.task;
}

/**
 * Returns the logged tasks in the editor's selection, or else in the cursor's line, or else in the clipboard.
 */
async function findTasksInEditorOrClipboard(): Promise<LoggedTask[]> {
  const editor = vscode.window.activeTextEditor;
  const texts = editor
    ? [editor.document.getText(editor.selection), editor.document.lineAt(editor.selection.active).text]
    : [];
  const editorTasks = texts.map(parseLoggedTasks).find((tasks) => tasks.length > 0);
  // A browser may deny access to the clipboard.
  return editorTasks ?? parseLoggedTasks(await vscode.env.clipboard.readText().then(undefined, () => ''));
}

export async function promptForTask(): Promise<LoggedTask | undefined> {
  const contextTasks = await findTasksInEditorOrClipboard();
  if (contextTasks.length > 1) return pickTask(contextTasks);
  const value = contextTasks.length > 0 ? formatSplitParts(contextTasks[0].parts) : undefined;
  const inputText = await vscode.window.showInputBox({
    prompt: t("A line of a task's log, or PATH:START+LENGTH"),
    placeHolder: 'Processing split: hdfs://nn/logs/a.txt:134217728+134217728',
    value,
    validateInput: (text) =>
      text === '' || text === value || parseLoggedTasks(text).length > 0 ? undefined : getNoSplitMessage(),
    ignoreFocusOut: true,
  });
  if (!inputText) return undefined;
  // If the text is unedited, use the parsed task: its log line has more information than the formatted parts.
  return inputText === value ? contextTasks[0] : pickTask(parseLoggedTasks(inputText));
}
