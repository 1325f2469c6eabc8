import { t } from '@vscode/l10n';
import { PARQUET_READ_SCHEMA, PARQUET_SPLIT_FILES, PARQUET_TASK_SIDE_METADATA } from '../../conf/keys';
import type { FileStatus } from '../../fs/file-system';
import type { JobContext } from '../../mapreduce/context';
import { listInputStatuses } from '../../mapreduce/listing';
import { sizePlanner } from '../../planners/by-size';
import { createUnsupportedError } from '../../rows/errors/corruption';
import type { RowRecordReader } from '../../rows/row-record-reader';
import { FileInputFormat } from '../file-input-format';
import type { FormatRegistration } from '../registration';
import { loadParquetDecoder, PARQUET_FILE_FORMAT } from './file-format';

class ParquetInputFormat extends FileInputFormat<unknown, unknown> {
  override isSplitable(job: JobContext): boolean {
    return this.hadoopApi === 'mapred' || job.getConfiguration().getBoolean(PARQUET_SPLIT_FILES, true);
  }

  /** With the new API (mapreduce), ParquetInputFormat always lists subdirectories recursively. */
  override listStatus(job: JobContext): FileStatus[] {
    const conf = job.getConfiguration();
    if (!conf.getBoolean(PARQUET_TASK_SIDE_METADATA, true))
      throw createUnsupportedError(`${PARQUET_TASK_SIDE_METADATA}=false`, PARQUET_TASK_SIDE_METADATA);
    return this.hadoopApi === 'mapred' ? super.listStatus(job) : listInputStatuses(job, undefined, true);
  }

  createRecordReader(): RowRecordReader {
    return loadParquetDecoder().createParquetReader();
  }
}

export const parquetRegistration: FormatRegistration = {
  name: 'ParquetInputFormat',
  library: {
    artifact: 'org.apache.parquet:parquet-hadoop:1.18.2',
    mapreduce: {
      id: 'ParquetInputFormat',
      className: 'org.apache.parquet.hadoop.example.ExampleInputFormat',
    },
    mapred: {
      id: 'DeprecatedParquetInputFormat',
      className: 'org.apache.parquet.hadoop.mapred.DeprecatedParquetInputFormat',
      requiredConf: { 'parquet.read.support.class': 'org.apache.parquet.hadoop.example.GroupReadSupport' },
    },
  },
  planner: sizePlanner,
  fileFormat: PARQUET_FILE_FORMAT,
  keyValueClasses: ['NullWritable', 'Text'],
  getSummary: () => t('Parquet rows'),
  getOptions: (api) => [
    { key: PARQUET_READ_SCHEMA, label: t('Reader schema'), type: 'text', isAdvanced: true },
    ...(api === 'mapreduce'
      ? [
          {
            key: PARQUET_SPLIT_FILES,
            label: t('Split files'),
            type: 'boolean' as const,
            default: 'true',
            isAdvanced: true,
          },
        ]
      : []),
  ],
  createFormat: (api) => new ParquetInputFormat(api),
};
