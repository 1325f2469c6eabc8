// Runs Hadoop as a test oracle. Its jars are downloaded from Maven Central on first use.
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { findBuiltinFormat } from '../../src/engine/registry/formats';
import { fetchJars, getHadoopArtifacts } from '../../src/runtimes/jvm/classpath/maven-central';
import { findJdk } from '../../src/runtimes/jvm/jdk';
import { getCachePath } from '../../src/runtimes/jvm/tools';
import { CACHE, createTempDirectory, listFiles, ROOT, skipUnlessAvailable } from './tools';

process.env.INPUTFORMAT_CACHE = path.join(CACHE, 'inputformat');

export interface HadoopToolchain {
  jars: string[];
  java: string;
  javac: string;
  /** The jars and the compiled oracle classes. */
  classpath: string;
  /** The main class of the oracle process, if not the default of `HadoopOracle`. */
  main?: string;
}

export interface HadoopOracleJob {
  paths: string[];
  format: string;
  conf?: Record<string, string>;
  /** If true, the oracle returns each record's text instead of its checksum. */
  text?: boolean;
}

export interface HadoopResult<Record = number> {
  splits: {
    parts: [string, number, number][];
    hosts: string[];
    inMemoryHosts: string[];
    records: Record[];
  }[];
  error?: string;
}

export function compileJava(
  { javac, classpath }: Pick<HadoopToolchain, 'javac' | 'classpath'>,
  sources: string[],
) {
  const classDirectory = createTempDirectory();
  execFileSync(
    javac,
    ['-nowarn', '-proc:none', '-encoding', 'UTF-8', '-cp', classpath, '-d', classDirectory, ...sources],
    { stdio: 'pipe' },
  );
  return classDirectory;
}

/** Like `compileJava`, but caches the classes in a directory that all test processes share. */
export function compileOracles(tools: Pick<HadoopToolchain, 'javac' | 'classpath'>, sources: string[]) {
  const classDirectory = getCachePath(
    'oracles',
    tools.javac,
    tools.classpath,
    ...sources.map((file) => fs.readFileSync(file)),
  );
  if (fs.existsSync(classDirectory)) return classDirectory;
  const stagingDirectory = fs.mkdtempSync(`${classDirectory}.`);
  fs.cpSync(compileJava(tools, sources), stagingDirectory, { recursive: true });
  try {
    fs.renameSync(stagingDirectory, classDirectory);
  } catch (error) {
    // Another process may have finished first.
    if (!fs.existsSync(classDirectory)) throw error;
    fs.rmSync(stagingDirectory, { recursive: true });
  }
  return classDirectory;
}

let toolchainPromise: Promise<HadoopToolchain> | undefined;

export function prepareHadoop() {
  toolchainPromise ??= (async () => {
    const jdk = await findJdk(undefined);
    const jars = await fetchJars(getHadoopArtifacts(jdk.majorVersion));
    const tools = { jars, java: jdk.getToolPath('java'), javac: jdk.getToolPath('javac') };
    const oracleClassDirectory = compileOracles(
      { ...tools, classpath: jars.join(path.delimiter) },
      listFiles(path.join(ROOT, 'test/support/oracles'), '.java'),
    );
    return { ...tools, classpath: [oracleClassDirectory, ...jars].join(path.delimiter) };
  })();
  return toolchainPromise;
}

export async function requireHadoop(context: Mocha.Context) {
  context.timeout(600_000);
  const hadoop = await prepareHadoop().catch((error: Error) => error);
  skipUnlessAvailable(
    context,
    !(hadoop instanceof Error),
    `a JDK and Hadoop's jars (${(hadoop as Error).message})`,
  );
  return hadoop as HadoopToolchain;
}

/** The Maven artifact of the H2 database, for DBInputFormat tests. */
export const H2_ARTIFACT = ['com.h2database:h2:2.5.252'] as const;

export const QUIET_JVM_FLAGS = [
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=off',
  '-Dslf4j.internal.verbosity=ERROR',
  '-XX:-UsePerfData',
  // The JDK that runs under Wine predates some of these options.
  '-XX:+IgnoreUnrecognizedVMOptions',
  '--enable-native-access=ALL-UNNAMED',
  '--sun-misc-unsafe-memory-access=allow',
];
export const getClassName = (format: string) => findBuiltinFormat(format)?.className ?? format;

/**
 * A long-lived JVM that runs jobs with Hadoop. Requests may be pipelined; responses arrive in request order.
 */
export class HadoopOracle {
  private readonly child;
  private readonly responses;

  constructor({ java, classpath, main = 'HadoopOracle' }: HadoopToolchain, ...extraClasspath: string[]) {
    const args = [
      ...QUIET_JVM_FLAGS,
      '-Xmx1g',
      '-cp',
      [classpath, ...extraClasspath].join(path.delimiter),
      main,
    ];
    this.child = spawn(java, args, {
      stdio: ['pipe', 'pipe', 'inherit'],
      env: { ...process.env, LC_ALL: 'C.UTF-8' },
    });
    this.responses = readline.createInterface(this.child.stdout)[Symbol.asyncIterator]();
  }

  async send(request: object) {
    this.child.stdin.write(`${JSON.stringify(request)}\n`);
    const { value, done } = await this.responses.next();
    if (done) throw new Error(`The oracle process exited before it responded to ${JSON.stringify(request)}`);
    return JSON.parse(value);
  }

  runJob(job: HadoopOracleJob): Promise<HadoopResult> {
    return this.send({ ...job, format: getClassName(job.format) });
  }

  /** Returns every record of `job` as a line: key, TAB, value, LF. */
  async readLines(job: HadoopOracleJob) {
    const { splits, error } = (await this.runJob({ ...job, text: true })) as unknown as HadoopResult<string>;
    return { lines: splits.flatMap(({ records }) => records), error };
  }

  /** Writes `file` with Hadoop's writers. `request` has the fields that HadoopFileWriter.java reads. */
  async writeFile(file: string, request: object) {
    await this.send({ write: file, ...request });
    return file;
  }

  close() {
    this.child.stdin.end();
  }
}
