import { isMainThread } from 'node:worker_threads';
import { version } from '../../package.json';
import { toFailure } from '../common/errors';
import { findEmbeddedSecrets } from '../common/secrets';
import { BufferedOutput } from '../features/export/output';
import { cleanUpOnSignals } from '../platform/cleanup';
import { getRuntimeKind } from '../runtimes/create-runtime';
import { Redactor } from '../storage/redaction';
import { HELP_TEXT } from './help';
import { formatBuiltinFormatList } from './list-formats';
import { type CliCommand, createUsageError, type ParsedArguments, parseFlags, toCommand } from './options';
import { ERROR_STATUS, runCommand } from './run';
import { createProcessStreams, type CliStreams, withRedaction } from './streams';
import { printFailure } from './terminal';
import { runInThread, serveCommand } from './thread';

function reportError(streams: CliStreams, error: unknown, verbose?: boolean): number {
  printFailure(streams, { trace: (error as Error | undefined)?.stack, ...toFailure(error) }, verbose);
  return ERROR_STATUS;
}

function runWithRedaction(command: CliCommand, rawStreams: CliStreams): Promise<number> {
  const redactor = new Redactor(command.job.conf, command.runtimeOptions);
  const streams = withRedaction(rawStreams, redactor);
  return runCommand(command, streams, redactor).catch((error: unknown) =>
    reportError(streams, error, command.flags.verbose),
  );
}

/**
 * Runs `command` so that a signal stops the command immediately and removes its temporary files and child
 * processes.
 */
function runInterruptibly(command: CliCommand, streams: CliStreams): Promise<number> {
  const { subcommand, job, flags } = command;
  const startsProcess = getRuntimeKind(job) !== 'engine';
  // With a reader process, this thread is idle and can handle signals, unless --regex matching blocks the
  // thread.
  if (subcommand === 'audit' || flags.output !== undefined || (startsProcess && flags.regex))
    return runInThread(command, streams);
  if (startsProcess) cleanUpOnSignals();
  return runWithRedaction(command, streams);
}

async function createCommand(
  { flags, positionals, driverArgs }: ParsedArguments,
  streams: CliStreams,
  redactor: Redactor,
): Promise<CliCommand> {
  let command = await toCommand(flags, positionals, redactor);
  if (flags.driver !== undefined) {
    const { withDriverJob } = await import('./job/driver');
    command = await withDriverJob(command, flags.driver, driverArgs, streams, redactor);
  }
  if (flags.task === undefined) return command;
  return (await import('./task')).withLoggedTask(command, flags.task, positionals.slice(1));
}

/** Returns the output of a command that reads no input, or undefined for any other command. */
function getStaticOutput({ flags, positionals }: ParsedArguments): string | undefined {
  if (flags.help) return HELP_TEXT;
  if (flags.version) return `${version}\n`;
  if (positionals[0] !== 'formats') return undefined;
  if (positionals.length > 1 || Object.keys(flags).length > 0)
    throw createUsageError('The formats command takes no paths or options.');
  return formatBuiltinFormatList();
}

async function main(args: string[]): Promise<number> {
  const redactor = new Redactor();
  // Register secrets early: a misplaced key=value argument would be quoted in an error as a path or a file
  // name.
  redactor.addSecrets(args.flatMap((argument) => findEmbeddedSecrets(argument)));
  const streams = withRedaction(createProcessStreams(), redactor);
  // Node exits with status 1 on an uncaught exception, but status 1 is reserved for an inconsistent audit.
  process.on('uncaughtException', (error) => process.exit(reportError(streams, error)));
  let verbose: boolean | undefined;
  try {
    const parsedArguments = parseFlags(args);
    const { flags } = parsedArguments;
    verbose = flags.driver !== undefined && flags.verbose;
    const staticOutput = getStaticOutput(parsedArguments);
    if (staticOutput === undefined)
      return await runInterruptibly(await createCommand(parsedArguments, streams, redactor), streams);
    const output = new BufferedOutput(streams.writeOutput);
    await output.write(staticOutput);
    await output.flush();
    return 0;
  } catch (error) {
    return reportError(streams, error, verbose);
  }
}

if (isMainThread) {
  void main(process.argv.slice(2)).then((status) => {
    process.exitCode = status;
  });
} else {
  void serveCommand(runWithRedaction);
}
