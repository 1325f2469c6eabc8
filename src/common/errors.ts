import { t } from '@vscode/l10n';
import type { Failure, FailureDetails } from './failure';

/** An error that is caused by the input or the configuration, not by a bug in the code. */
export class InputError extends Error {
  constructor(
    message: string,
    readonly details: FailureDetails = {},
  ) {
    super(message);
  }

  /** @internal Adds `details` from a caller. Details that the error already has take precedence. */
  addDetails(details: FailureDetails): this {
    Object.assign(this.details, { ...details, ...this.details });
    return this;
  }
}

export class EOFException extends InputError {
  constructor(details: FailureDetails = {}) {
    super(t('Unexpected end of data inside a record.'), { hadoop: 'EOFException', ...details });
  }
}

export function createCorruptFileError(message: string, details: FailureDetails = {}): InputError {
  return new InputError(message, {
    remedy: t('The file is corrupt or truncated. Copy or write it again.'),
    ...details,
  });
}

export function toFailure(error: unknown): Failure {
  if (error instanceof InputError) return { message: error.message, ...error.details };
  return { message: error instanceof Error ? `${error.name}: ${error.message}` : String(error) };
}

export function toError({ message, ...details }: Failure): InputError {
  return new InputError(message, details);
}

const [LONG_WRITABLE, DOUBLE_WRITABLE] = ['Long', 'Double'].map(
  (name) => `org.apache.hadoop.io.${name}Writable`,
);

export function createMixedClassesError(firstClasses: string[], laterClasses: string[]): InputError {
  const widened = firstClasses.map((name, index) =>
    name === LONG_WRITABLE && laterClasses[index] === DOUBLE_WRITABLE ? DOUBLE_WRITABLE : name,
  );
  const canWiden = widened.every(
    (name, index) =>
      name === laterClasses[index] || (name === DOUBLE_WRITABLE && laterClasses[index] === LONG_WRITABLE),
  );
  return new InputError(
    t(
      'A SequenceFile has one key class and one value class, but records of {0} are followed by records of {1}.',
      firstClasses.join(' / '),
      laterClasses.join(' / '),
    ),
    {
      remedy: t('Return the same key and value classes for every record, or export as text.'),
      kind: 'header-mismatch',
      widened: canWiden ? widened : undefined,
    },
  );
}

export function createStructureTooLargeError(maxElementCount: number, maxNestingDepth: number): InputError {
  return new InputError(
    t(
      'A key or value exceeds the limit of {0} elements or {1} nesting levels.',
      maxElementCount,
      maxNestingDepth,
    ),
    { remedy: t('Return smaller records from the reader, or export as TSV.') },
  );
}

/** Thrown when an operation is cancelled deliberately. It is not displayed to the user. */
export class CancelledError extends Error {}
