import * as vscode from 'vscode';
import type { Conf } from '../common/data/job';
import type { LoggedTask, PanelSettings, WorkerEvent } from '../common/protocol/messages';
import { TRANSLATION_FILE_VARIABLE } from '../platform/language';
import type { WorkerSupervisor, WorkerProcessOptions } from '../worker/supervisor';
import type { MapperChoice } from './commands/workspace-mappers';
import type { SavedDrivers } from './panel/driver/saved-drivers';
import type { ConfSecretStore } from './panel/conf-secret-store';
import { RedactingSupervisor } from './redacting-supervisor';

/**
 * A format whose saved options are to be loaded. If `format` is undefined, the input's last format is used.
 */
export interface RequestedFormat {
  format?: string;
  /** Whether to replace `format` if detection identifies the input files as another format. */
  detect?: boolean;
  /** Called if detection does not identify the format of the input files. */
  onUndetected?: () => void;
  /** The properties that select the S3 credentials for the input. */
  credentialsChoice?: Conf;
  /** Replaces the input's last Mapper. */
  mapperChoice?: MapperChoice;
}

/** If restored settings have `detect` set, format detection is still pending. */
export type InitialPanelSettings = (PanelSettings & Pick<RequestedFormat, 'detect'>) | RequestedFormat;

/** The services that all panels share. */
export interface ExtensionServices {
  context: vscode.ExtensionContext;
  secrets: ConfSecretStore;
  drivers: SavedDrivers;
  /** Receives the reader output that is not associated with a record. */
  log: vscode.OutputChannel;
  /**
   * Shows a preview of `uris`, reusing an open panel with the same inputs. If `task` is set, only the task's
   * split is shown.
   */
  open(uris: string[], initialSettings: InitialPanelSettings, task?: LoggedTask): Promise<void>;
}

/**
 * VS Code applies its proxy settings only within the extension host. Only user-level values are read, so a
 * workspace cannot set a proxy.
 */
function getProxyVariables(): NodeJS.ProcessEnv {
  const settings = vscode.workspace.getConfiguration('http');
  const proxy = settings.inspect<string>('proxy')?.globalValue;
  const noProxyHosts = settings.inspect<string[]>('noProxy')?.globalValue?.join();
  return { ...(proxy && { https_proxy: proxy }), ...(noProxyHosts && { no_proxy: noProxyHosts }) };
}

export function startWorker(
  onEvent: (event: WorkerEvent) => void,
  onFetched?: WorkerProcessOptions['onFetched'],
): WorkerSupervisor {
  const env = { [TRANSLATION_FILE_VARIABLE]: vscode.l10n.uri?.fsPath, ...getProxyVariables() };
  return new RedactingSupervisor(onEvent, env, {
    onFetched,
    isolateWorkingDirectory: !vscode.workspace.isTrusted,
  });
}
