// Header and footer parsers are generators so that one implementation serves both the synchronous
// RecordReader and asynchronous inspection.
import type { FileRangeReader } from '../../common/data/inspection';
import { type ByteSource, readRange } from '../io/fs-data-input-stream';

/**
 * A generator that yields byte ranges of a file and receives their contents. It receives fewer bytes at the
 * end of the file.
 */
export type RangeReadGenerator<T> = Generator<[start: number, length: number], T, Buffer>;

export function runRangeReadsSync<T>(generator: RangeReadGenerator<T>, source: ByteSource): T {
  let step = generator.next();
  while (!step.done) step = generator.next(readRange(source, ...step.value));
  return step.value;
}

export async function runRangeReadsAsync<T>(
  generator: RangeReadGenerator<T>,
  path: string,
  readBytes: FileRangeReader,
): Promise<T> {
  let step = generator.next();
  while (!step.done) step = generator.next(await readBytes(path, ...step.value));
  return step.value;
}
