import { config } from '@vscode/l10n';
import * as vscode from 'vscode';
import { withoutTaskCredentials } from '../common/parsing/task-log-line';
import type { LoggedTask } from '../common/protocol/messages';
import { loggedTaskSchema, panelStateSchema, tryParse } from '../common/protocol/schemas';
import { withoutS3Credentials } from '../common/secrets';
import { pickDriver, prepareDriver } from './commands/drivers';
import { openExample } from './commands/examples';
import { jobLensProvider } from './commands/job-lenses';
import { browseForFiles, getActiveFile, pickInputFiles } from './commands/pick-input';
import { pickRemotePath } from './commands/remote/pick-path';
import { promptForToken } from './commands/remote/tokens';
import { addTypeDeclarations, createRecordReaderFile, typesQuickFixProvider } from './commands/scaffold';
import { previewTask, promptForTask } from './commands/task';
import { registerTaskLinks } from './commands/task-links';
import { formatLensProvider, pickFormat } from './commands/workspace-formats';
import type { MapperChoice } from './commands/workspace-mappers';
import { SavedDrivers } from './panel/driver/saved-drivers';
import { promptForTextEditor } from './panel/editors/text-editor-prompt';
import type { PreviewPanel } from './panel/panel';
import { PANEL_VIEW_TYPE, PanelManager } from './panel/panel-manager';
import { ConfSecretStore } from './panel/conf-secret-store';
import type { InitialPanelSettings, ExtensionServices } from './services';

/**
 * The id of the custom editor for SequenceFile, Avro, Parquet and ORC files. Restored tabs and user settings
 * refer to this id, so it must not change.
 */
const CUSTOM_EDITOR_ID = 'inputformat.sequenceFile';
const FORMAT_COMMANDS = {
  previewText: 'TextInputFormat',
  previewKeyValueText: 'KeyValueTextInputFormat',
  previewNLine: 'NLineInputFormat',
  previewSequenceFile: 'SequenceFileInputFormat',
  previewAvro: 'AvroKeyInputFormat',
  previewParquet: 'ParquetInputFormat',
  previewOrc: 'OrcInputFormat',
  previewSpark: 'org.apache.hadoop.mapred.TextInputFormat',
  previewAgain: undefined,
};

export interface ExtensionApi {
  panels: ReadonlySet<PreviewPanel>;
}

/**
 * A menu command receives the clicked URI and then the entire selection. The command palette passes no
 * arguments.
 */
async function getCommandTargets(clickedUri: unknown, selection: unknown): Promise<string[] | undefined> {
  const targetUris = [Array.isArray(selection) && selection.length > 0 ? selection : clickedUri]
    .flat()
    .filter((uri) => uri instanceof vscode.Uri);
  if (targetUris.length > 0) return targetUris.map(String);
  const activeFile = getActiveFile();
  return (activeFile ? [activeFile] : await browseForFiles())?.map(String);
}

export function activate(context: vscode.ExtensionContext): ExtensionApi {
  if (vscode.l10n.bundle) config({ contents: vscode.l10n.bundle });
  const openPreview = async (
    uris: string[] | undefined,
    initialSettings: InitialPanelSettings,
    task?: LoggedTask,
  ): Promise<void> => uris && panels.open(uris, initialSettings, task);
  const secrets = new ConfSecretStore(context.secrets, context.workspaceState);
  const services: ExtensionServices = {
    context,
    secrets,
    drivers: new SavedDrivers(context.workspaceState),
    open: openPreview,
    log: vscode.window.createOutputChannel('InputFormat Preview'),
  };
  const panels = new PanelManager(services);
  const previewWithReader = async (readerUri: vscode.Uri | undefined, inputUri?: vscode.Uri): Promise<void> =>
    readerUri &&
    openPreview((inputUri ? [inputUri] : await pickInputFiles(readerUri))?.map(String), {
      format: readerUri.fsPath,
    });
  const previewJob = async (program: string | undefined, args?: string[]): Promise<void> => {
    if (program && (await prepareDriver(services, program, args))) await panels.openJob(program);
  };
  const registerCommand = (name: string, handler: (...args: never[]) => unknown): vscode.Disposable =>
    vscode.commands.registerCommand(`inputformat.${name}`, handler);
  const scriptSelectors = ['typescript', 'javascript'].map((language) => ({ language, scheme: 'file' }));

  context.subscriptions.push(
    services.log,
    panels,
    registerCommand('preview', async (clickedUri: unknown, selection: unknown) =>
      openPreview(await getCommandTargets(clickedUri, selection), { detect: true }),
    ),
    ...Object.entries(FORMAT_COMMANDS).map(([name, format]) =>
      registerCommand(name, async (clickedUri: unknown, selection: unknown) =>
        openPreview(await getCommandTargets(clickedUri, selection), { format }),
      ),
    ),
    registerCommand('previewAs', async (clickedUri: unknown, selection: unknown) => {
      const uris = await getCommandTargets(clickedUri, selection);
      const format = uris && (await pickFormat());
      if (format) await openPreview(uris, { format });
    }),
    registerCommand('previewWith', (readerUri?: vscode.Uri, inputUri?: unknown) =>
      previewWithReader(readerUri ?? getActiveFile(), inputUri instanceof vscode.Uri ? inputUri : undefined),
    ),
    registerCommand('previewJob', async (driver: unknown) =>
      previewJob(driver instanceof vscode.Uri ? driver.fsPath : await pickDriver()),
    ),
    registerCommand('previewMapper', async (source: vscode.Uri, mapperChoice: MapperChoice) =>
      openPreview((await pickInputFiles(source))?.map(String), { detect: true, mapperChoice }),
    ),
    registerCommand('previewRemote', async () => {
      const remoteInput = await pickRemotePath(context);
      if (remoteInput)
        await openPreview([remoteInput.address], {
          detect: true,
          credentialsChoice: remoteInput.credentialsChoice,
        });
    }),
    // A task log link passes `linkedTask`, and the `baseDirectory` for that task's relative paths.
    registerCommand('previewTask', async (linkedTask: unknown, baseDirectory: unknown) => {
      const task = tryParse(loggedTaskSchema, linkedTask) ?? (await promptForTask());
      if (task)
        await previewTask(
          services,
          task,
          typeof baseDirectory === 'string' ? vscode.Uri.parse(baseDirectory) : undefined,
        );
    }),
    registerTaskLinks(),
    registerCommand('setToken', () => promptForToken(context)),
    registerCommand('newRecordReader', async (directory?: vscode.Uri) =>
      previewWithReader(await createRecordReaderFile(context.extensionUri, directory)),
    ),
    registerCommand('addTypes', (directory: vscode.Uri) =>
      addTypeDeclarations(context.extensionUri, directory),
    ),
    registerCommand('openExample', (name: unknown) =>
      openExample(context, name, { open: openPreview, previewJob }),
    ),
    vscode.languages.registerCodeLensProvider(
      [...scriptSelectors, { pattern: '**/*.{java,scala,kt}', scheme: 'file' }],
      formatLensProvider,
    ),
    vscode.languages.registerCodeLensProvider({ pattern: '**/*.java', scheme: 'file' }, jobLensProvider),
    vscode.languages.registerCodeActionsProvider(scriptSelectors, typesQuickFixProvider),
    vscode.window.registerWebviewPanelSerializer(PANEL_VIEW_TYPE, {
      deserializeWebviewPanel(view, storedState) {
        const state = tryParse(panelStateSchema, storedState);
        // Earlier releases accepted addresses with embedded access keys.
        if (state)
          panels.attachPanel(
            view,
            {
              uris: state.uris.map(withoutS3Credentials),
              task: state.task && withoutTaskCredentials(state.task),
              taskFormat: state.taskFormat,
              driver: state.driver,
            },
            { ...state.settings, detect: state.isDetecting },
          );
        else view.dispose();
        return Promise.resolve();
      },
    }),
    vscode.window.registerCustomEditorProvider(CUSTOM_EDITOR_ID, {
      openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
      resolveCustomEditor: ({ uri }, view) =>
        panels.attachPanel(
          view,
          { uris: [uri.toString()] },
          {
            detect: true,
            onUndetected: () => void promptForTextEditor(uri, view),
          },
        ),
    }),
  );
  return { panels: panels.openPanels };
}
