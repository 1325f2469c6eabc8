/**
 * Matches one token (a character class, an escape or a character) of a RegExp that has neither the `u` nor
 * the `v` flag.
 */
const REGEXP_TOKEN_PATTERN =
  /\[(?:\\.|[^\\\]])*\]|\\(?:x[\dA-Fa-f]{2}|u[\dA-Fa-f]{4}|c[A-Za-z]|[0-7]{1,3}|.)|\(\?:?|./gs;
/** The tokens that depend on the text around a match, or that change the flags. */
const CONTEXT_SENSITIVE_TOKENS = new Set(['^', '$', '(?']);
const REGEXP_OPERATOR_PATTERN = /^(?:[()|*+?]|\(\?:)$/;

/**
 * Returns whether the pattern treats the non-word character `char` like the start or end of the text: no
 * token matches `char`, and the pattern has no anchor or lookaround.
 */
export function isPatternBoundary({ source }: RegExp, char: string): boolean {
  const tokens = source.match(REGEXP_TOKEN_PATTERN) ?? [];
  return tokens.every(
    (token) =>
      REGEXP_OPERATOR_PATTERN.test(token) ||
      !(CONTEXT_SENSITIVE_TOKENS.has(token) || new RegExp(token).test(char)),
  );
}
