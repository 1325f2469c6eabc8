// Probes for defects that depend on the distance from a split's start: at a buffer refill, or beyond float
// precision.
import type { PlannedJob } from '../../runtimes/contract/runtime';
import type { ProbeCandidate } from './input-profile';
import { findSplitSizeForBoundary } from './plans';
import { createRange, type BoundaryProbe, type ProbeFactory } from './probes';
import { findRecordBoundary, type RecordCounter } from './record-boundaries';

/** FileInputFormat's SPLIT_SLOP: the last split of a file may be this multiple of the split size. */
const SPLIT_SLOP = 1.1;
const MAX_SPLITS_BEFORE_BOUNDARY = 64;
const getPowersOfTwo = (minExponent: number, maxExponent: number): number[] =>
  createRange(minExponent, maxExponent + 1).map((exponent) => 2 ** exponent);
/**
 * Buffer sizes in descending order. A probe at one distance also covers every fixed buffer size that divides
 * that distance.
 */
const COMMON_BUFFER_SIZES = [...getPowersOfTwo(8, 16), 1000, 10_000].sort((a, b) => b - a);
const LARGE_BUFFER_SIZES = getPowersOfTwo(17, 20).reverse();
/**
 * Limits the cost of probing `LARGE_BUFFER_SIZES`. With short records, full plans already cover those sizes,
 * because a buffer refill often falls within a delimiter.
 */
const MAX_RECORDS_PER_PROBE = 16_384;
/**
 * The probed radius around a split boundary. It covers the delimiter's length, and the bytes by which a
 * reader seeks back from its split's start.
 */
const BOUNDARY_RADIUS_BYTES = 4;
/** Offsets before a record boundary, for a terminator such as an XML end tag that whitespace follows. */
const END_TAG_OFFSETS = [1, 2].map((step) => step * (2 * BOUNDARY_RADIUS_BYTES + 1));
const DELIMITER_PAIR_SEARCH_BYTES = 2 ** 18;
const MAX_RARE_PATTERN_TARGETS = 16;
/**
 * A float rounds integers above 2^24. A quotient of doubles that is cast to a float rounds to 1 above 2^25.
 */
const FLOAT_PRECISION_LIMITS = [2 ** 25, 2 ** 24];
const MAX_BOUNDARY_CANDIDATES = 24;

/** An offset that a reader should reach `distance` bytes after the start of its split. */
export interface RefillTarget {
  probeFactory: ProbeFactory;
  offset: number;
  distance: number;
}

/**
 * Returns whether some split size produces a split that starts `distance` bytes before `offset` and includes
 * `offset`.
 */
function isReachable({ probeFactory: { file, parameter }, offset, distance }: RefillTarget): boolean {
  const splitBoundary = offset - distance;
  const splitSize = findSplitSizeForBoundary(
    splitBoundary,
    file.length,
    parameter.min,
    MAX_SPLITS_BEFORE_BOUNDARY,
  );
  return (
    splitSize !== undefined &&
    (splitSize >= distance || file.length - splitBoundary <= SPLIT_SLOP * splitSize)
  );
}

const getReachableTargets = (
  probeFactory: ProbeFactory,
  offset: number,
  distances: number[],
): RefillTarget[] => distances.map((distance) => ({ probeFactory, offset, distance })).filter(isReachable);

/**
 * Returns targets for a reader whose buffer starts at its first record instead of its split's start. Finds
 * pairs of delimiters that are a buffer size plus 1 byte apart, assuming that the second byte before
 * `boundary` belongs to the delimiter.
 */
async function findDelimiterPairs(
  plannedJob: PlannedJob,
  probeFactory: ProbeFactory,
  boundary: number,
): Promise<RefillTarget[]> {
  const { path, length } = probeFactory.file;
  const [delimiterByte] = await plannedJob.inputFiles.readBytes(path, Math.max(0, boundary - 2), 1);
  const start = Math.max(0, Math.floor((length - DELIMITER_PAIR_SEARCH_BYTES) / 2));
  const bytes = await plannedJob.inputFiles.readBytes(path, start, DELIMITER_PAIR_SEARCH_BYTES);
  const offsets = new Set<number>();
  for (let index = 1; index < bytes.length; index++)
    if (bytes[index] === delimiterByte && bytes[index - 1] !== delimiterByte) offsets.add(start + index);
  return COMMON_BUFFER_SIZES.flatMap(
    (distance) =>
      offsets
        .values()
        .filter((offset) => offsets.has(offset - distance - 1))
        .map((offset) => ({ probeFactory, offset, distance }))
        .find(isReachable) ?? [],
  );
}

/**
 * Returns targets in priority order: a record boundary of `probeFactory.file` at the largest buffer size that
 * fits, record boundaries at each common buffer size, and then the first entries of `rareCandidates`.
 */
export async function findRefillTargets(
  plannedJob: PlannedJob,
  countRecords: RecordCounter,
  probeFactory: ProbeFactory,
  rareCandidates: [ProbeFactory, ProbeCandidate][],
): Promise<RefillTarget[]> {
  const { file } = probeFactory;
  const targetsByDistance = new Map<number, RefillTarget>();
  const boundaries: number[] = [];
  const largeDistances = LARGE_BUFFER_SIZES.filter(
    (size) => size / probeFactory.recordBytes <= MAX_RECORDS_PER_PROBE,
  );
  for (const distance of [...largeDistances, ...COMMON_BUFFER_SIZES]) {
    const minOffset = distance + Math.min(distance, Math.ceil(file.length / (1 + SPLIT_SLOP)));
    if (minOffset >= file.length) continue;
    const findTarget = (): RefillTarget | undefined =>
      boundaries.flatMap((boundary) => getReachableTargets(probeFactory, boundary, [distance])).at(-1);
    // A boundary that was found for a larger `distance` can be too near the end of the file for this one.
    if (!findTarget()) {
      const searchOffset = Math.max(minOffset + BOUNDARY_RADIUS_BYTES, Math.floor(file.length / 2));
      const boundary = await findRecordBoundary(countRecords, file, Math.min(file.length, searchOffset));
      if (boundary !== undefined) boundaries.push(boundary);
    }
    const target = findTarget();
    if (target) targetsByDistance.set(distance, target);
  }
  const getTargets = (distances: number[]): RefillTarget[] =>
    distances.flatMap((distance) => targetsByDistance.get(distance) ?? []);
  const powersOfTwo = COMMON_BUFFER_SIZES.filter((size) => Number.isInteger(Math.log2(size)));
  return [
    ...getTargets(largeDistances).slice(0, 1),
    ...getTargets(COMMON_BUFFER_SIZES),
    ...getTargets(powersOfTwo)
      .slice(0, 1)
      .flatMap(({ offset, distance }) =>
        END_TAG_OFFSETS.flatMap((endTagOffset) =>
          getReachableTargets(probeFactory, offset - endTagOffset, [distance]),
        ),
      ),
    ...(boundaries.length > 0 ? await findDelimiterPairs(plannedJob, probeFactory, boundaries[0]) : []),
    ...rareCandidates
      .flatMap(([candidateFactory, { offset }]) =>
        getReachableTargets(candidateFactory, offset, powersOfTwo).slice(0, 1),
      )
      .slice(0, MAX_RARE_PATTERN_TARGETS),
  ];
}

export function createRefillProbe({ probeFactory, offset, distance }: RefillTarget): BoundaryProbe {
  const splitBoundaries = createRange(
    offset - distance - BOUNDARY_RADIUS_BYTES,
    offset - distance + BOUNDARY_RADIUS_BYTES + 1,
  );
  return probeFactory.createProbe(
    splitBoundaries.filter((splitBoundary) => splitBoundary >= probeFactory.parameter.min),
    splitBoundaries[0],
    offset,
  );
}

/**
 * Returns a probe whose first split is longer than a float can represent exactly, and ends on each side of a
 * record boundary. Returns undefined if the file is too short for such a split size.
 */
export async function createLargeSplitProbe(
  countRecords: RecordCounter,
  probeFactory: ProbeFactory,
): Promise<BoundaryProbe | undefined> {
  const { file } = probeFactory;
  for (const limit of FLOAT_PRECISION_LIMITS) {
    const boundaries: number[] = [];
    // Above either limit, a float rounds both 4n - 1 and 4n to 4n.
    const isMultipleOfFour = (boundary: number): boolean => boundary % 4 === 0;
    while (boundaries.length < MAX_BOUNDARY_CANDIDATES && !boundaries.some(isMultipleOfFour)) {
      const offset = boundaries.at(-1) ?? limit + 1;
      if (offset * SPLIT_SLOP >= file.length) break;
      const boundary = await findRecordBoundary(countRecords, file, offset);
      if (boundary === undefined || boundary * SPLIT_SLOP >= file.length) break;
      boundaries.push(boundary);
    }
    const boundary =
      boundaries.find(isMultipleOfFour) ?? boundaries.find((offset) => offset % 4 === 1) ?? boundaries.at(0);
    if (boundary !== undefined) return probeFactory.createProbe([boundary, boundary - 1], 0, boundary);
  }
  return undefined;
}
