import type { Configuration } from '../conf/configuration';
import { LINES_PER_MAP } from '../conf/keys';
import type { FileStatus } from '../fs/file-system';
import type { Path } from '../fs/path';
import { LineReader } from '../lines/line-reader';
import { checkSplitCount, FileSplit, type SplitList } from '../mapreduce/split';
import { MAX_SPLITS } from '../validation/limits';

/**
 * The maximum number of line groups per page. Only each page's start offset is stored; the offsets of its
 * groups are recomputed on demand.
 */
const MAX_GROUPS_PER_PAGE = 4096;
const MIN_PAGE_LINES = 1024;
const MAX_PAGES = 2 ** 18;

/**
 * The splits of one file, each a fixed number of lines. Lines are counted in the raw bytes, even if the file
 * is compressed.
 */
export class LineSplitList implements SplitList {
  readonly length: number;
  private readonly path: Path;
  private readonly groupsPerPage: number;
  private readonly pageStarts = [0];
  private page?: { index: number; starts: number[] };

  /**
   * `previousSplitCount` is the number of splits in earlier files, so that the split limit is enforced early.
   */
  constructor(
    file: FileStatus,
    private readonly linesPerGroup: number,
    private readonly conf: Configuration,
    previousSplitCount: number,
  ) {
    // A file has at most as many lines as bytes.
    this.groupsPerPage = Math.min(
      MAX_GROUPS_PER_PAGE,
      Math.ceil(Math.max(MIN_PAGE_LINES, file.getLen() / MAX_PAGES) / linesPerGroup),
    );
    this.path = file.getPath();
    const linesPerPage = this.groupsPerPage * linesPerGroup;
    this.length = this.withLineReader(0, (reader) => {
      for (let groupCount = 0; ; groupCount += this.groupsPerPage) {
        const { lines, bytes } = reader.skipLines(linesPerPage);
        if (lines > 0) this.pageStarts.push(this.pageStarts.at(-1)! + bytes);
        const totalGroupCount = groupCount + Math.ceil(lines / linesPerGroup);
        checkSplitCount(previousSplitCount + totalGroupCount, MAX_SPLITS, LINES_PER_MAP);
        if (lines < linesPerPage) return totalGroupCount;
      }
    });
  }

  at(index: number): FileSplit {
    const starts = this.getGroupStarts(Math.floor(index / this.groupsPerPage));
    const start = starts[index % this.groupsPerPage];
    const length = starts[(index % this.groupsPerPage) + 1] - start;
    // A reader skips its first line and reads one line past its end, so Hadoop moves each split boundary back
    // by one byte.
    return start === 0
      ? new FileSplit(this.path, 0, length - 1)
      : new FileSplit(this.path, start - 1, length);
  }

  private getGroupStarts(pageIndex: number): number[] {
    if (this.page?.index === pageIndex) return this.page.starts;
    const starts = [this.pageStarts[pageIndex]];
    const groupCount = Math.min(this.groupsPerPage, this.length - pageIndex * this.groupsPerPage);
    if (groupCount > 1) {
      this.withLineReader(starts[0], (reader) => {
        while (starts.length < groupCount)
          starts.push(starts.at(-1)! + reader.skipLines(this.linesPerGroup).bytes);
      });
    }
    starts.push(this.pageStarts[pageIndex + 1]);
    this.page = { index: pageIndex, starts };
    return starts;
  }

  private withLineReader<T>(offset: number, useReader: (reader: LineReader) => T): T {
    const file = this.path.getFileSystem(this.conf).open(this.path);
    file.seek(offset);
    const reader = new LineReader(file);
    try {
      return useReader(reader);
    } finally {
      reader.close();
    }
  }
}
