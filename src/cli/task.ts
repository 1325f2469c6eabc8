// Implements the `--task` option.
import fs from 'node:fs';
import type { Finding } from '../common/data/findings';
import { InputError } from '../common/errors';
import { formatSplitParts, getTaskFiles, parseLoggedTasks } from '../common/parsing/task-log-line';
import { qualifyPattern, toExactPattern } from '../engine/fs/input-paths';
import { getScheme } from '../engine/fs/path';
import { DEFAULT_FORMAT } from '../features/detection/detect-format';
import { resolveTask } from '../features/task-log/resolve-task';
import { resolveInputPatterns, toLiteralPattern } from '../platform/paths';
import { readEnvironmentCredentials } from '../storage/providers/webhdfs/credentials';
import type { CliCommand } from './options';
import { WORKING_DIRECTORY } from './terminal';

/**
 * Returns the input patterns for `pathArgument`. An existing file is matched literally, even if its name has
 * commas or brackets; any other value is parsed as a Hadoop path list.
 */
function getLocalCopyPatterns(pathArgument: string): string[] {
  return fs.existsSync(pathArgument)
    ? [qualifyPattern(toLiteralPattern(pathArgument), WORKING_DIRECTORY)]
    : resolveInputPatterns([pathArgument]);
}

function addLocalCopyHint(error: unknown, path: string): unknown {
  if (!(error instanceof InputError) || error.details.key || error.details.offset !== undefined) return error;
  const { hadoop: _hadoopException, remedy, ...details } = error.details;
  const advice = 'Pass a local copy of the file as PATH.';
  return new InputError(`The logged task's file cannot be read from this machine.\n${error.message}`, {
    path,
    ...details,
    remedy: remedy && getScheme(path) ? `${advice} Or: ${remedy}` : advice,
  });
}

/**
 * Returns a copy of `command` that reads only the split in the log text `line`. `localCopyPaths` replace the
 * logged files.
 */
export async function withLoggedTask(
  command: CliCommand,
  line: string,
  localCopyPaths: string[],
): Promise<CliCommand> {
  const tasks = parseLoggedTasks(line);
  const loggedTask = tasks.at(-1);
  if (!loggedTask)
    throw new InputError('The value of --task contains no file split.', {
      remedy:
        'Pass, in quotes, the task log line that contains "Processing split:", "Input split:" or "Reading File path:", or pass PATH:START+LENGTH.',
    });
  const files = getTaskFiles(loggedTask);
  const paths =
    localCopyPaths.length > 0
      ? localCopyPaths.flatMap(getLocalCopyPatterns)
      : files.map((file) => qualifyPattern(toExactPattern(file), WORKING_DIRECTORY));
  const runtimeOptions = { ...command.runtimeOptions, webhdfs: readEnvironmentCredentials(paths) };
  const { job, findings } = await resolveTask(
    { job: { ...command.job, paths }, runtimeOptions, loggedTask, detect: command.shouldDetectFormat },
    { fetchHadoop: command.flags['fetch-hadoop'], onStatus: (text) => process.stderr.write(`${text}\n`) },
  ).catch((error: unknown) => {
    throw localCopyPaths.length > 0 ? error : addLocalCopyHint(error, files[0]);
  });
  const notes: Finding[] = [];
  if (tasks.length > 1) {
    const message = `The value of --task contains ${tasks.length} splits. Only the last is read: ${formatSplitParts(loggedTask.parts)}`;
    notes.push({ id: 'several-tasks', severity: 'note', message });
  }
  if (command.shouldDetectFormat && job.format !== DEFAULT_FORMAT) {
    const message = `The format was detected from the log line and the file, so the task is read as with --format ${job.format}.`;
    notes.push({ id: 'format-detected', severity: 'note', message });
  }
  return {
    ...command,
    job,
    runtimeOptions,
    shouldDetectFormat: false,
    findings: [...command.findings, ...notes, ...findings],
  };
}
