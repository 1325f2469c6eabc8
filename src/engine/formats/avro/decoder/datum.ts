// Compiles functions that decode values written with a writer schema and resolve them to a reader schema.
import { createCorruptionError } from '../../../rows/errors/corruption';
import {
  COMMA,
  createFieldTokens,
  createListWriter,
  createMapWriter,
  type JsonContainerWriter,
  skipFields,
  writeStruct,
} from '../../../rows/json/containers';
import { JsonOutputBuffer, NULL_TOKEN, JsonToken } from '../../../rows/json/output';
import { encodeDefaultValue } from './defaults';
import { AvroInput } from './input';
import { createPrimitiveReader, type DatumReader, PROMOTIONS } from './primitives';
import { type AvroField, type AvroType, parseSchema } from './schema';

const NULL_DATUM_READER: DatumReader = { write: (out) => out.writeToken(NULL_TOKEN), skip: () => undefined };

const createConstantReader = (json: string): DatumReader => {
  const token = new JsonToken(json);
  return { ...NULL_DATUM_READER, write: (out) => out.writeToken(token) };
};

const matchesReaderName = (writerType: AvroType, readerType: AvroType): boolean =>
  writerType.names.length === 0 || readerType.names.includes(writerType.names[0]);

/**
 * Returns the member of a reader union that matches `writerType`: the same type, or else a type to which
 * `writerType` can be promoted.
 */
function findUnionMember(writerType: AvroType, members: AvroType[]): AvroType | undefined {
  const matchingMembers = members.filter(
    (member) => member.kind === writerType.kind && matchesReaderName(writerType, member),
  );
  return (
    matchingMembers.find(({ fullName }) => fullName === writerType.fullName) ??
    matchingMembers.at(0) ??
    members.find(({ kind }) => PROMOTIONS[writerType.kind]?.includes(kind))
  );
}

export class DatumCompiler {
  private readonly recordReaders = new Map<AvroType, Map<AvroType, DatumReader>>();

  /** `createMismatchError` creates the error for a value that cannot be resolved to the reader schema. */
  constructor(
    private readonly input: AvroInput,
    private readonly createMismatchError: (cause: string) => Error,
  ) {}

  /**
   * Returns a reader that throws the mismatch error. As in Java, the error occurs only when an unresolvable
   * value is read.
   */
  private compileThrowingReader(cause: string): DatumReader {
    const throwMismatchError = (): never => {
      throw this.createMismatchError(cause);
    };
    return { write: throwMismatchError, skip: throwMismatchError };
  }

  compileReader(writerType: AvroType, readerType: AvroType, depth = 1): DatumReader {
    const compileChild = (from: AvroType, to: AvroType): DatumReader =>
      this.compileReader(from, to, depth + 1);
    const { kind, childTypes } = writerType;
    if (kind === 'union')
      return this.compileBranches(
        childTypes.map((member) => compileChild(member, readerType === writerType ? member : readerType)),
      );
    const resolvedType =
      readerType.kind === 'union' ? findUnionMember(writerType, readerType.childTypes) : readerType;
    const isCompatible =
      resolvedType?.kind === kind
        ? kind === 'record' ||
          (matchesReaderName(writerType, resolvedType) && writerType.size === resolvedType.size)
        : resolvedType && PROMOTIONS[kind]?.includes(resolvedType.kind);
    if (!resolvedType || !isCompatible)
      return this.compileThrowingReader(
        `found ${writerType.names[0] ?? kind}, expecting ${readerType.label}`,
      );
    switch (kind) {
      case 'null':
        return NULL_DATUM_READER;
      case 'record':
        return this.compileRecordReference(writerType, resolvedType, depth);
      case 'enum':
        return this.compileEnum(writerType, resolvedType);
      case 'array': {
        const itemReader = compileChild(childTypes[0], resolvedType.childTypes[0]);
        return this.compileBlocks(createListWriter(itemReader), [itemReader]);
      }
      case 'map': {
        const keyType = parseSchema('string');
        const [keyReader, valueReader] = [
          compileChild(keyType, keyType),
          compileChild(childTypes[0], resolvedType.childTypes[0]),
        ];
        return this.compileBlocks(createMapWriter(keyReader, valueReader, true), [keyReader, valueReader]);
      }
      default:
        return createPrimitiveReader(writerType, resolvedType, this.input);
    }
  }

  /**
   * Compiles a record type once, and checks the depth and value count limits on each later reference to the
   * type. Only such references can make a value deeper or larger than its schema.
   */
  private compileRecordReference(writerType: AvroType, readerType: AvroType, depth: number): DatumReader {
    const { input } = this;
    const readersByType = this.recordReaders.get(writerType) ?? new Map<AvroType, DatumReader>();
    this.recordReaders.set(writerType, readersByType);
    if (readersByType.has(readerType)) return readersByType.get(readerType)!;
    const readNestedRecord = (readRecord: () => void): void => {
      input.depth += depth;
      input.addValuesAndCheckLimits(1);
      readRecord();
      input.depth -= depth;
    };
    readersByType.set(readerType, {
      write: (out) => readNestedRecord(() => recordReader.write(out)),
      skip: () => readNestedRecord(recordReader.skip),
    });
    const recordReader = this.compileRecord(writerType, readerType, depth);
    return recordReader;
  }

  private compileDefaultValue({ name, type, default: value }: AvroField): DatumReader {
    const bytes = encodeDefaultValue(type, value);
    if (!bytes)
      return this.compileThrowingReader(
        `field ${name} is missing from the writer schema and has no valid default value`,
      );
    const json = new JsonOutputBuffer();
    new DatumCompiler(new AvroInput().wrap(bytes), this.createMismatchError)
      .compileReader(type, type)
      .write(json);
    return {
      ...NULL_DATUM_READER,
      write(out): void {
        for (const offset of json.mapKeyOffsets) out.mapKeyOffsets.push(out.length + offset);
        out.copyRange(json, 0, json.length);
      },
    };
  }

  private compileRecord(writerType: AvroType, readerType: AvroType, depth: number): DatumReader {
    const { input } = this;
    const writerIndexByName = new Map(writerType.fields.map(({ name }, index) => [name, index]));
    const writerIndexes = readerType.fields.map(({ name, aliases }, index) =>
      writerType === readerType
        ? index
        : writerIndexByName.get(aliases.find((alias) => writerIndexByName.has(alias)) ?? name),
    );
    const readerTypeByWriterIndex = new Map(
      writerIndexes.map((writerIndex, index) => [writerIndex, readerType.fields[index].type]),
    );
    const writerFieldReaders = writerType.fields.map(({ type }, index) =>
      this.compileReader(type, readerTypeByWriterIndex.get(index) ?? type, depth + 1),
    );
    const tokens = createFieldTokens(readerType.fields.map(({ name }) => name));
    const writerTokens = createFieldTokens(writerType.fields.map(({ name }) => name));
    const skipWriterFields = (): void => skipFields(writerTokens, writerFieldReaders, 1);
    if (
      writerIndexes.length === writerFieldReaders.length &&
      writerIndexes.every((writerIndex, index) => writerIndex === index)
    )
      return { write: (out) => writeStruct(out, tokens, writerFieldReaders), skip: skipWriterFields };

    // The reader schema's fields differ from the writer schema's, so each field's offset is found first, and
    // the fields are then written in the order of the reader schema.
    const fieldOffsetStack: number[][] = [];
    const fieldReaders = writerIndexes.map((writerIndex, index): DatumReader => {
      if (writerIndex === undefined) return this.compileDefaultValue(readerType.fields[index]);
      const writeField: DatumReader['write'] = (out) => {
        input.position = fieldOffsetStack.at(-1)![writerIndex];
        writerFieldReaders[writerIndex].write(out);
      };
      return { ...NULL_DATUM_READER, write: writeField };
    });
    return {
      write(out): void {
        const fieldOffsets = writerFieldReaders.map((field) => {
          const start = input.position;
          field.skip();
          return start;
        });
        const end = input.position;
        fieldOffsetStack.push(fieldOffsets);
        writeStruct(out, tokens, fieldReaders);
        fieldOffsetStack.pop();
        input.position = end;
      },
      skip(): void {
        skipWriterFields();
        for (const field of fieldReaders) field.skip();
      },
    };
  }

  private compileEnum(writerType: AvroType, readerType: AvroType): DatumReader {
    const readerSymbols = new Set(readerType.symbols);
    return this.compileBranches(
      writerType.symbols.map((symbol) => {
        const resolvedSymbol = readerSymbols.has(symbol) ? symbol : readerType.default;
        return typeof resolvedSymbol === 'string'
          ? createConstantReader(JSON.stringify(resolvedSymbol))
          : this.compileThrowingReader(
              `enum symbol ${symbol} is missing from the reader schema, and the enum has no default`,
            );
      }),
    );
  }

  private compileBranches(branches: DatumReader[]): DatumReader {
    const { input } = this;
    const readBranch = (): DatumReader => {
      const index = input.readInt();
      if (index < 0 || index >= branches.length)
        throw createCorruptionError(
          `union or enum index ${index} is out of range for ${branches.length} branches or symbols`,
        );
      return branches[index];
    };
    return { write: (out) => readBranch().write(out), skip: () => readBranch().skip() };
  }

  /**
   * Compiles the block encoding of an array or map. `itemReaders` read one item: an element, or a key and a
   * value.
   */
  private compileBlocks(containerWriter: JsonContainerWriter, itemReaders: DatumReader[]): DatumReader {
    const { input } = this;
    return {
      write(out): void {
        out.writeByte(containerWriter.openBracket);
        for (let remainingItems = input.readBlockItemCount(); remainingItems > 0;) {
          containerWriter.write(out);
          remainingItems = remainingItems - 1 || input.readBlockItemCount();
          if (remainingItems > 0) out.writeByte(COMMA);
        }
        out.writeByte(containerWriter.closeBracket);
      },
      skip(): void {
        for (
          let remainingItems = input.readBlockItemCount();
          remainingItems > 0;
          remainingItems = remainingItems - 1 || input.readBlockItemCount()
        )
          for (const itemReader of itemReaders) itemReader.skip();
      },
    };
  }
}
