// The header of an exported file depends on all its records, so an export restarts if a record does not match
// the header.
import type { CsvColumn } from '../../common/data/records';
import { toError, toFailure } from '../../common/errors';
import { getSplitRange, type RecordQuery } from '../scan/read-records';
import type { JobScan } from '../scan/scan-job';
import type { BatchListener } from '../scan/split-reader';
import { ColumnSet } from './csv/columns';

export interface ExportSource {
  scan: JobScan;
  scope: RecordQuery;
  /** Overrides the listener of `scan`. */
  listener?: BatchListener;
}

/** The header information that earlier export attempts have collected. */
export interface ExportAttempt {
  widenedClasses?: string[];
  columns?: CsvColumn[];
  /** Whether `columns` comes from a scan of all records. */
  hasAllColumns?: boolean;
}

/**
 * Returns the CSV columns of all records in the export's scope. Stops at a read failure, which the export
 * itself then reports.
 */
async function scanColumns(source: ExportSource): Promise<CsvColumn[]> {
  const { split, search, skip, limit } = source.scope;
  const columnSet = new ColumnSet();
  const work = {
    scope: { search, skip, limit },
    collectsColumns: true,
    continuesOnError: search !== undefined,
  };
  for await (const event of source.scan.read(work, {
    range: getSplitRange(source.scan.plannedJob.plan, split),
    listener: source.listener,
  })) {
    if (event.type === 'columns') for (const column of event.columns) columnSet.getOrAddIndex(column);
    if (event.type !== 'splits' || !event.isAborted) continue;
    const failure = event.failures.at(-1)!;
    // A transient failure may not recur in the export, and the header would then lack the columns of later
    // records.
    if (failure.kind === 'transient') throw toError(failure);
    break;
  }
  return columnSet.columns;
}

/**
 * Returns the attempt to make after `error`, or undefined if a retry would fail in the same way. If
 * `canGuessColumns` is true, the columns of the first records are tried before the entire input is scanned
 * for columns.
 */
export async function planNextAttempt(
  source: ExportSource,
  previousAttempt: ExportAttempt,
  error: unknown,
  canGuessColumns: boolean,
): Promise<ExportAttempt | undefined> {
  const failure = toFailure(error);
  if (failure.kind !== 'header-mismatch') return undefined;
  const { widened, columns } = failure;
  if (widened && String(widened) !== String(previousAttempt.widenedClasses))
    return { widenedClasses: widened };
  if (!columns || previousAttempt.hasAllColumns) return undefined;
  if (canGuessColumns && !previousAttempt.columns) return { columns };
  return { columns: await scanColumns(source), hasAllColumns: true };
}

/**
 * Returns a factory that creates one listener per read pass. Each listener drops the reader output that an
 * earlier pass has already forwarded.
 */
export function deduplicateOutput(listener: BatchListener | undefined): () => BatchListener | undefined {
  let forwardedLength = 0;
  return () => {
    let printedLength = 0;
    if (!listener) return undefined;
    return (split, batch) => {
      if (batch.output === undefined) return listener(split, batch);
      const output = batch.output.slice(forwardedLength - printedLength) || undefined;
      printedLength += batch.output.length;
      forwardedLength = Math.max(forwardedLength, printedLength);
      listener(split, { ...batch, output });
    };
  };
}
