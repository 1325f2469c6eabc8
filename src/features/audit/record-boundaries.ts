// Locates record boundaries by varying the end of a synthetic split, so that no delimiter has to be known.
import type { InputFile, SplitPart } from '../../common/data/splits';

const INITIAL_SEARCH_BYTES = 64;
const MAX_SEARCH_BYTES = 4 * 2 ** 20;

/** Returns the record count of `split`, or undefined if the reader fails or the budget is exhausted. */
export type RecordCounter = (split: SplitPart) => Promise<number | undefined>;

/**
 * Returns the lowest offset in (`low`, `high`] that satisfies `predicate`, by binary search. `high` must
 * satisfy `predicate`.
 */
export async function findLowestOffset(
  low: number,
  high: number,
  predicate: (offset: number) => Promise<boolean>,
): Promise<number> {
  let [lowerBound, upperBound] = [low, high];
  while (upperBound - lowerBound > 1) {
    const middle = Math.floor((lowerBound + upperBound) / 2);
    if (await predicate(middle)) upperBound = middle;
    else lowerBound = middle;
  }
  return upperBound;
}

/**
 * Returns the lowest split end above `offset` at which the reader returns one more record. For most readers
 * the result is the record's start offset, or that offset plus 1.
 */
export async function findRecordBoundary(
  countRecords: RecordCounter,
  { path, length }: InputFile,
  offset: number,
): Promise<number | undefined> {
  const start = Math.max(0, offset - INITIAL_SEARCH_BYTES);
  const countRecordsUpTo = (end: number): Promise<number | undefined> =>
    countRecords({ path, start, length: end - start });
  const initialCount = await countRecordsUpTo(offset);
  if (initialCount === undefined) return undefined;
  let isAborted = false;
  const hasMoreRecords = async (end: number): Promise<boolean> => {
    const count = isAborted ? undefined : await countRecordsUpTo(end);
    isAborted = count === undefined;
    return count === undefined || count > initialCount;
  };
  for (
    let low = offset, width = INITIAL_SEARCH_BYTES;
    low < length && width <= MAX_SEARCH_BYTES;
    width *= 4
  ) {
    const high = Math.min(length, offset + width);
    if (await hasMoreRecords(high)) {
      const boundary = await findLowestOffset(low, high, hasMoreRecords);
      return isAborted ? undefined : boundary;
    }
    low = high;
  }
  return undefined;
}
