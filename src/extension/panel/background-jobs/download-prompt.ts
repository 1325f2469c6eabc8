// The confirmation prompt for an operation that runs in a separate process, and therefore downloads its input
// again.
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { formatDownloadSize } from '../../../common/formatting/downloads';
import { getPlanner } from '../../../engine/registry/planners';
import { estimateLargeDownload } from '../../../features/preview/downloads/consent';
import type { DisplayedPreview } from '../controller/host';
import type { PreviewQuery } from '../preview-job';

export type DownloadingOperation = 'search' | 'export' | 'debug' | 'audit' | 'shrink' | 'fit' | 'mapper';

function formatDownloadPrompt(operation: DownloadingOperation, sizeText: string): string {
  switch (operation) {
    case 'search':
      return t('The search downloads up to {0}.', sizeText);
    case 'export':
      return t('The export downloads up to {0}.', sizeText);
    case 'debug':
      return t('Debugging downloads up to {0}.', sizeText);
    case 'mapper':
      return t('Running the Mapper downloads up to {0}.', sizeText);
    case 'audit':
      return t('The audit downloads {0} several times.', sizeText);
    case 'shrink':
      return t('Generating the test may download {0} several times.', sizeText);
    case 'fit':
      return t('This format downloads {0} for each configuration that is evaluated.', sizeText);
  }
}

/**
 * Prompts for confirmation if `operation` requires a large download, for one split or for the entire input.
 * Returns whether to proceed.
 */
export async function confirmDownload(
  { summary, runnableJob, generation }: DisplayedPreview,
  queryPreview: PreviewQuery,
  operation: DownloadingOperation,
  splitIndex?: number,
): Promise<boolean> {
  const { readsInput } = getPlanner({ planner: summary.planner, task: runnableJob.job.task });
  if (!summary.download || (operation === 'fit' && !readsInput)) return true;
  const parts =
    splitIndex === undefined || readsInput
      ? undefined
      : (await queryPreview('splits', splitIndex, 1))?.at(0)?.parts;
  const download = parts ? estimateLargeDownload(parts) : summary.download;
  if (!download) return true;
  const question = formatDownloadPrompt(operation, formatDownloadSize(download));
  const selectedButton = await vscode.window.showWarningMessage(question, { modal: true }, t('Download'));
  // An export continues with the job for which it was requested, even if the preview has been replaced.
  return (
    selectedButton !== undefined &&
    (operation === 'export' || operation === 'fit' || !generation.signal.aborted)
  );
}
