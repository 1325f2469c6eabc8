// Parses session properties and reader options by Spark's rules, which are stricter than Hadoop's.
import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';
import { parseSize } from '../../common/formatting/sizes';
import { type Configuration, trimLikeJava } from '../conf/configuration';
import { OPTION_PREFIX } from '../conf/spark-keys';
import { INT_MAX } from '../validation/limits';

export function createInvalidValueError(key: string, value: string, remedy: string): InputError {
  const name = key.startsWith(OPTION_PREFIX) ? key.slice(OPTION_PREFIX.length) : key;
  return new InputError(t('{0} is "{1}", which Spark rejects.', name, value), { key, remedy });
}

export function getByteSize(conf: Configuration, key: string, defaultValue: number): number {
  const text = conf.getRaw(key);
  if (text === undefined) return defaultValue;
  const [, digits, prefix = ''] = /^(-?\d+)(?:([kmgtp])b?|b)?$/.exec(trimLikeJava(text).toLowerCase()) ?? [];
  const bytes = digits && BigInt(digits) << BigInt(prefix ? 10 * ('kmgtp'.indexOf(prefix) + 1) : 0);
  if (typeof bytes === 'bigint' && BigInt.asIntN(64, bytes) === bytes) return Number(bytes);
  const suggestedValue = typeof bytes === 'bigint' ? undefined : parseSize(text);
  throw createInvalidValueError(
    key,
    text,
    suggestedValue ? t('Specify the value as an integer: {0}.', suggestedValue) : t('Try {0}.', '128m'),
  );
}

/**
 * Returns the positive 32-bit integer value of `key`, or undefined if `key` is unset. Throws for any other
 * value.
 */
export function getPositiveInt(conf: Configuration, key: string): number | undefined {
  const text = conf.getRaw(key);
  if (text === undefined) return undefined;
  const count = /^\+?\d+$/.test(trimLikeJava(text)) ? Number(text) : 0;
  if (count > 0 && count <= INT_MAX) return count;
  throw createInvalidValueError(key, text, t('Use a value from 1 to {0}.', INT_MAX));
}

export function getStrictBoolean(conf: Configuration, key: string, defaultValue: boolean): boolean {
  const text = conf.getRaw(key);
  // Spark trims session properties, but not reader options.
  const normalizedValue =
    (key.startsWith(OPTION_PREFIX) ? text : text?.trim())?.toLowerCase() ?? String(defaultValue);
  if (normalizedValue === 'true' || normalizedValue === 'false') return normalizedValue === 'true';
  throw createInvalidValueError(key, text!, t('Try {0}.', 'true, false'));
}

/** A reader's options, whose names are not case-sensitive. */
export class ReaderOptions {
  private readonly keysByLowerCaseName = new Map<string, string>();

  constructor(private readonly conf: Configuration) {
    for (const key of conf.keys())
      if (key.startsWith(OPTION_PREFIX))
        this.keysByLowerCaseName.set(key.slice(OPTION_PREFIX.length).toLowerCase(), key);
  }

  /** The option names, in their original case. */
  get names(): string[] {
    return Array.from(this.keysByLowerCaseName.values(), (key) => key.slice(OPTION_PREFIX.length));
  }

  /** Returns the configuration key that stores the option `name`. */
  getKey(name: string): string {
    return this.keysByLowerCaseName.get(name.toLowerCase()) ?? OPTION_PREFIX + name;
  }

  get(name: string): string | undefined {
    return this.conf.getRaw(this.getKey(name));
  }

  getBoolean(name: string, defaultValue = false): boolean {
    return getStrictBoolean(this.conf, this.getKey(name), defaultValue);
  }

  createOptionError(name: string, remedy: string): InputError {
    return createInvalidValueError(this.getKey(name), this.get(name) ?? '', remedy);
  }
}
