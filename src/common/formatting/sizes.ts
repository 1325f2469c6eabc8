// Parses and formats human-readable sizes and counts. Hadoop does not accept these notations, so the parsers
// return decimal integers.

const UNITS = ['B', 'KB', 'MB', 'GB', 'TB', 'PB'];
/** Matches an integer, optionally with thousands separators. */
const INTEGER_PATTERN = String.raw`\d+|\d{1,3}(?:[,_' ]\d{3})+`;
const SIZE_PATTERN = new RegExp(
  String.raw`^\+?(${INTEGER_PATTERN})?(?:[.](\d*)|,(\d{1,2}))?(?:e\+?(\d{1,2}))? ?(?:([kmgtp])(?:i?b|i)?|b|bytes?)?$`,
  'i',
);

const normalizeSizeText = (text: string): string => text.normalize('NFKC').trim().replace(/\s+/g, ' ');

/**
 * Converts a size such as `64 MB`, `64m`, `1.5 GiB`, `1,048,576` or `0x400` to a decimal byte count, or
 * returns undefined if `text` is invalid. Units are powers of 1024, as in Hadoop.
 */
export function parseSize(text: string): string | undefined {
  const normalizedText = normalizeSizeText(text);
  if (/^0x[\da-f]+$/i.test(normalizedText)) return String(BigInt(normalizedText));
  const match = SIZE_PATTERN.exec(normalizedText);
  const [, integerDigits = '', digitsAfterPoint, digitsAfterComma, exponent = '0', unit] = match ?? [];
  const fraction = digitsAfterPoint ?? digitsAfterComma ?? '';
  if (!match || integerDigits + fraction === '') return undefined;
  const scaledValue =
    (BigInt(integerDigits.replace(/\D/g, '') + fraction) * 10n ** BigInt(exponent)) <<
    BigInt(unit ? 10 * ('kmgtp'.indexOf(unit.toLowerCase()) + 1) : 0);
  const divisor = 10n ** BigInt(fraction.length);
  // Reject a fraction without a unit: `1.000` may mean one or a thousand, and a byte count must be an
  // integer.
  if (!unit && exponent === '0' && fraction !== '') return undefined;
  return String((scaledValue + divisor / 2n) / divisor);
}

export function parseCount(text: string): string | undefined {
  return /^[^kmgtpb]*$|^0x/i.test(normalizeSizeText(text)) ? parseSize(text) : undefined;
}

/**
 * Formats `bytes` in the largest unit that divides it exactly, so that `parseSize()` returns the same number.
 */
export function formatExactSize(bytes: number): string {
  let unitIndex = 0;
  while (unitIndex < UNITS.length - 1 && bytes !== 0 && bytes % 1024 ** (unitIndex + 1) === 0) unitIndex++;
  return `${bytes / 1024 ** unitIndex} ${UNITS[unitIndex]}`;
}

export function formatSize(bytes: number): string {
  const unitIndex = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** unitIndex).toFixed(1))} ${UNITS[unitIndex]}`;
}

export function formatCount(count: number | bigint): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}
