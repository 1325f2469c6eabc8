// The byte range around a split boundary, in which the diagnosis reads synthetic splits.
import type { InputFile } from '../../../common/data/splits';
import type { PlannedJob } from '../../../runtimes/contract/runtime';
import { estimateCost } from '../plans';
import { findLowestOffset } from '../record-boundaries';

const MIN_RADIUS_BYTES = 2048;
const MAX_RADIUS_BYTES = 2 ** 18;
const RADIUS_RECORDS = 16;
/** The string forms of an empty key, of NullWritable and of null. */
const EMPTY_KEYS = ['', '(null)', 'null'];
/** The budget of one window, in the units of `estimateCost`. */
const WINDOW_BUDGET = 192 * 2 ** 20;

/** `key` and `value` are truncated to `MAX_BUCKET_RECORD_BYTES`, with one character for each byte. */
export interface WindowRecord {
  /** Equal for records with equal content. A numeric key is excluded, since it may depend on the split. */
  id: string;
  valueHash: string;
  key: string;
  value: string;
}

/**
 * The records of the two splits at a split boundary, and how they differ from the records of the unsplit
 * window.
 */
export interface BoundaryComparison {
  left: WindowRecord[];
  right: WindowRecord[];
  lost: number;
  duplicated: number;
  unexpected: number;
}

/**
 * Thrown when the reader was terminated or `WINDOW_BUDGET` is exhausted, so that no further experiment can
 * run.
 */
export class ExperimentAbortedError extends Error {}

export const isNumeric = (text: string): boolean => /^-?\d+$/.test(text);

/**
 * Returns the text with which the record starts in the file, assuming that the reader does not transform it.
 */
export const getLeadingText = ({ key, value }: WindowRecord): string =>
  isNumeric(key) || EMPTY_KEYS.includes(key) ? value : key;

export class BoundaryWindow {
  /** The records of one split that spans the entire window. Empty if that read fails. */
  records: WindowRecord[] = [];
  private readonly cache = new Map<string, WindowRecord[] | undefined>();
  private remainingBudget = WINDOW_BUDGET;

  private constructor(
    private readonly plannedJob: PlannedJob,
    readonly file: InputFile,
    readonly splitBoundary: number,
    readonly start: number,
    readonly end: number,
    /**
     * The file's bytes from `start`, as Latin-1. The text extends beyond `end`, because the last record may
     * cross `end`.
     */
    private readonly text: string,
  ) {}

  /**
   * Opens a window that includes the line at `splitBoundary`. The window's start is moved forward to a line
   * start if that shortens its radius by at most half.
   */
  static async open(
    plannedJob: PlannedJob,
    file: InputFile,
    splitBoundary: number,
    recordBytes: number,
  ): Promise<BoundaryWindow> {
    const radius = Math.min(
      MAX_RADIUS_BYTES,
      Math.max(MIN_RADIUS_BYTES, Math.ceil(RADIUS_RECORDS * recordBytes)),
    );
    const baseOffset = Math.max(0, splitBoundary - 2 * MAX_RADIUS_BYTES);
    const text = (
      await plannedJob.inputFiles.readBytes(file.path, baseOffset, 4 * MAX_RADIUS_BYTES)
    ).toString('latin1');
    const boundaryIndex = splitBoundary - baseOffset;
    const [previousLf, nextLf] = [
      text.lastIndexOf('\n', boundaryIndex - 1),
      text.indexOf('\n', boundaryIndex),
    ];
    const lowerIndex = Math.max(0, (previousLf < 0 ? boundaryIndex : previousLf) - radius);
    const lineStart = text.indexOf('\n', lowerIndex) + 1;
    const alignedIndex = lineStart > 0 && lineStart <= lowerIndex + radius / 2 ? lineStart : lowerIndex;
    const startIndex = baseOffset + lowerIndex < radius ? 0 : alignedIndex;
    const endIndex = Math.min(text.length, Math.max(boundaryIndex, nextLf) + radius);
    const window = new BoundaryWindow(
      plannedJob,
      file,
      splitBoundary,
      baseOffset + startIndex,
      baseOffset + endIndex,
      text.slice(startIndex, endIndex + MIN_RADIUS_BYTES),
    );
    window.records = (await window.readSplit(window.start, window.end)) ?? [];
    return window;
  }

  /** Returns the file's bytes from `start` to `end` as a Latin-1 string, clamped to the window. */
  getText(start: number, end = this.end): string {
    return this.text.slice(Math.max(0, start - this.start), Math.max(0, end - this.start));
  }

  /** Returns the offset of the first occurrence of `text` at or after `start`. */
  findText(text: string, start: number): number | undefined {
    const index = text === '' ? -1 : this.text.indexOf(text, start - this.start);
    return index < 0 ? undefined : this.start + index;
  }

  containsOffset(offset: number): boolean {
    return offset > this.start && offset < this.end;
  }

  isExpectedRecord({ id }: WindowRecord): boolean {
    return this.records.some((record) => record.id === id);
  }

  isUniqueRecord({ id }: WindowRecord): boolean {
    return this.records.filter((record) => record.id === id).length === 1;
  }

  /** Returns the records of the split from `start` to `end`, or undefined if the reader throws. */
  async readSplit(start: number, end: number): Promise<WindowRecord[] | undefined> {
    const cacheKey = `${start} ${end}`;
    if (this.cache.has(cacheKey)) return this.cache.get(cacheKey);
    const [digest] = await this.plannedJob.computeDigests({
      selections: [{ parts: [{ path: this.file.path, start, length: end - start }] }],
      buckets: { hashSource: 'value', count: 1, selectedIndexes: [0], maxRecordCount: this.text.length + 1 },
    });
    this.remainingBudget -= estimateCost(digest, [this.file]);
    if (digest.failure?.kind === 'stopped' || this.remainingBudget < 0) throw new ExperimentAbortedError();
    const records = digest.failure
      ? undefined
      : digest.bucketRecords!.map(({ hash, key, value }) => ({
          id: isNumeric(key) ? hash : `${hash} ${key}`,
          valueHash: hash,
          key,
          value,
        }));
    this.cache.set(cacheKey, records);
    return records;
  }

  /**
   * Splits the window at `offset`, and compares the records with those of the unsplit window. Returns
   * undefined if the reader throws in either split.
   */
  async compareAtBoundary(offset: number): Promise<BoundaryComparison | undefined> {
    const [left, right] = [await this.readSplit(this.start, offset), await this.readSplit(offset, this.end)];
    if (!left || !right) return undefined;
    const [expected, actual] = [this.records, [...left, ...right]].map((records) =>
      Map.groupBy(records, ({ id }) => id),
    );
    const result = { left, right, lost: 0, duplicated: 0, unexpected: 0 };
    for (const [id, { length }] of expected)
      result.lost += Math.max(0, length - (actual.get(id)?.length ?? 0));
    for (const [id, { length }] of actual)
      result[expected.has(id) ? 'duplicated' : 'unexpected'] += Math.max(
        0,
        length - (expected.get(id)?.length ?? 0),
      );
    return result;
  }

  async isSafeBoundary(offset: number): Promise<boolean> {
    const result = await this.compareAtBoundary(offset);
    return result !== undefined && result.lost + result.duplicated + result.unexpected === 0;
  }

  /** Returns the lowest end offset at which a split from the window's start returns `records[index]`. */
  findRecordBoundary(index: number): Promise<number> {
    return findLowestOffset(
      this.start,
      this.end,
      async (end) => ((await this.readSplit(this.start, end))?.length ?? 0) > index,
    );
  }

  /** Returns the lowest end offset at which a split from `start` returns `record`, which must be unique. */
  findOwningEnd(record: WindowRecord, start: number): Promise<number> {
    return findLowestOffset(
      start,
      this.end,
      async (end) => (await this.findRecordInSplit(record, start, end)) !== undefined,
    );
  }

  /** Returns the highest start offset of a split that returns `record`, which must be unique. */
  async findOwningStart(record: WindowRecord): Promise<number> {
    const isSkipped = async (start: number): Promise<boolean> =>
      !(await this.findRecordInSplit(record, start, this.end));
    return (await findLowestOffset(this.start, this.end, isSkipped)) - 1;
  }

  async findRecordInSplit(
    { id }: WindowRecord,
    start: number,
    end: number,
  ): Promise<WindowRecord | undefined> {
    return (await this.readSplit(start, end))?.find((record) => record.id === id);
  }

  /**
   * Returns the file offset of each of `records`, or undefined if the text of any record is not in the file.
   */
  locateRecords(): number[] | undefined {
    const offsets: number[] = [];
    let searchStart = this.start;
    for (const record of this.records) {
      const text = getLeadingText(record);
      const offset = text === '' ? searchStart : this.findText(text, searchStart);
      if (offset === undefined) return undefined;
      offsets.push(offset);
      searchStart = offset + text.length;
    }
    return offsets;
  }
}
