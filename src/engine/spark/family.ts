import { t } from '@vscode/l10n';
import type { FormatFamily } from '../formats/family';
import { Path } from '../fs/path';
import { getSparkCodec } from './line-readers';

/** The format family of the `spark.read` data sources. */
export const SPARK_FAMILY: FormatFamily = {
  name: 'spark',
  apis: ['mapreduce'],
  hasInputFormat: false,
  acceptsPathList: false,
  discoversPartitions: true,
  usesBlockSize: false,
  recursionOption: 'recursiveFileLookup',
  getCodec: (path) => getSparkCodec(new Path(path)),
  describeHiddenFiles: (names) =>
    t('Spark skips files whose names start with ".", or start with "_" and contain no "=": {0}', names),
  describeSchemaMismatch: () =>
    t(
      "Spark reads all files with one file's schema, unless schema merging is enabled. The preview shows each row as stored.",
    ),
};
