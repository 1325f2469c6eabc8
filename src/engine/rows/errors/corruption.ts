import { t } from '@vscode/l10n';
import { createCorruptFileError, InputError } from '../../../common/errors';
import type { Configuration } from '../../conf/configuration';

/**
 * Creates the error for a corrupt file. `cause` is an untranslated clause that uses the terms of the file
 * format's specification.
 */
export const createCorruptionError = (cause: string, offset?: number): InputError =>
  createCorruptFileError(t('The file is corrupt: {0}.', cause), offset === undefined ? {} : { offset });

export function createWrongFormatError(format: string, hadoopError: string): InputError {
  return new InputError(t('The file is not a complete {0} file.', format), {
    remedy: t(
      'If the file is truncated or still being written, copy it again. If it has a different file format, exclude it or select the matching InputFormat.',
    ),
    hadoop: hadoopError,
  });
}

export function createEncryptedFileError(): InputError {
  return new InputError(t('The file is encrypted, and the preview has no decryption keys.'), {
    remedy: t(
      'Run the format on the JVM (--jvm) with a key provider such as Hadoop KMS, or preview a decrypted copy.',
    ),
  });
}

export function createUnsupportedError(feature: string, key?: string): InputError {
  return new InputError(t('The built-in reader does not support {0}.', feature), {
    ...(key && { key }),
    remedy: t("Run the format on the JVM (--jvm), with the format's jars on the class path."),
  });
}

/**
 * Throws if any of `keys` is set. These properties change which rows a job reads, in ways that only the Java
 * implementation supports.
 */
export function rejectProperties(conf: Configuration, keys: readonly string[]): void {
  const key = keys.find((candidate) => conf.getRaw(candidate));
  if (key) throw createUnsupportedError(key, key);
}

/**
 * Adds `offset` to an InputError that has no offset. A RangeError is first converted to a corruption error:
 * decoders rely on DataView's bounds checks, because a second check would slow decoding.
 */
export function addErrorOffset(thrown: unknown, offset: number): unknown {
  const error =
    thrown instanceof RangeError
      ? createCorruptionError('a value extends past the end of its buffer')
      : thrown;
  return error instanceof InputError ? error.addDetails({ offset }) : error;
}

/**
 * Returns whether `error` was caused by the file's contents, rather than by a bug or a transient server
 * failure.
 */
export const isInputDataError = (error: unknown): boolean =>
  error instanceof RangeError || (error instanceof InputError && error.details.kind !== 'transient');

/**
 * Runs a library's parser, and reports any error from `parseStructure` as corruption at `offset`.
 * `structureName` names the parsed structure in the message.
 */
export function runParser<T>(structureName: string, offset: number, parseStructure: () => T): T {
  try {
    return parseStructure();
  } catch (error) {
    throw (
      error instanceof InputError ? error : createCorruptionError(`${structureName} cannot be parsed`)
    ).addDetails({ offset });
  }
}

export const createDecompressionError = (codec: string): InputError =>
  createCorruptionError(`${codec} data cannot be decompressed, or does not decompress to the expected size`);

export const createPropertyError = (key: string, message: string): InputError =>
  new InputError(message, { key, remedy: t('Correct or remove the property {0}.', key) });
