import assert from 'node:assert/strict';
import * as keys from '../../src/engine/conf/keys';
import { getClassName, type HadoopToolchain, QUIET_JVM_FLAGS } from '../support/hadoop';
import { JAVA_CLASSES } from '../support/rows';
import { CLI } from '../support/tools';
import { getDataPath } from './data';
import {
  computeMedian,
  formatMs,
  ROUNDS,
  printRow,
  printTableHeader,
  measureNode,
  measureProcess,
} from './measure';

const SEQUENCE = 'SequenceFileInputFormat';

export type BenchJob = [
  name: string,
  target: number,
  command: string,
  input: string,
  format?: string,
  conf?: Record<string, string>,
];

const JOBS: BenchJob[] = [
  ['First records of a tiny file', 4, 'head', 'tiny'],
  ['Count 1 GB of text', 4, 'count', '1GB'],
  ['Count 1 GB of key/value lines', 4, 'count', '1GB', 'KeyValueTextInputFormat'],
  ['Count 1 GB of short CRLF lines', 4, 'count', 'crlf'],
  ['Plan NLine splits of 1 GB', 4, 'splits', '1GB', 'NLineInputFormat', { [keys.LINES_PER_MAP]: '10000' }],
  [
    'Count 1 GB with a custom delimiter',
    3,
    'count',
    'delimited',
    'TextInputFormat',
    { [keys.RECORD_DELIMITER]: '</record>\n' },
  ],
  ['Count a block-compressed SequenceFile', 3, 'count', 'BLOCK.seq', SEQUENCE],
  ['Print 1 GB of text', 2, 'records', '1GB'],
  ['Print an uncompressed SequenceFile', 3, 'records', 'NONE.seq', SEQUENCE],
  ['Print a block-compressed SequenceFile', 2, 'records', 'BLOCK.seq', SEQUENCE],
  ['Print a record-compressed SequenceFile', 2, 'records', 'RECORD.seq', SEQUENCE],
  ['Count gzip', 2, 'count', '230MB.gz'],
  ['Count Snappy', 2, 'count', '230MB.snappy'],
  ['Count LZ4', 2, 'count', '230MB.lz4'],
  ['Count bzip2', 2, 'count', '30MB.bz2'],
];

export function compareWithHadoop(
  { java, classpath }: HadoopToolchain,
  nameFilter: RegExp,
  title = 'Against Hadoop',
  jobs = JOBS,
) {
  printTableHeader(
    title,
    'Job',
    'Ours',
    'Hadoop',
    'Ratio',
    'Target',
    'Warm JVM ÷ ours',
    'Ours ÷ `wc -l`',
    'Our memory',
  );
  for (const [name, target, command, input, format = 'TextInputFormat', jobConf = {}] of jobs.filter(
    ([name]) => nameFilter.test(name),
  )) {
    const conf = { ...jobConf, [keys.BUFFER_SIZE]: '131072' };
    const ourArgs = [
      CLI,
      ...(command === 'head' ? ['records', '--limit', '10'] : [command]),
      getDataPath(input),
      '--format',
      format,
      ...Object.entries(jobConf).flatMap(([key, value]) => ['-D', `${key}=${value}`]),
    ];
    const hadoopArgs = [
      ...QUIET_JVM_FLAGS,
      '-cp',
      classpath,
      'HadoopOracle',
      command,
      JSON.stringify({
        paths: [getDataPath(input)],
        format: JAVA_CLASSES[format] ?? getClassName(format),
        conf,
      }),
    ];
    const isCount = command === 'count';
    // The runs alternate, so that other load on the machine affects both equally.
    const wcMs = computeMedian(
      Array.from({ length: 3 }, () => measureProcess('wc', ['-l', getDataPath(input)]).time),
    );
    const runs = Array.from({ length: ROUNDS }, () => ({
      ours: measureNode(ourArgs, isCount),
      peer: measureProcess(java, hadoopArgs, isCount),
    }));
    if (isCount)
      assert.equal(
        runs[0].ours.stdout
          .trim()
          .split('\n')
          .reduce((sum, line) => sum + Number(line.split('\t').at(-1)), 0),
        Number(runs[0].peer.stdout),
      );
    const warmJvmMs = Math.min(
      ...Array.from(measureProcess(java, [...hadoopArgs, '3']).stderr.matchAll(/^ms (.*)/gm), (match) =>
        Number(match[1]),
      ),
    );
    const [ourMs, hadoopMs] = [
      computeMedian(runs.map((run) => run.ours.time)),
      computeMedian(runs.map((run) => run.peer.time)),
    ];
    printRow(
      name,
      formatMs(ourMs),
      formatMs(hadoopMs),
      `**${(hadoopMs / ourMs).toFixed(1)}**`,
      `${target}${hadoopMs / ourMs < target ? ', missed' : ''}`,
      (warmJvmMs / ourMs).toFixed(1),
      (ourMs / wcMs).toFixed(1),
      `${Math.max(...runs.map((run) => run.ours.memory))} MB`,
    );
  }
}
