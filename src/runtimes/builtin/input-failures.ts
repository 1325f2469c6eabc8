// Diagnoses a job's failures from the input's file names and first bytes, read through the built-in engine's
// file systems.
import { t } from '@vscode/l10n';
import type { Finding } from '../../common/data/findings';
import type { Job } from '../../common/data/job';
import { InputError, toError, toFailure } from '../../common/errors';
import type { Failure } from '../../common/failure';
import { findCommonDirectory, getBaseName, toRelativePath } from '../../common/formatting/paths';
import { formatCount } from '../../common/formatting/sizes';
import type { Configuration } from '../../engine/conf/configuration';
import { SEQUENCE_FILE_FORMAT } from '../../engine/formats/sequence/file-format';
import type { FileStatus } from '../../engine/fs/file-system';
import { Path } from '../../engine/fs/path';
import { SIGNATURE_SAMPLE_BYTES } from '../../engine/io/signatures';
import { JobContext } from '../../engine/mapreduce/context';
import { GlobEscapeChecker, type GlobEscapeIssue } from '../../engine/mapreduce/glob-escapes';
import { listInputStatuses } from '../../engine/mapreduce/listing';
import { createNotAFileError } from '../../engine/planners/common';
import { isSubdirectoryFailure } from '../../engine/planners/planner';
import { findBuiltinFormat } from '../../engine/registry/formats';
import { getSampleLength, createSample } from '../contract/file-inspection';
import type { JobEnvironment } from './files/environment';
import { canBeCausedByInput, diagnoseFailureFromSample, replaceMessage } from './format-mismatch';

const MAX_LISTED_NAMES = 3;

/**
 * Returns undefined if `diagnose` throws an InputError, so that an error during diagnosis does not replace
 * the original failure.
 */
function tryRunDiagnosis<T>(diagnose: () => T): T | undefined {
  try {
    return diagnose();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

function tryGetStatus(path: string, conf: Configuration): FileStatus | undefined {
  return new Path(path).getFileSystem(conf).getFileStatus(new Path(path));
}

function findGlobEscapeIssues({ paths }: Job, conf: Configuration, isThorough: boolean): GlobEscapeIssue[] {
  const checker = new GlobEscapeChecker((pattern) => new Path(pattern).getFileSystem(conf), isThorough);
  return tryRunDiagnosis(() => [...checker.findIssues(paths)]) ?? [];
}

function describeGlobMismatch({ literalMatches, hadoopMatches }: GlobEscapeIssue): string {
  const [expectedPaths, root] = [
    new Set(literalMatches),
    findCommonDirectory([...literalMatches, ...hadoopMatches]),
  ];
  const unexpectedNames = hadoopMatches
    .filter((path) => !expectedPaths.has(path))
    .map((path) => toRelativePath(path, root));
  if (unexpectedNames.length === 0) return t('The job does not read all the files that this path specifies.');
  const overflowSuffix =
    unexpectedNames.length > MAX_LISTED_NAMES ? `, … (${formatCount(unexpectedNames.length)})` : '';
  const names = unexpectedNames.slice(0, MAX_LISTED_NAMES).join(', ') + overflowSuffix;
  return unexpectedNames.length < hadoopMatches.length
    ? t('The job also reads {0}.', names)
    : t('The job reads {0} instead.', names);
}

/**
 * Returns a finding for each input path of a planned job that Hadoop parses differently from the literal file
 * name.
 */
export function getPathFindings(environment: JobEnvironment): Finding[] {
  return findGlobEscapeIssues(environment.job, environment.createConfiguration(), false).map(
    (escapeIssue) => ({
      id: 'path-misread',
      severity: 'warning',
      message: `${escapeIssue.cause} ${describeGlobMismatch(escapeIssue)} ${escapeIssue.remedy}`,
      path: escapeIssue.literalMatches[0],
    }),
  );
}

function diagnoseFormatMismatch(failure: Failure, environment: JobEnvironment): Failure | undefined {
  const { job } = environment;
  const { path } = failure;
  const status = path === undefined ? undefined : tryGetStatus(path, environment.createConfiguration());
  if (path === undefined || !status || status.isDirectory()) return undefined;
  const file = { path, length: status.getLen(), blockSize: status.getBlockSize() };
  return diagnoseFailureFromSample(
    failure,
    createSample(file, job, environment.readBytes(path, 0, getSampleLength(path, job))),
  );
}

/**
 * Returns a built-in reader's `failure`, with a format mismatch as its cause if the file is in another
 * format.
 */
export function diagnoseReadFailure(failure: Failure, environment: JobEnvironment): Failure {
  return (
    (canBeCausedByInput(failure) && tryRunDiagnosis(() => diagnoseFormatMismatch(failure, environment))) ||
    failure
  );
}

function isMapFile(environment: JobEnvironment, directory: string): boolean {
  const containsSequenceFile = (name: string): boolean =>
    SEQUENCE_FILE_FORMAT.detectFormat!(
      environment.readBytes(`${directory}/${name}`, 0, SIGNATURE_SAMPLE_BYTES),
    ) !== undefined;
  return tryRunDiagnosis(() => ['data', 'index'].every(containsSequenceFile)) ?? false;
}

/**
 * Explains a failure caused by a subdirectory, which Hadoop's exception may not name. For a MapFile,
 * recursive listing is no remedy: it would read the MapFile's binary content as lines.
 */
function diagnoseSubdirectory(failure: Failure, environment: JobEnvironment): Failure | undefined {
  if (!isSubdirectoryFailure(failure)) return undefined;
  const directory = listInputStatuses(new JobContext(environment.createConfiguration()), undefined).find(
    (entry) => entry.isDirectory(),
  );
  if (!directory) return undefined;
  const path = directory.getPath().toString();
  if (!isMapFile(environment, path)) {
    const { message, remedy, fix } = toFailure(createNotAFileError(directory));
    return failure.fix ? undefined : replaceMessage(failure, { message, remedy, fix, path });
  }
  return replaceMessage(failure, {
    message: t(
      'The subdirectory {0} is a MapFile, which {1} cannot read.',
      getBaseName(path),
      environment.job.format,
    ),
    remedy: t(
      'Use SequenceFileInputFormat without recursive listing: it reads each subdirectory as a MapFile.',
    ),
    path,
    finding: 'format-mismatch',
  });
}

/**
 * Returns a planning `failure`, with a more specific cause if there is one: an unescaped character in an
 * input path, a subdirectory or a format mismatch.
 */
export function diagnosePlanFailure(failure: Failure, environment: JobEnvironment): Failure {
  if (!canBeCausedByInput(failure) || failure.kind === 'compile' || failure.kind === 'stopped')
    return failure;
  const { job } = environment;
  const escapeIssue = findGlobEscapeIssues(job, environment.createConfiguration(), true).find(
    ({ failsJob }) => failsJob,
  );
  if (escapeIssue) {
    const { cause: message, remedy, literalMatches } = escapeIssue;
    return replaceMessage(failure, { message, remedy, path: literalMatches[0], finding: 'path-misread' });
  }
  if (!findBuiltinFormat(job.format)) return failure;
  return (
    tryRunDiagnosis(() => diagnoseSubdirectory(failure, environment)) ??
    diagnoseReadFailure(failure, environment)
  );
}

/** Runs `action`, and applies `diagnosePlanFailure` to an InputError that it throws. */
export function runWithPlanDiagnosis<Result>(environment: JobEnvironment, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const failure = toFailure(error);
    const explainedFailure = diagnosePlanFailure(failure, environment);
    throw explainedFailure === failure ? error : toError(explainedFailure);
  }
}
