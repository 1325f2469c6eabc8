// Generates random input directories for one Spark data source, and DataFrame jobs that read them.
import fs from 'node:fs';
import path from 'node:path';
import { MAX_LINE_LENGTH } from '../../../src/engine/conf/keys';
import * as keys from '../../../src/engine/conf/spark-keys';
import { createJobForPaths } from '../../support/jobs';
import type { Random } from '../../support/random';
import type { SparkOracle } from '../../support/spark';
import {
  LINE_SOURCES,
  createLineContentGenerator,
  ROW_SOURCES,
  createRowContentGenerator,
  type SampleFilesBySource,
} from './spark-contents';

const JOBS_PER_SCENARIO = 4;
const NULL_PARTITION_VALUE = '__HIVE_DEFAULT_PARTITION__';
/** Each partition column draws its values from one or two of these groups. */
const PARTITION_VALUE_GROUPS = [
  ['1', '2', '007', '-3', '+4'],
  ['3000000000', '-9223372036854775808'],
  ['12345678901234567890123', '1e3', '5.'],
  ['1.5', '2.50', '1e-2', 'NaN', '3d'],
  ['2026-12-25', '2027-01-04', '2026-02-30', '2026-1-5'],
  ['2026-12-25 13%3A05%3A00', '2026-12-25 00%3A00%3A00.5'],
  ['eu', 'a%2Fb', 'a b', '100%25', '50%', 'é', 'x=y', 'true', 'a+b', '%31'],
  [NULL_PARTITION_VALUE],
];
const SPECIAL_FILE_NAMES = [
  '_SUCCESS',
  '.hidden',
  '_metadata',
  '_common_metadata',
  '_y=1',
  'a._COPYING_',
  'a b%20,c',
];
const SPECIAL_DIRECTORY_NAMES = [
  'sub',
  'sub/deep',
  '_temporary/0',
  '.staging',
  '_x=1',
  'other=1',
  'b._COPYING_',
  'DAY=9',
];
const INVALID_SIZES = ['1.5k', '1 k', '1KiB', '0x100', '', '+100', '1e', '-1', '0', '9999999p'];

function generatePartitionDirectories(random: Random) {
  let directories = [''];
  for (const column of random.pick([['day'], ['day'], ['day', 'area'], ['a%20b'], ['_p']])) {
    const values = [
      ...random.pick(PARTITION_VALUE_GROUPS),
      ...(random.nextBooleanWithOdds(2) ? random.pick(PARTITION_VALUE_GROUPS) : []),
    ];
    directories = directories.flatMap((parentDirectory) =>
      random.generateArray(random.nextIntInRange(1, 3), () =>
        path.join(parentDirectory, `${column}=${random.pick(values)}`),
      ),
    );
  }
  return directories;
}

/** Returns the directories that will contain files, relative to the input root. */
function generateDirectories(random: Random) {
  const directories = random.nextBooleanWithOdds(2) ? generatePartitionDirectories(random) : [''];
  if (random.nextBooleanWithOdds(5)) directories.push('');
  while (random.nextBooleanWithOdds(4))
    directories.push(
      path.join(
        random.nextBooleanWithOdds(2) ? '' : random.pick(directories),
        random.pick(SPECIAL_DIRECTORY_NAMES),
      ),
    );
  return directories;
}

function formatSizeRandomly(random: Random, bytes: number) {
  if (random.nextBooleanWithOdds(40)) return random.pick(INVALID_SIZES);
  if (random.nextBooleanWithOdds(12)) return `1${random.pick(['m', 'MB', 'g', 'Gb', 't', 'tb', 'p', 'PB'])}`;
  if (bytes > 700 && random.nextBooleanWithOdds(2))
    return Math.ceil(bytes / 1024) + random.pick(['k', 'K', 'kb', 'KB']);
  return random.pick([`${bytes}`, `${bytes}`, `${bytes}b`, `${bytes}B`, ` ${bytes} `, `0${bytes}`]);
}

function generateSessionConf(random: Random, totalBytes: number) {
  const pickPartitionBytes = () => Math.ceil(totalBytes / random.nextIntInRange(1, 12)) + random.nextInt(3);
  const pickPartitionCount = () =>
    random.nextBooleanWithOdds(30)
      ? random.pick(['0', '-1', '2.0', '1k', ' 3 ', '+3'])
      : random.nextIntInRange(1, 9);
  return {
    ...(!random.nextBooleanWithOdds(3) && {
      [keys.MAX_PARTITION_BYTES]: formatSizeRandomly(random, pickPartitionBytes()),
    }),
    ...(!random.nextBooleanWithOdds(3) && {
      [keys.OPEN_COST]: formatSizeRandomly(random, random.pick([0, 1, 30, pickPartitionBytes()])),
    }),
    ...(random.nextBooleanWithOdds(4) && { [keys.MIN_PARTITION_NUM]: pickPartitionCount() }),
    ...(random.nextBooleanWithOdds(4) && { [keys.MAX_PARTITION_NUM]: pickPartitionCount() }),
    ...(random.nextBooleanWithOdds(5) && { [keys.LEAF_PARALLELISM]: pickPartitionCount() }),
    ...(random.nextBooleanWithOdds(4) && { [keys.DEFAULT_PARALLELISM]: random.nextIntInRange(1, 9) }),
    ...(random.nextBooleanWithOdds(10) && { [keys.PARTITION_TYPE_INFERENCE]: 'false' }),
    ...(random.nextBooleanWithOdds(10) && { [keys.IGNORE_INVALID_PARTITIONS]: 'true' }),
    ...(random.nextBooleanWithOdds(4) && { [keys.JAVA_CHARSETS]: 'true' }),
    ...(random.nextBooleanWithOdds(6) && { [MAX_LINE_LENGTH]: random.nextIntInRange(5, 60) }),
  };
}

function generateInputPaths(random: Random, root: string, files: string[]) {
  if (random.nextBooleanWithOdds(2)) return [root];
  const pickInputPath = () => {
    const file = random.pick(files);
    const glob = random.pick(['*', '*', '*/*', '*=*', 'part-[0-2]*', '{part-0,part-1,day}*', '?art*']);
    return random.pick([file, path.dirname(file), path.dirname(file), `${root}/${glob}`]);
  };
  return random.generateArray(random.pick([1, 1, 2, 3]), pickInputPath);
}

function generateListingOptions(random: Random, root: string) {
  const filters = ['part-*', '*[02468]*', '*.{txt,gz,parquet,orc,avro}', 'part-?', '[!p]*', 'none'];
  const basePaths = [root, root, root, `file:${root}/`, path.dirname(root), `${root}/missing`];
  return {
    ...(random.nextBooleanWithOdds(5) && {
      recursiveFileLookup: random.pick(['true', 'true', 'True', 'false']),
    }),
    ...(random.nextBooleanWithOdds(6) && { pathGlobFilter: random.pick(filters) }),
    ...(random.nextBooleanWithOdds(6) && { basePath: random.pick(basePaths) }),
  };
}

export async function generateSparkScenario(
  random: Random,
  directory: string,
  oracle: SparkOracle,
  sampleFiles: SampleFilesBySource,
) {
  const source = random.pick(['text', 'text', 'csv', ...LINE_SOURCES, ...ROW_SOURCES]);
  const contentGenerator =
    source in sampleFiles
      ? createRowContentGenerator(random, source, sampleFiles)
      : createLineContentGenerator(random, source, oracle);
  const root = random.pick(['in', 'in', 'in', 'in', '_in', '.in', 'year=2026']);
  const files: string[] = [];
  let totalBytes = 0;
  for (const subdirectory of generateDirectories(random)) {
    fs.mkdirSync(path.join(directory, root, subdirectory), { recursive: true });
    for (
      let remainingFileCount = random.nextIntInRange(1, subdirectory ? 2 : 6);
      remainingFileCount > 0;
      remainingFileCount--
    ) {
      const { suffix, bytes } = await contentGenerator.generateFile();
      const hasSpecialName = random.nextBooleanWithOdds(6) && !/z/i.test(suffix);
      const file = path.join(
        root,
        subdirectory,
        hasSpecialName ? random.pick(SPECIAL_FILE_NAMES) : `part-${files.length}${suffix}`,
      );
      fs.writeFileSync(path.join(directory, file), random.nextBooleanWithOdds(10) ? '' : bytes);
      files.push(file);
      totalBytes += bytes.length;
    }
  }
  return random.generateArray(JOBS_PER_SCENARIO, () => {
    const options = {
      ...contentGenerator.generateOptions(),
      ...generateListingOptions(random, path.join(directory, root)),
    };
    const job = createJobForPaths(directory, [], keys.OPTION_PREFIX + source, {
      ...generateSessionConf(random, totalBytes),
      ...Object.fromEntries(
        Object.entries(options).map(([name, value]) => [keys.OPTION_PREFIX + name, value]),
      ),
    });
    return {
      ...job,
      paths: generateInputPaths(random, root, files).map((inputPath) => path.join(directory, inputPath)),
    };
  });
}
