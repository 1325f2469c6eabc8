// Exports to a target that is accessible only through VS Code's file system API, such as a file selected with
// "Show Local" over SSH.
import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { InputError } from '../../../common/errors';
import { getBaseName } from '../../../common/formatting/paths';
import { getPartialFileName, createReadOnlyError } from '../../../features/export/target';
import { createTemporaryDirectory } from '../../../platform/cleanup';
import { resolveRealPath } from '../../../platform/paths';
import type { ExportSummary } from '../../../worker/background-jobs';

const getSiblingUri = (uri: vscode.Uri, name: string): vscode.Uri => vscode.Uri.joinPath(uri, '..', name);

async function statIfExists(uri: vscode.Uri): Promise<vscode.FileStat | undefined> {
  try {
    return await vscode.workspace.fs.stat(uri);
  } catch (error) {
    if (error instanceof vscode.FileSystemError && error.code === 'FileNotFound') return undefined;
    throw error;
  }
}

async function assertTargetReplaceable(target: vscode.Uri): Promise<void> {
  const stats = await statIfExists(target);
  if (stats?.permissions) throw createReadOnlyError(target.path);
  if (stats && stats.type !== vscode.FileType.File)
    throw new InputError(t('The export target is not a regular file, and cannot be replaced.'), {
      path: target.path,
      remedy: t('Choose another file name.'),
    });
}

/**
 * Copies through a temporary file, because a direct copy that fails has already deleted the existing
 * `target`.
 */
async function copyToTarget(file: string, target: vscode.Uri): Promise<void> {
  const temporaryUri = getSiblingUri(target, `.${getBaseName(target.path)}.${process.pid}.tmp`);
  try {
    await vscode.workspace.fs.copy(vscode.Uri.file(file), temporaryUri);
    await vscode.workspace.fs.rename(temporaryUri, target, { overwrite: true });
  } finally {
    if (await statIfExists(temporaryUri)) await vscode.workspace.fs.delete(temporaryUri);
  }
}

async function findUnusedPartialUri(target: vscode.Uri): Promise<vscode.Uri> {
  for (let attempt = 1; ; attempt++) {
    const partialUri = getSiblingUri(target, getPartialFileName(getBaseName(target.path), attempt));
    if (!(await statIfExists(partialUri))) return partialUri;
  }
}

/**
 * Calls `writeExport` with a local temporary file, then copies that file to `target`. After a failure, copies
 * the partial file to the directory of `target` instead.
 */
export async function exportToUri(
  target: vscode.Uri,
  writeExport: (file: string) => Promise<ExportSummary>,
): Promise<ExportSummary> {
  await assertTargetReplaceable(target);
  const temporaryDirectory = createTemporaryDirectory();
  const [file, partialFile] = ['export', getPartialFileName('export', 1)].map((name) =>
    path.join(resolveRealPath(temporaryDirectory.path), name),
  );
  const copyPartialFile = async (): Promise<string> => {
    const partialUri = await findUnusedPartialUri(target);
    await copyToTarget(partialFile, partialUri);
    return partialUri.path;
  };
  try {
    const summary = await writeExport(file);
    if (summary.partialPath !== undefined) return { ...summary, partialPath: await copyPartialFile() };
    if (!summary.failedFiles) await copyToTarget(file, target);
    return summary;
  } catch (error) {
    if (!(error instanceof InputError) || !fs.existsSync(partialFile)) throw error;
    const copiedPartialPath = await copyPartialFile();
    error.details.remedy = error.details.remedy?.replace(partialFile, () => copiedPartialPath);
    throw error;
  } finally {
    temporaryDirectory.remove();
  }
}
