// Minimizes and anonymizes an input string while its `ReductionPredicate` returns true.

export type ReductionPredicate = (text: string) => Promise<boolean>;

/**
 * The maximum number of consecutive segments that the sliding window pass removes at once. A multi-line
 * record can only be removed as a unit, and may start at any segment.
 */
const MAX_RECORD_SEGMENTS = 24;

/**
 * Removes runs of `segments` while `isAcceptable` remains true, halving the run length in each pass. If
 * `useSlidingWindow`, then also tries short runs of every length at every index. Returns the remaining text.
 */
export async function minimizeSegments(
  segments: string[],
  isAcceptable: ReductionPredicate,
  useSlidingWindow: boolean,
): Promise<string> {
  let remainingSegments = segments;
  const removeRuns = async (runLength: number, step: number): Promise<void> => {
    for (let index = 0; index < remainingSegments.length;) {
      const candidate = remainingSegments.toSpliced(index, runLength);
      if (candidate.length > 0 && (await isAcceptable(candidate.join('')))) remainingSegments = candidate;
      else index += step;
    }
  };
  for (
    let runLength = Math.ceil(remainingSegments.length / 2);
    runLength > 1;
    runLength = Math.ceil(runLength / 2)
  )
    await removeRuns(runLength, runLength);
  await removeRuns(1, 1);
  for (
    let runLength = 2;
    useSlidingWindow && runLength <= Math.min(MAX_RECORD_SEGMENTS, remainingSegments.length - 1);
    runLength++
  )
    await removeRuns(runLength, 1);
  return remainingSegments.join('');
}

/**
 * Replaces each word and number with a neutral token while `isAcceptable` remains true, so that the result
 * can be shared.
 */
export async function anonymizeText(text: string, isAcceptable: ReductionPredicate): Promise<string> {
  const WORD_PATTERN = /[a-z]+|\d+|[^\0-\x7f]+/gi;
  let result = text;
  for (const [index, word] of [...new Set(text.match(WORD_PATTERN))].entries()) {
    const letter = /^[a-z]/i.test(word) ? 'a' : 'é';
    const filler = /^\d/.test(word) ? '1' : letter;
    // A distinct replacement is tried last, for names that must remain different.
    const distinctReplacements = filler === 'a' ? [`a${String.fromCharCode(97 + (index % 26))}`] : [];
    for (const replacement of new Set([filler, filler.repeat(word.length), ...distinctReplacements])) {
      const candidate = result.replace(WORD_PATTERN, (match) => (match === word ? replacement : match));
      if (candidate === result) break;
      if (await isAcceptable(candidate)) result = candidate;
    }
  }
  // Collapse each anonymized sentence or list to its first token.
  const collapsedText = result.replace(/\b([a1])(?:[ ,]+[a1]\b)+[.,]?/g, '$1');
  return collapsedText !== result && (await isAcceptable(collapsedText)) ? collapsedText : result;
}
