import { t } from '@vscode/l10n';
import { formatCount } from '../../../common/formatting/sizes';
import { type FileFormatDescriptor, hasBinaryMagic, ROW_CONTAINER_PROPERTIES } from '../file-format';
import type * as Decoder from './decoder';
import { ENCRYPTED_MAGIC, PARQUET_MAGIC } from './decoder/magic';

/**
 * Loads the Parquet decoder on first use, because initializing the decoder at startup would slow every job.
 */
// eslint-disable-next-line @typescript-eslint/no-require-imports -- the engine is synchronous
export const loadParquetDecoder = (): typeof Decoder => require('./decoder') as typeof Decoder;

export const PARQUET_FILE_FORMAT: FileFormatDescriptor = {
  ...ROW_CONTAINER_PROPERTIES,

  detectFormat: (head) =>
    hasBinaryMagic(head, PARQUET_MAGIC) || hasBinaryMagic(head, ENCRYPTED_MAGIC)
      ? { name: 'Parquet', format: 'ParquetInputFormat' }
      : undefined,

  inspectFile: (file, readBytes) => loadParquetDecoder().inspectParquet(file, readBytes),

  explainRowGroup: ({ start, length, ownershipOffset }, ownerSplitIndex) =>
    t(
      'The row group at bytes {0} to {1} has its midpoint at byte {2}, so split {3} reads the entire row group.',
      ...[start, start + length, ownershipOffset].map(formatCount),
      ownerSplitIndex,
    ),
};
