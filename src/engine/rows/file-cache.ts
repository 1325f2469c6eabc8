import { LRUCache } from 'lru-cache';
import type { FileSystem } from '../fs/file-system';

const MAX_CACHE_BYTES = 48 * 2 ** 20;

const cacheByFileSystem = new WeakMap<FileSystem, LRUCache<string, object>>();

/**
 * Caches data that every reader of one file would otherwise recompute, such as the footer or a dictionary.
 * The cache has the lifetime of the job's file system.
 */
export class FileCache {
  private readonly cache: LRUCache<string, object>;

  constructor(
    fileSystem: FileSystem,
    private readonly fileKey: string,
  ) {
    this.cache = cacheByFileSystem.get(fileSystem) ?? new LRUCache({ maxSize: MAX_CACHE_BYTES });
    cacheByFileSystem.set(fileSystem, this.cache);
  }

  /**
   * Returns the cached value for `name`, calling `computeValue` on a miss. `estimateBytes` returns the
   * approximate memory usage of a value.
   */
  getOrCompute<T extends object>(
    name: string,
    computeValue: () => T,
    estimateBytes: (value: T) => number,
  ): T {
    const key = `${name} ${this.fileKey}`;
    const cachedValue = this.cache.get(key) as T | undefined;
    if (cachedValue) return cachedValue;
    const computedValue = computeValue();
    this.cache.set(key, computedValue, {
      size: Math.min(MAX_CACHE_BYTES / 2, 256 + Math.ceil(estimateBytes(computedValue))),
    });
    return computedValue;
  }
}
