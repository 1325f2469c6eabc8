import { t } from '@vscode/l10n';
import type { DataDropCause, Finding, ReaderDiagnostic } from '../../common/data/findings';
import { sumFileLengths } from '../../common/data/splits';
import { getBaseName } from '../../common/formatting/paths';
import { formatSize } from '../../common/formatting/sizes';
import { MAX_LINE_LENGTH, PARQUET_VERIFY_PAGES } from '../../engine/conf/keys';
import type { ReaderDiagnosticCollector } from '../scan/diagnostics';
import { createAffectedScope, createFileScope, groupByFile } from './affected-scope';
import type { FindingContext } from './context';
import { checkSchemaMismatch, findJavaIncompatibilities, findUnknownColumns } from './row-files';

type DiagnosticOfKind<Kind> = Extract<ReaderDiagnostic, { kind: Kind }>;

function describeDropCause(cause: DataDropCause): string {
  switch (cause) {
    case 'truncated-chunk':
      return t('the chunk at that offset is truncated.');
    case 'empty-block':
      return t('the block at that offset is empty or has an invalid length.');
    case 'truncated-block':
      return t('the block at that offset is truncated.');
    case 'negative-length':
      return t('the record at that offset has a negative length.');
    case 'not-framed':
      return t("the file does not use Hadoop's block framing for this codec.");
    case 'raw-position':
      return t(
        "the split was planned on compressed byte offsets, and the decompressor's read-ahead has passed the split's end.",
      );
  }
}

/** How much of the input a scan has read. */
export interface ScanCoverage {
  /** True if every split has been read to its end. */
  isFullyRead: boolean;
  /** The total record count. Set only if the input was fully read and every record was counted. */
  totalRecordCount?: number;
}

/** Yields the findings for the diagnostics that readers have reported so far. */
export function* getObservedFindings(
  context: FindingContext,
  diagnostics: ReaderDiagnosticCollector,
  { isFullyRead, totalRecordCount }: ScanCoverage,
  hasFormatMismatch: (path: string) => boolean,
): Generator<Finding, void, void> {
  const { conf, plan, samples } = context;
  const diagnosticList = diagnostics.listDiagnostics();
  yield* findJavaIncompatibilities(diagnosticList);
  yield* checkSchemaMismatch(context, diagnosticList);
  yield* findUnknownColumns(context, diagnosticList);
  const filterByKind = <Kind extends ReaderDiagnostic['kind']>(kind: Kind): DiagnosticOfKind<Kind>[] =>
    diagnosticList.filter((diagnostic): diagnostic is DiagnosticOfKind<Kind> => diagnostic.kind === kind);
  const isDiagnosticListComplete = (kind: ReaderDiagnostic['kind']): boolean =>
    isFullyRead && !plan.task && diagnostics.hasAllDiagnostics(kind);

  const skippedLines = filterByKind('lines-skipped');
  if (skippedLines.length > 0) {
    const message = t(
      'Hadoop silently skips lines of {0} bytes or more, the limit set by {1}. Increase or remove the limit to read them.',
      conf.getInt(MAX_LINE_LENGTH, 0),
      MAX_LINE_LENGTH,
    );
    const fix = { label: t('Remove the limit'), conf: { [MAX_LINE_LENGTH]: null } };
    yield {
      id: 'lines-skipped',
      severity: 'warning',
      message,
      fix,
      ...createAffectedScope(groupByFile(skippedLines), isDiagnosticListComplete('lines-skipped')),
    };
  }
  const dropDiagnostics = filterByKind('data-dropped').filter(({ path }) => !hasFormatMismatch(path));
  for (const [cause, group] of Map.groupBy(dropDiagnostics, (diagnostic) => diagnostic.cause)) {
    const [{ path, offset }] = group;
    const message = t(
      'Hadoop stops reading {0} at byte {1} without an error: {2}',
      getBaseName(path),
      offset,
      describeDropCause(cause),
    );
    yield {
      id: 'data-dropped',
      severity: 'warning',
      message,
      ...createAffectedScope(groupByFile(group), isDiagnosticListComplete('data-dropped')),
    };
  }
  const staleSampleLocations = samples.flatMap(({ file, checksumMismatchOffset }) =>
    checksumMismatchOffset === undefined ? [] : { path: file.path, offset: checksumMismatchOffset },
  );
  const staleLocations = [...filterByKind('stale-checksum'), ...staleSampleLocations];
  if (staleLocations.length > 0) {
    const message = t(
      '{0} has changed since .{0}.crc was written, so a local job would fail with a checksum error, although the preview can read the file. Delete the .crc file.',
      getBaseName(staleLocations[0].path),
    );
    yield {
      id: 'stale-checksum',
      severity: 'warning',
      message,
      ...createFileScope(staleLocations, isDiagnosticListComplete('stale-checksum')),
    };
  }
  const corruptPages = filterByKind('page-checksum');
  if (corruptPages.length > 0) {
    const [{ path, column, offset }] = corruptPages;
    yield {
      id: 'page-checksum',
      severity: 'warning',
      message: t(
        'In {0}, the page of column {1} at offset {2} does not match its stored checksum, so its values may be corrupt. A job reports no error unless {3} is true. Copy or write the file again.',
        getBaseName(path),
        column,
        offset,
        PARQUET_VERIFY_PAGES,
      ),
      ...createFileScope(corruptPages, isDiagnosticListComplete('page-checksum')),
    };
  }
  const unknownWritables = filterByKind('unknown-writable').filter(({ path }) => !hasFormatMismatch(path));
  for (const [className, group] of Map.groupBy(unknownWritables, (diagnostic) => diagnostic.className)) {
    const message = t(
      "The Writable class {0} is not built in, so the preview shows only its raw bytes and any text in them. Specify its field layout, such as 'name:UTF,price:double', or run the format on the JVM with the class on the class path.",
      className,
    );
    yield {
      id: 'unknown-writable',
      severity: 'warning',
      message,
      ...createFileScope(group, isDiagnosticListComplete('unknown-writable')),
    };
  }
  for (const { path, count } of filterByKind('stream-leaked').slice(0, 1)) {
    const message = t(
      'Streams still open after close(): {0}. If createRecordReader calls initialize, remove that call: the framework calls it again, and the first stream is never closed.',
      count,
    );
    yield { id: 'stream-leaked', severity: 'warning', message, path };
  }
  if (totalRecordCount === 0 && plan.splitCount > 0 && sumFileLengths(plan.task ?? plan.files) > 0) {
    yield {
      id: 'no-records',
      severity: 'warning',
      message: t(
        'The reader returned no records for {0} of input.',
        formatSize(sumFileLengths(plan.task ?? plan.files)),
      ),
      path: plan.files[0].path,
    };
  }
}
