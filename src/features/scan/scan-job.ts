import type { Finding } from '../../common/data/findings';
import type { JobReader, PlannedJob } from '../../runtimes/contract/runtime';
import type { RecordEncoder } from '../export/encoders/encoder';
import { needsPerFileSamples } from '../findings/content/content-checker';
import { createFindingContext, type SampledRecord } from '../findings/context';
import type { ScanCoverage } from '../findings/reader-diagnostics';
import { FindingReport } from '../findings/report';
import { ReaderDiagnosticCollector } from './diagnostics';
import type { ScanEvent } from './pool/merger';
import { type ScanProgress, readSplitsOnPool } from './pool/pooled-read';
import type { ScanWorkSpec } from './pool/unit-runner';
import type { BatchListener } from './split-reader';

export interface ScanOptions {
  /** Called for every batch, after the scan has recorded its diagnostics. */
  onBatch?: BatchListener;
  /** Called for each result that the pool produces, so it must be fast. */
  onProgress?: (progress: ScanProgress) => void;
}

export interface ScanReadOptions {
  /** The range of splits to read. Defaults to all splits. */
  range?: [first: number, end: number];
  /** Overrides `work.encoding`, and runs the work in the current thread. */
  encoder?: RecordEncoder;
  /** Overrides the scan's listener. The override should forward each batch to `JobScan.listener`. */
  listener?: BatchListener;
}

/**
 * One pass over a planned job, which reads the records on the worker pool and derives findings from the
 * readers' diagnostics.
 */
export class JobScan {
  readonly diagnostics: ReaderDiagnosticCollector;

  constructor(
    readonly plannedJob: PlannedJob,
    private readonly options: ScanOptions,
  ) {
    this.diagnostics = new ReaderDiagnosticCollector(needsPerFileSamples(plannedJob.job, plannedJob.plan));
  }

  /**
   * Records each batch's diagnostics. Readers that are opened outside `read()` must also report to this
   * listener.
   */
  readonly listener: BatchListener = (split, batch) => {
    this.diagnostics.listener(split, batch);
    this.options.onBatch?.(split, batch);
  };

  /** Runs `work`, and yields its events in split order. */
  read(
    work: ScanWorkSpec,
    { range, encoder, listener = this.listener }: ScanReadOptions = {},
  ): AsyncGenerator<ScanEvent, void> {
    const { plannedJob, options } = this;
    const context = { plannedJob, listener, onProgress: options.onProgress };
    return readSplitsOnPool(context, range ?? [0, plannedJob.plan.splitCount], work, encoder);
  }

  /**
   * Samples the input, and returns a report that can be updated while the scan continues. `records` are the
   * job's first records, if the caller has already read them.
   */
  async createReport(records?: SampledRecord[], reader: JobReader = this.plannedJob): Promise<FindingReport> {
    const context = await createFindingContext(reader, records, this.diagnostics.listener);
    return new FindingReport(reader, context, this.diagnostics);
  }

  /**
   * Returns the findings after reading has ended. If `wasReaderStopped` is true, the findings that require
   * running the reader again are omitted.
   */
  async collectFindings(extent: ScanCoverage, wasReaderStopped = false): Promise<Finding[]> {
    const report = await this.createReport(wasReaderStopped ? [] : undefined);
    await report.updateFindings();
    if (!wasReaderStopped) await report.finalizeFindings(true);
    return report.listFindings(extent);
  }
}

/** Creates the scan through which the command line, the panel and the tests read a job. */
export function scanJob(plannedJob: PlannedJob, options: ScanOptions = {}): JobScan {
  return new JobScan(plannedJob, options);
}
