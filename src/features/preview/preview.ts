import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { t } from '@vscode/l10n';
import type { Finding } from '../../common/data/findings';
import type { Job } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import type { PreviewQueries, PreviewPage, SplitRow, PreviewSummary } from '../../common/data/preview';
import { formatAddressKey, type RecordLocator } from '../../common/data/records';
import { findLargestFile, type InputFile, sumFileLengths } from '../../common/data/splits';
import type { SplitTuningResult, SplitDistribution } from '../../common/data/tuning';
import { CancelledError } from '../../common/errors';
import { findCommonDirectory } from '../../common/formatting/paths';
import type { Generation } from '../../common/generation';
import type { WorkerEvent } from '../../common/protocol/messages';
import { BZIP2, getCodec, isSplittableName } from '../../engine/codecs/registry';
import {
  type BuiltinFormat,
  describeFormat,
  findBuiltinFormat,
  isRowFormat,
} from '../../engine/registry/formats';
import { getPlanner } from '../../engine/registry/planners';
import type { JobReader, PlannedJob } from '../../runtimes/contract/runtime';
import { limitLocations } from '../findings/affected-scope';
import { needsPerFileSamples } from '../findings/content/content-checker';
import { MappedRecords } from '../mapreduce/mapped-records';
import { type JobScan, scanJob } from '../scan/scan-job';
import { getSizeDistribution, sampleSplitParts } from '../tuning/distribution';
import { getSplitBoundaryDetails } from './boundary';
import type { RecordDiff, RecordSample } from './changes';
import { BackgroundRecordCounter } from './background-record-counter';
import type { DownloadConsent } from './downloads/consent';
import type { DownloadLimiter } from './downloads/limiter';
import { describeFile } from './files/file-details';
import { findSplitsInLineRange, LineIndex } from './files/line-index';
import { ignoreUnreadableFiles } from './files/tolerant-inspection';
import { createPagingContext, resolveLocator, type PagingContext } from './locate';
import { buildSplitMap } from './split-map';
import { MapTaskStepper } from './stepper';

const FIRST_PAGE_ROWS = 64;
const MAX_LISTED_FILES = 200;
const YIELD_INTERVAL_MS = 15;
const REPORT_INTERVAL_MS = 200;

/** Asynchronous handlers for all queries except `alternatives`, which plans other jobs. */
export type AsyncQueryHandlers = {
  [Name in Exclude<keyof PreviewQueries, 'alternatives'>]: (
    ...args: Parameters<PreviewQueries[Name]>
  ) => Promise<ReturnType<PreviewQueries[Name]>>;
};

/**
 * Returns a note on the meaning of offset keys if any of `files` is compressed, since the keys are then not
 * file offsets.
 */
function describeOffsetKeys(files: InputFile[]): string | undefined {
  const codecs = new Set(files.map(({ path }) => getCodec(path)));
  if (codecs.has(BZIP2))
    return t(
      "Keys are not file offsets: each key is its split's compressed start offset plus the number of decompressed bytes read, so keys can repeat.",
    );
  return [...codecs].some(Boolean) ? t('Keys are offsets in the decompressed data.') : undefined;
}

/**
 * Returns the prefix of `pattern` before its first wildcard. A path without wildcards may be a directory, so
 * it gets a trailing slash.
 */
function getPatternDirectory(pattern: string): string {
  const [literalPrefix] = /^(?:\\.|[^\\*?[{])*/s.exec(pattern)!;
  return (
    literalPrefix.replace(/\\(.)/gs, '$1') +
    (literalPrefix === pattern && !literalPrefix.endsWith('/') ? '/' : '')
  );
}

/**
 * Wraps `plannedJob` so that the preview's reads tolerate individual unreadable files and stay within the
 * download limit.
 */
function createPreviewReader(plannedJob: PlannedJob, limiter: DownloadLimiter | undefined): JobReader {
  const inputFiles = limiter?.limitInputFiles(plannedJob.inputFiles) ?? plannedJob.inputFiles;
  return {
    job: plannedJob.job,
    plan: plannedJob.plan,
    inputFiles: {
      ...inputFiles,
      inspectFile: ignoreUnreadableFiles((file) => inputFiles.inspectFile(file)),
    },
    getSplits: (...args) => plannedJob.getSplits(...args),
    openReader: (...args) => limiter?.openReader(plannedJob, ...args) ?? plannedJob.openReader(...args),
    openMapper: (...args) => plannedJob.openMapper(...args),
  };
}

/**
 * The preview of one generation of a job. Serves the panel's queries, and counts records in the background.
 */
export class Preview {
  readonly job: Job;
  readonly plan: SplitPlan;
  changes?: RecordDiff;
  /** Findings from before planning, which are listed first. */
  extraFindings: Finding[] = [];
  tuningResult?: SplitTuningResult;
  private lastYieldTime = Date.now();
  private readonly paging: PagingContext;
  private readonly scan: JobScan;
  private readonly stepper: MapTaskStepper;
  private readonly mappedRecords: MappedRecords;
  private readonly builtinFormat: BuiltinFormat | undefined;
  private lineIndex?: LineIndex;
  private readonly counter: BackgroundRecordCounter;
  private emitEvent?: (event: WorkerEvent) => void;
  /**
   * The number of page requests in progress. `lastSeekReportTime` is when their progress was last reported.
   */
  private activeSeekCount = 0;
  private lastSeekReportTime = 0;

  constructor(
    readonly plannedJob: PlannedJob,
    readonly generation: Generation,
    limiter?: DownloadLimiter,
  ) {
    const { job, plan } = plannedJob;
    const reader = createPreviewReader(plannedJob, limiter);
    this.job = job;
    this.plan = plan;
    this.builtinFormat = findBuiltinFormat(job.format);
    this.scan = scanJob(plannedJob);
    this.paging = createPagingContext(this.scan, {
      reader,
      yieldControl: this.yieldControl,
      needsConsent: true,
      usesFooters: isRowFormat(job.format),
    });
    this.counter = new BackgroundRecordCounter(this.paging);
    this.stepper = new MapTaskStepper(reader, plan.mapperClass !== undefined);
    this.mappedRecords = new MappedRecords(this.paging);
  }

  get downloads(): DownloadConsent {
    return this.paging.downloads;
  }

  /**
   * Reports seek progress, and periodically yields to the event loop so that a new message can cancel a long
   * read.
   */
  private readonly yieldControl = async (skippedRecordCount?: number): Promise<void> => {
    if (
      skippedRecordCount &&
      this.activeSeekCount > 0 &&
      Date.now() - this.lastSeekReportTime > REPORT_INTERVAL_MS
    ) {
      this.lastSeekReportTime = Date.now();
      this.emitEvent?.({
        type: 'seekProgress',
        generation: this.generation.id,
        recordCount: skippedRecordCount,
      });
    }
    if (Date.now() - this.lastYieldTime > YIELD_INTERVAL_MS) {
      await nextTurn();
      this.lastYieldTime = Date.now();
    }
    this.generation.signal.throwIfAborted();
  };

  readonly queries: AsyncQueryHandlers = {
    page: (locator, before, after) => this.seekPage(locator, before, after),
    splits: (first, count) => this.getSplitRows(first, count),
    map: (first, count) => buildSplitMap(this.paging, first, count),
    packing: (first, count) => this.paging.filePartIndex.getPacking(first, count),
    boundary: (split, part) =>
      getSplitBoundaryDetails(this.paging, split, part, this.builtinFormat?.registration.fileFormat),
    record: (address, from) => this.paging.pager.readDetail(address, from),
    download: ({ split }) => {
      this.paging.downloads.grantConsent(split);
      return Promise.resolve(this.counter.resume());
    },
    cancel: () => {
      this.paging.downloads.revokeConsent();
      return Promise.resolve(this.paging.pager.cancel());
    },
    step: (split, calls, restart) => this.stepper.runSteps(split, calls, restart),
    mapped: (first, count) => this.mappedRecords.getMappedRows(first, count),
    mappedRecord: (address) => this.mappedRecords.getRecordOutput(address),
    mapTask: (split) => this.mappedRecords.completeTask(split),
    getTextPositions: (path, offsets) => this.getLineIndex(path).getPositions(offsets),
    readLine: (path, line) => this.getLineIndex(path).readLine(line),
    findSplitsInLineRange: (path, firstLine, lastLine) =>
      findSplitsInLineRange(this.paging, this.getLineIndex(path), firstLine, lastLine),
    file: async (split) => {
      const path = (await this.paging.plannedJob.getSplits(split, 1)).at(0)?.parts.at(0)?.path;
      const file = this.plan.files.find((candidate) => candidate.path === path);
      return file && describeFile(this.paging.plannedJob, file);
    },
  };

  private getLineIndex(path: string): LineIndex {
    if (this.lineIndex?.path !== path) this.lineIndex = new LineIndex(this.paging.plannedJob, path);
    return this.lineIndex;
  }

  private async seekPage(
    locator: RecordLocator,
    rowsBefore: number,
    rowsAfter: number,
  ): Promise<PreviewPage | undefined> {
    this.activeSeekCount++;
    try {
      return await this.readPage(locator, rowsBefore, rowsAfter);
    } catch (error) {
      if (error instanceof CancelledError) return undefined;
      throw error;
    } finally {
      this.activeSeekCount--;
    }
  }

  private async readPage(
    locator: RecordLocator,
    rowsBefore: number,
    rowsAfter: number,
  ): Promise<PreviewPage> {
    const { address, note } = await resolveLocator(this.paging, locator);
    const page = await this.paging.pager.readPage(address, rowsBefore, rowsAfter);
    return {
      ...page,
      note,
      columns: this.scan.diagnostics.getColumns(),
      rows: page.rows.map((row) => ({
        ...row,
        change: row.record && this.changes?.byAddress.get(formatAddressKey(row)),
      })),
    };
  }

  private async getSplitRows(first: number, count: number): Promise<SplitRow[]> {
    const { plannedJob, counts, inspections } = this.paging;
    const rows: SplitRow[] = [];
    for (const info of await plannedJob.getSplits(first, count)) {
      const index = first + rows.length;
      // Count a small split immediately, because the background count may have millions of splits to read
      // first.
      const isSmall =
        this.builtinFormat &&
        info.parts.length === 1 &&
        info.parts[0].length < 65_536 &&
        !getCodec(info.parts[0].path) &&
        !this.paging.downloads.pendingInputDownload;
      const exactCount = isSmall ? await counts.get(index) : counts.peekCachedCount(index);
      const storedRowCount =
        !exactCount && !this.paging.downloads.needsConsentForFooters
          ? await inspections.getStoredSplitRowCount(index, info.parts)
          : undefined;
      rows.push({
        ...info,
        index,
        footerRowCount: storedRowCount,
        recordCount: exactCount?.recordCount,
        hasFailed: exactCount?.failure !== undefined,
      });
    }
    return rows;
  }

  sampleRecords(count: number): Promise<RecordSample> {
    return this.paging.pager.readRows({ split: 0, ordinal: 0 }, count);
  }

  async createSummary(): Promise<PreviewSummary> {
    const { plan, job, builtinFormat } = this;
    const page = await this.readPage({ split: 0, ordinal: 0 }, 0, FIRST_PAGE_ROWS);
    const hasOffsetKeys =
      page.rows[0]?.record?.key.type === 'LongWritable' &&
      !builtinFormat?.registration.fileFormat.isContainer;
    return {
      generation: this.generation.id,
      splitCount: plan.splitCount,
      fileCount: plan.files.length,
      totalBytes: sumFileLengths(plan.files),
      download: this.paging.downloads.fullDownload,
      root: findCommonDirectory([
        ...job.paths.map(getPatternDirectory),
        ...plan.files.map(({ path }) => path),
      ]),
      packsFiles: getPlanner(plan).packsFiles,
      isSplittable:
        plan.files.length !== 1 || this.paging.inspections.hasRows || isSplittableName(plan.files[0].path),
      skippedFiles: plan.skippedFiles.slice(0, MAX_LISTED_FILES),
      skippedCount: plan.skippedFiles.length,
      largestFile: findLargestFile(plan.files),
      planner: plan.planner,
      api: plan.api,
      mapperClass: plan.mapperClass,
      ...getPlanner(plan).explainPlan(plan, job.conf),
      keyNote: hasOffsetKeys ? describeOffsetKeys(plan.files) : undefined,
      options: builtinFormat ? describeFormat(builtinFormat).options : getPlanner(plan).getOptions(plan.api),
      unknownClasses: this.scan.diagnostics
        .listDiagnostics()
        .flatMap((diagnostic) => (diagnostic.kind === 'unknown-writable' ? diagnostic.className : [])),
      unsetKeys: this.scan.diagnostics.unsetKeys ?? plan.unsetKeys,
      changes: this.changes?.summary,
      tuning: this.tuningResult,
      page,
    };
  }

  /** Computes the findings and counts every split, and emits both incrementally. */
  async countRecordsAndReportFindings(emitEvent: (event: WorkerEvent) => void): Promise<void> {
    const { plannedJob, counts, downloads } = this.paging;

    const { packsFiles, readsInput } = getPlanner(this.plan);
    // Updating the findings would sample every file of an opened split, even the files that have not been
    // read.
    const samplesAllFiles = packsFiles && needsPerFileSamples(this.job, this.plan);
    const generation = this.generation.id;
    const { rows } = await this.sampleRecords(FIRST_PAGE_ROWS);
    const records = rows.flatMap(({ record, split, isUnreached }) =>
      record && !isUnreached ? { ...record, split } : [],
    );
    const findings = await this.scan.createReport(records, plannedJob);
    let pendingUpdate: Promise<void> | undefined;
    let storedRowCount: number | undefined;
    let sizeDistribution: SplitDistribution | undefined;
    let areFindingsFinal = false;
    let reportedFindingsKey = '';
    let reportedCounts = '';
    this.emitEvent = emitEvent;
    const reportProgress = (): void => {
      const progress = {
        ...this.counter.progress,
        footerRowCount: storedRowCount,
        skew: { bytes: sizeDistribution, records: counts.recordCountDistribution.statistics },
      };
      if (JSON.stringify(progress) !== reportedCounts)
        emitEvent({ type: 'counts', generation, counts: progress });
      reportedCounts = JSON.stringify(progress);
      const totalRecordCount = counts.isComplete && !progress.failure ? progress.recordCount : undefined;
      // Ignore update errors, because the count reports any failure that affects reading.
      if (!samplesAllFiles || downloads.pendingInputDownload?.fileCount === undefined)
        pendingUpdate ??= findings
          .updateFindings(this.yieldControl)
          .catch(() => undefined)
          .finally(() => {
            pendingUpdate = undefined;
          });
      const findingsKey = `${findings.version} ${totalRecordCount} ${areFindingsFinal}`;
      if (findingsKey === reportedFindingsKey) return;
      reportedFindingsKey = findingsKey;
      emitEvent({
        type: 'findings',
        generation,
        findings: [
          ...this.extraFindings,
          ...findings.listFindings({
            isFullyRead: totalRecordCount !== undefined && areFindingsFinal,
            totalRecordCount,
          }),
        ].map(limitLocations),
      });
    };
    const timer = setInterval(reportProgress, REPORT_INTERVAL_MS).unref();
    try {
      // Ignore errors from sampling the splits and reading the footers, because the count encounters and
      // reports the same errors.
      if (!readsInput || !downloads.pendingInputDownload)
        sizeDistribution = await sampleSplitParts(plannedJob, undefined, this.yieldControl).then(
          getSizeDistribution,
          () => undefined,
        );
      if (!downloads.needsConsentForFooters)
        storedRowCount = await this.paging.inspections
          .getStoredTotalRowCount(this.yieldControl)
          .catch(() => undefined);
      if (storedRowCount !== undefined) reportProgress();
      const countPromise = this.counter.run(this.generation.signal, reportProgress);
      // Wait briefly so that a small input is fully counted before the first report, which avoids flicker in
      // the panel.
      await Promise.race([countPromise, sleep(REPORT_INTERVAL_MS / 4)]);
      reportProgress();
      await countPromise;
      reportProgress();
      await pendingUpdate;
      await findings.updateFindings(this.yieldControl);
      await findings.finalizeFindings(false);
      areFindingsFinal = true;
      reportProgress();
    } finally {
      clearInterval(timer);
    }
  }
}
