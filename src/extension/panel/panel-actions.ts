import * as vscode from 'vscode';
import type { MessageToHost, MessageToWebview } from '../../common/protocol/messages';
import { isSourceFile } from '../../engine/registry/configured-format';
import { prepareDriver } from '../commands/drivers';
import { pickCredentials, saveCredentialsChoice } from '../commands/remote/s3-credentials';
import { promptForToken } from '../commands/remote/tokens';
import { previewTaskOnCopy } from '../commands/task';
import { pickFormat } from '../commands/workspace-formats';
import { pickMapper } from '../commands/workspace-mappers';
import type { ExtensionServices } from '../services';
import type { PreviewController } from './controller/preview-controller';
import type { DriverController } from './driver/driver-run';
import type { PanelInputs } from './panel-inputs';
import { copyJobConf, pickConfFiles } from './job-conf-io';
import type { PanelSandbox } from './panel-sandbox';
import type { PreviewJob } from './preview-job';
import type { SavedOptions } from './saved-options';
import { importConfFiles } from './settings/conf-import';
import type { PanelBackgroundJobs } from './background-jobs/panel-background-jobs';

type PanelAction = Extract<MessageToHost, { type: 'action' }>['action'];

/** The parts of a panel that its actions use. */
export interface PanelActionContext {
  readonly controller: PreviewController;
  readonly services: ExtensionServices;
  readonly inputs: PanelInputs;
  readonly driver?: DriverController;
  readonly sandbox: PanelSandbox;
  readonly backgroundJobs: PanelBackgroundJobs;
  readonly job: PreviewJob;
  readonly savedOptions: SavedOptions;
  postMessage(message: MessageToWebview): void;
}

async function changeCredentials({ services, inputs, controller }: PanelActionContext): Promise<void> {
  const credentialsChoice = await pickCredentials();
  if (!credentialsChoice || controller.isDisposed) return;
  await saveCredentialsChoice(services.context, inputs.uris[0], credentialsChoice);
  await controller.setCredentials(credentialsChoice);
}

async function showCounterexample(panel: PanelActionContext): Promise<void> {
  const {
    controller,
    backgroundJobs: { lastAudit },
  } = panel;
  const counterexample = lastAudit?.report.counterexample;
  if (!counterexample) return;
  const conf = { ...controller.removeStoreDefaults(lastAudit.runnableJob.job.conf), ...counterexample.conf };
  const settings = { ...controller.settings, conf };
  if (counterexample.variant) {
    // A variant is a different input, so it opens in a new document and a new preview.
    const content = Buffer.from(counterexample.variant.input, 'base64').toString();
    const document = await vscode.workspace.openTextDocument({ content });
    return panel.services.open([document.uri.toString()], settings);
  }
  await controller.changeSettings(settings);
  panel.postMessage({ type: 'showCounterexample', locator: counterexample.place });
}

/** Runs the action of a webview button. Most actions open a dialog and then call the controller. */
export async function runAction(panel: PanelActionContext, action: PanelAction): Promise<unknown> {
  const { controller, services, inputs, driver, sandbox, backgroundJobs, job } = panel;
  switch (action) {
    case 'refresh':
    case 'fetchHadoop':
      return controller.refreshPreview({ reload: true, fetchHadoop: action === 'fetchHadoop' });
    case 'allowWrites':
      return (
        (await sandbox.disable()) &&
        !controller.isDisposed &&
        controller.refreshPreview({ reload: driver !== undefined })
      );
    case 'enableSandbox':
      sandbox.enable();
      // Code that runs without the sandbox must stop immediately, before the driver runs again.
      backgroundJobs.cancelAllJobs();
      job.restartWorker();
      return controller.refreshPreview({ reload: driver !== undefined });
    case 'download':
      return controller.load({ hasDownloadConsent: true });
    case 'trust':
      return vscode.commands.executeCommand('workbench.trust.manage');
    case 'chooseCredentials':
      return changeCredentials(panel);
    case 'setToken':
      return (
        (await promptForToken(services.context, inputs.uris)) &&
        (controller.isWaitingForDriver ? controller.runDriver() : controller.load())
      );
    case 'copyAs':
      return (
        job.displayedPreview && copyJobConf(job.displayedPreview, inputs.unsavedNames, driver?.copySource)
      );
    case 'loadXml': {
      const files = await pickConfFiles(inputs.roots[0]);
      return files && importConfFiles(files, controller, panel.savedOptions);
    }
    case 'pickFormat': {
      const format = await pickFormat();
      return format && controller.applyEdit({ ...controller.settings, format });
    }
    case 'pickMapper': {
      const choice = await pickMapper(controller.settings.conf);
      return choice && controller.setMapper(choice);
    }
    case 'removeMapper':
      return controller.setMapper({});
    case 'editArguments':
      return (
        driver &&
        (await prepareDriver(services, driver.program)) &&
        !controller.isDisposed &&
        controller.runDriver()
      );
    case 'openDriver': {
      const file = driver?.sources.find(isSourceFile);
      return (
        file && vscode.window.showTextDocument(vscode.Uri.file(file), { viewColumn: vscode.ViewColumn.One })
      );
    }
    case 'resetToDriver':
      return controller.resetToDriver();
    case 'pickLocalCopy':
      return controller.input.task && previewTaskOnCopy(services, controller.input.task);
    case 'saveTest':
      return job.displayedPreview && backgroundJobs.saveTest(job.displayedPreview.runnableJob.runtimeOptions);
    case 'showCounterexample':
      return showCounterexample(panel);
  }
}
