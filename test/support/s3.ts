// Runs MinIO, an S3 server that verifies signatures, on loopback with fake credentials.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import path from 'node:path';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import pLimit from 'p-limit';
import { createTempDirectory, findProgram, waitUntil } from './tools';

export const MINIO = findProgram('minio', 'MINIO');
export const TEST_CREDENTIALS = {
  accessKeyId: 'MADEUPACCESSKEY',
  secretAccessKey: 'made/up+secret-of-no-account',
};

/**
 * Returns environment variables that hide this machine's AWS credentials from the AWS SDK, and disable the
 * instance metadata service.
 */
export function createIsolatedAwsEnvironment(): Record<string, string | undefined> {
  const home = createTempDirectory();
  const inheritedNames = Object.keys(process.env).filter((name) => /^AWS_|_PROXY$/i.test(name));
  return {
    ...Object.fromEntries(inheritedNames.map((name) => [name, undefined])),
    AWS_CONFIG_FILE: path.join(home, 'config'),
    AWS_SHARED_CREDENTIALS_FILE: path.join(home, 'credentials'),
    AWS_EC2_METADATA_DISABLED: 'true',
  };
}

/** Returns the environment variables that select `endpoint` and the test credentials. */
export const getCredentialsEnvironment = (endpoint: string) => ({
  ...createIsolatedAwsEnvironment(),
  AWS_ENDPOINT_URL: endpoint,
  AWS_ACCESS_KEY_ID: TEST_CREDENTIALS.accessKeyId,
  AWS_SECRET_ACCESS_KEY: TEST_CREDENTIALS.secretAccessKey,
});

export async function findFreePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as net.AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export async function startS3({ region = 'us-east-1', dataDirectory = createTempDirectory() } = {}) {
  const address = `127.0.0.1:${await findFreePort()}`;
  const endpoint = `http://${address}`;
  const home = createTempDirectory();
  const server = spawn(
    MINIO!,
    [
      'server',
      dataDirectory,
      '--quiet',
      '--address',
      address,
      '--certs-dir',
      home,
      '--console-address',
      `127.0.0.1:${await findFreePort()}`,
    ],
    {
      stdio: 'ignore',
      env: {
        HOME: home,
        MINIO_ROOT_USER: TEST_CREDENTIALS.accessKeyId,
        MINIO_ROOT_PASSWORD: TEST_CREDENTIALS.secretAccessKey,
        MINIO_SITE_REGION: region,
        MINIO_BROWSER: 'off',
        // Disables MinIO's online check for a newer version.
        MINIO_UPDATE: 'off',
      },
    },
  );
  const exitPromise = once(server, 'exit');
  const killServer = () => server.kill('SIGKILL');
  process.once('exit', killServer);
  await waitUntil('the S3 server', () =>
    fetch(`${endpoint}/minio/health/cluster`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  const client = new S3Client({
    endpoint,
    region,
    credentials: { ...TEST_CREDENTIALS },
    forcePathStyle: true,
  });
  const buckets = new Set<string>();
  return {
    endpoint,
    client,
    env: getCredentialsEnvironment(endpoint),
    /** The same endpoint and credentials, as job configuration properties. */
    conf: {
      'fs.s3a.endpoint': endpoint,
      'fs.s3a.endpoint.region': region,
      'fs.s3a.path.style.access': 'true',
      'fs.s3a.access.key': TEST_CREDENTIALS.accessKeyId,
      'fs.s3a.secret.key': TEST_CREDENTIALS.secretAccessKey,
    },
    async putObjects(Bucket: string, objects: Record<string, string | Uint8Array>) {
      if (!buckets.has(Bucket)) await client.send(new CreateBucketCommand({ Bucket }));
      buckets.add(Bucket);
      await pLimit(8).map(Object.entries(objects), ([Key, Body]) =>
        client.send(new PutObjectCommand({ Bucket, Key, Body })),
      );
    },
    async stop() {
      client.destroy();
      process.off('exit', killServer);
      killServer();
      await exitPromise;
    },
  };
}

export type S3Server = Awaited<ReturnType<typeof startS3>>;
