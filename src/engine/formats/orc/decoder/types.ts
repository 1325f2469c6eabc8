import type { SchemaColumn } from '../../../../common/data/table';
import { createCorruptionError, createUnsupportedError } from '../../../rows/errors/corruption';
import { checkLimit, withColumnErrorContext } from '../../../rows/errors/limit-error';
import {
  formatStructType,
  formatUnionType,
  formatListType,
  formatMapType,
} from '../../../rows/json/containers';
import { MAX_DECIMAL_SCALE } from '../../../rows/json/scalars';
import type { ProtobufMessage } from './protobuf-message';

/** The ORC type names as they appear in a type description, indexed by their Protocol Buffers enum value. */
export const ORC_TYPE_KINDS = [
  'boolean',
  'tinyint',
  'smallint',
  'int',
  'bigint',
  'float',
  'double',
  'string',
  'binary',
  'timestamp',
  'array',
  'map',
  'struct',
  'uniontype',
  'decimal',
  'date',
  'varchar',
  'char',
  'timestamp with local time zone',
  'geometry',
  'geography',
] as const;

export type OrcTypeKind = (typeof ORC_TYPE_KINDS)[number];

export interface OrcType {
  kind: OrcTypeKind;
  /** The column id in the file. If undefined, every value is null. */
  id?: number;
  children: OrcType[];
  /** The field names of a struct. */
  names: string[];
  length?: number;
  precision?: number;
  scale?: number;
}

/** The precision and scale that Java uses for decimals written by Hive 0.11, which stores neither. */
export const DEFAULT_DECIMAL = { precision: 38, scale: 10 };

const TYPE_FIELDS = { kind: 1, subtypes: 2, fieldNames: 3, maximumLength: 4, precision: 5, scale: 6 };

export function hasValidChildCount({ kind, children, names }: OrcType): boolean {
  const expectedCounts: Partial<Record<OrcTypeKind, number>> = {
    array: 1,
    map: 2,
    struct: names.length,
    uniontype: children.length || 1,
  };
  return children.length === (expectedCounts[kind] ?? 0);
}

/** Builds the type tree from `messages`, which lists the types in depth-first order. */
export function buildTypeTree(messages: ProtobufMessage[]): OrcType {
  let nextId = 0;
  const buildType = (id: number, depth: number): OrcType => {
    if (id !== nextId++ || id >= messages.length)
      throw createCorruptionError(
        `ORC type id ${id} is out of order or out of range in a schema of ${messages.length} types`,
      );
    checkLimit('schemaDepth', depth);
    const message = messages[id];
    const kind = ORC_TYPE_KINDS.at(message.getNumber(TYPE_FIELDS.kind) ?? 0);
    if (!kind) throw createUnsupportedError(`ORC type kind ${message.getNumber(TYPE_FIELDS.kind)}`);
    const precision = message.getNumber(TYPE_FIELDS.precision);
    const names = message.getStrings(TYPE_FIELDS.fieldNames);
    const type = {
      kind,
      id,
      children: message
        .getNumbers(TYPE_FIELDS.subtypes)
        .map((childId, index) =>
          withColumnErrorContext(names.at(index), () => buildType(childId, depth + 1)),
        ),
      names,
      length: message.getNumber(TYPE_FIELDS.maximumLength),
      ...(precision ? { precision, scale: message.getNumber(TYPE_FIELDS.scale) ?? 0 } : DEFAULT_DECIMAL),
    };
    if (!hasValidChildCount(type) || type.scale > MAX_DECIMAL_SCALE)
      throw createCorruptionError(
        `ORC type ${id} (${kind}) has an invalid number of subtypes or an invalid scale`,
      );
    return type;
  };
  return buildType(0, 0);
}

export const getColumns = ({ kind, names, children }: OrcType): SchemaColumn[] =>
  kind === 'struct' ? names.map((name, index) => ({ name, type: formatType(children[index]) })) : [];

export function formatType(type: OrcType): string {
  const { kind, children, length, precision, scale } = type;
  switch (kind) {
    case 'struct':
      return formatStructType(getColumns(type));
    case 'array':
      return formatListType(formatType(children[0]));
    case 'map':
      return formatMapType(formatType(children[0]), formatType(children[1]));
    case 'uniontype':
      return formatUnionType(children.map(formatType));
    case 'decimal':
      return `decimal(${precision},${scale})`;
    case 'char':
    case 'varchar':
      return length === undefined ? kind : `${kind}(${length})`;
    case 'timestamp':
      return 'timestamp(ns)';
    case 'timestamp with local time zone':
      return 'timestamp(ns, UTC)';
    default:
      return kind;
  }
}
