import type { SplitPlan } from '../../common/data/plan';
import { sumFileLengths } from '../../common/data/splits';
import type { FilePacking, AssignedSplitPart, SplitPartGroup } from '../../common/data/tuning';
import type { JobReader } from '../../runtimes/contract/runtime';
import { iterateSplitParts } from '../tuning/distribution';

const MAX_DISPLAYED_FILES = 12;
const MAX_DISPLAYED_PARTS = 48;

function summarizeFileParts(fileParts: AssignedSplitPart[]): SplitPartGroup {
  return {
    length: sumFileLengths(fileParts),
    parts: fileParts.slice(0, MAX_DISPLAYED_PARTS),
    partCount: fileParts.length,
  };
}

/** Maps each file to its parts and their splits, for a plan whose splits are not in file order. */
export class FilePartIndex {
  private partsByFile?: Promise<Map<string, AssignedSplitPart[]>>;
  private fileSummary?: Pick<FilePacking, 'files' | 'dividedFileCount'>;

  constructor(
    private readonly plannedJob: JobReader,
    private readonly plan: SplitPlan,
  ) {}

  private async buildIndex(): Promise<Map<string, AssignedSplitPart[]>> {
    const byFile = new Map<string, AssignedSplitPart[]>();
    let split = 0;
    for await (const splits of iterateSplitParts(this.plannedJob)) {
      for (const parts of splits) {
        for (const { path, start, length } of parts) {
          const filePart = { path, start, length, split };
          if (!byFile.get(path)?.push(filePart)) byFile.set(path, [filePart]);
        }
        split++;
      }
    }
    for (const fileParts of byFile.values()) fileParts.sort((a, b) => a.start - b.start);
    return byFile;
  }

  private groupByFile(): Promise<Map<string, AssignedSplitPart[]>> {
    this.partsByFile ??= this.buildIndex();
    return this.partsByFile;
  }

  /** Returns the parts of the file `path`, sorted by start offset. */
  async getFileParts(path: string): Promise<AssignedSplitPart[]> {
    return (await this.groupByFile()).get(path) ?? [];
  }

  /** Returns the parts of the largest files, and of the splits in [`first`, `first` + `count`). */
  async getPacking(first: number, count: number): Promise<FilePacking> {
    const byFile = await this.groupByFile();
    this.fileSummary ??= {
      files: this.plan.files
        .toSorted((a, b) => b.length - a.length)
        .slice(0, MAX_DISPLAYED_FILES)
        .map(({ path }) => ({ path, ...summarizeFileParts(byFile.get(path) ?? []) })),
      dividedFileCount: [...byFile.values()].filter((fileParts) => fileParts.at(-1)!.start > 0).length,
    };
    const splits = (await this.plannedJob.getSplits(first, count, true)).map(({ parts }, offset) => {
      const split = first + offset;
      return { split, ...summarizeFileParts(parts.map((part) => ({ ...part, split }))) };
    });
    return { ...this.fileSummary, splits };
  }
}
