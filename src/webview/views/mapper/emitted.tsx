// Shows the output of one Mapper call, as a single line or in full.
import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { RequiredDownload } from '../../../common/consent';
import type { RecordCell } from '../../../common/data/records';
import type { Failure } from '../../../common/failure';
import { formatOmittedCount } from '../../../common/formatting/counts';
import { formatDownloadSize } from '../../../common/formatting/downloads';
import { formatCount } from '../../../common/formatting/sizes';
import type { MapperCallOutput } from '../../../common/mapreduce/map-task';
import { downloadSplitForMapper } from '../../state/mapper-output';
import { CellText, PairText } from '../../widgets/bytes';
import { FailureView, focusRecords } from '../../widgets/common';
import { ValueTree } from '../../widgets/value-tree';

/** Matches the package prefix of a Java class name. */
export const JAVA_PACKAGE_PREFIX = /^[a-z][a-z\d_.]*\.(?=[A-Z])/;

const formatPairCount = (count: number): string =>
  count === 1 ? t('1 pair') : t('{0} pairs', formatCount(count));

export const formatMapperProgress = (processedCount: number | undefined): string =>
  processedCount
    ? t('Running the Mapper: at record {0} of its split…', formatCount(processedCount))
    : t('Running the Mapper…');

/** Returns the first line of a failure's message, without the exception's package name. */
export const formatFirstLine = ({ message }: Failure): string =>
  message.split('\n', 1)[0].replace(JAVA_PACKAGE_PREFIX, '');

export const hasOutput = (emitted: MapperCallOutput | undefined): emitted is MapperCallOutput =>
  emitted !== undefined && (emitted.pairCount > 0 || Boolean(emitted.output) || Boolean(emitted.failure));

/**
 * Shows the first `maxPairs` pairs. The line may be clipped after any pair, but the total count stays
 * visible.
 */
export function PairsLine({
  emitted,
  maxPairs,
}: {
  emitted: MapperCallOutput;
  maxPairs: number;
}): ComponentChildren {
  const visiblePairs = emitted.pairs.slice(0, maxPairs);
  if (emitted.pairCount === 0) return <span class="null">{t('no output')}</span>;
  return (
    <>
      <span class="pairs">
        {visiblePairs.map((pair) => (
          <span class="pair">
            <PairText record={pair} />
          </span>
        ))}
      </span>
      {emitted.pairCount > 1 && <span class="faint">{formatPairCount(emitted.pairCount)}</span>}
    </>
  );
}

function PairCell({ cell }: { cell: RecordCell }): ComponentChildren {
  return (
    <td class="data">{cell.structure ? <ValueTree value={cell.structure} /> : <CellText cell={cell} />}</td>
  );
}

export function MapperOutputView({
  title,
  emitted,
}: {
  title: string;
  emitted: MapperCallOutput;
}): ComponentChildren {
  const { pairs, pairCount, output, failure } = emitted;
  const formatTypes = (field: 'key' | 'value'): string =>
    [...new Set(pairs.map((pair) => pair[field].type))].join(', ');
  return (
    <div class="emitted">
      <h3>
        {title} <span class="faint">{pairCount === 0 ? t('no output') : formatPairCount(pairCount)}</span>
      </h3>
      {failure && <FailureView failure={failure} />}
      {pairs.length > 0 && (
        <table class="schema" aria-label={title}>
          <tr>
            <th>
              {t('Key')} <span class="faint">{formatTypes('key')}</span>
            </th>
            <th>
              {t('Value')} <span class="faint">{formatTypes('value')}</span>
            </th>
          </tr>
          {pairs.map(({ key, value }) => (
            <tr>
              <PairCell cell={key} />
              <PairCell cell={value} />
            </tr>
          ))}
        </table>
      )}
      {pairs.length < pairCount && <p class="faint">{formatOmittedCount(pairs.length, pairCount)}</p>}
      {output && (
        <>
          <p class="faint">{t('Console output')}</p>
          <pre>{output}</pre>
        </>
      )}
    </div>
  );
}

export function MapperDownload({ download }: { download: RequiredDownload }): ComponentChildren {
  const confirmDownload = (): void => {
    focusRecords();
    void downloadSplitForMapper(download);
  };
  return (
    <p class="line mapper-download" role="status">
      {t(
        'The Mapper runs from the start of its split, which downloads up to {0}.',
        formatDownloadSize(download),
      )}
      <button onClick={confirmDownload}>{t('Download')}</button>
    </p>
  );
}
