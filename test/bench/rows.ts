// Benchmarks the Avro, Parquet and ORC readers against their Java InputFormats.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { findSpark } from '../support/cluster';
import { QUIET_JVM_FLAGS, type HadoopToolchain } from '../support/hadoop';
import { prepareRowReaders, ROW_FORMATS, type RowFileKind } from '../support/rows';
import { compareWithHadoop, type BenchJob } from './against-hadoop';
import { getDataPath } from './data';
import { formatMs, printRow, printTableHeader, measureCli } from './measure';

const FORMAT_LABELS: Record<RowFileKind, string> = {
  parquet: 'Parquet, Snappy',
  orc: 'ORC, zlib',
  avro: 'Avro, Snappy',
};
const ROW_FORMAT_KINDS = Object.keys(FORMAT_LABELS) as RowFileKind[];

/**
 * The arguments of SalesTableGenerator.java, after the format, for a 1 GB file with 128 MB row groups. ORC
 * compares its stripe size with its in-memory size, which exceeds the written size.
 */
const LARGE_FILE_ARGS = { parquet: [14_000_000], orc: [25_000_000, 144 << 20] };

/** Generates the sales data file unless it already exists, and returns its name. */
function ensureSalesFile(
  { java, classpath }: HadoopToolchain,
  size: string,
  kind: string,
  ...args: number[]
) {
  const name = `${size}.${kind}`;
  if (fs.existsSync(getDataPath(name))) return name;
  console.error(`Generating ${name} (first run only)…`);
  const partialPath = getDataPath(`${name}.part`);
  fs.rmSync(partialPath, { force: true });
  execFileSync(java, [
    ...QUIET_JVM_FLAGS,
    '-Xmx3g',
    '-cp',
    classpath,
    'SalesTableGenerator',
    partialPath,
    kind,
    ...args.map(String),
  ]);
  fs.renameSync(partialPath, getDataPath(name));
  return name;
}

function benchmarkLargeFiles(readers: HadoopToolchain, nameFilter: RegExp) {
  printTableHeader('Row groups of 128 MB', 'Job', 'Time', 'Our memory');
  const jobs = { 'First ten rows of': ['records', '--limit', '10'], Count: ['count'], Print: ['records'] };
  for (const kind of ['parquet', 'orc'] as const)
    for (const [label, args] of Object.entries(jobs)) {
      const name = `${label} 1 GB of ${FORMAT_LABELS[kind]}`;
      if (!nameFilter.test(name)) continue;
      const file = getDataPath(ensureSalesFile(readers, '1GB', kind, ...LARGE_FILE_ARGS[kind]));
      const { time, memory } = measureCli([...args, file, '--format', ROW_FORMATS[kind][0]]);
      printRow(name, formatMs(time), `${memory} MB`);
    }
}

export async function benchmarkRowFormats(nameFilter: RegExp) {
  if (!findSpark()) return console.log("\nTiming the row formats needs Spark's jars.");
  const readers = await prepareRowReaders();
  const jobs = ROW_FORMAT_KINDS.flatMap((kind) =>
    Object.entries({ Count: 'count', Print: 'records' }).map(([label, subcommand]): BenchJob => [
      `${label} two million rows of ${FORMAT_LABELS[kind]}`,
      2,
      subcommand,
      ensureSalesFile(readers, '2M', kind, 2_000_000),
      ROW_FORMATS[kind][0],
    ]),
  );
  compareWithHadoop(readers, nameFilter, 'Against the Java row formats', jobs);
  benchmarkLargeFiles(readers, nameFilter);
}
