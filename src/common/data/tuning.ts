// Types that summarize an entire plan: split distributions, tuning results, alternative plans and file
// packing.
import type { Failure } from '../failure';
import type { SkippedFile, SplitPart } from './splits';

/** The distribution of a per-split quantity, such as the byte length or the record count. */
export interface SplitDistribution {
  /** The number of splits in the distribution, which may be a subset of the job's splits. */
  splitCount: number;
  min: number;
  /** For an even `splitCount`, the lower of the two middle values. */
  median: number;
  max: number;
  zeroCount: number;
  /** True if `median` is rounded to three significant digits. */
  isRounded: boolean;
}

/** The result of tuning the configuration for a target split count. */
export interface SplitTuningResult {
  targetSplitCount: number;
  /** The properties that tuning changed. A `null` value removes the property. */
  changedProperties: Record<string, string | null>;
  /** Messages that explain why the splits cannot reach `targetSplitCount` or be evenly sized. */
  limitingFactors: string[];
}

/** The summary of one way to plan the input, for comparison with other plans. */
export type AlternativePlanSummary = { name: string; format: string } & (
  | {
      splitCount: number;
      bytes?: SplitDistribution;
      /** The byte lengths of an evenly spaced sample of the splits, in split order. */
      sampledSplitLengths: number[];
      formula: string;
      /** The first skipped files. `skippedCount` is their total number. */
      skippedFiles: SkippedFile[];
      skippedCount: number;
    }
  | { failure: Failure }
  /** No built-in format can read these files with this planning method. */
  | { isUnsupported: true }
);

/** A split part, with the index of the split that contains it. */
export interface AssignedSplitPart extends SplitPart {
  split: number;
}

/** A file or a split, with its first parts and its total number of parts. */
export interface SplitPartGroup {
  length: number;
  parts: AssignedSplitPart[];
  partCount: number;
}

export interface FilePacking {
  /** The largest files. */
  files: (SplitPartGroup & { path: string })[];
  dividedFileCount: number;
  splits: (SplitPartGroup & { split: number })[];
}
