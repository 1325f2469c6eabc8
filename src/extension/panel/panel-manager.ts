import { once } from 'node:events';
import * as vscode from 'vscode';
import type { LoggedTask } from '../../common/protocol/messages';
import { rejectS3UrlCredentials } from '../../engine/fs/input-paths';
import { hasClusterScheme } from '../../storage/registry';
import type { InitialPanelSettings, ExtensionServices } from '../services';
import type { PreviewInput } from './controller/host';
import { isUriWithinRoot } from './input-watcher';
import { formatTitle } from './panel-inputs';
import { PreviewPanel } from './panel';

export const PANEL_VIEW_TYPE = 'inputformat.preview';
/** The timeout for an activated tab to have its panel restored. */
const RESTORE_TIMEOUT_MS = 3000;
/**
 * After this delay, a webview has stored its new settings and no longer refers to the previous settings'
 * secrets.
 */
const SECRET_CLEANUP_DELAY_MS = 1000;
const EDITOR_GROUP_ORDINALS = ['First', 'Second', 'Third', 'Fourth', 'Fifth', 'Sixth', 'Seventh', 'Eighth'];

function resolveRenamedUri(uri: vscode.Uri, { files }: vscode.FileRenameEvent): vscode.Uri {
  const renamedFile = files.find(({ oldUri }) => isUriWithinRoot(uri, oldUri));
  return renamedFile
    ? renamedFile.newUri.with({
        path: renamedFile.newUri.path + uri.path.slice(renamedFile.oldUri.path.length),
      })
    : uri;
}

const isPreviewTab = ({ input }: vscode.Tab): boolean =>
  input instanceof vscode.TabInputWebview && input.viewType.endsWith(PANEL_VIEW_TYPE);

/** The open panels. Each input and each driver has at most one panel. */
export class PanelManager implements vscode.Disposable {
  readonly openPanels = new Set<PreviewPanel>();
  private readonly attachEvents = new EventTarget();
  /**
   * The titles of the preview tabs that were restored by a window reload. The titles are captured at startup,
   * because a tab that has just been closed may still be listed.
   */
  private readonly restoredTitles = new Set(
    vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.filter(isPreviewTab).map(({ label }) => label)),
  );
  private readonly renameListener = vscode.workspace.onDidRenameFiles((event) => this.handleRename(event));

  private readonly tabListener = vscode.window.tabGroups.onDidChangeTabs(() => this.scheduleSecretCleanup());
  private secretCleanupTimer?: NodeJS.Timeout;

  constructor(private readonly services: ExtensionServices) {
    this.scheduleSecretCleanup();
  }

  private scheduleSecretCleanup(): void {
    clearTimeout(this.secretCleanupTimer);
    this.secretCleanupTimer = setTimeout(() => {
      const panels = [...this.openPanels];
      const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs.filter(isPreviewTab));
      // A restored tab's stored state is unavailable until the tab is shown, so its secrets must be retained.
      const shouldRetainInherited =
        tabs.length > panels.filter(({ view }) => view.viewType === PANEL_VIEW_TYPE).length;
      void this.services.secrets.deleteUnusedSecrets(
        panels.flatMap(({ controller: { settings }, driver }) => [
          settings.conf,
          driver?.submittedSettings?.conf ?? {},
        ]),
        { shouldRetainInherited },
      );
    }, SECRET_CLEANUP_DELAY_MS);
  }

  attachPanel(view: vscode.WebviewPanel, input: PreviewInput, initialSettings: InitialPanelSettings): void {
    const panel = new PreviewPanel(view, input, initialSettings, this.services);
    if (view.viewType === PANEL_VIEW_TYPE) view.title = panel.inputs.title;
    this.openPanels.add(panel);
    panel.onDidPost(({ type }) => type === 'state' && this.scheduleSecretCleanup());
    view.onDidDispose(() => this.openPanels.delete(panel));
    this.attachEvents.dispatchEvent(new Event('panel'));
  }

  private findPanel(uris: string[], program?: string): PreviewPanel | undefined {
    return [...this.openPanels].find(({ inputs, driver }) =>
      driver || program ? driver?.program === program : String(inputs.uris) === String(uris),
    );
  }

  /** After a window reload, a tab has no panel until it is shown, and only its title identifies its input. */
  private async restoreTabsByTitle(title: string): Promise<void> {
    const hasPanel = (tab: vscode.Tab): boolean =>
      [...this.openPanels].some(
        ({ view }) => view.title === title && view.viewColumn === tab.group.viewColumn,
      );
    for (const [column, { tabs }] of vscode.window.tabGroups.all
      .slice(0, EDITOR_GROUP_ORDINALS.length)
      .entries()) {
      for (const [index, tab] of tabs.entries()) {
        if (!isPreviewTab(tab) || tab.label !== title || hasPanel(tab)) continue;
        const pendingRestore = once(this.attachEvents, 'panel', {
          signal: AbortSignal.timeout(RESTORE_TIMEOUT_MS),
        }).catch(() => undefined);
        await vscode.commands.executeCommand(
          `workbench.action.focus${EDITOR_GROUP_ORDINALS[column]}EditorGroup`,
        );
        await vscode.commands.executeCommand('workbench.action.openEditorAtIndex', index);
        await pendingRestore;
      }
    }
  }

  async open(uris: string[], initialSettings: InitialPanelSettings, task?: LoggedTask): Promise<void> {
    uris.forEach(rejectS3UrlCredentials);
    const title = formatTitle(uris);
    if (!this.findPanel(uris) && this.restoredTitles.delete(title)) await this.restoreTabsByTitle(title);
    const existingPanel = this.findPanel(uris);
    if (existingPanel) {
      existingPanel.view.reveal();
      const { controller } = existingPanel;
      if ('credentialsChoice' in initialSettings && initialSettings.credentialsChoice)
        await controller.setCredentials(initialSettings.credentialsChoice);
      if (task) return controller.showTask(task);
      if (controller.input.task) await controller.showTask(undefined);
      if ('conf' in initialSettings) await controller.changeSettings(initialSettings);
      else if (initialSettings.mapperChoice) await controller.setMapper(initialSettings.mapperChoice);
      else if (initialSettings.format !== undefined) controller.setFormat(initialSettings.format);
      else if (initialSettings.detect) controller.detectFormat();
      return;
    }
    this.attachPanel(this.createView(), { uris, task }, initialSettings);
  }

  /** Runs `program` and shows its job. `prepareDriver()` must have been called for `program`. */
  async openJob(program: string): Promise<void> {
    const title = formatTitle([], program);
    if (!this.findPanel([], program) && this.restoredTitles.delete(title))
      await this.restoreTabsByTitle(title);
    const existingPanel = this.findPanel([], program);
    if (!existingPanel) return this.attachPanel(this.createView(), { uris: [], driver: { program } }, {});
    existingPanel.view.reveal();
    await existingPanel.controller.runDriver();
  }

  private createView(): vscode.WebviewPanel {
    // All previews open in one column, beside the active editor.
    const defaultColumn =
      vscode.window.tabGroups.activeTabGroup.tabs.length > 0
        ? vscode.ViewColumn.Beside
        : vscode.ViewColumn.Active;
    const view = vscode.window.createWebviewPanel(
      PANEL_VIEW_TYPE,
      '',
      [...this.openPanels].at(-1)?.view.viewColumn ?? defaultColumn,
    );
    view.iconPath = vscode.Uri.joinPath(this.services.context.extensionUri, 'media/icon.png');
    return view;
  }

  /**
   * Attaches a new panel to each view whose input or reader has been renamed. VS Code reopens custom editors
   * automatically.
   */
  private handleRename(event: vscode.FileRenameEvent): void {
    for (const panel of [...this.openPanels].filter(({ view }) => view.viewType === PANEL_VIEW_TYPE)) {
      const {
        view,
        driver,
        controller: { settings, input },
      } = panel;
      const uris = input.uris.map((uri) =>
        hasClusterScheme(uri) ? uri : resolveRenamedUri(vscode.Uri.parse(uri), event).toString(),
      );
      const resolveRenamedPath = (name: string): string => {
        const file = vscode.Uri.file(name);
        const renamedUri = resolveRenamedUri(file, event);
        return renamedUri === file ? name : renamedUri.fsPath;
      };
      const { format, mapper, project } = settings;
      const hasRenamedSource = [format, mapper, project, driver?.program].some(
        (name) => name && resolveRenamedPath(name) !== name,
      );
      if (String(uris) === String(input.uris) && !hasRenamedSource) continue;
      if (driver?.args)
        this.services.drivers.save({ program: resolveRenamedPath(driver.program), args: driver.args });
      panel.dispose();
      this.openPanels.delete(panel);
      this.attachPanel(
        view,
        {
          ...input,
          uris,
          driver: driver && { ...driver.storedState, program: resolveRenamedPath(driver.program) },
        },
        {
          ...settings,
          format: resolveRenamedPath(format),
          mapper: mapper && resolveRenamedPath(mapper),
          project: project && resolveRenamedPath(project),
        },
      );
    }
  }

  dispose(): void {
    this.renameListener.dispose();
    this.tabListener.dispose();
    clearTimeout(this.secretCleanupTimer);
    for (const panel of this.openPanels) panel.dispose();
  }
}
