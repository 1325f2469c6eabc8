import os from 'node:os';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';

const MAX_SUBSTITUTIONS = 20;
const VARIABLE_REFERENCE_PATTERN = /\$\{([^}$ ]+)\}/;

/** The Java system properties that can be resolved without a JVM. */
const SYSTEM_PROPERTIES = new Map<string, () => string>([
  ['user.name', () => os.userInfo().username],
  ['user.home', () => os.homedir()],
  ['user.dir', () => process.cwd()],
  ['java.io.tmpdir', () => os.tmpdir()],
  ['line.separator', () => os.EOL],
  ['file.separator', () => path.sep],
  ['path.separator', () => path.delimiter],
]);

function resolveEnvironmentVariable(reference: string): string | undefined {
  const [, name, operator, fallback] = /^(.*?)(?:(:?-)(.*))?$/s.exec(reference)!;
  const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
  return operator === ':-' ? value || fallback : (value ?? fallback);
}

/** Expands the `${…}` references in `rawValue`, the value of `key`, leftmost and innermost first. */
export function substituteVariables(
  key: string,
  rawValue: string,
  resolveVariable: (name: string) => string | undefined,
): string {
  let text = rawValue;
  for (let iteration = 0; iteration < MAX_SUBSTITUTIONS; iteration++) {
    const match = VARIABLE_REFERENCE_PATTERN.exec(text);
    if (!match) return text;
    const [reference, name] = match;
    const systemValue = /^env\../.test(name)
      ? resolveEnvironmentVariable(name.slice(4))
      : SYSTEM_PROPERTIES.get(name)?.();
    const value = systemValue ?? resolveVariable(name);
    if (value === undefined) return text;
    if (value.includes(reference)) return rawValue;
    text = text.slice(0, match.index) + value + text.slice(match.index + reference.length);
  }
  throw new InputError(
    t('The value of {0} reaches the limit of {1} variable substitutions.', key, MAX_SUBSTITUTIONS),
    {
      key,
      remedy: t('Check for circular variable references.'),
      hadoop: 'IllegalStateException: Variable substitution depth too large',
    },
  );
}
