// Converts the options of the text, csv and json sources into rules for reading lines.
import { t } from '@vscode/l10n';
import type { Configuration } from '../conf/configuration';
import { JAVA_CHARSETS } from '../conf/spark-keys';
import { type SparkCharset, getCharset, STANDARD_CHARSETS, UTF8 } from './charsets';
import { getStrictBoolean, ReaderOptions } from './settings';

export type SparkLineSourceName = 'text' | 'csv' | 'json';

export interface SparkLineRules {
  /** Whether each file is a single record. */
  isSingleRecord: boolean;
  delimiter?: Buffer;
  decode?: SparkCharset['decode'];
  /** Returns whether the UTF-8 line `bytes[from, to)` is passed to the parser. */
  acceptsLine?: (bytes: Buffer, from: number, to: number) => boolean;
  /** Whether the first accepted line of each file is a header, which is dropped. */
  hasHeader?: boolean;
}

const isJsonSpace = (byte: number): boolean => byte === 32 || byte === 9 || byte === 10 || byte === 13;

function hasNonWhitespace(bytes: Buffer, from: number, to: number): boolean {
  let offset = from;
  while (offset < to && isJsonSpace(bytes[offset])) offset++;
  return offset < to;
}

function createCsvFilter(comment: string | undefined): SparkLineRules['acceptsLine'] {
  const commentPrefix = comment && comment !== '\0' ? Buffer.from(comment) : undefined;
  return (bytes, from, to) => {
    if (
      commentPrefix &&
      bytes[from] === commentPrefix[0] &&
      bytes.subarray(from, Math.min(to, from + commentPrefix.length)).equals(commentPrefix)
    )
      return false;
    let offset = from;
    while (offset < to && bytes[offset] <= 32) offset++;
    return offset < to;
  };
}

function getCsvRules(options: ReaderOptions): Partial<SparkLineRules> {
  const [comment, lineSep = ''] = [options.get('comment'), options.get('lineSep')];
  if (comment && comment.length > 1)
    throw options.createOptionError('comment', t('Specify a single character.'));
  if (lineSep.length > 2) throw options.createOptionError('lineSep', t('Specify a single character.'));
  return { acceptsLine: createCsvFilter(comment), hasHeader: options.getBoolean('header') };
}

function checkJsonCharset(options: ReaderOptions, encoding: string, charset: SparkCharset): void {
  if (charset.name === 'UTF-16' || charset.name === 'UTF-32')
    throw options.createOptionError(encoding, t('Specify the byte order, as in UTF-16LE, or set multiLine.'));
  if (charset !== UTF8 && options.get('lineSep') === undefined)
    throw options.createOptionError(
      encoding,
      t('Set lineSep to read JSON lines in a charset other than UTF-8.'),
    );
}

export function getLineRules(source: SparkLineSourceName, conf: Configuration): SparkLineRules {
  const options = new ReaderOptions(conf);
  const encoding = (source === 'text' ? ['encoding'] : ['encoding', 'charset']).find(
    (name) => options.get(name) !== undefined,
  );
  const charset = encoding ? getCharset(options, encoding) : UTF8;
  const lineSep = options.get('lineSep');
  if (lineSep === '')
    throw options.createOptionError('lineSep', t('Set lineSep to a non-empty value, or remove it.'));
  const delimiter = lineSep === undefined ? undefined : charset.encode(lineSep);
  // The text source encodes its separator in the charset, but decodes every line as UTF-8.
  if (source === 'text') return { isSingleRecord: options.getBoolean('wholetext'), delimiter };
  if (
    encoding &&
    !STANDARD_CHARSETS.includes(options.get(encoding)!.toUpperCase()) &&
    !getStrictBoolean(conf, JAVA_CHARSETS, false)
  )
    throw options.createOptionError(
      encoding,
      `${t('Try {0}.', STANDARD_CHARSETS.join(', '))} ${t('Alternatively, set {0} to true.', JAVA_CHARSETS)}`,
    );
  const rules = { isSingleRecord: options.getBoolean('multiLine'), delimiter, decode: charset.decode };
  if (source === 'csv') return { ...rules, ...getCsvRules(options) };
  if (encoding && !rules.isSingleRecord) checkJsonCharset(options, encoding, charset);
  return { ...rules, acceptsLine: hasNonWhitespace };
}
