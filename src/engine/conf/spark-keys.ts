const FILES_PREFIX = 'spark.sql.files';

export const MAX_PARTITION_BYTES = `${FILES_PREFIX}.maxPartitionBytes`;
export const OPEN_COST = `${FILES_PREFIX}.openCostInBytes`;
export const MIN_PARTITION_NUM = `${FILES_PREFIX}.minPartitionNum`;
export const MAX_PARTITION_NUM = `${FILES_PREFIX}.maxPartitionNum`;
export const IGNORE_INVALID_PARTITIONS = `${FILES_PREFIX}.ignoreInvalidPartitionPaths`;
export const IGNORED_PATH_SEGMENT_REGEX = `${FILES_PREFIX}.ignoredPathSegmentRegex`;
export const READ_ARCHIVES = `${FILES_PREFIX}.archive.reader.enabled`;
export const DEFAULT_PARALLELISM = 'spark.default.parallelism';
export const LEAF_PARALLELISM = 'spark.sql.leafNodeDefaultParallelism';
export const PARTITION_TYPE_INFERENCE = 'spark.sql.sources.partitionColumnTypeInference.enabled';
export const IGNORE_SINK_LOG = 'spark.sql.streaming.fileStreamSink.ignoreMetadata';
export const JAVA_CHARSETS = 'spark.sql.legacy.javaCharsets';

/** The session keys that a DataFrame plan reads but that have no `FormatOption`. */
export const SESSION_KEYS_WITHOUT_OPTION = [
  IGNORE_INVALID_PARTITIONS,
  IGNORE_SINK_LOG,
  IGNORED_PATH_SEGMENT_REGEX,
  READ_ARCHIVES,
  LEAF_PARALLELISM,
  PARTITION_TYPE_INFERENCE,
  JAVA_CHARSETS,
];

/**
 * DataFrameReader options are stored in the configuration under this prefix. Spark itself has no such keys.
 */
export const OPTION_PREFIX = 'spark.read.';
