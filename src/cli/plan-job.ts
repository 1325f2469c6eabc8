import type { Job } from '../common/data/job';
import { InputError } from '../common/errors';
import { formatSplitCount } from '../common/formatting/counts';
import { getBaseName } from '../common/formatting/paths';
import { describeLimitingFactors } from '../common/formatting/tuning';
import { INPUT_DIR_RECURSIVE, NUM_MAPS } from '../engine/conf/keys';
import { BUILTIN_FORMATS, isRowFormat } from '../engine/registry/formats';
import {
  applyDetectedFormat,
  type DetectedFormat,
  planJobOrDetectFormat,
} from '../features/detection/detect-format';
import type { PlannedJob, PlanOptions, Runtime } from '../runtimes/contract/runtime';
import { getRuntimeKind } from '../runtimes/create-runtime';
import type { CliCommand } from './options';
import type { CliStreams } from './streams';
import { printFinding, printNotice, toDisplayPath } from './terminal';

/**
 * Throws if `--columns` is set but the job's format does not support column selection. An unused property is
 * only a finding, but a flag with no effect is an error.
 */
export function checkColumnsSupported({ flags }: CliCommand, job: Job): void {
  const { format } = job;
  const isJvm = getRuntimeKind(job) === 'jvm';
  if (flags.columns === undefined || (!isJvm && isRowFormat(format))) return;
  const rowFormats = BUILTIN_FORMATS.filter(
    (builtinFormat) => builtinFormat.api === 'mapreduce' && isRowFormat(builtinFormat.id),
  );
  throw new InputError(
    `${getBaseName(format)}${isJvm ? ' on the JVM' : ''} does not support column selection.`,
    {
      remedy: `Remove --columns. It applies only to the built-in ${rowFormats.map(({ id }) => id).join(', ')}.`,
    },
  );
}

function describeDetectedFormat({ format, sourceFile, conf = {}, files }: DetectedFormat): string {
  const confFlags = Object.entries(conf).map(([key, value]) => ` -D ${key}=${value}`);
  const readClause = files ? 'only the files named "data" are read,' : 'the input is read';
  return `${toDisplayPath(sourceFile!.path)} contains ${sourceFile!.name}, so ${readClause} as with --format ${format}${confFlags.join('')}.`;
}

/** Plans the job of `command`. If no format was specified, first detects the format from the input files. */
async function planWithFormatDetection(
  runtime: Runtime,
  command: CliCommand,
  streams: CliStreams,
  options?: PlanOptions,
): Promise<PlannedJob> {
  for (const finding of command.findings) printFinding(streams, finding);
  if (!command.shouldDetectFormat) return runtime.planJob(command.job, options);
  const planResult = await planJobOrDetectFormat(runtime, command.job, options);
  const job =
    'plannedJob' in planResult ? command.job : applyDetectedFormat(command.job, planResult.detected);
  checkColumnsSupported(command, job);
  if ('plannedJob' in planResult) return planResult.plannedJob;
  printFinding(streams, {
    id: 'format-detected',
    severity: 'note',
    message: describeDetectedFormat(planResult.detected),
  });
  if (planResult.detected.files && job.conf[INPUT_DIR_RECURSIVE]?.trim().toLowerCase() === 'true') {
    const message = `With ${INPUT_DIR_RECURSIVE}, a job whose input is this directory also reads each "index" file as data. Add --format ${job.format} to preview that job.`;
    printFinding(streams, { id: 'index-as-data', severity: 'warning', message });
  }
  return runtime.planJob(job, options);
}

/**
 * Plans the job of `command`. With `--tasks`, first tunes the configuration for `targetSplitCount` splits and
 * prints the changed properties.
 */
export async function planCommand(
  runtime: Runtime,
  command: CliCommand,
  streams: CliStreams,
): Promise<PlannedJob> {
  if (command.targetSplitCount === undefined) return planWithFormatDetection(runtime, command, streams);
  const originalPlannedJob = await planWithFormatDetection(runtime, command, streams, {
    listingId: crypto.randomUUID(),
  });
  const { tuneSplitCount } = await import('../features/tuning/tune-split-count');
  const { plannedJob, tuningResult } = await tuneSplitCount(originalPlannedJob, command.targetSplitCount);
  const { plan } = plannedJob;
  const confChanges = Object.entries(tuningResult.changedProperties).map(([key, value]) =>
    value === null ? `no ${key}` : `-D ${key}=${value}`,
  );
  const limitingFactor = describeLimitingFactors(tuningResult, plan.splitCount);
  printNotice(
    streams,
    `--tasks ${tuningResult.targetSplitCount}: ${formatSplitCount(plan.splitCount)} with ${confChanges.join(' ') || 'the current configuration'}`,
    ...(tuningResult.changedProperties[NUM_MAPS] && plan.api === 'mapred'
      ? [
          `In Spark, pass minPartitions instead, as in sc.textFile(path, ${tuningResult.changedProperties[NUM_MAPS]}).`,
        ]
      : []),
    ...(limitingFactor ? [limitingFactor] : []),
  );
  return plannedJob;
}
