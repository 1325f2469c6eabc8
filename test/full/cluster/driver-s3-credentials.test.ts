import assert from 'node:assert/strict';
import path from 'node:path';
import { generateMainClass, createProject } from '../../jvm/driver/support';
import { startMockS3, stopS3Mocks } from '../../support/mock-s3';
import { TEST_CREDENTIALS } from '../../support/s3';
import { requireS3a, type S3aSetup } from '../../support/s3a';

describe('S3A credentials of a driver', function () {
  this.timeout(600_000);
  let s3: S3aSetup;

  before(async function () {
    s3 = await requireS3a(this);
  });
  after(async () => {
    stopS3Mocks();
    await s3?.stop();
  });

  /**
   * Runs a driver that executes `confStatements`. Returns the access keys and session tokens that each mock
   * server received: first the environment's endpoint, then the endpoint passed to the driver.
   */
  async function recordCredentials(confStatements: string) {
    const [environmentServer, driverServer] = [
      await startMockS3({ a: 'one\n' }),
      await startMockS3({ a: 'one\n' }),
    ];
    const directory = createProject(
      generateMainClass(`Configuration conf = new Configuration();
        ${confStatements}
        Path input = new Path(args[0]);
        System.out.println("exists: " + input.getFileSystem(conf).exists(input));`),
    );
    const driverPath = path.join(directory, 'src/demo/Main.java');
    const { stderr } = await environmentServer.runCli(
      ['count', '--driver', driverPath, '--', 's3a://lake/a', driverServer.endpoint],
      {
        AWS_SESSION_TOKEN: 'environment-token',
      },
    );
    assert.match(stderr, /exists: true/);
    return [environmentServer, driverServer].map(({ requests }) => [
      ...new Set(requests.map(({ accessKey, headers }) => `${accessKey} ${headers['x-amz-security-token']}`)),
    ]);
  }

  const SET_DRIVER_KEYS =
    'conf.set("fs.s3a.access.key", "DRIVERKEY"); conf.set("fs.s3a.secret.key", "fake-driver-secret");';
  const SET_DRIVER_ENDPOINT =
    'conf.set("fs.s3a.endpoint", args[1]); conf.set("fs.s3a.path.style.access", "true");';

  it("uses the environment's endpoint and credentials if the driver sets none", async () => {
    assert.deepEqual(await recordCredentials(''), [
      [`${TEST_CREDENTIALS.accessKeyId} environment-token`],
      [],
    ]);
  });

  it("uses the driver's keys, and sends none of the environment's credentials", async () => {
    assert.deepEqual(await recordCredentials(SET_DRIVER_KEYS), [['DRIVERKEY undefined'], []]);
    assert.deepEqual(await recordCredentials(SET_DRIVER_KEYS + SET_DRIVER_ENDPOINT), [
      [],
      ['DRIVERKEY undefined'],
    ]);
  });
});
