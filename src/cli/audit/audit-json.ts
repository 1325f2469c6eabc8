// Builds the output of `audit --json`. Each field is listed explicitly, so that a change to an internal type
// cannot change the public JSON.
import type { AuditReport, Counterexample, FailingBoundary, DisplayedRecord } from '../../common/data/audit';
import type { Failure } from '../../common/failure';
import type { SavedTest } from '../../features/audit/regression/save';
import type { MinimalCase } from '../../features/audit/shrinking/shrink';
import { toJson } from '../../features/export/encoders/json-lines';

const toRecordJson = ({ key, value }: DisplayedRecord): object => ({ key, value });

function toMismatchJson(record: Counterexample['guilty']): object | undefined {
  return (
    record && {
      kind: record.kind,
      ...toRecordJson(record),
      instead: record.instead && toRecordJson(record.instead),
    }
  );
}

function toFailureJson(failure: Failure): object {
  const { message, remedy, path, split, record, offset, input, hadoop, key, trace } = failure;
  const stopped = failure.kind === 'stopped' || undefined;
  const endless = failure.kind === 'stopped' ? failure.endless : undefined;
  const frames = failure.frames?.map(({ path: source, line, column, text }) => ({
    path: source,
    line,
    column,
    text,
  }));
  return {
    message,
    remedy,
    path,
    split,
    record,
    offset,
    input,
    hadoop,
    key,
    frames,
    trace,
    stopped,
    endless,
  };
}

function toBoundaryJson({ path, offset, sides, bytes, explanation }: FailingBoundary): object {
  return {
    path,
    offset,
    sides: sides.map(({ split, start, length, records }) => ({
      split,
      start,
      length,
      records: records?.map((record) => ({ ...toRecordJson(record), read: record.read })),
    })),
    bytes,
    explanation,
  };
}

function toCounterexampleJson(counterexample: Counterexample): object {
  const { conf, lost, duplicated, unexpected, partial, onlyKeys, flaw, place } = counterexample;
  const { failure, guilty, keyMismatch, cut, variant } = counterexample;
  return {
    conf,
    lost,
    duplicated,
    unexpected,
    partial,
    onlyKeys,
    failure: failure && toFailureJson(failure),
    guilty: toMismatchJson(guilty),
    keyMismatch: keyMismatch && {
      conf: keyMismatch.conf,
      recordCount: keyMismatch.recordCount,
      partial: keyMismatch.partial,
      guilty: toMismatchJson(keyMismatch.guilty),
    },
    cut: cut && toBoundaryJson(cut),
    flaw,
    place,
    variant: variant && { name: variant.name, input: variant.input, baseline: variant.baseline },
  };
}

function toCoverageJson(coverage: AuditReport['coverage']): object {
  const { exhaustive, records, bytes, plans, cuts, files, filesCut, variants } = coverage;
  const skippedVariants = coverage.skippedVariants?.map((skippedVariant) => ({
    name: skippedVariant.name,
    reason: skippedVariant.reason,
    ...(skippedVariant.reason === 'record-count' && {
      recordCount: skippedVariant.recordCount,
      expectedCount: skippedVariant.expectedCount,
    }),
  }));
  return { exhaustive, records, bytes, plans, cuts, files, filesCut, variants, skippedVariants };
}

export function formatAuditJson(
  report: AuditReport,
  minimalCase?: MinimalCase,
  savedTest?: SavedTest,
): string {
  const { verdict, reason, counterexample, coverage, strip, variantsUntried } = report;
  const json = toJson({
    verdict,
    reason,
    counterexample: counterexample && toCounterexampleJson(counterexample),
    coverage: toCoverageJson(coverage),
    strip: strip && {
      path: strip.path,
      length: strip.length,
      runs: strip.runs.map(({ start, end, safe }) => ({ start, end, safe })),
    },
    variantsUntried,
    minimal: minimalCase && {
      input: minimalCase.input.toString('base64'),
      conf: minimalCase.counterexample.conf,
    },
    test: savedTest?.path,
    testAdvice: savedTest?.advice,
  });
  return `${json}\n`;
}
