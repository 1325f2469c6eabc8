// Plans the same input with MapReduce, `textFile`, a Combine format and a DataFrame, for comparison.
import type { Conf, Job } from '../../common/data/job';
import { sumFileLengths } from '../../common/data/splits';
import type { AlternativePlanSummary } from '../../common/data/tuning';
import { toFailure } from '../../common/errors';
import { BUILTIN_FORMATS, type BuiltinFormat, findBuiltinFormat } from '../../engine/registry/formats';
import { getPlanner } from '../../engine/registry/planners';
import type { PlannedJob } from '../../runtimes/contract/runtime';
import { DEFAULT_FORMAT } from '../detection/detect-format';
import { getSizeDistribution, sampleIndexes, sampleSplitParts } from './distribution';

const MAX_SAMPLED_SPLITS = 48;
const MAX_LISTED_SKIPPED_FILES = 20;

/**
 * Returns one format per family: `format` if it belongs to that family, otherwise the first format that reads
 * the same file type. `preferredFormats` take precedence over the other built-in formats.
 */
export function selectFormatPerFamily(
  format: string,
  preferredFormats: string[] = [],
): [name: string, format: string | undefined][] {
  const jobFormat = findBuiltinFormat(format) ?? findBuiltinFormat(DEFAULT_FORMAT)!;
  const { fileFormat } = jobFormat.registration;
  const candidates = [...preferredFormats.flatMap((id) => findBuiltinFormat(id) ?? []), ...BUILTIN_FORMATS];
  const compatibleFormats = [
    jobFormat,
    ...candidates.filter(({ registration }) => registration.fileFormat === fileFormat),
  ];
  const findFormatId = (isMatch: (candidate: BuiltinFormat) => boolean): string | undefined =>
    compatibleFormats.find(isMatch)?.id;
  const findNonCombiningFormatId = (api: string): string | undefined =>
    findFormatId((candidate) => candidate.api === api && !candidate.registration.planner.packsFiles);
  const mapredFormatId = findNonCombiningFormatId('mapred');
  return [
    ['MapReduce', findNonCombiningFormatId('mapreduce')],
    [mapredFormatId?.endsWith(`.${DEFAULT_FORMAT}`) ? 'textFile' : 'hadoopFile', mapredFormatId],
    [
      'Combine',
      findFormatId(({ registration, family }) => registration.planner.packsFiles && family.name === 'hadoop'),
    ],
    ['DataFrame', findFormatId(({ family }) => family.name === 'spark')],
  ];
}

async function describeAlternative(
  plannedJobPromise: Promise<PlannedJob>,
  name: string,
): Promise<AlternativePlanSummary> {
  using plannedJob = await plannedJobPromise;
  const { job, plan } = plannedJob;
  const splits = await sampleSplitParts(plannedJob);
  return {
    name,
    format: job.format,
    splitCount: plan.splitCount,
    bytes: getSizeDistribution(splits),
    sampledSplitLengths: sampleIndexes(splits.length, MAX_SAMPLED_SPLITS).map((index) =>
      sumFileLengths(splits[index]),
    ),
    formula: getPlanner(plan).explainPlan(plan, job.conf).formula,
    skippedFiles: plan.skippedFiles.slice(0, MAX_LISTED_SKIPPED_FILES),
    skippedCount: plan.skippedFiles.length,
  };
}

/**
 * Plans `job` with one format per family. Each format uses its entry in `confByFormat`, or otherwise
 * `job.conf`. The formats in `confByFormat` are preferred.
 */
export async function planAlternatives(
  job: Job,
  planJob: (job: Job) => Promise<PlannedJob>,
  confByFormat: Record<string, Conf> = {},
): Promise<AlternativePlanSummary[]> {
  const alternatives: AlternativePlanSummary[] = [];
  for (const [name, format] of selectFormatPerFamily(job.format, Object.keys(confByFormat))) {
    const alternativeJob = {
      ...job,
      format: format ?? '',
      conf: confByFormat[format ?? ''] ?? job.conf,
      jvm: false,
    };
    try {
      alternatives.push(
        format
          ? await describeAlternative(planJob(alternativeJob), name)
          : { name, format: '', isUnsupported: true },
      );
    } catch (error) {
      alternatives.push({ name, format: alternativeJob.format, failure: toFailure(error) });
    }
  }
  return alternatives;
}
