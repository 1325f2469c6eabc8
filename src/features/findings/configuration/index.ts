import { t } from '@vscode/l10n';
import { closest, distance } from 'fastest-levenshtein';
import type { Finding } from '../../../common/data/findings';
import { getBaseName } from '../../../common/formatting/paths';
import * as keys from '../../../engine/conf/keys';
import {
  MAX_PARTITION_BYTES,
  OPTION_PREFIX,
  SESSION_KEYS_WITHOUT_OPTION,
} from '../../../engine/conf/spark-keys';
import {
  FORMAT_KEYS,
  getConfiguredFormat,
  type ConfiguredFormat,
} from '../../../engine/registry/configured-format';
import { BUILTIN_FORMATS, type BuiltinFormat, describeFormat } from '../../../engine/registry/formats';
import type { FindingContext } from '../context';
import { checkWellKnownKeys, isWellKnownKey } from './well-known';

/**
 * Keys that every job's XML configuration contains regardless of its format, so they are never reported as
 * unread.
 */
const NEVER_REPORTED_KEYS = new Set([
  keys.BLOCK_SIZE,
  keys.LOCAL_BLOCK_SIZE,
  keys.BUFFER_SIZE,
  keys.IGNORE_SUBDIRS,
  keys.INPUT_DIR,
  ...FORMAT_KEYS,
]);
const SPARK_FILES_PREFIX = 'spark.sql.files.';
/** Matches the values 0 and 1, which are equivalent to leaving a property unset. */
const UNSET_VALUE_PATTERN = /^\s*[01]\s*$/;

const RELATED_KEY_GROUPS = [
  [keys.SPLIT_MAXSIZE, keys.NUM_MAPS, keys.LINES_PER_MAP, MAX_PARTITION_BYTES],
  [keys.SPLIT_MINSIZE, keys.SPLIT_MINSIZE_PERNODE, keys.LINES_PER_MAP],
  [keys.RECORD_DELIMITER, keys.KEY_VALUE_SEPARATOR],
];

/**
 * Returns the keys that `builtinFormat` reads. For a custom format (undefined), returns the keys of all
 * built-in formats, since a custom format may read any of those keys.
 */
function getKeysReadByFormat(builtinFormat: BuiltinFormat | undefined): Set<string> {
  return new Set(
    (builtinFormat ? [builtinFormat] : BUILTIN_FORMATS).flatMap((format) =>
      describeFormat(format).options.map(({ key }) => key),
    ),
  );
}

/**
 * Keys shorter than 28 characters have a lower limit, because valid keys can be very similar, such as
 * mapreduce.job.maps and mapreduce.job.tags.
 */
function getMaxEditDistance(key: string): number {
  if (key.startsWith(SPARK_FILES_PREFIX)) return 4;
  return key.length < 28 ? 1 : 2;
}

function suggestKey(key: string, knownKeys: string[]): string | undefined {
  const lowerCaseKey = key.toLowerCase();
  const keyVariants = [...new Set([lowerCaseKey, lowerCaseKey.replace(/^spark\.(?:hadoop\.)?/, '')])];
  // Under `SPARK_FILES_PREFIX`, the last segment alone identifies the intended key.
  const lastSegment = lowerCaseKey.slice(lowerCaseKey.lastIndexOf('.') + 1);
  const segmentMatch = knownKeys.find((name) => name.toLowerCase() === SPARK_FILES_PREFIX + lastSegment);
  const keysByLowerCase = new Map(knownKeys.map((name) => [name.toLowerCase(), name]));
  const similarKeys = keyVariants.flatMap((keyVariant) => {
    const closestKey = closest(keyVariant, [...keysByLowerCase.keys()]);
    return distance(keyVariant, closestKey) <= getMaxEditDistance(closestKey) ? [closestKey] : [];
  });
  return segmentMatch ?? keysByLowerCase.get(similarKeys[0]);
}

function* checkConfiguredFormat(
  { job, conf, plan, builtinFormat }: FindingContext,
  configuredFormat: ConfiguredFormat,
): Generator<Finding, void, void> {
  const activeClassName = builtinFormat?.className ?? plan.javaClass;
  // MultipleInputs configures DelegatingInputFormat, but `configuredFormat` is the format that it delegates
  // to.
  const matchesConfValue =
    activeClassName !== undefined && activeClassName === job.conf[keys.FORMAT_CLASS[configuredFormat.api]];
  if (activeClassName !== configuredFormat.className && !matchesConfValue) {
    const configuredFormatId = configuredFormat.builtinFormat?.id;
    const message = t(
      "The job's configuration specifies the input format {0}, but the preview shows the records of {1}.",
      configuredFormatId ?? configuredFormat.className,
      getBaseName(job.format),
    );
    const fix =
      configuredFormatId === undefined
        ? undefined
        : { label: t('Use "{0}"', configuredFormatId), format: configuredFormatId };
    yield { id: 'setting-ignored', severity: 'warning', message, fix };
    return;
  }
  const ignoredKey = keys.FORMAT_CLASS[configuredFormat.api === 'mapred' ? 'mapreduce' : 'mapred'];
  if (conf.getRaw(ignoredKey) === undefined) return;
  const effectiveKey = keys.FORMAT_CLASS[configuredFormat.api];
  const message = t(
    'The job uses the {0} API, which reads the input format from {1} and ignores {2}. To change the API, set {3}.',
    configuredFormat.api,
    effectiveKey,
    ignoredKey,
    keys.USE_NEW_API,
  );
  yield {
    id: 'setting-ignored',
    severity: conf.getRaw(effectiveKey) === undefined ? 'warning' : 'note',
    message,
  };
}

export function* findIgnoredProperties(context: FindingContext): Generator<Finding, void, void> {
  const { job, conf, builtinFormat } = context;
  if (Object.keys(job.conf).length === 0) return;
  const configuredFormat = getConfiguredFormat(job.conf);
  if (configuredFormat) yield* checkConfiguredFormat(context, configuredFormat);
  const knownKeys = getKeysReadByFormat(undefined);
  const formatKeys = getKeysReadByFormat(builtinFormat);
  // Keys that the job's configured format reads are not reported, even if the preview displays another
  // format.
  const unreportedKeys = new Set([
    ...formatKeys,
    ...NEVER_REPORTED_KEYS,
    ...(configuredFormat ? getKeysReadByFormat(configuredFormat.builtinFormat) : []),
  ]);
  // Job submission sets `USE_NEW_API`, and writes the split count to `NUM_MAPS`.
  if (conf.getRaw(keys.USE_NEW_API) !== undefined) unreportedKeys.add(keys.NUM_MAPS);
  const suggestionCandidates = [
    ...knownKeys,
    ...NEVER_REPORTED_KEYS,
    ...keys.DEPRECATED_KEYS.keys(),
    ...SESSION_KEYS_WITHOUT_OPTION,
    keys.SPARK_BUFFER_SIZE,
  ].filter((key) => !key.startsWith(OPTION_PREFIX));
  const properties = Object.entries(keys.withCurrentKeys(Object.entries(job.conf))).map(([key, value]) => ({
    key,
    value,
  }));
  const { findings, handledKeys } = checkWellKnownKeys(
    context,
    properties,
    properties.filter(({ key }) => !formatKeys.has(key)).length,
  );
  yield* findings;
  for (const { key, value } of properties) {
    if (unreportedKeys.has(key) || handledKeys.has(key) || key.startsWith(OPTION_PREFIX)) continue;
    if (!knownKeys.has(key)) {
      const suggestedKey = isWellKnownKey(key) ? undefined : suggestKey(key, suggestionCandidates);
      if (suggestedKey === undefined) continue;
      const fix = {
        label: t('Correct key name'),
        conf: { [key]: null, [keys.toHadoopKey(suggestedKey)]: value },
      };
      yield {
        id: 'setting-ignored',
        severity: 'warning',
        message: suggestedKey.startsWith('spark.')
          ? t('{0} is not a Spark configuration key, so it is ignored. Did you mean {1}?', key, suggestedKey)
          : t(
              '{0} is not a Hadoop configuration key, so it is ignored. Did you mean {1}?',
              key,
              suggestedKey,
            ),
        fix,
      };
    } else if (
      !UNSET_VALUE_PATTERN.test(value) &&
      !(key === keys.NUM_MAPS && value === String(keys.DEFAULT_NUM_MAPS))
    ) {
      const relatedKey = RELATED_KEY_GROUPS.find((group) => group.includes(key))?.find((otherKey) =>
        formatKeys.has(otherKey),
      );
      const message =
        t('{0} does not read the property {1}.', builtinFormat!.id, key) +
        (relatedKey ? ` ${t('The most similar property that this format reads is {0}.', relatedKey)}` : '');
      // A site configuration may set the number of map tasks for all jobs, so that key is only a note.
      yield {
        id: 'setting-ignored',
        severity: key === keys.NUM_MAPS ? 'note' : 'warning',
        message,
        fix: { label: t('Remove property'), conf: { [key]: null } },
      };
    }
  }
}
