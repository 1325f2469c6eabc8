// Tests S3 input through Hadoop's S3A client, which `--jvm` and Java readers use.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { createLaunchJar } from '../../../src/runtimes/jvm/jars';
import { compileJava } from '../../support/hadoop';
import { readAllRecords, runCli, withRuntime } from '../../support/jobs';
import { toConfFlags, sendError, startMockS3, stopS3Mocks } from '../../support/mock-s3';
import { findFreePort, TEST_CREDENTIALS } from '../../support/s3';
import { requireS3a, type S3aSetup } from '../../support/s3a';
import { createSparkSetup } from '../../support/spark';
import { createTempDirectory, INPUTS, ROOT, skipUnlessAvailable } from '../../support/tools';

const MEDIUM_FILE = path.join(INPUTS, 'medium.txt');
const INJECTED_DEFECT_FORMAT = path.join(ROOT, 'test/support/readers/DefectiveInputFormat.java');
const UNSET_AWS_VARIABLES = {
  AWS_ENDPOINT_URL: undefined,
  AWS_ACCESS_KEY_ID: undefined,
  AWS_SECRET_ACCESS_KEY: undefined,
};

const KEY_PRINTING_FORMAT_SOURCE = `
import org.apache.hadoop.mapreduce.*;
public class KeyPrintingFormat extends org.apache.hadoop.mapreduce.lib.input.TextInputFormat {
  @Override public java.util.List<InputSplit> getSplits(JobContext job) {
    throw new IllegalStateException(printKeys(job.getConfiguration().getValByRegex("lake.*key").values()));
  }
  static String printKeys(Object keys) { System.out.println(keys); return "keys " + keys; }
}`;
const CUSTOM_PROVIDER_SOURCE = `
import software.amazon.awssdk.auth.credentials.*;
public class CustomCredentialsProvider implements AwsCredentialsProvider {
  public AwsCredentials resolveCredentials() {
    return AwsBasicCredentials.create("${TEST_CREDENTIALS.accessKeyId}", "${TEST_CREDENTIALS.secretAccessKey}");
  }
}`;

describe('S3 input through S3A on the JVM', function () {
  this.timeout(600_000);
  let s3: S3aSetup;
  const objectNames = Array.from({ length: 12 }, (_, index) => `資料 +%${10 + index}`);
  const runCliOnJvm = (args: string[], env: NodeJS.ProcessEnv = {}) =>
    runCli([...args, '--jvm'], { cwd: createTempDirectory(), env: { ...s3.env, ...env } });
  function assertReadsObject(flags: string[], env?: NodeJS.ProcessEnv) {
    const { stdout, stderr } = runCliOnJvm(['records', 's3://lake/one', ...flags], env);
    assert.deepEqual([stdout, stderr], ['0\tline\n', '']);
  }

  before(async function () {
    s3 = await requireS3a(this);
    const partObjects = Object.fromEntries(objectNames.map((name) => [`parts/${name}`, `${name}\n`]));
    await s3.putObjects('lake', {
      ...partObjects,
      one: 'line\n',
      'medium.txt': fs.readFileSync(MEDIUM_FILE),
    });
  });
  after(async () => {
    stopS3Mocks();
    await s3?.stop();
  });

  it("matches the bundled engine's splits and records, and applies a changed block size", async () => {
    const job = { paths: ['s3a://lake/parts', 's3://lake/medium.txt'], format: 'TextInputFormat', conf: {} };
    await withRuntime({ ...job, jvm: true }, async (jvmRuntime) => {
      for (const blockSize of ['32M', '8K']) {
        const configuredJob = { ...job, conf: { ...s3.conf, 'fs.s3a.block.size': blockSize } };
        const jvmResult = await readAllRecords(
          jvmRuntime,
          { ...configuredJob, jvm: true },
          { findings: false },
        );
        const engineResult = await withRuntime(configuredJob, (engine) =>
          readAllRecords(engine, configuredJob, { findings: false }),
        );
        assert.deepEqual(
          [jvmResult.failure, jvmResult.splits.length],
          [undefined, blockSize === '8K' ? 16 : 13],
        );
        assert.deepEqual(
          JSON.stringify([jvmResult.splits, jvmResult.records]),
          JSON.stringify([engineResult.splits, engineResult.records]),
        );
      }
    });
  });

  it('returns the same records from a Java reader on S3 as on the local file', () => {
    const [s3Output, localOutput] = ['s3a://lake/medium.txt', MEDIUM_FILE].map(
      (input) =>
        runCli(['records', input, '--format', INJECTED_DEFECT_FORMAT, '-D', 'defect=none'], { env: s3.env })
          .stdout,
    );
    assert.ok(localOutput);
    assert.equal(s3Output, localOutput);
  });

  it('reports the Maven coordinates of the missing hadoop-aws artifact', () => {
    const flags = ['--classpath', s3.hadoop.jars.join(path.delimiter)];
    const { stderr } = runCliOnJvm(['count', 's3://lake/one', ...flags], {
      INPUTFORMAT_CACHE: createTempDirectory(),
    });
    assert.match(stderr, /org\.apache\.hadoop:hadoop-aws:3\.\d\.\d, which is not[^]*--fetch-hadoop/);
  });

  it("uses a profile's keys and endpoint for a job that is configured for EMRFS", () => {
    const config = `[profile work]\nendpoint_url=${s3.endpoint}\naws_access_key_id=${TEST_CREDENTIALS.accessKeyId}\naws_secret_access_key=${TEST_CREDENTIALS.secretAccessKey}\n`;
    const conf = {
      'inputformat.s3.profile': 'work',
      'fs.s3.impl': 'com.amazon.ws.emr.hadoop.fs.EmrFileSystem',
    };
    assertReadsObject(toConfFlags(conf), {
      ...UNSET_AWS_VARIABLES,
      AWS_CONFIG_FILE: path.join(createTempDirectory({ config }), 'config'),
    });
  });

  it('prefers the keys in HADOOP_CONF_DIR to the AWS environment variables', async () => {
    const properties = Object.entries(s3.conf).map(
      ([name, value]) => `<property><name>${name}</name><value>${value}</value></property>`,
    );
    assertReadsObject([], {
      HADOOP_CONF_DIR: createTempDirectory({
        'core-site.xml': `<configuration>${properties.join('')}</configuration>`,
      }),
      AWS_ENDPOINT_URL: `http://127.0.0.1:${await findFreePort()}`,
      AWS_SECRET_ACCESS_KEY: 'not-the-secret',
    });
  });

  it('uses the custom credentials provider that the job configures', () => {
    const jars = [...s3.hadoop.jars, ...s3.jars].join(path.delimiter);
    const source = path.join(
      createTempDirectory({ 'CustomCredentialsProvider.java': CUSTOM_PROVIDER_SOURCE }),
      'CustomCredentialsProvider.java',
    );
    const classpath =
      createLaunchJar(compileJava({ ...s3.hadoop, classpath: jars }, [source]), s3.jars) +
      path.delimiter +
      jars;
    assertReadsObject(
      ['--classpath', classpath, '-D', 'fs.s3a.aws.credentials.provider=CustomCredentialsProvider'],
      {
        AWS_SECRET_ACCESS_KEY: 'not-the-secret',
      },
    );
  });

  it('redacts the keys that a reader prints or puts in an exception', () => {
    const format = path.join(
      createTempDirectory({ 'KeyPrintingFormat.java': KEY_PRINTING_FORMAT_SOURCE }),
      'KeyPrintingFormat.java',
    );
    const { stdout, stderr } = runCli(['count', 's3://lake/one', '--format', format, '--verbose'], {
      env: s3.env,
    });
    assert.match(stderr, /keys \[…, …\]/);
    for (const key of Object.values(TEST_CREDENTIALS)) assert.ok(!(stdout + stderr).includes(key));
  });

  it('reports distinct errors for a missing bucket, a wrong secret key and an unreachable server', async () => {
    assert.match(runCliOnJvm(['count', 's3://absent/one']).stderr, /bucket "absent" does not exist/);
    const getCountStderr = (env: NodeJS.ProcessEnv) => runCliOnJvm(['count', 's3://lake/one'], env).stderr;
    assert.match(getCountStderr({ AWS_SECRET_ACCESS_KEY: 'not-the-secret' }), /secret key does not match/);
    assert.match(
      getCountStderr({ AWS_ENDPOINT_URL: `http://127.0.0.1:${await findFreePort()}` }),
      /connection was refused/,
    );
  });

  it('sends the session token and the region, and reports an archived object', async () => {
    const { runCli, requests } = await startMockS3(
      { one: 'line\n' },
      ({ method, key }, response) =>
        method === 'GET' && key && sendError(response, 403, 'InvalidObjectState'),
    );
    const env = { AWS_SESSION_TOKEN: 'fake-token', AWS_REGION: 'eu-west-2' };
    assert.match((await runCli(['count', 's3://lake/one', '--jvm'], env)).stderr, /is archived/);
    const [{ region, headers }] = requests.filter((request) =>
      /Hadoop/.test(request.headers['user-agent'] ?? ''),
    );
    assert.deepEqual([region, headers['x-amz-security-token']], ['eu-west-2', 'fake-token']);
  });

  it('runs an audit of S3 input on Spark executors', function () {
    skipUnlessAvailable(this, createSparkSetup(), 'Python 3, and Spark in SPARK_HOME');
    const { cwd, env } = createSparkSetup()!.options;
    const flags = [
      '--format',
      INJECTED_DEFECT_FORMAT,
      '-D',
      'defect=none',
      '--json',
      '--spark',
      'local-cluster[1,1,1024]',
    ];
    const { stdout, stderr } = runCli(['audit', 's3://lake/one', ...flags], {
      cwd,
      env: { ...env, ...s3.env },
    });
    assert.ok(stdout, stderr);
    const { verdict, coverage } = JSON.parse(stdout);
    assert.deepEqual([verdict, coverage.records], ['consistent', 1]);
  });
});
