import { splitPathList } from '../../engine/fs/input-paths';

/**
 * Matches a glob pattern with no brace group, character class or escaped comma, so that each comma in it is
 * part of a file name.
 */
const SIMPLE_GLOB_PATTERN = /^(?:\\[^{},]|[^\\{}[])*$/s;

/**
 * Returns `patterns` as entries of a comma-separated path list, or undefined if only the `inputdir` property
 * can represent them. Hadoop splits such a list at each comma outside braces, and counts escaped braces too.
 */
export function toPathListEntries(patterns: string[]): string[] | undefined {
  const entries = patterns.map((pattern) =>
    SIMPLE_GLOB_PATTERN.test(pattern) ? pattern.replaceAll(',', '{\\,}') : pattern,
  );
  const isSingleEntry = (entry: string): boolean =>
    !/\\[{}]/.test(entry) && splitPathList(`${entry},`).join('\0') === `${entry}\0`;
  return entries.every(isSingleEntry) ? entries : undefined;
}
