import { isUtf8 } from 'node:buffer';
import { t } from '@vscode/l10n';
import type { Finding } from '../../../common/data/findings';
import type { FileSample } from '../../../common/data/inspection';
import { getSampleLocation } from '../context';

const MAX_CHECKED_BYTES = 4096;
const MIN_BYTES = 16;
/** Matches the letters and digits, which are the same in all EBCDIC code pages. */
const ALPHANUMERIC = /[\x81-\x89\x91-\x99\xa2-\xa9\xc1-\xc9\xd1-\xd9\xe2-\xe9\xf0-\xf9]/g;
/** Matches the EBCDIC tab, line terminators, space and punctuation. */
// eslint-disable-next-line no-control-regex -- these are bytes of EBCDIC text
const SEPARATORS = /[\x05\x0d\x15\x25\x40\x4a-\x50\x5a-\x61\x6a-\x6f\x79-\x7f\xc0\xd0]/g;
const PADDING = /\x40{2,}/g;
const ASCII_WHITESPACE = /[ \n]/g;

export function checkEbcdic(sample: FileSample): Finding | undefined {
  const bytes = sample.content.subarray(0, MAX_CHECKED_BYTES);
  const text = bytes.toString('latin1').replace(PADDING, '\x40');
  const getMatchRatio = (pattern: RegExp): number => (text.match(pattern)?.length ?? 0) / text.length;
  const alphanumericRatio = getMatchRatio(ALPHANUMERIC);
  // The remaining bytes may be packed-decimal or binary fields.
  const isEbcdic =
    text.length >= MIN_BYTES &&
    alphanumericRatio > 0.5 &&
    alphanumericRatio + getMatchRatio(SEPARATORS) > 0.75 &&
    getMatchRatio(ASCII_WHITESPACE) < 0.03 &&
    !isUtf8(bytes);
  if (!isEbcdic) return undefined;
  const message = t(
    'The file appears to be EBCDIC text. Text.toString() decodes it incorrectly as UTF-8, and the EBCDIC line terminators 0x15 and 0x25 do not end a record by default. Convert the file with iconv -f IBM037 -t UTF-8, or read fixed-length records with FixedLengthInputFormat and decode them as IBM037.',
  );
  return { id: 'ebcdic', severity: 'warning', message, ...getSampleLocation(sample, 0) };
}
