// Generates scenarios for differential tests. A scenario is a random input and several random jobs that read
// it.
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import type { Job } from '../../../src/common/data/job';
import * as keys from '../../../src/engine/conf/keys';
import type { FileFormatDescriptor } from '../../../src/engine/formats/file-format';
import { SEQUENCE_FILE_FORMAT } from '../../../src/engine/formats/sequence/file-format';
import { BINARY_FILE_FORMAT, LINE_FILE_FORMAT } from '../../../src/engine/formats/text/file-format';
import { BUILTIN_FORMATS } from '../../../src/engine/registry/formats';
import type { HadoopOracle } from '../hadoop';
import { createJobForPaths } from '../jobs';
import type { Random } from '../random';

const JOBS_PER_SCENARIO = 10;
const DELIMITERS = ['\n', '\r\n', '\n\n', 'ab', 'aa', 'aab', 'aba', 'abab', 'aaab', 'é', '|', 'b\n'];
const SEPARATORS = ['\t', 'a', 'ab', 'é', '©', '\n', '😀', '='];
const TEXT_FRAGMENTS = [
  'a',
  'a',
  'a',
  'b',
  'b',
  '\n',
  '\n',
  '\r',
  '\r\n',
  '\t',
  '|',
  '=',
  'é',
  '\ufeff',
  'xxxxxxxxxx',
];
const WRITABLES =
  'Null Boolean Byte Short Int Long VInt VLong Float Double Bytes Map SortedMap Object EnumSet'
    .split(' ')
    .map((name) => `${name}Writable`)
    .concat('Text', 'Text', 'Text', 'MD5Hash', 'UTF8');
const CODECS = {
  '.gz': 'GzipCodec',
  '.deflate': 'DefaultCodec',
  '.bz2': 'BZip2Codec',
  '.snappy': 'SnappyCodec',
  '.lz4': 'Lz4Codec',
};
const FILE_NAMES = ['a', 'b', 'B', 'ab', 'a b', 'a.b', 'a-1', '_x', '.y', '資料', 'c[1]', 'z$'];
const GLOB_PATTERNS = [
  '*',
  '?',
  'a*',
  '*b',
  '[a-b]',
  '[!a]*',
  '[^ab]',
  '{a,b}',
  '{a,ab,B}*',
  'a?b',
  'c\\[1\\]',
  '_x',
  'a',
  'b',
  '**',
  '{a,{b,B}}',
  '{a/b,b/*}',
  '[a',
];

type RandomJobConf = Record<string, string | number>;

const pickFormat = (random: Random, fileFormat: FileFormatDescriptor) =>
  random.pick(
    BUILTIN_FORMATS.filter(
      ({ registration, family }) => registration.fileFormat === fileFormat && family.hasInputFormat,
    ),
  );

function generateText(random: Random, fragmentCount: number) {
  const alphabet = random.generateArray(random.nextIntInRange(2, 7), () => random.pick(TEXT_FRAGMENTS));
  const bytes = Buffer.from(
    (random.nextBooleanWithOdds(8) ? '\ufeff' : '') +
      random.generateArray(fragmentCount, () => random.pick(alphabet)).join(''),
  );
  if (bytes.length > 0 && random.nextBooleanWithOdds(10))
    bytes[random.nextInt(bytes.length)] = random.pick([0, 0xed, 0xff, 0xc3]);
  return bytes;
}

/**
 * Returns random split size properties. `minSize` limits the number of splits, so that the Hadoop oracle
 * stays fast.
 */
function generateSizeConf(random: Random, length: number, minSize = Math.ceil(length / 40)): RandomJobConf {
  const generateSize = () =>
    Math.max(minSize, random.nextIntInRange(1, random.nextBooleanWithOdds(2) ? 12 : length + 1));
  const conf: RandomJobConf = {};
  if (!random.nextBooleanWithOdds(5))
    conf[random.nextBooleanWithOdds(6) ? 'mapred.max.split.size' : keys.SPLIT_MAXSIZE] = generateSize();
  if (random.nextBooleanWithOdds(6)) conf[keys.SPLIT_MINSIZE] = generateSize();
  if (random.nextBooleanWithOdds(8)) conf[keys.BLOCK_SIZE] = generateSize();
  if (random.nextBooleanWithOdds(8)) conf[keys.LOCAL_BLOCK_SIZE] = generateSize();
  if (random.nextBooleanWithOdds(2))
    conf[keys.NUM_MAPS] = random.nextIntInRange(0, Math.min(12, Math.floor(length / Math.max(1, minSize))));
  if (random.nextBooleanWithOdds(6)) conf[keys.SPLIT_MINSIZE_PERNODE] = generateSize();
  if (random.nextBooleanWithOdds(8)) conf[keys.SPLIT_MINSIZE_PERRACK] = generateSize();
  return conf;
}

function generateLineJob(
  random: Random,
  directory: string,
  paths: string[],
  length: number,
  minSize?: number,
) {
  const isFixedLength = random.nextBooleanWithOdds(12);
  const conf = generateSizeConf(random, length, minSize);
  if (isFixedLength) conf[keys.FIXED_RECORD_LENGTH] = random.nextIntInRange(1, 9);
  if (random.nextBooleanWithOdds(2)) conf[keys.RECORD_DELIMITER] = random.pick(DELIMITERS);
  if (random.nextBooleanWithOdds(2)) conf[keys.KEY_VALUE_SEPARATOR] = random.pick(SEPARATORS);
  if (random.nextBooleanWithOdds(4)) conf[keys.MAX_LINE_LENGTH] = random.nextIntInRange(1, 20);
  if (random.nextBooleanWithOdds(2))
    conf[keys.BUFFER_SIZE] = random.pick(
      length > 2000 ? [512, 1000, 65536, 400_000] : [1, 2, 3, 5, 8, 13, 64],
    );
  conf[keys.LINES_PER_MAP] = random.nextIntInRange(-1, 5) * Math.ceil(length / 200);
  return createJobForPaths(
    directory,
    paths,
    pickFormat(random, isFixedLength ? BINARY_FILE_FORMAT : LINE_FILE_FORMAT).id,
    conf,
  );
}

type ScenarioGenerator = (random: Random, directory: string, oracle: HadoopOracle) => Promise<() => Job>;

const generateTextScenario: ScenarioGenerator = async (random, directory) => {
  const generateFragmentCount = () => (random.nextBooleanWithOdds(8) ? 6000 : random.nextInt(60));
  const bytes = generateText(random, random.nextBooleanWithOdds(40) ? 300_000 : generateFragmentCount());
  fs.writeFileSync(path.join(directory, 'input'), bytes);
  return () => generateLineJob(random, directory, ['input'], bytes.length);
};

const generateCompressedScenario: ScenarioGenerator = async (random, directory, oracle) => {
  const [suffix, codec] = random.pick([...Object.entries(CODECS), ['.bz2', 'BZip2Codec']]);
  const isLarge = random.nextBooleanWithOdds(25);
  const members: Buffer[] = [];
  for (
    let remainingCount = random.nextIntInRange(1, suffix === '.bz2' && !isLarge ? 5 : 2);
    remainingCount > 0;
    remainingCount--
  ) {
    const content = generateText(
      random,
      isLarge ? 130_000 : random.nextInt(random.nextBooleanWithOdds(8) ? 5000 : 40),
    );
    fs.writeFileSync(path.join(directory, 'member'), content);
    const compressedFile = await oracle.writeFile(path.join(directory, 'compressed'), {
      from: path.join(directory, 'member'),
      codec,
      conf: { 'bzip2.compress.blocksize': 1 },
    });
    members.push(
      suffix === '.gz' && random.nextBooleanWithOdds(2)
        ? zlib.gzipSync(content, { level: random.nextInt(10) })
        : fs.readFileSync(compressedFile),
    );
  }
  let bytes = Buffer.concat(members);
  if (random.nextBooleanWithOdds(8)) bytes = bytes.subarray(0, random.nextInt(bytes.length));
  else if (random.nextBooleanWithOdds(16))
    bytes = Buffer.concat([bytes, Buffer.alloc(random.nextIntInRange(1, 20))]);
  const name = `input${random.nextBooleanWithOdds(10) ? suffix.toUpperCase() : suffix}`;
  fs.writeFileSync(path.join(directory, name), bytes);
  return () =>
    generateLineJob(random, directory, [name], bytes.length, Math.ceil(bytes.length / (isLarge ? 4 : 15)));
};

const generateSequenceScenario: ScenarioGenerator = async (random, directory, oracle) => {
  const compression = random.pick(['NONE', 'RECORD', 'BLOCK']);
  const codec = random.pick(Object.values(CODECS));
  const isLarge = random.nextBooleanWithOdds(8) && !(compression === 'RECORD' && codec !== 'DefaultCodec');
  // The kernel has a fast path for these four types.
  const types = random.nextBooleanWithOdds(3)
    ? ['Text', 'LongWritable', 'IntWritable', 'NullWritable']
    : WRITABLES;
  const [key, value] = [random.pick(types), isLarge ? 'BytesWritable' : random.pick(types)];
  const request = {
    compression,
    codec,
    key,
    value,
    seed: random.nextInt(2 ** 30),
    records: isLarge ? 4000 : random.nextInt(30),
    syncEvery: isLarge ? random.pick([300, 5000]) : random.nextIntInRange(1, 12),
  };
  const file = await oracle.writeFile(path.join(directory, 'input'), request);
  const isTruncated = random.nextBooleanWithOdds(6);
  if (isTruncated) fs.truncateSync(file, random.nextInt(fs.statSync(file).size));
  const { size } = fs.statSync(file);
  return () => {
    const { id, api } = pickFormat(random, SEQUENCE_FILE_FORMAT);
    // Known difference: the engine decodes a block's values, and so detects their truncation, even if this
    // filter accepts none of the block's records.
    if (isTruncated && compression === 'BLOCK' && id.endsWith('mapred.SequenceFileInputFilter'))
      return createJobForPaths(directory, ['input'], 'SequenceFileInputFormat');
    const filter = `org.apache.hadoop.${api === 'mapred' ? 'mapred' : 'mapreduce.lib.input'}.SequenceFileInputFilter$${random.pick(['Percent', 'Regex', 'MD5'])}Filter`;
    const regex = random.pick([
      '.*1.*',
      '-?\\d+',
      '(?i)[A-M].*',
      '\\p{Alpha}+\\S*',
      '[\\w&&[^a-f]]+',
      '\\Q(null)\\E|true',
    ]);
    return createJobForPaths(directory, ['input'], id, {
      ...generateSizeConf(random, size, Math.ceil(size / 12)),
      [keys.FILTER_CLASS]: filter,
      [keys.FILTER_FREQUENCY]: random.nextIntInRange(1, 4),
      [keys.FILTER_REGEX]: regex,
    });
  };
};

const generateTreeScenario: ScenarioGenerator = async (random, directory) => {
  const fillDirectory = (parent: string, depth: number) => {
    for (const name of new Set(
      random.generateArray(random.nextIntInRange(1, 5), () => random.pick(FILE_NAMES)),
    )) {
      const isDirectory = depth < 2 && random.nextBooleanWithOdds(3);
      if (isDirectory) fillDirectory(fs.mkdirSync(path.join(parent, name), { recursive: true })!, depth + 1);
      else fs.writeFileSync(path.join(parent, name), generateText(random, random.nextInt(8)));
    }
  };
  fillDirectory(directory, 0);
  return () => {
    const paths = random.generateArray(
      random.nextIntInRange(1, 2),
      () =>
        random
          .generateArray(random.pick([0, 1, 1, 1, 2]), () =>
            random.pick(random.nextBooleanWithOdds(2) ? ['*', 'a*'] : GLOB_PATTERNS),
          )
          .join('/') || '.',
    );
    const job = generateLineJob(random, directory, paths, 40, 6);
    if (random.nextBooleanWithOdds(2))
      job.conf[random.pick([keys.INPUT_DIR_RECURSIVE, keys.IGNORE_SUBDIRS])] = random.pick([
        'true',
        ' TRUE ',
        'true',
        'yes',
      ]);
    return job;
  };
};

export async function generateScenario(random: Random, directory: string, oracle: HadoopOracle) {
  const generateJob = await random.pick([
    generateTextScenario,
    generateTextScenario,
    generateTextScenario,
    generateTextScenario,
    generateCompressedScenario,
    generateCompressedScenario,
    generateCompressedScenario,
    generateSequenceScenario,
    generateSequenceScenario,
    generateTreeScenario,
  ])(random, directory, oracle);
  return random.generateArray(JOBS_PER_SCENARIO, generateJob);
}
