import { setImmediate as nextTurn } from 'node:timers/promises';
import type { AuditReport, Counterexample } from '../common/data/audit';
import type { Job, RuntimeOptions } from '../common/data/job';
import type { RecordAddress } from '../common/data/records';
import type { SearchHit, SearchCriteria } from '../common/data/search';
import { toError } from '../common/errors';
import type { Failure, FailedFileSummary } from '../common/failure';
import type { MapperRun } from '../common/mapreduce/map-results';
import type { BackgroundJobName, WorkerEvent } from '../common/protocol/messages';
import { auditJob } from '../features/audit';
import { type SavedTest, saveRegressionTest } from '../features/audit/regression/save';
import { shrinkCounterexample } from '../features/audit/shrinking/shrink';
import { withSampleWriter } from '../features/audit/sample-writer';
import { type ExportOptions, exportRecords, type ExportResult } from '../features/export/export-records';
import { runMapTasks } from '../features/mapreduce/run-map-tasks';
import { runMapper } from '../features/mapreduce/run-mapper';
import { isFatalFailure } from '../features/scan/continue-on-error';
import { FailedFiles } from '../features/scan/failed-files';
import type { ScanProgress } from '../features/scan/pool/pooled-read';
import type { RecordQuery } from '../features/scan/read-records';
import { scanJob } from '../features/scan/scan-job';
import { toRegExp } from '../features/scan/search/matcher';
import { countSplit } from '../features/scan/split-reader';
import type { RuntimeHooks } from '../runtimes/contract/hooks';
import type { PlannedJob } from '../runtimes/contract/runtime';
import { createRuntime } from '../runtimes/create-runtime';

const MAX_HITS = 5000;
const REPORT_INTERVAL_MS = 100;

const getProgressFraction = ({ bytesRead, totalBytes }: ScanProgress): number =>
  Math.min(1, bytesRead / (totalBytes || Infinity));

/** A job, with the options that a process needs to run it. */
export interface RunnableJob {
  job: Job;
  runtimeOptions: RuntimeOptions;
}

/** An `ExportResult` with `failures` replaced by a summary of bounded size. */
export type ExportSummary = Omit<ExportResult, 'failures'> & { failedFiles?: FailedFileSummary };

/** The background jobs, each of which runs in its own process and is cancelled by killing that process. */
export class BackgroundJobs {
  private lastReportTimeMs = 0;

  constructor(
    private readonly hooks: RuntimeHooks,
    private readonly emitEvent: (event: WorkerEvent) => void,
  ) {}

  private async withPlannedJob<T>(
    { job, runtimeOptions }: RunnableJob,
    action: (plannedJob: PlannedJob) => Promise<T>,
  ): Promise<T> {
    using runtime = await createRuntime(job, runtimeOptions, this.hooks);
    return await action(await runtime.planJob(job));
  }

  /**
   * Emits a progress event, unless the previous event was emitted less than `REPORT_INTERVAL_MS` ago. Returns
   * whether it emitted the event.
   */
  private reportProgress(backgroundJob: BackgroundJobName, fraction: number): boolean {
    if (Date.now() - this.lastReportTimeMs < REPORT_INTERVAL_MS) return false;
    this.lastReportTimeMs = Date.now();
    this.emitEvent({ type: 'progress', backgroundJob, fraction });
    return true;
  }

  /**
   * Emits the hits of `search` as events, and returns whether there are more than `MAX_HITS` hits. With
   * `previousResults`, resumes after `previousResults.lastHit`.
   */
  async searchRecords(
    runnableJob: RunnableJob,
    search: SearchCriteria,
    previousResults?: { hitCount: number; lastHit: RecordAddress; failures?: Failure[] },
  ): Promise<boolean> {
    const maxHitCount = MAX_HITS - (previousResults?.hitCount ?? 0);
    // Validate the pattern first, so that an invalid pattern fails before the job is planned.
    toRegExp(search);
    const { split: firstSplit = 0, ordinal: lastHitIndex = -1 } = previousResults?.lastHit ?? {};
    return this.withPlannedJob(runnableJob, async (plannedJob) => {
      const hits: SearchHit[] = [];
      let sentHitCount = 0;
      const failedFiles = new FailedFiles();
      for (const failure of previousResults?.failures ?? []) failedFiles.add(failure);
      const sendHits = (): void => {
        const unsentHits = hits.slice(sentHitCount, maxHitCount);
        sentHitCount += unsentHits.length;
        this.emitEvent({ type: 'hits', hits: unsentHits, failedFiles: failedFiles.summary });
      };
      let hasReportedProgress = false;
      const onProgress = (progress: ScanProgress): void => {
        hasReportedProgress ||= this.reportProgress('search', getProgressFraction(progress));
      };
      try {
        const work = { scope: { search }, collectsHits: true, continuesOnError: true };
        const range: [number, number] = [firstSplit, plannedJob.plan.splitCount];
        for await (const scanEvent of scanJob(plannedJob, { onProgress }).read(work, { range })) {
          if (scanEvent.type === 'hits')
            hits.push(
              ...scanEvent.hits.filter(({ split, ordinal }) => split > firstSplit || ordinal > lastHitIndex),
            );
          for (const failure of scanEvent.type === 'splits' ? scanEvent.failures : []) {
            if (isFatalFailure(failure)) throw toError(failure);
            failedFiles.add(failure);
          }
          if (hits.length > maxHitCount) break;
          if (!hasReportedProgress && (sentHitCount > 0 || hits.length === 0)) continue;
          hasReportedProgress = false;
          sendHits();
          await nextTurn();
        }
      } finally {
        sendHits();
      }
      return hits.length > maxHitCount;
    });
  }

  exportRecords(
    runnableJob: RunnableJob,
    scope: RecordQuery,
    outputPath: string,
    options: ExportOptions,
  ): Promise<ExportSummary> {
    return this.withPlannedJob(runnableJob, async (plannedJob) => {
      const onProgress = (progress: ScanProgress): unknown =>
        this.reportProgress('export', getProgressFraction(progress));
      const { failures, ...result } = await exportRecords(
        { scan: scanJob(plannedJob, { onProgress }), scope },
        outputPath,
        options,
      );
      const failedFiles = new FailedFiles();
      for (const failure of failures) failedFiles.add(failure);
      return { ...result, failedFiles: failedFiles.summary };
    });
  }

  auditJob(runnableJob: RunnableJob, includeVariants: boolean): Promise<AuditReport> {
    const onProgress = (fraction: number): unknown => this.reportProgress('audit', fraction);
    return this.withPlannedJob(runnableJob, (plannedJob) =>
      withSampleWriter((stage) =>
        auditJob(plannedJob, { writeSample: includeVariants ? stage : undefined, onProgress }),
      ),
    );
  }

  /**
   * Shrinks `counterexample` and saves it as a regression test. `fallbackDirectory` is used if the format has
   * no source directory.
   */
  shrinkAndSaveTest(
    runnableJob: RunnableJob,
    counterexample: Counterexample,
    fallbackDirectory: string,
  ): Promise<SavedTest> {
    return this.withPlannedJob(runnableJob, (plannedJob) =>
      withSampleWriter(async (stage) => {
        const minimalCase = await shrinkCounterexample(plannedJob, counterexample, stage);
        return saveRegressionTest(minimalCase, plannedJob, undefined, fallbackDirectory);
      }),
    );
  }

  /** Runs the Mapper over the entire input, and emits the intermediate status as events. */
  runMapper(runnableJob: RunnableJob): Promise<MapperRun> {
    return this.withPlannedJob(runnableJob, (plannedJob) =>
      runMapper(plannedJob, (mapperRun, fraction) => {
        if (this.reportProgress('mapper', fraction)) this.emitEvent({ type: 'mapperRun', run: mapperRun });
      }),
    );
  }

  /**
   * Reads one split under a debugger, through the job's Mapper if it has one. Returns the split's record
   * count.
   */
  debugSplit({ job, runtimeOptions }: RunnableJob, split: number): Promise<number> {
    return this.withPlannedJob(
      { job, runtimeOptions: { ...runtimeOptions, debug: true } },
      async (plannedJob) => {
        const emitOutput = ({ output }: { output?: string }): void => {
          if (output) this.emitEvent({ type: 'output', text: output });
        };
        if (plannedJob.plan.mapperClass) {
          let recordCount = 0;
          for await (const { batch } of runMapTasks(plannedJob, [split, split + 1], 'skip')) {
            emitOutput(batch);
            if (batch.failure) throw toError(batch.failure);
            recordCount += batch.count;
          }
          return recordCount;
        }
        const { recordCount, failure } = await countSplit(plannedJob, split, (_, batch) => emitOutput(batch));
        if (failure) throw toError(failure);
        return recordCount;
      },
    );
  }
}
