import { t } from '@vscode/l10n';
import type { HadoopApi, FormatFamilyName } from '../../common/data/job';
import type { CompressionCodec } from '../codecs/codec';
import { getCodec } from '../codecs/registry';
import { INPUT_DIR_RECURSIVE } from '../conf/keys';

/**
 * The capabilities and rules that all formats of one framework share. Callers query these members instead of
 * testing for Hadoop or Spark.
 */
export interface FormatFamily {
  readonly name: FormatFamilyName;
  /** The APIs under which each format of the family is registered. */
  readonly apis: HadoopApi[];
  /**
   * Whether each format has a Java InputFormat class, which is required to run on the JVM or with a Mapper.
   */
  readonly hasInputFormat: boolean;
  /** Whether a comma in an input path separates several paths. */
  readonly acceptsPathList: boolean;
  /** Whether the framework reads partition directories, such as `day=1`, without recursive listing. */
  readonly discoversPartitions: boolean;
  /** Whether the file system's block size affects the splits. */
  readonly usesBlockSize: boolean;
  /** The name of the option that enables recursive listing. */
  readonly recursionOption: string;
  /** Returns the codec that the framework selects for the file name in `path`, if any. */
  getCodec(path: string): CompressionCodec | undefined;
  /** Returns a message that states the framework's rule for hidden files, followed by `names`. */
  describeHiddenFiles(names: string): string;
  /** Returns a message that states how the framework reads files with different schemas. */
  describeSchemaMismatch(): string;
}

export const HADOOP_FAMILY: FormatFamily = {
  name: 'hadoop',
  apis: ['mapreduce', 'mapred'],
  hasInputFormat: true,
  acceptsPathList: true,
  discoversPartitions: false,
  usesBlockSize: true,
  recursionOption: INPUT_DIR_RECURSIVE,
  getCodec,
  describeHiddenFiles: (names) => t('Hadoop skips files whose names begin with "_" or ".": {0}', names),
  describeSchemaMismatch: () => t('Each task reads rows with the schema of its input file.'),
};
