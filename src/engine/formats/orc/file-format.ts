import { t } from '@vscode/l10n';
import { formatCount } from '../../../common/formatting/sizes';
import { type FileFormatDescriptor, hasBinaryMagic, ROW_CONTAINER_PROPERTIES } from '../file-format';
import type * as Decoder from './decoder';
import { ORC_MAGIC } from './decoder/magic';

/** Loads the ORC decoder on first use, because initializing the decoder at startup would slow every job. */
// eslint-disable-next-line @typescript-eslint/no-require-imports -- the engine is synchronous
export const loadOrcDecoder = (): typeof Decoder => require('./decoder') as typeof Decoder;

export const ORC_FILE_FORMAT: FileFormatDescriptor = {
  ...ROW_CONTAINER_PROPERTIES,

  detectFormat: (head) =>
    hasBinaryMagic(head, ORC_MAGIC) ? { name: 'ORC', format: 'OrcInputFormat' } : undefined,

  inspectFile: (file, readBytes) => loadOrcDecoder().inspectOrc(file, readBytes),

  explainRowGroup: ({ start, length }, ownerSplitIndex) =>
    t(
      'The stripe at bytes {0} to {1} starts in split {2}, so that split reads the entire stripe.',
      ...[start, start + length].map(formatCount),
      ownerSplitIndex,
    ),
};
