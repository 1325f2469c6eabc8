import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';
import { requireSynchronous } from '../validation/synchronous';
import type { TaskAttemptContext } from './context';
import type { InputFormat, RecordReader } from './input-format';
import type { InputSplit } from './split';

/** Makes the calls that a map task makes on an InputFormat for one split, and validates each result. */
export class MapperLoop<K, V> {
  /** The key and value of the current record. The reader may reuse these objects. */
  key!: K;
  value!: V;
  reader!: RecordReader<K, V>;

  constructor(
    private readonly split: InputSplit,
    readonly context: TaskAttemptContext,
  ) {}

  open(format: InputFormat<K, V>): void {
    this.reader = requireSynchronous(
      'createRecordReader',
      format.createRecordReader(this.split, this.context),
    );
    requireSynchronous('initialize', this.reader.initialize(this.split, this.context));
  }

  /**
   * Advances to the next record. Always gets the key and value, as a Mapper does, because a reader may decode
   * them lazily.
   */
  next(): boolean {
    const { reader } = this;
    const result: unknown = reader.nextKeyValue();
    if (result === false) return false;
    if (result !== true) {
      throw new InputError(
        t('nextKeyValue returned {0}.', String(requireSynchronous('nextKeyValue', result))),
        {
          remedy: t('nextKeyValue must return true or false.'),
        },
      );
    }
    this.key = requireSynchronous('getCurrentKey', reader.getCurrentKey());
    this.value = requireSynchronous('getCurrentValue', reader.getCurrentValue());
    this.context.onRecord?.(this.key, this.value);
    return true;
  }

  getProgress(): number {
    return requireSynchronous('getProgress', this.reader.getProgress());
  }

  /** May be called even if `open` has failed. */
  close(): void {
    requireSynchronous('close', this.reader?.close());
  }
}
