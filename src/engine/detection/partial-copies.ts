// Detects the temporary suffixes of files that are still being written.

/** Maps each temporary suffix to a program that is known to use it. */
const WRITERS_BY_SUFFIX = new Map([
  ['._COPYING_', 'hadoop fs -put'],
  ['.tmp', 'Flume'],
  ['.inprogress', 'Spark'],
  ['.part', 'Firefox'],
  ['.partial', 'rclone'],
  ['.crdownload', 'Chrome'],
  ['.filepart', 'WinSCP'],
]);

/**
 * If `path` has a temporary suffix, returns `suffix`, a `writer` program that uses the suffix, and
 * `finalPath`, the path without the suffix.
 */
export function detectPartialCopy(
  path: string,
): { suffix: string; writer: string; finalPath: string } | undefined {
  const dotIndex = path.lastIndexOf('.');
  const suffix = path.slice(dotIndex);
  const writer = WRITERS_BY_SUFFIX.get(suffix);
  return writer === undefined ? undefined : { suffix, writer, finalPath: path.slice(0, dotIndex) };
}
