import type { FileSample } from '../../common/data/inspection';
import type { Job } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import type { RecordView } from '../../common/data/records';
import type { InputFile, SplitInfo } from '../../common/data/splits';
import type { TableMetadata } from '../../common/data/table';
import { InputError } from '../../common/errors';
import { type Configuration, createDetachedConfiguration } from '../../engine/conf/configuration';
import { getAppliedCodec } from '../../engine/detection/format-mismatch';
import type { FormatFamily } from '../../engine/formats/family';
import { getScheme } from '../../engine/fs/path';
import {
  type BuiltinFormat,
  findBuiltinFormat,
  getFormatFamily,
  isRowFormat,
} from '../../engine/registry/formats';
import { getPlanner } from '../../engine/registry/planners';
import type { JobReader } from '../../runtimes/contract/runtime';
import { type BatchListener, withReader } from '../scan/split-reader';
import { findEnclosingTable, findTableDirectory, type TableDirectory } from './files/table-directory';

const MAX_SAMPLED_FILES = 4;
const MAX_INSPECTED_LOCAL_FILES = 64;
const MAX_SAMPLED_RECORDS = 200;
const MAX_SAMPLED_CELL_BYTES = 1024;
const MAX_SAMPLED_SPLITS = 10_000;

/** A record and its split index. If `split` is undefined, the record is from split 0. */
export type SampledRecord = RecordView & { split?: number };

/**
 * The data that finding checks use, in addition to the readers' diagnostics. The size of the context does
 * not depend on the input size.
 */
export interface FindingContext {
  job: Job;
  conf: Configuration;
  plan: SplitPlan;
  builtinFormat?: BuiltinFormat;
  family: FormatFamily;
  samples: FileSample[];
  /** The schema and row group metadata of a sample of the files. Empty unless the format reads rows. */
  inspectedFiles: { file: InputFile; table: TableMetadata }[];
  /** Set if the files belong to a table format, whose transaction log determines which files are current. */
  tableDirectory?: TableDirectory;
  /**
   * The job's first records. Unless passed to `createFindingContext()`, the records are read only for custom
   * formats and for container formats that do not return rows.
   */
  records: SampledRecord[];
  /** All splits, if custom code plans them and there are at most `MAX_SAMPLED_SPLITS`. */
  splits?: SplitInfo[];
}

/**
 * Calls `readSample` on up to `maxFiles` evenly spaced files, and returns the results. An `InputError` is
 * ignored, because the error is reported when the file's records are read.
 */
export async function sampleFiles<SampleResult>(
  files: InputFile[],
  maxFiles: number,
  readSample: (file: InputFile) => Promise<SampleResult | undefined>,
): Promise<SampleResult[]> {
  const stride = Math.ceil(files.length / maxFiles);
  const results: SampleResult[] = [];
  for (const file of files.filter((_, index) => index % stride === 0)) {
    try {
      const result = await readSample(file);
      if (result) results.push(result);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }
  return results;
}

function inspectRowFiles(
  plannedJob: JobReader,
  files: InputFile[],
): Promise<FindingContext['inspectedFiles']> {
  const maxFiles = files.some(({ path }) => getScheme(path)) ? MAX_SAMPLED_FILES : MAX_INSPECTED_LOCAL_FILES;
  return sampleFiles(files, maxFiles, async (file) => {
    const { table } = await plannedJob.inputFiles.inspectFile(file);
    return table && { file, table };
  });
}

/**
 * Samples the job's input for the finding checks. Pass `records` if the job's first records have already been
 * read.
 */
export async function createFindingContext(
  plannedJob: JobReader,
  records?: SampledRecord[],
  listener?: BatchListener,
): Promise<FindingContext> {
  const { job, plan } = plannedJob;
  const conf = createDetachedConfiguration(job.conf);
  const builtinFormat = findBuiltinFormat(job.format);
  const files = plan.files.filter(({ length }) => length > 0);
  const samples = await sampleFiles(files, MAX_SAMPLED_FILES, (file) =>
    plannedJob.inputFiles.sampleFile(file),
  );
  const hasRows = isRowFormat(job.format);
  const inspectedFiles = hasRows ? await inspectRowFiles(plannedJob, files) : [];
  const needsRecords =
    (!builtinFormat || builtinFormat.registration.fileFormat.isContainer) && !hasRows && plan.splitCount > 0;
  return {
    job,
    conf,
    plan,
    builtinFormat,
    family: getFormatFamily(job.format),
    samples,
    inspectedFiles,
    tableDirectory:
      findTableDirectory(plan) ??
      (hasRows ? await findEnclosingTable(job, files, plannedJob.inputFiles.readBytes) : undefined),
    records:
      records ??
      (needsRecords
        ? await withReader(plannedJob, 0, listener, (reader) =>
            reader.readViews(MAX_SAMPLED_RECORDS, MAX_SAMPLED_CELL_BYTES),
          )
        : []),
    splits:
      getPlanner(plan).runsUserCode && plan.splitCount <= MAX_SAMPLED_SPLITS
        ? await plannedJob.getSplits(0, plan.splitCount)
        : undefined,
  };
}

/** Returns the sample as a Latin-1 string, without a last line that may be truncated. */
export function getSampleText({ content, isComplete }: FileSample): string {
  const lastBreak = Math.max(content.lastIndexOf(10), content.lastIndexOf(13));
  return content.toString('latin1', 0, isComplete || lastBreak < 0 ? content.length : lastBreak + 1);
}

export function getSampleLines(sample: FileSample): string[] {
  return getSampleText(sample)
    .split(/\r\n|\r|\n/)
    .filter(Boolean);
}

/**
 * Returns the file location of `offset` in the sample's content. The offset is omitted if the content was
 * decompressed, since `offset` then differs from the file offset.
 */
export function getSampleLocation(
  { file, format }: FileSample,
  offset: number,
): { path: string; offset?: number } {
  return { path: file.path, offset: getAppliedCodec(format, file.path) ? undefined : offset };
}

/**
 * Returns the results of `runCheck`, or an empty list if it throws an `InputError` for an invalid property
 * value. The job itself reports that error if it reads the property.
 */
export function ignoreInvalidProperty<Result>(runCheck: () => Iterable<Result>): Result[] {
  try {
    return [...runCheck()];
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}
