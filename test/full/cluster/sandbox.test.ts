// Tests the write sandbox against an HDFS cluster and an S3 server.
import assert from 'node:assert/strict';
import path from 'node:path';
import { GetObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import {
  runProjectDriver,
  generateMainClass,
  createProject,
  generateSubmissionCode,
} from '../../jvm/driver/support';
import {
  EVERY_WRITE_DRIVER,
  formatOperations,
  getExpectedOperations,
  JAVA_HELPER_METHODS,
} from '../../jvm/sandbox/hadoop-writes';
import {
  assertSameResults,
  createSeeds,
  createWorkingDirectory,
  INITIAL_FILES,
  runOperations,
} from '../../jvm/sandbox/random-operations';
import { startCluster } from '../../support/cluster';
import { requireHadoop } from '../../support/hadoop';
import { runCli } from '../../support/jobs';
import { requireS3a, type S3aSetup } from '../../support/s3a';
import { createTempDirectory, findProgram, skipUnlessAvailable } from '../../support/tools';

describe('Write sandbox on HDFS', function () {
  this.timeout(600_000);
  let cluster: Awaited<ReturnType<typeof startCluster>>;
  const localFile = path.join(createTempDirectory({ file: '...' }), 'file');
  const putFile = (target: string) => cluster.sendCommand('put', localFile, target, 512, 1);
  /** The NameNode logs a transaction for every change to its namespace. */
  const getTransactionId = () => cluster.sendCommand('transactionId');

  before(async function () {
    const hadoop = await requireHadoop(this);
    skipUnlessAvailable(this, process.platform === 'linux' && findProgram('mvn'), 'Linux and Maven');
    cluster = await startCluster(hadoop);
    for (const name of ['b', 'c']) await putFile(`/out/${name}`);
  });
  after(() => cluster?.stop());

  for (const scheme of ['hdfs', 'webhdfs'] as const) {
    it(`redirects every kind of write over ${scheme}://, and leaves the namespace unchanged`, async () => {
      const [directory, output] = [
        createProject(EVERY_WRITE_DRIVER, { spare: 'x' }),
        `${cluster[scheme]}/out`,
      ];
      const transactionId = await getTransactionId();
      const { operations, findings } = await runProjectDriver(directory, [output], {
        'dfs.client.use.datanode.hostname': 'true',
      });
      assert.equal(await getTransactionId(), transactionId);
      assert.deepEqual(
        [formatOperations(operations, directory), findings],
        [getExpectedOperations(output), []],
      );
    });
  }

  it('returns the same results as HDFS for random operations, and leaves the namespace unchanged', async () => {
    const seeds = createSeeds(8);
    for (const tree of ['original', 'copy'])
      for (const seed of seeds)
        for (const name of INITIAL_FILES) await putFile(`/${tree}/${seed}/root/${name}`);
    const directory = createWorkingDirectory(seeds);
    const transactionId = await getTransactionId();
    const sandboxedResult = runOperations(directory, `${cluster.hdfs}/original`, []);
    assert.equal(await getTransactionId(), transactionId);
    const realResult = runOperations(directory, `${cluster.hdfs}/copy`, ['--allow-writes']);
    assert.notEqual(await getTransactionId(), transactionId);
    assertSameResults(sandboxedResult.lines, realResult.lines, seeds);
  });
});

describe('Write sandbox on S3', function () {
  this.timeout(600_000);
  let s3: S3aSetup;

  async function readBucketSnapshot() {
    const { Contents = [] } = await s3.client.send(new ListObjectsV2Command({ Bucket: 'lake' }));
    const readObject = async (Key?: string) =>
      (await s3.client.send(new GetObjectCommand({ Bucket: 'lake', Key }))).Body!.transformToString();
    return Promise.all(
      Contents.map(async ({ Key, LastModified }) => [Key, LastModified, await readObject(Key)]),
    );
  }

  before(async function () {
    s3 = await requireS3a(this);
    await s3.putObjects('lake', { 'out/b': '...', 'out/c': '...', 'incoming/a.txt': 'one\n' });
  });
  after(() => s3?.stop());

  function runDriver(directory: string, subcommand: string, ...args: string[]) {
    return runCli([subcommand, '--driver', 'src/demo/Main.java', '--', ...args], {
      cwd: directory,
      env: s3.env,
    });
  }

  it('redirects every kind of write, and leaves the bucket unchanged', async () => {
    const initialSnapshot = await readBucketSnapshot();
    // S3A does not support append, truncate, concat or the `set*` operations, so those statements are
    // removed.
    const source = EVERY_WRITE_DRIVER.replace(/^.*fs\.(?:append|truncate|concat|set\w+)\(.*$/gm, '').replace(
      '.length == 4',
      '.length == 5',
    );
    const { status, stderr } = runDriver(createProject(source, { spare: 'x' }), 'count', 's3a://lake/out');
    assert.deepEqual(await readBucketSnapshot(), initialSnapshot);
    assert.equal(status, 0, stderr);
    assert.match(
      stderr,
      /^redirected: create s3a:\/\/lake\/out\/built$[^]*^redirected: delete s3a:\/\/lake\/out$/m,
    );
  });

  it('reads the input files that the driver renamed and wrote in the sandbox', async () => {
    const statements = `Path work = new Path(args[0]);
      FileSystem fs = work.getFileSystem(new Configuration());
      check(fs.rename(new Path("s3a://lake/incoming"), work));
      write(fs.create(new Path(work, "b.txt")), "two");`;
    const directory = createProject(
      generateMainClass(
        statements + generateSubmissionCode(undefined, 'args[0]'),
        'mapreduce',
        JAVA_HELPER_METHODS,
      ),
    );
    const initialSnapshot = await readBucketSnapshot();
    const { stdout, stderr } = runDriver(directory, 'records', 's3a://lake/work');
    assert.deepEqual([stdout, await readBucketSnapshot()], ['0\tone\n0\ttwo\n', initialSnapshot], stderr);
  });
});
