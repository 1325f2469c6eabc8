// Tests against a second S3 implementation, whose responses differ from MinIO's.
import assert from 'node:assert/strict';
import { type ChildProcess, spawn } from 'node:child_process';
import path from 'node:path';
import { runCli } from '../../support/jobs';
import { findFreePort, getCredentialsEnvironment, TEST_CREDENTIALS } from '../../support/s3';
import { createTempDirectory, findProgram, waitUntil, skipUnlessAvailable } from '../../support/tools';

describe('S3 input from rclone serve s3', () => {
  const content = Array.from({ length: 200_000 }, (_, index) => `line ${index}\n`).join('');
  const root = createTempDirectory({ 'lake/data/large.txt': content, 'lake/data/small 資料.txt': 'one\n' });
  let server: ChildProcess | undefined;
  let endpoint: string;

  before(async function () {
    const rclone = findProgram('rclone');
    skipUnlessAvailable(this, rclone, 'rclone');
    const address = `127.0.0.1:${await findFreePort()}`;
    endpoint = `http://${address}`;
    const authKey = `${TEST_CREDENTIALS.accessKeyId},${TEST_CREDENTIALS.secretAccessKey}`;
    server = spawn(rclone!, ['serve', 's3', root, '--addr', address, '--auth-key', authKey], {
      stdio: 'ignore',
      env: { HOME: createTempDirectory() },
    });
    await waitUntil('rclone', () => fetch(endpoint).then(Boolean, () => false));
  });
  after(() => server?.kill('SIGKILL'));

  it('reads the same records from a directory with several splits as from the local files', () => {
    const splitSizeArgs = ['-D', 'mapreduce.input.fileinputformat.split.maxsize=700000'];
    const remoteResult = runCli(['records', 's3://lake/data', ...splitSizeArgs], {
      env: getCredentialsEnvironment(endpoint),
    });
    assert.deepEqual([remoteResult.status, remoteResult.stderr], [0, '']);
    assert.ok(
      remoteResult.stdout === runCli(['records', path.join(root, 'lake/data'), ...splitSizeArgs]).stdout,
    );
  });
});
