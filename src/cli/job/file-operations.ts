import {
  type FileOperation,
  FileOperationLog,
  mapTargets,
  MAX_LISTED_OPERATIONS,
} from '../../common/data/file-operations';
import { formatFileOperation } from '../../common/formatting/file-operations';
import { formatCount } from '../../common/formatting/sizes';
import type { CliStreams } from '../streams';
import { printNotice, toDisplayPath } from '../terminal';

/**
 * The maximum number of printed operations of each kind, without --verbose. A Mapper may write a file for
 * each key.
 */
const MAX_PRINTED_OPERATIONS = 100;

/**
 * Makes the target paths relative to the working directory, which is printed as `.`. The target of `exec` is
 * a command line, and stays unchanged.
 */
const withRelativePaths = (operation: FileOperation): FileOperation =>
  operation.name === 'exec' ? operation : mapTargets([operation], (path) => toDisplayPath(path) || '.')[0];

/** Returns a listener that prints each distinct operation once on standard error. */
export function createFileOperationPrinter(
  streams: CliStreams,
  verbose = false,
): (operations: FileOperation[]) => void {
  const limit = verbose ? MAX_LISTED_OPERATIONS : MAX_PRINTED_OPERATIONS;
  const log = new FileOperationLog(limit);
  const hint = verbose ? '' : ` --verbose lists up to ${formatCount(MAX_LISTED_OPERATIONS)}.`;
  return (operations) => {
    const reportedKindCount = log.truncatedKinds.size;
    const lines = log.addOperations(operations).map(withRelativePaths).map(formatFileOperation);
    for (const kind of [...log.truncatedKinds].slice(reportedKindCount))
      lines.push(`Only the first ${formatCount(limit)} "${kind}" operations are listed.${hint}`);
    for (const line of lines) printNotice(streams, line);
  };
}
