// Converts a Parquet schema to the structs, lists and maps that it represents.
import type { ParquetType, SchemaElement } from 'hyparquet';
import type { SchemaColumn } from '../../../../common/data/table';
import { createCorruptionError } from '../../../rows/errors/corruption';
import { LimitError } from '../../../rows/errors/limit-error';
import { formatStructType, formatListType, formatMapType } from '../../../rows/json/containers';
import type { ScalarType } from '../../../rows/json/scalars';
import { MAX_SCHEMA_DEPTH } from '../../../validation/limits';
import { getScalar } from './scalars';

interface ParquetLevels {
  /** The minimum definition level at which a value is not null. */
  definitionLevel: number;
  /** The repetition level of the node itself if it is repeated, or else of the innermost enclosing list. */
  repetitionLevel: number;
}

export interface ParquetLeaf extends ParquetLevels {
  kind: 'leaf';
  /** The index of the leaf's column chunk in a row group. */
  chunkIndex: number;
  path: string[];
  physicalType: ParquetType;
  repetition?: string;
  scalar: ScalarType;
  byteWidth: number;
}

/**
 * A list or map. The value is null below `definitionLevel`, empty at that level, and non-empty above that
 * level.
 */
export interface ParquetRepeatedType extends ParquetLevels {
  kind: 'list' | 'map';
  /** The element type of a list, or the key type and optional value type of a map. */
  childTypes: ParquetFieldType[];
}

export type ParquetFieldType =
  | ParquetLeaf
  | ParquetRepeatedType
  | { kind: 'struct'; definitionLevel: number; fields: [string, ParquetFieldType][] };

interface ParquetSchemaNode extends ParquetLevels {
  element: SchemaElement;
  children: ParquetSchemaNode[];
  leaf?: ParquetLeaf;
}

function buildTree(elements: SchemaElement[]): ParquetSchemaNode {
  let [elementIndex, leafCount] = [0, 0];
  const buildNode = (parent: ParquetLevels | undefined, parentPath: string[]): ParquetSchemaNode => {
    if (parentPath.length > MAX_SCHEMA_DEPTH)
      throw new LimitError('schemaDepth', parentPath.length).prependColumnPath(...parentPath);
    const element = elements[elementIndex++];
    const repetition = parent ? element.repetition_type : 'REQUIRED';
    const definitionLevel = (parent?.definitionLevel ?? 0) + Number(repetition !== 'REQUIRED');
    const repetitionLevel = (parent?.repetitionLevel ?? 0) + Number(repetition === 'REPEATED');
    const node: ParquetSchemaNode = { element, definitionLevel, repetitionLevel, children: [] };
    const path = parent ? [...parentPath, String(element.name)] : [];
    if (parent && element.type)
      node.leaf = {
        kind: 'leaf',
        chunkIndex: leafCount++,
        path,
        definitionLevel,
        repetitionLevel,
        physicalType: element.type,
        repetition,
        ...getScalar(element),
      };
    else while (node.children.length < element.num_children!) node.children.push(buildNode(node, path));
    if (parent && !node.leaf && node.children.length === 0)
      throw createCorruptionError(`group ${path.join('.')} in the schema has no fields`);
    return node;
  };
  return buildNode(undefined, []);
}

const isRepeated = ({ element }: ParquetSchemaNode): boolean => element.repetition_type === 'REPEATED';

/** Returns the element type of `list`. In legacy list layouts, the repeated node itself is the element. */
function getListElementType(list: ParquetSchemaNode, repeatedChild: ParquetSchemaNode): ParquetFieldType {
  const isElement =
    repeatedChild.children.length !== 1 ||
    isRepeated(repeatedChild.children[0]) ||
    ['array', `${list.element.name}_tuple`].includes(repeatedChild.element.name);
  return isElement ? getElementType(repeatedChild) : getFieldType(repeatedChild.children[0]);
}

/** Returns the type of a single value of `node`, even if `node` is repeated. */
function getElementType(node: ParquetSchemaNode): ParquetFieldType {
  const { element, children, definitionLevel, leaf } = node;
  if (leaf) return leaf;
  const annotation = element.logical_type?.type ?? element.converted_type;
  const [repeatedChild] = children;
  if (children.length === 1 && isRepeated(repeatedChild)) {
    const levels = { definitionLevel, repetitionLevel: repeatedChild.repetitionLevel };
    if (annotation === 'LIST')
      return { kind: 'list', ...levels, childTypes: [getListElementType(node, repeatedChild)] };
    if (
      (annotation === 'MAP' || annotation === 'MAP_KEY_VALUE') &&
      [1, 2].includes(repeatedChild.children.length)
    )
      return { kind: 'map', ...levels, childTypes: repeatedChild.children.map(getFieldType) };
  }
  return getStructType(node);
}

function getStructType({
  definitionLevel,
  children,
}: ParquetSchemaNode): ParquetFieldType & { kind: 'struct' } {
  return {
    kind: 'struct',
    definitionLevel,
    fields: children.map((child) => [String(child.element.name), getFieldType(child)]),
  };
}

function getFieldType(node: ParquetSchemaNode): ParquetFieldType {
  if (!isRepeated(node)) return getElementType(node);
  return {
    kind: 'list',
    definitionLevel: node.definitionLevel - 1,
    repetitionLevel: node.repetitionLevel,
    childTypes: [getElementType(node)],
  };
}

export const parseParquetSchema = (elements: SchemaElement[]): ParquetFieldType & { kind: 'struct' } =>
  getStructType(buildTree(elements));

export function collectLeaves(fieldType: ParquetFieldType): ParquetLeaf[] {
  if (fieldType.kind === 'leaf') return [fieldType];
  return (
    fieldType.kind === 'struct' ? fieldType.fields.map(([, field]) => field) : fieldType.childTypes
  ).flatMap(collectLeaves);
}

export const getColumns = (fields: [string, ParquetFieldType][]): SchemaColumn[] =>
  fields.map(([name, field]) => ({ name, type: formatType(field) }));

function formatType(fieldType: ParquetFieldType): string {
  if (fieldType.kind === 'leaf') return fieldType.scalar.type;
  if (fieldType.kind === 'struct') return formatStructType(getColumns(fieldType.fields));
  const [firstType, secondType = 'null'] = fieldType.childTypes.map(formatType);
  return fieldType.kind === 'list' ? formatListType(firstType) : formatMapType(firstType, secondType);
}
