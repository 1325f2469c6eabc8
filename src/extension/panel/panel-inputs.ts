import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { InputError } from '../../common/errors';
import { getBaseName, getSimpleName } from '../../common/formatting/paths';
import { toExactPattern } from '../../engine/fs/input-paths';
import { MAX_RECORD_BYTES } from '../../engine/validation/limits';
import { createTemporaryDirectory, type TemporaryDirectory } from '../../platform/cleanup';
import { toForwardSlashes, toLiteralPattern } from '../../platform/paths';
import { hasClusterScheme } from '../../storage/registry';
import { toLiteralPath } from '../commands/remote/addresses';
import type { InputPathMatcher } from './driver/job-paths';
import { InputWatcher, isUriWithinRoot } from './input-watcher';

const toInputPath = (uri: vscode.Uri): string => toForwardSlashes(uri.fsPath);

export function formatTitle(uris: string[], program?: string): string {
  if (program !== undefined) return getSimpleName(program);
  if (uris.length === 0) return t('No input path');
  const [firstUri] = uris;
  const name = getBaseName(
    (hasClusterScheme(firstUri) ? toLiteralPath(firstUri) : vscode.Uri.parse(firstUri).path).replace(
      /\/$/,
      '',
    ),
  );
  return uris.length > 1 ? `${name} +${uris.length - 1}` : name;
}

export interface PreparedInputs {
  paths: string[];
  snapshots: Record<string, string>;
}

/**
 * The inputs of a panel. Converts documents to files that a job can read, and calls `onChange` when an input
 * changes.
 */
export class PanelInputs implements vscode.Disposable {
  roots: vscode.Uri[];
  /** Set if the inputs come from a driver's job. */
  private submittedPaths?: InputPathMatcher;
  private watcher: InputWatcher;
  private snapshotDirectory?: TemporaryDirectory;
  private snapshotCount = 0;
  /** Maps the local copy of each virtual file to the URI of the original. */
  private readonly originalsByCopyPath = new Map<string, vscode.Uri>();
  private readonly disposables: vscode.Disposable[] = [];

  constructor(
    public uris: string[],
    private readonly onChange: () => void,
    /** The driver that supplies the inputs, if any. */
    private readonly program?: string,
  ) {
    this.roots = uris.filter((uri) => !hasClusterScheme(uri)).map((uri) => vscode.Uri.parse(uri));
    const onDocumentChanged = (uri: vscode.Uri): unknown => this.includesUri(uri) && onChange();
    this.disposables.push(
      vscode.workspace.onDidChangeTextDocument(({ document }) => onDocumentChanged(document.uri)),
      vscode.workspace.onDidCloseTextDocument(
        (document) => this.snapshotCount > 0 && onDocumentChanged(document.uri),
      ),
    );
    this.watcher = this.createWatcher();
  }

  /** A change outside `roots` is a change to the target of a symbolic link. */
  private createWatcher(): InputWatcher {
    return new InputWatcher(this.roots, (uri) => {
      if (this.includesUri(uri) || !this.isUnderRoot(uri)) this.onChange();
    });
  }

  /** Replaces the inputs with the input paths of a driver's job. */
  applySubmittedJob(submittedPaths: InputPathMatcher): void {
    const roots = submittedPaths.roots.map((root) => vscode.Uri.file(root));
    const haveRootsChanged = String(roots) !== String(this.roots);
    this.submittedPaths = submittedPaths;
    this.roots = roots;
    this.uris = [...submittedPaths.remotePatterns, ...roots.map(String)];
    if (!haveRootsChanged) return;
    this.watcher.dispose();
    this.watcher = this.createWatcher();
  }

  /** The names of the input documents that are modified or untitled. */
  get unsavedNames(): string[] {
    return vscode.workspace.textDocuments
      .filter(({ uri, isDirty, isUntitled }) => (isDirty || isUntitled) && this.includesUri(uri))
      .map(({ uri }) => getBaseName(uri.path));
  }

  get title(): string {
    return formatTitle(this.uris, this.program);
  }

  private isUnderRoot(uri: vscode.Uri): boolean {
    return this.roots.some((root) => isUriWithinRoot(uri, root));
  }

  includesUri(uri: vscode.Uri): boolean {
    return this.isUnderRoot(uri) && (this.submittedPaths?.canMatch(toInputPath(uri)) ?? true);
  }

  /** The URI that determines which workspace folder's settings apply. */
  get scope(): vscode.Uri | undefined {
    return this.program && path.isAbsolute(this.program) ? vscode.Uri.file(this.program) : this.roots.at(0);
  }

  /** Returns the document URI for the job's `file`, or undefined if `file` is not one of the inputs. */
  getUri(file: string): vscode.Uri | undefined {
    const uri = this.originalsByCopyPath.get(file) ?? vscode.Uri.file(file);
    return this.includesUri(uri) ? uri : undefined;
  }

  /**
   * Returns the address with which another panel can preview `file`. A local copy is deleted with this panel,
   * so the address of the original file is returned for a copy.
   */
  getAddress(file: string): string {
    if (hasClusterScheme(file)) return toExactPattern(file);
    const [copyPath, originalUri] =
      [...this.originalsByCopyPath].find(([directory]) => file.startsWith(`${directory}/`)) ?? [];
    return String(
      originalUri ? vscode.Uri.joinPath(originalUri, file.slice(copyPath!.length)) : vscode.Uri.file(file),
    );
  }

  getFile(uri: vscode.Uri): string | undefined {
    if (uri.scheme === 'file') return this.includesUri(uri) ? toInputPath(uri) : undefined;
    return [...this.originalsByCopyPath].find(
      ([, originalUri]) => originalUri.toString() === uri.toString(),
    )?.[0];
  }

  /** Returns a new path on each call, because a reader may still be reading the previous snapshot. */
  private createSnapshotPath(): string {
    this.snapshotDirectory ??= createTemporaryDirectory();
    return path.join(this.snapshotDirectory.path, String(this.snapshotCount++));
  }

  /** Writes `document` with the encoding and line endings that saving it would use. */
  private async writeSnapshot(document: vscode.TextDocument): Promise<string> {
    const file = this.createSnapshotPath();
    await fs.promises.writeFile(
      file,
      await vscode.workspace.encode(document.getText(), { encoding: document.encoding }),
    );
    return file;
  }

  private async copyToLocalFile(uri: vscode.Uri): Promise<string> {
    if ((await vscode.workspace.fs.stat(uri)).size > MAX_RECORD_BYTES) {
      throw new InputError(
        t(
          'The virtual file exceeds the limit of {0} MiB for a temporary local copy.',
          MAX_RECORD_BYTES / 2 ** 20,
        ),
        { path: uri.path, remedy: t('Save the content to a local file, and preview that file.') },
      );
    }
    const file = this.createSnapshotPath();
    await vscode.workspace.fs.copy(uri, vscode.Uri.file(file));
    return file;
  }

  async prepareInputs(): Promise<PreparedInputs> {
    const snapshots: Record<string, string> = {};
    const documents = vscode.workspace.textDocuments.filter((document) => this.includesUri(document.uri));
    for (const document of documents)
      if (document.isDirty && document.uri.scheme === 'file')
        snapshots[toInputPath(document.uri)] = await this.writeSnapshot(document);
    if (this.submittedPaths) return { paths: this.submittedPaths.paths, snapshots };
    const paths = this.uris.filter(hasClusterScheme);
    for (const [index, uri] of this.roots.entries()) {
      if (uri.scheme === 'file') {
        paths.push(toLiteralPattern(uri.fsPath));
        continue;
      }
      const document = documents.find((candidate) => candidate.uri.toString() === uri.toString());
      const shouldUseDocumentText =
        document && (document.isDirty || vscode.workspace.fs.isWritableFileSystem(uri.scheme) === undefined);
      const snapshotPath = await (shouldUseDocumentText
        ? this.writeSnapshot(document)
        : this.copyToLocalFile(uri));
      // Preserve the original file name, because its suffix selects the codec.
      const file = toForwardSlashes(
        fs.statSync(snapshotPath).isDirectory()
          ? snapshotPath
          : path.join(this.snapshotDirectory!.path, `input-${index}`, getBaseName(uri.path)),
      );
      this.originalsByCopyPath.set(file, uri);
      snapshots[file] = snapshotPath;
      paths.push(toLiteralPattern(file));
    }
    return { paths, snapshots };
  }

  /** Removes the snapshots that are older than every snapshot in `activeSnapshots`. */
  pruneSnapshots(activeSnapshots: PreparedInputs['snapshots']): void {
    if (!this.snapshotDirectory) return;
    const oldestActiveIndex = Math.min(
      ...Object.values(activeSnapshots).map((file) => Number(path.basename(file))),
    );
    for (const name of fs.readdirSync(this.snapshotDirectory.path)) {
      // Windows cannot delete an open file. Such a file is removed later, with the directory.
      if (Number(name) < Math.min(oldestActiveIndex, this.snapshotCount - 1))
        fs.rm(
          path.join(this.snapshotDirectory.path, name),
          { recursive: true, force: true },
          () => undefined,
        );
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.watcher, ...this.disposables).dispose();
    this.snapshotDirectory?.remove();
  }
}
