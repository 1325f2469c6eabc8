// Writes numbers without loss of precision. A 64-bit integer is passed as two 32-bit words, `high` and `low`,
// because bigint is slow.
import { formatJavaFloat } from '../../writables/java-float';
import { type JsonOutputBuffer, JsonToken } from './output';

const POWERS_OF_TEN = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));
const MIN_NORMAL_FLOAT = 2 ** -126;
const DECIMAL_POINT = 0x2e;
const MINUS = 0x2d;
const ZERO_FRACTION_TOKEN = new JsonToken('.0');

/** The remainder of the last `divideLong` call. */
export const lastDivision = { remainder: 0 };

/**
 * Divides a 64-bit integer by `divisor`, rounding down. The result is exact for a divisor below 2^37 and a
 * quotient below 2^53.
 */
export function divideLong(high: number, low: number, divisor: number): number {
  if (high >= 0 && high < 2 ** 20) {
    const value = high * 2 ** 32 + (low >>> 0);
    const quotient = Math.floor(value / divisor);
    lastDivision.remainder = value - quotient * divisor;
    return quotient;
  }
  const highQuotient = Math.floor(high / divisor);
  const middleDividend = (high - highQuotient * divisor) * 65536 + (low >>> 16);
  const middleQuotient = Math.floor(middleDividend / divisor);
  const lowDividend = (middleDividend - middleQuotient * divisor) * 65536 + (low & 0xffff);
  const lowQuotient = Math.floor(lowDividend / divisor);
  lastDivision.remainder = lowDividend - lowQuotient * divisor;
  return (highQuotient * 65536 + middleQuotient) * 65536 + lowQuotient;
}

const isSafeInteger = (high: number): boolean => high < 2 ** 21 && high > -(2 ** 21);

/** Writes a 64-bit integer. To write an unsigned value, pass `high` as an unsigned number. */
export function writeLong(out: JsonOutputBuffer, high: number, low: number): void {
  if (high === low >> 31) return out.writeInteger(low);
  if (isSafeInteger(high)) return out.writeInteger(high * 2 ** 32 + (low >>> 0));
  if (high < 0) out.writeByte(MINUS);
  out.writeInteger(
    high < 0 ? divideLong(~high + (low === 0 ? 1 : 0), -low, 1e9) : divideLong(high, low, 1e9),
  );
  out.writeDigits(lastDivision.remainder, 9);
}

export function writeBigDecimal(out: JsonOutputBuffer, unscaled: bigint, scale: number): void {
  if (unscaled < 0n) out.writeByte(MINUS);
  const digits = (unscaled < 0n ? -unscaled : unscaled).toString().padStart(scale + 1, '0');
  out.writeAscii(scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`);
}

/** Writes a decimal whose `unscaled` value is exactly representable as a double. */
export function writeDecimal(out: JsonOutputBuffer, unscaled: number, scale: number): void {
  if (scale === 0) return out.writeInteger(unscaled);
  if (unscaled < 0) out.writeByte(MINUS);
  const magnitude = Math.abs(unscaled);
  const scaleFactor = POWERS_OF_TEN[Math.min(scale, 16)];
  const fraction = magnitude % scaleFactor;
  out.writeInteger((magnitude - fraction) / scaleFactor);
  out.writeByte(DECIMAL_POINT);
  if (scale <= 9) return out.writeDigits(fraction, scale);
  out.writeDigits((fraction - (fraction % 1e9)) / 1e9, scale - 9);
  out.writeDigits(fraction % 1e9, 9);
}

export function writeLongDecimal(out: JsonOutputBuffer, high: number, low: number, scale: number): void {
  if (isSafeInteger(high)) writeDecimal(out, high * 2 ** 32 + (low >>> 0), scale);
  else writeBigDecimal(out, (BigInt(high) << 32n) + BigInt(low >>> 0), scale);
}

/** Writes a double. An integral value ends in `.0`, to distinguish a double from an integer. */
export function writeDouble(out: JsonOutputBuffer, value: number): void {
  const magnitude = Math.abs(value);
  const millionths = Math.floor(magnitude * 1e6 + 0.5);
  // Distinct decimals of up to 15 digits map to distinct doubles, so these digits are the shortest
  // representation.
  if (magnitude < 1e9 && millionths / 1e6 === magnitude) {
    if (value < 0 || Object.is(value, -0)) out.writeByte(MINUS);
    const integerPart = Math.floor(magnitude);
    out.writeInteger(integerPart);
    return integerPart === magnitude
      ? out.writeToken(ZERO_FRACTION_TOKEN)
      : out.writeFraction(1000 * (millionths - 1e6 * integerPart));
  }
  if (!Number.isFinite(value)) return out.writeAscii(`"${value}"`);
  out.writeAscii(String(value));
  if (magnitude < 1e21 && Number.isInteger(value)) out.writeToken(ZERO_FRACTION_TOKEN);
}

/** Returns the double with the fewest decimal digits that rounds to the float `value`. */
function toShortestFloat(value: number): number {
  const magnitude = Math.abs(value);
  // For magnitudes between 1e-4 and 1e6, scaling by a power of ten rounds only once.
  if (magnitude > 1e-4 && magnitude < 1e6) {
    // The search starts at six significant digits: any shorter form is the six-digit form without its
    // trailing zeros.
    for (let fractionDigits = 5 - Math.floor(Math.log10(magnitude)); fractionDigits <= 12; fractionDigits++) {
      const scaled = value * POWERS_OF_TEN[fractionDigits];
      const digits = Math.round(scaled);
      if (Math.fround(digits / POWERS_OF_TEN[fractionDigits]) !== value) continue;
      if (Math.abs(digits - scaled) === 0.5) break;
      return digits / POWERS_OF_TEN[fractionDigits];
    }
  }
  if (magnitude === 0 || !Number.isFinite(magnitude)) return value;
  const javaValue = Number(formatJavaFloat(magnitude));
  return (
    Math.sign(value) *
    (magnitude < MIN_NORMAL_FLOAT || Number.isInteger(Math.log2(magnitude))
      ? removeRedundantDigit(javaValue)
      : javaValue)
  );
}

/**
 * Removes one digit from `javaValue` if the result rounds to the same float. Java prints at least two digits,
 * and the rounding interval above a power of two is twice as wide as the interval below.
 */
function removeRedundantDigit(javaValue: number): number {
  const [digits, exponent] = javaValue.toExponential().replace('.', '').split('e');
  const scale = Number(exponent) - digits.length + 2;
  const [roundedDown, roundedUp] = [0, 1].map((step) =>
    Number(`${Math.floor(Number(digits) / 10) + step}e${scale}`),
  );
  const candidates = Number(digits) % 10 < 5 ? [roundedDown, roundedUp] : [roundedUp, roundedDown];
  return candidates.find((candidate) => Math.fround(candidate) === Math.fround(javaValue)) ?? javaValue;
}

export function writeFloat(out: JsonOutputBuffer, value: number): void {
  writeDouble(out, toShortestFloat(value));
}

export function writeFloat16(out: JsonOutputBuffer, bits: number): void {
  const [sign, exponent, fraction] = [bits & 0x8000 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return writeDouble(out, fraction === 0 ? sign * Infinity : NaN);
  const ulp = 2 ** (Math.max(exponent, 1) - 25);
  const magnitude = (exponent === 0 ? fraction : 1024 + fraction) * ulp;
  // Below a power of two, the spacing between values is halved. A tie rounds to the even fraction.
  const [lowerBound, upperBound] = [
    magnitude - ulp / (fraction === 0 && exponent > 1 ? 4 : 2),
    magnitude + ulp / 2,
  ];
  const isInRoundingInterval = (candidate: number): boolean =>
    fraction % 2 === 0
      ? candidate >= lowerBound && candidate <= upperBound
      : candidate > lowerBound && candidate < upperBound;
  const candidates = [1, 2, 3, 4, 5].map((digits) => Number(magnitude.toPrecision(digits)));
  writeDouble(out, sign * candidates.find(isInRoundingInterval)!);
}
