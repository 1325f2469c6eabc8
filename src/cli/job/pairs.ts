// Formats the pairs that a Mapper emits, for the `map` command.
import { isUtf8 } from 'node:buffer';
import { getFieldBytes, type PackedRecords, RECORD_FIELD_NAMES } from '../../common/data/records';
import { CLEANUP_RECORD_INDEX, SETUP_RECORD_INDEX } from '../../common/mapreduce/map-task';
import { decodeText } from '../../engine/writables/text';
import { createEncoder } from '../../features/export/encoders/create-encoder';
import { toJson } from '../../features/export/encoders/json-lines';
import { createDecoder, type FieldDecoder, decodeField } from '../../features/scan/fields';
import type { PlannedCommand } from '../planned-command';
import { formatField } from '../print-records';
import { TerminalTable } from '../table';

/**
 * Formats the first `count` entries of `pairs` as output chunks. `recordIndexes` has the index of the input
 * record that produced each pair.
 */
type PairFormatter = (
  split: number,
  pairs: PackedRecords,
  recordIndexes: number[],
  count: number,
) => Iterable<Uint8Array | string>;

const LIFECYCLE_METHOD_NAMES: Record<number, string | undefined> = {
  [SETUP_RECORD_INDEX]: 'setup',
  [CLEANUP_RECORD_INDEX]: 'cleanup',
};

const createIndexes = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

function createTableFormatter(decode: FieldDecoder): PairFormatter {
  const table = new TerminalTable(['split', 'record', 'key', 'value'], ['split', 'record']);
  return (split, pairs, recordIndexes, count) => [
    table.formatRows(
      createIndexes(count).map((index) => [
        split,
        (LIFECYCLE_METHOD_NAMES[recordIndexes[index]] ?? String(recordIndexes[index])).padStart(
          'cleanup'.length,
        ),
        formatField(pairs, 2 * index, decode),
        formatField(pairs, 2 * index + 1, decode),
      ]),
    ),
  ];
}

/**
 * Returns the JSON members `keyBase64` and `valueBase64` for the fields of pair `index` that are not valid
 * UTF-8, since a JSON string cannot represent such bytes.
 */
function formatBase64Members(pairs: PackedRecords, index: number): string {
  return RECORD_FIELD_NAMES.map((name, fieldOffset) => {
    const bytes = getFieldBytes(pairs, 2 * index + fieldOffset);
    return isUtf8(bytes) ? '' : `,"${name}Base64":"${bytes.toString('base64')}"`;
  }).join('');
}

function createJsonFormatter(decode: FieldDecoder): PairFormatter {
  return (split, pairs, recordIndexes, count) => {
    const omitsBase64 = decode !== decodeText || isUtf8(pairs.bytes);
    const formatFieldJson = (fieldIndex: number): string => toJson(decodeField(pairs, fieldIndex, decode));
    let lines = '';
    for (let index = 0; index < count; index++) {
      const recordMember = recordIndexes[index] < 0 ? '' : `"record":${recordIndexes[index]},`;
      const base64Members = omitsBase64 ? '' : formatBase64Members(pairs, index);
      lines += `{"split":${split},${recordMember}"key":${formatFieldJson(2 * index)},"value":${formatFieldJson(2 * index + 1)}${base64Members}}\n`;
    }
    return [lines];
  };
}

export function createPairFormatter({ isInteractive, command: { flags } }: PlannedCommand): PairFormatter {
  if (isInteractive) return createTableFormatter(createDecoder(flags.charset));
  if (flags.json) return createJsonFormatter(createDecoder(flags.charset));
  const encoder = createEncoder('tsv', { charset: flags.charset });
  return (split, pairs, _recordIndexes, count) =>
    encoder.encode({
      ...pairs,
      split,
      firstRecordIndex: 0,
      selected: count < pairs.count ? createIndexes(count) : undefined,
    });
}
