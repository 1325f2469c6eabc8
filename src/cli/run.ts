import { toFailure } from '../common/errors';
import { BufferedOutput } from '../features/export/output';
import { flattenFailures } from '../features/scan/continue-on-error';
import { scanJob } from '../features/scan/scan-job';
import type { BatchListener } from '../features/scan/split-reader';
import { createRuntime } from '../runtimes/create-runtime';
import type { Redactor } from '../storage/redaction';
import { FailureCollector } from './failure-collector';
import { createFileOperationPrinter } from './job/file-operations';
import { withMapper } from './job/mapper-option';
import { printSplits } from './list-splits';
import type { CliCommand } from './options';
import { checkColumnsSupported, planCommand } from './plan-job';
import type { PlannedCommand } from './planned-command';
import { printRecords } from './print-records';
import { ProgressLine } from './progress';
import type { CliStreams } from './streams';
import { printFinding, printNotice, printReaderOutput, printUnsetKeys } from './terminal';

/**
 * The exit status that a shell reports for SIGPIPE. Status 0 from `count` would imply that the unread input
 * is valid.
 */
const CLOSED_PIPE_STATUS = 141;
export const ERROR_STATUS = 2;
const MAX_SPLITS_WITH_PRETENURING = 100_000;

/**
 * V8 may classify per-split objects as long-lived and allocate them in the old generation, which doubles the
 * run time for a million splits.
 */
function disablePretenuring(): void {
  process.getBuiltinModule('node:v8').setFlagsFromString('--no-allocation-site-pretenuring');
}

/**
 * Runs a command and returns its exit status. Findings are printed even if reading fails, because a finding
 * often explains the failure.
 */
export async function runCommand(
  parsedCommand: CliCommand,
  rawStreams: CliStreams,
  redactor: Redactor,
): Promise<number> {
  const command =
    parsedCommand.subcommand === 'map'
      ? { ...parsedCommand, job: withMapper(parsedCommand.job, parsedCommand.flags.mapper) }
      : parsedCommand;
  const progress = rawStreams.isErrorTerminal ? new ProgressLine(rawStreams) : undefined;
  const streams = progress?.streams ?? rawStreams;
  const output = new BufferedOutput(streams.writeOutput);
  const { runtimeOptions, subcommand, scope, flags } = command;
  if (!command.shouldDetectFormat) checkColumnsSupported(command, command.job);
  const onFileOperations = createFileOperationPrinter(streams, flags.verbose);
  using runtime = await createRuntime(command.job, runtimeOptions, {
    fetchHadoop: flags['fetch-hadoop'],
    onStatus: (text) => printNotice(streams, text),
    onFileOperations,
  });
  const plannedJob = await planCommand(runtime, command, streams);
  const { job, plan } = plannedJob;
  printReaderOutput(streams, plan.output);
  if (plan.splitCount > MAX_SPLITS_WITH_PRETENURING) disablePretenuring();

  const failureCollector = new FailureCollector();
  const reportedAsErrors = new Set<string>();
  const onBatch: BatchListener = (_split, batch) => {
    if (batch.failure)
      for (const { finding, path } of flattenFailures(batch.failure))
        reportedAsErrors.add(`${finding} ${path}`);
    printReaderOutput(streams, batch.output);
  };
  const scan = scanJob(plannedJob, { onBatch, onProgress: progress?.showProgress });
  const plannedCommand: PlannedCommand = {
    // Only a search continues after a read failure. An export must be complete, so a read failure fails the
    // export.
    command: {
      ...command,
      job,
      scope: {
        ...scope,
        onFailure: scope.search && flags.output === undefined ? failureCollector.addFailure : undefined,
      },
    },
    failureCollector,
    scan,
    onProgress: progress?.showProgress,
    streams,
    redactor,
    output,
    isInteractive: streams.isOutputTerminal && !flags.json,
  };
  let totalRecordCount: number | undefined;
  let isReaderStopped = false;
  try {
    if (subcommand === 'audit') return await (await import('./audit')).runAudit(plannedCommand);
    if (subcommand === 'map')
      return (await (await import('./job/map')).runMapCommand(plannedCommand)) ? ERROR_STATUS : 0;
    totalRecordCount =
      subcommand === 'records' ? await printRecords(plannedCommand) : await printSplits(plannedCommand);
    if (flags.verbose) printUnsetKeys(streams, scan.diagnostics.unsetKeys ?? plan.unsetKeys);
    if (failureCollector.hasFailures) return ERROR_STATUS;
    return subcommand === 'count' && totalRecordCount === undefined ? CLOSED_PIPE_STATUS : 0;
  } catch (error) {
    isReaderStopped = toFailure(error).kind === 'stopped';
    throw error;
  } finally {
    progress?.clear();
    await output.flush();

    const hasReadAll =
      totalRecordCount !== undefined &&
      !failureCollector.hasFailures &&
      !output.isClosed &&
      (scope.split ?? scope.limit) === undefined;
    const isUnfilteredCount = hasReadAll && (scope.search ?? scope.skip) === undefined;
    for (const finding of await scan.collectFindings(
      { isFullyRead: hasReadAll, totalRecordCount: isUnfilteredCount ? totalRecordCount : undefined },
      isReaderStopped,
    ))
      if (!finding.places?.every(({ path }) => reportedAsErrors.has(`${finding.id} ${path}`)))
        printFinding(streams, finding, flags);
    failureCollector.printFailures(streams, flags.verbose);
  }
}
