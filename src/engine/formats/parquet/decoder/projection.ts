// Selects the leaf columns that a job reads.
import { t } from '@vscode/l10n';
import { getReadColumnFilter } from '../../../conf/columns';
import type { Configuration } from '../../../conf/configuration';
import { PARQUET_READ_SCHEMA } from '../../../conf/keys';
import { createPropertyError } from '../../../rows/errors/corruption';
import { collectLeaves, type ParquetLeaf, type ParquetFieldType } from './schema';

type ParquetStruct = ParquetFieldType & { kind: 'struct' };

const formatLeaf = ({ repetition, physicalType }: ParquetLeaf): string =>
  `${repetition} ${physicalType === 'BYTE_ARRAY' ? 'binary' : physicalType}`.toLowerCase();
const formatPathKey = (path: string[]): string => JSON.stringify(path);

/** Returns the leaf columns of a schema such as `message m { optional group a { required int32 b; } }`. */
function parseLeaves(schemaText: string): { path: string[]; type: string }[] {
  const strippedSchema = schemaText.replace(/\((?:[^()]|\([^()]*\))*\)|=\s*\d+/g, ' ');
  const leaves: ReturnType<typeof parseLeaves> = [];
  const parentPath: string[] = [];
  for (const [, declaration, delimiter] of strippedSchema.matchAll(/([^{};]*)([{};])/g)) {
    const tokens = declaration.trim().split(/\s+/);
    const name = tokens.pop()!;
    if (delimiter === '{') parentPath.push(name);
    else if (delimiter === '}') parentPath.pop();
    else if (name)
      leaves.push({ path: [...parentPath.slice(1), name], type: tokens.join(' ').toLowerCase() });
  }
  if (/^\s*message\s[^]*\}\s*$/i.test(strippedSchema) && parentPath.length === 0) return leaves;
  throw createPropertyError(
    PARQUET_READ_SCHEMA,
    t('The value of {0} is not a valid schema.', PARQUET_READ_SCHEMA),
  );
}

/**
 * Returns the index of `leaf` in the job's read schema, or Infinity if the read schema does not contain
 * `leaf`.
 */
type LeafRankFunction = (leaf: ParquetLeaf) => number;

const getMinRank = (fieldType: ParquetFieldType, getLeafRank: LeafRankFunction): number =>
  collectLeaves(fieldType).reduce((minRank, leaf) => Math.min(minRank, getLeafRank(leaf)), Infinity);

function pruneFieldType(fieldType: ParquetFieldType, getLeafRank: LeafRankFunction): ParquetFieldType {
  if (fieldType.kind === 'leaf') return fieldType;
  if (fieldType.kind === 'struct') return pruneStruct(fieldType, getLeafRank);
  const childTypes = fieldType.childTypes.filter(
    (childType) => getMinRank(childType, getLeafRank) < Infinity,
  );
  // If its keys are pruned, a map is read as a list of its values.
  return {
    ...fieldType,
    kind: childTypes[0] === fieldType.childTypes[0] ? fieldType.kind : 'list',
    childTypes: childTypes.map((childType) => pruneFieldType(childType, getLeafRank)),
  };
}

function pruneStruct(struct: ParquetStruct, getLeafRank: LeafRankFunction): ParquetStruct {
  const rankedFields = struct.fields.map(([name, field]) => ({
    name,
    field,
    rank: getMinRank(field, getLeafRank),
  }));
  const selectedFields = rankedFields.filter(({ rank }) => rank < Infinity).sort((a, b) => a.rank - b.rank);
  return {
    ...struct,
    fields: selectedFields.map(({ name, field }) => [name, pruneFieldType(field, getLeafRank)]),
  };
}

export function applyReadSchema(root: ParquetStruct, conf: Configuration): ParquetStruct {
  const schemaText = conf.get(PARQUET_READ_SCHEMA);
  if (schemaText === undefined) return root;
  const requestedLeaves = parseLeaves(schemaText);
  const fileLeafTypes = new Map(
    collectLeaves(root).map((leaf) => [formatPathKey(leaf.path), formatLeaf(leaf)]),
  );
  const missingLeaf = requestedLeaves.find(
    ({ path, type }) => fileLeafTypes.get(formatPathKey(path)) !== type,
  );
  if (missingLeaf)
    throw createPropertyError(
      PARQUET_READ_SCHEMA,
      t(
        'The reader schema in {0} is incompatible with this file: {1}',
        PARQUET_READ_SCHEMA,
        `the file has no column ${missingLeaf.path.join('.')} of type ${missingLeaf.type}`,
      ),
    );
  const indexByPath = new Map(requestedLeaves.map(({ path }, index) => [formatPathKey(path), index]));
  return pruneStruct(root, ({ path }) => indexByPath.get(formatPathKey(path)) ?? Infinity);
}

export function projectSchema(root: ParquetStruct, conf: Configuration): ParquetStruct {
  const isColumnSelected = getReadColumnFilter(conf);
  return { ...root, fields: root.fields.filter(([name]) => isColumnSelected?.(name) ?? true) };
}
