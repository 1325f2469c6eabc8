import { type SplitPart, sumFileLengths } from '../../common/data/splits';
import { type RowGroup, selectOwnedGroups } from '../../common/data/table';
import { InputError } from '../../common/errors';
import { getScheme } from '../../engine/fs/path';
import { isRowFormat } from '../../engine/registry/formats';
import type { JobReader } from '../../runtimes/contract/runtime';

const MAX_FOOTERS = { local: 64, remote: 8 };

/**
 * Estimates the bytes that a task reads. In a file with row groups or stripes, these are the groups that the
 * task's parts own.
 */
export class SplitLoadEstimator {
  private constructor(readonly rowGroupsByPath: ReadonlyMap<string, RowGroup[]>) {}

  /** Reads the footers of only the largest files, because those are the files that are split. */
  static async create(plannedJob: JobReader): Promise<SplitLoadEstimator> {
    const { files } = plannedJob.plan;
    const hasRows = isRowFormat(plannedJob.job.format);
    const rowGroupsByPath = new Map<string, RowGroup[]>();
    const maxFooters = MAX_FOOTERS[files.some(({ path }) => getScheme(path)) ? 'remote' : 'local'];
    for (const file of hasRows ? files.toSorted((a, b) => b.length - a.length).slice(0, maxFooters) : []) {
      try {
        const rowGroups = (await plannedJob.inputFiles.inspectFile(file)).table?.rowGroups;
        if (rowGroups) rowGroupsByPath.set(file.path, rowGroups);
      } catch (error) {
        // An input error is reported later, when the file's records are read.
        if (!(error instanceof InputError)) throw error;
      }
    }
    return new SplitLoadEstimator(rowGroupsByPath);
  }

  estimateLoad(parts: SplitPart[]): number {
    return parts.reduce((sum, { path, start, length }) => {
      const groups = this.rowGroupsByPath.get(path);
      return sum + (groups ? sumFileLengths(selectOwnedGroups(groups, start, length)) : length);
    }, 0);
  }
}
