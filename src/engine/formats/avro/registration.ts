import { t } from '@vscode/l10n';
import { AVRO_IGNORE_WITHOUT_EXTENSION, AVRO_READER_SCHEMA } from '../../conf/keys';
import type { FileStatus } from '../../fs/file-system';
import type { JobContext } from '../../mapreduce/context';
import { sizePlanner } from '../../planners/by-size';
import type { RowRecordReader } from '../../rows/row-record-reader';
import { FileInputFormat, filterListing } from '../file-input-format';
import type { FormatRegistration } from '../registration';
import { AVRO_FILE_FORMAT, loadAvroDecoder } from './file-format';

class AvroInputFormat extends FileInputFormat<unknown, unknown> {
  override listStatus(job: JobContext): FileStatus[] {
    const needsSuffix =
      this.hadoopApi === 'mapred' && job.getConfiguration().getBoolean(AVRO_IGNORE_WITHOUT_EXTENSION, true);
    const isIncluded = (file: FileStatus): boolean =>
      !needsSuffix || file.getPath().getName().endsWith('.avro');
    return filterListing(job, super.listStatus(job), isIncluded, 'suffix');
  }

  createRecordReader(): RowRecordReader {
    return new (loadAvroDecoder().AvroRecordReader)(AVRO_READER_SCHEMA[this.hadoopApi]);
  }
}

export const avroRegistration: FormatRegistration = {
  name: 'AvroKeyInputFormat',
  library: {
    artifact: 'org.apache.avro:avro-mapred:1.12.2',
    mapreduce: { id: 'AvroKeyInputFormat', className: 'org.apache.avro.mapreduce.AvroKeyInputFormat' },
    mapred: { id: 'AvroInputFormat', className: 'org.apache.avro.mapred.AvroInputFormat' },
  },
  planner: sizePlanner,
  fileFormat: AVRO_FILE_FORMAT,
  keyValueClasses: ['Text', 'NullWritable'],
  getSummary: () => t('Avro records'),
  getOptions: (api) => [
    { key: AVRO_READER_SCHEMA[api], label: t('Reader schema'), type: 'text', isAdvanced: true },
    ...(api === 'mapred'
      ? [
          {
            key: AVRO_IGNORE_WITHOUT_EXTENSION,
            label: t('Only .avro files'),
            type: 'boolean' as const,
            default: 'true',
            isAdvanced: true,
          },
        ]
      : []),
  ],
  createFormat: (api) => new AvroInputFormat(api),
};
