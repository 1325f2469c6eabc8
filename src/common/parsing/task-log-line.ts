// Parses the split in a task log line, in the formats of Hadoop, Hive, Tez and Spark. A log is untrusted
// input, so parsing takes time linear in its length.
import { t } from '@vscode/l10n';
import type { SplitPart } from '../data/splits';
import type { LoggedTask } from '../protocol/messages';
import { withoutS3Credentials } from '../secrets';
import { decodeUri } from '../formatting/paths';

/** A logged task, with the range [`from`, `to`) of the text that describes its split. */
export interface LoggedTaskMatch {
  task: LoggedTask;
  from: number;
  to: number;
  /** Whether the line explicitly labels the range as a task's split, as with "Processing split:". */
  hasSplitLabel: boolean;
}

type SplitPartsMatch = Pick<LoggedTaskMatch, 'from' | 'to'> & { parts: SplitPart[] };

const MAX_PATH_LENGTH = 8192;
// eslint-disable-next-line no-control-regex -- ANSI color sequences start with ESC
const ANSI_ESCAPE = /\x1b\[[\d;?]{0,40}[a-zA-Z]/g;
const SPLIT_LABEL = /(?:Processing|Input) split: ?/;
/**
 * Matches `:START+LENGTH`, but not a timestamp with a time zone offset. Hive writes `InputFormatClass:`
 * directly after the last length.
 */
const RANGE_PATTERN =
  /:(?<!(?:^|[T\s[])\d\d:\d\d:)(\d{1,16})\+(\d{1,16})(?=InputFormatClass:|(?![\w/+]|[.:-]\w))/g;
const TOKEN_BOUNDARY = String.raw`(?<![^\s:=,'"\x60([{<])`;
const URI_START = new RegExp(
  String.raw`${TOKEN_BOUNDARY}(?:[a-z][a-z\d+-]{1,15}://|(?:file|hdfs|viewfs|dbfs|maprfs):/)`,
);
const ABSOLUTE_PATH_START = new RegExp(String.raw`${TOKEN_BOUNDARY}(?:/|[a-zA-Z]:[\\/]|\\\\)`);
const HIVE_FORMAT = /InputFormatClass: ?([\w.$]{1,200})|\b(org\.apache\.[\w.]{1,200}InputFormat):/;

/**
 * The split classes that print their range as named fields: the prefix before the path, and the range pattern
 * after it.
 */
const NAMED_FIELD_SYNTAXES = {
  spark: ['path: ', /, range: (\d{1,16})-(?<end>\d{1,16})(?!\d)/],
  parquet: ['ParquetInputSplit{part: ', / start: (\d{1,16}) end: (?<end>\d{1,16})(?!\d)/],
  orc: ['OrcSplit [', /, start=(\d{1,16}), length=(\d{1,16})(?!\d)/],
} as const;

/** A prefilter that matches every line that contains a split. */
const SPLIT_LINE_PREFILTER = new RegExp(
  String.raw`${RANGE_PATTERN.source}|, range: \d| start: \d|, start=\d`,
);

/**
 * Converts `loggedPath` to the form of a job's paths: with forward slashes, and without a scheme if it is
 * local.
 */
function normalizeLoggedPath(loggedPath: string): string {
  const path = loggedPath
    .replace(/^file:(?:\/\/(?:localhost)?(?=\/))?/, '')
    .replace(/^([a-z]{2,}):\/(?!\/)/, '$1:///')
    .replace(/^\/(?=[a-z]:\/)/i, '');
  return /^(?:[a-z]:\\|\\\\)/i.test(path) ? path.replaceAll('\\', '/') : path;
}

function findNamedFieldParts(
  line: string,
  [pathPrefix, rangePattern]: readonly [string, RegExp],
): SplitPartsMatch | undefined {
  const parts: SplitPart[] = [];
  let [from, to] = [0, 0];
  for (const match of line.matchAll(new RegExp(rangePattern, 'g'))) {
    const precedingText = line.slice(to, match.index);
    const prefixIndex = precedingText.lastIndexOf(pathPrefix);
    if (prefixIndex < 0) break;
    if (parts.length === 0) from = prefixIndex + pathPrefix.length;
    const [start, endOrLength] = [Number(match[1]), Number(match[2])];
    parts.push({
      path: precedingText.slice(prefixIndex + pathPrefix.length),
      start,
      length: match.groups ? endOrLength - start : endOrLength,
    });
    to = match.index + match[0].length;
  }
  return parts.length > 0 ? { parts, from, to } : undefined;
}

/**
 * Returns the index at which the path starts in `text`, the text before a range. With `mayHaveSpaces`, a
 * relative path is all of `text` after any leading quotes or label.
 */
function findPathStart(text: string, mayHaveSpaces: boolean): number {
  const prefixLength = /^[\s'"`]*(?:Paths:\s*)?/.exec(text)![0].length;
  const [uriIndex, absolutePathIndex] = [text.search(URI_START), text.search(ABSOLUTE_PATH_START)];
  if (absolutePathIndex === prefixLength) return absolutePathIndex;
  if (uriIndex >= 0 || absolutePathIndex >= 0) return uriIndex >= 0 ? uriIndex : absolutePathIndex;
  if (mayHaveSpaces) return prefixLength;
  return Math.max(prefixLength, ...Array.from(' \t\'"`([<', (char) => text.lastIndexOf(char) + 1));
}

/** Finds one `PATH:START+LENGTH`, or a comma-separated list of them, in `line` from `offset`. */
function findRanges(line: string, offset: number, mayHaveSpaces: boolean): SplitPartsMatch | undefined {
  const parts: SplitPart[] = [];
  let [from, to] = [offset, offset];
  for (const match of line.slice(offset).matchAll(RANGE_PATTERN)) {
    const end = offset + match.index;
    // Stop unless a comma follows the previous range, because a JSON log repeats the split after a quote.
    if (parts.length > 0 && line[to++] !== ',') return { parts, from, to: to - 1 };
    const minStart = Math.max(to, end - MAX_PATH_LENGTH);
    const start = minStart + findPathStart(line.slice(minStart, end), mayHaveSpaces);
    if (parts.length === 0) from = start;
    parts.push({ path: line.slice(start, end), start: Number(match[1]), length: Number(match[2]) });
    to = end + match[0].length;
  }
  return parts.length > 0 ? { parts, from, to } : undefined;
}

const isValidPart = ({ path, start, length }: SplitPart): boolean =>
  path !== '' && path.length <= MAX_PATH_LENGTH && length >= 0 && Number.isSafeInteger(start + length);

function parseSparkLine(line: string): Omit<LoggedTaskMatch, 'hasSplitLabel'> | undefined {
  const partsMatch = findNamedFieldParts(line, NAMED_FIELD_SYNTAXES.spark);
  if (!partsMatch) return undefined;
  const [part] = partsMatch.parts;
  const values = /^, partition values: \[([^\]]*)/.exec(line.slice(partsMatch.to))?.[1];
  const partitionColumns = values === undefined || values === 'empty row' ? 0 : values.split(',').length;
  // Spark logs a percent-encoded URI, whereas Hadoop logs the unencoded path.
  const parts = [{ ...part, path: normalizeLoggedPath(decodeUri(part.path)) }];
  return { from: partsMatch.from, to: partsMatch.to, task: { parts, reader: 'dataframe', partitionColumns } };
}

function parseHadoopLine(line: string, isEntireInput: boolean): LoggedTaskMatch | undefined {
  const labelMatch = SPLIT_LABEL.exec(line);
  const offset = labelMatch ? labelMatch.index + labelMatch[0].length : 0;
  const partsMatch =
    findRanges(line, offset, isEntireInput || labelMatch !== null) ??
    findNamedFieldParts(line, NAMED_FIELD_SYNTAXES.parquet) ??
    findNamedFieldParts(line, NAMED_FIELD_SYNTAXES.orc);
  // In unlabeled log text, require a path-like name, so that `i:0+1` is not parsed as a split.
  if (!partsMatch || !(isEntireInput || labelMatch || /[./\\]/.test(partsMatch.parts[0].path)))
    return undefined;
  const hiveMatch = HIVE_FORMAT.exec(line);
  const task: LoggedTask = {
    parts: partsMatch.parts.map((part) => ({ ...part, path: normalizeLoggedPath(part.path) })),
    ...((hiveMatch || /\bHadoopRDD\b/.test(line.slice(0, offset))) && { reader: 'mapred' }),
    ...(hiveMatch && { format: hiveMatch[1] ?? hiveMatch[2] }),
  };
  return { task, from: partsMatch.from, to: partsMatch.to, hasSplitLabel: labelMatch !== null };
}

/** Removes the S3 credentials that old logs embed in the URLs of `task`. */
export function withoutTaskCredentials(task: LoggedTask): LoggedTask {
  return { ...task, parts: task.parts.map((part) => ({ ...part, path: withoutS3Credentials(part.path) })) };
}

/**
 * Parses the split in one log line, or returns undefined. `isEntireInput` means that `rawLine` is all of the
 * user's input, so the line may be a bare `PATH:START+LENGTH`.
 */
export function parseLogLine(rawLine: string, isEntireInput = false): LoggedTaskMatch | undefined {
  if (!SPLIT_LINE_PREFILTER.test(rawLine)) return undefined;
  const line = rawLine.replace(ANSI_ESCAPE, (sequence) => ' '.repeat(sequence.length));
  const sparkMatch = parseSparkLine(line);
  const taskMatch = sparkMatch
    ? { ...sparkMatch, hasSplitLabel: true }
    : parseHadoopLine(line, isEntireInput);
  return taskMatch?.task.parts.every(isValidPart)
    ? { ...taskMatch, task: withoutTaskCredentials(taskMatch.task) }
    : undefined;
}

/**
 * Returns up to `maxCount` matches, with offsets into `text`. The last matches are retained, because failures
 * are at the end of a log.
 */
export function findLastMatches(text: string, maxCount: number): LoggedTaskMatch[] {
  const hint = new RegExp(SPLIT_LINE_PREFILTER, 'g');
  const lineRanges: [start: number, end: number][] = [];
  for (let match = hint.exec(text); match; match = hint.exec(text)) {
    const newlineIndex = text.indexOf('\n', match.index);
    hint.lastIndex = newlineIndex < 0 ? text.length : newlineIndex;
    lineRanges.push([text.lastIndexOf('\n', match.index) + 1, hint.lastIndex]);
    if (lineRanges.length === 2 * maxCount) lineRanges.splice(0, maxCount);
  }
  return lineRanges.slice(-maxCount).flatMap(([start, end]) => {
    const taskMatch = parseLogLine(text.slice(start, end));
    return taskMatch ? { ...taskMatch, from: start + taskMatch.from, to: start + taskMatch.to } : [];
  });
}

export const getTaskFiles = ({ parts }: LoggedTask): string[] => [...new Set(parts.map(({ path }) => path))];

export const getNoSplitMessage = (): string =>
  t(
    'The text contains no file split. Look for "Processing split:", "Input split:" or "Reading File path:" in the log.',
  );

/** Formats `parts` as Hadoop prints them, in a form that `parseLogLine()` accepts. */
export function formatSplitParts(parts: SplitPart[]): string {
  return parts.map(({ path, start, length }) => `${path}:${start}+${length}`).join(',');
}

/** Returns the distinct tasks in the pasted `text`, ordered by their last occurrence. */
export function parseLoggedTasks(text: string): LoggedTask[] {
  const lines = text
    .replace(ANSI_ESCAPE, '')
    // Rejoin a long path list that was wrapped after its commas.
    .replace(/(Paths:|\+\d{1,16},)[ \t]{0,80}\r?\n[ \t]{0,80}(?=\/)/g, '$1')
    .trim()
    .split(/[\r\n]+/);
  const taskMatches = lines.flatMap((line) => parseLogLine(line, lines.length === 1) ?? []);
  const labeledMatches = taskMatches.filter(({ hasSplitLabel }) => hasSplitLabel);
  const tasks = new Map<string, LoggedTask>();
  for (const { task } of labeledMatches.length > 0 ? labeledMatches : taskMatches) {
    const id = formatSplitParts(task.parts);
    tasks.delete(id);
    tasks.set(id, task);
  }
  return [...tasks.values()];
}
