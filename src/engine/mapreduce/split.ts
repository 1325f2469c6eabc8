import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';
import type { Path } from '../fs/path';

export abstract class InputSplit {
  abstract getLength(): number;
  abstract getLocations(): string[];
}

export class FileSplit extends InputSplit {
  readonly #path: Path;
  readonly #start: number;
  readonly #length: number;
  readonly #hosts: string[];

  constructor(
    path: Path,
    start: number,
    length: number,
    hosts: string[] = [],
    readonly inMemoryHosts: string[] = [],
  ) {
    super();
    this.#path = path;
    this.#start = start;
    this.#length = length;
    this.#hosts = hosts;
  }

  getPath(): Path {
    return this.#path;
  }

  getStart(): number {
    return this.#start;
  }

  getLength(): number {
    return this.#length;
  }

  getLocations(): string[] {
    return this.#hosts;
  }

  override toString(): string {
    return `${this.#path.toString()}:${this.#start}+${this.#length}`;
  }
}

/** A byte range of a split that one worker reads. Most readers treat a sub-split as an ordinary split. */
export class FileSubSplit extends FileSplit {
  constructor(
    readonly parentSplit: FileSplit,
    start: number,
    length: number,
  ) {
    super(parentSplit.getPath(), start, length);
  }
}

export class CombineFileSplit extends InputSplit {
  readonly #hosts: string[];

  constructor(
    readonly parts: FileSplit[],
    hosts: string[] = [],
  ) {
    super();
    this.#hosts = hosts;
  }

  getLength(): number {
    return this.parts.reduce((sum, part) => sum + part.getLength(), 0);
  }

  getLocations(): string[] {
    return this.#hosts;
  }
}

/**
 * A list that can create its splits on demand, because a plan can have millions of splits. An array also
 * satisfies this interface.
 */
export interface SplitList {
  readonly length: number;
  at(index: number): InputSplit | undefined;
}

export function checkSplitCount(count: number, limit: number, key: string): void {
  if (count <= limit) return;
  throw new InputError(t('The configuration produces more than {0} splits.', limit.toLocaleString('en')), {
    key,
    remedy: t('Increase {0}.', key),
  });
}

/**
 * Returns the index of the last of `count` ascending values that is at most `target`, or 0 if there is none.
 */
export function findLastAtOrBefore(
  count: number,
  getValue: (index: number) => number,
  target: number,
): number {
  let low = 0;
  for (let high = count - 1; low < high;) {
    const middle = Math.ceil((low + high) / 2);
    if (getValue(middle) <= target) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** The concatenated split lists of several files. */
export class ConcatenatedSplitList implements SplitList {
  length = 0;
  private readonly lists: SplitList[] = [];
  private readonly startIndexes: number[] = [];

  add(list: SplitList): void {
    if (list.length === 0) return;
    this.lists.push(list);
    this.startIndexes.push(this.length);
    this.length += list.length;
  }

  at(index: number): InputSplit | undefined {
    const listIndex = findLastAtOrBefore(this.startIndexes.length, (i) => this.startIndexes[i], index);
    return this.lists[listIndex].at(index - this.startIndexes[listIndex]);
  }
}
