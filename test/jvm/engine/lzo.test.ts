// The .lzo fixtures were written by the lzop command, and medium.txt.lzo_deflate by aircompressor.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { decodeLz4, decodeLzo } from '../../../src/engine/codecs/block-stream';
import { SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { countSplit, withReader } from '../../../src/features/scan/split-reader';
import { BuiltinRuntime } from '../../../src/runtimes/builtin/builtin-runtime';
import { findSpark } from '../../support/cluster';
import { HadoopOracle, requireHadoop } from '../../support/hadoop';
import { createJobForContent, createJobForPaths, getFindingIds, getValues, runJob } from '../../support/jobs';
import { Random } from '../../support/random';
import { createTempDirectory, INPUTS, listFiles, skipUnlessAvailable } from '../../support/tools';

const readFixture = (name: string) => fs.readFileSync(path.join(INPUTS, name));
const readContent = (bytes: Uint8Array, fileName = 'a.lzo', conf = {}) =>
  runJob(createJobForContent(bytes, undefined, conf, fileName));
const TWO_BLOCK_SOURCE_FILES = ['medium.txt', 'medium.txt', 'crlf-at-64k.txt', 'crlf-at-64k.txt', 'lf.txt'];
/** Byte offsets in an lzop file whose header contains no file name. */
const [FLAGS_OFFSET, HEADER_CHECKSUM_OFFSET, FIRST_BLOCK_OFFSET] = [17, 34, 38];
/** Returns the only compressed block of medium.txt.lzo, without its two length fields and its checksum. */
const readRawBlock = () => readFixture('medium.txt.lzo').subarray(FIRST_BLOCK_OFFSET + 12, -4);

describe('decodeLzo', () => {
  const { length } = readFixture('medium.txt');

  it('decodes a block whose size equals the output limit, and rejects it if the limit is one byte smaller', () => {
    assert.deepEqual(decodeLzo(readRawBlock(), length), readFixture('medium.txt'));
    assert.equal(decodeLzo(readRawBlock(), length - 1), undefined);
  });

  it('rejects a truncated block, trailing bytes and a back-reference before the start of the output', () => {
    const block = readRawBlock();
    for (const bytes of [
      ...[0, 1, 100, -3, -1].map((end) => block.subarray(0, end)),
      Buffer.concat([block, Buffer.alloc(1)]),
      Buffer.from('12616401110000', 'hex'),
    ])
      assert.equal(decodeLzo(bytes, length), undefined);
  });

  it('rejects a run length that overflows 32 bits', () => {
    const zeros = Buffer.alloc(1 + (2 ** 32 - 1) / 255);
    const bytes = Buffer.concat([
      zeros,
      Buffer.from([1]),
      Buffer.alloc(18, 'a'),
      Buffer.from('110000', 'hex'),
    ]);
    assert.equal(decodeLzo(bytes, 100), undefined);
  });

  it('rejects input that is far longer than the output limit, as does decodeLz4', () => {
    for (const decodeBlock of [decodeLzo, decodeLz4])
      assert.equal(decodeBlock(Buffer.alloc(2 ** 25, 1), 10), undefined);
  });

  it('never exceeds the output limit for a randomly corrupted block', () => {
    const random = new Random(Number(process.env.FUZZ_SEED ?? 1));
    const block = readRawBlock();
    for (let round = 10 * Number(process.env.FUZZ_ROUNDS ?? 400); round > 0; round--) {
      const bytes = Buffer.from(block);
      random.generateArray(random.nextIntInRange(1, 4), () =>
        bytes.writeUInt8(random.nextInt(256), random.nextInt(bytes.length)),
      );
      assert.ok((decodeLzo(bytes, length)?.length ?? 0) <= length);
    }
  });
});

describe('An lzop file', () => {
  for (const [name, sourceFiles] of Object.entries({
    'two-blocks-1.lzo': TWO_BLOCK_SOURCE_FILES,
    'two-blocks-9.lzo': TWO_BLOCK_SOURCE_FILES,
    'stored.lzo': ['one-byte.txt'],
    'empty.lzo': ['empty.txt'],
  })) {
    it(`yields the records of the uncompressed file in one split: ${name}`, async () => {
      const result = await readContent(readFixture(`lzop/${name}`), name, { [SPLIT_MAXSIZE]: 10 });
      assert.equal(result.failure, undefined);
      assert.equal(result.splits.length, 1);
      assert.deepEqual(
        result.records,
        (await readContent(Buffer.concat(sourceFiles.map(readFixture)), 'plain')).records,
      );
    });
  }

  it('fails at a block or header with an invalid checksum, and retains the preceding lines', async () => {
    for (const name of ['two-blocks-1.lzo', 'two-blocks-9.lzo']) {
      const originalBytes = readFixture(`lzop/${name}`);
      const secondBlockOffset = FIRST_BLOCK_OFFSET + 12 + originalBytes.readInt32BE(FIRST_BLOCK_OFFSET + 4);
      for (const [corruptOffset, expectedOffset] of [
        [HEADER_CHECKSUM_OFFSET, 0],
        [secondBlockOffset + 8, secondBlockOffset],
      ]) {
        const bytes = Buffer.from(originalBytes);
        bytes[corruptOffset] ^= 1;
        const { failure, records } = await readContent(bytes);
        assert.match(failure!.message, /checksum mismatch/);
        assert.deepEqual([failure!.offset, records.length > 0], [expectedOffset, expectedOffset > 0]);
      }
    }
  });

  it('has the checksum of its compressed bytes verified, if present', async () => {
    const encodeInt32 = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
    const originalBytes = readFixture('medium.txt.lzo');
    const header = Buffer.from(originalBytes.subarray(0, HEADER_CHECKSUM_OFFSET));
    header.writeInt32BE(header.readInt32BE(FLAGS_OFFSET) | 0x1200, FLAGS_OFFSET);
    const createFileWithChecksum = (checksum: number) =>
      Buffer.concat([
        header,
        encodeInt32(zlib.crc32(header.subarray(9))),
        originalBytes.subarray(FIRST_BLOCK_OFFSET, FIRST_BLOCK_OFFSET + 12),
        encodeInt32(checksum),
        originalBytes.subarray(FIRST_BLOCK_OFFSET + 12),
      ]);
    assert.deepEqual(
      (await readContent(createFileWithChecksum(zlib.crc32(readRawBlock())))).records,
      (await readContent(originalBytes)).records,
    );
    assert.match((await readContent(createFileWithChecksum(1))).failure!.message, /checksum mismatch/);
  });

  it('is rejected if it uses a filter or is not in lzop format', async () => {
    assert.match((await readContent(readFixture('lzop/filter.lzo'))).failure!.remedy!, /without a filter/);
    const plainTextResult = await readContent(readFixture('medium.txt'));
    assert.match(plainTextResult.failure!.message, /contains plain text/);
    assert.ok(getFindingIds(plainTextResult).includes('format-mismatch'));
  });

  it('produces findings that it requires hadoop-lzo and the .lzo suffix', async () => {
    assert.deepEqual(getFindingIds(await readContent(readFixture('medium.txt.lzo'))), ['needs-lzo']);
    const [mismatch] = (await readContent(readFixture('medium.txt.lzo'), 'a.txt')).findings;
    assert.match(mismatch.message, /end in \.lzo.*hadoop-lzo/);
  });
});

describe("LZO input, compared with aircompressor's Hadoop codecs", () => {
  const CODEC_CLASSES_BY_SUFFIX = {
    lzo_deflate: 'io.airlift.compress.lzo.LzoCodec',
    lzo: 'io.airlift.compress.lzo.LzopCodec',
  };
  const conf = {
    'io.compression.codecs': Object.values(CODEC_CLASSES_BY_SUFFIX).join(),
    [SPLIT_MAXSIZE]: '100000',
  };
  const random = new Random(5);
  const generateLine = () => `${random.nextInt(2 ** 30).toString(36)} `.repeat(random.nextInt(12));
  const lines = random.generateArray(30_000, generateLine);
  const directory = createTempDirectory({ plain: `${lines.join('\n')}\n` });
  const resolvePath = (name: string) => path.join(directory, name);
  let oracle: HadoopOracle;

  before(async function () {
    const spark = findSpark();
    skipUnlessAvailable(this, spark, "Spark's jars");
    const jars = listFiles(path.join(spark!, 'jars'), '.jar').filter((jar) => jar.includes('aircompressor'));
    oracle = new HadoopOracle(await requireHadoop(this), ...jars);
  });
  after(() => oracle?.close());

  async function assertMatchesHadoop(name: string, format = 'TextInputFormat') {
    const actual = await runJob(createJobForPaths(directory, [name], format, conf));
    const expected = await oracle.readLines({ paths: [resolvePath(name)], format, conf });
    assert.equal(actual.failure?.message !== undefined, expected.error !== undefined, expected.error);
    assert.deepEqual(
      actual.records.map((record) => record.line.toString()),
      expected.lines,
    );
    assert.ok(getFindingIds(actual).includes('needs-lzo'));
    return actual;
  }

  for (const [suffix, codec] of Object.entries(CODEC_CLASSES_BY_SUFFIX)) {
    it(`reads .${suffix} text as one split, and resumes from a checkpoint`, async () => {
      await oracle.writeFile(resolvePath(`a.${suffix}`), { from: resolvePath('plain'), codec });
      const result = await assertMatchesHadoop(`a.${suffix}`);
      assert.deepEqual([result.splits.length, getValues(result)], [1, lines]);

      const runtime = new BuiltinRuntime();
      const plannedJob = await runtime.planJob(createJobForPaths(directory, [`a.${suffix}`]));
      await countSplit(plannedJob, 0);
      const [view] = await withReader(plannedJob, 0, undefined, async (reader) => {
        await reader.skipToRecord(29_000);
        return reader.readViews(1, 1000);
      });
      assert.equal(view.value.bytes, lines[29_000]);
    });

    for (const compression of ['RECORD', 'BLOCK']) {
      it(`matches Hadoop on a ${compression}-compressed SequenceFile with ${codec}`, async () => {
        const name = `${compression}-${suffix}.seq`;
        await oracle.writeFile(resolvePath(name), {
          codec,
          compression,
          records: 500,
          syncEvery: 50,
          value: 'UTF8',
        });
        const { records } = await assertMatchesHadoop(name, 'SequenceFileInputFormat');
        // SequenceFile's writer discards the lzop header, so Hadoop cannot read the file that it wrote.
        assert.equal(records.length, suffix === 'lzo' ? 0 : 500);
      });
    }
  }

  it('stops after the first of two concatenated lzop files, and reports data-dropped', async () => {
    await oracle.writeFile(resolvePath('once'), {
      from: path.join(INPUTS, 'lf.txt'),
      codec: CODEC_CLASSES_BY_SUFFIX.lzo,
    });
    fs.writeFileSync(
      resolvePath('twice.lzo'),
      Buffer.concat(Array(2).fill(fs.readFileSync(resolvePath('once')))),
    );
    assert.ok(getFindingIds(await assertMatchesHadoop('twice.lzo')).includes('data-dropped'));
  });

  it('matches Hadoop on a zero-length file', async () => {
    for (const suffix of Object.keys(CODEC_CLASSES_BY_SUFFIX)) {
      fs.writeFileSync(resolvePath(`none.${suffix}`), '');
      await assertMatchesHadoop(`none.${suffix}`);
    }
  });
});
