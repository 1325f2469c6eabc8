// Advice for Spark configuration keys that have no effect on the previewed format, and for Hadoop keys that a
// DataFrame ignores.
import { t } from '@vscode/l10n';
import * as keys from '../../../engine/conf/keys';
import * as spark from '../../../engine/conf/spark-keys';
import { BUILTIN_FORMATS } from '../../../engine/registry/formats';
import type { FindingContext } from '../context';
import {
  type PropertyHint,
  type WellKnownKeyRule,
  createRenameKeyFix,
  createSwitchFormatFix,
} from './advice';

const isReadBySpark = ({ family }: FindingContext): boolean => family.name === 'spark';

const CSV_FORMAT = `${spark.OPTION_PREFIX}csv`;
const EXECUTOR_CORES = 'spark.executor.cores';
const EXECUTOR_INSTANCES = 'spark.executor.instances';

/** Returns the id of the first Spark data source that reads the same file format as the previewed format. */
function findMatchingSource({ builtinFormat }: FindingContext): string | undefined {
  return BUILTIN_FORMATS.find(
    ({ registration, family }) =>
      family.name === 'spark' && registration.fileFormat === builtinFormat?.registration.fileFormat,
  )?.id;
}

/** Returns the core count that `spark.master` or the executor properties specify, if any. */
function getConfiguredCores({ conf }: FindingContext): number | undefined {
  const localMatch = /^local(?:$|\[(\d+|\*))/.exec(conf.getRaw('spark.master') ?? '');
  const cores = localMatch
    ? Number(localMatch.at(1) ?? 1)
    : Number(conf.getRaw(EXECUTOR_CORES)) * Number(conf.getRaw(EXECUTOR_INSTANCES));
  if (!Number.isSafeInteger(cores) || cores < 1) return undefined;
  return localMatch ? cores : Math.max(2, cores);
}

function getParallelismHint(context: FindingContext): PropertyHint | undefined {
  if (!isReadBySpark(context))
    return {
      importance: 'later-stage',
      text: t("An InputFormat's splits do not depend on Spark's core count."),
    };
  const parallelismKeys = [spark.MIN_PARTITION_NUM, spark.LEAF_PARALLELISM, spark.DEFAULT_PARALLELISM];
  if (parallelismKeys.some((key) => context.conf.getRaw(key) !== undefined)) return undefined;
  const cores = getConfiguredCores(context);
  const text = t(
    'Spark derives its default parallelism from the cores allocated at run time. To preview the resulting partitions, set {0} to the total core count.',
    spark.DEFAULT_PARALLELISM,
  );
  if (cores === undefined) return { importance: 'minor', text };
  const fix = { label: t('Use "{0}"', cores), conf: { [spark.DEFAULT_PARALLELISM]: String(cores) } };
  return { importance: 'minor', text, fix };
}

const describeMinPartitions = (): string =>
  t(
    'sc.textFile and sc.hadoopFile request at most two splits unless minPartitions is passed. In the preview, the equivalent of minPartitions is {0}.',
    keys.NUM_MAPS,
  );

const SPARK_MAP_COUNT_KEYS = [keys.NUM_MAPS, 'mapred.map.tasks'].map((key) => keys.SPARK_HADOOP_PREFIX + key);

/** Creates the rule for a Hadoop `key` whose DataFrame equivalent is the reader option `optionName`. */
const createReaderOptionRule = (
  key: string,
  optionName: string,
  isApplicable: (context: FindingContext) => boolean,
): WellKnownKeyRule => ({
  keys: [key],
  getPropertyHint: (context, property) =>
    isApplicable(context)
      ? {
          importance: 'minor',
          text: t('The DataFrame equivalent is the reader option {0}.', optionName),
          fix: {
            ...createRenameKeyFix(spark.OPTION_PREFIX + optionName, property),
            label: t('Use "{0}"', optionName),
          },
        }
      : undefined,
});

export const SPARK_KEY_RULES: WellKnownKeyRule[] = [
  {
    keys: [
      spark.MAX_PARTITION_BYTES,
      spark.OPEN_COST,
      spark.MIN_PARTITION_NUM,
      spark.MAX_PARTITION_NUM,
      ...spark.SESSION_KEYS_WITHOUT_OPTION,
    ],
    defaults: { [spark.MAX_PARTITION_BYTES]: '128m', [spark.OPEN_COST]: '4m' },
    getPropertyHint: (context) =>
      isReadBySpark(context)
        ? undefined
        : {
            importance: 'misleading',
            text: t(
              'Only Spark DataFrames read these properties. An InputFormat ignores them, even when called through sc.textFile.',
            ),
            fix: createSwitchFormatFix(findMatchingSource(context)),
          },
  },
  {
    keys: /^spark\.read\./,
    getPropertyHint(context) {
      if (isReadBySpark(context)) return undefined;
      const source = findMatchingSource(context);
      const isCsv =
        context.builtinFormat?.registration.fileFormat.isText &&
        Object.keys(context.job.conf).some((key) => /^spark\.read\.(?:header|comment|sep)$/i.test(key));
      return {
        importance: 'misleading',
        text: t('spark.read options apply only to Spark DataFrame readers, not to an InputFormat.'),
        fix: createSwitchFormatFix(isCsv ? CSV_FORMAT : source),
      };
    },
  },
  {
    keys: [spark.DEFAULT_PARALLELISM],
    getPropertyHint(context, property) {
      if (isReadBySpark(context)) return undefined;
      const text =
        property.value.trim() === '1'
          ? t(
              'In Spark, a default parallelism of 1 makes sc.textFile request a single split. In the preview, the equivalent property is {0}.',
              keys.NUM_MAPS,
            )
          : describeMinPartitions();
      return context.plan.api === 'mapred'
        ? { importance: 'minor', text, fix: createRenameKeyFix(keys.NUM_MAPS, property) }
        : {
            importance: 'minor',
            text: t("An InputFormat's splits do not depend on Spark's core count."),
            fix: createSwitchFormatFix(findMatchingSource(context)),
          };
    },
  },
  {
    keys: ['spark.master', EXECUTOR_CORES, EXECUTOR_INSTANCES, 'spark.cores.max'],
    getPropertyHint: getParallelismHint,
  },
  {
    keys: SPARK_MAP_COUNT_KEYS,
    getPropertyHint: ({ plan }, property) =>
      plan.api === 'mapred'
        ? {
            importance: 'minor',
            text: describeMinPartitions(),
            fix: createRenameKeyFix(keys.NUM_MAPS, property),
          }
        : { importance: 'minor', text: t('Spark ignores the configured number of map tasks.') },
  },
  {
    keys: [keys.SPARK_HADOOP_PREFIX + keys.BUFFER_SIZE],
    getPropertyHint: (_, property) => ({
      importance: 'minor',
      text: t('Spark overwrites this property with the value of {0}.', keys.SPARK_BUFFER_SIZE),
      fix: createRenameKeyFix(keys.SPARK_BUFFER_SIZE, property),
    }),
  },
  {
    keys: [...Object.values(keys.FORMAT_CLASS), keys.USE_NEW_API].map(
      (key) => keys.SPARK_HADOOP_PREFIX + key,
    ),
    getPropertyHint: () => ({
      importance: 'minor',
      text: t(
        'Spark determines the input format from the read call, such as sc.hadoopFile, not from the configuration.',
      ),
    }),
  },
  {
    keys: [
      keys.SPLIT_MAXSIZE,
      keys.SPLIT_MINSIZE,
      keys.SPLIT_MINSIZE_PERNODE,
      keys.SPLIT_MINSIZE_PERRACK,
      keys.NUM_MAPS,
      keys.BLOCK_SIZE,
      keys.LOCAL_BLOCK_SIZE,
    ],
    defaults: {
      [keys.SPLIT_MINSIZE]: '0',
      [keys.NUM_MAPS]: String(keys.DEFAULT_NUM_MAPS),
      [keys.BLOCK_SIZE]: String(keys.DEFAULT_BLOCK_SIZE),
    },
    getPropertyHint: (context, property) =>
      isReadBySpark(context)
        ? {
            importance: 'minor',
            text: t(
              "A DataFrame ignores Hadoop's split size and block size. Set {0} or {1} instead.",
              spark.MAX_PARTITION_BYTES,
              spark.MIN_PARTITION_NUM,
            ),
            fix:
              property.key === keys.SPLIT_MAXSIZE
                ? createRenameKeyFix(spark.MAX_PARTITION_BYTES, property)
                : undefined,
          }
        : undefined,
  },
  createReaderOptionRule(
    keys.RECORD_DELIMITER,
    'lineSep',
    (context) => isReadBySpark(context) && context.builtinFormat?.registration.fileFormat.isText === true,
  ),
  {
    ...createReaderOptionRule(keys.INPUT_DIR_RECURSIVE, 'recursiveFileLookup', isReadBySpark),
    defaults: { [keys.INPUT_DIR_RECURSIVE]: 'false' },
  },
  {
    keys: ['spark.files.maxPartitionBytes', 'spark.files.openCostInBytes'],
    defaults: { 'spark.files.maxPartitionBytes': '128m', 'spark.files.openCostInBytes': '4m' },
    getPropertyHint(context, property) {
      const sqlKey = property.key.replace('spark.', 'spark.sql.');
      return {
        importance: 'minor',
        text: t('Only sc.binaryFiles reads this property. The DataFrame equivalent is {0}.', sqlKey),
        fix: isReadBySpark(context) ? createRenameKeyFix(sqlKey, property) : undefined,
      };
    },
  },
  {
    keys: /^spark\.(?:sql\.)?files\.ignore(?:Corrupt|Missing)Files$/,
    getPropertyHint: (_, { value }) =>
      value.trim().toLowerCase() === 'false'
        ? undefined
        : {
            importance: 'minor',
            text: t(
              'The preview reports every unreadable file, although Spark can skip unreadable files. Skipping is controlled by the spark.sql.files key for a DataFrame, and by the spark.files key for an RDD.',
            ),
          },
  },
  {
    keys: ['spark.hadoopRDD.ignoreEmptySplits'],
    getPropertyHint: () => ({
      importance: 'later-stage',
      text: t(
        "An RDD omits zero-length splits unless this property is false. The preview always shows all of an InputFormat's splits.",
      ),
    }),
  },
  {
    keys: /^spark\.sql\.(?:shuffle\.partitions$|adaptive\.)/,
    getPropertyHint: () => ({
      importance: 'later-stage',
      text: t('These properties control the stages after a shuffle, not the stage that reads the files.'),
    }),
  },
  {
    keys: /^spark\.sql\.(?:(?:parquet|orc)\.(?:mergeSchema|filterPushdown)|parquet\.(?:binaryAsString|int96AsTimestamp))$/,
    getPropertyHint: () => ({
      importance: 'later-stage',
      text: t(
        'The preview shows every row as stored, without schema merging, filter pushdown or type conversion.',
      ),
    }),
  },
  {
    keys: /^spark\.sql\.hive\.convertMetastore(?:Parquet|Orc)$/,
    getPropertyHint: () => ({
      importance: 'later-stage',
      text: t(
        "This property selects whether Spark reads a Hive table as spark.read does or through the table's InputFormat. In the preview, the selected format determines the reader.",
      ),
    }),
  },
];
