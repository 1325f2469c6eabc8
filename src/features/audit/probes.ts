// Probes of single split boundaries. A byte range must produce the same records whether it is read as one
// split or as several.
import type { InputFile, SplitPart } from '../../common/data/splits';
import type { PlannedJob } from '../../runtimes/contract/runtime';
import type { ProbeCandidate } from './input-profile';
import type { SplitParameter } from './input-subsets';

const LF = 10;
const LINE_SCAN_BYTES = 1024;
const MARKER_SCAN_BYTES = 2 ** 20;
const MAX_BOUNDARIES_PER_LINE = 200;
const SMALL_SPLIT_COUNT = 12;

/** A byte range, and the sets of split boundaries with which to test it. */
export interface BoundaryProbe {
  byteRange: SplitPart;
  /** Each entry lists the split boundary offsets of one way to divide `byteRange`. */
  boundarySets: number[][];
  /** Set if the only boundary set produces exactly the splits that a plan with this split size has. */
  splitSize?: number;
}

export function splitAtOffsets({ path, start, length }: SplitPart, boundaries: number[]): SplitPart[] {
  const offsets = [start, ...boundaries, start + length];
  return offsets
    .slice(1)
    .map((end, index) => ({ path, start: offsets[index], length: end - offsets[index] }));
}

export const createRange = (from: number, to: number): number[] =>
  Array.from({ length: Math.max(0, to - from) }, (_, step) => from + step);

/**
 * Returns a generator of pseudorandom numbers in [0, 1). The seed is fixed, so every audit tests the same
 * split boundaries.
 */
export function createSeededRandom(): () => number {
  let state = 0x2545f491;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Creates the split boundary probes of one file. */
export class ProbeFactory {
  private readonly probedOffsets = new Set<number>();
  /** The number of bytes by which a probe's byte range extends beyond its split boundaries. */
  private readonly marginBytes: number;

  constructor(
    private readonly plannedJob: PlannedJob,
    readonly file: InputFile,
    readonly parameter: SplitParameter,
    readonly recordBytes: number,
  ) {
    this.marginBytes = Math.max(parameter.min, 4 * recordBytes, 512);
  }

  /**
   * Creates one probe for the `offsets` that have not been probed yet. Its byte range also includes
   * `includedOffset`.
   */
  createBoundaryProbes(offsets: number[], includedOffset = Infinity): BoundaryProbe[] {
    const { length } = this.file;
    const { min } = this.parameter;
    const boundaries = [...new Set(offsets)].filter(
      (boundary) => boundary >= min && boundary < length && !this.probedOffsets.has(boundary),
    );
    if (boundaries.length === 0) return [];
    for (const boundary of boundaries) this.probedOffsets.add(boundary);
    return [this.createProbe(boundaries, Math.min(includedOffset, ...boundaries), Math.max(...boundaries))];
  }

  /**
   * Creates a probe of each of `boundaries`, in a byte range that extends beyond `firstOffset` and
   * `lastOffset`.
   */
  createProbe(boundaries: number[], firstOffset: number, lastOffset: number): BoundaryProbe {
    const { path, length } = this.file;
    const start = firstOffset - this.marginBytes < this.parameter.min ? 0 : firstOffset - this.marginBytes;
    const end = Math.min(length, lastOffset + this.marginBytes);
    return {
      byteRange: { path, start, length: end - start },
      boundarySets: boundaries.map((boundary) => [boundary]),
    };
  }

  /**
   * Creates a probe of up to `maxSplitCount` consecutive splits of about `targetSize` bytes near `offset`.
   * With a small `targetSize`, some splits contain no record start.
   */
  private createConsecutiveSplitProbes(
    targetSize: number,
    offset: number,
    maxSplitCount: number,
  ): BoundaryProbe[] {
    const { path, length } = this.file;
    const splitSize = Math.max(
      this.parameter.min,
      Math.floor(targetSize),
      Math.ceil(this.parameter.extent / 10 ** 7),
    );
    const firstSplitIndex = Math.max(0, Math.floor(offset / splitSize) - 1);
    const splitCount = Math.min(maxSplitCount, Math.floor(length / splitSize) - 2 - firstSplitIndex);
    if (splitCount < 3) return [];
    const boundaries = createRange(1, splitCount).map((step) => (firstSplitIndex + step) * splitSize);
    return [
      {
        byteRange: { path, start: firstSplitIndex * splitSize, length: splitCount * splitSize },
        boundarySets: [boundaries],
        splitSize,
      },
    ];
  }

  /**
   * Returns the start offsets of the line that contains `offset`, the previous line and the next two lines,
   * omitting those more than `LINE_SCAN_BYTES` from `offset`.
   */
  private async findLineStartsAround(offset: number): Promise<number[]> {
    const baseOffset = Math.max(0, offset - LINE_SCAN_BYTES);
    const bytes = await this.plannedJob.inputFiles.readBytes(this.file.path, baseOffset, 2 * LINE_SCAN_BYTES);
    const lineStarts = createRange(0, bytes.length).flatMap((index) =>
      bytes[index] === LF ? baseOffset + index + 1 : [],
    );
    const precedingStarts = lineStarts.filter((start) => start <= offset);
    return [
      ...precedingStarts.slice(-2),
      ...lineStarts.slice(precedingStarts.length, precedingStarts.length + 2),
    ];
  }

  /**
   * Creates the probes around `offset`. If `isThorough`, the probes also cover the boundaries of the
   * surrounding lines, where a reader that miscounts bytes fails.
   */
  async createCandidateProbes(
    { offset, kind, length = 0 }: ProbeCandidate,
    isThorough: boolean,
  ): Promise<BoundaryProbe[]> {
    const getNeighboringOffsets = (center: number): number[] => createRange(center - 2, center + 3);
    const lineStarts = await this.findLineStartsAround(offset);
    // A split boundary just before the line that contains `offset` makes that line the first of a split.
    const lineBoundaries = isThorough
      ? lineStarts.flatMap(getNeighboringOffsets)
      : lineStarts
          .filter((start) => start <= offset)
          .slice(-1)
          .map((start) => start - 1);
    if (kind === 'point')
      return this.createBoundaryProbes([...createRange(offset - 2, offset + 2), ...lineBoundaries], offset);
    if (kind === 'line') {
      const offsetsInLine = createRange(offset, offset + Math.min(length, MAX_BOUNDARIES_PER_LINE));
      return this.createBoundaryProbes(
        [
          ...offsetsInLine,
          ...getNeighboringOffsets(offset),
          ...getNeighboringOffsets(offset + length),
          ...lineBoundaries,
        ],
        offset,
      );
    }
    const start = offset - length;
    // A rare byte class produces long gaps that span many lines. Such a gap is not one record, so only its
    // end is probed.
    if (
      length > 64 * this.marginBytes &&
      (await this.findLineStartsAround(offset - 1)).some((lineStart) => lineStart < offset)
    )
      return this.createBoundaryProbes([...getNeighboringOffsets(offset), ...lineBoundaries]);
    return [
      ...this.createBoundaryProbes(
        [
          start + 2,
          start + 1,
          start,
          Math.floor(start + length / 2),
          ...getNeighboringOffsets(offset),
          ...lineBoundaries,
        ],
        start,
      ),
      ...this.createConsecutiveSplitProbes(length / 3, start, 6),
    ];
  }

  /**
   * Creates probes at an arbitrary `offset` and at a nearby line start. In a file with `syncPoints`, the next
   * sync point replaces the line start.
   */
  async createProbesNearOffset(offset: number): Promise<BoundaryProbe[]> {
    const { syncPoints } = await this.plannedJob.inputFiles.inspectFile(this.file);
    const targetOffset = syncPoints
      ? (await syncPoints.listOffsets(offset, MARKER_SCAN_BYTES)).at(0)
      : (await this.findLineStartsAround(offset)).at(-1);
    const boundaries = targetOffset === undefined ? [] : [-1, 0, 1, 4, 5].map((step) => targetOffset + step);
    return [
      ...this.createBoundaryProbes([offset, ...boundaries]),
      ...this.createConsecutiveSplitProbes(this.recordBytes / 3, offset, SMALL_SPLIT_COUNT),
    ];
  }
}
