// Findings about text whose encoding or line structure differs from what the input format expects.
import { t } from '@vscode/l10n';
import type { Finding, RecordAnomaly } from '../../../common/data/findings';
import type { FileSample } from '../../../common/data/inspection';
import { formatHexBytes } from '../../../common/formatting/escapes';
import { getSampleLocation } from '../context';

export function checkUtf16(sample: FileSample): Finding | undefined {
  const head = sample.content.toString('latin1', 0, 512);
  const countZeroBytes = (parity: number): number =>
    [...head].filter((char, index) => char === '\0' && index % 2 === parity).length;
  const hasAlternatingZeros =
    head.length >= 8 && Math.abs(countZeroBytes(0) - countZeroBytes(1)) > 0.4 * head.length;
  const isUtf32 = ['\xff\xfe\0\0', '\0\0\xfe\xff'].includes(head.slice(0, 4));
  if (!/^(?:\xff\xfe|\xfe\xff)/.test(head) && !hasAlternatingZeros && !isUtf32) return undefined;
  const message = t(
    'The file is encoded as {0}. Hadoop finds line boundaries in the raw bytes before decoding, so records contain extra zero bytes and partial characters. Convert the file to UTF-8.',
    isUtf32 ? 'UTF-32' : 'UTF-16',
  );
  return { id: 'utf16', severity: 'warning', message, ...getSampleLocation(sample, 0) };
}

const formatFirstBytes = (example: string): string =>
  formatHexBytes(Buffer.from(example.slice(0, 2), 'latin1'));

/**
 * Charsets that are suggested only if the first malformed bytes clearly indicate them: common Chinese
 * characters for GBK, or a single accented letter for Latin-1.
 */
const LIKELY_CHARSETS = [
  {
    start: /^[\xb0-\xd7][\xa1-\xfe](?:[\xa1-\xf7][\xa1-\xfe])+(?![\x80-\xff])/,
    charset: 'gbk',
    label: 'GBK',
  },
  {
    start: /^[\x80-\xff]{1,2}(?![^]?[\x80-\xff]{2})(?![\x80-\xff])/,
    charset: 'windows-1252',
    label: 'Latin-1',
  },
];

function createInvalidUtf8Finding(example: string): Finding {
  const likelyCharset = LIKELY_CHARSETS.find(({ start }) => start.test(example));
  return {
    id: 'not-utf8',
    severity: 'warning',
    message: t(
      'The bytes {0} are not valid UTF-8, so Text.toString() replaces them with U+FFFD. The raw bytes are intact: decode them with the correct charset in the job.',
      formatFirstBytes(example),
    ),
    fix: likelyCharset && { label: t('View as {0}', likelyCharset.label), charset: likelyCharset.charset },
  };
}

/**
 * Maps each anomaly whose message does not depend on the configuration to a function that creates its finding
 * from the first example.
 */
export const TEXT_FINDING_FACTORIES: Partial<Record<RecordAnomaly, (example: string) => Finding>> = {
  binary: (example) => ({
    id: 'binary-data',
    severity: 'warning',
    message: t(
      'The file contains non-text bytes, such as {0}. The data is binary or corrupt, so no charset can decode it.',
      formatFirstBytes(example),
    ),
  }),
  'not-utf8': createInvalidUtf8Finding,
  'stray-bom': () => ({
    id: 'stray-bom',
    severity: 'warning',
    message: t(
      'The file contains a byte order mark at a nonzero offset, which usually results from concatenating files. Hadoop strips a byte order mark only at offset 0, so this mark becomes part of a record.',
    ),
  }),
  'quoted-break': () => ({
    id: 'multiline-record',
    severity: 'warning',
    message: t(
      'A quoted field contains a line break. The line reader ignores quotes, so the row is split into several records.',
    ),
  }),
  'json-break': () => ({
    id: 'multiline-record',
    severity: 'warning',
    message: t(
      'A JSON value spans several lines. The line reader returns each line as a record, so the value is split into several records.',
    ),
  }),
  'few-fields': () => ({
    id: 'hive-row-cut',
    severity: 'warning',
    message: t(
      "A record has fewer Hive field separators (\\x01) than the file's other rows. A line break inside a value splits its row into several records, and Hive reads their missing columns as NULL.",
    ),
  }),
  'lone-cr': () => ({
    id: 'lone-cr',
    severity: 'warning',
    message: t(
      'A line contains a CR without a following LF, although other lines end in LF. Hadoop also treats a single CR as a line terminator, so the line is split into two records.',
    ),
  }),
};
