import { getFieldStart, type PackedRecords } from '../common/data/records';
import { formatCount } from '../common/formatting/sizes';
import { describePrefixedCells } from '../features/export/csv/syntax';
import type { RecordEncoder } from '../features/export/encoders/encoder';
import { exportRecords, writeRecords } from '../features/export/export-records';
import { decodeBinaryField, prependLabel } from '../features/scan/binary-fields';
import { createDecoder, type FieldDecoder, decodeField, getRowSide } from '../features/scan/fields';
import { iterateIndexes } from '../features/scan/read-records';
import type { PlannedCommand } from './planned-command';
import { printNotice, toDisplayPath, WORKING_DIRECTORY } from './terminal';

/**
 * The maximum number of bytes of a key or value that is printed to a terminal. Piped and exported records are
 * not truncated.
 */
const MAX_DISPLAYED_BYTES = 4096;

export function formatField(records: PackedRecords, fieldIndex: number, decode: FieldDecoder): string {
  const { fieldEnds } = records;
  const view = decodeBinaryField(records, fieldIndex, decode, MAX_DISPLAYED_BYTES);
  const length = view?.readable ? view.length : fieldEnds[fieldIndex] - getFieldStart(fieldEnds, fieldIndex);
  const text = view?.readable?.text ?? decodeField(records, fieldIndex, decode, MAX_DISPLAYED_BYTES);
  const truncationSuffix =
    length > MAX_DISPLAYED_BYTES ? `… (${formatCount(view?.length ?? length)} bytes)` : '';
  return prependLabel(view?.label, text + truncationSuffix);
}

async function createTableEncoder(charset: string | undefined): Promise<RecordEncoder> {
  const { TerminalTable } = await import('./table');
  const pairTable = new TerminalTable(['split', 'key', 'value'], ['split']);
  const rowTable = new TerminalTable(['split', 'row'], ['split']);
  const decode = createDecoder(charset);
  return {
    mode: 'text',
    encode(records): string[] {
      const { split } = records;
      const formatCell = (fieldIndex: number): string => formatField(records, fieldIndex, decode);
      const rowFieldOffset = getRowSide(records);
      const indexes = [...iterateIndexes(records)];
      if (rowFieldOffset !== undefined)
        return [rowTable.formatRows(indexes.map((index) => [split, formatCell(2 * index + rowFieldOffset)]))];
      return [
        pairTable.formatRows(
          indexes.map((index) => [split, formatCell(2 * index), formatCell(2 * index + 1)]),
        ),
      ];
    },
  };
}

/** Runs the `records` command and returns the number of records written. */
export async function printRecords(plannedCommand: PlannedCommand): Promise<number> {
  const { flags, scope } = plannedCommand.command;
  const source = { scan: plannedCommand.scan, scope };
  const options = { charset: flags.charset, relativeTo: WORKING_DIRECTORY };
  if (flags.output === undefined) {
    return writeRecords(
      source,
      plannedCommand.isInteractive
        ? await createTableEncoder(flags.charset)
        : { form: flags.json ? 'jsonl' : 'tsv', ...options },
      plannedCommand.output,
    );
  }
  const { recordCount, prefixedCellCount, failures, partialPath } = await exportRecords(
    source,
    flags.output,
    {
      ...options,
      exactCsv: flags['exact-csv'],
      otherInputs: flags.conf,
    },
  );
  if (prefixedCellCount > 0)
    printNotice(
      plannedCommand.streams,
      `note: ${describePrefixedCells(prefixedCellCount)} --exact-csv writes them unchanged.`,
    );
  for (const failure of failures) plannedCommand.failureCollector.addFailure(failure);
  if (partialPath !== undefined)
    printNotice(
      plannedCommand.streams,
      `error: ${flags.output} was not written, as part of the input cannot be read. ` +
        `Matching records written to ${toDisplayPath(partialPath)}: ${formatCount(recordCount)}`,
    );
  else if (failures.length === 0 && plannedCommand.streams.isErrorTerminal)
    printNotice(plannedCommand.streams, `Records written to ${flags.output}: ${formatCount(recordCount)}`);
  return recordCount;
}
