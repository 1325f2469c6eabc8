// The subsets of an input that an audit reads separately, so that each file is tested with split sizes that
// are proportional to its length.
import { findLargestFile, type InputFile, sumFileLengths } from '../../common/data/splits';
import { toError } from '../../common/errors';
import { getCodec } from '../../engine/codecs/registry';
import { escapeGlob } from '../../engine/fs/glob';
import type { SplitParameterRange } from '../../engine/planners/planner';
import type { PlannedJob } from '../../runtimes/contract/runtime';
import { inferKeyDeltaLimit, type ReferenceRead } from './compare';
import { computeDigest } from './unsplit';

/**
 * The approximate maximum split count of the plan that splits every file, in addition to a fixed allowance
 * for each file.
 */
const MAX_EXTRA_SPLITS = 10_000;

export interface InputSubset {
  files: InputFile[];
  /** The glob patterns of `files`. Undefined if the subset is the entire input. */
  paths?: string[];
  /** Returns the subset's unsplit read, which is computed on first use. */
  getReferenceRead(): Promise<ReferenceRead>;
}

/**
 * A configuration property that changes the splits of `subset`, and the range of values that change the
 * splits.
 */
export interface SplitParameter extends SplitParameterRange {
  subset: InputSubset;
  /** A parameter value that splits every splittable file. */
  splittingValue: number;
  splittableFiles: InputFile[];
}

/**
 * Returns the subset of `fullInput` that consists of `files`. Returns undefined if the format cannot plan
 * those files alone, for example because it requires a directory.
 */
export async function selectFiles(
  plannedJob: PlannedJob,
  fullInput: InputSubset,
  files: InputFile[],
): Promise<InputSubset | undefined> {
  if (files.length === fullInput.files.length) return fullInput;
  const { conf, parts } = (await fullInput.getReferenceRead()).selection;
  if (parts) return undefined;
  const paths = files.map(({ path }) => escapeGlob(path));
  const selection = { conf, paths };
  const planDigest = await computeDigest(plannedJob, {
    ...selection,
    planOnly: true,
    includeFileCounts: true,
  });
  const expectedPaths = new Set(files.map(({ path }) => path));
  if (planDigest.failure || !Object.keys(planDigest.files ?? {}).every((path) => expectedPaths.has(path)))
    return undefined;
  let reference: ReferenceRead | undefined;
  return {
    files,
    paths,
    async getReferenceRead() {
      if (reference) return reference;
      const digest = await computeDigest(plannedJob, selection);
      if (digest.failure) throw toError(digest.failure);
      reference = { selection, digest, keyRule: inferKeyDeltaLimit(digest, files) };
      return reference;
    },
  };
}

/**
 * Groups the files into subsets by whether they are compressed, since compressed files have a different
 * `KeyDeltaLimit`. If `bySize` is set, also groups them by order of magnitude of their length.
 */
export async function groupFiles(
  plannedJob: PlannedJob,
  fullInput: InputSubset,
  bySize: boolean,
): Promise<InputSubset[]> {
  const groups = Map.groupBy(
    fullInput.files,
    ({ path, length }) => `${getCodec(path) !== undefined} ${bySize && Math.floor(Math.log2(length) / 3)}`,
  );
  const subsets: InputSubset[] = [];
  for (const files of groups.values()) {
    const subset = await selectFiles(plannedJob, fullInput, files);
    if (!subset) return [fullInput];
    subsets.push(subset);
  }
  return subsets;
}

/**
 * Returns `parameterRange` narrowed to `subset`, or undefined if the parameter does not change the subset's
 * splits. `combinesFiles` is true if a split may contain several files.
 */
export async function findSplitParameter(
  plannedJob: PlannedJob,
  subset: InputSubset,
  parameterRange: SplitParameterRange,
  estimateLineCount: (file: InputFile) => number,
  combinesFiles: boolean,
): Promise<SplitParameter | undefined> {
  const { files, paths } = subset;
  const isByteUnit = parameterRange.unit === 'bytes';
  const fileSizes = files
    .map((file) => (isByteUnit ? file.length : estimateLineCount(file)))
    .filter((size) => size > 1);
  const extent = isByteUnit
    ? sumFileLengths(files)
    : Math.min(
        parameterRange.extent,
        fileSizes.reduce((a, b) => a + b, 0),
      );
  const minFileSize = fileSizes.reduce((a, b) => Math.min(a, b), extent);
  const minValueForSplitLimit = Math.ceil(extent / (MAX_EXTRA_SPLITS + 24 * files.length));
  const splittingValue = Math.max(parameterRange.min, minValueForSplitLimit, Math.floor(minFileSize / 2.6));
  const [splitDigest, unsplitDigest] = await plannedJob.computeDigests({
    selections: [splittingValue, parameterRange.max + 1].map((value) => ({
      conf: parameterRange.getConf(value),
      paths,
      planOnly: true,
      includeFileCounts: true,
    })),
  });
  if (!splitDigest.failure && splitDigest.signature === unsplitDigest.signature) return undefined;
  const splittableFiles = files.filter(
    ({ path }) => splitDigest.failure ?? (splitDigest.files?.[path]?.partCount ?? 0) > 1,
  );
  const maxLength =
    combinesFiles || splittableFiles.length === 0 ? extent : findLargestFile(splittableFiles)!.length;
  const maxValue = isByteUnit ? Math.min(parameterRange.max, maxLength - 1) : parameterRange.max;
  return {
    ...parameterRange,
    max: maxValue,
    extent: Math.max(1, extent),
    subset,
    splittingValue,
    splittableFiles,
  };
}
