import { t } from '@vscode/l10n';
import type { SchemaColumn } from '../../../../common/data/table';
import { getReadColumnFilter } from '../../../conf/columns';
import type { Configuration } from '../../../conf/configuration';
import { createPropertyError } from '../../../rows/errors/corruption';
import { DatumCompiler } from './datum';
import { parseJsonPreservingLongs } from './defaults';
import type { AvroInput } from './input';
import type { DatumReader } from './primitives';
import { type AvroType, getColumns, parseSchema } from './schema';

function parseReaderSchema(text: string, key: string): AvroType {
  try {
    return parseSchema(parseJsonPreservingLongs(text));
  } catch {
    throw createPropertyError(key, t('The value of {0} is not a valid schema.', key));
  }
}

/**
 * Compiles a reader for the selected columns. The reader schema is the value of the property `key`, or
 * `writerType` if that property is unset.
 */
export function compileConfiguredDatumReader(
  writerType: AvroType,
  input: AvroInput,
  conf: Configuration,
  key: string,
): { datumReader: DatumReader; columns: SchemaColumn[] } {
  const [schemaText, isColumnSelected] = [conf.get(key), getReadColumnFilter(conf)];
  const readerType = schemaText === undefined ? writerType : parseReaderSchema(schemaText, key);
  const projectedType =
    isColumnSelected && readerType.kind === 'record'
      ? { ...readerType, fields: readerType.fields.filter(({ name }) => isColumnSelected(name)) }
      : readerType;
  const createMismatchError = (cause: string): Error =>
    createPropertyError(key, t('The reader schema in {0} is incompatible with this file: {1}', key, cause));
  return {
    datumReader: new DatumCompiler(input, createMismatchError).compileReader(writerType, projectedType),
    columns: getColumns(readerType),
  };
}
