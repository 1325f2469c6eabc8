import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { DirectoryMonitor } from './directory-monitor';

/** The maximum number of symbolic links to resolve, because each target directory requires a watcher. */
const MAX_LINKS = 200;
const WATCHER_STARTUP_DELAY_MS = 1000;

export function isUriWithinRoot(uri: vscode.Uri, root: vscode.Uri): boolean {
  return `${uri.toString()}/`.startsWith(root.toString().replace(/\/?$/, '/'));
}

/** Returns undefined for a path that cannot be accessed, such as a path below a regular file. */
function getStatus(file: string): fs.Stats | undefined {
  try {
    return fs.statSync(file);
  } catch {
    return undefined;
  }
}

const isDirectory = (uri: vscode.Uri): boolean =>
  uri.scheme === 'file' && getStatus(uri.fsPath)?.isDirectory() === true;

/** Returns the symbolic link targets outside `root`, for `root` itself and for its direct children. */
async function resolveLinkTargets(root: vscode.Uri): Promise<vscode.Uri[]> {
  const entries = isDirectory(root)
    ? await fs.promises.readdir(root.fsPath, { withFileTypes: true }).catch(() => [])
    : [];
  const links = entries.filter((entry) => entry.isSymbolicLink()).slice(0, MAX_LINKS);
  const targets = await Promise.all(
    [root.fsPath, ...links.map(({ name }) => path.join(root.fsPath, name))].map((link) =>
      fs.promises.realpath(link).catch(() => link),
    ),
  );
  return targets.map((target) => vscode.Uri.file(target)).filter((target) => !isUriWithinRoot(target, root));
}

/**
 * Calls `onChange` when a file in `roots`, or any file under a directory in `roots`, changes in its file
 * system.
 */
export class InputWatcher implements vscode.Disposable {
  /** The watchers and monitors for the directories that existed at the last `startWatchers()` call. */
  private disposables: vscode.Disposable[] = [];
  private restartTimer?: NodeJS.Timeout;

  constructor(
    private readonly roots: vscode.Uri[],
    private readonly onChange: (uri: vscode.Uri) => void,
  ) {
    this.startWatchers();
  }

  private startWatchers(): void {
    const { disposables, roots } = this;
    this.watchRoots(roots);
    void Promise.all(roots.filter(({ scheme }) => scheme === 'file').map(resolveLinkTargets)).then(
      (targets) => disposables === this.disposables && this.watchRoots(targets.flat()),
    );
  }

  /**
   * VS Code does not signal when a watcher becomes active, so a second `onChange` call covers writes made
   * during startup.
   */
  private restartWatchers(): void {
    this.dispose();
    this.startWatchers();
    this.onChange(this.roots[0]);
    this.restartTimer = setTimeout(() => this.onChange(this.roots[0]), WATCHER_STARTUP_DELAY_MS);
  }

  private watchRoots(roots: vscode.Uri[]): void {
    const onFileChanged = (uri: vscode.Uri): unknown =>
      roots.some((root) => isUriWithinRoot(uri, root)) && this.onChange(uri);
    const parents = new Set(
      roots
        .filter(({ scheme }) => vscode.workspace.fs.isWritableFileSystem(scheme) !== undefined)
        .map((uri) => vscode.Uri.joinPath(uri, '..').toString()),
    );
    // A file name may contain glob characters, so the entire parent directory is watched.
    const patterns = [
      ...[...parents].map((parent) => new vscode.RelativePattern(vscode.Uri.parse(parent), '*')),
      ...roots.filter(isDirectory).map((directory) => new vscode.RelativePattern(directory, '**')),
    ];
    for (const watcher of patterns.map((pattern) => vscode.workspace.createFileSystemWatcher(pattern)))
      this.disposables.push(
        watcher,
        watcher.onDidChange(onFileChanged),
        watcher.onDidCreate(onFileChanged),
        watcher.onDidDelete(onFileChanged),
      );
    // For an existing file, only the parent directory is polled, which limits the `stat` calls for a large
    // selection.
    const monitoredPaths = roots
      .filter(({ scheme }) => scheme === 'file')
      .flatMap(({ fsPath }) => [path.dirname(fsPath), ...(getStatus(fsPath)?.isFile() ? [] : [fsPath])]);
    if (monitoredPaths.length > 0)
      this.disposables.push(new DirectoryMonitor([...new Set(monitoredPaths)], () => this.restartWatchers()));
  }

  dispose(): void {
    clearTimeout(this.restartTimer);
    vscode.Disposable.from(...this.disposables).dispose();
    this.disposables = [];
  }
}
