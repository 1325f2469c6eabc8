import { computed, signal } from '@preact/signals';
import { type ConsentResult, type RequiredDownload, isConsentResult } from '../../common/consent';
import type { AuditReport } from '../../common/data/audit';
import type { SandboxStatus } from '../../common/data/file-operations';
import type { Finding } from '../../common/data/findings';
import type { BlockSizeOption, FormatInfo } from '../../common/data/job';
import type {
  PreviewCounts,
  FetchTotals,
  PanelQueries,
  PanelQuery,
  MapperLoopStep,
  PreviewSummary,
} from '../../common/data/preview';
import type { RecordAddress } from '../../common/data/records';
import type { SearchResults, SearchCriteria } from '../../common/data/search';
import type { SplitPart } from '../../common/data/splits';
import { toFailure } from '../../common/errors';
import type { Failure } from '../../common/failure';
import { toRelativePath } from '../../common/formatting/paths';
import { GenerationSequence } from '../../common/generation';
import type { DriverStatus } from '../../common/mapreduce/overrides';
import type { LoggedTask, PanelSettings, BackgroundJobName } from '../../common/protocol/messages';
import { host, postToHost } from './host';

export type DetailsTab =
  'boundary' | 'record' | 'file' | 'packing' | 'plans' | 'steps' | 'matches' | 'audit' | 'mapper';

export const title = signal('');
/** An id that changes each time the extension host opens or restores the panel. */
export const sessionId = signal('');
export const blockSizeOption = signal<BlockSizeOption | undefined>(undefined);
export const downloadTotals = signal<FetchTotals | undefined>(undefined);
export const formats = signal<FormatInfo[]>([]);
export const settings = signal<PanelSettings>({ format: '', conf: {} });
/** Set if the job comes from a driver. */
export const driver = signal<DriverStatus | undefined>(undefined);
export const sandbox = signal<SandboxStatus | undefined>(undefined);
/** Whether the driver has yet to submit its job. Until the submission, there is no configuration to show. */
export const isAwaitingDriver = computed(() => driver.value !== undefined && !driver.value.submittedJob);
/** Set while the preview is restricted to the split of one logged task. */
export const loggedTask = signal<LoggedTask | undefined>(undefined);
/**
 * The parts of the logged task's split in the current preview, with the paths of the files that are actually
 * read.
 */
export const taskParts = signal<SplitPart[] | undefined>(undefined);

/** The current generation is the generation of `summary`. */
export const generations = new GenerationSequence();
export const summary = signal<PreviewSummary | undefined>(undefined);
/** The input paths whose content comes from an unsaved editor instead of the file. */
export const unsavedPaths = signal<string[]>([]);
export const isLoading = signal(true);
export const statusText = signal('');
/**
 * The failure of the last load. If `hasPreviousPreview` is false, the displayed rows are stale and cannot be
 * queried.
 */
export const loadFailure = signal<
  { failure: Failure; hasPreviousPreview: boolean; download?: RequiredDownload } | undefined
>(undefined);
/** The reason that the preview is shown without the configured Mapper. */
export const mapperLoadFailure = signal<Failure | undefined>(undefined);
/** The failure of a query or background job, until the user dismisses it. */
export const requestFailure = signal<Failure | undefined>(undefined);
/** The download that the last query is waiting for. Mutually exclusive with `requestFailure`. */
export const pendingConsent = signal<ConsentResult['consent'] | undefined>(undefined);
/**
 * The number of downloads that the user has consented to. A change repeats the queries that needed consent.
 */
export const consentCount = signal(0);
export const counts = signal<PreviewCounts | undefined>(undefined);
export const findings = signal<Finding[]>([]);

export const tab = signal<DetailsTab>('boundary');
export const selectedSplit = signal(0);
export const selectedRecord = signal<RecordAddress | undefined>(undefined);

/** The progress of each running background job, from 0 to 1. */
export const backgroundJobProgress = signal<Partial<Record<BackgroundJobName, number>>>({});
export const matches = signal<SearchResults | undefined>(undefined);
export const currentHit = signal(0);
/** The content of the Find field. */
export const searchDraft = signal<SearchCriteria>({ text: '', ignoreCase: true });
/** The RecordReader calls that have been stepped through, on one split of the current preview. */
export const stepped = signal<{ split: number; steps: MapperLoopStep[] } | undefined>(undefined);
export const recordMode = signal<'text' | 'fields' | 'hex'>('fields');
export const goToUnit = signal('record');
export const moreIsOpen = signal(false);
export const isChooserOpen = signal(false);
export const auditReport = signal<AuditReport | undefined>(undefined);
/** Instructions for running the test that was saved from `auditReport`. */
export const testAdvice = signal<string[]>([]);

export const format = computed(() => formats.value.find(({ id }) => id === settings.value.format));
/** Whether the reader runs in a process that can be stepped through and debugged. */
export const isDebuggable = computed(
  () =>
    format.value?.api === undefined ||
    settings.value.jvm === true ||
    (settings.value.mapper !== undefined && !mapperLoadFailure.value),
);

/** Returns `path` relative to the input's root directory. */
export const toDisplayPath = (path: string): string => toRelativePath(path, summary.value?.root);

export function changeSettings(change: Partial<PanelSettings>): void {
  settings.value = { ...settings.value, ...change };
  postToHost({ type: 'settings', settings: settings.value });
}

/** Returns `map` with `change` applied. A `null` value removes its key. */
export function mergeProperties(
  map: Record<string, string> | undefined,
  change: Record<string, string | null>,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries({ ...map, ...change }).filter((entry): entry is [string, string] => entry[1] !== null),
  );
}

export function changeConf(change: Record<string, string | null>): void {
  changeSettings({ conf: mergeProperties(settings.value.conf, change) });
}

/** Replaces the notice about the last request. Without an argument, removes the notice. */
export function setRequestNotice({
  failure,
  consent,
}: Partial<ConsentResult> & { failure?: Failure } = {}): void {
  requestFailure.value = failure;
  pendingConsent.value = consent;
}

/**
 * Sends a query about the current preview. Returns undefined if the query fails, needs consent, or the
 * preview is replaced meanwhile.
 */
export async function queryPreview<Name extends keyof PanelQueries>(
  name: Name,
  ...args: Parameters<PanelQueries[Name]>
): Promise<ReturnType<PanelQueries[Name]> | undefined> {
  if (!summary.peek()) return undefined;
  const generation = generations.current;
  try {
    const response = await host.call('query', generation.id, { name, args } as PanelQuery);
    if (isConsentResult(response)) {
      if (!generation.signal.aborted) setRequestNotice({ consent: response.consent });
      return undefined;
    }
    if (name === 'download') {
      pendingConsent.value = undefined;
      consentCount.value++;
    }
    return generation.signal.aborted ? undefined : (response as ReturnType<PanelQueries[Name]>);
  } catch (error) {
    if (!generation.signal.aborted) setRequestNotice({ failure: toFailure(error) });
    return undefined;
  }
}

export function showTab(name: DetailsTab): void {
  tab.value = name;
}

export function selectSplit(split: number): void {
  selectedSplit.value = split;
}

export function clearRequestFailure(): void {
  setRequestNotice();
}

export function startAudit(variants: boolean): void {
  tab.value = 'audit';
  auditReport.value = undefined;
  setRequestNotice();
  postToHost({ type: 'audit', variants });
}
