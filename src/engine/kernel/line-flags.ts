// The bit flags that anomalies.as.ts returns. Both AssemblyScript and TypeScript compile this file.

// Flags for a byte range. If a range has none of these flags, its lines need no individual checks.
export const HAS_NON_ASCII = 1;
export const HAS_NUL = 2;
export const HAS_CR = 4;
export const HAS_QUOTE = 8;
export const MAY_HAVE_BOM = 16;

// Flags for one line, which are also used to request checks. Requesting MALFORMED also checks for BOM, and
// BINARY is checked only together with MALFORMED.
export const MALFORMED = 1;
/** The line contains a NUL byte, or is malformed UTF-8 and contains control bytes. */
export const BINARY = 2;
export const BOM = 4;
export const LONE_CR = 8;
export const NO_SEPARATOR = 16;
export const FEW_FIELDS = 32;
export const OPENS_JSON = 64;
/**
 * The line has an odd number of quotes. `OPENS_QUOTE`, `CLOSES_QUOTE`, `OPENS_FIELD` and `CLOSES_FIELD`
 * describe the unmatched quote.
 */
export const ODD_QUOTES = 128;
/** The line ends inside a quoted CSV field or, with OPENS_JSON, inside a JSON string. */
export const OPENS_QUOTE = 256;
/** When parsed as CSV from inside a quoted field, the line ends outside the field. */
export const CLOSES_QUOTE = 512;
/** The opening or closing quote is next to a CSV separator, which is rare for quotes in prose. */
export const OPENS_FIELD = 1024;
export const CLOSES_FIELD = 2048;
