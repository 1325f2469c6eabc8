import { t } from '@vscode/l10n';
import { ALL_RECORDS, type PackRequest } from '../../common/data/batch';
import type { SplitPlan } from '../../common/data/plan';
import type { PackedRecords, FieldStructures } from '../../common/data/records';
import type { SearchLiteral, SearchCriteria } from '../../common/data/search';
import { InputError, toError } from '../../common/errors';
import type { Failure } from '../../common/failure';
import type { JobReader } from '../../runtimes/contract/runtime';
import { isFatalFailure } from './continue-on-error';
import { createMatcher, getSearchLiteral } from './search/matcher';
import { type BatchListener, type ReaderOpener, SplitReader } from './split-reader';

/** Selects the records to read. `skip` and `limit` count only the records that match `search`. */
export interface RecordQuery {
  split?: number;
  skip?: number;
  limit?: number;
  search?: SearchCriteria;
  /**
   * The key and value classes to which plain numbers are widened when serialized. Passed to each read as
   * `PackRequest.widened`.
   */
  widenedClasses?: string[];
  /** If set, receives each non-fatal split failure, and the scan continues with the next split. */
  onFailure?: (failure: Failure) => void;
}

/** The `structured` mode returns text together with the structure of each field. */
export type ScanMode = PackRequest['mode'] | 'structured';

export interface ScannedRecordBatch extends PackedRecords {
  split: number;
  /** The index of the batch's first record within its split. */
  firstRecordIndex: number;
  /** Whether the records follow a failed file in their split, so that the split's task never reads them. */
  isUnreached?: boolean;
  /** The index of each packed record relative to `firstRecordIndex`, if the reader filtered out records. */
  indexes?: number[];
  /** The batch indexes of the records in scope. Undefined if all records are in scope. */
  selected?: number[];
  classes?: [string, string];
  structures?: FieldStructures;
}

export function* iterateIndexes({ count, selected }: ScannedRecordBatch): Generator<number> {
  if (selected) yield* selected;
  else for (let index = 0; index < count; index++) yield index;
}

export const getRecordIndex = ({ firstRecordIndex, indexes }: ScannedRecordBatch, index: number): number =>
  firstRecordIndex + (indexes?.[index] ?? index);

export function getSplitRange(
  { splitCount }: SplitPlan,
  split: number | undefined,
): [first: number, end: number] {
  if (split === undefined) return [0, splitCount];
  if (split < splitCount) return [split, split + 1];
  throw new InputError(t('Split {0} does not exist.', split), {
    remedy: t("The job's split count is {0}, and split indexes start at 0.", splitCount),
  });
}

/**
 * Yields the records in `scope` in batches. A failure is thrown after the records that precede it have been
 * yielded.
 */
export function readRecordBatches(
  plannedJob: JobReader,
  scope: RecordQuery,
  mode: ScanMode,
  listener?: BatchListener,
): AsyncGenerator<ScannedRecordBatch> {
  return readSplits(plannedJob, getSplitRange(plannedJob.plan, scope.split), scope, mode, listener);
}

const prefilters = new WeakMap<
  SearchCriteria,
  { findMatches: ReturnType<typeof createMatcher>; requiredLiteral?: SearchLiteral }
>();

/** Yields the records in `scope` in batches, from split `first` (inclusive) to split `end` (exclusive). */
export async function* readSplits(
  opener: ReaderOpener,
  [first, end]: [number, number],
  scope: RecordQuery,
  mode: ScanMode,
  listener?: BatchListener,
): AsyncGenerator<ScannedRecordBatch> {
  const { search } = scope;
  if (search && !prefilters.has(search))
    prefilters.set(search, { findMatches: createMatcher(search), requiredLiteral: getSearchLiteral(search) });
  const { findMatches, requiredLiteral } = (search && prefilters.get(search)) ?? {};
  let { skip = 0, limit = ALL_RECORDS } = scope;
  let candidateLimit = skip + limit;
  const isStructured = mode === 'structured';
  const readMode = findMatches || isStructured ? 'text' : mode;
  for (let split = first; split < end && limit > 0; split++) {
    const reader = await SplitReader.open(opener, split, listener);
    // A search matches on text, so a second reader follows the first and serializes the matching records.
    const serializingReader =
      findMatches && mode === 'serialized' ? await SplitReader.open(opener, split) : undefined;
    try {
      if (!findMatches && skip > 0) {
        await reader.skipToRecord(skip);
        skip -= reader.recordIndex;
      }
      while (!reader.isDone && limit > 0) {
        const firstRecordIndex = reader.recordIndex;
        const fileFailureCount = reader.fileFailures.length;
        const request: PackRequest = {
          mode: readMode,
          limit: findMatches ? ALL_RECORDS : limit,
          widened: scope.widenedClasses,
          requiredLiteral,
          maxCandidateCount: candidateLimit,
          includeStructures: isStructured,
        };
        const { bytes, fieldEnds, runs, mapKeyOffsets, classes, indexes, structures } =
          await reader.read(request);
        if (!bytes || !fieldEnds?.length) continue;
        // Records that contain the literal may not match the full pattern, so request more candidates in the
        // next batch.
        candidateLimit = Math.min(ALL_RECORDS, 2 * candidateLimit);
        const records: ScannedRecordBatch = {
          split,
          firstRecordIndex,
          isUnreached: fileFailureCount > 0,
          count: fieldEnds.length / 2,
          bytes,
          fieldEnds,
          runs,
          mapKeyOffsets,
          classes,
          indexes,
          structures,
        };
        const matchIndexes = findMatches?.(records);
        records.selected = matchIndexes?.slice(skip, skip + limit);
        skip = Math.max(0, skip - (matchIndexes?.length ?? 0));
        limit -= records.selected?.length ?? records.count;
        if (serializingReader)
          yield* readMatchedRecords(
            serializingReader,
            records.selected!.map((index) => getRecordIndex(records, index)),
            fileFailureCount,
            scope.widenedClasses,
          );
        else yield records;
      }
    } finally {
      await reader.close();
      await serializingReader?.close();
    }
    const { failure } = reader;
    if (!failure || limit <= 0) continue;
    if (!scope.onFailure || isFatalFailure(failure)) throw toError(failure);
    scope.onFailure(failure);
  }
}

/**
 * Yields the records at `recordIndexes` in serialized form. `fileFailureCount` is the number of failed files
 * before those records; any further failure is a serialization error.
 */
async function* readMatchedRecords(
  reader: SplitReader,
  recordIndexes: number[],
  fileFailureCount: number,
  widenedClasses?: string[],
): AsyncGenerator<ScannedRecordBatch> {
  for (
    let remainingIndexes = recordIndexes;
    remainingIndexes.length > 0;
    remainingIndexes = remainingIndexes.filter((targetIndex) => targetIndex >= reader.recordIndex)
  ) {
    await reader.skipToRecord(remainingIndexes[0]);
    const { recordIndex, split } = reader;
    const { count, bytes, fieldEnds, classes, done } = await reader.read({
      mode: 'serialized',
      limit: remainingIndexes.at(-1)! + 1 - recordIndex,
      selectedIndexes: remainingIndexes.map((targetIndex) => targetIndex - recordIndex),
      widened: widenedClasses,
    });
    if (bytes && fieldEnds)
      yield {
        split,
        firstRecordIndex: recordIndex,
        count,
        bytes,
        fieldEnds,
        classes,
        selected: remainingIndexes
          .map((targetIndex) => targetIndex - recordIndex)
          .filter((index) => index < count),
      };
    const failure = reader.fileFailures.at(fileFailureCount) ?? reader.failure;
    if (failure) throw toError(failure);
    if (done) return;
  }
}
