// Runs Spark as a test oracle for DataFrames.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { fetchJars } from '../../src/runtimes/jvm/classpath/maven-central';
import { findSpark } from './cluster';
import { createTempDirectory, findProgram, listFiles, ROOT, skipUnlessAvailable } from './tools';

export const SPARK_ORACLE_SCRIPT = path.join(ROOT, 'test/support/oracles/spark_oracle.py');
const SPARK_AVRO = ['org.apache.spark:spark-avro_2.13:4.3.0'] as const;

/** Runs Spark locally on two cores, without a UI or log output. */
const LOCAL_SPARK_CONF = {
  'spark.master': 'local[2]',
  'spark.driver.host': '127.0.0.1',
  'spark.ui.enabled': 'false',
  'spark.ui.showConsoleProgress': 'false',
  'spark.log.level': 'OFF',
  'spark.sql.catalogImplementation': 'in-memory',
};

/** Limits JIT compilation and code generation, which cost more than they save on small test jobs. */
const FAST_STARTUP_CONF = {
  'spark.driver.extraJavaOptions': '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
  'spark.sql.codegen.wholeStage': 'false',
};

/**
 * Returns the paths and spawn options for Spark's programs, or undefined if Spark or Python is missing. The
 * programs run in a temporary directory whose spark-defaults.conf includes `defaults`.
 */
export function createSparkSetup(defaults: Record<string, string> = {}) {
  const [home, python] = [findSpark(), findProgram('python3')];
  if (!home || !python) return undefined;
  const lines = Object.entries({ ...LOCAL_SPARK_CONF, ...defaults }).map((pair) => `${pair.join(' ')}\n`);
  const cwd = createTempDirectory({ 'spark-defaults.conf': lines.join('') });
  const jars = fs.readdirSync(path.join(home, 'jars')).join();
  const env = {
    ...process.env,
    LC_ALL: 'C.UTF-8',
    PYTHONPATH: listFiles(path.join(home, 'python/lib'), '.zip').join(path.delimiter),
    PYSPARK_PYTHON: python,
    SPARK_HOME: home,
    SPARK_CONF_DIR: cwd,
    SPARK_LOCAL_DIRS: cwd,
    SPARK_LOCAL_IP: '127.0.0.1',
    SPARK_SCALA_VERSION: /scala-library-(\d+\.\d+)/.exec(jars)![1],
  };
  return { home, python, options: { cwd, env } };
}

export type SparkSetup = NonNullable<ReturnType<typeof createSparkSetup>>;

export async function requireSpark(context: Mocha.Context, defaults: Record<string, string> = {}) {
  context.timeout(600_000);
  skipUnlessAvailable(context, createSparkSetup(), 'Python 3, and Spark in SPARK_HOME');
  const jars = await fetchJars([SPARK_AVRO]).catch((error: Error) => error);
  skipUnlessAvailable(context, Array.isArray(jars), `spark-avro (${(jars as Error).message})`);
  return createSparkSetup({
    ...FAST_STARTUP_CONF,
    'spark.driver.extraClassPath': (jars as string[])[0],
    ...defaults,
  })!;
}

/** A long-lived Spark session. spark_oracle.py defines the requests; responses arrive in request order. */
export class SparkOracle {
  private readonly child;
  private readonly responses;
  private log = '';

  constructor({ python, options }: SparkSetup) {
    this.child = spawn(python, [SPARK_ORACLE_SCRIPT], options);
    this.child.stderr.on('data', (chunk) => {
      this.log = (this.log + chunk).slice(-4000);
    });
    this.responses = readline.createInterface(this.child.stdout)[Symbol.asyncIterator]();
  }

  async send(command: string, request: object) {
    this.child.stdin.write(`${JSON.stringify([command, request])}\n`);
    const { value, done } = await this.responses.next();
    if (done)
      throw new Error(
        `The Spark oracle exited before it responded to ${JSON.stringify(request)}:\n${this.log}`,
      );
    return JSON.parse(value);
  }

  async close() {
    this.child.stdin.end();
    while (!(await this.responses.next()).done);
  }
}
