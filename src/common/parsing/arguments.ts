// Parses, formats and masks a program's arguments as a single command line.
import { findEmbeddedSecrets, isSecretKey, isVariableReference, parsePlaceholderId } from '../secrets';

export const SECRET_MASK = '••••••';

/**
 * Splits `line` into arguments, or returns undefined if a quote is not closed. Quotes group text as in a
 * shell, without expansion. To preserve paths, a backslash escapes only a quote or whitespace, and is always
 * literal on Windows.
 */
export function splitArguments(line: string, isWindows: boolean): string[] | undefined {
  const args: string[] = [];
  let argument: string | undefined;
  let quote: string | undefined;
  for (let index = 0; index < line.length; index++) {
    const char = line[index];
    const escapable = quote === undefined ? /['"\s]/ : /"/;
    if (char === '\\' && !isWindows && quote !== "'" && escapable.test(line.charAt(index + 1))) {
      argument = (argument ?? '') + line[++index];
    } else if (char === quote) {
      quote = undefined;
    } else if (quote === undefined && /['"]/.test(char)) {
      quote = char;
      argument ??= '';
    } else if (quote === undefined && /\s/.test(char)) {
      if (argument !== undefined) args.push(argument);
      argument = undefined;
    } else {
      argument = (argument ?? '') + char;
    }
  }
  if (argument !== undefined) args.push(argument);
  return quote === undefined ? args : undefined;
}

/** Joins `args` into a line that `splitArguments()` parses back to the same arguments on every platform. */
export function joinArguments(args: string[]): string {
  const quoteArgument = (argument: string): string => `'${argument.replaceAll("'", `'"'"'`)}'`;
  return args
    .map((argument) => (/^$|['"\s]|\\$/.test(argument) ? quoteArgument(argument) : argument))
    .join(' ');
}

/** Splits `argument` into its `key=` prefix, which is empty if there is none, and the remainder. */
export function splitAssignment(argument: string): [key: string, value: string] {
  const key = /^[\w.-]+=/.exec(argument)?.[0] ?? '';
  return [key, argument.slice(key.length)];
}

/**
 * Returns `args` with `replaceSecret` applied to each secret value. A value is secret if its key, its
 * preceding flag or its format indicates a secret, or if it is in `knownSecrets`.
 */
export function replaceSecrets(
  args: string[],
  knownSecrets: string[],
  replaceSecret: (secret: string) => string,
): string[] {
  return args.map((argument, index) => {
    const [key, value] = splitAssignment(argument);
    const flag = /^--?([\w.-]+)$/.exec(args[index - 1] ?? '')?.[1];
    if (isVariableReference(value)) return argument;
    if (knownSecrets.includes(argument) || (flag && !argument.startsWith('-') && isSecretKey(flag, argument)))
      return replaceSecret(argument);
    const name = key.replace(/^-D|^-+|=$/g, '');
    const isSecret =
      knownSecrets.includes(value) || isSecretKey(name, value) || findEmbeddedSecrets(value, name).length > 0;
    return isSecret && value !== '' ? key + replaceSecret(value) : argument;
  });
}

/**
 * Returns `argument` for display, with its value replaced by `mask` if the value is a secret's placeholder.
 */
export function maskArgument(argument: string, mask = SECRET_MASK): string {
  const [key, value] = splitAssignment(argument);
  return parsePlaceholderId(value) ? key + mask : argument;
}
