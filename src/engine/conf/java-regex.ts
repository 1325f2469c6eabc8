import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';

/**
 * The Java character classes that JavaScript does not support or defines more broadly, as the contents of a
 * bracket expression.
 */
const JAVA_CHARACTER_CLASSES = new Map([
  ['s', ' \\t\\n\\v\\f\\r'],
  ['h', ' \\t\\xa0\\u1680\\u180e\\u2000-\\u200a\\u202f\\u205f\\u3000'],
  ['v', '\\n\\v\\f\\r\\x85\\u2028\\u2029'],
  ['p{Lower}', 'a-z'],
  ['p{Upper}', 'A-Z'],
  ['p{ASCII}', '\\0-\\x7f'],
  ['p{Alpha}', 'a-zA-Z'],
  ['p{Digit}', '0-9'],
  ['p{Alnum}', 'a-zA-Z0-9'],
  ['p{Punct}', '!-\\/:-@\\[-`\\{-~'],
  ['p{Graph}', '!-~'],
  ['p{Print}', ' -~'],
  ['p{Blank}', ' \\t'],
  ['p{Cntrl}', '\\0-\\x1f\\x7f'],
  ['p{XDigit}', '0-9a-fA-F'],
  ['p{Space}', ' \\t\\n\\v\\f\\r'],
]);
const JAVA_ESCAPES = new Map([
  ['A', '(?<![^])'],
  ['z', '(?![^])'],
  ['a', '\\x07'],
  ['e', '\\x1b'],
]);
const TOKEN_PATTERN = /\\Q(.*?)(?:\\E|$)|\\([pP]\{\w+\}|.)|\[\^?|&&|\{\d+(?:,\d*)?\}|./gsu;

const escapeLiteral = (text: string): string =>
  Array.from(text, (char) => `\\u{${char.codePointAt(0)!.toString(16)}}`).join('');

function translateEscape(name: string): string {
  const members = JAVA_CHARACTER_CLASSES.get(name[0].toLowerCase() + name.slice(1));
  if (members) return `[${name[0] === name[0].toLowerCase() ? '' : '^'}${members}]`;
  return JAVA_ESCAPES.get(name) ?? (/^[a-z\d]/i.test(name) ? `\\${name}` : escapeLiteral(name));
}

/**
 * Compiles the Java pattern `source` into a RegExp that behaves like Java's `matches()`. Throws an error for
 * `key` if the pattern uses syntax that has no JavaScript equivalent.
 */
export function compileJavaRegex(key: string, source: string): RegExp {
  const [prefix = '', flags = ''] = /^\(\?([ims]+)\)/.exec(source) ?? [];
  let depth = 0;
  const body = source
    .slice(prefix.length)
    .replace(TOKEN_PATTERN, (token, quotedText?: string, escapeName?: string): string => {
      if (quotedText !== undefined) return escapeLiteral(quotedText);
      if (escapeName !== undefined) return translateEscape(escapeName);
      if (token.startsWith('[')) depth++;
      else if (token === ']' && depth > 0) depth--;
      else if (depth > 0) return token === '&&' || token === '-' ? token : escapeLiteral(token);
      else if (token === '.') return flags.includes('s') ? '[^]' : '[^\\n\\r\\x85\\u2028\\u2029]';
      else if (token === ']' || token === '}') return escapeLiteral(token);
      return token;
    });
  try {
    // In Java, a hyphen at either end of a character class is a literal. The `v` flag enables nested classes
    // and `&&`.
    const escapedBody = body.replace(/(?<=\[\^?)-|-(?=\])/g, '\\-');
    return new RegExp(`(?<![^])(?:${escapedBody})(?![^])`, `v${flags.replace('s', '')}`);
  } catch {
    throw new InputError(
      t('The regular expression {0} is invalid, or uses syntax that only Java supports.', source),
      {
        key,
        remedy: t('Simplify the regular expression, or run the format on the JVM (--jvm).'),
      },
    );
  }
}
