// Finds runs of text inside binary data of unknown layout.
import { type BytesDecoder, decodeUtf8, toBytes } from './strings';

/**
 * Matches a run of printable UTF-8. The length limit keeps the regex engine's stack small; a longer run
 * continues in the next match.
 */
const UTF8_RUN =
  /(?:[\t\n\r -~]|\xc2[\xa0-\xbf]|[\xc3-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}){1,65536}/g;
const CHARSET_RUN = /[\t\n\r -~\x80-\xff]+/g;
const MIN_RUN_LENGTH = 4;
const MIN_SIGNIFICANT_RUN_LENGTH = 12;
/** The minimum byte length of a length-prefixed string. The prefix makes a false match less likely. */
const MIN_PREFIXED_LENGTH = 2;
/** The maximum number of trailing bytes that belong to the next field but are printable by chance. */
const TRAILING_BYTE_TOLERANCE = 4;

/**
 * Splits `run` into strings: the first has `firstLength` bytes, and each later one follows its own length
 * byte. Returns undefined if `run` does not have that layout.
 */
function splitLengthPrefixedStrings(run: string, firstLength: number): string[] | undefined {
  const strings: string[] = [];
  let end = -1;
  for (
    let nextLength = firstLength;
    nextLength >= MIN_PREFIXED_LENGTH && end + 1 + nextLength <= run.length;
    nextLength = run.charCodeAt(end)
  ) {
    strings.push(run.slice(end + 1, end + 1 + nextLength));
    end += 1 + nextLength;
  }
  return strings.length > 0 && run.length - end <= TRAILING_BYTE_TOLERANCE ? strings : undefined;
}

export interface TextRun {
  string: string;
  /** The run's byte length, or 0 if the run could be random data. */
  weight: number;
}

export function findTextRuns(bytes: string, decode?: BytesDecoder): TextRun[] {
  const textRuns: TextRun[] = [];
  for (const { 0: run, index } of bytes.matchAll(decode ? CHARSET_RUN : UTF8_RUN)) {
    // Most formats write a length before each string, which separates the string from adjacent printable
    // bytes.
    const strings =
      splitLengthPrefixedStrings(run, bytes.charCodeAt(index - 1)) ??
      splitLengthPrefixedStrings(run.slice(1), run.charCodeAt(0));
    const minLength = strings ? MIN_RUN_LENGTH : MIN_SIGNIFICANT_RUN_LENGTH;
    for (const byteString of strings ?? (run.length >= MIN_RUN_LENGTH ? [run] : [])) {
      const string = (decode ?? decodeUtf8)(toBytes(byteString));
      // In a legacy charset most bytes can be part of text, so only a decoding error reveals binary data.
      textRuns.push({
        string,
        weight: byteString.length >= minLength && !string.includes('\ufffd') ? byteString.length : 0,
      });
    }
  }
  return textRuns;
}
