// Detects records that a reader drops from a variant even when it reads that variant unsplit.
import type { Counterexample, DisplayedRecord, AuditVariantName } from '../../common/data/audit';
import { MAX_BUCKET_RECORD_BYTES } from '../../common/data/digest';
import { decodeDisplayedRecord } from './compare';
import type { SampleRunner } from './samples';

export type TextVariantName = Exclude<AuditVariantName, 'buffer-size'>;

export const NON_ASCII_SUFFIX = 'é中';
/** The ASCII control for `NON_ASCII_SUFFIX`, with the same byte length. */
const ASCII_SUFFIX = 'qzqzq';
const NON_ASCII_SUFFIX_BYTES = Buffer.from(NON_ASCII_SUFFIX).toString('latin1');
const TOKEN_PATTERN = /[a-z\d]+|[\x80-\xff]/gi;

export const getLineTerminator = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');

/**
 * Returns `variant` without its distinguishing feature, if the reader returns more than `variantCount`
 * records for that input. A control input of the variant's byte length excludes formats that frame records by
 * length.
 */
async function findBaseline(
  runner: SampleRunner,
  name: TextVariantName,
  variant: string,
  variantCount: number,
): Promise<string | undefined> {
  const countRecords = async (text: string): Promise<number> => (await runner.countRecords(text)) ?? 0;
  if (name === 'non-ascii') {
    const baseline = variant.replaceAll(NON_ASCII_SUFFIX, ASCII_SUFFIX);
    return (await countRecords(baseline)) > variantCount ? baseline : undefined;
  }
  if (name === 'crlf') {
    const baseline = variant.replaceAll('\r\n', '\n');
    const baselineCount = await countRecords(baseline);
    if (baselineCount <= variantCount) return undefined;
    // Each control input lengthens every line by one byte, by repeating the last alphanumeric character or
    // the first letter.
    for (const pattern of [/^.*([a-z\d])/gim, /^.*?([a-z])/gim])
      if ((await countRecords(baseline.replace(pattern, '$&$1'))) >= baselineCount) return baseline;
    return undefined;
  }
  // A record ends with one line terminator, or with a blank line.
  const terminator = getLineTerminator(variant);
  for (const ending of [terminator, terminator.repeat(2)]) {
    const baselineCount = await countRecords(variant + ending);
    if (baselineCount <= variantCount) continue;
    const isFramedByLength = (await countRecords(variant + 'x'.repeat(ending.length))) >= baselineCount;
    const isBlankLineRecord =
      ending !== terminator && (await countRecords(variant + ending + terminator)) > baselineCount;
    return isFramedByLength || isBlankLineRecord ? undefined : variant + ending;
  }
  return undefined;
}

/** A numeric key is ignored, since it is an offset or a counter that the variant changes. */
function tokenizeRecord({ key, value }: DisplayedRecord): string[] {
  const text = `${/^\d+$/.test(key) ? '' : key} ${value}`;
  return text.replaceAll(ASCII_SUFFIX, '').replaceAll(NON_ASCII_SUFFIX_BYTES, '').match(TOKEN_PATTERN) ?? [];
}

/** Removes one occurrence of `item` from `items`, and returns whether `item` was present. */
function removeItem(items: string[], item: string): boolean {
  const index = items.indexOf(item);
  if (index >= 0) items.splice(index, 1);
  return index >= 0;
}

/**
 * Returns the `expected` records of which most tokens are missing from `actual`. A record that was merged
 * into another is therefore not lost.
 */
function findLostRecords(expected: DisplayedRecord[], actual: DisplayedRecord[]): DisplayedRecord[] {
  const actualTexts = actual.map((record) => tokenizeRecord(record).join(' '));
  const unmatchedRecords = expected.filter(
    (record) => !removeItem(actualTexts, tokenizeRecord(record).join(' ')),
  );
  const remainingTokens = actualTexts.flatMap((text) => text.split(' '));
  return unmatchedRecords.filter((record) => {
    const tokens = tokenizeRecord(record);
    return 2 * tokens.filter((token) => !removeItem(remainingTokens, token)).length > tokens.length;
  });
}

/** Returns a counterexample if the reader drops records from `variant` because of the feature `name`. */
export async function findVariantLoss(
  runner: SampleRunner,
  name: TextVariantName,
  variant: string,
): Promise<Counterexample | undefined> {
  const variantCount = await runner.countRecords(variant);
  if (variantCount === undefined) return undefined;
  const baseline = await findBaseline(runner, name, variant, variantCount);
  if (baseline === undefined) return undefined;
  const [expected, actual] = [await runner.readRecords(baseline), await runner.readRecords(variant)];
  if (!expected || !actual || expected.length <= actual.length) return undefined;
  const lostRecords = findLostRecords(expected, actual);
  if (lostRecords.length === 0) return undefined;
  const toVariantText = (text: string): string =>
    text.replaceAll(ASCII_SUFFIX, NON_ASCII_SUFFIX_BYTES).slice(0, MAX_BUCKET_RECORD_BYTES);
  const [{ key, value }] = lostRecords;
  return {
    conf: {},
    lost: Math.min(lostRecords.length, expected.length - actual.length),
    duplicated: 0,
    unexpected: 0,
    guilty: {
      kind: 'lost',
      ...decodeDisplayedRecord({ key: toVariantText(key), value: toVariantText(value) }),
    },
    variant: {
      name,
      input: Buffer.from(variant).toString('base64'),
      baseline: Buffer.from(baseline).toString('base64'),
    },
  };
}
