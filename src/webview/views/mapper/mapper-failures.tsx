// Lists the failures of a Mapper, each with a link to its record.
import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Failure } from '../../../common/failure';
import { formatOmittedCount, formatRecordCount, formatSplitCount } from '../../../common/formatting/counts';
import { formatCount } from '../../../common/formatting/sizes';
import type { MapperFailureGroup, MapperRun } from '../../../common/mapreduce/map-results';
import { postToHost } from '../../state/host';
import { mapperFailure, mapperRun } from '../../state/mapper-output';
import { navigateToRecord } from '../../state/records';
import { selectSplit, setRequestNotice, showTab, taskParts, backgroundJobProgress } from '../../state/state';
import { EscapedText } from '../../widgets/bytes';
import { formatLocation, SourceLink, BackgroundJobProgress } from '../../widgets/common';
import { formatFirstLine } from './emitted';

/** A failure in `setup` or `cleanup` has no record, so the first or last record of its split is selected. */
function navigateToFailure({ split = 0, record = 0, inMapper }: Failure): void {
  selectSplit(split);
  void navigateToRecord({ split, ordinal: inMapper === 'cleanup' ? Math.max(0, record - 1) : record });
}

function startFullMapperRun(): void {
  showTab('mapper');
  setRequestNotice();
  postToHost({ type: 'runMapper' });
}

/** Shows the Mapper's first failure above the table, since the failing record may be outside the viewport. */
export function MapperNotice(): ComponentChildren {
  const failure =
    mapperRun.value?.failureGroups.find(({ firstFailures }) => firstFailures[0].inMapper)?.firstFailures[0] ??
    mapperFailure.value;
  if (!failure) return undefined;
  const showFailure = (): void => {
    showTab(failure.inMapper === 'map' ? 'record' : 'mapper');
    navigateToFailure(failure);
  };
  return (
    <div class="failure job-failure mapper-notice" role="alert">
      <p class="one-line" title={failure.message}>
        <strong>
          {failure.action === 'allowWrites'
            ? t('The write sandbox denied an operation of the Mapper.')
            : t('The job fails in its Mapper.')}
        </strong>{' '}
        <EscapedText text={`${formatLocation(failure)}: ${formatFirstLine(failure)}`} />
      </p>
      <span class="actions">
        <button onClick={showFailure}>{t('Show')}</button>
        {!mapperRun.value && <button onClick={startFullMapperRun}>{t('Find all failures')}</button>}
      </span>
    </div>
  );
}

function FailureGroupView({
  cause: { count, firstFailures },
  open,
}: {
  cause: MapperFailureGroup;
  open: boolean;
}): ComponentChildren {
  const [isOpen, setOpen] = useState(open);
  const [{ inMapper, frames, kind }] = firstFailures;
  const isStopped = kind === 'stopped';
  const frame = frames?.at(0);
  return (
    <div class="failure cause">
      <p>
        <span class="message">
          <EscapedText text={formatFirstLine(firstFailures[0])} />
        </span>
        {/* A stopped process does not report which method was running. */}
        {inMapper !== 'map' && (inMapper || !isStopped) && (
          <span class="faint"> · {inMapper ? `${inMapper}()` : t('in the reader')}</span>
        )}
      </p>
      {frame && (
        <p>
          <SourceLink location={frame} /> <span class="data">{frame.text}</span>
        </p>
      )}
      <details class="file-list" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>{inMapper === 'map' ? formatRecordCount(count) : formatSplitCount(count)}</summary>
        {isOpen && (
          <ul>
            {firstFailures.map((failure) => (
              <li class="one-line" title={failure.message}>
                <button class="link" onClick={() => navigateToFailure(failure)}>
                  <EscapedText text={formatLocation(failure)} />
                </button>{' '}
                <span class="data">
                  <EscapedText text={failure.input ?? formatFirstLine(failure)} />
                </span>
              </li>
            ))}
            {firstFailures.length < count && (
              <li class="faint">{formatOmittedCount(firstFailures.length, count)}</li>
            )}
          </ul>
        )}
      </details>
    </div>
  );
}

export const isRunComplete = ({ state, completedSplitCount, splitCount }: MapperRun): boolean =>
  state === 'ended' && completedSplitCount === splitCount;

function formatRunResult(run: MapperRun): string {
  const { failureCount, failedRecordCount, recordCount } = run;
  const [failedCountText, recordCountText] = [formatCount(failedRecordCount), formatRecordCount(recordCount)];
  if (failedRecordCount > 0)
    return isRunComplete(run)
      ? t('The Mapper fails on {0} of {1}.', failedCountText, recordCountText)
      : t('The Mapper fails on {0} of the {1} processed.', failedCountText, recordCountText);
  if (failureCount > 0) return t('The job fails outside map().');
  if (!isRunComplete(run)) return t('No failure in the first {0}.', recordCountText);
  return taskParts.value
    ? t("No failure in the task's split: {0}.", recordCountText)
    : t('No failure in the entire input: {0}.', recordCountText);
}

function MapperRunView({ run }: { run: MapperRun }): ComponentChildren {
  const { failureCount, failureGroups, completedSplitCount, splitCount } = run;
  const unlistedCount = failureCount - failureGroups.reduce((sum, { count }) => sum + count, 0);
  const successClass = isRunComplete(run) ? 'consistent' : '';
  return (
    <>
      <p class={`verdict ${failureCount > 0 ? 'inconsistent' : successClass}`}>
        <strong>{formatRunResult(run)}</strong>{' '}
        {!isRunComplete(run) &&
          `${t('Completed splits: {0} of {1}.', formatCount(completedSplitCount), formatCount(splitCount))} `}
        {failureCount > 0 && t('A real job would stop at the first failure.')}
      </p>
      {failureGroups.map((cause, index) => (
        <FailureGroupView key={index} cause={cause} open={index === 0} />
      ))}
      {unlistedCount > 0 && (
        <p class="faint">{t('Failures with other causes: {0}', formatCount(unlistedCount))}</p>
      )}
    </>
  );
}

export function FullMapperRun(): ComponentChildren {
  const run = mapperRun.value;
  return (
    <>
      <BackgroundJobProgress kind="mapper" label={t('Running the Mapper…')} />
      {backgroundJobProgress.value.mapper === undefined && (
        <p class="line">
          <button class={run ? '' : 'primary'} onClick={startFullMapperRun}>
            {taskParts.value ? t("Run on the task's split") : t('Run on the entire input')}
          </button>
          {!run && <span class="faint">{t('Finds every record that the Mapper fails on.')}</span>}
        </p>
      )}
      {run && <MapperRunView run={run} />}
    </>
  );
}
