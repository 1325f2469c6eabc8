import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { PreviewCounts, PreviewSummary } from '../../../common/data/preview';
import { formatRecordCount, formatSplitCount } from '../../../common/formatting/counts';
import { formatDownloadSize } from '../../../common/formatting/downloads';
import { formatCount } from '../../../common/formatting/sizes';
import {
  counts,
  loadFailure,
  isLoading,
  queryPreview,
  statusText,
  summary,
  toDisplayPath,
} from '../../state/state';
import { EscapedText } from '../../widgets/bytes';
import { FailedFiles, showLocation } from '../locations';

function formatTotalRecordCount(
  { recordCount, failure, countedSplitCount, isPaused, footerRowCount }: PreviewCounts,
  { splitCount }: PreviewSummary,
): string | undefined {
  if (failure) return failure.action === 'allowWrites' ? t('stopped by the sandbox') : t('the job fails');
  if (footerRowCount !== undefined && countedSplitCount < splitCount)
    return t('{0} according to the footers', formatRecordCount(footerRowCount));
  if (isPaused && recordCount === 0) return undefined;
  return countedSplitCount === splitCount
    ? formatRecordCount(recordCount)
    : t('at least {0}', formatRecordCount(recordCount));
}

function CountControls({
  recordCounts,
  preview,
}: {
  recordCounts: PreviewCounts;
  preview: PreviewSummary;
}): ComponentChildren {
  const { splitCount, download } = preview;
  if (recordCounts.isFinished || recordCounts.interruption) return undefined;
  if (recordCounts.isPaused && download)
    return (
      <>
        <button onClick={() => void queryPreview('download', {})}>{t('Download and count')}</button>{' '}
        <span class="faint">{formatDownloadSize(download)}</span>
      </>
    );
  return (
    <>
      <progress
        aria-label={t('Counting')}
        value={splitCount > 1 ? recordCounts.countedSplitCount / splitCount : undefined}
      />
      {recordCounts.isDownloading && (
        <button onClick={() => void queryPreview('cancel')}>{t('Cancel')}</button>
      )}
    </>
  );
}

/** Shows how the split size was computed, and the resulting split and record counts. */
export function SplitSizeFormula(): ComponentChildren {
  const preview = summary.value;
  if (!preview || statusText.value || loadFailure.value?.hasPreviousPreview === false)
    return (
      <p class="formula" role="status">
        {statusText.value || (isLoading.value ? t('Reading…') : '')}
      </p>
    );
  const recordCounts = counts.value;
  const formula = loadFailure.value
    ? t('With the last valid settings: {0}', preview.formula)
    : preview.formula;
  // A long formula wraps between its steps.
  const steps = formula.split('; ');
  return (
    <p class="formula">
      {steps.map((step, index) => (
        <>
          <span class="step">{index < steps.length - 1 ? `${step};` : step}</span>{' '}
        </>
      ))}
      <span aria-hidden="true">→</span>{' '}
      <strong
        role="status"
        class={recordCounts?.failure && 'error'}
        aria-busy={!recordCounts?.isFinished && !recordCounts?.isPaused}
      >
        {[formatSplitCount(preview.splitCount), recordCounts && formatTotalRecordCount(recordCounts, preview)]
          .filter(Boolean)
          .join(' · ')}
      </strong>
      {recordCounts && <CountControls recordCounts={recordCounts} preview={preview} />}
    </p>
  );
}

/** Shows where and why the job fails, or why the count was interrupted. */
export function JobFailure(): ComponentChildren {
  const { failure, interruption, failedSplitCount = 0, failedFiles, recordCount = 0 } = counts.value ?? {};
  if (loadFailure.value?.hasPreviousPreview === false) return undefined;
  if (interruption && !failure) {
    return (
      <p class="failure job-failure" role="alert">
        <span>
          <strong>{t('Record counting was interrupted.')}</strong> <EscapedText text={interruption.message} />
        </span>
        <button onClick={() => void queryPreview('download', {})}>{t('Try again')}</button>
      </p>
    );
  }
  if (!failure) return undefined;
  const { path, split = 0, record = 0, message } = failure;
  const locationParts = [
    path && toDisplayPath(path),
    t('record {0} of split {1}', formatCount(record), formatCount(split)),
  ];
  const location = locationParts.filter(Boolean).join(', ');
  const headline =
    failure.action === 'allowWrites'
      ? t('The write sandbox stops the preview at {0}.', location)
      : t('The job fails at {0}.', location);
  return (
    <div class="failure job-failure" role="alert">
      <div>
        <strong>
          <EscapedText text={headline} />
        </strong>{' '}
        <EscapedText text={message.split('\n')[0].replace(/[^.。:：]$/, '$&.')} />{' '}
        <span class="faint">
          {failedSplitCount > 1 && `${t('Failed splits: {0}.', formatCount(failedSplitCount))} `}
          {counts.value?.countedSplitCount === summary.value?.splitCount &&
            t('Readable records: {0}.', formatCount(recordCount + (counts.value?.unreachedRecordCount ?? 0)))}
        </span>
        <FailedFiles failures={failedFiles} />
      </div>
      <button onClick={() => showLocation({ split, record })}>{t('Show')}</button>
    </div>
  );
}
