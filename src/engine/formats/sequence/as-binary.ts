import { t } from '@vscode/l10n';
import { BZIP2 } from '../../codecs/registry';
import type { RecordReader } from '../../mapreduce/input-format';
import { type BytesWritable, SerializedBytes } from '../../writables/text';
import type { Writable } from '../../writables/writable';
import type { FormatRegistration } from '../registration';
import { SequenceFileRecordReader } from './record-reader';
import { sequenceFileRegistration, SequenceFileInputFormat } from './sequence-file-input-format';

class SequenceFileAsBinaryRecordReader extends SequenceFileRecordReader<BytesWritable, BytesWritable> {
  protected override createWritable(): Writable {
    return new SerializedBytes();
  }

  override nextKeyValue(): boolean {
    const isFirstRecord = !this.hasReadFrame;
    if (!super.nextKeyValue()) return false;
    // Hadoop creates its bzip2 stream before the first value is in the input buffer, so the stream finds no
    // block and the first value is empty.
    if (
      isFirstRecord &&
      this.sequenceFileHeader.compression === 'RECORD' &&
      this.sequenceFileHeader.codec === BZIP2
    )
      this.getCurrentValue().clear();
    return true;
  }
}

export class SequenceFileAsBinaryInputFormat extends SequenceFileInputFormat<BytesWritable, BytesWritable> {
  override createRecordReader(): RecordReader<BytesWritable, BytesWritable> {
    return new SequenceFileAsBinaryRecordReader();
  }
}

export const sequenceFileAsBinaryRegistration: FormatRegistration = {
  ...sequenceFileRegistration,
  name: 'SequenceFileAsBinaryInputFormat',
  keyValueClasses: ['BytesWritable', 'BytesWritable'],
  getSummary: () => t('SequenceFiles, with keys and values as their serialized bytes'),
  createFormat: (api) => new SequenceFileAsBinaryInputFormat(api),
};
