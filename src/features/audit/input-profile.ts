// Scans a large input once for rare byte patterns, at whose offsets a reader is most likely to fail.
import type { FileRangeReader } from '../../common/data/inspection';
import { type InputFile, sumFileLengths } from '../../common/data/splits';
import {
  CLASS_BITS,
  MAX_OCCURRENCE_COUNT,
  PROFILE_CHUNK_BYTES,
  ProfileKernel,
  type ProfileEvent,
} from '../../engine/kernel/profile-kernel';

export interface ProbeCandidate {
  path: string;
  offset: number;
  /** The index of the line that contains `offset`. */
  lineIndex: number;
  /**
   * For `line`, every split boundary in and around the line is probed. A `gap` is a long byte range that ends
   * at `offset` and contains no byte of some class. A `point` is a single offset.
   */
  kind: 'line' | 'gap' | 'point';
  length?: number;
}

export interface InputProfile {
  /** The offsets to probe, rarest pattern first. */
  candidates: ProbeCandidate[];
  maxLineLength: number;
}

const LF = 10;
/** The maximum number of bytes to profile. A larger input is sampled in evenly spaced chunks. */
const MAX_PROFILED_BYTES = 2 ** 31;
const MAX_CANDIDATES_PER_KIND = 50_000;
const MAX_OVERLAPS = 16;
const MAX_RARE_SHAPE_LINES = 12;
const MAX_REPEATED_LINES = 3;

const CANDIDATE_KINDS = {
  byte: 'point',
  context: 'point',
  'line-start': 'point',
  gap: 'gap',
  shape: 'line',
  shortest: 'line',
  triple: 'point',
  repeat: 'line',
} as const;

class InputProfiler {
  readonly kernel = new ProfileKernel();
  path = '';
  private readonly candidatesByKind = new Map(
    Object.keys(CANDIDATE_KINDS).map((kind) => [kind, new Map<number, ProbeCandidate>()]),
  );
  private readonly overlapCandidates: ProbeCandidate[] = [];
  private readonly fileEndCandidates: ProbeCandidate[] = [];
  private maxLastLineLength = 0;

  constructor(private readonly delimiter: Buffer | undefined) {}

  readonly recordCandidate = ({ kind, value, offset, lineIndex, length }: ProfileEvent): void => {
    const candidates = this.candidatesByKind.get(kind)!;
    if (candidates.size < MAX_CANDIDATES_PER_KIND)
      candidates.set(value, { path: this.path, offset, lineIndex, length, kind: CANDIDATE_KINDS[kind] });
  };

  recordFileEnds(length: number): void {
    this.maxLastLineLength = Math.max(this.maxLastLineLength, this.kernel.currentLineLength);
    for (const offset of [0, length - 1])
      this.fileEndCandidates.push({ path: this.path, offset, lineIndex: 0, kind: 'point' });
  }

  /**
   * Records the offsets at which two delimiters overlap. `bytes` starts at `baseOffset`, and extends past the
   * chunk by twice the delimiter's length.
   */
  recordDelimiterOverlaps(bytes: Buffer, baseOffset: number): void {
    const { delimiter, overlapCandidates, path } = this;
    if (!delimiter) return;
    for (let shift = 1; shift < delimiter.length && overlapCandidates.length < MAX_OVERLAPS; shift++) {
      if (!delimiter.subarray(shift).equals(delimiter.subarray(0, -shift))) continue;
      const matchIndex = bytes.indexOf(Buffer.concat([delimiter.subarray(0, shift), delimiter]));
      if (matchIndex >= 0)
        overlapCandidates.push({
          path,
          offset: baseOffset + matchIndex,
          lineIndex: 0,
          kind: 'line',
          length: shift + delimiter.length,
        });
    }
  }

  /**
   * Returns one candidate for each value that occurs at most `maxCount` times, rarest first. Values that are
   * equal after applying the bit mask `mask` are counted together.
   */
  private findRarestCandidates(
    kind: Parameters<ProfileKernel['getOccurrenceCount']>[0],
    maxCount = Infinity,
    mask = -1,
  ): ProbeCandidate[] {
    const entriesByValue = new Map<number, { candidate: ProbeCandidate; count: number }>();
    for (const [value, candidate] of this.candidatesByKind.get(kind)!) {
      const entry = entriesByValue.get(value & mask) ?? { candidate, count: 0 };
      entry.count += this.kernel.getOccurrenceCount(kind, value);
      entriesByValue.set(value & mask, entry);
    }
    return [...entriesByValue.values()]
      .sort((a, b) => a.count - b.count)
      .flatMap(({ candidate, count }) => (count <= maxCount ? candidate : []));
  }

  getProfile(): InputProfile {
    const gaps = this.candidatesByKind.get('gap')!;
    const longestLineCandidate = gaps.get(this.kernel.getByteClass(LF));
    const candidateLists = [
      this.overlapCandidates,
      [
        ...(longestLineCandidate ? [longestLineCandidate] : []),
        ...this.candidatesByKind.get('shortest')!.values(),
        ...gaps.values(),
      ],
      this.findRarestCandidates('shape').slice(0, MAX_RARE_SHAPE_LINES),
      this.findRarestCandidates('byte', MAX_OCCURRENCE_COUNT - 1),
      this.findRarestCandidates('line-start', MAX_OCCURRENCE_COUNT - 1),
      this.findRarestCandidates('triple', MAX_OCCURRENCE_COUNT - 1),
      [...this.candidatesByKind.get('repeat')!.values()].slice(0, MAX_REPEATED_LINES),
      this.fileEndCandidates,
      ...[2, 3, 4].map((length) =>
        this.findRarestCandidates('context', Infinity, 2 ** (length * CLASS_BITS) - 1),
      ),
    ];
    // Interleave the lists by rank, so that every list is represented at the start of `candidates`.
    const rankedCandidates = candidateLists.flatMap((list) =>
      list.map((candidate, rank) => ({ candidate, rank })),
    );
    const candidates = new Set(
      rankedCandidates.sort((a, b) => a.rank - b.rank).map(({ candidate }) => candidate),
    );
    return {
      candidates: [...candidates],
      maxLineLength: Math.max(longestLineCandidate?.length ?? 0, this.maxLastLineLength),
    };
  }
}

export async function profileInput(
  readBytes: FileRangeReader,
  files: InputFile[],
  delimiter: Buffer | undefined,
  onProgress: (fraction: number) => void,
): Promise<InputProfile> {
  const profiler = new InputProfiler(delimiter);
  const totalBytes = sumFileLengths(files);
  const stride = Math.ceil(totalBytes / MAX_PROFILED_BYTES);
  let [chunkCount, completedBytes] = [0, 0];
  for (const { path, length } of files) {
    for (let start = 0; start < length; start += PROFILE_CHUNK_BYTES) {
      if (chunkCount++ % stride !== 0) continue;
      const bytes = await readBytes(path, start, PROFILE_CHUNK_BYTES + 2 * (delimiter?.length ?? 0));
      profiler.path = path;
      if (start === 0 || stride > 1) profiler.kernel.restart(start);
      profiler.recordDelimiterOverlaps(bytes, start);
      profiler.kernel.addChunk(bytes.subarray(0, PROFILE_CHUNK_BYTES), profiler.recordCandidate);
      if (start + PROFILE_CHUNK_BYTES >= length) profiler.recordFileEnds(length);
      onProgress((completedBytes + start) / totalBytes);
    }
    completedBytes += length;
  }
  return profiler.getProfile();
}
