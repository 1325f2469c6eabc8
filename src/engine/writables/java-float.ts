/** Converts `exponentialText`, a result of `toExponential()`, to Java's floating-point notation. */
function toJavaNotation(exponentialText: string): string {
  const [, sign, firstDigit, fractionDigits = '', exponentText] = /^(-?)(\d)(?:\.(\d*?)0*)?e(.*)$/.exec(
    exponentialText,
  )!;
  const exponent = Number(exponentText);
  if (exponent < -3 || exponent >= 7) return `${sign}${firstDigit}.${fractionDigits || '0'}E${exponent}`;
  if (exponent < 0) return `${sign}0.${'0'.repeat(-exponent - 1)}${firstDigit}${fractionDigits}`;
  return `${sign}${firstDigit}${fractionDigits.slice(0, exponent).padEnd(exponent, '0')}.${fractionDigits.slice(exponent) || '0'}`;
}

function formatSpecialValue(value: number): string | undefined {
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  return Number.isFinite(value) ? undefined : String(value);
}

export function formatJavaDouble(value: number): string {
  const shortestText = value.toExponential();
  // Java prints at least two digits, so the smallest double is 4.9E-324, not 5.0E-324.
  return (
    formatSpecialValue(value) ??
    toJavaNotation(shortestText.includes('.') ? shortestText : value.toExponential(1))
  );
}

/**
 * Formats `value` in exponential notation, rounding ties to the even digit as Java does. `toExponential()`
 * rounds ties away from zero.
 */
function roundHalfEven(value: number, decimals: number): string {
  const [digits, exponentText] = value.toExponential(40).split('e');
  const endIndex = digits.indexOf('.') + 1 + decimals;
  return /^[02468]50*$/.test(digits.slice(endIndex - 1))
    ? `${digits.slice(0, endIndex)}e${exponentText}`
    : value.toExponential(decimals);
}

export function formatJavaFloat(value: number): string {
  for (let decimals = 1; formatSpecialValue(value) === undefined; decimals++) {
    if (Math.fround(Number(value.toExponential(decimals))) !== value) continue;
    const roundedText = roundHalfEven(value, decimals);
    return toJavaNotation(
      Math.fround(Number(roundedText)) === value ? roundedText : value.toExponential(decimals),
    );
  }
  return formatSpecialValue(value)!;
}
