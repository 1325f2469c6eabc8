/** Input that exceeds these limits is rejected. docs/reference/formats.md lists the limits for users. */
export const MAX_RECORD_BYTES = 256 * 2 ** 20;
export const MAX_SPLITS = 50_000_000;
/**
 * The maximum split count of a plan that stores an object for each split or part: combined splits, and the
 * splits of a custom format.
 */
export const MAX_LISTED_SPLITS = 1_000_000;
export const MAX_FILES = 1_000_000;
export const MAX_NESTING_DEPTH = 64;
/** The maximum total number of elements in all maps, arrays and lists of one key or value. */
export const MAX_ELEMENTS = 1_000_000;
/**
 * The maximum nesting depth of a custom reader's objects in JSON Lines and CSV. StructureBuilder.java
 * duplicates this limit and `MAX_ELEMENTS`.
 */
export const MAX_EXPORTED_NESTING_DEPTH = 256;
/**
 * The maximum column count of a CSV file, including the `split` column. Spreadsheets cannot open more
 * columns.
 */
export const MAX_CSV_COLUMNS = 16_384;
export const MAX_GLOB_ALTERNATIVES = 100_000;
export const MAX_BUFFER_BYTES = 64 * 2 ** 20;
export const MAX_DELIMITER_BYTES = 4096;
/** The maximum size of a header, footer or index in an Avro, Parquet or ORC file. */
export const MAX_FOOTER_BYTES = 128 * 2 ** 20;
/**
 * The maximum size of a Parquet page, compressed or uncompressed. pyarrow ends a page only after 1,024
 * values, regardless of their size.
 */
export const MAX_PAGE_BYTES = 2 ** 30;
/** The maximum number of values in a Parquet page or in a dictionary. */
export const MAX_PAGE_VALUES = 2 ** 26;
export const MAX_SCHEMA_DEPTH = 200;
/**
 * The maximum nesting depth of a value. Only a recursive Avro schema can produce a value that is deeper than
 * the schema.
 */
export const MAX_ROW_DEPTH = 1500;

export const INT_MAX = 2 ** 31 - 1;
export const LONG_MAX = 2 ** 63;
