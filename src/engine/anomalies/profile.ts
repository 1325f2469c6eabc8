// Profiles the first bytes of a text file. Anomaly checks compare each line with this profile.
import { isUtf8 } from 'node:buffer';
import { BINARY_BYTE_PATTERN } from './log';

export const PROFILE_BYTES = 16 * 1024;
/** The fraction of control bytes above which a file is binary. In random data, the fraction is about 7%. */
const BINARY_CONTROL_BYTE_RATIO = 0.01;
const MAX_IRREGULAR_ROW_RATIO = 0.1;
const TAB_SAMPLE_LINE_COUNT = 5;

export interface TextProfile {
  /**
   * Whether the file starts with control bytes or a UTF-16 BOM, in which case the file's format may not match
   * its name.
   */
  hasUnexpectedBytes: boolean;
  isBinary: boolean;
  /** Whether lines end in a lone CR, as in classic Mac OS files. */
  usesCrTerminators: boolean;
  /**
   * The number of Hive separators (0x01) per row, or 0 if the file is not a Hive table. FIX messages also
   * contain 0x01, and are excluded.
   */
  separatorCount: number;
  /** The maximum number of tabs in any of the first `TAB_SAMPLE_LINE_COUNT` lines. */
  maxTabCount: number;
}

const PLAIN_TEXT_PROFILE = {
  hasUnexpectedBytes: false,
  isBinary: false,
  usesCrTerminators: false,
  separatorCount: 0,
};

const countMatches = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

/**
 * Returns whether nearly all lines, or runs of consecutive lines, contain exactly `separatorCount`
 * separators.
 */
function hasConsistentSeparatorCount(counts: number[], separatorCount: number): boolean {
  let [sum, rowCount, irregularRowCount] = [0, 0, 0];
  for (const count of counts) {
    sum += count;
    if (sum < separatorCount) continue;
    rowCount++;
    irregularRowCount += Number(sum > separatorCount);
    sum = 0;
  }
  return irregularRowCount <= MAX_IRREGULAR_ROW_RATIO * rowCount;
}

function inferSeparatorCount(text: string): number {
  const lines = text.split(/[\r\n]+/);
  // The last line is excluded because it may be truncated.
  // eslint-disable-next-line no-control-regex -- Hive's separator
  const counts = lines.slice(0, Math.max(1, lines.length - 1)).map((line) => countMatches(line, /\x01/g));
  const nonZeroCounts = counts.filter(Boolean);
  if (nonZeroCounts.length === 0 || 3 * nonZeroCounts.length < counts.length) return 0;
  const [[modalCount]] = [...Map.groupBy(nonZeroCounts, Number).values()].sort((a, b) => b.length - a.length);
  // If every row contains line breaks, the first two or three lines may form one complete row.
  const multiLineCounts = [2, 3]
    .filter((lineCount) => lineCount <= nonZeroCounts.length)
    .map((lineCount) => nonZeroCounts.slice(0, lineCount).reduce((a, b) => a + b));
  return (
    [Math.max(...nonZeroCounts), modalCount, ...multiLineCounts].find((candidateCount) =>
      hasConsistentSeparatorCount(nonZeroCounts, candidateCount),
    ) ?? 0
  );
}

export function countTabs(line: Buffer): number {
  let tabCount = 0;
  for (let offset = line.indexOf(9); offset >= 0; offset = line.indexOf(9, offset + 1)) tabCount++;
  return tabCount;
}

function inferTabCount(head: Buffer): number {
  let maxTabCount = 0;
  for (let [lineIndex, start] = [0, 0]; lineIndex < TAB_SAMPLE_LINE_COUNT; lineIndex++) {
    const end = head.indexOf(10, start);
    if (end < 0) break;
    maxTabCount = Math.max(maxTabCount, countTabs(head.subarray(start, end)));
    start = end + 1;
  }
  return maxTabCount;
}

export function createTextProfile(head: Buffer): TextProfile {
  const maxTabCount = inferTabCount(head);
  const isWellFormed = isUtf8(head);
  if (isWellFormed && !head.includes(0) && !head.includes(1) && !head.includes(13))
    return { ...PLAIN_TEXT_PROFILE, maxTabCount };
  const text = head.toString('latin1');
  const controlByteCount = countMatches(text, isWellFormed ? /\0/g : BINARY_BYTE_PATTERN);
  const isBinary = controlByteCount > Math.max(2, BINARY_CONTROL_BYTE_RATIO * text.length);
  return {
    hasUnexpectedBytes: controlByteCount > 0 || /^(?:\xff\xfe|\xfe\xff)/.test(text),
    isBinary,
    maxTabCount,
    usesCrTerminators: countMatches(text, /\r(?!\n)/g) > 4 * countMatches(text, /\n/g),
    separatorCount: isBinary || !head.includes(1) || head.includes('8=FIX') ? 0 : inferSeparatorCount(text),
  };
}
