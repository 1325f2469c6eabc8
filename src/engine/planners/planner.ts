import type { HadoopApi, Conf, FormatOption, PlannerName } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import type { PreviewSummary } from '../../common/data/preview';
import { findLargestFile, sumFileLengths } from '../../common/data/splits';
import type { Failure } from '../../common/failure';
import { INPUT_DIR_RECURSIVE } from '../conf/keys';
import type { FileStatus } from '../fs/file-system';
import type { Path } from '../fs/path';
import type { JobContext } from '../mapreduce/context';
import type { InputSplit, SplitList } from '../mapreduce/split';

/** The members of an InputFormat that a planner uses. */
export interface PlannedFormat {
  readonly hadoopApi: HadoopApi;
  listStatus(job: JobContext): FileStatus[];
  isSplitable(job: JobContext, path: Path): boolean;
  getFormatMinSplitSize(): number;
  getSplits(job: JobContext): InputSplit[];
}

/** The summary of a plan that is available to the panel. */
export type PlanSummary = Pick<
  PreviewSummary,
  'api' | 'splitCount' | 'fileCount' | 'totalBytes' | 'largestFile'
>;

export function summarizePlan({ api, splitCount, files }: SplitPlan): PlanSummary {
  return {
    api,
    splitCount,
    fileCount: files.length,
    totalBytes: sumFileLengths(files),
    largestFile: findLargestFile(files),
  };
}

/** The formula and figures with which the panel explains a plan. */
export type PlanExplanation = Pick<PreviewSummary, 'formula' | 'splitSize' | 'extent' | 'dividesFiles'>;

/**
 * A parameter that tuning searches to reach a target split count. Larger values generally produce fewer
 * splits.
 */
export interface TuningParameter {
  min: number;
  max: number;
  /** The values to try first. */
  initialValues: number[];
  /** The cost of computing one plan, in units of one listed file. */
  cost: number;
  /**
   * Whether to try this parameter last, because its property is rarely changed by users or may have no
   * effect.
   */
  isLastResort?: boolean;
  /** Returns the job's complete configuration for `value`. */
  getConf(value: number): Conf;
}

/**
 * A parameter that changes a format's split boundaries, and the range of values in which the parameter has an
 * effect.
 */
export interface SplitParameterRange {
  min: number;
  max: number;
  /** The input size in `unit`. A value produces approximately `extent / value` splits. */
  extent: number;
  /** The granularity: values that differ by less than `step` may produce the same configuration. */
  step?: number;
  /** The unit of the parameter's values. */
  unit: 'bytes' | 'lines';
  getConf(value: number): Conf;
}

/** An algorithm that divides a job's input into splits, and explains, resizes and tunes them. */
export interface Planner {
  readonly name: PlannerName;
  /** Whether each split has one part, and splits are ordered by file and then by offset. */
  readonly isInFileOrder: boolean;
  /** Whether a split can contain several files. */
  readonly packsFiles: boolean;
  /** Whether user code computes the splits. Such code may ignore any property and may leave gaps. */
  readonly runsUserCode: boolean;
  /** Whether computing a plan reads the entire input. */
  readonly readsInput?: boolean;
  /** Returns the options for the configuration keys that this planner reads. */
  getOptions(api: HadoopApi): FormatOption[];
  planSplits(format: PlannedFormat, job: JobContext): SplitList;
  /** Returns the formula that determined the split size, with this job's values. */
  explainPlan(plan: SplitPlan, conf: Conf): PlanExplanation;
  /**
   * Returns the job's complete configuration, changed to produce splits of `size` bytes. `recordCount` is the
   * job's total number of records, if known.
   */
  getResizedConf(planSummary: PlanSummary, conf: Conf, size: number, recordCount?: number): Conf;
  /** Returns the parameters that can produce `targetSplitCount` splits, the most conventional first. */
  getTuningParameters(plan: SplitPlan, conf: Conf, targetSplitCount: number): TuningParameter[];
  /** Returns the properties to add so that no file is split. */
  getUnsplitConf(plan: SplitPlan): Conf;
  /** Returns the parameters that an audit varies. */
  getParameterRanges(plan: SplitPlan, conf: Conf, recordCount: number): SplitParameterRange[];
  /**
   * Returns a function from a file's block size to the split size that the file would have if it were
   * splittable. Undefined for planners without a split size.
   */
  getTargetSize?(plan: SplitPlan, conf: Conf): (blockSize: number) => number;
}

/** Returns whether planning failed on a subdirectory, in the built-in engine or on the JVM. */
export function isSubdirectoryFailure({ fix, hadoop, message }: Failure): boolean {
  return (
    fix?.[INPUT_DIR_RECURSIVE] !== undefined ||
    /NullPointerException|IOException: Not a file/.test(hadoop ?? message)
  );
}
