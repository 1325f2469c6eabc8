// Caches the pending and recently read pages of remote files. A page is one response, of any length. Pages
// that were read outlive a plan, so changing an option does not download these pages again.
import { LRUCache } from 'lru-cache';
import { reserveDownload } from './download-budget';
import type { RemoteByteRange, RemoteEndpoint, RemoteStatus } from './store';
import type { PendingStoreCall } from './store-client';

/** The default request size, used when the length of the read is unknown. */
export const PAGE_BYTES = 256 * 1024;
const CACHE_BYTES = 16 * 2 ** 20;
/**
 * The approximate overhead of an entry in addition to its bytes and key, which bounds the number of tiny
 * files in the cache.
 */
const ENTRY_OVERHEAD_BYTES = 512;

/** The pages of each file, which do not overlap. */
const pagesByFile = new Map<string, Set<RemoteFilePage>>();
/** The pages that have been released, and can be evicted. */
let releasedPages: LRUCache<RemoteFilePage, RemoteFilePage> | undefined;
let viewCount = 0;

/** A byte range of a remote file. The page is pinned from its creation until `release()` is called. */
export class RemoteFilePage {
  private bytes?: Uint8Array;
  private isPinned = true;

  constructor(
    private readonly fileKey: string,
    readonly start: number,
    readonly end: number,
    private pendingRead: PendingStoreCall<Uint8Array> | undefined,
  ) {
    pagesByFile.set(fileKey, (pagesByFile.get(fileKey) ?? new Set<RemoteFilePage>()).add(this));
  }

  /**
   * Returns the page's bytes, blocking until they arrive. A page that fails is evicted, so the next read
   * requests it again.
   */
  read(): Uint8Array {
    if (!this.isPinned) releasedPages?.get(this);
    try {
      this.bytes ??= this.pendingRead!.wait();
      return this.bytes;
    } catch (error) {
      this.evict();
      throw error;
    } finally {
      this.pendingRead = undefined;
    }
  }

  release(): void {
    this.isPinned = false;
    if (!this.bytes) return this.evict();
    releasedPages ??= new LRUCache({ maxSize: CACHE_BYTES, dispose: (page) => page.evict() });
    releasedPages.set(this, this, { size: this.bytes.length + this.fileKey.length + ENTRY_OVERHEAD_BYTES });
  }

  private evict(): void {
    this.pendingRead?.discard();
    const pages = pagesByFile.get(this.fileKey);
    if (pages?.delete(this) && pages.size === 0) pagesByFile.delete(this.fileKey);
  }
}

/** One version of a file. */
export class RemoteFile {
  constructor(
    readonly key: string,
    readonly length: number,
    private readonly blockSize: number,
    private readonly startRead: (range: RemoteByteRange) => PendingStoreCall<Uint8Array>,
  ) {}

  findPage(position: number): RemoteFilePage | undefined {
    for (const page of pagesByFile.get(this.key) ?? [])
      if (page.start <= position && position < page.end) return page;
    return undefined;
  }

  /**
   * Requests the uncached range around `position`, bounded by `from` and `to`. `position` must not be in an
   * existing page.
   */
  requestPage(position: number, from: number, to: number): RemoteFilePage {
    // A request ends at its block boundary. Otherwise the DataNode would fetch the next block from another
    // DataNode, and stall while it retried a failed DataNode.
    const blockEnd = (Math.floor(position / this.blockSize) + 1) * this.blockSize;
    let start = Math.max(0, from);
    let end = Math.min(to, this.length, this.blockSize < PAGE_BYTES ? position + PAGE_BYTES : blockEnd);
    if (this.blockSize >= PAGE_BYTES && blockEnd < Infinity)
      start = Math.max(start, blockEnd - this.blockSize);
    for (const page of pagesByFile.get(this.key) ?? []) {
      if (page.start > position) end = Math.min(end, page.start);
      else start = Math.max(start, page.end);
    }
    reserveDownload(end - start);
    return new RemoteFilePage(this.key, start, end, this.startRead({ offset: start, length: end - start }));
  }
}

/** One plan's view of the cache, which includes only pages from the same server and credentials. */
export class PageCacheView {
  /** A unique id that is used in cache keys when a file has no version. */
  private readonly id = viewCount++;

  constructor(private readonly endpoint: RemoteEndpoint) {}

  /**
   * `status` must come from the current plan, because it is the only indication that the file has changed.
   */
  getCacheKey(path: string, { length, version }: RemoteStatus): string {
    const { server, identity } = this.endpoint;
    return JSON.stringify([server, identity, path, length, version ?? this.id]);
  }
}

/**
 * Called on refresh, because a file's status reflects neither permission changes nor every content change.
 */
export function clearPageCache(): void {
  releasedPages?.clear();
  pagesByFile.clear();
}
