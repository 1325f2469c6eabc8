// Generates random file contents for a Spark data source, and reader options that match them.
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Random } from '../../support/random';
import type { SparkOracle } from '../../support/spark';
import { createTempDirectory, listFiles } from '../../support/tools';

export const LINE_SOURCES = ['text', 'csv', 'json'];
export const ROW_SOURCES = ['parquet', 'orc', 'avro'];

export interface SparkContentGenerator {
  generateFile(): Promise<{ suffix: string; bytes: Buffer }>;
  generateOptions(): Record<string, string>;
}

/** The contents of sample files that Spark wrote, by row format (parquet, orc or avro). */
export type SampleFilesBySource = Record<string, Buffer[]>;

const SMALL_ROW_GROUP_OPTIONS = {
  'parquet.block.row.count.limit': '25',
  'orc.stripe.row.count': '25',
  'orc.rows.between.memory.checks': '1',
  'avro.mapred.sync.interval': '700',
};

export async function writeSampleFiles(oracle: SparkOracle) {
  const sampleFiles: SampleFilesBySource = {};
  for (const source of ROW_SOURCES) {
    sampleFiles[source] = [];
    for (const rowCount of [0, 1, 30, 70, 200]) {
      const directory = path.join(createTempDirectory(), 'table');
      // Avro files are uncompressed, which makes it simple to insert an empty block.
      const compression = source === 'avro' ? 'uncompressed' : 'snappy';
      const options = { ...SMALL_ROW_GROUP_OPTIONS, compression, 'orc.row.batch.size': '5' };
      const failure = await oracle.send('write', { source, directory, rows: rowCount, options });
      if (failure) throw new Error(failure.error);
      sampleFiles[source].push(fs.readFileSync(listFiles(directory, `.${source}`)[0]));
    }
  }
  return sampleFiles;
}

function insertEmptyBlocks(random: Random, avroBytes: Buffer) {
  const sync = avroBytes.subarray(-16);
  const markerEnd = avroBytes.indexOf(sync, random.nextInt(avroBytes.length - 15)) + 16;
  const blocks = random.generateArray(random.pick([1, 1, 1, 2, 3]), () =>
    Buffer.concat([Buffer.of(0, 0), sync]),
  );
  return Buffer.concat([avroBytes.subarray(0, markerEnd), ...blocks, avroBytes.subarray(markerEnd)]);
}

export function createRowContentGenerator(
  random: Random,
  source: string,
  sampleFiles: SampleFilesBySource,
): SparkContentGenerator {
  return {
    async generateFile() {
      const bytes = random.pick(sampleFiles[source]);
      return {
        suffix: random.nextBooleanWithOdds(8) ? '' : `.${source}`,
        bytes: source === 'avro' && random.nextBooleanWithOdds(4) ? insertEmptyBlocks(random, bytes) : bytes,
      };
    },
    generateOptions: () => ({}),
  };
}

const WORDS = ['a', 'split', '分片', '😀', 'naïve', '#', ' ', '0123456789012345678901234567890123456789'];
const BLANK_LINES = ['', '', ' ', '\t', '  \t ', '\f', '\u00a0'];

const ENCODERS: Record<string, (text: string) => Buffer> = {
  'UTF-8': (text) => Buffer.from(text),
  'iso-8859-1': (text) => Buffer.from(text.replace(/[^\0-\xff]/gu, '?'), 'latin1'),
  'windows-1252': (text) => Buffer.from(text.replace(/[^\0-\xff]/gu, '?'), 'latin1'),
  'UTF-16LE': (text) => Buffer.from(text, 'utf16le'),
  'UTF-16BE': (text) => Buffer.from(text, 'utf16le').swap16(),
  'UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

function generateLine(random: Random, source: string) {
  if (random.nextBooleanWithOdds(7)) return random.pick(BLANK_LINES);
  const words = random.generateArray(random.nextIntInRange(1, 4), () => random.pick(WORDS)).join(',');
  if (source === 'json') return `${random.nextBooleanWithOdds(8) ? ' ' : ''}{"id":"${words}"}`;
  return random.nextBooleanWithOdds(6) ? random.pick(['#', ' #', '%']) + words : words;
}

async function compressBytes(oracle: SparkOracle, suffix: string, bytes: Buffer) {
  if (/gz/i.test(suffix)) return gzipSync(bytes);
  const codec = suffix === '.bz2' ? 'bzip2' : 'zstd';
  return Buffer.from(await oracle.send('compress', { codec, content: bytes.toString('base64') }), 'base64');
}

export function createLineContentGenerator(
  random: Random,
  source: string,
  oracle: SparkOracle,
): SparkContentGenerator {
  const lineSep = random.nextBooleanWithOdds(3)
    ? random.pick(['|', ';;', '\n', '\r\n', '\r', '§', '<->'])
    : undefined;
  const encoding = random.nextBooleanWithOdds(4) ? random.pick(Object.keys(ENCODERS)) : undefined;
  const suffixes = random.pick([[], [], ['.gz', '.bz2'], ['.gz', '.bz2', '.gzip', '.zstd', '.zst', '.GZ']]);
  const pickBooleanOption = () =>
    random.nextBooleanWithOdds(30) ? 'yes' : random.pick(['true', 'true', 'TRUE', 'false']);
  return {
    async generateFile() {
      const lineTerminators = lineSep
        ? [lineSep]
        : random.pick([['\n'], ['\n'], ['\r\n'], ['\n', '\r\n', '\r']]);
      const lines = random.generateArray(
        random.nextInt(random.pick([3, 12, 40])),
        () => generateLine(random, source) + random.pick(lineTerminators),
      );
      if (random.nextBooleanWithOdds(4)) lines.push(generateLine(random, source));
      if (random.nextBooleanWithOdds(6)) lines.unshift('\ufeff');
      const bytes = ENCODERS[encoding ?? 'UTF-8'](lines.join(''));
      const suffix = random.nextBooleanWithOdds(2) && random.pick(suffixes);
      return suffix
        ? { suffix, bytes: await compressBytes(oracle, suffix, bytes) }
        : { suffix: '.txt', bytes };
    },
    generateOptions: () => ({
      ...(lineSep && !random.nextBooleanWithOdds(6) && { [random.pick(['lineSep', 'linesep'])]: lineSep }),
      ...(encoding &&
        !random.nextBooleanWithOdds(6) && {
          [random.nextBooleanWithOdds(5) ? 'charset' : 'encoding']: encoding,
        }),
      ...(random.nextBooleanWithOdds(6) && {
        [source === 'text' ? 'wholetext' : 'multiLine']: pickBooleanOption(),
      }),
      ...(source === 'csv' && random.nextBooleanWithOdds(2) && { header: pickBooleanOption() }),
      ...(source === 'csv' &&
        random.nextBooleanWithOdds(2) && {
          comment: random.nextBooleanWithOdds(15) ? '//' : random.pick(['#', '%']),
        }),
    }),
  };
}
