// Describes the key and value that a Mapper receives for one record, in addition to their text.
// MapperViews.java implements the same logic.
import type { ByteExcerpt, MapperFieldView } from '../../common/data/records';
import type { BackingArray } from '../io/backing-array';
import { DecodedWritable } from '../writables/decoded-writable';
import { BinaryComparable, UnknownWritable } from '../writables/text';
import { TypedBytesWritable } from '../writables/typed-bytes';
import { formatWritable, getCustomText } from '../writables/values';
import { HADOOP_IO_PACKAGE_PREFIX } from '../writables/writable';

const MAX_STREAMING_BYTES = 4096;
const MAX_TAIL_BYTES = 1024;

function createExcerpt(bytes: Uint8Array, maxBytes: number): ByteExcerpt {
  return { bytes: Buffer.from(bytes.subarray(0, maxBytes)).toString('latin1'), length: bytes.length };
}

/**
 * Returns whether the engine's text for `value` only approximates Java's `toString()`, which is either not
 * implemented here or prints an object address.
 */
function hasApproximateText(value: unknown): boolean {
  if (value instanceof DecodedWritable)
    return (
      !value.javaClass.startsWith(HADOOP_IO_PACKAGE_PREFIX) ||
      value.javaClass.endsWith('.ArrayPrimitiveWritable')
    );
  if (typeof value !== 'object') return value === undefined;
  return value === null || ArrayBuffer.isView(value) || getCustomText(value) === undefined;
}

/**
 * Returns the bytes that Hadoop Streaming writes: the content of a Text or any BytesWritable, and the
 * `toString()` of other values.
 */
function getStreamingBytes(value: unknown): Uint8Array | undefined {
  if (value instanceof UnknownWritable) return undefined;
  if (value instanceof BinaryComparable) return value.getBytes();
  if (value instanceof TypedBytesWritable) return value.array.content;
  return hasApproximateText(value) ? undefined : Buffer.from(formatWritable(value));
}

export function describeMapperField(value: unknown, array?: BackingArray): MapperFieldView {
  const streamingBytes = getStreamingBytes(value);
  return {
    streamingText: streamingBytes && createExcerpt(streamingBytes, MAX_STREAMING_BYTES),
    tail: array && createExcerpt(array.bytes.subarray(array.length), MAX_TAIL_BYTES),
  };
}
