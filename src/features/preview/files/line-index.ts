import type { EditorQueries, TextPosition } from '../../../common/data/preview';
import type { JobReader } from '../../../runtimes/contract/runtime';
import { type PagingContext, findSplitAtOffset } from '../locate';

const CHUNK_BYTES = 256 * 1024;
const MAX_LINE_PREFIX_BYTES = 1024 * 1024;
const MAX_DISPLAYED_SPLITS = 400;

/**
 * Converts between byte offsets and editor line numbers. The index is built from the file's bytes, because
 * the editor normalizes mixed line endings.
 */
export class LineIndex {
  /**
   * For each indexed chunk: the number of lines that end before it, and the start offset of the line that
   * contains its first byte.
   */
  private readonly chunks = [{ lines: 0, lineStart: 0 }];
  private cached?: { index: number; starts: number[]; isLastChunk: boolean };

  constructor(
    private readonly plannedJob: JobReader,
    readonly path: string,
  ) {}

  /**
   * Returns the start offset of the line that contains the first byte of chunk `index`, followed by the
   * offset after each line terminator in the chunk.
   */
  private async getLineStarts(index: number): Promise<{ starts: number[]; isLastChunk: boolean }> {
    if (this.cached?.index === index) return this.cached;
    const chunkOffset = index * CHUNK_BYTES;
    const text = (
      await this.plannedJob.inputFiles.readBytes(this.path, chunkOffset, CHUNK_BYTES + 1)
    ).toString('latin1');
    const ends = Array.from(text.matchAll(/\n|\r(?!\n)/g), (match) => match.index + 1).filter(
      (end) => end <= CHUNK_BYTES,
    );
    const { lines, lineStart } = this.chunks[index];
    const starts = [lineStart, ...ends.map((end) => chunkOffset + end)];
    this.chunks[index + 1] = { lines: lines + ends.length, lineStart: starts.at(-1)! };
    this.cached = { index, starts, isLastChunk: text.length <= CHUNK_BYTES };
    return this.cached;
  }

  async getPositions(offsets: number[]): Promise<TextPosition[]> {
    const positions: TextPosition[] = [];
    for (const offset of offsets) {
      const index = Math.floor(offset / CHUNK_BYTES);
      while (this.chunks.length <= index) await this.getLineStarts(this.chunks.length - 1);
      const { starts } = await this.getLineStarts(index);
      const lineIndexInChunk = starts.findLastIndex((start) => start <= offset);
      const prefix = await this.plannedJob.inputFiles.readBytes(
        this.path,
        starts[lineIndexInChunk],
        Math.min(MAX_LINE_PREFIX_BYTES, offset - starts[lineIndexInChunk]),
      );
      positions.push({
        line: this.chunks[index].lines + lineIndexInChunk,
        prefix: prefix.toString('latin1'),
      });
    }
    return positions;
  }

  /**
   * Returns the start offset and bytes of `line` without its terminator, or undefined if the file has no such
   * line.
   */
  async readLine(line: number): Promise<ReturnType<EditorQueries['readLine']>> {
    const start = await this.getLineStart(line);
    if (start === Number.MAX_SAFE_INTEGER) return undefined;
    const length = Math.min(MAX_LINE_PREFIX_BYTES, (await this.getLineStart(line + 1)) - start);
    const bytes = (await this.plannedJob.inputFiles.readBytes(this.path, start, length)).toString('latin1');
    return { start, bytes: bytes.replace(/\r?\n$|\r$/, '') };
  }

  /** Returns the start offset of `line`, or `Number.MAX_SAFE_INTEGER` if the file has no such line. */
  async getLineStart(line: number): Promise<number> {
    for (
      let index = Math.max(
        0,
        this.chunks.findLastIndex(({ lines }) => lines < line),
      );
      ;
      index++
    ) {
      const { starts, isLastChunk } = await this.getLineStarts(index);
      const start = starts.at(line - this.chunks[index].lines);
      if (start !== undefined || isLastChunk) return start ?? Number.MAX_SAFE_INTEGER;
    }
  }
}

export async function findSplitsInLineRange(
  paging: PagingContext,
  lineIndex: LineIndex,
  firstLine: number,
  lastLine: number,
): Promise<ReturnType<EditorQueries['findSplitsInLineRange']>> {
  if (!paging.plan.files.some(({ path }) => path === lineIndex.path)) return [];
  const [from, to] = [await lineIndex.getLineStart(firstLine), await lineIndex.getLineStart(lastLine + 1)];
  const firstSplit = await findSplitAtOffset(paging, lineIndex.path, from);
  const parts = (await paging.plannedJob.getSplits(firstSplit, MAX_DISPLAYED_SPLITS))
    .flatMap((split, index) => split.parts.map((part) => ({ ...part, split: firstSplit + index })))
    .filter(({ path, start, length }) => path === lineIndex.path && start < to && start + length >= from);
  const positions = await lineIndex.getPositions(
    parts.flatMap(({ start, length }) => [start, Math.min(to, start + length)]),
  );
  return parts.map(({ split }, index) => ({
    split,
    start: positions[2 * index],
    end: positions[2 * index + 1],
  }));
}
