// Generates Spark code that reads a Hadoop input format as an RDD. Class names are passed as strings, so the
// generated code does not import the classes.
import type { HadoopApi, Conf, Job } from '../../common/data/job';
import { withoutUnusedClusterKeys } from '../../engine/conf/cluster';
import { createDetachedConfiguration, getLocalBlockSize } from '../../engine/conf/configuration';
import { BLOCK_SIZE, DEFAULT_NUM_MAPS, INPUT_DIR, NUM_MAPS } from '../../engine/conf/keys';
import type { FormatRegistration } from '../../engine/formats/registration';
import { formatInputDir } from '../../engine/fs/input-paths';
import { getScheme } from '../../engine/fs/path';
import { findBuiltinFormat } from '../../engine/registry/formats';
import { quoteJavaString, quotePythonString } from './literals';
import { toPathListEntries } from './path-list';

/** The default block size of Hadoop's local file system, which ignores `dfs.blocksize`. */
const LOCAL_BLOCK_SIZE = 32 * 2 ** 20;

const isLocalPattern = (pattern: string): boolean => getScheme(pattern) === undefined;

/**
 * Converts a path pattern to a URI. Spark would resolve a path without a scheme against its default file
 * system. `s3:` becomes `s3a:`, because Hadoop has no file system for `s3`.
 */
export function toHadoopUri(pattern: string): string {
  if (!isLocalPattern(pattern)) return pattern.replace(/^s3:/i, 's3a:');
  return pattern.startsWith('/') ? `file://${pattern}` : `file:///${pattern}`;
}

/**
 * Returns the properties that give local files the preview's block size, if the block size can affect their
 * splits.
 */
function getLocalBlockConf(
  job: Job,
  registration: FormatRegistration | undefined,
  largestFileBytes: number,
): Conf {
  const readsBlockSize =
    registration?.planner.getOptions('mapreduce').some(({ key }) => key === BLOCK_SIZE) ?? true;
  if (!job.paths.some(isLocalPattern) || !readsBlockSize) return {};
  const size = getLocalBlockSize(createDetachedConfiguration(job.conf));
  if (largestFileBytes <= Math.min(size, LOCAL_BLOCK_SIZE)) return {};
  // A FileSystem reads its block size only once, and Spark has already cached an instance, so the cache must
  // be disabled.
  return { 'fs.local.block.size': String(size), 'fs.file.impl.disable.cache': 'true' };
}

/**
 * Returns the Hadoop configuration for an RDD, without the input paths and the split count, which are passed
 * as arguments.
 */
export function getRddConf(job: Job, largestFileBytes = Infinity): Conf {
  const { [NUM_MAPS]: _maps, [INPUT_DIR]: _paths, ...conf } = withoutUnusedClusterKeys(job);
  return {
    ...conf,
    ...getLocalBlockConf(job, findBuiltinFormat(job.format)?.registration, largestFileBytes),
  };
}

/** Converts a map count of 0 to 1, as Hadoop does. PySpark would replace 0 with its own default. */
const getMinPartitions = ({ conf }: Job): number =>
  createDetachedConfiguration(conf).getInt(NUM_MAPS, DEFAULT_NUM_MAPS) || 1;

function generateSetCalls(target: string, conf: Conf, quoteString = quotePythonString): string[] {
  return Object.entries(conf).map(
    ([key, value]) => `${target}.set(${quoteString(key)}, ${quoteString(value)})`,
  );
}

function generateMapreduceCall(method: string, stringArguments: string[], conf: Conf): string[] {
  const entries = Object.entries(conf).map(
    ([key, value]) => `        ${quotePythonString(key)}: ${quotePythonString(value)},`,
  );
  const confLines = entries.length > 0 ? ['    conf={', ...entries, '    },'] : [];
  return [
    `rdd = sc.${method}(`,
    ...stringArguments.map((text) => `    ${quotePythonString(text)},`),
    ...confLines,
    ')',
  ];
}

function generateMapredCall(classes: string[], conf: Conf, minPartitions: number): string[] {
  return [
    "# PySpark's hadoopFile and hadoopRDD have no minPartitions parameter, so this calls Spark's Java API.",
    'from pyspark import RDD',
    'spark_jvm = sc._jvm.org.apache.spark',
    'job = sc._jvm.org.apache.hadoop.mapred.JobConf(sc._jsc.hadoopConfiguration())',
    ...generateSetCalls('job', conf),
    'pairs = sc._jsc.hadoopRDD(',
    '    job,',
    ...classes.map((name) => `    job.getClassByName(${quotePythonString(name)}),`),
    `    ${minPartitions},`,
    ')',
    'convert = spark_jvm.api.python.WritableToJavaConverter(sc._jsc.broadcast(spark_jvm.util.SerializableConfiguration(job)))',
    'converted = spark_jvm.api.python.PythonHadoopUtil.convertRDD(pairs.rdd(), convert, convert)',
    'rdd = RDD(spark_jvm.api.python.SerDeUtil.pairRDDToPython(converted, 0).toJavaRDD(), sc)',
  ];
}

/** Generates PySpark code that assigns the job's records to `rdd`, with one partition for each split. */
export function generatePySparkCode(
  job: Job,
  api: HadoopApi,
  javaClass: string,
  largestFileBytes?: number,
): string {
  const registration = findBuiltinFormat(job.format)?.registration;
  const classes = [
    javaClass,
    ...(registration?.keyValueClasses ?? ['Writable', 'Writable']).map(
      (name) => `org.apache.hadoop.io.${name}`,
    ),
  ];
  const paths = job.paths.map(toHadoopUri);
  const pathList = toPathListEntries(paths)?.join(',');
  const conf = getRddConf(job, largestFileBytes);
  const confWithInput = { ...conf, [INPUT_DIR]: formatInputDir(paths) };
  if (api === 'mapreduce') {
    const call = pathList
      ? generateMapreduceCall('newAPIHadoopFile', [pathList, ...classes], conf)
      : generateMapreduceCall('newAPIHadoopRDD', classes, confWithInput);
    return call.join('\n');
  }
  const minPartitions = getMinPartitions(job);
  if (registration?.name !== 'TextInputFormat')
    return generateMapredCall(classes, confWithInput, minPartitions).join('\n');
  if (!pathList) return `${generateMapredCall(classes, confWithInput, minPartitions).join('\n')}.values()`;
  return [
    ...generateSetCalls('sc._jsc.hadoopConfiguration()', conf),
    `rdd = sc.textFile(${quotePythonString(pathList)}, minPartitions=${minPartitions})`,
  ].join('\n');
}

/** Generates Scala code that assigns the job's records to `rdd`, with one partition for each split. */
export function generateScalaCode(
  job: Job,
  api: HadoopApi,
  javaClass: string,
  largestFileBytes?: number,
): string {
  const conf = {
    ...getRddConf(job, largestFileBytes),
    [INPUT_DIR]: formatInputDir(job.paths.map(toHadoopUri)),
  };
  const classes = 'format, classOf[AnyRef], classOf[AnyRef]';
  return [
    'val job = new org.apache.hadoop.mapred.JobConf(sc.hadoopConfiguration)',
    ...generateSetCalls('job', conf, quoteJavaString),
    `type Format = org.apache.hadoop.${api}.InputFormat[AnyRef, AnyRef]`,
    `val format = job.getClassByName(${quoteJavaString(javaClass)}).asInstanceOf[Class[Format]]`,
    '// A RecordReader reuses its key and value objects, so copy them before you cache or collect the RDD.',
    api === 'mapred'
      ? `val rdd = sc.hadoopRDD(job, ${classes}, ${getMinPartitions(job)})`
      : `val rdd = sc.newAPIHadoopRDD(job, ${classes})`,
  ].join('\n');
}
