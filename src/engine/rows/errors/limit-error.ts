// The error for a Parquet, ORC or Avro file that exceeds one of the limits in limits.ts.
import { t } from '@vscode/l10n';
import { InputError } from '../../../common/errors';
import { formatCount } from '../../../common/formatting/sizes';
import * as limits from '../../validation/limits';

const LIMITS = {
  footerBytes: [limits.MAX_FOOTER_BYTES, () => t('The size of a footer, header or index, in bytes,')],
  pageBytes: [limits.MAX_PAGE_BYTES, () => t('The size of a page, in bytes,')],
  blockBytes: [limits.MAX_RECORD_BYTES, () => t('The size of a value, block or dictionary, in bytes,')],
  chunkBytes: [limits.MAX_BUFFER_BYTES, () => t('The compression block size, in bytes,')],
  rowBytes: [limits.MAX_RECORD_BYTES, () => t('The size of a row as JSON, in bytes,')],
  valueCount: [limits.MAX_PAGE_VALUES, () => t('The number of values in a page or dictionary')],
  groupRows: [limits.INT_MAX, () => t('The number of rows in a row group or stripe')],
  schemaDepth: [limits.MAX_SCHEMA_DEPTH, () => t('The nesting depth of the schema')],
  rowDepth: [limits.MAX_ROW_DEPTH, () => t('The nesting depth of a recursive value')],
  blockValues: [limits.MAX_ELEMENTS, () => t('The number of array items and nested records in a block')],
} satisfies Record<string, [limit: number, describe: () => string]>;

type LimitName = keyof typeof LIMITS;

/**
 * The maximum number of names in a reported column path. Without this limit, the error for the schema depth
 * limit would list 200 names.
 */
const MAX_PATH_NAMES = 5;

export class LimitError extends InputError {
  private readonly summary: string;
  private columnPath: string[] = [];

  /**
   * `actual` is the count at the time the limit was exceeded. Pass `limit` if the limit depends on the input.
   */
  constructor(name: LimitName, actual: number, limit: number = LIMITS[name][0]) {
    const summary = t(
      '{0} is at least {1}, which exceeds the limit of {2}.',
      LIMITS[name][1](),
      formatCount(actual),
      formatCount(limit),
    );
    super(summary, {
      remedy: t('If the file is not corrupt, run the format on the JVM (--jvm).'),
    });
    this.summary = summary;
  }

  /** Prepends `names` to the column path in the error message. */
  prependColumnPath(...names: string[]): this {
    this.columnPath = [...names, ...this.columnPath].slice(0, MAX_PATH_NAMES);
    this.message = t('Column {0}: {1}', this.columnPath.join('.'), this.summary);
    return this;
  }
}

export function checkLimit(name: LimitName, actual: number): void {
  if (actual > LIMITS[name][0]) throw new LimitError(name, actual);
}

/**
 * If `error` is a LimitError, prepends the field `name` to its column path. Returns any other error
 * unchanged.
 */
export function addColumnName(error: unknown, name: string | undefined): unknown {
  return error instanceof LimitError && name !== undefined ? error.prependColumnPath(name) : error;
}

export function withColumnErrorContext<T>(name: string | undefined, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw addColumnName(error, name);
  }
}
