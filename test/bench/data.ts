// The benchmark's inputs. They are generated once, and cached in .cache/bench.
import fs from 'node:fs';
import path from 'node:path';
import { type HadoopToolchain, HadoopOracle } from '../support/hadoop';
import { Random } from '../support/random';
import { CACHE } from '../support/tools';

export const DATA_DIRECTORY = path.join(CACHE, 'bench');
export const getDataPath = (name: string) => path.join(DATA_DIRECTORY, name);
/** Increment the version when the inputs change, so that an existing cache is generated again. */
const COMPLETION_MARKER = getDataPath('complete-v2');

const random = new Random(2027);
const WORDS = random.generateArray(
  5000,
  () =>
    random
      .generateArray(random.nextIntInRange(2, 9), () => String.fromCharCode(97 + random.nextInt(26)))
      .join('') + (random.nextBooleanWithOdds(50) ? 'é中' : ''),
);
/** Returns `count` words with a skewed frequency distribution, as in real text. */
const generateWords = (count: number) =>
  random.generateArray(count, () => WORDS[random.nextInt(1 + random.nextInt(WORDS.length))]).join(' ');

/** Writes about `bytes` bytes by repeating 20 MB of lines, which is far more than any codec's window. */
function writeLines(name: string, bytes: number, generateLine: (index: number) => string) {
  const lines: string[] = [];
  for (let length = 0; length < Math.min(bytes, 2e7); length += Buffer.byteLength(lines.at(-1)!))
    lines.push(generateLine(lines.length));
  const chunk = Buffer.from(lines.join(''));
  fs.writeFileSync(getDataPath(name), '');
  for (let remainingBytes = bytes; remainingBytes > 0; remainingBytes -= chunk.length)
    fs.appendFileSync(
      getDataPath(name),
      remainingBytes >= chunk.length ? chunk : chunk.subarray(0, chunk.indexOf(10, remainingBytes - 1) + 1),
    );
}

export async function generateData(hadoop: HadoopToolchain) {
  if (fs.existsSync(COMPLETION_MARKER)) return;
  console.error('Generating the benchmark inputs…');
  fs.mkdirSync(getDataPath('directory'), { recursive: true });
  const generateTextLine = (index: number) => `${index}\t${generateWords(random.nextIntInRange(6, 22))}\n`;
  for (const [name, bytes] of Object.entries({
    tiny: 1000,
    '4KB': 4000,
    '1MB': 1e6,
    '30MB': 3e7,
    '100MB': 1e8,
    '200MB': 2e8,
    '230MB': 2.3e8,
    '1GB': 1e9,
  }))
    writeLines(name, bytes, generateTextLine);
  writeLines('crlf', 1e9, () => `${generateWords(3)}\r\n`);
  writeLines(
    'phones',
    1e9,
    () =>
      `${generateWords(6)}\t${random.nextInt(90_000) / 100}\t${random.generateArray(12, () => random.nextIntInRange(100, 999))}\n`,
  );
  writeLines('delimited', 1e9, (index) => `${generateTextLine(index).trimEnd()}</record>\n`);
  for (let index = 0; index < 100_000; index++)
    fs.writeFileSync(getDataPath(`directory/part-${index}`), generateTextLine(index));
  fs.mkdirSync(getDataPath('smaller-directory'));
  for (let index = 0; index < 50_000; index++)
    fs.linkSync(getDataPath(`directory/part-${index}`), getDataPath(`smaller-directory/part-${index}`));
  const oracle = new HadoopOracle(hadoop);
  for (const [suffix, codec] of Object.entries({ gz: 'GzipCodec', snappy: 'SnappyCodec', lz4: 'Lz4Codec' }))
    await oracle.writeFile(getDataPath(`230MB.${suffix}`), { from: getDataPath('230MB'), codec });
  await oracle.writeFile(getDataPath('30MB.bz2'), { from: getDataPath('30MB'), codec: 'BZip2Codec' });
  for (const compression of ['NONE', 'RECORD', 'BLOCK'])
    await oracle.writeFile(getDataPath(`${compression}.seq`), { from: getDataPath('230MB'), compression });
  oracle.close();
  fs.writeFileSync(COMPLETION_MARKER, '');
}
