import type { Path } from '../fs/path';
import type { InputStream } from '../io/input-stream';
import type { TaskAttemptContext } from '../mapreduce/context';
import {
  BlockDecompressorStream,
  type ChunkDecoder,
  decodeLz4,
  decodeLzo,
  decodeSnappy,
} from './block-stream';
import { Bzip2Stream } from './bzip2-stream';
import type { CodecContext, CompressionCodec } from './codec';
import { InflateStream, tryInflateValue } from './inflate-stream';
import type { DeflateWrapper } from './inflaters';
import { LzopStream } from './lzop-stream';
import { ZstdStream } from './zstd-stream';

const qualifyClassNames = (...names: string[]): string[] =>
  names.map((name) => `org.apache.hadoop.io.compress.${name}`);

function createInflateCodec(
  wrapper: DeflateWrapper,
): Pick<CompressionCodec, 'createInputStream' | 'tryDecompress'> {
  return {
    createInputStream: (file, context) => new InflateStream(file, wrapper, context),
    tryDecompress: (input, from, to, out) => tryInflateValue(wrapper, input, from, to, out),
  };
}

function createBlockCodec(name: string, className: string, decodeChunk: ChunkDecoder): CompressionCodec {
  return {
    name,
    suffix: `.${name.toLowerCase()}`,
    classNames: qualifyClassNames(className),
    createInputStream: (file, context) => new BlockDecompressorStream(file, name, decodeChunk, context),
  };
}

export const DEFLATE: CompressionCodec = {
  name: 'deflate',
  suffix: '.deflate',
  classNames: qualifyClassNames('DefaultCodec', 'DeflateCodec'),
  ...createInflateCodec('zlib'),
};
export const BZIP2: CompressionCodec = {
  name: 'bzip2',
  suffix: '.bz2',
  classNames: qualifyClassNames('BZip2Codec'),
  createInputStream: (file, context) => new Bzip2Stream(file, context),
};

/**
 * Returns the codec's class names in hadoop-lzo, in the Hadoop versions that included LZO, and in
 * aircompressor.
 */
const getLzoClassNames = (name: string): string[] => [
  `com.hadoop.compression.lzo.${name}`,
  ...qualifyClassNames(name),
  `io.airlift.compress.lzo.${name}`,
  `io.airlift.compress.v3.lzo.${name}`,
];

/** The LZO codecs, which Apache Hadoop does not include. */
export const LZO_CODECS: readonly CompressionCodec[] = [
  {
    ...createBlockCodec('LZO', 'LzoCodec', decodeLzo),
    suffix: '.lzo_deflate',
    classNames: getLzoClassNames('LzoCodec'),
  },
  {
    name: 'lzop',
    suffix: '.lzo',
    classNames: getLzoClassNames('LzopCodec'),
    createInputStream: (file, context) => new LzopStream(file, context),
  },
];

export const CODECS: readonly CompressionCodec[] = [
  DEFLATE,
  { name: 'gzip', suffix: '.gz', classNames: qualifyClassNames('GzipCodec'), ...createInflateCodec('gzip') },
  BZIP2,
  createBlockCodec('Snappy', 'SnappyCodec', decodeSnappy),
  createBlockCodec('LZ4', 'Lz4Codec', decodeLz4),
  {
    name: 'zstd',
    suffix: '.zst',
    classNames: qualifyClassNames('ZStandardCodec'),
    createInputStream: (file) => new ZstdStream(file),
  },
  ...LZO_CODECS,
];

/** Returns the codec for `path`. Hadoop selects a codec by the file suffix only, never by the content. */
export function getCodec(path: Path | string): CompressionCodec | undefined {
  const name = path.toString().toLowerCase();
  return CODECS.find(({ suffix }) => name.endsWith(suffix));
}

export function isSplittableName(path: Path | string): boolean {
  const codec = getCodec(path);
  return codec === undefined || codec === BZIP2;
}

export function createCodecContext(
  task: TaskAttemptContext,
  file: Path,
  exactReadSize?: number,
): CodecContext {
  const path = file.toString();
  return {
    conf: task.getConfiguration(),
    path,
    exactReadSize,
    onDataDropped: (offset, cause) => task.diagnostics.push({ kind: 'data-dropped', path, offset, cause }),
  };
}

/** Opens the entire file at `path`, decompressed by the codec that matches its suffix. */
export function openDecompressed(path: Path, task: TaskAttemptContext): InputStream {
  const file = path.getFileSystem(task.getConfiguration()).open(path);
  return getCodec(path)?.createInputStream(file, createCodecContext(task, path)) ?? file;
}
