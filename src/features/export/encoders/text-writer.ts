// Writes one line of text per record, using the WebAssembly kernel.
import { getFieldBytes, type KeyOrValueIndex } from '../../../common/data/records';
import { ByteBuffer } from '../../../engine/io/byte-buffer';
import {
  type ByteEncodingRules,
  EncoderKernel,
  MAX_CHUNK_BYTES,
} from '../../../engine/kernel/encoder-kernel';
import type { ScannedRecordBatch } from '../../scan/read-records';

const C1_LEAD = 0xc2;

/** The delimiters and escaping rules with which an export format writes a record. */
export interface LineSyntax extends ByteEncodingRules {
  /** Returns the text that precedes a record's key. */
  formatLineStart(split: number, path: string | undefined): string;
  separator: string;
  terminator: string;
  /**
   * Set for rows in JSON Lines. The field that contains the row is written twice: first as a string, then as
   * raw JSON.
   */
  rowSide?: KeyOrValueIndex;
  /** Returns the formula prefix for a field whose first byte the `ByteEncodingRules` flag for checking. */
  selectEscapePrefix?(field: Buffer): string;
}

/**
 * Yields `field` in chunks, so that a large field is never copied in full. No chunk ends inside a C1 control
 * character.
 */
function* splitIntoChunks(field: Buffer): Generator<Buffer> {
  for (let from = 0; from < field.length;) {
    const to =
      from +
      MAX_CHUNK_BYTES -
      Number(field[from + MAX_CHUNK_BYTES - 1] === C1_LEAD && field.length > from + MAX_CHUNK_BYTES);
    yield field.subarray(from, to);
    from = to;
  }
}

/** Joins small chunks, because forwarding a small chunk separately is slower than copying it. */
function* coalesceChunks(chunks: Iterable<Buffer | string>): Generator<Buffer | string> {
  const out = new ByteBuffer();
  for (const chunk of chunks) {
    const isLarge = chunk.length >= MAX_CHUNK_BYTES;
    if (out.length > 0 && (isLarge || out.length >= MAX_CHUNK_BYTES)) {
      yield out.view();
      out.length = 0;
    }
    if (isLarge) yield chunk;
    else if (typeof chunk === 'string') out.appendString(chunk);
    else out.append(chunk);
  }
  if (out.length > 0) yield out.view();
}

/** Writes records in a `LineSyntax`. For JSON output, the records must be valid UTF-8. */
export class TextWriter {
  private readonly kernel: EncoderKernel;

  constructor(private readonly syntax: LineSyntax) {
    this.kernel = new EncoderKernel(syntax);
  }

  /** `getTerminator` can return a custom line terminator for the record at `index`. */
  write(
    records: ScannedRecordBatch,
    getTerminator?: (index: number) => string | undefined,
  ): Generator<Buffer | string> {
    return getTerminator ? coalesceChunks(this.writeRuns(records, getTerminator)) : this.writeRuns(records);
  }

  private *writeRuns(
    records: ScannedRecordBatch,
    getTerminator?: (index: number) => string | undefined,
  ): Generator<Buffer | string> {
    const { kernel, syntax } = this;
    const { selected, runs = [{ startIndex: 0, path: undefined }] } = records;
    const recordCount = selected?.length ?? records.count;
    kernel.setRecords(records, selected);
    let position = 0;
    for (const [runIndex, { path }] of runs.entries()) {
      const nextRunStart = runs.at(runIndex + 1)?.startIndex ?? records.count;
      let end = selected ? position : Math.min(nextRunStart, recordCount);
      while (selected && end < recordCount && selected[end] < nextRunStart) end++;
      const lineStart = syntax.formatLineStart(records.split, path);
      kernel.setRecordAffixes([lineStart, syntax.separator, syntax.terminator]);
      for (let currentPosition = position; getTerminator && currentPosition < end; currentPosition++) {
        const index = selected?.[currentPosition] ?? currentPosition;
        const customTerminator = getTerminator(index);
        if (customTerminator === undefined) continue;
        if (position < currentPosition)
          yield* this.writeRecordRange(records, position, currentPosition, lineStart);
        yield* this.writeSingleRecord(records, index, lineStart, customTerminator);
        position = currentPosition + 1;
      }
      yield* this.writeRecordRange(records, position, end, lineStart);
      position = end;
    }
  }

  private *writeRecordRange(
    records: ScannedRecordBatch,
    first: number,
    end: number,
    lineStart: string,
  ): Generator<Buffer | string> {
    const { kernel, syntax } = this;
    for (let position = first; position < end;) {
      const { bytes, count } = kernel.encodeRecords(position, end, syntax.rowSide !== undefined);
      if (count > 0) yield bytes;
      else
        yield* this.writeSingleRecord(
          records,
          records.selected?.[position] ?? position,
          lineStart,
          syntax.terminator,
        );
      position += count || 1;
    }
  }

  private *writeSingleRecord(
    records: ScannedRecordBatch,
    index: number,
    lineStart: string,
    terminator: string,
  ): Generator<Buffer | string> {
    const { kernel, syntax } = this;
    for (const side of [0, 1]) {
      const field = getFieldBytes(records, 2 * index + (syntax.rowSide ?? side));
      const isJson = side === 1 && syntax.rowSide !== undefined;
      const chunks = field.length > MAX_CHUNK_BYTES ? [...splitIntoChunks(field)] : [field];
      const quote = syntax.needsQuotes && chunks.some((chunk) => kernel.needsQuotes(chunk)) ? '"' : '';
      yield (side === 0 ? lineStart : syntax.separator) + quote + (syntax.selectEscapePrefix?.(field) ?? '');
      for (const chunk of chunks) yield kernel.escapeChunk(chunk, isJson);
      yield quote + (side === 0 ? '' : terminator);
    }
  }
}
