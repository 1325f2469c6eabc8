import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { Finding } from '../../common/data/findings';
import { formatAffectedScope } from '../../common/formatting/counts';
import { postToHost } from '../state/host';
import { downloadAndSeek } from '../state/records';
import {
  mergeProperties,
  changeSettings,
  clearRequestFailure,
  driver,
  loadFailure,
  findings,
  isLoading,
  pendingConsent,
  auditReport,
  requestFailure,
  settings,
  startAudit,
  summary,
  unsavedPaths,
} from '../state/state';
import { EscapedText } from '../widgets/bytes';
import { FailureView, focusRecords, BackgroundJobProgress } from '../widgets/common';
import { MapperNotice } from './mapper/mapper-failures';
import { SkippedMapperNotice } from './mapper/skipped-mapper';
import { hasVisibleOptionField } from './options/options';
import { LocationStepper, AffectedFiles, useLocationNavigator } from './locations';

function applyFix({ conf, format, charset, audit }: NonNullable<Finding['fix']>): void {
  // The clicked button is about to be removed, which would move the focus to the document body.
  focusRecords();
  if (audit) return startAudit(false);
  const current = settings.value;
  changeSettings({
    conf: mergeProperties(current.conf, conf ?? {}),
    format: format ?? current.format,
    charset: charset ?? current.charset,
  });
}

function confirmDownloadAndLoadPreview(): void {
  focusRecords();
  postToHost({ type: 'action', action: 'download' });
}

function FindingView({ finding }: { finding: Finding }): ComponentChildren {
  const { id, severity, message, fix, touched } = finding;
  const navigator = useLocationNavigator(finding);
  const isFixApplied = fix?.charset !== undefined && settings.value.charset !== undefined;
  return (
    <li class={`finding ${severity}`}>
      <span class="icon" role="img" aria-label={severity === 'note' ? t('Note') : t('Warning')}>
        {severity === 'note' ? 'i' : '!'}
      </span>
      <div>
        <EscapedText text={message} /> {touched && <span class="reach">{formatAffectedScope(touched)} </span>}
        <button
          class="link"
          title={t('Read more')}
          onClick={() => postToHost({ type: 'openDocs', finding: id })}
        >
          {id}
        </button>
        <AffectedFiles navigator={navigator} count={touched?.files} />
      </div>
      <span class="actions">
        <LocationStepper navigator={navigator} />
        {fix && !isFixApplied && <button onClick={() => applyFix(fix)}>{fix.label}</button>}
      </span>
    </li>
  );
}

export function Notices(): ComponentChildren {
  const failure =
    loadFailure.value && !hasVisibleOptionField(loadFailure.value.failure.key)
      ? loadFailure.value.failure
      : undefined;
  const allFindings = [
    ...(driver.value?.findings ?? []),
    ...findings.value,
    ...(auditReport.value?.findings ?? []),
  ];
  const consent = pendingConsent.value;
  const needsConsentToLoad = loadFailure.value?.download !== undefined;
  const { changes, keyNote, mapperClass } = summary.value ?? {};
  // Saving the Mapper does not change the records, so a summary of zero changes is omitted.
  const shouldShowChanges =
    changes && (!mapperClass || changes.addedCount + changes.removedCount + changes.changedCount > 0);
  return (
    <section class="notices" aria-label={t('Findings')}>
      {failure && !needsConsentToLoad && <FailureView failure={failure} />}
      {failure && needsConsentToLoad && !isLoading.value && (
        <p class="line" role="alert">
          {failure.message}
          <button class="primary" onClick={confirmDownloadAndLoadPreview}>
            {t('Download')}
          </button>
        </p>
      )}
      {consent && (
        <p class="line" role="alert">
          {consent.message}
          <button class="primary" onClick={() => void downloadAndSeek(consent.download)}>
            {t('Download')}
          </button>
          <button onClick={clearRequestFailure}>{t('Dismiss')}</button>
        </p>
      )}
      {requestFailure.value && (
        <FailureView failure={requestFailure.value}>
          <button onClick={clearRequestFailure}>{t('Dismiss')}</button>
        </FailureView>
      )}
      {!failure && <SkippedMapperNotice />}
      {!failure && <MapperNotice />}
      {allFindings.length > 0 && (
        <ul>
          {allFindings.map((finding) => (
            <FindingView key={finding.id + finding.message} finding={finding} />
          ))}
        </ul>
      )}
      {unsavedPaths.value.length > 0 && (
        <p class="unsaved" role="status">
          <EscapedText
            text={t(
              'The preview shows unsaved changes to {0}. A job or a copied command reads only the saved file.',
              unsavedPaths.value.join(', '),
            )}
          />
        </p>
      )}
      {keyNote && <p class="faint">{keyNote}</p>}
      {shouldShowChanges && !failure && (
        <p class="changes" role="status">
          {t(
            'Since the last save: {0} added, {1} removed, {2} changed, among the first {3} records.',
            changes.addedCount,
            changes.removedCount,
            changes.changedCount,
            changes.comparedCount,
          )}
        </p>
      )}
      <BackgroundJobProgress kind="export" label={t('Exporting')} />
      <BackgroundJobProgress kind="debug" label={t('Debugging')} />
    </section>
  );
}
