import type { FileLocation, Finding } from '../common/data/findings';
import { type Failure, getCompileErrors, type UnsetKeys } from '../common/failure';
import { formatAffectedScope, formatOmittedCount, formatRecordCount } from '../common/formatting/counts';
import { replaceInvisibleCharacters } from '../common/formatting/escapes';
import { toRelativePath } from '../common/formatting/paths';
import { toForwardSlashes } from '../platform/paths';
import type { CliStreams } from './streams';

export const WORKING_DIRECTORY = toForwardSlashes(process.cwd()).replace(/\/?$/, '/');

/** Returns `file` relative to the working directory if it is inside that directory, and otherwise in full. */
export function toDisplayPath(file: string): string {
  return toRelativePath(toForwardSlashes(file), WORKING_DIRECTORY);
}

/**
 * Prints `lines` on standard error. File names and records are untrusted data, so control characters are
 * replaced with visible symbols.
 */
export function printNotice(streams: CliStreams, ...lines: string[]): void {
  streams.writeError(lines.map((line) => `${replaceInvisibleCharacters(line)}\n`).join(''));
}

/** Splits console output or a stack trace into lines, and expands tabs. */
export const splitOutputLines = (text: string): string[] =>
  text
    .replace(/\r?\n$/, '')
    .replaceAll('\t', '    ')
    .split(/\r?\n/);

export function printReaderOutput(streams: CliStreams, text: string | undefined): void {
  if (text) printNotice(streams, ...splitOutputLines(text));
}

function formatFailureLocation({
  path: file,
  split,
  record,
  offset,
}: Pick<Failure, 'path' | 'split' | 'record' | 'offset'>): string {
  const parts = [
    file && toDisplayPath(file),
    split === undefined ? '' : `split ${split}`,
    record === undefined ? '' : `record ${record}`,
    offset === undefined ? '' : `offset ${offset}`,
  ];
  return parts.filter(Boolean).join(', ');
}

const MAX_LISTED_FILES = 10;
const MAX_LISTED_LOCATIONS = 5;

const formatLocation = ({ offset, split, record }: FileLocation): string =>
  formatFailureLocation(offset === undefined ? { split, record } : { offset });

/**
 * Returns one line for each file that a finding affects, or no lines if the finding has fewer than two
 * locations.
 */
function formatLocationLines({ places = [] }: Finding, verbose: boolean): string[] {
  if (places.length < 2) return [];
  const locationsByPath = Map.groupBy(places, ({ path }) => path);
  const lines = [...locationsByPath]
    .slice(0, verbose ? undefined : MAX_LISTED_FILES)
    .map(([path, fileLocations]) => {
      const [{ count }] = fileLocations;
      const locationTexts = fileLocations
        .slice(0, verbose ? undefined : MAX_LISTED_LOCATIONS)
        .map(formatLocation)
        .filter(Boolean);
      const isTruncated = locationTexts.length > 0 && locationTexts.length < (count ?? fileLocations.length);
      const details = [
        count === undefined ? '' : formatRecordCount(count),
        ...locationTexts,
        isTruncated ? '…' : '',
      ];
      return `  ${[toDisplayPath(path), details.filter(Boolean).join('; ')].filter(Boolean).join(': ')}`;
    });
  return lines.length < locationsByPath.size
    ? [...lines, `  ${formatOmittedCount(lines.length, locationsByPath.size)} --verbose lists all.`]
    : lines;
}

export function printFinding(
  streams: CliStreams,
  finding: Finding,
  flags: { charset?: string; verbose?: boolean } = {},
): void {
  const { id, severity, message, path, offset, touched, fix, places } = finding;
  const { split, record } = (offset === undefined && places?.[0]) || {};
  const sentences = [
    message,
    id === 'not-utf8' &&
      flags.charset === undefined &&
      `To decode these records, pass their charset with --charset${fix ? `: it may be ${fix.charset}` : ''}.`,
    touched && formatAffectedScope(touched),
    path && `(${formatFailureLocation({ path, split, record, offset })})`,
  ];
  printNotice(streams, `${severity}[${id}]: ${sentences.filter(Boolean).join(' ')}`);
  for (const line of formatLocationLines(finding, flags.verbose === true)) printNotice(streams, line);
}

const ACTION_HINTS = {
  fetchHadoop: 'To download, add --fetch-hadoop.',
  setToken: 'The token is read from INPUTFORMAT_WEBHDFS_TOKEN, and the user from HADOOP_USER_NAME.',
  allowWrites: 'To run without the sandbox, on the real files, add --allow-writes.',
  chooseCredentials: '',
  trust: '',
};

export function formatFailureLines(failure: Failure): string[] {
  const { message, input, frames = [], remedy, action, hadoop } = failure;
  const compileErrors = getCompileErrors(failure) ?? [];
  const [firstLine, ...remainingLines] = message.split('\n');
  const details = [
    ...remainingLines.map((line) => ['', line]),
    ['where', formatFailureLocation(failure)],
    ['input', input],
    ...compileErrors.map(({ path: file, line, column = 1, text }) => [
      'in',
      `${toDisplayPath(file)}:${line}:${column}: ${text}`,
    ]),
    ...frames.map(({ path: file, line, text }) => ['in', `${toDisplayPath(file)}:${line} ${text}`]),
    ['remedy', [remedy, action && ACTION_HINTS[action]].filter(Boolean).join(' ')],
    ['Hadoop', hadoop && `throws ${hadoop}`],
  ];
  return [
    firstLine,
    ...details.filter(([, text]) => text).map(([label, text]) => `  ${label ? `${label}:` : '|'} ${text}`),
  ];
}

export function printUnsetKeys(streams: CliStreams, unsetKeys: UnsetKeys | undefined): void {
  if (unsetKeys) printNotice(streams, `  unset: ${Object.keys(unsetKeys).join(', ')}`);
}

export function printFailure(streams: CliStreams, failure: Failure, verbose = false): void {
  const [firstLine, ...remainingLines] = formatFailureLines(failure);
  printNotice(
    streams,
    `error${failure.finding ? `[${failure.finding}]` : ''}: ${firstLine}`,
    ...remainingLines,
  );
  printUnsetKeys(streams, failure.unsetKeys);
  if (verbose) printReaderOutput(streams, failure.trace);
}
