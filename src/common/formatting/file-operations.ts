import { t } from '@vscode/l10n';
import type { FileOperation } from '../data/file-operations';
import { formatCount } from './sizes';

/** Returns a line such as `redirected: rename a → b`. */
export function formatFileOperation({ outcome, name, targets, descendantCount }: FileOperation): string {
  const operation = `${name} ${targets.join(' → ')}`;
  const text = descendantCount
    ? t('{0} (descendant entries: {1})', operation, formatCount(descendantCount))
    : operation;
  if (outcome === 'redirected') return t('redirected: {0}', text);
  return outcome === 'denied' ? t('denied: {0}', text) : t('performed by the build tool: {0}', text);
}
