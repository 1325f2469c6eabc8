import fs from 'node:fs';
import path from 'node:path';
import type { JobOptions } from '../common/data/job';
import { createDetachedConfiguration } from '../engine/conf/configuration';
import { INPUT_DIR } from '../engine/conf/keys';
import { escapeGlob } from '../engine/fs/glob';
import {
  parseInputDir,
  qualifyPattern,
  rejectS3UrlCredentials,
  splitPathList,
} from '../engine/fs/input-paths';
import { getScheme } from '../engine/fs/path';
import { getFormatFamily } from '../engine/registry/formats';

type PathPlatform = Pick<typeof path, 'sep'>;

/**
 * Replaces the backslashes in a local path with slashes, on Windows only. Elsewhere a backslash is part of a
 * name, or a glob escape.
 */
export function toForwardSlashes(file: string, platform: PathPlatform = path): string {
  return platform.sep === '\\' && !getScheme(file) ? file.replaceAll('\\', '/') : file;
}

/** Returns a glob pattern that matches exactly `file`, with any special characters escaped. */
export function toLiteralPattern(file: string, platform: PathPlatform = path): string {
  return escapeGlob(toForwardSlashes(file, platform));
}

/**
 * Returns a job's absolute input patterns from `pathArguments` or, if `pathArguments` is empty, from the
 * `inputdir` property.
 */
export function resolveInputPatterns(
  pathArguments: string[],
  { format = '', conf = {} }: Partial<JobOptions> = {},
  workingDir: string = process.cwd(),
  platform: PathPlatform = path,
): string[] {
  const splitEntries = getFormatFamily(format).acceptsPathList
    ? splitPathList
    : (entry: string): string[] => [entry];
  const pathLists =
    pathArguments.length > 0 ? pathArguments : [createDetachedConfiguration(conf).get(INPUT_DIR, '')];
  // Check before the lists are split, because a secret may contain a comma.
  pathLists.forEach(rejectS3UrlCredentials);
  const patterns =
    pathArguments.length > 0
      ? pathArguments.flatMap((list) => splitEntries(toForwardSlashes(list, platform)))
      : parseInputDir(pathLists[0]);
  return patterns.map((pattern) => qualifyPattern(pattern, toForwardSlashes(workingDir, platform)));
}

const GROUP_ID_PATTERN = String.raw`[a-zA-Z][\w.-]*`;
const COORDINATES_PATTERN = String.raw`${GROUP_ID_PATTERN}:\w[\w.-]*:\d[\w.+-]*(?<!\.jar)`;

/**
 * Returns whether the class path `entry` is Maven coordinates: `group:name:version`, with an optional
 * classifier.
 */
export const isMavenCoordinates = (entry: string): boolean =>
  new RegExp(`^${COORDINATES_PATTERN}(?::[\\w-]+)?$`).test(entry);

/**
 * Splits the class path `list` at `;` on Windows and at `:` elsewhere. Maven coordinates may also be
 * separated by commas. Paths are made absolute.
 */
export function splitClasspath(
  list: string,
  platform: Pick<typeof path, 'delimiter'> & { resolve(file: string): string } = path,
): string[] {
  const { delimiter } = platform;
  const commaEntries = list.split(',').map((commaEntry) => commaEntry.trim());
  if (commaEntries.every(isMavenCoordinates)) return commaEntries;
  const entryPattern = new RegExp(
    String.raw`\s*(${COORDINATES_PATTERN})\s*(?:[,${delimiter}]|$)|[^${delimiter}]+`,
    'g',
  );
  return Array.from(list.matchAll(entryPattern)).flatMap(
    ([file, coordinates]) => coordinates ?? (file.trim() ? platform.resolve(file.trim()) : []),
  );
}

/**
 * Resolves symbolic links in `file`. The native call also returns the true case of names, but fails on
 * Windows for some RAM disks and network shares.
 */
export function resolveRealPath(file: string): string {
  try {
    return fs.realpathSync.native(file);
  } catch {
    return fs.realpathSync(file);
  }
}

/** Returns the nearest file with one of `names`, in `directory` or its ancestors. */
export function findFileInAncestors(directory: string, names: string[]): string | undefined {
  const existingFile = names.map((name) => path.join(directory, name)).find((file) => fs.existsSync(file));
  return (
    existingFile ??
    (path.dirname(directory) === directory ? undefined : findFileInAncestors(path.dirname(directory), names))
  );
}
