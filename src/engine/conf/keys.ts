const FILE_INPUT_PREFIX = 'mapreduce.input.fileinputformat';

export const INPUT_DIR = `${FILE_INPUT_PREFIX}.inputdir`;
export const SPLIT_MINSIZE = `${FILE_INPUT_PREFIX}.split.minsize`;
export const SPLIT_MAXSIZE = `${FILE_INPUT_PREFIX}.split.maxsize`;
export const SPLIT_MINSIZE_PERNODE = `${SPLIT_MINSIZE}.per.node`;
export const SPLIT_MINSIZE_PERRACK = `${SPLIT_MINSIZE}.per.rack`;
export const INPUT_DIR_RECURSIVE = `${FILE_INPUT_PREFIX}.input.dir.recursive`;
export const IGNORE_SUBDIRS = `${FILE_INPUT_PREFIX}.input.dir.nonrecursive.ignore.subdirs`;
export const LIST_STATUS_NUM_THREADS = `${FILE_INPUT_PREFIX}.list-status.num-threads`;
export const PATHFILTER_CLASS = 'mapreduce.input.pathFilter.class';
export const BLOCK_SIZE = 'dfs.blocksize';
export const LOCAL_BLOCK_SIZE = 'fs.local.block.size';
export const S3A_BLOCK_SIZE = 'fs.s3a.block.size';
export const NUM_MAPS = 'mapreduce.job.maps';
export const BUFFER_SIZE = 'io.file.buffer.size';
export const CODEC_CLASSES = 'io.compression.codecs';
export const SPARK_BUFFER_SIZE = 'spark.buffer.size';
export const SPARK_HADOOP_PREFIX = 'spark.hadoop.';
export const RECORD_DELIMITER = 'textinputformat.record.delimiter';
export const MAX_LINE_LENGTH = 'mapreduce.input.linerecordreader.line.maxlength';
export const KEY_VALUE_SEPARATOR = 'mapreduce.input.keyvaluelinerecordreader.key.value.separator';
export const LINES_PER_MAP = 'mapreduce.input.lineinputformat.linespermap';
export const FIXED_RECORD_LENGTH = 'fixedlengthinputformat.record.length';
export const FILTER_CLASS = 'mapreduce.input.sequencefileinputfilter.class';
export const FILTER_FREQUENCY = 'mapreduce.input.sequencefileinputfilter.frequency';
export const FILTER_REGEX = 'mapreduce.input.sequencefileinputfilter.regex';
export const FORMAT_CLASS = {
  mapreduce: 'mapreduce.job.inputformat.class',
  mapred: 'mapred.input.format.class',
} as const;
export const USE_NEW_API = 'mapred.mapper.new-api';
export const MAPRED_MAPPER_CLASS = 'mapred.mapper.class';

export { COLUMNS_KEY } from '../../common/formatting/columns';
export const AVRO_READER_SCHEMA = {
  mapreduce: 'avro.schema.input.key',
  mapred: 'avro.input.schema',
} as const;
export const AVRO_IGNORE_WITHOUT_EXTENSION = 'avro.mapred.ignore.inputs.without.extension';
export const PARQUET_READ_SCHEMA = 'parquet.read.schema';
export const PARQUET_SPLIT_FILES = 'parquet.split.files';
export const PARQUET_VERIFY_PAGES = 'parquet.page.verify-checksum.enabled';
export const PARQUET_TASK_SIDE_METADATA = 'parquet.task.side.metadata';
export const PARQUET_FILTER_KEYS = ['parquet.read.filter', 'parquet.private.read.filter.predicate'];
export const ORC_INPUT_SCHEMA = 'orc.mapred.input.schema';
export const ORC_INCLUDE_COLUMNS = 'orc.include.columns';
export const ORC_POSITIONAL_EVOLUTION = 'orc.force.positional.evolution';
export const ORC_CASE_SENSITIVE = 'orc.schema.evolution.case.sensitive';
export const READER_SCHEMA_KEYS = [
  ...Object.values(AVRO_READER_SCHEMA),
  PARQUET_READ_SCHEMA,
  ORC_INPUT_SCHEMA,
];
export const ORC_FILTER_KEYS = ['orc.kryo.sarg'];

export const DEFAULT_BLOCK_SIZE = 128 * 2 ** 20;
export const DEFAULT_S3A_BLOCK_SIZE = 32 * 2 ** 20;
export const DEFAULT_BUFFER_SIZE = 4096;
export const DEFAULT_NUM_MAPS = 2;

export const DEPRECATED_KEYS: ReadonlyMap<string, string> = new Map([
  ['mapred.input.dir', INPUT_DIR],
  ['mapred.min.split.size', SPLIT_MINSIZE],
  ['mapred.max.split.size', SPLIT_MAXSIZE],
  ['mapred.min.split.size.per.node', SPLIT_MINSIZE_PERNODE],
  ['mapred.min.split.size.per.rack', SPLIT_MINSIZE_PERRACK],
  ['mapred.input.dir.recursive', INPUT_DIR_RECURSIVE],
  ['mapred.input.pathFilter.class', PATHFILTER_CLASS],
  ['mapred.map.tasks', NUM_MAPS],
  ['dfs.block.size', BLOCK_SIZE],
  ['mapred.linerecordreader.maxlength', MAX_LINE_LENGTH],
  ['key.value.separator.in.input.line', KEY_VALUE_SEPARATOR],
  ['mapred.line.input.format.linespermap', LINES_PER_MAP],
  ['sequencefile.filter.class', FILTER_CLASS],
  ['sequencefile.filter.frequency', FILTER_FREQUENCY],
  ['sequencefile.filter.regex', FILTER_REGEX],
  ['mapreduce.inputformat.class', FORMAT_CLASS.mapreduce],
]);

/**
 * Returns the current key for `name`. A deprecated alias and its current key share one entry, stored under
 * the current key.
 */
export function resolveDeprecatedKey(name: string): string {
  const key = name.trim();
  return DEPRECATED_KEYS.get(key) ?? key;
}

/** The keys that Spark sets itself, from the read call or from one of its own properties. */
const SPARK_MANAGED_KEYS = new Set<string>([
  BUFFER_SIZE,
  NUM_MAPS,
  USE_NEW_API,
  ...Object.values(FORMAT_CLASS),
]);

/**
 * Returns the Hadoop key that Spark sets for the Spark property `name`. For other names, returns
 * `resolveDeprecatedKey(name)`.
 */
export function toHadoopKey(name: string): string {
  const key = resolveDeprecatedKey(name);
  if (!key.startsWith('spark.')) return key;
  if (key === SPARK_BUFFER_SIZE) return BUFFER_SIZE;
  if (key.startsWith('spark.hive.')) return key.slice('spark.'.length);
  if (!key.startsWith(SPARK_HADOOP_PREFIX)) return key;
  const unprefixedKey = resolveDeprecatedKey(key.slice(SPARK_HADOOP_PREFIX.length));
  // A Spark session never reads its own properties from the Hadoop configuration.
  return unprefixedKey === '' || unprefixedKey.startsWith('spark.') || SPARK_MANAGED_KEYS.has(unprefixedKey)
    ? key
    : unprefixedKey;
}

/**
 * Returns the order in which `name` is applied: Spark copies `spark.hadoop.*` first, then its other keys, and
 * unprefixed keys that the program sets are applied last.
 */
function getPrecedence(name: string): number {
  if (toHadoopKey(name) === resolveDeprecatedKey(name)) return 2;
  return name.trim().startsWith(SPARK_HADOOP_PREFIX) ? 0 : 1;
}

/**
 * Returns `properties` under the keys that a format reads. If both an alias and its current key are set, the
 * later entry takes precedence.
 */
export function withCurrentKeys(properties: Iterable<readonly [string, string]>): Record<string, string> {
  const sortedEntries = [...properties].sort(([a], [b]) => getPrecedence(a) - getPrecedence(b));
  return Object.fromEntries(sortedEntries.map(([name, value]) => [toHadoopKey(name), value]));
}
