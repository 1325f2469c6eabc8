// Parses spark-defaults.conf, which Spark reads as a Java properties file in UTF-8.
import { t } from '@vscode/l10n';
import type { Finding } from '../../common/data/findings';
import { InputError } from '../../common/errors';

const BOM = '\ufeff';
const MAX_REPORTED_LINES = 5;
const ESCAPES: Partial<Record<string, string>> = { t: '\t', n: '\n', r: '\r', f: '\f' };

/** A logical line: one line joined with its continuation lines, with escape sequences not yet decoded. */
interface PropertiesEntry {
  lineNumber: number;
  text: string;
}

export type FileFinding = Finding & { path: string };

export interface SparkDefaults {
  properties: [key: string, value: string][];
  findings: FileFinding[];
}

function hasLineContinuation(line: string): boolean {
  let backslashCount = 0;
  while (line[line.length - 1 - backslashCount] === '\\') backslashCount++;
  return backslashCount % 2 === 1;
}

function* parseEntries(content: string): Generator<PropertiesEntry, void, void> {
  let entry: PropertiesEntry = { lineNumber: 0, text: '' };
  for (const [index, rawLine] of content.split(/\r\n|\r|\n/).entries()) {
    const text = rawLine.replace(/^[ \t\f]+/, '');
    if (entry.text === '') {
      if (/^(?:$|[#!])/.test(text)) continue;
      entry.lineNumber = index + 1;
    }
    const hasContinuation = hasLineContinuation(text);
    entry.text += hasContinuation ? text.slice(0, -1) : text;
    if (hasContinuation) continue;
    yield entry;
    entry = { lineNumber: 0, text: '' };
  }
  if (entry.text !== '') yield entry;
}

function parseKeyValue({ lineNumber, text }: PropertiesEntry, path: string): [string, string] {
  const unescapeText = (part: string): string =>
    part.replace(/\\(?:u([\da-fA-F]{4})|(.))/gs, (_, hex: string | undefined, char: string) => {
      if (hex !== undefined) return String.fromCharCode(parseInt(hex, 16));
      if (char !== 'u') return ESCAPES[char] ?? char;
      throw new InputError(
        t('Spark rejects line {0}, because \\u is not followed by four hexadecimal digits.', lineNumber),
        {
          path,
          remedy: t('Escape a literal backslash by doubling it.'),
        },
      );
    });
  let end = 0;
  while (end < text.length && !' \t\f=:'.includes(text[end])) end += text[end] === '\\' ? 2 : 1;
  return [
    unescapeText(text.slice(0, end)),
    unescapeText(text.slice(end).replace(/^[ \t\f]*[=:]?[ \t\f]*/, '')),
  ];
}

/** Trims like Java but preserves CR and LF, as Spark does, so that a line terminator can be a delimiter. */
function trimLikeSpark(value: string): string {
  const isPreserved = (char: string): boolean => char > ' ' || char === '\r' || char === '\n';
  const chars = value.split('');
  return value.slice(Math.max(0, chars.findIndex(isPreserved)), chars.findLastIndex(isPreserved) + 1);
}

/**
 * Parses `content` as spark-defaults.conf. Messages contain line numbers but no text, because an ignored line
 * may be part of a password.
 */
export function parseSparkDefaults(path: string, content: string): SparkDefaults {
  const properties: [key: string, value: string][] = [];
  const findings: FileFinding[] = [];
  const addFinding = (severity: Finding['severity'], message: string): void => {
    findings.push({ id: 'setting-ignored', severity, message, path });
  };
  const ignoredLineNumbers: number[] = [];
  for (const entry of parseEntries(content)) {
    const [key, value] = parseKeyValue(entry, path);
    if (key.startsWith('spark.')) properties.push([key, trimLikeSpark(value)]);
    else if (entry.lineNumber > 1 || !key.startsWith(BOM)) ignoredLineNumbers.push(entry.lineNumber);
    else if (!parseEntries(entry.text.slice(BOM.length)).next().done)
      addFinding(
        'warning',
        t(
          'Spark treats the byte order mark as part of the key, so it ignores line 1. Save the file without a byte order mark.',
        ),
      );
  }
  const remedy = t(
    'Spark accepts only keys that start with "spark.". Prefix Hadoop keys with "spark.hadoop.".',
  );
  if (ignoredLineNumbers.length > 0 && properties.length === 0)
    throw new InputError(t('The file is not XML and contains no Spark properties.'), { path, remedy });
  if (ignoredLineNumbers.length > 0) {
    const lines = [
      ...ignoredLineNumbers.slice(0, MAX_REPORTED_LINES),
      ...(ignoredLineNumbers.length > MAX_REPORTED_LINES ? ['…'] : []),
    ];
    addFinding('warning', `${t('Line numbers of the ignored properties: {0}.', lines.join(', '))} ${remedy}`);
  }
  if (properties.length + findings.length === 0) addFinding('note', t('The file contains no properties.'));
  return { properties, findings };
}
