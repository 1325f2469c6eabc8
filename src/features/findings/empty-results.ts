// Findings about input that produces no splits or no records, without an error.
import { t } from '@vscode/l10n';
import type { Finding } from '../../common/data/findings';
import { type InputFile, sumFileLengths } from '../../common/data/splits';
import { getBaseName } from '../../common/formatting/paths';
import { formatCount, formatSize } from '../../common/formatting/sizes';
import { getPlanner } from '../../engine/registry/planners';
import type { JobReader } from '../../runtimes/contract/runtime';
import { isLargeDownload } from '../preview/downloads/consent';
import type { ReaderDiagnosticCollector } from '../scan/diagnostics';
import { withReader } from '../scan/split-reader';
import type { FindingContext } from './context';

const MAX_SEARCHED_SPLITS = 200_000;
/**
 * The maximum number of unread splits that are opened to check for a record. Only files of up to
 * `MAX_PROBED_FILE_BYTES` are opened.
 */
const MAX_PROBED_SPLITS = 100;
const MAX_PROBED_FILE_BYTES = 4 * 2 ** 20;

export function* checkNoSplits({ plan }: FindingContext): Generator<Finding, void, void> {
  if (plan.splitCount > 0) return;
  const message =
    plan.files.length > 0
      ? t(
          'The format returned no splits for {0} of input, so the job would read no records.',
          formatSize(sumFileLengths(plan.files)),
        )
      : t('The job has no input splits, so it would read no records.');
  yield { id: 'no-splits', severity: 'warning', message, path: plan.files.at(0)?.path };
}

/** Maps each file path to the indexes of the splits that contain a part of that file. */
async function groupSplitsByFile(
  plannedJob: JobReader,
  { plan, splits }: FindingContext,
): Promise<Map<string, number[]> | undefined> {
  const allSplits = splits ?? (await plannedJob.getSplits(0, plan.splitCount));
  // A custom InputSplit class does not expose the files that it reads.
  if (allSplits.some(({ parts }) => parts.length === 0)) return undefined;
  const splitsByFile = new Map(plan.files.map(({ path }) => [path, [] as number[]]));
  for (const [index, { parts }] of allSplits.entries())
    for (const { path } of parts) splitsByFile.get(path)?.push(index);
  return splitsByFile;
}

async function listFilesWithoutRecords(
  plannedJob: JobReader,
  context: FindingContext,
  diagnostics: ReaderDiagnosticCollector,
  canReadSplits: boolean,
): Promise<InputFile[]> {
  const { plan, builtinFormat } = context;
  const files = plan.files.filter(({ length }) => length > 0);
  const { fileRecordCounts, emptySplits } = diagnostics;
  // Per-file record counts cover only splits that have one part.
  if (
    fileRecordCounts &&
    Object.values(fileRecordCounts).some(({ recordCount }) => recordCount > 0) &&
    !getPlanner(plan).packsFiles
  )
    return files.filter(
      ({ path }) =>
        !fileRecordCounts[path] ||
        (fileRecordCounts[path].recordCount === 0 && !context.splits?.some(({ parts }) => parts.length > 1)),
    );
  if ((builtinFormat && emptySplits.size === 0) || plan.splitCount > MAX_SEARCHED_SPLITS) return [];
  const splitsByFile = await groupSplitsByFile(plannedJob, context);
  if (!splitsByFile) return [];
  let remainingPeeks = builtinFormat || !canReadSplits || isLargeDownload(files) ? 0 : MAX_PROBED_SPLITS;
  const filesWithoutRecords: InputFile[] = [];
  for (const file of files) {
    const splits = splitsByFile.get(file.path)!;
    const hasRecords = (): boolean => splits.some((split) => diagnostics.hasRecordsIn(split));
    for (const split of file.length <= MAX_PROBED_FILE_BYTES ? splits : []) {
      if (hasRecords() || emptySplits.has(split) || remainingPeeks-- <= 0) continue;
      const { failure } = await withReader(plannedJob, split, diagnostics.listener, (reader) =>
        reader.read({ mode: 'skip', limit: 1 }),
      );
      if (failure?.kind === 'stopped') remainingPeeks = 0;
    }
    if (splits.every((split) => emptySplits.has(split))) filesWithoutRecords.push(file);
  }
  return filesWithoutRecords;
}

/**
 * Reports non-empty files that produce no records, if another file produces records. If `canReadSplits`, may
 * run the reader on splits that have not been read yet.
 */
export async function findFilesWithoutRecords(
  plannedJob: JobReader,
  context: FindingContext,
  diagnostics: ReaderDiagnosticCollector,
  canReadSplits: boolean,
): Promise<Finding[]> {
  if (context.plan.files.length < 2) return [];
  const filesWithoutRecords = await listFilesWithoutRecords(plannedJob, context, diagnostics, canReadSplits);
  if (filesWithoutRecords.length === 0 || !diagnostics.hasRecords) return [];
  const [{ path, length }] = filesWithoutRecords;
  const firstFileMessage = t(
    '{0} contains {1} but produced no records, although other input files did.',
    getBaseName(path),
    formatSize(length),
  );
  const countMessage =
    filesWithoutRecords.length > 1
      ? ` ${t('Files without records: {0}.', formatCount(filesWithoutRecords.length))}`
      : '';
  // The severity is `note` for a built-in reader, which returns no records only if the file has no records,
  // such as a header-only SequenceFile.
  return [
    {
      id: 'silent-file',
      severity: context.builtinFormat ? 'note' : 'warning',
      message: firstFileMessage + countMessage,
      path,
    },
  ];
}
