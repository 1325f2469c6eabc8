// Generates PySpark or Scala code that runs a DataFrame job in an existing session, and the properties for a
// new session.
import type { Conf, Job } from '../../common/data/job';
import { parseColumns } from '../../common/formatting/columns';
import { withoutUnusedClusterKeys } from '../../engine/conf/cluster';
import {
  BUFFER_SIZE,
  COLUMNS_KEY,
  INPUT_DIR,
  SPARK_BUFFER_SIZE,
  SPARK_HADOOP_PREFIX,
} from '../../engine/conf/keys';
import * as keys from '../../engine/conf/spark-keys';
import { isRowFormat } from '../../engine/registry/formats';
import { getPlanner } from '../../engine/registry/planners';
import { quoteJavaString, quotePythonString } from './literals';
import { toHadoopUri } from './spark-code';

/**
 * Returns the defaults that the preview assumes. The generated code sets them explicitly, because a cluster
 * has its own parallelism and may configure different sizes.
 */
function getAssumedConf(): Conf {
  const options = getPlanner({ planner: 'dataframe' }).getOptions('mapreduce');
  return Object.fromEntries(options.flatMap(({ key, default: value }) => (value ? [[key, value]] : [])));
}

interface SparkLanguageSyntax {
  quoteString(text: string): string;
  commentPrefix: string;
  declaration: string;
  formatPaths(quotedPaths: string): string;
}

const LANGUAGE_SYNTAXES = {
  python: {
    quoteString: quotePythonString,
    commentPrefix: '#',
    declaration: 'df',
    formatPaths: (quotedPaths): string => `[${quotedPaths}]`,
  },
  scala: {
    quoteString: quoteJavaString,
    commentPrefix: '//',
    declaration: 'val df',
    formatPaths: (quotedPaths): string => quotedPaths,
  },
} satisfies Record<string, SparkLanguageSyntax>;

/**
 * Separates the DataFrame reader options in `conf` from the other properties, and removes the options' key
 * prefix.
 */
export function splitReaderOptions(conf: Conf): { options: Conf; properties: Conf } {
  const [options, properties]: Conf[] = [{}, {}];
  for (const [key, value] of Object.entries(conf)) {
    if (key.startsWith(keys.OPTION_PREFIX)) options[key.slice(keys.OPTION_PREFIX.length)] = value;
    else properties[key] = value;
  }
  return { options, properties };
}

/**
 * Converts `conf` to spark-submit properties. spark-submit ignores keys without the `spark.` prefix, and
 * Spark overwrites Hadoop's buffer size with its own key.
 */
export function toSparkProperties(conf: Conf): Conf {
  const entries = Object.entries(conf);
  return Object.fromEntries([
    ...entries.filter(([key]) => key.startsWith('spark.')),
    ...entries
      .filter(([key]) => !key.startsWith('spark.'))
      .map(([key, value]) => [key === BUFFER_SIZE ? SPARK_BUFFER_SIZE : SPARK_HADOOP_PREFIX + key, value]),
  ]) as Conf;
}

export function getDataFrameProperties(job: Job): Conf {
  const { [COLUMNS_KEY]: _columns, [INPUT_DIR]: _paths, ...conf } = withoutUnusedClusterKeys(job);
  return toSparkProperties({ ...getAssumedConf(), ...splitReaderOptions(conf).properties });
}

/**
 * Returns the properties to set in a running session. A session rejects changes to most Spark keys, including
 * the default parallelism. The session passes its properties to Hadoop unchanged, so Hadoop keys must have no
 * prefix.
 */
function getSessionConf(job: Job): Conf {
  const properties = getDataFrameProperties(job);
  const sessionConf: Conf = { [keys.LEAF_PARALLELISM]: properties[keys.DEFAULT_PARALLELISM] };
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith(SPARK_HADOOP_PREFIX)) sessionConf[key.slice(SPARK_HADOOP_PREFIX.length)] = value;
    else if (key === SPARK_BUFFER_SIZE) sessionConf[BUFFER_SIZE] = value;
    else if (key.startsWith('spark.sql.files.') || keys.SESSION_KEYS_WITHOUT_OPTION.includes(key))
      sessionConf[key] = value;
  }
  return sessionConf;
}

/** Quotes a column name with backticks if necessary. In an unquoted name, a dot selects a nested field. */
const quoteColumnName = (name: string): string =>
  /^\w+$/.test(name) ? name : `\`${name.replaceAll('`', '``')}\``;

/** Generates code that assigns the job's rows to `df`, with the same partitions as the preview. */
export function generateDataFrameCode(job: Job, languageName: keyof typeof LANGUAGE_SYNTAXES): string {
  const language: SparkLanguageSyntax = LANGUAGE_SYNTAXES[languageName];
  const formatArguments = (texts: string[]): string =>
    texts.map((text) => language.quoteString(text)).join(', ');
  const source = job.format.slice(keys.OPTION_PREFIX.length);
  const sessionConf = getSessionConf(job);
  const keysToUnset = [keys.MIN_PARTITION_NUM, keys.MAX_PARTITION_NUM].filter((key) => !(key in sessionConf));
  const options = Object.entries(splitReaderOptions(job.conf).options).map(([name, value]) => [
    name,
    name.toLowerCase() === 'basepath' && !value.startsWith('file:') ? toHadoopUri(value) : value,
  ]);
  const columns = isRowFormat(job.format) ? parseColumns(job.conf[COLUMNS_KEY] ?? '') : [];
  return [
    ...(source === 'avro' ? [`${language.commentPrefix} Start Spark with its spark-avro package.`] : []),
    ...Object.entries(sessionConf).map((pair) => `spark.conf.set(${formatArguments(pair)})`),
    ...keysToUnset.map((key) => `spark.conf.unset(${formatArguments([key])})`),
    `${language.declaration} = (`,
    `    spark.read.format(${formatArguments([source])})`,
    ...options.map((pair) => `    .option(${formatArguments(pair)})`),
    `    .load(${language.formatPaths(formatArguments(job.paths.map(toHadoopUri)))})`,
    ...(columns.length > 0 ? [`    .select(${formatArguments(columns.map(quoteColumnName))})`] : []),
    ')',
  ].join('\n');
}
