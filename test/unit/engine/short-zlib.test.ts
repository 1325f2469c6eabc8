import assert from 'node:assert/strict';
import zlib from 'node:zlib';
import { tryInflateShortZlib } from '../../../src/engine/codecs/short-zlib';
import { ByteBuffer } from '../../../src/engine/io/byte-buffer';
import { Random } from '../../support/random';

const ROUND_COUNT = Number(process.env.FUZZ_ROUNDS ?? 100) * 30;

function tryDecodeStream(stream: Buffer) {
  const output = new ByteBuffer();
  return tryInflateShortZlib(stream, 0, stream.length, output) ? Buffer.from(output.view()) : undefined;
}

function generateContent(random: Random) {
  const alphabet = random.generateArray(random.pick([1, 2, 10, 30, 90]), () => random.nextInt(256));
  const words = random.generateArray(random.nextIntInRange(1, 40), () =>
    random.generateArray(random.nextIntInRange(1, 12), () => random.pick(alphabet)),
  );
  return Buffer.from(
    random
      .generateArray(random.nextIntInRange(0, random.pick([5, 30, 300])), () => random.pick(words))
      .flat(),
  );
}

describe('tryInflateShortZlib', () => {
  it('decodes over 70% of the streams that zlib writes, and accepts no corrupt stream that zlib rejects', () => {
    const random = new Random(1950);
    let decodedCount = 0;
    for (let round = 0; round < ROUND_COUNT; round++) {
      const content = generateContent(random);
      const stream = zlib.deflateSync(content, {
        level: random.nextIntInRange(1, 9),
        strategy: random.nextInt(5),
      });
      const actual = tryDecodeStream(stream);
      if (!actual) continue;
      decodedCount++;
      assert.deepEqual(actual, content, `Round ${round}`);
      for (let mutationIndex = 0; mutationIndex < 20; mutationIndex++) {
        const corruptStream = Buffer.concat(
          [stream],
          stream.length + (random.nextBooleanWithOdds(8) ? random.pick([-1, 1]) : 0),
        );
        corruptStream[random.nextInt(Math.min(corruptStream.length, random.pick([12, 40, 512])))] ^=
          1 << random.nextInt(8);
        const corruptOutput = tryDecodeStream(corruptStream);
        if (corruptOutput) assert.deepEqual(corruptOutput, zlib.inflateSync(corruptStream), `Round ${round}`);
      }
    }
    assert.ok(
      decodedCount > 0.7 * ROUND_COUNT,
      `Only ${decodedCount} of ${ROUND_COUNT} streams were decoded`,
    );
  });
});
