import { isAscii } from 'node:buffer';
import type { Counterexample, SkippedVariant, AuditVariantName } from '../../common/data/audit';
import { BUFFER_SIZE } from '../../engine/conf/keys';
import type { PlannedJob } from '../../runtimes/contract/runtime';
import { compareDigests, computeRecordDifference } from './compare';
import { isUtf8Text, type SampleRunner } from './samples';
import { computeDigest, readUnsplitInput } from './unsplit';
import { findVariantLoss, getLineTerminator, NON_ASCII_SUFFIX, type TextVariantName } from './variant-loss';

const MAX_MODIFIED_WORDS = 12;
const BUFFER_SIZES = [1, 2, 3, 5, 7, 16, 65_536];

/**
 * Matches JSON keys and literals, XML tags with their attributes, escape sequences, entities, and the name in
 * `name=value`.
 */
const MARKUP_PATTERN = /"(?:[^"\\\n]|\\.)*"\s*:|<[^<>]*>|\b\w+=|\\\w+|&\w+;|\b(?:true|false|null)\b/g;
const WORD_PATTERN = /\b[a-z][a-z\d]*\b/gi;

/**
 * Appends `NON_ASCII_SUFFIX` to words of `text`, as long as the reader still returns `recordCount` records.
 * Skips words that the reader may match on: markup, words that occur in every record, and words in
 * `reservedText`. If a suffix makes the reader drop a record, or every suffix changes the record count,
 * returns the last text that was tried.
 */
async function createNonAsciiVariant(
  runner: SampleRunner,
  text: string,
  recordCount: number,
  reservedText: string,
): Promise<string> {
  const wordCounts = new Map<string, number>();
  for (const [word] of text.matchAll(WORD_PATTERN)) wordCounts.set(word, (wordCounts.get(word) ?? 0) + 1);
  const reservedWords = new Set(
    `${text.match(MARKUP_PATTERN)?.join(' ')} ${reservedText}`.match(WORD_PATTERN),
  );
  const modifiableWords = [...wordCounts].filter(
    ([word, count]) => !reservedWords.has(word) && count < Math.max(2, recordCount),
  );
  let result = text;
  let rejectedText = text;
  for (const [word] of modifiableWords.sort((a, b) => a[1] - b[1]).slice(0, MAX_MODIFIED_WORDS)) {
    const candidate = result.replace(new RegExp(`\\b${word}\\b`, 'g'), `$&${NON_ASCII_SUFFIX}`);
    if ((await runner.countRecords(candidate)) === recordCount) result = candidate;
    else if (await findVariantLoss(runner, 'non-ascii', candidate)) return candidate;
    else rejectedText = candidate;
  }
  return result === text ? rejectedText : result;
}

export function testBufferSizes(runner: SampleRunner, sample: Buffer): Promise<Counterexample | undefined> {
  return runner.runOnSample(sample, compareBufferSizes);
}

async function compareBufferSizes(plannedJob: PlannedJob): Promise<Counterexample | undefined> {
  const { reference } = await readUnsplitInput(plannedJob);
  let keyMismatch: Counterexample | undefined;
  for (const size of BUFFER_SIZES) {
    const conf = { ...reference.selection.conf, [BUFFER_SIZE]: String(size) };
    const selection = { ...reference.selection, conf };
    const digest = await computeDigest(plannedJob, selection);
    if (compareDigests(digest, reference.digest, reference.keyRule) !== 'different') continue;
    const counterexample = {
      conf,
      ...(await computeRecordDifference(plannedJob, reference, selection, digest)),
    };
    if (!counterexample.onlyKeys) return counterexample;
    keyMismatch ??= counterexample;
  }
  return keyMismatch;
}

export interface VariantResults {
  testedVariants: AuditVariantName[];
  skippedVariants: SkippedVariant[];
  counterexample?: Counterexample;
}

/**
 * Audits one variant of a sample that has `sampleCount` records. If the reader parses the variant into
 * different records without dropping any, the variant is invalid input for that reader, and is skipped.
 */
async function auditTextVariant(
  runner: SampleRunner,
  name: TextVariantName,
  variant: string,
  sampleCount: number,
): Promise<{ counterexample?: Counterexample; skipped?: SkippedVariant }> {
  const input = Buffer.from(variant);
  const recordCount = await runner.countRecords(variant);
  if (recordCount === undefined) return { skipped: { name, reason: 'read-failure' } };
  // The sample's trailing blank lines may be records, and the no-final-newline variant has no such lines.
  const expectedCount =
    name === 'no-final-newline' && recordCount !== sampleCount
      ? ((await runner.countRecords(variant + getLineTerminator(variant))) ?? sampleCount)
      : sampleCount;
  if (recordCount !== expectedCount)
    return { skipped: { name, reason: 'record-count', recordCount, expectedCount } };
  const report = await runner.auditSample(input, {});
  if (!report || report.verdict === 'inconclusive') return { skipped: { name, reason: 'inconclusive' } };
  const { counterexample } = report;
  return {
    counterexample: counterexample && {
      ...counterexample,
      variant: { name, input: input.toString('base64') },
    },
  };
}

/**
 * Audits the variants of a sample that has passed the audit. `reservedText` contains words that the reader
 * may match on, which the variants leave unchanged.
 */
export async function auditVariants(
  runner: SampleRunner,
  sample: Buffer,
  reservedText: string,
): Promise<VariantResults> {
  const results: VariantResults = { testedVariants: [], skippedVariants: [] };
  const sampleReport = isUtf8Text(sample)
    ? await runner.auditSample(sample, { verdictOnly: true })
    : undefined;
  if (sampleReport?.verdict !== 'consistent') return results;
  const { records } = sampleReport.coverage;
  const text = sample.toString();
  /** Records the result of a variant. Returns true if values differ, which ends the search. */
  const addResult = (name: AuditVariantName, counterexample: Counterexample | undefined): boolean => {
    results.testedVariants.push(name);
    const valuesDiffer = counterexample !== undefined && !counterexample.onlyKeys;
    results.counterexample = valuesDiffer ? counterexample : (results.counterexample ?? counterexample);
    return valuesDiffer;
  };
  const variants: [TextVariantName, string][] = [
    ['non-ascii', await createNonAsciiVariant(runner, text, records, reservedText)],
    ['crlf', text.replace(/\r?\n/g, '\r\n')],
    ['no-final-newline', text.replace(/(?:\r?\n)+$/, '')],
  ];
  for (const [name, variant] of variants) {
    // A sample that already equals its variant can also lose records, such as an unterminated last line.
    const loss = await findVariantLoss(runner, name, variant);
    if (!loss && variant === text) {
      if (name === 'non-ascii' && isAscii(sample)) results.skippedVariants.push({ name, reason: 'no-words' });
      continue;
    }
    const { counterexample, skipped } = loss
      ? { counterexample: loss, skipped: undefined }
      : await auditTextVariant(runner, name, variant, records);
    if (skipped) results.skippedVariants.push(skipped);
    else if (addResult(name, counterexample)) return results;
  }
  const counterexample = await testBufferSizes(runner, sample);
  const variant = { name: 'buffer-size', input: sample.toString('base64') } as const;
  addResult(variant.name, counterexample && { ...counterexample, variant });
  return results;
}
