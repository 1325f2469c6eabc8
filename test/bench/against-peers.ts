// Compares search, export and custom readers with the fastest other tool for each job.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { SPLIT_MAXSIZE } from '../../src/engine/conf/keys';
import { compileJava, getClassName, type HadoopToolchain, QUIET_JVM_FLAGS } from '../support/hadoop';
import { CACHE, CLI, createTempDirectory, EXAMPLES, findProgram, listFiles } from '../support/tools';
import { JAVA_READER, TS_READER } from './command-line';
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

interface PeerComparison {
  name: string;
  peer: string;
  target: number;
  ourArgs: string[];
  peerCommand: (string | undefined)[];
  env?: NodeJS.ProcessEnv;
  /** Whether both print one line for each match. */
  printsMatches?: boolean;
}

function createComparisons(hadoop: HadoopToolchain, outputDirectory: string): PeerComparison[] {
  const text = getDataPath('1GB');
  // A rare word, which occurs in a few thousand lines of the input.
  const word = [
    ...Map.groupBy(fs.readFileSync(getDataPath('30MB'), 'utf8').match(/\b[a-z]{8}\b/g)!, String),
  ].sort((a, b) => a[1].length - b[1].length)[40][0];
  const createSearchComparison = (
    name: string,
    target: number,
    pattern: string,
    ourFlags: string[],
    ripgrepFlags: string[],
  ): PeerComparison => ({
    name,
    peer: 'ripgrep',
    target,
    ourArgs: ['records', text, '--grep', pattern, ...ourFlags],
    peerCommand: [findProgram('rg'), '--byte-offset', ...ripgrepFlags, pattern, text],
    printsMatches: true,
  });
  const createDuckDbCommand = (target: string, format: string) => [
    findProgram(path.join(CACHE, 'duckdb/bin/python')),
    '-c',
    `import duckdb; duckdb.sql("""COPY (FROM read_csv('${text}', columns = {'value': 'VARCHAR'}, delim = '\\x01', quote = '', header = false, auto_detect = false)) TO '${target}' (FORMAT ${format}, USE_TMP_FILE false)""")`,
  ];
  const classes = compileJava(hadoop, listFiles(path.dirname(path.join(EXAMPLES, JAVA_READER)), '.java'));
  const lightReaderClasses = compileJava(hadoop, [
    path.join(
      createTempDirectory({
        'Light.java': 'public class Light extends org.apache.hadoop.mapreduce.lib.input.TextInputFormat {}',
      }),
      'Light.java',
    ),
  ]);
  const createHadoopCommand = (command: string, input: string, format: string, conf = {}) => [
    hadoop.java,
    ...QUIET_JVM_FLAGS,
    `-Doutput=${outputDirectory}/a.seq`,
    '-cp',
    [hadoop.classpath, lightReaderClasses].join(path.delimiter),
    'HadoopOracle',
    command,
    JSON.stringify({
      paths: [input],
      format: getClassName(format),
      conf: { ...conf, 'io.file.buffer.size': '131072' },
    }),
  ];
  const getClasspathArgs = (directory: string) => [
    '--classpath',
    [directory, ...hadoop.jars].join(path.delimiter),
  ];
  return [
    createSearchComparison('Search 1 GB for text', 0.3, word, [], ['--fixed-strings']),
    createSearchComparison(
      'The same in any case',
      0.3,
      word,
      ['--ignore-case'],
      ['--fixed-strings', '--ignore-case'],
    ),
    createSearchComparison(
      'Search by a regular expression that contains a literal',
      1,
      `[a-z]+ ${word.slice(0, 6)}[a-z]* `,
      ['--regex'],
      [],
    ),
    createSearchComparison(
      'The same, where the literal comes first',
      1,
      `${word.slice(0, 6)}[a-z]+ \\w`,
      ['--regex'],
      ['--no-unicode'],
    ),
    {
      name: 'Print 1 GB as JSON Lines',
      peer: 'DuckDB',
      target: 2,
      ourArgs: ['records', text, '--json'],
      peerCommand: createDuckDbCommand('/dev/null', 'json'),
    },
    {
      name: 'Export 1 GB as CSV',
      peer: 'DuckDB',
      target: 2,
      ourArgs: ['records', text, '-o', `${outputDirectory}/a.csv`],
      peerCommand: createDuckDbCommand(`${outputDirectory}/a.csv`, 'csv'),
    },
    {
      name: 'Export 1 GB as a SequenceFile',
      peer: "Hadoop's writer",
      target: 2,
      ourArgs: ['records', text, '-o', `${outputDirectory}/a.seq`],
      peerCommand: createHadoopCommand('sequence', text, 'TextInputFormat'),
    },
    {
      name: 'Count 50,000 tiny files',
      peer: '`find` with `wc -l`',
      target: 1.5,
      ourArgs: ['count', getDataPath('smaller-directory')],
      peerCommand: ['find', getDataPath('smaller-directory'), '-type', 'f', '-exec', 'wc', '-l', '{}', '+'],
    },
    {
      name: 'Count 1 GB with a light Java reader',
      peer: 'Hadoop on both cores',
      target: 1.1,
      ourArgs: [
        'count',
        text,
        '--format',
        'Light',
        ...getClasspathArgs(lightReaderClasses),
        '-D',
        'io.file.buffer.size=131072',
      ],
      peerCommand: createHadoopCommand('count', text, 'Light'),
    },
    ...['tiny', '1GB'].map((input) => {
      const count = [
        'count',
        getDataPath(input),
        '--format',
        'Light',
        ...getClasspathArgs(lightReaderClasses),
      ];
      return {
        name: `The write sandbox, on ${input === 'tiny' ? 'a tiny file' : '1 GB'} with a light Java reader`,
        peer: 'The same with `--allow-writes`',
        target: 0.9,
        ourArgs: count,
        peerCommand: [process.execPath, CLI, ...count, '--allow-writes'],
      };
    }),
    {
      name: 'Count 1 GB with the TypeScript BuyPhone reader',
      peer: 'The Java one on one core',
      target: 1,
      ourArgs: ['count', getDataPath('phones'), '--format', path.join(EXAMPLES, TS_READER)],
      peerCommand: [
        process.execPath,
        CLI,
        'count',
        getDataPath('phones'),
        '--format',
        'buyphone.BuyPhoneInputFormat',
        ...getClasspathArgs(classes),
      ],
      env: { INPUTFORMAT_CORES: '1' },
    },
    {
      name: 'Count bzip2 in four splits',
      peer: 'Hadoop on both cores',
      target: 2,
      ourArgs: ['count', getDataPath('30MB.bz2'), '-D', `${SPLIT_MAXSIZE}=2200000`],
      peerCommand: createHadoopCommand('count', getDataPath('30MB.bz2'), 'TextInputFormat', {
        [SPLIT_MAXSIZE]: '2200000',
      }),
    },
  ];
}

export function compareWithPeers(hadoop: HadoopToolchain, nameFilter: RegExp) {
  printTableHeader('Against other tools', 'Job', 'Peer', 'Ours', 'Theirs', 'Ratio', 'Target', 'Our memory');
  const outputDirectory = createTempDirectory();
  const runInEmptyDirectory = <T>(measure: () => T) => {
    for (const file of fs.readdirSync(outputDirectory)) fs.rmSync(path.join(outputDirectory, file));
    return measure();
  };
  for (const {
    name,
    peer,
    target,
    ourArgs,
    peerCommand: [program, ...args],
    env,
    printsMatches,
  } of createComparisons(hadoop, outputDirectory)) {
    if (!nameFilter.test(name)) continue;
    if (!program) {
      printRow(name, `${peer} is not installed`);
      continue;
    }
    const runs = Array.from({ length: ROUNDS }, () => ({
      ours: runInEmptyDirectory(() => measureNode([CLI, ...ourArgs], printsMatches)),
      peer: runInEmptyDirectory(() => measureProcess(program, args as string[], printsMatches, env)),
    }));
    if (printsMatches) assert.equal(runs[0].ours.stdout, runs[0].peer.stdout.replace(/^(\d+):/gm, '$1\t'));
    const [ourMs, peerMs] = [
      computeMedian(runs.map((run) => run.ours.time)),
      computeMedian(runs.map((run) => run.peer.time)),
    ];
    const memory = Math.max(...runs.map((run) => run.ours.memory));
    printRow(
      name,
      peer,
      formatMs(ourMs),
      formatMs(peerMs),
      `**${(peerMs / ourMs).toFixed(2)}**`,
      `${target}${peerMs / ourMs < target ? ', missed' : ''}`,
      `${memory} MB`,
    );
  }
}
