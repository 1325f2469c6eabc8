import { t } from '@vscode/l10n';
import { isSplittableName } from '../../codecs/registry';
import { RECORD_DELIMITER } from '../../conf/keys';
import type { Path } from '../../fs/path';
import { LineRecordReader } from '../../lines/line-record-reader';
import type { JobContext, TaskAttemptContext } from '../../mapreduce/context';
import type { RecordReader } from '../../mapreduce/input-format';
import type { InputSplit } from '../../mapreduce/split';
import { sizePlanner } from '../../planners/by-size';
import type { LongWritable } from '../../writables/primitives';
import type { Text } from '../../writables/text';
import { createCombineRegistration } from '../combine';
import { FileInputFormat } from '../file-input-format';
import { type FormatRegistration, getLineOptions } from '../registration';
import { LINE_FILE_FORMAT } from './file-format';

export class TextInputFormat extends FileInputFormat<LongWritable, Text> {
  override isSplitable(_job: JobContext, path: Path): boolean {
    return isSplittableName(path);
  }

  createRecordReader(_split: InputSplit, context: TaskAttemptContext): RecordReader<LongWritable, Text> {
    return new LineRecordReader(context.getConfiguration().get(RECORD_DELIMITER), this.hadoopApi);
  }
}

export const textRegistration: FormatRegistration = {
  name: 'TextInputFormat',
  planner: sizePlanner,
  fileFormat: LINE_FILE_FORMAT,
  keyValueClasses: ['LongWritable', 'Text'],
  getSummary: () => t('Lines, keyed by byte offset'),
  getOptions: () => [{ key: RECORD_DELIMITER, label: t('Delimiter'), type: 'bytes' }, ...getLineOptions()],
  createFormat: (api) => new TextInputFormat(api),
};

export const combineTextRegistration = createCombineRegistration(
  'CombineTextInputFormat',
  textRegistration,
  () => t('Lines, with small files combined into fewer splits'),
);
