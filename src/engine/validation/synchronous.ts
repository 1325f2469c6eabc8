// A job calls a format's methods synchronously, so any work that a method defers to a promise would be
// silently lost.
import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';

/** Returns `result`, the return value of the user's method `methodName`. Throws if `result` is a promise. */
export function requireSynchronous<T>(methodName: string, result: T): T {
  if (
    typeof result !== 'object' ||
    typeof (result as Partial<PromiseLike<unknown>> | null)?.then !== 'function'
  )
    return result;
  // Suppresses an unhandled rejection, because the InputError below already reports the asynchronous method.
  (result as PromiseLike<unknown>).then(undefined, () => undefined);
  throw new InputError(t('{0} returned a Promise, but it must be synchronous.', methodName), {
    remedy: t('Remove async and await from the method. Both local and remote files are read synchronously.'),
  });
}
