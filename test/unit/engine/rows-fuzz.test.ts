// Reading a corrupt Avro, Parquet or ORC file must return rows or a failure that has a remedy, and counting
// must stop at the same row as reading.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { SPLIT_MAXSIZE } from '../../../src/engine/conf/keys';
import { BuiltinRuntime } from '../../../src/runtimes/builtin/builtin-runtime';
import { findCountDifference, readEngineRows } from '../../support/differential/row-comparison';
import { corruptBytes, runFuzzRounds } from '../../support/fuzz';
import { createJobForPaths } from '../../support/jobs';
import type { Random } from '../../support/random';
import { type RowFileKind, ROW_FILE_KINDS, ROW_FIXTURES, ROW_FORMATS } from '../../support/rows';
import { createTempDirectory, listFiles } from '../../support/tools';

/** Large, negative or unterminated varints, and large 4-byte lengths. */
const EXTREME_INTEGERS = [
  'fe7f',
  'feff7f',
  'feffff3f',
  'feffffff07',
  'feffffff0f',
  'ffffffff0f',
  'feffffffffffffff7f',
  'ffffffffffffffffff01',
  'ffffffffffffffffffffffff',
  'ffffff7f',
  '00000004',
  '01',
  '00',
].map((hex) => Buffer.from(hex, 'hex'));

/**
 * Returns a copy of `original` with random bytes overwritten. The length is unchanged, so the footer's
 * offsets still point to the corrupt data.
 */
function overwriteRandomBytes(original: Buffer, random: Random) {
  const bytes = Buffer.from(original);
  for (let remainingEdits = random.nextIntInRange(1, 2); remainingEdits > 0; remainingEdits--) {
    const offset = bytes.length - 1 - random.nextInt(random.nextBooleanWithOdds(8) ? 300 : bytes.length);
    if (random.nextBooleanWithOdds(2)) random.pick(EXTREME_INTEGERS).copy(bytes, offset);
    else
      bytes[offset] = random.nextBooleanWithOdds(2)
        ? random.nextInt(256)
        : bytes[offset] ^ (1 << random.nextInt(8));
  }
  return bytes;
}

/**
 * Replaces one varint in a Parquet footer or an Avro block header with one of `EXTREME_INTEGERS`. The rest of
 * the file stays well formed.
 */
function replaceRandomVarint(original: Buffer, kind: RowFileKind, random: Random) {
  const footerLength = kind === 'parquet' ? original.readUInt32LE(original.length - 8) : 0;
  const offset =
    kind === 'parquet'
      ? original.length - 9 - random.nextInt(footerLength)
      : pickBlockHeaderOffset(original, random);
  const end = offset + 1 + original.subarray(offset).findIndex((byte) => byte < 128);
  const bytes = Buffer.concat([
    original.subarray(0, offset),
    random.pick(EXTREME_INTEGERS),
    original.subarray(end),
  ]);
  if (kind === 'parquet')
    bytes.writeUInt32LE(footerLength + bytes.length - original.length, bytes.length - 8);
  return bytes;
}

/**
 * Returns the offset of a random Avro block's record count or byte size. In the fixtures, each record count
 * occupies one byte.
 */
function pickBlockHeaderOffset(avroBytes: Buffer, random: Random) {
  return (
    avroBytes.indexOf(avroBytes.subarray(-16), random.nextInt(avroBytes.length - 16)) + 16 + random.nextInt(2)
  );
}

describe('Fuzzing with corrupt Avro, Parquet and ORC files', () => {
  const directory = createTempDirectory();
  for (const kind of ROW_FILE_KINDS) {
    // Uncompressed fixtures have three times the weight, because their corrupt bytes reach the decoders.
    const fixtureContents = listFiles(ROW_FIXTURES, `.${kind}`).flatMap((file) =>
      Array<Buffer>(/^(?:snappy|zlib)/.test(path.basename(file)) ? 1 : 3).fill(fs.readFileSync(file)),
    );
    const assertReadsOrFailsWithHint = async (bytes: Buffer, random: Random) => {
      const name = `corrupt.${kind}`;
      fs.writeFileSync(path.join(directory, name), bytes);
      const conf: Record<string, number> = random.nextBooleanWithOdds(2)
        ? { [SPLIT_MAXSIZE]: random.nextIntInRange(1000, 5000) }
        : {};
      const runtime = new BuiltinRuntime();
      try {
        const readResult = await readEngineRows(
          runtime,
          createJobForPaths(directory, [name], random.pick(ROW_FORMATS[kind]), conf),
        );
        const { failure, rows } = readResult;
        assert.ok(!failure || (failure.remedy && failure.path), JSON.stringify(failure));
        for (const row of rows) JSON.parse(row);
        assert.equal(await findCountDifference(readResult), undefined);
      } finally {
        runtime.dispose();
      }
    };
    runFuzzRounds(`reads or rejects ${kind} files that are truncated, spliced or mutated`, (random) =>
      assertReadsOrFailsWithHint(corruptBytes(random.pick(fixtureContents), random), random),
    );
    runFuzzRounds(`reads or rejects ${kind} files with overwritten bytes`, (random) =>
      assertReadsOrFailsWithHint(overwriteRandomBytes(random.pick(fixtureContents), random), random),
    );
    if (kind !== 'orc')
      runFuzzRounds(`reads or rejects ${kind} files with an invalid varint in the metadata`, (random) =>
        assertReadsOrFailsWithHint(replaceRandomVarint(random.pick(fixtureContents), kind, random), random),
      );
  }
});
