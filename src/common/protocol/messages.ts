// The messages between the webview, the extension host and the worker process. Every message is plain JSON.
import type { InferOutput } from 'valibot';
import type { RequiredDownload } from '../consent';
import type { AuditReport } from '../data/audit';
import type { FileOperation, SandboxStatus } from '../data/file-operations';
import type { Finding } from '../data/findings';
import type { BlockSizeOption, FormatInfo } from '../data/job';
import type { PreviewCounts, FetchTotals, PanelQuery, PreviewSummary } from '../data/preview';
import type { RecordLocator } from '../data/records';
import type { SearchHit, SearchResults } from '../data/search';
import type { SplitPart } from '../data/splits';
import type { Failure, FailedFileSummary } from '../failure';
import type { MapperRun } from '../mapreduce/map-results';
import type { DriverStatus } from '../mapreduce/overrides';
import type { RpcMessage } from './rpc';
import type {
  loggedTaskSchema,
  panelSettingsSchema,
  panelStateSchema,
  storedDriverSchema,
  taskFormatSchema,
  backgroundJobNameSchema,
  messageToHostSchema,
} from './schemas';

export type CopyAsFormat = 'flags' | 'xml' | 'java' | 'spark' | 'scala' | 'submit' | 'cli';
export type ExportFormat = 'tsv' | 'csv' | 'jsonl' | 'seq';
/** The number of colors that are assigned to splits in rotation. package.json contributes the colors. */
export const SPLIT_COLOR_COUNT = 6;
/** The name of a background job, which the panel starts and displays with a progress bar. */
export type BackgroundJobName = InferOutput<typeof backgroundJobNameSchema>;

/** A job's options, and the charset in which its text is displayed. */
export type PanelSettings = InferOutput<typeof panelSettingsSchema>;

/** A task that was parsed from a log line, with the paths as they were logged. */
export type LoggedTask = InferOutput<typeof loggedTaskSchema>;

export type LoggedTaskFormat = InferOutput<typeof taskFormatSchema>;

/** The driver whose job a panel displays, and the job that it last submitted. */
export type StoredDriver = InferOutput<typeof storedDriverSchema>;

/** The panel state that VS Code persists across a window reload. */
export type PanelState = InferOutput<typeof panelStateSchema>;

export type MessageToHost = InferOutput<typeof messageToHostSchema>;

/** The functions of the extension host that the webview may call. */
export interface HostFunctions {
  /** Runs `query` on the preview. Returns undefined if `generation` has been superseded. */
  query(generation: number, query: PanelQuery): Promise<unknown>;
}

export type WorkerEvent =
  | { type: 'counts'; generation: number; counts: PreviewCounts }
  | { type: 'findings'; generation: number; findings: Finding[] }
  | { type: 'seekProgress'; generation: number; recordCount: number }
  | { type: 'progress'; backgroundJob: BackgroundJobName; fraction: number }
  | { type: 'hits'; hits: SearchHit[]; failedFiles?: FailedFileSummary }
  | { type: 'mapperRun'; run: MapperRun | undefined }
  | { type: 'status'; text: string }
  | { type: 'output'; text: string }
  | { type: 'fileOperations'; operations: FileOperation[] }
  /** The worker process has exited unexpectedly. */
  | { type: 'ended'; failure: Failure }
  | { type: 'debuggable'; kind: 'node' | 'java'; port: number };

export type MessageToWebview =
  | Exclude<WorkerEvent, { type: 'debuggable' | 'output' | 'ended' | 'fileOperations' }>
  | {
      type: 'init';
      title: string;
      formats: FormatInfo[];
      /** An id that changes each time the panel is opened or restored. */
      sessionId: string;
      /** The block size option of the input's store, if the store has one. */
      blockSizeOption?: BlockSizeOption;
    }
  | { type: 'state'; state: PanelState }
  | { type: 'driver'; status: DriverStatus }
  | { type: 'sandbox'; status: SandboxStatus }
  | { type: 'loading' }
  | { type: 'downloadTotals'; fetchTotals: FetchTotals }
  | {
      type: 'preview';
      summary: PreviewSummary;
      unsavedFiles?: string[];
      task?: SplitPart[];
      /** Set if the configured Mapper failed to load, so that the preview runs without it. */
      mapperLoadFailure?: Failure;
    }
  /**
   * With `hasPreviousPreview`, the last valid preview still serves queries. If `download` is set, loading has
   * not failed but is waiting for the user's consent to that download.
   */
  | { type: 'failed'; failure: Failure; hasPreviousPreview: boolean; download?: RequiredDownload }
  | { type: 'rpc'; message: RpcMessage }
  | { type: 'select'; locator: RecordLocator }
  | { type: 'audited'; report: AuditReport | undefined }
  | { type: 'testSaved'; advice: string[] }
  | { type: 'showCounterexample'; locator: RecordLocator | undefined }
  | { type: 'backgroundJobEnded'; backgroundJob: BackgroundJobName; failure?: Failure }
  | { type: 'matches'; searchResults: SearchResults | undefined };
