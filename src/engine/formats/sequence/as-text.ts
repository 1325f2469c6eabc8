import { t } from '@vscode/l10n';
import type { HadoopApi } from '../../../common/data/job';
import { InputError } from '../../../common/errors';
import type { TaskAttemptContext } from '../../mapreduce/context';
import { type RecordReader, WrappingRecordReader } from '../../mapreduce/input-format';
import type { InputSplit } from '../../mapreduce/split';
import { Text } from '../../writables/text';
import { HADOOP_IO_PACKAGE_PREFIX, type Writable } from '../../writables/writable';
import type { FormatRegistration } from '../registration';
import { SequenceFileRecordReader } from './record-reader';
import { sequenceFileRegistration, SequenceFileInputFormat } from './sequence-file-input-format';

const NON_COMPARABLE_CLASSES = new Set(
  ['Map', 'SortedMap', 'Object', 'EnumSet', 'ArrayPrimitive'].map(
    (name) => `${HADOOP_IO_PACKAGE_PREFIX}${name}Writable`,
  ),
);

class SequenceFileAsTextRecordReader extends WrappingRecordReader<
  Text,
  Text,
  SequenceFileRecordReader<Writable, Writable>
> {
  private readonly key = new Text();
  private readonly value = new Text();

  constructor(private readonly api: HadoopApi) {
    super(new SequenceFileRecordReader(api));
  }

  override initialize(split: InputSplit, context: TaskAttemptContext): void {
    super.initialize(split, context);
    if (this.api === 'mapred') this.checkKeyClass();
  }

  /**
   * Throws if the key class is not a WritableComparable. The old API casts the key on creation, and the new
   * API casts the key after reading a record.
   */
  private checkKeyClass(): void {
    const { keyClass } = this.wrappedBuiltinReader.sequenceFileHeader;
    if (!NON_COMPARABLE_CLASSES.has(keyClass)) return;
    throw new InputError(
      t(
        'SequenceFileAsTextInputFormat requires WritableComparable keys, but the key class is {0}.',
        keyClass,
      ),
      {
        remedy: t('Use {0}.', 'SequenceFileInputFormat'),
        hadoop: 'ClassCastException',
      },
    );
  }

  nextKeyValue(): boolean {
    if (!this.wrappedBuiltinReader.nextKeyValue()) return false;
    if (this.api === 'mapreduce') this.checkKeyClass();
    this.key.set(this.wrappedBuiltinReader.getCurrentKey().toString());
    this.value.set(this.wrappedBuiltinReader.getCurrentValue().toString());
    return true;
  }

  getCurrentKey(): Text {
    return this.key;
  }

  getCurrentValue(): Text {
    return this.value;
  }
}

class SequenceFileAsTextInputFormat extends SequenceFileInputFormat<Text, Text> {
  override createRecordReader(): RecordReader<Text, Text> {
    return new SequenceFileAsTextRecordReader(this.hadoopApi);
  }
}

export const sequenceFileAsTextRegistration: FormatRegistration = {
  ...sequenceFileRegistration,
  name: 'SequenceFileAsTextInputFormat',
  keyValueClasses: ['Text', 'Text'],
  getSummary: () => t('SequenceFiles, with keys and values converted to text'),
  createFormat: (api) => new SequenceFileAsTextInputFormat(api),
};
