import type { ColumnStatistics } from '../../../../common/data/table';
import { writeDouble, writeFloat, writeLong } from '../../../rows/json/numbers';
import { type JsonOutputBuffer, toDataView } from '../../../rows/json/output';
import { captureJson } from '../../../rows/json/scalars';
import { writeDate, writeTimestamp } from '../../../rows/json/times';
import { VarintReader } from '../../../rows/varint-reader';
import type { ProtobufMessage } from './protobuf-message';
import { FOOTER_FIELDS, type OrcTail } from './tail';
import type { OrcTypeKind } from './types';

const STATISTICS_FIELDS = { values: 1, integer: 2, double: 3, string: 4, decimal: 6, date: 7, timestamp: 9 };
/**
 * The offsets from the field number of a timestamp minimum or maximum to its UTC and nanosecond fields. The
 * UTC fields store wall-clock milliseconds, and the nanosecond fields store the remaining nanoseconds plus
 * one.
 */
const [UTC_FIELD_OFFSET, NANOS_FIELD_OFFSET] = [2, 4];

type OrcBoundWriter = (out: JsonOutputBuffer, bytes: Uint8Array) => void;

function decodeSignedVarint(bytes: Uint8Array): VarintReader {
  const reader = new VarintReader().wrap(bytes);
  reader.readSignedVarint();
  return reader;
}

/**
 * Returns a column's minimum (`boundField` 1) or maximum (`boundField` 2) as JSON, or undefined if
 * `columnStatistics` omits that bound.
 */
function readBound(
  columnStatistics: ProtobufMessage,
  kind: OrcTypeKind,
  boundField: 1 | 2,
  isHybridCalendar: boolean,
): string | undefined {
  const formatBound = (
    fieldNumber: number,
    writeBound: OrcBoundWriter,
    fieldOffset = 0,
  ): string | undefined => {
    const bytes = columnStatistics.getMessage(fieldNumber)?.getBytes(boundField + fieldOffset);
    return bytes && captureJson((out) => writeBound(out, bytes));
  };
  if (kind.startsWith('timestamp')) {
    const nanos =
      columnStatistics.getMessage(STATISTICS_FIELDS.timestamp)?.getNumber(boundField + NANOS_FIELD_OFFSET) ??
      (boundField === 1 ? 1 : 1e6);
    const writeBound: OrcBoundWriter = (out, bytes) => {
      const millis = decodeSignedVarint(bytes).high * 2 ** 32 + (decodeSignedVarint(bytes).low >>> 0);
      const seconds = Math.floor(millis / 1000);
      writeTimestamp(
        out,
        0,
        seconds,
        (millis - 1000 * seconds) * 1e6 + nanos - 1,
        kind !== 'timestamp',
        isHybridCalendar,
      );
    };
    return formatBound(STATISTICS_FIELDS.timestamp, writeBound, UTC_FIELD_OFFSET);
  }
  const writeFloatingPoint = kind === 'float' ? writeFloat : writeDouble;
  return (
    formatBound(STATISTICS_FIELDS.integer, (out, bytes) =>
      writeLong(out, decodeSignedVarint(bytes).high, decodeSignedVarint(bytes).low),
    ) ??
    formatBound(STATISTICS_FIELDS.double, (out, bytes) =>
      writeFloatingPoint(out, toDataView(bytes).getFloat64(0, true)),
    ) ??
    formatBound(STATISTICS_FIELDS.string, (out, bytes) =>
      out.writeString(toDataView(bytes), 0, bytes.length),
    ) ??
    formatBound(STATISTICS_FIELDS.date, (out, bytes) =>
      writeDate(out, decodeSignedVarint(bytes).low, isHybridCalendar),
    ) ??
    columnStatistics.getMessage(STATISTICS_FIELDS.decimal)?.getString(boundField)
  );
}

/** Returns the statistics of each top-level column. */
export function readOrcStatistics({ footer, type, isHybridCalendar }: OrcTail): ColumnStatistics[] {
  const statisticsByColumnId = footer.getMessages(FOOTER_FIELDS.statistics);
  const rowCount = statisticsByColumnId.at(0)?.getNumber(STATISTICS_FIELDS.values) ?? 0;
  return type.children.map(({ id, kind }) => {
    const columnStatistics = statisticsByColumnId.at(id!);
    if (!columnStatistics) return {};
    const valueCount = columnStatistics.getNumber(STATISTICS_FIELDS.values) ?? 0;
    const [min, max] =
      valueCount > 0
        ? ([1, 2] as const).map((boundField) =>
            readBound(columnStatistics, kind, boundField, isHybridCalendar),
          )
        : [];
    return { min, max, nullCount: rowCount - valueCount };
  });
}
