import { t } from '@vscode/l10n';
import { ConsentRequiredError } from '../../../common/consent';
import type { Job } from '../../../common/data/job';
import { formatDownloadSize } from '../../../common/formatting/downloads';
import { getScheme } from '../../../engine/fs/path';
import { findBuiltinFormat } from '../../../engine/registry/formats';
import type { PlanOptions, Runtime } from '../../../runtimes/contract/runtime';
import { ignoreInputError } from '../../detection/detect-format';
import { estimateLargeDownload } from './consent';

function requiresDownloadToPlan({ format, task, paths }: Job): boolean {
  return (
    !task && findBuiltinFormat(format)?.registration.planner.readsInput === true && paths.some(getScheme)
  );
}

/** Throws `ConsentRequiredError` if planning `job` would download a large input. */
export async function requirePlanningConsent(
  runtime: Runtime,
  job: Job,
  options: PlanOptions,
): Promise<void> {
  if (!requiresDownloadToPlan(job)) return;
  using inputFiles = runtime.openInputFiles(job, options);
  const listing = await inputFiles.listFiles().catch(ignoreInputError);
  const download = listing && estimateLargeDownload(listing.files);
  if (!download) return;
  const message = t(
    'This InputFormat must download the entire input to compute its splits: {0}.',
    formatDownloadSize(download),
  );
  throw new ConsentRequiredError(message, download);
}
