import { t } from '@vscode/l10n';
import { ORC_INCLUDE_COLUMNS, ORC_INPUT_SCHEMA } from '../../conf/keys';
import type { FileStatus } from '../../fs/file-system';
import type { JobContext } from '../../mapreduce/context';
import { sizePlanner } from '../../planners/by-size';
import type { RowRecordReader } from '../../rows/row-record-reader';
import { FileInputFormat, filterListing } from '../file-input-format';
import type { FormatRegistration } from '../registration';
import { loadOrcDecoder, ORC_FILE_FORMAT } from './file-format';

class OrcInputFormat extends FileInputFormat<unknown, unknown> {
  /** Skips empty files, and also directories, because a directory has length 0 on HDFS. */
  override listStatus(job: JobContext): FileStatus[] {
    const files = filterListing(job, super.listStatus(job), (entry) => !entry.isDirectory(), 'directory');
    return filterListing(job, files, (file) => file.getLen() > 0, 'empty');
  }

  createRecordReader(): RowRecordReader {
    return loadOrcDecoder().createOrcReader();
  }
}

export const orcRegistration: FormatRegistration = {
  name: 'OrcInputFormat',
  library: {
    // orc-mapreduce does not supply hive-storage-api and protobuf-java transitively, so both are listed.
    artifact:
      'org.apache.orc:orc-mapreduce:2.3.1,org.apache.hive:hive-storage-api:2.8.1,com.google.protobuf:protobuf-java:3.25.8',
    mapreduce: { id: 'OrcInputFormat', className: 'org.apache.orc.mapreduce.OrcInputFormat' },
    mapred: { id: 'mapred.OrcInputFormat', className: 'org.apache.orc.mapred.OrcInputFormat' },
  },
  planner: sizePlanner,
  fileFormat: ORC_FILE_FORMAT,
  keyValueClasses: ['NullWritable', 'Text'],
  getSummary: () => t('ORC rows'),
  getOptions: () => [
    { key: ORC_INPUT_SCHEMA, label: t('Reader schema'), type: 'text', isAdvanced: true },
    { key: ORC_INCLUDE_COLUMNS, label: t('Included columns'), type: 'text', isAdvanced: true },
  ],
  createFormat: (api) => new OrcInputFormat(api),
};
