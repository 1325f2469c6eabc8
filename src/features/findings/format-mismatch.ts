import { t } from '@vscode/l10n';
import type { Finding } from '../../common/data/findings';
import type { FileSample } from '../../common/data/inspection';
import { findFormatMismatch } from '../../engine/detection/format-mismatch';

/**
 * Returns a finding if the sampled file's content does not match the built-in format, or the codec that its
 * suffix selects.
 */
export function checkFormatMismatch(sample: FileSample): Finding | undefined {
  const mismatch = findFormatMismatch(sample);
  if (!mismatch) return undefined;
  const { message, remedy, format } = mismatch;
  return {
    id: 'format-mismatch',
    severity: 'warning',
    message: `${message} ${remedy}`,
    path: sample.file.path,
    offset: 0,
    fix: format === undefined ? undefined : { label: t('Use "{0}"', format), format },
  };
}
