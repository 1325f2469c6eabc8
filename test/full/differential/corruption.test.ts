// Compares reads of corrupt files with Hadoop's, including files large enough to be read by two workers.
// CORRUPTION_ROUNDS multiplies the number of corruptions that are tested for each file.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { WORK_UNIT_BYTES } from '../../../src/features/scan/pool/work-units';
import { compareWithHadoop, countRecords } from '../../support/differential/comparison';
import { HadoopOracle, requireHadoop } from '../../support/hadoop';
import { createJobForPaths } from '../../support/jobs';
import { readOnCores } from '../../support/pool';
import { Random } from '../../support/random';
import { createTempDirectory } from '../../support/tools';

const ROUND_MULTIPLIER = Number(process.env.CORRUPTION_ROUNDS ?? 1);
const SEQUENCE_FILE_FORMAT = 'SequenceFileInputFormat';

/**
 * Modifies `bytes` in place, and returns the offset at which the corruption starts. `markerOffsets` are the
 * offsets of the file's sync markers, or arbitrary offsets if the file has none.
 */
type CorruptionInjector = (bytes: Buffer, markerOffsets: number[], random: Random) => number;

const overwriteBytes = (bytes: Buffer, offset: number, hex: string) => (
  Buffer.from(hex, 'hex').copy(bytes, offset),
  offset
);
const flipRandomBit = (bytes: Buffer, offset: number, random: Random) => (
  bytes.writeUInt8(bytes[offset] ^ (1 << random.nextInt(8)), offset),
  offset
);
const getOffsetAfterVInt = (bytes: Buffer, offset: number) =>
  offset + (bytes.readInt8(offset) >= -112 ? 1 : -111 - bytes.readInt8(offset));

const RANDOM_OFFSET_CORRUPTIONS: CorruptionInjector[] = [
  (bytes, markerOffsets, random) =>
    flipRandomBit(bytes, random.nextIntInRange(markerOffsets[0], bytes.length - 1), random),
  (bytes, markerOffsets, random) =>
    overwriteBytes(bytes, random.nextIntInRange(markerOffsets[0], bytes.length - 1), '00'.repeat(300)),
];
const FRAMING_CORRUPTIONS: CorruptionInjector[] = [
  (bytes, markerOffsets, random) =>
    flipRandomBit(bytes, random.pick(markerOffsets) + random.nextInt(20), random),
  (bytes, markerOffsets, random) =>
    flipRandomBit(bytes, random.pick(markerOffsets) + 20 + random.nextInt(8), random),
];
const RECORD_CORRUPTIONS: CorruptionInjector[] = [
  (bytes, markerOffsets, random) => overwriteBytes(bytes, random.pick(markerOffsets) + 20, 'ffffffff'),
  (bytes, markerOffsets, random) => overwriteBytes(bytes, random.pick(markerOffsets) + 24, '80'),
  // Increases the record length, so that the record spans several sync markers and entire sub-splits.
  (bytes, markerOffsets, random) => overwriteBytes(bytes, random.pick(markerOffsets) + 21, '18'),
];
/**
 * Makes the first section of a compressed block extend past the end of the file, which Hadoop treats as a
 * normal end of file.
 */
const BLOCK_CORRUPTIONS: CorruptionInjector[] = [
  (bytes, markerOffsets, random) =>
    overwriteBytes(bytes, getOffsetAfterVInt(bytes, random.pick(markerOffsets) + 20), '8c08000000'),
];

function findSyncMarkerOffsets(bytes: Buffer) {
  const firstMarkerOffset = bytes.indexOf(Buffer.from('ffffffff', 'hex'), 4);
  const markerOffsets: number[] = [];
  for (
    let offset = firstMarkerOffset;
    offset >= 0 && offset + 40 < bytes.length;
    offset = bytes.indexOf(bytes.subarray(firstMarkerOffset, firstMarkerOffset + 20), offset + 1)
  )
    markerOffsets.push(offset);
  return markerOffsets;
}

describe('Corrupt files compared with Hadoop', () => {
  const directory = createTempDirectory();
  let oracle: HadoopOracle;
  before(async function () {
    oracle = new HadoopOracle(await requireHadoop(this));
  });
  after(() => oracle?.close());

  async function assertCorruptReadsMatch(
    name: string,
    format: string,
    findMarkerOffsets: (bytes: Buffer) => number[],
    corruptions: CorruptionInjector[],
    roundCount: number,
  ) {
    const file = path.join(directory, name);
    const originalBytes = fs.readFileSync(file);
    const markerOffsets = findMarkerOffsets(originalBytes);
    const random = new Random(originalBytes.length);
    const differences: string[] = [];
    for (const [index, injectCorruption] of random
      .generateArray(roundCount * ROUND_MULTIPLIER, () => corruptions)
      .flat()
      .entries()) {
      const usesSmallSplits = originalBytes.length < 2 * WORK_UNIT_BYTES && random.nextBooleanWithOdds(3);
      const job = createJobForPaths(
        directory,
        [name],
        format,
        usesSmallSplits ? { [SPLIT_MAXSIZE]: Math.ceil(originalBytes.length / 3) } : {},
      );
      const bytes = Buffer.from(originalBytes);
      const offset = injectCorruption(bytes, markerOffsets, random);
      fs.writeFileSync(file, originalBytes.subarray(0, offset));
      const intactRecordCount = countRecords(await oracle.runJob(job));
      fs.writeFileSync(file, bytes);
      const hadoopResult = await oracle.runJob(job);
      // Whether Hadoop can allocate a buffer for a corrupt length depends on its heap size, so an
      // OutOfMemoryError is not compared.
      const difference = hadoopResult.error?.includes('OutOfMemoryError')
        ? undefined
        : await compareWithHadoop(hadoopResult, job, intactRecordCount);
      const printOptions = { scope: {}, encoding: { form: 'tsv' } } as const;
      if (bytes.length > 2 * WORK_UNIT_BYTES)
        assert.deepEqual(await readOnCores(job, printOptions, 2), await readOnCores(job, printOptions, 1));
      if (difference)
        differences.push(`corruption ${index % corruptions.length} at offset ${offset}: ${difference}`);
    }
    fs.rmSync(file);
    assert.deepEqual(differences, []);
  }

  const getCorruptions = (compression: string) => [
    ...RANDOM_OFFSET_CORRUPTIONS,
    ...FRAMING_CORRUPTIONS,
    ...(compression === 'BLOCK' ? BLOCK_CORRUPTIONS : RECORD_CORRUPTIONS),
  ];
  const createTextFile = (lineCount: number, wordsPerLine: number) => {
    const random = new Random(lineCount);
    const text = random
      .generateArray(
        lineCount,
        () => `${random.generateArray(wordsPerLine, () => random.nextInt(2 ** 30).toString(36)).join(' ')}\n`,
      )
      .join('');
    return path.join(createTempDirectory({ text }), 'text');
  };

  for (const compression of ['NONE', 'RECORD', 'BLOCK']) {
    for (const codec of compression === 'NONE'
      ? ['DefaultCodec']
      : ['DefaultCodec', 'GzipCodec', 'Lz4Codec']) {
      it(`matches Hadoop on a small SequenceFile with compression ${compression} and ${codec}`, async function () {
        this.timeout(0);
        const conf = { 'io.seqfile.compress.blocksize': 20_000 };
        await oracle.writeFile(path.join(directory, 'small'), {
          from: createTextFile(1500, 30),
          compression,
          codec,
          conf,
        });
        await assertCorruptReadsMatch(
          'small',
          SEQUENCE_FILE_FORMAT,
          findSyncMarkerOffsets,
          getCorruptions(compression),
          3,
        );
      });
    }

    it(`matches Hadoop on a large SequenceFile with compression ${compression}`, async function () {
      this.timeout(0);
      const file = await oracle.writeFile(path.join(directory, 'large'), {
        from: createTextFile(20_000, 200),
        compression,
      });
      assert.ok(fs.statSync(file).size > 4 * WORK_UNIT_BYTES);
      await assertCorruptReadsMatch(
        'large',
        SEQUENCE_FILE_FORMAT,
        findSyncMarkerOffsets,
        getCorruptions(compression),
        1,
      );
    });
  }

  it('matches Hadoop on a bzip2 file whose blocks are decoded by two threads', async function () {
    this.timeout(0);
    await oracle.writeFile(path.join(directory, 'text.bz2'), {
      from: createTextFile(5000, 30),
      codec: 'BZip2Codec',
      conf: { 'bzip2.compress.blocksize': 1 },
    });
    await assertCorruptReadsMatch(
      'text.bz2',
      'TextInputFormat',
      () => [200_000],
      RANDOM_OFFSET_CORRUPTIONS,
      2,
    );
  });
});
