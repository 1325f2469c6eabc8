import type { HadoopApi } from '../../common/data/job';
import type { SkippedFile } from '../../common/data/splits';
import { SPLIT_MAXSIZE } from '../conf/keys';
import type { FileStatus } from '../fs/file-system';
import type { Path } from '../fs/path';
import type { JobContext } from '../mapreduce/context';
import { InputFormat } from '../mapreduce/input-format';
import { listInputStatuses, type PathFilter } from '../mapreduce/listing';
import { checkSplitCount, type InputSplit, type SplitList } from '../mapreduce/split';
import { sizePlanner } from '../planners/by-size';
import { customPlanner } from '../planners/custom';
import type { Planner } from '../planners/planner';
import { MAX_LISTED_SPLITS } from '../validation/limits';
import { requireSynchronous } from '../validation/synchronous';

export abstract class FileInputFormat<K, V> extends InputFormat<K, V> {
  /**
   * `hadoopApi` selects the split planning rules: those of the new API (`mapreduce`) or of the old API
   * (`mapred`).
   */
  constructor(readonly hadoopApi: HadoopApi = 'mapreduce') {
    super();
  }

  /** Returns true unless overridden, even for a compressed file, as in Hadoop. */
  isSplitable(_job: JobContext, _path: Path): boolean {
    return true;
  }

  getFormatMinSplitSize(): number {
    return 1;
  }

  /**
   * Returns a filter to apply in addition to the default filter, which excludes names that start with `_` or
   * `.`.
   */
  getInputPathFilter(_job: JobContext): PathFilter | undefined {
    return undefined;
  }

  listStatus(job: JobContext): FileStatus[] {
    return listInputStatuses(job, requireSynchronous('getInputPathFilter', this.getInputPathFilter(job)));
  }

  getSplits(job: JobContext): InputSplit[] {
    const splits = this.getPlanner().planSplits(this, job);
    checkSplitCount(splits.length, MAX_LISTED_SPLITS, SPLIT_MAXSIZE);
    return Array.from({ length: splits.length }, (_, index) => splits.at(index)!);
  }

  /** @internal Returns the planner that computes the splits unless `getSplits` is overridden. */
  getPlanner(): Planner {
    return sizePlanner;
  }
}

/**
 * Returns the planner for `format`. If `format` does not override `getSplits`, its splits are created on
 * demand, because there can be millions.
 */
export function selectPlanner(format: InputFormat<unknown, unknown>): Planner {
  const inheritsGetSplits =
    format instanceof FileInputFormat && format.getSplits === FileInputFormat.prototype.getSplits;
  return inheritsGetSplits ? format.getPlanner() : customPlanner;
}

export function planSplits(format: InputFormat<unknown, unknown>, job: JobContext): SplitList {
  // The cast is safe: only the planner of a FileInputFormat calls methods other than `getSplits`.
  return selectPlanner(format).planSplits(format as FileInputFormat<unknown, unknown>, job);
}

/**
 * Returns the `entries` that satisfy `isIncluded`, and adds the others to the job's skipped files with
 * `reason`.
 */
export function filterListing(
  job: JobContext,
  entries: FileStatus[],
  isIncluded: (entry: FileStatus) => boolean,
  reason: SkippedFile['reason'],
): FileStatus[] {
  for (const entry of entries)
    if (!isIncluded(entry)) job.skippedFiles.push({ path: entry.getPath().toString(), reason });
  return entries.filter(isIncluded);
}
