// Decides whether a panel's input may substitute for the files that a pasted log line names.
import { getPathRoot, getScheme } from '../../engine/fs/path';

const HIDDEN_COMPONENT = /\/[_.]/;

/** The s3:// and s3a:// schemes refer to the same objects. */
const normalizeScheme = (address: string): string => address.replace(/^s3a:/i, 's3:');

/** Returns the part of `file` below `root`, or undefined if `file` is outside `root`. */
function getSubpath(file: string, root: string): string | undefined {
  const prefix = root.replace(/\/$/, '');
  return `${file}/`.startsWith(`${prefix}/`) ? file.slice(prefix.length) : undefined;
}

/**
 * Whether a listing of `roots` includes `file`. Hadoop skips names that start with `_` or `.` below a root.
 */
export function isListedUnderRoots(file: string, roots: string[]): boolean {
  return roots.some((root) => {
    const subpath = getSubpath(file, root);
    return subpath !== undefined && !HIDDEN_COMPONENT.test(subpath);
  });
}

/** Whether `file` is a relative path that matches the end of one of `roots`. */
export function isSuffixOfRoot(file: string, roots: string[]): boolean {
  return getPathRoot(file) === '' && roots.some((root) => root.endsWith(`/${file}`));
}

/**
 * Whether `file` is in the bucket or on the server of one of the glob `patterns`, but matches none of them.
 */
export function isOtherFileOnServer(file: string, patterns: string[]): boolean {
  if (!getScheme(file)) return false;
  const address = normalizeScheme(file);
  const sameServerPatterns = patterns
    .map(normalizeScheme)
    .filter((pattern) => getPathRoot(pattern) === getPathRoot(address));
  const matchesFile = (pattern: string): boolean => {
    const [escapedPrefix] = /^(?:\\.|[^\\*?[{])*/s.exec(pattern)!;
    const prefix = escapedPrefix.replace(/\\(.)/gs, '$1');
    return escapedPrefix === pattern ? getSubpath(address, prefix) !== undefined : address.startsWith(prefix);
  };
  return sameServerPatterns.length > 0 && !sameServerPatterns.some(matchesFile);
}
