import { t } from '@vscode/l10n';
import type { HadoopApi, Conf, FormatFamilyName, Job, JobOptions } from '../../common/data/job';
import { InputError } from '../../common/errors';
import type { DriverProgram } from '../../common/mapreduce/driver';
import { maskArgument } from '../../common/parsing/arguments';
import { formatSplitParts } from '../../common/parsing/task-log-line';
import type { CopyAsFormat } from '../../common/protocol/messages';
import { FORMAT_CLASS, INPUT_DIR, USE_NEW_API } from '../../engine/conf/keys';
import { withS3aCredentials } from '../../engine/conf/s3-keys';
import { omitSecrets } from '../../engine/conf/secrets';
import { formatInputDir, resolveBasePath } from '../../engine/fs/input-paths';
import { getConfiguredFormat, withoutFormatKeys } from '../../engine/registry/configured-format';
import { findBuiltinFormat, getFormatFamily, getJavaConf } from '../../engine/registry/formats';
import {
  toSparkProperties,
  generateDataFrameCode,
  getDataFrameProperties,
  splitReaderOptions,
} from './dataframe-code';
import { quoteJavaString, toHex } from './literals';
import { formatOmittedSecretsComment } from './omitted-secrets';
import { toPathListEntries } from './path-list';
import { generatePySparkCode, generateScalaCode, getRddConf } from './spark-code';

/** The placeholder for a secret in a driver's arguments. */
export const SECRET_ARGUMENT_PLACEHOLDER = 'SECRET';

export type Shell = 'posix' | 'powershell';

export function quoteShellArgument(argument: string, shell: Shell): string {
  const hasControlCharacters = /\p{Cc}/u.test(argument);
  if (shell === 'powershell') {
    if (/^[\w/:][\w./:-]*$|^--?[\w-]+$/.test(argument)) return argument;
    // PowerShell also treats typographic quotes as quotation marks.
    return hasControlCharacters
      ? `"${argument.replace(/[`$"“”„]/g, '`$&').replace(/\p{Cc}/gu, (char) => `$([char]0x${toHex(char, 2)})`)}"`
      : `'${argument.replace(/['‘’‚‛]/g, '$&$&')}'`;
  }
  if (/^[\w./:@+,-][\w./:=@+,-]*$/.test(argument)) return argument;
  if (!hasControlCharacters) return `'${argument.replaceAll("'", `'\\''`)}'`;
  const namedEscapes = new Map([
    ['\t', '\\t'],
    ['\n', '\\n'],
    ['\r', '\\r'],
  ]);
  const escapeControl = (char: string): string =>
    namedEscapes.get(char) ??
    Array.from(Buffer.from(char), (byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
  return `$'${argument.replace(/['\\]/g, '\\$&').replace(/\p{Cc}/gu, escapeControl)}'`;
}

function escapeXmlText(key: string, text: string): string {
  // eslint-disable-next-line no-control-regex -- matches the characters that XML 1.0 forbids
  if (text === '' || /[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/.test(text)) {
    throw new InputError(
      t('The value of {0} is empty or contains a control character, so it cannot be written as XML.', key),
      {
        remedy: t('Choose another "Copy as" format.'),
      },
    );
  }
  return text.replace(
    /[&<>\t\n\r]/g,
    (char) => ({ '&': '&amp;', '<': '&lt;', '>': '&gt;' })[char] ?? `&#${char.charCodeAt(0)};`,
  );
}

export interface CopySource {
  job: Job;
  api: HadoopApi;
  /** The input format's Java class name, if it has one. */
  javaClass?: string;
  /** The class path with which the job ran, if it ran on the JVM. */
  classpath?: string[];
  largestFileBytes?: number;
  shell: Shell;
  /** The directory against which a relative `basePath` is resolved, with forward slashes. */
  workingDirectory?: string;
  /**
   * The driver that submitted the job. `job` may have been modified since `submitted`. The driver's secrets
   * are placeholders.
   */
  driver?: DriverProgram & { submitted: JobOptions };
}

function generateJavaCode({ job, api, javaClass }: CopySource): string {
  const setStatements = Object.entries(job.conf).map(
    ([key, value]) => `conf.set(${quoteJavaString(key)}, ${quoteJavaString(value)});`,
  );
  const formatStatement =
    javaClass &&
    `${api === 'mapred' ? 'conf.setInputFormat' : 'job.setInputFormatClass'}(${javaClass.replaceAll('$', '.')}.class);`;
  return (
    api === 'mapred'
      ? ['JobConf conf = new JobConf();', ...setStatements, formatStatement]
      : [
          'Configuration conf = new Configuration();',
          ...setStatements,
          'Job job = Job.getInstance(conf);',
          formatStatement,
        ]
  )
    .filter(Boolean)
    .join('\n');
}

function createRddCode(
  { job, api, javaClass, largestFileBytes }: CopySource,
  language: 'python' | 'scala',
): string {
  if (!javaClass)
    throw new InputError(t('Spark code requires an input format that has a Java class.'), {
      remedy: t('Choose another "Copy as" format.'),
    });
  if (language === 'scala') return generateScalaCode(job, api, javaClass, largestFileBytes);
  if (findBuiltinFormat(job.format)?.registration.library)
    throw new InputError(t("PySpark's RDDs cannot convert the records of {0}.", job.format), {
      remedy: t('Choose another "Copy as" format.'),
    });
  return generatePySparkCode(job, api, javaClass, largestFileBytes);
}

/** Generates Spark code and spark-submit properties for the formats of one family. */
interface SparkCodeGenerator {
  createCode(source: CopySource, language: 'python' | 'scala'): string;
  getSubmitProperties(source: CopySource): Conf;
}

const SPARK_GENERATORS: Record<FormatFamilyName, SparkCodeGenerator> = {
  hadoop: {
    createCode: createRddCode,
    getSubmitProperties: ({ job, largestFileBytes }) => toSparkProperties(getRddConf(job, largestFileBytes)),
  },
  spark: {
    createCode: ({ job }, language) => generateDataFrameCode(job, language),
    getSubmitProperties: ({ job }) => getDataFrameProperties(job),
  },
};

function generateConfXml(conf: Conf): string {
  const properties = Object.entries(conf).map(
    ([key, value]) =>
      `  <property>\n    <name>${escapeXmlText(key, key)}</name>\n    <value>${escapeXmlText(key, value)}</value>\n  </property>\n`,
  );
  return `<configuration>\n${properties.join('')}</configuration>\n`;
}

const toFlagArguments = (flag: string, conf: Conf): string[] =>
  Object.entries(conf).flatMap(([key, value]) => [flag, `${key}=${value}`]);

function createSubmitArguments(properties: Conf): string[] {
  const keyWithCarriageReturn = Object.keys(properties).find((key) => properties[key].includes('\r'));
  if (keyWithCarriageReturn)
    throw new InputError(t('spark-submit would drop the carriage return in {0}.', keyWithCarriageReturn), {
      remedy: t('Choose another "Copy as" format.'),
    });
  return toFlagArguments('--conf', properties);
}

/**
 * Returns the `--mapper` arguments. In `FILE.java#NAME`, the file identifies the project that contains the
 * class.
 */
function getMapperArguments({ mapper, project }: Job): string[] {
  if (!mapper) return [];
  return ['--mapper', project && !mapper.endsWith('.java') ? `${project}#${mapper}` : mapper];
}

function getReaderArguments({ job, classpath = [], shell }: CopySource): string[] {
  return [
    ...Object.entries(job.layouts ?? {}).flatMap(([name, layout]) => ['--writable', `${name}=${layout}`]),
    ...(classpath.length > 0 ? ['--classpath', classpath.join(shell === 'powershell' ? ';' : ':')] : []),
    ...(job.jvm ? ['--jvm'] : []),
  ];
}

/**
 * Returns a `--driver` command with only the values that differ from the driver's submission. Returns
 * undefined if a submitted key was removed, since no flag can unset a key.
 */
function getDriverArguments(source: CopySource, omittedKeys: string[]): string[] | undefined {
  const { job, driver } = source;
  if (!driver || !getFormatFamily(job.format).hasInputFormat) return undefined;
  const { program, args, submitted } = driver;
  const retainedKeys = [...Object.keys(job.conf), ...omittedKeys];
  if (Object.keys(submitted.conf).some((key) => !retainedKeys.includes(key))) return undefined;
  const overrides = Object.entries(job.conf).filter(([key, value]) => submitted.conf[key] !== value);
  return [
    'inputformat',
    job.mapper ? 'map' : 'records',
    '--driver',
    program,
    ...(job.task ? [...(toPathListEntries(job.paths) ?? []), '--task', formatSplitParts(job.task)] : []),
    ...(job.format === submitted.format ? [] : ['--format', job.format]),
    ...(job.mapper === submitted.mapper ? [] : getMapperArguments(job)),
    ...toFlagArguments('-D', Object.fromEntries(overrides)),
    ...getReaderArguments(source),
    ...(args.length > 0
      ? ['--', ...args.map((argument) => maskArgument(argument, SECRET_ARGUMENT_PLACEHOLDER))]
      : []),
  ];
}

function getCommandArguments(source: CopySource): string[] {
  const { job, shell } = source;
  const isWindows = shell === 'powershell';
  const entries = toPathListEntries(job.paths);
  // On Windows, a backslash in a PATH argument is a directory separator, not an escape character.
  const paths = isWindows && entries?.some((entry) => entry.includes('\\')) ? undefined : entries;
  const { options, properties } = splitReaderOptions(job.conf);
  return [
    'inputformat',
    job.mapper ? 'map' : 'records',
    ...(paths ?? []),
    ...(job.task ? ['--task', formatSplitParts(job.task)] : []),
    '--format',
    job.format,
    ...toFlagArguments('-D', paths ? properties : { ...properties, [INPUT_DIR]: formatInputDir(job.paths) }),
    ...toFlagArguments('--option', options),
    ...getMapperArguments(job),
    ...getReaderArguments(source),
  ];
}

/**
 * Returns the configuration for the `-D` and XML outputs. If `job.conf` names an input format, replaces that
 * format with `javaClass`.
 */
function withDisplayedFormat({ job, api, javaClass }: CopySource): Conf {
  const conf = withoutFormatKeys(job.conf);
  if (!javaClass || !getConfiguredFormat(job.conf)) return conf;
  return { ...conf, [FORMAT_CLASS[api]]: javaClass, [USE_NEW_API]: String(api === 'mapreduce') };
}

/** Makes `basePath` absolute, like the copied input paths, so that the code can run in any directory. */
function withAbsoluteBasePath({ job: { conf }, workingDirectory }: CopySource): Conf {
  const key = Object.keys(conf).find((name) => /^spark\.read\.basePath$/i.test(name));
  return key && workingDirectory ? { ...conf, [key]: resolveBasePath(conf[key], workingDirectory) } : conf;
}

/**
 * Generates the "Copy as" text for a job, with its secrets omitted. Shell arguments get no comment about
 * omitted secrets, because they may be pasted into a longer command line.
 */
export function generateCopyText(form: CopyAsFormat, originalSource: CopySource): string {
  const { conf, omittedKeys } = omitSecrets(withAbsoluteBasePath(originalSource));
  const job = { ...originalSource.job, conf: form === 'cli' ? conf : withS3aCredentials(conf) };
  const family = getFormatFamily(job.format);
  const generator = SPARK_GENERATORS[family.name];
  const usesOriginalKeys = form === 'cli' || !family.hasInputFormat;
  const source = { ...originalSource, job: usesOriginalKeys ? job : { ...job, conf: getJavaConf(job) } };
  const formatArguments = (args: string[]): string =>
    args.map((argument) => quoteShellArgument(argument, source.shell)).join(' ');
  // Generated code and commands specify the format directly, so the format keys are removed from their
  // configuration.
  const sourceWithoutFormat = { ...source, job: { ...source.job, conf: withoutFormatKeys(source.job.conf) } };
  switch (form) {
    case 'flags':
      return formatArguments(toFlagArguments('-D', withDisplayedFormat(source)));
    case 'xml':
      return (
        formatOmittedSecretsComment(omittedKeys, '<!--', ' -->') +
        generateConfXml(withDisplayedFormat(source))
      );
    case 'java':
      return formatOmittedSecretsComment(omittedKeys, '//') + generateJavaCode(sourceWithoutFormat);
    case 'spark':
      return (
        formatOmittedSecretsComment(omittedKeys, '#') + generator.createCode(sourceWithoutFormat, 'python')
      );
    case 'scala':
      return (
        formatOmittedSecretsComment(omittedKeys, '//') + generator.createCode(sourceWithoutFormat, 'scala')
      );
    case 'submit':
      return formatArguments(createSubmitArguments(generator.getSubmitProperties(sourceWithoutFormat)));
    case 'cli':
      return formatArguments(
        getDriverArguments(source, omittedKeys) ?? getCommandArguments(sourceWithoutFormat),
      );
  }
}
