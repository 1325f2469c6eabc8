import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { AlternativePlanSummary } from '../../../common/data/tuning';
import { formatOmittedCount, formatSplitCount } from '../../../common/formatting/counts';
import { formatCount } from '../../../common/formatting/sizes';
import { formatSizeDistribution } from '../../../common/formatting/tuning';
import { postToHost } from '../../state/host';
import { settings, toDisplayPath } from '../../state/state';
import { useQuery } from '../../state/use-query';
import { EscapedText } from '../../widgets/bytes';
import { getSplitColorClass } from '../../widgets/common';
import { formatSkipReason } from '../file-view';

function switchFormat(format: string): void {
  postToHost({ type: 'settings', settings: { ...settings.value, format, jvm: false } });
}

function AlternativePlan({ alternative }: { alternative: AlternativePlanSummary }): ComponentChildren {
  if ('isUnsupported' in alternative)
    return <p class="faint">{t('No built-in format reads these files with this planner.')}</p>;
  if ('failure' in alternative) {
    const { message, path, remedy } = alternative.failure;
    return (
      <p class="error">
        <EscapedText text={[path && `${toDisplayPath(path)}:`, message, remedy].filter(Boolean).join(' ')} />
      </p>
    );
  }
  const { splitCount, bytes, sampledSplitLengths, formula, skippedFiles, skippedCount } = alternative;
  const maxLength = Math.max(1, ...sampledSplitLengths);
  return (
    <>
      <strong title={formula}>{formatSplitCount(splitCount)}</strong>
      <div class="outline" role="img" aria-label={formula} title={formula}>
        {sampledSplitLengths.map((length, index) => (
          <i
            class={getSplitColorClass(sampledSplitLengths.length < splitCount ? 0 : index)}
            style={{ height: `${(100 * length) / maxLength}%` }}
          />
        ))}
      </div>
      {bytes && <p>{formatSizeDistribution(bytes, splitCount)}</p>}
      {skippedCount > 0 && (
        <details>
          <summary>{t('Skipped: {0}', formatCount(skippedCount))}</summary>
          {skippedFiles.map(({ path, reason }) => (
            <p>
              <EscapedText text={toDisplayPath(path)} />:{' '}
              <span class="faint">{formatSkipReason(reason)}</span>
            </p>
          ))}
          {skippedFiles.length < skippedCount && (
            <p class="faint">{formatOmittedCount(skippedFiles.length, skippedCount)}</p>
          )}
        </details>
      )}
    </>
  );
}

/**
 * Shows the splits that each planner produces for this input, with the settings that its Switch button
 * applies.
 */
export function PlannerComparisonView(): ComponentChildren {
  const { response, pending } = useQuery('alternatives', []);
  if (!response) return <p class="faint">{pending && t('Reading…')}</p>;
  return (
    <div class="alternatives" aria-busy={pending}>
      {response.map((alternative) => {
        const { name, format } = alternative;
        const isCurrent = format === settings.value.format;
        return (
          <section key={name} class={isCurrent ? 'current' : ''}>
            <div class="line">
              <h2 class="grow">{name}</h2>
              {format && (
                <button
                  aria-label={isCurrent ? undefined : t('Switch to {0}', name)}
                  aria-disabled={isCurrent}
                  onClick={() => isCurrent || switchFormat(format)}
                >
                  {isCurrent ? t('Current') : t('Switch')}
                </button>
              )}
            </div>
            <p class="faint one-line" title={format}>
              {format.replace('org.apache.hadoop.', '')}
            </p>
            <AlternativePlan alternative={alternative} />
          </section>
        );
      })}
    </div>
  );
}
