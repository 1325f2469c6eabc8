// Implements the `map` command.
import { ALL_RECORDS } from '../../common/data/batch';
import { sumFileLengths } from '../../common/data/splits';
import { toError } from '../../common/errors';
import type { Failure } from '../../common/failure';
import { replaceInvisibleCharacters } from '../../common/formatting/escapes';
import { formatCount } from '../../common/formatting/sizes';
import type { HadoopCounter, MapBatch } from '../../common/mapreduce/map-task';
import { toJson } from '../../features/export/encoders/json-lines';
import { runMapTasks } from '../../features/mapreduce/run-map-tasks';
import { isFatalFailure } from '../../features/scan/continue-on-error';
import { getSplitRange } from '../../features/scan/read-records';
import type { PlannedCommand } from '../planned-command';
import {
  formatFailureLines,
  printNotice,
  printReaderOutput,
  toDisplayPath,
  splitOutputLines,
} from '../terminal';
import { createPairFormatter } from './pairs';

interface MapCommandTotals {
  counters: HadoopCounter[];
}

/** Formats `counters` by group, with the indentation of a Hadoop job log. */
function formatCounters(counters: HadoopCounter[]): string[] {
  return [...Map.groupBy(counters, ({ group }) => group)].flatMap(([group, groupCounters]) => [
    `  ${group}`,
    ...groupCounters.map(({ name, value }) => `    ${name}=${value}`),
  ]);
}

/**
 * Yields the batches of each map task that `command.scope` selects, and updates `totals` and the progress
 * line.
 */
async function* readBatches(
  plannedCommand: PlannedCommand,
  totals: MapCommandTotals,
): AsyncGenerator<[split: number, MapBatch]> {
  const {
    scan: { plannedJob },
    command,
    streams,
  } = plannedCommand;
  const { plan } = plannedJob;
  const continuesOnError = command.flags.failures;
  const [firstSplit, endSplit] = getSplitRange(plan, command.scope.split);
  const totalBytes = sumFileLengths(plan.task ?? plan.files);
  const taskBatches = runMapTasks(plannedJob, [firstSplit, endSplit], continuesOnError ? 'skip' : 'text', {
    continuesOnError,
  });
  for await (const { split, batch, counters, bytesRead } of taskBatches) {
    printReaderOutput(streams, batch.output);
    totals.counters = counters;
    if (endSplit - firstSplit === plan.splitCount) plannedCommand.onProgress?.({ bytesRead, totalBytes });
    yield [split, batch];
  }
}

function formatMapFailure({ command, redactor }: PlannedCommand, failure: Failure): string {
  if (!command.flags.json) {
    const lines = formatFailureLines({
      ...failure,
      remedy: failure.kind === 'stopped' ? failure.remedy : undefined,
    });
    // `trace` is set only with --verbose.
    if (failure.trace) lines.push(...splitOutputLines(failure.trace));
    return redactor.redactText(lines.map((line) => `${replaceInvisibleCharacters(line)}\n`).join(''));
  }
  const { split, record, path, offset, input, inMapper = 'reader', message, frames } = failure;
  const frame = frames?.at(0);
  const source = frame && `${toDisplayPath(frame.path)}:${frame.line}`;
  const failureJson = {
    split,
    record,
    path: path && toDisplayPath(path),
    offset,
    input,
    in: inMapper,
    error: message,
    source,
  };
  return `${redactor.redactText(toJson(failureJson))}\n`;
}

/** Prints the emitted pairs, up to `--limit`. Returns whether every map task ran to completion. */
async function printPairs(plannedCommand: PlannedCommand, totals: MapCommandTotals): Promise<boolean> {
  const formatPairs = createPairFormatter(plannedCommand);
  let remainingPairCount = plannedCommand.command.scope.limit ?? ALL_RECORDS;
  for await (const [split, { pairs, recordIndexes, failure }] of readBatches(plannedCommand, totals)) {
    if (pairs && recordIndexes) {
      const count = Math.min(remainingPairCount, pairs.count);
      if (count > 0)
        for (const chunk of formatPairs(split, pairs, recordIndexes, count))
          await plannedCommand.output.write(chunk);
      remainingPairCount -= count;
    }
    if (remainingPairCount === 0 || plannedCommand.output.isClosed) return false;
    if (failure) throw toError(failure);
  }
  return true;
}

async function printFailures(
  plannedCommand: PlannedCommand,
  totals: MapCommandTotals,
  failureCounter: { count: number },
): Promise<boolean> {
  const { limit = ALL_RECORDS } = plannedCommand.command.scope;
  let isComplete = true;
  for await (const [, { failures = [], failure }] of readBatches(plannedCommand, totals)) {
    isComplete &&= !failure;
    for (const currentFailure of [...failures, ...(failure ? [failure] : [])].slice(
      0,
      limit - failureCounter.count,
    )) {
      await plannedCommand.output.write(formatMapFailure(plannedCommand, currentFailure));
      failureCounter.count++;
    }
    if (
      failureCounter.count >= limit ||
      plannedCommand.output.isClosed ||
      (failure && isFatalFailure(failure))
    )
      return false;
  }
  return isComplete;
}

/**
 * Runs the `map` command, and returns whether `--failures` listed any failure. Without `--failures`, the
 * first failure is thrown.
 */
export async function runMapCommand(plannedCommand: PlannedCommand): Promise<boolean> {
  const totals: MapCommandTotals = { counters: [] };
  const failureCounter = { count: 0 };
  const { failures } = plannedCommand.command.flags;
  const isComplete = await (failures
    ? printFailures(plannedCommand, totals, failureCounter)
    : printPairs(plannedCommand, totals));
  await plannedCommand.output.flush();
  const lines = formatCounters(totals.counters);
  if (lines.length > 0 && !plannedCommand.output.isClosed)
    printNotice(
      plannedCommand.streams,
      isComplete ? 'Counters:' : 'Counters (incomplete, because the tasks stopped early):',
      ...lines,
    );
  if (failures)
    printNotice(
      plannedCommand.streams,
      `Failures: ${formatCount(failureCounter.count)}${isComplete ? '' : ', and not every record was processed'}`,
    );
  return failureCounter.count > 0;
}
