// Reads the column statistics that the writer stored. hyparquet rounds the minimum and maximum, so both
// bounds are decoded from the raw footer bytes.
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import type { ColumnStatistics } from '../../../../common/data/table';
import { toDataView } from '../../../rows/json/output';
import { captureJson } from '../../../rows/json/scalars';
import type { ParquetFooter } from './footer';
import { collectLeaves, type ParquetLeaf, type ParquetFieldType } from './schema';

/**
 * The Thrift `Statistics` struct: the deprecated `max` (1) and `min` (2), `null_count` (3), `max_value` (5)
 * and `min_value` (6).
 */
interface ThriftStatistics {
  field_1?: Uint8Array;
  field_2?: Uint8Array;
  field_3?: bigint;
  field_5?: Uint8Array;
  field_6?: Uint8Array;
}

interface ThriftFooter {
  field_4: { field_1: ({ field_3?: { field_12?: ThriftStatistics } } | undefined)[] }[];
}

/** Returns a key that sorts values in the order that the leaf's type defines. */
function getSortKey(
  bytes: Uint8Array,
  json: string,
  { physicalType, scalar }: ParquetLeaf,
): bigint | number | string {
  if (/^(?:unsigned|decimal)/.test(scalar.type)) return BigInt(json.replace('.', ''));
  if (physicalType === 'INT64') return toDataView(bytes).getBigInt64(0, true);
  if (physicalType === 'INT32') return toDataView(bytes).getInt32(0, true);
  if (/^(?:float|double)/.test(scalar.type)) return Number(JSON.parse(json));
  return Buffer.from(bytes).toString('latin1');
}

/**
 * Returns the minimum of `bounds` as JSON, or the maximum if `sign` is -1. Returns undefined if any row group
 * has no valid bound.
 */
function findExtremeBound(
  bounds: (Uint8Array | undefined)[],
  leaf: ParquetLeaf,
  sign: 1 | -1,
): string | undefined {
  let extremeBound: { json: string; sortKey: ReturnType<typeof getSortKey> } | undefined;
  for (const bytes of bounds) {
    if (!(bytes instanceof Uint8Array) || (leaf.byteWidth > 0 && bytes.length !== leaf.byteWidth))
      return undefined;
    const json = captureJson((out) => leaf.scalar.write(out, toDataView(bytes), 0, bytes.length));
    const sortKey = getSortKey(bytes, json, leaf);
    if (!extremeBound || (sign === 1 ? sortKey < extremeBound.sortKey : sortKey > extremeBound.sortKey))
      extremeBound = { json, sortKey };
  }
  return extremeBound?.json;
}

function getLeafStatistics(
  leaf: ParquetLeaf,
  rawFooter: ThriftFooter,
  { groups }: ParquetFooter,
): ColumnStatistics {
  const groupStatistics = rawFooter.field_4.map((group) => group.field_1[leaf.chunkIndex]?.field_3?.field_12);
  const nullCount = groupStatistics.reduce((sum, statistics) => sum + Number(statistics?.field_3), 0);
  const nonNullGroupStatistics = groupStatistics.filter(
    (statistics, index) => Number(statistics?.field_3 ?? 0) !== groups[index].rowCount,
  );
  // The deprecated bounds use signed comparison, which is wrong for byte arrays and unsigned integers. INT96
  // has no defined sort order.
  const canUseDeprecatedBounds =
    !leaf.physicalType.endsWith('BYTE_ARRAY') && !leaf.scalar.type.startsWith('unsigned');
  const computeBound = (
    field: 'field_5' | 'field_6',
    deprecatedField: 'field_1' | 'field_2',
    sign: 1 | -1,
  ): string | undefined =>
    leaf.physicalType === 'INT96'
      ? undefined
      : findExtremeBound(
          nonNullGroupStatistics.map(
            (statistics) =>
              statistics?.[field] ?? (canUseDeprecatedBounds ? statistics?.[deprecatedField] : undefined),
          ),
          leaf,
          sign,
        );
  return {
    min: computeBound('field_6', 'field_2', 1),
    max: computeBound('field_5', 'field_1', -1),
    nullCount: Number.isNaN(nullCount) ? undefined : nullCount,
  };
}

/** Returns the statistics of each top-level column. */
export function readParquetStatistics(footer: ParquetFooter): ColumnStatistics[] {
  const rawFooter = deserializeTCompactProtocol({
    view: toDataView(footer.bytes),
    offset: 0,
  }) as unknown as ThriftFooter;
  const getCompressedBytes = (fieldType: ParquetFieldType): number =>
    collectLeaves(fieldType)
      .flatMap(({ chunkIndex }) =>
        footer.groups.map(({ chunks }) => chunks[chunkIndex]?.meta_data?.total_compressed_size ?? 0),
      )
      .reduce((sum: number, size) => sum + Number(size), 0);
  return footer.root.fields.map(([, fieldType]) => ({
    ...(fieldType.kind === 'leaf' && getLeafStatistics(fieldType, rawFooter, footer)),
    bytes: getCompressedBytes(fieldType),
  }));
}
