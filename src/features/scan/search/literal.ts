// Extracts the bytes that every match of a search must contain, so that most records can be skipped without
// being decoded.
import type * as Regexpp from '@eslint-community/regexpp';
import type { AST } from '@eslint-community/regexpp';
import { type SearchLiteral, MAX_LITERAL_BYTES } from '../../../common/data/search';

/**
 * Separates runs of characters that must be adjacent in a match. A U+FFFD in the pattern itself is also
 * unusable as a literal.
 */
const RUN_SEPARATOR = '\ufffd';
const UNUSABLE_CHARACTER = /[\ufffd\p{Cs}]/u;

function getRequiredText(node: AST.Element | AST.Pattern): string {
  switch (node.type) {
    case 'Character':
      return String.fromCharCode(node.value);
    case 'Pattern':
    case 'Group':
    case 'CapturingGroup':
      if (node.alternatives.length > 1 || ('modifiers' in node && node.modifiers)) return RUN_SEPARATOR;
      return node.alternatives[0].elements.map(getRequiredText).join('');
    case 'Quantifier':
      return node.min > 0
        ? RUN_SEPARATOR +
            getRequiredText(node.element).repeat(
              node.element.type === 'Character' ? Math.min(node.min, MAX_LITERAL_BYTES) : 1,
            ) +
            RUN_SEPARATOR
        : RUN_SEPARATOR;
    default:
      return RUN_SEPARATOR;
  }
}

let allCodeUnits: string | undefined;

/** Returns the characters that a case-insensitive RegExp treats as equal to `char`. */
function getCaseVariants(char: string): string[] {
  if (char.length > 1) return [char];
  if (char < '\x80') return [char.toLowerCase(), char.toUpperCase()];
  allCodeUnits ??= Buffer.from(Uint16Array.from({ length: 2 ** 16 }, (_, code) => code).buffer).toString(
    'utf16le',
  );
  return allCodeUnits.match(new RegExp(char, 'gi'))!;
}

/**
 * Returns the (byte, mask) pairs that match `char`. Returns undefined if `char` is unusable or its case
 * variants differ in UTF-8 length.
 */
function createCharacterLiteral(char: string, ignoreCase: boolean): SearchLiteral | undefined {
  const [first, ...others] = (ignoreCase ? getCaseVariants(char) : [char]).map((text) => Buffer.from(text));
  if (UNUSABLE_CHARACTER.test(char) || others.some(({ length }) => length !== first.length)) return undefined;
  return [...first].flatMap((byte, index) => {
    const mask = others.reduce((bits, other) => bits | (other[index] ^ byte), 0);
    return [byte | mask, mask];
  });
}

function parsePattern(pattern: RegExp): AST.Pattern {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loading it would slow every start
  return (require('@eslint-community/regexpp') as typeof Regexpp).parseRegExpLiteral(pattern).pattern;
}

/** Returns the longest text that every match of `pattern` contains, or the empty string. */
function findRequiredText(pattern: RegExp, literalText: string | undefined): string {
  return (literalText ?? getRequiredText(parsePattern(pattern)))
    .split(UNUSABLE_CHARACTER)
    .reduce((longest, text) => (text.length > longest.length ? text : longest));
}

/**
 * Returns the longest byte literal that every match of `pattern` contains. `literalText` is the search text
 * if the pattern is only literal text.
 */
export function extractLiteral(pattern: RegExp, literalText: string | undefined): SearchLiteral | undefined {
  const runs: SearchLiteral[] = [[]];
  for (const char of (literalText ?? getRequiredText(parsePattern(pattern))).slice(
    0,
    4 * MAX_LITERAL_BYTES,
  )) {
    const literal = createCharacterLiteral(char, pattern.ignoreCase);
    if (literal) runs.at(-1)!.push(...literal);
    else runs.push([]);
  }
  return runs
    .map((run) => run.slice(0, 2 * MAX_LITERAL_BYTES))
    .sort((a, b) => b.length - a.length)
    .find((run) => run.length > 0);
}

/**
 * Returns the source of a RegExp for the bytes that a JSON text, decoded as Latin-1, must contain if one of
 * its values matches `pattern`. Returns undefined if there are no such bytes.
 */
export function createJsonPrefilter(pattern: RegExp, literalText: string | undefined): string | undefined {
  const literal = extractLiteral(
    pattern,
    JSON.stringify(findRequiredText(pattern, literalText)).slice(1, -1),
  );
  if (!literal) return undefined;
  let source = '';
  for (let index = 0; index < literal.length; index += 2) {
    source += '[';
    for (let byte = 0; byte < 256; byte++)
      if ((byte | literal[index + 1]) === literal[index])
        source += `\\x${byte.toString(16).padStart(2, '0')}`;
    source += ']';
  }
  return source;
}
