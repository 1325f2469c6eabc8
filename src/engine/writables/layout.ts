import { t } from '@vscode/l10n';
import { createScalar, type StructuredValue } from '../../common/data/value';
import { InputError } from '../../common/errors';
import { LAYOUT_KEY_PREFIX } from '../../common/failure';
import type { DataInput } from '../io/data-input';
import { MAX_NESTING_DEPTH } from '../validation/limits';
import { type WritableDecoder, createListValue } from './decoded-writable';
import { JAVA_PRIMITIVES, type ValueReader } from './object-writable';
import { BytesWritable, Text } from './text';
import type { BuiltinWritable } from './writable';

/** The readers of the scalar layout types, keyed by lower-case name. */
const SCALAR_READERS = new Map<string, ValueReader>([
  ...JAVA_PRIMITIVES,
  ['ubyte', (input): StructuredValue => createScalar('integer', input.readUnsignedByte())],
  ['ushort', (input): StructuredValue => createScalar('integer', input.readUnsignedShort())],
  ['utf', (input): StructuredValue => createScalar('text', input.readUTF())],
  ['vint', (input): StructuredValue => createScalar('integer', input.readVInt())],
  ['vlong', (input): StructuredValue => createScalar('integer', input.readVLong())],
  // The encoding of `WritableUtils.writeString`.
  [
    'string',
    (input): StructuredValue => {
      const length = input.readInt();
      return length === -1 ? createScalar('null', null) : new Text(input.readView(length)).toValue();
    },
  ],
]);

const LIST_LENGTH_READERS = new Map<string, (input: DataInput) => number>([
  ['list', (input): number => input.readInt()],
  ['vlist', (input): number => input.readVInt()],
]);

function createListReader(readValue: ValueReader, readLength: (input: DataInput) => number): ValueReader {
  return (input) => createListValue(input.readElements(readLength(input), () => readValue(input)));
}

/** Parses `name:type,…`. The types are listed in docs/reference/formats.md. */
class LayoutParser {
  private readonly tokens: string[];
  private tokenIndex = 0;
  private depth = 0;

  constructor(
    private readonly className: string,
    layout: string,
    private readonly findClass: (name: string) => (() => BuiltinWritable) | undefined,
  ) {
    this.tokens = layout.match(/[\p{L}\p{N}_$.-]+|\S/gu) ?? [];
  }

  parse(): WritableDecoder {
    const readValue = this.parseFields();
    if (this.tokenIndex < this.tokens.length) throw this.createUnexpectedTokenError(',');
    return (input) => ({ value: readValue(input) });
  }

  private createSyntaxError(cause: string): InputError {
    return new InputError(t('The layout of {0} is not valid: {1}', this.className, cause), {
      key: LAYOUT_KEY_PREFIX + this.className,
      remedy: t(
        'Specify the layout as name:type,name:type, for example {0}.',
        'name:UTF,price:double,ids:list<int>',
      ),
    });
  }

  private createUnexpectedTokenError(expected: string): InputError {
    const actual = this.tokens.at(this.tokenIndex);
    return this.createSyntaxError(
      actual === undefined
        ? t('expected "{0}" but reached the end of the layout.', expected)
        : t('expected "{1}" but found "{0}".', actual, expected),
    );
  }

  private acceptToken(token: string): boolean {
    const isMatch = this.tokens[this.tokenIndex] === token;
    if (isMatch) this.tokenIndex++;
    return isMatch;
  }

  private expectToken(token: string): void {
    if (!this.acceptToken(token)) throw this.createUnexpectedTokenError(token);
  }

  private readToken(expected: string, pattern = /^[\p{L}\p{N}_$]/u): string {
    if (!pattern.test(this.tokens[this.tokenIndex] ?? '')) throw this.createUnexpectedTokenError(expected);
    return this.tokens[this.tokenIndex++];
  }

  private parseFields(): ValueReader {
    const fieldReaders: [string, ValueReader][] = [];
    do {
      const name = this.readToken('name');
      this.expectToken(':');
      fieldReaders.push([name, this.parseType()]);
    } while (this.acceptToken(',') && this.tokenIndex < this.tokens.length);
    const readFields = (input: DataInput): [string, StructuredValue][] =>
      fieldReaders.map(([name, readValue]) => {
        try {
          return [name, readValue(input)];
        } catch (error) {
          if (!(error instanceof InputError) || error.details.key) throw error;
          throw createLayoutMismatchError(
            this.className,
            t('the field "{0}" cannot be read. {1}', name, error.message),
          );
        }
      });
    return (input) => ({ type: 'struct', fields: readFields(input) });
  }

  private parseType(): ValueReader {
    const outerDepth = this.depth;
    const incrementDepth = (): void => {
      if (++this.depth > MAX_NESTING_DEPTH)
        throw this.createSyntaxError(t('the nesting depth exceeds the limit of {0}.', MAX_NESTING_DEPTH));
    };
    incrementDepth();
    let readValue = this.parseBaseType();
    while (this.acceptToken('[')) {
      incrementDepth();
      const fixedLength = this.tokens[this.tokenIndex] === ']' ? undefined : this.parseSize();
      this.expectToken(']');
      readValue = createListReader(readValue, (input) => fixedLength ?? input.readInt());
    }
    this.depth = outerDepth;
    return readValue;
  }

  private parseSize(): number {
    return Number(this.readToken('size', /^\d{1,9}$/));
  }

  private parseDelimitedElement<T>(openToken: string, parseContent: () => T, closeToken: string): T {
    this.expectToken(openToken);
    const content = parseContent();
    this.expectToken(closeToken);
    return content;
  }

  private parseBaseType(): ValueReader {
    if (this.tokens[this.tokenIndex] === '{')
      return this.parseDelimitedElement('{', () => this.parseFields(), '}');
    const name = this.readToken('type');
    const readScalar = SCALAR_READERS.get(name.toLowerCase());
    if (readScalar) return readScalar;
    const readLength = LIST_LENGTH_READERS.get(name.toLowerCase());
    if (readLength)
      return createListReader(
        this.parseDelimitedElement('<', () => this.parseType(), '>'),
        readLength,
      );
    if (name.toLowerCase() === 'bytes') {
      const size = this.parseDelimitedElement('[', () => this.parseSize(), ']');
      return (input) => new BytesWritable(input.readView(size)).toValue();
    }
    const createWritable = this.findClass(name);
    if (!createWritable)
      throw this.createSyntaxError(
        t(
          '"{0}" is not a valid field type. The simple types are {1}.',
          name,
          [...SCALAR_READERS.keys(), 'Text'].join(', '),
        ),
      );
    return (input) => {
      const writable = createWritable();
      input.readElements(1, () => writable.readFields(input));
      return writable.toValue();
    };
  }
}

export function createLayoutMismatchError(className: string, cause: string): InputError {
  return new InputError(t('The layout of {0} does not match the data: {1}', className, cause), {
    key: LAYOUT_KEY_PREFIX + className,
    remedy: t("List the fields in the order of the class's write method."),
  });
}

export function parseLayout(
  className: string,
  layout: string,
  findClass: (name: string) => (() => BuiltinWritable) | undefined,
): WritableDecoder {
  return new LayoutParser(className, layout, findClass).parse();
}
