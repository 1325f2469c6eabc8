/** Matches the root of a path, which `..` cannot remove: `scheme://authority/`, `//server/`, `C:/` or `/`. */
const ROOT_PATTERN = /^(?:[a-z][a-z\d+.-]+:\/\/[^/]*\/?|\/\/[^/]+\/|[a-z]:\/|\/)/i;

export function getPathRoot(path: string): string {
  return ROOT_PATTERN.exec(path)?.[0] ?? '';
}

/** An absolute path with forward slashes. Local paths have no scheme. */
export class Path {
  readonly #text: string;

  constructor(path: string | Path, child?: string) {
    const text = path.toString();
    this.#text = child === undefined ? text : `${text}${text.endsWith('/') ? '' : '/'}${child}`;
  }

  getName(): string {
    return this.#text.slice(this.#text.lastIndexOf('/') + 1);
  }

  getParent(): Path | undefined {
    const root = getPathRoot(this.#text);
    return this.#text === root
      ? undefined
      : new Path(this.#text.slice(0, Math.max(root.length, this.#text.lastIndexOf('/'))));
  }

  /** `conf` is the job's Configuration. */
  getFileSystem<Files>(conf: { getFileSystem(path: Path): Files }): Files {
    return conf.getFileSystem(this);
  }

  toString(): string {
    return this.#text;
  }
}

/**
 * Matches the characters that a URI percent-encodes. Hadoop compares paths as URIs, so these characters sort
 * by their encoded form.
 */
const URI_ENCODED_CHAR_PATTERN = /[\p{Cc}\p{Z}"#%<>?[\\\]^`{|}]/gu;

export function sortByPath<T extends { getPath(): Path }>(entries: readonly T[]): T[] {
  return entries
    .map((entry) => ({
      entry,
      uri: entry.getPath().toString().replace(URI_ENCODED_CHAR_PATTERN, encodeURIComponent),
    }))
    .sort((a, b) => (a.uri < b.uri ? -1 : Number(a.uri > b.uri)))
    .map(({ entry }) => entry);
}

/** Returns the lower-case scheme of a remote path, or undefined for a local path. */
export function getScheme(path: string): string | undefined {
  return path.startsWith('/') ? undefined : /^([a-z][a-z\d+.-]+):\/\//i.exec(path)?.[1].toLowerCase();
}
