import { type BlockLocation, DEFAULT_RACK } from '../fs/file-system';
import type { Path } from '../fs/path';
import { CombineFileSplit, FileSplit } from '../mapreduce/split';
import { sortInHashMapOrder, hashString } from '../writables/java-hash';

export interface CombineChunk {
  part: FileSplit;
  racks: string[];
  isAssigned: boolean;
}

export interface CombineSizes {
  maxSize: number;
  minSizeNode: number;
  minSizeRack: number;
}

/**
 * Splits `block` into chunks of at most `maxSize` bytes. The last two chunks have equal sizes, so that
 * neither is very small.
 */
export function* splitBlock(path: Path, block: BlockLocation, maxSize: number): Generator<CombineChunk> {
  let { offset, length: remainingBytes } = block;
  do {
    const length =
      maxSize === 0 || remainingBytes <= maxSize
        ? remainingBytes
        : Math.min(maxSize, Math.floor(remainingBytes / 2));
    yield { part: new FileSplit(path, offset, length, block.hosts), racks: block.racks, isAssigned: false };
    offset += length;
    remainingBytes -= length;
  } while (remainingBytes > 0);
}

/**
 * The chunks on one node or rack. A chunk can belong to several groups, and is assigned by the first
 * `takeChunks()` call that reaches the chunk.
 */
class LocalityGroup {
  private nextIndex = 0;
  splitCount = 0;

  constructor(
    readonly name: string,
    readonly chunks: CombineChunk[] = [],
  ) {}

  /** Takes unassigned chunks until their total size reaches `maxSize` or none remain. */
  takeChunks(maxSize: number): { chunks: CombineChunk[]; size: number; isFull: boolean } {
    const chunks: CombineChunk[] = [];
    let size = 0;
    while (this.nextIndex < this.chunks.length) {
      const chunk = this.chunks[this.nextIndex++];
      if (chunk.isAssigned) continue;
      chunk.isAssigned = true;
      chunks.push(chunk);
      size += chunk.part.getLength();
      if (maxSize !== 0 && size >= maxSize) return { chunks, size, isFull: true };
    }
    return { chunks, size, isFull: false };
  }
}

const sortInHashOrder = (names: Iterable<string>): string[] =>
  sortInHashMapOrder([...new Set(names)], hashString).entries;

/**
 * Visits the locality groups repeatedly in Hadoop's order. A group is removed when `visitGroup` returns false
 * for that group.
 */
function visitLocalityGroups(
  chunks: CombineChunk[],
  getGroupNames: (chunk: CombineChunk) => string[],
  visitGroup: (group: LocalityGroup) => boolean,
): void {
  const groupsByName = new Map(
    sortInHashOrder(chunks.flatMap(getGroupNames)).map((name) => [name, new LocalityGroup(name)]),
  );
  for (const chunk of chunks)
    for (const name of getGroupNames(chunk)) groupsByName.get(name)!.chunks.push(chunk);
  for (let groups = [...groupsByName.values()]; groups.length > 0;) groups = groups.filter(visitGroup);
}

/** Combines chunks into splits by node, then by rack, and then combines the remaining chunks. */
export function combineChunks(
  chunks: CombineChunk[],
  { maxSize, minSizeNode, minSizeRack }: CombineSizes,
): CombineFileSplit[] {
  const splits: CombineFileSplit[] = [];
  const addSplit = (members: CombineChunk[], hosts: string[]): void =>
    void splits.push(
      new CombineFileSplit(
        members.map(({ part }) => part),
        hosts,
      ),
    );

  const rackHosts = new Map<string, Set<string>>();
  for (const { part, racks } of chunks) {
    racks.forEach((rack, i) => {
      if (rack !== DEFAULT_RACK)
        rackHosts.set(rack, (rackHosts.get(rack) ?? new Set<string>()).add(part.getLocations()[i]));
    });
  }
  const getRackHosts = (racks: string[]): string[] =>
    sortInHashOrder(sortInHashOrder(racks).flatMap((rack) => sortInHashOrder(rackHosts.get(rack) ?? [])));

  visitLocalityGroups(
    chunks,
    ({ part }) => part.getLocations(),
    (node) => {
      const { chunks: members, size, isFull } = node.takeChunks(maxSize);
      if (
        isFull ||
        (members.length > 0 && minSizeNode !== 0 && size >= minSizeNode && node.splitCount === 0)
      ) {
        addSplit(members, [node.name]);
        node.splitCount++;
      } else {
        for (const chunk of members) chunk.isAssigned = false;
      }
      return isFull;
    },
  );

  const overflow = new LocalityGroup('');
  visitLocalityGroups(
    chunks,
    ({ racks }) => (racks.length > 0 ? racks : [DEFAULT_RACK]),
    (rack) => {
      const { chunks: members, size, isFull } = rack.takeChunks(maxSize);
      if (isFull || (members.length > 0 && minSizeRack !== 0 && size >= minSizeRack))
        addSplit(members, getRackHosts([rack.name]));
      else for (const chunk of members) overflow.chunks.push({ ...chunk, isAssigned: false });
      return isFull;
    },
  );

  for (
    let batch = overflow.takeChunks(maxSize);
    batch.chunks.length > 0;
    batch = overflow.takeChunks(maxSize)
  ) {
    addSplit(batch.chunks, getRackHosts(batch.chunks.flatMap(({ racks }) => racks)));
  }
  return splits;
}
