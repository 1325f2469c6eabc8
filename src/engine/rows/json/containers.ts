// Writes structs, lists and maps as JSON, and formats their type names, for Avro, Parquet and ORC.
import type { SchemaColumn } from '../../../common/data/table';
import { addColumnName } from '../errors/limit-error';
import { type JsonOutputBuffer, JsonToken } from './output';
import type { RowSource } from './row-source';

export const COMMA = 0x2c;
export const OPEN_LIST = 0x5b;
export const CLOSE_LIST = 0x5d;
const COLON = 0x3a;
const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;

type JsonValueWriter = Pick<RowSource, 'write'>;

export const formatStructType = (fields: SchemaColumn[]): string =>
  `struct<${fields.map(({ name, type }) => `${name}:${type}`).join(',')}>`;
export const formatListType = (elementType: string): string => `array<${elementType}>`;
export const formatMapType = (keyType: string, valueType: string): string => `map<${keyType},${valueType}>`;
export const formatUnionType = (memberTypes: string[]): string => `union<${memberTypes.join(',')}>`;

/** The JSON text before a field's value: `{` or `,`, then the quoted field name and a colon. */
class FieldToken extends JsonToken {
  constructor(
    readonly name: string,
    index: number,
  ) {
    super(`${index === 0 ? '{' : ','}${JSON.stringify(name)}:`);
  }
}

export const createFieldTokens = (names: string[]): FieldToken[] =>
  names.map((name, index) => new FieldToken(name, index));

/** Calls `skip` on each field, and adds the field's name to any LimitError. */
export function skipFields(tokens: FieldToken[], fields: Pick<RowSource, 'skip'>[], count: number): void {
  let index = 0;
  try {
    for (; index < fields.length; index++) fields[index].skip(count);
  } catch (error) {
    throw addColumnName(error, tokens[index].name);
  }
}

export function writeStruct(out: JsonOutputBuffer, tokens: FieldToken[], fields: JsonValueWriter[]): void {
  if (fields.length === 0) out.writeByte(OPEN_OBJECT);
  let index = 0;
  try {
    for (; index < fields.length; index++) {
      out.writeToken(tokens[index]);
      fields[index].write(out);
    }
  } catch (error) {
    throw addColumnName(error, tokens[index].name);
  }
  out.writeByte(CLOSE_OBJECT);
}

/** Writes the items of a list or a map, one per `write` call, and provides the enclosing brackets. */
export interface JsonContainerWriter extends JsonValueWriter {
  openBracket: number;
  closeBracket: number;
}

export const createListWriter = (elementWriter: JsonValueWriter): JsonContainerWriter => ({
  openBracket: OPEN_LIST,
  closeBracket: CLOSE_LIST,
  write: (out) => elementWriter.write(out),
});

/**
 * Creates a writer for a map: a JSON object if `keysAreStrings` is true, and otherwise a list of key/value
 * pairs.
 */
export function createMapWriter(
  keyWriter: JsonValueWriter,
  valueWriter: JsonValueWriter,
  keysAreStrings: boolean,
): JsonContainerWriter {
  if (keysAreStrings) {
    return {
      openBracket: OPEN_OBJECT,
      closeBracket: CLOSE_OBJECT,
      write(out) {
        const start = out.length;
        out.mapKeyOffsets.push(start);
        keyWriter.write(out);
        // Some writers allow a null key. A JSON key must be a string, so write `"null"` instead.
        if (out.bytes[start] !== 0x22) {
          out.length = start;
          out.writeAscii('"null"');
        }
        out.writeByte(COLON);
        valueWriter.write(out);
      },
    };
  }
  return createListWriter({
    write(out) {
      out.writeByte(OPEN_LIST);
      keyWriter.write(out);
      out.writeByte(COMMA);
      valueWriter.write(out);
      out.writeByte(CLOSE_LIST);
    },
  });
}
