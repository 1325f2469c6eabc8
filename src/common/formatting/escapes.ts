// Parses and formats escape sequences, and replaces invisible characters with visible symbols.

const NAMED_ESCAPES = new Map([
  ['t', '\t'],
  ['n', '\n'],
  ['r', '\r'],
  ['f', '\f'],
  ['\\', '\\'],
]);

/**
 * Decodes the escapes `\t`, `\u0001`, `\x01`, `\001` and Hive's `^A` in `text`. Any other backslash is
 * literal.
 */
export function unescapeText(text: string): string {
  if (/^\^[A-Z]$/.test(text)) return String.fromCharCode(text.charCodeAt(1) - 64);
  return text.replace(
    /\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|([0-3][0-7]{2}|[0-7]{1,2})|([tnrf\\]))/g,
    (_, unicode?: string, hex?: string, octal?: string, name?: string) =>
      name
        ? NAMED_ESCAPES.get(name)!
        : String.fromCharCode(octal ? parseInt(octal, 8) : parseInt(unicode ?? hex!, 16)),
  );
}

/** The inverse of `unescapeText()`. The result uses the escapes of a Java string literal. */
export function escapeText(text: string): string {
  if (/^\^[A-Z]$/.test(text)) return `\\u005e${text[1]}`;
  return text.replace(/[\p{Cc}\\\u00a0\u2028\u2029\ufeff]/gu, (char) => {
    const name = [...NAMED_ESCAPES].find(([, value]) => value === char)?.[0];
    return `\\${name ?? `u${char.charCodeAt(0).toString(16).padStart(4, '0')}`}`;
  });
}

export function formatHexBytes(bytes: Iterable<number>): string {
  return Array.from(bytes, (byte) => byte.toString(16).toUpperCase().padStart(2, '0')).join(' ');
}

/** Characters that would be invisible, move the cursor or reorder the text around them. */
export const INVISIBLE_CHARACTER = /[\p{Cc}\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]/gu;

function toVisibleSymbol(char: string): string {
  const code = char.charCodeAt(0);
  if (code === 9) return '→';
  if (code < 32 || code === 127) return String.fromCharCode(code === 127 ? 0x2421 : 0x2400 + code);
  return code === 0xfeff ? '‹BOM›' : `‹${code.toString(16).toUpperCase().padStart(4, '0')}›`;
}

export function replaceInvisibleCharacters(text: string): string {
  return text.replace(INVISIBLE_CHARACTER, toVisibleSymbol);
}
