import { t } from '@vscode/l10n';
import type { Finding } from '../data/findings';
import { formatCount } from './sizes';

export const formatByteCount = (count: number): string =>
  count === 1 ? t('1 byte') : t('{0} bytes', formatCount(count));
export const formatRecordCount = (count: number): string =>
  count === 1 ? t('1 record') : t('{0} records', formatCount(count));
export const formatSplitCount = (count: number): string =>
  count === 1 ? t('1 split') : t('{0} splits', formatCount(count));
export const formatFileCount = (count: number): string =>
  count === 1 ? t('1 file') : t('{0} files', formatCount(count));
export const formatPlanCount = (count: number): string =>
  count === 1 ? t('1 plan') : t('{0} plans', formatCount(count));

/** Returns the message that ends a truncated list. */
export const formatOmittedCount = (listedCount: number, totalCount: number): string =>
  t('Only the first {0} of {1} are listed.', formatCount(listedCount), formatCount(totalCount));

/** Returns a sentence with the numbers of files and records that a finding affects. */
export function formatAffectedScope({ files, records, complete }: NonNullable<Finding['touched']>): string {
  const scopeText =
    records === undefined
      ? formatFileCount(files)
      : t('{0} in {1}', formatRecordCount(records), formatFileCount(files));
  return complete ? t('This affects {0}.', scopeText) : t('This affects at least {0}.', scopeText);
}
