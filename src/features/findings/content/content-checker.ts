// Findings about file content, which are updated as records are read.
import type { Finding, RecordAnomaly } from '../../../common/data/findings';
import type { FileSample } from '../../../common/data/inspection';
import type { Job } from '../../../common/data/job';
import type { SplitPlan } from '../../../common/data/plan';
import type { InputFile, SplitPart } from '../../../common/data/splits';
import { getBaseName } from '../../../common/formatting/paths';
import { RECORD_DELIMITER } from '../../../engine/conf/keys';
import { getAppliedCodec } from '../../../engine/detection/format-mismatch';
import {
  findBoundaryAnomalies,
  findSampleAnomalies,
  BOUNDARY_CONTEXT_BYTES,
} from '../../../engine/detection/sample-anomalies';
import { findBuiltinFormat } from '../../../engine/registry/formats';
import type { JobReader } from '../../../runtimes/contract/runtime';
import { SAMPLE_SPLIT_INDEX } from '../../scan/anomaly-counts';
import type { ReaderDiagnosticCollector } from '../../scan/diagnostics';
import { createAffectedScope, createFileScope } from '../affected-scope';
import { type FindingContext, ignoreInvalidProperty, sampleFiles } from '../context';
import { isLzoIndex } from '../files/indexes';
import { checkFormatMismatch } from '../format-mismatch';
import { adaptFindingToDataFrame } from '../spark';
import { checkEbcdic } from './ebcdic';
import {
  checkDelimiter,
  checkSeparator,
  getOptionValue,
  getSeparatorByte,
  type TextCheckContext,
} from './separators';
import { checkUtf16, TEXT_FINDING_FACTORIES } from './text';

/**
 * Returns whether each opened file must be sampled separately, because the job's readers report nothing about
 * a file's content.
 */
export function needsPerFileSamples({ format }: Job, { javaClass }: SplitPlan): boolean {
  const content = findBuiltinFormat(format)?.registration.fileFormat;
  return content?.isContainer === false && (!content.isText || javaClass !== undefined);
}

export class ContentChecker {
  /** Incremented whenever a sampled file changes the findings. */
  version = 0;
  /**
   * The finding of each file whose content does not match its format or encoding, by path. Other content
   * findings are suppressed for these files.
   */
  private readonly mismatchFindings = new Map<string, Finding>();
  private readonly sniffedPaths = new Set<string>();
  private readonly textSamples: FileSample[] = [];
  private readonly uncheckedTaskParts: SplitPart[];
  private fileIndexByPath?: Map<string, number>;

  constructor(
    private readonly plannedJob: JobReader,
    private readonly context: FindingContext,
    private readonly diagnostics: ReaderDiagnosticCollector,
  ) {
    this.uncheckedTaskParts = [...(context.plan.task ?? [])];
    for (const sample of context.samples) if (this.sniffSample(sample)) this.textSamples.push(sample);
  }

  /** Returns the index of the file in the plan's input files, or -1. */
  readonly getFileIndex = (path: string): number => {
    this.fileIndexByPath ??= new Map(this.context.plan.files.map((file, index) => [file.path, index]));
    return this.fileIndexByPath.get(path) ?? -1;
  };

  /**
   * Returns whether the file's content does not match its format. Such a mismatch is the cause of all other
   * anomalies in that file.
   */
  readonly hasFormatMismatch = (path: string): boolean => this.mismatchFindings.has(path) || isLzoIndex(path);

  /**
   * Checks `sample` for a format mismatch and for text anomalies. Returns true if the format reads text and
   * the file is text.
   */
  private sniffSample(sample: FileSample): boolean {
    const { context } = this;
    const content = context.builtinFormat?.registration.fileFormat;
    this.sniffedPaths.add(sample.file.path);
    if (!content) return false;
    const mismatchFinding =
      checkFormatMismatch(sample) ??
      (content.isText && !isLzoIndex(sample.file.path)
        ? (checkUtf16(sample) ?? checkEbcdic(sample))
        : undefined);
    if (mismatchFinding) {
      this.mismatchFindings.set(sample.file.path, mismatchFinding);
      this.version++;
    }
    if (this.hasFormatMismatch(sample.file.path) || !content.isText) return false;
    // If the logged task starts within this file, the sampled first lines belong to another task.
    if (context.plan.task?.some(({ path, start }) => path === sample.file.path && start > 0)) return true;
    this.diagnostics.add(
      SAMPLE_SPLIT_INDEX,
      ignoreInvalidProperty(() =>
        findSampleAnomalies(sample, getOptionValue(context, RECORD_DELIMITER), getSeparatorByte(context)),
      ),
    );
    return true;
  }

  private async readSample(path: string): Promise<FileSample | undefined> {
    const file = this.context.plan.files[this.getFileIndex(path)] as InputFile | undefined;
    return file?.length
      ? (await sampleFiles([file], 1, () => this.plannedJob.inputFiles.sampleFile(file))).at(0)
      : undefined;
  }

  /**
   * Checks whether a logged task's first record is the end of a multi-line row. The preceding split is not
   * read, so no reader can report that anomaly.
   */
  private async checkTaskBoundaries(): Promise<void> {
    const { job, plan, builtinFormat } = this.context;
    const readsLines =
      builtinFormat?.registration.fileFormat.isText &&
      getOptionValue(this.context, RECORD_DELIMITER) === undefined;
    for (const [index, { path, start }] of this.uncheckedTaskParts.splice(0).entries()) {
      if (!readsLines || start === 0 || getAppliedCodec(job.format, path)) continue;
      const rangeStart = Math.max(0, start - BOUNDARY_CONTEXT_BYTES);
      const [bytes] = await sampleFiles([plan.files[this.getFileIndex(path)]], 1, () =>
        this.plannedJob.inputFiles.readBytes(path, rangeStart, start - rangeStart + BOUNDARY_CONTEXT_BYTES),
      );
      if (bytes)
        this.diagnostics.add(
          plan.splitCount > 1 ? index : 0,
          findBoundaryAnomalies(path, bytes, rangeStart, start),
        );
    }
  }

  /**
   * Samples and checks the files that readers have opened or reported as suspect since the last call.
   * `yieldControl` is awaited after each file.
   */
  async checkPendingFiles(yieldControl?: () => Promise<void>): Promise<void> {
    const { openedSplits, suspectPaths, anomalies } = this.diagnostics;
    if (!this.context.builtinFormat) return suspectPaths.clear();
    await this.checkTaskBoundaries();
    for (const split of openedSplits ?? []) {
      openedSplits!.delete(split);
      for (const { path } of (await this.plannedJob.getSplits(split, 1, true))[0].parts)
        suspectPaths.add(path);
    }
    for (const path of suspectPaths) {
      suspectPaths.delete(path);
      const sample = this.sniffedPaths.has(path) ? undefined : await this.readSample(path);
      if (sample) this.sniffSample(sample);
      await yieldControl?.();
    }
    // Sample the first file that lacks the separator, so that the finding can suggest the separator that the
    // file uses.
    const pathWithoutSeparator = anomalies
      .get('no-separator')
      ?.getPaths()
      .find((path) => !this.hasFormatMismatch(path));
    if (
      pathWithoutSeparator === undefined ||
      this.textSamples.some(({ file }) => file.path === pathWithoutSeparator)
    )
      return;
    const sample = await this.readSample(pathWithoutSeparator);
    if (sample) this.textSamples.push(sample);
    this.version++;
  }

  /** Returns one finding for each kind of format mismatch, covering all files of that kind. */
  private findFormatMismatches(isComplete: boolean): Finding[] {
    const sortedMismatches = [...this.mismatchFindings].sort(
      ([a], [b]) => this.getFileIndex(a) - this.getFileIndex(b),
    );
    const mismatchesByKind = Map.groupBy(sortedMismatches, ([path, { message }]) =>
      message.startsWith(`${getBaseName(path)} `) ? message.slice(getBaseName(path).length) : message,
    );
    return Array.from(mismatchesByKind.values(), (files) => ({
      ...files[0][1],
      ...createFileScope(
        files.map(([path, { offset }]) => ({ path, offset })),
        isComplete,
      ),
    }));
  }

  private *findAnomalies(isFullyRead: boolean): Generator<Finding, void, void> {
    const { context, diagnostics } = this;
    const { samples, plan, job } = context;
    const isFullySampled =
      context.builtinFormat?.registration.fileFormat.isText === true &&
      samples.length === plan.files.length &&
      samples.every((sample) => sample.isComplete);
    // On the JVM, only the sampled start of each file is checked line by line.
    const isFullyChecked = isFullyRead && !needsPerFileSamples(job, plan);
    const isComplete = plan.task ? false : isFullySampled || isFullyChecked;
    // Some lines of binary data contain no control byte by chance, so other anomalies are suppressed in files
    // that are largely binary.
    const binaryRecordCounts = new Map(
      diagnostics.anomalies
        .get('binary')
        ?.listCounts(!isFullyChecked)
        .map(({ path, count }) => [path, count]),
    );
    const textContext: TextCheckContext = {
      samples: this.textSamples,
      isComplete,
      createAnomalyFindings: (anomaly, createFinding) => {
        const anomalyCounts = diagnostics.anomalies.get(anomaly);
        const files = (anomalyCounts?.listCounts(!isFullyChecked) ?? [])
          .filter(({ path }) => !this.hasFormatMismatch(path))
          .filter(
            ({ path, count }) => anomaly === 'binary' || (binaryRecordCounts.get(path) ?? 0) < 2 * count + 2,
          )
          .sort((a, b) => this.getFileIndex(a.path) - this.getFileIndex(b.path));
        return files.length > 0
          ? [
              {
                ...createFinding(files[0].example ?? ''),
                ...createAffectedScope(files, isComplete && anomalyCounts!.isComplete),
              },
            ]
          : [];
      },
    };
    yield* ignoreInvalidProperty(() => checkSeparator(context, textContext));
    yield* ignoreInvalidProperty(() => checkDelimiter(context, textContext));
    for (const [anomaly, createFinding] of Object.entries(TEXT_FINDING_FACTORIES))
      yield* textContext.createAnomalyFindings(anomaly as RecordAnomaly, createFinding);
  }

  /** Returns the content findings. `isFullyRead` is true if every record has been read. */
  getFindings(isFullyRead: boolean): Finding[] {
    const isFullySniffed = isFullyRead || this.sniffedPaths.size === this.context.plan.files.length;
    return [...this.findFormatMismatches(isFullySniffed), ...this.findAnomalies(isFullyRead)].flatMap(
      (finding) => ignoreInvalidProperty(() => adaptFindingToDataFrame(this.context, finding)),
    );
  }
}
