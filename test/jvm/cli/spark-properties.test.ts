// The expected properties and split counts are those of Spark 4.1.2, started by spark-submit with the same
// properties.
import assert from 'node:assert/strict';
import path from 'node:path';
import * as keys from '../../../src/engine/conf/keys';
import { parseSparkDefaults } from '../../../src/engine/conf/spark-defaults';
import { customPlanner } from '../../../src/engine/planners/custom';
import { readConfFiles } from '../../../src/storage/local/conf-files';
import { requireHadoop } from '../../support/hadoop';
import { createJobForContent, getValues, runJob, runCli, withRuntime } from '../../support/jobs';
import { createTempDirectory } from '../../support/tools';

const THOUSAND_BYTES = '1234\n'.repeat(200);
const MAPRED_TEXT_FORMAT = 'org.apache.hadoop.mapred.TextInputFormat';

function runSplitsCommand(args: string[], files: Record<string, string | Uint8Array> = {}) {
  const result = runCli(['splits', 'input', '--json', ...args], {
    cwd: createTempDirectory({ input: THOUSAND_BYTES, ...files }),
  });
  return { ...result, count: result.parseJsonLines().length };
}

describe('spark-defaults.conf', () => {
  it('is parsed as Spark parses it', () => {
    const content = [
      '\ufeffspark.bom 1\r',
      'spark.a = b \r',
      'spark.b:c # no',
      '  ! c\\',
      'spark.c x\\',
      '    y\\\\',
      'spark.d \\u0041\\t\\n',
      'spark.e\\ f\\=g==h',
      'spark.f',
      'spark.g \\ \\t',
      'spark.h "é\\q"\rspark.i\\',
      '  j 1\\',
      '',
      'spark.k 1\\',
      '#2',
      'bare 1',
      'spark.a2 1',
      'spark.a2 : = 2',
      'spark.z end\\',
    ].join('\n');
    const { properties, findings } = parseSparkDefaults('file', content);
    assert.deepEqual(Object.fromEntries(properties), {
      'spark.a': 'b',
      'spark.a2': '= 2',
      'spark.b': 'c # no',
      'spark.c': 'xy\\',
      'spark.d': 'A\t\n',
      'spark.e f=g': '=h',
      'spark.f': '',
      'spark.g': '',
      'spark.h': '"éq"',
      'spark.ij': '1',
      'spark.k': '1#2',
      'spark.z': 'end',
    });
    assert.equal(findings.length, 2);
    assert.match(findings[0].message, /line 1.*byte order mark/);
    assert.match(findings[1].message, /ignored properties: 17\./);
  });

  it('is distinguished from XML by content, and overrides a final property in either file order', () => {
    const directory = createTempDirectory({
      'a.xml':
        '\ufeff# saved on Windows\r\nspark.hadoop.site spark\r\nspark.hive.x 1\r\nspark.hadoop.hive.x 2\r\n',
      'b.conf': '\n<configuration><property name="site" value="xml" final="true"/></configuration>',
    });
    const files = ['a.xml', 'b.conf'].map((name) => path.join(directory, name));
    for (const orderedFiles of [files, files.toReversed()])
      assert.deepEqual(
        readConfFiles(orderedFiles, ({ message }) => assert.fail(message)),
        { site: 'spark', 'hive.x': '1' },
      );
  });

  it('is rejected if Spark would fail to parse it or would find no property', () => {
    for (const [content, message] of [
      ['spark.a 1\nspark.local.dir C:\\users', /line 2/],
      [Buffer.from('\ufeffspark.a 1\n', 'utf16le'), /UTF-8/],
      ['id,name\n1,a\n', /not XML/],
    ] as const)
      assert.throws(
        () => readConfFiles([path.join(createTempDirectory({ file: content }), 'file')]),
        message,
      );
  });

  it('has its secrets omitted from findings', () => {
    const conf =
      'spark.hadoop.fs.s3a.secret.key hunter\nhunter.2\nspark.master spark://hunter@host\nspark.sql.files.maxPartitonBytes hunter\n';
    const { stderr } = runSplitsCommand(['--conf', 'conf'], { conf });
    assert.match(stderr, /ignored properties: 2\./);
    assert.match(stderr, /is not a Spark configuration key/);
    assert.doesNotMatch(stderr, /hunter/);
  });
});

describe('A property that Spark forwards to Hadoop', () => {
  it('applies under a deprecated alias, and is overridden by the key without the spark.hadoop prefix', () => {
    const conf = 'spark.hadoop.mapred.max.split.size 250\n';
    assert.equal(runSplitsCommand(['--conf', 'conf'], { conf }).count, 4);
    const unprefixedFlags = ['-D', `${keys.SPLIT_MAXSIZE}=100`];
    assert.equal(runSplitsCommand([...unprefixedFlags, '--conf', 'conf'], { conf }).count, 10);
    assert.equal(
      runSplitsCommand([...unprefixedFlags, '-D', `spark.hadoop.${keys.SPLIT_MAXSIZE}=250`]).count,
      10,
    );
    assert.equal(runSplitsCommand(['--conf', `spark.hadoop.${keys.SPLIT_MAXSIZE}=250`]).count, 4);
  });

  it('applies to a DataFrame reader', async () => {
    const conf = { [`spark.hadoop.${keys.MAX_LINE_LENGTH}`]: 10 };
    assert.deepEqual(
      getValues(await runJob(createJobForContent('a\nlooooooooooooong\nd\n', 'spark.read.text', conf))),
      ['a', 'd'],
    );
  });

  it('excludes the keys that Spark overwrites and the keys that configure Spark itself', () => {
    const unchangedProperties = {
      'spark.hadoop.io.file.buffer.size': '77',
      'spark.hadoop.mapred.map.tasks': '9',
      'spark.hadoop.spark.sql.files.maxPartitionBytes': '100',
    };
    assert.deepEqual(
      keys.withCurrentKeys(Object.entries({ ...unchangedProperties, 'spark.buffer.size': '9' })),
      {
        ...unchangedProperties,
        [keys.BUFFER_SIZE]: '9',
      },
    );
  });
});

describe('fs.local.block.size', () => {
  const conf = { 'spark.hadoop.fs.local.block.size': 300, [keys.BLOCK_SIZE]: 100, 'file.blocksize': 10 };

  it('overrides dfs.blocksize', async () => {
    assert.equal(
      (await runJob(createJobForContent(THOUSAND_BYTES, MAPRED_TEXT_FORMAT, conf))).splits.length,
      4,
    );
  });

  it('overrides dfs.blocksize on the JVM runtime', async function () {
    const { classpath } = await requireHadoop(this);
    const job = { ...createJobForContent(THOUSAND_BYTES, MAPRED_TEXT_FORMAT, conf), jvm: true };
    assert.equal((await runJob(job, { classpath: classpath.split(path.delimiter) })).splits.length, 4);
  });

  it('is overridden by the block sizes of an audit', async () => {
    const job = createJobForContent(THOUSAND_BYTES, MAPRED_TEXT_FORMAT, conf);
    await withRuntime(job, async (runtime) => {
      const plannedJob = await runtime.planJob(job);
      const { plan } = plannedJob;
      const getBlockSize = async (confOverrides: Record<string, string> | undefined) =>
        (await runtime.planJob({ ...job, conf: { ...job.conf, ...confOverrides } })).plan.files[0].blockSize;
      assert.equal(
        await getBlockSize(customPlanner.getParameterRanges(plan, job.conf, 1).at(-1)!.getConf(512)),
        512,
      );
      assert.equal(await getBlockSize(customPlanner.getUnsplitConf(plan)), 1024);
    });
  });
});
