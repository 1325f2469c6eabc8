// Explains the start and end boundaries of a logged task's split, which has no neighboring splits to display.
import { t } from '@vscode/l10n';
import type { SplitBoundaryDetails } from '../../common/data/preview';
import { formatByteCount } from '../../common/formatting/counts';
import { getBaseName } from '../../common/formatting/paths';

type TaskBoundary = Omit<SplitBoundaryDetails, 'explanation'>;

export function explainTaskStart({ path, offset, rowsAfter }: TaskBoundary): string {
  const [firstRow] = rowsAfter;
  const range = firstRow?.record?.range;
  if (!firstRow) return t('No record starts in this split, so the task reads no records.');
  if (offset === 0) return t('The task starts at the beginning of {0}.', getBaseName(path));
  if (range?.path !== path || range.kind === 'read' || range.start < offset)
    return t("These are the task's first records.");
  return t('The task skips {0} to reach its first record.', formatByteCount(range.start - offset));
}

export function explainTaskEnd({ path, offset, rowsBefore }: TaskBoundary): string {
  const lastRow = rowsBefore.at(-1);
  const range = lastRow?.record?.range;
  if (lastRow?.failure) return t('The task fails before the end of its split.');
  if (!lastRow) return t('No record starts in this split, so the task reads no records.');
  if (range?.path !== path || range.kind === 'read' || range.end <= offset)
    return t("These are the task's last records.");
  return t(
    'The task reads {0} past this boundary to finish its last record.',
    formatByteCount(range.end - offset),
  );
}
