// Plans the splits of a job that reproduces one task from a log.
import { t } from '@vscode/l10n';
import type { SplitPart } from '../../common/data/splits';
import { InputError } from '../../common/errors';
import { formatSplitParts } from '../../common/parsing/task-log-line';
import { selectPlanner, type FileInputFormat } from '../../engine/formats/file-input-format';
import type { JobContext } from '../../engine/mapreduce/context';
import type { InputFormat } from '../../engine/mapreduce/input-format';
import { CombineFileSplit, FileSplit, type InputSplit } from '../../engine/mapreduce/split';
import { listStatus } from '../../engine/planners/common';
import { getSplitParts, createSplitFromParts } from './split-info';

/**
 * Unless `isCombined` is true, creates one FileSplit for each part, as Hive and Tez do for a format with
 * single-file splits.
 */
function createSplitsFromParts(parts: SplitPart[], isCombined: boolean): InputSplit[] {
  return isCombined
    ? [createSplitFromParts(parts, true)]
    : parts.map((part) => createSplitFromParts([part], false));
}

/** Returns the splits for the logged task's `parts`. JobInput.java implements the same logic. */
export function planLoggedTask(
  inputFormat: InputFormat<unknown, unknown>,
  jobContext: JobContext,
  parts: SplitPart[],
): InputSplit[] {
  const planner = selectPlanner(inputFormat);
  // The cast is safe: for any format other than a FileInputFormat, the planner calls only `getSplits`.
  const format = inputFormat as FileInputFormat<unknown, unknown>;
  if (!planner.runsUserCode) {
    // Listing the input computes state that some readers need, such as a table's partition columns.
    listStatus(format, jobContext);
    jobContext.skippedFiles.length = 0;
    return createSplitsFromParts(parts, planner.packsFiles);
  }
  // Prefer a split that the format planned, because its reader may require a custom split class.
  const plannedSplits = planner.planSplits(format, jobContext);
  const expectedParts = formatSplitParts(parts);
  for (let index = 0; index < plannedSplits.length; index++)
    if (formatSplitParts(getSplitParts(plannedSplits.at(index)!)) === expectedParts)
      return [plannedSplits.at(index)!];
  const splitClass: unknown = plannedSplits.length > 0 ? plannedSplits.at(0)!.constructor : FileSplit;
  if (splitClass !== FileSplit && splitClass !== CombineFileSplit)
    throw new InputError(
      t(
        'The format uses a custom InputSplit class, and none of its splits matches the logged split {0}.',
        expectedParts,
      ),
      {
        path: parts[0].path,
        offset: parts[0].start,
        remedy: t('Use the same configuration as the logged job.'),
      },
    );
  return createSplitsFromParts(parts, splitClass === CombineFileSplit);
}
