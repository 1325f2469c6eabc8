import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { createMixedClassesError, InputError, toError } from '../../common/errors';
import type { Failure } from '../../common/failure';
import type { ExportFormat } from '../../common/protocol/messages';
import { getSplitRange } from '../scan/read-records';
import { type ExportAttempt, deduplicateOutput, type ExportSource, planNextAttempt } from './attempts';
import { describePrefixedCells, FormulaGuard } from './csv/syntax';
import {
  createSyncMarker,
  encodeHeader,
  type EncoderOptions,
  type ExportEncoding,
} from './encoders/create-encoder';
import { findColumns, findRecordClasses } from './encoders/empty-output';
import type { RecordEncoder } from './encoders/encoder';
import { BufferedOutput } from './output';
import { type ExportTarget, openTarget } from './target';

const EXPORT_FORMATS_BY_EXTENSION = new Map<string, ExportFormat>([
  ['.tsv', 'tsv'],
  ['.txt', 'tsv'],
  ['.csv', 'csv'],
  ['.jsonl', 'jsonl'],
  ['.ndjson', 'jsonl'],
  ['.seq', 'seq'],
]);

export type ExportOptions = EncoderOptions & { form?: ExportFormat; otherInputs?: string[] };

export interface ExportResult {
  recordCount: number;
  /** The number of CSV cells, including header cells, that were prefixed with an apostrophe. */
  prefixedCellCount: number;
  /**
   * The split failures after which a search continued. If the list is not empty, the target file is
   * unchanged.
   */
  failures: Failure[];
  /**
   * The file that contains the records if there are failures. Undefined if the target is a stream or nothing
   * was written.
   */
  partialPath?: string;
}

/**
 * Writes the records in `source.scope` to `output`, and returns their count. The records before a failure are
 * also written. `guard` receives the total count of prefixed CSV cells.
 */
export async function writeRecords(
  source: ExportSource,
  encodingOrEncoder: ExportEncoding | RecordEncoder,
  output: BufferedOutput,
  guard?: FormulaGuard,
): Promise<number> {
  const { scan, scope, listener } = source;
  const { plannedJob } = scan;
  const { onFailure } = scope;
  const [encoding, customEncoder] =
    'form' in encodingOrEncoder ? [encodingOrEncoder, undefined] : [undefined, encodingOrEncoder];
  const { search, skip, limit, widenedClasses } = scope;
  let writtenCount = 0;
  let classes: string[] | undefined;
  let isHeaderWritten = false;
  const writeHeader = async (columns = encoding?.columns): Promise<void> => {
    isHeaderWritten = true;
    if (!encoding) return;
    if (encoding.form === 'seq') classes ??= await findRecordClasses(plannedJob, scope.split);
    await output.write(encodeHeader({ ...encoding, columns }, classes ?? [], guard));
  };
  try {
    for await (const event of scan.read(
      { scope: { search, skip, limit, widenedClasses }, encoding, continuesOnError: onFailure !== undefined },
      { range: getSplitRange(plannedJob.plan, scope.split), encoder: customEncoder, listener },
    )) {
      if (event.type === 'classes') {
        classes ??= event.classes;
        const { split, record } = event;
        if (String(classes) !== String(event.classes))
          throw createMixedClassesError(classes, event.classes).addDetails({ split, record });
      } else if (event.type === 'output') {
        if (!isHeaderWritten) await writeHeader();
        await output.write(event.chunk);
        // At least one record was written, but the exact count is unknown.
        if (output.isClosed) return Math.max(1, writtenCount);
      } else if (event.type === 'prefixedCells') {
        if (guard) guard.prefixedCellCount += event.count;
      } else if (event.type === 'splits') {
        const { failures, isAborted } = event;
        for (const failure of isAborted ? failures.slice(0, -1) : failures) onFailure!(failure);
        if (isAborted) throw toError(failures.at(-1)!);
        writtenCount = event.selectedCounts.reduce((sum, recordCount) => sum + recordCount, writtenCount);
      }
    }
    if (!isHeaderWritten)
      await writeHeader(encoding?.form === 'csv' ? await findColumns(plannedJob, scope.split) : undefined);
  } finally {
    await output.flush();
  }
  return writtenCount;
}

export const getExportFormatByExtension = (target: string): ExportFormat | undefined =>
  EXPORT_FORMATS_BY_EXTENSION.get(path.extname(target).toLowerCase());

function createWriteError(target: string, cause: string): InputError {
  return new InputError(t('Cannot write the export file: {0}', cause), {
    path: target,
    remedy: t('Choose another output path, or free up disk space.'),
  });
}

/**
 * Exports records atomically: `target` is either complete or unchanged. If reading fails, the records read so
 * far are saved in a partial file next to `target`. An export of search results continues past a failed file,
 * as the search does, and returns the failures.
 */
export async function exportRecords(
  source: ExportSource,
  target: string,
  options: ExportOptions = {},
): Promise<ExportResult> {
  const form = options.form ?? getExportFormatByExtension(target);
  if (!form)
    throw new InputError(t('Cannot determine the export format from the file extension.'), {
      path: target,
      remedy: t('Try {0}.', [...EXPORT_FORMATS_BY_EXTENSION.keys()].join(', ')),
    });
  const { charset, relativeTo, exactCsv, otherInputs = [] } = options;
  const { files, sources } = source.scan.plannedJob.plan;
  const inputPaths = [...files.map(({ path }) => path), ...sources, ...otherInputs];
  const encoding = {
    form,
    charset,
    relativeTo,
    exactCsv,
    sync: form === 'seq' ? createSyncMarker() : undefined,
  };
  const createListener = deduplicateOutput(source.scan.listener);
  let file: ExportTarget | undefined;
  const guard = new FormulaGuard(exactCsv);
  try {
    for (let attempt: ExportAttempt = {}; ;) {
      file ??= openTarget(target, inputPaths);
      const { fd, isStaged } = file;
      let isEmpty = true;
      const output = new BufferedOutput((chunk) => {
        isEmpty = false;
        fs.writeFileSync(fd, chunk);
      });
      guard.prefixedCellCount = 0;
      const failures: Failure[] = [];
      const onFailure = source.scope.search && ((failure: Failure): unknown => failures.push(failure));
      try {
        const recordCount = await writeRecords(
          {
            ...source,
            listener: createListener(),
            scope: { ...source.scope, widenedClasses: attempt.widenedClasses, onFailure },
          },
          { ...encoding, columns: attempt.columns },
          output,
          guard,
        );
        if (output.isClosed) throw createWriteError(target, 'EPIPE');
        const result = { recordCount, prefixedCellCount: guard.prefixedCellCount, failures };
        if (failures.length > 0) return { ...result, partialPath: file.savePartialFile() };
        file.commit();
        return result;
      } catch (error) {
        const retrySource = { ...source, listener: createListener() };
        const followingAttempt =
          (isStaged || isEmpty) && (await planNextAttempt(retrySource, attempt, error, isStaged && isEmpty));
        if (!followingAttempt) throw error;
        attempt = followingAttempt;
      }
      // Keep an empty target open, because the reader of a pipe would treat closing it as the end of the
      // data.
      if (isEmpty) continue;
      file.dispose();
      file = undefined;
    }
  } catch (error) {
    if (!(error instanceof InputError))
      throw (error as NodeJS.ErrnoException).syscall
        ? createWriteError(target, (error as Error).message)
        : error;
    const partialPath = file?.savePartialFile();
    const { prefixedCellCount } = guard;
    const sentences = [
      error.details.remedy,
      partialPath && t('The records read before the failure were saved to {0}.', partialPath),
      prefixedCellCount > 0 && describePrefixedCells(prefixedCellCount),
    ];
    error.details.remedy = sentences.filter(Boolean).join(' ') || undefined;
    throw error;
  } finally {
    file?.dispose();
  }
}
