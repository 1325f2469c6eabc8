// Determines which configuration properties are secrets after variable substitution.
import type { Conf } from '../../common/data/job';
import {
  findEmbeddedSecrets,
  isSecretKey,
  isVariableReference,
  parsePlaceholderId,
} from '../../common/secrets';
import { toHadoopKey } from './keys';
import { substituteVariables } from './variables';

/**
 * Returns the keys whose values contain a secret, and the keys that those values reference, each mapped to
 * its expanded value.
 */
function findSecrets(conf: Conf): Map<string, string> {
  const keysByHadoopKey = Map.groupBy(Object.keys(conf), toHadoopKey);
  const expandValue = (key: string): { value: string; referencedKeys: string[] } => {
    const referencedKeys: string[] = [];
    // An unset variable expands to an empty string, so that substitution continues with the later variables.
    const resolveVariable = (name: string): string => {
      const matchingKeys = keysByHadoopKey.get(toHadoopKey(name)) ?? [];
      referencedKeys.push(...matchingKeys);
      return matchingKeys.length > 0 ? conf[matchingKeys.at(-1)!] : '';
    };
    try {
      return { value: substituteVariables(key, conf[key], resolveVariable), referencedKeys };
    } catch {
      return { value: conf[key], referencedKeys };
    }
  };
  const secrets = new Map<string, string>();
  for (const [key, rawValue] of Object.entries(conf)) {
    const { value, referencedKeys } = expandValue(key);
    const isSecret =
      parsePlaceholderId(rawValue) !== undefined ||
      [rawValue, value].some((text) => isSecretKey(key, text) || findEmbeddedSecrets(text, key).length > 0);
    if (isSecret)
      for (const secretKey of [key, ...referencedKeys]) secrets.set(secretKey, expandValue(secretKey).value);
  }
  return secrets;
}

const isLiteralOrPlaceholder = (value: string): boolean =>
  parsePlaceholderId(value) !== undefined || !isVariableReference(value);

/**
 * Returns the keys whose raw value is a secret or a secret's placeholder. A reference such as `${env.NAME}`
 * is neither.
 */
export function getSecretKeys(conf: Conf): string[] {
  return [...findSecrets(conf).keys()].filter((key) => conf[key] !== '' && isLiteralOrPlaceholder(conf[key]));
}

/** Returns the secret values, in both raw and expanded form. */
export function getSecretValues(conf: Conf): string[] {
  return [...findSecrets(conf)]
    .flatMap(([key, expandedValue]) => [conf[key], expandedValue])
    .flatMap((value) => [value, ...findEmbeddedSecrets(value)])
    .filter((value) => !isVariableReference(value));
}

/**
 * Returns the properties that are safe to share, and the keys that were omitted. If any secret is omitted,
 * secrets that are variable references are omitted too, so that the result never contains an incomplete set
 * of credentials.
 */
export function omitSecrets(conf: Conf): { conf: Conf; omittedKeys: string[] } {
  if (getSecretKeys(conf).length === 0) return { conf, omittedKeys: [] };
  const secrets = findSecrets(conf);
  const retainedEntries = Object.entries(conf).filter(([key]) => !secrets.has(key));
  return { conf: Object.fromEntries(retainedEntries), omittedKeys: [...secrets.keys()] };
}
