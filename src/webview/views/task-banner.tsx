import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { formatOmittedCount } from '../../common/formatting/counts';
import { formatSplitParts } from '../../common/parsing/task-log-line';
import { postToHost } from '../state/host';
import { loadFailure, loggedTask, taskParts, toDisplayPath } from '../state/state';
import { EscapedText } from '../widgets/bytes';

const MAX_NAMED_PARTS = 2;

/** States that the panel shows only one task's split, with a button that returns to the entire input. */
export function TaskBanner(): ComponentChildren {
  const parts = loggedTask.value?.parts;
  if (!parts) return undefined;
  const isUnreadable = loadFailure.value?.hasPreviousPreview === false;
  const actualPath = isUnreadable ? undefined : taskParts.value?.[0].path;
  const partLabels = [formatSplitParts(parts.slice(0, MAX_NAMED_PARTS))];
  if (parts.length > MAX_NAMED_PARTS) partLabels.push(formatOmittedCount(MAX_NAMED_PARTS, parts.length));
  return (
    <section class="task-banner" aria-label={t('Task')}>
      <p role="status">
        <strong>
          {isUnreadable ? t("This task's split cannot be shown.") : t("Only this task's split is shown.")}
        </strong>{' '}
        <span class="data">
          <EscapedText text={partLabels.join(' ')} />
        </span>{' '}
        {actualPath !== undefined && !actualPath.endsWith(parts[0].path) && (
          <span>
            <EscapedText
              text={
                parts.length > 1
                  ? t('The preview reads copies instead of the logged files.')
                  : t('The preview reads {0} instead of the logged file.', toDisplayPath(actualPath))
              }
            />
          </span>
        )}
      </p>
      <div class="actions">
        {isUnreadable && (
          <button onClick={() => postToHost({ type: 'action', action: 'pickLocalCopy' })}>
            {t('Choose a copy…')}
          </button>
        )}
        <button onClick={() => postToHost({ type: 'task' })}>{t('Show the entire input')}</button>
      </div>
    </section>
  );
}
