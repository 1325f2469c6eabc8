import { type CsvColumn, getFieldStart } from '../../../common/data/records';
import type { ExportFormat } from '../../../common/protocol/messages';
import { SYNC_HASH_BYTES } from '../../../engine/formats/sequence/layout';
import { ByteBuffer } from '../../../engine/io/byte-buffer';
import { createDecoder, type FieldDecoder, getFieldKind, getRowSide, hasNoKeys } from '../../scan/fields';
import { iterateIndexes, type ScannedRecordBatch } from '../../scan/read-records';
import { formatCsvHeader, KEY_VALUE_COLUMNS } from '../csv/columns';
import { CsvEncoder } from '../csv/encoder';
import { FormulaGuard } from '../csv/syntax';
import { applyJavaStringDecoding, convertToUtf8 } from './conversions';
import type { RecordEncoder } from './encoder';
import { JsonLinesEncoder } from './json-lines';
import { encodeSequenceHeader, SequenceWriter } from './sequence-encoder';
import { type LineSyntax, TextWriter } from './text-writer';

const LF = 10;

/**
 * Returns the bytes that TextOutputFormat would write. TextOutputFormat omits a null key or value together
 * with the tab, and omits a record whose key and value are both null.
 */
function encodeTsv(records: ScannedRecordBatch): Buffer[] {
  const { bytes, fieldEnds, selected, runs = [] } = records;
  if (runs.every(({ key, value }) => key !== 'null' && value !== 'null'))
    return (
      selected?.map((index) =>
        bytes.subarray(getFieldStart(fieldEnds, 2 * index), fieldEnds[2 * index + 1] + 1),
      ) ?? [bytes]
    );
  const out = new ByteBuffer(bytes.length);
  out.reserve(bytes.length);
  for (const index of iterateIndexes(records)) {
    const firstField = 2 * index + Number(getFieldKind(records, 2 * index) === 'null');
    const lastField = 2 * index + Number(getFieldKind(records, 2 * index + 1) !== 'null');
    if (firstField > lastField) continue;
    out.append(
      bytes,
      getFieldStart(fieldEnds, firstField),
      fieldEnds[lastField] - getFieldStart(fieldEnds, firstField),
    );
    out.appendByte(LF);
  }
  return [out.view()];
}

/** The syntax for rows. The key or value paired with a row is empty, so only the tab has to be omitted. */
const ROW_ONLY_SYNTAX: LineSyntax = {
  escapeChar: () => undefined,
  formatLineStart: () => '',
  separator: '',
  terminator: '\n',
};

function createTsvEncoder(decode: FieldDecoder | undefined): RecordEncoder {
  let rowWriter: TextWriter | undefined;
  return {
    mode: 'text',
    encode(records): Iterable<Buffer | string> {
      const decodedRecords = applyJavaStringDecoding(decode ? convertToUtf8(records, decode) : records);
      if (getRowSide(decodedRecords) === undefined && !hasNoKeys(decodedRecords))
        return encodeTsv(decodedRecords);
      rowWriter ??= new TextWriter(ROW_ONLY_SYNTAX);
      return rowWriter.write(decodedRecords);
    },
  };
}

/** Serializable options, from which each worker thread creates an identical encoder. */
export interface EncoderOptions {
  /**
   * The charset for decoding Text. If undefined, every export format keeps the original bytes of each Text.
   */
  charset?: string;
  /** The base directory for the written paths. A path outside the directory is written unchanged. */
  relativeTo?: string;
  /** The sync marker of a SequenceFile. */
  sync?: Uint8Array;
  /** The columns of a CSV file. The default is one column for the key and one for the value. */
  columns?: CsvColumn[];
  /** Disables the apostrophe prefix on CSV cells that a spreadsheet would evaluate as formulas. */
  exactCsv?: boolean;
}

export type ExportEncoding = EncoderOptions & { form: ExportFormat };

export const createSyncMarker = (): Uint8Array => crypto.getRandomValues(new Uint8Array(SYNC_HASH_BYTES));

/**
 * Returns the file header, which is written even if there are no records. `classes` are the key and value
 * classes of a SequenceFile.
 */
export function encodeHeader(
  { form, sync, columns, exactCsv }: ExportEncoding,
  classes: string[],
  guard = new FormulaGuard(exactCsv),
): Uint8Array | string {
  if (form === 'seq') return encodeSequenceHeader(classes, sync!);
  return form === 'csv' ? formatCsvHeader(columns ?? KEY_VALUE_COLUMNS, guard) : '';
}

export function createEncoder(form: ExportFormat, options: EncoderOptions = {}): RecordEncoder {
  const { charset, relativeTo, sync, columns, exactCsv } = options;
  const decode = charset === undefined ? undefined : createDecoder(charset);
  switch (form) {
    case 'tsv':
      return createTsvEncoder(decode);
    case 'csv':
      return new CsvEncoder(columns, decode, new FormulaGuard(exactCsv));
    case 'jsonl':
      return new JsonLinesEncoder(createDecoder(charset), relativeTo);
    case 'seq': {
      const writer = new SequenceWriter(sync ?? createSyncMarker());
      return {
        mode: 'serialized',
        resume: () => writer.resume(),
        encode: (records) => writer.write(records),
      };
    }
  }
}
