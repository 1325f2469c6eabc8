import { isUtf8 } from 'node:buffer';
import type { AuditReport, FailingBoundary, DisplayedRecord } from '../../common/data/audit';
import type { Conf } from '../../common/data/job';
import { InputError, toFailure } from '../../common/errors';
import type { Failure } from '../../common/failure';
import {
  describeDefect,
  formatBoundary,
  formatAdjacentSplit,
  formatCoverage,
  formatKeyMismatch,
  formatVerdict,
  getMismatchLabel,
  formatReadRange,
} from '../../common/formatting/audit';
import { replaceInvisibleCharacters } from '../../common/formatting/escapes';
import { auditJob } from '../../features/audit';
import { type SavedTest, saveRegressionTest } from '../../features/audit/regression/save';
import { type MinimalCase, shrinkCounterexample } from '../../features/audit/shrinking/shrink';
import { withSampleWriter } from '../../features/audit/sample-writer';
import { quoteShellArgument } from '../../features/codegen/copy-as';
import { toJson } from '../../features/export/encoders/json-lines';
import type { PlannedCommand } from '../planned-command';
import { formatFailureLines, printFailure, printFinding, toDisplayPath } from '../terminal';
import { formatAuditJson } from './audit-json';

const EXIT_STATUS = { consistent: 0, inconsistent: 1, inconclusive: 3 };

function formatConfFlags(conf: Conf): string {
  return (
    Object.entries(conf)
      .map(([key, value]) => `-D ${quoteShellArgument(`${key}=${value}`, 'posix')}`)
      .join(' ') || "the job's unchanged configuration"
  );
}

const formatInputLiteral = (input: Buffer): string =>
  isUtf8(input) ? toJson(input.toString()) : `${input.toString('base64')} (base64)`;

const decodeByteString = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();
const formatRecord = ({ key, value }: DisplayedRecord): string => `${key}\t${value}`;

function formatBoundaryLines(boundary: FailingBoundary): string[] {
  const splitLines = boundary.sides.flatMap((side, index) => [
    `  ${formatAdjacentSplit(side, index)}`,
    ...(side.records ?? []).map(
      (record) => `    ${record.read ? `${formatReadRange(record.read)}: ` : ''}${formatRecord(record)}`,
    ),
  ]);
  return [
    formatBoundary(boundary),
    ...(boundary.bytes ? [`  ${boundary.bytes.map(decodeByteString).join('┃')}`] : []),
    ...splitLines,
    ...boundary.explanation.map((sentence) => `  ${sentence}`),
  ];
}

function formatReportLines(
  report: AuditReport,
  minimalCase: MinimalCase | undefined,
  savedTest: SavedTest | undefined,
): string[] {
  const { conf, guilty, failure, variant, cut, flaw, keyMismatch } = report.counterexample ?? {};
  const details = [
    ...(failure ? formatFailureLines(failure) : []),
    guilty && `${getMismatchLabel(guilty.kind)}: ${formatRecord(guilty)}`,
    guilty?.instead && `Read instead: ${formatRecord(guilty.instead)}`,
    variant && !minimalCase && `Variant: ${formatInputLiteral(Buffer.from(variant.input, 'base64'))}`,
    ...(cut ? formatBoundaryLines(cut) : []),
    ...(flaw ? [`Likely defect: ${describeDefect(flaw)[0]}`, `Fix: ${describeDefect(flaw)[1]}`] : []),
    conf && `Reproduce with ${formatConfFlags(conf)}`,
    keyMismatch && formatKeyMismatch(keyMismatch),
    keyMismatch && `  Reproduce the key mismatch with ${formatConfFlags(keyMismatch.conf)}`,
  ];
  return [
    formatVerdict(report),
    ...details.flatMap((line) => (typeof line === 'string' ? `  ${line}` : [])),
    formatCoverage(report),
    minimalCase &&
      `Minimal input: ${formatInputLiteral(minimalCase.input)}, with ${formatConfFlags(minimalCase.counterexample.conf)}`,
    savedTest && `Regression test: ${toDisplayPath(savedTest.path)}`,
    ...(savedTest?.advice.map((line) => `  ${line}`) ?? []),
  ].filter((line) => typeof line === 'string');
}

/** Runs the `audit` command and returns its exit status. */
export function runAudit({
  command: { flags },
  scan: { plannedJob, diagnostics },
  streams,
  output,
  redactor,
}: PlannedCommand): Promise<number> {
  const showProgress = (text: string): unknown =>
    streams.isErrorTerminal && streams.writeError(`\r${text.padEnd(16)}\r`);
  return withSampleWriter(async (stage) => {
    const onProgress = (fraction: number): unknown =>
      showProgress(`Auditing: ${Math.round(100 * fraction)}%`);
    const report = await auditJob(plannedJob, {
      writeSample: flags.variants ? stage : undefined,
      onProgress,
      onUnsplitRead: (digest) => diagnostics.addUnsplitDigest(digest),
    }).finally(() => showProgress(''));
    const testDirectory = flags['save-test'];
    let minimalCase: MinimalCase | undefined;
    let savedTest: SavedTest | undefined;
    let shrinkFailure: Failure | undefined;
    try {
      minimalCase =
        report.counterexample && (flags.shrink || testDirectory !== undefined)
          ? await shrinkCounterexample(plannedJob, report.counterexample, stage)
          : undefined;
      if (minimalCase && testDirectory !== undefined)
        savedTest = await saveRegressionTest(minimalCase, plannedJob, testDirectory, process.cwd());
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      // A failure to shrink or save the counterexample changes neither the verdict nor the exit status.
      shrinkFailure = toFailure(error);
    } finally {
      const redactedReport = redactor.redactData(report);
      await output.write(
        flags.json
          ? formatAuditJson(redactedReport, minimalCase, savedTest)
          : formatReportLines(redactedReport, minimalCase, savedTest)
              .map((line) => `${replaceInvisibleCharacters(line)}\n`)
              .join(''),
      );
      await output.flush();
      if (shrinkFailure) printFailure(streams, shrinkFailure);
      for (const finding of redactedReport.findings) printFinding(streams, finding);
    }
    return EXIT_STATUS[report.verdict];
  });
}
