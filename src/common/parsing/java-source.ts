/**
 * Matches a Java comment or literal. An unterminated comment or literal extends to the end of its line or of
 * the file, so no text is scanned twice.
 */
export const COMMENT_OR_LITERAL =
  /\/\/.*|\/\*[^]*?(?:\*\/|$)|"""[^]*?(?:"""|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?/g;
