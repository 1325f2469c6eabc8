import { t } from '@vscode/l10n';
import { InputError } from '../../../common/errors';
import type { Configuration } from '../../conf/configuration';
import { compileJavaRegex } from '../../conf/java-regex';
import { FILTER_CLASS, FILTER_FREQUENCY, FILTER_REGEX } from '../../conf/keys';
import type { TaskAttemptContext } from '../../mapreduce/context';
import type { RecordReader } from '../../mapreduce/input-format';
import type { FileSplit } from '../../mapreduce/split';
import { BinaryComparable } from '../../writables/text';
import type { Writable } from '../../writables/writable';
import type { FormatRegistration } from '../registration';
import { SequenceFileRecordReader } from './record-reader';
import { sequenceFileRegistration, SequenceFileInputFormat } from './sequence-file-input-format';

type SequenceKeyFilter = (key: Writable) => boolean;

const CLASS_PREFIX = 'org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFilter$';
const FILTER_CLASS_PATTERN =
  /^org\.apache\.hadoop\.(?:mapred|mapreduce\.lib\.input)\.SequenceFileInputFilter\$(\w+)$/;
const DEFAULT_FREQUENCY = 10;

function getFrequency(conf: Configuration): number {
  const frequency = conf.getInt(FILTER_FREQUENCY, DEFAULT_FREQUENCY);
  if (frequency > 0) return frequency;
  throw new InputError(t('{0} is {1}, but it must be greater than 0.', FILTER_FREQUENCY, frequency), {
    key: FILTER_FREQUENCY,
    remedy: t('Increase {0}.', FILTER_FREQUENCY),
    hadoop: 'RuntimeException',
  });
}

const FILTER_FACTORIES = new Map<string, (conf: Configuration) => SequenceKeyFilter>([
  [
    'PercentFilter',
    (conf): SequenceKeyFilter => {
      const frequency = getFrequency(conf);
      let recordCount = 0;
      return () => recordCount++ % frequency === 0;
    },
  ],
  [
    'RegexFilter',
    (conf): SequenceKeyFilter => {
      const regexSource = conf.get(FILTER_REGEX);
      if (regexSource === undefined) {
        throw new InputError(t('RegexFilter requires a regular expression, but none is configured.'), {
          key: FILTER_REGEX,
          remedy: t('Set {0}.', FILTER_REGEX),
          hadoop: 'RuntimeException',
        });
      }
      const pattern = compileJavaRegex(FILTER_REGEX, regexSource);
      return (key) => pattern.test(key.toString());
    },
  ],
  [
    'MD5Filter',
    (conf): SequenceKeyFilter => {
      const frequency = BigInt(getFrequency(conf));
      return (key) =>
        process
          .getBuiltinModule('node:crypto')
          .createHash('md5')
          .update(key instanceof BinaryComparable ? key.getBytes() : key.toString())
          .digest()
          .readBigInt64BE() %
          frequency ===
        0n;
    },
  ],
]);

function createFilter(conf: Configuration): SequenceKeyFilter {
  const className = conf.getTrimmed(FILTER_CLASS) ?? `${CLASS_PREFIX}PercentFilter`;
  const createKeyFilter = FILTER_FACTORIES.get(FILTER_CLASS_PATTERN.exec(className)?.[1] ?? '');
  if (createKeyFilter) return createKeyFilter(conf);
  throw new InputError(t('The filter class {0} is not built in.', className), {
    key: FILTER_CLASS,
    remedy: t(
      'Use {0} followed by one of {1}, or run the format on the JVM (--jvm).',
      CLASS_PREFIX,
      [...FILTER_FACTORIES.keys()].join(', '),
    ),
  });
}

class FilterRecordReader<K extends Writable, V> extends SequenceFileRecordReader<K, V> {
  private acceptsKey!: SequenceKeyFilter;

  override initialize(split: FileSplit, context: TaskAttemptContext): void {
    this.acceptsKey = createFilter(context.getConfiguration());
    super.initialize(split, context);
  }

  override packRecords(): undefined {
    return undefined;
  }

  protected override accepts(): boolean {
    return this.acceptsKey(this.getCurrentKey());
  }

  /** A filter may count the preceding records, so reading can start only at the start of the split. */
  override getSubSplitBounds(): undefined {
    return undefined;
  }

  override mark(): undefined {
    return undefined;
  }
}

export class SequenceFileInputFilter<K extends Writable, V> extends SequenceFileInputFormat<K, V> {
  override createRecordReader(): RecordReader<K, V> {
    return new FilterRecordReader<K, V>(this.hadoopApi);
  }
}

export const sequenceFileFilterRegistration: FormatRegistration = {
  ...sequenceFileRegistration,
  name: 'SequenceFileInputFilter',
  getSummary: () => t('SequenceFile records whose keys match a filter'),
  getOptions: () => [
    {
      key: FILTER_CLASS,
      label: t('Filter'),
      type: 'choice',
      choices: [...FILTER_FACTORIES.keys()].map((name) => CLASS_PREFIX + name),
      default: `${CLASS_PREFIX}PercentFilter`,
    },
    { key: FILTER_FREQUENCY, label: t('Frequency'), type: 'count', default: String(DEFAULT_FREQUENCY) },
    { key: FILTER_REGEX, label: t('Key regex'), type: 'text' },
  ],
  createFormat: (api) => new SequenceFileInputFilter(api),
};
