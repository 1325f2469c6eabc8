// Decodes the values of a page to their PLAIN representation.
import type { Encoding } from 'hyparquet';
import { ByteBuffer } from '../../../io/byte-buffer';
import { createCorruptionError, createUnsupportedError } from '../../../rows/errors/corruption';
import { checkLimit } from '../../../rows/errors/limit-error';
import { toDataView } from '../../../rows/json/output';
import { ColumnValues } from '../../../rows/column-values';
import { readDeltaBinaryPacked, type DataViewReader, readRleHybrid } from './integers';
import type { ParquetLeaf } from './schema';

export function sliceView(view: DataView, from: number, length = view.byteLength - from): DataView {
  if (!(from >= 0 && length >= 0 && from + length <= view.byteLength))
    throw new RangeError(
      `Offset ${from} and length ${length} are out of range for a buffer of ${view.byteLength} bytes`,
    );
  return new DataView(view.buffer, view.byteOffset + from, length);
}

function decodePlainByteArrays(view: DataView, count: number): ColumnValues {
  const [starts, ends] = [new Int32Array(count), new Int32Array(count)];
  for (let index = 0, offset = 0; index < count; index++) {
    starts[index] = offset + 4;
    offset += 4 + view.getUint32(offset, true);
    if (offset > view.byteLength)
      throw new RangeError(
        `BYTE_ARRAY value ${index} extends past the buffer length of ${view.byteLength} bytes`,
      );
    ends[index] = offset;
  }
  return new ColumnValues(view, count, 0, starts, ends);
}

export function readPlainValues(
  view: DataView,
  count: number,
  { physicalType, byteWidth }: ParquetLeaf,
): ColumnValues {
  if (physicalType === 'BYTE_ARRAY')
    return decodePlainByteArrays(sliceView(view, 0, Math.max(4 * count, view.byteLength)), count);
  if (physicalType !== 'BOOLEAN')
    return new ColumnValues(sliceView(view, 0, count * byteWidth), count, byteWidth);
  const bits = sliceView(view, 0, Math.ceil(count / 8));
  const flags = new Uint8Array(count);
  for (let index = 0; index < count; index++) flags[index] = (bits.getUint8(index >> 3) >> (index & 7)) & 1;
  return new ColumnValues(toDataView(flags), count, 1);
}

function readLengths(reader: DataViewReader, count: number): Int32Array {
  const lengths = readDeltaBinaryPacked(reader, count, 4);
  return new Int32Array(count).map((_, index) => lengths.getInt32(4 * index, true));
}

/** Decodes DELTA_BYTE_ARRAY values, each of which shares a prefix with the previous value. */
function readDeltaByteArrays(view: DataView, count: number, byteWidth: number): ColumnValues {
  const reader = { view, offset: 0 };
  const [prefixLengths, suffixLengths] = [readLengths(reader, count), readLengths(reader, count)];
  const lengths = prefixLengths.map((prefixLength, index) => prefixLength + suffixLengths[index]);
  const isValidPrefix = (prefixLength: number, index: number): boolean =>
    prefixLength >= 0 &&
    suffixLengths[index] >= 0 &&
    prefixLength <= (lengths[index - 1] ?? 0) &&
    (byteWidth === 0 || lengths[index] === byteWidth);
  const invalidIndex = prefixLengths.findIndex((prefixLength, index) => !isValidPrefix(prefixLength, index));
  if (invalidIndex >= 0)
    throw createCorruptionError(
      `DELTA_BYTE_ARRAY value ${invalidIndex} has an invalid prefix length (${prefixLengths[invalidIndex]}) or suffix length (${suffixLengths[invalidIndex]})`,
    );
  const suffixView = sliceView(
    view,
    reader.offset,
    suffixLengths.reduce((sum, length) => sum + length, 0),
  );
  const suffixBytes = new Uint8Array(suffixView.buffer, suffixView.byteOffset, suffixView.byteLength);
  const decodedSize = lengths.reduce((sum, length) => sum + length, 0);
  checkLimit('pageBytes', decodedSize);
  const out = new ByteBuffer(decodedSize);
  out.reserve(decodedSize);
  for (let index = 0, offset = 0; index < count; offset += suffixLengths[index++]) {
    out.append(out.bytes, out.length - (lengths[index - 1] ?? 0), prefixLengths[index]);
    out.append(suffixBytes, offset, suffixLengths[index]);
  }
  return ColumnValues.fromLengths(toDataView(out.view()), lengths);
}

/**
 * Decodes BYTE_STREAM_SPLIT values: the first byte of every value, then the second byte of every value, and
 * so on.
 */
function readByteStreamSplit(view: DataView, count: number, byteWidth: number): ColumnValues {
  const streams = sliceView(view, 0, count * byteWidth);
  const valueBytes = new Uint8Array(count * byteWidth);
  for (let byteIndex = 0; byteIndex < byteWidth; byteIndex++)
    for (let index = 0; index < count; index++)
      valueBytes[index * byteWidth + byteIndex] = streams.getUint8(byteIndex * count + index);
  return new ColumnValues(toDataView(valueBytes), count, byteWidth);
}

export function readValues(
  view: DataView,
  count: number,
  encoding: Encoding,
  leaf: ParquetLeaf,
): ColumnValues {
  const { physicalType, byteWidth } = leaf;
  if (encoding === 'PLAIN' || count === 0) return readPlainValues(view, count, leaf);
  checkLimit('pageBytes', count * byteWidth);
  const reader = { view, offset: 0 };
  if (encoding === 'RLE' && physicalType === 'BOOLEAN') {
    const flags = new Uint8Array(count);
    readRleHybrid(sliceView(view, 4, view.getInt32(0, true)), 1, flags);
    return new ColumnValues(toDataView(flags), count, 1);
  }
  if (encoding === 'DELTA_BINARY_PACKED' && (physicalType === 'INT32' || physicalType === 'INT64'))
    return new ColumnValues(readDeltaBinaryPacked(reader, count, byteWidth as 4 | 8), count, byteWidth);
  if (encoding === 'DELTA_LENGTH_BYTE_ARRAY' && physicalType === 'BYTE_ARRAY') {
    const lengths = readLengths(reader, count);
    return ColumnValues.fromLengths(sliceView(view, reader.offset), lengths);
  }
  if (encoding === 'DELTA_BYTE_ARRAY' && physicalType.endsWith('BYTE_ARRAY'))
    return readDeltaByteArrays(view, count, byteWidth);
  if (encoding === 'BYTE_STREAM_SPLIT' && byteWidth > 0) return readByteStreamSplit(view, count, byteWidth);
  throw createUnsupportedError(`Parquet type ${physicalType} with encoding ${encoding ?? '(unknown)'}`);
}

/** Reads `count` dictionary indexes, and checks that each is less than `dictionarySize`. */
export function readDictionaryIndexes(view: DataView, count: number, dictionarySize: number): Int32Array {
  const indexes = new Int32Array(count);
  if (count > 0) readRleHybrid(sliceView(view, 1), view.getUint8(0), indexes);
  for (let i = 0; i < count; i++)
    if (indexes[i] >>> 0 >= dictionarySize)
      throw createCorruptionError(
        `dictionary index ${indexes[i] >>> 0} is out of range for a dictionary of ${dictionarySize} entries`,
      );
  return indexes;
}
