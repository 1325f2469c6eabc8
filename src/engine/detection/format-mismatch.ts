// Describes a file whose content does not match its input format or its suffix. Failures and findings share
// these messages.
import { t } from '@vscode/l10n';
import type { FileSample } from '../../common/data/inspection';
import { getBaseName } from '../../common/formatting/paths';
import { formatSize } from '../../common/formatting/sizes';
import type { CompressionCodec } from '../codecs/codec';
import { getCodec, LZO_CODECS } from '../codecs/registry';
import { SEQUENCE_FILE_FORMAT } from '../formats/sequence/file-format';
import { type FileKind, isTextLike, TAR } from '../io/signatures';
import { type BuiltinFormat, findBuiltinFormat, getFormatFamily } from '../registry/formats';
import { detectLayers } from './file-kinds';
import { detectPartialCopy } from './partial-copies';

export interface FormatMismatch {
  message: string;
  remedy: string;
  /** The built-in format that can read the file unchanged. */
  format?: string;
  /**
   * Whether the reader cannot decode the file at all, in which case this mismatch explains any reader
   * failure.
   */
  causesReadFailure: boolean;
}

/** The suffixes of the codecs whose files always start with a magic number. */
const SUFFIXES_WITH_MAGIC = ['.gz', '.bz2', '.zst', '.lzo'];
const FRAMED_SUFFIXES = ['.snappy', '.lz4', '.lzo_deflate'];
/** The minimum size of a heap allocation that is reported. */
const LARGE_ALLOCATION_BYTES = 128 * 2 ** 20;

/** Returns the codec with which `format` decompresses the file at `path`. */
export function getAppliedCodec(format: string, path: string): CompressionCodec | undefined {
  return getFormatFamily(format).getCodec(path);
}

/**
 * Returns whether `head` is text. A head that starts with a magic number is not text, because a truncated
 * binary file may contain only its magic number.
 */
const isText = (head: Buffer): boolean =>
  isTextLike(head) && !/^(?:PAR[1E]|ORC|BZh\d|x[\x9c\xda]|\x89LZO)/.test(head.toString('latin1', 0, 4));

function describeLayers(layers: FileKind[]): string {
  return layers
    .map((kind) => kind.getDisplayName())
    .reduce((outer, inner) => t('{0} inside {1}', inner, outer));
}

/** Returns the remedy that makes a file with these `layers` readable. */
function getLayersHint(path: string, layers: FileKind[], readsText: boolean): string {
  const [outer] = layers;
  const inner = layers.at(-1)!;
  if (layers.length > 1) {
    if (inner.format)
      return t('Decompress the file and use {0}. This format cannot be read through a codec.', inner.format);
    if (inner.remedy)
      return inner === TAR
        ? inner.remedy()
        : `${t('Decompress the {0} layer first.', outer.getDisplayName())} ${inner.remedy()}`;
    return t(
      'Decompress the file until one compression layer remains, and use the suffix {0}.',
      inner.suffix!,
    );
  }
  if (outer.format) return t('Use {0}.', outer.format);
  if (outer.remedy) return outer.remedy();
  const suffix = outer.suffix!;
  if (!readsText)
    return t('If the content is text, use TextInputFormat and a file name that ends in {0}.', suffix);
  if (getCodec(detectPartialCopy(path)?.finalPath ?? '')?.suffix === suffix)
    return t('Wait until the file is completely written and its name ends in {0}.', suffix);
  return LZO_CODECS.includes(getCodec(suffix)!)
    ? t('Rename the file to end in {0}, which Hadoop reads with hadoop-lzo.', suffix)
    : t('Rename the file to end in {0}.', suffix);
}

function createEmptyFileMismatch(name: string, readerName: string): FormatMismatch {
  return {
    message: t('{0} is empty, but {1} requires a header.', name, readerName),
    remedy: t(
      'Delete the file, or exclude it from the input. Its writer may have failed or may still be running.',
    ),
    causesReadFailure: true,
  };
}

/** Finds a mismatch for the SequenceFile, Avro, Parquet and ORC formats, which ignore the file suffix. */
function findContainerMismatch(
  { file, head }: FileSample,
  { id, registration }: BuiltinFormat,
): FormatMismatch | undefined {
  const name = getBaseName(file.path);
  const createMismatch = (message: string, remedy: string, format?: string): FormatMismatch => ({
    message,
    remedy,
    format,
    causesReadFailure: true,
  });
  if (file.length === 0) return createEmptyFileMismatch(name, id);
  if (registration.fileFormat.detectFormat?.(head)) return undefined;
  const describeContent = (description: string): string =>
    t('{0} contains {1}, which {2} cannot read.', name, description, id);
  if (
    registration.fileFormat === SEQUENCE_FILE_FORMAT &&
    name === 'bloom' &&
    head.indexOf('ffffffff', 'hex') === 0
  )
    return createMismatch(
      describeContent(t('a BloomMapFile filter')),
      t('Use only the files named "data" as input.'),
    );
  const layers = detectLayers(file.path, head);
  if (layers.length > 0)
    return createMismatch(
      describeContent(describeLayers(layers)),
      getLayersHint(file.path, layers, false),
      layers[0].format,
    );
  if (!isText(head)) return undefined;
  return createMismatch(
    describeContent(t('plain text')),
    t('Read the file with TextInputFormat, or remove it from the input if it is not a data file.'),
  );
}

/**
 * Describes the effect of a large chunk length. Hadoop reads bytes 4 to 7 as the length of the first chunk,
 * and allocates that much memory before it reads the chunk.
 */
function describeChunkAllocation({ file, head }: FileSample, codec: CompressionCodec): string[] {
  if (!FRAMED_SUFFIXES.includes(codec.suffix) || head.length < 8 || head.readInt32BE(0) === 0) return [];
  const length = head.readInt32BE(4);
  if (length < LARGE_ALLOCATION_BYTES || length <= file.length - 8) return [];
  return [
    t(
      'Hadoop allocates {0} for the first chunk. A task with a smaller heap runs out of memory; a task with enough heap completes with no records and no error.',
      formatSize(length),
    ),
  ];
}

function createCodecMismatch(
  sample: FileSample,
  codec: CompressionCodec,
  description: string,
  remedy: string,
): FormatMismatch {
  const cause = t(
    "{0} contains {1}, but Hadoop selects the codec by file suffix and decodes the file with Hadoop's {2} codec.",
    getBaseName(sample.file.path),
    description,
    codec.name,
  );
  return {
    message: [cause, ...describeChunkAllocation(sample, codec)].join(' '),
    remedy,
    causesReadFailure: true,
  };
}

/** Finds a mismatch for a format that selects a codec by the file suffix. */
function findStreamMismatch(sample: FileSample): FormatMismatch | undefined {
  const { file, format, head, content } = sample;
  const name = getBaseName(file.path);
  const codec = getAppliedCodec(format, file.path);
  if (file.length === 0)
    return codec && SUFFIXES_WITH_MAGIC.includes(codec.suffix)
      ? createEmptyFileMismatch(name, codec.name)
      : undefined;
  const layers: FileKind[] =
    codec && content.length > 0
      ? [{ getDisplayName: (): string => codec.name, suffix: codec.suffix }, ...detectLayers('', content)]
      : detectLayers(file.path, head);
  if (layers.length === 0) {
    if (codec && isText(head))
      return createCodecMismatch(
        sample,
        codec,
        t('plain text'),
        t('Remove the suffix {0} from the file name.', codec.suffix),
      );
    // A head of fewer than 10 bytes may be the start of a truncated file.
    if (!codec || !SUFFIXES_WITH_MAGIC.includes(codec.suffix) || head.length < 10) return undefined;
    return {
      message: t(
        '{0} does not start with the header of {1}, or of any other known format. Its header is probably corrupt.',
        name,
        codec.name,
      ),
      remedy: t('Restore the file from its source, or exclude it from the input.'),
      causesReadFailure: false,
    };
  }
  const [description, remedy] = [describeLayers(layers), getLayersHint(file.path, layers, true)];
  if (codec && codec.suffix !== layers[0].suffix)
    return { ...createCodecMismatch(sample, codec, description, remedy), format: layers[0].format };
  if (codec && layers.length === 1) return undefined;
  const message = codec
    ? t(
        '{0} contains {1}. Hadoop decompresses only the outer {2} layer, and reads the inner bytes as records.',
        name,
        description,
        codec.name,
      )
    : t(
        '{0} contains {1}, but Hadoop selects the decoder by file suffix and input format, so it reads the raw bytes.',
        name,
        description,
      );
  return { message, remedy, format: layers[0].format, causesReadFailure: false };
}

/**
 * Returns undefined if the file matches its format and suffix, or if the format is not built in, since a
 * custom format may read any content.
 */
export function findFormatMismatch(sample: FileSample): FormatMismatch | undefined {
  const builtinFormat = findBuiltinFormat(sample.format);
  if (!builtinFormat) return undefined;
  return builtinFormat.registration.fileFormat.isContainer
    ? findContainerMismatch(sample, builtinFormat)
    : findStreamMismatch(sample);
}
