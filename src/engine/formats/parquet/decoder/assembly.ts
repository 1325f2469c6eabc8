// Assembles rows from leaf columns. The repetition and definition levels of a value's first leaf determine
// its structure.
import { addColumnName, withColumnErrorContext } from '../../../rows/errors/limit-error';
import {
  COMMA,
  createFieldTokens,
  createListWriter,
  createMapWriter,
  writeStruct,
} from '../../../rows/json/containers';
import { NULL_TOKEN } from '../../../rows/json/output';
import type { RowSource } from '../../../rows/json/row-source';
import type { ParquetColumnReader } from './column-reader';
import { collectLeaves, type ParquetLeaf, type ParquetRepeatedType, type ParquetFieldType } from './schema';

type ParquetValueWriter = Pick<RowSource, 'write'>;
type LeafReaderProvider = (leaf: ParquetLeaf) => ParquetColumnReader;

const NULL_WRITER: ParquetValueWriter = { write: (out) => out.writeToken(NULL_TOKEN) };
const STRING_TYPES = ['string', 'enum', 'json'];

/** Skips a null or an empty list, which has one level entry in each of its leaf columns. */
function skipOneLevel(readers: ParquetColumnReader[]): void {
  for (const reader of readers) reader.skipLevels(1);
}

function createRepeatedWriter(
  { kind, childTypes, definitionLevel, repetitionLevel }: ParquetRepeatedType,
  readers: ParquetColumnReader[],
  getLeafReader: LeafReaderProvider,
): ParquetValueWriter {
  const [firstWriter, secondWriter = NULL_WRITER] = childTypes.map((childType) =>
    createWriter(childType, getLeafReader),
  );
  const [keyType] = childTypes;
  const containerWriter =
    kind === 'list'
      ? createListWriter(firstWriter)
      : createMapWriter(
          firstWriter,
          secondWriter,
          keyType.kind === 'leaf' && STRING_TYPES.includes(keyType.scalar.type),
        );
  const [firstLeafReader] = readers;
  return {
    write(out): void {
      const level = firstLeafReader.peekDefinitionLevel();
      if (level <= definitionLevel) skipOneLevel(readers);
      if (level < definitionLevel) return out.writeToken(NULL_TOKEN);
      out.writeByte(containerWriter.openBracket);
      for (let hasMoreItems = level > definitionLevel; hasMoreItems;) {
        containerWriter.write(out);
        hasMoreItems = firstLeafReader.peekRepetitionLevel() >= repetitionLevel;
        if (hasMoreItems) out.writeByte(COMMA);
      }
      out.writeByte(containerWriter.closeBracket);
    },
  };
}

function createWriter(fieldType: ParquetFieldType, getLeafReader: LeafReaderProvider): ParquetValueWriter {
  if (fieldType.kind === 'leaf') return getLeafReader(fieldType);
  const readers = collectLeaves(fieldType).map(getLeafReader);
  if (fieldType.kind !== 'struct') return createRepeatedWriter(fieldType, readers, getLeafReader);
  const tokens = createFieldTokens(fieldType.fields.map(([name]) => name));
  const fields = fieldType.fields.map(([, field]) => createWriter(field, getLeafReader));
  const { definitionLevel } = fieldType;
  return {
    write(out): void {
      if (definitionLevel === 0 || readers[0].peekDefinitionLevel() >= definitionLevel)
        return writeStruct(out, tokens, fields);
      skipOneLevel(readers);
      out.writeToken(NULL_TOKEN);
    },
  };
}

export function createRowAssembler(root: ParquetFieldType, openLeafReader: LeafReaderProvider): RowSource {
  const readers = new Map(
    collectLeaves(root).map((leaf) => [
      leaf,
      withColumnErrorContext(leaf.path.join('.'), () => openLeafReader(leaf)),
    ]),
  );
  return {
    ...createWriter(root, (leaf) => readers.get(leaf)!),
    skip(count): void {
      for (const [{ path }, reader] of readers) {
        try {
          reader.skipRows(count);
        } catch (error) {
          throw addColumnName(error, path.join('.'));
        }
      }
    },
  };
}
