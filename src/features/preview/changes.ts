import { diffArrays } from 'diff';
import type { RecordChange, PreviewRow, PreviewSummary } from '../../common/data/preview';
import { formatAddressKey, type RecordView } from '../../common/data/records';

/** The number of leading records to compare. The limit keeps the reload after a save fast. */
export const MAX_COMPARED_RECORDS = 500;
const MAX_DISPLAYED_REMOVALS = 20;

export interface RecordSample {
  rows: PreviewRow[];
  /** Whether `rows` contains all records of the input. */
  reachesEnd: boolean;
}

export interface RecordDiff {
  byAddress: Map<string, RecordChange>;
  summary: NonNullable<PreviewSummary['changes']>;
}

const getRecordIdentity = ({ key, value }: RecordView): string =>
  JSON.stringify([key.bytes, key.length, value.bytes, value.length]);
const getEndLocation = ({ range }: RecordView): string | undefined => range && `${range.path} ${range.end}`;

/**
 * Maps each added record to the removed record that it replaces. Records are matched by end offset, then by
 * key, then by value. If no records match and both lists have the same length, records are matched by index.
 */
function matchChangedRecords(removed: RecordView[], added: RecordView[]): Map<RecordView, RecordView> {
  const pairs = new Map<RecordView, RecordView>();
  const unmatchedRecords = new Set(removed);
  for (const getMatchKey of [
    getEndLocation,
    ({ key }: RecordView): string => key.bytes,
    ({ value }: RecordView): string => value.bytes,
  ]) {
    for (const record of added.filter(
      (candidate) => !pairs.has(candidate) && getMatchKey(candidate) !== undefined,
    )) {
      const oldRecord = [...unmatchedRecords].find(
        (candidate) => getMatchKey(candidate) === getMatchKey(record),
      );
      if (oldRecord && unmatchedRecords.delete(oldRecord)) pairs.set(record, oldRecord);
    }
  }
  return pairs.size === 0 && removed.length === added.length
    ? new Map(added.map((record, index) => [record, removed[index]]))
    : pairs;
}

export function compareRecords(before: RecordSample, after: RecordSample): RecordDiff {
  const oldRecords = before.rows.flatMap(({ record }) => record ?? []);
  const rows = after.rows.filter(({ record }) => record);
  const byAddress = new Map<string, RecordChange>();
  const summary = {
    addedCount: 0,
    removedCount: 0,
    changedCount: 0,
    comparedCount: rows.length,
    removedAtEnd: [] as RecordView[],
  };
  const hunks = diffArrays(
    oldRecords.map(getRecordIdentity),
    rows.map(({ record }) => getRecordIdentity(record!)),
  );
  let [oldIndex, newIndex] = [0, 0];
  for (let index = 0; index < hunks.length; index++) {
    if (!hunks[index].added && !hunks[index].removed) {
      [oldIndex, newIndex] = [oldIndex + hunks[index].count, newIndex + hunks[index].count];
      continue;
    }
    const removed = hunks[index].removed ? oldRecords.slice(oldIndex, oldIndex + hunks[index].count) : [];
    // The records that replace the removed records are in the next hunk.
    if (hunks[index].removed && hunks[index + 1]?.added) index++;
    const added = hunks[index].added ? rows.slice(newIndex, newIndex + hunks[index].count) : [];
    oldIndex += removed.length;
    newIndex += added.length;
    const pairs = matchChangedRecords(
      removed,
      added.map(({ record }) => record!),
    );
    // At the end of a truncated sample, a record that appears to be missing may only have moved past
    // `MAX_COMPARED_RECORDS`.
    const isLastHunk = index === hunks.length - 1;
    const matchedRecords = new Set(pairs.values());
    const lastMatchedIndex = removed.findLastIndex((record) => matchedRecords.has(record));
    const deletedRecords = removed.filter(
      (record, position) =>
        !matchedRecords.has(record) && (!isLastHunk || after.reachesEnd || position < lastMatchedIndex),
    );
    const lastChangedIndex = added.findLastIndex(({ record }) => pairs.has(record!));
    added.forEach((row, position) => {
      const previousRecord = pairs.get(row.record!);
      if (!previousRecord && isLastHunk && !before.reachesEnd && position > lastChangedIndex) return;
      summary[previousRecord ? 'changedCount' : 'addedCount']++;
      byAddress.set(formatAddressKey(row), { kind: previousRecord ? 'changed' : 'added', previousRecord });
    });
    summary.removedCount += deletedRecords.length;
    const nextRow = added.at(0) ?? rows.at(newIndex);
    if (!nextRow) summary.removedAtEnd = deletedRecords.slice(0, MAX_DISPLAYED_REMOVALS);
    else if (deletedRecords.length > 0)
      byAddress.set(formatAddressKey(nextRow), {
        ...byAddress.get(formatAddressKey(nextRow)),
        removedRecords: deletedRecords.slice(0, MAX_DISPLAYED_REMOVALS),
      });
  }
  return { byAddress, summary };
}
