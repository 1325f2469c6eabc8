import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import {
  type DriverLayer,
  type FileOperation,
  FileOperationLog,
  mapTargets,
} from '../../common/data/file-operations';
import type { RuntimeOptions } from '../../common/data/job';
import { replaceInvisibleCharacters } from '../../common/formatting/escapes';
import type { MessageToWebview } from '../../common/protocol/messages';
import { getScheme } from '../../engine/fs/path';
import { createTemporaryDirectory, type TemporaryDirectory } from '../../platform/cleanup';

/**
 * The minimum interval between posts of the operation list to the webview. A Mapper may write a file for each
 * record.
 */
const POST_INTERVAL_MS = 200;
/** The operations that are listed in the dialog that disables the sandbox. */
const DESTRUCTIVE_OPERATIONS = ['delete', 'rename', 'overwrite', 'truncate', 'write', 'exec'];
const MAX_LISTED_OPERATIONS = 8;

/**
 * Operations from `driver` and `build` persist across preview loads. Operations from `job` are repeated by
 * each load.
 */
type FileOperationOrigin = 'build' | 'driver' | 'job';

const toWorkspacePath = (path: string): string =>
  getScheme(path) ? path : vscode.workspace.asRelativePath(path);

/**
 * The state of one panel's write sandbox: whether it is enabled, the intercepted operations, and the driver's
 * layer.
 */
export class PanelSandbox implements vscode.Disposable {
  /** Never stored, so a restored panel starts with the sandbox on. */
  private allowWrites = false;
  private driverLayer?: DriverLayer;
  private readonly driverDirectories = new Set<TemporaryDirectory>();
  private readonly logs: Record<FileOperationOrigin, FileOperationLog> = {
    build: new FileOperationLog(),
    driver: new FileOperationLog(),
    job: new FileOperationLog(),
  };
  private postTimer?: NodeJS.Timeout;

  constructor(private readonly post: (message: MessageToWebview) => void) {}

  get runtimeOptions(): Pick<RuntimeOptions, 'allowWrites' | 'driverLayer'> {
    return { allowWrites: this.allowWrites, driverLayer: this.driverLayer };
  }

  /** Prompts for confirmation, and returns whether the sandbox was disabled. */
  async disable(): Promise<boolean> {
    const warning = t(
      'The driver, reader and Mapper of this panel will create, modify and delete real files on every file system, and can start programs. They run again on each save, and a split may be read several times. The sandbox is enabled again when the panel is reopened.',
    );
    const destructiveOperations = [...this.logs.driver.operations, ...this.logs.job.operations]
      .filter(({ name }) => DESTRUCTIVE_OPERATIONS.includes(name))
      .map(({ name, targets }) => replaceInvisibleCharacters(`${name} ${targets.join(' → ')}`));
    const examples = [
      t('These operations will be executed without the sandbox:'),
      ...destructiveOperations.slice(0, MAX_LISTED_OPERATIONS),
    ];
    if (destructiveOperations.length > MAX_LISTED_OPERATIONS) examples.push('…');
    const detail = destructiveOperations.length > 0 ? `${warning}\n\n${examples.join('\n')}` : warning;
    const question = t('Disable the write sandbox for this panel?');
    if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, t('Allow Real Writes'))))
      return false;
    this.setAllowWrites(true);
    return true;
  }

  enable(): void {
    this.setAllowWrites(false);
  }

  private setAllowWrites(allowWrites: boolean): void {
    this.allowWrites = allowWrites;
    this.driverLayer = undefined;
    this.clearOperations('driver');
    this.clearOperations('job');
    this.postStatus();
  }

  addOperations(source: FileOperationOrigin, operations: FileOperation[]): void {
    for (const operation of operations) {
      const log = this.logs[operation.outcome === 'performed' ? 'build' : source];
      log.addOperations(operation.name === 'exec' ? [operation] : mapTargets([operation], toWorkspacePath));
    }
    this.schedulePost();
  }

  clearOperations(source: FileOperationOrigin): void {
    if (this.logs[source].operations.length > 0) this.schedulePost();
    this.logs[source] = new FileOperationLog();
  }

  private schedulePost(): void {
    this.postTimer ??= setTimeout(() => this.postStatus(), POST_INTERVAL_MS);
  }

  private postStatus(): void {
    clearTimeout(this.postTimer);
    this.postTimer = undefined;
    const logs = Object.values(this.logs);
    const operations = logs.flatMap((log) => log.operations);
    const isTruncated = logs.some((log) => log.truncatedKinds.size > 0);
    this.post({ type: 'sandbox', status: { allowWrites: this.allowWrites, operations, isTruncated } });
  }

  /** Returns the sandbox directory for one run of the driver. */
  createDriverDirectory(): string {
    const directory = createTemporaryDirectory();
    this.driverDirectories.add(directory);
    return directory.path;
  }

  /** Retains the current layer if `layer` has the same files, so that the job is not planned again. */
  setDriverLayer(layer: DriverLayer | undefined): void {
    const isSame =
      layer?.fingerprint === this.driverLayer?.fingerprint &&
      layer?.isInputChanged === this.driverLayer?.isInputChanged;
    if (!isSame) this.driverLayer = layer;
  }

  /** Call this method only while no driver is running and no background job is reading an earlier layer. */
  removeUnusedDirectories(): void {
    for (const directory of this.driverDirectories) {
      if (directory.path === this.driverLayer?.directory) continue;
      directory.remove();
      this.driverDirectories.delete(directory);
    }
  }

  dispose(): void {
    clearTimeout(this.postTimer);
    this.driverLayer = undefined;
    this.removeUnusedDirectories();
  }
}
