// Generates random Avro, Parquet or ORC files, and jobs that read them.
import fs from 'node:fs';
import path from 'node:path';
import { deflateRawSync } from 'node:zlib';
import type { Job } from '../../../src/common/data/job';
import { SPLIT_MAXSIZE, SPLIT_MINSIZE } from '../../../src/engine/conf/keys';
import { createJobForPaths } from '../../support/jobs';
import type { Random } from '../../support/random';
import { type RowFileKind, type RowFileSpec, ROW_FORMATS, type RowOracle } from '../../support/rows';

const CODECS: Record<RowFileKind, string[]> = {
  avro: ['null', 'deflate', 'snappy', 'bzip2', 'xz', 'zstandard'],
  parquet: ['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'ZSTD', 'LZ4', 'LZ4_RAW', 'LZO'],
  orc: ['NONE', 'ZLIB', 'SNAPPY', 'LZO', 'LZ4', 'ZSTD'],
};

/** The compressed form of an empty block for each codec. Avro appends a checksum to Snappy data. */
const EMPTY_BLOCK_BY_CODEC: Record<string, Buffer> = {
  null: Buffer.alloc(0),
  deflate: deflateRawSync(''),
  snappy: Buffer.alloc(5),
};

export interface RowScenario {
  jobs: Job[];
  /** The parameters with which each file was generated, for the failure report. */
  fileParameters: object[];
}

function generateFileSpec(random: Random, kind: RowFileKind): RowFileSpec {
  const isLarge = random.nextBooleanWithOdds(12);
  // A large file has enough rows for a sub-split to start inside a stripe or a row group.
  const [minRows, maxRows] = kind === 'parquet' ? [24_000, 50_000] : [10_500, 24_000];
  return {
    schemaSeed: random.nextInt(2 ** 31),
    seed: random.nextInt(2 ** 31),
    rows: isLarge
      ? random.nextIntInRange(minRows, maxRows)
      : random.nextInt(random.pick([4, 60, 60, 400, 400, 2000])),
    groups: isLarge ? random.nextIntInRange(1, 2) : random.pick([1, 2, 5, 12]),
    columns: random.nextIntInRange(1, isLarge ? 3 : 10),
    codec: random.pick(CODECS[kind]),
  };
}

function findSyncMarkerEnds(avroBytes: Buffer) {
  const sync = avroBytes.subarray(-16);
  const endOffsets: number[] = [];
  for (let offset = avroBytes.indexOf(sync); offset >= 0; offset = avroBytes.indexOf(sync, offset + 16))
    endOffsets.push(offset + 16);
  return endOffsets;
}

function corruptAvroFile(random: Random, file: string, codec: string) {
  const bytes = fs.readFileSync(file);
  const markerEnd = random.pick(findSyncMarkerEnds(bytes));
  const emptyBlockData = EMPTY_BLOCK_BY_CODEC[codec];
  if (emptyBlockData && random.nextBooleanWithOdds(2)) {
    const block = [Buffer.of(0, 2 * emptyBlockData.length), emptyBlockData, bytes.subarray(-16)];
    fs.writeFileSync(
      file,
      Buffer.concat([bytes.subarray(0, markerEnd), ...block, bytes.subarray(markerEnd)]),
    );
    return { emptyBlockOffset: markerEnd };
  }
  const truncatedLength = Math.min(
    bytes.length,
    random.nextBooleanWithOdds(2)
      ? markerEnd + random.pick([-17, -16, -1, 0, 1, 1, 2, 3, 5])
      : random.nextInt(bytes.length),
  );
  fs.truncateSync(file, truncatedLength);
  return { truncatedLength };
}

/**
 * Returns a random split size in bytes. For Avro, half of the sizes put a split boundary at or next to a sync
 * marker, where a block moves from one split to the next.
 */
function generateSplitSize(random: Random, kind: RowFileKind, file: string) {
  const bytes = fs.readFileSync(file);
  if (kind === 'avro' && bytes.length > 16 && random.nextBooleanWithOdds(2))
    return Math.max(
      bytes.length >> 4,
      random.pick(findSyncMarkerEnds(bytes)) + random.pick([-17, -16, -15, -1, 0, 1]),
      1,
    );
  return Math.max(16, Math.ceil(bytes.length / (1 + random.nextInt(1200) / 100)));
}

function generateSplitConf(random: Random, isMapredApi: boolean, splitBytes: number): Record<string, number> {
  if (random.nextBooleanWithOdds(8)) return {};
  if (!isMapredApi)
    return random.nextBooleanWithOdds(4) ? { 'dfs.blocksize': splitBytes } : { [SPLIT_MAXSIZE]: splitBytes };
  return random.nextBooleanWithOdds(2)
    ? { 'mapreduce.job.maps': random.nextIntInRange(1, 12) }
    : { 'mapreduce.job.maps': 1000, [SPLIT_MINSIZE]: splitBytes };
}

function generateDirectoryConf(random: Random, kind: RowFileKind) {
  return {
    ...(random.nextBooleanWithOdds(2) && { 'mapreduce.input.fileinputformat.input.dir.recursive': 'true' }),
    ...(kind === 'avro' &&
      random.nextBooleanWithOdds(3) && { 'avro.mapred.ignore.inputs.without.extension': 'false' }),
  };
}

export async function generateRowScenario(
  random: Random,
  kind: RowFileKind,
  directory: string,
  oracle: RowOracle,
): Promise<RowScenario> {
  const fileSpec = generateFileSpec(random, kind);
  const file = path.join(directory, `in/part-0.${kind}`);
  const { projection, ...writeResult } = await oracle.writeFile(kind, file, fileSpec);
  const fileParameters: object[] = [{ ...fileSpec, ...writeResult }];
  const isDirectoryInput = fileSpec.rows < 500 && random.nextBooleanWithOdds(4);
  const hasMixedSchemas = isDirectoryInput && random.nextBooleanWithOdds(3);
  if (isDirectoryInput) {
    for (const name of [
      `part-1.${kind}`,
      'part-2',
      `day=1/part-0.${kind}`,
      `day=1/_old/a.${kind}`,
      `.part-3.${kind}`,
    ]) {
      if (random.nextBooleanWithOdds(2)) continue;
      const { seed, codec, schemaSeed } = generateFileSpec(random, kind);
      const extraFileSpec = {
        ...fileSpec,
        seed,
        codec,
        rows: random.nextInt(40),
        ...(hasMixedSchemas && { schemaSeed }),
      };
      fileParameters.push({
        name,
        ...extraFileSpec,
        ...(await oracle.writeFile(kind, path.join(directory, 'in', name), extraFileSpec)).settings,
      });
    }
    fs.writeFileSync(path.join(directory, 'in/_SUCCESS'), '');
    if (random.nextBooleanWithOdds(4)) fs.writeFileSync(path.join(directory, `in/part-4.${kind}`), '');
  } else if (kind === 'avro' && random.nextBooleanWithOdds(3))
    fileParameters.push(corruptAvroFile(random, file, fileSpec.codec));

  const jobs = random.generateArray(fileSpec.rows > 10_000 ? 2 : 3, (index) => {
    const apiIndex = random.nextInt(2);
    return createJobForPaths(directory, [isDirectoryInput ? 'in' : file], ROW_FORMATS[kind][apiIndex], {
      ...generateSplitConf(
        random,
        apiIndex === 1,
        Math.max(isDirectoryInput ? 300 : 1, generateSplitSize(random, kind, file)),
      ),
      ...(isDirectoryInput && generateDirectoryConf(random, kind)),
      ...(index === 1 && !hasMixedSchemas && projection),
    });
  });
  return { jobs, fileParameters };
}
