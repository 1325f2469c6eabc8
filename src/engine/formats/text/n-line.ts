import { t } from '@vscode/l10n';
import { LineRecordReader } from '../../lines/line-record-reader';
import type { RecordReader } from '../../mapreduce/input-format';
import { linesPlanner } from '../../planners/by-lines';
import type { Planner } from '../../planners/planner';
import type { LongWritable } from '../../writables/primitives';
import type { Text } from '../../writables/text';
import { FileInputFormat } from '../file-input-format';
import { type FormatRegistration, getLineOptions } from '../registration';
import { LINE_FILE_FORMAT } from './file-format';

export class NLineInputFormat extends FileInputFormat<LongWritable, Text> {
  /** @internal */
  override getPlanner(): Planner {
    return linesPlanner;
  }

  createRecordReader(): RecordReader<LongWritable, Text> {
    return new LineRecordReader(undefined, this.hadoopApi);
  }
}

export const nLineRegistration: FormatRegistration = {
  name: 'NLineInputFormat',
  mapredPackage: 'org.apache.hadoop.mapred.lib',
  planner: linesPlanner,
  fileFormat: LINE_FILE_FORMAT,
  keyValueClasses: ['LongWritable', 'Text'],
  getSummary: () => t('Lines, with a fixed number of lines per split'),
  getOptions: getLineOptions,
  createFormat: (api) => new NLineInputFormat(api),
};
