// Detects a file's format from its first bytes, including formats inside compression layers.
import { t } from '@vscode/l10n';
import { type ChunkDecoder, decodeLz4, decodeLzo, decodeSnappy } from '../codecs/block-stream';
import { decodeHead } from '../codecs/codec';
import { getCodec } from '../codecs/registry';
import { AVRO_FILE_FORMAT } from '../formats/avro/file-format';
import { ORC_FILE_FORMAT } from '../formats/orc/file-format';
import { PARQUET_FILE_FORMAT } from '../formats/parquet/file-format';
import { SEQUENCE_FILE_FORMAT } from '../formats/sequence/file-format';
import { type FileKind, findSignature, SIGNATURE_SAMPLE_BYTES, TAR } from '../io/signatures';

const MAX_LAYERS = 4;
/** The number of bytes to decode per layer: enough for the next inner codec to produce output. */
const LAYER_SAMPLE_BYTES = 64 * 1024;
const MAX_BLOCK_BYTES = 2 ** 20;
const TAR_NAME_PATTERN = /\.(?:tar\.\w+|t(?:gz|bz2?|xz|zst))$/i;

const FRAMED_CODECS: [suffix: string, decode: ChunkDecoder][] = [
  ['.snappy', decodeSnappy],
  ['.lz4', decodeLz4],
  ['.lzo_deflate', decodeLzo],
];

/**
 * Detects Hadoop's block framing, which has no magic number, by checking that the first chunk decodes to the
 * declared block length.
 */
function detectHadoopFraming(head: Buffer, expectedSuffix: string | undefined): FileKind | undefined {
  if (head.length <= 8) return undefined;
  const [decodedLength, storedLength] = [head.readUInt32BE(0), head.readUInt32BE(4)];
  if (
    decodedLength === 0 ||
    decodedLength > MAX_BLOCK_BYTES ||
    storedLength === 0 ||
    8 + storedLength > head.length
  )
    return undefined;
  const chunk = head.subarray(8, 8 + storedLength);
  const matchingCodecs = FRAMED_CODECS.filter(
    ([, decode]) => decode(chunk, decodedLength)?.length === decodedLength,
  );
  const suffix = (matchingCodecs.find(([codecSuffix]) => codecSuffix === expectedSuffix) ??
    matchingCodecs.at(0))?.[0];
  return suffix
    ? { getDisplayName: () => t('Hadoop-framed {0}', getCodec(suffix)!.name), suffix }
    : undefined;
}

function detectContainerFormat(head: Buffer): FileKind | undefined {
  const headerBytes = head.subarray(0, SIGNATURE_SAMPLE_BYTES);
  const container = [SEQUENCE_FILE_FORMAT, AVRO_FILE_FORMAT, PARQUET_FILE_FORMAT, ORC_FILE_FORMAT]
    .map((content) => content.detectFormat!(headerBytes))
    .find(Boolean);
  return container && { getDisplayName: () => container.name, format: container.format };
}

/** Returns the file's format layers, outermost first. Text and unrecognized bytes are not layers. */
export function detectLayers(path: string, head: Buffer): FileKind[] {
  const layers: FileKind[] = [];
  for (let bytes = head; layers.length < MAX_LAYERS;) {
    const kind =
      findSignature(bytes) ??
      detectContainerFormat(bytes) ??
      detectHadoopFraming(bytes, getCodec(path)?.suffix);
    if (!kind) break;
    layers.push(kind);
    if (!kind.suffix) break;
    bytes = decodeHead(getCodec(kind.suffix)!, bytes, LAYER_SAMPLE_BYTES).content;
    // The two-byte zlib header is too short to identify the format unless some data decodes.
    if (bytes.length === 0 && kind.suffix === '.deflate') layers.pop();
    // bzip2 produces no output if its first block extends past `head`, so detect tar by the file name.
    if (bytes.length === 0 && kind.suffix === '.bz2' && TAR_NAME_PATTERN.test(path)) layers.push(TAR);
  }
  return layers;
}
