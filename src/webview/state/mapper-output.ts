// The Mapper's output for the visible records. The output is requested after the records, so it never delays
// the record table.
import { batch, computed, effect, signal } from '@preact/signals';
import type { RequiredDownload } from '../../common/consent';
import { type RecordAddress, formatAddressKey } from '../../common/data/records';
import type { Failure } from '../../common/failure';
import type { MapperQueryResult, MapperRun, MapTaskStatus } from '../../common/mapreduce/map-results';
import type { MapperCallOutput } from '../../common/mapreduce/map-task';
import { page, topRowIndex, visibleRowCount } from './records';
import { loadFailure, queryPreview, selectedRecord, selectedSplit, summary } from './state';

const REQUEST_RECORD_COUNT = 64;
const MAX_CACHED_ENTRIES = 2000;

const outputByAddress = signal(new Map<string, MapperCallOutput>());
export const mapTasks = signal(new Map<number, MapTaskStatus>());
/**
 * The Mapper's progress toward the pending rows, as the number of preceding records that it has processed.
 */
export const mapperProgress = signal<{ split: number; processedCount: number } | undefined>(undefined);
/** By split: the index of the first record that needs the user's consent to a download. */
const pendingDownloads = signal(new Map<number, { firstRecordIndex: number; download: RequiredDownload }>());
/** The Mapper failure with the lowest split index received so far. */
export const mapperFailure = signal<Failure | undefined>(undefined);
export const mapperRun = signal<MapperRun | undefined>(undefined);
/**
 * Incremented whenever the user consents to a download, so that the queries that required consent are
 * repeated.
 */
export const mapperConsentCount = signal(0);

/**
 * Whether a map task has a failure of kind `stopped`. If so, only the selected split is mapped, because the
 * other splits' tasks are likely to hang too and delay record queries.
 */
const hasStoppedTask = computed(() =>
  [...mapTasks.value.values()].some(({ failure }) => failure?.kind === 'stopped'),
);
export const isMappingDeferred = ({ split }: RecordAddress): boolean =>
  hasStoppedTask.value && split !== selectedSplit.value;

const failureByAddress = computed(() => {
  const failures = mapperRun.value?.failureGroups.flatMap(({ firstFailures }) => firstFailures) ?? [];
  const recordFailures = failures.filter(({ inMapper }) => inMapper === 'map');
  return new Map(
    recordFailures.map((failure) => [
      formatAddressKey({ split: failure.split!, ordinal: failure.record! }),
      failure,
    ]),
  );
});
/** Returns the Mapper's failure on the record at `address`, from a run that continued after errors. */
export const findMapperFailure = (address: RecordAddress): Failure | undefined =>
  failureByAddress.value.get(formatAddressKey(address));

/** Returns the Mapper's output for a record, or `unreached` if the map task ended before that record. */
export function getMapResult(address: RecordAddress): MapperCallOutput | 'pending' | 'unreached' {
  const task = mapTasks.value.get(address.split);
  const isAfterTaskEnd = task?.done === true && address.ordinal >= task.recordCount;
  return outputByAddress.value.get(formatAddressKey(address)) ?? (isAfterTaskEnd ? 'unreached' : 'pending');
}

export function findPendingDownload({ split, ordinal }: RecordAddress): RequiredDownload | undefined {
  const { firstRecordIndex = Infinity, download } = pendingDownloads.value.get(split) ?? {};
  return ordinal >= firstRecordIndex ? download : undefined;
}

/**
 * Returns a copy of `map` with `entries` added, and the oldest entries beyond `MAX_CACHED_ENTRIES` evicted.
 */
function withEntries<Key, Value>(map: Map<Key, Value>, entries: [Key, Value][]): Map<Key, Value> {
  const next = new Map(map);
  for (const [key] of entries) next.delete(key);
  return new Map([...next, ...entries].slice(-MAX_CACHED_ENTRIES));
}

export function storeMapTask(split: number, task: MapTaskStatus): void {
  mapTasks.value = withEntries(mapTasks.peek(), [[split, task]]);
  if (task.failure?.inMapper && split < (mapperFailure.peek()?.split ?? Infinity))
    mapperFailure.value = task.failure;
}

function storeMapperOutput(
  { split, ordinal }: RecordAddress,
  { task, emitted, processedRecordCount, download }: MapperQueryResult,
): void {
  storeMapTask(split, task);
  outputByAddress.value = withEntries(
    outputByAddress.peek(),
    emitted.map((output, index) => [formatAddressKey({ split, ordinal: ordinal + index }), output]),
  );
  mapperProgress.value =
    processedRecordCount === undefined ? undefined : { split, processedCount: processedRecordCount };
  if (download)
    pendingDownloads.value = withEntries(pendingDownloads.peek(), [
      [split, { firstRecordIndex: ordinal + emitted.length, download }],
    ]);
}

export function clearMapperOutput(): void {
  outputByAddress.value = new Map();
  mapTasks.value = new Map();
  mapperProgress.value = undefined;
  pendingDownloads.value = new Map();
  mapperFailure.value = undefined;
}

export async function downloadSplitForMapper({ split }: RequiredDownload): Promise<void> {
  await queryPreview('download', { split });
  batch(() => {
    pendingDownloads.value = new Map();
    mapperConsentCount.value++;
  });
}

/** Returns the first visible or selected record whose Mapper output has not been requested yet. */
function findFirstPendingRecord(): RecordAddress | undefined {
  if (!summary.value?.mapperClass || loadFailure.value?.hasPreviousPreview === false) return undefined;
  const rows = page.value.rows.slice(topRowIndex.value, topRowIndex.value + visibleRowCount.value + 1);
  return (
    [...rows.filter(({ record }) => record), selectedRecord.value ?? []]
      .flat()
      // The output of `cleanup` arrives only with a request for the index after a split's last record.
      .flatMap(({ split, ordinal }) =>
        [ordinal, ordinal + 1].map((recordIndex) => ({ split, ordinal: recordIndex })),
      )
      .find(
        (address) =>
          getMapResult(address) === 'pending' && !findPendingDownload(address) && !isMappingDeferred(address),
      )
  );
}

/** Requests the Mapper's output for as long as a visible record is pending. */
export function pollMapper(): void {
  const isRequesting = signal(false);
  /**
   * The generation whose query returned no response. The query is not repeated, because a retry would have
   * the same result.
   */
  let unresponsiveGeneration: number | undefined;
  effect(() => {
    const [address, generation] = [findFirstPendingRecord(), summary.value?.generation];
    if (isRequesting.value || !address || generation === unresponsiveGeneration) return;
    isRequesting.value = true;
    void queryPreview('mapped', address, REQUEST_RECORD_COUNT).then((response) =>
      batch(() => {
        if (response) storeMapperOutput(address, response);
        else unresponsiveGeneration = generation;
        isRequesting.value = false;
      }),
    );
  });
}
