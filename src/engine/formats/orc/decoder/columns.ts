// Opens a stripe's columns as a tree. A column has one entry for each non-null value of its parent.
import { createCorruptionError } from '../../../rows/errors/corruption';
import { withColumnErrorContext } from '../../../rows/errors/limit-error';
import {
  COMMA,
  createFieldTokens,
  createListWriter,
  createMapWriter,
  skipFields,
  writeStruct,
} from '../../../rows/json/containers';
import { NULL_TOKEN } from '../../../rows/json/output';
import type { RowSource } from '../../../rows/json/row-source';
import { INT_MAX } from '../../../validation/limits';
import { BooleanRunDecoder, ByteRunDecoder } from '../encodings/byte-run-decoder';
import { createScalarSource, openIntegerDecoder } from './scalar-columns';
import type { OrcColumnStreams } from './stripe';
import type { OrcType } from './types';

const NULL_SOURCE: RowSource = { write: (out) => out.writeToken(NULL_TOKEN), skip: () => undefined };

function createStructSource(names: string[], fields: RowSource[]): RowSource {
  const tokens = createFieldTokens(names);
  return {
    write: (out) => writeStruct(out, tokens, fields),
    skip: (count) => skipFields(tokens, fields, count),
  };
}

function createRepeatedSource(
  { kind, children: [keyType] }: OrcType,
  childSources: RowSource[],
  streams: OrcColumnStreams,
): RowSource {
  const lengths = openIntegerDecoder(streams, 'length', false);
  const keysAreStrings = ['string', 'char', 'varchar'].includes(keyType.kind);
  const containerWriter =
    kind === 'array'
      ? createListWriter(childSources[0])
      : createMapWriter(childSources[0], childSources[1], keysAreStrings);
  return {
    write(out): void {
      out.writeByte(containerWriter.openBracket);
      for (let remainingCount = lengths.readBoundedValue(INT_MAX); remainingCount > 0; remainingCount--) {
        containerWriter.write(out);
        if (remainingCount > 1) out.writeByte(COMMA);
      }
      out.writeByte(containerWriter.closeBracket);
    },
    skip(count): void {
      const itemCount = lengths.sumBoundedValues(INT_MAX, count);
      for (const childSource of childSources) childSource.skip(itemCount);
    },
  };
}

function createUnionSource(members: RowSource[], streams: OrcColumnStreams): RowSource {
  const tags = new ByteRunDecoder(streams.openStream('data'), streams.positions);
  const readTag = (): number => {
    const tag = tags.readByte() & 255;
    if (tag >= members.length)
      throw createCorruptionError(`union tag ${tag} is out of range for a union of ${members.length} types`);
    return tag;
  };
  return {
    write: (out) => members[readTag()].write(out),
    skip(count): void {
      const counts = members.map(() => 0);
      for (let remainingCount = count; remainingCount > 0; remainingCount--) counts[readTag()]++;
      for (const [tag, member] of members.entries()) member.skip(counts[tag]);
    },
  };
}

export function openColumn(
  type: OrcType,
  getColumnStreams: (columnId: number) => OrcColumnStreams,
  isHybridCalendar: boolean,
): RowSource {
  if (type.id === undefined) return NULL_SOURCE;
  const streams = getColumnStreams(type.id);
  const hasNulls = streams.layout.getStreamRange(type.id, 'present') !== undefined;
  const presentFlags = hasNulls
    ? new BooleanRunDecoder(streams.openStream('present'), streams.positions)
    : undefined;
  const children = type.children.map((child, index) =>
    withColumnErrorContext(type.names.at(index), () => openColumn(child, getColumnStreams, isHybridCalendar)),
  );
  let valueSource: RowSource;
  if (type.kind === 'struct') valueSource = createStructSource(type.names, children);
  else if (type.kind === 'uniontype') valueSource = createUnionSource(children, streams);
  else if (children.length > 0) valueSource = createRepeatedSource(type, children, streams);
  else valueSource = createScalarSource(type, streams, isHybridCalendar);
  if (!presentFlags) return valueSource;
  return {
    write: (out) => (presentFlags.readBoolean() ? valueSource.write(out) : out.writeToken(NULL_TOKEN)),
    skip: (count) => valueSource.skip(presentFlags.countTrueValues(count)),
  };
}
