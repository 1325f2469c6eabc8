// Converts a driver's submission to a `Job`.
import type { HadoopApi, Conf, Job } from '../../../common/data/job';
import type { SourceLocation } from '../../../common/failure';
import { INPUT_DIR, MAPRED_MAPPER_CLASS, USE_NEW_API } from '../../../engine/conf/keys';
import { qualifyPattern } from '../../../engine/fs/input-paths';
import {
  MULTIPLE_INPUTS_FORMATS_KEY,
  resolveConfiguredFormatId,
  getConfiguredFormat,
} from '../../../engine/registry/configured-format';

const MAPPER_CLASS_KEYS: Record<HadoopApi, string> = {
  mapreduce: 'mapreduce.job.map.class',
  mapred: MAPRED_MAPPER_CLASS,
};
export const IDENTITY_MAPPER: Record<HadoopApi, string> = {
  mapreduce: 'org.apache.hadoop.mapreduce.Mapper',
  mapred: 'org.apache.hadoop.mapred.lib.IdentityMapper',
};
const DELEGATING_INPUT_FORMAT: Record<HadoopApi, string> = {
  mapreduce: 'org.apache.hadoop.mapreduce.lib.input.DelegatingInputFormat',
  mapred: 'org.apache.hadoop.mapred.lib.DelegatingInputFormat',
};
/** Properties that only describe how the driver was launched. */
const CLIENT_ONLY_KEYS = ['mapreduce.client.genericoptionsparser.used', 'mapreduce.job.working.dir'];

/** The submission that SubmittedJob.java sends. */
export interface SubmittedJob {
  conf: Conf;
  paths: string[];
  /** Whether the driver has changed, in the write sandbox, anything that the input paths may match. */
  isInputChanged: boolean;
  jobName?: string;
  /**
   * Why Hadoop would reject the job: the path of an existing output directory, or the OutputFormat's error
   * message.
   */
  rejection?: { existingOutputPath?: string; validationError?: string };
  /** The stack frames of the user's code at the submission, innermost first. */
  frames: SourceLocation[];
  /** Whether the job was submitted by JobControl. */
  usesJobControl: boolean;
}

export function createSubmittedJob(
  submittedJob: SubmittedJob,
  project: string | undefined,
  overrides: Conf = {},
): Job {
  // Hadoop always sets `USE_NEW_API` on submission, though possibly to its default value.
  const mergedConf: Conf = { [USE_NEW_API]: 'false', ...submittedJob.conf, ...overrides };
  const { api } = getConfiguredFormat(mergedConf)!;
  const usesMultipleInputs =
    Object.values(mergedConf).includes(DELEGATING_INPUT_FORMAT[api]) &&
    MULTIPLE_INPUTS_FORMATS_KEY in mergedConf;
  const mapper = mergedConf[MAPPER_CLASS_KEYS[api]] as string | undefined;
  const excludedKeys = [INPUT_DIR, MAPPER_CLASS_KEYS[api], ...CLIENT_ONLY_KEYS];
  return {
    paths: usesMultipleInputs ? [] : submittedJob.paths,
    format:
      (usesMultipleInputs ? undefined : resolveConfiguredFormatId(mergedConf)) ??
      DELEGATING_INPUT_FORMAT[api],
    // Tasks receive their configuration through job.xml, which drops properties with empty values.
    conf: Object.fromEntries(
      Object.entries(mergedConf).filter(([key, value]) => !excludedKeys.includes(key) && value !== ''),
    ),
    ...(mapper !== undefined && mapper !== IDENTITY_MAPPER[api] && { mapper }),
    ...(project !== undefined && { project }),
    ...(submittedJob.isInputChanged && { jvm: true }),
  };
}

/** Returns the job's input paths, or the paths configured through MultipleInputs if `paths` is empty. */
export function getAllInputPaths({ paths, conf }: Job): string[] {
  if (paths.length > 0 || !(MULTIPLE_INPUTS_FORMATS_KEY in conf)) return paths;
  return conf[MULTIPLE_INPUTS_FORMATS_KEY].split(',').map((entry) =>
    qualifyPattern(entry.split(';')[0], '/'),
  );
}
