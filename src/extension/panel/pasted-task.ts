// Routes a log line that is pasted into a panel to the input that has the task's files.
import { getTaskFiles } from '../../common/parsing/task-log-line';
import type { LoggedTask } from '../../common/protocol/messages';
import { findLocalFiles, previewTaskOnCopy } from '../commands/task';
import type { ExtensionServices } from '../services';
import type { PanelInputs } from './panel-inputs';
import { isListedUnderRoots, isOtherFileOnServer, isSuffixOfRoot } from './task-input';

/**
 * Opens `task` in another panel if it names local files outside `inputs`. Prompts for the file to read if
 * `task` names other files on the inputs' server. Returns false if `inputs` contain the task's files or
 * substitute for them.
 */
export async function redirectTask(
  task: LoggedTask,
  inputs: PanelInputs,
  services: ExtensionServices,
): Promise<boolean> {
  const files = getTaskFiles(task);
  if (files.some((file) => isOtherFileOnServer(file, inputs.uris))) {
    await previewTaskOnCopy(services, task);
    return true;
  }
  const roots = inputs.roots.map(({ path }) => path);
  if (files.every((file) => isSuffixOfRoot(file, roots))) return false;
  const localFiles = await findLocalFiles(task);
  if (
    !localFiles ||
    localFiles.every((uri) => inputs.includesUri(uri) && isListedUnderRoots(uri.path, roots))
  )
    return false;
  await services.open(localFiles.map(String), { detect: true }, task);
  return true;
}
