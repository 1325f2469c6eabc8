import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';
import { MAX_GLOB_ALTERNATIVES } from '../validation/limits';

/** The `*` wildcard, a literal character, or a predicate for one character. */
type GlobToken = typeof STAR | string | ((char: string) => boolean);
const STAR = Symbol('*');

function createPatternError(pattern: string, cause: string): InputError {
  return new InputError(t('{0} is not a valid file pattern: {1}', pattern, cause), {
    remedy: t(
      'To match a special character, replace it with ? or, except on Windows, escape it with a backslash.',
    ),
    hadoop: 'IOException: Illegal file pattern',
  });
}

/** Returns the glob pattern that matches only `path`. */
export function escapeGlob(path: string): string {
  return path.replace(/[\\*?[\]{}]/g, '\\$&');
}

/**
 * Returns the indexes of the opening brace, the top-level commas and the closing brace of the first `{…}`
 * group.
 */
function findFirstGroup(pattern: string): number[] | undefined {
  const delimiterIndexes: number[] = [];
  let depth = 0;
  for (let i = 0; i < pattern.length; i++) {
    const char = pattern[i];
    if (char === '\\') i++;
    else if (char === '{' && depth++ === 0) delimiterIndexes.push(i);
    else if (char === ',' && depth === 1) delimiterIndexes.push(i);
    else if (char === '}' && depth > 0 && --depth === 0) return [...delimiterIndexes, i];
  }
  if (depth > 0) throw createPatternError(pattern, t('a brace is not closed.'));
  return undefined;
}

export function expandBraces(pattern: string): string[] {
  const expandedPatterns: string[] = [];
  const pendingPatterns = [pattern];
  for (let next = pendingPatterns.pop(); next !== undefined; next = pendingPatterns.pop()) {
    const delimiterIndexes = findFirstGroup(next);
    if (!delimiterIndexes) expandedPatterns.push(next);
    for (let i = 1; delimiterIndexes && i < delimiterIndexes.length; i++) {
      pendingPatterns.push(
        next.slice(0, delimiterIndexes[0]) +
          next.slice(delimiterIndexes[i - 1] + 1, delimiterIndexes[i]) +
          next.slice(delimiterIndexes.at(-1)! + 1),
      );
    }
    if (expandedPatterns.length + pendingPatterns.length > MAX_GLOB_ALTERNATIVES) {
      throw createPatternError(
        pattern,
        t('the braces expand to more than {0} alternatives.', MAX_GLOB_ALTERNATIVES),
      );
    }
  }
  return expandedPatterns;
}

function compileCharacterClass(pattern: string, body: string): (char: string) => boolean {
  const isNegated = /^[!^]/.test(body);
  const members = [...body.slice(Number(isNegated)).matchAll(/\\?(.)(?:-\\?(.))?/gsu)];
  const ranges = members.map(([, low, high = low]) => [low.codePointAt(0)!, high.codePointAt(0)!]);
  if (ranges.length === 0 || ranges.some(([low, high]) => low > high))
    throw createPatternError(pattern, t('a character class is empty or has a reversed range.'));
  return (char) =>
    isNegated !== ranges.some(([low, high]) => low <= char.codePointAt(0)! && char.codePointAt(0)! <= high);
}

/** One component of a pattern whose braces have been expanded. */
export class GlobPattern {
  private readonly tokens: GlobToken[];
  /** The only matching name, if the pattern has no wildcard. */
  readonly literal?: string;
  /** The literal prefix of every matching name. */
  readonly prefix: string;

  constructor(pattern: string) {
    this.tokens = Array.from(
      pattern.matchAll(/\\(.)|\[((?:\\.|[^\\\]])*)\]|./gsu),
      ([token, escapedChar, body]): GlobToken => {
        if (token === '[') throw createPatternError(pattern, t('a bracket is not closed.'));
        if (token === '\\')
          throw createPatternError(pattern, t('the pattern ends with an unescaped backslash.'));
        if (body !== undefined) return compileCharacterClass(pattern, body);
        if (token === '*') return STAR;
        return token === '?' ? (): boolean => true : (escapedChar ?? token);
      },
    );
    const wildcardIndex = this.tokens.findIndex((token) => typeof token !== 'string');
    this.prefix = (this.tokens.slice(0, wildcardIndex < 0 ? undefined : wildcardIndex) as string[]).join('');
    if (wildcardIndex < 0) this.literal = this.prefix;
  }

  /**
   * Returns whether `name` matches. Backtracks only to the last `*`, which avoids the exponential time that a
   * RegExp could take.
   */
  matches(name: string): boolean {
    const chars = [...name];
    let tokenIndex = 0;
    let starIndex = -1;
    let retryIndex = 0;
    for (let charIndex = 0; charIndex < chars.length;) {
      const token = this.tokens.at(tokenIndex);
      if (token === STAR) [starIndex, retryIndex] = [tokenIndex++, charIndex];
      else if (typeof token === 'function' ? token(chars[charIndex]) : token === chars[charIndex])
        [tokenIndex, charIndex] = [tokenIndex + 1, charIndex + 1];
      else if (starIndex < 0) return false;
      else [tokenIndex, charIndex] = [starIndex + 1, ++retryIndex];
    }
    return this.tokens.slice(tokenIndex).every((token) => token === STAR);
  }
}
