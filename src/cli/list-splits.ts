import type { SplitRow } from '../common/data/preview';
import { type SplitInfo, sumFileLengths } from '../common/data/splits';
import type { Failure } from '../common/failure';
import { replaceInvisibleCharacters } from '../common/formatting/escapes';
import { formatCount } from '../common/formatting/sizes';
import { describeSkew } from '../common/formatting/tuning';
import { getPlanner } from '../engine/registry/planners';
import { toJson } from '../features/export/encoders/json-lines';
import { flattenFailures, isFatalFailure } from '../features/scan/continue-on-error';
import { getSplitRange } from '../features/scan/read-records';
import { DistributionAccumulator } from '../features/tuning/distribution';
import type { PlannedCommand } from './planned-command';
import { toDisplayPath } from './terminal';

const SPLIT_BATCH_SIZE = 1024;

/**
 * A split in the output of `splits` or `count`. If `failures` is set, `recordCount` counts only the readable
 * records.
 */
type SplitOutputRow = SplitRow & { failures?: Failure[] };

function getErrorFields(failures: Failure[]): object {
  const errors = failures.map(({ path, offset, message }) => ({
    path: path && toDisplayPath(path),
    offset,
    message,
  }));
  return { error: failures[0].message, errors };
}

function formatJsonLine({
  index,
  parts,
  hosts,
  inMemoryHosts,
  recordCount,
  failures,
}: SplitOutputRow): string {
  return `${toJson({ split: index, parts: parts.map(({ path, start, length }) => ({ path: toDisplayPath(path), start, length })), hosts, inMemoryHosts, records: recordCount, ...(failures && getErrorFields(failures)) })}\n`;
}

/**
 * Converts a split to table rows. A combined split has one row per part, with its hosts and record count in
 * the first row.
 */
function toTableRows({
  index,
  parts,
  hosts,
  inMemoryHosts,
  recordCount,
  failures,
}: SplitOutputRow): (string | number)[][] {
  const hostList = hosts.map((host) => (inMemoryHosts?.includes(host) ? `${host}(memory)` : host)).join(',');
  return (parts.length > 0 ? parts : [{ path: '', start: '', length: '' }]).map(
    ({ path, start, length }, partIndex) => [
      index,
      path && toDisplayPath(path),
      start,
      length,
      partIndex === 0 ? hostList : '',
      ...(recordCount === undefined ? [] : [partIndex === 0 ? recordCount : '']),
      ...(failures && partIndex === 0 ? [`error: ${failures[0].message.split('\n')[0]}`] : []),
    ],
  );
}

let displayCache = { path: '', hosts: '', displayTexts: ['', ''] };

/**
 * Formats the rows of `toTableRows()` as TSV. The formatted path and host are cached, because millions of
 * splits may belong to one file.
 */
function formatTsvLines(row: SplitOutputRow): string {
  const { index, parts, hosts, inMemoryHosts, recordCount } = row;
  if (parts.length !== 1 || hosts.length > 1 || inMemoryHosts || row.failures)
    return toTableRows(row)
      .map((cells) => `${cells.map((cell) => replaceInvisibleCharacters(String(cell))).join('\t')}\n`)
      .join('');
  const [[{ path, start, length }], [host = '']] = [parts, hosts];
  if (displayCache.path !== path || displayCache.hosts !== host)
    displayCache = {
      path,
      hosts: host,
      displayTexts: [toDisplayPath(path), host].map((text) => replaceInvisibleCharacters(text)),
    };
  return `${index}\t${displayCache.displayTexts[0]}\t${start}\t${length}\t${displayCache.displayTexts[1]}${recordCount === undefined ? '' : `\t${recordCount}`}\n`;
}

async function createSplitRowFormatter({
  command,
  isInteractive,
}: PlannedCommand): Promise<(rows: SplitOutputRow[]) => string> {
  if (command.flags.json) return (rows) => rows.map(formatJsonLine).join('');
  if (!isInteractive) return (rows) => rows.reduce((text, row) => text + formatTsvLines(row), '');
  const { TerminalTable } = await import('./table');
  const table = new TerminalTable(
    ['split', 'path', 'start', 'length', 'hosts', ...(command.subcommand === 'count' ? ['records'] : [])],
    ['split', 'start', 'length', 'records'],
  );
  return (rows) => table.formatRows(rows.flatMap(toTableRows));
}

/** Yields the rows of the splits in [`first`, `end`), in batches of `SPLIT_BATCH_SIZE`. */
async function* listSplitRows(
  { scan: { plannedJob } }: PlannedCommand,
  first: number,
  end: number,
): AsyncGenerator<SplitOutputRow[]> {
  for (let batchStart = first; batchStart < end; batchStart += SPLIT_BATCH_SIZE) {
    const infos = await plannedJob.getSplits(batchStart, Math.min(SPLIT_BATCH_SIZE, end - batchStart));
    yield infos.map((info, index) => ({ ...info, index: batchStart + index }));
  }
}

/** Yields batches of rows for the splits in [`start`, `end`), each with its record count. */
async function* listSplitRowsWithCounts(
  plannedCommand: PlannedCommand,
  start: number,
  end: number,
): AsyncGenerator<SplitOutputRow[]> {
  const { search, skip, limit } = plannedCommand.command.scope;
  const work = { scope: { search, skip, limit }, continuesOnError: true, needsHosts: true };
  for await (const scanEvent of plannedCommand.scan.read(work, { range: [start, end] })) {
    if (scanEvent.type !== 'splits') continue;
    const { firstSplit, splitInfos, selectedCounts, failures } = scanEvent;
    const fatalFailure = failures.find(isFatalFailure);
    const stopIndex = fatalFailure
      ? (fatalFailure.split ?? firstSplit + Math.max(0, selectedCounts.length - 1))
      : end;
    const nonFatalFailures = failures.filter((failure) => failure !== fatalFailure);
    const failuresBySplit = new Map(
      nonFatalFailures.map((failure) => [
        failure.split,
        plannedCommand.redactor.redactData(flattenFailures(failure)),
      ]),
    );
    const withRecordCount = ({ parts, hosts, inMemoryHosts }: SplitInfo, index: number): SplitOutputRow => ({
      parts,
      hosts,
      inMemoryHosts,
      index,
      // The splits after `--limit` is reached are not read, so they count as 0 records.
      recordCount: selectedCounts[index - firstSplit] ?? 0,
      failures: failuresBySplit.get(index),
    });
    for (const failure of nonFatalFailures) plannedCommand.failureCollector.addFailure(failure);
    if (splitInfos)
      yield splitInfos
        .slice(0, stopIndex - firstSplit)
        .map((info, index) => withRecordCount(info, firstSplit + index));
    else
      for await (const rows of listSplitRows(plannedCommand, firstSplit, stopIndex))
        yield rows.map((row) => withRecordCount(row, row.index));
    if (fatalFailure) plannedCommand.failureCollector.addFailure(fatalFailure);
  }
}

/**
 * Runs the `splits` or `count` command. Returns the total record count, or undefined for `splits` or if the
 * output was closed early.
 */
export async function printSplits(plannedCommand: PlannedCommand): Promise<number | undefined> {
  const { command, output } = plannedCommand;
  const { plan } = plannedCommand.scan.plannedJob;
  const formatRows = await createSplitRowFormatter(plannedCommand);
  const isCounting = command.subcommand === 'count';
  const [start, end] = getSplitRange(plan, command.scope.split);
  const skew = { bytes: new DistributionAccumulator(), records: new DistributionAccumulator() };
  let totalRecordCount = 0;
  for await (const rows of (isCounting ? listSplitRowsWithCounts : listSplitRows)(
    plannedCommand,
    start,
    end,
  )) {
    if (output.isClosed) return undefined;
    totalRecordCount = rows.reduce((sum, { recordCount = 0 }) => sum + recordCount, totalRecordCount);
    for (const { parts, recordCount, failures } of plannedCommand.isInteractive ? rows : []) {
      if (parts.length > 0) skew.bytes.add(sumFileLengths(parts));
      if (recordCount !== undefined && !failures) skew.records.add(recordCount);
    }
    await output.write(formatRows(rows));
  }
  if (plannedCommand.isInteractive) {
    const label = plannedCommand.failureCollector.hasFailures ? 'records that could be read' : 'records';
    const totalsLine = `splits: ${formatCount(end - start)}${isCounting ? `, ${label}: ${formatCount(totalRecordCount)}` : ''}`;
    const { search, skip, limit } = command.scope;
    // Record counts that --grep, --skip or --limit has filtered do not reflect the skew between tasks.
    const recordDistribution = (search ?? skip ?? limit) === undefined ? skew.records.statistics : undefined;
    const skewLines =
      end - start > 1 ? describeSkew(end - start, skew.bytes.statistics, recordDistribution) : [];
    const { formula } = getPlanner(plan).explainPlan(plan, command.job.conf);
    await output.write(['', formula, ...skewLines, totalsLine, ''].join('\n'));
  }
  return isCounting ? totalRecordCount : undefined;
}
