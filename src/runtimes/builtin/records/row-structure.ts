// Parses a row's JSON into a `StructuredValue` tree. `JSON.parse` would round large numbers and reorder
// numeric field names.
import { MAX_DISPLAYED_COLUMNS } from '../../../common/data/table';
import { type ContainerValue, createScalar, type StructuredValue } from '../../../common/data/value';
import { Text } from '../../../engine/writables/text';

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[^",:[\]{}]+|[^]/y;

/** Parses JSON that has no whitespace between tokens, from a Latin-1 string (one character per byte). */
class RowParser {
  private offset = 0;
  /** The number of characters that may still be retained for the current column. */
  private remainingLength = 0;

  constructor(
    private readonly json: string,
    private readonly maxColumnLength: number,
  ) {}

  private readToken(): string {
    JSON_TOKEN.lastIndex = this.offset;
    const [token] = JSON_TOKEN.exec(this.json)!;
    this.offset += token.length;
    return token;
  }

  private decodeText(bytes: string, maxBytes: number): StructuredValue {
    if (bytes.length <= maxBytes) return new Text(Buffer.from(bytes, 'latin1')).toValue();
    const prefix = bytes.slice(0, maxBytes).replace(/[\xc2-\xf4][\x80-\xbf]{0,2}$/, '');
    return new Text(Buffer.concat([Buffer.from(prefix, 'latin1'), Buffer.from('…')])).toValue();
  }

  /**
   * Reads the members after an opening bracket. Members for which `shouldRetain` returns false are only
   * counted.
   */
  private readMembers(
    isList: boolean,
    shouldRetain: (retainedCount: number) => boolean,
    readMember: () => StructuredValue,
  ): ContainerValue {
    const fields: [string, StructuredValue][] = [];
    let omittedCount = 0;
    for (
      let separator = /[\]}]/.test(this.json[this.offset]) ? this.readToken() : ',';
      separator === ',';
      separator = this.readToken()
    ) {
      const name = isList ? '' : Buffer.from(JSON.parse(this.readToken()) as string, 'latin1').toString();
      if (!isList) this.readToken();
      const isRetained = shouldRetain(fields.length);
      const value = readMember();
      if (isRetained) fields.push([name, value]);
      else omittedCount++;
    }
    const omissionFields = omittedCount > 0 && { omittedCount };
    return isList
      ? { type: 'list', elements: fields.map(([, value]) => value), ...omissionFields }
      : { type: 'struct', fields, ...omissionFields };
  }

  private readValue(): StructuredValue {
    const token = this.readToken();
    const maxBytes = Math.max(0, this.remainingLength);
    this.remainingLength -= token.length + 1;
    if (token === '[' || token === '{')
      return this.readMembers(
        token === '[',
        () => this.remainingLength > 0,
        () => this.readValue(),
      );
    if (token.startsWith('"')) return this.decodeText(JSON.parse(token) as string, maxBytes);
    if (token === 'null') return createScalar('null', token);
    if (token === 'true' || token === 'false') return createScalar('boolean', token);
    return createScalar(/^-?\d+$/.test(token) ? 'integer' : 'float', token);
  }

  /** Reads one column. The text of a list or struct is its JSON. */
  private readColumn(): StructuredValue {
    const start = this.offset;
    this.remainingLength = this.maxColumnLength;
    const value = this.readValue();
    if (value.type !== 'list' && value.type !== 'struct') return value;
    return {
      ...value,
      text: this.decodeText(this.json.slice(start, this.offset), this.maxColumnLength).text,
    };
  }

  readRow(): StructuredValue | undefined {
    return this.readToken() === '{'
      ? this.readMembers(
          false,
          (retainedCount) => retainedCount < MAX_DISPLAYED_COLUMNS,
          () => this.readColumn(),
        )
      : undefined;
  }
}

/**
 * Parses a row, retaining about `maxColumnLength` characters of each column. Returns undefined if the row is
 * not a struct.
 */
export function parseRowStructure(json: Buffer, maxColumnLength: number): StructuredValue | undefined {
  return new RowParser(json.toString('latin1'), maxColumnLength).readRow();
}
