// Rereads a split's lines with Hadoop's buffer boundaries, and applies each append to a model of Java's
// backing array.
import type { HadoopApi } from '../../common/data/job';
import { getCodec } from '../codecs/registry';
import { MAX_LINE_LENGTH } from '../conf/keys';
import type { TextBackingArray } from '../io/backing-array';
import { openLineSource } from '../lines/line-source';
import { SplitLineReader } from '../lines/split-line-reader';
import type { TaskAttemptContext } from '../mapreduce/context';
import type { FileSplit } from '../mapreduce/split';
import { INT_MAX } from '../validation/limits';
import { Text } from '../writables/text';

const BOM = Buffer.from('\ufeff');

/** A Text that forwards a LineReader's writes to a `TextBackingArray`. */
class ForwardingText extends Text {
  constructor(private readonly array: TextBackingArray) {
    super();
  }

  override view(buffer: Buffer, start: number, length: number): void {
    this.array.set(buffer, start, length);
  }

  override append(bytes: Uint8Array, offset: number, length: number): void {
    this.array.append(bytes, offset, length);
  }
}

/**
 * Yields after each line whether that line is a record. A line that is skipped for exceeding `maxLineLength`
 * also leaves its bytes in `array`. The line that a split discards at its start is read into a separate Text.
 */
export function* replayLines(
  split: FileSplit,
  context: TaskAttemptContext,
  api: HadoopApi,
  delimiter: Uint8Array | undefined,
  array: TextBackingArray,
): Generator<boolean, void, void> {
  const maxLineLength = context.getConfiguration().getInt(MAX_LINE_LENGTH, INT_MAX);
  const end = split.getStart() + split.getLength();
  const source = openLineSource(split, context, true, getCodec(split.getPath()));
  const lineReader = new SplitLineReader(source, delimiter, source.readSize);
  const text = new ForwardingText(array);
  let pos = split.getStart();
  const readLine = (target: Text, maxLength: number): number => {
    const maxBytesToConsume = source.isCompressed
      ? INT_MAX
      : Math.max(Math.min(INT_MAX, end - pos), maxLineLength);
    const size = lineReader.readLine(target, maxLength, maxBytesToConsume);
    pos += size;
    return size;
  };
  const readFirstLine = (): number => {
    const size = readLine(text, Math.min(INT_MAX, maxLineLength + BOM.length));
    if (!array.content.subarray(0, BOM.length).equals(BOM)) return size;
    array.set(Buffer.from(array.content), BOM.length);
    return size - BOM.length;
  };
  const hasMoreLines = (): boolean =>
    source.getFilePosition(pos) <= end || lineReader.needAdditionalRecordAfterSplit();
  try {
    if (pos !== 0) readLine(new Text(), 0);
    while (hasMoreLines()) {
      const size = pos === 0 ? readFirstLine() : readLine(text, maxLineLength);
      if (size === 0) return;
      yield size < maxLineLength || (api === 'mapreduce' && !hasMoreLines());
    }
  } finally {
    lineReader.close();
  }
}
