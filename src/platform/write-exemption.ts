// In the process that runs a TypeScript reader, writes and child processes are denied. InputFormat Preview's
// own temporary files, threads and reader processes are exempt.

let exemptionDepth = 0;

export const isWriteExempt = (): boolean => exemptionDepth > 0;

/**
 * Runs `action` exempt from the write restrictions. `action` must be synchronous, and must not call the
 * user's code.
 */
export function runWriteExempt<T>(action: () => T): T {
  exemptionDepth++;
  try {
    return action();
  } finally {
    exemptionDepth--;
  }
}
