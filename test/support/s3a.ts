// Sets up Hadoop's S3A client and a MinIO server.
import { getHadoopVersion } from '../../src/runtimes/jvm/classpath/hadoop-jars';
import { fetchJars } from '../../src/runtimes/jvm/classpath/maven-central';
import { getS3aArtifacts } from '../../src/runtimes/jvm/s3a/artifacts';
import { requireHadoop } from './hadoop';
import { MINIO, startS3, createIsolatedAwsEnvironment } from './s3';
import { skipUnlessAvailable } from './tools';

function setVariables(variables: NodeJS.ProcessEnv) {
  for (const [name, value] of Object.entries(variables))
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
}

/**
 * Starts the server. This machine's AWS credentials are hidden from this process and its children until
 * `stop()` is called.
 */
export async function requireS3a(context: Mocha.Context) {
  const hadoop = await requireHadoop(context);
  skipUnlessAvailable(context, MINIO, 'MinIO');
  const jars = await fetchJars(getS3aArtifacts(getHadoopVersion(hadoop.jars[0])!)!);
  const isolatedEnv = createIsolatedAwsEnvironment();
  const originalEnv = Object.fromEntries(Object.keys(isolatedEnv).map((name) => [name, process.env[name]]));
  setVariables(isolatedEnv);
  const s3 = await startS3();
  return {
    ...s3,
    hadoop,
    jars,
    conf: {
      ...s3.conf,
      // The default provider chain ends with the EC2 instance role.
      'fs.s3a.aws.credentials.provider': 'org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider',
    },
    /** Converts strings to buffers, because the AWS SDK logs a warning for each empty string body. */
    putObjects: (bucket: string, objects: Record<string, string | Uint8Array>) =>
      s3.putObjects(
        bucket,
        Object.fromEntries(Object.entries(objects).map(([key, content]) => [key, Buffer.from(content)])),
      ),
    async stop() {
      await s3.stop();
      setVariables(originalEnv);
    },
  };
}

export type S3aSetup = Awaited<ReturnType<typeof requireS3a>>;
