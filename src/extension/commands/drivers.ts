// The prompts that precede a driver run.
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { getSimpleName } from '../../common/formatting/paths';
import { joinArguments, maskArgument, replaceSecrets, splitArguments } from '../../common/parsing/arguments';
import { createRuntimeOptions } from '../configuration';
import type { ExtensionServices } from '../services';
import { findDriverEntryPoints } from './java-declarations';
import { searchWorkspaceSources, promptForJavaClass } from './workspace-sources';

/** Returns the active file if it is a driver. Otherwise prompts the user to select a driver. */
export async function pickDriver(): Promise<string | undefined> {
  const activeDocument = vscode.window.activeTextEditor?.document;
  const isJavaFile = activeDocument?.uri.scheme === 'file' && activeDocument.fileName.endsWith('.java');
  if (isJavaFile && findDriverEntryPoints(activeDocument.getText()).length > 0)
    return activeDocument.fileName;
  const items = searchWorkspaceSources(
    { names: 'Driver,Job,Main,Tool,Runner', suffixes: 'java' },
    (file, source) => (findDriverEntryPoints(source).length > 0 ? [file] : []),
  ).then((files): (vscode.QuickPickItem & { file?: string })[] => [
    ...files.map((file) => ({
      label: getSimpleName(file),
      description: vscode.workspace.asRelativePath(file),
      file,
    })),
    { label: t('Another class or file…'), alwaysShow: true },
  ]);
  const selectedItem = await vscode.window.showQuickPick(items, {
    placeHolder: t('Choose a driver'),
    matchOnDescription: true,
  });
  return selectedItem && (selectedItem.file ?? promptForJavaClass());
}

async function promptForTrust(): Promise<void> {
  const manageTrustLabel = t('Manage Workspace Trust');
  const message = t('This command would run code or programs from an untrusted workspace.');
  if (await vscode.window.showWarningMessage(message, manageTrustLabel))
    await vscode.commands.executeCommand('workbench.trust.manage');
}

async function confirmDriverRun(program: string): Promise<boolean> {
  const detail = [
    t("The job is not submitted. The driver's file writes are redirected to a temporary sandbox."),
    t(
      'Network clients, such as JDBC or an AWS SDK, and native code are outside the sandbox, and run with your permissions.',
    ),
    t(
      'While the preview is open, the driver runs again each time you save its sources or reload the window.',
    ),
  ].join('\n\n');
  const question = t('Run {0} until it submits its job?', getSimpleName(program));
  return (
    (await vscode.window.showWarningMessage(question, { modal: true, detail }, t('Run the Driver'))) !==
    undefined
  );
}

/** Secrets in `previousArgs` are displayed masked, and keep their values unless the user edits the mask. */
async function promptForArguments(program: string, previousArgs: string[]): Promise<string[] | undefined> {
  const parseArguments = (line: string): string[] | undefined =>
    splitArguments(line, process.platform === 'win32');
  const { projectDir } = createRuntimeOptions(vscode.Uri.file(program));
  const line = await vscode.window.showInputBox({
    title: t('Arguments of {0}', getSimpleName(program)),
    prompt: projectDir
      ? t('Quote arguments that contain spaces. Relative paths are resolved against the workspace folder.')
      : t('Quote arguments that contain spaces. No workspace folder is open, so use absolute paths.'),
    placeHolder: t('The arguments that follow "hadoop jar", for example: input output'),
    value: joinArguments(previousArgs.map((argument) => maskArgument(argument))),
    ignoreFocusOut: true,
    validateInput: (inputText) =>
      parseArguments(inputText) ? undefined : t('The arguments contain an unclosed quote.'),
  });
  if (line === undefined) return undefined;
  const previousArgsByMask = Map.groupBy(previousArgs, (argument) => maskArgument(argument));
  return parseArguments(line)!.map((argument) => previousArgsByMask.get(argument)?.shift() ?? argument);
}

/**
 * Requests the user's consent, once per driver, and saves the driver's arguments. Prompts for the arguments
 * unless `providedArgs` is set. Returns whether the driver may run.
 */
export async function prepareDriver(
  { drivers, secrets }: Pick<ExtensionServices, 'drivers' | 'secrets'>,
  program: string,
  providedArgs?: string[],
): Promise<boolean> {
  if (!vscode.workspace.isTrusted) {
    void promptForTrust();
    return false;
  }
  const previousArgs = drivers.getArguments(program);
  if (!previousArgs && !(await confirmDriverRun(program))) return false;
  const args = providedArgs ?? (await promptForArguments(program, previousArgs ?? []));
  if (!args) return false;
  drivers.save({
    program,
    args: replaceSecrets(args, [], (secret) => secrets.replaceWithPlaceholder(secret)),
  });
  return true;
}
