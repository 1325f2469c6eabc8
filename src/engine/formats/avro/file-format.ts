import { t } from '@vscode/l10n';
import { formatCount } from '../../../common/formatting/sizes';
import { type FileFormatDescriptor, hasBinaryMagic, ROW_CONTAINER_PROPERTIES } from '../file-format';
import type * as Decoder from './decoder';
import { AVRO_MAGIC } from './decoder/magic';

/** Loads the Avro decoder on first use, because initializing the decoder at startup would slow every job. */
// eslint-disable-next-line @typescript-eslint/no-require-imports -- the engine is synchronous
export const loadAvroDecoder = (): typeof Decoder => require('./decoder') as typeof Decoder;

export const AVRO_FILE_FORMAT: FileFormatDescriptor = {
  ...ROW_CONTAINER_PROPERTIES,

  detectFormat: (head) =>
    hasBinaryMagic(head, AVRO_MAGIC) ? { name: 'Avro', format: 'AvroKeyInputFormat' } : undefined,

  inspectFile: (file, readBytes) => loadAvroDecoder().inspectAvro(file, readBytes),

  explainRowGroup: ({ start, length }, ownerSplitIndex) =>
    t(
      'The sync marker before the block at bytes {0} to {1} is in split {2}, so that split reads the entire block.',
      ...[start, start + length].map(formatCount),
      ownerSplitIndex,
    ),
};
