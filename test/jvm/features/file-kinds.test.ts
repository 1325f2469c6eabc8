// Findings and errors for files whose content does not match the input format, and for literal paths that are
// interpreted as globs or lists.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { deflateSync, gunzipSync, gzipSync, zstdCompressSync } from 'node:zlib';
import type { Job } from '../../../src/common/data/job';
import * as keys from '../../../src/engine/conf/keys';
import { toSparkProperties, generateDataFrameCode } from '../../../src/features/codegen/dataframe-code';
import { runContextChecks } from '../../../src/features/findings';
import { createFindingContext } from '../../../src/features/findings/context';
import { checkFormatMismatch } from '../../../src/features/findings/format-mismatch';
import { requireHadoop } from '../../support/hadoop';
import {
  createJobForContent,
  createJobForPaths,
  getFindingIds,
  getValues,
  readAllRecords,
  type JobRunResult,
  runJob,
  runCli,
  withPlannedJob,
  withRuntime,
} from '../../support/jobs';
import { createTempDirectory, INPUTS, itOnUnix, ROOT } from '../../support/tools';

const FILE_KINDS_DIRECTORY = path.join(ROOT, 'test/fixtures/kinds');
const readKindFixture = (name: string) => fs.readFileSync(path.join(FILE_KINDS_DIRECTORY, name));
const readInputFixture = (name: string) => fs.readFileSync(path.join(INPUTS, name));

const [TEXT_FORMAT, SEQUENCE_FILE_FORMAT, PARQUET_FORMAT, AVRO_FORMAT] = [
  'Text',
  'SequenceFile',
  'Parquet',
  'AvroKey',
].map((name) => `${name}InputFormat`);
const CSV_TEXT = 'id,city\n1,Oslo\n2,Lima\n';
const TAR_BYTES = gunzipSync(readKindFixture('rows.csv.tar.gz'));
const RECURSIVE_CONF = { [keys.INPUT_DIR_RECURSIVE]: 'true' };
const MISLEADING_HINT_PATTERN =
  /charset|layout|(?<!last record may be )truncated|corrupt|copy .*again|choose another format|check the (?:spelling|input path)/i;

const getFinding = ({ findings }: JobRunResult, id: string) => findings.find((finding) => finding.id === id);
const getLocationFileNames = (finding: ReturnType<typeof getFinding>) =>
  finding?.places?.map((location) => path.basename(location.path));
const formatFailureText = ({ failure }: JobRunResult) => `${failure?.message} ${failure?.remedy}`;

/** Encodes `bytes` as a single Snappy literal in Hadoop's block framing. */
function encodeHadoopSnappy(bytes: Buffer) {
  assert.ok(bytes.length < 128);
  const chunk = Buffer.from([bytes.length, 60 << 2, bytes.length - 1, ...bytes]);
  return Buffer.concat([Buffer.from([0, 0, 0, bytes.length, 0, 0, 0, chunk.length]), chunk]);
}

describe('Format mismatch detection', () => {
  const cases: [name: string, bytes: Buffer, format: string, expectedMessage: RegExp][] = [
    ['old.rc', readKindFixture('old.rc'), SEQUENCE_FILE_FORMAT, /an RCFile.*hive\.ql\.io\.RCFileInputFormat/],
    ['old.rc', readKindFixture('old.rc'), TEXT_FORMAT, /an RCFile.*RCFileInputFormat/],
    ['new.rc', readKindFixture('new.rc'), SEQUENCE_FILE_FORMAT, /an RCFile.*RCFileInputFormat/],
    ['new.rc', readKindFixture('new.rc'), TEXT_FORMAT, /an RCFile.*RCFileInputFormat/],
    ['new.rc', readKindFixture('new.rc'), 'OrcInputFormat', /an RCFile/],
    ['twice.csv.gz', gzipSync(gzipSync(CSV_TEXT)), TEXT_FORMAT, /gzip inside gzip\. .*only the outer gzip/],
    ['thrice.gz', gzipSync(gzipSync(gzipSync(CSV_TEXT))), TEXT_FORMAT, /gzip inside gzip inside gzip/],
    ['a.gz.zst', zstdCompressSync(gzipSync(CSV_TEXT)), TEXT_FORMAT, /gzip inside zstd.*suffix \.gz/],
    ['a.bz2.deflate', deflateSync(readInputFixture('lf.bz2')), TEXT_FORMAT, /bzip2 inside deflate/],
    ['a.deflate.gz', gzipSync(deflateSync(CSV_TEXT)), TEXT_FORMAT, /zlib inside gzip/],
    ['a.gz.snappy', encodeHadoopSnappy(gzipSync(CSV_TEXT)), TEXT_FORMAT, /gzip inside Snappy/],
    [
      'a.snappy.gz',
      gzipSync(encodeHadoopSnappy(Buffer.from(CSV_TEXT))),
      TEXT_FORMAT,
      /Hadoop-framed Snappy inside gzip/,
    ],
    [
      'a.lz4.gz',
      gzipSync(readKindFixture('frame.lz4')),
      TEXT_FORMAT,
      /LZ4 frame inside gzip.*Decompress the gzip layer first.*lz4 -d/,
    ],
    [
      'a.lz4',
      encodeHadoopSnappy(Buffer.from(CSV_TEXT)),
      TEXT_FORMAT,
      /Hadoop-framed Snappy, but.*end in \.snappy/,
    ],
    ['a.tar', TAR_BYTES, TEXT_FORMAT, /a tar archive, .*tar -xf/],
    ['a.tar.gz', gzipSync(TAR_BYTES), TEXT_FORMAT, /a tar archive inside gzip.*tar -xf/],
    ['a.tgz', gzipSync(TAR_BYTES), TEXT_FORMAT, /a tar archive inside gzip.*tar -xf\.$/],
    ['a.tar.bz2', readKindFixture('rows.csv.tar.bz2'), TEXT_FORMAT, /a tar archive inside bzip2/],
    ['a.tar.gz', gzipSync(TAR_BYTES), 'spark.read.csv', /a tar archive inside gzip/],
    ['a.gzip', gzipSync(gzipSync(CSV_TEXT)), 'spark.read.text', /gzip inside gzip/],
    [
      'a.seq.gz',
      gzipSync(readInputFixture('plain.seq')),
      TEXT_FORMAT,
      /SequenceFile inside gzip.*Decompress the file and use Seq/,
    ],
    [
      'a.seq.gz',
      gzipSync(readInputFixture('plain.seq')),
      SEQUENCE_FILE_FORMAT,
      /SequenceFile inside gzip.*Decompress the file/,
    ],
    [
      'a.parquet.gz',
      gzipSync(readInputFixture('checksums.parquet')),
      PARQUET_FORMAT,
      /Parquet inside gzip.*Decompress the file/,
    ],
    ['a.avro.gz', gzipSync('Obj\x01\x04\x16avro.schema\0'), AVRO_FORMAT, /Avro inside gzip/],
    [
      'a.parquet',
      readInputFixture('checksums.parquet'),
      SEQUENCE_FILE_FORMAT,
      /contains Parquet.*Use ParquetInputFormat/,
    ],
    ['a.zip', readKindFixture('rows.zip'), TEXT_FORMAT, /a ZIP archive.*unzip/],
    ['a.gz', readKindFixture('rows.zip'), TEXT_FORMAT, /a ZIP archive.*unzip/],
    ['a.xlsx', readKindFixture('rows.xlsx'), TEXT_FORMAT, /Excel workbook.*CSV/],
    ['a.xz', readKindFixture('rows.csv.xz'), TEXT_FORMAT, /contains xz.*xz -d/],
    [
      'a.lz4',
      readKindFixture('frame.lz4'),
      TEXT_FORMAT,
      /a standard LZ4 frame.*1\.6 GB.*out of memory.*lz4 -d/,
    ],
    [
      'a.snappy',
      readKindFixture('xerial.snappy'),
      TEXT_FORMAT,
      /snappy-java.*1\.3 GB.*out of memory.*no record/,
    ],
    ['a.snappy', Buffer.from(CSV_TEXT), TEXT_FORMAT, /plain text.*Remove the suffix \.snappy/],
    [
      'a.gz._COPYING_',
      gzipSync(CSV_TEXT),
      TEXT_FORMAT,
      /contains gzip.*Wait until the file is completely written/,
    ],
    ['README', Buffer.from(CSV_TEXT), PARQUET_FORMAT, /plain text.*remove it from the input/],
  ];
  for (const [name, bytes, format, expectedMessage] of cases) {
    it(`identifies ${name} under ${format}: ${expectedMessage.source.slice(0, 28)}`, async () => {
      const result = await runJob(createJobForContent(bytes, format, {}, name));
      assert.match(getFinding(result, 'format-mismatch')!.message, expectedMessage);
      if (result.failure) assert.match(formatFailureText(result), expectedMessage);
      const messages = [formatFailureText(result), ...result.findings.map(({ message }) => message)];
      assert.deepEqual(
        messages.filter((text) => MISLEADING_HINT_PATTERN.test(text)),
        [],
      );
    });
  }

  it('fails at the same offset as Hadoop, and reports the Hadoop exception', async () => {
    const { failure } = await runJob(createJobForContent(readKindFixture('new.rc'), SEQUENCE_FILE_FORMAT));
    assert.deepEqual(
      [failure?.hadoop, failure?.split, failure?.offset],
      ['IOException: not a SequenceFile', 0, 0],
    );
  });

  it('does not misidentify an old RCFile as a SequenceFile', () => {
    const { stderr } = runCli(['records', 'old.rc'], { cwd: FILE_KINDS_DIRECTORY });
    assert.match(stderr, /an RCFile/);
    assert.doesNotMatch(stderr, /contains SequenceFile/);
  });

  it('reports a format mismatch instead of truncation for the tenth of twenty files', async () => {
    const files = Array.from({ length: 20 }, (_, index) => [
      `part-${10 + index}.snappy`,
      index === 9 ? readKindFixture('xerial.snappy') : encodeHadoopSnappy(Buffer.from(CSV_TEXT)),
    ]);
    const result = await runJob(createJobForPaths(createTempDirectory(Object.fromEntries(files)), ['.']));
    assert.deepEqual(
      result.findings.map(({ id }) => id),
      ['format-mismatch'],
    );
    assert.match(result.findings[0].message, /part-19.*snappy-java/);
  });

  it('identifies Parquet files in a directory that a README causes to be read as text', () => {
    const parts = [0, 1, 2, 3, 4, 5].map((index) => [`part-${index}`, readInputFixture('checksums.parquet')]);
    const cwd = createTempDirectory({ 'README.md': '# Sales\n', ...Object.fromEntries(parts) });
    assert.match(
      runCli(['splits', '.'], { cwd }).stderr,
      /format-mismatch.*contains Parquet.*Use ParquetInputFormat/,
    );
  });

  for (const format of [
    SEQUENCE_FILE_FORMAT,
    'org.apache.hadoop.mapred.SequenceFileInputFormat',
    PARQUET_FORMAT,
    AVRO_FORMAT,
  ]) {
    it(`reports a zero-length file as empty under ${format}`, async () => {
      const result = await runJob(createJobForContent('', format, {}, 'part-00009'));
      assert.match(formatFailureText(result), /^part-00009 is empty.*Delete the file/);
    });
  }

  it('reports no format mismatch for a truncated file', async () => {
    const truncationCases: [string, string][] = [
      ['plain.seq', SEQUENCE_FILE_FORMAT],
      ['checksums.parquet', PARQUET_FORMAT],
      ['lf.bz2', TEXT_FORMAT],
      ...['gz', 'zst', 'deflate', 'snappy', 'lz4', 'lzo'].map((suffix): [string, string] => [
        `medium.txt.${suffix}`,
        TEXT_FORMAT,
      ]),
    ];
    for (const [name, format] of truncationCases) {
      for (const length of [1, 3, 4, 5, 9, 20]) {
        const result = await runJob(
          createJobForContent(readInputFixture(name).subarray(0, length), format, {}, name),
        );
        assert.deepEqual(
          [result.failure?.finding, getFinding(result, 'format-mismatch')],
          [undefined, undefined],
          `${name} ${length}`,
        );
      }
    }
  });

  it('reports no format mismatch for any valid fixture', async () => {
    const names = fs
      .readdirSync(INPUTS)
      .filter((name) => /\.(?:txt|seq|bz2|parquet|orc|avro)$|^medium/.test(name));
    assert.ok(names.length > 50);
    for (const name of names) {
      const format = {
        '.seq': SEQUENCE_FILE_FORMAT,
        '.avro': AVRO_FORMAT,
        '.parquet': PARQUET_FORMAT,
        '.orc': 'OrcInputFormat',
      }[path.extname(name)];
      const job = createJobForPaths(INPUTS, [name], format);
      const finding = await withPlannedJob(job, async ({ inputFiles, plan }) =>
        checkFormatMismatch(await inputFiles.sampleFile(plan.files[0])),
      );
      assert.equal(finding, undefined, name);
    }
  });
});

describe('Index file detection', () => {
  it('reports that an LZO index is read as data, regardless of its block count', async () => {
    const offsets = Buffer.alloc(800);
    for (let blockIndex = 0; blockIndex < 100; blockIndex++)
      offsets.writeUInt32BE(38 + 91_111 * blockIndex, 8 * blockIndex + 4);
    const lzoBytes = readKindFixture('lzo/rows.lzo');
    const directory = createTempDirectory({
      'a.lzo': lzoBytes,
      'a.lzo.index': readKindFixture('lzo/rows.lzo.index'),
      'b.lzo': lzoBytes,
      'b.lzo.index': offsets,
    });
    const result = await runJob(createJobForPaths(directory, ['.']));
    assert.deepEqual(getValues(result).slice(0, 3), CSV_TEXT.trim().split('\n'));
    assert.deepEqual(getFindingIds(result), ['index-as-data', 'needs-lzo']);
    assert.match(result.findings[0].message, /LzoTextInputFormat.*use it to split/);
    assert.deepEqual(getLocationFileNames(result.findings[0]), ['a.lzo.index', 'b.lzo.index']);
    assert.deepEqual(getFindingIds(await runJob(createJobForPaths(directory, ['*.lzo']))), ['needs-lzo']);
  });

  it('reports a MapFile index under recursive listing, or if the MapFile directory is the input path', async () => {
    const recursiveResult = await runJob(
      createJobForPaths(FILE_KINDS_DIRECTORY, ['mapfile-out'], SEQUENCE_FILE_FORMAT, RECURSIVE_CONF),
    );
    assert.deepEqual(getFinding(recursiveResult, 'index-as-data')?.fix?.conf, {
      [keys.INPUT_DIR_RECURSIVE]: null,
    });
    const directPathFinding = getFinding(
      await runJob(
        createJobForPaths(FILE_KINDS_DIRECTORY, ['mapfile-out/part-r-00000'], SEQUENCE_FILE_FORMAT),
      ),
      'index-as-data',
    );
    assert.deepEqual(
      [directPathFinding?.fix, getLocationFileNames(directPathFinding)],
      [undefined, ['index']],
    );
    const correctedResult = await runJob(
      createJobForPaths(FILE_KINDS_DIRECTORY, ['mapfile-out'], SEQUENCE_FILE_FORMAT),
    );
    assert.deepEqual([getValues(correctedResult), getFindingIds(correctedResult)], [['x', 'y'], []]);
  });

  it('recommends SequenceFileInputFormat instead of recursive listing for a MapFile directory', async () => {
    for (const format of [TEXT_FORMAT, 'org.apache.hadoop.mapred.TextInputFormat'])
      assert.match(
        formatFailureText(await runJob(createJobForPaths(FILE_KINDS_DIRECTORY, ['mapfile-out'], format))),
        /is a MapFile.*Use SequenceFileInputFormat/,
      );
    assert.equal(runCli(['records', 'mapfile-out'], { cwd: FILE_KINDS_DIRECTORY }).stdout, 'a\tx\nb\ty\n');
    const recursiveArgs = ['records', 'mapfile-out', '-D', `${keys.INPUT_DIR_RECURSIVE}=true`];
    assert.match(runCli(recursiveArgs, { cwd: FILE_KINDS_DIRECTORY }).stderr, /warning\[index-as-data]/);
    assert.match(
      formatFailureText(
        await runJob(
          createJobForPaths(createTempDirectory({ 'sub/data': CSV_TEXT, 'sub/index': CSV_TEXT }), ['.']),
        ),
      ),
      /recursive to true/,
    );
  });
});

describe('Findings from the file listing', () => {
  it('report a partially copied file and its complete counterpart', async () => {
    const directory = createTempDirectory({
      'a.csv': CSV_TEXT,
      'b.csv': '3,Rome\n',
      'b.csv._COPYING_': '3,Ro',
      'c.tmp': '4',
      'd.crdownload': '',
      tmp: '5',
    });
    const finding = getFinding(await runJob(createJobForPaths(directory, ['.'])), 'half-copied');
    assert.match(finding!.message, /^b\.csv\._COPYING_ .*incomplete files.* b\.csv is also in the input/);
    assert.deepEqual(getLocationFileNames(finding), ['b.csv._COPYING_', 'c.tmp', 'd.crdownload']);
    const sparkFinding = getFinding(
      await runJob(createJobForPaths(directory, ['.'], 'spark.read.text')),
      'half-copied',
    );
    assert.deepEqual(getLocationFileNames(sparkFinding), ['c.tmp']);
  });

  it('include every affected file among 100,000 files', async () => {
    const job = createJobForContent(CSV_TEXT, TEXT_FORMAT, { [keys.SPLIT_MAXSIZE]: 1000 });
    const context = await withRuntime(job, async (runtime) =>
      createFindingContext(await runtime.planJob(job)),
    );
    const suffixes = ['.gz', '.tmp', '.lzo.index', ':00', '.txt'];
    const files = Array.from({ length: 100_000 }, (_, index) => ({
      path: `/in/${index}${suffixes[index % suffixes.length]}`,
      length: 2 ** 27,
      blockSize: 2 ** 27,
    }));
    const findings = runContextChecks({ ...context, plan: { ...context.plan, files } });
    assert.deepEqual(
      findings.map(({ id, places, touched }) => [id, places?.length, touched]),
      ['not-splittable', 'colon-in-name', 'half-copied', 'index-as-data'].map((id) => [
        id,
        20_000,
        { files: 20_000, complete: true },
      ]),
    );
  });

  it('list each Parquet file whose single row group exceeds the split size', async () => {
    const bytes = readInputFixture('checksums.parquet');
    const result = await runJob(
      createJobForPaths(createTempDirectory({ a: bytes, b: bytes }), ['.'], PARQUET_FORMAT, {
        [keys.SPLIT_MAXSIZE]: 20,
      }),
    );
    const finding = getFinding(result, 'splits-without-rows');
    assert.deepEqual(
      [getLocationFileNames(finding), finding?.touched],
      [['a', 'b'], { files: 2, complete: true }],
    );
  });
});

const PATH_ESCAPING_CASES: [file: string, inputPath: string, cause: RegExp][] = [
  ['a, b.csv', 'a, b.csv', /^a, b\.csv exists.*comma/],
  ['in/a,b,c.csv', 'in/a,b,c.csv', /^a,b,c\.csv exists.*comma/],
  ['x,y/in/a.csv', 'x,y/in/*.csv', /^x,y exists.*comma/],
  ['a[1,2].csv', 'a[1,2].csv', /comma/],
  ['day[1].csv', 'day[1].csv', /^day\[1\]\.csv exists.*brackets/],
  ['day[1.csv', 'day[1.csv', /brackets/],
  ['run[1]/a.csv', 'run[1]', /^run\[1\] exists.*brackets/],
  ['in/run[1]/a.csv', '*/run[1]/*.csv', /^run\[1\] exists.*brackets/],
  ['{a,b}.csv', '{a,b}.csv', /braces/],
  ['a\\b.csv', 'a\\b.csv', /backslash/],
];
const extractEscapedPath = (text: string) => /write the path as '(.*)'/.exec(text)![1];

describe('A literal path with glob or separator characters', () => {
  for (const [file, inputPath, cause] of PATH_ESCAPING_CASES) {
    itOnUnix(`fails with the cause and a valid escaped path: ${inputPath}`, async () => {
      const directory = path.join(createTempDirectory({ [`w[0]/${file}`]: 'intended' }), 'w[0]');
      const { failure } = await runJob(createJobForPaths(directory, [inputPath]));
      assert.match(failure!.message, cause);
      assert.match(failure!.hadoop!, /InvalidInputException|Illegal file pattern/);
      const correctedResult = await runJob(
        createJobForPaths(directory, [extractEscapedPath(failure!.remedy!)]),
      );
      assert.deepEqual([getValues(correctedResult), getFindingIds(correctedResult)], [['intended'], []]);
    });
  }

  const shadowedPathCases: [inputPath: string, otherFiles: string[], expectedMessage: RegExp][] = [
    ['br/day[1].csv', ['br/day1.csv'], /brackets.*reads day1\.csv instead/],
    ['{a,b}', ['a', 'b'], /braces.*reads a, b instead/],
    ['a\\b', ['ab'], /backslash.*reads ab instead/],
    ['why?', ['whys'], /"\?".*also reads whys/],
    ['all*', ['all-old'], /"\*".*also reads all-old/],
    ['a,b', ['a', 'b', 'a-b'], /comma.*reads a, b instead/],
  ];
  for (const [inputPath, otherFiles, expectedMessage] of shadowedPathCases) {
    itOnUnix(`produces a warning if it matches other files: ${inputPath}`, async () => {
      const directory = createTempDirectory({
        [inputPath]: 'intended',
        ...Object.fromEntries(otherFiles.map((name) => [name, 'other'])),
      });
      const result = await runJob(createJobForPaths(directory, [inputPath]));
      const { message } = getFinding(result, 'path-misread')!;
      assert.ok(getValues(result).includes('other'));
      assert.match(message, expectedMessage);
      const correctedResult = await runJob(createJobForPaths(directory, [extractEscapedPath(message)]));
      assert.deepEqual([getValues(correctedResult), getFindingIds(correctedResult)], [['intended'], []]);
    });
  }

  it('fails with the cause under a DataFrame source', async () => {
    assert.match(
      formatFailureText(
        await runJob(createJobForPaths(createTempDirectory({ 'a[1]': 'x' }), ['a[1]'], 'spark.read.text')),
      ),
      /brackets/,
    );
  });

  itOnUnix('is not reported for an intended glob, a path list or a typo', async () => {
    const directory = createTempDirectory({ a1: 'x', b: 'x', 'why?': 'x' });
    for (const inputPath of ['a[1]', 'a1,b', 'why?', '{a1,b}'])
      assert.deepEqual(getFindingIds(await runJob(createJobForPaths(directory, [inputPath]))), []);
    for (const inputPath of ['a[2]', 'a1,c'])
      assert.match(
        formatFailureText(await runJob(createJobForPaths(directory, [inputPath]))),
        /Check the input path/,
      );
  });
});

describe('Format and path diagnosis on the JVM runtime', () => {
  let jars: string[];
  before(async function () {
    ({ jars } = await requireHadoop(this));
  });
  const runOnJvm = (job: Job, jvmOptions?: string[]) =>
    runJob({ ...job, jvm: true }, { classpath: jars, jvmOptions });

  it('identifies a snappy-java stream, which exhausts a small heap and yields no records with a large heap', async () => {
    const job = createJobForPaths(FILE_KINDS_DIRECTORY, ['xerial.snappy']);
    const { failure } = await runOnJvm(job);
    assert.match(failure!.message, /snappy-java/);
    assert.equal(failure!.hadoop, 'OutOfMemoryError');
    const largeHeapResult = await runOnJvm(job, ['-Xmx3g']);
    assert.deepEqual([largeHeapResult.failure, largeHeapResult.records], [undefined, []]);
  }).timeout(120_000);

  it('reports the same causes as the built-in runtime, with valid escaped paths', async () => {
    const directory = createTempDirectory({
      empty: '',
      'a,b': 'intended',
      'a-b': 'other',
      'day[1]': 'intended',
      day1: 'other',
    });
    const emptyFileJob = { ...createJobForPaths(directory, ['empty'], SEQUENCE_FILE_FORMAT), jvm: true };
    await withRuntime(
      emptyFileJob,
      async (runtime) => {
        const readOnJvm = (job: Job) => readAllRecords(runtime, { ...job, jvm: true });
        const emptyFileResult = await readOnJvm(emptyFileJob);
        assert.match(
          `${emptyFileResult.failure?.message} ${emptyFileResult.failure?.hadoop}`,
          /is empty.*EOFException/,
        );
        assert.match(
          formatFailureText(
            await readOnJvm(createJobForPaths(FILE_KINDS_DIRECTORY, ['old.rc'], SEQUENCE_FILE_FORMAT)),
          ),
          /an RCFile/,
        );
        assert.match(
          formatFailureText(await readOnJvm(createJobForPaths(FILE_KINDS_DIRECTORY, ['mapfile-out']))),
          /is a MapFile/,
        );
        const commaFailureText = formatFailureText(await readOnJvm(createJobForPaths(directory, ['a,b'])));
        const bracketWarningText = getFinding(
          await readOnJvm(createJobForPaths(directory, ['day[1]'])),
          'path-misread',
        )!.message;
        assert.deepEqual(
          getValues(
            await readOnJvm(
              createJobForPaths(directory, [commaFailureText, bracketWarningText].map(extractEscapedPath)),
            ),
          ),
          ['intended', 'intended'],
        );
      },
      { classpath: jars },
    );
  }).timeout(120_000);
});

describe('Job configuration', () => {
  it("selects the format from job XML, with no findings for Hadoop's default values", () => {
    const { stdout, stderr } = runCli(['records', 'FlumeData.*', '--conf', 'job.xml'], {
      cwd: FILE_KINDS_DIRECTORY,
    });
    assert.deepEqual([stdout.match(/^\d+/gm), stderr], [['1700000000000', '1700000000001'], '']);
  });

  it('applies a split size property, or reports that the property is ignored', async () => {
    const results = [];
    for (const key of ['spark.sql.files.maxPartitionBytes', 'fs.local.block.size', 'fs.s3a.block.size']) {
      const result = await runJob(createJobForContent('123456789\n'.repeat(10), TEXT_FORMAT, { [key]: 30 }));
      results.push([result.splits.length, ...getFindingIds(result)]);
    }
    assert.deepEqual(results, [[1, 'setting-ignored'], [4], [1, 'setting-ignored']]);
  });

  it('warns about a codec class that Hadoop does not include, only if the format loads codecs', async () => {
    const gzipCodecClass = 'org.apache.hadoop.io.compress.GzipCodec';
    const getUnknownCodecFinding = async (
      codecClasses: string,
      bytes: Buffer | string = CSV_TEXT,
      format = TEXT_FORMAT,
    ) =>
      getFinding(
        await runJob(createJobForContent(bytes, format, { [keys.CODEC_CLASSES]: codecClasses })),
        'unknown-codec',
      );
    assert.deepEqual((await getUnknownCodecFinding(gzipCodecClass.replace('Gz', 'GZ')))?.fix?.conf, {
      [keys.CODEC_CLASSES]: gzipCodecClass,
    });
    assert.deepEqual((await getUnknownCodecFinding(`${gzipCodecClass}, com.example.Codec`))?.fix?.conf, {
      [keys.CODEC_CLASSES]: gzipCodecClass,
    });
    assert.equal(await getUnknownCodecFinding(` ${gzipCodecClass},\n`), undefined);
    assert.equal(
      await getUnknownCodecFinding('com.example.Codec', readInputFixture('plain.seq'), SEQUENCE_FILE_FORMAT),
      undefined,
    );
  });

  it('converts properties to the keys that Spark forwards to Hadoop', () => {
    const conf = { [keys.BUFFER_SIZE]: '7', [keys.SPLIT_MAXSIZE]: '9' };
    assert.deepEqual(keys.withCurrentKeys(Object.entries(toSparkProperties(conf))), conf);
    assert.match(
      generateDataFrameCode(createJobForContent(CSV_TEXT, 'spark.read.text', conf), 'scala'),
      /"io\.file\.buffer\.size", "7"/,
    );
  });
});
