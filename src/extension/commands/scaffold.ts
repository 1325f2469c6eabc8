import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { BUILD_FILES } from '../../runtimes/jvm/builds/build';

const TYPES_FILE = 'inputformat-preview.d.ts';
const TYPES_REFERENCE = `/// <reference path="./${TYPES_FILE}" />\n`;

export const isExistingPath = (uri: vscode.Uri): Thenable<boolean> =>
  vscode.workspace.fs.stat(uri).then(
    () => true,
    () => false,
  );

/**
 * Copies the reader API's type declarations into `directory`, so that code completion works without an
 * installed package.
 */
export async function addTypeDeclarations(extensionUri: vscode.Uri, directory: vscode.Uri): Promise<void> {
  await vscode.workspace.fs.copy(
    vscode.Uri.joinPath(extensionUri, 'dist/ambient.d.ts'),
    vscode.Uri.joinPath(directory, TYPES_FILE),
    {
      overwrite: true,
    },
  );
}

/**
 * Returns the package declaration for a Java file in `directory`, or an empty string outside a Maven or
 * Gradle source tree.
 */
function generatePackageDeclaration(directory: vscode.Uri): string {
  const packageName = /\/src\/\w+\/java\/(.+)/.exec(directory.path)?.[1].replaceAll(path.posix.sep, '.');
  return packageName ? `package ${packageName};\n\n` : '';
}

/**
 * Returns `src/main/java` if `directory` is a project root, where the build would not compile a reader.
 * Otherwise returns `directory`.
 */
async function findJavaSourceDirectory(directory: vscode.Uri): Promise<vscode.Uri> {
  const buildFileExistence = await Promise.all(
    BUILD_FILES.map((name) => isExistingPath(vscode.Uri.joinPath(directory, name))),
  );
  return buildFileExistence.includes(true) ? vscode.Uri.joinPath(directory, 'src/main/java') : directory;
}

/** Creates a working reader from a template and returns its URI, or undefined if the user cancels. */
export async function createRecordReaderFile(
  extensionUri: vscode.Uri,
  clickedDirectory: vscode.Uri | undefined,
): Promise<vscode.Uri | undefined> {
  const language = await vscode.window.showQuickPick(
    [
      { label: 'TypeScript', suffix: 'ts' },
      { label: 'Java', suffix: 'java' },
    ],
    { placeHolder: t("The reader's language") },
  );
  if (!language) return undefined;
  const selectedDirectory =
    clickedDirectory ??
    vscode.workspace.workspaceFolders?.at(0)?.uri ??
    (await vscode.window.showOpenDialog({ canSelectFolders: true, canSelectFiles: false }))?.[0];
  if (!selectedDirectory) return undefined;
  const directory =
    language.suffix === 'java' ? await findJavaSourceDirectory(selectedDirectory) : selectedDirectory;
  const getClassNamePrefix = (name: string): string => name.trim().replace(/InputFormat$/, '');
  const getFileUri = (name: string): vscode.Uri =>
    vscode.Uri.joinPath(directory, `${getClassNamePrefix(name)}InputFormat.${language.suffix}`);
  const template = new TextDecoder().decode(
    await vscode.workspace.fs.readFile(
      vscode.Uri.joinPath(extensionUri, `media/templates/MyInputFormat.${language.suffix}`),
    ),
  );
  const namesInUse = new Set(template.match(/\b(?!My)\w+/g));
  const name = await vscode.window.showInputBox({
    prompt: t("The format's class name"),
    value: 'MyInputFormat',
    valueSelection: [0, 2],
    validateInput: async (inputText) => {
      if (!/^[a-z_]\w*$/i.test(getClassNamePrefix(inputText))) return t('This is not a valid class name.');
      const conflictingName = ['InputFormat', 'RecordReader']
        .map((classSuffix) => getClassNamePrefix(inputText) + classSuffix)
        .find((className) => namesInUse.has(className));
      if (conflictingName)
        return t('The name {0} conflicts with a class that the reader template uses.', conflictingName);
      return (await isExistingPath(getFileUri(inputText)))
        ? t('A file with this name already exists.')
        : undefined;
    },
  });
  if (name === undefined) return undefined;

  const fileHeader = language.suffix === 'ts' ? TYPES_REFERENCE : generatePackageDeclaration(directory);
  await vscode.workspace.fs.writeFile(
    getFileUri(name),
    Buffer.from(fileHeader + template.replace(/\bMy(?=InputFormat|RecordReader)/g, getClassNamePrefix(name))),
  );
  if (language.suffix === 'ts') await addTypeDeclarations(extensionUri, directory);
  await vscode.window.showTextDocument(getFileUri(name), { viewColumn: vscode.ViewColumn.One });
  return getFileUri(name);
}

/**
 * Provides a quick fix that adds the type declarations when TypeScript cannot resolve the
 * `inputformat-preview` import.
 */
export const typesQuickFixProvider: vscode.CodeActionProvider = {
  provideCodeActions(document, _range, { diagnostics }) {
    if (!diagnostics.some(({ code, message }) => code === 2307 && message.includes('inputformat-preview')))
      return [];
    const action = new vscode.CodeAction(t("Add the reader API's types"), vscode.CodeActionKind.QuickFix);
    action.edit = new vscode.WorkspaceEdit();
    action.edit.insert(document.uri, new vscode.Position(0, 0), TYPES_REFERENCE);
    action.command = {
      title: action.title,
      command: 'inputformat.addTypes',
      arguments: [vscode.Uri.joinPath(document.uri, '..')],
    };
    return [action];
  },
};
