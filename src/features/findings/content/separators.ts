import { isUtf8 } from 'node:buffer';
import { t } from '@vscode/l10n';
import type { Finding, RecordAnomaly } from '../../../common/data/findings';
import type { FileSample } from '../../../common/data/inspection';
import { formatRecordCount } from '../../../common/formatting/counts';
import { escapeText, formatHexBytes, unescapeText } from '../../../common/formatting/escapes';
import { getBaseName } from '../../../common/formatting/paths';
import { KEY_VALUE_SEPARATOR, RECORD_DELIMITER } from '../../../engine/conf/keys';
import { canRestartInPartialMatch, isSelfOverlapping, withCrlf } from '../../../engine/lines/delimiter';
import { MAX_DELIMITER_BYTES } from '../../../engine/validation/limits';
import { type FindingContext, getSampleLocation, getSampleLines, getSampleText } from '../context';

const COMMON_SEPARATORS = ['\t', '\x01', ',', ';', '|', '=', ':', ' '];

/** The text samples and record anomalies that have been collected so far. */
export interface TextCheckContext {
  samples: FileSample[];
  /** Whether every record has been checked. */
  isComplete: boolean;
  /**
   * Returns the result of `createFinding` with the affected scope of `anomaly`, or an empty list if no record
   * has that anomaly.
   */
  createAnomalyFindings(anomaly: RecordAnomaly, createFinding: (example: string) => Finding): Finding[];
}

const createSetValueFix = (key: string, value: string): Finding['fix'] => ({
  label: t('Use "{0}"', escapeText(value)),
  conf: { [key]: value },
});

/** Returns the value of the property `key` or its default, or undefined if the format does not read `key`. */
export function getOptionValue({ builtinFormat, conf }: FindingContext, key: string): string | undefined {
  const option = builtinFormat?.registration
    .getOptions(builtinFormat.api)
    .find((candidate) => candidate.key === key);
  return option && (conf.get(key) ?? option.default);
}

/** Returns the byte at which the format separates key from value, or -1 if the format has no separator. */
export function getSeparatorByte(context: FindingContext): number {
  const separator = getOptionValue(context, KEY_VALUE_SEPARATOR);
  return separator ? separator.charCodeAt(0) & 0xff : -1;
}

function checkLiteralEscape(key: string, value: string, samples: FileSample[]): Finding | undefined {
  const unescapedValue = unescapeText(value);
  if (unescapedValue === value || samples.some(({ content }) => content.includes(value))) return undefined;
  const message = t(
    "Hadoop does not interpret escape sequences in configuration values, so {0} is the {1} literal characters {2}. Pass the actual bytes {3} instead, for example as $'{4}' in a shell.",
    key,
    value.length,
    value,
    formatHexBytes(Buffer.from(unescapedValue)),
    escapeText(unescapedValue).replace(/\\u00/g, '\\x'),
  );
  return { id: 'literal-escape', severity: 'warning', message, fix: createSetValueFix(key, unescapedValue) };
}

function createMissingSeparatorFinding(byte: string, samples: FileSample[]): Finding {
  const files = samples
    .map((sample) => ({ name: getBaseName(sample.file.path), lines: getSampleLines(sample) }))
    .filter(({ lines }) => lines.length > 0);
  const filesWithoutSeparator = files.filter(({ lines }) => !lines.some((line) => line.includes(byte)));
  const { name = '', lines = [] } = filesWithoutSeparator.at(0) ?? {};
  const likelySeparator = COMMON_SEPARATORS.find(
    (candidate) => 2 * lines.filter((line) => line.includes(candidate)).length > lines.length,
  );
  const message =
    filesWithoutSeparator.length > 0
      ? t(
          'The separator "{0}" does not occur in the sample of {2} ({1}), so each entire line becomes the key and the value is empty.',
          escapeText(byte),
          formatRecordCount(lines.length),
          name,
        )
      : t(
          'Some lines do not contain the separator "{0}", so each of those lines becomes a key with an empty value.',
          escapeText(byte),
        );
  const hint = likelySeparator
    ? ` ${t('The file appears to use the separator "{0}".', escapeText(likelySeparator))}`
    : '';
  return {
    id: 'separator-not-found',
    severity: 'warning',
    message: message + hint,
    // Offer the fix only if no sampled file contains the current separator, since such a file would be parsed
    // incorrectly with `likelySeparator`.
    fix:
      likelySeparator && filesWithoutSeparator.length === files.length
        ? createSetValueFix(KEY_VALUE_SEPARATOR, likelySeparator)
        : undefined,
  };
}

export function* checkSeparator(
  context: FindingContext,
  textContext: TextCheckContext,
): Generator<Finding, void, void> {
  const { samples } = textContext;
  const separator = getOptionValue(context, KEY_VALUE_SEPARATOR);
  if (!separator) return;
  const escapeFinding = checkLiteralEscape(KEY_VALUE_SEPARATOR, separator, samples);
  if (escapeFinding) return yield escapeFinding;

  const byte = String.fromCharCode(getSeparatorByte(context));
  const isAscii = byte < '\x80';
  // A single byte above 0x7F is a valid separator for a Latin-1 file.
  if (byte !== separator || (!isAscii && samples.every(({ content }) => isUtf8(content)))) {
    const message = isAscii
      ? t(
          'Hadoop uses only one byte of the key-value separator, so "{0}" is treated as "{1}".',
          escapeText(separator),
          escapeText(byte),
        )
      : t(
          'Hadoop uses only one byte of the key-value separator, so "{0}" ({1} in UTF-8) is treated as the byte {2}.',
          separator,
          formatHexBytes(Buffer.from(separator)),
          formatHexBytes([byte.charCodeAt(0)]),
        );
    const matchingSample = samples.find((sample) => getSampleText(sample).includes(byte));
    const location =
      matchingSample && getSampleLocation(matchingSample, getSampleText(matchingSample).indexOf(byte));
    yield {
      id: 'separator-truncated',
      severity: 'warning',
      message,
      ...location,
      fix: isAscii && separator.startsWith(byte) ? createSetValueFix(KEY_VALUE_SEPARATOR, byte) : undefined,
    };
  }
  yield* textContext.createAnomalyFindings('no-separator', () =>
    createMissingSeparatorFinding(byte, samples),
  );
}

export function* checkDelimiter(
  context: FindingContext,
  textContext: TextCheckContext,
): Generator<Finding, void, void> {
  const delimiter = getOptionValue(context, RECORD_DELIMITER);
  const bytes = Buffer.from(delimiter ?? '');
  if (!delimiter || bytes.length > MAX_DELIMITER_BYTES) return;
  const escapeFinding = checkLiteralEscape(RECORD_DELIMITER, delimiter, textContext.samples);
  if (escapeFinding) return yield escapeFinding;

  yield* textContext.createAnomalyFindings('no-delimiter', () => ({
    id: 'delimiter-mismatch',
    severity: 'warning',
    message: t(
      'These lines do not end with the record delimiter "{0}", so they are read as a single record.',
      escapeText(delimiter),
    ),
  }));
  yield* textContext.createAnomalyFindings('crlf', () => ({
    id: 'delimiter-mismatch',
    severity: 'warning',
    message: [
      t('The file has CRLF line endings, but a custom record delimiter must match the bytes exactly.'),
      delimiter === '\n'
        ? t('As a result, each record ends with a CR.')
        : t('As a result, consecutive records are merged.'),
    ].join(' '),
    fix: createSetValueFix(RECORD_DELIMITER, withCrlf(delimiter)),
  }));

  if (!isSelfOverlapping(bytes) && !canRestartInPartialMatch(bytes)) return;
  const overlapFinding: Finding = {
    id: 'delimiter-overlaps',
    severity: 'warning',
    message: t(
      'The record delimiter "{0}" can overlap itself. If an overlap occurs at a split or buffer boundary, Hadoop loses or duplicates records. Run the audit to check this input.',
      escapeText(delimiter),
    ),
    fix: { label: t('Audit'), audit: true },
  };
  yield (
    textContext.createAnomalyFindings('overlap', () => overlapFinding).at(0) ?? {
      ...overlapFinding,
      severity: textContext.isComplete ? 'note' : 'warning',
    }
  );
}
