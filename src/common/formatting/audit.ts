// Formats an audit report as text, for both the panel and the command line.
import { t } from '@vscode/l10n';
import type {
  AuditReport,
  Counterexample,
  FailingBoundary,
  AdjacentSplit,
  ReaderDefectName,
  SkippedVariant,
  AuditVariantName,
} from '../data/audit';
import { formatPlanCount, formatRecordCount } from './counts';
import { getBaseName } from './paths';
import { formatCount, formatSize } from './sizes';

function getVariantLabel(name: AuditVariantName): string {
  return {
    'non-ascii': t('non-ASCII text'),
    crlf: t('CRLF line endings'),
    'no-final-newline': t('no final newline'),
    'buffer-size': t('other buffer sizes'),
  }[name];
}

function formatConsistentVerdict({ exhaustive, plans }: AuditReport['coverage']): string {
  if (plans === 0)
    return exhaustive
      ? t('Consistent: no tested configuration changes the splits of this input.')
      : t('Consistent (sampled): no tested configuration changes the splits of this input.');
  return exhaustive
    ? t('Consistent: every tested plan produced the same records as the unsplit read.')
    : t(
        'Consistent (sampled): every tested plan produced the same records as the unsplit read, but not every split boundary was tested.',
      );
}

export function formatVerdict({ verdict, counterexample, reason, coverage }: AuditReport): string {
  if (verdict === 'inconclusive') return `${t('Inconclusive.')} ${reason}`;
  if (!counterexample) return formatConsistentVerdict(coverage);
  const { lost, duplicated, unexpected, partial, failure, variant, onlyKeys } = counterexample;
  const countsText = t(
    '{0} lost, {1} duplicated, {2} unexpected',
    formatCount(lost),
    formatCount(duplicated),
    formatCount(unexpected),
  );
  const mismatchText = onlyKeys ? t('{0} with a mismatched key', formatCount(lost)) : countsText;
  const qualifiedMismatchText = partial ? t('at least {0}', mismatchText) : mismatchText;
  const problemText = failure ? t('the reader fails under one split plan') : qualifiedMismatchText;
  if (!variant) return t('Inconsistent: {0}.', problemText);
  const label = getVariantLabel(variant.name);
  if (variant.baseline !== undefined)
    return t(
      'Inconsistent: even in an unsplit read, the reader loses {0} of the variant with {1}.',
      formatRecordCount(lost),
      label,
    );
  return coverage.exhaustive
    ? t('The file is consistent, but its variant with {0} is not: {1}.', label, problemText)
    : t('The file is consistent (sampled), but its variant with {0} is not: {1}.', label, problemText);
}

export function formatKeyMismatch({
  recordCount,
  partial,
  guilty,
}: NonNullable<Counterexample['keyMismatch']>): string {
  const mismatchText = t('{0} with a mismatched key', formatCount(recordCount));
  const summary = t(
    'Under another split plan, only keys differ: {0}.',
    partial ? t('at least {0}', mismatchText) : mismatchText,
  );
  return guilty?.instead
    ? `${summary} ${t('Key {0} becomes {1}.', guilty.key, guilty.instead.key)}`
    : summary;
}

export function getMismatchLabel(kind: NonNullable<Counterexample['guilty']>['kind']): string {
  return { lost: t('Lost'), duplicated: t('Duplicated'), unexpected: t('Unexpected') }[kind];
}

function formatSkippedVariant(variant: SkippedVariant): string {
  const label = getVariantLabel(variant.name);
  if (variant.reason === 'record-count')
    return t(
      'Skipped the variant with {0}: the reader parses it as {1} instead of {2}.',
      label,
      formatRecordCount(variant.recordCount),
      formatCount(variant.expectedCount),
    );
  if (variant.reason === 'no-words')
    return t('Skipped the variant with {0}: the sample has no word that can be changed.', label);
  return variant.reason === 'read-failure'
    ? t('Skipped the variant with {0}: the reader fails on it even in an unsplit read.', label)
    : t('Skipped the variant with {0}: its audit is inconclusive.', label);
}

export function formatCoverage({ verdict, coverage, counterexample, variantsUntried }: AuditReport): string {
  const {
    exhaustive,
    records,
    bytes,
    plans,
    cuts,
    files,
    filesCut,
    variants,
    skippedVariants = [],
  } = coverage;
  const [recordCountText, sizeText] = [formatRecordCount(records), formatSize(bytes)];
  const hasComparedPlans = plans + cuts > 0;
  const hasPassed = verdict === 'consistent' || counterexample?.variant !== undefined;
  const coverageText = exhaustive
    ? t('Every possible split plan was tested.')
    : t('Only a sample of the possible split plans was tested.');
  return [
    hasComparedPlans
      ? t(
          'Compared {0} with an unsplit read of {1} in {2}.',
          formatPlanCount(plans),
          recordCountText,
          sizeText,
        )
      : t('Read {0} in {1} without splitting. No other split plan was compared.', recordCountText, sizeText),
    cuts > 0 && t('Split boundaries tested individually: {0}.', formatCount(cuts)),
    hasPassed && hasComparedPlans && coverageText,
    hasPassed &&
      hasComparedPlans &&
      files > 1 &&
      t('Files divided between splits: {0} of {1}.', formatCount(filesCut), formatCount(files)),
    variantsUntried &&
      t(
        'No variant was tested: the sample is not plain text, or the unmodified sample does not pass the audit.',
      ),
    variants.length > 0 && t('Variants: {0}.', variants.map(getVariantLabel).join(', ')),
    ...skippedVariants.map(formatSkippedVariant),
  ]
    .filter(Boolean)
    .join(' ');
}

export function formatBoundary({ path, offset, sides: [splitBefore, splitAfter] }: FailingBoundary): string {
  return t(
    'The boundary between splits {0} and {1} is at byte {2} of {3}.',
    formatCount(splitBefore.split),
    formatCount(splitAfter.split),
    formatCount(offset),
    getBaseName(path),
  );
}

/**
 * Returns the heading for the records of a split that is adjacent to a boundary. `index` is 0 for the split
 * before the boundary, and 1 for the split after it.
 */
export function formatAdjacentSplit({ split, start, length, records }: AdjacentSplit, index: number): string {
  const splitLabel = t(
    'Split {0} (bytes {1} to {2})',
    formatCount(split),
    formatCount(start),
    formatCount(start + length),
  );
  if (!records) return splitLabel;
  if (records.length === 0) return t('{0} has no records', splitLabel);
  return index === 0 ? t('{0} ends with', splitLabel) : t('{0} begins with', splitLabel);
}

export const formatReadRange = ([start, end]: [number, number]): string =>
  t('bytes {0} to {1}', formatCount(start), formatCount(end));

/** Returns the description and the fix of the defect `name`, as in the table of docs/reference/audit.md. */
export function describeDefect(name: ReaderDefectName): [description: string, fix: string] {
  const texts: Record<ReaderDefectName, [string, string]> = {
    characters: [t('The reader counts characters as bytes.'), t('Track positions in bytes.')],
    'line-ends': [
      t('The reader counts every line terminator as one byte.'),
      t('Advance the position by the length that readLine returns.'),
    ],
    edge: [
      t('The record at the split boundary is assigned to both splits or to neither.'),
      t(
        'Make the end check match the initial skip: read while position <= end if a split always skips its first record, and otherwise while position < end.',
      ),
    ],
    unfinished: [
      t("The reader stops at the split's end, in the middle of a record."),
      t('Read the last record completely, even if it extends past the end of the split.'),
    ],
    'no-resync': [
      t('The reader starts in the middle of a record.'),
      t('Unless the split starts at 0, skip to the next record first.'),
    ],
    marker: [
      t('The reader resynchronizes on a marker that can also occur inside a record.'),
      t('Use a marker that cannot occur inside a record, or return false from isSplitable.'),
    ],
    next: [
      t("A split in which no record starts reads the next split's record."),
      t('Return a record only if it starts before the end of the split.'),
    ],
    header: [
      t('A header is skipped in every split.'),
      t('Skip the header only if the split starts at offset 0.'),
    ],
    filter: [
      t("A filter loop reads past the split's end offset."),
      t('Check for the end of the split in every loop iteration.'),
    ],
    'whole-file': [
      t('The reader ignores its split, and reads the whole file.'),
      t('Return false from isSplitable.'),
    ],
    state: [
      t('The reader depends on state from another split, such as a header.'),
      t('Tasks share no state, so read the required data from the start of the file in initialize().'),
    ],
    keys: [
      t('Keys depend on where the split starts.'),
      t('Compute offsets relative to the start of the file.'),
    ],
    endless: [
      t('The reader does not terminate in at least one split.'),
      t('Return false from nextKeyValue() at the end of the split, and in a split that has no records.'),
    ],
    buffer: [
      t('A record that is longer than the buffer is skipped incorrectly.'),
      t('Keep reading until the record ends, regardless of its length.'),
    ],
    compressed: [
      t('Splits are computed from compressed byte offsets.'),
      t('Return false from isSplitable for compressed files.'),
    ],
    overlap: [
      t('The delimiter overlaps itself.'),
      t('Use a delimiter that cannot overlap itself, or return false from isSplitable.'),
    ],
  };
  return texts[name];
}
