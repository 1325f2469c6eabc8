// Copies a job's configuration to the clipboard, and loads a configuration from files.
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Conf } from '../../common/data/job';
import { getBaseName } from '../../common/formatting/paths';
import { maskArgument } from '../../common/parsing/arguments';
import { INPUT_DIR } from '../../engine/conf/keys';
import { omitSecrets } from '../../engine/conf/secrets';
import { findBuiltinFormat } from '../../engine/registry/formats';
import {
  generateCopyText,
  type CopySource,
  SECRET_ARGUMENT_PLACEHOLDER,
} from '../../features/codegen/copy-as';
import { getCopyChoices } from '../../features/codegen/copy-forms';
import { formatOmittedSecretsNotice } from '../../features/codegen/omitted-secrets';
import { createTemporaryDirectory } from '../../platform/cleanup';
import { toForwardSlashes } from '../../platform/paths';
import { getRuntimeKind } from '../../runtimes/create-runtime';
import { escapeLinks } from '../notify';
import type { DisplayedPreview } from './controller/host';
import type { LoadedConfFiles } from './settings/conf-import';

function createCopySource({
  runnableJob: { job, runtimeOptions },
  summary,
  javaClass,
}: DisplayedPreview): CopySource {
  return {
    job,
    api: summary.api,
    javaClass: javaClass ?? findBuiltinFormat(job.format)?.className,
    classpath: getRuntimeKind(job) === 'jvm' ? runtimeOptions.classpath : undefined,
    largestFileBytes: summary.largestFile?.length,
    workingDirectory: toForwardSlashes(runtimeOptions.projectDir ?? process.cwd()),
    shell: process.platform === 'win32' ? 'powershell' : 'posix',
  };
}

export async function copyJobConf(
  preview: DisplayedPreview,
  unsavedNames: string[],
  driver?: CopySource['driver'],
): Promise<void> {
  const source = { ...createCopySource(preview), driver };
  const selectedItem = await vscode.window.showQuickPick(getCopyChoices(source), {
    placeHolder: t('Copy the job configuration as'),
  });
  if (!selectedItem) return;
  const text = generateCopyText(selectedItem.form, source);
  const { omittedKeys } = omitSecrets(source.job.conf);
  if (omittedKeys.length > 0)
    void vscode.window.showInformationMessage(formatOmittedSecretsNotice(omittedKeys));
  if (text === '' && omittedKeys.length > 0) return;
  if (text === '')
    return void vscode.window.showInformationMessage(
      t("No configuration was copied, because every property has Hadoop's default value."),
    );
  await vscode.env.clipboard.writeText(text);
  if (selectedItem.form === 'cli' && driver?.args.some((argument) => maskArgument(argument) !== argument))
    void vscode.window.showInformationMessage(
      t('Each secret in the arguments was replaced with the placeholder {0}.', SECRET_ARGUMENT_PLACEHOLDER),
    );
  if (unsavedNames.length > 0 && ['cli', 'spark', 'scala'].includes(selectedItem.form))
    void vscode.window.showWarningMessage(
      escapeLinks(t('Save {0} first: the copied code reads the saved file.', unsavedNames.join(', '))),
    );
  vscode.window.setStatusBarMessage(t('Copied as {0}', selectedItem.label), 3000);
}

/**
 * A file on another machine, such as a file selected with "Show Local", is first copied to a temporary
 * directory, because its path would refer to a different file on this machine.
 */
async function readConfFromUris(uris: vscode.Uri[]): Promise<Conf> {
  const { readConfFiles } = await import('../../storage/local/conf-files');
  const temporaryDirectory = createTemporaryDirectory();
  const toLocalPath = async (uri: vscode.Uri, index: number): Promise<string> => {
    if (uri.scheme === 'file') return uri.fsPath;
    const copyUri = vscode.Uri.joinPath(
      vscode.Uri.file(temporaryDirectory.path),
      String(index),
      getBaseName(uri.path),
    );
    await vscode.workspace.fs.copy(uri, copyUri);
    return copyUri.fsPath;
  };
  try {
    return readConfFiles(await Promise.all(uris.map(toLocalPath)), ({ message, path }) => {
      void vscode.window.showWarningMessage(escapeLinks(`${getBaseName(path)}: ${message}`));
    });
  } finally {
    temporaryDirectory.remove();
  }
}

/** Prompts for configuration files and reads them. Returns undefined if the user cancels. */
export async function pickConfFiles(
  defaultUri: vscode.Uri | undefined,
): Promise<LoadedConfFiles | undefined> {
  const uris = await vscode.window.showOpenDialog({
    title: t('Load a job XML, a site XML or spark-defaults.conf'),
    defaultUri,
    canSelectMany: true,
    filters: {
      [t('Configuration files')]: ['xml', 'conf', 'properties', 'template'],
      [t('All files')]: ['*'],
    },
  });
  if (!uris) return undefined;
  const conf = await readConfFromUris(uris);
  vscode.window.setStatusBarMessage(
    t('Properties loaded: {0}', Object.keys(conf).filter((key) => key !== INPUT_DIR).length),
    3000,
  );
  return { fileNames: uris.map(({ path }) => getBaseName(path)), conf };
}
