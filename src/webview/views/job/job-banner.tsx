import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { getSimpleName } from '../../../common/formatting/paths';
import { postToHost } from '../../state/host';
import { driver } from '../../state/state';
import { EscapedText } from '../../widgets/bytes';
import { DriverOverrides } from './overrides';

/** Shows the driver that produced the job, with its arguments and status. */
export function JobBanner(): ComponentChildren {
  if (!driver.value) return undefined;
  const {
    program,
    arguments: argumentLine,
    isRunning,
    hasFailed,
    submittedJob,
    jobName,
    output,
  } = driver.value;
  const formatStatus = (): string => {
    if (isRunning) return t('Running the driver…');
    if (hasFailed) return t('The driver did not submit a job.');
    return jobName
      ? t('The job "{0}" was captured for preview, and not run.', jobName)
      : t('The job was captured for preview, and not run.');
  };
  return (
    <section class="job-banner" aria-label={t('Driver')}>
      <div class="line">
        <p class="command">
          <button
            class="link"
            title={program}
            onClick={() => postToHost({ type: 'action', action: 'openDriver' })}
          >
            <EscapedText text={getSimpleName(program)} />
          </button>{' '}
          {argumentLine === '' ? (
            <span>{t('with no arguments')}</span>
          ) : (
            <span class="data" title={argumentLine}>
              <EscapedText text={argumentLine} />
            </span>
          )}
        </p>
        <button onClick={() => postToHost({ type: 'action', action: 'editArguments' })}>
          {t('Change arguments…')}
        </button>
      </div>
      <p role="status">
        <EscapedText text={formatStatus()} />
      </p>
      {output && (
        <details>
          <summary>{t('Driver output')}</summary>
          <pre class="folded" tabIndex={0}>
            {output}
          </pre>
        </details>
      )}
      {submittedJob && !hasFailed && <DriverOverrides submitted={submittedJob} />}
    </section>
  );
}
