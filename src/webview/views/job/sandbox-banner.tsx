import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { MAX_LISTED_OPERATIONS, type SandboxStatus } from '../../../common/data/file-operations';
import { formatFileOperation } from '../../../common/formatting/file-operations';
import { formatCount } from '../../../common/formatting/sizes';
import { postToHost } from '../../state/host';
import { sandbox } from '../../state/state';
import { EscapedText } from '../../widgets/bytes';

const MAX_EXPANDED_OPERATIONS = 3;

function OperationList({ operations, isTruncated }: SandboxStatus): ComponentChildren {
  const lines = operations.map((operation) => (
    <p class="data">
      <EscapedText text={formatFileOperation(operation)} />
    </p>
  ));
  if (operations.length <= MAX_EXPANDED_OPERATIONS) return lines;
  const countOperations = (outcome: string): number =>
    operations.filter((operation) => operation.outcome === outcome).length;
  const [redirectedCount, deniedCount, performedCount] = ['redirected', 'denied', 'performed'].map(
    countOperations,
  );
  const counts = [
    redirectedCount > 0 && t('{0} redirected', formatCount(redirectedCount)),
    deniedCount > 0 && t('{0} denied', formatCount(deniedCount)),
    performedCount > 0 && t('{0} performed by the build tool', formatCount(performedCount)),
  ];
  return (
    <details>
      <summary>{t('File operations: {0}', counts.filter(Boolean).join(', '))}</summary>
      <div class="folded" tabIndex={0}>
        {lines}
        {isTruncated && (
          <p>
            {t('Only the first {0} operations of each kind are listed.', formatCount(MAX_LISTED_OPERATIONS))}
          </p>
        )}
      </div>
    </details>
  );
}

/** Lists the operations that the write sandbox has intercepted, or warns that the sandbox is disabled. */
export function SandboxBanner(): ComponentChildren {
  const status = sandbox.value;
  if (!status || (!status.allowWrites && status.operations.length === 0)) return undefined;
  const hasIntercepted = status.operations.some(({ outcome }) => outcome !== 'performed');
  return (
    <section class={`sandbox-banner ${status.allowWrites ? 'off' : ''}`} aria-label={t('Write sandbox')}>
      <div>
        {status.allowWrites && (
          <p role="status">{t('The write sandbox is disabled. Your code modifies real files.')}</p>
        )}
        {hasIntercepted && <p role="status">{t('Write sandbox: your code modified no real files.')}</p>}
        <OperationList {...status} />
      </div>
      {status.allowWrites && (
        <button onClick={() => postToHost({ type: 'action', action: 'enableSandbox' })}>
          {t('Enable the sandbox')}
        </button>
      )}
      {hasIntercepted && (
        <button onClick={() => postToHost({ type: 'action', action: 'allowWrites' })}>
          {t('Allow real writes…')}
        </button>
      )}
    </section>
  );
}
