// Resolves the InputFormat that a job's configuration specifies.
import { t } from '@vscode/l10n';
import type { HadoopApi, Conf } from '../../common/data/job';
import { InputError } from '../../common/errors';
import { createDetachedConfiguration } from '../conf/configuration';
import { FORMAT_CLASS, MAPRED_MAPPER_CLASS, USE_NEW_API } from '../conf/keys';
import { BUILTIN_FORMATS, type BuiltinFormat, findBuiltinFormat } from './formats';

const DEFAULT_FORMAT_CLASSES: Record<HadoopApi, string> = {
  mapreduce: 'org.apache.hadoop.mapreduce.lib.input.TextInputFormat',
  mapred: 'org.apache.hadoop.mapred.TextInputFormat',
};
const DEFAULT_MAPPER_CLASSES: Record<HadoopApi, string> = {
  mapreduce: 'org.apache.hadoop.mapreduce.Mapper',
  mapred: 'org.apache.hadoop.mapred.lib.IdentityMapper',
};
const CLASS_NAME_PATTERN = /^[\p{ID_Start}_$][\p{ID_Continue}$]*(?:\.[\p{ID_Start}_$][\p{ID_Continue}$]*)*$/u;
const DELEGATING_FORMAT_PATTERN =
  /^org\.apache\.hadoop\.(?:mapreduce\.lib\.input|mapred\.lib)\.DelegatingInputFormat$/;
export const MULTIPLE_INPUTS_FORMATS_KEY = 'mapreduce.input.multipleinputs.dir.formats';
const SOURCE_FILE_PATTERN = /\.(?:[cm]?[jt]s|java|scala|kt)$/;

export const FORMAT_KEYS: readonly string[] = [FORMAT_CLASS.mapreduce, FORMAT_CLASS.mapred, USE_NEW_API];

export interface ConfiguredFormat {
  api: HadoopApi;
  /** The configured value, which may not be a valid class name. */
  className: string;
  /** Set if a task would run a built-in format. */
  builtinFormat?: BuiltinFormat;
}

export function isSourceFile(format: string): boolean {
  return SOURCE_FILE_PATTERN.test(format);
}

function getConfiguredApi(conf: Conf): HadoopApi | undefined {
  const configuration = createDetachedConfiguration(conf);
  const hasKey = (key: string): boolean => configuration.getRaw(key) !== undefined;
  if (hasKey(USE_NEW_API)) return configuration.getBoolean(USE_NEW_API, false) ? 'mapreduce' : 'mapred';
  // A task treats an unset `mapred.mapper.new-api` as false. `Job.submit` sets the key to true, unless the
  // job configures a class of the old API (mapred).
  if (hasKey(FORMAT_CLASS.mapred) || hasKey(MAPRED_MAPPER_CLASS)) return 'mapred';
  return hasKey(FORMAT_CLASS.mapreduce) ? 'mapreduce' : undefined;
}

/**
 * Resolves DelegatingInputFormat, with which a MultipleInputs job configures one format per path. Returns the
 * per-path format if all paths use the same format, and otherwise `className`.
 */
function resolveDelegatedFormat(className: string, conf: Conf): string {
  const pathEntries = DELEGATING_FORMAT_PATTERN.test(className)
    ? createDetachedConfiguration(conf).get(MULTIPLE_INPUTS_FORMATS_KEY, '').split(',')
    : [];
  const formats = new Set(pathEntries.flatMap((entry) => entry.split(';').at(1) ?? []));
  return formats.size === 1 ? [...formats][0] : className;
}

/**
 * Returns the format that a map task would load: `mapred.mapper.new-api` selects the API, and only that API's
 * format key is read. Returns undefined if `conf` selects no API.
 */
export function getConfiguredFormat(conf: Conf): ConfiguredFormat | undefined {
  const api = getConfiguredApi(conf);
  if (!api) return undefined;
  const className = resolveDelegatedFormat(
    createDetachedConfiguration(conf).getTrimmed(FORMAT_CLASS[api]) ?? DEFAULT_FORMAT_CLASSES[api],
    conf,
  );
  return {
    api,
    className,
    builtinFormat: BUILTIN_FORMATS.find(
      (builtinFormat) =>
        builtinFormat.api === api &&
        builtinFormat.className === className &&
        !builtinFormat.registration.library,
    ),
  };
}

/**
 * Returns the id of the format that `conf` specifies, if any. Throws if a task could not load the configured
 * class.
 */
export function resolveConfiguredFormatId(conf: Conf): string | undefined {
  const configuredFormat = getConfiguredFormat(conf);
  if (!configuredFormat || configuredFormat.builtinFormat) return configuredFormat?.builtinFormat?.id;
  const { api, className } = configuredFormat;
  // DelegatingInputFormat would read the paths in `MULTIPLE_INPUTS_FORMATS_KEY` instead of the previewed
  // path.
  if (DELEGATING_FORMAT_PATTERN.test(className)) return undefined;
  const sameNameRegistration = findBuiltinFormat(className)?.registration;
  // A configuration must not run code: it may name a class on the class path, but never a source file to run.
  if (!sameNameRegistration && CLASS_NAME_PATTERN.test(className) && !isSourceFile(className))
    return className;
  const suggestedFormat = BUILTIN_FORMATS.find(
    (builtinFormat) => builtinFormat.api === api && builtinFormat.registration === sameNameRegistration,
  );
  const key = FORMAT_CLASS[api];
  throw new InputError(
    t('{0} is "{1}", which a task cannot load as an InputFormat of the {2} API.', key, className, api),
    {
      key,
      remedy: suggestedFormat
        ? t('Try {0}.', suggestedFormat.className)
        : t('Specify a fully qualified class name.'),
    },
  );
}

/**
 * Returns the Mapper class that a task would load, if `conf` configures a job. As with the format, source
 * files are rejected.
 */
export function getConfiguredMapper(conf: Conf): string | undefined {
  const api = getConfiguredApi(conf);
  const key = api === 'mapred' ? MAPRED_MAPPER_CLASS : 'mapreduce.job.map.class';
  const className = createDetachedConfiguration(conf).getTrimmed(key) ?? (api && DEFAULT_MAPPER_CLASSES[api]);
  return className && CLASS_NAME_PATTERN.test(className) && !isSourceFile(className) ? className : undefined;
}

export function withoutFormatKeys(conf: Conf): Conf {
  return Object.fromEntries(Object.entries(conf).filter(([key]) => !FORMAT_KEYS.includes(key)));
}

/**
 * Merges `loadedConf`, read from an XML file, over `conf`. If `loadedConf` selects an API, the format and
 * old-API Mapper keys of `conf` are dropped, so that two jobs' selections are never mixed.
 */
export function mergeLoadedConf(conf: Conf, loadedConf: Conf): { conf: Conf; format?: string } {
  if (!getConfiguredApi(loadedConf)) return { conf: { ...conf, ...loadedConf } };
  const { [MAPRED_MAPPER_CLASS]: _mapper, ...retainedConf } = withoutFormatKeys(conf);
  const mergedConf = { ...retainedConf, ...loadedConf };
  return { conf: mergedConf, format: resolveConfiguredFormatId(mergedConf) };
}
