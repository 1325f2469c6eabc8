import fs from 'node:fs';
import path from 'node:path';
import type { HadoopToolchain } from '../support/hadoop';
import { createTempDirectory, EXAMPLES, ROOT } from '../support/tools';
import { getDataPath } from './data';
import { formatMs, printRow, printTableHeader, measureCli, measureNode } from './measure';

export const TS_READER = 'typescript/BuyPhoneInputFormat.ts';
export const JAVA_READER = 'java/src/main/java/buyphone/BuyPhoneInputFormat.java';

export function measureScaling() {
  printTableHeader('Ten times the input', 'Job', '100 MB', '1 GB', 'Memory, 100 MB', 'Memory, 1 GB');
  const outputDirectory = createTempDirectory();
  const jobs = {
    Count: ['count'],
    Print: ['records'],
    'Print JSON Lines': ['records', '--json'],
    'Search for text': ['records', '--grep', 'zzzzz'],
    'Search by regular expression': ['records', '--regex', '--grep', 'z{5}'],
    'Export CSV': ['records', '-o', `${outputDirectory}/a.csv`],
    'Export a SequenceFile': ['records', '-o', `${outputDirectory}/a.seq`],
  };
  for (const [name, args] of Object.entries(jobs)) {
    const [small, large] = ['100MB', '1GB'].map((input) => measureCli([...args, getDataPath(input)], 1));
    printRow(name, formatMs(small.time), formatMs(large.time), `${small.memory} MB`, `${large.memory} MB`);
    for (const file of fs.readdirSync(outputDirectory)) fs.rmSync(path.join(outputDirectory, file));
  }
}

export function measureOtherJobs({ jars }: HadoopToolchain) {
  printTableHeader('Other jobs', 'Job', 'Time', 'Memory of the command');
  const [ts, java] = [
    ['--format', path.join(EXAMPLES, TS_READER)],
    ['--format', path.join(EXAMPLES, JAVA_READER), '--classpath', jars.join(path.delimiter)],
  ];
  const directory = createTempDirectory({
    phones: Buffer.concat(Array(5).fill(fs.readFileSync(path.join(EXAMPLES, 'data/phones.tsv')))).subarray(
      0,
      4096,
    ),
    huge: 'x'.repeat(1e8),
  });
  const jobs = {
    'Audit 4 KB exhaustively, built-in': ['audit', getDataPath('4KB')],
    'Audit 4 KB exhaustively, TypeScript': ['audit', `${directory}/phones`, ...ts],
    'Audit 4 KB exhaustively, Java': ['audit', `${directory}/phones`, ...java],
    'Audit 200 MB of text': ['audit', getDataPath('200MB')],
    'Count 1 GB with the TypeScript BuyPhone reader': ['count', getDataPath('phones'), ...ts],
    'Count 1 GB with the Java BuyPhone reader': ['count', getDataPath('phones'), ...java],
    'Count a directory of 100,000 files': ['count', getDataPath('directory')],
    'Count a million NLine splits': ['count', getDataPath('100MB'), '--format', 'NLineInputFormat'],
    'Export one record of 100 MB': ['records', `${directory}/huge`, '-o', `${directory}/huge.tsv`],
  };
  for (const [name, args] of Object.entries(jobs)) {
    const { time, memory } = measureCli(args, 1);
    printRow(name, formatMs(time), `${memory} MB`);
  }
  for (const input of ['tiny', '1GB']) {
    const { time, memory } = measureNode([
      '-e',
      'require(process.argv[1]).forEachRecord("TextInputFormat", { paths: [process.argv[2]] }, () => {})',
      path.join(ROOT, 'dist/library.js'),
      getDataPath(input),
    ]);
    printRow(
      `The library's \`forEachRecord\` over ${input === 'tiny' ? 'a tiny file' : '1 GB'}`,
      formatMs(time),
      `${memory} MB`,
    );
  }
}
