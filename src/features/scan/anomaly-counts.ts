import {
  type AnomalyDiagnostic,
  type FileLocation,
  MAX_LOCATIONS,
  NO_RECORD_INDEX,
} from '../../common/data/findings';

/** The maximum number of stored ranges. Anomalies in further ranges are not counted. */
const MAX_RANGES = 200_000;
/** The split index that is used for anomalies in a sample, whose records the readers may read again. */
export const SAMPLE_SPLIT_INDEX = -1;

type AnomalyRange = Pick<AnomalyDiagnostic, 'offset' | 'lastOffset' | 'count' | 'recordIndexes' | 'offsets'>;

export interface FileAnomalyCounts {
  path: string;
  count: number;
  example?: string;
  /** The locations of the anomalous records. The list is never empty. */
  locations: FileLocation[];
}

const sumCounts = (ranges: AnomalyRange[]): number => ranges.reduce((sum, { count }) => sum + count, 0);

function getRangeLocations(
  path: string,
  split: number,
  { recordIndexes, offsets }: AnomalyRange,
): FileLocation[] {
  return recordIndexes.map((record, index) => ({
    path,
    offset: offsets.at(index),
    ...(split !== SAMPLE_SPLIT_INDEX && record !== NO_RECORD_INDEX && { split, record }),
  }));
}

/** Counts the records that have one kind of anomaly. A record that is read several times counts once. */
export class AnomalyCounts {
  isComplete = true;
  private readonly files = new Map<string, { example?: string; bySplit: Map<number, AnomalyRange[]> }>();
  private rangeCount = 0;
  private locationCount = 0;

  /** Adds a diagnostic from `split`, and returns whether it changed the counts. */
  add(
    split: number,
    { path, example, offset, lastOffset, count, recordIndexes, offsets }: AnomalyDiagnostic,
  ): boolean {
    const file = this.files.get(path) ?? { example, bySplit: new Map<number, AnomalyRange[]>() };
    const existingRanges = file.bySplit.get(split) ?? [];
    const overlappingRanges = existingRanges.filter(
      (range) => range.offset <= lastOffset && offset <= range.lastOffset,
    );
    if (count <= sumCounts(overlappingRanges)) return false;
    if (overlappingRanges.length === 0 && this.rangeCount === MAX_RANGES) {
      this.isComplete = false;
      return false;
    }
    this.rangeCount += 1 - overlappingRanges.length;
    for (const range of overlappingRanges) this.locationCount -= range.recordIndexes.length;
    const retainedCount = Math.max(1, Math.min(recordIndexes.length, MAX_LOCATIONS - this.locationCount));
    // Samples are small, and do not count toward `MAX_LOCATIONS`, so that they cannot displace the readers'
    // locations.
    if (split !== SAMPLE_SPLIT_INDEX) this.locationCount += retainedCount;
    const range = {
      offset,
      lastOffset,
      count,
      recordIndexes: recordIndexes.slice(0, retainedCount),
      offsets: offsets.slice(0, retainedCount),
    };
    const otherRanges = existingRanges.filter((other) => !overlappingRanges.includes(other));
    file.bySplit.set(
      split,
      [...otherRanges, range].sort((a, b) => a.offset - b.offset),
    );
    this.files.set(path, file);
    return true;
  }

  getPaths(): IteratorObject<string> {
    return this.files.keys();
  }

  /**
   * Returns the counts for each file. `includesSamples` should be false once all input has been read, because
   * the last line of a sample can be truncated.
   */
  listCounts(includesSamples: boolean): FileAnomalyCounts[] {
    return Array.from(this.files, ([path, { example, bySplit }]) => {
      const sampleRanges = (includesSamples && bySplit.get(SAMPLE_SPLIT_INDEX)) || [];
      const readerRanges = [...bySplit]
        .filter(([split]) => split !== SAMPLE_SPLIT_INDEX)
        .sort(([a], [b]) => a - b);
      const readerLocations = readerRanges.flatMap(([split, ranges]) =>
        ranges.flatMap((range) => getRangeLocations(path, split, range)),
      );
      const sampleLocations = sampleRanges.flatMap((range) =>
        getRangeLocations(path, SAMPLE_SPLIT_INDEX, range),
      );
      const count = sumCounts(readerRanges.flatMap(([, ranges]) => ranges));
      // The sampled records may overlap the records that were read, so use the larger count instead of the
      // sum.
      return sumCounts(sampleRanges) > count
        ? { path, example, count: sumCounts(sampleRanges), locations: sampleLocations }
        : { path, example, count, locations: readerLocations };
    }).filter(({ count }) => count > 0);
  }
}
