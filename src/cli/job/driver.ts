// Implements the `--driver` option.
import path from 'node:path';
import { getConfiguredFormat, withoutFormatKeys } from '../../engine/registry/configured-format';
import { createTemporaryDirectory, withCleanUpOnSignals } from '../../platform/cleanup';
import { getRuntimeKind } from '../../runtimes/create-runtime';
import { findRemotePaths, runDriver } from '../../runtimes/jvm/driver';
import { getAllInputPaths, IDENTITY_MAPPER } from '../../runtimes/jvm/driver/submitted-job';
import { readEnvironmentCredentials } from '../../storage/providers/webhdfs/credentials';
import type { Redactor } from '../../storage/redaction';
import type { CliCommand } from '../options';
import type { CliStreams } from '../streams';
import { printNotice, printReaderOutput } from '../terminal';
import { createFileOperationPrinter } from './file-operations';

/**
 * Runs the driver `program` with `args`, and returns a copy of `command` for the job that the driver submits.
 */
export async function withDriverJob(
  command: CliCommand,
  program: string,
  args: string[],
  streams: CliStreams,
  redactor: Redactor,
): Promise<CliCommand> {
  const { subcommand, flags, job: commandJob, flagConf } = command;
  const driver = {
    program: program.endsWith('.java') ? path.resolve(program) : program.trim(),
    args,
    overrides: flagConf,
  };
  const sandbox = createTemporaryDirectory();
  const submission = await withCleanUpOnSignals(() =>
    runDriver(
      driver,
      commandJob.conf,
      {
        ...command.runtimeOptions,
        webhdfs: readEnvironmentCredentials(findRemotePaths(driver, commandJob.conf)),
      },
      {
        fetchHadoop: flags['fetch-hadoop'],
        onStatus: (text) => printNotice(streams, text),
        onFileOperations: createFileOperationPrinter(streams, flags.verbose),
      },
      sandbox.path,
    ),
  );
  const { mapper, ...submittedJob } = submission.job;
  redactor.addJobSecrets(submittedJob.conf);
  printReaderOutput(streams, submission.output);
  const paths = getAllInputPaths(submittedJob);
  const job = {
    ...commandJob,
    ...submittedJob,
    ...(flags.format !== undefined && {
      format: commandJob.format,
      paths,
      conf: withoutFormatKeys(submittedJob.conf),
    }),
    // Only `map` keeps the Mapper: without a Mapper, a built-in format runs on the built-in engine.
    mapper:
      subcommand === 'map'
        ? (mapper ?? IDENTITY_MAPPER[getConfiguredFormat(submittedJob.conf)!.api])
        : undefined,
  };
  // The built-in engine reads without yielding to the event loop, so a signal handler could not remove the
  // sandbox after this point.
  const driverLayer =
    getRuntimeKind(job) === 'jvm' || submission.layer?.isInputChanged ? submission.layer : undefined;
  if (!driverLayer) sandbox.remove();
  return {
    ...command,
    job,
    shouldDetectFormat: false,
    runtimeOptions: { ...command.runtimeOptions, webhdfs: readEnvironmentCredentials(paths), driverLayer },
    findings: [...command.findings, ...submission.findings],
  };
}
