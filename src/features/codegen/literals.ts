// Formats string literals for the languages of the generated code.

export const toHex = (char: string, digits: number): string =>
  char.charCodeAt(0).toString(16).padStart(digits, '0');

/**
 * Returns a Java or Scala string literal. Java translates \u escapes before it parses strings, so line
 * terminators must use named escapes, which `JSON.stringify` produces.
 */
export function quoteJavaString(text: string): string {
  return JSON.stringify(text).replace(/[^\x20-\x7e]/g, (char) => `\\u${toHex(char, 4)}`);
}

export const quotePythonString = (text: string): string => JSON.stringify(text);
