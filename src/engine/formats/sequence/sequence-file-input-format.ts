import { t } from '@vscode/l10n';
import { InputError } from '../../../common/errors';
import type { FileStatus } from '../../fs/file-system';
import { Path } from '../../fs/path';
import type { JobContext } from '../../mapreduce/context';
import type { RecordReader } from '../../mapreduce/input-format';
import { sizePlanner } from '../../planners/by-size';
import { createCombineRegistration } from '../combine';
import { FileInputFormat } from '../file-input-format';
import type { FormatRegistration } from '../registration';
import { SEQUENCE_FILE_FORMAT } from './file-format';
import { SYNC_INTERVAL } from './layout';
import { SequenceFileRecordReader } from './record-reader';

export class SequenceFileInputFormat<K, V> extends FileInputFormat<K, V> {
  override getFormatMinSplitSize(): number {
    return SYNC_INTERVAL;
  }

  /** Treats each subdirectory as a MapFile, and lists the MapFile's `data` file instead. */
  override listStatus(job: JobContext): FileStatus[] {
    return super.listStatus(job).map((entry) => {
      if (!entry.isDirectory()) return entry;
      const path = new Path(entry.getPath(), 'data');
      const dataFile = path.getFileSystem(job.getConfiguration()).getFileStatus(path);
      if (dataFile) return dataFile;
      throw new InputError(
        t(
          'SequenceFileInputFormat treats a subdirectory as a MapFile, but this subdirectory has no file named "data".',
        ),
        {
          path: entry.getPath().toString(),
          remedy: t('Enable recursive listing, or select the files with a glob pattern.'),
          hadoop: 'FileNotFoundException',
        },
      );
    });
  }

  createRecordReader(): RecordReader<K, V> {
    return new SequenceFileRecordReader<K, V>(this.hadoopApi);
  }
}

export const sequenceFileRegistration: FormatRegistration = {
  name: 'SequenceFileInputFormat',
  planner: sizePlanner,
  fileFormat: SEQUENCE_FILE_FORMAT,
  getSummary: () => t('SequenceFiles and MapFiles'),
  getOptions: () => [],
  createFormat: (api) => new SequenceFileInputFormat(api),
};

export const combineSequenceFileRegistration = createCombineRegistration(
  'CombineSequenceFileInputFormat',
  sequenceFileRegistration,
  () => t('SequenceFiles, combined into fewer splits'),
);
