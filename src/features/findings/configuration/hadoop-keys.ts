// Configuration keys of Hadoop file systems, Hive and Hadoop Streaming that users commonly set in an attempt
// to change splits or records.
import { t } from '@vscode/l10n';
import { parseSize } from '../../../common/formatting/sizes';
import * as keys from '../../../engine/conf/keys';
import { OPTION_PREFIX } from '../../../engine/conf/spark-keys';
import { getScheme } from '../../../engine/fs/path';
import type { FindingContext } from '../context';
import { type WellKnownKeyRule, createRenameKeyFix, createSwitchFormatFix } from './advice';

const HIVE_IO_PACKAGE = 'org.apache.hadoop.hive.ql.io';
const MAPRED_COMBINE_TEXT_CLASS = 'org.apache.hadoop.mapred.lib.CombineTextInputFormat';
const BLOCK_SIZE_KEY_PATTERN =
  /^(?:fs\.)?(file|ftp|kfs|s3|s3n|s3a|s3native|gs|azure|oss|obs|cosn|swift)\.block\.?size$/;
/**
 * Matches the keys for which a value of 64 MB is treated as Hadoop's default, even if no more than
 * `SITE_CONF_KEY_THRESHOLD` keys are unread.
 */
const INHERITED_KEY_PATTERN = /^(?:ftp|kfs|s3|s3native)\.blocksize$/;

const hasLocalPath = ({ job }: FindingContext): boolean =>
  job.paths.some((path) => getScheme(path) === undefined);

/** Returns whether the block size `key` belongs to the file system of at least one input path. */
function isInputStoreKey({ job }: FindingContext, key: string): boolean {
  const normalizeScheme = (name = ''): string =>
    name.replace(/^(?:wasb|abfs)s?$/, 'azure').replace(/^s3\w*/, 's3');
  const keyScheme = normalizeScheme(BLOCK_SIZE_KEY_PATTERN.exec(key)?.[1]);
  return job.paths.some((path) => normalizeScheme(getScheme(path)) === keyScheme);
}

const getS3BlockSizeHint: WellKnownKeyRule['getPropertyHint'] = (context, property) => ({
  importance: 'minor',
  text: t('The block size of S3 files is set by {0}.', keys.S3A_BLOCK_SIZE),
  fix:
    context.conf.getRaw(keys.S3A_BLOCK_SIZE) === undefined
      ? createRenameKeyFix(keys.S3A_BLOCK_SIZE, property)
      : undefined,
});

export const HADOOP_KEY_RULES: WellKnownKeyRule[] = [
  {
    keys: [keys.BLOCK_SIZE],
    defaults: { [keys.BLOCK_SIZE]: String(keys.DEFAULT_BLOCK_SIZE) },
    getPropertyHint(context, property) {
      if (!hasLocalPath(context) && isInputStoreKey(context, keys.S3A_BLOCK_SIZE))
        return getS3BlockSizeHint(context, property);
      if (!hasLocalPath(context))
        return {
          importance: 'later-stage',
          text: t(
            'This property applies only to newly written files. An existing file has the block size that its file system reports.',
          ),
        };
      if (context.conf.getRaw(keys.LOCAL_BLOCK_SIZE) === undefined) return undefined;
      return {
        importance: 'minor',
        text: t('For local files, {0} takes precedence.', keys.LOCAL_BLOCK_SIZE),
        fix: { label: t('Remove {0}', keys.LOCAL_BLOCK_SIZE), conf: { [keys.LOCAL_BLOCK_SIZE]: null } },
      };
    },
  },
  {
    keys: [keys.LOCAL_BLOCK_SIZE],
    getPropertyHint: (context) =>
      hasLocalPath(context)
        ? undefined
        : {
            importance: 'later-stage',
            text: t('This property applies only to local files, and the input has none.'),
          },
  },
  {
    keys: BLOCK_SIZE_KEY_PATTERN,
    defaults: {
      'file.blocksize': '64m',
      'ftp.blocksize': '64m',
      'kfs.blocksize': '64m',
      's3.blocksize': '64m',
      's3native.blocksize': '64m',
      'fs.gs.block.size': '64m',
      'fs.s3.block.size': '64m',
      'fs.s3n.block.size': '64m',
      'fs.s3a.block.size': '32m',
    },
    getPropertyHint(context, property) {
      if (INHERITED_KEY_PATTERN.test(property.key) && parseSize(property.value) === parseSize('64m'))
        return undefined;
      if (!context.family.usesBlockSize)
        return { importance: 'minor', text: t('DataFrame partitions do not depend on the block size.') };
      if (isInputStoreKey(context, property.key))
        return /^(?:fs\.)?s3/.test(property.key) && property.key !== keys.S3A_BLOCK_SIZE
          ? getS3BlockSizeHint(context, property)
          : undefined;
      if (!hasLocalPath(context))
        return {
          importance: 'minor',
          text: t('This block size applies to a file system that the input does not use.'),
        };
      return {
        importance: 'minor',
        text: t('The block size of local files is set by {0}.', keys.LOCAL_BLOCK_SIZE),
        fix: createRenameKeyFix(keys.LOCAL_BLOCK_SIZE, {
          ...property,
          value: parseSize(property.value) ?? property.value,
        }),
      };
    },
  },
];

/**
 * Keys of Hive, Tez and Hadoop Streaming. The keys are checked only for built-in formats, because a custom
 * format may belong to one of those tools and read its keys.
 */
export const TOOL_KEY_RULES: WellKnownKeyRule[] = [
  {
    keys: ['hive.input.format', 'hive.tez.input.format'],
    defaults: {
      'hive.input.format': `${HIVE_IO_PACKAGE}.CombineHiveInputFormat`,
      'hive.tez.input.format': `${HIVE_IO_PACKAGE}.HiveInputFormat`,
    },
    getPropertyHint: ({ builtinFormat }, { value }) => ({
      importance: 'minor',
      text: t(
        "Hive wraps a table's input format in the class that this property specifies. HiveInputFormat uses the wrapped format's splits, while CombineHiveInputFormat combines files similarly to CombineTextInputFormat.",
      ),
      fix: createSwitchFormatFix(
        value.includes('Combine') && builtinFormat?.registration.name === 'TextInputFormat'
          ? MAPRED_COMBINE_TEXT_CLASS
          : undefined,
      ),
    }),
  },
  {
    keys: ['hive.exec.orc.split.strategy'],
    defaults: { 'hive.exec.orc.split.strategy': 'HYBRID' },
    getPropertyHint: () => ({
      importance: 'minor',
      text: t(
        "Only Hive's ORC input format, {0}, reads this property.",
        `${HIVE_IO_PACKAGE}.orc.OrcInputFormat`,
      ),
    }),
  },
  {
    keys: ['hive.mapred.supports.subdirectories'],
    getPropertyHint: (context) => ({
      importance: 'later-stage',
      text: t('To read subdirectories, set {0}.', context.family.recursionOption),
    }),
  },
  {
    keys: /^tez\.grouping\.(?:m(?:in|ax)-size|split-(?:count|waves)|by-(?:count|length))$/,
    defaults: {
      'tez.grouping.min-size': '50m',
      'tez.grouping.max-size': '1g',
      'tez.grouping.split-waves': '1.7',
      'tez.grouping.by-count': 'false',
      'tez.grouping.by-length': 'true',
    },
    getPropertyHint: () => ({
      importance: 'minor',
      text: t(
        "Tez groups an InputFormat's splits into tasks after they are planned. The preview shows the splits before grouping.",
      ),
    }),
  },
  {
    keys: /^(?:hive\.merge\.|spark\.sql\.files\.maxRecordsPerFile$|parquet\.block\.size$|orc\.(?:stripe|block)\.size$|hive\.exec\.orc\.default\.(?:stripe|block)\.size$)/,
    getPropertyHint: () => ({
      importance: 'later-stage',
      text: t("These properties control a job's output files, not how its input is read."),
    }),
  },
  {
    keys: ['skip.header.line.count', 'skip.footer.line.count'],
    defaults: { 'skip.header.line.count': '0', 'skip.footer.line.count': '0' },
    getPropertyHint: () => ({
      importance: 'misleading',
      text: t(
        'Header and footer line counts are Hive table properties, which Hive applies outside the input format. To skip a header line, use {0} with the header option.',
        `${OPTION_PREFIX}csv`,
      ),
    }),
  },
  {
    keys: ['field.delim', 'serialization.encoding'],
    getPropertyHint: () => ({
      importance: 'later-stage',
      text: t("Hive's SerDe applies these properties after the input format has read each record."),
    }),
  },
  {
    keys: /^stream\.recordreader\.(?:class|begin|end|maxrec|lookahead|slowmatch)$/,
    getPropertyHint: () => ({
      importance: 'misleading',
      text: t(
        'Only {0} reads these properties. To preview that format, run it on the JVM with the hadoop-streaming jar on the class path.',
        'org.apache.hadoop.streaming.StreamInputFormat',
      ),
    }),
  },
  {
    keys: /^stream\.map\.input(?:$|\.)/,
    getPropertyHint: () => ({
      importance: 'later-stage',
      text: t(
        "These properties control how Hadoop Streaming writes a record to the mapper's standard input, after the record is read.",
      ),
    }),
  },
  {
    keys: /^(?:(?:mapreduce\.)?map\.output\.key\.field\.separator|stream\.(?:map\.output|reduce\.(?:in|out)put)\.field\.separator|stream\.num\.(?:map|reduce)\.output\.key\.fields)$/,
    getPropertyHint: () => ({
      importance: 'later-stage',
      text: t(
        'These properties set field separators for the map output or later stages. KeyValueTextInputFormat reads its input separator from {0}.',
        keys.KEY_VALUE_SEPARATOR,
      ),
    }),
  },
];
