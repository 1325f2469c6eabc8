import path from 'node:path';
import * as vscode from 'vscode';
import { getModificationTime } from '../../../runtimes/jvm/tools';

const SOURCE_FILES_GLOB = '**/*.{java,scala,kt,ts,mts,cts,js,mjs,cjs,json,xml,gradle,kts}';
const IGNORED_DIRECTORY = /[\\/](?:node_modules|target|build|\.gradle|\.git)[\\/]/;

/**
 * Calls `onChange` once per change to a reader's source files, whether VS Code or another program saved the
 * files.
 */
export class SourceWatcher implements vscode.Disposable {
  private modificationTimes = new Map<string, number>();
  private readonly directoryWatchers = new Map<string, vscode.Disposable>();
  private allSourcesWatcher?: vscode.Disposable;
  private readonly saveListener = vscode.workspace.onDidSaveTextDocument(() => this.checkForChanges());

  constructor(private readonly onChange: () => void) {}

  has(file: string): boolean {
    return this.modificationTimes.has(file);
  }

  add(files: string[]): void {
    for (const file of files.filter((candidate) => !this.modificationTimes.has(candidate))) {
      this.modificationTimes.set(file, getModificationTime(file));
      const directory = path.dirname(file);
      if (this.directoryWatchers.has(directory)) continue;
      const watcher = vscode.workspace.createFileSystemWatcher(
        new vscode.RelativePattern(vscode.Uri.file(directory), '*'),
      );
      this.directoryWatchers.set(
        directory,
        vscode.Disposable.from(
          watcher,
          watcher.onDidChange(() => this.checkForChanges()),
          watcher.onDidCreate(() => this.checkForChanges()),
          watcher.onDidDelete(() => this.checkForChanges()),
        ),
      );
    }
  }

  /**
   * Enables or disables watching every source file. While a reader fails to compile, the fix may be in a file
   * that is not among its known sources.
   */
  setWatchAllSources(isEnabled: boolean): void {
    if (isEnabled === (this.allSourcesWatcher !== undefined)) return;
    this.allSourcesWatcher?.dispose();
    this.allSourcesWatcher = undefined;
    if (!isEnabled) return;
    const watchers = [
      SOURCE_FILES_GLOB,
      ...[...this.directoryWatchers.keys()].map(
        (directory) => new vscode.RelativePattern(vscode.Uri.file(directory), SOURCE_FILES_GLOB),
      ),
    ].map((pattern) => vscode.workspace.createFileSystemWatcher(pattern));
    const onFileChanged = ({ fsPath }: vscode.Uri): void => {
      if (!this.has(fsPath) && !IGNORED_DIRECTORY.test(fsPath)) this.onChange();
    };
    this.allSourcesWatcher = vscode.Disposable.from(
      ...watchers.flatMap((watcher) => [
        watcher,
        watcher.onDidCreate(onFileChanged),
        watcher.onDidChange(onFileChanged),
      ]),
    );
  }

  clear(): void {
    this.setWatchAllSources(false);
    vscode.Disposable.from(...this.directoryWatchers.values()).dispose();
    this.directoryWatchers.clear();
    this.modificationTimes.clear();
  }

  private checkForChanges(): void {
    if ([...this.modificationTimes].every(([file, modifiedMs]) => getModificationTime(file) === modifiedMs))
      return;
    this.modificationTimes = new Map(
      [...this.modificationTimes.keys()].map((file) => [file, getModificationTime(file)]),
    );
    this.onChange();
  }

  dispose(): void {
    this.clear();
    this.saveListener.dispose();
  }
}
