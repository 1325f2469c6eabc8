import type { Cursor } from '../../common/data/batch';
import type { ReadContext } from './loaded-format';
import type { SplitCursor } from './split-cursor';

interface CursorHooks {
  /** Throws if the cursor may no longer be read. */
  assertReadable(): void;
  onClose(): void;
}

/** Opens the reader of `splitCursor`, and adapts its synchronous calls to a `Cursor`. */
export async function openCursor(
  splitCursor: SplitCursor,
  { prepare }: ReadContext,
  hooks?: CursorHooks,
): Promise<Cursor> {
  splitCursor.enableAnomalyChecks();
  if (prepare) await prepare().catch((error: unknown) => splitCursor.recordFailure(error));
  return {
    openResult: splitCursor.runGuarded(() => splitCursor.isDone || splitCursor.open()),
    read: (request) =>
      new Promise((resolve) => {
        hooks?.assertReadable();
        resolve(splitCursor.readBatch(request));
      }),
    close() {
      hooks?.onClose();
      return Promise.resolve(splitCursor.runGuarded(() => splitCursor.close()));
    },
  };
}
