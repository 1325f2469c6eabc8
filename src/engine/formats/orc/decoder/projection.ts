// Computes the type with which a job reads an ORC file, from the reader schema and the selected columns.
import { t } from '@vscode/l10n';
import type { InputError } from '../../../../common/errors';
import { getReadColumnFilter } from '../../../conf/columns';
import type { Configuration } from '../../../conf/configuration';
import {
  ORC_CASE_SENSITIVE,
  ORC_INCLUDE_COLUMNS,
  ORC_INPUT_SCHEMA,
  ORC_POSITIONAL_EVOLUTION,
} from '../../../conf/keys';
import { createPropertyError, createUnsupportedError } from '../../../rows/errors/corruption';
import { MAX_SCHEMA_DEPTH } from '../../../validation/limits';
import {
  DEFAULT_DECIMAL,
  formatType,
  hasValidChildCount,
  type OrcTypeKind,
  ORC_TYPE_KINDS,
  type OrcType,
} from './types';

const INTEGER_KINDS: OrcTypeKind[] = ['tinyint', 'smallint', 'int', 'bigint'];

/** Parses an ORC type description such as `struct<a:int,b:array<decimal(9,2)>>`. */
function parseType(text: string): OrcType {
  const tokens = text.match(/`(?:[^`]|``)*`|timestamp with local time zone|[<>(),:]|[^<>(),:\s]+/gi) ?? [];
  const createSyntaxError = (): InputError =>
    createPropertyError(ORC_INPUT_SCHEMA, t('The value of {0} is not a valid schema.', ORC_INPUT_SCHEMA));
  let tokenIndex = 0;
  const acceptToken = (token: string): boolean => tokens[tokenIndex] === token && ++tokenIndex > 0;
  const parseList = <T>(openToken: string, closeToken: string, parseItem: () => T): T[] => {
    const items: T[] = [];
    if (!acceptToken(openToken) || acceptToken(closeToken)) return items;
    do items.push(parseItem());
    while (acceptToken(','));
    if (!acceptToken(closeToken)) throw createSyntaxError();
    return items;
  };
  const parseNextType = (depth: number): OrcType => {
    const typeName = tokens.at(tokenIndex++)?.toLowerCase();
    const kind = ORC_TYPE_KINDS.find((name) => name === typeName);
    if (!kind || depth > MAX_SCHEMA_DEPTH) throw createSyntaxError();
    const names: string[] = [];
    const [precision, scale] = parseList('(', ')', () => Number(tokens[tokenIndex++]));
    const children = parseList('<', '>', () => {
      if (kind === 'struct')
        names.push((tokens[tokenIndex++] ?? '').replace(/^`|`$/g, '').replaceAll('``', '`'));
      if (kind === 'struct' && !acceptToken(':')) throw createSyntaxError();
      return parseNextType(depth + 1);
    });
    const type = {
      kind,
      names,
      children,
      length: precision,
      ...(precision ? { precision, scale } : DEFAULT_DECIMAL),
    };
    if (!hasValidChildCount(type)) throw createSyntaxError();
    return type;
  };
  const type = parseNextType(0);
  if (tokenIndex < tokens.length) throw createSyntaxError();
  return type;
}

/** Returns whether every value of `fileType` is unchanged when it is read as `readerType`. */
function isWideningConversion(fileType: OrcType, readerType: OrcType): boolean {
  if (fileType.kind === readerType.kind && fileType.children.length > 0)
    return fileType.children.length === readerType.children.length;
  if (INTEGER_KINDS.includes(fileType.kind))
    return INTEGER_KINDS.indexOf(readerType.kind) >= INTEGER_KINDS.indexOf(fileType.kind);
  return (
    formatType(fileType) === formatType(readerType) ||
    (readerType.kind === 'string' && fileType.kind.endsWith('char'))
  );
}

function applySchemaEvolution(
  fileType: OrcType | undefined,
  readerType: OrcType,
  conf: Configuration,
  isPositional = false,
): OrcType {
  if (!fileType) return readerType;
  if (fileType.kind === 'struct' && readerType.kind === 'struct') {
    const normalizeCase = (name: string): string =>
      conf.getBoolean(ORC_CASE_SENSITIVE, true) ? name : name.toLowerCase();
    const names = fileType.names.map(normalizeCase);
    const children = readerType.children.map((child, index) =>
      applySchemaEvolution(
        fileType.children[isPositional ? index : names.indexOf(normalizeCase(readerType.names[index]))],
        child,
        conf,
      ),
    );
    return { ...fileType, names: readerType.names, children };
  }
  if (!isWideningConversion(fileType, readerType))
    throw createUnsupportedError(
      `schema evolution from ${formatType(fileType)} to ${formatType(readerType)}`,
      ORC_INPUT_SCHEMA,
    );
  return {
    ...fileType,
    children: fileType.children.map((child, index) =>
      applySchemaEvolution(child, readerType.children[index], conf),
    ),
  };
}

/**
 * Applies `includedColumns`, a comma-separated list of field indexes. Excluded fields remain in the struct
 * and are read as null.
 */
function selectIncludedFields(struct: OrcType, includedColumns: string): OrcType {
  const indexes = includedColumns.trim() === '' ? [] : includedColumns.split(',').map(Number);
  if (indexes.some((index) => !struct.children[index]))
    throw createPropertyError(
      ORC_INCLUDE_COLUMNS,
      t(
        '{0} is "{1}", but each column index must be less than {2}, the number of columns in the schema.',
        ORC_INCLUDE_COLUMNS,
        includedColumns,
        struct.children.length,
      ),
    );
  const children = struct.children.map((child, index) =>
    indexes.includes(index) ? child : { ...child, id: undefined },
  );
  return { ...struct, children };
}

export function applyReaderSchema(fileType: OrcType, conf: Configuration): OrcType {
  const schema = conf.get(ORC_INPUT_SCHEMA);
  // Old Hive versions write generated column names (`_col0`, `_col1` and so on), so those columns are matched
  // by position.
  const isPositional =
    conf.getBoolean(ORC_POSITIONAL_EVOLUTION, false) ||
    fileType.names.every((name) => /^_col\d+$/.test(name));
  return schema ? applySchemaEvolution(fileType, parseType(schema), conf, isPositional) : fileType;
}

export function projectType(type: OrcType, conf: Configuration): OrcType {
  const [includedColumns, isColumnSelected] = [conf.get(ORC_INCLUDE_COLUMNS), getReadColumnFilter(conf)];
  if (type.kind !== 'struct') return type;
  const { names, children } =
    includedColumns === undefined ? type : selectIncludedFields(type, includedColumns);
  const isFieldSelected = (_: unknown, index: number): boolean => isColumnSelected?.(names[index]) ?? true;
  return { ...type, names: names.filter(isFieldSelected), children: children.filter(isFieldSelected) };
}
