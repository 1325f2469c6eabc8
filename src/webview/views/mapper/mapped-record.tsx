// Shows the Mapper's output for one record, in the table and in the Record tab.
import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { type RecordAddress, isRecordTruncated } from '../../../common/data/records';
import { formatCount } from '../../../common/formatting/sizes';
import type { MapTaskStatus } from '../../../common/mapreduce/map-results';
import type { MapperCallOutput } from '../../../common/mapreduce/map-task';
import {
  findPendingDownload,
  findMapperFailure,
  getMapResult,
  isMappingDeferred,
  mapTasks,
  mapperProgress,
} from '../../state/mapper-output';
import { EscapedText } from '../../widgets/bytes';
import { FailureView, SourceLink } from '../../widgets/common';
import {
  MapperOutputView,
  formatFirstLine,
  formatMapperProgress,
  hasOutput,
  MapperDownload,
  PairsLine,
} from './emitted';
import { useMapperOutput } from './use-mapper-output';

const MAX_PAIRS_PER_ROW = 3;

/**
 * Returns the `setup` call for a split's first record, and the `cleanup` call for the last record that the
 * Mapper received.
 */
function getLifecycleCalls({ split, ordinal }: RecordAddress): Pick<MapTaskStatus, 'setup' | 'cleanup'> {
  const { setup, cleanup, recordCount } = mapTasks.value.get(split) ?? {};
  return {
    setup: ordinal === 0 && hasOutput(setup) ? setup : undefined,
    cleanup: ordinal + 1 === recordCount && hasOutput(cleanup) ? cleanup : undefined,
  };
}

function CallTag({
  name,
  emitted,
}: {
  name: string;
  emitted: MapperCallOutput | undefined;
}): ComponentChildren {
  if (!emitted) return undefined;
  return (
    <span class={`tag ${emitted.failure ? 'error' : ''}`}>
      {name}
      {emitted.pairCount > 0 && ` +${formatCount(emitted.pairCount)}`}
      {emitted.failure && ' ✕'}
    </span>
  );
}

function MapResult({ address }: { address: RecordAddress }): ComponentChildren {
  const mapResult = getMapResult(address);
  if (mapResult === 'unreached') {
    const recordFailure = findMapperFailure(address);
    return (
      <>
        <span class="null">{t('never reached')}</span>
        {recordFailure && (
          <span class="pairs error">
            <EscapedText text={`(${formatFirstLine(recordFailure)})`} />
          </span>
        )}
      </>
    );
  }
  if (mapResult === 'pending' && isMappingDeferred(address))
    return <span class="null pairs">{t('Select the record to run the Mapper')}</span>;
  if (mapResult === 'pending') {
    const { processedCount, split } = mapperProgress.value ?? {};
    return (
      <span class="null pairs">
        {processedCount && split === address.split ? formatMapperProgress(processedCount) : '…'}
      </span>
    );
  }
  const { failure, output } = mapResult;
  const frame = failure?.frames?.at(0);
  if (failure)
    return (
      <>
        <span class="pairs error" title={failure.message}>
          ✕ <EscapedText text={formatFirstLine(failure)} />
        </span>
        {frame && <SourceLink location={frame} tabIndex={-1} />}
      </>
    );
  return (
    <>
      <PairsLine emitted={mapResult} maxPairs={MAX_PAIRS_PER_ROW} />
      {output && (
        <span class="pairs printed faint" title={t('Console output')}>
          » <EscapedText text={output.trimEnd()} />
        </span>
      )}
    </>
  );
}

export function MapperOutputCell({
  address,
  track,
}: {
  address: RecordAddress;
  track: number;
}): ComponentChildren {
  const { setup, cleanup } = getLifecycleCalls(address);
  return (
    <span role="gridcell" class="emits" aria-colindex={track} style={{ gridColumn: track }}>
      <CallTag name="setup" emitted={setup} />
      <MapResult address={address} />
      <CallTag name="cleanup" emitted={cleanup} />
    </span>
  );
}

const isOutputTruncated = ({ pairs, pairCount }: MapperCallOutput): boolean =>
  pairs.length < pairCount || pairs.some(isRecordTruncated);

export function MappedRecord({ address }: { address: RecordAddress }): ComponentChildren {
  const mapResult = getMapResult(address);
  const needsFullOutput =
    typeof mapResult === 'object' && isOutputTruncated(mapResult) && mapResult.failure?.kind !== 'stopped';
  const fullOutput = useMapperOutput(needsFullOutput ? address.split : undefined, address.ordinal);
  const { setup, cleanup } = getLifecycleCalls(address);
  const failure = mapTasks.value.get(address.split)?.failure;
  const recordFailure = findMapperFailure(address);
  const progress = mapperProgress.value?.split === address.split ? mapperProgress.value : undefined;
  return (
    <>
      {setup && <MapperOutputView title={t('{0} emits', 'setup()')} emitted={setup} />}
      {typeof mapResult === 'object' && (
        <MapperOutputView title={t('{0} emits', 'map()')} emitted={fullOutput?.emitted.at(0) ?? mapResult} />
      )}
      {fullOutput?.download && <MapperDownload download={fullOutput.download} />}
      {fullOutput?.processedRecordCount !== undefined && (
        <p class="faint">{formatMapperProgress(fullOutput.processedRecordCount)}</p>
      )}
      {mapResult === 'pending' && !findPendingDownload(address) && (
        <p class="faint">{formatMapperProgress(progress?.processedCount)}</p>
      )}
      {mapResult === 'unreached' && (
        <p>
          {failure
            ? t('The task fails before this record, so the Mapper never receives it.')
            : t("The Mapper's run() returns before this record.")}
        </p>
      )}
      {mapResult === 'unreached' && recordFailure && (
        <p>{t('If the task continued, it would also fail on this record:')}</p>
      )}
      {mapResult === 'unreached' && failure && !setup?.failure && (
        <FailureView failure={recordFailure ?? failure} />
      )}
      {cleanup && <MapperOutputView title={t('{0} emits', 'cleanup()')} emitted={cleanup} />}
    </>
  );
}
