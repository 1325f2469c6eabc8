export function hashBytes(bytes: Uint8Array): number {
  return bytes.reduce((hash, byte) => (Math.imul(hash, 31) + ((byte << 24) >> 24)) | 0, 1);
}

export function hashString(text: string): number {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) | 0;
  return hash;
}

export const INITIAL_HASH_MAP_CAPACITY = 16;
/** A HashMap below this capacity also grows when a bucket exceeds `TREEIFY_THRESHOLD` entries. */
const MIN_TREEIFY_CAPACITY = 64;
const TREEIFY_THRESHOLD = 8;

/**
 * Returns the distinct `entries` in the iteration order of a Java HashMap with the initial `capacity`, and
 * the map's final capacity.
 */
export function sortInHashMapOrder<T>(
  entries: T[],
  getHashCode: (entry: T) => number,
  capacity: number = INITIAL_HASH_MAP_CAPACITY,
): { entries: T[]; capacity: number } {
  const spreadHashes = entries.map(getHashCode).map((hash) => hash ^ (hash >>> 16));
  const getBucketIndex = (index: number): number => spreadHashes[index] & (capacity - 1);
  for (let addedCount = 0; addedCount < spreadHashes.length; addedCount++) {
    if (
      capacity < MIN_TREEIFY_CAPACITY &&
      addedCount >= TREEIFY_THRESHOLD &&
      spreadHashes.filter((_, i) => i < addedCount && getBucketIndex(i) === getBucketIndex(addedCount))
        .length >= TREEIFY_THRESHOLD
    )
      capacity *= 2;
    if (addedCount + 1 > 0.75 * capacity) capacity *= 2;
  }
  const order = entries.map((_, index) => index).sort((a, b) => getBucketIndex(a) - getBucketIndex(b));
  return { entries: order.map((index) => entries[index]), capacity };
}
