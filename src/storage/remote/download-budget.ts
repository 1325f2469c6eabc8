// An upper bound on the bytes that this thread requests from remote stores, for the calls that opt in.
import { AsyncLocalStorage } from 'node:async_hooks';
import { InputError } from '../../common/errors';

interface DownloadBudgetScope {
  budget: DownloadBudget;
  createError(): InputError;
  error?: InputError;
}

const scopes = new AsyncLocalStorage<DownloadBudgetScope>();

export class DownloadBudget {
  spentBytes = 0;

  constructor(readonly limitBytes: number) {}

  /**
   * Charges this budget for each page that `action` requests. If a request would exceed `limitBytes`, the
   * request is not sent, and the result is rejected with `createError()` even if `action` catches that error.
   */
  async runAction<Result>(action: () => Promise<Result>, createError: () => InputError): Promise<Result> {
    const scope: DownloadBudgetScope = { budget: this, createError };
    const result = await scopes.run(scope, action).catch((error: unknown) => {
      throw scope.error ?? error;
    });
    if (scope.error) throw scope.error;
    return result;
  }
}

/** Throws if a request for `byteCount` bytes exceeds the current budget. */
export function reserveDownload(byteCount: number): void {
  const scope = scopes.getStore();
  if (!scope) return;
  const { budget } = scope;
  if (budget.spentBytes + byteCount > budget.limitBytes) {
    scope.error ??= scope.createError();
    // Throw a transient copy of `scope.error`: readers add their location to the thrown error, and do not
    // attribute a transient error to the file.
    throw new InputError(scope.error.message, { kind: 'transient' });
  }
  budget.spentBytes += byteCount;
}

/** Prefetching stops at half of the current budget, which reserves the rest for reads that are required. */
export function canPrefetch(byteCount: number): boolean {
  const budget = scopes.getStore()?.budget;
  return !budget || budget.spentBytes + byteCount <= budget.limitBytes / 2;
}
