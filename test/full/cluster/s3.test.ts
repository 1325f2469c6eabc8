// Tests the bundled engine against MinIO. The oracles are the same files on local disk, Hadoop's S3A client
// and Spark.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import type { Conf } from '../../../src/common/data/job';
import * as keys from '../../../src/engine/conf/keys';
import { BUILTIN_FORMATS } from '../../../src/engine/registry/formats';
import { audit, getSplits, readRecords } from '../../../src/library';
import { HadoopOracle } from '../../support/hadoop';
import { readAllRecords, runCli, withRuntime } from '../../support/jobs';
import { toConfFlags, startMockS3, stopS3Mocks } from '../../support/mock-s3';
import { Random } from '../../support/random';
import { requireS3a, type S3aSetup } from '../../support/s3a';
import { requireSpark, SparkOracle } from '../../support/spark';
import { createTempDirectory, EXAMPLES, INPUTS } from '../../support/tools';
import {
  type SparkReadResult,
  compareWithSparkResult,
  createSparkRequest,
} from '../differential/spark-comparison';

const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const TREE_COUNT = Number(process.env.S3_TREES ?? 12);
const BUCKET_URI = 's3a://lake';
const [TEXT_FORMAT, MAPRED_TEXT_FORMAT, COMBINE_FORMAT] = [
  'TextInputFormat',
  'org.apache.hadoop.mapred.TextInputFormat',
  'CombineTextInputFormat',
];
const MAPRED_COMBINE_FORMAT = 'org.apache.hadoop.mapred.lib.CombineTextInputFormat';
const RECURSIVE_CONF = { [keys.INPUT_DIR_RECURSIVE]: 'true' };
const BLOCK_SIZE_KEY = 'fs.s3a.block.size';
const DISABLE_CACHE_KEY = 'fs.s3a.impl.disable.cache';
const SPECIAL_NAMES = [
  'a b',
  'a+b',
  'a%20b',
  'a%',
  'a?b',
  'a#b',
  'a&b=c',
  "a'<b>",
  '資料',
  '～',
  '😀',
  'é',
  'A',
];

const FIXTURES = [
  ...['medium.txt', 'medium.txt.gz', 'lf.bz2', 'pairs.tsv', 'pairs.csv', 'fixed.dat', 'many-syncs.seq'],
  ...[
    'sales.avro',
    'sales.orc',
    'sales.parquet',
    'mapfiles/part-r-00000/data',
    'mapfiles/part-r-00000/index',
  ],
];
const createFilesContainingNames = (names: string[]) =>
  Object.fromEntries(names.map((name) => [name, `${name}\n`]));
/** The files that exist both on local disk and in the bucket. */
const MIRRORED_FILES: Record<string, string | Buffer> = {
  ...Object.fromEntries(FIXTURES.map((name) => [name, fs.readFileSync(path.join(INPUTS, name))])),
  'server.log': fs.readFileSync(path.join(EXAMPLES, 'data/server.log')),
  'rows.json': '{"id":"1"}\n{"id":"2"}\n'.repeat(300),
  'logs/資料 a+b%.txt': 'one\ntwo\nthree\n',
  ...createFilesContainingNames([
    'table/dt=1/a',
    'table/dt=1/bb',
    'table/dt=2/ccc',
    'table/dt=09%3A00 x/dddd',
    'table/_SUCCESS',
  ]),
};
/** The objects that exist only in the bucket. */
const BUCKET_ONLY_OBJECTS = {
  ...createFilesContainingNames(
    ['a', 'b-1', 'b/x', 'b/k/q', 'b/z', 'c', 'e/y', '.a.crc', '_tmp/f'].map((name) => `tree/${name}`),
  ),
  ...Object.fromEntries(['tree/d/', 'tree/e_$folder$', 'tree/empty', 'marked/'].map((key) => [key, ''])),
  ...createFilesContainingNames(
    SPECIAL_NAMES.flatMap((name) => [`special/${name}`, `special-directories/${name}/f`]),
  ),
  ...createFilesContainingNames(['colons/a:b', 'colons/ts=09:00/f']),
  // The listing has two pages. Both contain subdirectories, which each page lists after its files.
  ...createFilesContainingNames(
    Array.from({ length: 1010 }, (_, index) => `many/${1000 + index}${index % 500 === 7 ? '/f' : ''}`),
  ),
  big: Buffer.alloc(70 * 2 ** 20, `${'x'.repeat(99_999)}\n`),
};

function readJob(paths: string[], format: string, conf: Conf) {
  const job = { paths, format, conf };
  return withRuntime(job, (runtime) => readAllRecords(runtime, job, { findings: false }));
}

describe('S3 input from MinIO', function () {
  this.timeout(600_000);
  let s3: S3aSetup;
  let localDirectory: string;

  before(async function () {
    s3 = await requireS3a(this);
    localDirectory = createTempDirectory(MIRRORED_FILES);
    await s3.putObjects('lake', { ...MIRRORED_FILES, ...BUCKET_ONLY_OBJECTS });
  });
  after(() => s3?.stop());

  describe('compared with the same local files', () => {
    const inputsByFormatPattern: [RegExp, string[]][] = [
      [/avro/i, ['sales.avro']],
      [/parquet/i, ['sales.parquet']],
      [/orc/i, ['sales.orc']],
      [/SequenceFileInputFormat/, ['many-syncs.seq', 'mapfiles/part-*/data']],
      [/SequenceFile/, ['many-syncs.seq']],
      [/FixedLength/, ['fixed.dat']],
      [/KeyValue/, ['pairs.tsv']],
      [/NLine/, ['medium.txt']],
      [/csv/, ['pairs.csv']],
      [/json/, ['rows.json']],
      [/./, ['medium.txt', 'medium.txt.gz', 'lf.bz2', 'table/*/*']],
    ];
    const conf = {
      ...Object.fromEntries([BLOCK_SIZE_KEY, 'dfs.blocksize'].map((key) => [key, '5000'])),
      [keys.SPLIT_MAXSIZE]: '5000',
      'spark.sql.files.maxPartitionBytes': '5000',
      'fixedlengthinputformat.record.length': '8',
      'mapreduce.input.lineinputformat.linespermap': '100',
    };

    async function assertMatchesLocalFiles(input: string, format: string) {
      const [s3Result, localResult] = [
        await readJob([`s3://lake/${input}`], format, { ...s3.conf, ...conf }),
        await readJob([`${localDirectory}/${input}`], format, conf),
      ];
      assert.deepEqual(
        [s3Result.failure, localResult.failure, localResult.records.length > 0],
        [undefined, undefined, true],
      );
      // Combined splits depend on hosts and blocks, which differ between S3 and local files, so only their
      // sorted records are compared.
      const formatRecords = ({ records }: typeof s3Result) =>
        format.includes('Combine')
          ? records.map(({ line }) => String(line)).sort()
          : records.map(({ split, line }) => `${split} ${line}`);
      assert.deepEqual(formatRecords(s3Result), formatRecords(localResult), input);
    }

    for (const { id } of BUILTIN_FORMATS)
      it(`reads the same records with ${id}`, async () => {
        for (const input of inputsByFormatPattern.find(([pattern]) => pattern.test(id))![1])
          await assertMatchesLocalFiles(input, id);
      });
    it('reads the same records from a directory of MapFiles', () =>
      assertMatchesLocalFiles('mapfiles', 'SequenceFileInputFormat'));
    it('reads the same records from a partitioned table', () =>
      assertMatchesLocalFiles('table', 'spark.read.text'));

    const readerPath = path.join(EXAMPLES, 'typescript/LogInputFormat.ts');
    const commands = [
      ['splits', 'medium.txt', '--tasks', '7', '--json'],
      ['count', 'lf.bz2', '-D', `${keys.SPLIT_MAXSIZE}=20000`],
      ['records', 'sales.parquet', '--json', '--skip', '3', '--limit', '5'],
      ['records', 'sales.orc', '--grep', '1'],
      ['records', 'server.log', '--format', readerPath],
      ['audit', 'pairs.tsv'],
    ];
    for (const [subcommand, input, ...flags] of commands)
      it(`prints the same output for ${subcommand} ${input} ${flags.map((flag) => path.basename(flag)).join(' ')}`, () => {
        const [s3Output, localOutput] = [BUCKET_URI, localDirectory].map((root) => {
          const { status, stdout, stderr } = runCli([subcommand, `${root}/${input}`, ...flags], {
            env: s3.env,
          });
          assert.equal(status, 0, stderr);
          const normalizedOutput = stdout.replaceAll(root, '').replaceAll('"localhost"', '');
          // The number of plans that an audit tests depends on the elapsed time, so only the verdict is
          // compared.
          return subcommand === 'audit' ? /consistent/i.exec(normalizedOutput)?.[0] : normalizedOutput;
        });
        assert.ok(localOutput);
        assert.equal(s3Output, localOutput);
      });

    for (const suffix of ['tsv', 'csv', 'jsonl', 'seq'])
      it(`exports the same records to a .${suffix} file`, () => {
        const [s3Output, localOutput] = [BUCKET_URI, localDirectory].map((root) => {
          const file = path.join(createTempDirectory(), `out.${suffix}`);
          assert.equal(
            runCli(['records', `${root}/medium.txt.gz`, '--output', file], { env: s3.env }).status,
            0,
          );
          // Each SequenceFile has a different sync marker, so its records are compared instead of its bytes.
          return suffix === 'seq'
            ? runCli(['records', file]).stdout
            : fs.readFileSync(file, 'utf8').replaceAll(root, '');
        });
        assert.ok(localOutput.length > MIRRORED_FILES['medium.txt'].length);
        assert.equal(s3Output, localOutput);
      });

    it('returns the same records through the library API', async () => {
      const [s3Options, localOptions] = [BUCKET_URI, localDirectory].map((root) => ({
        paths: [`${root}/medium.txt`],
        conf: { ...s3.conf, ...conf },
      }));
      assert.deepEqual(readRecords(TEXT_FORMAT, s3Options), readRecords(TEXT_FORMAT, localOptions));
      assert.equal(getSplits(TEXT_FORMAT, s3Options).length, 6);
      assert.equal(
        (await audit(TEXT_FORMAT, { ...s3Options, paths: [`${BUCKET_URI}/pairs.tsv`] })).verdict,
        'consistent',
      );
    });
  });

  describe('--task with an S3 path', () => {
    const readTaskValues = (args: string[], env = s3.env) => {
      const { stdout, stderr } = runCli(['records', '--json', '--task', ...args], { env });
      return stdout ? stdout.match(/(?<="value":")\w+/g) : stderr;
    };
    const sparkLogLine =
      'Reading File path: s3a://lake/logs/資料%20a+b%25.txt, range: 2-8, partition values: [empty row]';

    for (const line of [
      'INFO MapTask: Processing split: s3a://lake/logs/資料 a+b%.txt:2+6',
      'INFO HadoopRDD: Input split: s3://lake/logs/資料 a+b%.txt:2+6',
      sparkLogLine,
      sparkLogLine.replace('資料', encodeURI('資料')).replace('s3a', 's3'),
    ])
      it(`reads the split in "${line}"`, () => assert.deepEqual(readTaskValues([line]), ['two', 'three']));

    it('reads a combined split of several objects', () => {
      const line = 'Processing split: Paths:s3a://lake/logs/資料 a+b%.txt:0+3,s3a://lake/tree/a:0+7';
      assert.deepEqual(readTaskValues([line]), ['one', 'tree']);
    });

    it('reads a local copy without sending a request', async () => {
      const { endpoint, requests } = await startMockS3({});
      const localCopyPath = path.join(createTempDirectory({ copy: 'ONE\nTWO\nTHREE\n' }), 'copy');
      assert.deepEqual(
        readTaskValues([sparkLogLine, localCopyPath], { ...s3.env, AWS_ENDPOINT_URL: endpoint }),
        ['TWO', 'THREE'],
      );
      assert.deepEqual(requests, []);
      stopS3Mocks();
    });

    it('suggests a local copy when the object no longer exists', () => {
      assert.match(
        String(readTaskValues(['s3://lake/deleted:0+5'])),
        /cannot be read from this machine[^]*Pass a local copy/,
      );
    });
  });

  describe('compared with S3A', () => {
    let oracle: HadoopOracle;
    before(() => {
      oracle = new HadoopOracle(s3.hadoop, ...s3.jars);
    });
    after(() => {
      oracle?.close();
      stopS3Mocks();
    });

    /**
     * Asserts that the engine and Hadoop return the same splits, hosts and records, or that both fail.
     * Returns whether the job succeeded.
     */
    async function compareWithS3a(pattern: string, format: string, extraConf: Conf = {}) {
      const paths = [`${BUCKET_URI}/${pattern}`];
      // A cached S3A client keeps the configuration of its first job, so a job that sets `fs.s3a.*` disables
      // the cache.
      const setsS3aProperties = Object.keys(extraConf).some((key) => key.startsWith('fs.s3a.'));
      const conf = { ...s3.conf, ...extraConf, [DISABLE_CACHE_KEY]: String(setsS3aProperties) };
      const [expected, actual] = await Promise.all([
        oracle.runJob({ paths, format, conf }),
        readJob(paths, format, conf),
      ]);
      const jobDescription = `${pattern} ${format} ${JSON.stringify(extraConf)}`;
      assert.equal(
        !!actual.failure,
        !!expected.error,
        `${jobDescription}: ${expected.error ?? actual.failure?.message}`,
      );
      if (expected.error) return false;
      const recordsBySplit = Map.groupBy(actual.records, ({ split }) => split);
      const splits = actual.splits.map(({ parts, hosts, inMemoryHosts = [] }, splitIndex) => ({
        parts: parts.map((part) => [part.path.slice(BUCKET_URI.length), part.start, part.length]),
        hosts,
        inMemoryHosts,
        records: recordsBySplit.get(splitIndex)?.map(({ line }) => crc32(line)) ?? [],
      }));
      assert.deepEqual({ job: jobDescription, splits }, { job: jobDescription, splits: expected.splits });
      return true;
    }

    const validJobs: [string, string[], Conf?][] = [
      ['big', [TEXT_FORMAT, MAPRED_TEXT_FORMAT, COMBINE_FORMAT]],
      ['big', [COMBINE_FORMAT], { [keys.SPLIT_MAXSIZE]: '30000000' }],
      ['medium.txt', [TEXT_FORMAT, MAPRED_TEXT_FORMAT, COMBINE_FORMAT], { [BLOCK_SIZE_KEY]: '8K' }],
      ['medium.txt', [TEXT_FORMAT], { [BLOCK_SIZE_KEY]: '1k', 'fs.s3a.bucket.lake.block.size': '10000' }],
      ['medium.txt', [TEXT_FORMAT, MAPRED_TEXT_FORMAT], { 'dfs.blocksize': '1024', [keys.NUM_MAPS]: '5' }],
      ['medium.txt', ['NLineInputFormat'], { 'mapreduce.input.lineinputformat.linespermap': '200' }],
      ['{lf.bz2,medium.txt.gz}', [TEXT_FORMAT, MAPRED_COMBINE_FORMAT], { [keys.SPLIT_MAXSIZE]: '20000' }],
      ['mapfiles', ['SequenceFileInputFormat', 'org.apache.hadoop.mapred.SequenceFileInputFormat']],
      ['tree', [TEXT_FORMAT, MAPRED_TEXT_FORMAT, COMBINE_FORMAT], RECURSIVE_CONF],
      ['tree/*', [TEXT_FORMAT, MAPRED_TEXT_FORMAT], RECURSIVE_CONF],
      [
        'tree',
        [TEXT_FORMAT, MAPRED_TEXT_FORMAT],
        { 'mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs': 'true' },
      ],
      ['tree', [TEXT_FORMAT], { ...RECURSIVE_CONF, 'fs.s3a.paging.maximum': '3' }],
      [
        'tree',
        [TEXT_FORMAT],
        { ...RECURSIVE_CONF, 'fs.s3a.paging.maximum': '3', 'fs.s3a.list.version': '1' },
      ],
      ['tree/e_$folder$', [TEXT_FORMAT]],
      ['marked', [TEXT_FORMAT, MAPRED_TEXT_FORMAT, COMBINE_FORMAT]],
      ['special', [TEXT_FORMAT]],
      ['special/*', [TEXT_FORMAT, MAPRED_TEXT_FORMAT]],
      ['special-directories', [TEXT_FORMAT], RECURSIVE_CONF],
      ['special-directories/*/f', [TEXT_FORMAT]],
      ['colons', [TEXT_FORMAT], RECURSIVE_CONF],
      ['many', [TEXT_FORMAT], RECURSIVE_CONF],
      ['many/*00[5-8]', [MAPRED_TEXT_FORMAT]],
    ];
    for (const [pattern, formats, conf] of validJobs)
      it(`matches the splits, hosts and records for ${pattern} ${JSON.stringify(conf ?? {})}`, async () => {
        for (const format of formats) assert.ok(await compareWithS3a(pattern, format, conf), format);
      });

    const failingJobs: [string, string, Conf?][] = [
      ['absent', TEXT_FORMAT],
      ['tree/q*', TEXT_FORMAT],
      ['tree', TEXT_FORMAT],
      ['tree', MAPRED_TEXT_FORMAT],
      ...['0', '64MB', '0x400'].map((size): [string, string, Conf] => [
        'tree/a',
        TEXT_FORMAT,
        { [BLOCK_SIZE_KEY]: size },
      ]),
    ];
    for (const [pattern, format, conf] of failingJobs)
      it(`fails like Hadoop on ${pattern} as ${format} ${JSON.stringify(conf ?? {})}`, async () => {
        assert.equal(await compareWithS3a(pattern, format, conf), false);
      });

    it(`matches the splits, hosts and records for ${TREE_COUNT} random directory trees`, async () => {
      let [jobCount, successCount] = [0, 0];
      for (let seed = SEED; seed < SEED + TREE_COUNT; seed++) {
        const random = new Random(seed);
        const pickName = () => random.pick([...SPECIAL_NAMES, 'a', 'b', 'a.', 'a-', '_a', '.a']);
        const objects = random.generateArray(random.nextIntInRange(3, 14), () => {
          const directory = random.generateArray(random.nextInt(3), () => `${pickName()}0/`).join('');
          const key = `random-${seed}/${directory}`;
          if (directory && random.nextBooleanWithOdds(6))
            return [random.pick([key, `${key.slice(0, -1)}_$folder$`]), ''];
          return [key + pickName(), 'line\n'.repeat(random.nextInt(12))];
        });
        await s3.putObjects('lake', Object.fromEntries(objects));
        for (const glob of ['', random.pick(['/*', '/*/*', '/a*', '/{a,資}*', '/[^a]*'])]) {
          const conf = {
            ...(!random.nextBooleanWithOdds(5) && RECURSIVE_CONF),
            [keys.SPLIT_MAXSIZE]: String(random.nextIntInRange(20, 90)),
            [keys.NUM_MAPS]: String(random.nextIntInRange(1, 8)),
          };
          jobCount++;
          successCount += Number(
            await compareWithS3a(
              `random-${seed}${glob}`,
              random.pick([TEXT_FORMAT, MAPRED_TEXT_FORMAT, COMBINE_FORMAT, MAPRED_COMBINE_FORMAT]),
              conf,
            ),
          );
        }
      }
      assert.ok(
        successCount > jobCount / 2,
        `Only ${successCount} of ${jobCount} jobs succeeded; more than half must succeed`,
      );
    });

    // MinIO stores objects as files, so it cannot store these keys. The mock server runs on the test's
    // thread, which a synchronous read would block, so these tests run the command line.
    const keyLayouts: [string, string[]][] = [
      ['an object that is also a prefix', ['d/a', 'd/a/x', 'd/b']],
      ['keys with an empty or "." path segment', ['d/a//x', 'd/a/./x', 'd/a/y', 'd/b']],
    ];
    for (const [title, names] of keyLayouts)
      it(`matches the records for ${title} on a mock server`, async () => {
        const { endpoint, runCli } = await startMockS3(createFilesContainingNames(names));
        const conf = {
          ...s3.conf,
          ...RECURSIVE_CONF,
          'fs.s3a.endpoint': endpoint,
          [DISABLE_CACHE_KEY]: 'true',
        };
        for (const input of ['d', 'd/a', 'd/*', 'd/*/[xy]'].map((pattern) => `${BUCKET_URI}/${pattern}`)) {
          const { lines, error } = await oracle.readLines({ paths: [input], format: TEXT_FORMAT, conf });
          const { stdout, stderr } = await runCli(['records', input, ...toConfFlags(RECURSIVE_CONF)]);
          assert.deepEqual([stdout, error], [lines.join(''), undefined], `${input} ${stderr}`);
        }
      });
  });

  describe('compared with Spark', () => {
    let sparkOracle: SparkOracle;
    before(async function () {
      const hadoopConfEntries = Object.entries(s3.conf).map(([key, value]) => [`spark.hadoop.${key}`, value]);
      const classpathConf = { 'spark.driver.extraClassPath': s3.jars.join(path.delimiter) };
      sparkOracle = new SparkOracle(
        await requireSpark(this, { ...Object.fromEntries(hadoopConfEntries), ...classpathConf }),
      );
    });
    after(() => sparkOracle?.close());

    const recursiveLookupConf = { 'spark.read.recursiveFileLookup': 'true' };
    const jobs: [string, Conf?][] = [
      ['{medium.txt,medium.txt.gz,lf.bz2}', { 'spark.sql.files.maxPartitionBytes': '20000' }],
      ['table'],
      ['table/*'],
      ['tree'],
      ['tree', recursiveLookupConf],
      ['special'],
      ['special-directories', recursiveLookupConf],
    ];
    for (const [pattern, conf = {}] of jobs)
      it(`matches the partitions and rows for ${pattern} ${JSON.stringify(conf)}`, async () => {
        const job = { paths: [`${BUCKET_URI}/${pattern}`], format: 'spark.read.text', conf };
        const sparkResult: SparkReadResult = await sparkOracle.send('read', createSparkRequest(job));
        assert.equal(sparkResult.error, undefined);
        for (const fileOrRow of [...sparkResult.partitions.flat(), ...sparkResult.rows])
          fileOrRow[0] = BUCKET_URI + fileOrRow[0];
        assert.equal(
          await compareWithSparkResult(sparkResult, { ...job, conf: { ...conf, ...s3.conf } }),
          undefined,
        );
      });
  });
});
