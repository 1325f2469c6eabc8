// Replaces the message of a built-in reader's failure when the file is not in the format that the reader
// expects.
import type { FileSample } from '../../common/data/inspection';
import type { Failure } from '../../common/failure';
import { findFormatMismatch } from '../../engine/detection/format-mismatch';

/** Returns whether the input's content or file names may have caused the failure. */
export function canBeCausedByInput({ kind, action, finding, key }: Failure): boolean {
  return kind !== 'transient' && !action && !finding && !key;
}

/**
 * Returns `failure` with a new message and remedy. Retains its location and exception, and drops its `fix`
 * and `input`.
 */
export function replaceMessage(
  failure: Failure,
  replacement: Pick<Failure, 'message' | 'remedy' | 'path' | 'finding' | 'fix'>,
): Failure {
  const { fix: _fix, input: _input, ...retainedFields } = failure;
  return { ...retainedFields, ...replacement };
}

export function diagnoseFailureFromSample(failure: Failure, sample: FileSample): Failure | undefined {
  const mismatch = findFormatMismatch(sample);
  if (!mismatch?.causesReadFailure) return undefined;
  return replaceMessage(failure, {
    message: mismatch.message,
    remedy: mismatch.remedy,
    finding: 'format-mismatch',
  });
}
