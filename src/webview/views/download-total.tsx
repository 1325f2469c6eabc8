import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { formatCount, formatSize } from '../../common/formatting/sizes';
import { downloadTotals } from '../state/state';

/**
 * Shows the bytes and requests fetched from remote stores. The element is not an ARIA live region, since the
 * totals change too often for a screen reader.
 */
export function DownloadTotal(): ComponentChildren {
  const { bytes = 0, requestCount = 0, isPartial } = downloadTotals.value ?? {};
  if (requestCount === 0) return undefined;
  const amount = `${formatSize(bytes)} · ${requestCount === 1 ? t('1 request') : t('{0} requests', formatCount(requestCount))}`;
  return (
    <span
      class="faint fetched"
      title={
        isPartial
          ? t("Data fetched by Hadoop's own client is not included.")
          : t('Total since this panel was opened, including searches, exports and audits')
      }
    >
      {isPartial ? t('Fetched at least {0}', amount) : t('Fetched {0}', amount)}
    </span>
  );
}
