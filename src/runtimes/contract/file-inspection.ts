// Inspects and samples files by their bytes, in the same way for every runtime.
import type { FileInspection, FileRangeReader, FileSample } from '../../common/data/inspection';
import type { JobOptions } from '../../common/data/job';
import type { InputFile } from '../../common/data/splits';
import { decodeHead } from '../../engine/codecs/codec';
import { getAppliedCodec } from '../../engine/detection/format-mismatch';
import { inspectByFileName } from '../../engine/formats/text/file-format';
import { getScheme } from '../../engine/fs/path';
import {
  CHECKSUM_HEADER_BYTES,
  findFirstChecksumMismatch,
  getChecksumPath,
  parseChunkSize,
  getChecksumOffset,
} from '../../engine/io/checksums';
import { SIGNATURE_SAMPLE_BYTES } from '../../engine/io/signatures';
import { BUILTIN_FILE_FORMATS } from '../../engine/registry/formats';
import type { InputFiles } from './runtime';

const SAMPLE_BYTES = 64 * 1024;
/** bzip2 produces no output until it has read a complete block. */
const COMPRESSED_SAMPLE_BYTES = 1024 * 1024;

/**
 * Returns a file's metadata. A file with recognized magic bytes is inspected as that file type, whatever the
 * job's format.
 */
async function inspectFile(file: InputFile, readBytes: FileRangeReader): Promise<FileInspection> {
  const { path } = file;
  const firstBytes = await readBytes(path, 0, SIGNATURE_SAMPLE_BYTES);
  const content = BUILTIN_FILE_FORMATS.find((candidate) => candidate.detectFormat?.(firstBytes));
  return (await content?.inspectFile?.(file, readBytes)) ?? inspectByFileName(path, readBytes);
}

/** Returns the number of bytes to sample from the start of the file at `path`. */
export function getSampleLength(path: string, { format }: JobOptions): number {
  return getAppliedCodec(format, path) ? COMPRESSED_SAMPLE_BYTES : SAMPLE_BYTES;
}

export function createSample(file: InputFile, { format, conf }: JobOptions, firstBytes: Buffer): FileSample {
  const codec = getAppliedCodec(format, file.path);
  const { content, hasEnded } = codec
    ? decodeHead(codec, firstBytes, SAMPLE_BYTES, conf)
    : { content: firstBytes, hasEnded: true };
  return {
    file,
    format,
    head: firstBytes,
    content,
    isComplete: hasEnded && firstBytes.length >= file.length,
  };
}

async function findChecksumMismatchOffset(
  readBytes: FileRangeReader,
  { path, length }: InputFile,
  firstBytes: Buffer,
): Promise<number | undefined> {
  const readChecksums = (start: number, end: number): Promise<Buffer> =>
    readBytes(getChecksumPath(path), start, end - start);
  const chunkSize = getScheme(path)
    ? undefined
    : parseChunkSize(await readChecksums(0, CHECKSUM_HEADER_BYTES));
  if (chunkSize === undefined) return undefined;
  const chunks =
    firstBytes.length >= length
      ? firstBytes
      : firstBytes.subarray(0, firstBytes.length - (firstBytes.length % chunkSize));
  const staleOffset = findFirstChecksumMismatch(
    chunks,
    await readChecksums(CHECKSUM_HEADER_BYTES, getChecksumOffset(chunks.length, chunkSize)),
    chunkSize,
  );
  const checksumFileLength = getChecksumOffset(length, chunkSize);
  const lastChunkOffset = chunkSize * Math.floor((length - 1) / chunkSize);
  return (
    staleOffset ??
    ((await readChecksums(checksumFileLength - 1, checksumFileLength)).length === 0
      ? lastChunkOffset
      : undefined)
  );
}

async function sampleFile(file: InputFile, job: JobOptions, readBytes: FileRangeReader): Promise<FileSample> {
  const firstBytes = await readBytes(file.path, 0, getSampleLength(file.path, job));
  // Hadoop also continues without verification if it cannot open the checksum file.
  const staleChunkOffset = await findChecksumMismatchOffset(readBytes, file, firstBytes).catch(
    () => undefined,
  );
  return { ...createSample(file, job, firstBytes), checksumMismatchOffset: staleChunkOffset };
}

/** Creates an `InputFiles` from the two operations that depend on the runtime. */
export function createInputFiles(
  job: JobOptions,
  { listFiles, readBytes }: Pick<InputFiles, 'listFiles' | 'readBytes'>,
): InputFiles {
  return {
    listFiles,
    readBytes,
    inspectFile: (file) => inspectFile(file, readBytes),
    sampleFile: (file) => sampleFile(file, job, readBytes),
  };
}
