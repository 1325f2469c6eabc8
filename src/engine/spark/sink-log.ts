// Reads the log in which a Structured Streaming file sink lists its committed files.
import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';
import type { FileStatus, FileSystem } from '../fs/file-system';
import { LineReader } from '../lines/line-reader';
import { Text } from '../writables/text';

export const SINK_LOG_DIRECTORY = '_spark_metadata';

/** Returns the batch files in order, starting at the last compaction, which includes all earlier batches. */
function selectBatchesSinceCompaction(entries: FileStatus[]): FileStatus[] {
  const getFileName = (entry: FileStatus): string => entry.getPath().getName();
  const batches = entries
    .filter((entry) => /^\d+(?:\.compact)?$/.test(getFileName(entry)))
    .sort((a, b) => parseInt(getFileName(a)) - parseInt(getFileName(b)));
  return batches.slice(
    Math.max(
      0,
      batches.findLastIndex((entry) => getFileName(entry).endsWith('.compact')),
    ),
  );
}

function* readBatchPaths(fs: FileSystem, batch: FileStatus): Generator<string, void, void> {
  const [lineReader, line] = [new LineReader(fs.open(batch.getPath())), new Text()];
  try {
    // The first line is the log's version.
    let offset = lineReader.readLine(line);
    for (let length = lineReader.readLine(line); length > 0; length = lineReader.readLine(line)) {
      try {
        yield decodeURIComponent((JSON.parse(line.toString()) as { path: string }).path);
      } catch {
        throw new InputError(t("This line of the streaming sink's log does not contain a valid file path."), {
          path: batch.getPath().toString(),
          offset,
          remedy: t('Restore the log, or specify the input with a glob pattern, which bypasses the log.'),
        });
      }
      offset += length;
    }
  } finally {
    lineReader.close();
  }
}

export function readCommittedPaths(fs: FileSystem, log: FileStatus): Set<string> {
  const paths = selectBatchesSinceCompaction(fs.listStatus(log.getPath())).flatMap((batch) => [
    ...readBatchPaths(fs, batch),
  ]);
  return new Set(paths.map(stripSchemeAndAuthority));
}

/**
 * Removes the scheme and authority from `path`, because a cluster's log uses `hdfs://` whereas the preview
 * may use `webhdfs://`.
 */
export const stripSchemeAndAuthority = (path: string): string =>
  path.replace(/^[a-z][\w+.-]+:(?:\/\/[^/]*)?(?:\/(?=[a-z]:\/))?/i, '');
