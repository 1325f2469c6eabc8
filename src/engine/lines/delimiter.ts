import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';
import { RECORD_DELIMITER } from '../conf/keys';
import { MAX_DELIMITER_BYTES } from '../validation/limits';

export function toDelimiter(delimiter: string | Uint8Array | undefined): Uint8Array | undefined {
  const bytes = typeof delimiter === 'string' ? Buffer.from(delimiter) : delimiter;
  if (bytes === undefined || (bytes.length > 0 && bytes.length <= MAX_DELIMITER_BYTES)) return bytes;
  throw new InputError(t('The record delimiter is {0} bytes long.', bytes.length), {
    key: RECORD_DELIMITER,
    remedy: t(
      'Use a delimiter of 1 to {0} bytes, or leave it unset to split records at line terminators.',
      MAX_DELIMITER_BYTES,
    ),
    hadoop: bytes.length === 0 ? 'ArrayIndexOutOfBoundsException' : undefined,
  });
}

/**
 * Returns whether `test` is true for any shift of `delimiter` against itself. `test` receives the number of
 * matching bytes and the number of overlapping bytes.
 */
function matchesAnyShift(
  delimiter: Uint8Array,
  test: (matchLength: number, overlapLength: number) => boolean,
): boolean {
  for (let shift = 1; shift < delimiter.length; shift++) {
    let matchLength = 0;
    while (
      shift + matchLength < delimiter.length &&
      delimiter[shift + matchLength] === delimiter[matchLength]
    )
      matchLength++;
    if (test(matchLength, delimiter.length - shift)) return true;
  }
  return false;
}

/**
 * Returns whether a proper suffix of `delimiter` is also its prefix, as with two consecutive LFs. With such a
 * delimiter, the records depend on the split's start offset.
 */
export function isSelfOverlapping(delimiter: Uint8Array): boolean {
  return matchesAnyShift(delimiter, (matchLength, overlapLength) => matchLength === overlapLength);
}

/**
 * Returns whether a match of `delimiter` can start inside a failed partial match, as with `aab`. With such a
 * delimiter, the records depend on the buffer boundaries.
 */
export function canRestartInPartialMatch(delimiter: Uint8Array): boolean {
  return matchesAnyShift(
    delimiter,
    (matchLength, overlapLength) => matchLength > 0 && matchLength < overlapLength,
  );
}

/** Returns `delimiter` with each bare LF replaced by CRLF. */
export const withCrlf = (delimiter: string): string => delimiter.replace(/(?<!\r)\n/g, '\r\n');
