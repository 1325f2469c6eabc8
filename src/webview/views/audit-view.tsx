import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { AuditReport, Counterexample, FailingBoundary } from '../../common/data/audit';
import {
  describeDefect,
  formatBoundary,
  formatAdjacentSplit,
  formatCoverage,
  formatKeyMismatch,
  formatVerdict,
  getMismatchLabel,
  formatReadRange,
} from '../../common/formatting/audit';
import { getBaseName } from '../../common/formatting/paths';
import { formatCount } from '../../common/formatting/sizes';
import { postToHost } from '../state/host';
import { auditReport, startAudit, backgroundJobProgress, testAdvice } from '../state/state';
import { DecodedBytes } from '../widgets/bytes';
import {
  BoundaryMarker,
  PropertyList,
  FailureView,
  RecordText,
  SplitChip,
  getSplitColorClass,
  BackgroundJobProgress,
} from '../widgets/common';

/**
 * Draws the safe and unsafe split boundary offsets of a file. Unsafe offsets are taller, so that colour is
 * not the only cue.
 */
function BoundarySafetyMap({
  strip: { path, length, runs },
}: {
  strip: NonNullable<AuditReport['strip']>;
}): ComponentChildren {
  const formatOffsetCount = (safe: boolean): string =>
    formatCount(
      runs.filter((run) => run.safe === safe).reduce((sum, { start, end }) => sum + end - start, 0),
    );
  const label = t(
    'Split boundary offsets in {0}: {1} safe, {2} unsafe.',
    getBaseName(path),
    formatOffsetCount(true),
    formatOffsetCount(false),
  );
  return (
    <>
      <div class="strip" role="img" aria-label={label}>
        {runs.map(({ start, end, safe }) => (
          <i
            class={safe ? 'safe' : 'unsafe'}
            style={{ left: `${(100 * start) / length}%`, width: `${(100 * (end - start)) / length}%` }}
            title={t('bytes {0} to {1}', formatCount(start), formatCount(end))}
            onClick={() => postToHost({ type: 'resize', to: { size: start } })}
          />
        ))}
      </div>
      <p class="faint" aria-hidden="true">
        {label}
      </p>
    </>
  );
}

/**
 * Shows the bytes around a split boundary in the colours of its two splits, and the records that each split
 * returned at that boundary.
 */
function AuditBoundaryView({ boundary }: { boundary: FailingBoundary }): ComponentChildren {
  const { bytes, sides, explanation } = boundary;
  return (
    <section class="guilty-cut">
      <p>{formatBoundary(boundary)}</p>
      {bytes && (
        <p class="data">
          <span class={`owned ${getSplitColorClass(sides[0].split)}`}>
            <DecodedBytes bytes={bytes[0]} />
          </span>
          <BoundaryMarker />
          <span class={`owned ${getSplitColorClass(sides[1].split)}`}>
            <DecodedBytes bytes={bytes[1]} isTruncated />
          </span>
        </p>
      )}
      {sides.map((side, index) => (
        <>
          <p>
            <SplitChip split={side.split} /> {formatAdjacentSplit(side, index)}
          </p>
          {side.records?.map((record) => (
            <p class="read">
              <RecordText record={record} />{' '}
              {record.read && <span class="faint">{formatReadRange(record.read)}</span>}
            </p>
          ))}
        </>
      ))}
      {explanation.length > 0 && <p class="faint">{explanation.join(' ')}</p>}
    </section>
  );
}

function CounterexampleView({
  counterexample: { conf, guilty, failure, variant, cut, flaw, keyMismatch },
}: {
  counterexample: Counterexample;
}): ComponentChildren {
  return (
    <>
      {guilty && (
        <p class="guilty">
          <strong>{getMismatchLabel(guilty.kind)}</strong> <RecordText record={guilty} />
        </p>
      )}
      {guilty?.instead && (
        <p class="guilty">
          <strong>{t('Read instead')}</strong> <RecordText record={guilty.instead} />
        </p>
      )}
      {failure && <FailureView failure={failure} />}
      {flaw && (
        <p>
          <strong>{t('Likely defect')}</strong> {describeDefect(flaw).join(' ')}
        </p>
      )}
      <PropertyList facts={Object.entries(conf)} />
      <div class="line">
        <button class="primary" onClick={() => postToHost({ type: 'action', action: 'showCounterexample' })}>
          {variant ? t('Preview the variant') : t('Apply this configuration and show the record')}
        </button>
        <button
          disabled={backgroundJobProgress.value.shrink !== undefined}
          onClick={() => postToHost({ type: 'action', action: 'saveTest' })}
        >
          {t('Shrink and save as a test')}
        </button>
      </div>
      <BackgroundJobProgress kind="shrink" label={t('Shrinking')} />
      {testAdvice.value.length > 0 && <p role="status">{testAdvice.value.join(' ')}</p>}
      {cut && <AuditBoundaryView boundary={cut} />}
      {keyMismatch && (
        <>
          <p>{formatKeyMismatch(keyMismatch)}</p>
          <PropertyList facts={Object.entries(keyMismatch.conf)} />
        </>
      )}
    </>
  );
}

export function AuditView(): ComponentChildren {
  if (backgroundJobProgress.value.audit !== undefined)
    return <BackgroundJobProgress kind="audit" label={t('Auditing')} />;
  const currentReport = auditReport.value;
  return (
    <div class="audit">
      {currentReport ? (
        <h2 class={`verdict ${currentReport.verdict}`}>{formatVerdict(currentReport)}</h2>
      ) : (
        <p>
          {t(
            'The audit reads the input under many split sizes, and compares the records with those of an unsplit read.',
          )}
        </p>
      )}
      {currentReport?.counterexample && <CounterexampleView counterexample={currentReport.counterexample} />}
      {currentReport?.strip && <BoundarySafetyMap strip={currentReport.strip} />}
      {currentReport && (
        <p class="faint">
          {formatCoverage(currentReport)}{' '}
          {currentReport.verdict === 'consistent' &&
            t(
              'A reader that returns the same records for every split size can still parse those records incorrectly.',
            )}
        </p>
      )}
      <div class="line">
        {!currentReport && <button onClick={() => startAudit(false)}>{t('Run the audit')}</button>}
        {!currentReport?.counterexample && (
          <button
            title={t('Non-ASCII text, CRLF, no final newline, and other buffer sizes')}
            onClick={() => startAudit(true)}
          >
            {t('Audit input variants too')}
          </button>
        )}
      </div>
    </div>
  );
}
