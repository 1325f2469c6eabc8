// The errors for a reader that did not run or was stopped, shared by the TypeScript and Java runtimes.
import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';
import type { Failure, SourceLocation } from '../../common/failure';
import { formatCount } from '../../common/formatting/sizes';

/**
 * The heap limit of a reader's process, which stops a leaking reader before it exhausts the machine's memory.
 */
export const READER_HEAP_MB = 1024;
/**
 * The limit on the output that a reader may print without returning a record. ConsoleCapture.java has the
 * same limit.
 */
export const MAX_OUTPUT_MB = 16;

export function createMissingSourceError(path: string): InputError {
  return new InputError(t('The source code file does not exist.'), {
    path,
    remedy: t('Check the spelling of the source path; paths are case-sensitive.'),
  });
}

export function createCompileError(compileErrors: SourceLocation[]): InputError {
  return new InputError(t('The reader failed to compile.'), {
    kind: 'compile',
    compileErrors,
    remedy: t('Correct the source and save it.'),
  });
}

export function createTimeoutError(timeoutMs: number): InputError {
  return new InputError(t('The reader timed out after {0} s without progress.', timeoutMs / 1000), {
    remedy: t('Check for an infinite loop, or increase the timeout.'),
    kind: 'stopped',
  });
}

export function createEndlessReaderError(recordCount: number): InputError {
  return new InputError(
    t(
      'The reader returned {0} consecutive records without advancing its input position, and was terminated.',
      formatCount(recordCount),
    ),
    {
      remedy: t('nextKeyValue must return false at the end of the split, and in a split that has no record.'),
      kind: 'stopped',
      endless: true,
    },
  );
}

export function createOutputLimitError(): InputError {
  return new InputError(
    t(
      'The reader was terminated because its console output exceeded {0} MiB before it returned another record.',
      MAX_OUTPUT_MB,
    ),
    {
      remedy: t('Check for an infinite loop.'),
      kind: 'stopped',
    },
  );
}

export function createOutOfMemoryError(): InputError {
  return new InputError(t('The reader ran out of memory; the limit is {0} MiB.', READER_HEAP_MB), {
    remedy: t('Check for a buffer or collection that grows without bound.'),
    kind: 'stopped',
  });
}

export function createExitError(exitReason: string, stderrTail = ''): InputError {
  return new InputError(`${t("The reader's process exited: {0}.", exitReason)}\n${stderrTail}`.trim(), {
    remedy: t('A reader must not terminate its process.'),
    kind: 'stopped',
  });
}

/** Returns the default remedy for a failure whose `remedy` is unset. */
export function getDefaultReaderHint({ message, record = 0, unsetKeys = {} }: Failure): string {
  const keys = Object.keys(unsetKeys);
  const keysInMessage = keys.filter((key) => message.includes(key));
  if (keysInMessage.length > 0) return t('Set {0}.', keysInMessage.join(', '));
  // If the reader has already returned records, the unset keys are not required.
  const requiredKeys = record === 0 ? keys.filter((key) => unsetKeys[key]) : [];
  if (requiredKeys.length > 0)
    return t(
      'The reader read configuration keys that are not set: {0}. Set the keys that it requires, or fix the reader or its input.',
      requiredKeys.join(', '),
    );
  return t("Correct the reader's code, or the input at the reported offset.");
}
