// An index of the listed keys of a bucket. One page of keys resolves every directory that the page spans.
import {
  DIRECTORY_MARKER_SUFFIX,
  type KeysPage,
  type RemoteListingEntry,
  EMPTY_DIRECTORY_NAME,
} from './store';

/** A key's UTF-8 bytes, one byte per character, so that `<` matches the server's sort order. */
type KeyBytes = string;

/** Appended to a prefix to form an upper bound for every key with that prefix. */
const UPPER_BOUND_SUFFIX: KeyBytes = '\xff';
const MAX_CODE_POINT = '\u{10ffff}';
/** A page that resolves fewer directories than this is no more efficient than one request per directory. */
const MIN_RESOLVED_DIRECTORIES = 4;
const MAX_INEFFICIENT_PAGES = 2;

const isAscii = (text: string): boolean => !/[^\0-\x7f]/.test(text);
const toBytes = (key: string): KeyBytes => (isAscii(key) ? key : Buffer.from(key).toString('latin1'));
const toText = (key: KeyBytes): string => (isAscii(key) ? key : Buffer.from(key, 'latin1').toString());

/** All keys from `from` (inclusive) to `to` (exclusive). */
interface KeyRange {
  from: KeyBytes;
  to: KeyBytes;
  keys: KeyBytes[];
  entries: RemoteListingEntry[];
}

/**
 * Returns the index of the first item that satisfies `isMatch`, by binary search. All later items must also
 * satisfy `isMatch`.
 */
function findFirstMatchingIndex<Item>(items: Item[], isMatch: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isMatch(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

function createParentStatus({ blockSize }: RemoteListingEntry, name: string): RemoteListingEntry {
  return { name, isDirectory: true, length: 0, blockSize };
}

function getCommonPrefix(first: string, last: string): string {
  const [firstCharacters, lastCharacters] = [[...first], [...last]];
  const length = firstCharacters.findIndex((character, index) => character !== lastCharacters[index]);
  return length < 0 ? first : firstCharacters.slice(0, length).join('');
}

/** Returns a `start-after` key that sorts just before `position`. */
function getPrecedingKey(position: KeyBytes): string {
  if (position.endsWith('\0')) return toText(position.slice(0, -1));
  if (position.endsWith(UPPER_BOUND_SUFFIX)) return toText(position.slice(0, -1)) + MAX_CODE_POINT;
  const characters = [...toText(position)];
  const codePoint = characters.pop()!.codePointAt(0)!;
  // Some servers reject an empty path component or a control character.
  const precedingCharacter = String.fromCodePoint(codePoint - 1).replace('/', '.');
  return (
    characters.join('') +
    (/[\p{Cc}\p{Cs}]/u.test(precedingCharacter) ? '' : precedingCharacter + MAX_CODE_POINT)
  );
}

/** Controls a recursive scan below a set of prefixes. */
export interface TreeScanOptions {
  /** Returns whether the entry `name` and all its descendants are skipped. */
  isHidden(name: string): boolean;
  /** Called with the number of files found so far. May throw to abort the scan. */
  onFiles(count: number): void;
}

/** All keys and prefixes are relative to the bucket's root. */
export class KeyIndex {
  /** Sorted and non-overlapping. */
  private readonly indexedRanges: KeyRange[] = [];
  /** The maximum number of keys that the server returns in a page. */
  private pageSize?: number;
  /** Set when a listing fails, a page is invalid, or `remainingCapacity` is exhausted. */
  private hasStopped = false;

  /**
   * `listKeys` returns undefined if the server rejects the listing. `remainingCapacity` is the maximum number
   * of keys to index.
   */
  constructor(
    private readonly listKeys: (prefix: string, after: string) => KeysPage | undefined,
    private remainingCapacity: number,
  ) {}

  isIndexed(prefix: string): boolean {
    return this.visitChildren(toBytes(prefix)) === undefined;
  }

  /**
   * Returns the entries that a delimited listing of `prefix` would return, with their base names, or
   * undefined if the prefix is not fully indexed.
   */
  listChildren(prefix: string): RemoteListingEntry[] | undefined {
    const children: RemoteListingEntry[] = [];
    const nameStart = prefix.lastIndexOf('/') + 1;
    const gap = this.visitChildren(toBytes(prefix), (entry) => {
      const slashIndex = entry.name.indexOf('/', nameStart);
      const name = entry.name.slice(nameStart, slashIndex < 0 ? undefined : slashIndex);
      children.push(
        slashIndex < 0 ? { ...entry, name } : createParentStatus(entry, name || EMPTY_DIRECTORY_NAME),
      );
    });
    if (gap !== undefined) return undefined;
    // S3A returns each page's objects before its directories. The entries that S3A omits still count toward
    // the page size.
    const orderedGroups: RemoteListingEntry[][] = [];
    const pageSize = this.pageSize ?? children.length;
    for (let index = 0; index < children.length; index += pageSize) {
      const page = children.slice(index, index + pageSize).filter(({ name }) => name !== '');
      orderedGroups.push(
        page.filter(({ isDirectory, name }) => !isDirectory && !name.endsWith(DIRECTORY_MARKER_SUFFIX)),
        page.filter(({ isDirectory }) => isDirectory),
      );
    }
    return orderedGroups.flat();
  }

  /**
   * An object takes precedence over a directory with the same name. Returns null if `key` does not exist, and
   * undefined if it is not indexed.
   */
  getStatus(key: string): RemoteListingEntry | null | undefined {
    const bytes = toBytes(key);
    const object = this.findFirstKey(bytes, `${bytes}\0`);
    if (object !== undefined) return typeof object === 'string' ? undefined : object.entry;
    const firstDescendant = this.findFirstKey(`${bytes}/`, `${bytes}/${UPPER_BOUND_SUFFIX}`);
    if (firstDescendant === undefined) return null;
    return typeof firstDescendant === 'string' ? undefined : createParentStatus(firstDescendant.entry, key);
  }

  /**
   * Indexes the children of `prefixes`, as long as the scan needs fewer requests than listing each prefix.
   */
  indexChildKeys(prefixes: string[]): void {
    const { targets, scope } = this.prepareScan(prefixes);
    let [inefficientPageCount, resolvedCount] = [0, Infinity];
    let lastKey: KeyBytes | undefined;
    for (const target of targets) {
      for (
        let gap = this.visitChildren(target);
        gap !== undefined;
        gap = this.visitChildren(target, undefined, gap)
      ) {
        const endedOnChild = lastKey?.startsWith(target) && !lastKey.includes('/', target.length);
        inefficientPageCount =
          endedOnChild || resolvedCount >= MIN_RESOLVED_DIRECTORIES ? 0 : inefficientPageCount + 1;
        if (inefficientPageCount === MAX_INEFFICIENT_PAGES) return;
        const page = this.fetchRange(scope, gap);
        if (!page) return;
        [lastKey, resolvedCount] = [page.keys.at(-1), 0];
      }
      resolvedCount++;
    }
  }

  /** Indexes all keys below `prefixes`. */
  indexDescendantKeys(prefixes: string[], options: TreeScanOptions): void {
    const { targets, scope } = this.prepareScan(prefixes);
    let fileCount = 0;
    for (const target of targets) {
      for (let position = target; ;) {
        const next = this.findFirstKey(position, target + UPPER_BOUND_SUFFIX);
        if (next === undefined) break;
        if (typeof next === 'string') {
          options.onFiles(fileCount);
          if (!this.fetchRange(scope, next)) return;
          position = next;
          continue;
        }
        const names = next.key.slice(target.length).split('/');
        const hiddenIndex = names.findIndex((name) => name === '' || options.isHidden(toText(name)));
        if (hiddenIndex < 0 && !next.key.endsWith(DIRECTORY_MARKER_SUFFIX)) fileCount++;
        const isInHiddenDirectory = hiddenIndex >= 0 && hiddenIndex < names.length - 1;
        position = isInHiddenDirectory
          ? `${target}${names.slice(0, hiddenIndex + 1).join('/')}/${UPPER_BOUND_SUFFIX}`
          : `${next.key}\0`;
      }
    }
  }

  private prepareScan(prefixes: string[]): { targets: KeyBytes[]; scope: string } {
    const targets = prefixes.map(toBytes).sort();
    return { targets, scope: getCommonPrefix(toText(targets[0] ?? ''), toText(targets.at(-1) ?? '')) };
  }

  /**
   * Returns the first key from `from` to `to` (exclusive), or the position of an unindexed gap that precedes
   * that key. Returns undefined if the range has no key.
   */
  private findFirstKey(
    from: KeyBytes,
    to: KeyBytes,
  ): { key: KeyBytes; entry: RemoteListingEntry } | KeyBytes | undefined {
    for (let position = from; position < to;) {
      const range = this.indexedRanges.at(
        findFirstMatchingIndex(this.indexedRanges, (candidate) => candidate.to > position),
      );
      if (!range || range.from > position) return position;
      const index = findFirstMatchingIndex(range.keys, (key) => key >= position);
      const key = range.keys.at(index);
      if (key !== undefined) return key < to ? { key, entry: range.entries[index] } : undefined;
      position = range.to;
    }
    return undefined;
  }

  /**
   * Visits the objects of `prefix`, and the first key of each subdirectory. Returns the position of the first
   * unindexed gap, if any.
   */
  private visitChildren(
    prefix: KeyBytes,
    visitEntry?: (entry: RemoteListingEntry) => void,
    from = prefix,
  ): KeyBytes | undefined {
    for (let position = from; ;) {
      const next = this.findFirstKey(position, prefix + UPPER_BOUND_SUFFIX);
      if (typeof next !== 'object') return next;
      visitEntry?.(next.entry);
      const slashIndex = next.key.indexOf('/', prefix.length);
      position = slashIndex < 0 ? `${next.key}\0` : next.key.slice(0, slashIndex + 1) + UPPER_BOUND_SUFFIX;
    }
  }

  /** Lists keys to index the gap at `position`, or at least its start. `position` must begin with `scope`. */
  private fetchRange(scope: string, position: KeyBytes): KeyRange | undefined {
    const scopeBytes = toBytes(scope);
    let after = position === scopeBytes ? '' : getPrecedingKey(position);
    while (!this.hasStopped) {
      const page = this.listKeys(scope, after);
      const pageKeys = page?.entries.map(({ name }) => toBytes(name)) ?? [];
      const lowerBound = toBytes(after);
      const isInOrder = pageKeys.every(
        (key, index) => key.startsWith(scopeBytes) && key > (pageKeys[index - 1] ?? lowerBound),
      );
      this.remainingCapacity -= pageKeys.length;
      this.hasStopped =
        !page || !isInOrder || (page.hasMore && pageKeys.length === 0) || this.remainingCapacity < 0;
      if (!page || this.hasStopped) break;
      if (page.hasMore) this.pageSize = Math.max(this.pageSize ?? 0, pageKeys.length);
      const end = page.hasMore ? `${pageKeys.at(-1)}\0` : scopeBytes + UPPER_BOUND_SUFFIX;
      if (end > position)
        return this.addRange({ from: position, to: end, keys: pageKeys, entries: page.entries });
      after = page.entries.at(-1)!.name;
    }
    return undefined;
  }

  /** Inserts a range, truncated so that it does not overlap an existing range. */
  private addRange({ from, to: end, keys, entries }: KeyRange): KeyRange {
    const index = findFirstMatchingIndex(this.indexedRanges, (range) => range.to > from);
    const nextRangeStart = this.indexedRanges.at(index)?.from ?? end;
    const to = nextRangeStart < end ? nextRangeStart : end;
    const [startIndex, endIndex] = [from, to].map((position) =>
      findFirstMatchingIndex(keys, (key) => key >= position),
    );
    const range = {
      from,
      to,
      keys: keys.slice(startIndex, endIndex),
      entries: entries.slice(startIndex, endIndex),
    };
    this.indexedRanges.splice(index, 0, range);
    return range;
  }
}
