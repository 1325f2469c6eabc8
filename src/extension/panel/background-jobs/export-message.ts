import path from 'node:path';
import { t } from '@vscode/l10n';
import { getBaseName } from '../../../common/formatting/paths';
import { formatCount } from '../../../common/formatting/sizes';
import { describePrefixedCells } from '../../../features/export/csv/syntax';
import type { ExportSummary } from '../../../worker/background-jobs';

const MAX_NAMED_FILES = 3;

/** Returns the notification text for a completed export to the file `targetName`. */
export function describeExport(targetName: string, summary: ExportSummary): string {
  const { recordCount, prefixedCellCount, failedFiles, partialPath } = summary;
  const writtenName = partialPath === undefined ? targetName : path.basename(partialPath);
  const sentences: string[] = [];
  if (failedFiles) {
    const names = failedFiles.firstFailures
      .slice(0, MAX_NAMED_FILES)
      .map((failure) => getBaseName(failure.path ?? ''));
    if (failedFiles.count > names.length) names.push('…');
    sentences.push(t('Unreadable files: {0} ({1}).', formatCount(failedFiles.count), names.join(', ')));
  }
  if (prefixedCellCount > 0)
    sentences.push(
      describePrefixedCells(prefixedCellCount),
      t('Export as Exact CSV to keep these cells unchanged.'),
    );
  // Without a partial file, either no record matched or the target is a stream that has already received the
  // records.
  if (failedFiles && partialPath === undefined && recordCount === 0)
    sentences.push(t('{0} was not written.', targetName));
  else sentences.push(t('Records written to {0}: {1}', writtenName, formatCount(recordCount)));
  return sentences.join(' ');
}
