import { t } from '@vscode/l10n';
import type { HadoopApi } from '../../../common/data/job';
import type { PackedRecords } from '../../../common/data/records';
import type { SearchLiteral } from '../../../common/data/search';
import { InputError } from '../../../common/errors';
import { isSplittableName } from '../../codecs/registry';
import type { Configuration } from '../../conf/configuration';
import { KEY_VALUE_SEPARATOR } from '../../conf/keys';
import type { Path } from '../../fs/path';
import { LineRecordReader } from '../../lines/line-record-reader';
import type { JobContext, TaskAttemptContext } from '../../mapreduce/context';
import { type RecordReader, WrappingRecordReader } from '../../mapreduce/input-format';
import type { InputSplit } from '../../mapreduce/split';
import { sizePlanner } from '../../planners/by-size';
import { Text } from '../../writables/text';
import { FileInputFormat } from '../file-input-format';
import { type FormatRegistration, getLineOptions } from '../registration';
import { LINE_FILE_FORMAT } from './file-format';

/**
 * Returns the key/value separator. Hadoop uses only the low byte of the first UTF-16 code unit of the
 * property's value.
 */
function getSeparatorByte(conf: Configuration): number {
  const separator = conf.get(KEY_VALUE_SEPARATOR, '\t');
  if (separator !== '') return separator.charCodeAt(0) & 0xff;
  throw new InputError(t('The key/value separator is empty.'), {
    key: KEY_VALUE_SEPARATOR,
    remedy: t('Set the separator to one character, or leave it unset to use TAB.'),
    hadoop: 'StringIndexOutOfBoundsException',
  });
}

export class KeyValueLineRecordReader extends WrappingRecordReader<Text, Text, LineRecordReader> {
  readonly #key = new Text();
  readonly #value = new Text();
  readonly #separator: number;

  constructor(conf: Configuration, api: HadoopApi = 'mapreduce') {
    super(new LineRecordReader(undefined, api));
    this.#separator = getSeparatorByte(conf);
    this.wrappedBuiltinReader.expectedSeparator = this.#separator;
  }

  nextKeyValue(): boolean {
    if (!this.wrappedBuiltinReader.nextKeyValue()) return false;
    const {
      viewBuffer: buffer,
      viewStart: start,
      viewLength: length,
    } = this.wrappedBuiltinReader.getCurrentValue();
    let keyLength = 0;
    while (keyLength < length && buffer[start + keyLength] !== this.#separator) keyLength++;
    const valueLength = Math.max(0, length - keyLength - 1);
    this.#key.view(buffer, start, keyLength);
    this.#value.view(buffer, start + length - valueLength, valueLength);
    return true;
  }

  /** @internal */
  override skipRecords(maxRecords: number): number {
    try {
      return this.wrappedBuiltinReader.skipRecords(maxRecords);
    } finally {
      this.skippedCount = this.wrappedBuiltinReader.skippedCount;
    }
  }

  /** @internal */
  override skipUntilLiteral(literal: SearchLiteral): number {
    return this.wrappedBuiltinReader.skipUntilLiteral(literal, false);
  }

  /** @internal */
  override packRecords(maxRecords: number, isSerialized: boolean): PackedRecords | undefined {
    return this.wrappedBuiltinReader.packRecords(maxRecords, isSerialized, this.#separator);
  }

  getCurrentKey(): Text {
    return this.#key;
  }

  getCurrentValue(): Text {
    return this.#value;
  }
}

export class KeyValueTextInputFormat extends FileInputFormat<Text, Text> {
  override isSplitable(_job: JobContext, path: Path): boolean {
    return isSplittableName(path);
  }

  createRecordReader(_split: InputSplit, context: TaskAttemptContext): RecordReader<Text, Text> {
    return new KeyValueLineRecordReader(context.getConfiguration(), this.hadoopApi);
  }
}

export const keyValueTextRegistration: FormatRegistration = {
  name: 'KeyValueTextInputFormat',
  planner: sizePlanner,
  fileFormat: LINE_FILE_FORMAT,
  keyValueClasses: ['Text', 'Text'],
  getSummary: () => t('Lines, divided into key and value at a separator'),
  getOptions: () => [
    { key: KEY_VALUE_SEPARATOR, label: t('Separator'), type: 'bytes', default: '\t' },
    ...getLineOptions(),
  ],
  createFormat: (api) => new KeyValueTextInputFormat(api),
};
