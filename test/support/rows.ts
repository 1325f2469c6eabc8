// Runs the Java writers and readers of Avro, Parquet and ORC as a test oracle, using Spark's jars.
import fs from 'node:fs';
import path from 'node:path';
import type { Job } from '../../src/common/data/job';
import { findJdk } from '../../src/runtimes/jvm/jdk';
import { findSpark } from './cluster';
import { compileOracles, type HadoopToolchain, HadoopOracle } from './hadoop';
import { createTempDirectory, listFiles, ROOT, skipUnlessAvailable } from './tools';

export type RowFileKind = 'avro' | 'parquet' | 'orc';

export const ROW_FIXTURES = path.join(ROOT, 'test/fixtures/rows');

/** The InputFormats for each file kind: the new API (mapreduce) format, then the old API (mapred) format. */
export const ROW_FORMATS: Record<RowFileKind, [string, string]> = {
  avro: ['AvroKeyInputFormat', 'AvroInputFormat'],
  parquet: ['ParquetInputFormat', 'DeprecatedParquetInputFormat'],
  orc: ['OrcInputFormat', 'mapred.OrcInputFormat'],
};
export const ROW_FILE_KINDS = Object.keys(ROW_FORMATS) as RowFileKind[];

export const JAVA_CLASSES: Record<string, string> = {
  AvroKeyInputFormat: 'org.apache.avro.mapreduce.AvroKeyInputFormat',
  AvroInputFormat: 'org.apache.avro.mapred.AvroInputFormat',
  ParquetInputFormat: 'org.apache.parquet.hadoop.example.ExampleInputFormat',
  DeprecatedParquetInputFormat: 'org.apache.parquet.hadoop.mapred.DeprecatedParquetInputFormat',
  OrcInputFormat: 'org.apache.orc.mapreduce.OrcInputFormat',
  'mapred.OrcInputFormat': 'org.apache.orc.mapred.OrcInputFormat',
};

/**
 * Selects generic records. Avro's default, reflection-based data model fails on some arrays whose element
 * type has no class.
 */
const GENERIC_RECORD_CONF = {
  'avro.serialization.data.model': 'org.apache.avro.generic.GenericData',
  'parquet.read.support.class': 'org.apache.parquet.hadoop.example.GroupReadSupport',
};

/** Matches the jars that the oracle needs. The JVM starts more slowly with all of Spark's jars. */
const REQUIRED_JAR_PATTERN =
  /^(?:hadoop-client|avro|parquet|orc|hive-storage-api|aircompressor|snappy-java|lz4-java|zstd-jni|xz|commons-(?:compress|io|lang3|codec)|jackson-(?:core|databind|annotations)|threeten-extra|jts-core|slf4j-api|jcl-over-slf4j)-/;

let toolchainPromise: Promise<HadoopToolchain> | undefined;

export function prepareRowReaders() {
  toolchainPromise ??= (async () => {
    const sparkHome = findSpark();
    if (!sparkHome) throw new Error('Spark was not found in SPARK_HOME or in .cache/spark/pyspark');
    const jdk = await findJdk(undefined);
    const jars = listFiles(path.join(sparkHome, 'jars'), '.jar').filter((jar) =>
      REQUIRED_JAR_PATTERN.test(path.basename(jar)),
    );
    const tools = { jars, java: jdk.getToolPath('java'), javac: jdk.getToolPath('javac') };
    const oracleClassDirectory = compileOracles(
      { ...tools, classpath: jars.join(path.delimiter) },
      ['test/support/oracles', 'test/support/oracles/rows'].flatMap((directory) =>
        listFiles(path.join(ROOT, directory), '.java'),
      ),
    );
    return { ...tools, classpath: [oracleClassDirectory, ...jars].join(path.delimiter), main: 'RowOracle' };
  })();
  return toolchainPromise;
}

export async function requireRowReaders(context: Mocha.Context) {
  context.timeout(600_000);
  const toolchain = await prepareRowReaders().catch((error: Error) => error);
  skipUnlessAvailable(
    context,
    !(toolchain instanceof Error),
    `a JDK and Spark's jars (${(toolchain as Error).message})`,
  );
  return toolchain as HadoopToolchain;
}

/** The parameters of a random file. The Java oracle reads these fields by name. */
export interface RowFileSpec {
  schemaSeed: number;
  seed: number;
  rows: number;
  groups: number;
  columns: number;
  codec: string;
}

export interface GeneratedRowFileMetadata {
  schema: string;
  settings: object;
  projection: Record<string, string>;
}

export interface RowOracleResult {
  splits: { part: [path: string, start: number, length: number]; count: number }[];
  /** The JSON that RowJson.java prints for each row, decoded as Latin-1: one character per byte. */
  rows: string[];
  error?: string;
}

export const readRows = (file: string) => fs.readFileSync(file, 'latin1').split(/\r?\n/).slice(0, -1);

export class RowOracle {
  private readonly oracle;
  private readonly outputDirectory = createTempDirectory();
  private jobCount = 0;

  constructor(toolchain: HadoopToolchain) {
    this.oracle = new HadoopOracle(toolchain);
  }

  writeFile(kind: RowFileKind, file: string, spec: RowFileSpec): Promise<GeneratedRowFileMetadata> {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    return this.oracle.send({ kind, write: file, ...spec });
  }

  async runJob(kind: RowFileKind, job: Job): Promise<RowOracleResult> {
    const rowsFile = path.join(this.outputDirectory, String(this.jobCount++));
    const response = await this.oracle.send({
      kind,
      rowsFile,
      paths: job.paths,
      format: JAVA_CLASSES[job.format],
      conf: { ...job.conf, ...GENERIC_RECORD_CONF },
    });
    const rows = readRows(rowsFile);
    fs.rmSync(rowsFile);
    return { ...response, rows };
  }

  close() {
    this.oracle.close();
  }
}
