import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';
import { hasS3Credentials } from '../../common/secrets';
import { escapeGlob } from './glob';
import { getPathRoot } from './path';

export function rejectS3UrlCredentials(url: string): void {
  if (!hasS3Credentials(url)) return;
  throw new InputError(t('An S3 URL must not contain credentials.'), {
    remedy: t(
      'Provide the credentials through AWS environment variables, a profile, or fs.s3a.access.key and fs.s3a.secret.key.',
    ),
  });
}

/** Splits `list` at the commas outside braces, as Hadoop's `setInputPaths` does. */
export function splitPathList(list: string): string[] {
  const paths = [''];
  let depth = 0;
  for (const char of list) {
    if (char === '{') depth++;
    else if (char === '}') depth--;
    if (char === ',' && depth <= 0) paths.push('');
    else paths[paths.length - 1] += char;
  }
  return paths;
}

/** Parses the `inputdir` property, in which a backslash escapes a comma or another backslash. */
export function parseInputDir(value: string): string[] {
  const entries = Array.from(value.matchAll(/(?:^|,)((?:\\.?|[^\\,])*)/gs), ([, entry]) =>
    entry.replace(/\\([\\,])/g, '$1'),
  );
  while (entries.at(-1) === '') entries.pop();
  return entries;
}

/**
 * Returns the glob pattern that matches only the absolute `path`. The scheme and authority are not patterns,
 * so neither is escaped.
 */
export function toExactPattern(path: string): string {
  const root = getPathRoot(path);
  return root + escapeGlob(path.slice(root.length));
}

export function formatInputDir(patterns: readonly string[]): string {
  return patterns.map((pattern) => pattern.replace(/[\\,]/g, '\\$&')).join(',');
}

/**
 * Makes `pattern` absolute, and removes `file:`, `.`, `..` and repeated slashes. `workingDir` uses forward
 * slashes.
 */
export function qualifyPattern(pattern: string, workingDir: string): string {
  if (pattern === '') {
    throw new InputError(t('An input path is empty.'), {
      remedy: t('Check the list of input paths for an extra comma.'),
      hadoop: 'IllegalArgumentException: Can not create a Path from an empty string',
    });
  }
  return resolvePath(pattern, escapeGlob(workingDir));
}

/** Like `qualifyPattern()`, for a literal path with no glob syntax. */
function resolvePath(path: string, workingDir: string): string {
  const unprefixedPath = path.replace(/^file:(?:\/\/(?=\/))?(?:\/(?=[a-z]:\/))?/i, '');
  const absolutePath = getPathRoot(unprefixedPath)
    ? unprefixedPath
    : `${workingDir.replace(/\/$/, '')}/${unprefixedPath}`;
  const root = getPathRoot(absolutePath);
  const components: string[] = [];
  for (const component of absolutePath.slice(root.length).split('/')) {
    if (component === '..') components.pop();
    else if (component !== '' && component !== '.') components.push(component);
  }
  return root.replace(/\/?$/, '/') + components.join('/');
}

/** Makes Spark's option `basePath` absolute. `workingDirectory` has forward slashes. */
export function resolveBasePath(basePath: string, workingDirectory: string): string {
  // Hadoop's Path treats a backslash as a separator only on Windows.
  const isWindows = !workingDirectory.startsWith('/');
  return resolvePath(isWindows ? basePath.replaceAll('\\', '/') : basePath, workingDirectory);
}
